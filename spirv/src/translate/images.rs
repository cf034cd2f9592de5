//! Images, samplers and texel buffers.

use super::Translator;
use super::descriptors::{Descriptor, Origin};
use super::pointers::{Place, Pointer};
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{Id, Marks};
use crate::types::Part;
use crate::words::Inst;
use gcnc_ir::expand::Components;
use gcnc_ir::types::{AddressSpace, ImageType, Qualifiers, TypeKind};
use gcnc_ir::{Alu, Axis, Builtin, Dim, Stage, Texture, TextureFlags, TextureMode, TextureOperands, Type, Value};
use smallvec::SmallVec;
use spirv::{ImageOperands, Op};

/// An image operation that is being put together.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub texture: Texture,
    pub operands: TextureOperands,
    descriptor: Descriptor,
    image: ImageType,
}

/// The texel that a pointer points to.
pub(super) type Texel = Request;

/// The offsets of a gather that has one for each texel.
type FourOffsets = Option<[Value; 8]>;

impl Request {
    fn new(mode: TextureMode, descriptor: Descriptor, image: ImageType) -> Self {
        let mut flags = TextureFlags::empty();
        flags.set(TextureFlags::ARRAYED, image.arrayed || image.attachment);
        flags.set(TextureFlags::MULTISAMPLED, image.multisampled);
        flags.set(TextureFlags::INTEGER, image.component == Type::I32);
        flags.set(TextureFlags::STORAGE, image.storage);
        if matches!(mode, TextureMode::Load | TextureMode::Store) {
            flags.set(
                TextureFlags::COHERENT,
                descriptor.qualifiers.intersects(Qualifiers::COHERENT | Qualifiers::VOLATILE),
            );
            flags.set(TextureFlags::VOLATILE, descriptor.qualifiers.contains(Qualifiers::VOLATILE));
        }
        Self {
            texture: Texture { mode, dim: image.dim, flags },
            operands: TextureOperands::default(),
            descriptor,
            image,
        }
    }

    fn coordinate_count(&self) -> usize {
        let has_layer = self.image.arrayed && self.texture.mode != TextureMode::QueryLod;
        let is_storage_cube = self.image.dim == Dim::Cube && !self.texture.has_sampler();
        self.texture.axes() + usize::from(has_layer && !is_storage_cube)
    }
}

fn mode_of(op: Op, image: ImageType) -> TextureMode {
    match op {
        Op::ImageFetch => TextureMode::Fetch,
        Op::ImageRead if image.attachment => TextureMode::Fetch,
        Op::ImageRead => TextureMode::Load,
        Op::ImageWrite => TextureMode::Store,
        Op::ImageGather | Op::ImageDrefGather => TextureMode::Gather(0),
        Op::ImageQuerySize | Op::ImageQuerySizeLod => TextureMode::Size,
        Op::ImageQueryLod => TextureMode::QueryLod,
        Op::ImageQueryLevels => TextureMode::Levels,
        Op::ImageQuerySamples => TextureMode::Samples,
        _ => TextureMode::Plain,
    }
}

impl Translator<'_> {
    /// What is known of an image type, with or without a sampler.
    pub(super) fn image_of(&self, ty: Type) -> Result<ImageType> {
        let ty = if let &TypeKind::SampledImage(image) = self.types.kind(ty) { image } else { ty };
        let &TypeKind::Image(image) = self.types.kind(ty) else { invalid!("an image is needed") };
        Ok(image)
    }

    /// `OpSampledImage` and `OpImage`.
    pub(super) fn image_pair(&mut self, inst: Inst) -> Result<()> {
        let ((mut descriptor, from), ty) = (self.descriptor(inst.id(2)?)?, self.result_type(inst)?);
        require!(self.image_of(from)? == self.image_of(ty)?, "the result type is another kind of image");
        descriptor.sampler = None;
        if inst.op == Op::SampledImage {
            let (sampler, found) = self.descriptor(inst.id(3)?)?;
            require!(found == Type::SAMPLER, "{} is not a sampler", inst.id(3)?);
            descriptor.sampler = Some(sampler.main);
        }
        self.define_descriptor(inst.id(1)?, descriptor, ty)
    }

    pub(super) fn texel_pointer(&mut self, inst: Inst) -> Result<()> {
        let (pointer, ty) = (self.pointer(inst.id(2)?)?, self.result_type(inst)?);
        let image = self.image_of(pointer.part.ty)?;
        let fits = image.storage && self.types.pointer(ty)? == (AddressSpace::Texel, image.component);
        require!(fits, "the result does not point to a texel of a storage image");
        let mut descriptor = Descriptor { qualifiers: Qualifiers::empty(), ..self.descriptor_at(&pointer)? };
        let is_non_uniform = self.ids.is_marked(inst.id(1)?, Marks::NON_UNIFORM);
        descriptor.bindings().for_each(|binding| binding.is_non_uniform |= is_non_uniform);
        let mut texel = Request::new(TextureMode::Load, descriptor, image);
        self.coordinates(&mut texel, inst.id(3)?, false)?;
        if image.multisampled {
            texel.operands.level = Some(self.word(inst.id(4)?)?);
        }
        self.spend(32)?;
        self.tables.texels.push(texel);
        let place = Place::Texel(self.tables.texels.len() as u32 - 1);
        self.define_pointer(inst.id(1)?, Pointer::new(place, Part::whole(image.component)), ty)
    }

    /// An operand's components as `i32` or `f32`.
    fn widened(&mut self, id: Id) -> Result<Components> {
        let mut components = self.components(id)?;
        for component in &mut components {
            *component = match self.b.ty(*component) {
                Type::I32 | Type::F32 => continue,
                ty if ty.is_int() => self.b.sext(Type::I32, *component),
                _ => self.b.convert(Alu::FConvert, Type::F32, *component),
            };
        }
        Ok(components)
    }

    fn word(&mut self, id: Id) -> Result<Value> {
        let [word] = self.widened(id)?[..] else { invalid!("{id} is not a scalar") };
        Ok(word)
    }

    fn coordinates(&mut self, request: &mut Request, id: Id, is_projected: bool) -> Result<()> {
        let (given, count) = (self.widened(id)?, request.coordinate_count());
        require!(given.len() >= count + usize::from(is_projected), "{id} has too few coordinates");
        request.operands.coordinates.extend_from_slice(&given[..count]);
        if is_projected {
            request.texture.flags |= TextureFlags::PROJECTOR;
            request.operands.projector = Some(given[count]);
        }
        if request.image.attachment {
            for (coordinate, axis) in request.operands.coordinates.iter_mut().zip([Axis::X, Axis::Y]) {
                let position = self.provided(Builtin::FragCoord(axis))?;
                let pixel = self.b.convert(Alu::FToS, Type::I32, position);
                *coordinate = self.b.iadd(pixel, *coordinate);
            }
            request.operands.coordinates.push(self.provided(Builtin::Layer)?);
        }
        Ok(())
    }

    pub(super) fn image_operation(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        let mut rest = inst.ids(if inst.op == ImageWrite { 0 } else { 2 });
        let mut next = || rest.next().map_or_else(|| inst.id(usize::MAX), Ok);
        let (descriptor, ty) = self.descriptor(next()?)?;
        let image = self.image_of(ty)?;
        let mut request = Request::new(mode_of(inst.op, image), descriptor, image);
        let mode = request.texture.mode;
        require!(
            mode == TextureMode::Size
                || mode == TextureMode::Samples
                || image.storage == matches!(mode, TextureMode::Load | TextureMode::Store),
            "the image is not of the kind that this instruction needs"
        );
        if !matches!(mode, TextureMode::Size | TextureMode::Levels | TextureMode::Samples) {
            let is_projected = matches!(
                inst.op,
                ImageSampleProjImplicitLod
                    | ImageSampleProjExplicitLod
                    | ImageSampleProjDrefImplicitLod
                    | ImageSampleProjDrefExplicitLod
            );
            self.coordinates(&mut request, next()?, is_projected)?;
        }
        match inst.op {
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather => {
                request.texture.flags |= TextureFlags::REFERENCE;
                request.operands.reference = Some(self.word(next()?)?);
            }
            ImageGather => request.texture.mode = TextureMode::Gather(self.constant(next()?)?.min(4) as u8),
            ImageQuerySizeLod => request.operands.level = Some(self.word(next()?)?),
            ImageWrite => {
                let texel = self.widened(next()?)?;
                request.operands.data = texel.iter().map(|&component| self.b.bitcast(Type::I32, component)).collect();
                request.operands.data.resize(4, self.b.i32(0));
            }
            _ => {}
        }
        let four_offsets = self.image_operands(&mut request, inst.rest(inst.operands.len() - rest.len()))?;
        if matches!(mode, TextureMode::Fetch | TextureMode::Size) && image.dim != Dim::Buffer && !image.multisampled {
            request.operands.level.get_or_insert(self.b.i32(0));
        }
        if inst.op == ImageWrite {
            return self.send(request, Type::VOID, 0).map(drop);
        }
        let shape = *self.types.shape(self.result_type(inst)?);
        let (word, count) = (if shape.scalar.is_float() { Type::F32 } else { Type::I32 }, shape.scalars());
        require!(count <= 4, "the result has more than four components");
        let mut result = match four_offsets {
            Some(offsets) => self.gather_four(&request, offsets, word)?,
            None => self.send(request, word, count as u8)?,
        };
        if shape.scalar != word {
            let resize = if word == Type::F32 { Alu::FConvert } else { Alu::ZExt };
            result.iter_mut().for_each(|component| *component = self.b.convert(resize, shape.scalar, *component));
        }
        self.define_from(inst, &result)
    }

    /// Applies the optional operands: a mask, then the ids that its bits announce.
    fn image_operands(&mut self, request: &mut Request, words: &[u32]) -> Result<FourOffsets> {
        let Some((&mask, mut rest)) = words.split_first() else { return Ok(None) };
        let mut next = || -> Result<Id> {
            let Some(&word) = rest.split_off_first() else { invalid!("an image operand is missing") };
            Ok(word.into())
        };
        let (Request { texture, operands, .. }, mut four_offsets) = (request, None);
        for operand in ImageOperands::from_bits_retain(mask) {
            let is_sample = texture.mode == TextureMode::Plain;
            match operand {
                ImageOperands::BIAS | ImageOperands::LOD if is_sample => {
                    texture.mode = if operand == ImageOperands::BIAS { TextureMode::Bias } else { TextureMode::Lod };
                    operands.level = Some(self.word(next()?)?);
                }
                ImageOperands::LOD if texture.mode == TextureMode::Fetch => operands.level = Some(self.word(next()?)?),
                ImageOperands::LOD if matches!(texture.mode, TextureMode::Load | TextureMode::Store) => {
                    operands.level = Some(self.word(next()?)?).filter(|&level| self.b.as_constant(level) != Some(0));
                    texture.flags.set(TextureFlags::LEVEL, operands.level.is_some());
                }
                ImageOperands::SAMPLE => operands.level = Some(self.word(next()?)?),
                ImageOperands::GRAD if is_sample => {
                    texture.mode = TextureMode::Gradients;
                    operands.gradients = self.widened(next()?)?.into_iter().chain(self.widened(next()?)?).collect();
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    texture.flags |= TextureFlags::OFFSET;
                    operands.offset = SmallVec::from_slice(&self.widened(next()?)?);
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS
                    if matches!(texture.mode, TextureMode::Gather(_)) =>
                {
                    four_offsets = Some(self.vector(next()?)?);
                }
                ImageOperands::MIN_LOD => {
                    texture.flags |= TextureFlags::MIN_LOD;
                    operands.min_lod = Some(self.word(next()?)?);
                }
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    texture.flags |= TextureFlags::COHERENT;
                    next()?;
                }
                ImageOperands::VOLATILE_TEXEL => texture.flags |= TextureFlags::VOLATILE | TextureFlags::COHERENT,
                // The descriptor's format says how texels are extended.
                ImageOperands::NON_PRIVATE_TEXEL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => {}
                other => match other.iter_names().next() {
                    Some((name, _)) => unsupported!("the image operand {name} on this instruction"),
                    None => unsupported!("the image operands {:#x}", other.bits()),
                },
            }
        }
        Ok(four_offsets)
    }

    /// Four gathers, each of which gives the texel at its offset as its last component.
    fn gather_four(&mut self, request: &Request, offsets: [Value; 8], word: Type) -> Result<Components> {
        let gather = |offset: &[Value]| {
            let mut request = request.clone();
            request.texture.flags |= TextureFlags::OFFSET;
            request.operands.offset = offset.iter().map(|&distance| self.b.sext(Type::I32, distance)).collect();
            Ok(self.send(request, word, 4)?[3])
        };
        offsets.chunks(2).map(gather).collect()
    }

    /// Builds the operation, and returns the first `count` words of its result.
    pub(super) fn send(&mut self, request: Request, word: Type, count: u8) -> Result<Components> {
        let Request { texture, mut operands, descriptor: Descriptor { main, sampler, .. }, .. } = request;
        let has_quads = self.module.stage == Stage::Fragment;
        require!(
            has_quads || !texture.has_implicit_derivatives(),
            "only a fragment shader has an implicit level of detail"
        );
        require!(sampler.is_some() || !texture.has_sampler(), "the image has no sampler");
        let origins = [Some(main), sampler.filter(|_| texture.has_sampler())];
        // Such an operation is never meant to run, and has no descriptor to run with.
        if origins.iter().any(|origin| matches!(origin, Some(Origin::Undefined))) {
            return Ok((0..count).map(|_| self.b.constant(word, 0)).collect());
        }
        let ([image, sampler], waterfall) = self.open_descriptors(origins, texture.has_implicit_derivatives());
        (operands.image, operands.sampler) = (image.unwrap_or_default(), sampler);
        let ty = if texture.mode == TextureMode::Store { Type::VOID } else { Type::TUPLE };
        let tuple = self.b.instruction(gcnc_ir::Op::Texture(texture), ty, &operands.to_list());
        let mut words: Components =
            (0..count).map(|index| self.b.instruction(gcnc_ir::Op::Extract(index), word, &[tuple])).collect();
        if let Some(waterfall) = waterfall {
            waterfall.end(self.b, &mut words);
        }
        Ok(words)
    }
}
