//! How a piece of arithmetic becomes machine code.

use super::Facts;
use gcnc_ir::{Alu, Op, Value};
use gcnc_machine::isa::{Class, Inline, Omod, Opcode, Select};

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Value(Value),
    /// A constant that the function need not contain.
    Bits(u32),
}

/// A term, and what is done to it on the way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub term: Term,
    pub negate: bool,
    pub absolute: bool,
    /// The part of the register that is read, with SDWA.
    pub part: Select,
}

impl From<Term> for Source {
    fn from(term: Term) -> Self {
        Self { term, negate: false, absolute: false, part: Select::Dword }
    }
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Term::Value(value).into()
    }
}

impl From<u32> for Source {
    fn from(bits: u32) -> Self {
        Term::Bits(bits).into()
    }
}

impl Source {
    pub fn value(self) -> Option<Value> {
        if let Term::Value(value) = self.term { Some(value) } else { None }
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self { negate: self.negate ^ negate, ..self }
    }
}

/// One machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Single {
    pub opcode: Opcode,
    sources: [Source; 3],
    count: u8,
    pub clamp: bool,
    pub omod: Omod,
    /// The lanes of the quad that the first source is read from, with DPP.
    pub quad_lanes: Option<u8>,
    /// For the low and the high half of a packed result, a bit for each source whose high half goes into it.
    pub halves: Option<[u8; 2]>,
}

impl Single {
    #[inline]
    pub fn new(opcode: Opcode, given: &[Source]) -> Self {
        let sources = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.into()));
        Self {
            opcode,
            sources,
            count: given.len() as u8,
            clamp: false,
            omod: Omod::None,
            quad_lanes: None,
            halves: None,
        }
    }

    #[inline]
    pub fn sources(&self) -> &[Source] {
        &self.sources[..self.count.into()]
    }

    pub fn sources_mut(&mut self) -> &mut [Source] {
        &mut self.sources[..self.count.into()]
    }
}

/// The code for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// None: it lies where this value does.
    Alias(Value),
    Single(Single),
    /// A fixed sequence on its own operands.
    Sequence,
}

/// One instruction on values, constants or sources.
macro_rules! single {
    ($opcode:expr $(, $source:expr)*) => {
        $crate::plan::recipe::Single::new($opcode, &[$($crate::plan::Source::from($source)),*])
    };
}
pub(crate) use single;

impl Facts<'_> {
    pub fn bits(&self, source: Source) -> Option<u32> {
        match source.term {
            Term::Bits(bits) => Some(bits),
            Term::Value(value) => self.function.constant(value).map(|bits| bits as u32),
        }
    }

    /// Whether a 32-bit source is a constant that needs a word of its own.
    pub fn is_literal(&self, source: Source) -> bool {
        self.bits(source).is_some_and(|bits| Inline::new(bits.into(), Class::B32, self.target).is_none())
    }

    pub fn is_in_sgpr(&self, source: Source) -> bool {
        source.value().is_some_and(|value| self.is_scalar(value) && !self.function.op(value).is_floating())
    }

    pub fn is_in_vgpr(&self, source: Source) -> bool {
        source.value().is_some_and(|value| !self.is_scalar(value))
    }

    /// The instruction, if its long encoding can read all its sources with no move before it.
    pub fn if_it_fits(&self, single: Single) -> Option<Single> {
        let mut scalars = single.sources().iter().filter(|&&source| self.is_in_sgpr(source));
        let first = scalars.next().map(|source| source.term);
        let fits = scalars.all(|source| Some(source.term) == first)
            && !single.sources().iter().any(|&source| self.is_literal(source));
        fits.then_some(single)
    }

    /// A float as a source, with the changes of sign that lead to it as modifiers.
    #[inline]
    pub fn signed_source(&self, mut value: Value) -> Source {
        let (mut negate, mut absolute) = (false, false);
        for _ in 0..2 {
            match self.function.op(value) {
                Op::Alu(Alu::FNeg) => negate ^= !absolute,
                Op::Alu(Alu::FAbs) => absolute = true,
                _ => break,
            }
            value = self.function.operand(value, 0);
        }
        Source { negate, absolute, ..value.into() }
    }
}
