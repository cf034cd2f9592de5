//! Ballots, and moves between lanes.

use super::Selector;
use super::operands::Location;
use crate::plan::swizzle_xor;
use gcnc_ir::{Op, Value};
use gcnc_machine::function::Element;
use gcnc_machine::isa::{DppControl, Modifiers, Opcode::*};
use gcnc_machine::target::Capabilities;
use gcnc_opt::Divergence;

/// The pattern of `ds_swizzle_b32` that reads lane `(own & and | or) ^ xor` within each 32.
pub(super) fn swizzle_pattern(and: u8, or: u8, xor: u8) -> Modifiers {
    Modifiers::immediate(i32::from(and) | i32::from(or) << 5 | i32::from(xor) << 10)
}

/// The lanes of a quad, each changed by `xor`.
pub(super) fn quad_xor(xor: u8) -> u8 {
    0b11_10_01_00 ^ (xor * 0b01_01_01_01)
}

impl Selector<'_> {
    pub(super) fn ballot(&mut self, condition: Value, ballot: Value) -> Location {
        let mask = self.part(condition);
        // A vector compare leaves zeros for inactive lanes.
        let is_compare = matches!(self.function.op(condition), Op::Alu(alu) if alu.is_comparison())
            && !self.facts.is_scalar(condition);
        if is_compare && self.facts.are_together(condition, ballot) && self.plan.outline.whole_quads_end == 0 {
            return self.split(mask);
        }
        let halves = self.define(ballot);
        self.out.inst(s_and_b64).results(halves.parts()).operand(mask).operand(Element::EXEC);
        halves
    }

    pub(super) fn inverse_ballot(&mut self, bits: Value) -> Element {
        if self.plan.uniformity.divergence(bits) != Divergence::Divergent {
            let halves = self.in_sgprs(bits);
            return self.join(2, halves.parts()).into();
        }
        let (bits, lane) = (self.peek(bits), self.builtin(gcnc_ir::Builtin::LaneId));
        let is_low = self.vector(v_cmp_gt_u32, &[Element::Const(32), lane]);
        let half = self.vector(v_cndmask_b32, &[bits.high(), bits.low(), is_low]);
        let bit = self.vector(v_bfe_u32, &[half, lane, Element::Const(1)]);
        self.vector(v_cmp_ne_u32, &[Element::Const(0), bit])
    }

    pub(super) fn count_below(&mut self, bits: Location) -> Element {
        let low = self.vector(v_mbcnt_lo_u32_b32, &[bits.low(), Element::Const(0)]);
        self.vector(v_mbcnt_hi_u32_b32, &[bits.high(), low])
    }

    pub(super) fn shuffle(&mut self, shuffled: Value, lane: Value) -> Element {
        let source = self.part(shuffled);
        if self.plan.uniformity.divergence(shuffled) != Divergence::Divergent {
            return source;
        }
        if let Some(xor) = swizzle_xor(self.function, lane) {
            return if xor < 4 {
                self.quad_shuffle(shuffled, quad_xor(xor))
            } else {
                self.swizzle(source, swizzle_pattern(31, 0, xor))
            };
        }
        let source = self.in_vgpr(source);
        // Without the instruction, lowering has left only uniform lanes, even if the analysis gave up on them.
        if self.plan.uniformity.divergence(lane) != Divergence::Divergent || !self.has(Capabilities::BPERMUTE) {
            return self.read_lane(source, lane);
        }
        let (address, result) = (self.vector(v_lshlrev_b32, &[Element::Const(2), self.part(lane)]), self.vgpr());
        self.out.inst(ds_bpermute_b32).result(result).operand(address).operand(source);
        result
    }

    /// A dword of the lane that the first active one names.
    fn read_lane(&mut self, source: Element, lane: Value) -> Element {
        let lane = match self.in_sgpr(self.part(lane)) {
            Element::Const(lane) => Element::Const(lane % self.target.wave().lanes()),
            lane => lane,
        };
        let result = self.sgpr();
        self.out.inst(v_readlane_b32).result(result).operand(source).operand(lane);
        result
    }

    /// The address of another lane's descriptor.
    pub(super) fn shuffle_handle(&mut self, handle: Value, lane: Value) -> Location {
        let address = self.location(handle);
        if self.plan.uniformity.divergence(handle) != Divergence::Divergent {
            return address;
        }
        let differs = self.plan.uniformity.divergence(lane) == Divergence::Divergent;
        Location::from_fn(2, |half| {
            let dword = self.in_vgpr(address.parts()[half]);
            let dword = self.read_lane(dword, lane);
            if differs { self.in_vgpr(dword) } else { dword }
        })
    }

    pub(super) fn quad_any(&mut self, condition: Value) -> Element {
        let holds = self.scalar(s_and_b64, &[self.part(condition), Element::EXEC]);
        self.scalar(s_wqm_b64, &[holds])
    }

    pub(super) fn quad_shuffle(&mut self, shuffled: Value, lanes: u8) -> Element {
        let source = self.part(shuffled);
        if self.plan.uniformity.divergence(shuffled) != Divergence::Divergent {
            return source;
        }
        if !self.has(Capabilities::DPP) {
            return self.swizzle(source, Modifiers::immediate(0x8000 | i32::from(lanes)));
        }
        let result = self.vgpr();
        self.vector_into(
            v_mov_b32,
            [result.into(), Location::NOWHERE],
            &[source.into()],
            Modifiers::dpp(DppControl::QuadPerm(lanes)),
        );
        result
    }

    fn swizzle(&mut self, source: Element, pattern: Modifiers) -> Element {
        let (source, result) = (self.in_vgpr(source), self.vgpr());
        self.out.inst(ds_swizzle_b32).result(result).operand(source).modifiers(pattern);
        result
    }
}
