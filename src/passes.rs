//! The passes, in order.

use crate::source::Form;
use crate::{Error, ErrorKind, Options, Source, Stage, Target, WaveSize, waves};
use gcnc_abi::{Composed, Pipeline, Plan};
use gcnc_emit::{Emitter, Program, SourcePosition, Sources};
use gcnc_ir::{Builder, Module, Op, OpKinds};
use gcnc_isel::Selector;
use gcnc_machine::{
    code::Code,
    function::MachineFunction,
    info::{HardwareStage, MachineFunctionInfo, ShaderInfo},
};
use gcnc_opt::{Optimizer, Splicer};
use gcnc_regalloc::{Allocator, Outcome};
use gcnc_spirv::{ReadOptions, Reader};
use std::time::{Duration, Instant};

/// A step of compilation that can be timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Reads the input through the folding builder, and inlines calls.
    Read,
    /// Unrolls and rerolls loops, promotes arrays, and converts ifs.
    Optimize,
    /// Removes dead code, and turns inputs, outputs and resources into the hardware's.
    Abi,
    /// Expands what the target lacks.
    Lower,
    /// Selects instructions.
    Select,
    /// Schedules, and allocates registers.
    Allocate,
    /// Adds waits, encodes, and writes the object.
    Emit,
}

/// What the reader keeps beyond the code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    /// The names of values, for a listing.
    pub names: bool,
    /// The declarations of varyings, for linking.
    pub interface: bool,
}

/// What makes a prolog or an epilog.
pub(crate) type BuildPart =
    fn(&ShaderInfo, &Pipeline, Target, &mut Builder, &mut Module) -> Result<MachineFunctionInfo, gcnc_abi::Error>;

/// The buffers of all passes, and the shader that is in them.
#[derive(Default)]
pub(crate) struct Context {
    reader: Reader,
    builder: Builder,
    optimizer: Optimizer,
    splicer: Splicer,
    selector: Selector,
    allocator: Allocator,
    emitter: Emitter,
    pub module: Module,
    /// The buffers of the shader that `module` is composed from.
    spare: Module,
    /// Whether an earlier attempt has found that the shader spills to scratch.
    spills: bool,
    pub function: MachineFunction,
    code: Code,
    /// When each pass ended, if that is asked for.
    pub clock: Option<Vec<(Pass, Instant)>>,
}

impl Context {
    /// Leaves the input in `module`, optimised. Of the target, only its subgroup size counts.
    pub fn front_end(&mut self, source: Source<'_>, options: &Options, reading: Reading) -> Result<(), Error> {
        options.check()?;
        match source.0 {
            Form::Bytes(input) if gcnc_spirv::is_spirv(input) => {
                let wanted = ReadOptions {
                    entry: options.entry.as_deref(),
                    stage: wanted_stage(options)?,
                    specialization: &options.specialization,
                    float_changes: options.float_mode.changes(),
                    interface: reading.interface,
                    subgroup_size: waves::required(options).map(WaveSize::lanes),
                    all_buffers: options.abi == crate::Abi::AmdHsa,
                    names: reading.names,
                    locations: options.debug_info,
                };
                self.reader.read(input, &wanted, &mut self.builder, &mut self.module).map_err(Error::of_reading)?;
                self.settle_wave_size(options, false)?;
            }
            Form::Bytes(text) => {
                self.module = parse(text, options)?;
                self.settle_wave_size(options, true)?;
            }
            Form::Built(module) => {
                check_fit(module, options)?;
                self.module.clone_from(module);
                self.settle_wave_size(options, false)?;
            }
        }
        crate::names::name_varyings(&mut self.module, &options.varying_names);
        self.ended(Pass::Read, options)?;
        self.optimize(options)
    }

    /// Chooses the wave size, and folds it into `module`. With `is_raw`, that has not been through the builder yet.
    fn settle_wave_size(&mut self, options: &Options, is_raw: bool) -> Result<(), Error> {
        let wave = waves::choose(&self.module, options)?;
        let was_open = self.module.subgroup_size.replace(wave.lanes()).is_none();
        let entry = self.module.entry();
        if is_raw || was_open && entry.has(OpKinds::SUBGROUP) && entry.all_ops().any(Op::folds_with_subgroup_size) {
            self.refold()?;
        }
        Ok(())
    }

    /// The chip of `options`, with the wave size that the shader was given.
    pub fn target(&self, options: &Options) -> Result<Target, Error> {
        waves::of_module(&self.module, options)
    }

    /// Takes `module` through the builder, which it was not made by or has changed since, and inlines its calls.
    pub fn refold(&mut self) -> Result<(), Error> {
        self.optimizer.inline(&mut self.module, &mut self.builder).map_err(Error::of_rebuilding)
    }

    /// The same for another module.
    pub fn refold_other(&mut self, module: &mut Module) -> Result<(), Error> {
        self.optimizer.inline(module, &mut self.builder).map_err(Error::of_rebuilding)
    }

    pub fn optimize(&mut self, options: &Options) -> Result<(), Error> {
        if options.optimize {
            self.optimizer.unroll_and_promote(&mut self.module, &mut self.builder).map_err(Error::of_rebuilding)?;
            self.optimizer.convert_ifs(&mut self.module, &mut self.builder).map_err(Error::of_rebuilding)?;
            self.optimizer.reroll(&mut self.module, &mut self.builder).map_err(Error::of_rebuilding)?;
        }
        self.ended(Pass::Optimize, options)
    }

    pub fn remove_dead_code(&mut self) {
        self.optimizer.dead_code.run(self.module.entry_mut());
    }

    pub fn remove_dead_code_of(&mut self, module: &mut Module) {
        self.optimizer.dead_code.run(module.entry_mut());
    }

    /// Repeats an attempt that gives nothing. That happens at most once, when the program is found to spill.
    pub fn until_done<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        self.spills = false;
        loop {
            if let Some(done) = attempt(self)? {
                return Ok(done);
            }
        }
    }

    /// Makes `module` a program by itself, whose inputs, outputs and resources are the hardware's.
    pub fn apply_abi(&mut self, options: &Options, pipeline: &Pipeline) -> Result<MachineFunctionInfo, Error> {
        gcnc_abi::check_resource_kinds(&self.module).map_err(Error::of_abi)?;
        self.optimizer.keep_discarded_pixels(&mut self.module, &mut self.builder).map_err(Error::of_rebuilding)?;
        gcnc_opt::place_cull_distances(&mut self.module, options.vertex_clip_distances);
        self.remove_dead_code();
        let target = self.target(options)?;
        if !gcnc_abi::needs_plan(&self.module, target) {
            return self.bind(None, options, pipeline);
        }
        let shader = std::mem::replace(&mut self.module, std::mem::take(&mut self.spare));
        let info =
            Plan::new([&shader].into_iter().collect(), pipeline, target).map_err(Error::of_abi).and_then(|plan| {
                let stage = *plan.programs().first().ok_or_else(|| Error::internal("the shader has no program"))?;
                self.compose(&plan, stage, options, pipeline)
            });
        self.spare = shader;
        info
    }

    /// Makes `module` one of the programs of a plan, likewise.
    pub fn compose(
        &mut self,
        plan: &Plan,
        stage: HardwareStage,
        options: &Options,
        pipeline: &Pipeline,
    ) -> Result<MachineFunctionInfo, Error> {
        let composed =
            plan.compose(stage, &mut self.builder, &mut self.splicer, &mut self.module).map_err(Error::of_abi)?;
        self.bind(Some(composed), options, pipeline)
    }

    /// Makes `module` the prolog or the epilog of `shader`, likewise.
    pub fn build_part(
        &mut self,
        build: BuildPart,
        shader: &ShaderInfo,
        options: &Options,
    ) -> Result<MachineFunctionInfo, Error> {
        options.check()?;
        let (pipeline, target) = (options.pipeline(), waves::with_wave(options.target, shader.wave_size)?);
        let info = build(shader, &pipeline, target, &mut self.builder, &mut self.module).map_err(Error::of_abi)?;
        self.ended(Pass::Abi, options).map(|()| info)
    }

    fn bind(
        &mut self,
        composed: Option<Composed>,
        options: &Options,
        pipeline: &Pipeline,
    ) -> Result<MachineFunctionInfo, Error> {
        if options.optimize {
            self.optimizer.sinking.run(self.module.entry_mut());
        }
        let target = self.target(options)?;
        let mut info = gcnc_abi::run(&mut self.module, composed, &mut self.builder, pipeline, target, self.spills)
            .map_err(Error::of_abi)?;
        crate::names::describe(&mut info.shader, &self.module, &options.binding_names);
        self.ended(Pass::Abi, options).map(|()| info)
    }

    pub fn lower(&mut self, options: &Options, info: &MachineFunctionInfo) -> Result<(), Error> {
        let target = self.target(options)?;
        gcnc_isel::lower(&mut self.module, &mut self.builder, &info.convention, target)
            .map_err(Error::of_rebuilding)?;
        self.ended(Pass::Lower, options)
    }

    /// Makes `function` from `module`.
    pub fn select(&mut self, options: &Options, info: MachineFunctionInfo) -> Result<(), Error> {
        self.lower(options, &info)?;
        let target = self.target(options)?;
        self.selector.select(&mut self.module, info, target, &mut self.function).map_err(Error::internal)?;
        self.ended(Pass::Select, options)
    }

    /// Makes the machine code from `module`. Scratch takes user SGPRs and moves all the others, so if the shader turns out
    /// to need it, there is no code, and the caller must begin again.
    pub fn back_end(&mut self, options: &Options, info: MachineFunctionInfo) -> Result<Option<Program<'_>>, Error> {
        self.select(options, info)?;
        let target = self.target(options)?;
        match self.allocate(options)? {
            Outcome::Done => {
                self.emitter.finish(&mut self.code, &self.function.info, target).map(Some).map_err(Error::of_emission)
            }
            Outcome::NeedsScratch if self.spills => {
                Err(Error::internal("the allocator did not find the scratch descriptor"))
            }
            Outcome::NeedsScratch => {
                self.spills = true;
                Ok(None)
            }
        }
    }

    fn allocate(&mut self, options: &Options) -> Result<Outcome, Error> {
        let target = self.target(options)?;
        let how = gcnc_regalloc::Options {
            schedule: options.optimize,
            tiny_budget: options.tiny_register_budget,
            verify: options.verify,
        };
        let outcome =
            self.allocator.allocate(&mut self.function, target, how, &mut self.code).map_err(Error::of_allocation)?;
        if options.verify && outcome == Outcome::Done {
            gcnc_emit::validate(&self.code, target).map_err(Error::internal)?;
        }
        self.ended(Pass::Allocate, options).map(|()| outcome)
    }

    pub fn ended(&mut self, pass: Pass, options: &Options) -> Result<(), Error> {
        if options.verify && pass <= Pass::Lower {
            gcnc_ir::verify(&self.module).map_err(|error| Error::internal(format_args!("after {pass:?}: {error}")))?;
        }
        self.clock.iter_mut().for_each(|clock| clock.push((pass, Instant::now())));
        Ok(())
    }

    /// How long each pass took since `start`.
    pub fn times(&mut self, mut start: Instant) -> Vec<(Pass, Duration)> {
        let ends = self.clock.take().unwrap_or_default().into_iter();
        ends.map(|(pass, end)| (pass, end - std::mem::replace(&mut start, end))).collect()
    }

    /// The source positions of `module`, if they are wanted.
    pub fn sources(&self, options: &Options) -> Option<Sources> {
        let positions =
            self.module.locations.iter().map(|at| SourcePosition { file: at.file, line: at.line, column: at.column });
        options.debug_info.then(|| Sources { files: self.module.files.clone(), positions: positions.collect() })
    }
}

pub(crate) fn wanted_stage(options: &Options) -> Result<Option<gcnc_ir::Stage>, Error> {
    Ok(match options.stage {
        None => None,
        Some(Stage::Vertex) => Some(gcnc_ir::Stage::Vertex),
        Some(Stage::TessControl) => Some(gcnc_ir::Stage::TessControl),
        Some(Stage::TessEvaluation) => Some(gcnc_ir::Stage::TessEvaluation),
        Some(Stage::Geometry) => Some(gcnc_ir::Stage::Geometry),
        Some(Stage::Fragment) => Some(gcnc_ir::Stage::Fragment),
        Some(Stage::Compute) => Some(gcnc_ir::Stage::Compute),
        Some(other) => return Err(Error::internal(format_args!("the IR has no stage for {other:?}"))),
    })
}

fn parse(input: &[u8], options: &Options) -> Result<Module, Error> {
    let not_text =
        |_| Error::new(ErrorKind::Invalid, "the input is neither SPIR-V (its magic number is missing) nor UTF-8 text");
    let mut module = gcnc_ir::text::parse(std::str::from_utf8(input).map_err(not_text)?)
        .map_err(|error| Error::new(ErrorKind::Invalid, error))?;
    module.float_controls = options.float_mode.applied_to(module.float_controls);
    check_fit(&module, options).map(|()| module)
}

/// Refuses options that ask for another shader than this one.
fn check_fit(module: &Module, options: &Options) -> Result<(), Error> {
    let name = &module.entry().name;
    match (&options.entry, wanted_stage(options)?) {
        (Some(entry), _) if entry != name => {
            Err(Error::new(ErrorKind::Options, format_args!("the entry point is {name:?}, not {entry:?}")))
        }
        (_, Some(stage)) if stage != module.stage => {
            Err(Error::new(ErrorKind::Options, format_args!("the shader's stage is {:?}, not {stage:?}", module.stage)))
        }
        _ if options.float_mode.applied_to(module.float_controls) != module.float_controls => {
            let advice = "the module was built for another float mode; give this one to `Builder::set_float_mode`";
            Err(Error::new(ErrorKind::Options, advice))
        }
        _ => Ok(()),
    }
}
