//! What a vector instruction may read, and which opcodes do plain arithmetic.

use crate::chip::{Capabilities, Target};
use crate::isa::{Format, Opcode};

/// The forms of one f32 multiply-add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MultiplyAdd {
    /// `a * b + c`, in the long encoding.
    pub plain: Opcode,
    /// The same in the short encoding, where `c` is the result's register.
    pub accumulating: Opcode,
    /// `a * b + K`, where `b` is a VGPR.
    pub literal_addend: Opcode,
    /// `a * K + c`, where `c` is a VGPR.
    pub literal_factor: Opcode,
}

const MAD_F32: MultiplyAdd = MultiplyAdd {
    plain: Opcode::v_mad_f32,
    accumulating: Opcode::v_mac_f32,
    literal_addend: Opcode::v_madak_f32,
    literal_factor: Opcode::v_madmk_f32,
};

const FMA_F32: MultiplyAdd = MultiplyAdd {
    plain: Opcode::v_fma_f32,
    accumulating: Opcode::v_fmac_f32,
    literal_addend: Opcode::v_fmaak_f32,
    literal_factor: Opcode::v_fmamk_f32,
};

#[doc(hidden)]
impl Target {
    /// How many different SGPRs and literals a VALU instruction may read. A lane mask counts, even an unnamed VCC.
    #[inline]
    pub fn constant_bus_limit(self) -> usize {
        self.limits.constant_bus.into()
    }

    /// The same for one opcode: a 64-bit shift may read fewer.
    #[inline]
    pub fn constant_bus_limit_of(self, opcode: Opcode) -> usize {
        opcode.constant_bus_limit(self)
    }

    /// Whether source `index` may be a literal in `format`, without DPP or SDWA. For the long encoding of any opcode,
    /// ask about [`Format::Vop3`]. An instruction has one literal at most.
    #[inline]
    pub fn takes_literal(self, format: Format, index: usize) -> bool {
        format.takes_literal(index)
            || self.has(Capabilities::VOP3_LITERAL) && matches!(format, Format::Vop3 | Format::Vop3p)
    }

    /// Whether the sources of an SDWA instruction may be SGPRs and inline constants, and not only VGPRs.
    #[inline]
    pub fn sdwa_reads_scalars(self) -> bool {
        self.has(Capabilities::SDWA_SCALAR)
    }

    /// The same for DPP, whose sources are VGPRs on every GCN chip.
    #[inline]
    pub fn dpp_reads_scalars(self) -> bool {
        false
    }

    /// The multiply-add that rounds twice and flushes denormals, if the chip has one.
    #[inline]
    pub fn unfused_multiply_add(self) -> Option<MultiplyAdd> {
        MAD_F32.plain.is_on(self).then_some(MAD_F32)
    }

    /// The multiply-add that rounds once, if it is as cheap as a product and has all the forms.
    #[inline]
    pub fn fused_multiply_add(self) -> Option<MultiplyAdd> {
        FMA_F32.literal_addend.is_on(self).then_some(FMA_F32)
    }

    /// The forms of `opcode`, if it is one of those two.
    #[inline]
    pub fn multiply_add_forms(self, opcode: Opcode) -> Option<MultiplyAdd> {
        match opcode {
            Opcode::v_mad_f32 => self.unfused_multiply_add(),
            Opcode::v_fma_f32 => self.fused_multiply_add(),
            _ => None,
        }
    }

    /// Into how many parts an image instruction's address of `dwords` can be scattered.
    #[inline]
    pub fn address_parts(self, opcode: Opcode, dwords: usize) -> usize {
        let limits = &self.limits;
        let most =
            if opcode.takes_sampler() { limits.max_sample_address_parts } else { limits.max_image_address_parts };
        if dwords <= most.into() || limits.last_address_part_is_range { dwords.min(most.into()) } else { 1 }
    }

    /// The cheapest 32-bit vector addition. Its second result, if it has one, is a carry.
    #[inline]
    pub fn vector_add(self) -> Opcode {
        if self.has(Capabilities::ADD_NO_CARRY) { Opcode::v_add_u32 } else { Opcode::v_add_co_u32 }
    }

    /// The cheapest 32-bit vector subtraction. Its second result, if it has one, is a borrow.
    #[inline]
    pub fn vector_sub(self) -> Opcode {
        if self.has(Capabilities::ADD_NO_CARRY) { Opcode::v_sub_u32 } else { Opcode::v_sub_co_u32 }
    }

    /// The largest offset within the instruction that reaches a 64-bit address: a buffer instruction where that takes
    /// one, else `global_` or `flat_`.
    #[inline]
    pub fn max_global_offset(self) -> u32 {
        if self.has(Capabilities::ADDR64) { self.limits.max_buffer_offset } else { self.limits.max_flat_offset }
    }
}
