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
        self.with_context(|context| {
            context.front_end(source.into(), options, false)?;
            finish(context, options)
        })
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
        self.with_context(|first| {
            self.with_context(|second| {
                first.front_end(vertex.0.into(), &vertex_options, false).map_err(in_vertex)?;
                second.front_end(fragment.0.into(), &fragment_options, false).map_err(in_fragment)?;
                second.remove_dead_code();
                crate::names::match_varyings(&mut first.module, &mut second.module).map_err(in_fragment)?;
                vertex_options.vertex_clip_distances = Some(first.module.clip_distances);
                fragment_options.vertex_clip_distances = vertex_options.vertex_clip_distances;
                gcnc_opt::link_varyings(first.module.entry_mut(), second.module.entry_mut());
                second.refold().map_err(in_fragment)?;
                let fragment = finish(second, &fragment_options).map_err(in_fragment)?;
                vertex_options.export_primitive_id |= fragment.info.reads_primitive_id();
                Ok([finish(first, &vertex_options).map_err(in_vertex)?, fragment])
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
            let shader = context.front_end(source.into(), options, false).and_then(|()| finish(context, options));
            let times = context.times(start);
            Ok((shader?, times))
        })
    }

    /// Compiles as far as `form` needs, and returns its text.
    pub fn list<'a>(&self, source: impl Into<Source<'a>>, options: &Options, form: Listing) -> Result<String, Error> {
        self.with_context(|context| {
            context.front_end(
                source.into(),
                options,
                matches!(form, Listing::Ir | Listing::AbiIr | Listing::LoweredIr),
            )?;
            Ok(match form {
                Listing::Ir => {
                    context.remove_dead_code();
                    gcnc_ir::text::print(&context.module)
                }
                Listing::AbiIr | Listing::LoweredIr => {
                    context.prepare_for_abi(options)?;
                    let info = context.apply_abi(options, false)?;
                    if form == Listing::LoweredIr {
                        context.lower(options, &info)?;
                    }
                    gcnc_ir::text::print(&context.module)
                }
                Listing::MachineIr => {
                    context.prepare_for_abi(options)?;
                    context.select(options, false)?;
                    context.function.display(options.target).to_string()
                }
                Listing::Assembly => {
                    let sources = context.sources(options);
                    context.back_end(options)?.listing(sources.as_ref())
                }
            })
        })
    }

    fn with_context<T>(&self, work: impl FnOnce(&mut Context) -> T) -> T {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut context = idle().pop().unwrap_or_default();
        let result = work(&mut context);
        idle().push(context);
        result
    }
}

fn finish(context: &mut Context, options: &Options) -> Result<Shader, Error> {
    let sources = context.sources(options);
    let program = context.back_end(options)?;
    let object = program.object(sources.as_ref()).map_err(Error::of_emission)?;
    let (code, registers, statistics) = (program.text.to_vec(), program.registers, program.statistics);
    let info = std::mem::take(&mut context.function.info.shader);
    context.ended(Pass::Emit, options)?;
    Ok(Shader { object, code, registers, info, statistics })
}
