//! Fetches a source: from the lanes that DPP chooses, the part that SDWA or `op_sel` chooses, with its modifiers.

use super::floats::flush;
use crate::alu::Wide;
use crate::alu::exact::Float;
use crate::execute::lanes::dpp_source;
use crate::execute::operation::{AluOperand, Route};
use crate::wave::{LANES, RegisterFile, Row, expand, lanes};
use gcnc_machine::isa::{Class, Detail, Flags, Inst, Operand, Select};
use half::f16;

/// For each lane, the one that DPP makes it read.
pub(super) type Routes = [Option<u8>; LANES];

/// The lowest bit and the width of a part.
pub(super) fn extent(select: Select) -> (u32, u32) {
    match select {
        Select::Dword => (0, 32),
        Select::Word0 => (0, 16),
        Select::Word1 => (16, 16),
        byte => (8 * byte as u32, 8),
    }
}

impl AluOperand {
    /// Fills `rows` with the source, and returns the lanes in which it has undefined bits.
    pub(super) fn prepare(
        &self,
        registers: &RegisterFile,
        from_lanes: Option<&Routes>,
        mut flushes: bool,
        rows: &mut Wide,
    ) -> u64 {
        let tainted = match self.operand {
            Operand::Reg(reg) if reg.is_vector() => (0..usize::from(reg.dwords())).fold(0, |tainted, half| {
                let vgpr = registers.vgpr(reg, half);
                rows[half] = *vgpr.bits;
                tainted | vgpr.tainted
            }),
            operand => {
                let value = registers.operand(operand, self.stored);
                broadcast(value.bits, self.class, rows);
                flushes &= self.stored != Class::F32
                    || self.select != Select::Dword
                    || f32::from_raw(value.bits).is_denormal();
                if self.class == Class::Mask || value.undefined == 0 { value.undefined } else { u64::MAX }
            }
        };
        self.reshape(&mut rows[0], from_lanes);
        self.modify(rows, flushes);
        if tainted == 0 || self.route == Route::Own {
            return tainted;
        }
        let is_tainted =
            |&lane: &usize| self.lane_read_by(lane, from_lanes).is_some_and(|from| tainted >> from & 1 != 0);
        (0..LANES).filter(is_tainted).map(|lane| 1 << lane).sum()
    }

    #[inline]
    fn lane_read_by(&self, lane: usize, from_lanes: Option<&Routes>) -> Option<usize> {
        match self.route {
            Route::InQuad(place) => Some(lane & !3 | usize::from(place)),
            Route::Dpp => from_lanes?[lane].map(usize::from),
            Route::Own => Some(lane),
        }
    }

    /// Takes the chosen lanes and part. It does the same to values and to their undefined bits.
    #[inline]
    pub(super) fn reshape(&self, row: &mut Row, from_lanes: Option<&Routes>) {
        if self.route != Route::Own {
            *row = std::array::from_fn(|lane| self.lane_read_by(lane, from_lanes).map_or(0, |from| row[from % LANES]));
        }
        if let Some(([low, high], _)) = self.pair {
            *row = row.map(|word| word >> (16 * low) & 0xFFFF | word >> (16 * high) << 16);
        }
        if self.select != Select::Dword {
            let (low, width) = extent(self.select);
            for word in row {
                let top = *word << (32 - low - width);
                *word = if self.extends_sign { (top as i32 >> (32 - width)) as u32 } else { top >> (32 - width) };
            }
        }
    }

    #[inline]
    fn modify(&self, rows: &mut Wide, flushes: bool) {
        if self.stored == Class::F16 && self.class == Class::F32 {
            *rows[0] = rows[0].map(|bits| f16::from_bits(bits as u16).to_f32().to_bits());
        }
        if let Some((_, signs)) = self.pair {
            *rows[0] = rows[0].map(|word| word ^ signs);
        }
        if self.abs || self.neg {
            let sign = if self.class == Class::F16 { 1 << 15 } else { 1 << 31 };
            let (cleared, flipped) = (if self.abs { sign } else { 0 }, if self.neg { sign } else { 0 });
            rows[usize::from(self.class == Class::F64)].iter_mut().for_each(|word| *word = *word & !cleared ^ flipped);
        }
        if flushes {
            flush(rows, self.class);
        }
    }
}

/// Spreads a scalar over the lanes.
#[inline]
pub(super) fn broadcast(value: u64, class: Class, rows: &mut Wide) {
    if class == Class::Mask {
        expand(value, &mut rows[0]);
    } else {
        rows[0].fill(value as u32);
        if class.is_64_bit() {
            rows[1].fill((value >> 32) as u32);
        }
    }
}

/// DPP's routes, and the lanes that are written.
pub(super) fn route(inst: &Inst, exec: u64) -> (Routes, u64) {
    let modifiers = inst.modifiers;
    let source = |lane: usize| match modifiers.detail {
        Detail::Dpp(dpp) => dpp_source(dpp.control, lane),
        Detail::Dpp8(selects) => Some(selects.lane(lane)),
        _ => Some(lane),
    };
    let is_read = |lane: &usize| exec >> lane & 1 != 0 || modifiers.has(Flags::FI);
    let from_lanes = std::array::from_fn(|lane| source(lane).filter(is_read).map(|lane| lane as u8));
    let is_written = |&lane: &usize| match modifiers.detail {
        Detail::Dpp(dpp) => {
            dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0
                && (modifiers.has(Flags::BOUND_CTRL) || from_lanes[lane].is_some())
        }
        // DPP8 reads 0 from an inactive lane.
        _ => true,
    };
    (from_lanes, lanes(exec).filter(is_written).map(|lane| 1 << lane).sum())
}
