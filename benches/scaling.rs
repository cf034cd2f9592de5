//! How time and peak memory grow when a shader grows tenfold, in each of six directions.
//!
//! `cargo bench --bench scaling [-- SHAPE]` prints a table. With `--test` the shaders are a hundredth of the size.

#[path = "../tests/support/shapes.rs"]
mod shapes;
#[path = "../tests/support/writer.rs"]
mod writer;

use cpu_time::ThreadTime;
use gcnc::{Compiler, Options, Pass};
use peak_alloc::PeakAlloc;
use std::collections::BTreeMap;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ROUNDS: usize = 5;

/// The least that a compiler with no buffers yet took, over some rounds.
struct Cost {
    instructions: u32,
    seconds: f64,
    bytes: f64,
    pass_seconds: BTreeMap<Pass, f64>,
}

fn measure(spirv: &[u8], options: &Options) -> Cost {
    let mut cost = Cost { instructions: 0, seconds: f64::MAX, bytes: 0.0, pass_seconds: BTreeMap::new() };
    for _ in 0..ROUNDS {
        HEAP.reset_peak_usage();
        let (heap_before, start) = (HEAP.current_usage(), ThreadTime::now());
        let (shader, passes) = Compiler::new().compile_timed(spirv, options).unwrap();
        cost.seconds = cost.seconds.min(start.elapsed().as_secs_f64());
        cost.bytes = (HEAP.peak_usage() - heap_before) as f64;
        cost.instructions = shader.statistics().instructions;
        for &(pass, _) in &passes {
            let seconds = passes.iter().filter(|timed| timed.0 == pass).map(|timed| timed.1.as_secs_f64()).sum();
            cost.pass_seconds.entry(pass).and_modify(|least| *least = least.min(seconds)).or_insert(seconds);
        }
    }
    cost
}

fn main() {
    let (flags, names): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let divisor = if flags.iter().any(|flag| flag == "--test") { 100 } else { 1 };
    let options = Options::new("gfx900".parse().unwrap());
    println!("| shape | instructions | time | its growth | peak heap | its growth | slowest pass, and its growth |");
    println!("|---|---|---|---|---|---|---|");
    for shape in shapes::SHAPES.iter().filter(|shape| names.iter().all(|name| shape.name.contains(name))) {
        let [small, large] = [10, 1].map(|part| measure(&shape.spirv(shape.large / divisor / part), &options));
        let (pass, seconds) = large.pass_seconds.iter().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        println!(
            "| {} | {} to {} | {:.0} ms | {:.1} | {:.0} MiB | {:.1} | {pass:?}, {:.1} |",
            shape.name,
            small.instructions,
            large.instructions,
            large.seconds * 1e3,
            large.seconds / small.seconds,
            large.bytes / f64::from(1 << 20),
            large.bytes / small.bytes,
            seconds / small.pass_seconds[pass],
        );
    }
}
