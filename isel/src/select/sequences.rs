//! The arithmetic that takes several instructions, or none.

use super::Selector;
use super::operands::Location;
use gcnc_ir::{Alu, Type, Value};
use gcnc_machine::function::Element;
use gcnc_machine::isa::{Modifiers, Opcode::*};
use gcnc_machine::target::Capabilities;

const SIGN: u32 = 1 << 31;

impl Selector<'_> {
    pub(super) fn sequence(&mut self, alu: Alu, value: Value) -> Option<Location> {
        let (operands, is_scalar) = (self.function.operands(value), self.facts.is_scalar(value));
        let a = self.peek(operands[0]);
        let either = |selector: &mut Self, [scalar, vector]: [_; 2], parts: &[Element]| {
            if is_scalar { selector.scalar(scalar, parts) } else { selector.vector(vector, parts) }
        };
        Some(match (alu, self.function.ty(value)) {
            (Alu::Pack, _) => Location::pair(a.low(), self.part(operands[1])),
            (Alu::High, _) => a.high().into(),
            (Alu::Select, _) => self.select(value, operands),
            (Alu::IAdd | Alu::ISub, Type::I64) => self.wide_sum(alu, a, self.peek(operands[1]), is_scalar),
            (Alu::FNeg, Type::F64) => {
                Location::pair(a.low(), either(self, [s_xor_b32, v_xor_b32], &[Element::Const(SIGN), a.high()]))
            }
            (Alu::FAbs, Type::F64) => {
                Location::pair(a.low(), either(self, [s_and_b32, v_and_b32], &[Element::Const(!SIGN), a.high()]))
            }
            (Alu::IMul, Type::I32) => {
                self.product_by_shifts(a.low(), self.function.constant(operands[1])? as u32).into()
            }
            (Alu::IAbs, Type::I32) => {
                let negative = self.vector_difference(Element::Const(0), a.low());
                self.vector(v_max_i32, &[a.low(), negative]).into()
            }
            (Alu::FindUMsb | Alu::FindSMsb, _) if a.parts().len() == 1 => {
                // The hardware counts from the top, and its -1 for "none" becomes -32.
                let opcodes =
                    if alu == Alu::FindUMsb { [s_flbit_i32_b32, v_ffbh_u32] } else { [s_flbit_i32, v_ffbh_i32] };
                let from_top = either(self, opcodes, &[a.low()]);
                let position = either(self, [s_xor_b32, v_xor_b32], &[Element::Const(31), from_top]);
                either(self, [s_max_i32, v_max_i32], &[Element::Const(u32::MAX), position]).into()
            }
            _ => return None,
        })
    }

    fn vector_difference(&mut self, a: Element, b: Element) -> Element {
        self.vector(if self.has(Capabilities::ADD_NO_CARRY) { v_sub_u32 } else { v_sub_co_u32 }, &[a, b])
    }

    /// The factor has two bits, or is one less than a power of two.
    fn product_by_shifts(&mut self, x: Element, factor: u32) -> Element {
        let shifted = |selector: &mut Self, count: u32| {
            if count == 0 { x } else { selector.vector(v_lshlrev_b32, &[Element::Const(count), x]) }
        };
        if factor.count_ones() != 2 {
            let more = shifted(self, factor.count_ones());
            return self.vector_difference(more, x);
        }
        let low = shifted(self, factor.trailing_zeros());
        if self.has(Capabilities::THREE_OPERAND_INTEGER) {
            return self.vector(v_lshl_add_u32, &[x, Element::Const(factor.ilog2()), low]);
        }
        let high = shifted(self, factor.ilog2());
        self.vector_sum(high, low)
    }

    pub(super) fn wide_sum(&mut self, alu: Alu, a: Location, b: Location, is_scalar: bool) -> Location {
        match (is_scalar, alu) {
            (true, Alu::IAdd) => self.scalar_sum(a, b),
            (true, _) => {
                let low = self.scalar(s_sub_u32, &[a.low(), b.low()]);
                Location::pair(low, self.scalar(s_subb_u32, &[a.high(), b.high()]))
            }
            (false, _) => {
                let [first, second] =
                    if alu == Alu::IAdd { [v_add_co_u32, v_addc_co_u32] } else { [v_sub_co_u32, v_subb_co_u32] };
                let (low, carry) = (self.vgpr(), self.mask());
                self.vector_into(first, [low.into(), carry.into()], &[a.low().into(), b.low().into()], Modifiers::NONE);
                Location::pair(low, self.vector(second, &[a.high(), b.high(), carry]))
            }
        }
    }

    fn select(&mut self, value: Value, operands: &[Value]) -> Location {
        let (condition, if_true, if_false) = (operands[0], self.location(operands[1]), self.location(operands[2]));
        let parts = if_true.parts().len();
        if self.function.ty(value) == Type::BOOL {
            let chosen = self.scalar(s_and_b64, &[if_true.low(), self.part(condition)]);
            let others = self.scalar(s_andn2_b64, &[if_false.low(), self.part(condition)]);
            self.scalar(s_or_b64, &[chosen, others]).into()
        } else if self.facts.is_scalar(value) {
            let (test, is_opposite) = self.facts.test(condition);
            if self.scc != (condition, self.out.insts.len()) {
                self.set_scc(test);
            }
            let sides = if is_opposite { [if_false, if_true] } else { [if_true, if_false] };
            let result =
                Location::from_fn(parts, |half| self.scalar(s_cselect_b32, &sides.map(|side| side.parts()[half])));
            self.scc = (condition, self.out.insts.len());
            result
        } else {
            Location::from_fn(parts, |half| {
                self.vector(v_cndmask_b32, &[if_false.parts()[half], if_true.parts()[half], self.part(condition)])
            })
        }
    }
}
