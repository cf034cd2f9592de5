//! The command that runs any number of random programs.

use clap::Parser;
use gcnc::{Compiler, Shader, Target};
use gcnc_ir::text;
use gcnc_oracle::{ChainTrial, Failure, Setup, Trial, interpret};
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Tests gcnc against the reference interpreter.
#[derive(Parser)]
enum OracleCommand {
    /// Runs the programs of a range of seeds, and shrinks those that fail.
    Run(Run),
    /// Runs the chains of stages of a range of seeds, and shrinks those that fail.
    Chains(Run),
    /// Runs IR files on every target, in every setup.
    Check { files: Vec<PathBuf> },
    /// Prints the program of a seed.
    Show {
        seed: u64,
        /// Print its chain of stages instead.
        #[arg(long)]
        chain: bool,
    },
}

#[derive(clap::Args)]
struct Run {
    /// How many programs to run.
    count: u64,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// The oldest chip to compile for. With gfx1010, the programs are spread over RDNA alone.
    #[arg(long, default_value = "gfx600")]
    from: Target,
    /// The newest chip. A program whose subgroups none of the chips has is left out.
    #[arg(long)]
    to: Option<Target>,
    /// Stop after this many failures.
    #[arg(long, default_value_t = 10)]
    failures: usize,
    /// Shrink each failure, and write it to this folder.
    #[arg(long)]
    out: Option<PathBuf>,
    /// Turn the compiler's own checks off, so that only the simulator can catch a fault.
    #[arg(long)]
    no_verify: bool,
    /// List the opcodes that the programs were compiled to.
    #[arg(long)]
    opcodes: bool,
}

impl Run {
    fn chips(&self) -> Vec<Target> {
        let mut chips: Vec<Target> = Target::all().skip_while(|&chip| chip != self.from).collect();
        chips.truncate(chips.iter().position(|&chip| Some(chip) == self.to).map_or(chips.len(), |last| last + 1));
        chips
    }
}

/// What the programs that agreed were like.
#[derive(Default)]
struct Census {
    sizes: Vec<u32>,
    generations: BTreeMap<String, u64>,
    spilling: u64,
    opcodes: BTreeSet<&'static str>,
}

impl Census {
    fn add(&mut self, shader: &Shader, target: Target) {
        let statistics = shader.statistics();
        self.sizes.push(statistics.instructions);
        *self.generations.entry(format!("{:?}/{}", target.generation, target.wave().lanes())).or_default() += 1;
        self.spilling += u64::from(statistics.spilled_sgprs + statistics.spilled_vgprs > 0);
        let mut words = shader.code();
        for _ in 0..statistics.instructions {
            let Ok((inst, length)) = gcnc_machine::isa::decode(words, target) else { break };
            self.opcodes.insert(inst.opcode.name());
            words = &words[length..];
        }
    }

    fn print(&mut self, lists_opcodes: bool) {
        self.sizes.sort_unstable();
        let median = self.sizes.get(self.sizes.len() / 2).unwrap_or(&0);
        println!("{} agree: {:?}", self.sizes.len(), self.generations);
        println!("median {median} instructions; {} spill; {} opcodes", self.spilling, self.opcodes.len());
        self.opcodes.iter().filter(|_| lists_opcodes).for_each(|opcode| println!("{opcode}"));
    }
}

fn run(run: &Run) -> Result<bool, Box<dyn Error>> {
    let (compiler, mut census, mut failures) = (Compiler::new(), Census::default(), 0);
    for seed in run.first..run.first.saturating_add(run.count) {
        let mut trial = Trial::new(seed);
        trial.setup.verify = !run.no_verify;
        if !trial.setup.keep_to(&run.chips(), &trial.module, seed) {
            continue;
        }
        match trial.run(&compiler) {
            Ok(shader) => census.add(&shader, trial.setup.target),
            Err(failure) => {
                report(run, seed, trial.setup, &failure, || trial.shrunk(&compiler, &failure))?;
                failures += 1;
                if failures >= run.failures {
                    break;
                }
            }
        }
    }
    census.print(run.opcodes);
    Ok(failures == 0)
}

fn report(
    run: &Run,
    seed: u64,
    setup: Setup,
    failure: &Failure,
    shrunk: impl FnOnce() -> String,
) -> Result<(), String> {
    println!("seed {seed} ({setup}): {failure}");
    let Some(folder) = &run.out else { return Ok(()) };
    let path = folder.join(format!("{seed}.gcir"));
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, shrunk()));
    written.map_err(|error| format!("{}: {error}", path.display()))
}

fn run_chains(run: &Run) -> Result<bool, Box<dyn Error>> {
    let (mut shapes, mut failures) = (BTreeMap::<usize, u64>::new(), 0);
    for seed in run.first..run.first.saturating_add(run.count) {
        let mut trial = ChainTrial::new(seed);
        trial.setup.verify = !run.no_verify;
        trial.setup.keep_to(&run.chips(), &trial.stages[0], seed);
        match trial.run() {
            Ok(()) => *shapes.entry(trial.stages.len()).or_default() += 1,
            Err(failure) => {
                report(run, seed, trial.setup, &failure, || trial.shrunk(&failure))?;
                failures += 1;
            }
        }
        if failures >= run.failures {
            break;
        }
    }
    println!("{} agree, by their number of stages: {shapes:?}", shapes.values().sum::<u64>());
    Ok(failures == 0)
}

fn check(path: &Path) -> Result<bool, Box<dyn Error>> {
    let module = text::parse(&std::fs::read_to_string(path)?)?;
    let (compiler, expected) = (Compiler::new(), interpret(&module)?);
    let fails = |setup: Setup| Some((setup, setup.check(&compiler, &module, &expected).err()?));
    let failures: Vec<_> = Setup::targets_for(&module, Target::all())
        .into_iter()
        .filter_map(|target| Setup::all_for(target).find_map(fails))
        .collect();
    failures.iter().for_each(|(setup, failure)| println!("{} ({setup}): {failure}", path.display()));
    Ok(failures.is_empty())
}

fn main() -> ExitCode {
    let agreed = match OracleCommand::parse() {
        OracleCommand::Run(arguments) => run(&arguments),
        OracleCommand::Check { files } => files.iter().try_fold(true, |agreed, path| {
            Ok(check(path).map_err(|error| format!("{}: {error}", path.display()))? && agreed)
        }),
        OracleCommand::Chains(arguments) => run_chains(&arguments),
        OracleCommand::Show { seed, chain: true } => {
            let trial = ChainTrial::new(seed);
            print!("; {}\n{}", trial.setup, trial.text());
            Ok(true)
        }
        OracleCommand::Show { seed, chain: false } => {
            let trial = Trial::new(seed);
            print!("; {}\n{}", trial.setup, text::print(&trial.module));
            Ok(true)
        }
    };
    let agreed = agreed.inspect_err(|error| eprintln!("error: {error}"));
    if agreed.is_ok_and(|agreed| agreed) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
