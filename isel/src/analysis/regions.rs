//! Finds the regions that some lanes leave early, and weighs the code to see what is worth a branch round it.

use super::order::LinearOrder;
use super::whole_quads::WholeQuads;
use gcnc_entity::EntityMap;
use gcnc_ir::ExportDestination::{Color, Depth, Null};
use gcnc_ir::{Alu, Function, Hardware, Op, Region, Type, Value};
use gcnc_opt::{Divergence, Uniformity};

/// Code of this weight is worth a branch when no lane runs it. Whatever *must* not run so weighs this much alone.
const HEAVY: u32 = 12;

/// The depth that lanes leave for if they leave no region, and if they leave the whole shader.
const STAYS: usize = usize::MAX;
const ENDS: usize = 0;

/// What goes on within a region.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegionShape {
    /// How many regions are open within it, itself included.
    pub depth: usize,
    /// Some lanes that enter it never reach its end, while others do.
    pub has_escapes: bool,
    pub has_discards: bool,
    /// One of those takes the quads that have no pixel left out of EXEC.
    pub stops_quads: bool,
}

/// The shapes of a function's regions, and the weight of its code.
#[derive(Debug, Default)]
pub struct RegionShapes {
    shapes: EntityMap<Region, RegionShape>,
    /// The weight of all instructions before each position. Straight code has none.
    weights: Vec<u64>,
    /// Each open region, with the depth of the outermost one that its lanes leave for.
    open: Vec<(Region, usize)>,
    valid_descriptors: ValidDescriptors,
}

/// The handles that a load has gone through on every path to a point of the walk.
#[derive(Debug, Default)]
struct ValidDescriptors {
    /// Each with the number of regions that were open at its first load.
    stack: Vec<(Value, usize)>,
    is_valid: EntityMap<Value, bool>,
}

impl ValidDescriptors {
    /// Notes a load, and returns whether it is the first.
    fn insert(&mut self, handle: Value, depth: usize) -> bool {
        let is_first = !std::mem::replace(&mut self.is_valid[handle], true);
        self.stack.extend(is_first.then_some((handle, depth)));
        is_first
    }

    fn forget_from(&mut self, depth: usize) {
        while let Some((handle, _)) = self.stack.pop_if(|&mut (_, found)| found >= depth) {
            self.is_valid[handle] = false;
        }
    }
}

impl RegionShapes {
    pub fn shape(&self, region: Region) -> RegionShape {
        self.shapes[region]
    }

    /// Whether the code after position `after`, up to and including `last`, should be skipped if no lane is active.
    /// Without `last` it is the rest of the function.
    pub fn is_heavy(&self, after: usize, last: Option<usize>) -> bool {
        let end = last.map_or(self.weights.len() - 1, |last| last + 1);
        self.weights[end].saturating_sub(self.weights[after + 1]) >= HEAVY.into()
    }

    pub fn run(&mut self, function: &Function, order: &LinearOrder, uniformity: &Uniformity, whole_quads: &WholeQuads) {
        self.shapes.reset(function.region_count(), RegionShape::default());
        self.weights.clear();
        if order.is_straight() {
            return;
        }
        self.weights.push(0);
        self.valid_descriptors.is_valid.reset(function.value_count(), false);
        self.valid_descriptors.stack.clear();
        for (position, &value) in order.values.iter().enumerate() {
            let op = function.op(value);
            // A scalar load ignores EXEC, and a descriptor that no lane uses may be stale.
            let tries_descriptor = matches!(op, Op::Load(_))
                && function.first_type(value) == Type::BUFFER
                && self.valid_descriptors.insert(function.operand(value, 0), self.open.len());
            let own_weight = if tries_descriptor { HEAVY } else { weight(function, uniformity, value) };
            self.weights.push(self.weights[position] + u64::from(own_weight));
            match op {
                Op::If(region) | Op::Block(region) | Op::Loop(region) => {
                    self.open.push((region, STAYS));
                    self.shapes[region].depth = self.open.len();
                }
                Op::Else(_) => self.valid_descriptors.forget_from(self.open.len()),
                Op::End(region) => self.close(region),
                Op::Break(target, _) if uniformity.divergence(value) == Divergence::Divergent => {
                    self.note_exit(self.shapes[target].depth, RegionShape::default())
                }
                Op::Discard | Op::Demote => {
                    let stops_lanes = whole_quads.stops_lanes(op, position);
                    let stops_quads = !stops_lanes && whole_quads.stops_quads(position);
                    let shape = RegionShape { has_discards: true, stops_quads, ..RegionShape::default() };
                    self.note_exit(if stops_lanes || stops_quads { ENDS } else { STAYS }, shape);
                }
                _ => {}
            }
        }
        debug_assert!(self.open.is_empty(), "a region is never closed");
    }

    /// Notes that lanes of the innermost open region leave for the one at depth `reached`, from code of this shape.
    fn note_exit(&mut self, reached: usize, inner: RegionShape) {
        if let Some((region, outermost)) = self.open.last_mut() {
            *outermost = reached.min(*outermost);
            self.shapes[*region].has_discards |= inner.has_discards;
            self.shapes[*region].stops_quads |= inner.stops_quads;
        }
    }

    fn close(&mut self, region: Region) {
        self.valid_descriptors.forget_from(self.open.len());
        let shape = &mut self.shapes[region];
        let (innermost, reached) = self.open[shape.depth - 1];
        debug_assert_eq!((innermost, self.open.len()), (region, shape.depth), "regions do not nest");
        self.open.pop();
        shape.has_escapes = reached < shape.depth;
        self.note_exit(reached, self.shapes[region]);
    }
}

/// What it costs to run an instruction with no lane active: roughly its machine instructions.
fn weight(function: &Function, uniformity: &Uniformity, value: Value) -> u32 {
    let operands = function.operands(value);
    let is_in_table = || matches!(function.op(operands[0]), Op::Hardware(Hardware::Descriptor(_)));
    match function.op(value) {
        // These read a lane, or an address that only an active lane makes valid.
        Op::Alu(Alu::FToU | Alu::FToS | Alu::UMulHi | Alu::SMulHi)
            if uniformity.divergence(value) == Divergence::Scalar =>
        {
            HEAVY
        }
        Op::InverseBallot if uniformity.divergence(operands[0]) == Divergence::Uniform => HEAVY,
        Op::Hardware(Hardware::Descriptor(array)) if !array.is_in_table => HEAVY,
        // Without lanes these may hang, or count for something.
        Op::Hardware(Hardware::Export(export)) if !matches!(export.destination, Color(_) | Depth | Null) => HEAVY,
        Op::Hardware(Hardware::HandOver(_)) => HEAVY,
        Op::Hardware(Hardware::Message(_) | Hardware::OrderedTurn { .. } | Hardware::AddToFeedbackRegister(_)) => HEAVY,
        Op::Hardware(Hardware::Fetch(_) | Hardware::RingStore(_) | Hardware::OrderedAdd) => 3,
        Op::DescriptorWord(_) if !is_in_table() => HEAVY,
        Op::Alu(alu) => alu.cost(),
        Op::Hardware(Hardware::Packed(_)) => 1,
        op @ (Op::Load(_) | Op::Store(_) | Op::Atomic(..)) => match function.first_type(value) {
            // Waves that have no part in the step of a reduction should not wait for its loads.
            Type::SHARED if matches!(op, Op::Load(_)) => HEAVY / 2,
            Type::SHARED => 3,
            // It waits for its descriptor.
            Type::BUFFER if is_in_table() && !matches!(op, Op::Load(_)) => HEAVY - 2,
            base if (base == Type::CONSTANT_MEMORY || is_in_table()) && function.constant(operands[1]).is_some() => 2,
            _ => HEAVY,
        },
        // A loop with no lane might never end.
        Op::End(region) if function.op(function.region(region).begin) == Op::Loop(region) => HEAVY,
        Op::LoadElement(_) | Op::StoreElement(_) | Op::Image(_) => HEAVY,
        Op::Barrier(_) | Op::ReadFirst | Op::Shuffle | Op::Reduce(_) => HEAVY,
        Op::Hardware(Hardware::Descriptor(_) | Hardware::Interpolate(_) | Hardware::AttributeAt(..)) => 2,
        Op::If(_) | Op::Break(..) | Op::Discard | Op::Demote | Op::QuadShuffle(_) | Op::QuadAny | Op::Clock => 2,
        _ => 0,
    }
}
