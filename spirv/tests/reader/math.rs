//! Arithmetic, against the host's.

use crate::{assemble, check, compute, read_with, shader};
use gcnc_ir::Op;
use gcnc_spirv::ReadOptions;

/// The outputs that a shader folds to, given two floats as specialisation constants `%x` and `%y`.
fn folded(bytes: &[u8], [x, y]: [f32; 2]) -> Vec<f32> {
    let specialization = [(0, x.to_bits().into()), (1, y.to_bits().into())];
    let module = read_with(bytes, &ReadOptions { specialization: &specialization, ..Default::default() }).unwrap();
    let function = module.entry();
    let outputs = function.instructions().filter(|&value| matches!(function.op(value), Op::Output(_)));
    outputs.map(|output| f32::from_bits(function.constant(function.operand(output, 0)).unwrap() as u32)).collect()
}

/// A shader that outputs `%result`, of type `ty`.
fn outputting(ty: &str, body: &str) -> Vec<u8> {
    let declarations = format!(
        "%x = SpecConstant %f 0; Decorate %x SpecId 0; %y = SpecConstant %f 0; Decorate %y SpecId 1
         %m2 = TypeMatrix %f2 2; %m3 = TypeMatrix %f3 3; %m4 = TypeMatrix %f4 4
         %p = TypePointer Output {ty}; %out = Variable %p Output; Decorate %out Location 0"
    );
    assemble(&shader("Vertex", "%out", &declarations, &format!("{body}; Store %out %result")))
}

/// Vulkan allows the inverse trigonometric functions 4096 units in the last place; this is the least that can be.
const RELATIVE_ERROR: f64 = 4096.0 / (1 << 24) as f64;

#[test]
fn transcendental_functions_are_precise_enough() {
    type Case = (&'static str, fn(f64) -> f64, f32, f32);
    let cases: [Case; 14] = [
        ("Sin", f64::sin, -3.0, 3.0),
        ("Cos", f64::cos, -3.0, 3.0),
        ("Tan", f64::tan, -1.5, 1.5),
        ("Asin", f64::asin, -1.0, 1.0),
        ("Acos", f64::acos, -1.0, 1.0),
        ("Atan", f64::atan, -8.0, 8.0),
        ("Sinh", f64::sinh, -8.0, 8.0),
        ("Cosh", f64::cosh, -8.0, 8.0),
        ("Tanh", f64::tanh, -30.0, 100.0),
        ("Asinh", f64::asinh, -50.0, 50.0),
        ("Acosh", f64::acosh, 1.0, 50.0),
        ("Atanh", f64::atanh, -0.99, 0.99),
        ("Exp", f64::exp, -20.0, 20.0),
        ("Log", f64::ln, 0.01, 50.0),
    ];
    for (name, exact, low, high) in cases {
        let bytes = outputting("%f", &format!("%result = ExtInst %f %glsl {name} %x"));
        for x in (0..=256).map(|step| low + (high - low) * step as f32 / 256.0) {
            let (found, exact) = (f64::from(folded(&bytes, [x, 0.0])[0]), exact(x.into()));
            assert!((found - exact).abs() <= RELATIVE_ERROR * exact.abs(), "{name}({x}) is {exact}, not {found}");
        }
    }
}

#[test]
fn atan2_knows_every_quadrant() {
    let bytes = outputting("%f", "%result = ExtInst %f %glsl Atan2 %y %x");
    let numbers = [f32::NEG_INFINITY, -1e9, -3.0, -1.0, -0.25, 0.0, 1e-9, 0.5, 1.0, 7.0, f32::INFINITY];
    for point in numbers.into_iter().flat_map(|x| numbers.map(|y| [x, y])).filter(|&point| point != [0.0; 2]) {
        let (found, exact) = (folded(&bytes, point)[0], point[1].atan2(point[0]));
        assert!(f64::from(found - exact).abs() <= RELATIVE_ERROR * f64::from(exact.abs()), "{point:?} gives {found}");
    }
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    let numbers = [[2, 1, 0, 5], [-1, 3, 4, 2], [7, 0, 1, -3], [1, 6, -2, 4]];
    for size in 2..=4 {
        let column = |index: usize| {
            let components: String = numbers[index][..size].iter().map(|number| format!(" #{number}.0")).collect();
            format!("%c{index} = CompositeConstruct %f{size}{components};")
        };
        let body = format!(
            "{} %m = CompositeConstruct %m{size} {}; %inverse = ExtInst %m{size} %glsl MatrixInverse %m
             %result = MatrixTimesMatrix %m{size} %m %inverse",
            (0..size).map(column).collect::<String>(),
            ["%c0", "%c1", "%c2", "%c3"][..size].join(" ")
        );
        let product = folded(&outputting(&format!("%m{size}"), &body), [0.0; 2]);
        assert_eq!(product.len(), size * size);
        for (index, found) in product.into_iter().enumerate() {
            assert!((found - f32::from(index % (size + 1) == 0)).abs() < 1e-5, "size {size}: {found} at {index}");
        }
    }
}

#[test]
fn vectors_and_matrices_combine_as_the_specification_says() {
    let operands = "%a = CompositeConstruct %f2 #1.0 #2.0; %b = CompositeConstruct %f2 #3.0 #5.0
        %m = CompositeConstruct %m2 %a %b; %up = CompositeConstruct %f2 #0.0 #1.0; %down = CompositeConstruct %f2 #0.0 #-1.0";
    let cases: [(&str, &[f32]); 10] = [
        ("MatrixTimesVector %f2 %m %a", &[7.0, 12.0]),
        ("VectorTimesMatrix %f2 %a %m", &[5.0, 13.0]),
        ("OuterProduct %m2 %a %b", &[3.0, 6.0, 5.0, 10.0]),
        ("Transpose %m2 %m", &[1.0, 3.0, 2.0, 5.0]),
        ("VectorShuffle %f3 %a %b 3 0 2", &[5.0, 1.0, 3.0]),
        ("ExtInst %f %glsl Determinant %m", &[-1.0]),
        ("ExtInst %f2 %glsl Reflect %b %up", &[3.0, -5.0]),
        ("ExtInst %f2 %glsl Refract %down %up #0.5", &[0.0, -1.0]),
        ("ExtInst %f2 %glsl FaceForward %a %b %up", &[-1.0, -2.0]),
        ("ExtInst %f2 %glsl UnpackHalf2x16 #3221240832", &[1.0, -2.0]),
    ];
    for (instruction, expected) in cases {
        let ty = instruction.split(' ').nth(1).unwrap();
        let bytes = outputting(ty, &format!("{operands}; %result = {instruction}"));
        assert_eq!(folded(&bytes, [0.0; 2]), expected, "{instruction}");
    }
}

#[test]
fn comparisons_treat_nan_as_their_names_say() {
    type Relation = (&'static str, fn(&f32, &f32) -> bool);
    let relations: [Relation; 6] = [
        ("Equal", f32::eq),
        ("NotEqual", f32::ne),
        ("LessThan", f32::lt),
        ("GreaterThan", f32::gt),
        ("LessThanEqual", f32::le),
        ("GreaterThanEqual", f32::ge),
    ];
    for ((name, holds), kind) in relations.into_iter().flat_map(|relation| [(relation, "Ord"), (relation, "Unord")]) {
        let bytes = outputting("%f", &format!("%c = F{kind}{name} %bool %x %y; %result = Select %f %c #1.0 #0.0"));
        for x in [0.0, 1.0, 2.0, f32::NAN] {
            let expected = if x.is_nan() { kind == "Unord" } else { holds(&x, &1.0) };
            assert_eq!(folded(&bytes, [x, 1.0]), [f32::from(expected)], "F{kind}{name} of {x} and 1");
        }
    }
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    let count = |i: u32| (2 * i).min(32);
    let mask = |i| ((1u64 << count(i)) - 1) as u32;
    let counted = |rest: &str| {
        format!("%twice = IAdd %u %i %i; %n = ExtInst %u %glsl UMin %twice #32; %at = ISub %u #32 %n; {rest}")
    };
    check("", &counted("%result = BitFieldUExtract %u #-559038737 #0 %n"), |i| 0xDEAD_BEEF & mask(i));
    check("", &counted("%result = BitFieldSExtract %u #-1 #0 %n"), |i| if i == 0 { 0 } else { !0 });
    check("", &counted("%result = BitFieldInsert %u #0 #-1 %at %n"), |i| mask(i).reverse_bits());
}

#[test]
fn packing_rounds_the_product_before_the_integer() {
    // 0.9 * 65535 is just below a half, but the nearest float is the half itself.
    let pair = "%pair = CompositeConstruct %f2 #0.9 #-2.0";
    check("", &format!("{pair}; %result = ExtInst %u %glsl PackUnorm2x16 %pair"), |_| 58982);
    check("", &format!("{pair}; %result = ExtInst %u %glsl PackSnorm2x16 %pair"), |_| 0x8001_0000 | 29490);
}

#[test]
fn packed_dot_products_saturate() {
    let body = "%high = ISub %u #2147483647 %i; %result = SDotAccSat %u #767 #1283 %high 0";
    // The bytes are (-1, 2) and (3, 5).
    check("", body, |i| (i32::MAX - i as i32).saturating_add(7) as u32);
}

#[test]
fn subgroups_vote_and_count() {
    let ballot =
        "%bit = BitwiseAnd %u %i #1; %is_odd = IEqual %bool %bit #1; %mask = GroupNonUniformBallot %u4 #3 %is_odd";
    let check_with_mask =
        |rest: &str, expected: fn(u32) -> u32| check("%u4 = TypeVector %u 4", &format!("{ballot}; {rest}"), expected);
    check_with_mask("%result = GroupNonUniformBallotBitCount %u #3 1 %mask", |i| (i % 16).div_ceil(2));
    check_with_mask("%result = GroupNonUniformBallotFindMSB %u #3 %mask", |_| 15);
    check_with_mask("%first = GroupNonUniformElect %bool #3; %result = Select %u %first #1 #0", |i| {
        (i % 16 == 0).into()
    });
    check_with_mask("%result = GroupNonUniformQuadSwap %u #3 %i #1", |i| i ^ 2);
    check_with_mask("%result = GroupNonUniformRotateKHR %u #3 %i #3 #8", |i| i & !7 | (i + 3) & 7);
}

#[test]
fn specialisation_sets_constants_and_the_size_of_the_group() {
    let declarations = "%n = SpecConstant %u 2; Decorate %n SpecId 7; %twice = SpecConstantOp %u IAdd %n %n
        %size = SpecConstantComposite %u3 %twice %n #1; Decorate %size BuiltIn WorkgroupSize";
    let bytes = assemble(&compute(declarations, "%result = CopyObject %u %n"));
    for (specialization, size) in [(&[][..], [4, 2, 1]), (&[(7, 5), (8, 1)], [10, 5, 1])] {
        assert_eq!(
            read_with(&bytes, &ReadOptions { specialization, ..Default::default() }).unwrap().workgroup_size,
            size
        );
    }
}

#[test]
fn quantizing_overflows_to_infinity_when_rounding_toward_zero() {
    let modes = "ExecutionMode %main RoundingModeRTZ 16; ExecutionMode %main SignedZeroInfNanPreserve 32";
    let body = "%n = IMul %u %i #4096; %x = ConvertUToF %f %n; %q = QuantizeToF16 %f %x; %result = Bitcast %u %q";
    check(modes, body, |i| if i < 16 { 4096.0 * i as f32 } else { f32::INFINITY }.to_bits());
}

#[test]
fn halves_are_packed_to_nearest_if_the_shader_asks() {
    let body = "%pair = CompositeConstruct %f2 #1.0009 #0.0; %result = ExtInst %u %glsl PackHalf2x16 %pair";
    check("", body, |_| 0x3C00);
    check("ExecutionMode %main RoundingModeRTE 16", body, |_| 0x3C01);
}

/// A shader that outputs `last`, given the vector `%v` and the matrix `%ab`. That is the product of `%a`, of two rows and
/// three columns, and `%b`, of three rows and two.
fn with_matrix_product(last: &str) -> Vec<u8> {
    let declarations = "%x = SpecConstant %f 0; Decorate %x SpecId 0; %y = SpecConstant %f 0; Decorate %y SpecId 1
        %m2 = TypeMatrix %f2 2; %wide = TypeMatrix %f2 3; %tall = TypeMatrix %f3 2
        %p = TypePointer Output %f2; %out = Variable %p Output; Decorate %out Location 0";
    let body = "%a0 = CompositeConstruct %f2 #1.0 #2.0; %a1 = CompositeConstruct %f2 #3.0 #4.0
        %a2 = CompositeConstruct %f2 #5.0 #6.0; %a = CompositeConstruct %wide %a0 %a1 %a2
        %b0 = CompositeConstruct %f3 #1.0 #0.0 #2.0; %b1 = CompositeConstruct %f3 #-1.0 #0.0 #0.0
        %b = CompositeConstruct %tall %b0 %b1; %ab = MatrixTimesMatrix %m2 %a %b; %v = CompositeConstruct %f2 %x %y";
    let precise = if last.contains("%exact") { "; Decorate %exact NoContraction" } else { "" };
    assemble(&shader("Vertex", "%out", &format!("{declarations}{precise}"), &format!("{body}; {last}")))
}

#[test]
fn a_vector_goes_through_the_factors_of_a_matrix_in_turn() {
    // The columns of the product are (11, 14) and (-1, -2).
    let column = with_matrix_product("%r = MatrixTimesVector %f2 %ab %v; Store %out %r");
    assert_eq!(folded(&column, [2.0, 3.0]), [19.0, 22.0]);
    let row = with_matrix_product("%r = VectorTimesMatrix %f2 %v %ab; Store %out %r");
    assert_eq!(folded(&row, [2.0, 3.0]), [64.0, -8.0]);

    // Here the two ways to group round differently.
    let exact = with_matrix_product("%exact = MatrixTimesVector %f2 %ab %v; Store %out %exact");
    let [x, y] = [0.3_f32, 3.1];
    let [as_written, regrouped] = [11.0 * x - y, (x - y) + 5.0 * (2.0 * x)];
    assert_ne!(as_written, regrouped);
    assert_eq!([&exact, &column].map(|shader| folded(shader, [x, y])[0]), [as_written, regrouped]);
}
