//! The same input gives the same bytes, whatever the compiler did before or does meanwhile.

use crate::case::generations;
use crate::shaders;
use gcnc::{Abi, Compiler, Options, Shader, compile};

/// Each sample, with options that change from one to the next, and what a new compiler makes of it.
fn fresh() -> Vec<(Vec<u8>, Options, Shader)> {
    let compiled = shaders::all().into_iter().enumerate().map(|(index, (_, spirv))| {
        let mut options = Options::new(generations()[index % 4]);
        (options.debug_info, options.robust_buffer_access) = (index % 3 != 0, index % 5 == 0);
        let shader = compile(&spirv, &options).unwrap();
        (spirv, options, shader)
    });
    compiled.collect()
}

#[test]
fn a_reused_compiler_keeps_nothing_of_the_last_shader() {
    let (compiler, samples) = (Compiler::new(), fresh());
    for (spirv, options, shader) in samples.iter().chain(samples.iter().rev()) {
        assert!(compiler.compile(spirv, options).as_ref() == Ok(shader));
    }
}

#[test]
fn an_error_leaves_no_trace() {
    let (compiler, gfx600) = (Compiler::new(), Options::new(generations()[0]));
    let (mut too_much_lds, mut hsa) = (gfx600.clone(), Options::new(generations()[1]));
    (too_much_lds.specialization, hsa.abi) = (vec![(1, 16_000)], Abi::AmdHsa);
    let (sizes, pixel) = (shaders::spirv("sizes.comp"), shaders::spirv("discard.frag"));
    let mut damaged = shaders::spirv("nested_loops.comp");
    // The branch that ends the last block but one now leads to an id that is no label.
    let branch = damaged.chunks(4).rposition(|word| word == [249, 0, 2, 0]).unwrap();
    damaged[4 * branch + 4..][..4].copy_from_slice(&1_u32.to_le_bytes());
    // These stop at different depths, from the parser to the back end.
    let failures: [(&[u8], _); 4] =
        [(b"gcnc-ir 1\nfn @main() {", &gfx600), (&damaged, &gfx600), (&sizes, &too_much_lds), (&pixel, &hsa)];
    for (spirv, options, shader) in fresh() {
        for (input, failing) in failures {
            compiler.compile(input, failing).unwrap_err();
            assert!(compiler.compile(&spirv, &options).as_ref() == Ok(&shader));
        }
    }
}

#[test]
fn threads_that_share_a_compiler_get_the_same_bytes() {
    let (compiler, samples) = (&Compiler::new(), &fresh());
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                for (spirv, options, shader) in samples.iter().cycle().skip(11 * thread).take(samples.len()) {
                    assert!(compiler.compile(spirv, options).as_ref() == Ok(shader));
                }
            });
        }
    });
}
