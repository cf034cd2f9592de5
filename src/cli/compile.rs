//! `gcnc compile`.

use crate::arguments::{CompileArguments, Emit};
use crate::batch::{Batch, ShaderFile};
use crate::failure::{self, Cause, Failure};
use crate::input::Input;
use crate::outputs::Destination;
use crate::{files, info};
use gcnc::{CacheKey, Compiler, Options, Pass, Shader, Stage};
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

type Times = Vec<(Pass, Duration)>;

pub fn compile(arguments: &CompileArguments) -> Result<(), Failure> {
    if arguments.link {
        return crate::link::link(arguments);
    }
    let batch = Batch::find(&arguments.inputs.paths, &arguments.shader);
    let is_single = matches!(&arguments.inputs.paths[..], [only] if !only.is_dir());
    let destinations = destinations(arguments, &batch.sources, is_single)?;
    let (compiler, mut totals) = (Compiler::new(), BTreeMap::new());
    // Returns what is left to print.
    let work = |index: usize, source: &ShaderFile| {
        destinations[index].check(source, arguments.emit.is_binary())?;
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

pub fn destinations(
    arguments: &CompileArguments,
    sources: &[ShaderFile],
    is_single: bool,
) -> Result<Vec<Destination>, Failure> {
    let extension = match arguments.emit {
        Emit::Obj => "o",
        Emit::Bin => "bin",
        Emit::Info => "info.json",
        Emit::Asm => "s",
        Emit::Ir => "ir",
        Emit::Abi => "abi",
        Emit::Lowered => "lowered",
        Emit::Mir => "mir",
    };
    let output = arguments.output.as_deref();
    match (output, sources) {
        _ if !arguments.emit.is_binary() && output.is_none_or(files::is_standard_stream) => {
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
    if let (Some(varying), Emit::Obj | Emit::Bin) = (unlocated, arguments.emit) {
        let advice = "a driver must match it by its name, unless the stages are compiled with --link";
        warnings.push(format!("the varying {:?} has no location, so {advice}", varying.name));
    }
    let output = match arguments.emit.listing() {
        _ if arguments.part => output_of(&part(compiler, &bytes, &options)?, arguments.emit, None)?,
        Some(form) => compiler.list(&bytes, &options, form)?.into_bytes(),
        None => {
            let key = (arguments.emit == Emit::Info).then(|| CacheKey::new(&bytes, &options));
            output_of(&compiler.compile(&bytes, &options)?, arguments.emit, key)?
        }
    };
    // This is a second run, so its buffers are warm, as a driver's would be.
    let times = if arguments.time_passes { compiler.compile_timed(&bytes, &options)?.1 } else { Vec::new() };
    Ok((output, times, warnings))
}

/// `--part`.
fn part(compiler: &Compiler, source: &[u8], options: &Options) -> Result<Shader, Cause> {
    let mut options = options.clone();
    (options.vertex_prolog, options.fragment_epilog) = (true, true);
    let shader = compiler.compile(source, &options)?;
    Ok(match shader.info().stage {
        Stage::Vertex => compiler.compile_prolog(shader.info(), &options)?,
        Stage::Fragment => compiler.compile_epilog(shader.info(), &options)?,
        _ => return Err("only a vertex shader has a prolog, and only a fragment shader an epilog".into()),
    })
}

/// What is written of a shader that has been compiled to its end.
pub fn output_of(shader: &Shader, emit: Emit, key: Option<CacheKey>) -> Result<Vec<u8>, Cause> {
    Ok(match emit {
        Emit::Obj => shader.object().to_vec(),
        Emit::Bin => shader.code().iter().flat_map(|word| word.to_le_bytes()).collect(),
        Emit::Info => info::of_shader(shader, key)?,
        Emit::Asm => gcnc_emit::disassemble(shader.object())?.into_bytes(),
        _ => return Err("a prolog or an epilog is written as obj, bin, info or asm".into()),
    })
}

pub fn print(text: &[u8], heading: Option<&impl AsRef<Path>>) -> Result<(), Failure> {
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
