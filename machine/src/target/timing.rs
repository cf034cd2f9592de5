//! How long arithmetic takes, on the chips where the order of a wave's own instructions matters for that.

use crate::chip::{Capabilities, Target, WaveSize};
use crate::isa::{Class, Opcode, Traits, Unit};

/// The time of an instruction, in cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluTiming {
    /// Until the wave's next instruction can start.
    pub cycles: u32,
    /// Until its result can be read.
    pub latency: u32,
}

impl AluTiming {
    /// The latency of the transcendental unit.
    pub const TRANSCENDENTAL_LATENCY: u32 = 10;
}

#[doc(hidden)]
impl Target {
    /// Whether an instruction may have to wait for the result of the one before. On GCN a wave issues so seldom that
    /// it never does.
    #[inline]
    pub fn has_alu_latency(self) -> bool {
        self.has(Capabilities::WAVE32)
    }

    /// Whether such a wait keeps other waves out of the vector unit, unless an `s_delay_alu` announces it.
    #[inline]
    pub fn stalls_vector_unit(self) -> bool {
        Opcode::s_delay_alu.is_on(self)
    }

    /// Whether two independent operations can be issued as one instruction.
    #[inline]
    pub fn pairs_operations(self) -> bool {
        self.has(Capabilities::VOPD) && self.wave() == WaveSize::Wave32
    }

    /// The rough time of an instruction, if [`Self::has_alu_latency`].
    #[inline]
    pub fn alu_timing(self, opcode: Opcode) -> AluTiming {
        let is_double = || opcode.operands().contains(&Class::F64) || opcode.results() == [Class::F64];
        let (cycles, latency) = match opcode.unit() {
            Unit::Valu if !opcode.has(Traits::QUARTER_RATE) => (1, 5),
            Unit::Valu if is_double() => (16, 22),
            Unit::Valu if opcode.has(Traits::TRANSCENDENTAL) => (1, AluTiming::TRANSCENDENTAL_LATENCY),
            Unit::Valu => (4, 8),
            _ => return AluTiming { cycles: 1, latency: 2 },
        };
        // A wave of 64 issues each half by itself, but for the operations that could pair in a wave of 32.
        let is_at_once = self.wave() == WaveSize::Wave32
            || self.has(Capabilities::VOPD) && (opcode.can_pair() || opcode == Opcode::v_fma_f32);
        AluTiming { cycles: if is_at_once { cycles } else { 2 * cycles }, latency }
    }
}
