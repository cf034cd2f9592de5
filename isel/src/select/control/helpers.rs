//! Helper lanes and discarded pixels.
//!
//! A shader that reads across quads runs all four lanes of each until the last such instruction, and keeps the mask of
//! live pixels for its stores. A discarded pixel goes on as a helper where that is harmless, as derivatives then hold.
//! Where it would not be, `gcnc_opt` has turned the discard into a demotion, with guards.

use super::flow::{ControlFlow, Goal, Parting, is_heavy};
use crate::select::context::Context;
use crate::select::exports::export;
use gcnc_ir::{Export, ExportDestination, Op, Region, Value};
use gcnc_machine::code::Condition;
use gcnc_machine::function::{Element, VReg};
use gcnc_machine::target::MaskOp;

impl ControlFlow<'_> {
    pub fn end_whole_quads(&mut self, cx: &mut Context) {
        debug_assert!(self.open.is_empty() && self.masks.len() == 1, "whole-quad mode ends within a region");
        if let Some(live) = self.masks.pop().filter(|_| self.is_reachable && !cx.facts.whole_quads().may_stay) {
            cx.mir.set_exec(MaskOp::Move, &[live]);
        }
    }

    /// The live pixels, if helpers may be active.
    pub fn live_mask(&self, cx: &Context) -> Option<VReg> {
        if self.lacks_helpers(self.open.len()) {
            return None;
        }
        self.masks.first().filter(|_| cx.position() < cx.facts.whole_quads().end)?.value()
    }

    /// Whether the helpers have left one of the outermost `depth` regions.
    pub(super) fn lacks_helpers(&self, depth: usize) -> bool {
        self.open[..depth].last().is_some_and(|open| open.lacks_helpers)
    }

    /// Follows a divergent break. If it takes just the helpers, none is active in the rest of the region around it,
    /// unless that makes new ones.
    pub(super) fn note_break(&mut self, cx: &Context, value: Value, condition: Value) {
        let function = cx.facts.function;
        // An older answer may be from before a discard.
        let takes_helpers = function.op(condition) == Op::IsHelper && function.next(condition) == value;
        if let Some(open) = self.open.last_mut().filter(|_| takes_helpers) {
            open.lacks_helpers = !cx.facts.regions().shape(open.region).has_discards;
        }
    }

    pub fn helper_mask(&self, cx: &mut Context) -> Element {
        self.live_mask(cx).map_or(cx.mir.no_lanes(), |live| cx.mir.mask_op(MaskOp::Not, &[live.into()]))
    }

    pub fn discard(&mut self, cx: &mut Context, op: Op, condition: Value) {
        debug_assert!(cx.convention.has_helper_lanes, "only a pixel can be discarded");
        let (Parting { mask, leaving, staying, .. }, exec) = (Parting::on(cx, condition), cx.mir.exec());
        let (whole_quads, is_nested, live) =
            (cx.facts.whole_quads(), self.is_in_divergent_region(), self.live_mask(cx));
        if let Some(live) = live {
            self.masks[0] = if is_nested {
                // The condition's bits mean nothing for the lanes that wait elsewhere.
                let lanes = if mask == cx.mir.all_lanes() && leaving == MaskOp::And {
                    exec
                } else {
                    cx.mir.mask_op(leaving, &[exec, mask])
                };
                cx.mir.mask_op(MaskOp::AndNot, &[live.into(), lanes])
            } else {
                cx.mir.mask_op(staying, &[live.into(), mask])
            };
            // That left SCC clear if no pixel is live.
            if is_heavy(cx, None) {
                self.branch(cx, Condition::Scc0, Goal::EarlyExit, false);
            }
        }
        if whole_quads.stops_lanes(op, cx.position()) {
            cx.mir.set_exec(staying, &[exec, mask]);
            if is_nested || live.is_none() {
                self.skip_if_empty(cx, false);
            }
        } else if whole_quads.stops_quads(cx.position()) {
            self.stop_dead_quads(cx);
            if is_nested {
                self.skip_if_empty(cx, false);
            }
        }
    }

    /// Follows the end of a region that lanes escape from. Helpers that waited there may have lost the rest of their quad.
    pub(super) fn stop_stranded_helpers(&mut self, cx: &mut Context, region: Region) {
        let has_quads_ahead = cx.position() + 1 < cx.facts.whole_quads().end;
        if cx.facts.regions().shape(region).stops_quads && has_quads_ahead && self.live_mask(cx).is_some() {
            self.stop_dead_quads(cx);
        }
    }

    fn stop_dead_quads(&mut self, cx: &mut Context) {
        let quads = cx.mir.mask_op(MaskOp::WholeQuads, &[self.masks[0]]);
        cx.mir.set_exec(MaskOp::And, &[cx.mir.exec(), quads]);
    }

    /// Builds the way out for a wave with no pixel left. The hardware waits for a last export even from that.
    pub fn finish(&mut self, cx: &mut Context) {
        debug_assert!(self.open.is_empty(), "a region is never closed");
        let Some(early_exit) = self.early_exit.take() else { return };
        self.arrive(cx, &early_exit, 0);
        if cx.facts.whole_quads().end > 0 {
            cx.mir.set_exec(MaskOp::Move, &[cx.mir.no_lanes()]);
        }
        let nothing = Export { destination: ExportDestination::Null, channels: 0, is_packed: false, is_last: true };
        export(&mut cx.mir, nothing, [None; 4]);
    }
}
