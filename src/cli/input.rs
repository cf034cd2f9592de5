//! Turns a shader in any language into what the library takes: SPIR-V or IR text.

mod bindings;
mod constants;
mod declarations;
mod dxc;
mod glslang;
mod interface;
mod locations;
mod semantics;
mod shading;
mod slangc;
pub mod spirv;
pub mod stages;
mod tokens;
mod tools;
mod wgsl;

use crate::arguments::{Common, ShaderFlags};
use crate::failure::Cause;
use crate::files;
use ::spirv::Decoration;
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
    /// HLSL, through the compiler that --hlsl names
    Hlsl,
    /// Slang, through slangc
    Slang,
    /// gcnc's IR text
    Ir,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum HlslCompiler {
    /// The language's reference compiler
    Dxc,
    /// Slang's compiler, which departs from HLSL in a few places
    Slangc,
    /// It misreads much of HLSL, and lacks most of Shader Model 6
    Glslang,
}

/// The extensions that glslang takes for a stage. Mesh and task shaders are here to be refused by name.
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

/// Whether a file of Slang has a function with a `[shader]` attribute. One without is a module for others to import.
pub fn marks_entry_points(path: &Path) -> bool {
    let marks =
        |text: &str| declarations::Declarations::of_hlsl(&Vec::from_iter(tokens::split(text))).marks_entry_points;
    path.is_file() && files::read(path).is_ok_and(|bytes| marks(&String::from_utf8_lossy(&bytes)))
}

/// The arguments of one compilation.
pub struct Input {
    /// SPIR-V or IR text.
    pub bytes: Vec<u8>,
    pub options: Options,
    /// What the language's compiler warned of.
    pub warnings: Vec<String>,
    resources: Vec<bindings::ShaderResource>,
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
        options: Options,
    ) -> Result<Self, Cause> {
        let mut input = Self::unnumbered(path, bytes, language, flags, options)?;
        Self::number_bindings(&mut [&mut input], flags)?;
        Ok(input)
    }

    /// Gives the resources of stages that are used together their final binding numbers.
    pub fn number_bindings(stages: &mut [&mut Self], flags: &Common) -> Result<(), Cause> {
        let mut all: Vec<_> = stages.iter_mut().flat_map(|stage| &mut stage.resources).collect();
        bindings::resolve_clashes(&mut all, flags.shift_registers)?;
        for stage in stages.iter_mut().filter(|stage| !stage.resources.is_empty()) {
            let mut module = spirv::SpirvModule::new(&stage.bytes);
            for resource in &stage.resources {
                module.decorate(resource.id, Decoration::DescriptorSet, resource.set);
                module.decorate(resource.id, Decoration::Binding, resource.binding);
            }
            stage.bytes = module.into_bytes();
            stage.options.binding_names =
                stage.resources.iter().filter_map(bindings::ShaderResource::binding_name).collect();
        }
        Ok(())
    }

    /// As [`Self::new`], but [`Self::number_bindings`] must follow.
    pub fn unnumbered(
        path: &Path,
        bytes: Vec<u8>,
        language: Option<Language>,
        flags: &Common,
        mut options: Options,
    ) -> Result<Self, Cause> {
        let (mut warnings, mut resources) = (Vec::new(), Vec::new());
        let bytes = match language.or_else(|| Language::of(path)) {
            _ if gcnc_spirv::is_spirv(&bytes) => bytes,
            _ if bytes.starts_with(b"\x7FELF") => return Err("this is a code object; `gcnc disasm` lists it".into()),
            Some(Language::Spirv) => return Err("word 0: not SPIR-V, since the magic number is missing".into()),
            Some(Language::Spvasm) => tools::assemble(files::text(&bytes)?)?,
            Some(language @ (Language::Glsl | Language::Hlsl | Language::Slang)) => {
                let request = tools::TranslationRequest { path, text: &bytes, flags, options: &options };
                let shader = shading::translate(request, language)?;
                (warnings, resources, options.varying_names) = (shader.warnings, shader.resources, shader.varyings);
                shader.spirv
            }
            Some(Language::Wgsl) => {
                let bytes = wgsl::translate(path, files::text(&bytes)?, &flags.constants, &options)?;
                // WGSL keeps every access within its buffer.
                options.robust_buffer_access = true;
                return Ok(Self { bytes, options, warnings, resources });
            }
            None if !files::text(&bytes).is_ok_and(|text| text.contains(gcnc_ir::text::MAGIC)) => {
                files::refuse_utf16(&bytes)?;
                return Err(
                    "neither SPIR-V nor IR text, and the name does not tell the language; give --language".into()
                );
            }
            Some(Language::Ir) | None => files::refuse_utf16(&bytes).map(|()| bytes)?,
        };
        if !flags.constants.is_empty() {
            let declared = spirv::SpirvModule::new(&bytes).specialization_constants();
            for (constant, bits) in constants::assign(&flags.constants, &declared)? {
                options.specialization.retain(|&(id, _)| Some(id) != constant.id);
                options.specialization.extend(constant.id.map(|id| (id, bits)));
            }
        }
        Ok(Self { bytes, options, warnings, resources })
    }
}
