//! The image instructions that take a sampler.

use super::Task;
use super::address::Layout;
use crate::descriptor::{ImageDescriptor, ImageType, SamplerDescriptor, field};
use crate::execute::Execution;
use crate::fault::{Cause, Flow};
use crate::format::Texel;
use crate::texture::{Lookup, Sampling, Texture, cube};
use crate::wave::{Interface, LANES, lanes};
use gcnc_machine::isa::{Flags, Inst, Traits};
use gcnc_machine::target::Errata;

impl Execution<'_, '_> {
    pub(super) fn gathers_half_a_texel_off(&self, image: &ImageDescriptor) -> bool {
        image.format.is_integer() && self.target().has(Errata::INTEGER_GATHER)
    }

    /// The active lanes in whose quads no part of the address changes, either to the right or downwards.
    pub(super) fn lanes_without_derivatives(&self, layout: &Layout) -> u64 {
        let is_constant = |&lane: &usize| {
            (0..layout.dimensions + usize::from(layout.layer.is_some())).all(|axis| {
                let [origin, right, below] = [0, 1, 2].map(|place| {
                    f32::from_bits(self.part(layout, Some(layout.coordinates.later(axis)), lane & !3 | place))
                });
                origin == right && origin == below
            })
        };
        lanes(self.wave.registers.exec()).filter(is_constant).fold(0, |mask, lane| mask | 1 << lane)
    }

    fn sampler(&self, inst: &Inst, image: &ImageDescriptor) -> Flow<SamplerDescriptor> {
        let reg = inst.operands[2].reg().ok_or(Cause::BadDescriptor("sampler"))?;
        let words = self.wave.registers.defined_words(reg, "a descriptor")?;
        if field(words[0], 9, 3) != 0 && image.level_count() == 1 && self.target().has(Errata::ANISOTROPY) {
            return Err(Cause::HardwareBug("anisotropy stays on for an image with one level").into());
        }
        let mut sampler = SamplerDescriptor::unpack(words, self.target()).ok_or(Cause::BadDescriptor("sampler"))?;
        sampler.unnormalized |= inst.modifiers.has(Flags::UNORM);
        sampler.truncates &= !self.shader.is_outdated() && !self.device.has_conformant_coordinates;
        Ok(sampler)
    }

    /// A lane's place from 0 to 1, and its layer among those in view.
    fn place(&self, image: &ImageDescriptor, layout: &Layout, lane: usize) -> ([f32; 3], u32) {
        let place = self.vector_part(layout, layout.coordinates, lane).map(f32::from_bits);
        // Most hardware drops a layer's fraction, so a shader must round it.
        let layer = f32::from_bits(self.part(layout, layout.layer, lane));
        let layer = if self.device.has_conformant_coordinates { layer.round_ties_even() } else { layer };
        let (layer, layers) = (layer as i32, image.layer_count() as i32);
        if image.kind != ImageType::Cube {
            return (place, layer.clamp(0, layers - 1) as u32);
        }
        let layer = if self.target().has(Errata::CUBE_LAYER_CLAMP) { layer.max(0) } else { layer };
        ([place[0] - 1.0, place[1] - 1.0, 0.0], ((layer >> 3).clamp(0, layers / 6 - 1) * 6 + (layer & 7).min(5)) as u32)
    }

    /// The level of detail that a quad shares. It reads its lanes whether they are on or not.
    fn implicit_lod(&self, texture: &Texture, layout: &Layout, first_lane: usize) -> f32 {
        let [(origin, own), right, below] = [0, 1, 2].map(|lane| self.place(&texture.image, layout, first_lane + lane));
        texture.lod([right, below].map(|(place, layer)| {
            let place =
                if texture.image.kind == ImageType::Cube { cube::reproject(place, layer % 6, own % 6) } else { place };
            [0, 1, 2].map(|axis| place[axis] - origin[axis])
        }))
    }

    pub(super) fn sample(
        &self,
        inst: &Inst,
        task: Task,
        texture: &Texture,
        layout: &Layout,
        texels: &mut [Texel; LANES],
    ) -> Flow {
        let is_implicit = inst.opcode.has(Traits::DERIVATIVES);
        if is_implicit && !matches!(self.interface, Interface::Pixel { .. } | Interface::Compute) {
            return Err(Cause::Image("only a pixel or compute shader has an implicit level of detail").into());
        }
        let sampling = Sampling { texture, sampler: self.sampler(inst, &texture.image)?, memory: &self.device.memory };
        let is_half_texel_off = self.gathers_half_a_texel_off(&texture.image);
        let mut quad_lod = (LANES, 0.0);
        for lane in lanes(self.wave.registers.exec()) {
            let float = |offset| f32::from_bits(self.part(layout, offset, lane));
            if is_implicit && quad_lod.0 != lane & !3 {
                quad_lod = (lane & !3, self.implicit_lod(texture, layout, lane & !3));
            }
            let gradient = |first| self.vector_part(layout, first, lane).map(f32::from_bits);
            let lod = match layout.gradients {
                Some(gradients) => texture.lod(gradients.map(gradient)),
                None if is_implicit => quad_lod.1 + float(layout.bias),
                None => float(layout.level),
            };
            let ((place, layer), offsets) =
                (self.place(&texture.image, layout, lane), self.part(layout, layout.offset, lane));
            let lookup = Lookup {
                place,
                layer,
                offset: [0, 8, 16].map(|low| (offsets << (26 - low)) as i32 >> 26),
                lod: if layout.clamp.is_some() { lod.max(float(layout.clamp)) } else { lod },
                reference: layout.reference.map(|offset| float(Some(offset))),
            };
            let texel = match task {
                Task::QueryLod => Ok(sampling.query_lod(lod)),
                Task::Gather => {
                    sampling.gather(&lookup, inst.modifiers.dmask().trailing_zeros() as usize, is_half_texel_off)
                }
                _ => sampling.sample(&lookup),
            };
            texels[lane] = texel.map_err(|cause| cause.in_lane(lane))?;
        }
        Ok(())
    }
}
