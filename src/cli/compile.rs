//! `gcnc compile`.

use crate::arguments::{CompileArguments, Emit};
use crate::batch::{Batch, ShaderFile};
use crate::failure::{self, Cause, Failure};
use crate::files;
use crate::input::Input;
use crate::outputs::{self, Destination};
use gcnc::{Compiler, Listing, Pass, Shader, Stage};
use gcnc_machine::names::Pairing;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

type Times = Vec<(Pass, Duration)>;

pub fn compile(arguments: &CompileArguments) -> Result<(), Failure> {
    if arguments.link {
        return link(arguments);
    }
    let batch = Batch::find(&arguments.inputs.paths, &arguments.shader);
    let is_single = matches!(&arguments.inputs.paths[..], [only] if !only.is_dir());
    let destinations = destinations(arguments, &batch.sources, is_single)?;
    let (compiler, mut totals) = (Compiler::new(), BTreeMap::new());
    // Returns what is left to print.
    let work = |index: usize, source: &ShaderFile| {
        destinations[index].check(source, arguments.emit == Emit::Obj)?;
        let (output, times, warnings) =
            compile_one(&compiler, &source.path, arguments).map_err(Failure::about(&source.path))?;
        match &destinations[index] {
            Destination::StandardOutput => Ok((Some(output), times, warnings)),
            file => file.write(&output).map(|()| (None, times, warnings)),
        }
    };
    let result = batch.run(arguments.inputs.threads, work, |source, result| match result {
        Err(Failure::ReaderLeft) => Err(Failure::ReaderLeft),
        Err(failure) => Ok(Err(failure)),
        Ok((text, times, warnings)) => {
            failure::warn(&source.path, &warnings);
            times.into_iter().for_each(|(pass, time)| *totals.entry(pass).or_default() += time);
            text.map_or(Ok(()), |text| print(&text, (!is_single).then_some(&source.path))).map(Ok)
        }
    });
    show_times(&totals);
    result
}

fn destinations(
    arguments: &CompileArguments,
    sources: &[ShaderFile],
    is_single: bool,
) -> Result<Vec<Destination>, Failure> {
    let extension = match arguments.emit {
        Emit::Obj => "o",
        Emit::Asm => "s",
        Emit::Ir => "ir",
        Emit::Abi => "abi",
        Emit::Lowered => "lowered",
        Emit::Mir => "mir",
    };
    let output = arguments.output.as_deref();
    match (output, sources) {
        _ if arguments.emit != Emit::Obj && output.is_none_or(files::is_standard_stream) => {
            Ok(sources.iter().map(|_| Destination::StandardOutput).collect())
        }
        (_, [only]) if is_single => Ok(vec![Destination::of_one(only, output, extension)]),
        (Some(path), _) if files::is_standard_stream(path) || path.exists() && !path.is_dir() => {
            Err(Failure::Message(format!("-o {}: several outputs need a folder", path.display())))
        }
        _ => Ok(Destination::of_each(sources, output, extension)),
    }
}

fn compile_one(
    compiler: &Compiler,
    path: &Path,
    arguments: &CompileArguments,
) -> Result<(Vec<u8>, Times, Vec<String>), Cause> {
    let Input { bytes, options, mut warnings, .. } = Input::read(path, &arguments.shader, arguments.shader.options())?;
    // Direct3D asks for one order in both stages, so semantics need no such warning.
    let unlocated = options.varying_names.iter().find(|varying| !varying.has_location && !varying.is_semantic);
    if let (Some(varying), Emit::Obj) = (unlocated, arguments.emit) {
        let advice = "a driver must match it by its name, unless the stages are compiled with --link";
        warnings.push(format!("the varying {:?} has no location, so {advice}", varying.name));
    }
    let list = |form| compiler.list(&bytes, &options, form).map(String::into_bytes);
    let output = match arguments.emit {
        Emit::Obj => compiler.compile(&bytes, &options).map(Shader::into_object),
        Emit::Asm => list(Listing::Assembly),
        Emit::Ir => list(Listing::Ir),
        Emit::Abi => list(Listing::AbiIr),
        Emit::Lowered => list(Listing::LoweredIr),
        Emit::Mir => list(Listing::MachineIr),
    }?;
    // This is a second run, so its buffers are warm, as a driver's would be.
    let times = if arguments.time_passes { compiler.compile_timed(&bytes, &options)?.1 } else { Vec::new() };
    Ok((output, times, warnings))
}

fn print(text: &[u8], heading: Option<&impl AsRef<Path>>) -> Result<(), Failure> {
    heading.map_or(Ok(()), |path| files::print(format!("; ==== {}\n", files::shown(path.as_ref()))))?;
    files::print(text)
}

fn show_times(times: &BTreeMap<Pass, Duration>) {
    let total: Duration = times.values().sum();
    let rows = times.iter().map(|(pass, &time)| (format!("{pass:?}").to_lowercase(), time));
    for (name, time) in rows.chain((!times.is_empty()).then(|| ("total".to_owned(), total))) {
        let (micros, percent) = (time.as_secs_f64() * 1e6, 100.0 * time.div_duration_f64(total));
        failure::remark(format_args!("{name:<10}{micros:>12.1} µs{percent:>7.1}%"));
    }
}

/// `--link`.
fn link(arguments: &CompileArguments) -> Result<(), Failure> {
    let paths = match &arguments.inputs.paths[..] {
        [both] => [both, both],
        [vertex, fragment] => [vertex, fragment],
        _ => return Err(Failure::Message("--link takes a vertex shader and a fragment shader".to_owned())),
    };
    if !matches!(arguments.emit, Emit::Obj | Emit::Asm) {
        return Err(Failure::Message("--link writes objects or assembly only".to_owned()));
    }
    let sources = [staged(paths[0], "vert"), staged(paths[1], "frag")];
    let destinations = destinations(arguments, &sources, false)?;
    for (source, destination) in sources.iter().zip(&destinations) {
        destination.check(source, arguments.emit == Emit::Obj)?;
    }
    for ((source, destination), shader) in sources.iter().zip(&destinations).zip(compile_pair(&sources, arguments)?) {
        let output = match arguments.emit {
            Emit::Obj => shader.into_object(),
            _ => gcnc_emit::disassemble(shader.object()).map_err(Failure::about(&source.path))?.into_bytes(),
        };
        match destination {
            Destination::StandardOutput => print(&output, Some(&source.path)),
            file => file.write(&output),
        }?;
    }
    Ok(())
}

/// A source whose name ends with its stage, which tells the two outputs apart.
fn staged(path: &Path, stage: &str) -> ShaderFile {
    let mut source = ShaderFile::new(path);
    source.name = outputs::renamed(&source.name, "");
    if source.name.extension().is_none_or(|extension| extension != stage) && !files::is_standard_stream(path) {
        source.name.add_extension(stage);
    }
    source
}

fn compile_pair([vertex, fragment]: &[ShaderFile; 2], arguments: &CompileArguments) -> Result<[Shader; 2], Failure> {
    let flags = &arguments.shader;
    let read = |source: &ShaderFile| files::read(&source.path).map_err(Failure::about(&source.path));
    let translate = |source: &ShaderFile, bytes, stage| {
        let mut options = flags.options();
        options.stage = Some(stage);
        if stage == Stage::Fragment {
            options.entry.clone_from(&arguments.fragment_entry);
        }
        Input::unnumbered(&source.path, bytes, flags.language, &flags.common, options)
            .map_err(Failure::about(&source.path))
    };
    let vertex_bytes = read(vertex)?;
    // Standard input can be read only once.
    let fragment_bytes = if fragment.path == vertex.path { vertex_bytes.clone() } else { read(fragment)? };
    let mut first = translate(vertex, vertex_bytes, Stage::Vertex)?;
    let mut second = translate(fragment, fragment_bytes, Stage::Fragment)?;
    Input::number_bindings(&mut [&mut first, &mut second], &flags.common).map_err(Failure::about(&fragment.path))?;
    second.warnings.retain(|warning| !first.warnings.contains(warning));
    let pairing = Pairing { outputs: &first.options.varying_names, inputs: &second.options.varying_names };
    // A vertex shader without names may have any number of outputs.
    let outputs = if pairing.outputs.is_empty() { usize::MAX } else { pairing.outputs.len() };
    second.warnings.extend(pairing.warning(outputs).map(str::to_owned));
    failure::warn(&vertex.path, &first.warnings);
    failure::warn(&fragment.path, &second.warnings);
    let compiler = Compiler::new();
    compiler.compile_linked((&first.bytes, &first.options), (&second.bytes, &second.options)).map_err(|error| {
        // The error does not say which shader it is about, but that one fails alone too.
        match compiler.compile(&first.bytes, &first.options) {
            Err(error) => Failure::about(&vertex.path)(error),
            Ok(_) => Failure::about(&fragment.path)(error),
        }
    })
}
