//! What every part of selection works with.

use super::exports::Channels;
use super::values::ValueMap;
use crate::analysis::{Accesses, Facts};
use crate::error::Error;
use crate::mir::{MirBuilder, ValueRegs};
use gcnc_ir::{Type, Value};
use gcnc_machine::function::{Element, RegClass, VReg};
use gcnc_machine::info::Convention;
use smallvec::SmallVec;

/// The function that is read, the one that is built, and the map between their values.
pub struct Context<'a> {
    pub facts: Facts<'a>,
    pub accesses: &'a Accesses,
    pub convention: Convention,
    pub mir: MirBuilder<'a>,
    pub values: ValueMap<'a>,
    /// The descriptor of the constant data behind the code, if there is any.
    pub tables: Option<VReg>,
    /// The condition that SCC holds, as long as the machine function has this many instructions.
    pub scc: Option<(Value, usize)>,
    /// The linear VGPRs that the last batch of parameter loads filled, each with the instruction that reads it.
    pub loaded_parameters: SmallVec<[(Value, Element); 4]>,
    /// The first colour of dual-source blending, while it waits to be shuffled with the second.
    pub first_source: Option<Channels>,
    /// The first invariant that was found broken, and at which position.
    failure: Option<(&'static str, usize)>,
}

impl<'a> Context<'a> {
    pub fn new(facts: Facts<'a>, accesses: &'a Accesses, mir: MirBuilder<'a>, values: ValueMap<'a>) -> Self {
        let convention = mir.out.info.convention;
        Self {
            facts,
            accesses,
            convention,
            mir,
            values,
            tables: None,
            scc: None,
            loaded_parameters: SmallVec::new(),
            first_source: None,
            failure: None,
        }
    }

    /// The place in the linear order of the instruction that is being selected.
    #[inline]
    pub fn position(&self) -> usize {
        self.mir.copies.position
    }

    /// The class of each of a value's registers, and how many it has.
    #[inline]
    pub fn shape(&self, value: Value) -> (RegClass, usize) {
        match self.facts.function.ty(value) {
            Type::BOOL => (RegClass::lane_mask(self.mir.wave()), 1),
            ty => (
                if self.facts.is_scalar(value) { RegClass::SGPR } else { RegClass::VGPR },
                1 + usize::from(ty.bits() == 64),
            ),
        }
    }

    /// Makes the registers of a value.
    #[inline]
    pub fn define(&mut self, value: Value) -> ValueRegs {
        let (class, len) = self.shape(value);
        let regs = ValueRegs::from_fn(len, |_| self.mir.register(class));
        self.values.set(value, regs);
        regs
    }

    /// A linear VGPR that is free for the code of one operation.
    pub fn linear_temporary(&self, number: u8) -> Element {
        Element::Linear(self.facts.quad_addresses().vgprs() + number)
    }

    /// Reports a broken invariant. The walk goes on, and its result is thrown away.
    #[cold]
    pub fn fail(&mut self, problem: &'static str) {
        self.failure.get_or_insert((problem, self.position()));
    }

    /// A register that the prologue must have made.
    pub fn require(&mut self, register: Option<VReg>, problem: &'static str) -> Element {
        register.map(Element::Value).unwrap_or_else(|| {
            self.fail(problem);
            Element::OFF
        })
    }

    pub fn finish(self) -> Result<(), Error> {
        let failure = self.failure.map(|(problem, position)| (problem, self.facts.order.values.get(position).copied()));
        let missing = self.values.missing().map(|value| ("a value is read that has no registers", Some(value)));
        let Some((problem, value)) = failure.or(missing) else { return Ok(()) };
        let describe = |value| format!("{:?} of type {}", self.facts.function.op(value), self.facts.function.ty(value));
        Err(Error { problem, instruction: value.map_or("the start".to_owned(), describe) })
    }
}
