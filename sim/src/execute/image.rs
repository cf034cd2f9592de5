//! Image instructions: takes their addresses apart, and asks the texture unit.

use super::Execution;
use super::access::{Access, Addresses, Kind};
use crate::alu::atomic::Atomic;
use crate::descriptor::{ImageDescriptor, ImageType, SamplerDescriptor, field};
use crate::fault::{Cause, Flow};
use crate::format::{DataFormat, NumberFormat, Texel};
use crate::texture::{Lookup, Sampling, Texture, cube};
use crate::wave::{Interface, LANES, RUBBISH, lanes};
use gcnc_machine::isa::{Dim, Flags, Inst, Reg, Traits};
use gcnc_machine::target::{Capabilities, Errata, Generation, Target};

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

/// Where a value lies among the registers of an address.
#[derive(Clone, Copy)]
struct Part {
    /// How many halves of a register come before it.
    first_half: usize,
    /// How it is stored, if in half a register.
    narrow: Option<NumberFormat>,
}

impl Part {
    fn halves(self) -> usize {
        if self.narrow.is_some() { 1 } else { 2 }
    }

    /// The value of the same kind that lies `count` places on.
    fn later(self, count: usize) -> Self {
        Self { first_half: self.first_half + count * self.halves(), ..self }
    }
}

/// Where each part of an address lies among its registers.
struct Layout {
    /// Each of its VGPRs.
    address: Vec<Reg>,
    /// A bit for each half of those registers that is read.
    used_halves: u32,
    dimensions: usize,
    offset: Option<Part>,
    bias: Option<Part>,
    reference: Option<Part>,
    /// Those to the right, and those downwards.
    gradients: Option<[Part; 2]>,
    coordinates: Part,
    layer: Option<Part>,
    level: Option<Part>,
    clamp: Option<Part>,
}

impl Layout {
    fn new(operation: ImageOperation, kind: ImageType, is_array: bool, inst: &Inst) -> Result<Self, Cause> {
        let dimensions = if operation.task == Task::Size { 0 } else { kind.dimensions() };
        let has_layer = match operation.task {
            Task::Size => false,
            Task::QueryLod => kind == ImageType::Cube,
            _ => is_array && kind != ImageType::D3,
        };
        let has_sampler = matches!(operation.task, Task::Sample | Task::Gather | Task::QueryLod);
        let narrow = operation.is_narrow.then_some(if has_sampler { NumberFormat::Float } else { NumberFormat::Uint });
        let (mut dwords, mut used_halves) = (0, 0);
        // Each group of values starts a register.
        let mut take = |count: usize, narrow| {
            let part = Part { first_half: 2 * dwords, narrow };
            used_halves |= ((1 << (count * part.halves())) - 1) << part.first_half;
            dwords = part.later(count).first_half.div_ceil(2);
            part
        };
        let offset = operation.has_offset.then(|| take(1, None));
        let bias = operation.has_bias.then(|| take(1, narrow));
        let reference = operation.has_reference.then(|| take(1, None));
        let slopes = operation.has_narrow_gradients.then_some(NumberFormat::Float);
        let gradients = operation.has_gradients.then(|| [take(dimensions, slopes), take(dimensions, slopes)]);
        // A sample's number takes the place of the level.
        let last_parts = [has_layer, operation.has_level || kind.is_multisampled(), operation.has_clamp];
        let before = |end: usize| dimensions + last_parts[..end].iter().filter(|&&is_present| is_present).count();
        let coordinates = take(before(last_parts.len()), narrow);
        let [layer, level, clamp] = [0, 1, 2].map(|at| last_parts[at].then(|| coordinates.later(before(at))));
        // GCN's encoding gives only the first register.
        let stretched = |part: Reg| if operation.dim.is_some() { part } else { part.part(0, dwords as u8) };
        let registers =
            inst.address().map(stretched).flat_map(|part| (0..part.dwords()).map(move |at| part.part(at, 1)));
        let address: Vec<Reg> = registers.take(dwords).collect();
        if address.len() < dwords {
            return Err(Cause::Image("dim does not suit the descriptor"));
        }
        Ok(Self {
            address,
            used_halves,
            dimensions,
            offset,
            bias,
            reference,
            gradients,
            coordinates,
            layer,
            level,
            clamp,
        })
    }

    /// The bits of the register at `offset` that are read.
    fn used_bits(&self, offset: usize) -> u32 {
        if self.used_halves >> (2 * offset + 1) & 1 == 0 { 0xFFFF } else { u32::MAX }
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

    /// Finds the parts of the address, once it has checked that the instruction suits the image.
    fn layout(&mut self, inst: &Inst, operation: ImageOperation, kind: ImageType) -> Flow<Layout> {
        let is_query = matches!(operation.task, Task::Size | Task::QueryLod);
        let (dimensions, is_array) = match operation.dim {
            None => (kind.dimensions(), inst.modifiers.has(Flags::DA)),
            Some(Dim::D1) => (1, false),
            Some(Dim::D1Array) => (1, true),
            Some(Dim::D2 | Dim::D2Msaa) => (2, false),
            Some(Dim::D2Array | Dim::D2MsaaArray | Dim::Cube) => (2, true),
            Some(Dim::D3) => (3, false),
        };
        let needs_unorm = matches!(operation.task, Task::Load | Task::Store | Task::Atomic(_))
            && self.target().generation < Generation::Gfx12;
        if kind.has_layers() && !is_array && !is_query {
            let rule = if operation.dim.is_some() {
                "an array or a cube needs a dim with layers"
            } else {
                "an array or a cube needs da"
            };
            return Err(Cause::Image(rule).into());
        } else if dimensions != kind.dimensions() && operation.task != Task::Size {
            return Err(Cause::Image("dim does not suit the descriptor").into());
        } else if needs_unorm && !inst.modifiers.has(Flags::UNORM) {
            return Err(Cause::Image("a load, a store or an atomic needs unorm").into());
        }
        let takes_samples = operation.task == Task::Size || !operation.has_level && !inst.opcode.takes_sampler();
        if kind.is_multisampled() && !takes_samples {
            return Err(Cause::Image("a multisampled image has no levels, and takes no sampler").into());
        }
        let layout = Layout::new(operation, kind, is_array, inst)?;
        if let (None, Some(first)) = (operation.dim, layout.address.first()) {
            let address = first.part(0, layout.address.len() as u8);
            self.shader.check_declares(address)?;
            self.wave.waits.check_read(address, self.read_lanes(inst))?;
            if self.shader.xnack {
                self.wave.hazards.add_clause_address(address).or_else(|cause| self.fault_unless_outdated(cause))?;
                self.check_replay(inst, address)?;
            }
        }
        Ok(layout)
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
            self.spoil_results(inst, self.lanes_with_stale_neighbours(&layout.address[first_half / 2..end]));
        }
        let dmask = inst.modifiers.dmask();
        if let Some(result) = inst.results[0].reg().filter(|_| dmask & 2 != 0 && !self.shader.is_outdated()) {
            let second = usize::from(dmask & 1).min(usize::from(result.dwords()) - 1);
            lanes(unreliable_lanes)
                .for_each(|lane| self.wave.registers.vgpr_mut(result, second).set(lane, RUBBISH, u32::MAX));
        }
        Ok(())
    }

    fn gathers_half_a_texel_off(&self, image: &ImageDescriptor) -> bool {
        image.format.is_integer() && self.target().has(Errata::INTEGER_GATHER)
    }

    /// The active lanes in whose quads no part of the address changes, either to the right or downwards.
    fn lanes_without_derivatives(&self, layout: &Layout) -> u64 {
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

    /// A lane's value of a part of the address in 32 bits, or 0 if there is no such part.
    fn part(&self, layout: &Layout, part: Option<Part>, lane: usize) -> u32 {
        let Some(Part { first_half, narrow }) = part else { return 0 };
        let word = self.wave.registers.vgpr(layout.address[first_half / 2], 0).bits[lane];
        narrow.map_or(word, |number| number.decode(word >> (first_half % 2 * 16) & 0xFFFF, 16))
    }

    /// A part with a value for each axis.
    fn vector_part(&self, layout: &Layout, first: Part, lane: usize) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.part(layout, (axis < layout.dimensions).then_some(first.later(axis)), lane))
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

    fn sample(&self, inst: &Inst, task: Task, texture: &Texture, layout: &Layout, texels: &mut [Texel; LANES]) -> Flow {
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
