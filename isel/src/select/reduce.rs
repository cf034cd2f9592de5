//! Reductions and scans of 32-bit values.
//!
//! They run with all lanes on, in VGPRs that belong to the whole wave; inactive lanes contribute the identity.

use super::Selector;
use super::lanes::{quad_xor, swizzle_pattern};
use gcnc_ir::{Alu, ReducedLanes, Reduction, Value, fold::identity};
use gcnc_machine::function::{Constraints, Element};
use gcnc_machine::isa::{Detail, Dpp, DppControl, Format, Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::Capabilities;

/// What each lane has gathered, what it takes from another lane, and what it has gathered from those below.
const TOTAL: Element = Element::Linear(0);
const OTHER: Element = Element::Linear(1);
const BELOW: Element = Element::Linear(2);

/// The operation, and its identity.
#[derive(Clone, Copy)]
struct Combiner {
    opcode: Opcode,
    identity: Element,
}

impl Selector<'_> {
    pub(super) fn reduce(&mut self, Reduction { op, lanes }: Reduction, operand: Value) -> Element {
        let identity = Element::Const(identity(op, self.function.ty(operand)) as u32);
        let combiner = Combiner { opcode: self.combining_opcode(op), identity };
        let source = self.part(operand);
        self.out.copy(&[TOTAL], &[source]);
        let active = self.scalar(s_or_saveexec_b64, &[Element::ALL_LANES]);
        let is_inline = matches!(identity, Element::Const(bits) if self.is_inline(bits));
        if !is_inline {
            self.out.inst(v_mov_b32).result(OTHER).operand(identity);
        }
        self.out
            .inst(v_cndmask_b32)
            .result(TOTAL)
            .operand(if is_inline { identity } else { OTHER })
            .operand(TOTAL)
            .operand(active);
        let gathered = match (lanes, self.has(Capabilities::DPP)) {
            (ReducedLanes::All, _) => self.reduce_clusters(combiner, self.target.wave().lanes() as u8),
            (ReducedLanes::Cluster(size), _) => self.reduce_clusters(combiner, size),
            (_, true) => self.scan_with_dpp(combiner, lanes == ReducedLanes::Exclusive),
            (_, false) => self.scan_with_swizzles(combiner, lanes == ReducedLanes::Exclusive),
        };
        self.scalar_into(s_mov_b64, Element::EXEC, &[active]);
        if !matches!(gathered, Element::Linear(_)) {
            return gathered;
        }
        let result = self.vgpr();
        self.out.copy(&[result], &[gathered]);
        result
    }

    fn combining_opcode(&self, op: Alu) -> Opcode {
        match op {
            Alu::IAdd if self.has(Capabilities::ADD_NO_CARRY) => v_add_u32,
            Alu::IAdd => v_add_co_u32,
            Alu::IMul => v_mul_lo_u32,
            Alu::UMin => v_min_u32,
            Alu::UMax => v_max_u32,
            Alu::SMin => v_min_i32,
            Alu::SMax => v_max_i32,
            Alu::And => v_and_b32,
            Alu::Or => v_or_b32,
            Alu::Xor => v_xor_b32,
            Alu::FAdd => v_add_f32,
            Alu::FMul => v_mul_f32,
            Alu::FMin => v_min_f32,
            _ => v_max_f32,
        }
    }

    fn combine(&mut self, combiner: Combiner, total: Element, other: Element, modifiers: Modifiers) {
        let mut inst = self.out.inst(combiner.opcode);
        inst.result(total);
        if combiner.opcode.results().len() > 1 {
            inst.results_with(&[Element::Hole(2)], Constraints::IN_VCC);
        }
        inst.operand(other).operand(total).modifiers(modifiers);
    }

    /// Combines each lane with the one that `control` names. Lanes that have none, or are not in `rows`, stay.
    fn combine_by_dpp(&mut self, combiner: Combiner, total: Element, control: DppControl, rows: u8) {
        let modifiers = Modifiers::detail(Detail::Dpp(Dpp { control, row_mask: rows, bank_mask: 15 }));
        if combiner.opcode.format(self.target) == Format::Vop2 {
            return self.combine(combiner, total, total, modifiers);
        }
        self.out.inst(v_mov_b32).result(OTHER).operand(combiner.identity);
        self.out.inst(v_mov_b32).result(OTHER).operand(total).modifiers(modifiers);
        self.combine(combiner, total, OTHER, Modifiers::NONE);
    }

    fn read_total(&mut self, lane: u32) -> Element {
        let result = self.sgpr();
        self.out.inst(v_readlane_b32).result(result).operand(TOTAL).operand(Element::Const(lane));
        result
    }

    fn reduce_clusters(&mut self, combiner: Combiner, size: u8) -> Element {
        use DppControl::*;
        let has_dpp = self.has(Capabilities::DPP);
        let within_rows = [QuadPerm(quad_xor(1)), QuadPerm(quad_xor(2)), RowHalfMirror, RowMirror];
        for step in 0..size.ilog2().min(5) {
            match within_rows.get(step as usize) {
                Some(&control) if has_dpp => self.combine_by_dpp(combiner, TOTAL, control, 0b1111),
                _ if has_dpp && size == 64 => self.combine_by_dpp(combiner, TOTAL, RowBcast15, 0b1010),
                _ => {
                    self.out.inst(ds_swizzle_b32).result(OTHER).operand(TOTAL).modifiers(swizzle_pattern(
                        31,
                        0,
                        1 << step,
                    ));
                    self.combine(combiner, TOTAL, OTHER, Modifiers::NONE);
                }
            }
        }
        match (size, has_dpp) {
            (..64, _) => return TOTAL,
            (_, true) => self.combine_by_dpp(combiner, TOTAL, RowBcast31, 0b1100),
            (_, false) => {
                let lower_half = self.read_total(0);
                self.combine(combiner, TOTAL, lower_half, Modifiers::NONE);
            }
        }
        self.read_total(63)
    }

    fn scan_with_dpp(&mut self, combiner: Combiner, is_exclusive: bool) -> Element {
        use DppControl::*;
        let total = if is_exclusive { BELOW } else { TOTAL };
        if is_exclusive {
            let shift = Modifiers::detail(Detail::Dpp(Dpp { control: WaveShr, row_mask: 15, bank_mask: 15 }));
            self.out.inst(v_mov_b32).result(BELOW).operand(combiner.identity);
            self.out.inst(v_mov_b32).result(BELOW).operand(TOTAL).modifiers(shift);
        }
        for (control, rows) in [
            (RowShr(1), 15),
            (RowShr(2), 15),
            (RowShr(4), 15),
            (RowShr(8), 15),
            (RowBcast15, 0b1010),
            (RowBcast31, 0b1100),
        ] {
            self.combine_by_dpp(combiner, total, control, rows);
        }
        total
    }

    /// In groups of 2, 4 and so on, the upper half takes in the total of the lower.
    fn scan_with_swizzles(&mut self, combiner: Combiner, is_exclusive: bool) -> Element {
        const UPPER_HALVES: [u32; 5] = [0xAAAA_AAAA, 0xCCCC_CCCC, 0xF0F0_F0F0, 0xFF00_FF00, 0xFFFF_0000];
        if is_exclusive {
            self.out.inst(v_mov_b32).result(BELOW).operand(combiner.identity);
        }
        for step in 0..6 {
            let (other, lanes) = match UPPER_HALVES.get(step) {
                Some(&lanes) => {
                    let half = 1 << step;
                    let last_of_lower = swizzle_pattern(31 & !(2 * half - 1), half - 1, 0);
                    self.out.inst(ds_swizzle_b32).result(OTHER).operand(TOTAL).modifiers(last_of_lower);
                    (OTHER, [lanes; 2])
                }
                None => (self.read_total(31), [0, u32::MAX]),
            };
            self.scalar_into(s_mov_b32, Element::EXEC_LO, &[Element::Const(lanes[0])]);
            self.scalar_into(s_mov_b32, Element::EXEC_HI, &[Element::Const(lanes[1])]);
            self.combine(combiner, TOTAL, other, Modifiers::NONE);
            if is_exclusive {
                self.combine(combiner, BELOW, other, Modifiers::NONE);
            }
            if step < 4 {
                self.scalar_into(s_mov_b64, Element::EXEC, &[Element::ALL_LANES]);
            }
        }
        if is_exclusive { BELOW } else { TOTAL }
    }
}
