//! Where values lie, and how they get into the kind of register that an instruction wants.

use super::Selector;
use gcnc_ir::{Op, Type, Value};
use gcnc_machine::function::{Bank, Constraints, Element, RegClass, VReg};
use gcnc_machine::isa::{Class, Inline, Opcode};
use smallvec::SmallVec;

/// How many recent copies are remembered, and for how many instructions after their last use.
const MAX_COPIES: usize = 16;
const COPY_LIFETIME: usize = 160;

/// The parts of a value: a dword, a mask, a descriptor, or the two dwords of a 64-bit number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location([Element; 2]);

impl Location {
    pub const NOWHERE: Self = Self([Element::OFF; 2]);

    pub fn pair(low: Element, high: Element) -> Self {
        Self([low, high])
    }

    #[inline]
    pub fn from_fn(parts: usize, mut part: impl FnMut(usize) -> Element) -> Self {
        Self([part(0), if parts == 2 { part(1) } else { Element::OFF }])
    }

    #[inline]
    pub fn parts(&self) -> &[Element] {
        &self.0[..2 - usize::from(matches!(self.0[1], Element::OFF))]
    }

    #[inline]
    pub fn is_nowhere(self) -> bool {
        matches!(self.0[0], Element::OFF)
    }

    #[inline]
    pub fn low(self) -> Element {
        self.0[0]
    }

    pub fn high(self) -> Element {
        self.0[1]
    }

    /// Its bits, if it is a constant.
    #[inline]
    pub fn constant(self) -> Option<u64> {
        match self.0 {
            [Element::Const(low), Element::OFF] => Some(low.into()),
            [Element::Const(low), Element::Const(high)] => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        }
    }
}

impl From<Element> for Location {
    #[inline]
    fn from(part: Element) -> Self {
        Self([part, Element::OFF])
    }
}

/// A register that holds a constant or a scalar, perhaps plus a constant.
#[derive(Clone, Copy, Debug)]
struct Copy {
    key: CopyKey,
    copy: Element,
    /// How many regions were open when it was made.
    depth: usize,
    last_used: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyKey {
    pub original: Element,
    pub bank: Bank,
    pub shift: u32,
    pub addend: u32,
}

/// The copies that later instructions may share.
#[derive(Debug, Default)]
pub struct Copies(SmallVec<[Copy; MAX_COPIES]>);

impl Copies {
    /// Forgets those that were made with at least `depth` regions open.
    pub fn forget_from(&mut self, depth: usize) {
        self.0.retain(|copy| copy.depth < depth);
    }
}

impl Selector<'_> {
    /// Where a number or a bool lies.
    #[inline]
    pub(super) fn peek(&self, value: Value) -> Location {
        let bits = match self.function.op(value) {
            Op::Const(bits) => bits,
            Op::Undef => 0,
            _ => return self.locations[value.index()],
        };
        match self.function.ty(value) {
            Type::BOOL => if bits == 0 { Element::NO_LANES } else { Element::ALL_LANES }.into(),
            ty => {
                Location::from_fn(1 + usize::from(ty.bits() == 64), |half| Element::Const((bits >> (32 * half)) as u32))
            }
        }
    }

    /// Where any value lies. A handle is the address of its descriptor.
    pub(super) fn location(&mut self, value: Value) -> Location {
        if matches!(self.function.op(value), Op::Resource(_)) {
            self.descriptor_address(value)
        } else {
            self.peek(value)
        }
    }

    #[inline]
    pub(super) fn part(&self, value: Value) -> Element {
        self.peek(value).low()
    }

    #[inline]
    pub(super) fn is_vgpr(&self, part: Element) -> bool {
        part.value().is_some_and(|value| self.out.class(value).bank == Bank::Vgpr)
    }

    pub(super) fn is_inline(&self, bits: u32) -> bool {
        Inline::new(bits.into(), Class::B32, self.target).is_some()
    }

    pub(super) fn known_copy(&self, key: CopyKey) -> Option<usize> {
        self.copies.0.iter().position(|copy| copy.key == key && self.position - copy.last_used <= COPY_LIFETIME)
    }

    /// The register for `key`, which `make` fills unless a recent one holds it.
    pub(super) fn shared_copy(&mut self, key: CopyKey, make: impl FnOnce(&mut Self) -> Element) -> Element {
        if let Some(index) = self.known_copy(key) {
            self.copies.0[index].last_used = self.position;
            return self.copies.0[index].copy;
        }
        let new = Copy { key, copy: make(self), depth: self.open.len(), last_used: self.position };
        let copies = &mut self.copies.0;
        if copies.len() < MAX_COPIES {
            copies.push(new);
        } else if let Some(oldest) = copies.iter_mut().min_by_key(|copy| copy.last_used) {
            *oldest = new;
        }
        new.copy
    }

    /// A VGPR that holds a dword.
    pub(super) fn in_vgpr(&mut self, original: Element) -> Element {
        if self.is_vgpr(original) {
            return original;
        }
        self.shared_copy(CopyKey { original, bank: Bank::Vgpr, shift: 0, addend: 0 }, |selector| {
            let copy = selector.vgpr();
            selector.out.copy(&[copy], &[original]);
            copy
        })
    }

    /// An SGPR that holds a constant.
    pub(super) fn constant_in_sgpr(&mut self, bits: u32) -> Element {
        let original = Element::Const(bits);
        self.shared_copy(CopyKey { original, bank: Bank::Sgpr, shift: 0, addend: 0 }, |selector| {
            let copy = selector.sgpr();
            selector.out.copy(&[copy], &[original]);
            copy
        })
    }

    /// A dword as the first active lane has it, in an SGPR or as a constant.
    pub(super) fn in_sgpr(&mut self, part: Element) -> Element {
        if !self.is_vgpr(part) {
            return part;
        }
        let first = self.sgpr();
        self.out.inst(Opcode::v_readfirstlane_b32).result(first).operand(part);
        first
    }

    pub(super) fn in_sgprs(&mut self, value: Value) -> Location {
        let location = self.location(value);
        Location::from_fn(location.parts().len(), |half| self.in_sgpr(location.parts()[half]))
    }

    /// The dwords of a pair of SGPRs.
    pub(super) fn split(&mut self, pair: impl Into<Element>) -> Location {
        let halves = Location::from_fn(2, |_| self.sgpr());
        self.out.copy(halves.parts(), &[pair.into()]);
        halves
    }

    /// One SGPR value that holds all of `parts`.
    pub(super) fn join(&mut self, dwords: u8, parts: &[Element]) -> VReg {
        let whole = self.out.new_value(RegClass::sgprs(dwords));
        self.out.copy(&[whole.into()], parts);
        whole
    }

    /// Emits a scalar instruction whose operands are one part each.
    pub(super) fn scalar_into(&mut self, opcode: Opcode, result: Element, operands: &[Element]) {
        let is_literal = |part: Element| matches!(part, Element::Const(bits) if !self.is_inline(bits));
        let has_two_literals = matches!(*operands, [a, b] if a != b && is_literal(a) && is_literal(b));
        let mut inst = self.out.inst(opcode);
        if result != Element::OFF {
            inst.result(result);
        }
        for (index, &operand) in operands.iter().enumerate() {
            inst.operands_with(
                &[operand],
                if has_two_literals && index == 0 { Constraints::IN_SGPRS } else { Constraints::empty() },
            );
        }
    }

    /// Emits a scalar instruction, and returns its result.
    pub(super) fn scalar(&mut self, opcode: Opcode, operands: &[Element]) -> Element {
        let result = self.out.new_value(RegClass::sgprs(opcode.results()[0].dwords(self.target.wave()))).into();
        self.scalar_into(opcode, result, operands);
        result
    }

    /// The 64-bit sum of scalars.
    pub(super) fn scalar_sum(&mut self, a: Location, b: Location) -> Location {
        let low = self.scalar(Opcode::s_add_u32, &[a.low(), b.low()]);
        Location::pair(low, self.scalar(Opcode::s_addc_u32, &[a.high(), b.high()]))
    }
}
