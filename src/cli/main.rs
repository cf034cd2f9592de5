//! The `gcnc` command. `docs/command-line.md` is its manual.

mod arguments;
mod batch;
mod compile;
mod failure;
mod files;
mod input;
mod link;
mod outputs;
mod pipeline;
mod profile;
mod report;
mod run;
mod stats;

use arguments::{Arguments, Command};
use failure::Failure;
use gcnc::Target;
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match Arguments::read() {
        Ok(arguments) => execute(arguments.command),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        // Left to itself, clap would not say that it failed to print the help or the version.
        Err(help) => help.print().map_err(files::failed_to_print),
    };
    match result {
        Ok(()) | Err(Failure::ReaderLeft) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command) -> Result<(), Failure> {
    match command {
        Command::Compile(arguments) => compile::compile(&arguments),
        Command::Stats(arguments) => stats::stats(&arguments),
        Command::Report(arguments) => report::report(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Disasm { object } => disassemble(&object),
        Command::Targets => list_targets(),
    }
}

fn disassemble(path: &Path) -> Result<(), Failure> {
    let object = files::read(path).map_err(Failure::about(path))?;
    files::print(gcnc_emit::disassemble(&object).map_err(Failure::about(path))?)
}

fn list_targets() -> Result<(), Failure> {
    let line = |target: Target| format!("{target}  {}", target.code_names().join(", ")).trim_end().to_owned() + "\n";
    files::print(Target::all().map(line).collect::<String>())
}
