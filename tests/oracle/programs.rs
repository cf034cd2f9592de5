//! Compiled programs give the interpreter's outcome in the strict simulator.

use gcnc::{Compiler, Target};
use gcnc_ir::{Op, text};
use gcnc_oracle::{ChainTrial, Failure, Random, Setup, Trial, interpret};
use std::ops::Range;

fn run(seeds: Range<u64>) {
    let compiler = Compiler::new();
    for seed in seeds {
        let trial = Trial::new(seed);
        if let Err(failure) = trial.run(&compiler) {
            panic!("seed {seed}: {failure}\n{}", trial.shrunk(&compiler, &failure));
        }
    }
}

#[test]
fn first_random_programs() {
    run(0..150);
}

#[test]
fn more_random_programs() {
    run(150..300);
}

#[test]
fn random_chains_of_stages() {
    for seed in 0..60 {
        let trial = ChainTrial::new(seed);
        if let Err(failure) = trial.run() {
            panic!("seed {seed}: {failure}\n{}", trial.shrunk(&failure));
        }
    }
}

/// Each file was shrunk from a failure.
#[test]
fn earlier_failures() {
    let compiler = Compiler::new();
    let mut targets: Vec<Target> = Target::all().collect();
    targets.dedup_by_key(|target| target.generation);
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracle/cases")).unwrap();
    let paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let module = text::parse(&std::fs::read_to_string(&path).unwrap()).unwrap();
        let expected = interpret(&module).unwrap();
        // Five shares no factor with the number of setups, so the targets take turns with each of them.
        for setup in
            Setup::targets_for(&module, targets.iter().copied()).into_iter().flat_map(Setup::all_for).step_by(5)
        {
            if let Err(failure) = setup.check(&compiler, &module, &expected) {
                panic!("{} ({setup}): {failure}", path.display());
            }
        }
    }
}

#[test]
fn a_wrong_outcome_is_noticed() {
    let mut trial = Trial::new(0);
    trial.expected.buffers[0][5] ^= 1;
    assert!(matches!(trial.run(&Compiler::new()), Err(Failure::Differs(place)) if place.contains("at byte 4,")));
}

/// Such a program may have no defined outcome, or never end, but it must still compile.
#[test]
fn programs_with_undefined_and_constant_operands_compile() {
    let compiler = Compiler::new();
    for seed in 0..100 {
        let (Trial { mut module, setup, .. }, mut random) = (Trial::new(seed), Random::new(seed));
        let chance = random.pick(&[1, 3, 10]);
        for function in module.functions.values_mut() {
            for user in function.instructions().collect::<Vec<_>>() {
                for index in 0..function.operands(user).len() {
                    let operand = function.operand(user, index);
                    let ty = function.ty(operand);
                    let is_fixed = function.op(user).is_control() && function.constant(operand).is_some();
                    if ty.is_scalar() && !is_fixed && random.percent(chance) {
                        let op =
                            if ty.is_handle() || random.percent(50) { Op::Undef } else { Op::Const(random.edge(ty)) };
                        let odd = function.create(op, ty, &[], None);
                        function.set_operand(user, index, odd);
                    }
                }
            }
        }
        if let Err(failure) = setup.compile(&compiler, &module) {
            panic!("seed {seed} ({setup}): {failure}");
        }
    }
}
