//! Exports.

use super::context::Context;
use super::lanes::move_by_dpp;
use crate::mir::{MirBuilder, valu};
use crate::opcodes::quad_xor;
use gcnc_ir::{Export, ExportDestination, Value};
use gcnc_machine::function::{Element, VReg};
use gcnc_machine::isa::{DppControl, ExportTarget, Flags, Modifiers, Opcode::*};
use gcnc_machine::target::{Capabilities, MaskOp};

const ODD_LANES: u32 = 0xAAAA_AAAA;

/// The word of each channel that is written.
pub type Channels = [Option<Element>; 4];

pub fn select(cx: &mut Context, what: Export, value: Value) {
    let mut words = cx.facts.function.operands(value).iter().map(|&word| cx.values.element(word));
    let channels = [0, 1, 2, 3].map(|channel| (what.channels >> channel & 1 != 0).then(|| words.next()).flatten());
    let is_shuffled = cx.convention.exports_two_sources && cx.mir.target.has(Capabilities::DUAL_SOURCE_SHUFFLE);
    match (what.destination, cx.first_source) {
        (ExportDestination::Color(_), None) if is_shuffled => cx.first_source = Some(channels),
        (ExportDestination::Color(_), Some(first)) => export_two_sources(&mut cx.mir, [first, channels]),
        _ => export(&mut cx.mir, what, channels),
    }
}

pub fn export(mir: &mut MirBuilder, export: Export, channels: Channels) {
    let has_compr_and_vm = mir.target.has(Capabilities::COMPRESSED_EXPORTS);
    // A pixel's last export also says, by EXEC, which pixels survive.
    let of_pixel = if has_compr_and_vm { Flags::DONE | Flags::VM } else { Flags::DONE };
    let (target, when_last) = match export.destination {
        ExportDestination::Color(number) => (ExportTarget::mrt(number), of_pixel),
        ExportDestination::Depth => (ExportTarget::MRTZ, of_pixel),
        ExportDestination::Null => (null_target(mir), of_pixel),
        ExportDestination::Position(number) => (ExportTarget::position(number), Flags::DONE),
        ExportDestination::Primitive => (ExportTarget::PRIMITIVE, Flags::DONE),
        ExportDestination::Parameter(number) => (ExportTarget::parameter(number), Flags::empty()),
    };
    let (mut enable, mut flags) = (export.channels, if export.is_last { when_last } else { Flags::empty() });
    if export.is_packed && has_compr_and_vm {
        // Each of the two words has two enable bits.
        let bits_of = |word: usize| if channels[word].is_some() { 0b11 << (2 * word) } else { 0 };
        (enable, flags) = (bits_of(0) | bits_of(1), flags | Flags::COMPR);
    }
    emit(mir, channels, Modifiers::export(target, enable).with(flags), None);
}

/// Without a null target, an export of no channels goes to one that has a format.
fn null_target(mir: &MirBuilder) -> ExportTarget {
    match &mir.out.info.shader.pixel {
        _ if mir.target.has(Capabilities::COMPRESSED_EXPORTS) => ExportTarget::NULL,
        Some(pixel) if pixel.spi_shader_col_format == 0 => ExportTarget::MRTZ,
        _ => ExportTarget::mrt(0),
    }
}

fn emit(mir: &mut MirBuilder, channels: Channels, modifiers: Modifiers, live: Option<VReg>) {
    let channels = channels.map(|channel| channel.map_or(Element::OFF, |word| mir.in_vgpr(word)));
    let mut inst = mir.out.inst(exp);
    for channel in channels {
        inst.operand(channel);
    }
    inst.modifiers(modifiers);
    if let Some(live) = live {
        inst.exact(live);
    }
}

/// Of each two neighbouring lanes, the first export carries both colours of the even pixel and the second those of the
/// odd one. So a pixel needs its neighbour's lane, even if that has none of its own. These are the last exports.
fn export_two_sources(mir: &mut MirBuilder, [first, second]: [Channels; 2]) {
    let (exec, halves) = (mir.exec(), usize::from(mir.wave().mask_dwords()));
    let live = mir.mask_op(MaskOp::Move, &[exec]);
    mir.set_exec(MaskOp::WholeQuads, &[exec]);
    // A copy that was made earlier is missing in the lanes that have just come on.
    mir.copies.forget();
    let is_odd = mir.mask();
    mir.out.copy(&[is_odd], &[Element::Const(ODD_LANES); 2][..halves]);
    let of_neighbour = |mir: &mut MirBuilder, word: Element| {
        if mir.is_vgpr(word) { move_by_dpp(mir, word, DppControl::QuadPerm(quad_xor(1))) } else { word }
    };
    let (mut shuffled, mut enable) = ([[None; 4]; 2], 0);
    for channel in 0..4 {
        let (Some(first), Some(second)) = (first[channel], second[channel]) else { continue };
        let [their_first, their_second] = [first, second].map(|word| of_neighbour(mir, word));
        shuffled[0][channel] = Some(valu::op(mir, v_cndmask_b32, &[first, their_second, is_odd]));
        shuffled[1][channel] = Some(valu::op(mir, v_cndmask_b32, &[their_first, second, is_odd]));
        enable |= 1 << channel;
    }
    for (number, (channels, flags)) in (0..).zip(shuffled.into_iter().zip([Flags::empty(), Flags::DONE])) {
        emit(mir, channels, Modifiers::export(ExportTarget::dual_source(number), enable).with(flags), live.value());
    }
}
