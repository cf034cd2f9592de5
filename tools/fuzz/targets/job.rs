//! A job's JSON, run with the samples as its files.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(job) = gcnc_sim::Job::parse(input) {
        gcnc_fuzz::run(job, gcnc_fuzz::options_for(input).target);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    gcnc_fuzz::mutate::apply(gcnc_fuzz::mutate::text, data, size, max_size, seed)
});
