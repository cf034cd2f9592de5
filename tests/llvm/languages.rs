//! The languages that the `gcnc` command reads through glslang and spirv-as.

use crate::command::{Folder, run_manual, windows};

const SHADERS: [&str; 3] = ["scale.comp", "scale.comp.hlsl", "scale.spvasm"];

#[test]
fn the_manual_is_true() {
    assert!(run_manual(true) >= 3);
}

#[test]
fn each_language_runs_also_as_windows_saves_it() {
    let folder = Folder::new();
    for shader in SHADERS {
        assert_eq!(folder.scaled(shader, ""), [2.0, 4.0, 6.0, 8.0], "{shader}");
        folder.write(shader, windows(&folder.text(shader)));
        assert_eq!(folder.scaled(shader, "--constant factor=3"), [3.0, 6.0, 9.0, 12.0], "{shader}");
    }
}

#[test]
fn each_language_comes_through_standard_input() {
    let folder = Folder::new();
    for (shader, language) in SHADERS.into_iter().zip(["glsl", "hlsl", "spvasm"]) {
        folder.write("piped", windows(&folder.text(shader)));
        let piped = folder.ok(&format!("compile - --language {language} --stage compute --emit asm < piped"));
        assert_eq!(piped, folder.ok(&format!("compile {shader} --emit asm")));
    }
}

#[test]
fn macros_and_includes_reach_the_preprocessor() {
    let folder = Folder::new();
    let includes = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"bias.glsl\"";
    let shader = folder.text("scale.comp").replace("#version 450", includes).replace("*= factor", "+= BIAS");
    folder.write("biased.comp", shader);
    folder.write("headers/bias.glsl", "#define BIAS 10.0\n");
    assert_eq!(folder.scaled("biased.comp", "-I headers -D GROUP=2"), [11.0, 12.0, 3.0, 4.0]);
    assert_eq!(folder.scaled("biased.comp", "--glslang -Iheaders"), [11.0, 12.0, 13.0, 14.0]);
}

#[test]
fn a_tools_complaint_is_one_message() {
    let folder = Folder::new();
    folder.write("bad.frag", "#version 450\nvoid main() { a = b; }\n");
    folder.refuses("compile bad.frag", "bad.frag: glslang: bad.frag:2: 'a' : undeclared identifier");
    folder.write("bad.spvasm", "OpCapability Shader\nOpCapability Shade\n");
    folder.refuses("compile bad.spvasm", "bad.spvasm: spirv-as: 2: 14: Invalid capability");
    folder.refuses("compile scale.comp.hlsl --entry other", "scale.comp.hlsl: the entry point was not found");
}

#[test]
fn a_report_has_the_text_of_glsl_and_hlsl() {
    let folder = Folder::new();
    for flags in ["", "--glslang -gVS"] {
        let page = folder.ok(&format!("report scale.comp -o - {flags}"));
        assert!(page.contains("scale.comp:10</small> data[gl_LocalInvocationIndex] *= factor;"), "{flags}");
    }
    assert!(folder.ok("report scale.comp.hlsl -o -").contains("scale.comp.hlsl:6</small> data[i] *= factor;"));
}
