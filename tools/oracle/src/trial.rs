//! Compiles a program, runs it in the simulator, and compares the outcome with the interpreter's.

use crate::world::Outcome;
use crate::{Random, generate, job, shrink};
use gcnc::simulator::Job;
use gcnc::{Abi, Compiler, Options, Shader, Target};
use gcnc_ir::{Function, Module, Op, Stage, text};
use gcnc_machine::target::Generation;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a program is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// The chip, and the size of its waves.
    pub target: Target,
    /// The loader. Mesa's stands in where HSA has no such stage, resource or chip.
    pub abi: Abi,
    /// Whether registers are so few that it spills.
    pub tiny_budget: bool,
    /// Whether the optional passes run.
    pub optimize: bool,
    /// Whether buffer accesses are robust.
    pub robust: bool,
    /// Whether the compiler checks its own work.
    pub verify: bool,
}

impl Setup {
    /// Every way to compile for `target`, with the compiler's checks on.
    pub fn all_for(target: Target) -> impl Iterator<Item = Self> {
        (0..24).map(move |bits| Self {
            target,
            abi: [Abi::Mesa3d, Abi::AmdPal, Abi::AmdHsa][bits / 8],
            tiny_budget: bits & 1 != 0,
            optimize: bits & 2 == 0,
            robust: bits & 4 != 0,
            verify: true,
        })
    }

    fn options(self, module: &Module) -> Options {
        let mut options = Options::new(self.target);
        options.wave_size = Some(self.target.wave());
        let has_images =
            |function: &Function| function.instructions().any(|value| matches!(function.op(value), Op::Texture(_)));
        let lacks_hsa = module.stage != Stage::Compute
            || module.functions.values().iter().any(has_images)
            || self.target.generation == Generation::Gfx6;
        options.abi = if self.abi == Abi::AmdHsa && lacks_hsa { Abi::Mesa3d } else { self.abi };
        (options.tiny_register_budget, options.optimize) = (self.tiny_budget, self.optimize);
        (options.robust_buffer_access, options.verify) = (self.robust, self.verify);
        options
    }

    /// Each of `chips` with each size of wave that can run `module`.
    pub fn targets_for(module: &Module, chips: impl IntoIterator<Item = Target>) -> Vec<Target> {
        let suits = |target: &Target| module.subgroup_size.is_none_or(|lanes| lanes == target.wave().lanes());
        chips.into_iter().flat_map(Target::with_each_wave).filter(suits).collect()
    }

    /// Moves to one of `chips`, by `seed`. Returns whether any can run `module`.
    pub fn keep_to(&mut self, chips: &[Target], module: &Module, seed: u64) -> bool {
        let targets = Self::targets_for(module, chips.iter().copied());
        if !targets.is_empty() && !targets.contains(&self.target) {
            self.target = Random::new(seed).pick(&targets);
        }
        !targets.is_empty()
    }

    pub(crate) fn choose(random: &mut Random, module: &Module) -> Self {
        let target = random.pick(&Self::targets_for(module, Target::all()));
        let abi = random.weighted(&[(4, Abi::Mesa3d), (1, Abi::AmdPal), (1, Abi::AmdHsa)]);
        Self {
            target,
            abi,
            tiny_budget: random.percent(40),
            optimize: random.percent(75),
            robust: random.percent(50),
            verify: true,
        }
    }

    /// Compiles the text form of a program.
    pub fn compile(self, compiler: &Compiler, module: &Module) -> Result<Shader, Failure> {
        let compiled = without_panic(|| compiler.compile(text::print(module).as_bytes(), &self.options(module)))?;
        compiled.map_err(|error| Failure::Refused(error.to_string()))
    }

    /// Gives the shader, if it leaves the `expected` outcome.
    pub fn check(self, compiler: &Compiler, module: &Module, expected: &Outcome) -> Result<Shader, Failure> {
        let shader = self.compile(compiler, module)?;
        self.check_job(job::job(module.stage, shader.object()), module, expected).map(|()| shader)
    }

    /// Runs a job, with the options that suit `module`.
    pub(crate) fn check_job(self, job: Job, module: &Module, expected: &Outcome) -> Result<(), Failure> {
        let job = job.strict();
        let outputs = without_panic(|| gcnc::simulator::run(&job, &self.options(module)))?;
        let outputs = outputs.map_err(|error| Failure::Stopped(error.to_string()))?;
        if let Some(warning) = outputs.warnings.first() {
            return Err(Failure::Stopped(warning.to_string()));
        }
        expected.difference(&job::outcome(outputs)).map_or(Ok(()), |place| Err(Failure::Differs(place)))
    }
}

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Failure::Panicked(message.unwrap_or_default().to_owned())
    })
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags =
            [(self.tiny_budget, ", tiny budget"), (!self.optimize, ", not optimised"), (self.robust, ", robust")];
        write!(f, "{}, {} lanes, {:?}", self.target.name(), self.target.wave().lanes(), self.abi)?;
        flags.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, words)| f.write_str(words))
    }
}

/// How a trial went wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The compiler or the simulator panicked.
    #[error("a panic: {0}")]
    Panicked(String),
    /// The compiler gave an error.
    #[error("the compiler refused it: {0}")]
    Refused(String),
    /// The simulator found a fault.
    #[error("the simulator stopped it: {0}")]
    Stopped(String),
    /// The outcome is wrong.
    #[error("a wrong result: {0}")]
    Differs(String),
}

impl Failure {
    /// The lines that start a shrunk program.
    pub(crate) fn as_comment(&self, setup: Setup) -> String {
        format!("{setup}: {self}").lines().map(|line| format!("; {line}\n")).collect()
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            // The start of an error gives its cause, and the rest its place.
            (Self::Refused(own), Self::Refused(other)) => own.chars().zip(other.chars()).take(24).all(|(a, b)| a == b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// A program, how to compile it, and what it must do.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The program.
    pub module: Module,
    /// How to compile it.
    pub setup: Setup,
    /// What the interpreter makes of it.
    pub expected: Outcome,
}

impl Trial {
    /// The trial of this seed.
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(!seed);
        let program = generate(seed, random.weighted(&[(2, 4), (4, 12), (3, 30), (1, 70)]));
        let module = match random.percent(50) {
            true => program.plain,
            false => program.folded.unwrap_or_else(|error| panic!("the builder refuses seed {seed}: {error}")),
        };
        Self { setup: Setup::choose(&mut random, &module), module, expected: program.outcome }
    }

    /// Gives the shader, if it does what it must.
    pub fn run(&self, compiler: &Compiler) -> Result<Shader, Failure> {
        self.setup.check(compiler, &self.module, &self.expected)
    }

    /// An IR file with a small program that fails in the same way, and a comment that says how.
    pub fn shrunk(&self, compiler: &Compiler, failure: &Failure) -> String {
        let mut last = failure.clone();
        let small = shrink(&self.module, |module, expected| {
            let found = self.setup.check(compiler, module, expected).err();
            let alike = found.filter(|found| found.is_like(failure));
            alike.map(|found| last = found).is_some()
        });
        last.as_comment(self.setup) + &text::print(&small)
    }
}
