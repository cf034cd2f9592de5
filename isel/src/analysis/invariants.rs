//! Hoists what a loop would compute anew in each iteration, as far as a few registers allow.
//!
//! Only what stands outside the loop's `if`s is moved, to just before the innermost loop. An instruction that its user
//! would absorb, such as a negation or the product of a multiply-add, moves only with one that does not.

use super::order::LinearOrder;
use gcnc_entity::{EntityMap, sort_by_key};
use gcnc_ir::{Alu, Function, Hardware, Op, Type, Value};
use gcnc_opt::{Divergence, Uniformity};
use smallvec::SmallVec;

/// The registers that one loop's hoisted values may take.
const MAX_SGPRS: u32 = 28;
const MAX_VGPRS: u32 = 4;

/// The most instructions that move together.
const MAX_MOVED: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Invariance {
    #[default]
    Unknown,
    /// It could stand before its loop.
    Invariant,
    Hoisted,
}

/// A loop that is open.
struct OpenLoop {
    begin: Value,
    /// How many `if`s within it are open.
    branches: u32,
    /// The SGPRs and the VGPRs that hoisted values take.
    taken: [u32; 2],
}

/// The pass's buffer.
#[derive(Debug, Default)]
pub struct Invariants(EntityMap<Value, Invariance>);

impl Invariants {
    /// Returns whether any instruction moved, which leaves the analyses stale.
    pub fn hoist(&mut self, function: &mut Function, order: &LinearOrder, uniformity: &Uniformity) -> bool {
        if !order.has_loops {
            return false;
        }
        self.0.reset(function.value_count(), Invariance::Unknown);
        let (mut open, mut has_moved) = (SmallVec::<[OpenLoop; 4]>::new(), false);
        for &value in &order.values {
            match (function.op(value), open.last_mut()) {
                (Op::Loop(_), _) => open.push(OpenLoop { begin: value, branches: 0, taken: [0; 2] }),
                (_, None) => {}
                (Op::If(_), Some(inner)) => inner.branches += 1,
                (Op::End(region), Some(inner)) => match function.op(function.region(region).begin) {
                    Op::If(_) => inner.branches -= 1,
                    Op::Loop(_) => _ = open.pop(),
                    _ => {}
                },
                (_, Some(inner)) if inner.branches == 0 && self.is_invariant(function, order, inner, value) => {
                    self.0[value] = Invariance::Invariant;
                    has_moved |=
                        !is_absorbed(function, value) && self.move_out(function, order, uniformity, inner, value);
                }
                _ => {}
            }
        }
        has_moved
    }

    fn is_invariant(&self, function: &Function, order: &LinearOrder, inner: &OpenLoop, value: Value) -> bool {
        let is_harmless = match function.op(value) {
            Op::Alu(_) => !function.ty(value).is_handle(),
            Op::Hardware(Hardware::Descriptor(array)) => array.is_in_table,
            // A buffer's descriptor may be stale if the loop never runs.
            op @ Op::Load(_) if function.first_type(value) == Type::CONSTANT_MEMORY => {
                function.constant(function.operand(value, 1)).is_some() && !op.has_side_effects()
            }
            _ => false,
        };
        let start = order.position(inner.begin);
        let is_known = |&operand: &Value| order.position(operand) < start || self.0[operand] != Invariance::Unknown;
        is_harmless && function.operands(value).iter().all(|it| function.op(*it).is_floating() || is_known(it))
    }

    /// Moves `root` and what it needs before the loop, if there are registers for it.
    fn move_out(
        &mut self,
        function: &mut Function,
        order: &LinearOrder,
        uniformity: &Uniformity,
        inner: &mut OpenLoop,
        root: Value,
    ) -> bool {
        let bank = |value| usize::from(uniformity.divergence(value) != Divergence::Scalar);
        let (mut moving, mut taken, mut visited) =
            (SmallVec::<[Value; MAX_MOVED]>::from_slice(&[root]), inner.taken, 0);
        let start = order.position(inner.begin);
        taken[bank(root)] += dwords(function.ty(root));
        while let Some(&value) = moving.get(visited) {
            visited += 1;
            for &operand in function.operands(value).iter().filter(|&&it| order.position(it) > start) {
                match self.0[operand] {
                    Invariance::Invariant if !moving.contains(&operand) => moving.push(operand),
                    Invariance::Hoisted if function.only_user(operand).is_some() => {
                        let own = &mut taken[bank(operand)];
                        *own = own.saturating_sub(dwords(function.ty(operand)));
                    }
                    _ => {}
                }
            }
            if moving.len() > MAX_MOVED {
                return false;
            }
        }
        if taken[0] > MAX_SGPRS || taken[1] > MAX_VGPRS {
            return false;
        }
        inner.taken = taken;
        sort_by_key(&mut moving, |&value| order.position(value));
        for value in moving {
            function.move_before(value, value, inner.begin);
            self.0[value] = Invariance::Hoisted;
        }
        true
    }
}

fn dwords(ty: Type) -> u32 {
    match ty {
        Type::IMAGE => 8,
        Type::BUFFER | Type::SAMPLER => 4,
        _ => ty.bits().div_ceil(32),
    }
}

/// Whether the instruction usually costs its users nothing, or is made again where they are.
fn is_absorbed(function: &Function, value: Value) -> bool {
    let Op::Alu(alu) = function.op(value) else { return false };
    let only_user = function.only_user(value).map(|found| function.op(found));
    match alu {
        _ if alu.cost() == 0 || function.ty(value) == Type::BOOL => true,
        Alu::FNeg | Alu::FAbs => true,
        Alu::FMul => matches!(only_user, Some(Op::Alu(Alu::FAdd | Alu::FNeg))),
        Alu::IAdd => function.constant(function.operand(value, 1)).is_some(),
        _ => false,
    }
}
