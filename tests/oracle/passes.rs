//! The passes on the IR keep the meaning of random programs.

use gcnc_ir::{Builder, Module, text, verify};
use gcnc_opt::Optimizer;
use gcnc_oracle::world::Outcome;
use gcnc_oracle::{generate, interpret, shrink};

fn check(module: &Module, expected: &Outcome) -> Result<(), String> {
    let (mut module, mut optimizer, mut builder) = (module.clone(), Optimizer::default(), Builder::default());
    optimizer.inline(&mut module, &mut builder).map_err(|error| error.to_string())?;
    optimizer.unroll_and_promote(&mut module, &mut builder).map_err(|error| error.to_string())?;
    optimizer.dead_code.run(module.entry_mut());
    verify(&module).map_err(|error| error.to_string())?;
    let found = interpret(&module).map_err(|error| error.to_string())?;
    expected.difference(&found).map_or(Ok(()), Err)
}

#[test]
fn inlining_unrolling_and_promoting_keep_the_outcome() {
    for seed in 1000..1150 {
        let program = generate(seed, 20);
        let module = if seed % 2 == 0 { program.plain } else { program.folded.unwrap() };
        if let Err(problem) = check(&module, &program.outcome) {
            let small = shrink(&module, |module, outcome| check(module, outcome).is_err());
            panic!("seed {seed}: {problem}\n{}", text::print(&small));
        }
    }
}
