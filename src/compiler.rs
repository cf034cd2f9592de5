//! The ways to compile.

use crate::link::Unmatched;
use crate::passes::{BuildPart, Context, Reading};
use crate::{Abi, Error, Options, Pass, Pipeline, Shader, ShaderInfo, Source, Stage, stages};
use gcnc_emit::{Lines, Program};
use gcnc_machine::info::MachineFunctionInfo;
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

impl Listing {
    fn is_ir(self) -> bool {
        matches!(self, Self::Ir | Self::AbiIr | Self::LoweredIr)
    }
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
    /// An input that the vertex shader does not write is zero. The message of an error starts with the stage that it concerns.
    pub fn compile_linked<'a>(
        &self,
        vertex: (impl Into<Source<'a>>, &Options),
        fragment: (impl Into<Source<'a>>, &Options),
    ) -> Result<[Shader; 2], Error> {
        let of_stage = |options: &Options, stage| Options { stage: Some(stage), ..options.clone() };
        let options = [of_stage(vertex.1, Stage::Vertex), of_stage(fragment.1, Stage::Fragment)];
        let sources = [(vertex.0.into(), &options[0]), (fragment.0.into(), &options[1])];
        let shaders = self
            .with_context(|context| stages::run(context, &sources, Reading::default(), Unmatched::Zero, &mut finish))?;
        shaders.try_into().map_err(|_| Error::internal("two shaders have not made two programs"))
    }

    /// Compiles the shaders of a graphics pipeline, in any order, each with its own options.
    ///
    /// There is a vertex shader, and there may be the two tessellation shaders, a geometry shader and a fragment shader.
    /// Varyings are dropped, folded and packed between all of them. An input that the stage before does not declare, or
    /// declares with another type, is an error. The pipeline's state may stand in the options of any stage.
    pub fn compile_pipeline(&self, stages: &[(Source<'_>, &Options)]) -> Result<Pipeline, Error> {
        let reading = Reading { names: false, interface: true };
        let shaders =
            self.with_context(|context| stages::run(context, stages, reading, Unmatched::Refused, &mut finish))?;
        Pipeline::new(shaders, stages.iter().any(|(_, options)| options.abi == Abi::AmdPal))
    }

    /// Compiles a pipeline as far as `form` needs, and returns the text of each program. A program is composed by the
    /// `abi` step, so [`Listing::Ir`] gives the same as [`Listing::AbiIr`].
    pub fn list_pipeline(&self, stages: &[(Source<'_>, &Options)], form: Listing) -> Result<Vec<String>, Error> {
        let reading = Reading { names: form.is_ir(), interface: true };
        let mut list = |context: &mut Context, options: &Options, info| list_program(context, options, info, form);
        self.with_context(|context| stages::run(context, stages, reading, Unmatched::Refused, &mut list))
    }

    /// Makes the prolog that fetches the `vertex_attributes` of `options` for a shader that was compiled with
    /// [`Options::vertex_prolog`]. The wave starts in it, with the shader's registers [raised](crate::Registers::with_part).
    pub fn compile_prolog(&self, shader: &ShaderInfo, options: &Options) -> Result<Shader, Error> {
        self.compile_part(gcnc_abi::prolog, shader, options)
    }

    /// Makes the epilog that exports in the `color_formats` of `options` for a shader that was compiled with
    /// [`Options::fragment_epilog`]. Its info has the state of the pixel stage for the two together.
    pub fn compile_epilog(&self, shader: &ShaderInfo, options: &Options) -> Result<Shader, Error> {
        self.compile_part(gcnc_abi::epilog, shader, options)
    }

    fn compile_part(&self, build: BuildPart, shader: &ShaderInfo, options: &Options) -> Result<Shader, Error> {
        let wave_size = Some(shader.wave_size);
        let options = &Options { wave_size, debug_info: false, tiny_register_budget: false, ..options.clone() };
        let attempt = |context: &mut Context| {
            let info = context.build_part(build, shader, options)?;
            finish(context, options, info)
        };
        self.with_context(|context| context.until_done(attempt))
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
        self.with_context(|context| context.until_done(|context| list_in(context, source, options, form)))
    }

    fn with_context<T>(&self, work: impl FnOnce(&mut Context) -> T) -> T {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut context = idle().pop().unwrap_or_default();
        let result = work(&mut context);
        idle().push(context);
        result
    }
}

fn compile_in(context: &mut Context, source: Source<'_>, options: &Options) -> Result<Shader, Error> {
    context.until_done(|context| {
        context.front_end(source, options, Reading::default())?;
        let info = context.apply_abi(options, &options.pipeline())?;
        finish(context, options, info)
    })
}

fn list_in(
    context: &mut Context,
    source: Source<'_>,
    options: &Options,
    form: Listing,
) -> Result<Option<String>, Error> {
    context.front_end(source, options, Reading { names: form.is_ir(), interface: false })?;
    if form == Listing::Ir {
        context.remove_dead_code();
        return Ok(Some(gcnc_ir::text::print(&context.module)));
    }
    let info = context.apply_abi(options, &options.pipeline())?;
    list_program(context, options, info, form)
}

fn list_program(
    context: &mut Context,
    options: &Options,
    info: MachineFunctionInfo,
    form: Listing,
) -> Result<Option<String>, Error> {
    match form {
        Listing::Ir | Listing::AbiIr => {}
        Listing::LoweredIr => context.lower(options, &info)?,
        Listing::MachineIr => {
            context.select(options, info)?;
            return Ok(Some(context.function.display(context.target(options)?).to_string()));
        }
        Listing::Assembly => {
            let sources = context.sources(options);
            return Ok(context.back_end(options, info)?.map(|program| program.listing(sources.as_ref())));
        }
    }
    Ok(Some(gcnc_ir::text::print(&context.module)))
}

fn finish(context: &mut Context, options: &Options, info: MachineFunctionInfo) -> Result<Option<Shader>, Error> {
    let sources = context.sources(options);
    let Some(program) = context.back_end(options, info)? else { return Ok(None) };
    let lines = sources.map(|sources| Lines::new(&program, sources));
    let object = program.object(lines.as_ref()).map_err(Error::of_emission)?;
    let Program { target, registers, statistics, .. } = program;
    let code = program.text.to_vec();
    let info = std::mem::take(&mut context.function.info.shader);
    context.ended(Pass::Emit, options)?;
    Ok(Some(Shader { target, object, code, registers, info, statistics, lines }))
}
