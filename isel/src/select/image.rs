//! Image and texel buffer instructions, whose address words lowering has laid out.

use super::context::Context;
use super::memory::finish_access;
use super::{descriptors, quad_addresses};
use crate::mir::{CopyKey, Dwords, MirBuilder};
use crate::opcodes;
use gcnc_ir::{Dim, Op, Texture, TextureFlags, TextureMode, Value};
use gcnc_machine::function::{Bank, Element, InstFlags, VReg};
use gcnc_machine::isa::{self, Flags, Modifiers, Opcode::*};
use gcnc_machine::target::{CacheAccess, Capabilities, Target};

const ALL_CHANNELS: u8 = 0b1111;

/// `live` is the mask of the lanes that may store, if helpers are active.
pub fn select(cx: &mut Context, texture: Texture, value: Value, live: Option<VReg>) {
    let target = cx.mir.target;
    let (handles, words) = cx.facts.function.operands(value).split_at(1 + usize::from(texture.has_sampler()));
    // A store leaves out the channels that its format lacks.
    let is_missing = |&&word: &&Value| texture.mode == TextureMode::Store && cx.facts.function.is_undefined(word);
    let missing = words.iter().rev().take(ALL_CHANNELS.count_ones() as usize - 1).take_while(is_missing).count();
    let words: Dwords = words.iter().map(|&word| cx.values.element(word)).collect();
    let (address, data) = words[..words.len() - missing].split_at(words.len() - texture.data_words());
    let mut address = quad_addresses::address_of(cx, value, address);
    let mut descriptor = descriptors::of_handle(cx, handles[0]);
    let mut sampler = handles.get(1).map_or(Element::OFF, |&sampler| descriptors::of_handle(cx, sampler));
    if matches!(texture.mode, TextureMode::Gather(_)) {
        sampler = without_truncation(&mut cx.mir, sampler);
    }
    if texture.dim == Dim::Cube && opcodes::has_integer_gather_bug(texture, target) {
        descriptor = scaled_if_bytes(&mut cx.mir, descriptor);
    }
    let (results, dmask) = texel_results(cx, texture, value);
    let channels = results.len().max(data.len());
    let (opcode, modifiers) = match texture.dim {
        Dim::Buffer => (opcodes::texel_buffer(texture, channels), Modifiers::NONE.with(Flags::IDXEN)),
        _ => (opcodes::image(texture), image_modifiers(texture, dmask >> missing, target)),
    };
    let Some(opcode) = opcode else { return cx.fail("lowering should have made a loop of the atomic") };
    let is_coherent = texture.flags.intersects(TextureFlags::COHERENT | TextureFlags::VOLATILE);
    let access = match texture.mode {
        TextureMode::Atomic(_) => CacheAccess::Atomic { returns: !results.is_empty() },
        // Any format may have texels of less than a dword.
        TextureMode::Store => CacheAccess::Store { is_coherent, is_subdword: true },
        _ => CacheAccess::Load { is_coherent },
    };
    let flags = match texture.mode {
        _ if texture.flags.contains(TextureFlags::VOLATILE) => InstFlags::VOLATILE,
        TextureMode::Load | TextureMode::Store | TextureMode::Atomic(_) => InstFlags::empty(),
        _ => InstFlags::REORDERABLE,
    };
    // Linear VGPRs are consecutive already.
    let is_range = texture.dim == Dim::Buffer || matches!(address[..], [Element::Linear(_), ..]);
    let parts = if is_range { 1 } else { target.address_parts(opcode, address.len()) };
    if parts > 1 {
        // A word that is a part of its own can share its copy with the addresses nearby.
        let singles = if parts == address.len() { parts } else { parts - 1 };
        address[..singles].iter_mut().for_each(|word| *word = cx.mir.in_vgpr(*word));
    }
    let mut inst = cx.mir.out.inst(opcode);
    inst.returned(&results).operand(descriptor).address(&address, parts);
    if texture.dim == Dim::Buffer {
        // The scalar offset.
        inst.operand(Element::Const(0));
    } else if texture.has_sampler() || texture.writes() {
        inst.operand(sampler);
    }
    if !data.is_empty() {
        inst.vector_operands(data);
    }
    finish_access(inst.modifiers(modifiers.with(target.cache_flags(access))), flags, live.filter(|_| texture.writes()));
}

/// Drivers set TRUNC_COORD for nearest filters, but a gather must round its coordinates as a linear filter does.
fn without_truncation(mir: &mut MirBuilder, sampler: Element) -> Element {
    let layout = &mir.target.descriptors().sampler;
    mir.shared_copy(CopyKey::plain(sampler, Bank::Sgpr), |mir| {
        descriptors::patched(mir, sampler, layout.dwords, layout.trunc_coord.word, |mir, word| {
            mir.scalar(s_and_b32, &[word, Element::Const(!layout.trunc_coord.mask())])
        })
    })
}

/// Makes an image of four 8-bit integers one of scaled numbers. Lowering converts those back.
fn scaled_if_bytes(mir: &mut MirBuilder, image: Element) -> Element {
    let layout = &mir.target.descriptors().image;
    let field = layout.data_format;
    descriptors::patched(mir, image, layout.dwords, field.word, |mir, word| {
        let scaled = mir.scalar(s_sub_i32, &[word, Element::Const(layout.integer_less_scaled)]);
        let format = mir.scalar(s_bfe_u32, &[word, Element::Const(opcodes::scalar_field(field.shift, field.width))]);
        mir.scalar_into(s_cmp_eq_u32, Element::OFF, &[format, Element::Const(layout.format_8_8_8_8)]);
        mir.scalar(s_cselect_b32, &[scaled, word])
    })
}

/// What the instruction takes the image for, which says what the words of its address are.
fn shape(texture: Texture) -> isa::Dim {
    // The level of detail does not depend on the layer, so its query has none.
    let has_layer = texture.flags.contains(TextureFlags::ARRAYED) && texture.mode != TextureMode::QueryLod;
    match (texture.dim, has_layer, texture.flags.contains(TextureFlags::MULTISAMPLED)) {
        (Dim::D1, false, _) => isa::Dim::D1,
        (Dim::D1, true, _) => isa::Dim::D1Array,
        (Dim::D3, ..) => isa::Dim::D3,
        (Dim::Cube, ..) if texture.has_sampler() => isa::Dim::Cube,
        // Drivers describe a storage cube as an array of its faces.
        (Dim::Cube, ..) | (_, true, false) => isa::Dim::D2Array,
        (_, false, false) => isa::Dim::D2,
        (_, false, true) => isa::Dim::D2Msaa,
        (_, true, true) => isa::Dim::D2MsaaArray,
    }
}

fn image_modifiers(texture: Texture, dmask: u8, target: Target) -> Modifiers {
    let whole_texels = if texture.has_sampler() { Flags::empty() } else { Flags::UNORM };
    if target.has(Capabilities::IMAGE_DIM) {
        // The encoding that has scopes lacks the flag where there is no sampler, and counts texels anyway.
        let has_flag = !target.has(Capabilities::CACHE_SCOPES);
        return Modifiers::shaped_image(dmask, shape(texture)).with(if has_flag {
            whole_texels
        } else {
            Flags::empty()
        });
    }
    let is_stack = texture.dim == Dim::D3
        && texture.flags.contains(TextureFlags::STORAGE)
        && target.has(Capabilities::STORAGE_3D_AS_ARRAY);
    let mut modifiers = Modifiers::image(dmask);
    modifiers
        .flags
        .set(Flags::DA, texture.flags.contains(TextureFlags::ARRAYED) || texture.dim == Dim::Cube || is_stack);
    modifiers.with(whole_texels)
}

/// Gives a VGPR to each word that is taken from a tuple, of those in the mask `given`; any other is zero. Returns the
/// four words, with holes, and the mask of those that are used.
pub fn extracted_words(cx: &mut Context, tuple: Value, given: u8) -> ([Element; 4], u8) {
    let function = cx.facts.function;
    let extracts = || {
        function
            .users(tuple)
            .filter_map(|user| if let Op::Extract(index) = function.op(user) { Some((user, index)) } else { None })
    };
    let used = extracts().fold(0u8, |used, (_, index)| used | 1 << index) & given;
    let words = [0, 1, 2, 3].map(|index| if used >> index & 1 != 0 { cx.mir.vgpr() } else { Element::Hole(1) });
    for (user, index) in extracts() {
        cx.values.set(user, words[usize::from(index)].value().map_or(Element::Const(0), Element::Value).into());
    }
    (words, used)
}

/// The results of an image instruction, and the channels to ask for. They arrive packed, without gaps.
fn texel_results(cx: &mut Context, texture: Texture, value: Value) -> (Dwords, u8) {
    let has_reference = texture.flags.contains(TextureFlags::REFERENCE);
    let given = match texture.mode {
        TextureMode::Gather(_) => ALL_CHANNELS,
        TextureMode::QueryLod => 0b11,
        TextureMode::Atomic(_) if texture.flags.contains(TextureFlags::WIDE) => 0b11,
        TextureMode::Atomic(_) => 1,
        _ if has_reference => 1,
        _ => ALL_CHANNELS,
    };
    let (words, used) = extracted_words(cx, value, given);
    // A volatile load asks for a channel even if none is used.
    let some = used.max(1);
    let (returned, dmask) = match texture.mode {
        TextureMode::Store => (0, ALL_CHANNELS),
        // Here the mask counts the words of data.
        TextureMode::Atomic(_) => (if used == 0 { 0 } else { given }, (1 << texture.data_words()) - 1),
        // Here it names one channel, of four texels.
        TextureMode::Gather(channel) => (ALL_CHANNELS, if has_reference { 1 } else { 1 << channel }),
        // A buffer instruction has no mask, and gives all up to its last channel.
        _ if texture.dim == Dim::Buffer => (u8::MAX >> some.leading_zeros(), 0),
        _ => (some, some),
    };
    ((0..4).filter(|index| returned >> index & 1 != 0).map(|index| words[index]).collect(), dmask)
}
