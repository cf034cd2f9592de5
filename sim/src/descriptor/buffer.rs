//! Buffer descriptors.

use super::{Selects, field};
use crate::format::{DataFormat, Format, NumberFormat};
use gcnc_machine::target::{Capabilities, Generation, Target};

/// A buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferDescriptor(pub [u32; 4]);

impl BufferDescriptor {
    /// The largest stride.
    pub const MAX_STRIDE: u32 = gcnc_machine::info::VertexAttribute::MAX_STRIDE;

    const ATC: u32 = 1 << 24;

    /// `bytes` bytes without structure.
    pub fn raw(address: u64, bytes: u32) -> Self {
        const FLOAT_32: u32 = 7 << 12 | 4 << 15;
        Self([address as u32, (address >> 32) as u32, bytes, Selects::IDENTITY.0 | FLOAT_32])
    }

    /// As many elements of `format`, `stride` apart, as lie wholly within `bytes`.
    pub fn typed(target: Target, address: u64, bytes: u32, stride: u32, format: Format, selects: Selects) -> Self {
        Self::structured(target, address, bytes, stride, format.bytes() as u32, format, selects)
    }

    /// The vertex attributes of `element` bytes each that fit in `bytes` bytes. Their format is in the code.
    pub(crate) fn vertices(target: Target, address: u64, bytes: u32, stride: u32, element: u32) -> Self {
        let any = Format { data: DataFormat::D32, number: NumberFormat::Uint };
        Self::structured(target, address, bytes, stride, element, any, Selects::IDENTITY)
    }

    fn structured(
        target: Target,
        address: u64,
        bytes: u32,
        stride: u32,
        element: u32,
        format: Format,
        selects: Selects,
    ) -> Self {
        let records = match bytes.checked_sub(element) {
            None => 0,
            Some(_) if stride == 0 => element,
            Some(last) if target.has(Capabilities::BUFFER_SIZE_IN_BYTES) => last / stride * stride + element,
            Some(last) => last / stride + 1,
        };
        let formats = (format.number as u32) << 12 | (format.data as u32) << 15;
        Self([address as u32, (address >> 32) as u32 | stride << 16, records, selects.0 | formats])
    }

    /// The swizzled descriptor through which a wave reaches its part of the scratch ring at `address`.
    pub fn scratch(target: Target, address: u64) -> Self {
        Self([address as u32, (address >> 32) as u32 | 1 << 31, u32::MAX, target.scratch_word()])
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

    pub(crate) fn is_swizzled(self) -> bool {
        self.0[1] >> 31 != 0
    }

    pub(crate) fn records(self) -> u32 {
        self.0[2]
    }

    pub(crate) fn selects(self) -> Selects {
        Selects(field(self.0[3], 0, 12))
    }

    pub(crate) fn number_format(self) -> u32 {
        field(self.0[3], 12, 3)
    }

    pub(crate) fn data_format(self) -> u32 {
        field(self.0[3], 15, 4)
    }

    /// The bytes that stay together in a swizzled buffer.
    pub(crate) fn element_size(self, target: Target) -> u32 {
        if target.generation >= Generation::Gfx9 { 4 } else { 2 << field(self.0[3], 19, 2) }
    }

    pub(crate) fn index_stride(self) -> u32 {
        8 << field(self.0[3], 21, 2)
    }

    pub(crate) fn adds_lane(self) -> bool {
        field(self.0[3], 23, 1) != 0
    }

    pub(crate) fn is_buffer(self) -> bool {
        self.0[3] >> 30 == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RGBA8: Format = Format { data: DataFormat::D8_8_8_8, number: NumberFormat::Unorm };

    #[test]
    fn gfx8_counts_a_typed_buffer_in_bytes() {
        let records =
            |name: &str| BufferDescriptor::typed(name.parse().unwrap(), 0, 30, 12, RGBA8, Selects::IDENTITY).records();
        assert_eq!(["gfx700", "gfx803", "gfx900"].map(records), [3, 28, 3]);
    }
}
