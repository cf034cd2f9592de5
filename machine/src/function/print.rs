//! Prints a machine function, for people and for file tests.

use super::{
    block::{Edge, Exit},
    body::MachineFunction,
    class::Bank,
    ids::{BlockId, VReg},
    inst::{Constraints, Element, InstFlags, Lanes, MachineInst, Op, Slot, tuples},
};
use crate::{
    isa::{Class, Detail, Inline, Omod, Operand},
    target::Target,
};
use std::fmt::{self, Display, Formatter};

/// How many operands may have `neg` and `abs`.
const MODIFIED_SOURCES: usize = 3;

impl Display for VReg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "block{}", self.0)
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.target, if self.is_logical { " logical" } else { "" })
    }
}

impl MachineFunction {
    /// Its text, after [`finish`](Self::finish).
    pub fn display(&self, target: Target) -> impl Display {
        fmt::from_fn(move |f| {
            let mut printer = Printer { f, function: self, target };
            self.block_ids().try_for_each(|block| printer.block(block))
        })
    }

    /// The text of one of its instructions.
    pub fn display_inst(&self, inst: &MachineInst, target: Target) -> impl Display {
        fmt::from_fn(move |f| Printer { f, function: self, target }.inst(inst))
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    function: &'a MachineFunction,
    target: Target,
}

impl Printer<'_, '_> {
    fn block(&mut self, block: BlockId) -> fmt::Result {
        let function = self.function;
        writeln!(self.f, "{block}:")?;
        for argument in function.arguments.iter().filter(|_| block == BlockId::ENTRY) {
            self.f.write_str("    ")?;
            self.definition(argument.value)?;
            writeln!(self.f, " = argument {:?}", argument.reg)?;
        }
        for phi in function.phis_of(block) {
            self.f.write_str("    ")?;
            self.definition(phi.result)?;
            writeln!(self.f, " = phi")?;
        }
        for &id in function.insts_of(block) {
            self.f.write_str("    ")?;
            self.inst(&function.insts[id])?;
            writeln!(self.f)?;
        }
        for input in function.phi_inputs_from(block) {
            write!(self.f, "    {} of {} <- ", input.phi, input.to)?;
            self.element(input.value, Class::B32)?;
            writeln!(self.f)?;
        }
        match function.blocks[block].exit {
            Exit::End => writeln!(self.f, "    end"),
            Exit::Jump(edge) => writeln!(self.f, "    jump {edge}"),
            Exit::Branch { condition, taken, otherwise } => {
                writeln!(self.f, "    if {condition:?} {taken} else {otherwise}")
            }
        }
    }

    fn definition(&mut self, value: VReg) -> fmt::Result {
        let class = self.function.class(value);
        if class.is_lane_mask() {
            return write!(self.f, "{value}:lm");
        }
        write!(self.f, "{value}:{}{}", if class.bank == Bank::Vgpr { 'v' } else { 's' }, class.dwords())
    }

    fn inst(&mut self, inst: &MachineInst) -> fmt::Result {
        for (index, tuple) in tuples(self.function.results(inst)).enumerate() {
            self.f.write_str(if index == 0 { "" } else { ", " })?;
            self.tuple(tuple, None)?;
        }
        self.f.write_str(if inst.results().is_empty() { "" } else { " = " })?;
        match inst.op {
            Op::Machine(opcode) => self.f.write_str(opcode.mnemonic(self.target)),
            Op::Copy => self.f.write_str("copy"),
            Op::LaneExit(Lanes::All, to) => write!(self.f, "lanes to {to}"),
            Op::LaneExit(Lanes::Set, to) => write!(self.f, "lanes to {to} if"),
            Op::LaneExit(Lanes::Clear, to) => write!(self.f, "lanes to {to} unless"),
            Op::TestMask => self.f.write_str("test"),
            Op::Spill(slot) => write!(self.f, "spill[{slot}]"),
            Op::Reload(slot) => write!(self.f, "reload[{slot}]"),
        }?;
        for (index, tuple) in tuples(self.function.operands(inst)).enumerate() {
            let mark = |bits: u8, mark| if index < MODIFIED_SOURCES && bits >> index & 1 != 0 { mark } else { "" };
            let (sign, bar) = (mark(inst.modifiers.neg, "-"), mark(inst.modifiers.abs, "|"));
            write!(self.f, "{}{sign}{bar}", if index == 0 { " " } else { ", " })?;
            let class = inst.opcode().and_then(|opcode| opcode.operands().get(index));
            self.tuple(tuple, Some(class.copied().unwrap_or(Class::B32)))?;
            self.f.write_str(bar)?;
        }
        self.modifiers(inst)
    }

    fn modifiers(&mut self, inst: &MachineInst) -> fmt::Result {
        let modifiers = inst.modifiers;
        match modifiers.detail {
            Detail::None => Ok(()),
            Detail::Dmask(dmask) => write!(self.f, " dmask:{dmask:#x}"),
            Detail::Image { dmask, dim } => write!(self.f, " dmask:{dmask:#x} dim:{}", dim.name()),
            Detail::Attribute { attribute, channel } => write!(self.f, " attr{attribute}.{channel}"),
            Detail::Export { target, enable } => write!(self.f, " target:{} enable:{enable:#x}", target.0),
            detail => write!(self.f, " {detail:?}"),
        }?;
        if modifiers.immediate != 0 {
            write!(self.f, " immediate:{}", modifiers.immediate)?;
        }
        if modifiers.omod != Omod::None {
            write!(self.f, " omod:{:?}", modifiers.omod)?;
        }
        let stated = inst.flags & (InstFlags::VOLATILE | InstFlags::REORDERABLE | InstFlags::EXACT);
        let mut names = modifiers.flags.iter_names().map(|flag| flag.0).chain(stated.iter_names().map(|flag| flag.0));
        names.try_for_each(|name| write!(self.f, " {}", name.to_ascii_lowercase()))
    }

    /// Prints an operand of `class`, or without one a result.
    fn tuple(&mut self, tuple: &[Slot], class: Option<Class>) -> fmt::Result {
        let first = tuple[0];
        let (open, close) = match first.constraints {
            constraints if constraints.contains(Constraints::IN_VCC) => ("vcc[", "]"),
            _ if tuple.len() == 1 && !first.is_constrained() => ("", ""),
            _ if first.tuple_bank() == Bank::Vgpr => ("v[", "]"),
            _ => ("[", "]"),
        };
        self.f.write_str(open)?;
        for (index, slot) in tuple.iter().enumerate() {
            self.f.write_str(if index == 0 { "" } else { " " })?;
            match (slot.element, class) {
                (Element::Value(value), None) => self.definition(value),
                (element, class) => self.element(element, class.unwrap_or(Class::B32)),
            }?;
        }
        self.f.write_str(close)
    }

    fn element(&mut self, element: Element, class: Class) -> fmt::Result {
        match element {
            Element::Value(value) => value.fmt(self.f),
            Element::Const(bits) if Inline::int((bits as i32).into()).is_some() => write!(self.f, "{}", bits as i32),
            Element::Const(bits) if class == Class::F32 => write!(self.f, "{:?}", f32::from_bits(bits)),
            Element::Const(bits) => write!(self.f, "{bits:#x}"),
            Element::Const64(inline) | Element::Fixed(Operand::Inline(inline)) => match inline.as_int() {
                Some(value) => write!(self.f, "{value}"),
                None => write!(self.f, "{:?}", f64::from_bits(inline.bits(Class::F64))),
            },
            Element::Hole(_) => self.f.write_str("_"),
            Element::Linear(number) => write!(self.f, "linear{number}"),
            Element::Fixed(Operand::Off) => self.f.write_str("off"),
            Element::Fixed(Operand::Reg(reg)) => write!(self.f, "{reg:?}"),
            Element::Fixed(Operand::Literal(word)) => write!(self.f, "{:#x}", word.get()),
            Element::Fixed(Operand::ConstantData(offset)) => write!(self.f, "constant_data+{}", offset.get()),
            Element::Fixed(Operand::Special(special)) => write!(self.f, "{special:?}"),
        }
    }
}
