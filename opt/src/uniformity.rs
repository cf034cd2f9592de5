//! Divergence analysis: finds the values that are the same in all active lanes, and the regions that lanes enter or
//! leave apart.
//!
//! A break is divergent if its condition is, or if it passes a region in which other lanes wait. Everything starts as
//! uniform, and an outermost loop is walked again until nothing in it changes. The data and sync dependences are those
//! of Coutinho, Sampaio, Pereira and Meira, "Divergence Analysis and Optimizations" (2011).

use gcnc_entity::EntityMap;
use gcnc_ir::{Argument, Builtin, Function, Hardware, Op, ReducedLanes, Reduction, Region, Value};

/// How often a loop is walked before all its phis and loops are taken to diverge, which keeps the time linear.
const MAX_WALKS: u32 = 8;

/// Whether a value differs between lanes, and if not, where it is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Divergence {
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
    values: EntityMap<Value, Divergence>,
    regions: EntityMap<Region, RegionFacts>,
    /// For each open region, one more than the depth of the innermost divergent one up to it.
    waiting_depths: Vec<u32>,
}

impl Uniformity {
    /// A value's divergence. A break is divergent if its lanes must wait for others.
    #[inline]
    pub fn divergence(&self, value: Value) -> Divergence {
        self.values[value]
    }

    /// Whether some lanes wait at the region's end while others are still within it.
    #[inline]
    pub fn is_divergent(&self, region: Region) -> bool {
        self.regions[region].is_divergent
    }

    /// Analyses the instructions in `order`. `is_scalar` says whether a value, whose operands are uniform
    /// and at worst of this divergence, belongs on the scalar unit.
    pub fn run(&mut self, function: &Function, order: &[Value], is_scalar: impl Fn(Value, Divergence) -> bool) {
        self.values.reset(function.value_count(), Divergence::Scalar);
        self.regions.reset(function.region_count(), RegionFacts::default());
        self.waiting_depths.clear();
        let (mut position, mut outermost, mut walks, mut is_stale) = (0, None, 0, false);
        // The region whose results follow, or none after a loop's header.
        let mut ended = None;
        while let Some(&value) = order.get(position) {
            position += 1;
            let op = function.op(value);
            let worst = match *function.operands(value) {
                [a, b] => self.divergence(a).max(self.divergence(b)),
                ref others => {
                    others.iter().fold(Divergence::Scalar, |worst, &operand| worst.max(self.divergence(operand)))
                }
            };
            let divergence = match op {
                Op::Alu(_) if worst == Divergence::Divergent => worst,
                // Sync dependence: lanes that leave a region apart bring different operands to its results.
                Op::Phi if ended.map_or(walks >= MAX_WALKS, |region| self.is_divergent(region)) => {
                    Divergence::Divergent
                }
                Op::If(region) | Op::Block(region) | Op::Loop(region) => {
                    if op == Op::Loop(region) {
                        outermost = outermost.or(Some((region, position - 1)));
                        self.regions[region].is_divergent |= walks >= MAX_WALKS;
                    }
                    ended = None;
                    self.enter(region, worst == Divergence::Divergent);
                    worst
                }
                Op::Break(target, _) => {
                    let facts = &mut self.regions[target];
                    let passes_waiting = self.waiting_depths.last().is_some_and(|&depth| depth > facts.depth + 1);
                    if worst == Divergence::Divergent || passes_waiting {
                        let is_loop = function.op(function.region(target).begin) == Op::Loop(target);
                        is_stale |= is_loop && !facts.is_divergent;
                        facts.is_divergent = true;
                        let depth = facts.depth;
                        let shallower = self.waiting_depths[depth as usize..].iter_mut();
                        shallower.take_while(|waiting| **waiting <= depth).for_each(|waiting| *waiting = depth + 1);
                        Divergence::Divergent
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
            self.values[value] = divergence;
        }
    }

    fn enter(&mut self, region: Region, has_divergent_condition: bool) {
        let facts = &mut self.regions[region];
        facts.depth = self.waiting_depths.len() as u32;
        facts.is_divergent |= has_divergent_condition;
        let outer = self.waiting_depths.last().copied().unwrap_or(0);
        self.waiting_depths.push(if facts.is_divergent { facts.depth + 1 } else { outer });
    }

    fn has_stale_phi(&self, function: &Function, region: Region) -> bool {
        let header = function.region(region).begin;
        function.phis(header).any(|phi| self.divergence(function.operand(phi, 1)) > self.divergence(phi))
    }

    #[inline]
    fn of_operation(
        &self,
        function: &Function,
        value: Value,
        worst: Divergence,
        is_scalar: impl Fn(Value, Divergence) -> bool,
    ) -> Divergence {
        use Builtin::*;
        match function.op(value) {
            Op::Builtin(
                BaseVertex | BaseInstance | DrawIndex | GroupId(_) | GroupCount(_) | SubgroupId | SubgroupSize,
            )
            | Op::Builtin(ViewIndex | PatchVertices)
            | Op::Resource(_)
            | Op::DescriptorWord(_)
            | Op::BufferSize
            | Op::Clock
            | Op::Ballot
            | Op::ReadFirst
            | Op::Reduce(Reduction { lanes: ReducedLanes::All, .. }) => Divergence::Scalar,
            Op::Hardware(Hardware::Argument(Argument { is_per_lane: false, .. }))
            | Op::Hardware(Hardware::TrapTemporary(_) | Hardware::TableAt(_) | Hardware::Descriptor(_)) => {
                Divergence::Scalar
            }
            Op::Hardware(Hardware::TableNearCode | Hardware::TableOf | Hardware::DescriptorOf) => Divergence::Scalar,
            Op::Hardware(Hardware::AddToFeedbackRegister(_)) => Divergence::Uniform,
            Op::Hardware(Hardware::Packed(_)) => worst.max(Divergence::Uniform),
            Op::Hardware(_) => Divergence::Divergent,
            Op::Shuffle | Op::QuadShuffle(_) => {
                let operands = function.operands(value);
                match (self.divergence(operands[0]), operands.get(1).map(|&lane| self.divergence(lane))) {
                    // All lanes read the same lane.
                    (Divergence::Divergent, Some(Divergence::Scalar | Divergence::Uniform)) => Divergence::Scalar,
                    (shuffled, _) => shuffled,
                }
            }
            // Each lane has its own copy of a private array.
            Op::LoadElement(_) if matches!(function.op(function.operand(value, 0)), Op::Array(_)) => {
                Divergence::Divergent
            }
            Op::Image(texture) | Op::Texture(texture) if texture.writes() => Divergence::Divergent,
            Op::Builtin(_) | Op::IsHelper | Op::Input(_) | Op::Interpolate(_) | Op::Atomic(..) => Divergence::Divergent,
            Op::InputAtVertex(..) | Op::QuadAny | Op::InverseBallot | Op::CountBelow | Op::Reduce(_) => {
                Divergence::Divergent
            }
            // A wave holds several patches or primitives.
            Op::VertexInput(_) | Op::LoadOutput(_) => Divergence::Divergent,
            Op::Phi | Op::Extract(_) => worst,
            _ if worst < Divergence::Divergent && is_scalar(value, worst) => Divergence::Scalar,
            _ => worst.max(Divergence::Uniform),
        }
    }
}
