//! Images, samplers and texel buffers.

use super::context::Translator;
use super::descriptor::{Descriptor, Origin, TextureRequest};
use super::descriptor_access;
use super::packing::to_words;
use super::pointer::{Pointer, PointerBase};
use super::{builtins, handles};
use crate::error::{Result, internal, invalid, require, unsupported};
use crate::ids::{Id, Marks};
use crate::types::Subobject;
use crate::words::RawInst;
use gcnc_ir::expand::Components;
use gcnc_ir::types::{AddressSpace, ImageType, Qualifiers};
use gcnc_ir::{Alu, Axis, Builtin, Dim, Stage, TextureFlags, TextureMode, Type, Value};
use smallvec::SmallVec;
use spirv::{ImageOperands, Op};

/// What keeping a texel pointer costs, in steps.
const TEXEL_STEPS: usize = 32;

/// The offsets of a gather that has one for each texel.
type FourOffsets = Option<[Value; 8]>;

fn mode_of(op: Op, image: ImageType) -> TextureMode {
    match op {
        Op::ImageFetch | Op::FragmentFetchAMD => TextureMode::Fetch,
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

/// `OpSampledImage` and `OpImage`.
pub(super) fn image_pair(t: &mut Translator, inst: RawInst) -> Result<()> {
    let ((mut descriptor, from), ty) = (t.descriptor(inst.id(2)?)?, t.result_type(inst)?);
    require!(t.types.image(from)? == t.types.image(ty)?, "the result type is another kind of image");
    descriptor.sampler = None;
    if inst.op == Op::SampledImage {
        let (sampler, found) = t.descriptor(inst.id(3)?)?;
        require!(found == Type::SAMPLER, "{} is not a sampler", inst.id(3)?);
        descriptor.sampler = Some(sampler.main);
    }
    t.define_descriptor(inst.id(1)?, descriptor, ty)
}

/// `OpFragmentMaskFetchAMD`. Images have no FMASK, so each sample is the fragment with its own number.
pub(super) fn fragment_mask(t: &mut Translator, inst: RawInst) -> Result<()> {
    let identity = t.b.i32(0x7654_3210);
    t.define_from(inst, &[identity])
}

pub(super) fn texel_pointer(t: &mut Translator, inst: RawInst) -> Result<()> {
    let (pointer, ty) = (t.pointer(inst.id(2)?)?, t.result_type(inst)?);
    let image = t.types.image(pointer.part.ty)?;
    let fits = image.storage && t.types.pointer(ty)? == (AddressSpace::Texel, image.component);
    require!(fits, "the result does not point to a texel of a storage image");
    let mut descriptor =
        Descriptor { qualifiers: Qualifiers::empty(), ..descriptor_access::descriptor_at(t, &pointer)? };
    let is_non_uniform = t.ids.is_marked(inst.id(1)?, Marks::NON_UNIFORM);
    descriptor.bindings().for_each(|binding| binding.is_non_uniform |= is_non_uniform);
    let mut texel = TextureRequest::new(TextureMode::Load, descriptor, image);
    coordinates(t, &mut texel, inst.id(3)?, false)?;
    if image.multisampled {
        texel.operands.level = Some(word(t, inst.id(4)?)?);
    }
    t.spend(TEXEL_STEPS)?;
    let place = PointerBase::Texel(t.store.texels.push(texel));
    t.define_pointer(inst.id(1)?, Pointer::new(place, Subobject::whole(image.component)), ty)
}

/// An operand's components as `i32` or `f32`.
fn widened(t: &mut Translator, id: Id) -> Result<Components> {
    let mut components = t.components(id)?;
    for component in &mut components {
        *component = match t.b.ty(*component) {
            Type::I32 | Type::F32 => continue,
            ty if ty.is_int() => t.b.sext(Type::I32, *component),
            _ => t.b.convert(Alu::FConvert, Type::F32, *component),
        };
    }
    Ok(components)
}

fn word(t: &mut Translator, id: Id) -> Result<Value> {
    let [word] = widened(t, id)?[..] else { invalid!("{id} is not a scalar") };
    Ok(word)
}

fn coordinates(t: &mut Translator, request: &mut TextureRequest, id: Id, is_projected: bool) -> Result<()> {
    let (given, count) = (widened(t, id)?, request.coordinate_count());
    require!(given.len() >= count + usize::from(is_projected), "{id} has too few coordinates");
    request.operands.coordinates.extend_from_slice(&given[..count]);
    if is_projected {
        request.texture.flags |= TextureFlags::PROJECTOR;
        request.operands.projector = Some(given[count]);
    }
    // An input attachment's coordinates are relative to the pixel.
    if request.image.attachment {
        for (coordinate, axis) in request.operands.coordinates.iter_mut().zip([Axis::X, Axis::Y]) {
            let position = builtins::provided(t, Builtin::FragCoord(axis))?;
            let pixel = t.b.convert(Alu::FToS, Type::I32, position);
            *coordinate = t.b.iadd(pixel, *coordinate);
        }
        request.operands.coordinates.push(builtins::provided(t, Builtin::Layer)?);
    }
    Ok(())
}

pub(super) fn operation(t: &mut Translator, inst: RawInst) -> Result<()> {
    use Op::*;
    let mut rest = inst.ids(if inst.op == ImageWrite { 0 } else { 2 });
    // Past the last operand, this gives the error for too few.
    let mut next = || rest.next().map_or_else(|| inst.id(usize::MAX), Ok);
    let (descriptor, ty) = t.descriptor(next()?)?;
    let image = t.types.image(ty)?;
    let mut request = TextureRequest::new(mode_of(inst.op, image), descriptor, image);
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
        coordinates(t, &mut request, next()?, is_projected)?;
    }
    match inst.op {
        ImageSampleDrefImplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageDrefGather => {
            request.texture.flags |= TextureFlags::REFERENCE;
            request.operands.reference = Some(word(t, next()?)?);
        }
        // The builder refuses component 4, which stands for all that do not exist.
        ImageGather => request.texture.mode = TextureMode::Gather(t.constant(next()?)?.min(4) as u8),
        ImageQuerySizeLod | FragmentFetchAMD => request.operands.level = Some(word(t, next()?)?),
        // The only formats of 64 bits have one component, which the hardware takes for two of 32.
        ImageWrite if image.component == Type::I64 => {
            let texel = t.components(next()?)?[0];
            request.operands.data.extend(to_words(t.b, texel));
            request.operands.data.resize(4, t.b.undef(Type::I32));
        }
        ImageWrite => {
            let texel = widened(t, next()?)?;
            request.operands.data = texel.iter().map(|&component| t.b.bitcast(Type::I32, component)).collect();
            request.operands.data.resize(image.channels.into(), t.b.i32(0));
            request.operands.data.resize(4, t.b.undef(Type::I32));
        }
        _ => {}
    }
    let four_offsets = image_operands(t, &mut request, inst.rest(inst.operands.len() - rest.len()))?;
    if matches!(mode, TextureMode::Fetch | TextureMode::Size) && image.dim != Dim::Buffer && !image.multisampled {
        request.operands.level.get_or_insert(t.b.i32(0));
    }
    let is_implicit = t.directory.has_gather_levels && t.module.stage == Stage::Fragment;
    if matches!(mode, TextureMode::Gather(_)) && is_implicit && request.operands.level.is_none() {
        request.texture.flags |= TextureFlags::BIAS;
        request.operands.level = Some(t.b.f32(0.0));
    }
    if inst.op == ImageWrite {
        return build_texture(t, request, Type::VOID, 0).map(drop);
    }
    let shape = *t.types.shape(t.result_type(inst)?);
    let (word, count) = (if shape.scalar.is_float() { Type::F32 } else { Type::I32 }, shape.scalars());
    require!(count <= 4, "the result has more than four components");
    if image.component == Type::I64
        && !matches!(mode, TextureMode::Size | TextureMode::Levels | TextureMode::Samples | TextureMode::QueryLod)
    {
        let texel = wide_texel(t, request)?;
        return t.define_from(inst, &texel[..count as usize]);
    }
    let mut result = match four_offsets {
        Some(offsets) => gather_four(t, &request, offsets, word)?,
        None => build_texture(t, request, word, count as u8)?,
    };
    if shape.scalar != word {
        let resize = if word == Type::F32 { Alu::FConvert } else { Alu::ZExt };
        result.iter_mut().for_each(|component| *component = t.b.convert(resize, shape.scalar, *component));
    }
    t.define_from(inst, &result)
}

/// Reads from an image of 64-bit integers, whose one component the hardware gives as two.
fn wide_texel(t: &mut Translator, request: TextureRequest) -> Result<[Value; 4]> {
    if matches!(request.texture.mode, TextureMode::Gather(_)) {
        unsupported!("a gather of 64-bit integers");
    }
    let halves = build_texture(t, request, Type::I32, 2)?;
    let [zero, one] = [0, 1].map(|number| t.b.constant(Type::I64, number));
    Ok([t.b.alu(Alu::Pack, &halves), zero, zero, one])
}

/// Applies the optional operands: a mask, then the ids that its bits announce.
fn image_operands(t: &mut Translator, request: &mut TextureRequest, words: &[u32]) -> Result<FourOffsets> {
    let Some((&mask, mut rest)) = words.split_first() else { return Ok(None) };
    let mut next = || -> Result<Id> {
        let Some(&word) = rest.split_off_first() else { invalid!("an image operand is missing") };
        Ok(word.into())
    };
    let (TextureRequest { texture, operands, .. }, mut four_offsets) = (request, None);
    for operand in ImageOperands::from_bits_retain(mask) {
        let is_sample = texture.mode == TextureMode::Plain;
        match operand {
            ImageOperands::BIAS | ImageOperands::LOD if is_sample => {
                texture.mode = if operand == ImageOperands::BIAS { TextureMode::Bias } else { TextureMode::Lod };
                operands.level = Some(word(t, next()?)?);
            }
            ImageOperands::BIAS | ImageOperands::LOD if matches!(texture.mode, TextureMode::Gather(_)) => {
                texture.flags |= if operand == ImageOperands::BIAS { TextureFlags::BIAS } else { TextureFlags::LEVEL };
                operands.level = Some(word(t, next()?)?);
            }
            ImageOperands::LOD if texture.mode == TextureMode::Fetch => operands.level = Some(word(t, next()?)?),
            ImageOperands::LOD if matches!(texture.mode, TextureMode::Load | TextureMode::Store) => {
                operands.level = Some(word(t, next()?)?).filter(|&level| t.b.as_constant(level) != Some(0));
                texture.flags.set(TextureFlags::LEVEL, operands.level.is_some());
            }
            ImageOperands::SAMPLE => operands.level = Some(word(t, next()?)?),
            ImageOperands::GRAD if is_sample => {
                texture.mode = TextureMode::Gradients;
                operands.gradients = widened(t, next()?)?.into_iter().chain(widened(t, next()?)?).collect();
            }
            ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                texture.flags |= TextureFlags::OFFSET;
                operands.offset = SmallVec::from_slice(&widened(t, next()?)?);
            }
            ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS if matches!(texture.mode, TextureMode::Gather(_)) => {
                four_offsets = Some(t.vector(next()?)?);
            }
            ImageOperands::MIN_LOD => {
                texture.flags |= TextureFlags::MIN_LOD;
                operands.min_lod = Some(word(t, next()?)?);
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
fn gather_four(t: &mut Translator, request: &TextureRequest, offsets: [Value; 8], word: Type) -> Result<Components> {
    let gather = |offset: &[Value]| {
        let mut request = request.clone();
        request.texture.flags |= TextureFlags::OFFSET;
        request.operands.offset = offset.iter().map(|&distance| t.b.sext(Type::I32, distance)).collect();
        Ok(build_texture(t, request, word, 4)?[3])
    };
    offsets.chunks(2).map(gather).collect()
}

/// Builds the operation, and returns the first `count` words of its result.
pub(super) fn build_texture(t: &mut Translator, request: TextureRequest, word: Type, count: u8) -> Result<Components> {
    let TextureRequest { texture, mut operands, descriptor: Descriptor { main, sampler, .. }, .. } = request;
    require!(
        t.module.has_quads() || !texture.has_implicit_derivatives(),
        "only a fragment shader, or a compute shader with quads, has an implicit level of detail"
    );
    require!(sampler.is_some() || !texture.has_sampler(), "the image has no sampler");
    let origins = [Some(main), sampler.filter(|_| texture.has_sampler())];
    // Such an operation is never meant to run, and has no descriptor to run with.
    if origins.iter().any(|origin| matches!(origin, Some(Origin::Undefined))) {
        return Ok((0..count).map(|_| t.b.constant(word, 0)).collect());
    }
    // Before an outermost loop, selection always finds room for a sample's coordinates in whole quads.
    let has_own_quads = matches!(texture.mode, TextureMode::Plain | TextureMode::Bias) && t.b.is_outside_regions();
    let keeps_quads = texture.has_implicit_derivatives() && !has_own_quads;
    let ([image, sampler], waterfall) = handles::open_descriptors(t, origins, keeps_quads);
    let Some(image) = image else { internal!("an image has no handle") };
    (operands.image, operands.sampler) = (image, sampler);
    let ty = if texture.mode == TextureMode::Store { Type::VOID } else { Type::TUPLE };
    let tuple = t.b.instruction(gcnc_ir::Op::Texture(texture), ty, &operands.to_list());
    let mut words: Components =
        (0..count).map(|index| t.b.instruction(gcnc_ir::Op::Extract(index), word, &[tuple])).collect();
    if let Some(waterfall) = waterfall {
        waterfall.end(t.b, &mut words);
    }
    Ok(words)
}
