//! IR text, through the whole compiler. What it accepts it must also print as text that it accepts.
#![no_main]

use gcnc::Listing;
use gcnc_fuzz::{COMPILER, options_for, unless_refused};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = options_for(input);
    if unless_refused(COMPILER.compile(input, &options)).is_some() {
        let printed = COMPILER.list(input, &options, Listing::Ir).unwrap();
        COMPILER.list(printed.as_bytes(), &options, Listing::Ir).unwrap();
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    gcnc_fuzz::mutate::apply(gcnc_fuzz::mutate::text, data, size, max_size, seed)
});
