//! SPIR-V, through the whole compiler with its own checks on.
#![no_main]

use gcnc_fuzz::{COMPILER, options_for, unless_refused};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    unless_refused(COMPILER.compile(input, &options_for(input)));
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    gcnc_fuzz::mutate::apply(gcnc_fuzz::mutate::spirv, data, size, max_size, seed)
});
