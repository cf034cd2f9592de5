//! Extended instructions, and those of GLSL.std.450 in particular.

use super::Translator;
use super::arithmetic::matrix;
use super::interface::Sampling;
use super::pointers::Place;
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{InstructionSet, Meaning};
use crate::types::{Layout, Part};
use crate::words::Inst;
use gcnc_ir::expand::{Components, Norm, Transcendental, bits, inputs, math, vector};
use gcnc_ir::{Alu, Builder, Stage, Type, Value};
use spirv::GlslStd450Op as Glsl;

/// The index of an extended instruction's first operand.
pub(super) const FIRST: usize = 4;

fn plain(op: Glsl) -> Option<Alu> {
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

impl Translator<'_> {
    pub(super) fn extended(&mut self, inst: Inst) -> Result<()> {
        match self.ids.get(inst.id(2)?)?.0 {
            Meaning::Set(InstructionSet::Glsl) => self.glsl(inst),
            Meaning::Set(InstructionSet::AmdTrinaryMinMax) => self.trinary_min_max(inst),
            Meaning::Set(InstructionSet::AmdBallot) => self.amd_ballot(inst),
            Meaning::Set(InstructionSet::AmdGcn) => self.gcn_shader(inst),
            Meaning::Set(InstructionSet::AmdExplicitVertexParameter) => self.interpolate_at_vertex(inst),
            Meaning::Set(InstructionSet::DebugInfo) if self.options.locations => self.debug_info(inst),
            Meaning::Set(InstructionSet::DebugInfo | InstructionSet::NonSemantic) => Ok(()),
            Meaning::Set(InstructionSet::Other(offset)) => {
                unsupported!("the instruction set {:?}", Inst::at(self.words, offset)?.string(1)?.0)
            }
            _ => self.ids.mismatch(inst.id(2)?, "an instruction set"),
        }
    }

    fn glsl(&mut self, inst: Inst) -> Result<()> {
        use Glsl::*;
        const FLOAT: [Alu; 2] = [Alu::FMax, Alu::FMin];
        let op = inst.choice(3, Glsl::from_u32, "GLSL.std.450 instruction")?;
        if matches!(op, Exp2 | Log2 | Pow | Atan2) || transcendental(op).is_some() {
            let scalar = self.types.shape(self.result_type(inst)?).scalar;
            require!(
                matches!(scalar, Type::F16 | Type::F32),
                "{op:?} takes 16- or 32-bit floats, not {}s",
                self.describe(scalar)
            );
        }
        if let Some(alu) = plain(op) {
            return self.apply(inst, FIRST, alu);
        }
        if let Some(function) = transcendental(op) {
            return self.map(inst, FIRST, &|b, _, [x]| math::transcendental(b, function, x));
        }
        match op {
            Radians => self.map(inst, FIRST, &|b, _, [x]| b.with_number(Alu::FMul, x, 1f64.to_radians())),
            Degrees => self.map(inst, FIRST, &|b, _, [x]| b.with_number(Alu::FMul, x, 1f64.to_degrees())),
            Atan2 => self.map(inst, FIRST, &|b, _, [y, x]| math::atan2(b, y, x)),
            Pow => self.map(inst, FIRST, &|b, _, [x, y]| math::pow(b, x, y)),
            SSign => self.map(inst, FIRST, &|b, _, [x]| signed_clamp(b, x, 1.0)),
            FClamp => self.map(inst, FIRST, &|b, _, [x, low, high]| math::clamp(b, FLOAT, x, low, high)),
            UClamp => {
                self.map(inst, FIRST, &|b, _, [x, low, high]| math::clamp(b, [Alu::UMax, Alu::UMin], x, low, high))
            }
            SClamp => {
                self.map(inst, FIRST, &|b, _, [x, low, high]| math::clamp(b, [Alu::SMax, Alu::SMin], x, low, high))
            }
            NMin => self.map::<2>(inst, FIRST, &|b, _, operands| precisely(b, |b| b.alu(Alu::FMin, &operands))),
            NMax => self.map::<2>(inst, FIRST, &|b, _, operands| precisely(b, |b| b.alu(Alu::FMax, &operands))),
            NClamp => {
                self.map(inst, FIRST, &|b, _, [x, low, high]| precisely(b, |b| math::clamp(b, FLOAT, x, low, high)))
            }
            FMix => self.map(inst, FIRST, &|b, _, [x, y, weight]| math::mix(b, x, y, weight)),
            Step => self.map(inst, FIRST, &|b, _, [edge, x]| math::step(b, edge, x)),
            SmoothStep => self.map(inst, FIRST, &|b, _, [low, high, x]| math::smooth_step(b, low, high, x)),
            Fma => self.map(inst, FIRST, &|b, _, [x, y, z]| math::fma(b, x, y, z)),
            Ldexp => self.map(inst, FIRST, &|b, _, [x, power]| {
                let power = if b.ty(power) == Type::I64 { signed_clamp(b, power, i32::MAX.into()) } else { power };
                let power = b.sext(Type::I32, power);
                b.alu(Alu::FLdexp, &[x, power])
            }),
            FindILsb => self.map(inst, FIRST, &|b, ty, [x]| position_as(b, Alu::FindLsb, ty, x)),
            FindSMsb => self.map(inst, FIRST, &|b, ty, [x]| position_as(b, Alu::FindSMsb, ty, x)),
            FindUMsb => self.map(inst, FIRST, &|b, ty, [x]| position_as(b, Alu::FindUMsb, ty, x)),
            Modf | ModfStruct | Frexp | FrexpStruct => self.split_float(inst, op),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => self.interpolate_at(inst, op),
            _ => {
                let result = self.glsl_on_vectors(inst, op)?;
                self.define_from(inst, &result)
            }
        }
    }

    /// The instructions in which a component of the result depends on several of an operand.
    fn glsl_on_vectors(&mut self, inst: Inst, op: Glsl) -> Result<Components> {
        use Glsl::*;
        let (id, one) = (inst.id(FIRST)?, |scalar| Components::from_slice(&[scalar]));
        let (x, rows) = self.columns(id)?;
        let is_signed = matches!(op, PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16);
        let norm = if is_signed { Norm::Signed } else { Norm::Unsigned };
        Ok(match op {
            Length => one(vector::length(self.b, &x)),
            Normalize => vector::normalize(self.b, &x),
            Determinant => one(vector::determinant(self.b, matrix(&x, rows)?)),
            MatrixInverse => vector::inverse(self.b, matrix(&x, rows)?),
            Cross => {
                let (x, y) = (self.vector(id)?, self.vector(inst.id(FIRST + 1)?)?);
                Components::from_slice(&vector::cross(self.b, x, y))
            }
            Distance | Reflect => {
                let y = self.components(inst.id(FIRST + 1)?)?;
                if op == Distance { one(vector::distance(self.b, &x, &y)) } else { vector::reflect(self.b, &x, &y) }
            }
            FaceForward => {
                let (incident, reference) =
                    (self.components(inst.id(FIRST + 1)?)?, self.components(inst.id(FIRST + 2)?)?);
                vector::face_forward(self.b, &x, &incident, &reference)
            }
            Refract => {
                let (normal, ratio) = (self.components(inst.id(FIRST + 1)?)?, self.scalar(inst.id(FIRST + 2)?)?);
                vector::refract(self.b, &x, &normal, ratio)
            }
            PackSnorm4x8 | PackUnorm4x8 => {
                one(self.vector(id).map(|numbers| bits::pack_norm::<4>(self.b, norm, numbers))?)
            }
            PackSnorm2x16 | PackUnorm2x16 => {
                one(self.vector(id).map(|numbers| bits::pack_norm::<2>(self.b, norm, numbers))?)
            }
            PackHalf2x16 if self.facts.rounds_halves_to_even => {
                let halves = self.vector::<2>(id)?.map(|x| self.b.convert(Alu::FConvert, Type::F16, x));
                bits::reinterpret(self.b, Type::I32, &halves)
            }
            PackHalf2x16 => one(self.b.alu(Alu::PackHalves, &x)),
            PackDouble2x32 => bits::reinterpret(self.b, Type::F64, &x),
            UnpackSnorm4x8 | UnpackUnorm4x8 => Components::from_slice(&bits::unpack_norm::<4>(self.b, norm, x[0])),
            UnpackSnorm2x16 | UnpackUnorm2x16 => Components::from_slice(&bits::unpack_norm::<2>(self.b, norm, x[0])),
            UnpackHalf2x16 => bits::unpack_halves(self.b, x[0]),
            UnpackDouble2x32 => bits::reinterpret(self.b, Type::I32, &x),
            other => invalid!("{other:?} is reserved"),
        })
    }

    /// `modf` and `frexp`, whose second result goes into a struct or through a pointer.
    fn split_float(&mut self, inst: Inst, op: Glsl) -> Result<()> {
        let numbers = self.components(inst.id(FIRST)?)?;
        let pointer =
            if matches!(op, Glsl::Modf | Glsl::Frexp) { Some(self.pointer(inst.id(FIRST + 1)?)?) } else { None };
        let whole = Part::whole(self.result_type(inst)?);
        let second = pointer.map(|pointer| pointer.part).or(self.types.member(Layout::Scalars, whole, 1)?);
        let Some(second) = second.map(|part| part.ty) else { invalid!("the result is not a struct") };
        let shape = *self.types.shape(second);
        let split = |&x: &Value| match op {
            Glsl::Modf | Glsl::ModfStruct => math::split_fraction(self.b, x).into(),
            _ => (self.b.alu(Alu::FMantissa, &[x]), position_as(self.b, Alu::FExponent, shape.scalar, x)),
        };
        let (mut result, rest): (Components, Components) = numbers.iter().map(split).unzip();
        if let Some(pointer) = pointer {
            let fits = shape.scalars() as usize == rest.len() && self.b.ty(rest[0]) == shape.scalar;
            require!(fits, "the pointer does not fit the second result");
            let span = self.keep(&rest)?;
            self.write(&pointer, (span, second))?;
        } else {
            result.extend(rest);
        }
        self.define_from(inst, &result)
    }

    fn interpolate_at(&mut self, inst: Inst, op: Glsl) -> Result<()> {
        let sampling = match op {
            Glsl::InterpolateAtCentroid => Sampling::Centroid,
            Glsl::InterpolateAtSample => {
                let sample = self.scalar(inst.id(FIRST + 1)?)?;
                Sampling::Offset(inputs::sample_offset(self.b, sample))
            }
            _ => {
                Sampling::Offset(self.vector(inst.id(FIRST + 1)?)?.map(|x| self.b.convert(Alu::FConvert, Type::F32, x)))
            }
        };
        self.read_input_at(inst, sampling)
    }

    /// Reads the input that an extended instruction's first operand points to.
    pub(super) fn read_input_at(&mut self, inst: Inst, sampling: Sampling) -> Result<()> {
        let pointer = self.pointer(inst.id(FIRST)?)?;
        let (Place::Inputs(first), Stage::Fragment) = (pointer.place, self.module.stage) else {
            invalid!("{} is not a fragment shader's input", inst.id(FIRST)?)
        };
        let ty = pointer.part.ty;
        let span = self.read_chosen(&pointer, |this, offset| this.read_inputs(first + offset, ty, Some(sampling)))?;
        self.define_typed(inst, span, ty)
    }
}
