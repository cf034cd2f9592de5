//! Shaders from the public builder compute what Rust computes.

use super::{Draw, FLOATS, dispatch, try_run};
use crate::case::{bits, generations, verified};
use gcnc::builder::*;
use gcnc::{Error, Listing, compile};
use serde_json::json;

type Result<T> = std::result::Result<T, Error>;

/// Runs `body` on values of these types, loaded from `inputs`, and gives the words of its results.
fn on_two_chips(
    types: &[Type],
    inputs: &[u32],
    body: impl Fn(&mut Builder, &[Value]) -> Result<Vec<Value>>,
) -> [Vec<u32>; 2] {
    let size = |ty: Type| {
        let is_wide = matches!(ty.scalar(), Scalar::I64 | Scalar::U64 | Scalar::F64);
        u32::from(ty.rows() * ty.columns()) * if is_wide { 8 } else { 4 }
    };
    let build = || -> Result<(Module, usize)> {
        let mut b = Builder::compute([1; 3])?;
        let (input, output) = (b.storage_buffer(Slot::new(0, 0))?, b.storage_buffer(Slot::new(0, 1))?);
        let (mut operands, mut read, mut written) = (Vec::new(), 0, 0);
        for &ty in types {
            let offset = b.u32(read);
            operands.push(b.load(input, offset, ty)?);
            read += size(ty);
        }
        for mut result in body(&mut b, &operands)? {
            if result.ty().scalar() == Scalar::Bool {
                result = b.convert(result, Scalar::U32)?;
            }
            let offset = b.u32(written);
            b.store(output, offset, result)?;
            written += size(result.ty());
        }
        Ok((b.finish()?, written as usize / 4))
    };
    let (module, count) = build().unwrap();
    let [old, _, _, new, ..] = generations();
    [old, new].map(|on| dispatch(on, &compile(&module, &verified(on)).unwrap(), inputs, count))
}

/// The same for results that are exact.
fn evaluate(types: &[Type], inputs: &[u32], body: impl Fn(&mut Builder, &[Value]) -> Result<Vec<Value>>) -> Vec<u32> {
    let [first, second] = on_two_chips(types, inputs, body);
    assert_eq!(first, second);
    first
}

fn assert_near(op: Op, types: &[Type], inputs: &[u32], expected: &[f32]) {
    for words in on_two_chips(types, inputs, |b, operands| Ok(vec![b.apply(op, operands)?])) {
        let found: Vec<f32> = words.iter().copied().map(f32::from_bits).collect();
        let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3);
        assert!(is_near, "{op:?} gives {found:?}, not {expected:?}");
    }
}

#[test]
fn float_operations() {
    use Op::*;
    let (x, y, z) = (-2.25f32, 0.625f32, 1.5f32);
    #[rustfmt::skip]
    let cases: &[(Op, &[f32], f32)] = &[
        (Add, &[x, y], x + y), (Sub, &[x, y], x - y), (Mul, &[x, y], x * y), (Div, &[x, y], x / y),
        (Rem, &[x, y], x % y), (Mod, &[x, y], x.rem_euclid(y)), (Neg, &[x], -x), (Abs, &[x], -x), (Sign, &[x], -1.0),
        (Min, &[x, y], x), (Max, &[x, y], y), (Clamp, &[z, x, y], y), (Floor, &[x], -3.0), (Ceil, &[y], 1.0),
        (Trunc, &[-2.75], -2.0), (Round, &[-3.5], -4.0), (Fract, &[x], 0.75), (Fma, &[x, y, z], x * y + z),
        (Mix, &[x, z, y], x + (z - x) * y), (Step, &[y, z], 1.0), (SmoothStep, &[1.0, 3.0, z], 0.15625),
        (Sqrt, &[z], z.sqrt()), (InverseSqrt, &[z], z.sqrt().recip()), (Pow, &[z, x], z.powf(x)), (Exp, &[x], x.exp()),
        (Log, &[z], z.ln()), (Exp2, &[x], x.exp2()), (Log2, &[z], z.log2()), (Sin, &[x], x.sin()), (Cos, &[x], x.cos()),
        (Tan, &[x], x.tan()), (Asin, &[y], y.asin()), (Acos, &[y], y.acos()), (Atan, &[x], x.atan()),
        (Atan2, &[y, x], y.atan2(x)),
    ];
    for &(op, operands, expected) in cases {
        assert_near(op, &[Type::F32; 3][..operands.len()], &bits(operands.iter().copied()), &[expected]);
    }
}

#[test]
fn integer_operations_heed_the_sign() {
    use Op::*;
    let (x, big) = (-7i32, -7i32 as u32);
    // The result for -7 and 3 as signed integers, and as unsigned ones.
    #[rustfmt::skip]
    let cases = [
        (Add, -4, big + 3), (Sub, -10, big - 3), (Mul, -21, big.wrapping_mul(3)), (Div, -2, big / 3), (Rem, -1, big % 3),
        (Mod, 2, big % 3), (Min, x, 3), (Max, 3, big), (And, 1, 1), (Or, x | 3, big | 3), (Xor, x ^ 3, big ^ 3),
        (ShiftLeft, -56, big << 3), (ShiftRight, -1, big >> 3), (Equal, 0, 0), (NotEqual, 1, 1), (Less, 1, 0),
        (LessEqual, 1, 0), (Greater, 0, 1), (GreaterEqual, 0, 1),
    ];
    let all =
        |ty| evaluate(&[ty; 2], &[big, 3], |b, operands| cases.iter().map(|case| b.apply(case.0, operands)).collect());
    assert_eq!(all(Type::I32), cases.map(|case| case.1 as u32));
    assert_eq!(all(Type::U32), cases.map(|case| case.2));
    let unary =
        |b: &mut Builder, x: &[Value]| [Neg, Abs, Sign, Not, BitCount].iter().map(|&op| b.apply(op, x)).collect();
    assert_eq!(evaluate(&[Type::I32], &[big], unary), [7, 7, !0, 6, 30]);
    assert_eq!(evaluate(&[Scalar::I64.into()], &[big, !0], unary), [7, 0, 7, 0, !0, !0, 6, 0, 62, 0]);
}

#[test]
fn comparisons_go_by_component() {
    let inputs = bits([1.0, 2.0, 3.0, f32::NAN, 2.0]);
    let compare = |op| evaluate(&[Type::VEC4, Type::F32], &inputs, |b, operands| Ok(vec![b.apply(op, operands)?]));
    assert_eq!(compare(Op::LessEqual), [1, 1, 0, 0]);
    assert_eq!(compare(Op::GreaterEqual), [0, 1, 1, 0]);
    assert_eq!(compare(Op::NotEqual), [1, 0, 1, 1]);
    let results = evaluate(&[Type::VEC3, Type::F32], &bits([1.0, 2.0, 3.0, 2.5]), |b, operands| {
        let less = b.apply(Op::Less, operands)?;
        let lesser = b.apply(Op::Select, &[less, operands[0], operands[1]])?;
        Ok(vec![b.apply(Op::Any, &[less])?, b.apply(Op::All, &[less])?, lesser])
    });
    assert_eq!(results, [vec![1, 0], bits([1.0, 2.0, 2.5])].concat());
}

#[test]
fn vectors_and_matrices() {
    let matrix = |columns, rows| Type::matrix(Scalar::F32, columns, rows).unwrap();
    let inputs = bits([1.0, 2.0, 2.0, 0.0, 1.0, 0.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    let cases: &[(Op, &[Type], &[f32])] = &[
        (Op::Dot, &[Type::VEC3; 2], &[2.0]),
        (Op::Cross, &[Type::VEC3; 2], &[-2.0, 0.0, 1.0]),
        (Op::Length, &[Type::VEC3], &[3.0]),
        (Op::Distance, &[Type::VEC3; 2], &[6f32.sqrt()]),
        (Op::Normalize, &[Type::VEC3], &[1.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0]),
        (Op::Reflect, &[Type::VEC3; 2], &[1.0, -2.0, 2.0]),
        (Op::Product, &[matrix(2, 3), Type::VEC2], &[3.0, 10.0, 6.0]),
        (Op::Product, &[Type::VEC2, matrix(3, 2)], &[2.0, 1.0, 11.0]),
        (Op::Product, &[matrix(3, 2), matrix(2, 3)], &[16.0, 6.0, 28.0, 12.0]),
        (Op::Transpose, &[matrix(2, 3)], &[1.0, 0.0, 2.0, 1.0, 2.0, 0.0]),
        (Op::Determinant, &[matrix(2, 2)], &[-4.0]),
        (Op::Inverse, &[matrix(2, 2)], &[0.0, 0.5, 0.5, -0.25]),
    ];
    for &(op, types, expected) in cases {
        assert_near(op, types, &inputs, expected);
    }
    let parts = evaluate(&[Type::VEC4, Type::U32], &[10, 20, 30, 40, 1], |b, operands| {
        let [vector, index] = *operands else { unreachable!() };
        let (pair, square) = (b.swizzle(vector, &[3, 0])?, b.construct(matrix(2, 2), &[vector])?);
        Ok(vec![b.replace(vector, &[2, 1], pair)?, b.extract(vector, index)?, b.extract(square, index)?])
    });
    assert_eq!(parts, [10, 10, 40, 40, 20, 30, 40]);
}

#[test]
fn conversions() {
    let results = evaluate(&[Type::F32, Type::I32], &[(-2.75f32).to_bits(), -3i32 as u32], |b, operands| {
        let [float, integer] = *operands else { unreachable!() };
        let (unsigned, half) = (b.convert(integer, Scalar::U32)?, b.convert(float, Scalar::F16)?);
        let halves = b.construct(Type::vector(Scalar::F16, 2).unwrap(), &[half])?;
        let conversions = [
            (integer, Scalar::U64),
            (unsigned, Scalar::I64),
            (float, Scalar::F64),
            (float, Scalar::I32),
            (float, Scalar::Bool),
            (integer, Scalar::F32),
            (unsigned, Scalar::F32),
        ];
        conversions.map(|(value, to)| b.convert(value, to)).into_iter().chain([b.bitcast(halves, Type::U32)]).collect()
    });
    assert_eq!(results, [!2, !0, !2, 0, 0, 0xC006_0000, !1, 1, 0xC040_0000, 0x4F80_0000, 0xC180_C180]);
}

#[test]
fn lanes_loop_index_arrays_and_share_memory() -> Result<()> {
    let mut b = Builder::compute([64, 2, 1])?;
    let [zero, one, three, four, last] = [0, 1, 3, 4, 127].map(|number| b.u32(number));
    let (id, out) = (b.builtin(Builtin::LocalIndex)?, b.storage_buffer(Slot::new(0, 1))?);
    let (unused, shared, push) = (b.shared_memory(20)?, b.shared_memory(512)?, b.push_constants(8)?);
    let (sums, count) = (b.array(Type::U32, 3)?, b.variable(zero)?);
    for index in [zero, one, b.u32(2)] {
        b.set_element(sums, index, zero)?;
    }
    // Adds each odd number up to `id` to the sum for its remainder by 3.
    let counting = b.begin_loop()?;
    let before = b.get(count)?;
    let n = b.apply(Op::Add, &[before, one])?;
    b.set(count, n)?;
    let (is_done, bit) = (b.apply(Op::Greater, &[n, id])?, b.apply(Op::And, &[n, one])?);
    let is_even = b.apply(Op::Equal, &[bit, zero])?;
    b.begin_if(is_done)?;
    b.break_from(counting)?;
    b.begin_else()?;
    b.begin_if(is_even)?;
    b.continue_loop(counting)?;
    b.end()?;
    b.end()?;
    let index = b.apply(Op::Rem, &[n, three])?;
    let sum = b.get_element(sums, index)?;
    let sum = b.apply(Op::Add, &[sum, n])?;
    b.set_element(sums, index, sum)?;
    b.end()?;

    let (own, chosen) = (b.apply(Op::Mul, &[id, four])?, b.load(push, four, Type::U32)?);
    let sum = b.get_element(sums, chosen)?;
    b.store(shared, own, sum)?;
    b.store(unused, four, last)?;
    b.barrier()?;
    let mirrored = b.apply(Op::Sub, &[last, id])?;
    let mirrored = b.apply(Op::Mul, &[mirrored, four])?;
    let (other, size) = (b.load(shared, mirrored, Type::U32)?, b.size(out)?);
    b.store(out, own, other)?;
    let is_late = b.apply(Op::Greater, &[id, three])?;
    b.begin_if(is_late)?;
    b.exit()?;
    b.end()?;
    let end = b.apply(Op::Sub, &[size, four])?;
    b.atomic(Atomic::Add, out, end, id)?;
    let module = b.finish()?;

    let sums = (0..128u32).rev().map(|id| (1..=id).filter(|n| n % 2 == 1 && n % 3 == 2).sum());
    let expected: Vec<u32> = sums.chain([6]).collect();
    for target in generations() {
        let step = json!({"dispatch": {"shader": "first", "groups": [1, 1, 1], "push_constants": {"u32": [0, 2]},
                                       "bindings": [{"binding": 1, "storage_buffer": "out"}]}});
        let shader = compile(&module, &verified(target))?;
        assert_eq!(try_run(target, json!({"buffers": {"out": {"zeros": 516}}}), step, &[&shader]).unwrap(), expected);
        assert_eq!(compile(&module.to_string(), &verified(target))?.info(), shader.info());
    }
    Ok(())
}

fn plain_vertex_shader() -> Result<Module> {
    let mut b = Builder::vertex();
    let (corner, instance) = (b.attribute(0, Type::VEC4)?, b.builtin(Builtin::InstanceIndex)?);
    b.output(Output::Position, corner)?;
    b.output(Output::Location(0), corner)?;
    b.output(Output::Location(1), instance)?;
    b.finish()
}

/// Checks on each generation what `fragment` leaves behind [`plain_vertex_shader`].
fn assert_draws(draw: &Draw, fragment: &Module, expected: &[u32]) -> Result<()> {
    let vertex = plain_vertex_shader()?;
    for target in generations() {
        let options = verified(target);
        assert_eq!(draw.run(target, &compile(&vertex, &options)?, &compile(fragment, &options)?), expected, "{target}");
    }
    Ok(())
}

#[test]
fn outputs_follow_control_flow() -> Result<()> {
    let mut b = Builder::fragment();
    let (point, zero) = (b.varying(0, Type::VEC2, Interpolation::Perspective)?, b.f32(0.0));
    let (instance, window) = (b.varying(1, Type::U32, Interpolation::Flat)?, b.builtin(Builtin::FragCoord)?);
    let (instance, slope) = (b.convert(instance, Scalar::F32)?, b.apply(Op::DerivativeY, &[point])?);
    let is_past = b.apply(Op::Greater, &[point, zero])?;
    let [is_right, is_low] = [b.swizzle(is_past, &[0])?, b.swizzle(is_past, &[1])?];
    b.output(Output::Location(0), window)?;
    b.begin_if(is_low)?;
    b.begin_if(is_right)?;
    b.discard()?;
    b.end()?;
    b.exit()?;
    b.end()?;
    let color = b.construct(Type::VEC4, &[slope, instance, instance])?;
    b.output(Output::Location(0), color)?;
    let (fragment, mut draw) = (b.finish()?, Draw::new(FLOATS));
    draw.step["first_instance"] = json!(5);
    let expected = bits([[0.0, 1.0, 5.0, 5.0], [0.0, 1.0, 5.0, 5.0], [0.5, 1.5, 0.0, 1.0], [0.0; 4]].concat());
    assert_draws(&draw, &fragment, &expected)
}

#[test]
fn images_are_sampled_fetched_and_written() -> Result<()> {
    let mut b = Builder::fragment();
    let (image, sampler) = (b.sampled_image(Slot::new(0, 0), Shape::D2, Scalar::F32)?, b.sampler(Slot::new(0, 0))?);
    let (index, pair) = (b.u32(1), Type::vector(Scalar::I32, 2).unwrap());
    let (shadow, out) = (b.sampler(Slot::new(0, 1).element(index, 2))?, b.storage_buffer(Slot::new(0, 2))?);
    let scratch = b.storage_image(Slot::new(0, 3), Shape::D1, Scalar::F32)?;
    let [zero, quarter, half, one] = [0.0, 0.25, 0.5, 1.0].map(|number| b.f32(number));
    let [corner, middle, steep] = [quarter, half, one].map(|number| b.construct(Type::VEC2, &[number]).unwrap());
    let step = b.i32(1);
    let step = b.construct(pair, &[step])?;
    let texel = b.load_texel(image, step, None)?;
    b.store_texel(scratch, index, texel)?;
    let size = b.image_size(image, Some(index))?;
    let results = [
        (b.sample(image, sampler, corner, Sampling::implicit())?, &[0.125][..]),
        (b.sample(image, sampler, corner, Sampling::bias(zero).offset(step))?, &[0.75]),
        (b.sample(image, sampler, corner, Sampling::level(one))?, &[9.0]),
        (b.sample(image, sampler, corner, Sampling::gradients(steep, steep))?, &[9.0]),
        (b.sample(image, sampler, middle, Sampling::gather(0))?, &[0.5, 0.75, 0.25, 0.125]),
        (b.sample(image, shadow, corner, Sampling::level(zero).compare(half))?, &[1.0]),
        (b.load_texel(scratch, index, None)?, &[0.75]),
        (b.convert(size, Scalar::F32)?, &[1.0, 1.0]),
    ];
    let mut expected = Vec::new();
    for (value, numbers) in results {
        let (value, offset) = (b.swizzle(value, &[0, 1, 2, 3][..numbers.len()])?, b.u32(4 * expected.len() as u32));
        b.store(out, offset, value)?;
        expected.extend(bits(numbers.iter().copied()));
    }
    let (fragment, mut draw) = (b.finish()?, Draw::new(FLOATS));
    draw.job["buffers"]["out"] = json!({"zeros": 4 * expected.len()});
    draw.job["samplers"] = json!({"plain": {}, "shadow": {"compare": "greater"}});
    draw.job["images"] = json!({
        "frame": {"format": FLOATS, "size": [1, 1]},
        "scratch": {"format": "r32_sfloat", "kind": "1d", "size": [2]},
        "image": {"format": "r32_sfloat", "size": [2, 2], "levels": 2, "data": {"f32": [0.125, 0.25, 0.5, 0.75, 9]}},
    });
    draw.step["color"] = json!(["frame"]);
    draw.step["bindings"] = json!([
        {"binding": 0, "combined_image_sampler": {"image": "image", "sampler": "plain"}},
        {"binding": 1, "element": 1, "sampler": "shadow"},
        {"binding": 2, "storage_buffer": "out"},
        {"binding": 3, "storage_image": "scratch"},
    ]);
    assert_draws(&draw, &fragment, &expected)
}

#[test]
fn names_and_places_reach_the_listings() -> Result<()> {
    let mut b = Builder::fragment();
    let x = b.varying(0, Type::F32, Interpolation::Linear)?;
    b.set_location("wave.fx", 12, 3);
    let root = b.apply(Op::Sqrt, &[x])?;
    b.set_name(root, "height")?;
    b.output(Output::Depth, root)?;
    let (module, mut options) = (b.finish()?, verified(generations()[3]));
    assert!(module.to_string().contains("%height"), "{module}");
    options.debug_info = true;
    let assembly = gcnc::Compiler::new().list(&module, &options, Listing::Assembly)?;
    assert!(assembly.contains("wave.fx") && assembly.contains("12"), "{assembly}");
    Ok(())
}

#[test]
fn floats_change_atomically() -> Result<()> {
    let mut b = Builder::compute([64, 1, 1])?;
    let (id, out) = (b.builtin(Builtin::LocalIndex)?, b.storage_buffer(Slot::new(0, 0))?);
    let (x, two) = (b.convert(id, Scalar::F32)?, b.f32(2.0));
    for (how, offset, value) in
        [(Atomic::Add, 0, x), (Atomic::Min, 4, x), (Atomic::Max, 8, x), (Atomic::Exchange, 12, two)]
    {
        let offset = b.u32(offset);
        b.atomic(how, out, offset, value)?;
    }
    let module = b.finish()?;
    for target in generations() {
        let step = json!({"dispatch": {"shader": "first", "groups": [1, 1, 1], "bindings": [{"binding": 0, "storage_buffer": "out"}]}});
        let shader = compile(&module.to_string(), &verified(target))?;
        let found = try_run(target, json!({"buffers": {"out": {"f32": [1, 1, 1, 1]}}}), step, &[&shader]).unwrap();
        assert_eq!(found, bits([2017.0, 0.0, 63.0, 2.0]));
    }
    Ok(())
}
