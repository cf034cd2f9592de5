//! Turns a shader in any language into what the library takes: SPIR-V or IR text.

mod constants;
pub mod spirv;
mod tools;
mod wgsl;

use crate::arguments::{Common, ShaderFlags};
use crate::failure::Cause;
use crate::files;
use clap::ValueEnum;
use gcnc::Options;
use std::ffi::OsStr;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Language {
    /// Binary SPIR-V
    Spirv,
    /// SPIR-V assembly, through spirv-as
    Spvasm,
    /// WGSL
    Wgsl,
    /// GLSL, through glslang
    Glsl,
    /// HLSL, through glslang
    Hlsl,
    /// gcnc's IR text
    Ir,
}

/// The extensions that glslang takes for a stage. Those that gcnc lacks are here to be refused by name.
const STAGE_EXTENSIONS: [&str; 8] = ["vert", "frag", "comp", "geom", "tesc", "tese", "mesh", "task"];

impl Language {
    /// The language that a file's extension stands for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "spv" => Some(Self::Spirv),
            "gcir" => Some(Self::Ir),
            extension if STAGE_EXTENSIONS.contains(&extension) => Some(Self::Glsl),
            extension => Self::from_str(extension, false).ok(),
        }
    }
}

fn stage_of(extension: &OsStr) -> Option<&'static str> {
    STAGE_EXTENSIONS.into_iter().find(|stage| extension.eq_ignore_ascii_case(stage))
}

pub fn is_stage_extension(extension: &OsStr) -> bool {
    stage_of(extension).is_some()
}

/// The stage in a name such as `a.frag` or `a.frag.hlsl`, as glslang calls it.
pub fn stage_in_name(path: &Path) -> Option<&'static str> {
    stage_of(path.extension()?).or_else(|| stage_of(Path::new(path.file_stem()?).extension()?))
}

/// The arguments of one compilation.
pub struct Input {
    /// SPIR-V or IR text.
    pub bytes: Vec<u8>,
    pub options: Options,
}

impl Input {
    pub fn read(path: &Path, flags: &ShaderFlags, options: Options) -> Result<Self, Cause> {
        Self::new(path, files::read(path)?, flags.language, &flags.common, options)
    }

    /// Translates `bytes`, which came from `path`, and adds the constants that `flags` set to `options`.
    pub fn new(
        path: &Path,
        bytes: Vec<u8>,
        language: Option<Language>,
        flags: &Common,
        mut options: Options,
    ) -> Result<Self, Cause> {
        let bytes = match language.or_else(|| Language::of(path)) {
            _ if gcnc_spirv::is_spirv(&bytes) => bytes,
            _ if bytes.starts_with(b"\x7FELF") => return Err("this is a code object; `gcnc disasm` lists it".into()),
            Some(Language::Spirv) => return Err("word 0: not SPIR-V, since the magic number is missing".into()),
            Some(Language::Spvasm) => tools::assemble(files::text(&bytes)?)?,
            Some(Language::Glsl) => tools::glslang(path, &bytes, Language::Glsl, flags, &options)?,
            Some(Language::Hlsl) => tools::glslang(path, &bytes, Language::Hlsl, flags, &options)?,
            Some(Language::Wgsl) => {
                let bytes = wgsl::translate(path, files::text(&bytes)?, &flags.constants, &options)?;
                return Ok(Self { bytes, options });
            }
            None if !files::text(&bytes).is_ok_and(|text| text.contains(gcnc_ir::text::MAGIC)) => {
                return Err(
                    "neither SPIR-V nor IR text, and the name does not tell the language; give --language".into()
                );
            }
            Some(Language::Ir) | None => bytes,
        };
        if !flags.constants.is_empty() {
            let declared = spirv::Module::new(&bytes).specialization_constants();
            for (constant, bits) in constants::assign(&flags.constants, &declared)? {
                options.specialization.retain(|&(id, _)| Some(id) != constant.id);
                options.specialization.extend(constant.id.map(|id| (id, bits)));
            }
        }
        Ok(Self { bytes, options })
    }
}
