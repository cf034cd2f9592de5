//! GLSL and HLSL through `glslang`, and SPIR-V assembly through `spirv-as`.

use super::{Language, stage_in_name};
use crate::arguments::Common;
use crate::failure::Cause;
use crate::files;
use gcnc::{Options, Stage};
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub fn glslang(
    path: &Path,
    text: &[u8],
    language: Language,
    flags: &Common,
    options: &Options,
) -> Result<Vec<u8>, Cause> {
    // Comments may be in any encoding that ASCII is part of.
    if text.contains(&0) {
        return Err("the text is not UTF-8".into());
    }
    let wanted = options.stage.map(|stage| match stage {
        Stage::Vertex => "vert",
        Stage::Fragment => "frag",
        _ => "comp",
    });
    let stage = stage_in_name(path).or(wanted).ok_or("the name does not tell the shader's stage; give --stage")?;
    let mut command = Command::new("glslang");
    command.args(["-V", "--quiet", "--target-env", "vulkan1.2", "--auto-map-bindings", "--auto-map-locations"]);
    if language == Language::Hlsl {
        command.args(["-D", "-e", options.entry.as_deref().unwrap_or("main")]);
    }
    command.args(options.debug_info.then_some("-g"));
    command.args(flags.defines.iter().flat_map(|define| ["--define-macro", define]));
    for folder in &flags.include_folders {
        command.arg(OsString::from_iter(["-I".as_ref(), folder.as_os_str()]));
    }
    command.args(&flags.glslang);
    // Given the file's own name, glslang finds what it includes, and puts that name in the line table.
    if path.is_file() && !files::is_standard_stream(path) {
        let looks_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        command.args(["-S", stage]).arg(Path::new(if looks_like_a_flag { "." } else { "" }).join(path));
    } else {
        command.args(["--stdin", "-S", stage]).stdin(piped(files::text(text)?)?);
    }
    translate(command, "glslang-tools")
}

pub fn assemble(text: &str) -> Result<Vec<u8>, Cause> {
    let mut command = Command::new("spirv-as");
    command.args(["--preserve-numeric-ids", "-"]).stdin(piped(text)?);
    translate(command, "spirv-tools")
}

/// A file, unlike a pipe, cannot fill up while the tool waits for its own output to be read.
fn piped(text: &str) -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}

/// Runs a tool, and returns the SPIR-V that it writes.
fn translate(mut command: Command, package: &str) -> Result<Vec<u8>, Cause> {
    let (tool, folder) = (command.get_program().display().to_string(), tempfile::tempdir()?);
    let spirv = folder.path().join("shader.spv");
    let output = command.arg("-o").arg(&spirv).output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            format!("this language needs `{tool}` on the PATH; it is in the Vulkan SDK, and in Debian's {package}")
        }
        _ => format!("cannot run {tool}: {error}"),
    })?;
    let log = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    // Later errors mostly follow from the first.
    let first_error = log.lines().find_map(|line| line.strip_prefix("ERROR: ").or(line.strip_prefix("error: ")));
    // Some releases of glslang only warn of this, and make an empty shader.
    if first_error.unwrap_or(&log).contains("Entry point not found") {
        return Err("the entry point was not found; name its function with --entry".into());
    }
    if output.status.success() {
        return Ok(files::read(&spirv).map_err(|cause| format!("{tool} wrote no SPIR-V: {cause}"))?);
    }
    let cause = first_error.or(log.lines().next()).map_or(output.status.to_string(), |line| line.trim().to_owned());
    Err(format!("{tool}: {cause}").into())
}
