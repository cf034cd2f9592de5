//! WGSL through naga.

mod limits;

use super::constants::{self, Declared, Scalar};
use super::spirv::HEADER_WORDS;
use crate::failure::Cause;
use crate::files;
use crate::pipeline::Constant;
use gcnc::{Options, Stage};
use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};
use naga::{EntryPoint, Module, ScalarKind, ShaderStage, SourceLocation};
use spirv::Op;
use std::error::Error;
use std::path::Path;

/// naga recurses on the depth of the input, which the limits bound. Only the pages that it touches take memory.
const STACK_BYTES: usize = 256 << 20;

/// SPIR-V with the overrides filled in, from `constants` and from the specialisation in `options`.
pub fn translate(path: &Path, text: &str, constants: &[Constant], options: &Options) -> Result<Vec<u8>, Cause> {
    limits::check(text)?;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || to_spirv(&files::shown(path), text, constants, options))?;
        thread.join().unwrap_or_else(|_| Err("naga failed on this shader".into()))
    })
}

fn to_spirv(file_name: &str, text: &str, constants: &[Constant], options: &Options) -> Result<Vec<u8>, Cause> {
    let module = naga::front::wgsl::parse_str(text).map_err(|error| {
        placed(error.location(text), &Vec::from_iter([error.message()].into_iter().chain(error.notes())).join("; "))
    })?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.subgroup_stages(ShaderStages::all()).subgroup_operations(SubgroupOperationSet::all());
    let info = validator.validate(&module).map_err(|error| {
        // The last span is the narrowest.
        let place = error.spans().last().map(|(span, _)| span.location(text));
        placed(place, &with_causes(error.as_inner()))
    })?;

    // Where the choice is open, all entry points are written, and the compiler chooses or lists them.
    let entry = only_entry(&module, options).map(|entry| (entry.stage, entry.name.as_str()));
    let overrides = overrides(&module, constants, options)?;
    let (module, info) = pipeline_constants::process_overrides(&module, &info, entry, &overrides)
        .map_err(|error| with_causes(&error))?;
    let entry = entry.map(|(shader_stage, name)| spv::PipelineOptions { shader_stage, entry_point: name.to_owned() });

    let source = spv::DebugInfo { source_code: text, file_name, language: spv::SourceLanguage::WGSL };
    let words = spv::write_vec(&module, &info, &writer_options(source, options), entry.as_ref());
    let mut words = words.map_err(|error| with_causes(&error))?;
    forget_false_lines(&mut words);
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// naga places the code that it makes up at the file's first character, where no statement can stand.
fn forget_false_lines(words: &mut [u32]) {
    let mut start = HEADER_WORDS;
    while let Some([first, operands @ ..]) = words.get_mut(start..) {
        start += (*first as usize >> 16).max(1);
        if let ([_, line @ 1, 1, ..], Some(Op::Line)) = (operands, Op::from_u32(*first & 0xFFFF)) {
            *line = 0;
        }
    }
}

fn writer_options<'a>(source: spv::DebugInfo<'a>, options: &Options) -> spv::Options<'a> {
    let mut bounds_check_policies = BoundsCheckPolicies::default();
    if options.robust_buffer_access {
        bounds_check_policies.index = BoundsCheckPolicy::Restrict;
    }
    spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::CLAMP_FRAG_DEPTH,
        bounds_check_policies,
        // gcnc draws no conclusions from an endless loop.
        force_loop_bounding: false,
        debug_info: options.debug_info.then_some(source),
        ..spv::Options::default()
    }
}

fn only_entry<'a>(module: &'a Module, options: &Options) -> Option<&'a EntryPoint> {
    let stage = options.stage.map(|stage| match stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Fragment => ShaderStage::Fragment,
        _ => ShaderStage::Compute,
    });
    let mut candidates = module.entry_points.iter().filter(|entry| {
        stage.is_none_or(|stage| stage == entry.stage) && options.entry.as_ref().is_none_or(|name| *name == entry.name)
    });
    candidates.next().filter(|_| candidates.next().is_none())
}

fn overrides(module: &Module, constants: &[Constant], options: &Options) -> Result<PipelineConstants, Cause> {
    let declare = |(_, declared): (_, &naga::Override)| {
        let naga::Scalar { kind, width } = module.types[declared.ty].inner.scalar()?;
        let scalar = match (kind, 8 * u32::from(width)) {
            (ScalarKind::Bool, _) => Scalar::Bool,
            (ScalarKind::Sint, bits) => Scalar::Signed(bits),
            (ScalarKind::Uint, bits) => Scalar::Unsigned(bits),
            (_, bits) => Scalar::Float(bits),
        };
        Some(Declared { id: declared.id.map(u32::from), name: declared.name.clone(), scalar })
    };
    let declared: Vec<_> = module.overrides.iter().filter_map(declare).collect();
    let by_id = |&(id, bits): &(u32, u64)| Some((declared.iter().find(|constant| constant.id == Some(id))?, bits));
    let assigned = options.specialization.iter().filter_map(by_id).chain(constants::assign(constants, &declared)?);
    // naga knows an override by its id if it has one.
    let key = |constant: &Declared| constant.id.map(|id| id.to_string()).or(constant.name.clone()).unwrap_or_default();
    Ok(assigned.map(|(constant, bits)| (key(constant), constant.scalar.value(bits))).collect())
}

fn placed(place: Option<SourceLocation>, message: &str) -> String {
    match place {
        Some(place) => format!("line {}, column {}: {message}", place.line_number, place.line_position),
        None => message.to_owned(),
    }
}

fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
