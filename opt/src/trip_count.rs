//! Finds a loop's trip count, by running just the arithmetic that decides one of its breaks.

use gcnc_ir::{FloatControls, Function, Op, Value, fold};
use smallvec::SmallVec;

/// The most values that a break's condition may depend on.
const MAX_VALUES: usize = 24;

/// A value that the condition depends on, and its bits in the current iteration.
struct SliceValue {
    value: Value,
    bits: u64,
    /// Its operands' places in the slice. A phi has only its value for the next iteration.
    operands: [u8; 3],
    role: SliceRole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SliceRole {
    Fixed,
    Phi,
    Computed,
}

/// The part of a loop that decides a condition. Operands come before their users, phis aside.
struct LoopSlice<'a, F> {
    function: &'a Function,
    header: Value,
    known: F,
    values: SmallVec<[SliceValue; MAX_VALUES]>,
}

/// How many full iterations the loop at `header` makes before `condition` holds, if that is at most `limit`.
///
/// `known` gives the bits of a value from before the loop, if they are constant.
pub fn evaluate(
    function: &Function,
    header: Value,
    condition: Value,
    limit: u32,
    controls: FloatControls,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<u32> {
    let mut slice = LoopSlice { function, header, known, values: SmallVec::new() };
    let goal = usize::from(slice.add(condition, 0)?);
    // What a phi takes from the last iteration may bring further phis into the slice.
    let mut index = 0;
    while let Some(entry) = slice.values.get(index) {
        if entry.role == SliceRole::Phi {
            slice.values[index].operands[0] = slice.add(function.operand(entry.value, 1), 0)?;
        }
        index += 1;
    }
    let mut values = slice.values;
    for iteration in 0..=limit {
        for index in 0..values.len() {
            if let (SliceRole::Computed, Op::Alu(alu)) = (values[index].role, function.op(values[index].value)) {
                let value = values[index].value;
                let bits = values[index].operands.map(|operand| values[usize::from(operand)].bits);
                values[index].bits =
                    fold::evaluate(alu, function.ty(value), function.first_type(value), bits, controls)?;
            }
        }
        if values[goal].bits != 0 {
            return Some(iteration);
        }
        // The phis all change at once.
        let before: SmallVec<[u64; MAX_VALUES]> = values.iter().map(|entry| entry.bits).collect();
        for phi in values.iter_mut().filter(|entry| entry.role == SliceRole::Phi) {
            phi.bits = before[usize::from(phi.operands[0])];
        }
    }
    None
}

impl<F: Fn(Value) -> Option<u64>> LoopSlice<'_, F> {
    fn add(&mut self, value: Value, depth: usize) -> Option<u8> {
        if let Some(index) = self.values.iter().position(|entry| entry.value == value) {
            return Some(index as u8);
        }
        let mut entry = SliceValue { value, bits: 0, operands: [0; 3], role: SliceRole::Fixed };
        match ((self.known)(value), self.function.op(value)) {
            _ if depth + self.values.len() >= MAX_VALUES => return None,
            (Some(bits), _) => entry.bits = bits,
            (None, Op::Phi) if self.function.phis(self.header).any(|phi| phi == value) => {
                (entry.role, entry.bits) = (SliceRole::Phi, (self.known)(self.function.operand(value, 0))?);
            }
            (None, Op::Alu(_)) => {
                entry.role = SliceRole::Computed;
                for (index, &operand) in self.function.operands(value).iter().enumerate() {
                    entry.operands[index] = self.add(operand, depth + 1)?;
                }
            }
            _ => return None,
        }
        self.values.push(entry);
        Some(self.values.len() as u8 - 1)
    }
}
