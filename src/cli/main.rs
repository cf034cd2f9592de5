//! The `gcnc` command. `docs/command-line.md` is its manual.

mod arguments;
mod batch;
mod compile;
mod failure;
mod files;
mod info;
mod input;
mod layout;
mod link;
mod outputs;
mod pipeline;
mod profile;
mod report;
mod run;
mod stats;

use arguments::{Arguments, Command, Disasm};
use failure::Failure;
use gcnc::Target;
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
        Command::Disasm(arguments) => disassemble(&arguments),
        Command::Targets => list_targets(),
    }
}

fn disassemble(arguments: &Disasm) -> Result<(), Failure> {
    let fail = Failure::about::<failure::Cause>(&arguments.object);
    let bytes = files::read(&arguments.object).map_err(&fail)?;
    files::print(match (bytes.starts_with(b"\x7FELF"), arguments.target().map_err(&fail)?) {
        (false, Some(target)) => gcnc_emit::disassemble_raw(&bytes, target),
        (true, Some(_)) => {
            return Err(fail("this is an ELF file, which names its own chip; leave out --target".into()));
        }
        (is_elf, None) => gcnc_emit::disassemble(&bytes).map_err(|error| {
            fail(format!("{error}{}", if is_elf { "" } else { "; raw code needs --target" }).into())
        })?,
    })
}

fn list_targets() -> Result<(), Failure> {
    let line = |target: Target| format!("{target}  {}", target.code_names().join(", ")).trim_end().to_owned() + "\n";
    files::print(Target::all().map(line).collect::<String>())
}
