//! The state of reading the code.

use super::{
    model::{Step, Steps, Storage},
    order::Contexts,
    subject::Subject,
    symbols::Symbols,
};
use gcnc_machine::{
    function::{BlockId, Element, InstId, Lanes},
    isa::Reg,
    target::WaveSize,
};
use std::collections::BTreeMap;

/// What the allocator has done to EXEC.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exec {
    Untouched,
    /// Only those lanes are on whose bit in [`Storage::Narrowing`] is set, or clear.
    Narrowed(Lanes),
    LaneZero,
}

/// What the added instructions at the reader's place belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Body,
    /// A copy, which may name fixed registers and linear VGPRs.
    Copy(InstId),
    /// A lane exit, with the target of an earlier one whose lanes are still on.
    LaneExit(Option<BlockId>),
}

pub(super) struct Reader<'a> {
    pub subject: &'a Subject<'a>,
    pub symbols: &'a Symbols,
    pub contexts: &'a Contexts,
    pub steps: Steps,
    /// The index of the current physical instruction.
    pub now: usize,
    pub within: Within,
    pub exec: Exec,
    /// The index of the instruction that last saved EXEC.
    pub saved_exec: usize,
    /// Whether VGPRs may be written here.
    pub has_lanes: bool,
    /// What lies at each offset of scratch.
    pub scratch: BTreeMap<u32, Storage>,
}

impl Reader<'_> {
    pub fn wave(&self) -> WaveSize {
        self.subject.target.wave()
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push((step, self.now));
    }

    pub fn is_linear_vgpr(&self, reg: Reg) -> bool {
        self.subject.trace.first_linear_vgpr.is_some_and(|first| reg.indices().end > first.into())
    }

    /// Whether values may live in `reg`.
    pub fn is_ordinary(&self, reg: Reg) -> bool {
        !self.is_linear_vgpr(reg) && (reg.is_vector() || reg.indices().end <= self.wave().vcc().indices().end)
    }

    /// The registers that a fixed or linear element names.
    pub fn named_by(&self, element: Element, dwords: u8) -> Option<Reg> {
        match element {
            Element::Fixed(operand) => operand.reg(),
            Element::Linear(number) => {
                Some(Reg::new(self.subject.trace.first_linear_vgpr? + u16::from(number), dwords))
            }
            _ => None,
        }
    }

    pub fn need(&mut self, reg: Reg, element: Element) {
        for dword in 0..reg.dwords() {
            if let Some(symbol) = self.symbols.of(element, dword) {
                self.push(Step::Need(Storage::of(reg, dword), symbol));
            }
        }
    }
}
