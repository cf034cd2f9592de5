//! Helper lanes and discarded pixels.
//!
//! A shader that reads across quads runs all four lanes of each until the last such instruction, and keeps the mask of
//! live pixels for its stores. A discarded pixel goes on as a helper where that is harmless, as derivatives then hold.
//! Where it would not be, `gcnc_opt` has turned the discard into a demotion, with guards.

use super::Selector;
use super::control::Goal;
use gcnc_ir::{Op, Value};
use gcnc_machine::code::Condition;
use gcnc_machine::function::{Element, VReg};
use gcnc_machine::isa::Opcode::*;

impl Selector<'_> {
    pub(super) fn start_whole_quads(&mut self) {
        if self.plan.outline.whole_quads_end > 0 {
            let live = self.scalar(s_mov_b64, &[Element::EXEC]);
            self.masks.push(live);
            self.scalar_into(s_wqm_b64, Element::EXEC, &[Element::EXEC]);
        }
    }

    pub(super) fn end_whole_quads(&mut self) {
        if let Some(live) = self.masks.pop().filter(|_| self.is_reachable) {
            self.scalar_into(s_mov_b64, Element::EXEC, &[live]);
        }
    }

    /// The live pixels, if helpers may be active.
    pub(super) fn live_mask(&self) -> Option<VReg> {
        self.masks.first().filter(|_| self.position < self.plan.outline.whole_quads_end)?.value()
    }

    pub(super) fn is_helper(&mut self) -> Element {
        self.live_mask().map_or(Element::NO_LANES, |live| self.scalar(s_not_b64, &[live.into()]))
    }

    pub(super) fn discard(&mut self, op: Op, condition: Value) {
        let (tested, is_opposite) = self.facts.without_not(condition);
        let [leaving, staying] = if is_opposite { [s_andn2_b64, s_and_b64] } else { [s_and_b64, s_andn2_b64] };
        let (mask, outline) = (self.part(tested), &self.plan.outline);
        let is_nested = self.is_in_divergent_region();
        let live = self.live_mask();
        if let Some(live) = live {
            self.masks[0] = if is_nested {
                let lanes = if mask == Element::ALL_LANES {
                    Element::EXEC
                } else {
                    self.scalar(leaving, &[Element::EXEC, mask])
                };
                self.scalar(s_andn2_b64, &[live.into(), lanes])
            } else {
                self.scalar(staying, &[live.into(), mask])
            };
            if outline.is_heavy(self.position, None) {
                self.branch(Condition::Scc0, Goal::EarlyExit, false);
            }
        }
        if outline.stops_lanes(op, self.position) {
            self.scalar_into(staying, Element::EXEC, &[Element::EXEC, mask]);
            if is_nested || live.is_none() {
                self.skip_if_empty(false);
            }
        } else if outline.stops_quads(self.position) {
            let quads = self.scalar(s_wqm_b64, &[self.masks[0]]);
            self.scalar_into(s_and_b64, Element::EXEC, &[Element::EXEC, quads]);
            if is_nested {
                self.skip_if_empty(false);
            }
        }
    }

    /// Ends the shader, and its way out for a wave with no pixel left.
    pub(super) fn finish(&mut self) {
        if self.is_reachable {
            self.export_outputs();
        }
        if let Some(early_exit) = self.early_exit.take() {
            self.arrive(&early_exit, 0);
            if self.plan.outline.whole_quads_end > 0 {
                self.scalar_into(s_mov_b64, Element::EXEC, &[Element::NO_LANES]);
            }
            self.export_nothing();
        }
    }
}
