//! The exports of a fragment shader: depth, and colours in the formats that the pipeline asks for.

use super::written::{Channels, PendingExport, UNWRITTEN, WrittenSlots, build_all, mask_of, or_zero};
use crate::context::Context;
use crate::parts::hand_to_epilog;
use gcnc_ir::{Alu, ExportDestination, Hardware, IoSlot, Modes, Op, Type};
use gcnc_machine::info::{ColorExport, DbShaderControl, ExportFormat, PixelInfo};
use gcnc_machine::target::{Capabilities, Errata};
use smallvec::SmallVec;

/// SPI_SHADER_COL_FORMAT and CB_SHADER_MASK have this many bits for each colour export.
const BITS_PER_COLOR: u8 = 4;

type Exports = SmallVec<[PendingExport; 9]>;

/// A colour's location, its index for dual-source blending, and its channels.
pub type Color = (u8, u8, Channels);

pub fn export(cx: &mut Context, written: WrittenSlots) {
    let mut exports = Exports::new();
    let mut info = std::mem::take(cx.info.shader.pixel.get_or_insert_default());

    // Depth must be exported first.
    let [depth, stencil, sample_mask, _] = written.get(IoSlot::DepthStencilMask);
    info.db_shader_control = depth_order(cx);
    info.db_shader_control.set(DbShaderControl::Z_EXPORT, depth.is_some());
    info.db_shader_control.set(DbShaderControl::STENCIL_EXPORT, stencil.is_some());
    info.db_shader_control.set(DbShaderControl::MASK_EXPORT, sample_mask.is_some());
    info.db_shader_control.set(DbShaderControl::KILL_ENABLE, cx.usage.has_discards);
    let formats = [(sample_mask, ExportFormat::Abgr32), (stencil, ExportFormat::Gr32), (depth, ExportFormat::R32)];
    if let Some((_, format)) = formats.into_iter().find(|(channel, _)| channel.is_some()) {
        info.spi_shader_z_format = format;
        let depth = depth.or_else(|| cx.target.has(Errata::MRTZ_ENABLE).then(|| cx.builder.i32(0)));
        exports.push(PendingExport::new(ExportDestination::Depth, [depth, stencil, sample_mask, None]));
    }

    let colors = colors(cx, &written);
    if cx.pipeline.has_epilog {
        exports.iter().for_each(|export| export.build(cx, false));
        // Every epilog exports something, so even a wave without pixels finds a format.
        (info.epilog, info.spi_shader_col_format) = (Some(hand_to_epilog(cx, &colors)), ExportFormat::R32 as u32);
        cx.info.shader.pixel = Some(info);
        return;
    }
    export_colors(cx, info, exports, &colors);
}

/// Ends the pixel's exports, of which `exports` come first, and gives the shader its `info`.
pub fn export_colors(cx: &mut Context, mut info: PixelInfo, mut exports: Exports, colors: &[Color]) {
    for &(location, index, channels) in colors {
        let (format, number) = (cx.pipeline.color_formats[usize::from(location)], info.colors.len() as u8);
        let carried = [0, 1, 2, 3].map(|index| channels[index].filter(|_| format.channels() >> index & 1 != 0));
        if mask_of(&carried) != 0 {
            exports.push(color_export(cx, ExportDestination::Color(number), format, carried));
            info.colors.push(ColorExport::new(location.into(), index.into(), format));
            info.spi_shader_col_format |= (format as u32) << (BITS_PER_COLOR * number);
            info.cb_shader_mask |= u32::from(format.channels()) << (BITS_PER_COLOR * number);
        }
    }
    cx.info.convention.exports_two_sources = info.colors.iter().any(|color| color.index == 1);
    if exports.is_empty() && (cx.usage.has_discards || !cx.target.has(Capabilities::OPTIONAL_PIXEL_EXPORT)) {
        // With no format at all, the hardware would ignore discards.
        info.spi_shader_col_format = ExportFormat::R32 as u32;
        exports.push(PendingExport::new(ExportDestination::Null, UNWRITTEN));
    }
    build_all(cx, &exports);
    cx.info.shader.pixel = Some(info);
}

fn colors(cx: &mut Context, written: &WrittenSlots) -> SmallVec<[Color; 8]> {
    if written.get(IoSlot::SecondColor) == UNWRITTEN {
        let color = |&(slot, channels)| {
            if let IoSlot::Location(location) = slot { Some((location, 0, channels)) } else { None }
        };
        return written.0.iter().filter_map(color).collect();
    }
    // Dual-source blending takes the first two exports, and has only one attachment.
    let whole = |(index, slot)| (0, index, written.get(slot).map(|it| it.or_else(|| Some(cx.builder.i32(0)))));
    (0..).zip([IoSlot::Location(0), IoSlot::SecondColor]).map(whole).collect()
}

/// A shader that stores must run for pixels that fail the depth test, unless it asked for the test first.
fn depth_order(cx: &Context) -> DbShaderControl {
    let early = DbShaderControl::EARLY_Z_THEN_LATE_Z;
    match (cx.module.modes.contains(Modes::EARLY_FRAGMENT_TESTS), cx.usage.writes_device) {
        (true, true) => early | DbShaderControl::DEPTH_BEFORE_SHADER | DbShaderControl::EXEC_ON_NOOP,
        (true, false) => early | DbShaderControl::DEPTH_BEFORE_SHADER,
        (false, true) => DbShaderControl::EXEC_ON_HIER_FAIL | DbShaderControl::EXEC_ON_NOOP,
        (false, false) => early,
    }
}

/// The formats of 16 bits have red and green in one word, and blue and alpha in another.
fn color_export(
    cx: &mut Context,
    destination: ExportDestination,
    format: ExportFormat,
    channels: Channels,
) -> PendingExport {
    let (pack, ty) = match format {
        ExportFormat::Fp16 => (Op::Alu(Alu::PackHalves), Type::F32),
        ExportFormat::Unorm16 => (Op::Alu(Alu::PackUnorm), Type::F32),
        ExportFormat::Snorm16 => (Op::Alu(Alu::PackSnorm), Type::F32),
        ExportFormat::Uint16 => (Op::Hardware(Hardware::PackIntegers { is_signed: false }), Type::I32),
        ExportFormat::Sint16 => (Op::Hardware(Hardware::PackIntegers { is_signed: true }), Type::I32),
        ExportFormat::Ar32 if cx.target.has(Capabilities::ALPHA_IN_SECOND_CHANNEL) => {
            return PendingExport::new(destination, [channels[0], channels[3], None, None]);
        }
        _ => return PendingExport::new(destination, channels),
    };
    let [red, green, blue, alpha] = channels;
    let [first, second] = [[red, green], [blue, alpha]].map(|pair| {
        (pair != [None; 2]).then(|| {
            let halves = pair.map(|channel| or_zero(cx, channel, ty));
            cx.builder.instruction(pack, Type::I32, &halves)
        })
    });
    PendingExport { destination, channels: [first, second, None, None], is_packed: true }
}
