//! Gathers and level queries, where the hardware goes wrong unless the code works round it.

use crate::case::{Case, bits, verified, words};
use crate::loaders::{run, tampered};
use crate::shaders;
use serde_json::{Value, json};

/// The texels of a 4 by 4 image that lie round the corner at (2, 2), in the order of a gather.
const MIDDLE: [u32; 4] = [9, 10, 6, 5];

/// An image of 4 by 4 texels to a layer, each made from its index.
fn image(format: &str, kind: &str, layers: u32, texel: impl Fn(u32) -> u32) -> Value {
    let texels = Vec::from_iter((0..16 * layers).map(texel));
    json!({"format": format, "kind": kind, "size": [4, 4], "layers": layers, "data": {"u32": texels}})
}

fn with_texture(case: Case, name: &str, image: Value, sampler: Value) -> Case {
    case.resource("images", name, image)
        .resource("samplers", name, sampler)
        .bind(json!({"combined_image_sampler": {"image": name, "sampler": name}}))
}

#[test]
fn integer_gathers_take_the_texels_of_a_linear_filter() {
    let textures = [
        ("plane", image("r32_uint", "2d", 1, |index| index), json!({})),
        ("unnormalized", image("r32_uint", "2d", 1, |index| index), json!({"unnormalized": true})),
        ("bytes", image("r8g8b8a8_uint", "cube", 6, |index| index + 150), json!({})),
        ("signed", image("r8g8b8a8_sint", "cube_array", 12, |index| index << 8), json!({})),
        ("words", image("r32_uint", "cube", 6, |index| !index), json!({})),
    ];
    let on_plus_z = MIDDLE.map(|index| 4 * 16 + index);
    let signed = on_plus_z.map(|index| (6 * 16 + index) as i8 as u32);
    let expected = [MIDDLE, MIDDLE, on_plus_z.map(|index| index + 150), signed, on_plus_z.map(|index| !index)];
    // Either side of the corner, so that too small a shift and too large a one both show.
    for place in [0.4, 0.6] {
        let along = 2.0 * place - 1.0;
        let case = Case::dispatch("integer_gather.comp", [1; 3]);
        let case = textures
            .iter()
            .cloned()
            .fold(case, |case, (name, image, sampler)| with_texture(case, name, image, sampler));
        case.input(&bits([along, -along, 1.0, 1.0, place, place])).output(expected.concat()).check();
    }
}

#[test]
fn a_gather_rounds_its_place_even_with_a_nearest_filter() {
    const TRUNC_COORD: u32 = 1 << 27;
    let picture = image("r32_sfloat", "2d", 1, |index| (index as f32).to_bits());
    // A thousandth of a texel before the centre of texel (1, 1).
    let place = 1.499 / 4.0;
    let before = bits([place, place, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let after = bits([[place, place, 5.0, 0.0], MIDDLE.map(|index| index as f32)].concat());
    with_texture(Case::dispatch("gather_and_sample.comp", [1; 3]), "picture", picture.clone(), json!({}))
        .buffer(&before, after)
        .check();

    let object =
        gcnc::compile(&shaders::spirv("gather_and_sample.comp"), &verified("gfx900".parse().unwrap())).unwrap();
    let job =
        json!({"images": {"picture": picture}, "samplers": {"nearest": {}}, "buffers": {"data": {"u32": before}}});
    let bindings = json!([
        {"binding": 0, "combined_image_sampler": {"image": "picture", "sampler": "nearest"}},
        {"binding": 1, "storage_buffer": "data"},
    ]);
    let step = json!({"dispatch": {"shader": "object", "groups": [1, 1, 1], "bindings": bindings}});
    let truncated = run(job, step, tampered(object.into_object(), !TRUNC_COORD, u32::MAX)).unwrap();
    assert_eq!(words(&truncated.files["data"])[4..], bits([4.0, 5.0, 1.0, 0.0]));
}

#[test]
fn without_derivatives_the_level_of_detail_is_the_least_float() {
    // Half a texel falls on a pixel, where the coordinate changes at all.
    let case = Case::draw("screen.vert", "query_lod.frag", |_, y| {
        [[0.0, f32::MIN, 0.0, if y < 4 { f32::MIN } else { -1.0 }], [0.0, f32::MIN, 0.0, f32::MIN]]
    });
    let case = with_texture(case, "picture", image("r32_sfloat", "2d", 1, |_| 0), json!({}));
    with_texture(case, "cube", image("r32_sfloat", "cube", 6, |_| 0), json!({})).check();
}

#[test]
fn a_gather_that_the_chip_lacks_is_refused() {
    let text = include_bytes!("../files/select_gather_with_bias_and_offset.gcir");
    let compile = |chip: &str| gcnc::compile(&text[..], &verified(chip.parse().unwrap()));
    assert!(compile("gfx1030").is_ok());
    let error = compile("gfx1100").unwrap_err();
    assert_eq!(error.kind(), gcnc::ErrorKind::Unsupported, "{error}");
}
