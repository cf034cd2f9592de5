//! Buffer descriptors.

use super::{Selects, field};
use crate::format::{DataFormat, Format, NumberFormat};
use gcnc_machine::target::{Capabilities, Generation, Target};

/// OOB_SELECT: which accesses RDNA takes to be in range. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RangeCheck {
    /// Those whose index is below NUM_RECORDS, and whose offset is within the stride.
    IndexAndOffset,
    Index,
    /// All, unless NUM_RECORDS is 0.
    None,
    /// Those within the first NUM_RECORDS bytes.
    Bytes,
}

/// A buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferDescriptor(pub [u32; 4]);

impl BufferDescriptor {
    /// The largest stride.
    pub const MAX_STRIDE: u32 = gcnc_machine::info::VertexAttribute::MAX_STRIDE;

    const ATC: u32 = 1 << 24;

    /// On gfx10 a descriptor is valid only with this bit.
    const RESOURCE_LEVEL: u32 = 1 << 24;
    const ADD_TID: u32 = 1 << 23;
    const FLOAT_32: Format = Format { data: DataFormat::D32, number: NumberFormat::Float };

    /// `bytes` bytes without structure.
    pub fn raw(target: Target, address: u64, bytes: u32) -> Self {
        let word = Selects::IDENTITY.0 | Self::format_bits(target, Self::FLOAT_32, RangeCheck::Bytes);
        Self([address as u32, (address >> 32) as u32, bytes, word])
    }

    /// The bits of word 3 that hold a format, and on RDNA the kind of range check.
    fn format_bits(target: Target, format: Format, check: RangeCheck) -> u32 {
        if !target.has(Capabilities::UNIFIED_FORMATS) {
            return (format.number as u32) << 12 | (format.data as u32) << 15;
        }
        let level = if target.generation < Generation::Gfx11 { Self::RESOURCE_LEVEL } else { 0 };
        format.unified_code(target) << 12 | level | (check as u32) << 28
    }

    /// As many elements of `format`, `stride` apart, as lie wholly within `bytes`.
    pub fn typed(target: Target, address: u64, bytes: u32, stride: u32, format: Format, selects: Selects) -> Self {
        let word = selects.0 | Self::format_bits(target, format, RangeCheck::IndexAndOffset);
        Self::structured(target, address, bytes, stride, format.bytes() as u32, word)
    }

    /// The vertex attributes of `element` bytes each that fit in `bytes` bytes. Their format is in the code.
    pub(crate) fn vertices(target: Target, address: u64, bytes: u32, stride: u32, element: u32) -> Self {
        let any = Format { data: DataFormat::D32, number: NumberFormat::Uint };
        let check = if stride == 0 { RangeCheck::Bytes } else { RangeCheck::Index };
        let word = Selects::IDENTITY.0 | Self::format_bits(target, any, check);
        Self::structured(target, address, bytes, stride, element, word)
    }

    fn structured(target: Target, address: u64, bytes: u32, stride: u32, element: u32, last_word: u32) -> Self {
        let records = match bytes.checked_sub(element) {
            None => 0,
            Some(_) if stride == 0 => element,
            Some(last) if target.has(Capabilities::BUFFER_SIZE_IN_BYTES) => last / stride * stride + element,
            Some(last) => last / stride + 1,
        };
        Self([address as u32, (address >> 32) as u32 | stride << 16, records, last_word])
    }

    /// The swizzled descriptor through which a wave reaches its part of the scratch ring at `address`.
    pub fn scratch(target: Target, address: u64) -> Self {
        let swizzle = if target.generation >= Generation::Gfx11 { 1 << 30 } else { 1 << 31 };
        let index_stride = (target.wave().lanes() / 8).ilog2() << 21;
        let word = match target.has(Capabilities::UNIFIED_FORMATS) {
            true => Self::ADD_TID | index_stride | Self::format_bits(target, Self::FLOAT_32, RangeCheck::Bytes),
            false => target.scratch_word(),
        };
        Self([address as u32, (address >> 32) as u32 | swizzle, u32::MAX, word])
    }

    /// The same with ATC set, so that its address is one of the host process.
    #[must_use]
    pub fn with_atc(mut self) -> Self {
        self.0[3] |= Self::ATC;
        self
    }

    pub(crate) fn has_atc(self) -> bool {
        self.0[3] & Self::ATC != 0
    }

    pub(crate) fn address(self) -> u64 {
        u64::from(self.0[0]) | u64::from(field(self.0[1], 0, 16)) << 32
    }

    pub(crate) fn stride(self) -> u32 {
        field(self.0[1], 16, 14)
    }

    pub(crate) fn is_swizzled(self, target: Target) -> bool {
        self.0[1] >> if target.generation >= Generation::Gfx11 { 30 } else { 31 } != 0
    }

    pub(crate) fn records(self) -> u32 {
        self.0[2]
    }

    pub(crate) fn selects(self) -> Selects {
        Selects(field(self.0[3], 0, 12))
    }

    /// The data format, or on RDNA the whole format.
    fn format_code(self, target: Target) -> u32 {
        match target.generation {
            Generation::Gfx10 | Generation::Gfx10_3 => field(self.0[3], 12, 7),
            newer if newer >= Generation::Gfx11 => field(self.0[3], 12, 6),
            _ => field(self.0[3], 15, 4),
        }
    }

    /// Whether it stands for no buffer: loads give 0, and stores vanish.
    pub(crate) fn is_unbound(self, target: Target) -> bool {
        self.format_code(target) == 0 && !self.adds_lane()
    }

    /// The format of its elements, if that is valid. Any will do to read nothing from an unbound buffer.
    pub(crate) fn format(self, target: Target) -> Option<Format> {
        match self.format_code(target) {
            0 => Some(Format { data: DataFormat::D32, number: NumberFormat::Uint }),
            code if target.has(Capabilities::UNIFIED_FORMATS) => Format::from_unified_code(code, target),
            data => Format::from_codes(data, field(self.0[3], 12, 3)),
        }
    }

    pub(crate) fn range_check(self) -> RangeCheck {
        use RangeCheck::*;
        [IndexAndOffset, Index, None, Bytes][field(self.0[3], 28, 2) as usize]
    }

    /// The bytes that stay together in a swizzled buffer.
    pub(crate) fn element_size(self, target: Target) -> u32 {
        match target.generation {
            newer if newer >= Generation::Gfx11 => 2 << field(self.0[1], 30, 2),
            older if older < Generation::Gfx9 => 2 << field(self.0[3], 19, 2),
            _ => 4,
        }
    }

    pub(crate) fn index_stride(self) -> u32 {
        8 << field(self.0[3], 21, 2)
    }

    pub(crate) fn adds_lane(self) -> bool {
        self.0[3] & Self::ADD_TID != 0
    }

    pub(crate) fn is_valid(self, target: Target) -> bool {
        let needs_level =
            matches!(target.generation, Generation::Gfx10 | Generation::Gfx10_3) && !self.is_unbound(target);
        self.0[3] >> 30 == 0 && (!needs_level || self.0[3] & Self::RESOURCE_LEVEL != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RGBA8: Format = Format { data: DataFormat::D8_8_8_8, number: NumberFormat::Unorm };

    #[test]
    fn the_scratch_descriptor_of_gfx10_is_the_one_that_llvm_builds() {
        let sizes = "gfx1030".parse::<Target>().unwrap().with_each_wave();
        assert!(sizes.map(|target| BufferDescriptor::scratch(target, 0).0[3]).eq([0x31C1_6000, 0x31E1_6000]));
    }

    #[test]
    fn gfx8_counts_a_typed_buffer_in_bytes() {
        let records =
            |name: &str| BufferDescriptor::typed(name.parse().unwrap(), 0, 30, 12, RGBA8, Selects::IDENTITY).records();
        assert_eq!(["gfx700", "gfx803", "gfx900"].map(records), [3, 28, 3]);
    }
}
