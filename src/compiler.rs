//! The ways to compile.

use crate::passes::Context;
use crate::{Error, Options, Pass, Shader, Source, Stage};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Compiles SPIR-V, IR text or a built module. For more than one shader, keep a [`Compiler`].
pub fn compile<'a>(source: impl Into<Source<'a>>, options: &Options) -> Result<Shader, Error> {
    Compiler::new().compile(source, options)
}

/// A form in which a shader can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// The optimised IR, which can be compiled again.
    Ir,
    /// The IR once inputs, outputs and resources are the hardware's. Its form may change, and cannot be compiled again.
    AbiIr,
    /// The same once it has only operations that the target has.
    LoweredIr,
    /// The machine function before register allocation. Its form may change.
    MachineIr,
    /// The machine code, in LLVM's syntax.
    Assembly,
}

/// A compiler that keeps its buffers between shaders, but no results. Any number of threads may use it at once.
#[derive(Default)]
pub struct Compiler {
    #[allow(clippy::vec_box, reason = "a context is large, and moves in and out")]
    idle: Mutex<Vec<Box<Context>>>,
}

impl std::fmt::Debug for Compiler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Compiler").finish_non_exhaustive()
    }
}

impl Compiler {
    /// A compiler with no buffers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles SPIR-V, IR text or a built module.
    pub fn compile<'a>(&self, source: impl Into<Source<'a>>, options: &Options) -> Result<Shader, Error> {
        self.with_context(|context| compile_in(context, source.into(), options))
    }

    /// Compiles a vertex shader and a fragment shader that are only ever used together, and returns them in that order.
    ///
    /// Varyings that are not read are dropped, constant ones are folded in, and the rest are packed into new locations.
    /// The message of an error starts with the stage that it concerns.
    pub fn compile_linked<'a>(
        &self,
        vertex: (impl Into<Source<'a>>, &Options),
        fragment: (impl Into<Source<'a>>, &Options),
    ) -> Result<[Shader; 2], Error> {
        let of_stage = |options: &Options, stage| Options { stage: Some(stage), ..options.clone() };
        let (mut vertex_options, mut fragment_options) =
            (of_stage(vertex.1, Stage::Vertex), of_stage(fragment.1, Stage::Fragment));
        let in_vertex = |error: Error| error.within("the vertex shader");
        let in_fragment = |error: Error| error.within("the fragment shader");
        let sources = [vertex.0.into(), fragment.0.into()];
        self.with_context(|first| {
            self.with_context(|second| {
                until_done(|| {
                    first.front_end(sources[0], &vertex_options, false).map_err(in_vertex)?;
                    second.front_end(sources[1], &fragment_options, false).map_err(in_fragment)?;
                    second.remove_dead_code();
                    crate::names::match_varyings(&mut first.module, &mut second.module).map_err(in_fragment)?;
                    vertex_options.vertex_clip_distances = Some(first.module.clip_distances);
                    fragment_options.vertex_clip_distances = vertex_options.vertex_clip_distances;
                    gcnc_opt::link_varyings(first.module.entry_mut(), second.module.entry_mut());
                    second.refold().map_err(in_fragment)?;
                    let Some(fragment) = finish(second, &fragment_options).map_err(in_fragment)? else {
                        return Ok(None);
                    };
                    vertex_options.export_primitive_id |= fragment.info.reads_primitive_id();
                    Ok(finish(first, &vertex_options).map_err(in_vertex)?.map(|vertex| [vertex, fragment]))
                })
            })
        })
    }

    /// Compiles as [`Self::compile`] does, and says how long each pass took. One that runs twice is listed twice.
    pub fn compile_timed<'a>(
        &self,
        source: impl Into<Source<'a>>,
        options: &Options,
    ) -> Result<(Shader, Vec<(Pass, Duration)>), Error> {
        self.with_context(|context| {
            context.clock = Some(Vec::with_capacity(8));
            let start = Instant::now();
            let shader = compile_in(context, source.into(), options);
            let times = context.times(start);
            Ok((shader?, times))
        })
    }

    /// Compiles as far as `form` needs, and returns its text.
    pub fn list<'a>(&self, source: impl Into<Source<'a>>, options: &Options, form: Listing) -> Result<String, Error> {
        let source = source.into();
        self.with_context(|context| until_done(|| list_in(context, source, options, form)))
    }

    fn with_context<T>(&self, work: impl FnOnce(&mut Context) -> T) -> T {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut context = idle().pop().unwrap_or_default();
        context.spills = false;
        let result = work(&mut context);
        idle().push(context);
        result
    }
}

/// Repeats an attempt that gives nothing. That happens at most once for each shader, when it is found to spill.
fn until_done<T>(mut attempt: impl FnMut() -> Result<Option<T>, Error>) -> Result<T, Error> {
    loop {
        if let Some(done) = attempt()? {
            return Ok(done);
        }
    }
}

fn compile_in(context: &mut Context, source: Source<'_>, options: &Options) -> Result<Shader, Error> {
    until_done(|| context.front_end(source, options, false).and_then(|()| finish(context, options)))
}

fn list_in(
    context: &mut Context,
    source: Source<'_>,
    options: &Options,
    form: Listing,
) -> Result<Option<String>, Error> {
    context.front_end(source, options, matches!(form, Listing::Ir | Listing::AbiIr | Listing::LoweredIr))?;
    match form {
        Listing::Ir => context.remove_dead_code(),
        Listing::AbiIr => _ = context.apply_abi(options)?,
        Listing::LoweredIr => context.apply_abi(options).and_then(|info| context.lower(options, &info))?,
        Listing::MachineIr => {
            context.select(options)?;
            return Ok(Some(context.function.display(context.target(options)?).to_string()));
        }
        Listing::Assembly => {
            let sources = context.sources(options);
            return Ok(context.back_end(options)?.map(|program| program.listing(sources.as_ref())));
        }
    }
    Ok(Some(gcnc_ir::text::print(&context.module)))
}

fn finish(context: &mut Context, options: &Options) -> Result<Option<Shader>, Error> {
    let sources = context.sources(options);
    let Some(program) = context.back_end(options)? else { return Ok(None) };
    let object = program.object(sources.as_ref()).map_err(Error::of_emission)?;
    let (code, registers, statistics) = (program.text.to_vec(), program.registers, program.statistics);
    let info = std::mem::take(&mut context.function.info.shader);
    context.ended(Pass::Emit, options)?;
    Ok(Some(Shader { object, code, registers, info, statistics }))
}
