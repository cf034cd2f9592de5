//! What the hazards of RDNA need to know of an instruction, worked out once.

use super::scalar_bits;
use crate::descriptor::field;
use crate::wave::counts::{Counter, Counts, vector_memory_counter};
use gcnc_machine::isa::{Class, Format, Inst, Opcode, Reg, Traits, Unit};
use gcnc_machine::target::{Generation, Target};

/// The message that frees a wave's VGPRs, from gfx11 on.
const MSG_DEALLOC_VGPRS: i32 = 3;

pub(crate) fn frees_vgprs(inst: &Inst, target: Target) -> bool {
    inst.opcode == Opcode::s_sendmsg
        && inst.modifiers.immediate == MSG_DEALLOC_VGPRS
        && target.generation >= Generation::Gfx11
}

/// A bit for each VGPR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct VgprSet([u128; 2]);

impl VgprSet {
    fn of(regs: impl IntoIterator<Item = Reg>) -> Self {
        let mut set = Self::default();
        for index in regs.into_iter().filter(|reg| reg.is_vector()).flat_map(Reg::indices) {
            set.0[index / 128 % 2] |= 1 << (index % 128);
        }
        set
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] != 0
    }
}

/// The instructions that some rule singles out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Other,
    Transcendental,
    CompareToExec,
    Permlane,
    VectorNop,
    /// `s_nop`, with its wait states.
    Nop(u32),
    Branch,
    DenormMode,
    FloatAtomic,
    ParameterLoad,
    /// `s_clause`, with the number of instructions that it holds.
    Clause(u32),
    DeallocVgprs,
    WriteLane,
    /// An image instruction that names its address registers one by one.
    ScatteredImage,
    /// `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`.
    AluWait,
}

/// What the instructions of a clause must agree in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ClauseKind {
    pub unit: Unit,
    is_flat: bool,
    /// From gfx11 on: whether it is an image instruction, whether it samples, and whether it loads, stores or is atomic.
    access: Option<(bool, bool, Traits)>,
}

/// The results of ALU instructions, and the reads of memory instructions, that an instruction waits for.
#[derive(Clone, Copy, Debug)]
pub(super) struct AluWaits {
    /// va_vdst: how many vector ALU instructions may be unfinished.
    pub vector_results: u32,
    /// sa_sdst(0), va_sdst(0), va_vcc(0) and vm_vsrc(0).
    pub scalar_results: bool,
    pub sgprs_from_vector: bool,
    pub vcc_from_vector: bool,
    pub memory_sources: bool,
}

impl AluWaits {
    const NONE: Self = Self {
        vector_results: u32::MAX,
        scalar_results: false,
        sgprs_from_vector: false,
        vcc_from_vector: false,
        memory_sources: false,
    };

    fn of(inst: &Inst, role: Role, target: Target) -> Self {
        let bits = inst.modifiers.immediate as u32;
        match role {
            Role::AluWait => Self {
                vector_results: field(bits, 12, 4),
                scalar_results: field(bits, 0, 1) == 0,
                sgprs_from_vector: field(bits, 9, 3) == 0,
                vcc_from_vector: field(bits, 1, 1) == 0,
                memory_sources: field(bits, 2, 3) == 0,
            },
            Role::ParameterLoad => Self {
                vector_results: field(bits, 0, 4),
                memory_sources: target.generation >= Generation::Gfx12 && field(bits, 4, 1) == 0,
                ..Self::NONE
            },
            _ if matches!(inst.opcode.unit(), Unit::Vmem | Unit::Lds | Unit::Export) => {
                Self { vector_results: 0, ..Self::NONE }
            }
            _ => Self::NONE,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Usage {
    pub(super) unit: Unit,
    pub(super) role: Role,
    /// Whether it is a SALU instruction that computes, rather than waits or steers.
    pub(super) is_scalar_arithmetic: bool,
    /// The scalar registers that it reads and writes, hidden ones included. The vector ALU's use of EXEC is left out.
    pub(super) scalar_reads: u128,
    pub(super) scalar_writes: u128,
    pub(super) named_scalar_writes: u128,
    /// Those of them that are a second result.
    pub(super) carry_writes: u128,
    /// Those that the vector ALU reads as a lane mask.
    pub(super) mask_reads: u128,
    pub(super) has_literal: bool,
    pub(super) vector_reads: VgprSet,
    pub(super) vector_writes: VgprSet,
    /// Each different source in VGPRs.
    pub(super) vector_sources: Vec<VgprSet>,
    /// The counter of an LDS or vector memory instruction.
    pub(super) counter: Option<Counter>,
    pub(super) counts: Counts,
    pub(super) alu_waits: AluWaits,
    /// `None` may stand in any clause.
    pub(super) clause_kind: Option<ClauseKind>,
    pub(super) is_flat: bool,
    /// Whether it waits for a counter.
    pub(super) is_wait: bool,
}

impl Usage {
    /// `parts` is one instruction, or the two of VOPD. `reads` has all the registers that they name as operands.
    pub fn new(parts: &[Inst], reads: &[Reg], target: Target) -> Self {
        let (inst, wave) = (&parts[0], target.wave());
        let (opcode, name, role) = (inst.opcode, inst.opcode.mnemonic(target), role(inst, target));
        let unit = if name.starts_with("s_sendmsg_rtn") { Unit::Smem } else { opcode.unit() };
        let written = || parts.iter().flat_map(Inst::written);
        let bits_if = |condition: bool, reg| if condition { scalar_bits(reg) } else { 0 };
        let union = |bits, reg| bits | scalar_bits(reg);

        let is_mask = |(class, _): &(&Class, _)| **class == Class::Mask && unit == Unit::Valu;
        let masks = parts.iter().flat_map(|part| part.opcode.operands().iter().zip(part.operands).filter(is_mask));
        let hidden_vcc = bits_if(opcode.has(Traits::READS_VCC) || name.starts_with("s_cbranch_vcc"), wave.vcc());
        // A cache invalidation acts on no lane, but LLVM and ACO count it as a reader of EXEC.
        let reads_exec = unit == Unit::Vmem || unit != Unit::Valu && opcode.has(Traits::READS_EXEC);
        let hidden_reads = hidden_vcc | bits_if(reads_exec, Reg::EXEC) | bits_if(opcode.reads_m0(target), Reg::M0);
        let named_scalar_writes = written().fold(0, union);
        let mut vector_sources = Vec::new();
        for source in reads.iter().filter(|reg| reg.is_vector()).map(|&reg| VgprSet::of([reg])) {
            if !vector_sources.contains(&source) {
                vector_sources.push(source);
            }
        }
        let is_control = opcode.format(target) == Format::Sopp || name.starts_with("s_wait") || name == "s_version";
        let is_flat = name.starts_with("flat");
        Self {
            unit,
            role,
            is_scalar_arithmetic: unit == Unit::Salu && !is_control,
            scalar_reads: reads.iter().copied().fold(hidden_reads, union),
            scalar_writes: named_scalar_writes | bits_if(opcode.has(Traits::WRITES_EXEC), Reg::EXEC),
            named_scalar_writes,
            carry_writes: inst.results[1].reg().map_or(0, scalar_bits),
            mask_reads: masks
                .filter_map(|(_, mask)| mask.reg())
                .fold(bits_if(opcode.has(Traits::READS_VCC), wave.vcc()), union),
            has_literal: parts.iter().flat_map(|part| part.operands).any(|operand| operand.is_literal()),
            vector_reads: VgprSet::of(reads.iter().copied()),
            vector_writes: VgprSet::of(written()),
            vector_sources,
            counter: match unit {
                Unit::Vmem => vector_memory_counter(inst, target),
                Unit::Lds if role != Role::ParameterLoad => Some(Counter::Lds),
                _ => None,
            },
            counts: Counts::of(inst, target).unwrap_or(Counts::NONE),
            alu_waits: AluWaits::of(inst, role, target),
            clause_kind: clause_kind(inst, role, is_flat, target),
            is_flat,
            is_wait: name.starts_with("s_wait") && role != Role::AluWait,
        }
    }
}

fn role(inst: &Inst, target: Target) -> Role {
    let (name, immediate) = (inst.opcode.mnemonic(target), inst.modifiers.immediate as u32);
    let is_float = |part: &str| ["fmin", "fmax", "fcmpswap"].contains(&part);
    match name.split('_').collect::<Vec<_>>()[..] {
        ["v", "rcp" | "rsq" | "sqrt" | "log" | "exp" | "sin" | "cos", ..] => Role::Transcendental,
        ["v", "cmpx", ..] => Role::CompareToExec,
        ["v", second, ..] if second.starts_with("permlane") => Role::Permlane,
        ["v", "nop"] => Role::VectorNop,
        ["s", "nop"] => Role::Nop(field(immediate, 0, 4) + 1),
        ["s", "branch" | "cbranch", ..] => Role::Branch,
        ["s", "denorm", "mode"] => Role::DenormMode,
        ["s", "clause"] => Role::Clause(field(immediate, 0, 6) + 1),
        ["s", "waitcnt", "depctr"] | ["s", "wait", "alu"] => Role::AluWait,
        _ if frees_vgprs(inst, target) => Role::DeallocVgprs,
        ["v", "writelane", ..] => Role::WriteLane,
        ["lds" | "ds", "param" | "direct", "load"] => Role::ParameterLoad,
        [_, "atomic", operation, ..] if is_float(operation) => Role::FloatAtomic,
        _ if inst.is_scattered() => Role::ScatteredImage,
        _ => Role::Other,
    }
}

fn clause_kind(inst: &Inst, role: Role, is_flat: bool, target: Target) -> Option<ClauseKind> {
    let (opcode, unit) = (inst.opcode, inst.opcode.unit());
    // LLVM takes `image_msaa_load` for a sample, and on gfx11 ACO takes it for a load.
    if matches!(role, Role::Nop(_) | Role::AluWait) || opcode.name() == "image_msaa_load" {
        return None;
    }
    let writes = opcode.traits() & (Traits::STORE | Traits::ATOMIC);
    let access = (opcode.name().starts_with("image"), opcode.takes_sampler(), writes);
    let access = (unit == Unit::Vmem && target.generation >= Generation::Gfx11).then_some(access);
    Some(ClauseKind { unit, is_flat, access })
}
