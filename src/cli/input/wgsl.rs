//! WGSL through naga. Where naga departs from the specification, its input, its module or its output is mended.

mod alignment;
mod binary;
mod edits;
mod limits;
mod operations;
mod parse;
mod resources;
mod respell;
mod statements;
mod tokens;

use super::constants::{self, ConstantType, Declared};
use crate::failure::Cause;
use crate::files;
use crate::pipeline::Constant;
use edits::Places;
use gcnc::{Options, Stage};
use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::compact::{KeepUnused, compact};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{EntryPoint, ImageClass, Module, ScalarKind, ShaderStage, Span, TypeInner};
use parse::WgslParser;
use std::collections::HashSet;
use std::error::Error;
use std::path::Path;
use std::sync::Once;
use std::{panic, thread};
use tokens::WgslSource;

const THREAD_NAME: &str = "naga";

/// SPIR-V with the overrides filled in, from `constants` and from the specialisation in `options`. It must be compiled
/// with robust buffer access.
pub fn translate(path: &Path, text: &str, constants: &[Constant], options: &Options) -> Result<Vec<u8>, Cause> {
    limits::check_size(text)?;
    let source = WgslSource::new(text);
    let stack_bytes = limits::stack_bytes(&source)?;
    silence_panics();
    thread::scope(|scope| {
        let thread = thread::Builder::new().name(THREAD_NAME.into()).stack_size(stack_bytes);
        let thread = thread.spawn_scoped(scope, || to_spirv(&files::shown(path), &source, constants, options))?;
        thread.join().unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("naga failed on this shader: {}", cause.and_then(|it| it.lines().next()).unwrap_or("a panic"))
                .into())
        })
    })
}

/// A panic in naga is reported as the shader's one error.
fn silence_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(THREAD_NAME) {
                report(panic);
            }
        }));
    });
}

fn to_spirv(file_name: &str, source: &WgslSource, constants: &[Constant], options: &Options) -> Result<Vec<u8>, Cause> {
    limits::check(source)?;
    let mut parser = WgslParser::new(source);
    let attempt = |parser: &mut WgslParser| write(parser.module()?, file_name, source.text, constants, options);
    attempt(&mut parser)
        .or_else(|error| if parser.hide_let_values() { attempt(&mut parser).or(Err(error)) } else { Err(error) })
}

fn write(
    (mut module, places): (Module, Places),
    file_name: &str,
    text: &str,
    constants: &[Constant],
    options: &Options,
) -> Result<Vec<u8>, Cause> {
    let entry = chosen_entry(&module, options)?;
    let mut overrides = overrides(&module, constants, options)?;

    // What the entry point does not reach must not refuse it.
    module.entry_points = vec![module.entry_points.swap_remove(entry)];
    compact(&mut module, KeepUnused::No);
    let used: HashSet<_> =
        module.overrides.iter().map(|(_, it)| override_key(it.id.map(u32::from), &it.name)).collect();
    overrides.retain(|key, _| used.contains(key));
    refuse_external_textures(&module, text, &places)?;
    statements::pass_parts_by_copy(&mut module);
    let info = parse::validate(&module, &places).map_err(|refusal| refusal.message(text))?;
    let (mut module, info) =
        pipeline_constants::process_overrides(&module, &info, None, &overrides).map_err(|error| with_causes(&error))?;

    if options.debug_info {
        statements::restore_spans(module.to_mut(), &places);
    }
    let source = spv::DebugInfo { source_code: text, file_name, language: spv::SourceLanguage::WGSL };
    let words = spv::write_vec(&module, &info, &writer_options(options.debug_info.then_some(source)), None);
    let mut editor = binary::BinaryEditor::new(&words.map_err(|error| with_causes(&error))?);
    resources::mend(&mut editor);
    operations::mend(&mut editor);
    Ok(editor.into_bytes())
}

fn refuse_external_textures(module: &Module, text: &str, places: &Places) -> Result<(), String> {
    let is_external = |ty| matches!(module.types[ty].inner, TypeInner::Image { class: ImageClass::External, .. });
    let Some((ty, _)) = module.types.iter().find(|&(ty, _)| is_external(ty)) else { return Ok(()) };
    let variable = module.global_variables.iter().find(|(_, variable)| variable.ty == ty);
    let span = variable.map_or(module.types.get_span(ty), |(variable, _)| module.global_variables.get_span(variable));
    Err(placed(text, places.original(span), "not supported: texture_external"))
}

fn writer_options(debug_info: Option<spv::DebugInfo<'_>>) -> spv::Options<'_> {
    spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::CLAMP_FRAG_DEPTH,
        // `resources` sees to buffers and binding arrays, and the hardware to textures.
        bounds_check_policies: BoundsCheckPolicies { index: BoundsCheckPolicy::Restrict, ..Default::default() },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        // gcnc draws no conclusions from an endless loop.
        force_loop_bounding: false,
        debug_info,
        ..spv::Options::default()
    }
}

/// The position of the entry point that the options mean, by the rule for SPIR-V.
fn chosen_entry(module: &Module, options: &Options) -> Result<usize, String> {
    let stage_of = |entry: &EntryPoint| match entry.stage {
        ShaderStage::Vertex => Some(Stage::Vertex),
        ShaderStage::Fragment => Some(Stage::Fragment),
        ShaderStage::Compute => Some(Stage::Compute),
        _ => None,
    };
    let only = |name: Option<&str>| {
        let mut found = module.entry_points.iter().enumerate().filter(|(_, entry)| {
            (options.stage.is_none() || stage_of(entry) == options.stage) && name.is_none_or(|name| name == entry.name)
        });
        found.next().filter(|_| found.next().is_none()).map(|(position, _)| position)
    };
    let name = options.entry.as_deref();
    only(name).or_else(|| only(name.or(Some("main")))).ok_or_else(|| {
        let entries = module.entry_points.iter().map(|entry| format!("{:?} ({:?})", entry.name, entry.stage));
        let of_stage = options.stage.map(|stage| format!(" {stage:?}")).unwrap_or_default();
        let named = name.map(|name| format!(" named {name:?}")).unwrap_or_default();
        match Vec::from_iter(entries).join(", ").as_str() {
            "" => "the module has no entry point".to_owned(),
            list => format!("the module has no single{of_stage} entry point{named}; choose one of {list}"),
        }
    })
}

/// naga knows an override by its id if it has one.
fn override_key(id: Option<u32>, name: &Option<String>) -> String {
    id.map(|id| id.to_string()).or(name.clone()).unwrap_or_default()
}

fn overrides(module: &Module, constants: &[Constant], options: &Options) -> Result<PipelineConstants, Cause> {
    let declare = |(_, declared): (_, &naga::Override)| {
        let naga::Scalar { kind, width } = module.types[declared.ty].inner.scalar()?;
        let scalar = match (kind, 8 * u32::from(width)) {
            (ScalarKind::Bool, _) => ConstantType::Bool,
            (ScalarKind::Sint, bits) => ConstantType::Signed(bits),
            (ScalarKind::Uint, bits) => ConstantType::Unsigned(bits),
            (_, bits) => ConstantType::Float(bits),
        };
        Some(Declared { id: declared.id.map(u32::from), name: declared.name.clone(), scalar })
    };
    let declared: Vec<_> = module.overrides.iter().filter_map(declare).collect();
    let by_id = |&(id, bits): &(u32, u64)| Some((declared.iter().find(|constant| constant.id == Some(id))?, bits));
    let assigned = options.specialization.iter().filter_map(by_id).chain(constants::assign(constants, &declared)?);
    Ok(assigned
        .map(|(constant, bits)| (override_key(constant.id, &constant.name), constant.scalar.value(bits)))
        .collect())
}

fn placed(text: &str, span: Span, message: &str) -> String {
    match span.is_defined().then(|| span.location(text)) {
        Some(place) => format!("line {}, column {}: {message}", place.line_number, place.line_position),
        None => message.to_owned(),
    }
}

fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
