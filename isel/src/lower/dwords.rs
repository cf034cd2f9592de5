//! Makes one dword access of the 8-bit or 16-bit accesses that fill an aligned dword.

use super::context::Lower;
use gcnc_ir::{Access, AccessFlags, Alu, Function, Op, Type, Value};
use smallvec::SmallVec;

/// How many instructions apart the accesses may stand.
const MAX_DISTANCE: usize = 48;

/// How deep in an offset's expression its alignment is looked for.
const ALIGNMENT_DEPTH: u8 = 6;

/// An access, as far as its neighbours must agree with it, and its constant offset.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Narrow {
    base: Value,
    root: Value,
    flags: AccessFlags,
    bytes: u32,
    offset: u32,
}

impl Narrow {
    fn of(function: &Function, value: Value) -> Option<Self> {
        let (Op::Load(access) | Op::Store(access)) = function.op(value) else { return None };
        let operands = function.operands(value);
        let sum = function
            .matches(operands[1], Alu::IAdd)
            .and_then(|[root, constant]| Some((root, function.constant(constant)? as u32)));
        let (root, constant) = sum.unwrap_or((operands[1], 0));
        let bytes = function.ty(operands.get(2).copied().unwrap_or(value)).bits() / 8;
        let narrow =
            Self { base: operands[0], root, flags: access.flags, bytes, offset: access.offset.wrapping_add(constant) };
        (bytes < 4 && !access.flags.contains(AccessFlags::VOLATILE)).then_some(narrow)
    }

    fn moved(self, elements: i32) -> Self {
        Self { offset: self.offset.wrapping_add_signed(elements * self.bytes as i32), ..self }
    }
}

fn low_zeros(function: &Function, value: Value, depth: u8) -> u32 {
    let zeros =
        |index: usize| if depth == 0 { 0 } else { low_zeros(function, function.operand(value, index), depth - 1) };
    match function.op(value) {
        Op::Const(bits) => bits.trailing_zeros(),
        Op::Alu(Alu::IAdd | Alu::ISub | Alu::Or) => zeros(0).min(zeros(1)),
        Op::Alu(Alu::And) => zeros(0).max(zeros(1)),
        Op::Alu(Alu::IMul) => zeros(0) + zeros(1),
        Op::Alu(Alu::Shl) => {
            zeros(0) + function.constant(function.operand(value, 1)).map_or(0, |count| count as u32 & 31)
        }
        _ => 0,
    }
}

/// The instructions on one side of `value`, up to any change of the active lanes.
fn straight_from(
    function: &Function,
    value: Value,
    step: fn(&Function, Value) -> Value,
) -> impl Iterator<Item = Value> {
    let is_straight = |op: Op| !op.is_control() && !matches!(op, Op::Nop | Op::Discard | Op::Demote);
    let others = std::iter::successors(Some(value), move |&value| Some(step(function, value))).skip(1);
    others.take(MAX_DISTANCE).take_while(move |&other| is_straight(function.op(other)))
}

impl Lower<'_> {
    /// If `first` starts a dword and loads of the rest follow, replaces those, and returns what replaces `first`.
    pub(super) fn load_whole_dword(&mut self, first: Value, access: Access) -> Option<Value> {
        let function = self.function();
        let narrow = Narrow::of(function, first)
            .filter(|narrow| narrow.offset % 4 == 0 && low_zeros(function, narrow.root, ALIGNMENT_DEPTH) >= 2)?;
        let load_of = |element: u32| {
            straight_from(function, first, Function::next).find(|&other| {
                matches!(function.op(other), Op::Load(_))
                    && Narrow::of(function, other) == Some(narrow.moved(element as i32))
                    && function.hidden_operand(other) == function.hidden_operand(first)
            })
        };
        let others: SmallVec<[Value; 3]> = (1..4 / narrow.bytes).map(load_of).collect::<Option<_>>()?;
        let dword = self.builder.load(Type::I32, narrow.base, function.operand(first, 1), access);
        for (element, other) in (1..).zip(others) {
            let shifted = ir!(self (LShr dword {8 * narrow.bytes * element}));
            let part = self.cut(shifted, self.ty(other));
            self.builder.function_mut().replace_all_uses_with(other, part);
        }
        Some(self.cut(dword, self.ty(first)))
    }

    /// The low bits of a dword, as a narrow integer or an f16.
    pub(super) fn cut(&mut self, dword: Value, ty: Type) -> Value {
        let bits = self.convert(Alu::ZExt, Type::int(ty.bits()).unwrap_or(ty), dword);
        self.convert(Alu::Bitcast, ty, bits)
    }

    /// If `last` ends a dword and the stores just before it wrote the rest, removes those and returns one for all.
    pub(super) fn store_whole_dword(&mut self, last: Value) -> Option<Value> {
        let function = self.function();
        let narrow = Narrow::of(function, last).filter(|narrow| {
            narrow.moved(1).offset % 4 == 0 && low_zeros(function, narrow.root, ALIGNMENT_DEPTH) >= 2
        })?;
        let mut stores: SmallVec<[Value; 4]> = smallvec::smallvec![last];
        for element in 1..4 / narrow.bytes {
            // Nothing may look at the memory between the two.
            let earlier =
                function.hidden_operand(stores[0]).filter(|&earlier| function.only_user(earlier).is_some())?;
            let is_near = straight_from(function, stores[0], Function::previous).any(|other| other == earlier);
            stores.insert(
                0,
                (is_near && Narrow::of(function, earlier) == Some(narrow.moved(-(element as i32))))
                    .then_some(earlier)?,
            );
        }
        let mut dword = ir!(self 0);
        for (shift, &store) in (0..).step_by(8 * narrow.bytes as usize).zip(&stores) {
            let bits = self.convert(Alu::Bitcast, Type::int(8 * narrow.bytes)?, self.function().operand(store, 2));
            let wide = if store == last { self.any_extended(bits) } else { self.zero_extended(bits) };
            dword = ir!(self (Or dword (Shl wide shift)));
        }
        // The first store is reused, since the builder must know of every value that is made.
        let (function, whole) = (self.builder.function_mut(), stores[0]);
        function.set_operand(whole, 2, dword);
        function.move_before(whole, whole, last);
        stores[1..stores.len() - 1].iter().for_each(|&store| function.remove(store));
        Some(whole)
    }
}
