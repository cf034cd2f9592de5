//! GLSL and HLSL through `glslang`, and SPIR-V assembly through `spirv-as`.

use super::{Language, stage_in_name};
use crate::arguments::Common;
use crate::failure::Cause;
use crate::files;
use gcnc::{Options, Stage};
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

struct Tool {
    /// Its name, and then any that it had before.
    names: &'static [&'static str],
    debian_package: &'static str,
}

const GLSLANG: Tool = Tool { names: &["glslang", "glslangValidator"], debian_package: "glslang-tools" };
const SPIRV_AS: Tool = Tool { names: &["spirv-as"], debian_package: "spirv-tools" };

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
    let mut arguments = glslang_arguments(language, flags, options);
    arguments.extend(["-S".into(), stage.into()]);
    if path.is_file() && !files::is_standard_stream(path) {
        // Given the file's own name, glslang finds what it includes, and puts that name in the line table.
        let looks_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        let path = Path::new(if looks_like_a_flag { "." } else { "" }).join(path);
        let result = GLSLANG.translate(&[&arguments[..], &[path.clone().into()]].concat(), "");
        // Older releases stumble over a byte-order mark.
        if result.is_ok() || !text.starts_with("\u{FEFF}".as_bytes()) {
            return result;
        }
        arguments.push(include(&Path::new(".").join(path.with_file_name(""))));
    }
    arguments.insert(0, "--stdin".into());
    GLSLANG.translate(&arguments, files::text(text)?)
}

fn glslang_arguments(language: Language, flags: &Common, options: &Options) -> Vec<OsString> {
    let mut words = vec!["-V", "--quiet", "--target-env", "vulkan1.2", "--auto-map-bindings", "--auto-map-locations"];
    if language == Language::Hlsl {
        words.extend(["-D", "-e", options.entry.as_deref().unwrap_or("main")]);
    }
    words.extend(options.debug_info.then_some("-g"));
    words.extend(flags.defines.iter().flat_map(|define| ["--define-macro", define]));
    words.extend(flags.glslang.iter().map(String::as_str));
    words.into_iter().map(OsString::from).chain(flags.include_folders.iter().map(|folder| include(folder))).collect()
}

fn include(folder: &Path) -> OsString {
    OsString::from_iter(["-I".as_ref(), folder.as_os_str()])
}

pub fn assemble(text: &str) -> Result<Vec<u8>, Cause> {
    SPIRV_AS.translate(&["--preserve-numeric-ids".into(), "-".into()], text)
}

/// A file, unlike a pipe, cannot fill up while the tool waits for its own output to be read.
fn piped(text: &str) -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}

impl Tool {
    fn run(&self, arguments: &[OsString], input: &str, output: &Path) -> Result<Output, Cause> {
        for name in self.names {
            match Command::new(name).args(arguments).arg("-o").arg(output).stdin(piped(input)?).output() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                result => return Ok(result.map_err(|error| format!("cannot run {name}: {error}"))?),
            }
        }
        let (tool, package) = (self.names[0], self.debian_package);
        Err(format!("this language needs `{tool}` on the PATH; it is in the Vulkan SDK, and in Debian's {package}")
            .into())
    }

    /// The SPIR-V that the tool writes, or else its first complaint.
    fn translate(&self, arguments: &[OsString], input: &str) -> Result<Vec<u8>, Cause> {
        let (tool, folder) = (self.names[0], tempfile::tempdir()?);
        let spirv = folder.path().join("shader.spv");
        let output = self.run(arguments, input, &spirv)?;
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
}
