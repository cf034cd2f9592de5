//! Plots the live registers along the code, as SVG.

use super::flow::ListingGraph;
use super::liveness::Live;
use std::fmt::{self, Formatter};

/// A unit of x is an instruction, and a unit of y a register; the page stretches the plot to its own size.
pub fn draw(f: &mut Formatter<'_>, flow: &ListingGraph, live: &[Live]) -> fmt::Result {
    let peak = live.iter().map(|live| live.vgprs.max(live.sgprs)).max().unwrap_or(0);
    let (width, top) = (live.len(), (peak + 1).next_multiple_of(8));
    let ticks = [4, 3, 2, 1, 0].map(|quarters| top * quarters / 4);
    write!(f, "<div class=chart><div class=axis>")?;
    ticks.iter().try_for_each(|tick| write!(f, "<span>{tick}</span>"))?;
    write!(f, "</div><svg id=plot viewBox='0 0 {width} {top}' preserveAspectRatio=none role=img ")?;
    writeln!(f, "aria-label='Live registers at each instruction'>")?;
    for run in flow.blocks.chunk_by(|a, b| (a.depth == 0) == (b.depth == 0)).filter(|run| run[0].depth > 0) {
        let (start, end) = (run[0].insts.start, run[run.len() - 1].insts.end);
        writeln!(f, "<rect class=loop x={start} width={} height={top} />", end - start)?;
    }
    ticks.iter().try_for_each(|tick| writeln!(f, "<path class=grid d='M0 {tick}H{width}'/>"))?;
    steps(f, "sgprs", &live.iter().map(|live| top - live.sgprs).collect::<Vec<_>>())?;
    steps(f, "vgprs", &live.iter().map(|live| top - live.vgprs).collect::<Vec<_>>())?;
    writeln!(f, "<path id=cursor d='M0 0V{top}'/></svg></div>")
}

fn steps(f: &mut Formatter<'_>, class: &str, heights: &[u32]) -> fmt::Result {
    write!(f, "<path class={class} d='M0 {}", heights.first().unwrap_or(&0))?;
    heights.chunk_by(|a, b| a == b).try_for_each(|run| write!(f, "V{}h{}", run[0], run.len()))?;
    writeln!(f, "'/>")
}
