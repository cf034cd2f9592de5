//! Draws the control-flow graph as SVG: the blocks in a column, in the order of the code, with forward branches on the
//! right and backward ones on the left.

use super::flow::ListingGraph;
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::ops::RangeInclusive;

const BOX_WIDTH: usize = 130;
const BOX_HEIGHT: usize = 26;
const ROW_HEIGHT: usize = 42;
const LANE_WIDTH: usize = 10;
/// Between a box and the first lane, with room for an arrow's head.
const MARGIN: usize = 16;

/// The branches to one block from one side, which share a vertical line.
struct Bundle {
    to: usize,
    from: Vec<usize>,
    lane: usize,
}

impl Bundle {
    fn span(&self) -> RangeInclusive<usize> {
        self.to.min(self.from[0])..=self.to.max(self.from[self.from.len() - 1])
    }
}

/// The branches in one direction, each in the first lane outside all the shorter ones that it passes.
fn bundles(flow: &ListingGraph, backward: bool) -> Vec<Bundle> {
    let mut sources = BTreeMap::<_, Vec<_>>::new();
    for (from, block) in flow.blocks.iter().enumerate() {
        if let Some(to) = block.taken.filter(|&to| (to <= from) == backward) {
            sources.entry(to).or_default().push(from);
        }
    }
    let mut bundles: Vec<_> = sources.into_iter().map(|(to, from)| Bundle { to, from, lane: 0 }).collect();
    bundles.sort_by_key(|bundle| bundle.span().count());
    // For the upper and the lower half of each block: branches arrive in the one, and leave from the other.
    let mut taken_lanes = vec![0; 2 * flow.blocks.len()];
    for bundle in &mut bundles {
        let (first, last) = bundle.span().into_inner();
        let passed = &mut taken_lanes[if backward { 2 * first..=2 * last + 1 } else { 2 * first + 1..=2 * last }];
        bundle.lane = passed.iter().copied().max().unwrap_or(0);
        passed.fill(bundle.lane + 1);
    }
    bundles
}

pub fn draw(f: &mut Formatter<'_>, flow: &ListingGraph) -> fmt::Result {
    let (backward, forward) = (bundles(flow, true), bundles(flow, false));
    let room =
        |bundles: &[Bundle]| MARGIN + LANE_WIDTH * bundles.iter().map(|bundle| bundle.lane + 1).max().unwrap_or(0);
    let (left, right) = (room(&backward), room(&backward) + BOX_WIDTH);
    let top = |block: usize| 2 + ROW_HEIGHT * block;
    let (width, height, middle) = (right + room(&forward), top(flow.blocks.len()), left + BOX_WIDTH / 2);
    writeln!(f, "<svg id=graph width={width} height={height} aria-label='Control-flow graph'>")?;
    write!(f, "<marker id=arrow markerWidth=7 markerHeight=7 refX=7 refY=3.5 orient=auto markerUnits=userSpaceOnUse>")?;
    writeln!(f, "<path d='M0 0L7 3.5L0 7z'/></marker>")?;
    for (number, block) in flow.blocks.iter().enumerate() {
        let (y, class) = (top(number), if block.depth > 0 { "loop" } else { "plain" });
        write!(
            f,
            "<a href=#b{number}><rect class={class} x={left} y={y} width={BOX_WIDTH} height={BOX_HEIGHT} rx=4 />"
        )?;
        writeln!(f, "<text x={middle} y={}>B{number} ({})</text></a>", y + BOX_HEIGHT / 2, block.insts.len())?;
        if block.falls_through {
            writeln!(f, "<path class=edge d='M{middle} {}V{}'/>", y + BOX_HEIGHT, top(number + 1))?;
        }
    }
    let backward = backward.iter().map(|bundle| (bundle, "edge back", left, left - MARGIN - LANE_WIDTH * bundle.lane));
    let forward = forward.iter().map(|bundle| (bundle, "edge", right, right + MARGIN + LANE_WIDTH * bundle.lane));
    for (bundle, class, side, lane) in backward.chain(forward) {
        for &from in &bundle.from {
            let (leaves, arrives) = (top(from) + BOX_HEIGHT * 3 / 4, top(bundle.to) + BOX_HEIGHT / 4);
            writeln!(f, "<path class='{class}' d='M{side} {leaves}H{lane}V{arrives}H{side}'/>")?;
        }
    }
    writeln!(f, "</svg>")
}
