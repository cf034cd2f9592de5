//! A code object: listed, loaded, and run in the simulator.
#![no_main]

use gcnc_machine::object::CodeObject;
use gcnc_sim::Job;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let listing = gcnc_emit::disassemble(input);
    let Ok(object) = CodeObject::parse(input) else { return };
    listing.unwrap();
    let job = Job::parse(gcnc_fuzz::job_for(&object, "input").to_string().as_bytes()).unwrap();
    gcnc_fuzz::run(job.with_file("input", input), object.target);
});
