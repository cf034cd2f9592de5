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

const ROUNDS: usize = 15;

/// A shader, and the least that it took over the rounds so far.
///
/// After the first round its compiler has its buffers, so the time does not depend on whether the allocator returns
/// memory of that size to the system.
struct Trial {
    spirv: Vec<u8>,
    compiler: Compiler,
    instructions: u32,
    seconds: f64,
    /// The peak heap of the first round.
    bytes: f64,
    pass_seconds: BTreeMap<Pass, f64>,
}

impl Trial {
    fn new(spirv: Vec<u8>, options: &Options) -> Self {
        HEAP.reset_peak_usage();
        let (heap_before, compiler) = (HEAP.current_usage(), Compiler::new());
        let instructions = compiler.compile(&spirv, options).unwrap().statistics().instructions;
        let bytes = (HEAP.peak_usage() - heap_before) as f64;
        Self { spirv, compiler, instructions, seconds: f64::MAX, bytes, pass_seconds: BTreeMap::new() }
    }

    fn time(&mut self, options: &Options) {
        let start = ThreadTime::now();
        let (_, passes) = self.compiler.compile_timed(&self.spirv, options).unwrap();
        self.seconds = self.seconds.min(start.elapsed().as_secs_f64());
        for &(pass, _) in &passes {
            let seconds = passes.iter().filter(|timed| timed.0 == pass).map(|timed| timed.1.as_secs_f64()).sum();
            self.pass_seconds.entry(pass).and_modify(|least| *least = least.min(seconds)).or_insert(seconds);
        }
    }
}

fn main() {
    let (flags, names): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let divisor = if flags.iter().any(|flag| flag == "--test") { 100 } else { 1 };
    let options = Options::new("gfx900".parse().unwrap());
    println!("| shape | instructions | time | its growth | peak heap | its growth | slowest pass, and its growth |");
    println!("|---|---|---|---|---|---|---|");
    for shape in shapes::SHAPES.iter().filter(|shape| names.iter().all(|name| shape.name.contains(name))) {
        let mut trials = [10, 1].map(|part| Trial::new(shape.spirv(shape.large / divisor / part), &options));
        // They take turns, so that a change in the machine's load falls on both.
        for _ in 0..ROUNDS {
            trials.iter_mut().for_each(|trial| trial.time(&options));
        }
        let [small, large] = trials;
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
