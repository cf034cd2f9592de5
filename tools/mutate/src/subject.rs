//! A job on one chip: its run as it is, and the runs of its mutants.

use crate::program::Program;
use crate::{Error, Outcome};
use gcnc::{Options, Target, WaveSize, simulator};
use gcnc_sim::profile::Profile;
use gcnc_sim::{Job, JobError, Outputs, RunOptions};
use std::fmt::Write;
use std::path::Path;

/// A wave of a mutant is in an endless loop once it has run this many times the instructions of the whole job.
const MAX_SLOWDOWN: u64 = 4;

/// A job that has been compiled for one chip, and has run.
#[derive(Debug)]
pub(crate) struct Subject {
    job: Job,
    options: RunOptions,
    /// In the order in which the job asks for them.
    pub programs: Vec<Program>,
    /// How many of them it gets each time that it asks.
    counts: Vec<usize>,
    profile: Profile,
    original: Outputs,
}

impl Subject {
    /// Compiles and runs the job at `path`, with robust access unless the job turns that off. Without `wave`, gcnc chooses.
    pub fn open(path: &Path, target: Target, wave: Option<WaveSize>) -> Result<Self, Error> {
        let (mut options, mut objects, mut profile) = (Options::new(target), Vec::new(), Profile::default());
        (options.robust_buffer_access, options.wave_size) = (true, wave);
        let (compiler, mut counts) = (gcnc::Compiler::new(), Vec::new());
        let mut compile = |files: &[simulator::ShaderFile]| {
            let sources = files.iter().map(|file| (file.bytes, &file.options));
            let made = simulator::objects(&compiler, sources).map_err(|error| error.to_string())?;
            let name = files[0].path.file_name().unwrap_or_default().display().to_string();
            objects.extend(made.iter().map(|object| (name.clone(), object.clone())));
            counts.push(made.len());
            Ok(made)
        };
        simulator::run_with(&simulator::Job::open(path)?, &options, None, Some(&mut profile), &mut compile)?;
        let programs =
            objects.into_iter().map(|(name, object)| Program::new(name, object)).collect::<Result<_, _>>()?;
        let (job, options) = (Job::open(path)?, RunOptions::new(target));
        let mut subject = Self { job, options, programs, counts, profile, original: Outputs::default() };
        subject.original = subject.run_without(None)?;
        subject.options.limits.wave_instructions = MAX_SLOWDOWN * subject.original.instructions;
        Ok(subject)
    }

    /// Runs the job without one instruction of one of its programs.
    pub fn run(&self, program: usize, index: usize) -> Outcome {
        if !self.has_run(&self.programs[program], index) {
            return Outcome::NeverRan;
        }
        match self.run_without(Some((program, index))) {
            Err(_) => Outcome::Reported,
            Ok(outputs) if self.has_new_warning(&outputs) => Outcome::Reported,
            Ok(outputs) if outputs.files != self.original.files => Outcome::WrongOutput,
            Ok(_) => Outcome::Missed,
        }
    }

    /// An instruction with `context` others on each side.
    pub fn listing(&self, program: &Program, index: usize, context: usize) -> String {
        let mut text = String::new();
        for at in
            index.saturating_sub(context)..program.insts.len().min(index.saturating_add(context).saturating_add(1))
        {
            let mark = if at == index {
                '>'
            } else if self.has_run(program, at) {
                ' '
            } else {
                '-'
            };
            _ = write!(text, "  {mark} {:04x}  {}", program.address(at), program.text(at));
            _ = match program.destination(at) {
                Some(to) => writeln!(text, "  ; to {:04x}", program.address(to)),
                None => writeln!(text),
            };
        }
        text
    }

    fn has_run(&self, program: &Program, index: usize) -> bool {
        // A profile does not name the shader, and a job may have several of one stage.
        self.profile.stages.iter().filter(|stage| stage.stage == program.stage).any(|stage| {
            let found = stage.code.binary_search_by_key(&program.address(index), |inst| inst.address);
            found.is_ok_and(|at| stage.code[at].text == program.text(index))
        })
    }

    /// Addresses have moved, so warnings are told apart by their instruction and their kind.
    fn has_new_warning(&self, outputs: &Outputs) -> bool {
        let key = |warning: &gcnc_sim::Fault| (warning.instruction.clone(), std::mem::discriminant(&warning.cause));
        let known: Vec<_> = self.original.warnings.iter().map(key).collect();
        outputs.warnings.iter().any(|warning| !known.contains(&key(warning)))
    }

    fn run_without(&self, dropped: Option<(usize, usize)>) -> Result<Outputs, JobError> {
        let mut objects = self.programs.iter().enumerate().map(|(number, program)| match dropped {
            Some((mutated, index)) if mutated == number => program.without(index),
            _ => program.object.clone(),
        });
        let mut counts = self.counts.iter();
        self.job.run(self.options, &mut |_| match counts.next() {
            Some(&count) => Ok(objects.by_ref().take(count).collect()),
            None => Err("the job asks for a new shader".to_owned()),
        })
    }
}
