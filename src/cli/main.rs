//! The `gcnc` command.

mod arguments;
mod compile;
mod files;
mod run;
mod stats;

use arguments::{Arguments, Command};
use clap::Parser;
use files::Failure;
use std::io::Write;
use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Compile(arguments) => compile::compile(&arguments),
        Command::Stats(arguments) => stats::stats(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Disasm { object } => files::read(&object).and_then(|bytes| {
            files::print(gcnc_emit::disassemble(&bytes).map_err(|error| Failure::about(&object, error))?.as_bytes())
        }),
        Command::Targets => {
            let line = |target: gcnc::Target| {
                format!("{target}  {}", target.code_names().join(", ")).trim_end().to_owned() + "\n"
            };
            files::print(gcnc::Target::all().map(line).collect::<String>().as_bytes())
        }
    };
    match result {
        Ok(()) | Err(Failure::ReaderLeft) => ExitCode::SUCCESS,
        Err(Failure::Reported) => ExitCode::FAILURE,
        Err(Failure::Message(message)) => {
            // There is nowhere left to report a failure to report.
            let _ = writeln!(std::io::stderr(), "gcnc: {message}");
            ExitCode::FAILURE
        }
    }
}
