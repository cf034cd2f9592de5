//! Constant expressions.

use super::{DATA, check_values, dispatch};

#[test]
fn a_zero_vector_has_all_its_components() {
    let declarations = "alias Pair = Two; alias Two = vec2<u32>; alias Four = vec4u;
        struct Parts { pair: vec2u, flags: vec2<bool> }
        const corner = vec4(vec2u(), 5u, 6u); const none = Parts();";
    let cases = [
        ("corner.y", 0),
        ("corner.z", 5),
        ("corner[3]", 6),
        ("corner.zx.x", 5),
        ("vec3(vec2(), 5).y", 0),
        ("vec4<u32>(1, vec2<u32>(), 6,).z", 0),
        ("Four(Pair(), 5, 6).z", 5),
        ("vec4(vec3(vec2u(), 5), 6).z", 5),
        ("u32(vec3(mat2x2f()[1], 5).y)", 0),
        ("vec4(none.pair, 5, 6).z", 5),
        ("vec3(array<vec2u, 2>()[1], 5).y", 0),
        ("u32(vec3(none.flags, true).y)", 0),
        ("u32(vec3(vec2<bool>(), true).y)", 0),
        ("vec4(vec2(u32()), 5, 6).z", 5),
    ];
    check_values(declarations, &[], &cases);
}

#[test]
fn a_vector_within_a_vector_has_all_its_components() {
    let cases = [
        ("select(vec4(1u, 2, 3, 4), vec4(vec2(5u, 6), 7, 8), vec4(true, false, false, false)).y", 2),
        ("select(vec3(vec2(1u), 2), vec3(3u), vec3(vec2(true), false)).z", 2),
        ("u32((mat2x3f(vec3(vec2(1, 2), 3), vec3(4, vec2(5, 6))) * vec2f(1, 10)).z)", 63),
        ("u32((vec3f(1, 10, 100) * mat2x3f(vec3(vec2(1, 2), 3), vec3(4, vec2(5, 6)))).y)", 654),
    ];
    check_values("", &[], &cases);
}

#[test]
fn overrides_fold_vectors_alike() {
    let body = "let zero = vec2u(); data[0] = vec4(zero, five, 6).z; data[1] = vec3(vec2u(), five).y;";
    assert_eq!(dispatch(&format!("{DATA} override five = 5u;"), body, &[9, 9]), [5, 0]);
}

#[test]
fn a_name_of_the_shaders_own_is_no_vector() {
    check_values(
        "fn vec2u() -> u32 { return 4; } fn vec3(a: u32, b: u32) -> u32 { return a + b; }",
        &[],
        &[("vec3(vec2u(), 1)", 5)],
    );
}

#[test]
fn a_negative_abstract_integer_has_the_bits_of_an_i32() {
    let cases = [
        ("bitcast<u32>(-8)", 0xFFFF_FFF8),
        ("bitcast<u32>(-0x80000000)", 1 << 31),
        ("bitcast<u32>(below - 1,)", 0xFFFF_FFFC),
        ("bitcast<vec3<u32>>(vec3(vec2(1, -2), 3)).y", 0xFFFF_FFFE),
        ("bitcast<u32>(0xFFFFFFFF)", u32::MAX),
        ("bitcast<u32>(-2f)", 0xC000_0000),
    ];
    check_values("const below = -3;", &[], &cases);
    check_values("", &[], &[("bitcast<u32>(-1)", u32::MAX); 100]);
}

#[test]
fn functions_of_abstract_floats_compile() {
    let cases = [("u32(mix(2.0, 4.0, 0.5))", 3), ("u32(32 * smoothstep(1, 0, 0.25))", 27)];
    check_values("enable f16;", &[], &cases);
    check_values("", &[], &cases);
    let body =
        "let blend = mix(vec2(0, low), vec2(high), 0.5); data[0] = u32(blend.y * determinant(mat2x2(3, 1, 1, 2)));";
    assert_eq!(dispatch(&format!("{DATA} const low = 2.0; const high = 4.0;"), body, &[0]), [15]);
}

#[test]
fn a_let_is_no_constant_expression() {
    let start = "let all = &data; let same = all; let zero = 0u; let far = 33u; let top = 0x80000001u;";
    for (expression, expected) in
        [("3 / zero", 3), ("3u << far", 6), ("array(1u, 2)[far]", 2), ("top << one", 2), ("one % zero", 0)]
    {
        let body = format!("{start} same[0] = {expression};");
        assert_eq!(dispatch(&format!("{DATA} override one = 1u;"), &body, &[9]), [expected], "{expression}");
    }
}
