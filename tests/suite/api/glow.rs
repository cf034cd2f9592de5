//! The example language.

#[path = "../../../examples/glow/language.rs"]
mod language;
#[path = "../../../examples/glow/render.rs"]
mod render;
#[path = "../../../examples/glow/tokens.rs"]
mod tokens;

use {language::build, render::render};

#[test]
fn a_program_draws_what_it_says() {
    let program = "
        fn steps(limit) -> float {
            let n = 0;
            let odd = 0;
            while 1 < 2 {
                n = n + 1;
                if n > limit { return odd; } else if n % 2 == 0 { continue; }
                odd = odd + 1;
            }
        }
        fn main(p) -> vec3 {
            let color = vec3(0);
            color.br = vec2(steps(8 + 6 * p.x), 4 + 4 * p.y); # 5 or 11 rounds
            return color / 255;
        }";
    let pixels = render(&build("test", program).unwrap(), 2, "pixels").unwrap();
    assert_eq!(pixels, [[2, 0, 3, 255], [2, 0, 6, 255], [6, 0, 3, 255], [6, 0, 6, 255]].concat());
}

#[test]
fn the_scene_has_a_blue_sky_and_is_the_same_with_crlf() {
    let text = include_str!("../../../examples/glow/pearls.glow");
    let module = build("pearls", text).unwrap();
    assert_eq!(
        build("pearls", &format!("\u{FEFF}{}", text.replace('\n', "\r\n"))).unwrap().to_string(),
        module.to_string()
    );
    let pixels = render(&module, 16, "pixels").unwrap();
    assert!(pixels[2] > pixels[1] && pixels[1] > pixels[0] && pixels[0] > 100, "{:?}", &pixels[..4]);
}

#[test]
fn mistakes_are_placed() {
    let error = |body: &str| build("a.glow", &format!("fn main(p) -> vec3 {{\n{body}\n}}")).unwrap_err().to_string();
    assert_eq!(error("return p + vec3(1);"), "a.glow:2:10: `add` does not take (vec2<f32>, vec3<f32>)");
    assert_eq!(error("return p.xyz;"), "a.glow:2:10: vec2<f32> has no component 2");
    assert_eq!(error("return main(p);"), "a.glow:2:8: no function `main` comes before this");
    assert!(error(&format!("return {}", "(".repeat(500))).ends_with("this nests too deep"));
}
