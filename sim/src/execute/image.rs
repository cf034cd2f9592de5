//! Image instructions: loads, stores, atomics and queries, and what they share with sampling.

mod address;
mod sample;

use super::Execution;
use super::access::{Access, Addresses, Kind};
use crate::alu::atomic::Atomic;
use crate::descriptor::{ImageDescriptor, ImageType};
use crate::fault::{Cause, Flow};
use crate::format::{DataFormat, Texel};
use crate::texture::Texture;
use crate::wave::{LANES, POISON, lanes};
use address::{Layout, Part};
use gcnc_machine::isa::{Dim, Flags, Inst, Traits};
use gcnc_machine::target::{Capabilities, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Task {
    Load,
    Store,
    Atomic(Atomic),
    Size,
    Sample,
    Gather,
    QueryLod,
}

/// What an image opcode does, and the optional parts of its address.
#[derive(Clone, Copy, Debug)]
pub(super) struct ImageOperation {
    task: Task,
    has_offset: bool,
    has_bias: bool,
    has_reference: bool,
    has_gradients: bool,
    has_level: bool,
    has_clamp: bool,
    /// `a16`: whether all parts but the offset and the reference have 16 bits.
    is_narrow: bool,
    has_narrow_gradients: bool,
    /// The shape that an instruction of RDNA states.
    dim: Option<Dim>,
}

impl ImageOperation {
    pub fn of(inst: &Inst, target: Target) -> Option<Self> {
        let has = |name: &str| inst.opcode.name().split('_').any(|part| part == name);
        let tasks = [
            ("load", Task::Load),
            ("store", Task::Store),
            ("resinfo", Task::Size),
            ("sample", Task::Sample),
            ("gather4", Task::Gather),
            ("lod", Task::QueryLod),
        ];
        // On gfx9 the bit of `r128` means `a16`.
        let (dim, has_r128) = (inst.modifiers.dim(), inst.modifiers.has(Flags::R128));
        let is_narrow = has_r128 || inst.modifiers.has(Flags::A16);
        let task = match tasks.into_iter().find(|(name, _)| has(name)) {
            _ if ["pck", "cd", "gather4h", "msaa"].into_iter().any(has) => return None,
            _ if has_r128 && (dim.is_some() || !target.has(Capabilities::PACKED)) => return None,
            Some((_, task)) => task,
            None => Task::Atomic(Atomic::of(inst.opcode)?),
        };
        Some(Self {
            task,
            has_offset: has("o"),
            has_bias: has("b"),
            has_reference: has("c"),
            has_gradients: has("d"),
            has_level: has("l") || has("mip") || task == Task::Size,
            has_clamp: has("cl"),
            is_narrow,
            has_narrow_gradients: if dim.is_some() { has("g16") } else { is_narrow },
            dim,
        })
    }
}

impl Execution<'_, '_> {
    pub(super) fn image(&mut self, inst: &Inst, operation: ImageOperation) -> Flow {
        if let (Some(descriptor), 1..) = (inst.operands[0].reg(), self.wave.registers.exec()) {
            match self.wave.registers.defined_words::<8>(descriptor, "a descriptor")? {
                // A null descriptor reads as zeros.
                [0, 0, 0, 0, ..] => self.put_image_texels(inst, operation, true, &[[0; 4]; LANES]),
                words => {
                    let image = ImageDescriptor::unpack(words, self.target()).ok_or(Cause::BadDescriptor("image"))?;
                    self.bound_image(inst, operation, &Texture::new(image))?;
                }
            }
        }
        Ok(())
    }

    fn put_image_texels(&mut self, inst: &Inst, operation: ImageOperation, is_integer: bool, texels: &[Texel; LANES]) {
        let mask = if operation.task == Task::Gather { 15 } else { inst.modifiers.dmask() };
        let channels = self.channels(mask, inst.modifiers.has(Flags::D16), is_integer);
        inst.written().for_each(|result| self.put_texels(result, channels, texels));
    }

    fn bound_image(&mut self, inst: &Inst, operation: ImageOperation, texture: &Texture) -> Flow {
        let (image, task, exec) = (&texture.image, operation.task, self.wave.registers.exec());
        let layout = self.layout(inst, operation, image.kind)?;
        for (offset, &reg) in layout.address.iter().enumerate() {
            self.wave.registers.require_defined(reg, exec, layout.used_bits(offset), "an address")?;
        }
        let is_byte_cube = image.kind == ImageType::Cube && image.format.data == DataFormat::D8_8_8_8;
        if task == Task::Gather && is_byte_cube && self.gathers_half_a_texel_off(image) {
            self.fault_in_new_code(Cause::HardwareBug("a gather from a cube of 8-bit integers needs a scaled format"))?;
        }

        let unreliable_lanes = if task == Task::QueryLod { self.lanes_without_derivatives(&layout) } else { 0 };
        let mut texels = [[0; 4]; LANES];
        match task {
            Task::Store | Task::Atomic(_) => return self.write_image(inst, task, texture, &layout),
            Task::Sample | Task::Gather | Task::QueryLod => self.sample(inst, task, texture, &layout, &mut texels)?,
            Task::Load => {
                let addresses = self.texel_addresses(texture, &layout);
                for lane in lanes(exec) {
                    let stored = match addresses.room[lane] {
                        0 => [0; 4],
                        _ => image.format.decode(self.read(lane, addresses.at[lane], image.format.bytes())?.bytes),
                    };
                    texels[lane] = texture.select(stored);
                }
            }
            Task::Size => lanes(exec).for_each(|lane| {
                let [width, height, depth] = texture.size(self.part(&layout, layout.level, lane));
                let height = if image.kind == ImageType::D1Array { depth } else { height };
                texels[lane] = [width, height, depth, image.level_count()];
            }),
        }
        self.put_image_texels(inst, operation, image.format.is_integer() || task == Task::Size, &texels);
        if inst.opcode.has(Traits::DERIVATIVES) {
            let Part { first_half, .. } = layout.coordinates;
            let end = layout.coordinates.later(layout.dimensions).first_half.div_ceil(2);
            self.taint_results(inst, self.lanes_with_stale_neighbours(&layout.address[first_half / 2..end]));
        }
        let dmask = inst.modifiers.dmask();
        if let Some(result) = inst.results[0].reg().filter(|_| dmask & 2 != 0 && !self.shader.is_outdated()) {
            let second = usize::from(dmask & 1).min(usize::from(result.dwords()) - 1);
            lanes(unreliable_lanes)
                .for_each(|lane| self.wave.registers.vgpr_mut(result, second).set(lane, POISON, u32::MAX));
        }
        Ok(())
    }

    fn texel_addresses(&self, texture: &Texture, layout: &Layout) -> Addresses {
        let mut addresses = Addresses::new();
        for lane in lanes(self.wave.registers.exec()) {
            let [x, y, z] = self.vector_part(layout, layout.coordinates, lane);
            let layer = self.part(layout, layout.layer.filter(|_| texture.image.kind.has_layers()), lane);
            match texture.address(self.part(layout, layout.level, lane), [x, y, z | layer]) {
                Some(address) => addresses.at[lane] = address,
                None => addresses.room[lane] = 0,
            }
        }
        addresses
    }

    fn write_image(&mut self, inst: &Inst, task: Task, texture: &Texture, layout: &Layout) -> Flow {
        let (addresses, image) = (self.texel_addresses(texture, layout), &texture.image);
        let Some(data) = inst.stored_data() else { return Ok(()) };
        let Task::Atomic(atomic) = task else {
            let channels =
                self.channels(inst.modifiers.dmask(), inst.modifiers.has(Flags::D16), image.format.is_integer());
            return self.store_texels(data, channels, image.format, image.selects, &addresses);
        };
        let bytes = usize::from(data.dwords()) * if atomic.compares() { 2 } else { 4 };
        if bytes != image.format.bytes() || !matches!(bytes, 4 | 8) {
            return Err(Cause::Image("an atomic's dmask does not suit the size of a texel").into());
        }
        let access = Access { kind: Kind::Atomic(atomic), bytes, half: None };
        self.transfer(inst, access, &addresses, inst.results[0].reg(), Self::split_data(inst, access))
    }
}
