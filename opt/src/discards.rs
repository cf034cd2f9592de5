//! Keeps discarded pixels running as helpers up to the last derivative, because games sample after `discard`.
//!
//! Selection does that by itself where it is harmless. This pass takes the other shaders: those in which a discarded
//! pixel would meet a loop, a vote, or a load that has no range check. Each discard becomes a demotion and sets a
//! flag, and the code that follows is guarded, so that what the language does define stays as it is:
//!
//! - discarded pixels take no part in votes;
//! - they use the address or the descriptor index of a pixel of their quad that was not discarded;
//! - they are ended after [`MAX_ITERATIONS`] iterations of loops, since only the discard may have ended a loop.
//!
//! The flag is kept in a private array, which the caller then promotes.

use crate::uniformity::{Divergence, Uniformity};
use gcnc_ir::{
    Alu, ArrayAccess, Builder, Builtin, Function, Module, Op, OpKinds, Stage, TextureMode, Type, Value, fold,
};
use smallvec::SmallVec;

/// How many iterations of divergent loops a discarded pixel takes part in.
const MAX_ITERATIONS: u32 = 1024;

/// The elements of the array: 1 if the pixel was discarded, and its iterations since.
const FLAG: ArrayAccess = ArrayAccess { first: 0, stride: 0 };
const ITERATIONS: ArrayAccess = ArrayAccess { first: 1, stride: 0 };
const STATE_WORDS: u32 = 2;

const QUAD_LANES: u8 = 4;

/// The instructions that discarded pixels must go on through.
#[derive(Debug)]
pub struct HelperRange {
    order: Vec<Value>,
    /// The first discard, or the outermost loop around it.
    start: usize,
    /// The last instruction that reads across quads, or the end of the outermost loop around it.
    last_read: usize,
    /// The first position after that which is in no region.
    end: usize,
}

impl HelperRange {
    /// `None` unless discarded pixels are needed as helpers and would meet something that needs a guard.
    pub fn find(module: &Module) -> Option<Self> {
        let function = module.entry();
        if module.stage != Stage::Fragment || !function.has(OpKinds::DISCARD) {
            return None;
        }
        let order: Vec<Value> = function.instructions().collect();
        let (mut start, mut last_read, mut end) = (usize::MAX, 0, 0);
        let (mut depth, mut outermost_loop) = (0, None);
        for (position, &value) in order.iter().enumerate() {
            match function.op(value) {
                Op::If(_) | Op::Block(_) => depth += 1,
                Op::Loop(region) => (depth, outermost_loop) = (depth + 1, outermost_loop.or(Some((region, position)))),
                Op::End(region) => {
                    depth -= 1;
                    let ended = outermost_loop.take_if(|(outermost, _)| *outermost == region);
                    if ended.is_some_and(|(_, begin)| last_read > begin) {
                        last_read = position;
                    }
                }
                Op::Discard => start = start.min(outermost_loop.map_or(position, |(_, begin)| begin)),
                op if op.reads_quad() => last_read = position,
                _ => {}
            }
            if depth == 0 && end <= last_read {
                end = position + 1;
            }
        }
        // A later vote would keep helpers running too.
        let needs_guards = start < last_read
            && (order[start..end].iter().any(|&value| may_hang_or_fault(module, value))
                || order[start..].iter().any(|&value| is_vote(function.op(value))));
        needs_guards.then_some(Self { order, start, last_read, end })
    }

    /// Rewrites the function that `builder` is editing, and returns the array that is to become variables.
    pub fn guard(&self, module: &Module, builder: &mut Builder) -> Value {
        let mut uniformity = Uniformity::default();
        uniformity.run(builder.function(), &self.order, |_, _| false);
        let state = builder.instruction(Op::Array(STATE_WORDS), Type::ARRAY, &[]);
        let mut guards = Guards { builder, uniformity: &uniformity, state, borrowed: SmallVec::new() };
        guards.move_before(self.order[0]);
        let zero = guards.builder.i32(0);
        guards.store(FLAG, zero);
        guards.store(ITERATIONS, zero);

        let mut divergent_depth = 0;
        for (position, &value) in self.order[..self.end].iter().enumerate() {
            let op = guards.builder.function().op(value);
            match op {
                Op::If(region) | Op::Block(region) | Op::Loop(region) if uniformity.is_divergent(region) => {
                    divergent_depth += 1
                }
                Op::End(region) if uniformity.is_divergent(region) => divergent_depth -= 1,
                _ => {}
            }
            if op.is_control() || op == Op::Discard {
                guards.borrowed.clear();
            }
            if op == Op::Discard && position < self.last_read {
                guards.demote(value);
            } else if position >= self.start {
                guards.guard(module, value, divergent_depth > 0);
            }
        }
        let function = guards.builder.function();
        let mut after = self.order[self.end..].iter().copied();
        // With nothing after the range, this is the end of the function.
        guards.move_before(after.find(|&value| !function.is_phi(value)).unwrap_or(Value::NONE));
        let is_discarded = guards.is_discarded();
        guards.end_where(is_discarded);
        state
    }
}

fn is_vote(op: Op) -> bool {
    matches!(op, Op::Ballot | Op::ReadFirst | Op::Reduce(_))
}

fn may_hang_or_fault(module: &Module, value: Value) -> bool {
    let function = module.entry();
    may_be_loop(function, value) || has_unchecked_address(module, function, value)
}

/// Lowering makes loops of some atomics and shuffles.
fn may_be_loop(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Loop(_) => true,
        Op::Shuffle => function.constant(function.operand(value, 1)).is_none(),
        Op::Atomic(..) => !matches!(function.ty(value), Type::I32 | Type::I64),
        Op::Texture(texture) => matches!(texture.mode, TextureMode::Atomic(op) if op.float_arithmetic().is_some()),
        _ => false,
    }
}

/// Whether a wrong operand would make the instruction read memory that need not exist.
fn has_unchecked_address(module: &Module, function: &Function, value: Value) -> bool {
    let is_constant = |index| function.constant(function.operand(value, index)).is_some();
    match (function.op(value), function.first_type(value)) {
        (Op::Load(_), Type::I64) => true,
        (Op::Load(_), Type::CONSTANT_MEMORY) => !is_constant(1),
        (Op::Resource(resource), _) => !is_constant(0) || module.resources[resource].count == 0,
        _ => false,
    }
}

struct Guards<'a> {
    builder: &'a mut Builder,
    uniformity: &'a Uniformity,
    state: Value,
    /// The operands that have been made safe since the active lanes last changed, and what stands for each.
    borrowed: SmallVec<[(Value, Value); 8]>,
}

impl Guards<'_> {
    fn move_before(&mut self, position: Value) {
        self.builder.forget_equal_values();
        self.builder.position_before(position);
    }

    fn load(&mut self, element: ArrayAccess) -> Value {
        let operands = [self.state, self.builder.i32(0)];
        self.builder.instruction(Op::LoadElement(element), Type::I32, &operands)
    }

    fn store(&mut self, element: ArrayAccess, value: Value) {
        let operands = [self.state, self.builder.i32(0), value];
        self.builder.instruction(Op::StoreElement(element), Type::VOID, &operands);
    }

    fn is_discarded(&mut self) -> Value {
        let flag = self.load(FLAG);
        self.builder.is_nonzero(flag)
    }

    /// The mask of the active lanes that were not discarded.
    fn kept_lanes(&mut self) -> Value {
        let is_discarded = self.is_discarded();
        let is_kept = self.builder.not(is_discarded);
        self.builder.ballot(is_kept)
    }

    fn end_where(&mut self, condition: Value) {
        self.builder.instruction(Op::Discard, Type::VOID, &[condition]);
    }

    fn demote(&mut self, discard: Value) {
        self.move_before(discard);
        let (condition, one, flag) =
            (self.builder.function().operand(discard, 0), self.builder.i32(1), self.load(FLAG));
        let flag = self.builder.select(condition, one, flag);
        self.store(FLAG, flag);
        self.builder.function_mut().set_op(discard, Op::Demote);
    }

    /// Outside divergent regions a pixel that was not discarded is always active: a wave without one has ended.
    fn guard(&mut self, module: &Module, value: Value, may_be_alone: bool) {
        let function = self.builder.function();
        match function.op(value) {
            Op::Loop(_) if may_be_alone => self.limit_iterations(value),
            Op::Ballot => self.replace_discarded(value, 0),
            Op::Reduce(reduction) => self.replace_discarded(value, fold::identity(reduction.op, function.ty(value))),
            Op::ReadFirst => self.read_first_kept(value, may_be_alone),
            _ if has_unchecked_address(module, function, value) => self.use_safe_address(value, may_be_alone),
            _ => {}
        }
    }

    fn limit_iterations(&mut self, header: Value) {
        let function = self.builder.function();
        self.move_before(function.next(function.phis(header).last().unwrap_or(header)));
        let (flag, iterations) = (self.load(FLAG), self.load(ITERATIONS));
        let iterations = self.builder.iadd(iterations, flag);
        self.store(ITERATIONS, iterations);
        let limit = self.builder.i32(MAX_ITERATIONS);
        let is_past = self.builder.alu(Alu::ULt, &[limit, iterations]);
        self.end_where(is_past);
    }

    /// Makes discarded pixels bring the constant `neutral` to a vote.
    fn replace_discarded(&mut self, vote: Value, neutral: u64) {
        self.move_before(vote);
        let (own, is_discarded) = (self.builder.function().operand(vote, 0), self.is_discarded());
        let neutral = self.builder.constant(self.builder.ty(own), neutral);
        let brought = self.builder.select(is_discarded, neutral, own);
        self.builder.function_mut().set_operand(vote, 0, brought);
    }

    fn end_if_alone(&mut self) {
        let kept = self.kept_lanes();
        let is_alone = self.builder.with_number(Alu::IEq, kept, 0.0);
        self.end_where(is_alone);
    }

    fn read_first_kept(&mut self, read: Value, may_be_alone: bool) {
        self.move_before(read);
        if may_be_alone {
            self.end_if_alone();
        }
        // A handle is only read from lanes that all have the same.
        let own = self.builder.function().operand(read, 0);
        if !self.builder.ty(own).is_handle() {
            let kept = self.kept_lanes();
            let lane = self.builder.alu(Alu::FindLsb, &[kept]);
            let first = self.builder.shuffle(own, lane);
            self.builder.function_mut().set_operand(read, 0, first);
        }
    }

    fn use_safe_address(&mut self, user: Value, may_be_alone: bool) {
        self.move_before(user);
        for index in 0..self.builder.function().operands(user).len() {
            let own = self.builder.function().operand(user, index);
            let known = self.borrowed.iter().find(|&&(original, _)| original == own).map(|&(_, safe)| safe);
            let safe = known.unwrap_or_else(|| {
                let mut safe = own;
                if self.uniformity.divergence(own) == Divergence::Divergent {
                    safe = self.borrow_from_quad(own);
                } else if may_be_alone && self.borrowed.is_empty() {
                    self.end_if_alone();
                }
                if self.borrowed.len() == self.borrowed.inline_size() {
                    self.borrowed.remove(0);
                }
                self.borrowed.push((own, safe));
                safe
            });
            self.builder.function_mut().set_operand(user, index, safe);
        }
    }

    /// `own`, but in a discarded pixel that of another in its quad. A quad that has no other is ended.
    fn borrow_from_quad(&mut self, own: Value) -> Value {
        let (is_discarded, kept, b) = (self.is_discarded(), self.kept_lanes(), &mut *self.builder);
        let lane = b.builtin(Builtin::LaneId);
        let first_of_quad = b.with_i32(Alu::And, lane, !u32::from(QUAD_LANES - 1));
        let shifted = b.alu(Alu::LShr, &[kept, first_of_quad]);
        let shifted = b.alu(Alu::Low, &[shifted]);
        let kept_in_quad = b.with_i32(Alu::And, shifted, (1 << QUAD_LANES) - 1);
        let is_gone = b.with_i32(Alu::IEq, kept_in_quad, 0);
        b.instruction(Op::Discard, Type::VOID, &[is_gone]);
        (0..QUAD_LANES).fold(own, |chosen, corner| {
            let bit = b.with_i32(Alu::And, kept_in_quad, 1 << corner);
            let is_kept = b.is_nonzero(bit);
            let borrows = b.and(is_discarded, is_kept);
            // All four two-bit fields name the same lane.
            let other = b.instruction(Op::QuadShuffle(corner * 0b01_01_01_01), b.ty(own), &[own]);
            b.select(borrows, other, chosen)
        })
    }
}
