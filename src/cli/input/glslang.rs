//! GLSL, and on request HLSL, through `glslang`.

use super::tools::{Diagnostic, NO_ENTRY_POINT, Tool, Translation, TranslationRequest, joined};
use crate::failure::Cause;
use crate::files;
use std::ffi::OsString;

const GLSLANG: Tool = Tool {
    names: &["glslang", "glslangValidator"],
    advice: "it is in the Vulkan SDK, and in Debian's glslang-tools",
    output_flag: "-o",
    diagnostics,
};

const FOR_VULKAN: [&str; 6] =
    ["-V", "--quiet", "--target-env", "vulkan1.2", "--auto-map-bindings", "--auto-map-locations"];
const INCLUDE_EXTENSIONS: [&str; 2] = ["GL_GOOGLE_include_directive", "GL_ARB_shading_language_include"];
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub fn glsl(request: TranslationRequest<'_>) -> Result<Translation, Cause> {
    translate(request, &[], with_include_extension(request.text))
}

pub fn hlsl(request: TranslationRequest<'_>) -> Result<Translation, Cause> {
    // The last flag keeps the semantics, by which varyings are matched.
    let words = ["-D", "-e", request.entry(), "--hlsl-dx-position-w", "-fhlsl_functionality1"];
    translate(request, &words, None).map_err(|cause| match cause.to_string() {
        text if text.starts_with("glslang: ") => {
            format!("{text} (glslang lacks most of Shader Model 6; `--hlsl dxc` and `--hlsl slangc` have it)").into()
        }
        _ => cause,
    })
}

/// GLSL with its macros expanded and its includes in place.
pub fn preprocess(request: TranslationRequest<'_>) -> Result<String, Cause> {
    // glslang defines this itself only when it compiles.
    let mut arguments = Vec::from(["-E", "-DVULKAN=100"].map(OsString::from));
    let is_for_preprocessor = |flag: &&String| ["-D", "-U", "-I", "-P"].iter().any(|start| flag.starts_with(start));
    arguments.extend(request.flags.glslang.iter().filter(is_for_preprocessor).map(OsString::from));
    // Its status is of no use: it knows no Vulkan here, and so complains of valid text.
    let output = with_input(request, with_include_extension(request.text), arguments, |arguments, input| {
        GLSLANG.run(arguments, input)
    })?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// GLSL that includes a file without asking for an extension, made to ask. glslc has it on from the start.
fn with_include_extension(text: &[u8]) -> Option<String> {
    let text = files::text(text).ok().filter(|text| !INCLUDE_EXTENSIONS.iter().any(|name| text.contains(name)))?;
    let is = |line: &str, directive| {
        line.trim_start().strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with(directive))
    };
    let mut lines: Vec<&str> = text.lines().collect();
    let next = lines.iter().position(|line| is(line, "version"))? + 1;
    let request = format!("#extension {} : enable\n#line {}", INCLUDE_EXTENSIONS[0], next + 1);
    lines.insert(next, &request);
    lines.iter().any(|line| is(line, "include")).then(|| lines.join("\n") + "\n")
}

fn translate(
    request: TranslationRequest<'_>,
    language: &[&str],
    changed: Option<String>,
) -> Result<Translation, Cause> {
    let mut words = [&FOR_VULKAN, language].concat();
    words.extend(request.options.debug_info.then_some("-g"));
    words.extend(request.flags.glslang.iter().map(String::as_str));
    with_input(request, changed, words.into_iter().map(OsString::from).collect(), |all, input| {
        GLSLANG.translate(all, input)
    })
}

/// Calls `run` with all the arguments, and with the text for standard input. A `changed` text stands for the file.
fn with_input<T>(
    request: TranslationRequest<'_>,
    changed: Option<String>,
    mut arguments: Vec<OsString>,
    run: impl Fn(&[OsString], &str) -> Result<T, Cause>,
) -> Result<T, Cause> {
    arguments.extend(request.preprocessor_arguments().chain(["-S".into(), request.stage()?.into()]));
    if let Some(file) = request.file() {
        if changed.is_none() {
            let result = run(&[&arguments[..], &[file.into()]].concat(), "");
            // Older releases stumble over a byte-order mark.
            if result.is_ok() || !request.text.starts_with(BYTE_ORDER_MARK) {
                return result;
            }
        }
        arguments.push(joined("-I", request.folder()));
    }
    arguments.insert(0, "--stdin".into());
    run(&arguments, changed.as_deref().map_or_else(|| files::text(request.text), Ok)?)
}

/// A message starts with its severity. It goes on in the next lines if it ends with a colon.
fn diagnostics(log: &str) -> Vec<Diagnostic> {
    let (mut found, mut goes_on) = (Vec::<Diagnostic>::new(), false);
    for line in log.lines().map(str::trim) {
        match (line.split_once(": "), found.last_mut()) {
            // Some releases only warn of this, and make an empty shader.
            _ if line.contains("Entry point not found") => {
                found.push(Diagnostic { is_error: true, text: NO_ENTRY_POINT.to_owned() });
            }
            (Some((severity @ ("ERROR" | "error" | "WARNING" | "warning"), text)), _) => {
                found.push(Diagnostic { is_error: severity.eq_ignore_ascii_case("error"), text: text.to_owned() });
                goes_on = text.ends_with(':');
            }
            (_, Some(last)) if goes_on && !line.is_empty() => {
                last.text += if last.text.ends_with(':') { " " } else { ", " };
                last.text += line;
            }
            _ => goes_on = false,
        }
    }
    found
}
