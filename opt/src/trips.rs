//! Counts the rounds of a loop, by running just the arithmetic that decides one of its breaks.

use gcnc_ir::{FloatControls, Function, Op, Value, fold};
use smallvec::SmallVec;

/// The most values that a break's condition may depend on.
const MAX_STEPS: usize = 24;

/// A value that the condition depends on, and its bits in the current round.
struct Step {
    value: Value,
    bits: u64,
    /// The steps of its operands. A phi has only its value for the next round.
    operands: [u8; 3],
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Fixed,
    Phi,
    Computed,
}

/// The part of a loop that decides a condition. Operands come before their users, phis aside.
struct Slice<'a, F> {
    function: &'a Function,
    header: Value,
    known: F,
    steps: SmallVec<[Step; MAX_STEPS]>,
}

/// How many full rounds the loop at `header` makes before `condition` holds, if that is at most `limit`.
///
/// `known` gives the bits of a value from before the loop, if they are constant.
pub fn count(
    function: &Function,
    header: Value,
    condition: Value,
    limit: u32,
    controls: FloatControls,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<u32> {
    let mut slice = Slice { function, header, known, steps: SmallVec::new() };
    let goal = usize::from(slice.add(condition, 0)?);
    let mut index = 0;
    while let Some(step) = slice.steps.get(index) {
        if step.kind == Kind::Phi {
            slice.steps[index].operands[0] = slice.add(function.operand(step.value, 1), 0)?;
        }
        index += 1;
    }
    let mut steps = slice.steps;
    for round in 0..=limit {
        for index in 0..steps.len() {
            if let (Kind::Computed, Op::Alu(alu)) = (steps[index].kind, function.op(steps[index].value)) {
                let value = steps[index].value;
                let bits = steps[index].operands.map(|operand| steps[usize::from(operand)].bits);
                steps[index].bits =
                    fold::evaluate(alu, function.ty(value), function.first_type(value), bits, controls)?;
            }
        }
        if steps[goal].bits != 0 {
            return Some(round);
        }
        let before: SmallVec<[u64; MAX_STEPS]> = steps.iter().map(|step| step.bits).collect();
        for phi in steps.iter_mut().filter(|step| step.kind == Kind::Phi) {
            phi.bits = before[usize::from(phi.operands[0])];
        }
    }
    None
}

impl<F: Fn(Value) -> Option<u64>> Slice<'_, F> {
    fn add(&mut self, value: Value, depth: usize) -> Option<u8> {
        if let Some(index) = self.steps.iter().position(|step| step.value == value) {
            return Some(index as u8);
        }
        let mut step = Step { value, bits: 0, operands: [0; 3], kind: Kind::Fixed };
        match ((self.known)(value), self.function.op(value)) {
            _ if depth + self.steps.len() >= MAX_STEPS => return None,
            (Some(bits), _) => step.bits = bits,
            (None, Op::Phi) if self.function.phis(self.header).any(|phi| phi == value) => {
                (step.kind, step.bits) = (Kind::Phi, (self.known)(self.function.operand(value, 0))?);
            }
            (None, Op::Alu(_)) => {
                step.kind = Kind::Computed;
                for (index, &operand) in self.function.operands(value).iter().enumerate() {
                    step.operands[index] = self.add(operand, depth + 1)?;
                }
            }
            _ => return None,
        }
        self.steps.push(step);
        Some(self.steps.len() as u8 - 1)
    }
}
