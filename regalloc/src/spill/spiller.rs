//! Makes the spill and reload pseudo-instructions.

use crate::{loops::Loops, spill_area::SpillArea};
use gcnc_machine::function::{Bank, Constraints, Element, InstFlags, InstId, MachineFunction, Op, VReg};

/// Spilling needs the scratch descriptor, and the function has none.
pub struct NeedsScratch;

/// The pass at work.
pub struct Spiller<'a> {
    pub function: &'a mut MachineFunction,
    pub loops: &'a Loops,
    pub area: &'a mut SpillArea,
}

impl Spiller<'_> {
    /// The descriptor, if `dwords` slots of `bank` from `slot` on reach into scratch.
    fn descriptor(&self, bank: Bank, slot: u32, dwords: u8) -> Result<Element, NeedsScratch> {
        if !self.area.reaches_scratch(bank, slot, dwords) || self.area.is_always_reachable {
            return Ok(Element::OFF);
        }
        self.function.scratch.map(Element::Value).ok_or(NeedsScratch)
    }

    /// Makes an instruction that stores `element`, which stands for `value`, at `slot`.
    pub fn store(&mut self, value: VReg, element: Element, slot: u32) -> Result<InstId, NeedsScratch> {
        let class = self.function.class(value);
        let descriptor = self.descriptor(class.bank, slot, class.dwords())?;
        let place = if class.bank == Bank::Vgpr { Constraints::IN_VGPRS } else { Constraints::IN_SGPRS };
        let mut store = self.function.pseudo(Op::Spill(slot), InstFlags::SIDE_EFFECTS);
        Ok(store.operands_with(&[element], place).operand(descriptor).id())
    }

    /// Makes an instruction that loads `value` from `slot`.
    pub fn reload(&mut self, value: VReg, slot: u32) -> Result<InstId, NeedsScratch> {
        let class = self.function.class(value);
        let descriptor = self.descriptor(class.bank, slot, class.dwords())?;
        // SGPRs come back one by one, and each needs the descriptor.
        let is_early = class.bank == Bank::Sgpr && descriptor != Element::OFF;
        let constraints = if is_early { Constraints::EARLY_CLOBBER } else { Constraints::empty() };
        let mut reload = self.function.pseudo(Op::Reload(slot), InstFlags::empty());
        Ok(reload.results_with(&[value.into()], constraints).operand(descriptor).id())
    }
}
