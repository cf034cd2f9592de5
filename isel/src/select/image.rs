//! Image instructions, and texel buffers.

use super::Selector;
use super::memory::{self, Dwords, finish_access};
use super::operands::CopyKey;
use crate::lower::{DATA_FORMAT, FORMAT_8_8_8_8, has_integer_gather_bug};
use gcnc_ir::{AtomicOp, Dim, Op, Texture, TextureFlags, TextureMode, Value};
use gcnc_machine::function::{Bank, Element, InstFlags};
use gcnc_machine::isa::{Flags, Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::{Capabilities, Errata};

/// In word 0 of a sampler.
const TRUNC_COORD: u32 = 1 << 27;

/// What word 1 of an image loses when its number format goes from uint to uscaled, or from sint to sscaled.
const INTEGER_LESS_SCALED: u32 = 2 << 26;

/// For each way to choose the level: plain, with a reference, with an offset, and with both.
#[rustfmt::skip]
fn sample_opcodes(texture: Texture) -> [Opcode; 4] {
    use TextureMode::*;
    match (texture.mode, texture.flags.intersects(TextureFlags::MIN_LOD | TextureFlags::LEVEL_ZERO)) {
        (Plain, false) => [image_sample, image_sample_c, image_sample_o, image_sample_c_o],
        (Plain, true) => [image_sample_cl, image_sample_c_cl, image_sample_cl_o, image_sample_c_cl_o],
        (Bias, false) => [image_sample_b, image_sample_c_b, image_sample_b_o, image_sample_c_b_o],
        (Bias, true) => [image_sample_b_cl, image_sample_c_b_cl, image_sample_b_cl_o, image_sample_c_b_cl_o],
        (Lod, false) => [image_sample_l, image_sample_c_l, image_sample_l_o, image_sample_c_l_o],
        (Lod, true) => [image_sample_lz, image_sample_c_lz, image_sample_lz_o, image_sample_c_lz_o],
        (Gradients, false) => [image_sample_d, image_sample_c_d, image_sample_d_o, image_sample_c_d_o],
        (Gradients, true) => [image_sample_d_cl, image_sample_c_d_cl, image_sample_d_cl_o, image_sample_c_d_cl_o],
        (Gather(_), _) => [image_gather4_lz, image_gather4_c_lz, image_gather4_lz_o, image_gather4_c_lz_o],
        _ => [image_get_lod; 4],
    }
}

/// The opcode of an operation on an image, if any chip has one.
pub fn image_opcode(texture: Texture) -> Option<Opcode> {
    let has = |flag| texture.flags.contains(flag);
    Some(match texture.mode {
        TextureMode::Load if has(TextureFlags::LEVEL) => image_load_mip,
        TextureMode::Store if has(TextureFlags::LEVEL) => image_store_mip,
        TextureMode::Fetch if !has(TextureFlags::LEVEL_ZERO) && !has(TextureFlags::MULTISAMPLED) => image_load_mip,
        TextureMode::Fetch | TextureMode::Load => image_load,
        TextureMode::Store => image_store,
        TextureMode::Atomic(AtomicOp::Exchange) => image_atomic_swap,
        TextureMode::Atomic(AtomicOp::CompareExchange) => image_atomic_cmpswap,
        TextureMode::Atomic(AtomicOp::Add) => image_atomic_add,
        TextureMode::Atomic(AtomicOp::Sub) => image_atomic_sub,
        TextureMode::Atomic(AtomicOp::SMin) => image_atomic_smin,
        TextureMode::Atomic(AtomicOp::SMax) => image_atomic_smax,
        TextureMode::Atomic(AtomicOp::UMin) => image_atomic_umin,
        TextureMode::Atomic(AtomicOp::UMax) => image_atomic_umax,
        TextureMode::Atomic(AtomicOp::And) => image_atomic_and,
        TextureMode::Atomic(AtomicOp::Or) => image_atomic_or,
        TextureMode::Atomic(AtomicOp::Xor) => image_atomic_xor,
        TextureMode::Atomic(AtomicOp::FMin) => image_atomic_fmin,
        TextureMode::Atomic(AtomicOp::FMax) => image_atomic_fmax,
        TextureMode::Atomic(AtomicOp::FAdd) => return None,
        _ => sample_opcodes(texture)
            [usize::from(has(TextureFlags::REFERENCE)) + 2 * usize::from(has(TextureFlags::OFFSET))],
    })
}

fn texel_buffer_opcode(mode: TextureMode, channels: usize) -> Option<Opcode> {
    Some(match mode {
        TextureMode::Store => buffer_store_format_xyzw,
        TextureMode::Atomic(op) => memory::buffer_atomic(op, false)?,
        _ => {
            [buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz, buffer_load_format_xyzw][channels - 1]
        }
    })
}

impl Selector<'_> {
    pub(super) fn image(&mut self, texture: Texture, value: Value) {
        let operands = self.function.operands(value);
        let (handles, words) = operands.split_at(1 + usize::from(texture.has_sampler()));
        let words: Dwords = words.iter().map(|&word| self.part(word)).collect();
        let (address, data) = words.split_at(words.len() - texture.data_words());
        let address = &self.quad_address(value, address)[..];
        let mut descriptor = self.descriptor(handles[0]);
        let mut sampler = handles.get(1).map_or(Element::OFF, |&sampler| self.descriptor(sampler));
        if matches!(texture.mode, TextureMode::Gather(_)) {
            sampler = self.without_truncation(sampler);
        }
        if texture.dim == Dim::Cube && has_integer_gather_bug(texture, self.target) {
            descriptor = self.scaled_if_bytes(descriptor);
        }
        let (results, dmask) = self.texel_results(texture, value);
        let is_coherent = texture.flags.intersects(TextureFlags::COHERENT | TextureFlags::VOLATILE);
        let glc = if matches!(texture.mode, TextureMode::Atomic(_)) { !results.is_empty() } else { is_coherent };
        let (opcode, mut modifiers) = match texture.dim {
            Dim::Buffer => (texel_buffer_opcode(texture.mode, results.len()), Modifiers::NONE.with(Flags::IDXEN)),
            _ => (image_opcode(texture), self.image_modifiers(texture, dmask)),
        };
        let Some(opcode) = opcode else { return self.unselected = Some(value) };
        // Any format may have texels of less than a dword.
        modifiers.flags.set(Flags::GLC, glc || texture.mode == TextureMode::Store && self.has(Errata::SUBDWORD_STORE));
        let flags = match texture.mode {
            _ if texture.flags.contains(TextureFlags::VOLATILE) => InstFlags::VOLATILE,
            TextureMode::Load | TextureMode::Store | TextureMode::Atomic(_) => InstFlags::empty(),
            _ => InstFlags::REORDERABLE,
        };
        let live = self.live_mask().filter(|_| texture.writes());
        let mut inst = self.out.inst(opcode);
        inst.returned(&results).operand(descriptor).vector_operands(address);
        if texture.dim == Dim::Buffer {
            inst.operand(Element::Const(0));
        } else if texture.has_sampler() || texture.writes() {
            inst.operand(sampler);
        }
        if !data.is_empty() {
            inst.vector_operands(data);
        }
        finish_access(inst.modifiers(modifiers), flags, live);
    }

    /// Drivers set TRUNC_COORD for nearest filters, but a gather must round its coordinates as a linear filter does.
    fn without_truncation(&mut self, sampler: Element) -> Element {
        self.shared_copy(CopyKey { original: sampler, bank: Bank::Sgpr, shift: 0, addend: 0 }, |selector| {
            selector.patch_descriptor(sampler, 4, 0, |selector, word| {
                selector.scalar(s_and_b32, &[word, Element::Const(!TRUNC_COORD)])
            })
        })
    }

    /// Makes an image of four 8-bit integers one of scaled numbers. Lowering converts those back.
    fn scaled_if_bytes(&mut self, image: Element) -> Element {
        self.patch_descriptor(image, 8, DATA_FORMAT.word.into(), |selector, word| {
            let scaled = selector.scalar(s_sub_i32, &[word, Element::Const(INTEGER_LESS_SCALED)]);
            let format =
                selector.scalar(s_bfe_u32, &[word, Element::Const(DATA_FORMAT.width << 16 | DATA_FORMAT.first)]);
            selector.scalar_into(s_cmp_eq_u32, Element::OFF, &[format, Element::Const(FORMAT_8_8_8_8)]);
            selector.scalar(s_cselect_b32, &[scaled, word])
        })
    }

    fn image_modifiers(&self, texture: Texture, dmask: u8) -> Modifiers {
        let is_stack = texture.dim == Dim::D3
            && texture.flags.contains(TextureFlags::STORAGE)
            && self.has(Capabilities::STORAGE_3D_AS_ARRAY);
        let mut modifiers = Modifiers::image(dmask);
        modifiers
            .flags
            .set(Flags::DA, texture.flags.contains(TextureFlags::ARRAYED) || texture.dim == Dim::Cube || is_stack);
        modifiers.flags.set(Flags::UNORM, !texture.has_sampler());
        modifiers
    }

    /// Gives each word that is taken from the instruction its place. Returns the results, and the channels to ask for.
    fn texel_results(&mut self, texture: Texture, value: Value) -> (Dwords, u8) {
        let function = self.function;
        let extracts = || {
            function
                .users(value)
                .filter_map(|user| if let Op::Extract(index) = function.op(user) { Some((user, index)) } else { None })
        };
        let has_reference = texture.flags.contains(TextureFlags::REFERENCE);
        let given = match texture.mode {
            TextureMode::Gather(_) => 0b1111,
            TextureMode::QueryLod => 0b11,
            TextureMode::Atomic(_) => 1,
            _ => {
                if has_reference {
                    1
                } else {
                    0b1111
                }
            }
        };
        let used = extracts().fold(0u8, |used, (_, index)| used | 1 << index) & given;
        let words = [0, 1, 2, 3].map(|index| if used >> index & 1 != 0 { self.vgpr() } else { Element::Hole(1) });
        for (user, index) in extracts() {
            self.locations[user.index()] =
                words[usize::from(index)].value().map_or(Element::Const(0), Element::Value).into();
        }
        let some = used.max(1);
        let (returned, dmask) = match texture.mode {
            TextureMode::Store => (0, 0b1111),
            TextureMode::Atomic(op) => (used, (1 << op.operand_count()) - 1),
            TextureMode::Gather(channel) => (0b1111, if has_reference { 1 } else { 1 << channel }),
            _ if texture.dim == Dim::Buffer => (u8::MAX >> some.leading_zeros(), 0),
            _ => (some, some),
        };
        ((0..4).filter(|index| returned >> index & 1 != 0).map(|index| words[index]).collect(), dmask)
    }
}
