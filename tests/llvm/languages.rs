//! The languages that the `gcnc` command reads through glslang, slangc and spirv-as.

use crate::command::{Folder, run_manual, windows};

/// A shader, its language, and the flags that choose its compiler.
const SHADERS: [(&str, &str, &str); 5] = [
    ("scale.comp", "glsl", ""),
    ("scale.comp.hlsl", "hlsl", "--hlsl slangc"),
    ("scale.comp.hlsl", "hlsl", "--hlsl glslang"),
    ("scale.slang", "slang", ""),
    ("scale.spvasm", "spvasm", ""),
];

#[test]
fn the_manual_is_true() {
    assert!(run_manual(true) >= 3);
}

#[test]
fn each_language_runs_also_as_windows_saves_it() {
    for (shader, _, flags) in SHADERS {
        let folder = Folder::new();
        assert_eq!(folder.scaled(shader, flags), [2.0, 4.0, 6.0, 8.0], "{shader}");
        folder.write(shader, windows(&folder.text(shader)));
        assert_eq!(folder.scaled(shader, &format!("{flags} --constant factor=3")), [3.0, 6.0, 9.0, 12.0], "{shader}");
    }
}

#[test]
fn each_language_comes_through_standard_input() {
    let folder = Folder::new();
    for (shader, language, flags) in SHADERS {
        folder.write("piped", windows(&folder.text(shader)));
        let piped = folder.ok(&format!("compile - --language {language} --stage compute --emit asm {flags} < piped"));
        assert_eq!(piped, folder.ok(&format!("compile {shader} --emit asm {flags}")));
    }
}

#[test]
fn macros_and_includes_reach_the_preprocessor() {
    let folder = Folder::new();
    let includes = "#version 450\n#include \"bias.glsl\"";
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
    folder.write("bad.comp.hlsl", "[numthreads(1, 1, 1)]\nvoid main() { a = 1; }\n");
    folder.refuses(
        "compile bad.comp.hlsl --hlsl slangc",
        "bad.comp.hlsl: slangc: bad.comp.hlsl:2: undefined identifier 'a'",
    );
    for compiler in ["slangc", "glslang"] {
        let line = format!("compile scale.comp.hlsl --entry other --hlsl {compiler}");
        folder.refuses(&line, "scale.comp.hlsl: the entry point was not found");
    }
}

#[test]
fn a_message_of_several_lines_is_kept_whole() {
    let folder = Folder::new();
    folder.write("a.comp", "#version 450\nvoid main() { float a = float(1.0hf); }\n");
    let message = folder.run("compile a.comp").stderr;
    assert!(message.contains("include: GL_AMD_gpu_shader_half_float, ") && message.lines().count() == 1, "{message}");
}

#[test]
fn every_command_passes_on_a_compilers_warnings() {
    let folder = Folder::new();
    folder.write("a.comp", folder.text("scale.comp").replace("450", "450\n#extension GL_none : warn"));
    folder.write("a.comp.hlsl", folder.text("scale.comp.hlsl").replace("data[i] *=", "int cut = 1.5; data[cut] *="));
    for (shader, warning) in [("a.comp", "glslang: a.comp:2: "), ("a.comp.hlsl", "slangc: a.comp.hlsl:6: implicit")] {
        folder.write("job.json", folder.text("scale.json").replace("scale.wgsl", shader));
        let lines = ["compile", "stats", "report"].map(|command| format!("{command} {shader}"));
        for line in lines.iter().map(String::as_str).chain(["run job.json --out out"]) {
            let done = folder.run(&format!("{line} --hlsl slangc"));
            assert_eq!(done.status, Some(0), "{done:?}");
            assert!(done.stderr.starts_with(&format!("gcnc: warning: {shader}: {warning}")), "{line}: {done:?}");
        }
    }
}

#[test]
fn a_folder_leaves_out_the_modules_of_slang() {
    let folder = Folder::new();
    folder.write("all/factors.slang", "public static const float factor = 5.0;");
    let shader = folder.text("scale.slang");
    folder.write("all/scale.slang", format!("import factors;\n{}", shader.split_once('\n').unwrap().1));
    assert_eq!(folder.ok("stats all --json").lines().count(), 1);
    assert_eq!(folder.scaled("all/scale.slang", ""), [5.0, 10.0, 15.0, 20.0]);
}

#[test]
fn a_report_has_the_text_of_glsl_and_hlsl() {
    let folder = Folder::new();
    for flags in ["", "--glslang -gVS"] {
        let page = folder.ok(&format!("report scale.comp -o - {flags}"));
        assert!(page.contains("scale.comp:10</small> data[gl_LocalInvocationIndex] *= factor;"), "{flags}");
    }
    for compiler in ["slangc", "glslang"] {
        let page = folder.ok(&format!("report scale.comp.hlsl -o - --hlsl {compiler}"));
        assert!(page.contains("scale.comp.hlsl:6</small> data[i] *= factor;"), "{compiler}");
    }
}
