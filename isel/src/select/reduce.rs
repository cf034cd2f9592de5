//! Reductions and scans of 32-bit values.
//!
//! They run with all lanes on, in linear VGPRs; inactive lanes contribute the identity. Each step doubles the number of
//! lanes that a lane has taken in: by DPP within rows of 16, or without that by `ds_swizzle_b32` within each 32. GCN's DPP
//! goes on between the rows. RDNA has `v_permlanex16_b32` for the next row, and an SGPR joins the halves of a wave of 64.

use super::context::Context;
use crate::mir::MirBuilder;
use crate::opcodes::{self, ROW_LANES, SWIZZLE_LANES, quad_xor};
use gcnc_ir::{ReducedLanes, Reduction, Value, fold::identity};
use gcnc_machine::function::{Constraints, Element};
use gcnc_machine::isa::{Detail, Dpp, DppControl, Format, Modifiers, Opcode, Opcode::*, Operand};
use gcnc_machine::target::{Capabilities, MaskOp};

/// The rows that a DPP instruction writes. A row's last lane is broadcast to the next row, or to the two after it.
const ALL_ROWS: u8 = 0b1111;
const ODD_ROWS: u8 = 0b1010;
const UPPER_ROWS: u8 = 0b1100;
const ALL_BANKS: u8 = 0b1111;
/// For groups of 2, 4 and so on up to 32 lanes, the upper half of each.
const UPPER_HALVES: [u32; 5] = [0xAAAA_AAAA, 0xCCCC_CCCC, 0xF0F0_F0F0, 0xFF00_FF00, 0xFFFF_0000];

struct Reducer<'a, 'b> {
    mir: &'a mut MirBuilder<'b>,
    opcode: Opcode,
    identity: Element,
    /// What each lane has gathered, what it takes from another lane, and what it has gathered from those below.
    total: Element,
    other: Element,
    below: Element,
}

pub fn select(cx: &mut Context, Reduction { op, lanes }: Reduction, operand: Value) -> Element {
    let (identity, source) = (identity(op, cx.facts.function.ty(operand)) as u32, cx.values.element(operand));
    let Some(opcode) = opcodes::reduction(op, cx.mir.target) else {
        cx.fail("the operation has no reduction");
        return source;
    };
    let (has_dpp, wave_lanes) = (cx.mir.target.has(Capabilities::DPP), cx.mir.wave().lanes());
    let [total, other, below] = [0, 1, 2].map(|number| cx.linear_temporary(number));
    let mut reducer = Reducer { mir: &mut cx.mir, opcode, identity: Element::Const(identity), total, other, below };
    let active = reducer.spread_over_wave(source, identity);
    let gathered = match lanes {
        ReducedLanes::All => reducer.reduce_clusters(wave_lanes),
        ReducedLanes::Cluster(size) => reducer.reduce_clusters(u32::from(size).min(wave_lanes)),
        _ if has_dpp => reducer.scan_with_dpp(lanes == ReducedLanes::Exclusive),
        _ => reducer.scan_with_swizzles(lanes == ReducedLanes::Exclusive),
    };
    cx.mir.set_exec(MaskOp::Move, &[active]);
    if !matches!(gathered, Element::Linear(_)) {
        return gathered;
    }
    let result = cx.mir.vgpr();
    cx.mir.out.copy(&[result], &[gathered]);
    result
}

fn dpp(control: DppControl, row_mask: u8) -> Modifiers {
    Modifiers::detail(Detail::Dpp(Dpp { control, row_mask, bank_mask: ALL_BANKS }))
}

impl Reducer<'_, '_> {
    /// Turns all lanes on, with `source` or else the identity in `total`. Returns the lanes that were active.
    fn spread_over_wave(&mut self, source: Element, identity: u32) -> Element {
        self.mir.out.copy(&[self.total], &[source]);
        let active = self.mir.mask_op(MaskOp::OrSaveExec, &[self.mir.all_lanes()]);
        // On GCN the mask takes the constant bus, so there is no room for a literal.
        let mut filler = self.identity;
        if !self.mir.is_inline(identity) && !self.mir.target.has(Capabilities::VOP3_LITERAL) {
            self.fill_with_identity(self.other);
            filler = self.other;
        }
        self.mir.out.inst(v_cndmask_b32).result(self.total).operand(filler).operand(self.total).operand(active);
        active
    }

    fn fill_with_identity(&mut self, register: Element) {
        self.mir.out.inst(v_mov_b32).result(register).operand(self.identity);
    }

    fn combine(&mut self, total: Element, other: Element, modifiers: Modifiers) {
        let unused = self.mir.unused_mask();
        let mut inst = self.mir.out.inst(self.opcode);
        inst.result(total);
        if self.opcode.results().len() > 1 {
            inst.results_with(&[unused], Constraints::IN_VCC);
        }
        inst.operand(other).operand(total).modifiers(modifiers);
    }

    /// Combines each lane with the one that `control` names. Lanes that have none, or are not in `rows`, stay.
    fn combine_by_dpp(&mut self, total: Element, control: DppControl, rows: u8) {
        // Only the short encoding has a DPP form.
        if self.opcode.format(self.mir.target) == Format::Vop2 {
            return self.combine(total, total, dpp(control, rows));
        }
        self.fill_with_identity(self.other);
        self.mir.out.inst(v_mov_b32).result(self.other).operand(total).modifiers(dpp(control, rows));
        self.combine(total, self.other, Modifiers::NONE);
    }

    fn swizzle_total(&mut self, pattern: Modifiers) {
        self.mir.out.inst(ds_swizzle_b32).result(self.other).operand(self.total).modifiers(pattern);
    }

    /// Gives each lane the total of the last lane of the other row in its 32.
    fn cross_rows(&mut self, total: Element) {
        let (other, last_lane) = (self.other, Element::Const(u32::MAX));
        self.mir.out.inst(v_permlanex16_b32).result(other).operand(total).operand(last_lane).operand(last_lane);
    }

    /// Turns these lanes on, and no others. A wave of 32 has only the first word.
    fn set_lanes(&mut self, words: [u32; 2]) {
        let wave = self.mir.wave();
        for (half, word) in (0..wave.mask_dwords()).zip(words) {
            let exec = Element::Fixed(Operand::Reg(wave.exec().part(half, 1)));
            self.mir.scalar_into(s_mov_b32, exec, &[Element::Const(word)]);
        }
    }

    fn read_total(&mut self, lane: u32) -> Element {
        self.read_lane(self.total, lane)
    }

    fn read_lane(&mut self, register: Element, lane: u32) -> Element {
        let result = self.mir.sgpr();
        self.mir.out.inst(v_readlane_b32).result(result).operand(register).operand(Element::Const(lane));
        result
    }

    /// A cluster that is the whole wave needs its total only in its last lane, from which it goes to an SGPR.
    fn reduce_clusters(&mut self, size: u32) -> Element {
        use DppControl::*;
        let (has_dpp, is_whole_wave) = (self.mir.target.has(Capabilities::DPP), size == self.mir.wave().lanes());
        let has_broadcasts = self.mir.target.has(Capabilities::DPP_ACROSS_ROWS);
        let within_rows = [QuadPerm(quad_xor(1)), QuadPerm(quad_xor(2)), RowHalfMirror, RowMirror];
        for step in 0..size.min(SWIZZLE_LANES.into()).ilog2() {
            match within_rows.get(step as usize) {
                Some(&control) if has_dpp => self.combine_by_dpp(self.total, control, ALL_ROWS),
                _ if has_broadcasts && is_whole_wave => self.combine_by_dpp(self.total, RowBcast15, ODD_ROWS),
                _ if v_permlanex16_b32.is_on(self.mir.target) => {
                    self.cross_rows(self.total);
                    self.combine(self.total, self.other, Modifiers::NONE);
                }
                _ => {
                    self.swizzle_total(opcodes::swizzle_flipping(1 << step));
                    self.combine(self.total, self.other, Modifiers::NONE);
                }
            }
        }
        if size > SWIZZLE_LANES.into() && has_broadcasts {
            self.combine_by_dpp(self.total, RowBcast31, UPPER_ROWS);
        } else if size > SWIZZLE_LANES.into() {
            let lower_half = self.read_total(0);
            self.combine(self.total, lower_half, Modifiers::NONE);
        }
        if is_whole_wave { self.read_total(size - 1) } else { self.total }
    }

    fn scan_with_dpp(&mut self, is_exclusive: bool) -> Element {
        use DppControl::*;
        let total = if is_exclusive { self.below } else { self.total };
        let (has_broadcasts, lanes) = (self.mir.target.has(Capabilities::DPP_ACROSS_ROWS), self.mir.wave().lanes());
        // An exclusive scan is the inclusive one of the values moved up by a lane.
        if is_exclusive {
            self.fill_with_identity(total);
            let up = if has_broadcasts { WaveShr } else { RowShr(1) };
            self.mir.out.inst(v_mov_b32).result(total).operand(self.total).modifiers(dpp(up, ALL_ROWS));
            for first in (ROW_LANES.into()..lanes).step_by(ROW_LANES.into()).filter(|_| !has_broadcasts) {
                let last = self.read_total(first - 1);
                self.mir
                    .out
                    .inst(v_writelane_b32)
                    .result(total)
                    .operand(last)
                    .operand(Element::Const(first))
                    .operand(total);
            }
        }
        for distance in [1, 2, 4, 8] {
            self.combine_by_dpp(total, RowShr(distance), ALL_ROWS);
        }
        if has_broadcasts {
            self.combine_by_dpp(total, RowBcast15, ODD_ROWS);
            self.combine_by_dpp(total, RowBcast31, UPPER_ROWS);
            return total;
        }
        self.cross_rows(total);
        self.set_lanes([u32::MAX << ROW_LANES; 2]);
        self.combine(total, self.other, Modifiers::NONE);
        if lanes > SWIZZLE_LANES.into() {
            let lower_half = self.read_lane(total, u32::from(SWIZZLE_LANES) - 1);
            self.set_lanes([0, u32::MAX]);
            self.combine(total, lower_half, Modifiers::NONE);
        }
        total
    }

    /// In groups of 2, 4 and so on, the upper half takes in the total of the lower.
    fn scan_with_swizzles(&mut self, is_exclusive: bool) -> Element {
        let wave = self.mir.wave();
        if is_exclusive {
            self.fill_with_identity(self.below);
        }
        for step in 0..wave.lanes().ilog2() as usize {
            let (other, lanes) = match UPPER_HALVES.get(step) {
                Some(&lanes) => {
                    self.swizzle_total(opcodes::swizzle_from_lower_half(1 << step));
                    (self.other, [lanes; 2])
                }
                None => (self.read_total(u32::from(SWIZZLE_LANES) - 1), [0, u32::MAX]),
            };
            self.set_lanes(lanes);
            self.combine(self.total, other, Modifiers::NONE);
            if is_exclusive {
                self.combine(self.below, other, Modifiers::NONE);
            }
            // A swizzle reads only active lanes.
            if step + 1 < UPPER_HALVES.len() {
                self.mir.set_exec(MaskOp::Move, &[self.mir.all_lanes()]);
            }
        }
        if is_exclusive { self.below } else { self.total }
    }
}
