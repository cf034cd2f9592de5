//! The address of an image access: how long it is, and how RDNA may scatter it over VGPRs.

use super::table::ABSENT;
use super::{Flags, Inst, Opcode, Operand, Reg};
use crate::chip::{Family, Generation, Target};

/// The shape that an image instruction states on RDNA. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Dim {
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Dim {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Self; 8] =
        [Self::D1, Self::D2, Self::D3, Self::Cube, Self::D1Array, Self::D2Array, Self::D2Msaa, Self::D2MsaaArray];

    /// What the assembler calls it, after `SQ_RSRC_IMG_`.
    pub fn name(self) -> &'static str {
        ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"][self as usize]
    }

    /// How many coordinates it has, with the layer and the sample.
    pub fn coordinates(self) -> u8 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// How many of them have gradients.
    pub fn axes(self) -> u8 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }

    /// Whether its last coordinate is a sample.
    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Msaa | Self::D2MsaaArray)
    }
}

/// The VGPRs of an image address after the first, if they do not follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scattered {
    count: u8,
    vgprs: [u8; Self::MAX],
}

impl Scattered {
    const MAX: usize = 12;
    /// The address is one range, or there is none.
    pub const NONE: Self = Self { count: 0, vgprs: [0; _] };

    /// Each of the VGPRs.
    #[inline]
    pub fn regs(&self) -> impl Iterator<Item = Reg> {
        self.vgprs.iter().take(self.count.into()).map(|&number| Reg::vgprs(number, 1))
    }
}

impl Inst {
    /// Whether it has an image address that is more than operand 1.
    #[inline]
    pub fn is_scattered(&self) -> bool {
        self.scattered.count != 0
    }

    /// The address of an image access: one range, or single VGPRs.
    pub fn address(&self) -> impl Iterator<Item = Reg> {
        self.operands[1].reg().into_iter().chain(self.scattered.regs())
    }

    /// The number of each VGPR of that address.
    pub fn address_vgprs(&self) -> impl Iterator<Item = u8> {
        self.address().flat_map(Reg::indices).map(|index| index as u8)
    }

    /// Gives an image access the VGPRs of `parts` as its address: as one range, if they follow each other.
    pub fn set_address(&mut self, parts: &[Reg]) {
        match parts {
            [first, ..] if parts.is_sorted_by(|a, b| a.indices().end == b.indices().start) => {
                self.operands[1] = first.part(0, parts.iter().map(|part| part.dwords()).sum()).into();
                self.scattered = Scattered::NONE;
            }
            _ => self.scatter(parts),
        }
    }

    pub(super) fn scatter(&mut self, parts: &[Reg]) {
        let mut vgprs = parts.iter().flat_map(|part| part.indices()).map(|index| index as u8);
        (self.operands[1], self.scattered) = (vgprs.next().map_or(Operand::Off, Operand::vgpr), Scattered::NONE);
        for (place, number) in self.scattered.vgprs.iter_mut().zip(vgprs) {
            *place = number;
            self.scattered.count += 1;
        }
    }

    fn max_address_parts(&self, target: Target) -> u8 {
        let limits = &target.limits;
        if self.opcode.takes_sampler_path(target) {
            limits.max_sample_address_parts
        } else {
            limits.max_image_address_parts
        }
    }

    /// What each address field of its encoding names.
    pub(super) fn address_fields(&self, target: Target) -> impl Iterator<Item = Reg> {
        let dwords = self.address().map(Reg::dwords).sum::<u8>();
        let fields = match self.is_scattered() || target.family == Family::Gfx12 {
            true if target.limits.last_address_part_is_range => self.max_address_parts(target),
            true => dwords,
            false => 1,
        };
        let part = move |(count, number)| Reg::vgprs(number, if count == fields { dwords - fields + 1 } else { 1 });
        (1..=fields).zip(self.address_vgprs()).map(part)
    }

    /// Whether `target` can encode its scattered address.
    pub(super) fn can_scatter(&self, target: Target) -> bool {
        let named = self.address_fields(target).flat_map(Reg::indices);
        self.modifiers.dim().is_some()
            && self.scattered.count + 1 == self.address_dwords()
            && self.address_fields(target).count() <= self.max_address_parts(target).into()
            && named.eq(self.address().flat_map(Reg::indices))
    }

    /// How many VGPRs an image access's address takes. GCN does not state the shape, so there it is the fewest.
    pub fn address_dwords(&self) -> u8 {
        let Some(dim) = self.modifiers.dim() else { return self.opcode.min_image_address() };
        // gfx10's number tells the parts. Bit 7 is `_g16`.
        let (extras, has_gradients, has_level, is_g16) = match self.opcode.encoding(Generation::Gfx10).1 {
            _ if self.opcode == Opcode::image_get_resinfo => return 1,
            ABSENT => (0, false, false, false),
            // The `_mip` opcodes.
            0x01 | 0x04 | 0x05 | 0x09 | 0x0B => (0, false, true, false),
            // Bit 4 is `_o` and bit 3 `_c`. The rest is nothing, `_cl`, `_d`, `_d_cl`, `_l`, `_b`, `_b_cl` or `_lz`.
            number @ (0x20..0x60 | 0xA0..0xC0) => {
                let (kind, extras) = (number & 7, (number & 0x18).count_ones() as u8);
                (
                    extras + u8::from(matches!(kind, 5 | 6)),
                    matches!(kind, 2 | 3),
                    matches!(kind, 1 | 3 | 4 | 6),
                    number >= 0x80,
                )
            }
            // `_cd`: bit 2 is `_o`, bit 1 `_c` and bit 0 `_cl`.
            number @ (0x68..0x70 | 0xE8..0xF0) => {
                ((number & 6).count_ones() as u8, true, number & 1 != 0, number >= 0x80)
            }
            _ => (0, false, false, false),
        };
        let packed = |count: u8, is_packed: bool| if is_packed { count.div_ceil(2) } else { count };
        let gradients = if has_gradients { 2 * packed(dim.axes(), is_g16) } else { 0 };
        extras + gradients + packed(dim.coordinates() + u8::from(has_level), self.modifiers.has(Flags::A16))
    }
}
