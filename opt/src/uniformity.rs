//! Finds the values that are the same in all active lanes, and the regions that lanes enter or leave apart.
//!
//! A break is divergent if its condition is, or if it passes a region in which other lanes wait. Everything starts as
//! uniform, and an outermost loop is walked again until nothing in it changes.

use crate::reset;
use gcnc_ir::{Builtin, Function, Op, ReducedLanes, Reduction, Region, Value};

/// How often a loop is walked before all its phis and loops are taken to diverge, which keeps the time linear.
const MOST_WALKS: u32 = 8;

/// How a value is spread over the lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// It is uniform, and computed once for the wave.
    #[default]
    Scalar,
    /// It is uniform, but only the vector unit can compute it.
    Uniform,
    /// Lanes may differ.
    Divergent,
}

#[derive(Clone, Copy, Debug, Default)]
struct RegionFacts {
    is_divergent: bool,
    /// How many regions are open around it.
    depth: u32,
}

/// The result of the analysis.
#[derive(Debug, Default)]
pub struct Uniformity {
    spreads: Vec<Spread>,
    regions: Vec<RegionFacts>,
    /// For each open region, one more than the depth of the innermost divergent one up to it.
    waiting_depths: Vec<u32>,
}

impl Uniformity {
    /// How a value is spread. A break is divergent if its lanes must wait for others.
    #[inline]
    pub fn spread(&self, value: Value) -> Spread {
        self.spreads[value.index()]
    }

    /// Whether some lanes wait at the region's end while others are still within it.
    #[inline]
    pub fn is_divergent(&self, region: Region) -> bool {
        self.regions[region.index()].is_divergent
    }

    /// Analyses the instructions in `order`. `is_scalar` says whether a value, whose operands are uniform
    /// and at worst so spread, belongs on the scalar unit.
    pub fn run(&mut self, function: &Function, order: &[Value], is_scalar: impl Fn(Value, Spread) -> bool) {
        reset(&mut self.spreads, function.value_count(), Spread::Scalar);
        reset(&mut self.regions, function.region_count(), RegionFacts::default());
        self.waiting_depths.clear();
        let (mut position, mut outermost, mut walks, mut is_stale) = (0, None, 0, false);
        // The region whose results follow, or none after a loop's header.
        let mut ended = None;
        while let Some(&value) = order.get(position) {
            position += 1;
            let op = function.op(value);
            let worst = match *function.operands(value) {
                [a, b] => self.spread(a).max(self.spread(b)),
                ref others => others.iter().fold(Spread::Scalar, |worst, &operand| worst.max(self.spread(operand))),
            };
            let spread = match op {
                Op::Alu(_) if worst == Spread::Divergent => worst,
                Op::Phi if ended.map_or(walks >= MOST_WALKS, |region| self.is_divergent(region)) => Spread::Divergent,
                Op::If(region) | Op::Block(region) | Op::Loop(region) => {
                    if op == Op::Loop(region) {
                        outermost = outermost.or(Some((region, position - 1)));
                        self.regions[region.index()].is_divergent |= walks >= MOST_WALKS;
                    }
                    ended = None;
                    self.enter(region, worst == Spread::Divergent);
                    worst
                }
                Op::Break(target, _) => {
                    let facts = &mut self.regions[target.index()];
                    let passes_waiting = self.waiting_depths.last().is_some_and(|&depth| depth > facts.depth + 1);
                    if worst == Spread::Divergent || passes_waiting {
                        let is_loop = function.op(function.region(target).begin) == Op::Loop(target);
                        is_stale |= is_loop && !facts.is_divergent;
                        facts.is_divergent = true;
                        let depth = facts.depth;
                        let shallower = self.waiting_depths[depth as usize..].iter_mut();
                        shallower.take_while(|waiting| **waiting <= depth).for_each(|waiting| *waiting = depth + 1);
                        Spread::Divergent
                    } else {
                        worst
                    }
                }
                Op::End(region) => {
                    self.waiting_depths.pop();
                    ended = Some(region);
                    is_stale |= self.has_stale_phi(function, region);
                    if let Some((_, start)) = outermost.take_if(|(outermost, _)| *outermost == region) {
                        (position, walks) =
                            if std::mem::take(&mut is_stale) { (start, walks + 1) } else { (position, 0) };
                    }
                    worst
                }
                _ => self.of_operation(function, value, worst, &is_scalar),
            };
            self.spreads[value.index()] = spread;
        }
    }

    fn enter(&mut self, region: Region, has_divergent_condition: bool) {
        let facts = &mut self.regions[region.index()];
        facts.depth = self.waiting_depths.len() as u32;
        facts.is_divergent |= has_divergent_condition;
        let outer = self.waiting_depths.last().copied().unwrap_or(0);
        self.waiting_depths.push(if facts.is_divergent { facts.depth + 1 } else { outer });
    }

    fn has_stale_phi(&self, function: &Function, region: Region) -> bool {
        let header = function.region(region).begin;
        function.phis(header).any(|phi| self.spread(function.operand(phi, 1)) > self.spread(phi))
    }

    #[inline]
    fn of_operation(
        &self,
        function: &Function,
        value: Value,
        worst: Spread,
        is_scalar: impl Fn(Value, Spread) -> bool,
    ) -> Spread {
        use Builtin::*;
        match function.op(value) {
            Op::Builtin(BaseVertex | BaseInstance | DrawIndex | GroupId(_) | GroupCount(_) | SubgroupId)
            | Op::Resource(_)
            | Op::DescriptorWord(_)
            | Op::BufferSize
            | Op::Clock
            | Op::Ballot
            | Op::ReadFirst
            | Op::Reduce(Reduction { lanes: ReducedLanes::Cluster(64), .. }) => Spread::Scalar,
            Op::Shuffle | Op::QuadShuffle(_) => {
                let operands = function.operands(value);
                match (self.spread(operands[0]), operands.get(1).map(|&lane| self.spread(lane))) {
                    (Spread::Divergent, Some(Spread::Scalar | Spread::Uniform)) => Spread::Scalar,
                    (shuffled, _) => shuffled,
                }
            }
            Op::LoadElement(_) if matches!(function.op(function.operand(value, 0)), Op::Array(_)) => Spread::Divergent,
            Op::Image(texture) | Op::Texture(texture) if texture.writes() => Spread::Divergent,
            Op::Builtin(_) | Op::IsHelper | Op::Input(_) | Op::Interpolate(_) | Op::Atomic(..) => Spread::Divergent,
            Op::InputAtVertex(..) | Op::QuadAny | Op::InverseBallot | Op::CountBelow | Op::Reduce(_) => {
                Spread::Divergent
            }
            Op::Phi | Op::Extract(_) => worst,
            _ if worst < Spread::Divergent && is_scalar(value, worst) => Spread::Scalar,
            _ => worst.max(Spread::Uniform),
        }
    }
}
