//! A shader language on top of `gcnc::builder`: parses a program, compiles it, runs it and writes the picture.
//!
//! ```sh
//! cargo run --example glow -- examples/glow/pearls.glow pearls.png
//! ```

mod language;
mod render;
mod tokens;

use std::{error::Error, fs, process::ExitCode};

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("glow: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [program, picture] = &arguments[..] else { return Err("usage: glow PROGRAM.glow PICTURE.png".into()) };
    let text = fs::read_to_string(program).map_err(|error| format!("{program}: {error}"))?;
    let png = render::render(&language::build(program, &text)?, 384, "picture.png")?;
    Ok(fs::write(picture, png).map_err(|error| format!("{picture}: {error}"))?)
}
