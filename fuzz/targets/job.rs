//! A job's JSON, run with the samples as its files.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(job) = gcnc_sim::Job::parse(input) {
        gcnc_fuzz::run(job, gcnc_fuzz::options_for(input).target);
    }
});
