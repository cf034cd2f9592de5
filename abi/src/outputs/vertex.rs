//! The exports of the stage that feeds the rasteriser: positions, and the parameters that pixels interpolate.

use super::written::{Channels, PendingExport, UNWRITTEN, WrittenSlots, build_all, mask_of, or_zero, varying};
use crate::context::Context;
use crate::layout::Arg;
use crate::programs::store_attributes;
use gcnc_ir::{Alu, Barrier, Channel, ExportDestination, IoSlot, Type};
use gcnc_machine::info::{PaClVsOutCntl, UserData, Varying};
use gcnc_machine::target::{Capabilities, Errata};
use smallvec::SmallVec;

const MAX_PARAMETERS: usize = 32;

/// Where the viewport's index lies in the layer's channel, on chips that have them share one.
const VIEWPORT_SHIFT: u32 = 16;

/// In PA_CL_VS_OUT_CNTL, a bit for each distance that culls follows those for the distances that clip.
const CULL_ENABLE_SHIFT: u32 = 8;

/// The outputs of a vertex shader that is a program by itself.
pub fn export(cx: &mut Context, mut written: WrittenSlots) {
    if cx.pipeline.exports_primitive_id {
        written.set(IoSlot::PrimitiveId.channel(0), cx.argument(Arg::PrimitiveId, Type::I32));
    }
    export_written(cx, &written);
}

/// Exports the lane's vertex.
pub fn export_written(cx: &mut Context, written: &WrittenSlots) {
    let (vectors, control) = position_vectors(cx, written);
    // Position exports are numbered without gaps, and the control bits say which is which.
    let positions =
        (0..).zip(vectors).map(|(number, channels)| PendingExport::new(ExportDestination::Position(number), channels));
    let positions: SmallVec<[_; 4]> = positions.collect();

    let linked = cx.pipeline.fragment_inputs.as_ref().map(|moves| moved(written, moves));
    // Locations come first, and a shader that fills all the parameters with them passes on nothing else.
    let varyings =
        linked.as_ref().unwrap_or(written).0.iter().filter_map(|&(slot, channels)| Some((varying(slot)?, channels)));
    let passes_position = linked.is_some() || cx.pipeline.exports_position;
    let varyings = varyings.filter(|&(varying, _)| passes_position || varying != Varying::Position);
    let (parameters, values): (Vec<_>, SmallVec<[Channels; 8]>) = varyings.take(MAX_PARAMETERS).unzip();

    let has_ring = cx.target.has(Capabilities::ATTRIBUTE_RING);
    // `emit` waits for these stores before the last position.
    let stores_first = has_ring && cx.target.has(Errata::ATTRIBUTE_RING_WAIT) && !values.is_empty();
    // Emission waits for those stores before the last position.
    if stores_first {
        store_attributes(cx, &values);
    }
    // Pixels that wait for no parameter may start before the shader's stores have arrived.
    if values.is_empty() && cx.usage.writes_device && cx.target.has(Capabilities::NGG) {
        cx.barrier(Barrier::DEVICE);
    }
    build_all(cx, &positions);
    if !has_ring {
        for (number, &channels) in (0..).zip(&values) {
            PendingExport::new(ExportDestination::Parameter(number), channels).build(cx, false);
        }
    } else if !stores_first && !values.is_empty() {
        store_attributes(cx, &values);
    }
    let info = cx.info.shader.vertex.get_or_insert_default();
    (info.position_exports, info.pa_cl_vs_out_cntl, info.parameters) = (positions.len() as u8, control, parameters);
}

/// The outputs that a linked fragment shader reads, where it reads them.
fn moved(written: &WrittenSlots, moves: &[(Channel, Channel)]) -> WrittenSlots {
    let mut moved = WrittenSlots::default();
    for &(output, input) in moves {
        if let Some(value) = written.channel(output) {
            moved.set(input, value);
        }
    }
    moved
}

/// The position, the vector of point size, layer and viewport, and the distances: those that the shader has.
fn position_vectors(cx: &mut Context, written: &WrittenSlots) -> (SmallVec<[Channels; 4]>, PaClVsOutCntl) {
    // The hardware waits for a position in any case.
    let mut position = written.get(IoSlot::Position);
    for (channel, default) in position.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
        channel.get_or_insert_with(|| cx.builder.f32(default));
    }
    let mut vectors: SmallVec<[Channels; 4]> = smallvec::smallvec![position];

    let mut control = PaClVsOutCntl::empty();
    let [size, mut layer, mut viewport] =
        [IoSlot::PointSize, IoSlot::Layer, IoSlot::Viewport].map(|slot| written.get(slot)[0]);
    if cx.pipeline.multiview {
        layer = Some(cx.user_word(UserData::ViewIndex));
    }
    control.set(PaClVsOutCntl::USE_VTX_POINT_SIZE, size.is_some());
    control.set(PaClVsOutCntl::USE_VTX_RENDER_TARGET_INDX, layer.is_some());
    control.set(PaClVsOutCntl::USE_VTX_VIEWPORT_INDX, viewport.is_some());
    if viewport.is_some() && cx.target.has(Capabilities::VIEWPORT_WITH_LAYER) {
        let [low, high] = [layer, viewport.take()].map(|channel| or_zero(cx, channel, Type::I32));
        let high = cx.builder.with_i32(Alu::Shl, high, VIEWPORT_SHIFT);
        layer = Some(cx.builder.or(high, low));
    }
    if !control.is_empty() {
        control |= PaClVsOutCntl::VS_OUT_MISC_VEC_ENA | PaClVsOutCntl::VS_OUT_MISC_SIDE_BUS_ENA;
        // The second channel is the edge flag, which Vulkan lacks.
        vectors.push([size, None, layer, viewport]);
    }

    let clipping = (1u32 << cx.module.clip_distances.min(8)) - 1;
    for (half, enable) in [(0, PaClVsOutCntl::VS_OUT_CCDIST0_VEC_ENA), (1, PaClVsOutCntl::VS_OUT_CCDIST1_VEC_ENA)] {
        let distances = written.get(IoSlot::Distances(half));
        if distances != UNWRITTEN {
            let bits = u32::from(mask_of(&distances)) << (4 * half);
            // Points are not clipped, so a clip distance must also cull.
            control |= enable | PaClVsOutCntl::from_bits_retain(bits & clipping | bits << CULL_ENABLE_SHIFT);
            vectors.push(distances);
        }
    }
    (vectors, control)
}
