//! The device: it takes code, register values, user SGPRs and memory, as from a driver, and runs waves.

use crate::execute::Execution;
use crate::fault::{DeviceError, Fault, LaunchError, WaveId};
use crate::group::Group;
use crate::limits::Limits;
use crate::memory::Memory;
use crate::shader::Shader;
use crate::trace::Trace;
use crate::wave::{Interface, LANES, Status, Wave};
use gcnc_machine::info::Stage;
use gcnc_machine::object::registers as reg;
use gcnc_machine::target::Target;
use std::io::Write;

/// The most waves of one dispatch, or vertex waves of one draw.
pub const MAX_WAVES: u64 = 1 << 22;

const MAX_GROUP_LANES: u64 = 1024;

/// How many instructions a wave runs before the next of its group has a turn. A prime, so as not to beat with a loop.
const TURN: u64 = 1009;

/// A simulated GPU.
pub struct Device<'a> {
    /// The chip.
    pub target: Target,
    /// Its memory.
    pub memory: Memory,
    pub(crate) limits: Limits,
    /// The lane to follow, and where to write what it does.
    pub trace: Option<(Trace, &'a mut dyn Write)>,
    /// The rules that foreign code broke but that only some compilers keep; one entry for each instruction.
    pub warnings: Vec<Fault>,
    /// How many instructions all waves have run.
    pub instructions: u64,
    /// How many quads the rasteriser has tested.
    pub(crate) quads: u64,
}

/// A shader, and what the driver loads into its user SGPRs.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The code and its registers.
    pub shader: &'a Shader,
    /// A value for each user SGPR; `None` leaves one unwritten.
    pub user_sgprs: &'a [Option<u32>],
}

/// The extent of a dispatch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The lanes along each axis. The last work group of an axis may be partial.
    pub lanes: [u64; 3],
    /// The lanes of a work group along each axis.
    pub group_size: [u32; 3],
}

impl Grid {
    /// A grid of whole work groups.
    pub fn of_groups(groups: [u32; 3], group_size: [u32; 3]) -> Self {
        Self { lanes: [0, 1, 2].map(|axis| u64::from(groups[axis]) * u64::from(group_size[axis])), group_size }
    }

    /// How many work groups lie along each axis, if the grid can be launched.
    fn groups(&self) -> Result<[u32; 3], LaunchError> {
        let lanes = self.group_size.iter().fold(1u64, |lanes, &size| lanes.saturating_mul(size.into()));
        if !(1..=MAX_GROUP_LANES).contains(&lanes) {
            return Err(LaunchError::GroupSize(self.group_size));
        }
        let groups = [0, 1, 2].map(|axis| self.lanes[axis].div_ceil(self.group_size[axis].into()));
        match groups.iter().fold(lanes.div_ceil(LANES as u64), |waves, &count| waves.saturating_mul(count)) {
            0 => Ok([0; 3]),
            1..=MAX_WAVES => Ok(groups.map(|count| count as u32)),
            _ => Err(LaunchError::TooManyWaves),
        }
    }

    fn size_of(&self, group: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            let whole = u64::from(self.group_size[axis]);
            (self.lanes[axis] - u64::from(group[axis]) * whole).min(whole) as u32
        })
    }
}

impl Device<'_> {
    /// A device with nothing mapped.
    pub fn new(target: Target, limits: Limits) -> Self {
        Self {
            target,
            memory: Memory::new(limits.memory_bytes),
            limits,
            trace: None,
            warnings: Vec::new(),
            instructions: 0,
            quads: 0,
        }
    }

    /// Runs a compute shader. Work groups run one after another, x fastest; the waves of a group take turns.
    pub fn dispatch(&mut self, launch: Launch<'_>, grid: Grid) -> Result<(), DeviceError> {
        let [columns, rows, slices] = grid.groups()?;
        let registers = launch.shader.registers;
        let most_waves = grid.group_size.iter().product::<u32>().div_ceil(LANES as u32);
        self.check_target(launch.shader)?;
        self.check_group_fits(launch.shader, most_waves)?;
        self.memory.invalidate_scalar_cache();

        let mut waves: Vec<Wave> = (0..most_waves).map(|_| Wave::new(launch.shader)).collect();
        let mut number = 0;
        for index in 0..columns * rows * slices {
            let id = [index % columns, index / columns % rows, index / columns / rows];
            let size = grid.size_of(id);
            let lanes = size.iter().product::<u32>() as usize;
            let count = lanes.div_ceil(LANES);
            for (place, wave) in waves[..count].iter_mut().enumerate() {
                let group_info = count as u32 | (place as u32) << 6 | u32::from(place == 0) << 31;
                let fields = [reg::TGID_X_EN, reg::TGID_Y_EN, reg::TGID_Z_EN, reg::TG_SIZE_EN];
                let offered = fields.into_iter().zip([id[0], id[1], id[2], group_info]);
                let enabled = offered.filter(|(field, _)| field.get(registers.rsrc2) != 0);
                let system_sgprs: Vec<u32> = enabled.map(|(_, value)| value).collect();
                let live = first_lanes(lanes - place * LANES);
                wave.start(WaveId { stage: Stage::Compute, number, group: Some(id) }, launch, &system_sgprs, live)?;
                let mut step = 1;
                for (vgpr, extent) in
                    size.into_iter().enumerate().take(reg::TIDIG_COMP_CNT.get(registers.rsrc2) as usize + 1)
                {
                    wave.fill_vgpr(vgpr, live, |lane| (place * LANES + lane) as u32 / step % extent)?;
                    step *= extent;
                }
                number += 1;
            }
            self.run_group(launch.shader, &mut waves[..count])?;
        }
        Ok(())
    }

    /// Fails once the work so far is past the limit. A wave's worth of quads counts as an instruction.
    pub(crate) fn check_work(&self) -> Result<(), DeviceError> {
        let (work, limit) = (self.instructions + self.quads / (LANES as u64 / 4), self.limits.instructions);
        if work <= limit { Ok(()) } else { Err(DeviceError::TooManyInstructions(limit)) }
    }

    pub(crate) fn check_target(&self, shader: &Shader) -> Result<(), LaunchError> {
        let (code, device) = (shader.target, self.target);
        if code == device { Ok(()) } else { Err(LaunchError::WrongTarget { code, device }) }
    }

    fn check_group_fits(&self, shader: &Shader, waves: u32) -> Result<(), LaunchError> {
        let (asked, available) = (shader.lds_bytes(), self.target.limits.lds_bytes);
        if asked > available {
            return Err(LaunchError::TooMuchLds { asked, available });
        }
        let (vgprs, sgprs) = (shader.registers.vgprs() as u32, shader.registers.sgprs() as u32);
        let on_one_simd = waves.div_ceil(4);
        if on_one_simd * vgprs > self.target.vgpr_pool()
            || on_one_simd * sgprs.next_multiple_of(self.target.limits.sgpr_granule) > self.target.limits.sgpr_pool
        {
            return Err(LaunchError::GroupDoesNotFit { waves, vgprs, sgprs });
        }
        Ok(())
    }

    fn run_group(&mut self, shader: &Shader, waves: &mut [Wave]) -> Result<(), DeviceError> {
        let mut group = Group::new(shader.lds_bytes(), waves.len());
        while waves.iter().any(|wave| wave.status != Status::Ended) {
            for wave in waves.iter_mut().filter(|wave| wave.status == Status::Running) {
                Execution { device: self, shader, group: &mut group, interface: &Interface::Compute, wave }
                    .run(TURN)?;
            }
            if waves.iter().all(|wave| wave.status != Status::Running) {
                group.release_barrier(waves);
            }
        }
        Ok(())
    }

    /// Runs a wave that belongs to no work group to its end.
    pub(crate) fn run_alone(
        &mut self,
        shader: &Shader,
        wave: &mut Wave,
        interface: &Interface<'_>,
    ) -> Result<(), DeviceError> {
        let mut group = Group::new(0, 1);
        while wave.status != Status::Ended {
            wave.status = Status::Running;
            Execution { device: self, shader, group: &mut group, interface, wave }.run(u64::MAX)?;
        }
        Ok(())
    }
}

/// A mask of the first `count` lanes, or of all if there are fewer.
pub(crate) fn first_lanes(count: usize) -> u64 {
    if count >= LANES { u64::MAX } else { (1 << count) - 1 }
}
