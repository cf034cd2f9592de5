//! Leaves only 32-bit values to move between lanes, in the ways that the target has.

use super::context::Lower;
use crate::opcodes::{SWIZZLE_LANES, may_cross_halves, swizzle_xor};
use gcnc_ir::{Alu, Builtin, Derivative, Op, ReducedLanes, Reduction, Type, Value, fold};
use gcnc_machine::{isa::Opcode, target::Capabilities};

impl Lower<'_> {
    pub(super) fn across_lanes(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let (x, rest) = (operands[0], &operands[1..]);
        let ty = self.ty(x);
        match op {
            Op::Derivative(derivative) => Some(self.derivative(derivative, x)),
            Op::Reduce(reduction) => self.reduction(reduction, x),
            // Selection reads a handle from the first lane anyway.
            _ if ty.is_handle() => None,
            Op::Shuffle if ty.bits() == 32 => self.lacks_shuffle(rest[0]).then(|| self.shuffle_by_loop(x, rest[0])),
            _ if ty.bits() == 32 => None,
            _ => Some(self.in_dwords(x, |lower, dword| lower.move_dword(op, dword, rest))),
        }
    }

    fn move_dword(&mut self, op: Op, dword: Value, rest: &[Value]) -> Value {
        let operands = [&[dword], rest].concat();
        self.across_lanes(op, &operands).unwrap_or_else(|| self.builder.instruction(op, Type::I32, &operands))
    }

    /// Applies `change` to each dword of a value of any width.
    fn in_dwords(&mut self, x: Value, mut change: impl FnMut(&mut Self, Value) -> Value) -> Value {
        let ty = self.ty(x);
        let Some(int) = Type::int(ty.bits()) else {
            let number = ir!(self (Select x 1 0));
            return ir!(self (Not (IEq (And {change(self, number)} 1) 0)));
        };
        let bits = self.convert(Alu::Bitcast, int, x);
        let changed = if int == Type::I64 {
            let [low, high] = self.halves(bits).map(|half| change(self, half));
            ir!(self (Pack low high))
        } else {
            let wide = self.any_extended(bits);
            let wide = change(self, wide);
            self.convert(Alu::ZExt, int, wide)
        };
        self.convert(Alu::Bitcast, ty, changed)
    }

    fn derivative(&mut self, derivative: Derivative, x: Value) -> Value {
        let lanes = match derivative {
            Derivative::CoarseX => [0b00_00_00_00, 0b01_01_01_01],
            Derivative::CoarseY => [0b00_00_00_00, 0b10_10_10_10],
            Derivative::FineX => [0b10_10_00_00, 0b11_11_01_01],
            Derivative::FineY => [0b01_00_01_00, 0b11_10_11_10],
        };
        let [before, after] = lanes.map(|lanes| self.builder.instruction(Op::QuadShuffle(lanes), Type::F32, &[x]));
        ir!(self (FAdd after (FNeg before)))
    }

    fn lacks_shuffle(&self, lane: Value) -> bool {
        let is_plainly_uniform = matches!(self.function().op(lane), Op::Const(_) | Op::Undef | Op::ReadFirst);
        let reaches = self.has(Capabilities::BPERMUTE)
            && (!may_cross_halves(self.function(), lane, self.target) || Opcode::v_permlane64_b32.is_on(self.target));
        !reaches && !is_plainly_uniform && swizzle_xor(self.function(), lane).is_none()
    }

    /// Serves one source lane a round. All lanes stay active, since a lane that left could lose its value.
    fn shuffle_by_loop(&mut self, x: Value, lane: Value) -> Value {
        let (mut start, mut is_pending) = (self.builder.constant(self.ty(x), 0), ir!(self true));
        if self.has(Capabilities::BPERMUTE) {
            // That serves the lanes whose source lies in their own half of the wave.
            let (own, within) = (self.builder.builtin(Builtin::LaneId), u32::from(SWIZZLE_LANES) - 1);
            let near = ir!(self (Bfi within lane own));
            start = self.builder.shuffle(x, near);
            // A round takes the first pending lane, so there must be one.
            let (always, is_far) = (is_pending, ir!(self (Not (IEq near lane))));
            let first = ir!(self (FindLsb {self.ballot(always)}));
            is_pending = ir!(self (Or is_far (IEq own first)));
        }
        self.for_lanes(is_pending, start, |lower, first, result| {
            let source = lower.read_lane(lane, first);
            let is_served = ir!(lower (IEq lane source));
            (ir!(lower (Select is_served {lower.read_lane(x, source)} result)), is_served)
        })
    }

    fn read_lane(&mut self, x: Value, uniform_lane: Value) -> Value {
        self.builder.instruction(Op::Shuffle, self.ty(x), &[x, uniform_lane])
    }

    fn ballot(&mut self, condition: Value) -> Value {
        self.builder.instruction(Op::Ballot, Type::I64, &[condition])
    }

    /// Repeats `round` with the first lane that is still pending, and the result so far. It gives the next result, and
    /// whether each lane is done.
    fn for_lanes(
        &mut self,
        is_pending: Value,
        start: Value,
        mut round: impl FnMut(&mut Self, Value, Value) -> (Value, Value),
    ) -> Value {
        let (ty, result) = (self.ty(start), self.builder.declare(2));
        let (all, pending) = (self.ballot(is_pending), result.offset(1));
        self.builder.write(result, start);
        self.builder.write(pending, all);
        let rounds = self.builder.begin_loop();
        let (so_far, lanes) = (self.builder.read(result, ty), self.builder.read(pending, Type::I64));
        let first = ir!(self (FindLsb lanes));
        let (next, is_done) = round(self, first, so_far);
        let rest = ir!(self (And lanes (Not {self.ballot(is_done)})));
        self.builder.write(result, next);
        self.builder.write(pending, rest);
        let is_last = ir!(self (IEq rest 0u64));
        self.builder.break_if(is_last, rounds);
        self.builder.end();
        self.builder.read(result, ty)
    }

    fn reduction(&mut self, reduction: Reduction, x: Value) -> Option<Value> {
        use Alu::*;
        let (ty, op) = (self.ty(x), reduction.op);
        let reduce =
            |lower: &mut Self, wide: Value| lower.builder.instruction(Op::Reduce(reduction), lower.ty(wide), &[wide]);
        Some(match (ty, op) {
            (Type::I32 | Type::F32, _) => return None,
            (Type::BOOL, _) if reduction.lanes == ReducedLanes::All => match op {
                And => ir!(self (IEq {{ let is_false = ir!(self (Not x)); self.ballot(is_false) }} 0u64)),
                Or => ir!(self (Not (IEq {self.ballot(x)} 0u64))),
                _ => ir!(self (Not (IEq (And (BitCount {self.ballot(x)}) 1) 0))),
            },
            (_, And | Or | Xor) => self.in_dwords(x, reduce),
            (Type::I64 | Type::F64, _) => self.reduction_by_loop(reduction, x),
            (Type::F16, _) => {
                let wide = ir!(self (FConvert:F32 x));
                ir!(self (FConvert:F16 {reduce(self, wide)}))
            }
            _ => {
                // In the top bits, a narrow integer keeps its order, and the identity is its own once shifted back.
                let spare = if op == IMul { 0 } else { 32 - ty.bits() };
                let wide = ir!(self (Shl {self.any_extended(x)} spare));
                let result = ir!(self (LShr {reduce(self, wide)} spare));
                self.convert(ZExt, ty, result)
            }
        })
    }

    /// Takes in one lane's value a round.
    fn reduction_by_loop(&mut self, Reduction { op, lanes }: Reduction, x: Value) -> Value {
        let start = self.builder.constant(self.ty(x), fold::identity(op, self.ty(x)));
        let own = self.builder.instruction(Op::Builtin(Builtin::LaneId), Type::I32, &[]);
        let always = ir!(self true);
        self.for_lanes(always, start, |lower, lane, so_far| {
            let counts = match lanes {
                ReducedLanes::All => ir!(lower true),
                ReducedLanes::Cluster(size) => ir!(lower (ULt (Xor lane own) {u32::from(size)})),
                ReducedLanes::Inclusive => ir!(lower (Not (ULt own lane))),
                ReducedLanes::Exclusive => ir!(lower (ULt lane own)),
            };
            let other = lower.in_dwords(x, |lower, dword| lower.read_lane(dword, lane));
            (ir!(lower (Select counts {lower.alu(op, &[so_far, other])} so_far)), ir!(lower (IEq lane own)))
        })
    }
}
