//! gcnc beside Mesa's RADV, with ACO and with LLVM, on any folder of SPIR-V. `README.md` here says what it needs.

mod chart;
mod measure;

use clap::Parser;
use gcnc::{Target, WaveSize};
use measure::{Backend, Figures, Radv};
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

/// The compilers take turns on this many shaders, so that a change in the machine's speed falls on all alike.
const BATCH: usize = 100;

/// Compares compile time and code with RADV's.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench peers --")]
struct Arguments {
    /// SPIR-V files, or folders to search for *.spv.
    shaders: Vec<PathBuf>,
    /// gfx600, gfx700, gfx803, gfx900, gfx1010, gfx1030 or gfx1100.
    #[arg(long, default_value = "gfx900")]
    target: Target,
    /// The back ends to compare with.
    #[arg(long, value_delimiter = ',', default_value = "aco,llvm")]
    peers: Vec<Backend>,
    /// Each time is the least of this many.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Draws a chart into this SVG file.
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Cargo passes these.
    #[arg(long, alias = "test", hide = true, action = clap::ArgAction::Count)]
    bench: u8,
}

/// A compiler, and its figures for each shader that it could compile.
struct Column {
    name: &'static str,
    shaders: Vec<Option<Figures>>,
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

fn print_ratios(ours: &Column, peer: &Column) {
    let pairs: Vec<_> = ours.shaders.iter().zip(&peer.shaders).filter_map(|(ours, theirs)| ours.zip(*theirs)).collect();
    println!("\ngcnc / {}, on the {} of {} shaders that both compile\n", peer.name, pairs.len(), ours.shaders.len());
    println!("| figure | geometric mean | of the totals | least | greatest |\n|---|---|---|---|---|");
    for (name, figure) in Figures::ALL {
        let ratios = || pairs.iter().map(|(ours, theirs)| figure(ours) / figure(theirs));
        let totals = pairs.iter().fold((0.0, 0.0), |sum, pair| (sum.0 + figure(&pair.0), sum.1 + figure(&pair.1)));
        let (least, greatest) = (ratios().fold(f64::MAX, f64::min), ratios().fold(0.0, f64::max));
        let (mean, of_totals) = (geometric_mean(ratios()), totals.0 / totals.1);
        println!("| {name} | {mean:.3} | {of_totals:.3} | {least:.3} | {greatest:.3} |");
    }
}

fn compare(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let (files, radv) = (measure::find_shaders(&arguments.shaders)?, Radv::build()?);
    let names = ["gcnc"].into_iter().chain(arguments.peers.iter().map(|peer| peer.name()));
    let mut columns: Vec<Column> = names.map(|name| Column { name, shaders: Vec::new() }).collect();
    let target = arguments.target.with_wave(WaveSize::Wave64).ok_or("the chip has no waves of 64")?;
    for batch in files.chunks(BATCH) {
        eprintln!("{} of {} shaders", columns[0].shaders.len(), files.len());
        columns[0].shaders.extend(measure::gcnc(batch, target, arguments.repeat)?);
        for (column, &peer) in columns[1..].iter_mut().zip(&arguments.peers) {
            column.shaders.extend(radv.measure(peer, batch, target, arguments.repeat)?);
        }
    }
    let is_common = |index: &usize| columns.iter().all(|column| column.shaders[*index].is_some());
    let common: Vec<usize> = (0..files.len()).filter(is_common).collect();
    if common.is_empty() {
        return Err("there is no shader that all compilers take".into());
    }
    columns[1..].iter().for_each(|peer| print_ratios(&columns[0], peer));
    if let Some(path) = &arguments.chart {
        let bars = |figure: fn(Figures) -> f64| {
            let mean = |column: &Column| geometric_mean(common.iter().map(|&at| figure(column.shaders[at].unwrap())));
            columns.iter().map(|column| (column.name, mean(column))).collect()
        };
        let panels = [
            chart::Panel { title: "Compile time", unit: " µs", bars: bars(|figures| figures.compile_us) },
            chart::Panel { title: "Instructions", unit: "", bars: bars(|figures| figures.instructions) },
        ];
        let caption = format!("Geometric means of {} shaders on {}. Less is better.", common.len(), arguments.target);
        std::fs::write(path, chart::draw(&panels, &caption)).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if arguments.shaders.is_empty() {
        println!("peers: not run, since it needs a folder of SPIR-V; see benches/peers/README.md");
    } else if let Err(error) = compare(&arguments) {
        eprintln!("peers: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
