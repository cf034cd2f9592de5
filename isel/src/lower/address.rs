//! Parts an access by address into a base, an offset and a constant, as the target's instructions take them.

use super::context::Lower;
use gcnc_ir::{Access, AccessFlags, Alu, Argument, Function, Hardware, Op, Type, Value};
use gcnc_machine::target::Capabilities;

/// The bits of its constant that an access keeps apart from a computed address, so that its neighbours share that.
const NEAR_OFFSET_BITS: u32 = 0xFF;

/// How many operations deep an address is searched for what may differ between lanes.
const UNIFORM_DEPTH: u8 = 4;

/// Whether a value is plainly the same in all lanes. Only the quality of the code hangs on the answer.
fn looks_uniform(function: &Function, value: Value, depth: u8) -> bool {
    let operands_do =
        || depth > 0 && function.operands(value).iter().all(|&operand| looks_uniform(function, operand, depth - 1));
    match function.op(value) {
        Op::Const(_) | Op::ReadFirst | Op::Hardware(Hardware::Argument(Argument { is_per_lane: false, .. })) => true,
        Op::Hardware(Hardware::TrapTemporary(_) | Hardware::Descriptor(_) | Hardware::TableOf) => true,
        Op::Load(_) => function.domain(value).is_none() && operands_do(),
        Op::Alu(_) => operands_do(),
        _ => false,
    }
}

/// The `i32` that a lowered `i64` extends, and the flag that an offset of that kind has.
fn extended_word(function: &Function, wide: Value) -> Option<(Value, AccessFlags)> {
    let [low, high] = function.matches(wide, Alu::Pack)?;
    if function.constant(high) == Some(0) {
        return Some((low, AccessFlags::empty()));
    }
    let [word, count] = function.matches(high, Alu::AShr)?;
    (word == low && function.constant(count) == Some(31)).then_some((low, AccessFlags::SIGNED))
}

impl Lower<'_> {
    /// Returns the base and the offset. The offset is zero unless the base can stay in SGPRs.
    pub(super) fn address(&mut self, mut base: Value, mut offset: Value, access: &mut Access) -> [Value; 2] {
        let (function, has_scalar_base) = (self.function(), self.has(Capabilities::GLOBAL));
        let mut is_kept = has_scalar_base && looks_uniform(function, base, UNIFORM_DEPTH);
        if function.constant(offset) == Some(0) {
            access.flags -= AccessFlags::SIGNED;
            if let Some([rest, constant]) = function.matches(base, Alu::IAdd)
                && let Some(sum) = function.constant(constant).and_then(|bits| bits.checked_add(access.offset.into()))
                && let Ok(sum) = u32::try_from(sum)
            {
                (base, access.offset) = (rest, sum);
            }
            let parts = |[start, distance]: [Value; 2]| {
                Some((start, extended_word(function, distance)?))
                    .filter(|_| looks_uniform(function, start, UNIFORM_DEPTH))
            };
            let sum = function.matches(base, Alu::IAdd).filter(|_| has_scalar_base);
            if let Some((start, (word, sign))) = sum.and_then(|[a, b]| parts([a, b]).or_else(|| parts([b, a]))) {
                (base, offset, is_kept) = (start, word, true);
                access.flags |= sign;
            }
        }
        if is_kept {
            return [base, offset];
        }
        let far = access.offset & !NEAR_OFFSET_BITS;
        let widen = if access.flags.contains(AccessFlags::SIGNED) { Alu::SExt } else { Alu::ZExt };
        (access.offset, access.flags) = (access.offset - far, access.flags - AccessFlags::SIGNED);
        let distance = ir!(self (IAdd offset far));
        [ir!(self (IAdd base {self.convert(widen, Type::I64, distance)})), ir!(self 0)]
    }
}
