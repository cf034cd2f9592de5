//! Fills `fuzz/corpus` with valid files for each target to start from.

use gcnc::{Abi, Options};
use gcnc_fuzz::{COMPILER, SAMPLES, files, job_for};
use gcnc_machine::object::CodeObject;
use std::error::Error;
use std::path::Path;

fn write(target: &str, name: &str, bytes: impl AsRef<[u8]>) -> std::io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(name), bytes))
}

fn main() -> Result<(), Box<dyn Error>> {
    for folder in ["tests/files", "tests/oracle/cases", "ir/tests/ir/samples"] {
        files(folder, "gcir").iter().try_for_each(|(name, text)| write("text", name, text))?;
    }
    files("tests/oracle/cases", "gcir").iter().try_for_each(|(name, text)| write("program", name, text))?;
    for seed in 0..300 {
        let text = gcnc_ir::text::print(&gcnc_oracle::generate(seed, 3).plain);
        ["text", "program"].iter().try_for_each(|target| write(target, &seed.to_string(), &text))?;
    }
    for (name, bytes) in SAMPLES.iter() {
        if let Ok(kernel) = CodeObject::parse(bytes) {
            write("job", name, format!("{:#}", job_for(&kernel, name)))?;
            continue;
        }
        write("spirv", name, bytes)?;
        write("text", name, COMPILER.list(bytes, &Options::new("gfx900".parse()?), gcnc::Listing::Ir)?)?;
        for (target, abi) in [("gfx600", Abi::Mesa3d), ("gfx803", Abi::AmdPal), ("gfx900", Abi::AmdHsa)] {
            let mut options = Options::new(target.parse()?);
            (options.abi, options.debug_info) = (abi, true);
            let Ok(shader) = COMPILER.compile(bytes, &options) else { continue };
            write("object", &format!("{name}.{target}"), shader.object())?;
            if abi == Abi::Mesa3d {
                write("job", name, format!("{:#}", job_for(&CodeObject::parse(shader.object())?, name)))?;
            }
        }
    }
    Ok(())
}
