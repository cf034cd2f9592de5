//! The attachments of a draw with their samples, and the step that resolves those.

use super::description::{Draw, Resolve};
use super::resources::Resources;
use super::{JobError, invalid};
use crate::descriptor::{Compare, ImageDescriptor};
use crate::driver::Framebuffer;
use crate::memory::Memory;
use crate::state::{DepthTarget, MAX_VIEWPORT, Multisampling};

/// The most layers that a shader can choose among.
const MAX_LAYERS: u32 = 2048;

/// What a step draws to, with a colour for each output location.
pub(super) fn framebuffer(step: &Draw, resources: &Resources<'_>) -> Result<Framebuffer, JobError> {
    let layers = match (step.layers, step.view_mask) {
        (None, 0) => 1,
        (None, views) => views.ilog2() + 1,
        (Some(layers @ 1..=MAX_LAYERS), 0) => layers,
        (Some(_), 0) => return Err(invalid!("`layers` is not within 1 to {MAX_LAYERS}")),
        _ => return Err(invalid!("a draw cannot have both `layers` and `view_mask`")),
    };
    let (mut size, mut samples) = (step.area, None);
    // An input attachment is neither kind, and may have any number of samples.
    let mut attach = |name: &str, as_depth: Option<bool>| {
        let image = resources.image(name)?;
        let [width, height, depth] = image.view.size;
        if as_depth == Some(!image.is_depth) {
            let kind = if image.is_depth { "colour" } else { "depth" };
            Err(invalid!("the format of {name:?} does not suit a {kind} attachment"))
        } else if *size.get_or_insert([width, height]) != [width, height] {
            Err(invalid!("{name:?} differs in size from the other attachments, or from `area`"))
        } else if as_depth.is_some() && *samples.get_or_insert(image.view.samples()) != image.view.samples() {
            Err(invalid!("{name:?} differs in its samples from the other attachments"))
        } else if depth < layers {
            Err(invalid!("the draw has {layers} layers, but {name:?} has only {depth}"))
        } else {
            Ok(image.view)
        }
    };
    let colors = step.color.iter().map(|name| name.as_ref().map(|name| attach(name, Some(false))).transpose());
    let colors = colors.collect::<Result<_, _>>()?;
    let depth = step.depth.as_ref().map(|depth| {
        let (compare, write) = (depth.compare.unwrap_or(Compare::Less), depth.write.unwrap_or(true));
        attach(&depth.image, Some(true)).map(|image| DepthTarget { image, compare, write })
    });
    let depth = depth.transpose()?;
    for input in step.bindings.iter().filter_map(|binding| binding.input_attachment.as_ref()) {
        attach(&input.image, None)?;
    }
    let size = size.or(step.rasterizer_discard.then_some([1, 1]));
    let size = size.ok_or_else(|| invalid!("the draw has no attachment, and no `area`"))?;
    if size.iter().any(|extent| !(1..=MAX_VIEWPORT).contains(extent)) {
        return Err(invalid!("`area` is not within 1 to {MAX_VIEWPORT}"));
    }
    Ok(Framebuffer { size, layers, colors, blend: step.blend, depth })
}

/// Rounds the invocations for a pixel up to a power of two. A shader may ask for one for each sample.
pub(super) fn multisampling(
    step: &Draw,
    framebuffer: &Framebuffer,
    per_sample: bool,
) -> Result<Multisampling, JobError> {
    let mut images = framebuffer.colors.iter().flatten().chain(framebuffer.depth.as_ref().map(|depth| &depth.image));
    let stored = images.next().map_or(1, ImageDescriptor::samples);
    let samples = step.samples.unwrap_or(stored);
    if ![1, 2, 4, 8, 16].contains(&samples) || !(0.0..=1.0).contains(&step.min_sample_shading) {
        return Err(invalid!("`samples` must be 1, 2, 4, 8 or 16, and `min_sample_shading` within 0 to 1"));
    } else if stored > 1 && samples != stored {
        return Err(invalid!("the draw has {samples} samples, but its attachments have {stored}"));
    }
    let fraction = if per_sample || step.sample_shading { 1.0 } else { step.min_sample_shading };
    let invocations = (fraction * samples as f32).ceil() as u32;
    let places = if stored > 1 { Multisampling::four_samples() } else { Multisampling::default() };
    Ok(Multisampling {
        log2_samples: samples.ilog2(),
        log2_invocations: invocations.next_power_of_two().ilog2(),
        ..places
    })
}

/// Writes the mean of each pixel's samples.
pub(super) fn resolve(step: &Resolve, resources: &Resources<'_>, memory: &mut Memory) -> Result<(), JobError> {
    let (from, to) = (resources.image(&step.from)?, resources.image(&step.to)?);
    let (ImageDescriptor { format, size, .. }, samples) = (from.view, from.view.samples() as usize);
    if samples == 1 || to.view.samples() != 1 {
        return Err(invalid!("{:?} must have four samples, and {:?} one", step.from, step.to));
    } else if (format, size) != (to.view.format, to.view.size) {
        return Err(invalid!("the two images differ in their size, layers or format"));
    } else if from.is_depth || to.is_depth || format.is_integer() {
        return Err(invalid!("depths and integers cannot be resolved"));
    }
    let (texel_bytes, mut resolved) = (format.bytes(), Vec::new());
    let plane_bytes = size[0] as usize * size[1] as usize * texel_bytes;
    for layer in resources.contents(&step.from, memory)?.chunks(samples * plane_bytes) {
        for offset in (0..plane_bytes).step_by(texel_bytes) {
            let mut sums = [0.0; 4];
            for plane in layer.chunks(plane_bytes) {
                let texel = format.decode(&plane[offset..][..texel_bytes]);
                sums.iter_mut().zip(texel).for_each(|(sum, bits)| *sum += f64::from(f32::from_bits(bits)));
            }
            resolved.extend(&format.encode(sums.map(|sum| ((sum / samples as f64) as f32).to_bits()))[..texel_bytes]);
        }
    }
    let level = memory.bytes_mut(to.view.address, resolved.len());
    level.ok_or_else(|| invalid!("{:?} is not mapped", step.to))?.copy_from_slice(&resolved);
    Ok(())
}
