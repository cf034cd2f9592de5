//! The time to compile all sample shaders: from SPIR-V to ELF, and in each pass.

#[path = "../tests/support/shaders.rs"]
mod shaders;

use criterion::{Criterion, Throughput};
use gcnc::{Compiler, Options, Pass};
use std::collections::BTreeSet;
use std::time::Duration;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let (compiler, samples) = (Compiler::new(), shaders::all());
    for target in ["gfx600", "gfx900"] {
        let options = Options::new(target.parse().unwrap());
        let compile = |compiler: &Compiler, spirv: &[u8]| compiler.compile(spirv, &options).unwrap();
        let each = || samples.iter().map(|(_, spirv)| spirv);
        let times = || each().flat_map(|spirv| compiler.compile_timed(spirv, &options).unwrap().1);
        let instructions = each().map(|spirv| u64::from(compile(&compiler, spirv).statistics().instructions)).sum();

        let mut group = criterion.benchmark_group(target);
        group.throughput(Throughput::Elements(instructions));
        group.bench_function("whole", |bencher| {
            bencher.iter(|| each().map(|spirv| compile(&compiler, spirv).object().len()).sum::<usize>());
        });
        group.bench_function("whole, with new buffers", |bencher| {
            bencher.iter(|| each().map(|spirv| compile(&Compiler::new(), spirv).object().len()).sum::<usize>());
        });
        // A round compiles in full, and only the one pass counts.
        group.sample_size(20).measurement_time(Duration::from_secs(2)).warm_up_time(Duration::from_secs(1));
        for pass in times().map(|(pass, _)| pass).collect::<BTreeSet<Pass>>() {
            let in_pass = || times().filter(move |&(timed, _)| timed == pass).map(|(_, time)| time);
            group.bench_function(format!("{pass:?}"), |bencher| {
                bencher.iter_custom(|rounds| (0..rounds).flat_map(|_| in_pass()).sum());
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
