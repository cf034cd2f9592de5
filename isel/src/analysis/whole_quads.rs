//! Finds how long helper lanes must run: whole-quad mode lasts from the start to the last read across a quad.
//!
//! It ends only outside all regions, so EXEC changes mode once. Until then a discarded pixel goes on as a helper, where
//! that is harmless. If the rest only computes and exports, the helpers simply stay on: the hardware drops their colours.

use super::order::LinearOrder;
use gcnc_ir::{AccessFlags, Alu, Function, Hardware, Op, Type, Value};

/// Positions in the linear order.
#[derive(Clone, Copy, Debug, Default)]
pub struct WholeQuads {
    /// Helper lanes run the instructions before this.
    pub end: usize,
    /// Whether they may also run the rest.
    pub may_stay: bool,
    /// Before this, a discarded lane must not go on as a helper: it might loop, fault or vote.
    stops_helpers_until: usize,
    /// The end of the last loop that helpers run.
    helpers_loop_until: usize,
    /// From this on, some helpers may be discarded lanes.
    first_discard: usize,
}

impl WholeQuads {
    /// For a wave that has no helpers.
    pub const NEVER: Self =
        Self { end: 0, may_stay: false, stops_helpers_until: 0, helpers_loop_until: 0, first_discard: usize::MAX };

    /// With `helpers_vote`, helpers take part in every subgroup operation.
    pub fn find(function: &Function, order: &LinearOrder, helpers_vote: bool) -> Self {
        let (mut found, mut needs_quads, mut depth) = (Self::NEVER, false, 0);
        let (mut last_hazard, mut last_loop, mut first_vote) = (0, 0, usize::MAX);
        for (position, &value) in order.values.iter().enumerate() {
            match function.op(value) {
                // With DPP, a derivative's difference reads the other lane itself.
                Op::Alu(alu) => {
                    needs_quads |= alu == Alu::FAdd && found.end > 0 && has_shuffled_operand(function, value)
                }
                Op::If(_) | Op::Block(_) | Op::Loop(_) => depth += 1,
                Op::End(region) => {
                    depth -= 1;
                    if function.op(function.region(region).begin) == Op::Loop(region) {
                        (last_loop, last_hazard) = (position, position);
                    }
                }
                Op::Discard | Op::Demote => found.first_discard = found.first_discard.min(position),
                op @ (Op::Ballot | Op::ReadFirst | Op::Reduce(_) | Op::Shuffle) => {
                    first_vote = first_vote.min(position);
                    // A vote with helpers may have been reused for a later one, so all must see the same lanes.
                    needs_quads |= helpers_vote || first_vote < found.end;
                    if op != Op::Shuffle {
                        last_hazard = position;
                    }
                }
                op if has_unchecked_address(function, op, value) => last_hazard = position,
                op => needs_quads |= op.reads_quad(),
            }
            if needs_quads && depth == 0 {
                needs_quads = false;
                (found.end, found.stops_helpers_until, found.helpers_loop_until) =
                    (position + 1, last_hazard, last_loop);
            }
        }
        found.may_stay = found.end > 0
            && found.first_discard == usize::MAX
            && order.values[found.end..].iter().all(|&value| ignores_helpers(function, value));
        found
    }

    /// Whether a discard or a demotion takes its lanes out of EXEC, rather than making helpers of them.
    pub fn stops_lanes(&self, op: Op, position: usize) -> bool {
        position >= self.end || op == Op::Discard && position < self.stops_helpers_until
    }

    /// Whether one that makes helpers takes the quads that have no pixel left out of EXEC. They might loop for ever.
    pub fn stops_quads(&self, position: usize) -> bool {
        position < self.helpers_loop_until
    }

    /// Whether an instruction may run in lanes that were discarded, with operands that the shader never meant it to get.
    pub fn may_run_discarded(&self, position: usize) -> bool {
        (self.first_discard..self.end).contains(&position)
    }
}

pub fn has_shuffled_operand(function: &Function, value: Value) -> bool {
    function.operands(value).iter().any(|&operand| matches!(function.op(operand), Op::QuadShuffle(_)))
}

/// Whether helpers neither change what an instruction does, nor add to its traffic with memory.
fn ignores_helpers(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Alu(_) | Op::Phi | Op::Extract(_) | Op::State | Op::Return => true,
        Op::If(_) | Op::Else(_) | Op::Block(_) | Op::Break(..) | Op::End(_) => true,
        Op::Hardware(Hardware::Argument(_) | Hardware::Interpolate(_) | Hardware::AttributeAt(..)) => true,
        Op::Hardware(Hardware::Export(_) | Hardware::Packed(_)) => true,
        Op::Hardware(Hardware::Descriptor(array)) => array.is_in_table,
        Op::Load(access) => {
            access.flags.contains(AccessFlags::READ_ONLY)
                && function.first_type(value) != Type::I64
                && function.constant(function.operand(value, 1)).is_some()
        }
        _ => false,
    }
}

/// Whether it is a load that no range check guards.
fn has_unchecked_address(function: &Function, op: Op, value: Value) -> bool {
    match (op, function.first_type(value)) {
        (Op::Load(_), Type::I64) => true,
        (Op::Load(_), Type::CONSTANT_MEMORY) => function.constant(function.operand(value, 1)).is_none(),
        (Op::Hardware(Hardware::Descriptor(array)), _) => !array.is_in_table,
        _ => false,
    }
}
