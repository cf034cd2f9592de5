//! Passes phis through memory where a block has more of them, or hands on more inputs, than the registers hold.

use super::{
    sites::{Site, has_lanes, phi_input_indices, replace_order, sites},
    spiller::{NeedsScratch, Spiller},
};
use crate::pressure::Pressure;
use gcnc_entity::EntityMap;
use gcnc_machine::function::{Bank, VReg};

/// What phis and their inputs leave free, for the instructions beside them: a lane exit's mask, and a reloaded value.
const MARGIN: Pressure = Pressure::new(15, 2);

impl Spiller<'_> {
    /// Turns each such phi into a store on every edge, and a load at the top of its block.
    pub(super) fn demote_phis(&mut self, limit: Pressure) -> Result<(), NeedsScratch> {
        let slots = self.choose_phis(limit - MARGIN);
        if slots.values().iter().all(Option::is_none) {
            return Ok(());
        }
        let (mut order, mut ends) = (Vec::new(), Vec::new());
        for block in self.function.block_ids() {
            let demoted = self.function.phis_of(block).iter().filter_map(|phi| Some((phi.result, slots[phi.result]?)));
            let mut waiting: Vec<(VReg, u32)> = demoted.collect();
            for site in sites(self.function, block) {
                if site == Site::Top || has_lanes(self.function, block, site) {
                    let bank = if site == Site::Top { Bank::Sgpr } else { Bank::Vgpr };
                    let due: Vec<_> =
                        waiting.extract_if(.., |(phi, _)| self.function.class(*phi).bank == bank).collect();
                    for (phi, slot) in due {
                        order.push(self.reload(phi, slot)?);
                    }
                }
                match site {
                    Site::Top => {}
                    Site::Inst(id) => order.push(id),
                    Site::Inputs(bank) => {
                        for index in phi_input_indices(self.function, block, bank) {
                            let input = self.function.phi_inputs[index];
                            if let Some(slot) = slots[input.phi] {
                                order.push(self.store(input.phi, input.value, slot)?);
                            }
                        }
                    }
                }
            }
            ends.push(order.len() as u32);
        }
        replace_order(self.function, order, &ends);
        self.function.phis.retain(|phi| slots[phi.result].is_none());
        self.function.phi_inputs.retain(|input| slots[input.phi].is_none());
        self.function.index_phis();
        Ok(())
    }

    /// The slot of each phi that must go through memory.
    fn choose_phis(&mut self, limit: Pressure) -> EntityMap<VReg, Option<u32>> {
        let function = &*self.function;
        let mut slots = EntityMap::filled(function.classes.len(), None);
        let mut counted = EntityMap::filled(function.classes.len(), None);
        for block in function.block_ids() {
            let mut admit = |total: &mut Pressure, phi: VReg, value: VReg| {
                let (class, own) = (function.class(value), function.class(phi));
                if slots[phi].is_some() {
                    false
                } else if total[class.bank] + i32::from(class.dwords()) <= limit[class.bank] {
                    total[class.bank] += i32::from(class.dwords());
                    true
                } else {
                    slots[phi] = Some(self.area.new_slot(own.bank, own.dwords()));
                    self.area.spilled[own.bank] += u32::from(own.dwords());
                    false
                }
            };
            let (mut defined, mut read) = (Pressure::default(), Pressure::default());
            for phi in function.phis_of(block) {
                admit(&mut defined, phi.result, phi.result);
            }
            for input in function.phi_inputs_from(block) {
                if let Some(value) = input.value.value().filter(|&value| counted[value] != Some(block))
                    && admit(&mut read, input.phi, value)
                {
                    counted[value] = Some(block);
                }
            }
        }
        slots
    }
}
