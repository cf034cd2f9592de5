//! The texture unit: texel addresses, levels of detail, filtering, comparison and gathering.
//!
//! It follows Vulkan's rules. As on the hardware, filter weights and levels of detail have eight fraction bits.

pub(crate) mod cube;

use crate::descriptor::{Filter, ImageDescriptor, ImageType, SamplerDescriptor, Wrap};
use crate::fault::Cause;
use crate::format::{NumberFormat, Texel};
use crate::memory::Memory;

/// What one lane asks a sampler for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lookup {
    /// From 0 to 1 across the image, or across a cube's face.
    pub place: [f32; 3],
    /// The layer among those in view; six to a cube.
    pub layer: u32,
    /// Texels to add to the place.
    pub offset: [i32; 3],
    /// The level of detail, before the sampler's bias and limits.
    pub lod: f32,
    /// The value to compare each texel with.
    pub reference: Option<f32>,
}

/// An image, with the addresses of its levels worked out.
pub(crate) struct Texture {
    pub image: ImageDescriptor,
    texel_bytes: usize,
    /// The address and size of each level in view.
    levels: [(u64, [u32; 3]); 16],
}

fn to_eight_fraction_bits(value: f32) -> f32 {
    (value * 256.0 + 0.5).floor() / 256.0
}

/// The first of the two texels around `position`, and the weight of the second.
fn straddle(position: f32) -> (i64, f32) {
    let fixed = (f64::from(position) * 256.0 - 127.5).floor() as i64;
    (fixed >> 8, (fixed & 255) as f32 / 256.0)
}

impl Texture {
    pub fn new(image: ImageDescriptor) -> Self {
        let texel_bytes = image.format.bytes();
        let mut levels = [(0, [0; 3]); 16];
        let mut address = image.address + image.level_offset(image.levels[0]);
        for (entry, level) in levels.iter_mut().zip(image.levels[0]..).take(image.level_count() as usize) {
            let size = image.level_size(level);
            *entry = (address, size);
            address += size.map(u64::from).iter().product::<u64>() * texel_bytes as u64;
        }
        Self { image, texel_bytes, levels }
    }

    /// Width, height, and depth or layers of a level in view; zeros for any other.
    pub fn size(&self, level: u32) -> [u32; 3] {
        match self.levels.get(level as usize) {
            Some(&(_, size)) if self.image.kind == ImageType::D3 || size[0] == 0 => size,
            Some(&(_, [width, height, _])) => [width, height, self.image.layer_count()],
            None => [0; 3],
        }
    }

    /// Where a texel lies, unless it is out of view. The third coordinate is the depth or the layer. In a multisampled
    /// image, `level` is the sample.
    pub fn address(&self, level: u32, [x, y, z]: [u32; 3]) -> Option<u64> {
        let (level, sample) = if self.image.kind.is_multisampled() { (0, level) } else { (level, 0) };
        let ([width, height, depth], samples) = (self.size(level), self.image.samples());
        (x < width && y < height && z < depth && sample < samples).then(|| {
            let plane = u64::from(z + self.image.layers[0]) * u64::from(samples) + u64::from(sample);
            let row = plane * u64::from(height) + u64::from(y);
            self.levels[level as usize].0 + (row * u64::from(width) + u64::from(x)) * self.texel_bytes as u64
        })
    }

    /// The texel's channels before the selects; zeros if it is out of view.
    fn stored(&self, memory: &Memory, level: u32, at: [u32; 3]) -> Result<Texel, Cause> {
        let Some(address) = self.address(level, at) else { return Ok([0; 4]) };
        let bytes = memory.bytes(address, self.texel_bytes).ok_or(Cause::Unmapped { address })?;
        Ok(self.image.format.decode(bytes))
    }

    pub fn select(&self, texel: Texel) -> Texel {
        self.image.selects.apply(texel, self.image.format.one())
    }

    /// The level of detail for these changes of the place, one pixel to the right and one down.
    pub fn lod(&self, gradients: [[f32; 3]; 2]) -> f32 {
        let size = self.size(0);
        let squared = |gradient: [f32; 3]| {
            let axes = 0..self.image.kind.dimensions();
            axes.map(|axis| (f64::from(gradient[axis]) * f64::from(size[axis])).powi(2)).sum::<f64>()
        };
        let lod = 0.5 * squared(gradients[0]).max(squared(gradients[1])).log2();
        if lod.is_nan() { -128.0 } else { lod.clamp(-128.0, 128.0) as f32 }
    }
}

/// A texture seen through a sampler.
pub(crate) struct Sampling<'a> {
    pub texture: &'a Texture,
    pub sampler: SamplerDescriptor,
    pub memory: &'a Memory,
}

impl Sampling<'_> {
    /// The level of detail with the sampler's bias; then that within the sampler's limits; then the level to read.
    fn choose_level(&self, lod: f32) -> [f32; 3] {
        let biased = to_eight_fraction_bits(lod + self.sampler.bias);
        let limited = biased.max(self.sampler.lod_range[0]).min(self.sampler.lod_range[1]);
        let level = limited.min((self.texture.image.level_count() - 1) as f32);
        let level = match self.sampler.mip_filter {
            None => 0.0,
            Some(Filter::Nearest) => (level + 0.5).ceil() - 1.0,
            Some(Filter::Linear) => level,
        };
        [biased, limited, level]
    }

    /// What `image_get_lod` gives: the level that would be read, and the level of detail before any limit.
    pub fn query_lod(&self, lod: f32) -> Texel {
        let [biased, _, level] = self.choose_level(lod);
        [level.to_bits(), biased.to_bits(), 0, 0]
    }

    pub fn sample(&self, lookup: &Lookup) -> Result<Texel, Cause> {
        let [_, lod, level] = self.choose_level(lookup.lod);
        let is_integer = self.texture.image.format.is_integer();
        let filter = if lod > 0.0 { self.sampler.min_filter } else { self.sampler.mag_filter };
        let filter = if is_integer { Filter::Nearest } else { filter };
        let mut texel = self.sample_level(lookup, level as u32, filter)?;
        if level.fract() != 0.0 && !is_integer {
            texel = blend(texel, self.sample_level(lookup, level as u32 + 1, filter)?, level.fract());
        }
        Ok(self.texture.select(texel))
    }

    /// One channel of the four texels that a linear filter would blend, in Vulkan's order.
    pub fn gather(&self, lookup: &Lookup, channel: usize, half_texel_off: bool) -> Result<Texel, Cause> {
        let level = self.choose_level(lookup.lod)[2] as u32;
        let shift = if half_texel_off { 0.5 } else { 0.0 };
        let [x, y, _] = self.position(lookup, level).map(|position| self.straddle(position + shift).0);
        let mut gathered = [0; 4];
        for (result, [right, down]) in gathered.iter_mut().zip([[0, 1], [1, 1], [1, 0], [0, 0]]) {
            let texel = self.texel(lookup, level, [x + right, y + down, 0], Filter::Linear)?;
            *result = self.texture.select(texel)[channel];
        }
        Ok(gathered)
    }

    fn straddle(&self, position: f32) -> (i64, f32) {
        straddle(if self.sampler.truncates { (position * 256.0).floor() / 256.0 } else { position })
    }

    /// The place in texels.
    fn position(&self, lookup: &Lookup, level: u32) -> [f32; 3] {
        let size = if self.sampler.unnormalized { [1; 3] } else { self.texture.size(level) };
        [0, 1, 2].map(|axis| (lookup.place[axis] * size[axis] as f32).clamp(-1e12, 1e12))
    }

    fn sample_level(&self, lookup: &Lookup, level: u32, filter: Filter) -> Result<Texel, Cause> {
        let position = self.position(lookup, level);
        if filter == Filter::Nearest {
            return self.texel(lookup, level, position.map(|position| position.floor() as i64), filter);
        }
        let dimensions = self.texture.image.kind.dimensions();
        let [(x, across), (y, down), (z, deep)] =
            [0, 1, 2].map(|axis| if axis < dimensions { self.straddle(position[axis]) } else { (0, 0.0) });
        let row = |y, z| blend_with(across, |step| self.texel(lookup, level, [x + step, y, z], filter));
        blend_with(deep, |slice| blend_with(down, |step| row(y + step, z + slice)))
    }

    /// One texel, after offset, wrapping and comparison.
    fn texel(&self, lookup: &Lookup, level: u32, at: [i64; 3], filter: Filter) -> Result<Texel, Cause> {
        let (kind, size) = (self.texture.image.kind, self.texture.size(level));
        let at = [0, 1, 2].map(|axis| at[axis] + i64::from(lookup.offset[axis]));
        let read = |at| Ok(self.compared(self.texture.stored(self.memory, level, at)?, lookup));
        let is_seamless = kind == ImageType::Cube && self.sampler.seamless;
        if is_seamless && filter == Filter::Linear {
            let (first_layer, face) = (lookup.layer - lookup.layer % 6, lookup.layer % 6);
            let read = |[x, y, face]: [u32; 3]| read([x, y, first_layer + face]);
            return match cube::texels_at(face, [at[0], at[1]], size[0]) {
                cube::Texels::One(texel) => read(texel),
                cube::Texels::Corner([own, ..]) if self.texture.image.format.is_integer() => read(own),
                cube::Texels::Corner([a, b, c]) => Ok(blend(blend(read(a)?, read(b)?, 0.5), read(c)?, 1.0 / 3.0)),
            };
        }
        let mut wrapped = [0, 0, lookup.layer];
        for axis in 0..kind.dimensions() {
            let mode = if is_seamless { Wrap::ClampToEdge } else { self.sampler.wrap[axis] };
            let Some(coordinate) = wrap(at[axis], size[axis].into(), mode) else {
                let one = self.texture.image.format.one();
                return Ok(self.compared([[0; 4], [0, 0, 0, one], [one; 4]][self.sampler.border as usize], lookup));
            };
            wrapped[axis] = coordinate;
        }
        read(wrapped)
    }

    fn compared(&self, texel: Texel, lookup: &Lookup) -> Texel {
        let Some(reference) = lookup.reference else { return texel };
        let is_unorm = self.texture.image.format.number == NumberFormat::Unorm;
        let reference = if is_unorm { reference.clamp(0.0, 1.0) } else { reference };
        [f32::from(self.sampler.compare.holds(reference, f32::from_bits(texel[0]))).to_bits(); 4]
    }
}

/// The texel that stands for `coordinate`; none for the border.
fn wrap(coordinate: i64, size: i64, mode: Wrap) -> Option<u32> {
    let wrapped = match mode {
        _ if (0..size).contains(&coordinate) => coordinate,
        Wrap::Repeat => coordinate.rem_euclid(size),
        Wrap::MirroredRepeat => coordinate.rem_euclid(2 * size).min((-1 - coordinate).rem_euclid(2 * size)),
        Wrap::ClampToEdge => coordinate.clamp(0, size - 1),
        Wrap::ClampToBorder => return None,
    };
    Some(wrapped as u32)
}

fn blend(first: Texel, second: Texel, weight: f32) -> Texel {
    let part = |bits, weight: f32| f64::from(f32::from_bits(bits)) * f64::from(weight);
    [0, 1, 2, 3].map(|at| ((part(first[at], 1.0 - weight) + part(second[at], weight)) as f32).to_bits())
}

/// Blends `texel(0)` and `texel(1)`. A texel without weight is not read, so its infinities do not spread.
fn blend_with(weight: f32, texel: impl Fn(i64) -> Result<Texel, Cause>) -> Result<Texel, Cause> {
    if weight == 0.0 { texel(0) } else { Ok(blend(texel(0)?, texel(1)?, weight)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrap_modes_follow_vulkan() {
        let row = |mode| (-4..7).map(|x| wrap(x, 3, mode).unwrap()).collect::<Vec<_>>();
        assert_eq!(row(Wrap::Repeat), [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]);
        assert_eq!(row(Wrap::MirroredRepeat), [2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0]);
        assert_eq!(row(Wrap::ClampToEdge), [0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2]);
    }

    #[test]
    fn a_texel_centre_has_all_the_weight() {
        assert_eq!([2.499_999_8, 2.5, 2.75, 0.0].map(straddle), [(2, 0.0), (2, 0.0), (2, 0.25), (-1, 0.5)]);
    }
}
