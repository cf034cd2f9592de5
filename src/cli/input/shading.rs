//! GLSL, HLSL and Slang: runs the compiler, and restores what the language says and its SPIR-V does not.

use super::bindings::{self, ShaderResource};
use super::declarations::Declarations;
use super::interface::GlobalVariables;
use super::semantics::Signature;
use super::spirv::SpirvModule;
use super::tokens::IncludedTexts;
use super::tools::{Translation, TranslationRequest};
use super::{HlslCompiler, Language, dxc, glslang, locations, slangc};
use crate::failure::Cause;
use crate::files;
use gcnc::VaryingName;
use spirv::StorageClass;

/// A translated shader, whose binding numbers may yet clash.
pub struct TranslatedShader {
    pub spirv: Vec<u8>,
    pub warnings: Vec<String>,
    pub varyings: Vec<VaryingName>,
    pub resources: Vec<ShaderResource>,
}

pub fn translate(request: TranslationRequest<'_>, language: Language) -> Result<TranslatedShader, Cause> {
    files::refuse_utf16(request.text)?;
    if request.text.contains(&0) {
        return Err("the text is not UTF-8".into());
    }
    if language == Language::Glsl { glsl(request) } else { hlsl_or_slang(request, language) }
}

fn glsl(request: TranslationRequest<'_>) -> Result<TranslatedShader, Cause> {
    let Translation { spirv, warnings } = glslang::glsl(request)?;
    let mut module = SpirvModule::new(&spirv);
    let variables = GlobalVariables::new(&module, request.options);
    let has_interface = variables.resources().next().is_some()
        || variables.interface(StorageClass::Input).chain(variables.interface(StorageClass::Output)).next().is_some();
    let declarations =
        Declarations::of_glsl(&if has_interface { glslang::preprocess(request)? } else { String::new() });
    let varyings = locations::of_glsl(&mut module, &variables, &declarations);
    Ok(TranslatedShader {
        spirv: module.into_bytes(),
        warnings,
        varyings,
        resources: bindings::of_glsl(&variables, &declarations),
    })
}

fn hlsl_or_slang(request: TranslationRequest<'_>, language: Language) -> Result<TranslatedShader, Cause> {
    let declarations = Declarations::of_hlsl(&IncludedTexts::read(request).tokens());
    let compiler = if language == Language::Slang { HlslCompiler::Slangc } else { request.flags.hlsl };
    let (Translation { spirv, mut warnings }, signatures) = match compiler {
        HlslCompiler::Dxc => (dxc::translate(request)?, Vec::new()),
        HlslCompiler::Slangc => slangc::translate(request, language, &declarations)?,
        HlslCompiler::Glslang => (glslang::hlsl(request)?, Vec::new()),
    };
    if compiler != HlslCompiler::Glslang && !request.flags.glslang.is_empty() {
        warnings.push("--glslang does not reach this shader's compiler; --hlsl chooses that for HLSL".to_owned());
    }
    if !gcnc_spirv::is_spirv(&spirv) {
        return Err("the compiler's output is not SPIR-V".into());
    }
    let mut module = SpirvModule::new(&spirv);
    let variables = GlobalVariables::new(&module, request.options);
    let reflected = signatures.into_iter().find(|(name, _)| variables.entry.as_ref().is_some_and(|it| it.0 == *name));
    let signature = reflected.map_or_else(|| Signature::of(&variables), |(_, signature)| signature);
    let varyings = locations::of_hlsl(&mut module, &variables, &signature, &declarations);
    Ok(TranslatedShader {
        spirv: module.into_bytes(),
        warnings,
        varyings,
        resources: bindings::of_hlsl(&variables, &declarations),
    })
}
