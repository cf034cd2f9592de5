//! Names the dwords that the function speaks of.

use super::model::Symbol;
use crate::registers::MOVE_SGPR_PAIR;
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{Element, MachineFunction, Op, VReg},
    isa::{Class, Modifiers, Opcode, Operand},
};

/// Names the dwords of elements. A value that is only a constant goes by the constant, since it may be rematerialised.
pub struct Symbols {
    constants: EntityMap<VReg, Option<Element>>,
}

impl Symbols {
    pub fn new(function: &MachineFunction) -> Self {
        let mut constants = EntityMap::filled(function.classes.len(), None);
        for inst in function.insts.values().iter().filter(|inst| inst.modifiers == Modifiers::NONE) {
            if let Op::Copy | Op::Machine(Opcode::s_mov_b32 | MOVE_SGPR_PAIR | Opcode::v_mov_b32) = inst.op
                && let ([result], [source]) = (function.results(inst), function.operands(inst))
                && let (Element::Value(value), Element::Const(_) | Element::Const64(_)) =
                    (result.element, source.element)
                && result.dwords == source.dwords
            {
                constants[value] = Some(source.element);
            }
        }
        Self { constants }
    }

    pub fn is_constant(&self, element: Element) -> bool {
        element.value().is_some_and(|value| self.constants[value].is_some())
    }

    /// `None` if the element is undefined, or is a register.
    pub fn of(&self, element: Element, dword: u8) -> Option<Symbol> {
        match element.value().and_then(|value| self.constants[value]).unwrap_or(element) {
            Element::Value(value) => Some(Symbol::Value(value, dword)),
            Element::Const(bits) => Some(Symbol::Const(bits)),
            Element::Const64(inline) => constant_dword(Operand::Inline(inline), 2, dword),
            Element::Fixed(operand) => constant_dword(operand, 1, dword),
            Element::Hole(_) | Element::Linear(_) => None,
        }
    }
}

/// One dword of `operand`, if that is a constant, read as `dwords`.
pub fn constant_dword(operand: Operand, dwords: u8, dword: u8) -> Option<Symbol> {
    let bits = operand.constant_bits(if dwords == 2 { Class::B64 } else { Class::B32 })?;
    Some(Symbol::Const((bits >> (32 * dword)) as u32))
}
