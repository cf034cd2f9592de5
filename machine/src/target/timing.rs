//! How long arithmetic takes, on the chips where the order of a wave's own instructions matters for that.

use crate::chip::{Capabilities, Target, WaveSize};
use crate::isa::{Opcode, Traits, Unit};

/// The time of an instruction, in cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluTiming {
    /// Until the wave's next instruction can start.
    pub cycles: u32,
    /// Until its result can be read.
    pub latency: u32,
}

#[doc(hidden)]
impl Target {
    /// Whether an instruction may have to wait for the result of the one before. On GCN a wave issues so seldom that
    /// it never does.
    #[inline]
    pub fn has_alu_latency(self) -> bool {
        self.has(Capabilities::WAVE32)
    }

    /// Whether two independent operations can be issued as one instruction.
    #[inline]
    pub fn pairs_operations(self) -> bool {
        self.has(Capabilities::VOPD) && self.wave() == WaveSize::Wave32
    }

    /// The rough time of an instruction, if [`Self::has_alu_latency`].
    #[inline]
    pub fn alu_timing(self, opcode: Opcode) -> AluTiming {
        // The second ALU, which pairs use, otherwise takes the upper half of a wide wave.
        let passes = if self.has(Capabilities::VOPD) { 1 } else { self.wave().mask_dwords().into() };
        let (cycles, latency) = match opcode.unit() {
            Unit::Valu if opcode.has(Traits::TRANSCENDENTAL) => (passes, 10),
            Unit::Valu if opcode.has(Traits::QUARTER_RATE) => (4 * passes, 8),
            Unit::Valu => (passes, 5),
            _ => (1, 2),
        };
        AluTiming { cycles, latency }
    }
}
