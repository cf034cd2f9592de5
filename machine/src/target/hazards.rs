//! The pairs of instructions that go wrong unless a few others lie between them.
//!
//! The table has ACO's rules as well as those of LLVM's `GCNHazardRecognizer`. A *wait state* is any one instruction;
//! `s_nop n` is n + 1 of them.

use crate::chip::{Errata, Generation, Target};
use crate::isa::{Class, Detail, Flags, Format, Inst, Opcode, Operand, Reg, Special, Traits, Unit};

/// A line of the table: after `first`, an instruction that is `then` and depends on it needs `wait_states` in between.
#[derive(Clone, Copy, Debug)]
pub struct Hazard {
    /// What the earlier instruction is.
    pub first: Producer,
    /// What the later one is.
    pub then: Consumers,
    /// What must link the two.
    pub dependence: Dependence,
    /// How many wait states must lie between them.
    pub wait_states: u8,
    /// What a chip must have for the rule to hold.
    pub errata: Errata,
}

macro_rules! hazards {
    ($($first:ident $then:ident $dependence:ident $wait_states:literal $(if $erratum:ident)?;)*) => {
        &[$(Hazard {
            first: Producer::$first,
            then: Consumers::$then,
            dependence: Dependence::$dependence,
            wait_states: $wait_states,
            errata: Errata::empty()$(.union(Errata::$erratum))?,
        }),*]
    };
}

static GCN: &[Hazard] = hazards! {
    // first      then               dependence        wait states
    ValuToSgpr    VMEM               Sgpr              5;
    ValuToSgpr    VMEM               Exec              5;
    ValuToSgpr    SMEM               Sgpr              4 if HAZARD_SMEM_SGPR;
    ValuToSgpr    SPECIAL_SOURCE     ZeroFlag          5;
    ValuToSgpr    DPP                Exec              5;
    ValuToSgpr    HIDDEN_VCC         Vcc               4;
    ValuToSgpr    LANE_SELECT        LaneNumber        4;
    Valu          DPP                Vgpr              2;
    Interpolation LANE_READ          Vgpr              1 if HAZARD_INTERP_READLANE;
    Setreg        GETREG             HardwareRegister  2;
    Setreg        SETREG             HardwareRegister  1;
    Setreg        SETREG             HardwareRegister  2 if HAZARD_SLOW_SETREG;
    Salu          SMEM_BUFFER        Sgpr              4 if HAZARD_SMEM_SGPR;
    Salu          M0_MESSAGE         M0                1;
    Salu          M0_ADDRESS         M0                1 if HAZARD_M0_READ;
    WideStore     VALU               OverwritesData    1;
};

#[doc(hidden)]
impl Target {
    /// The hazards of its generation. Each holds only if the chip has its errata. RDNA counts no wait states.
    #[inline]
    pub fn hazards(self) -> &'static [Hazard] {
        if self.generation < Generation::Gfx10 { GCN } else { &[] }
    }
}

/// The kinds of instruction that start a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Producer {
    /// Any vector arithmetic.
    Valu,
    /// Vector arithmetic that may write an SGPR, VCC or EXEC.
    ValuToSgpr,
    /// An interpolation.
    Interpolation,
    /// Any scalar arithmetic.
    Salu,
    /// A write of a hardware register.
    Setreg,
    /// A store of more than two dwords, which are still being read while the next instruction runs.
    WideStore,
}

impl Producer {
    /// The unit that runs all of its kind.
    #[inline]
    pub const fn unit(self) -> Unit {
        match self {
            Self::Valu | Self::ValuToSgpr | Self::Interpolation => Unit::Valu,
            Self::Salu | Self::Setreg => Unit::Salu,
            Self::WideStore => Unit::Vmem,
        }
    }

    /// Whether an instruction of its [unit](Self::unit) is of this kind.
    #[inline]
    pub fn matches(self, inst: &Inst, target: Target) -> bool {
        debug_assert_eq!(inst.opcode.unit(), self.unit());
        match self {
            Self::Valu | Self::Salu => true,
            Self::ValuToSgpr => !inst.results[0].is_vgpr() || inst.results[1] != Operand::Off,
            Self::Interpolation => inst.opcode.format(target) == Format::Vintrp,
            Self::Setreg => is_setreg(inst.opcode),
            Self::WideStore => {
                inst.stored_data().is_some_and(|data| data.dwords() > 2) && reads_data_late(inst, target)
            }
        }
    }
}

fn is_setreg(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
}

/// A store with an SGPR offset, or with an image descriptor of eight words, is free of the hazard.
fn reads_data_late(store: &Inst, target: Target) -> bool {
    match store.opcode.format(target) {
        Format::Mubuf | Format::Mtbuf => store.operands[2].reg().is_none(),
        Format::Mimg => store.modifiers.has(Flags::R128),
        _ => true,
    }
}

bitflags::bitflags! {
    /// The kinds of instruction that end a hazard. One instruction may be of several.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Consumers: u16 {
        /// Any vector arithmetic.
        const VALU = 1 << 0;
        /// Vector arithmetic with DPP.
        const DPP = 1 << 1;
        /// Vector arithmetic with a source such as VCCZ or EXECZ.
        const SPECIAL_SOURCE = 1 << 2;
        /// `v_div_fmas`, which reads VCC without naming it.
        const HIDDEN_VCC = 1 << 3;
        /// `v_readlane` and `v_writelane`.
        const LANE_SELECT = 1 << 4;
        /// `v_readlane` and `v_readfirstlane`.
        const LANE_READ = 1 << 5;
        /// Any vector memory access.
        const VMEM = 1 << 6;
        /// Any scalar memory access.
        const SMEM = 1 << 7;
        /// A scalar load from a buffer.
        const SMEM_BUFFER = 1 << 8;
        /// A read of a hardware register.
        const GETREG = 1 << 9;
        /// A write of one.
        const SETREG = 1 << 10;
        /// Messages, trace data and GDS, which take M0 out of the compute unit.
        const M0_MESSAGE = 1 << 11;
        /// Interpolation, `s_movrel` and loads into LDS, which take an address from M0.
        const M0_ADDRESS = 1 << 12;
    }
}

impl Consumers {
    /// The kinds that `inst` is of.
    #[inline]
    pub fn of(inst: &Inst, target: Target) -> Self {
        let opcode = inst.opcode;
        let when = |condition: bool, kind: Self| if condition { kind } else { Self::empty() };
        let reads_m0_as = |format| opcode.has(Traits::READS_M0) && opcode.format(target) == format;
        match opcode.unit() {
            Unit::Valu => {
                let has_special = inst.operands.iter().any(|operand| matches!(operand, Operand::Special(_)));
                let by_operands = Self::VALU
                    | when(matches!(inst.modifiers.detail, Detail::Dpp(_)), Self::DPP)
                    | when(has_special, Self::SPECIAL_SOURCE);
                // Most opcodes have none of these traits, and one test says so.
                if !opcode.has(Traits::READS_VCC | Traits::LANE_SELECT | Traits::SCALAR_RESULT | Traits::READS_M0) {
                    return by_operands;
                }
                by_operands
                    | when(opcode.has(Traits::READS_VCC), Self::HIDDEN_VCC)
                    | when(opcode.has(Traits::LANE_SELECT), Self::LANE_SELECT)
                    | when(opcode.has(Traits::SCALAR_RESULT), Self::LANE_READ)
                    | when(reads_m0_as(Format::Vintrp), Self::M0_ADDRESS)
            }
            Unit::Salu if opcode.has(Traits::SIDE_EFFECTS | Traits::READS_M0) => {
                when(opcode == Opcode::s_getreg_b32, Self::GETREG)
                    | when(is_setreg(opcode), Self::SETREG)
                    | when(reads_m0_as(Format::Sopp), Self::M0_MESSAGE)
                    | when(reads_m0_as(Format::Sop1), Self::M0_ADDRESS)
            }
            Unit::Vmem => Self::VMEM | when(inst.modifiers.has(Flags::LDS), Self::M0_ADDRESS),
            Unit::Smem => Self::SMEM | when(opcode.operands().first() == Some(&Class::B128), Self::SMEM_BUFFER),
            Unit::Lds => when(inst.modifiers.has(Flags::GDS), Self::M0_MESSAGE),
            Unit::Salu | Unit::Export => Self::empty(),
        }
    }
}

/// What the later instruction of a hazard takes from the earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence {
    /// A scalar register that it names.
    Sgpr,
    /// A VGPR that it names.
    Vgpr,
    /// EXEC.
    Exec,
    /// VCC.
    Vcc,
    /// M0.
    M0,
    /// VCC or EXEC, as the source VCCZ or EXECZ.
    ZeroFlag,
    /// The SGPR that says which lane.
    LaneNumber,
    /// Both name the same hardware register.
    HardwareRegister,
    /// Nothing: it overwrites what the earlier one stores.
    OverwritesData,
}

/// The bits of a `hwreg` immediate that name the register.
const HARDWARE_REGISTER_ID: i32 = 0x3F;

impl Dependence {
    /// Whether it links the two.
    #[inline]
    pub fn holds(self, earlier: &Inst, later: &Inst) -> bool {
        let feeds = |is_vector| later.read().any(|reg| reg.is_vector() == is_vector && writes(earlier, reg));
        let feeds_flag = |flag, reg| later.operands.contains(&Operand::Special(flag)) && writes(earlier, reg);
        match self {
            Self::Sgpr => feeds(false),
            Self::Vgpr => feeds(true),
            Self::Exec => writes(earlier, Reg::EXEC),
            Self::Vcc => writes(earlier, Reg::VCC),
            Self::M0 => writes(earlier, Reg::M0),
            Self::ZeroFlag => feeds_flag(Special::Vccz, Reg::VCC) || feeds_flag(Special::Execz, Reg::EXEC),
            Self::LaneNumber => later.operands[1].reg().is_some_and(|lane| writes(earlier, lane)),
            Self::HardwareRegister => {
                (earlier.modifiers.immediate ^ later.modifiers.immediate) & HARDWARE_REGISTER_ID == 0
            }
            Self::OverwritesData => earlier.stored_data().is_some_and(|data| writes(later, data)),
        }
    }
}

/// Whether `inst` writes some of `reg`, named or not.
#[inline]
fn writes(inst: &Inst, reg: Reg) -> bool {
    inst.written().any(|written| written.overlaps(reg))
        || inst.opcode.has(Traits::WRITES_EXEC) && reg.overlaps(Reg::EXEC)
        || inst.opcode.has(Traits::WRITES_M0) && reg == Reg::M0
}
