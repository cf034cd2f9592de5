//! `gcnc compile --link`.

use crate::arguments::{CompileArguments, Emit};
use crate::batch::ShaderFile;
use crate::compile::{destinations, output_of, print};
use crate::failure::{self, Failure};
use crate::input::{Input, stages};
use crate::outputs::{self, Destination};
use crate::{files, info};
use gcnc::{CacheKey, Compiler, Shader, Source, Stage, VaryingName};
use gcnc_machine::names::Pairing;
use std::path::Path;

/// One shader of the pipeline.
struct Linked<'a> {
    stage: Stage,
    path: &'a Path,
    input: Input,
}

pub fn link(arguments: &CompileArguments) -> Result<(), Failure> {
    let shaders = read(arguments)?;
    let path_of = |stage| shaders.iter().find(|shader| Some(shader.stage) == stage).unwrap_or(&shaders[0]).path;
    let fail = |error: gcnc::Error| Failure::about(path_of(error.stage()))(error);
    let sources: Vec<_> = shaders.iter().map(|it| (Source::from(&it.input.bytes), &it.input.options)).collect();
    let compiler = Compiler::new();
    let pipeline = compiler.compile_pipeline(&sources).map_err(fail)?;

    let named = |program: &Shader| staged(path_of(Some(program.info().stage)), suffix(program));
    let (mut files, mut is_single): (Vec<_>, _) = (pipeline.shaders().iter().map(named).collect(), false);
    let outputs = match (arguments.emit.listing(), pipeline.object()) {
        (Some(form), _) => {
            Vec::from_iter(compiler.list_pipeline(&sources, form).map_err(fail)?.into_iter().map(Vec::from))
        }
        (None, object) if arguments.emit == Emit::Info || arguments.emit == Emit::Obj && object.is_some() => {
            files = vec![staged(shaders[0].path, "pipeline")];
            // A name without an extension is a folder, as it is for several outputs.
            is_single =
                arguments.output.as_ref().is_none_or(|it| it.extension().is_some() || files::is_standard_stream(it));
            vec![match object.filter(|_| arguments.emit == Emit::Obj) {
                Some(object) => object.to_vec(),
                None => info::of_pipeline(&pipeline, CacheKey::of_pipeline(&sources))
                    .map_err(Failure::about(path_of(None)))?,
            }]
        }
        (None, _) => {
            let outputs = pipeline.shaders().iter().map(|program| output_of(program, arguments.emit, None));
            outputs.collect::<Result<_, _>>().map_err(Failure::about(path_of(None)))?
        }
    };
    // Every input is listed, so that no output replaces one whose code has gone into another's program.
    let mut claims = outputs::Claims::of_inputs(shaders.iter().map(|shader| shader.path));
    let destinations = destinations(arguments, &files, is_single)?;
    for (file, destination) in files.iter().zip(&destinations) {
        destination.check(file, arguments.emit.is_binary())?;
        if let Destination::File(path) | Destination::InFolder(path) = destination {
            claims.check(path).map_err(Failure::about(&file.path))?;
        }
    }
    for ((file, destination), output) in files.iter().zip(&destinations).zip(outputs) {
        match destination {
            Destination::StandardOutput => print(&output, (!is_single).then_some(&file.path)),
            file => file.write(&output),
        }?;
    }
    Ok(())
}

/// What tells a program's output from the others: its last stage.
fn suffix(shader: &Shader) -> &'static str {
    let is_copy = shader.info().program.as_ref().is_some_and(|program| program.stages.is_empty());
    if is_copy { "copy" } else { stages::extension(shader.info().stage) }
}

/// A source whose name ends with `suffix`, in place of its stage and its language.
fn staged(path: &Path, suffix: &str) -> ShaderFile {
    let mut source = ShaderFile::new(path);
    if !files::is_standard_stream(path) {
        source.name = outputs::renamed(&source.name, "");
        if stages::of_name(&source.name).is_some() {
            source.name.set_extension("");
        }
        source.name.add_extension(suffix);
    }
    source
}

/// Reads and translates the shaders. They come in the pipeline's order, and there is at least one.
fn read(arguments: &CompileArguments) -> Result<Vec<Linked<'_>>, Failure> {
    let (paths, flags) = (&arguments.inputs.paths, &arguments.shader);
    let translate = |path: &Path, bytes: &[u8], stage| {
        let mut options = flags.options();
        options.stage = Some(stage);
        if stage != Stage::Vertex {
            options.entry = arguments.entries.of(stage).cloned();
        }
        Input::unnumbered(path, bytes.to_vec(), flags.language, &flags.common, options).map_err(Failure::about(path))
    };
    let (mut shaders, mut texts) = (Vec::new(), Vec::<(&Path, Vec<u8>)>::new());
    for (position, path) in paths.iter().enumerate() {
        // Standard input can be read only once.
        let earlier = texts.iter().find(|(earlier, _)| earlier == path).map(|(_, bytes)| Ok(bytes.clone()));
        let bytes =
            &texts.push_mut((path, earlier.unwrap_or_else(|| files::read(path)).map_err(Failure::about(path))?)).1;
        let stage = stage_of(path, bytes, position, paths.len())?;
        shaders.push(Linked { stage, path, input: translate(path, bytes, stage)? });
        if paths.len() == 1 {
            for stage in later_stages(&shaders[0], bytes, arguments) {
                shaders.push(Linked { stage, path, input: translate(path, bytes, stage)? });
            }
        }
    }
    shaders.sort_by_key(|shader| stages::graphics().position(|stage| stage == shader.stage));
    let mut inputs: Vec<_> = shaders.iter_mut().map(|shader| &mut shader.input).collect();
    Input::number_bindings(&mut inputs, &flags.common).map_err(Failure::about(&paths[paths.len() - 1]))?;
    warn(&shaders);
    Ok(shaders)
}

/// The stage of an input: by its name, by its only entry point, or by its place among the `count` inputs.
fn stage_of(path: &Path, bytes: &[u8], position: usize, count: usize) -> Result<Stage, Failure> {
    use Stage::*;
    let by_place: &[Stage] = match count {
        1 | 2 => &[Vertex, Fragment],
        3 => &[Vertex, Geometry, Fragment],
        4 => &[Vertex, TessControl, TessEvaluation, Fragment],
        5 => &[Vertex, TessControl, TessEvaluation, Geometry, Fragment],
        _ => return Err(Failure::Message("--link takes at most five shaders, one for each stage".to_owned())),
    };
    let only = || <[Stage; 1]>::try_from(stages::of_module(bytes)).ok().map(|[stage]| stage);
    Ok(stages::of_name(path).or_else(only).unwrap_or(by_place[position]))
}

/// The stages that a single input has behind its first: those with an entry point in it or on the command line.
fn later_stages(first: &Linked, source: &[u8], arguments: &CompileArguments) -> Vec<Stage> {
    let found = stages::of_module(&first.input.bytes);
    // A language's compiler may give just the entry point that it is asked for.
    let may_hide_stages = stages::of_module(source).is_empty() && stages::of_name(first.path).is_none();
    let is_present = |&stage: &Stage| {
        found.contains(&stage) || arguments.entries.of(stage).is_some() || may_hide_stages && stage == Stage::Fragment
    };
    stages::graphics().filter(|&stage| stage != first.stage).filter(is_present).collect()
}

/// Passes on each warning once, and warns of varyings that only their order joins.
fn warn(shaders: &[Linked]) {
    let names = |shader: &Linked, are_inputs| -> Vec<VaryingName> {
        shader.input.options.varying_names.iter().filter(|it| it.is_input == are_inputs).cloned().collect()
    };
    for (position, shader) in shaders.iter().enumerate() {
        let is_new = |warning: &&String| shaders[..position].iter().all(|it| !it.input.warnings.contains(warning));
        let mut warnings: Vec<&str> = shader.input.warnings.iter().filter(is_new).map(String::as_str).collect();
        if let Some(before) = shaders[..position].last() {
            let is_fragment = shader.stage == Stage::Fragment;
            let pairing = Pairing { outputs: &names(before, false), inputs: &names(shader, !is_fragment) };
            // A stage without names may have any number of outputs.
            let outputs = if pairing.outputs.is_empty() { usize::MAX } else { pairing.outputs.len() };
            let keeps_order = !is_fragment && pairing.outputs.iter().any(|output| output.is_semantic);
            warnings.extend(pairing.warning(outputs).filter(|_| !keeps_order));
        }
        failure::warn(shader.path, &warnings);
    }
}
