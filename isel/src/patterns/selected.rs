//! The machine instruction that a tree of arithmetic is matched with.

use crate::analysis::Facts;
use gcnc_ir::{Alu, Op, Value};
use gcnc_machine::isa::{Class, Inline, Omod, Opcode, Select};
use gcnc_machine::target::Capabilities;

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Value(Value),
    /// A constant that the function need not contain.
    Bits(u32),
}

/// A term, and what is done to it on the way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SelectedOperand {
    pub term: Term,
    pub negate: bool,
    pub absolute: bool,
    /// The part of the register that is read, with SDWA.
    pub select: Select,
}

impl From<Term> for SelectedOperand {
    fn from(term: Term) -> Self {
        Self { term, negate: false, absolute: false, select: Select::Dword }
    }
}

impl From<Value> for SelectedOperand {
    fn from(value: Value) -> Self {
        Term::Value(value).into()
    }
}

impl From<u32> for SelectedOperand {
    fn from(bits: u32) -> Self {
        Term::Bits(bits).into()
    }
}

impl SelectedOperand {
    pub fn value(self) -> Option<Value> {
        if let Term::Value(value) = self.term { Some(value) } else { None }
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self { negate: self.negate ^ negate, ..self }
    }
}

/// One machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SelectedInst {
    pub opcode: Opcode,
    operands: [SelectedOperand; 3],
    count: u8,
    pub clamp: bool,
    pub omod: Omod,
    /// The lanes of the quad that the first operand is read from, with DPP.
    pub quad_lanes: Option<u8>,
    /// `op_sel` and `op_sel_hi`. For the low and the high half of a packed result, they have a bit for each operand whose
    /// high half goes into it.
    pub halves: Option<[u8; 2]>,
}

impl SelectedInst {
    #[inline]
    pub fn new(opcode: Opcode, given: &[SelectedOperand]) -> Self {
        let operands = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.into()));
        Self {
            opcode,
            operands,
            count: given.len() as u8,
            clamp: false,
            omod: Omod::None,
            quad_lanes: None,
            halves: None,
        }
    }

    #[inline]
    pub fn operands(&self) -> &[SelectedOperand] {
        &self.operands[..self.count.into()]
    }

    pub fn operands_mut(&mut self) -> &mut [SelectedOperand] {
        &mut self.operands[..self.count.into()]
    }
}

/// The code for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// None: it lies where this value does.
    Alias(Value),
    Inst(SelectedInst),
    /// A fixed sequence on its own operands.
    Sequence,
}

/// One instruction on values, constants or operands.
macro_rules! inst {
    ($opcode:expr $(, $operand:expr)*) => {
        $crate::patterns::SelectedInst::new($opcode, &[$($crate::patterns::SelectedOperand::from($operand)),*])
    };
}
pub(crate) use inst;

impl Facts<'_> {
    pub fn bits(&self, operand: SelectedOperand) -> Option<u32> {
        match operand.term {
            Term::Bits(bits) => Some(bits),
            Term::Value(value) => self.function.constant(value).map(|bits| bits as u32),
        }
    }

    /// Whether a 32-bit operand is a constant that needs a word of its own.
    pub fn is_literal(&self, operand: SelectedOperand) -> bool {
        self.bits(operand).is_some_and(|bits| Inline::new(bits.into(), Class::B32, self.target).is_none())
    }

    pub fn is_in_sgpr(&self, operand: SelectedOperand) -> bool {
        operand.value().is_some_and(|value| self.is_scalar(value) && !self.function.op(value).is_floating())
    }

    pub fn is_in_vgpr(&self, operand: SelectedOperand) -> bool {
        operand.value().is_some_and(|value| !self.is_scalar(value))
    }

    /// The instruction, if its long encoding can read all its operands with no move before it.
    pub fn if_it_fits(&self, inst: SelectedInst) -> Option<SelectedInst> {
        let operands = inst.operands();
        let is_new = |index: usize| operands[..index].iter().all(|earlier| earlier.term != operands[index].term);
        let count = |is_wanted: fn(&Self, SelectedOperand) -> bool| {
            (0..operands.len()).filter(|&index| is_wanted(self, operands[index]) && is_new(index)).count()
        };
        let literals = count(Self::is_literal);
        let fits = literals <= usize::from(self.target.has(Capabilities::VOP3_LITERAL))
            && literals + count(Self::is_in_sgpr) <= self.target.constant_bus_limit();
        fits.then_some(inst)
    }

    /// A float as an operand, with the changes of sign that lead to it as modifiers.
    #[inline]
    pub fn signed_operand(&self, mut value: Value) -> SelectedOperand {
        let (mut negate, mut absolute) = (false, false);
        for _ in 0..2 {
            match self.function.op(value) {
                Op::Alu(Alu::FNeg) => negate ^= !absolute,
                Op::Alu(Alu::FAbs) => absolute = true,
                _ => break,
            }
            value = self.function.operand(value, 0);
        }
        SelectedOperand { negate, absolute, ..value.into() }
    }
}
