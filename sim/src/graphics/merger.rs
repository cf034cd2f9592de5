//! The depth test and the colour writes, sample by sample.
//!
//! An attachment may have fewer samples than the rasteriser. It then keeps the first ones.

use super::attachments::{ColorBuffer, Place};
use super::pipeline::RasterState;
use crate::fault::LaunchError;
use crate::format::Texel;
use crate::memory::Memory;
use crate::state::MAX_SAMPLES;
use crate::wave::lanes;

/// Tests the `covered` samples of a pixel, each at the `depth` for its number, and returns those that pass.
pub(super) fn test_depth(
    state: &RasterState,
    memory: &mut Memory,
    place: Place,
    mut covered: u16,
    depth: impl Fn(usize) -> f32,
) -> Result<u16, LaunchError> {
    let Some(buffer) = &state.attachments.depth else { return Ok(covered) };
    let ([near, far], samples) = (state.viewport.depth_range, buffer.surface.samples as usize);
    for sample in lanes(covered.into()).take_while(|&sample| sample < samples) {
        let (stored, depth) = (buffer.surface.texel_mut(memory, place, sample as u32)?, depth(sample));
        let depth = if depth > near { depth.min(far) } else { near };
        if !buffer.compare.holds(depth, f32::from_bits(buffer.surface.format.decode(stored)[0])) {
            // The samples that the buffer lacks share the fate of those that it has.
            (sample..MAX_SAMPLES).step_by(samples).for_each(|failed| covered &= !(1 << failed));
        } else if buffer.write {
            stored.copy_from_slice(&depth.to_le_bytes());
        }
    }
    Ok(covered)
}

/// Writes the first of a fragment's `colors` to the `covered` samples. The second is for blending.
pub(super) fn write_color(
    buffer: &ColorBuffer,
    memory: &mut Memory,
    place: Place,
    covered: u16,
    colors: [Texel; 2],
) -> Result<(), LaunchError> {
    let ColorBuffer { surface, write_mask, blend } = buffer;
    for sample in lanes(covered.into()).map(|sample| sample as u32).take_while(|&sample| sample < surface.samples) {
        let (stored, format) = (surface.texel_mut(memory, place, sample)?, surface.format);
        let color = blend.map_or(colors[0], |blend| blend.apply(format, colors, format.decode(stored)));
        format.overwrite(stored, color, *write_mask);
    }
    Ok(())
}
