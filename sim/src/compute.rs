//! Dispatches: the work groups that a packet asks for, and the inputs of their waves.

use crate::device::Device;
use crate::execute::DecodedShader;
use crate::fault::{DeviceError, LaunchError, WaveId};
use crate::limits::{MAX_GROUP_LANES, MAX_WAVES};
use crate::registers::{self as reg, Registers};
use crate::shader::Shader;
use crate::wave::{Tracked, Wave, first_lanes};
use gcnc_machine::info::{HardwareStage, Stage};
use gcnc_machine::isa::Reg;
use gcnc_machine::target::{Capabilities, Generation, WaveSize};

/// The work groups along x, y or z.
#[derive(Clone, Copy)]
struct Axis {
    first: u32,
    count: u32,
    /// The lanes of each group but the last, and those of the last.
    size: u32,
    last_size: u32,
}

impl Axis {
    fn decode(registers: &Registers, axis: u32, end: u32, initiator: u32) -> Self {
        let threads = registers.get(reg::COMPUTE_NUM_THREAD_X + 4 * axis);
        let starts_at_0 = reg::FORCE_START_AT_000.get(initiator) != 0;
        let first = if starts_at_0 { 0 } else { registers.get(reg::COMPUTE_START_X + 4 * axis) };
        let last = if reg::PARTIAL_TG_EN.get(initiator) != 0 { reg::NUM_THREAD_PARTIAL } else { reg::NUM_THREAD_FULL };
        Self {
            first,
            count: end.saturating_sub(first),
            size: reg::NUM_THREAD_FULL.get(threads),
            last_size: last.get(threads),
        }
    }
}

/// How many waves a whole work group has, and how many groups there are, if they can be launched.
fn count(axes: [Axis; 3], wave_lanes: usize) -> Result<(u32, u32), LaunchError> {
    let lanes: u64 = axes.iter().map(|axis| u64::from(axis.size)).product();
    if !(1..=MAX_GROUP_LANES).contains(&lanes) {
        return Err(LaunchError::GroupSize(axes.map(|axis| axis.size)));
    } else if axes.iter().any(|axis| !(1..=axis.size).contains(&axis.last_size)) {
        return Err(LaunchError::Unsupported("partial work groups that are empty, or larger than whole ones"));
    }
    let waves = lanes.div_ceil(wave_lanes as u64);
    match axes.iter().fold(1u64, |groups, axis| groups.saturating_mul(axis.count.into())) {
        groups if groups.saturating_mul(waves) > MAX_WAVES => Err(LaunchError::TooManyWaves),
        groups => Ok((waves as u32, groups as u32)),
    }
}

/// The bits of each local id, where they share a register.
const PACKED_ID_BITS: usize = 10;

/// Where a wave lies in its dispatch.
struct WavePlace {
    group: [u32; 3],
    group_size: [u32; 3],
    /// Its number within the group, and how many the group has.
    index: u32,
    waves: u32,
}

impl WavePlace {
    /// The value of TG_SIZE.
    fn group_info(&self, generation: Generation) -> u32 {
        // Later chips have the index twice. RADV still takes the first for a wave of 64.
        let new = if generation >= Generation::Gfx10_3 { self.index << 20 } else { 0 };
        self.waves | self.index << 6 | new | u32::from(self.index == 0) << 31
    }

    fn start(&self, wave: &mut Wave, shader: &Shader, number: u64) -> Result<(), LaunchError> {
        let ([x, y, z], target, rsrc2) = (self.group, shader.target, shader.resources.rsrc2);
        let fields = [reg::TGID_X_EN, reg::TGID_Y_EN, reg::TGID_Z_EN, reg::TG_SIZE_EN];
        let offered = fields.into_iter().zip([x, y, z, self.group_info(target.generation)]);
        let is_in_ttmp = target.has(Capabilities::GROUP_IDS_IN_TTMP);
        let enabled =
            offered.skip(if is_in_ttmp { self.group.len() } else { 0 }).filter(|(field, _)| field.get(rsrc2) != 0);
        let system_sgprs: Vec<u32> = enabled.map(|(_, value)| value).collect();
        let first_lane = self.index as usize * shader.lanes();
        let live = first_lanes(shader.lanes().min(self.group_size.iter().product::<u32>() as usize - first_lane));
        wave.start(
            WaveId { stage: Stage::Compute, hardware_stage: HardwareStage::Cs, number, group: Some(self.group) },
            shader,
            &system_sgprs,
            live,
        )?;
        if is_in_ttmp {
            for (number, value) in [(7, y & 0xFFFF | z << 16), (8, self.index << 25), (9, x)] {
                wave.registers.set_scalar(Reg::ttmp(number), Tracked::defined(value.into()));
            }
        }

        let [width, height, _] = self.group_size;
        let local_id = |axis: usize, lane: usize| {
            (first_lane + lane) as u32 / [1, width, width * height][axis] % self.group_size[axis]
        };
        let mut axes = 0..3.min(reg::TIDIG_COMP_CNT.get(rsrc2) as usize + 1);
        if target.has(Capabilities::PACKED_LOCAL_IDS) {
            wave.fill_vgpr(0, live, |lane| {
                axes.clone().map(|axis| local_id(axis, lane) << (PACKED_ID_BITS * axis)).sum()
            })
        } else {
            axes.try_for_each(|axis| wave.fill_vgpr(axis, live, |lane| local_id(axis, lane)))
        }
    }
}

impl Device<'_> {
    /// Work groups run one after another, x fastest.
    pub(crate) fn dispatch(
        &mut self,
        registers: &Registers,
        ends: [u32; 3],
        initiator: u32,
    ) -> Result<(), DeviceError> {
        if reg::COMPUTE_SHADER_EN.get(initiator) == 0 || reg::USE_THREAD_DIMENSIONS.get(initiator) != 0 {
            return Err(LaunchError::Unsupported("dispatches that count lanes, or lack COMPUTE_SHADER_EN").into());
        }
        let axes = [0, 1, 2].map(|axis| Axis::decode(registers, axis, ends[axis as usize], initiator));
        let wave = if reg::CS_W32_EN.get(initiator) != 0 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let target = self.target.with_wave(wave).ok_or(LaunchError::Unsupported("waves of 32 on this chip"))?;
        let shader = &Shader::decode(HardwareStage::Cs, registers, &self.memory, target)?;
        let wave_lanes = shader.lanes();
        let (max_waves, groups) = count(axes, wave_lanes)?;
        self.check_group_fits(shader, max_waves)?;
        shader.check_scratch_fits(max_waves as usize, &self.memory)?;

        let [columns, rows, _] = axes.map(|axis| axis.count);
        let mut waves: Vec<Wave> = (0..max_waves).map(|_| Wave::new(shader)).collect();
        let (code, mut number) = (DecodedShader::new(shader), 0);
        for index in 0..groups {
            let position = [index % columns, index / columns % rows, index / columns / rows];
            let id = [0, 1, 2].map(|at| axes[at].first + position[at]);
            let size = [0, 1, 2].map(|at| if id[at] + 1 == ends[at] { axes[at].last_size } else { axes[at].size });
            let lanes = size.iter().product::<u32>() as usize;
            let count = lanes.div_ceil(wave_lanes);
            for (place, wave) in waves[..count].iter_mut().enumerate() {
                let place = WavePlace { group: id, group_size: size, index: place as u32, waves: count as u32 };
                place.start(wave, shader, number)?;
                number += 1;
            }
            self.run_group(&code, &mut waves[..count])?;
        }
        Ok(())
    }

    fn check_group_fits(&self, shader: &Shader, waves: u32) -> Result<(), LaunchError> {
        let (asked, available) = (shader.lds_bytes(), self.target.limits.lds_bytes);
        if asked > available {
            return Err(LaunchError::TooMuchLds { asked, available });
        }
        let (vgprs, sgprs) = (shader.vgprs() as u32, shader.sgprs() as u32);
        // A compute unit of RDNA has two SIMDs.
        let is_half_a_wgp = self.target.has(Capabilities::WGP) && !shader.is_wgp_mode;
        let on_one_simd = waves.div_ceil(if is_half_a_wgp { 2 } else { 4 });
        if on_one_simd * vgprs.next_multiple_of(shader.target.vgpr_granule()) > shader.target.vgpr_pool()
            || on_one_simd * sgprs.next_multiple_of(self.target.limits.sgpr_granule) > self.target.limits.sgpr_pool
        {
            return Err(LaunchError::GroupDoesNotFit { waves, vgprs, sgprs });
        }
        Ok(())
    }
}
