//! IR text that the interpreter finds well defined must give its outcome in the simulator.
#![no_main]

use gcnc_fuzz::{COMPILER, options_for};
use gcnc_oracle::{Failure, Setup, interpret};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(module) = str::from_utf8(input).ok().and_then(|text| gcnc_ir::text::parse(text).ok()) else { return };
    let Ok(expected) = interpret(&module) else { return };
    let options = options_for(input);
    let mut setup = Setup {
        target: options.target,
        abi: options.abi,
        tiny_budget: options.tiny_register_budget,
        optimize: options.optimize,
        robust: options.robust_buffer_access,
        verify: false,
    };
    if !setup.keep_to(&[options.target], &module, 0) {
        return;
    }
    match setup.check(&COMPILER, &module, &expected) {
        Ok(_) => {}
        Err(Failure::Refused(message)) if !message.contains("internal error") => {}
        Err(failure) => panic!("{setup}: {failure}"),
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    gcnc_fuzz::mutate::apply(gcnc_fuzz::mutate::text, data, size, max_size, seed)
});
