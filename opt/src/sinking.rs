//! Moves arithmetic and inputs into the branch that alone uses them, so that a wave which skips it does not pay for them.
//!
//! Front ends read all inputs at the start, and programmers compute above a branch what only one side needs. Nothing
//! moves into a loop. Nor does anything move into a branch that reads across lanes: a derivative needs its operand in
//! the whole quad.

use gcnc_entity::{EntityMap, entity};
use gcnc_ir::{Function, Op, OpKinds, Value};

/// Through how many branches a value sinks at most, which keeps the time linear.
const MAX_DEPTH: usize = 8;

entity! {
    /// Names a [`Branch`].
    struct BranchId
}

/// Code that may be skipped: a side of a region, or the rest of one after a break or a discard.
#[derive(Clone, Copy, Debug, Default)]
struct Branch {
    outer: BranchId,
    /// The instruction that it follows.
    marker: Value,
    /// The positions that it covers.
    start: u32,
    end: u32,
    is_loop: bool,
    /// Whether it, or a branch within it, holds a convergent operation.
    reads_across_lanes: bool,
}

/// Where a value is used.
#[derive(Clone, Copy, Debug)]
struct Uses {
    /// The branch of one of them.
    branch: BranchId,
    first: u32,
    last: u32,
}

/// The pass's buffers.
#[derive(Debug, Default)]
pub struct Sinking {
    branches: EntityMap<BranchId, Branch>,
    order: Vec<(Value, BranchId)>,
    uses: EntityMap<Value, Uses>,
}

impl Sinking {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function) {
        if function.region_count() == 0 && !function.has(OpKinds::DISCARD) {
            return;
        }
        self.find_branches(function);
        for (index, &(value, mut branch)) in self.order.iter().enumerate().rev() {
            let mut position = index as u32;
            if matches!(function.op(value), Op::Alu(_) | Op::Interpolate(_) | Op::Input(_))
                && let Some(target) = self.target(self.uses[value], branch)
            {
                let Branch { marker, start, .. } = self.branches[target];
                function.move_before(value, value, function.next(marker));
                (branch, position) = (target, start);
            }
            for &operand in function.operands(value) {
                let uses = &mut self.uses[operand];
                *uses = Uses { branch, first: uses.first.min(position), last: uses.last.max(position) };
            }
        }
    }

    /// The innermost branch within `own` that holds all of `uses`, and into which a value may sink.
    fn target(&self, uses: Uses, own: BranchId) -> Option<BranchId> {
        let (mut id, mut found) = (uses.branch, None);
        for _ in 0..MAX_DEPTH {
            if id == own {
                return found;
            }
            let branch = &self.branches[id];
            let holds_all = branch.start <= uses.first && uses.last < branch.end;
            found = found.or(holds_all.then_some(id)).filter(|_| !branch.is_loop && !branch.reads_across_lanes);
            id = branch.outer;
        }
        None
    }

    fn find_branches(&mut self, function: &Function) {
        self.branches.clear();
        self.order.clear();
        let mut open = self.branches.push(Branch::default());
        self.uses.reset(function.value_count(), Uses { branch: open, first: u32::MAX, last: 0 });
        for value in function.instructions() {
            let (op, position) = (function.op(value), self.order.len() as u32);
            if matches!(op, Op::Else(_) | Op::End(_)) {
                open = self.close(function, open, position);
            }
            self.order.push((value, open));
            match op {
                Op::Alu(_) => {}
                Op::If(_) | Op::Else(_) | Op::Block(_) | Op::Loop(_) | Op::Break(..) | Op::Discard | Op::Demote => {
                    let (start, end, is_loop) = (position + 1, u32::MAX, matches!(op, Op::Loop(_)));
                    open = self.branches.push(Branch {
                        outer: open,
                        marker: value,
                        start,
                        end,
                        is_loop,
                        reads_across_lanes: false,
                    });
                }
                // A phi reads its operand on an edge, which lies in no branch.
                Op::Phi => function.operands(value).iter().for_each(|&operand| self.uses[operand].last = u32::MAX),
                _ if op.is_convergent() => {
                    let mut id = open;
                    while !std::mem::replace(&mut self.branches[id].reads_across_lanes, true) {
                        id = self.branches[id].outer;
                    }
                }
                _ => {}
            }
        }
    }

    /// Ends a side of a region, with the branches that its breaks and discards began, and returns the branch around it.
    fn close(&mut self, function: &Function, mut open: BranchId, end: u32) -> BranchId {
        loop {
            self.branches[open].end = end;
            let Branch { outer, marker, .. } = self.branches[open];
            if !matches!(function.op(marker), Op::Break(..) | Op::Discard | Op::Demote) {
                return outer;
            }
            open = outer;
        }
    }
}
