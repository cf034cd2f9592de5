//! The extended instructions of GLSL.std.450.

use super::arithmetic;
use super::context::Translator;
use super::io::InterpolationSite;
use super::matrices::{columns, matrix};
use super::pointer::PointerBase;
use super::{interface, memory};
use crate::error::{Result, invalid, require};
use crate::types::{Subobject, TypeLayout};
use crate::words::RawInst;
use gcnc_ir::expand::{Components, Norm, Transcendental, bits, inputs, math, vector};
use gcnc_ir::{Alu, Builder, Builtin, Op, Stage, Type, Value};
use spirv::GlslStd450Op as Glsl;

/// The index of an extended instruction's first operand.
pub(super) const FIRST: usize = 4;

pub(super) fn plain(op: Glsl) -> Option<Alu> {
    use Glsl::*;
    Some(match op {
        Round | RoundEven => Alu::FRound,
        Trunc => Alu::FTrunc,
        Floor => Alu::FFloor,
        Ceil => Alu::FCeil,
        Fract => Alu::FFract,
        FAbs => Alu::FAbs,
        SAbs => Alu::IAbs,
        FSign => Alu::FSign,
        Exp2 => Alu::FExp2,
        Log2 => Alu::FLog2,
        Sqrt => Alu::FSqrt,
        InverseSqrt => Alu::FRsq,
        FMin => Alu::FMin,
        FMax => Alu::FMax,
        UMin => Alu::UMin,
        UMax => Alu::UMax,
        SMin => Alu::SMin,
        SMax => Alu::SMax,
        _ => return None,
    })
}

fn transcendental(op: Glsl) -> Option<Transcendental> {
    macro_rules! same_names {
        ($($name:ident)*) => { match op { $(Glsl::$name => Some(Transcendental::$name),)* _ => None } };
    }
    same_names!(Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log)
}

/// Builds with NaN taken into account.
fn precisely(b: &mut Builder, build: impl FnOnce(&mut Builder) -> Value) -> Value {
    let outer = b.set_precise(true);
    let result = build(b);
    b.set_precise(outer);
    result
}

fn position_as(b: &mut Builder, alu: Alu, ty: Type, x: Value) -> Value {
    let position = b.alu(alu, &[x]);
    b.sext(ty, position)
}

fn signed_clamp(b: &mut Builder, x: Value, bound: f64) -> Value {
    let [low, high] = [-bound, bound].map(|number| b.like(x, number));
    math::clamp(b, [Alu::SMax, Alu::SMin], x, low, high)
}

pub(super) fn instruction(t: &mut Translator, inst: RawInst) -> Result<()> {
    use Glsl::*;
    const FLOAT: [Alu; 2] = [Alu::FMax, Alu::FMin];
    let op = inst.choice(3, Glsl::from_u32, "GLSL.std.450 instruction")?;
    if matches!(op, Exp2 | Log2 | Pow | Atan2) || transcendental(op).is_some() {
        let scalar = t.types.shape(t.result_type(inst)?).scalar;
        require!(
            matches!(scalar, Type::F16 | Type::F32),
            "{op:?} takes 16- or 32-bit floats, not {}s",
            t.types.describe(scalar)
        );
    }
    if let Some(alu) = plain(op) {
        return arithmetic::apply(t, inst, FIRST, alu);
    }
    if let Some(function) = transcendental(op) {
        return t.map(inst, FIRST, &|b, _, [x]| math::transcendental(b, function, x));
    }
    match op {
        Radians => t.map(inst, FIRST, &|b, _, [x]| b.with_number(Alu::FMul, x, 1f64.to_radians())),
        Degrees => t.map(inst, FIRST, &|b, _, [x]| b.with_number(Alu::FMul, x, 1f64.to_degrees())),
        Atan2 => t.map(inst, FIRST, &|b, _, [y, x]| math::atan2(b, y, x)),
        Pow => t.map(inst, FIRST, &|b, _, [x, y]| math::pow(b, x, y)),
        SSign => t.map(inst, FIRST, &|b, _, [x]| signed_clamp(b, x, 1.0)),
        FClamp => t.map(inst, FIRST, &|b, _, [x, low, high]| math::clamp(b, FLOAT, x, low, high)),
        UClamp => t.map(inst, FIRST, &|b, _, [x, low, high]| math::clamp(b, [Alu::UMax, Alu::UMin], x, low, high)),
        SClamp => t.map(inst, FIRST, &|b, _, [x, low, high]| math::clamp(b, [Alu::SMax, Alu::SMin], x, low, high)),
        NMin => t.map::<2>(inst, FIRST, &|b, _, operands| precisely(b, |b| b.alu(Alu::FMin, &operands))),
        NMax => t.map::<2>(inst, FIRST, &|b, _, operands| precisely(b, |b| b.alu(Alu::FMax, &operands))),
        NClamp => t.map(inst, FIRST, &|b, _, [x, low, high]| precisely(b, |b| math::clamp(b, FLOAT, x, low, high))),
        FMix => t.map(inst, FIRST, &|b, _, [x, y, weight]| math::mix(b, x, y, weight)),
        Step => t.map(inst, FIRST, &|b, _, [edge, x]| math::step(b, edge, x)),
        SmoothStep => t.map(inst, FIRST, &|b, _, [low, high, x]| math::smooth_step(b, low, high, x)),
        Fma => t.map(inst, FIRST, &|b, _, [x, y, z]| math::fma(b, x, y, z)),
        Ldexp => t.map(inst, FIRST, &|b, _, [x, power]| {
            let power = if b.ty(power) == Type::I64 { signed_clamp(b, power, i32::MAX.into()) } else { power };
            let power = b.sext(Type::I32, power);
            b.alu(Alu::FLdexp, &[x, power])
        }),
        FindILsb => t.map(inst, FIRST, &|b, ty, [x]| position_as(b, Alu::FindLsb, ty, x)),
        FindSMsb => t.map(inst, FIRST, &|b, ty, [x]| position_as(b, Alu::FindSMsb, ty, x)),
        FindUMsb => t.map(inst, FIRST, &|b, ty, [x]| position_as(b, Alu::FindUMsb, ty, x)),
        Modf | ModfStruct | Frexp | FrexpStruct => split_float(t, inst, op),
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => interpolate_at(t, inst, op),
        _ => {
            let result = glsl_on_vectors(t, inst, op)?;
            t.define_from(inst, &result)
        }
    }
}

/// The instructions in which a component of the result depends on several of an operand.
fn glsl_on_vectors(t: &mut Translator, inst: RawInst, op: Glsl) -> Result<Components> {
    use Glsl::*;
    let (id, one) = (inst.id(FIRST)?, |scalar| Components::from_slice(&[scalar]));
    let (x, rows) = columns(t, id)?;
    let is_signed = matches!(op, PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16);
    let norm = if is_signed { Norm::Signed } else { Norm::Unsigned };
    Ok(match op {
        Length => one(vector::length(t.b, &x)),
        Normalize => vector::normalize(t.b, &x),
        Determinant => one(vector::determinant(t.b, matrix(&x, rows)?)),
        MatrixInverse => vector::inverse(t.b, matrix(&x, rows)?),
        Cross => {
            let (x, y) = (t.vector(id)?, t.vector(inst.id(FIRST + 1)?)?);
            Components::from_slice(&vector::cross(t.b, x, y))
        }
        Distance | Reflect => {
            let y = t.components(inst.id(FIRST + 1)?)?;
            if op == Distance { one(vector::distance(t.b, &x, &y)) } else { vector::reflect(t.b, &x, &y) }
        }
        FaceForward => {
            let (incident, reference) = (t.components(inst.id(FIRST + 1)?)?, t.components(inst.id(FIRST + 2)?)?);
            vector::face_forward(t.b, &x, &incident, &reference)
        }
        Refract => {
            let (normal, ratio) = (t.components(inst.id(FIRST + 1)?)?, t.scalar(inst.id(FIRST + 2)?)?);
            vector::refract(t.b, &x, &normal, ratio)
        }
        PackSnorm4x8 | PackUnorm4x8 => one(t.vector(id).map(|numbers| bits::pack_norm::<4>(t.b, norm, numbers))?),
        PackSnorm2x16 | PackUnorm2x16 => one(t.vector(id).map(|numbers| bits::pack_norm::<2>(t.b, norm, numbers))?),
        PackHalf2x16 if t.rounds_halves_to_even => {
            let halves = t.vector::<2>(id)?.map(|x| t.b.convert(Alu::FConvert, Type::F16, x));
            bits::reinterpret(t.b, Type::I32, &halves)
        }
        PackHalf2x16 => one(t.b.alu(Alu::PackHalves, &x)),
        PackDouble2x32 => bits::reinterpret(t.b, Type::F64, &x),
        UnpackSnorm4x8 | UnpackUnorm4x8 => Components::from_slice(&bits::unpack_norm::<4>(t.b, norm, x[0])),
        UnpackSnorm2x16 | UnpackUnorm2x16 => Components::from_slice(&bits::unpack_norm::<2>(t.b, norm, x[0])),
        UnpackHalf2x16 => bits::unpack_halves(t.b, x[0]),
        UnpackDouble2x32 => bits::reinterpret(t.b, Type::I32, &x),
        other => invalid!("{other:?} is reserved"),
    })
}

/// `modf` and `frexp`, whose second result goes into a struct or through a pointer.
fn split_float(t: &mut Translator, inst: RawInst, op: Glsl) -> Result<()> {
    let numbers = t.components(inst.id(FIRST)?)?;
    let pointer = if matches!(op, Glsl::Modf | Glsl::Frexp) { Some(t.pointer(inst.id(FIRST + 1)?)?) } else { None };
    let whole = Subobject::whole(t.result_type(inst)?);
    let second = pointer.map(|pointer| pointer.part).or(t.types.member(TypeLayout::Scalars, whole, 1)?);
    let Some(second) = second.map(|part| part.ty) else { invalid!("the result is not a struct") };
    let shape = *t.types.shape(second);
    let split = |&x: &Value| match op {
        Glsl::Modf | Glsl::ModfStruct => math::split_fraction(t.b, x).into(),
        _ => (t.b.alu(Alu::FMantissa, &[x]), position_as(t.b, Alu::FExponent, shape.scalar, x)),
    };
    let (mut result, rest): (Components, Components) = numbers.iter().map(split).unzip();
    if let Some(pointer) = pointer {
        let fits = shape.scalars() as usize == rest.len() && t.b.ty(rest[0]) == shape.scalar;
        require!(fits, "the pointer does not fit the second result");
        let span = t.keep(&rest)?;
        memory::write(t, &pointer, (span, second))?;
    } else {
        result.extend(rest);
    }
    t.define_from(inst, &result)
}

fn interpolate_at(t: &mut Translator, inst: RawInst, op: Glsl) -> Result<()> {
    let site = match op {
        Glsl::InterpolateAtCentroid => InterpolationSite::Centroid,
        Glsl::InterpolateAtSample => {
            let sample = t.scalar(inst.id(FIRST + 1)?)?;
            match t.b.function().op(sample) {
                Op::Builtin(Builtin::SampleId) => InterpolationSite::OwnSample,
                _ => InterpolationSite::Offset(inputs::sample_offset(t.b, sample)),
            }
        }
        _ => {
            InterpolationSite::Offset(t.vector(inst.id(FIRST + 1)?)?.map(|x| t.b.convert(Alu::FConvert, Type::F32, x)))
        }
    };
    read_input_at(t, inst, site)
}

/// Reads the input that an extended instruction's first operand points to.
pub(super) fn read_input_at(t: &mut Translator, inst: RawInst, site: InterpolationSite) -> Result<()> {
    let pointer = t.pointer(inst.id(FIRST)?)?;
    let (PointerBase::Inputs(first), Stage::Fragment) = (pointer.base, t.module.stage) else {
        invalid!("{} is not a fragment shader's input", inst.id(FIRST)?)
    };
    let ty = pointer.part.ty;
    let span = memory::read_chosen(t, &pointer, |t, offset| interface::read_inputs(t, first + offset, ty, Some(site)))?;
    t.define_typed(inst, span, ty)
}
