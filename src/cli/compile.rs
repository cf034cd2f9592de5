//! `gcnc compile`.

use crate::arguments::{Compile, Emit};
use crate::files::{self, Failure};
use gcnc::{Compiler, Listing};
use std::io::Write;

pub fn compile(arguments: &Compile) -> Result<(), Failure> {
    let (input, compiler) = (files::read(&arguments.input)?, Compiler::new());
    let mut options = arguments.common.options();
    options.entry.clone_from(&arguments.entry);
    let refused = |error| Failure::about(&arguments.input, error);
    let output = match arguments.emit {
        Emit::Obj => compiler.compile(&input, &options).map(gcnc::Shader::into_object),
        Emit::Asm => compiler.list(&input, &options, Listing::Assembly).map(String::into_bytes),
        Emit::Ir => compiler.list(&input, &options, Listing::Ir).map(String::into_bytes),
        Emit::Mir => compiler.list(&input, &options, Listing::MachineIr).map(String::into_bytes),
    };
    let output = output.map_err(refused)?;
    if arguments.time_passes {
        // This is a second run, so its buffers are warm, as a driver's would be.
        for (pass, time) in compiler.compile_timed(&input, &options).map_err(refused)?.1 {
            let _ = writeln!(
                std::io::stderr(),
                "{:<10}{:>10.1} µs",
                format!("{pass:?}").to_lowercase(),
                time.as_secs_f64() * 1e6
            );
        }
    }
    match (&arguments.output, arguments.emit) {
        (Some(path), _) if path.as_os_str() != "-" => files::write(path, &output),
        (None, Emit::Obj) => files::write(&arguments.input.with_extension("o"), &output),
        _ => files::print(&output),
    }
}
