//! Exports a shader's outputs, and describes them for the driver.

use super::Selector;
use crate::interface::varying;
use gcnc_ir::{IoSlot, Modes, Op, Stage};
use gcnc_machine::function::Element;
use gcnc_machine::info::{ColorExport, DbShaderControl, ExportFormat, PaClVsOutCntl};
use gcnc_machine::isa::{ExportTarget, Flags, Modifiers, Opcode::*};
use gcnc_machine::target::{Capabilities, Errata};
use smallvec::SmallVec;

/// Four channels, of which those that are not written are off.
type Channels = [Element; 4];

const UNWRITTEN: Channels = [Element::OFF; 4];
const ONE: Element = Element::Const(1f32.to_bits());

#[derive(Clone, Copy)]
struct Export {
    target: ExportTarget,
    channels: Channels,
    flags: Flags,
}

fn written(channels: &Channels) -> u8 {
    (0..4).filter(|&index| channels[index] != Element::OFF).map(|index| 1 << index).sum()
}

fn or_zero(channel: Element) -> Element {
    if channel == Element::OFF { Element::Const(0) } else { channel }
}

impl Selector<'_> {
    pub(super) fn export_outputs(&mut self) {
        self.outputs.sort_by_key(|&(channel, _)| channel);
        let mut slots: SmallVec<[(IoSlot, Channels); 8]> = SmallVec::new();
        for outputs in self.outputs.chunk_by(|a, b| a.0.slot == b.0.slot) {
            let mut channels = UNWRITTEN;
            for &(channel, value) in outputs {
                channels[usize::from(channel.component)] =
                    if self.function.op(value) == Op::Undef { Element::OFF } else { self.part(value) };
            }
            slots.extend((channels != UNWRITTEN).then_some((outputs[0].0.slot, channels)));
        }
        slots.extend(
            self.interface
                .primitive_id
                .map(|id| (IoSlot::PrimitiveId, [id.into(), Element::OFF, Element::OFF, Element::OFF])),
        );
        let exports = match self.module.stage {
            Stage::Vertex => self.vertex_exports(&slots),
            Stage::Fragment => self.pixel_exports(&slots),
            Stage::Compute => return,
        };
        exports.into_iter().for_each(|export| self.export(export));
    }

    fn export(&mut self, Export { target, channels, flags }: Export) {
        let channels = channels.map(|channel| if channel == Element::OFF { channel } else { self.in_vgpr(channel) });
        let enable = written(&channels);
        let enable = if flags.contains(Flags::COMPR) { 3 * (enable & 1) + 6 * (enable & 2) } else { enable };
        let mut inst = self.out.inst(exp);
        for channel in channels {
            inst.operand(channel);
        }
        inst.modifiers(Modifiers::export(target, enable).with(flags));
    }

    pub(super) fn export_nothing(&mut self) {
        self.export(Export { target: ExportTarget::NULL, channels: UNWRITTEN, flags: Flags::DONE | Flags::VM });
    }

    fn vertex_exports(&mut self, slots: &[(IoSlot, Channels)]) -> SmallVec<[Export; 8]> {
        let find = |wanted: IoSlot| {
            slots.iter().find(|(slot, _)| *slot == wanted).map_or(UNWRITTEN, |&(_, channels)| channels)
        };
        let mut position = find(IoSlot::Position);
        position[3] = if position[3] == Element::OFF { ONE } else { position[3] };
        let mut positions: SmallVec<[Channels; 4]> = smallvec::smallvec![position.map(or_zero)];
        let mut control = PaClVsOutCntl::empty();
        let [size, mut layer, mut viewport] =
            [IoSlot::PointSize, IoSlot::Layer, IoSlot::Viewport].map(|slot| find(slot)[0]);
        control.set(PaClVsOutCntl::USE_VTX_POINT_SIZE, size != Element::OFF);
        control.set(PaClVsOutCntl::USE_VTX_RENDER_TARGET_INDX, layer != Element::OFF);
        control.set(PaClVsOutCntl::USE_VTX_VIEWPORT_INDX, viewport != Element::OFF);
        if viewport != Element::OFF && self.has(Capabilities::VIEWPORT_WITH_LAYER) {
            (layer, viewport) =
                (self.vector(v_lshl_or_b32, &[viewport, Element::Const(16), or_zero(layer)]), Element::OFF);
        }
        if !control.is_empty() {
            control |= PaClVsOutCntl::VS_OUT_MISC_VEC_ENA | PaClVsOutCntl::VS_OUT_MISC_SIDE_BUS_ENA;
            positions.push([size, Element::OFF, layer, viewport]);
        }
        let clipping = (1u32 << self.module.clip_distances.min(8)) - 1;
        for (half, enable) in [(0, PaClVsOutCntl::VS_OUT_CCDIST0_VEC_ENA), (1, PaClVsOutCntl::VS_OUT_CCDIST1_VEC_ENA)] {
            let distances = find(IoSlot::Distances(half));
            if distances != UNWRITTEN {
                let bits = u32::from(written(&distances)) << (4 * half);
                // Points are not clipped, so a clip distance must also cull.
                control |= enable | PaClVsOutCntl::from_bits_retain(bits & clipping | bits << 8);
                positions.push(distances);
            }
        }
        let last = positions.len() as u8 - 1;
        let flags = |number: u8| if number == last { Flags::DONE } else { Flags::empty() };
        let mut exports: SmallVec<[Export; 8]> = (0..)
            .zip(positions)
            .map(|(number, channels)| Export { target: ExportTarget::position(number), channels, flags: flags(number) })
            .collect();
        let info = self.out.info.shader.vertex.get_or_insert_default();
        (info.position_exports, info.pa_cl_vs_out_cntl) = (last + 1, control);
        // The hardware has 32 parameters. Locations come first, and a shader that fills them all passes on nothing else.
        for (varying, channels) in
            slots.iter().filter_map(|&(slot, channels)| Some((varying(slot)?, channels))).take(32)
        {
            exports.push(Export {
                target: ExportTarget::parameter(info.parameters.len() as u8),
                channels,
                flags: Flags::empty(),
            });
            info.parameters.push(varying);
        }
        exports
    }

    fn pixel_exports(&mut self, slots: &[(IoSlot, Channels)]) -> SmallVec<[Export; 8]> {
        let mut exports: SmallVec<[Export; 8]> = SmallVec::new();
        let mut info = self.out.info.shader.pixel.take().unwrap_or_default();
        let mut depth = slots
            .iter()
            .find(|(slot, _)| *slot == IoSlot::DepthStencilMask)
            .map_or(UNWRITTEN, |&(_, channels)| channels);
        depth[3] = Element::OFF;
        info.db_shader_control = self.depth_control(written(&depth));
        if depth != UNWRITTEN {
            info.spi_shader_z_format =
                [ExportFormat::R32, ExportFormat::Gr32, ExportFormat::Abgr32][written(&depth).ilog2() as usize];
            if self.has(Errata::MRTZ_ENABLE) {
                depth[0] = or_zero(depth[0]);
            }
            exports.push(Export { target: ExportTarget::MRTZ, channels: depth, flags: Flags::empty() });
        }
        // Dual-source blending takes the first two exports, and has only one attachment.
        let find = |wanted: IoSlot| slots.iter().find(|(slot, _)| *slot == wanted).map(|&(_, channels)| channels);
        let both =
            [IoSlot::Location(0), IoSlot::SecondColor].map(|slot| (slot, find(slot).unwrap_or(UNWRITTEN).map(or_zero)));
        for &(slot, channels) in if find(IoSlot::SecondColor).is_some() { &both } else { slots } {
            let (location, index) = match slot {
                IoSlot::Location(location) => (location, 0),
                IoSlot::SecondColor => (0, 1),
                _ => continue,
            };
            let (format, number) = (self.pipeline.color_formats[usize::from(location)], info.colors.len() as u8);
            let carried = [0, 1, 2, 3]
                .map(|index| if format.channels() >> index & 1 != 0 { channels[index] } else { Element::OFF });
            if carried != UNWRITTEN && number < 8 {
                exports.push(self.color_export(ExportTarget::mrt(number), format, carried));
                info.colors.push(ColorExport::new(location.into(), index, format));
                info.spi_shader_col_format |= (format as u32) << (4 * number);
                info.cb_shader_mask |= u32::from(format.channels()) << (4 * number);
            }
        }
        if exports.is_empty() {
            // With no format at all, the hardware would ignore discards.
            info.spi_shader_col_format = ExportFormat::R32 as u32;
            exports.push(Export { target: ExportTarget::NULL, channels: UNWRITTEN, flags: Flags::empty() });
        }
        exports.last_mut().into_iter().for_each(|last| last.flags |= Flags::DONE | Flags::VM);
        self.out.info.shader.pixel = Some(info);
        exports
    }

    fn depth_control(&self, exported: u8) -> DbShaderControl {
        let needs = &self.plan.outline.needs;
        let mut control = DbShaderControl::empty();
        for (bit, flag) in [DbShaderControl::Z_EXPORT, DbShaderControl::STENCIL_EXPORT, DbShaderControl::MASK_EXPORT]
            .into_iter()
            .enumerate()
        {
            control.set(flag, exported >> bit & 1 != 0);
        }
        control.set(DbShaderControl::KILL_ENABLE, needs.has_discards);
        // A shader that stores must run for pixels that fail the depth test, unless it asked for the test first.
        control
            | match (self.module.modes.contains(Modes::EARLY_FRAGMENT_TESTS), needs.writes_device) {
                (true, true) => {
                    DbShaderControl::EARLY_Z_THEN_LATE_Z
                        | DbShaderControl::DEPTH_BEFORE_SHADER
                        | DbShaderControl::EXEC_ON_NOOP
                }
                (true, false) => DbShaderControl::EARLY_Z_THEN_LATE_Z | DbShaderControl::DEPTH_BEFORE_SHADER,
                (false, true) => DbShaderControl::EXEC_ON_HIER_FAIL | DbShaderControl::EXEC_ON_NOOP,
                (false, false) => DbShaderControl::EARLY_Z_THEN_LATE_Z,
            }
    }

    fn color_export(&mut self, target: ExportTarget, format: ExportFormat, channels: Channels) -> Export {
        let opcode = match format {
            ExportFormat::Fp16 => v_cvt_pkrtz_f16_f32,
            ExportFormat::Unorm16 => v_cvt_pknorm_u16_f32,
            ExportFormat::Snorm16 => v_cvt_pknorm_i16_f32,
            ExportFormat::Uint16 => v_cvt_pk_u16_u32,
            ExportFormat::Sint16 => v_cvt_pk_i16_i32,
            _ => return Export { target, channels, flags: Flags::empty() },
        };
        let [first, second] = [[channels[0], channels[1]], [channels[2], channels[3]]]
            .map(|pair| if pair == [Element::OFF; 2] { Element::OFF } else { self.vector(opcode, &pair.map(or_zero)) });
        Export { target, channels: [first, second, Element::OFF, Element::OFF], flags: Flags::COMPR }
    }
}
