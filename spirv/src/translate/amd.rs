//! The extended instructions of AMD's extensions, and the clock.

use super::context::Translator;
use super::glsl::{self, FIRST};
use super::io::InterpolationSite;
use super::subgroup::quad_shuffle;
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::Id;
use crate::words::RawInst;
use gcnc_ir::expand::{bits, votes};
use gcnc_ir::{Alu, Builder, Builtin, Op, Type, Value};
use spirv::{
    Scope, SpvAmdGcnShaderOp, SpvAmdShaderBallotOp, SpvAmdShaderExplicitVertexParameterOp, SpvAmdShaderTrinaryMinmaxOp,
};

/// The bits of a lane's number that a masked swizzle changes.
const SWIZZLED_BITS: u32 = 31;

fn of_three(b: &mut Builder, alu: Alu, [x, y, z]: [Value; 3]) -> Value {
    let first = b.alu(alu, &[x, y]);
    b.alu(alu, &[first, z])
}

fn median(b: &mut Builder, [min, max]: [Alu; 2], [x, y, z]: [Value; 3]) -> Value {
    let [low, high] = [min, max].map(|alu| b.alu(alu, &[x, y]));
    let capped = b.alu(min, &[high, z]);
    b.alu(max, &[low, capped])
}

pub(super) fn trinary_min_max(t: &mut Translator, inst: RawInst) -> Result<()> {
    use SpvAmdShaderTrinaryMinmaxOp::*;
    let op = inst.choice(3, SpvAmdShaderTrinaryMinmaxOp::from_u32, "SPV_AMD_shader_trinary_minmax instruction")?;
    let [min, max] = match op {
        FMin3AMD | FMax3AMD | FMid3AMD => [Alu::FMin, Alu::FMax],
        UMin3AMD | UMax3AMD | UMid3AMD => [Alu::UMin, Alu::UMax],
        SMin3AMD | SMax3AMD | SMid3AMD => [Alu::SMin, Alu::SMax],
    };
    t.map(inst, FIRST, &|b, _, operands| match op {
        FMin3AMD | UMin3AMD | SMin3AMD => of_three(b, min, operands),
        FMax3AMD | UMax3AMD | SMax3AMD => of_three(b, max, operands),
        FMid3AMD | UMid3AMD | SMid3AMD => median(b, [min, max], operands),
    })
}

/// A vector of integer constants, none of them above `max`.
fn constant_vector<const N: usize>(t: &mut Translator, id: Id, max: u32) -> Result<[u32; N]> {
    let mut numbers = [0; N];
    for (number, component) in numbers.iter_mut().zip(t.vector::<N>(id)?) {
        match t.b.as_constant(component) {
            Some(bits) if bits <= max.into() => *number = bits as u32,
            _ => invalid!("{id} is not made of constants from 0 to {max}"),
        }
    }
    Ok(numbers)
}

pub(super) fn ballot(t: &mut Translator, inst: RawInst) -> Result<()> {
    use SpvAmdShaderBallotOp::*;
    let op = inst.choice(3, SpvAmdShaderBallotOp::from_u32, "SPV_AMD_shader_ballot instruction")?;
    let own = t.b.builtin(Builtin::LaneId);
    match op {
        SwizzleInvocationsAMD => {
            let corners = constant_vector::<4>(t, inst.id(FIRST + 1)?, 3)?;
            let sources = corners.iter().rfold(0, |sources, corner| sources << 2 | corner);
            let b = &mut *t.b;
            let (doubled, pattern, corner_bits) = (b.with_i32(Alu::Shl, own, 1), b.i32(sources), b.i32(3));
            // Where this lane's two bits are in the pattern.
            let position = b.with_i32(Alu::And, doubled, 6);
            let corner = b.alu(Alu::LShr, &[pattern, position]);
            let source = b.alu(Alu::Bfi, &[corner_bits, corner, own]);
            swizzle(t, inst, source, &|b, value| quad_shuffle(b, sources as u8, value))
        }
        SwizzleInvocationsMaskedAMD => {
            let [and, or, xor] = constant_vector(t, inst.id(FIRST + 1)?, SWIZZLED_BITS)?;
            let kept = t.b.with_i32(Alu::And, own, and | !SWIZZLED_BITS);
            let set = t.b.with_i32(Alu::Or, kept, or);
            let source = t.b.with_i32(Alu::Xor, set, xor);
            swizzle(t, inst, source, &|b, value| b.shuffle(value, source))
        }
        WriteInvocationAMD => t.map(inst, FIRST, &|b, _, [old, new, lane]| {
            let is_written = b.ieq(own, lane);
            b.select(is_written, new, old)
        }),
        MbcntAMD => t.map(inst, FIRST, &|b, ty, [mask]| {
            let mask = b.zext(Type::I64, mask);
            let count = b.instruction(Op::CountBelow, Type::I32, &[mask]);
            b.zext(ty, count)
        }),
    }
}

/// Gives what `read` takes from the lane `source`, or zero if that is not active.
fn swizzle(
    t: &mut Translator,
    inst: RawInst,
    source: Value,
    read: &dyn Fn(&mut Builder, Value) -> Value,
) -> Result<()> {
    let active = votes::active_lanes(t.b);
    let lowered = t.b.alu(Alu::LShr, &[active, source]);
    let low = t.b.alu(Alu::Low, &[lowered]);
    let bit = t.b.with_i32(Alu::And, low, 1);
    let is_active = t.b.is_nonzero(bit);
    t.map(inst, FIRST, &|b, ty, [value]| {
        let (theirs, zero) = (read(b, value), b.constant(ty, 0));
        b.select(is_active, theirs, zero)
    })
}

pub(super) fn gcn_shader(t: &mut Translator, inst: RawInst) -> Result<()> {
    use SpvAmdGcnShaderOp::*;
    let op = inst.choice(3, SpvAmdGcnShaderOp::from_u32, "SPV_AMD_gcn_shader instruction")?;
    if op == TimeAMD {
        return define_clock(t, inst);
    }
    let (direction, b) = (t.vector::<3>(inst.id(FIRST)?)?, &mut *t.b);
    if op == CubeFaceIndexAMD {
        let face = b.alu(Alu::CubeFace, &direction);
        return t.define_from(inst, &[face]);
    }
    let major = b.alu(Alu::CubeMajor, &direction);
    // `CubeMajor` is twice the largest component, so the quotients run from -0.5 to 0.5.
    let (extent, half) = (b.fabs(major), b.f32(0.5));
    let scale = b.alu(Alu::FRcp, &[extent]);
    let coordinates = [Alu::CubeS, Alu::CubeT].map(|axis| {
        let along = b.alu(axis, &direction);
        b.multiply_add(along, scale, half)
    });
    t.define_from(inst, &coordinates)
}

pub(super) fn read_clock(t: &mut Translator, inst: RawInst) -> Result<()> {
    if t.constant(inst.id(2)?)? != Scope::Subgroup as u32 {
        unsupported!("a clock that is shared beyond the subgroup");
    }
    define_clock(t, inst)
}

/// The result is one number of 64 bits, or two of 32.
fn define_clock(t: &mut Translator, inst: RawInst) -> Result<()> {
    let scalar = t.types.shape(t.result_type(inst)?).scalar;
    require!(matches!(scalar, Type::I32 | Type::I64), "a clock gives integers of 32 or 64 bits");
    let time = t.b.instruction(Op::Clock, Type::I64, &[]);
    let parts = bits::reinterpret(t.b, scalar, &[time]);
    t.define_from(inst, &parts)
}

pub(super) fn interpolate_at_vertex(t: &mut Translator, inst: RawInst) -> Result<()> {
    let what = "SPV_AMD_shader_explicit_vertex_parameter instruction";
    inst.choice(3, SpvAmdShaderExplicitVertexParameterOp::from_u32, what)?;
    let [vertex] = constant_vector(t, inst.id(FIRST + 1)?, 2)?;
    glsl::read_input_at(t, inst, InterpolationSite::Vertex(vertex as u8))
}
