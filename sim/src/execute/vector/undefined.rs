//! Finds which bits of a result depend on undefined bits of the sources.

use super::sources::broadcast;
use super::{Run, no_undefined_bits};
use crate::alu::{Sources, TaintRule, Wide};
use crate::execute::operation::{AluOperand, Pass};
use crate::wave::{AlignedRow, LANES};
use gcnc_machine::isa::{Class, Opcode, Operand};

impl Run<'_> {
    /// The bits of `results` that depend on undefined bits.
    #[cold]
    pub(super) fn follow_undefined(&self, pass: &Pass, sources: &Sources<'_>, results: &[Wide; 2]) -> Box<[Wide; 2]> {
        let of_source = |source: &AluOperand| {
            let mut rows = [AlignedRow::ZERO; 2];
            match source.operand {
                Operand::Reg(reg) if reg.is_vector() => {
                    (0..usize::from(reg.dwords()))
                        .for_each(|half| *rows[half] = self.registers.vgpr(reg, half).undefined_row());
                }
                operand => broadcast(self.registers.operand(operand, source.stored).undefined, source.class, &mut rows),
            }
            source.reshape(&mut rows[0], self.from_lanes);
            if matches!(source.stored, Class::B16 | Class::F16) {
                *rows[0] = rows[0].map(|bits| bits & 0xFFFF);
            }
            rows
        };
        let unknown: Vec<Wide> = pass.sources.iter().map(of_source).collect();
        // So many of the first sources make the whole result undefined if any of their bits is.
        let whole_sources = match self.operation.taint_rule {
            // It keeps three bytes of its last source.
            _ if self.inst.opcode == Opcode::v_cvt_pk_u8_f32 => 2,
            TaintRule::Everywhere => unknown.len(),
            _ => 0,
        };
        let mut undefined =
            if whole_sources < unknown.len() { self.probe(sources, &unknown, results) } else { no_undefined_bits() };
        for lane in (0..LANES).filter(|&lane| unknown[..whole_sources].iter().flatten().any(|row| row[lane] != 0)) {
            undefined.as_flattened_mut().iter_mut().for_each(|row| row[lane] = u32::MAX);
        }
        if matches!(self.inst.opcode.results().first(), Some(Class::B16 | Class::F16)) {
            *undefined[0][0] = undefined[0][0].map(|bits| bits & 0xFFFF);
        }
        undefined
    }

    /// The bits of `results` that change when the `unknown` bits of each source are all set or all clear.
    fn probe(&self, sources: &Sources<'_>, unknown: &[Wide], results: &[Wide; 2]) -> Box<[Wide; 2]> {
        let (mut trial, mut outcome, mut changed) =
            (sources.map(|rows| rows.map(|row| *row)), *results, no_undefined_bits());
        let tainted: Vec<usize> = (0..unknown.len()).filter(|&index| unknown[index] != [AlignedRow::ZERO; 2]).collect();
        for choice in 0..1 << tainted.len() {
            for (place, &index) in tainted.iter().enumerate() {
                for (row, unknown) in trial[index].iter_mut().zip(&unknown[index]) {
                    for (word, bits) in row.iter_mut().zip(unknown.iter()) {
                        *word = if choice >> place & 1 == 0 { *word & !bits } else { *word | bits };
                    }
                }
            }
            self.kernel(&trial.each_ref().map(Wide::each_ref), &mut outcome);
            let pairs = results.as_flattened().iter().zip(outcome.as_flattened());
            for (changed, (seen, other)) in changed.as_flattened_mut().iter_mut().zip(pairs) {
                (0..LANES).for_each(|lane| changed[lane] |= seen[lane] ^ other[lane]);
            }
        }
        let [low, high] = &mut changed[0];
        for (low, high) in low.iter_mut().zip(high.iter_mut()) {
            let widened = self.operation.taint_rule.widen(u64::from(*low) | u64::from(*high) << 32);
            (*low, *high) = (widened as u32, (widened >> 32) as u32);
        }
        changed
    }
}
