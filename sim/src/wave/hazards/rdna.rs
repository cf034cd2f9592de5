//! The hazards of RDNA, along the path that a wave takes.
//!
//! RDNA interlocks nearly everything, so only one rule counts wait states as GCN's do. The others are dependences that
//! one generation fails to see, until a certain wait or a certain kind of instruction comes between.

mod record;

use super::scalar_bits;
use super::usage::{ClauseKind, Role, Usage, VgprSet};
use crate::fault::Cause;
use crate::origin::Caution;
use crate::shader::Shader;
use crate::wave::counts::Counter;
use gcnc_machine::isa::{Reg, Unit};
use gcnc_machine::target::{Errata, Generation, Target, WaveSize};

const EXEC: u128 = scalar_bits(Reg::EXEC);
const VCC: u128 = scalar_bits(Reg::VCC);

/// The hazards of RDNA 1 in which one unit overtakes another. A chip has all of them or none.
const OVERWRITES: Errata = Errata::HAZARD_VMEM_SGPR_WRITE
    .union(Errata::HAZARD_SMEM_SGPR_WRITE)
    .union(Errata::HAZARD_EXEC_WRITE)
    .union(Errata::HAZARD_LDS_BRANCH_VMEM);

/// How many vector ALU instructions can be unfinished: va_vdst has four bits.
const WINDOW: usize = 16;
/// A transcendental's result is safe once more vector ALU instructions than this lie between, or two transcendentals.
const TRANSCENDENTAL_DISTANCE: usize = 5;
/// Forwarding goes wrong with at most this many between the later write and the read, and between the two writes.
const FORWARDING_DISTANCES: [usize; 2] = [4, 2];
/// On gfx12, how many more scalar instructions settle a scalar write for the SALU. The vector ALU needs one more.
const SETTLING_SCALAR_INSTRUCTIONS: u64 = 10;
const FLOAT_ATOMIC_WAIT_STATES: u32 = 3;

fn hazard(rule: &'static str, cure: &'static str, since: usize) -> Result<(), Cause> {
    Err(Cause::Hazard { rule, cure, since })
}

fn registers(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}

/// Some scalar registers, each with the address of the instruction that put it here, and a count from then.
struct Marked {
    bits: u128,
    marks: [(usize, u64); 128],
}

impl Default for Marked {
    fn default() -> Self {
        Self { bits: 0, marks: [(0, 0); 128] }
    }
}

impl Marked {
    #[inline]
    fn add(&mut self, bits: u128, address: usize, count: u64) {
        self.bits |= bits;
        registers(bits).for_each(|index| self.marks[index] = (address, count));
    }

    #[inline]
    fn among(&self, bits: u128) -> impl Iterator<Item = (usize, u64)> {
        registers(self.bits & bits).map(|index| self.marks[index])
    }
}

/// An LDS or vector memory instruction that may have yet to read its registers.
struct LateReader {
    address: usize,
    counter: Option<Counter>,
    scalars: u128,
    vgprs: [VgprSet; 2],
}

/// A vector ALU instruction that may be unfinished.
#[derive(Clone, Copy, Default)]
struct InFlight {
    address: usize,
    reads: VgprSet,
    writes: VgprSet,
    is_transcendental: bool,
    /// Whether the SALU wrote EXEC between the one before it and this one.
    follows_exec_write: bool,
}

#[derive(Default)]
struct Clause {
    address: usize,
    left: u32,
    kind: Option<ClauseKind>,
}

#[derive(Default)]
struct State {
    clause: Clause,
    /// What the last instruction was, and its address.
    last: (Role, usize),
    has_freed_vgprs: bool,
    late_readers: Vec<LateReader>,
    /// A `v_cmpx` with no vector ALU instruction after it.
    compare_to_exec: Option<usize>,
    /// A float atomic, and the wait states since.
    float_atomic: Option<(usize, u32)>,

    read_by_scalar_loads: Marked,
    /// The last instructions to read EXEC outside the vector ALU: one of the SALU, and any.
    exec_readers: [Option<usize>; 2],
    /// The last LDS or vector memory instruction, and whether a branch has followed it.
    last_access: Option<(usize, Unit, bool)>,

    /// A ring, how many have entered it, and how many of those no wait has covered.
    window: [InFlight; WINDOW],
    vector_instructions: usize,
    unfinished: usize,
    /// How many had entered at the last transcendental, and at the last scalar write of EXEC.
    last_transcendental: usize,
    last_exec_write: usize,

    /// The SGPRs that a write would make unsafe to read: on gfx11 recent lane masks, and on gfx12 each pair that the
    /// vector ALU has ever read.
    exposed: u128,
    /// Those that have been written since, by the SALU and by the vector ALU.
    from_scalar_alu: Marked,
    from_vector_alu: Marked,
    scalar_instructions: u64,
}

pub(crate) struct RdnaHazards {
    target: Target,
    /// [`Errata::HAZARD_PARTIAL_FORWARDING`] and [`Errata::HAZARD_MASK_WRITE`], which need a wave of 64.
    forwards_halves: bool,
    keeps_masks: bool,
    /// Whether memory instructions count as readers of EXEC, as they do for LLVM.
    covers_any_exec_reader: bool,
    /// The SGPRs in which a new carry is guarded: all or none.
    guarded_carries: u128,
    state: State,
}

impl RdnaHazards {
    pub fn new(shader: &Shader) -> Self {
        let (target, covers_any_exec_reader) = (shader.target, shader.avoids(Caution::ExecOfAccess));
        let guards_carries = shader.avoids(Caution::NewCarry) || !target.has(Errata::HAZARD_SGPR_READ);
        let is_wave64 = target.wave() == WaveSize::Wave64;
        Self {
            target,
            forwards_halves: is_wave64 && target.has(Errata::HAZARD_PARTIAL_FORWARDING),
            keeps_masks: is_wave64 && target.has(Errata::HAZARD_MASK_WRITE),
            covers_any_exec_reader,
            guarded_carries: if guards_carries { u128::MAX } else { 0 },
            state: State::default(),
        }
    }

    pub fn start(&mut self) {
        self.state = State::default();
    }

    /// Checks an instruction against those before it.
    #[inline]
    pub fn check(&self, usage: &Usage) -> Result<(), Cause> {
        if self.state.clause.left != 0 {
            self.check_in_clause(usage)?;
        }
        if self.state.has_freed_vgprs && !matches!(usage.unit, Unit::Salu | Unit::Smem) {
            return Err(Cause::FreedVgprs);
        }
        if usage.role != Role::Other {
            self.check_role(usage)?;
        }
        if self.target.has(OVERWRITES) {
            self.check_overwrites(usage)?;
        }
        self.check_vector_sources(usage)?;
        self.check_scalar_sources(usage)
    }

    fn check_in_clause(&self, usage: &Usage) -> Result<(), Cause> {
        let Clause { address, kind, .. } = self.state.clause;
        let Some(own) = usage.clause_kind else { return Ok(()) };
        if matches!(own.unit, Unit::Salu | Unit::Export) || kind.is_some_and(|kind| kind != own) {
            Err(Cause::Clause { problem: "holds instructions of more than one kind", since: address })
        } else if usage.role == Role::ScatteredImage && self.target.has(Errata::NSA_CLAUSE) {
            Err(Cause::Clause { problem: "cannot hold a scattered image address on this chip", since: address })
        } else {
            Ok(())
        }
    }

    fn check_role(&self, usage: &Usage) -> Result<(), Cause> {
        let (state, target) = (&self.state, self.target);
        let max_clause = if target.generation >= Generation::Gfx11 { 32 } else { 63 };
        match (usage.role, state.compare_to_exec, state.float_atomic) {
            (Role::Permlane, Some(since), _) if target.has(Errata::HAZARD_CMPX_PERMLANE) => {
                hazard("v_permlane under an EXEC from v_cmpx", "a vector ALU instruction", since)
            }
            (Role::DenormMode, _, Some((since, found))) if target.has(Errata::HAZARD_ATOMIC_DENORM_MODE) => {
                let (rule, needed) = ("s_denorm_mode behind a float atomic", FLOAT_ATOMIC_WAIT_STATES);
                Err(Cause::MissingWaitState { rule, needed, found, since })
            }
            (Role::ParameterLoad, ..) => self.check_parameter_load(usage),
            (Role::Clause(length), ..) if length > max_clause => Err(Cause::HardwareBug("the clause is too long")),
            (Role::ScatteredImage, ..)
                if state.last.0 == Role::WriteLane && target.has(Errata::HAZARD_WRITELANE_NSA) =>
            {
                hazard("a scattered image address behind v_writelane_b32", "another instruction", state.last.1)
            }
            (Role::DeallocVgprs, ..) if !matches!(state.last.0, Role::Nop(_)) => {
                Err(Cause::HardwareBug("the message that frees the VGPRs needs an s_nop before it"))
            }
            _ => Ok(()),
        }
    }

    /// The unfinished vector ALU instructions, latest first.
    fn in_flight(&self) -> impl Iterator<Item = &InFlight> {
        let State { window, vector_instructions, unfinished, .. } = &self.state;
        (1..=*unfinished).map(move |age| &window[(vector_instructions - age) % WINDOW])
    }

    /// A parameter load does not wait for the instructions that use its register.
    fn check_parameter_load(&self, usage: &Usage) -> Result<(), Cause> {
        let (result, waits) = (usage.vector_writes, usage.alu_waits);
        // Transcendentals finish out of order, so with one among them only a count of 0 says anything.
        let mut is_out_of_order = false;
        for (between, earlier) in (0..).zip(self.in_flight().take(WINDOW - 1)) {
            is_out_of_order |= earlier.is_transcendental;
            if result.meets(earlier.reads) || result.meets(earlier.writes) {
                if waits.vector_results > if is_out_of_order { 0 } else { between } {
                    let rule = "a parameter load into a register that the vector ALU uses";
                    return hazard(rule, "a lower wait for va_vdst", earlier.address);
                }
                break;
            }
        }
        let uses_result = |reader: &&LateReader| reader.vgprs.iter().any(|&vgprs| vgprs.meets(result));
        match self.state.late_readers.iter().find(uses_result).filter(|_| !waits.memory_sources) {
            Some(reader) => hazard(
                "a parameter load into a register that a memory instruction uses",
                "a vector ALU instruction, an export or vm_vsrc(0)",
                reader.address,
            ),
            None => Ok(()),
        }
    }

    /// RDNA 1 lets one unit overwrite a scalar register that another has yet to read.
    fn check_overwrites(&self, usage: &Usage) -> Result<(), Cause> {
        let state = &self.state;
        match usage.unit {
            Unit::Salu | Unit::Smem => {
                if let Some(reader) = state.late_readers.iter().find(|it| it.scalars & usage.named_scalar_writes != 0) {
                    let rule = "a scalar write to a register that a memory instruction reads";
                    return hazard(rule, "a vector ALU instruction or vm_vsrc(0)", reader.address);
                }
            }
            Unit::Valu if usage.scalar_writes != 0 => {
                if let Some((since, _)) = state.read_by_scalar_loads.among(usage.scalar_writes).next() {
                    let rule = "a vector write to an SGPR that a scalar load reads";
                    return hazard(rule, "a scalar ALU instruction or lgkmcnt(0)", since);
                }
                let reader = state.exec_readers[usize::from(self.covers_any_exec_reader)];
                if let Some(since) = reader.filter(|_| usage.scalar_writes & EXEC != 0) {
                    return hazard("a vector write to EXEC that another unit reads", "sa_sdst(0)", since);
                }
            }
            Unit::Lds | Unit::Vmem if !usage.is_flat => {
                if let Some((since, _, true)) = state.last_access.filter(|last| last.1 != usage.unit) {
                    return hazard("a change between LDS and vector memory across a branch", "vscnt(0)", since);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// RDNA 3 forwards some results of the vector ALU wrongly.
    #[inline]
    fn check_vector_sources(&self, usage: &Usage) -> Result<(), Cause> {
        let state = &self.state;
        if usage.unit != Unit::Valu {
            return Ok(());
        }
        let age = |then: usize| state.vector_instructions - then;
        if self.target.has(Errata::HAZARD_TRANSCENDENTAL_USE)
            && age(state.last_transcendental) <= TRANSCENDENTAL_DISTANCE
        {
            let recent = self.in_flight().take(TRANSCENDENTAL_DISTANCE + 1).filter(|it| it.is_transcendental);
            if let Some(earlier) = recent.take(2).find(|earlier| earlier.writes.meets(usage.vector_reads)) {
                return hazard("reading the result of a transcendental", "va_vdst(0)", earlier.address);
            }
        }
        if self.forwards_halves && age(state.last_exec_write) < WINDOW { self.check_forwarding(usage) } else { Ok(()) }
    }

    fn check_forwarding(&self, usage: &Usage) -> Result<(), Cause> {
        let [to_read, between_writes] = FORWARDING_DISTANCES;
        let (mut unwritten, mut nearest, mut crosses_exec_write) = (u32::MAX, None, false);
        for (between, earlier) in self.in_flight().enumerate() {
            if between > nearest.map_or(to_read, |nearest| nearest + 1 + between_writes) {
                break;
            }
            let sources = usage.vector_sources.iter().enumerate();
            let written: u32 = sources.map(|(at, source)| u32::from(source.meets(earlier.writes)) << at).sum();
            if written & unwritten != 0 {
                if crosses_exec_write {
                    let rule = "reading two results from either side of a scalar write to EXEC";
                    return hazard(rule, "va_vdst(0)", earlier.address);
                }
                unwritten &= !written;
                nearest.get_or_insert(between);
            }
            crosses_exec_write |= nearest.is_some() && earlier.follows_exec_write;
        }
        Ok(())
    }

    /// RDNA 3 and 4 may give the old value of an SGPR that the vector ALU had read before it was overwritten.
    #[inline]
    fn check_scalar_sources(&self, usage: &Usage) -> Result<(), Cause> {
        let State { from_scalar_alu, from_vector_alu, scalar_instructions, .. } = &self.state;
        let (reads, is_vector) = (usage.scalar_reads, usage.unit == Unit::Valu);
        if (from_scalar_alu.bits | from_vector_alu.bits) & reads == 0 || !is_vector && usage.unit != Unit::Salu {
            return Ok(());
        }
        let is_gfx12 = self.target.has(Errata::HAZARD_SGPR_READ);
        let rule = match is_gfx12 {
            true => "reading a new value from a pair of SGPRs that the vector ALU has read",
            false => "reading a new value from an SGPR that the vector ALU read as a lane mask",
        };
        let settling = if is_gfx12 { SETTLING_SCALAR_INSTRUCTIONS + u64::from(is_vector) } else { u64::MAX };
        if let Some((since, _)) = from_scalar_alu.among(reads).find(|mark| scalar_instructions - mark.1 < settling) {
            return hazard(rule, "sa_sdst(0)", since);
        }
        match from_vector_alu.among(reads).next().filter(|_| is_vector || !is_gfx12) {
            Some((since, _)) if from_vector_alu.bits & reads & !VCC == 0 => hazard(rule, "va_vcc(0)", since),
            Some((since, _)) => hazard(rule, "va_sdst(0)", since),
            None => Ok(()),
        }
    }
}
