//! Runs the programs that translate other languages to SPIR-V, and passes on what they say.

use super::stage_in_name;
use crate::arguments::Common;
use crate::failure::Cause;
use crate::files;
use gcnc::Options;
use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// A shader's text, and how it is to be translated.
#[derive(Clone, Copy)]
pub struct TranslationRequest<'a> {
    pub path: &'a Path,
    /// Comments may be in any encoding that ASCII is part of.
    pub text: &'a [u8],
    pub flags: &'a Common,
    pub options: &'a Options,
}

/// What a tool made of a shader.
pub struct Translation {
    pub spirv: Vec<u8>,
    /// Each starts with the tool's name.
    pub warnings: Vec<String>,
}

/// One of a tool's messages, on one line.
pub struct Diagnostic {
    pub is_error: bool,
    pub text: String,
}

pub struct Tool {
    /// Its name, and then any that it had before.
    pub names: &'static [&'static str],
    /// What to do if it is missing.
    pub advice: &'static str,
    pub output_flag: &'static str,
    /// Finds the errors and warnings in what it prints.
    pub diagnostics: fn(&str) -> Vec<Diagnostic>,
}

const SPIRV_AS: Tool = Tool {
    names: &["spirv-as"],
    advice: "it is in the Vulkan SDK, and in Debian's spirv-tools",
    output_flag: "-o",
    diagnostics: |log| {
        let errors = log.lines().filter_map(|line| line.strip_prefix("error: "));
        errors.map(|text| Diagnostic { is_error: true, text: text.trim().to_owned() }).collect()
    },
};

pub const NO_ENTRY_POINT: &str = "the entry point was not found; name its function with --entry";

pub fn assemble(text: &str) -> Result<Vec<u8>, Cause> {
    Ok(SPIRV_AS.translate(&["--preserve-numeric-ids".into(), "-".into()], text)?.spirv)
}

impl TranslationRequest<'_> {
    /// The stage, as the extension that glslang takes for it.
    pub fn stage(&self) -> Result<&'static str, Cause> {
        let wanted = self.options.stage.map(super::stages::extension);
        Ok(stage_in_name(self.path).or(wanted).ok_or("the name does not tell the shader's stage; give --stage")?)
    }

    pub fn entry(&self) -> &str {
        self.options.entry.as_deref().unwrap_or("main")
    }

    /// The shader's path as an argument, unless it is a stream, which cannot be read again. Given the file's own name, a
    /// tool finds what it includes, and puts that name in the line table.
    pub fn file(&self) -> Option<PathBuf> {
        let looks_like_a_flag = matches!(self.path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
        let is_file = self.path.is_file() && !files::is_standard_stream(self.path);
        is_file.then(|| Path::new(if looks_like_a_flag { "." } else { "" }).join(self.path))
    }

    /// The arguments that name the shader: its own file, or else a copy in `scratch` that includes from the same folder.
    pub fn file_or_copy(&self, scratch: &Path) -> io::Result<Vec<OsString>> {
        if let Some(file) = self.file() {
            return Ok(vec![file.into()]);
        }
        let copy = scratch.join("input");
        std::fs::write(&copy, self.text)?;
        Ok(vec![joined("-I", self.folder()), copy.into()])
    }

    pub fn folder(&self) -> PathBuf {
        Path::new(".").join(self.path.with_file_name(""))
    }

    /// `-D` and `-I`, which all the compilers spell alike.
    pub fn preprocessor_arguments(&self) -> impl Iterator<Item = OsString> {
        let defines = self.flags.defines.iter().map(|define| joined("-D", define));
        defines.chain(self.flags.include_folders.iter().map(|folder| joined("-I", folder)))
    }
}

pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([flag.as_ref(), value.as_ref()])
}

/// A file, unlike a pipe, cannot fill up while the tool waits for its own output to be read.
fn piped(text: &str) -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}

impl Tool {
    pub fn run(&self, arguments: &[OsString], input: &str) -> Result<Output, Cause> {
        for name in self.names {
            match Command::new(name).args(arguments).stdin(piped(input)?).output() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                result => return Ok(result.map_err(|error| format!("cannot run {name}: {error}"))?),
            }
        }
        Err(format!("this language needs `{}` on the PATH; {}", self.names[0], self.advice).into())
    }

    /// The SPIR-V that the tool writes and its warnings, or else its first error.
    pub fn translate(&self, arguments: &[OsString], input: &str) -> Result<Translation, Cause> {
        let (tool, folder) = (self.names[0], tempfile::tempdir()?);
        let spirv = folder.path().join("shader.spv");
        let output = self.run(&[arguments, &[self.output_flag.into(), spirv.clone().into()]].concat(), input)?;
        let log = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let (errors, warnings): (Vec<_>, Vec<_>) = (self.diagnostics)(&log).into_iter().partition(|it| it.is_error);
        // Later errors mostly follow from the first.
        match errors.first().map(|error| error.text.as_str()) {
            Some(NO_ENTRY_POINT) => Err(NO_ENTRY_POINT.into()),
            _ if output.status.success() => {
                let spirv = files::read(&spirv).map_err(|cause| format!("{tool} wrote no SPIR-V: {cause}"))?;
                let mut warnings: Vec<_> = warnings.iter().map(|warning| format!("{tool}: {}", warning.text)).collect();
                warnings.dedup();
                Ok(Translation { spirv, warnings })
            }
            Some(error) => Err(format!("{tool}: {error}").into()),
            None if log.trim().is_empty() => Err(format!("{tool}: {}", output.status).into()),
            None => Err(format!("{tool}: {}", Vec::from_iter(log.split_whitespace()).join(" ")).into()),
        }
    }
}
