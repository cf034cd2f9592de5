//! Random functions are allocated, and the checker agrees.

use super::{
    generate::{Shape, generate},
    listing, target,
};
use crate::{Allocator, Options, Outcome};
use gcnc_machine::{code::Code, function::Bank};

/// Runs `count` seeds, or that times `GCNC_TEST_SCALE`, and returns the SGPRs and VGPRs that were spilled in all.
fn allocate_many(count: u64, shape: Shape, tiny_budget: bool) -> [u32; 2] {
    let scale = std::env::var("GCNC_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (mut allocator, mut code, mut spilled) = (Allocator::default(), Code::default(), [0; 2]);
    for seed in 0..count * scale {
        let target = target(["gfx600", "gfx703", "gfx802", "gfx803", "gfx900", "gfx801", "gfx902"][seed as usize % 7]);
        let (mut function, options) =
            (generate(seed, shape), Options { schedule: seed % 4 != 0, tiny_budget, verify: true });
        let outcome = allocator.allocate(&mut function, target, options, &mut code);
        assert!(
            outcome == Ok(Outcome::Done),
            "{}\n{}\nseed {seed}: {outcome:?}",
            function.display(target),
            listing(&code, target)
        );
        spilled = [spilled[0] + code.spilled_sgprs, spilled[1] + code.spilled_vgprs];
    }
    spilled
}

#[test]
fn small_functions() {
    allocate_many(500, Shape { statements: 15, reach: 8, phis: 4, depth: 2 }, false);
}

#[test]
fn straight_code() {
    allocate_many(100, Shape { statements: 150, reach: 40, phis: 0, depth: 0 }, false);
}

#[test]
fn deep_control_flow() {
    allocate_many(100, Shape { statements: 200, reach: 16, phis: 6, depth: 6 }, false);
}

#[test]
fn a_tiny_budget_spills_both_banks() {
    let spilled = allocate_many(150, Shape { statements: 100, reach: 60, phis: 8, depth: 3 }, true);
    assert!(Bank::ALL.iter().all(|&bank| spilled[bank] > 0));
}

#[test]
fn more_phis_than_registers() {
    assert_ne!(allocate_many(30, Shape { statements: 40, reach: 200, phis: 120, depth: 2 }, true), [0; 2]);
}

#[test]
fn pressure_above_the_real_limits() {
    let spilled = allocate_many(10, Shape { statements: 1200, reach: 1500, phis: 10, depth: 2 }, false);
    assert!(Bank::ALL.iter().all(|&bank| spilled[bank] > 0));
}

#[test]
fn huge_functions_on_a_small_stack() {
    let shapes =
        [(20, 0), (20, 40), (3000, 4)].map(|(reach, depth)| Shape { statements: 80_000, reach, phis: 4, depth });
    let allocate = move || {
        for shape in shapes {
            let (mut function, mut code) = (generate(1, shape), Code::default());
            assert!(function.insts.len() >= 100_000);
            let outcome = Allocator::default().allocate(&mut function, target("gfx900"), Options::default(), &mut code);
            assert_eq!(outcome, Ok(Outcome::Done));
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(allocate).unwrap().join().unwrap();
}
