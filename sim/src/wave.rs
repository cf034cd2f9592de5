//! The state of one wave, and how it starts.

mod counts;
mod exports;
mod hazards;
pub(crate) mod messages;
mod registers;
mod scratch;
mod waits;

pub(crate) use crate::lanes::{AlignedRow, LANES, Row, first_lanes, lanes, whole_quads};
pub(crate) use counts::{Counter, Counts, vector_memory_counter};
pub(crate) use exports::{DUAL_SOURCE_TARGETS, Exports};
pub(crate) use hazards::{Breach, Hazards, RdnaHazards, Usage, affects_vccz, frees_vgprs, may_need_wait_states};
pub(crate) use registers::{RegisterFile, Tracked, expand, pack, width_mask};
pub(crate) use waits::{Queue, Waits, WriteOrder};

use crate::alu::{Mode, Wide};
use crate::fault::{LaunchError, WaveId};
use crate::origin::Caution;
use crate::races::{Epoch, Freshness, Synchronization};
use crate::registers as reg;
use crate::shader::Shader;
use crate::state::{PixelState, VertexState};
use gcnc_machine::isa::Reg;
use gcnc_machine::target::{Capabilities, Errata};
use scratch::Scratch;

/// What registers, LDS and scratch hold before they are written.
pub(crate) const POISON: u32 = 0xDEAD_BEEF;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    AtBarrier,
    Ended,
}

/// For each channel: P10, P20 and P0, in the order in which `v_interp_mov_f32` numbers them.
pub(crate) type Attribute = [[u32; 3]; 4];

/// The fixed-function units round a wave.
pub(crate) enum Interface<'a> {
    Compute,
    /// A wave that only writes to memory: LS, ES, or the copy shader of a stream that is not rasterised.
    Feeder,
    Hull,
    /// A geometry shader with a copy shader.
    Geometry {
        /// How many lanes of the group run it.
        invocations: usize,
        max_vertices: u32,
    },
    Vertex(VertexState),
    Primitive {
        exports: VertexState,
        /// Whether it must send GS_ALLOC_REQ, and the most vertices that it may ask for.
        requests_allocation: bool,
        max_vertices: usize,
        /// The group's place in the order of the draw, if it is told that.
        ordered_id: Option<u32>,
    },
    Pixel {
        state: &'a PixelState,
        prim_mask: u32,
        /// The attributes of each quad's primitive.
        attributes: &'a [Option<&'a [Attribute]>; LANES / 4],
    },
}

/// Room for the operands of a vector instruction that are not just registers, and for its results.
#[repr(C, align(64))]
pub(crate) struct Frame {
    pub sources: [Wide; 4],
    pub results: [Wide; 2],
    /// A result that can trade places with a VGPR's row, which spares copying it.
    pub spare: Box<AlignedRow>,
}

impl Frame {
    pub fn new() -> Self {
        let zeros = [AlignedRow::ZERO; 2];
        Self { sources: [zeros; 4], results: [zeros; 2], spare: Box::new(AlignedRow::ZERO) }
    }
}

/// Where a wave last took an undefined value that its source is to blame for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UndefinedSource {
    pub what: &'static str,
    pub pc: usize,
}

pub(crate) struct Wave {
    pub id: WaveId,
    pub status: Status,
    /// The index of the word that runs next, or is running.
    pub pc: usize,
    /// EXEC at the start.
    pub live: u64,
    pub instructions: u64,
    pub registers: RegisterFile,
    pub mode: Mode,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub indexes_vgprs: bool,
    /// The SGPRs from s0 on that it has used, and how many at the top of its share (VCC and FLAT_SCRATCH).
    pub sgprs_used: [usize; 2],
    pub waits: Waits,
    pub hazards: Hazards,
    pub rdna_hazards: Box<RdnaHazards>,
    pub scratch: Scratch,
    pub exports: Exports,
    pub frame: Box<Frame>,
    pub traced_lane: Option<usize>,
    /// It follows all that any wave did before this, since it has seen an atomic write from then.
    pub acquired: Epoch,
    pub freshness: Freshness,
    pub synchronization: Synchronization,
    /// Whether it is between `s_barrier_signal` and `s_barrier_wait`.
    pub has_signalled: bool,
    pub undefined_source: Option<UndefinedSource>,
    /// For each VGPR, the quads whose lanes were not all written by one instruction; empty until there is one.
    pub split_quads: Vec<u64>,
}

impl Wave {
    pub fn new(shader: &Shader) -> Self {
        Self {
            id: WaveId::default(),
            status: Status::Ended,
            pc: 0,
            live: 0,
            instructions: 0,
            registers: RegisterFile::new(shader.vgprs() + shader.shared_vgprs, shader.target.wave()),
            mode: shader.initial_mode,
            indexes_vgprs: false,
            sgprs_used: [0; 2],
            waits: Waits::new(shader.target),
            hazards: Hazards::new(shader.target, shader.avoids(Caution::NewOperand)),
            rdna_hazards: Box::new(RdnaHazards::new(shader)),
            scratch: Scratch::new(shader.resources.scratch_bytes(shader.target), shader.lanes()),
            exports: Exports::default(),
            frame: Box::new(Frame::new()),
            traced_lane: None,
            acquired: Epoch::default(),
            freshness: Freshness::default(),
            synchronization: Synchronization::default(),
            has_signalled: false,
            undefined_source: None,
            split_quads: Vec::new(),
        }
    }

    /// Starts it afresh, with every VGPR unwritten. The scratch wave offset follows `system_sgprs` if it is enabled.
    pub fn start(&mut self, id: WaveId, shader: &Shader, system_sgprs: &[u32], live: u64) -> Result<(), LaunchError> {
        let (user_sgprs, declared) = (&shader.user_sgprs, shader.sgprs());
        if shader.target.has(Errata::SGPR_INIT) && declared != 96 {
            return Err(LaunchError::SgprInitBug(declared as u32));
        }
        self.scratch.start(id.number, reg::WAVES.get(shader.resources.tmpring_size));
        let has_offset =
            reg::SCRATCH_EN.get(shader.resources.rsrc2) != 0 && !shader.target.has(Capabilities::ARCHITECTED_SCRATCH);
        let wave_offset = (has_offset && !shader.stage.is_merged()).then_some(self.scratch.wave_offset);
        let filled = user_sgprs.len() + system_sgprs.len() + usize::from(wave_offset.is_some());
        if filled > declared {
            return Err(LaunchError::InputsNotDeclared { file: "SGPRs", filled, declared });
        }

        self.registers.forget();
        let inputs = user_sgprs.iter().copied().chain(system_sgprs.iter().copied().chain(wave_offset).map(Some));
        for (number, value) in (0..).zip(inputs).filter_map(|(number, value)| Some((number, value?))) {
            self.registers.set_scalar(Reg::sgprs(number, 1), Tracked::defined(value.into()));
        }
        self.registers.set_scalar(Reg::EXEC, Tracked::defined(live));
        (self.id, self.status, self.pc, self.live, self.instructions) = (id, Status::Running, shader.entry, live, 0);
        self.mode = shader.initial_mode;
        (self.indexes_vgprs, self.sgprs_used, self.traced_lane) = (false, [0; 2], None);
        (self.acquired, self.undefined_source) = (Epoch::default(), None);
        (self.freshness, self.has_signalled) = (Freshness::default(), false);
        self.split_quads.clear();
        self.waits.finish_all();
        self.hazards.start();
        if shader.is_rdna() {
            self.rdna_hazards.start();
        }
        self.exports.clear();
        Ok(())
    }

    /// Follows [`start`](Self::start) in a merged stage: fills s2 to s5, and leaves EXEC unwritten.
    pub fn start_merged(&mut self, shader: &Shader, mut system_sgprs: [Option<u32>; 4]) {
        if reg::SCRATCH_EN.get(shader.resources.rsrc2) != 0 && !shader.target.has(Capabilities::ARCHITECTED_SCRATCH) {
            system_sgprs[3] = Some(self.scratch.wave_offset);
        }
        for (number, value) in (2..).zip(system_sgprs).filter_map(|(number, value)| Some((number, value?))) {
            self.registers.set_scalar(Reg::sgprs(number, 1), Tracked::defined(value.into()));
        }
        self.registers.set_scalar(Reg::EXEC, Tracked { bits: 0, undefined: u64::MAX });
    }

    pub fn check_declares_vgprs(&self, filled: usize) -> Result<(), LaunchError> {
        let declared = self.registers.vgprs.len();
        if filled > declared { Err(LaunchError::InputsNotDeclared { file: "VGPRs", filled, declared }) } else { Ok(()) }
    }

    /// Gives an input to the lanes in `mask`.
    pub fn fill_vgpr(&mut self, vgpr: usize, mask: u64, value: impl Fn(usize) -> u32) -> Result<(), LaunchError> {
        self.check_declares_vgprs(vgpr + 1)?;
        lanes(mask).for_each(|lane| self.registers.vgprs[vgpr].set(lane, value(lane), 0));
        Ok(())
    }
}
