//! The builder and the text form keep the meaning of random programs, and the shrinker keeps a failure.

use gcnc_ir::{Alu, Module, Op, text, verify};
use gcnc_oracle::{generate, interpret, shrink};

#[test]
fn building_keeps_the_outcome() {
    for seed in 0..150 {
        let program = generate(seed, 20);
        verify(&program.plain).unwrap_or_else(|error| panic!("seed {seed}, plain: {error}"));
        let folded = program.folded.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        verify(&folded).unwrap_or_else(|error| panic!("seed {seed}, folded: {error}"));
        let outcome = interpret(&folded).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(program.outcome.difference(&outcome), None, "seed {seed}");
    }
}

#[test]
fn the_text_form_keeps_the_outcome() {
    for seed in 0..20 {
        let program = generate(seed, 20);
        for module in [program.plain, program.folded.unwrap()] {
            let printed = text::print(&module);
            let parsed = text::parse(&printed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert_eq!(text::print(&parsed), printed, "seed {seed}");
            assert_eq!(program.outcome.difference(&interpret(&parsed).unwrap()), None, "seed {seed}");
        }
    }
}

#[test]
fn a_seed_gives_one_program() {
    let [first, again, other] = [5, 5, 6].map(|seed| text::print(&generate(seed, 10).plain));
    assert_eq!(first, again);
    assert_ne!(first, other);
}

/// What a compiler that took `xor` for `or` would run.
fn miscompiled(module: &Module) -> Module {
    let mut module = module.clone();
    for function in module.functions.values_mut() {
        for value in function.instructions().collect::<Vec<_>>() {
            if function.op(value) == Op::Alu(Alu::Xor) {
                function.set_op(value, Op::Alu(Alu::Or));
            }
        }
    }
    module
}

#[test]
fn a_failure_shrinks_to_a_few_instructions() {
    for seed in 0..4 {
        let program = generate(seed, 15);
        let fails = |module: &Module, outcome: &_| interpret(&miscompiled(module)).is_ok_and(|found| found != *outcome);
        assert!(fails(&program.plain, &program.outcome), "seed {seed}");
        let small = shrink(&program.plain, fails);
        assert!(fails(&small, &interpret(&small).unwrap()), "seed {seed}");
        let size: usize = small.functions.values().iter().map(|function| function.instructions().count()).sum();
        assert!(size <= 20, "seed {seed}:\n{}", text::print(&small));
    }
}
