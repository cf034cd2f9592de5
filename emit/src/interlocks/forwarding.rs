//! RDNA 3 forwards some results of the vector unit wrongly, and from RDNA 3 on a parameter load does not wait for that
//! unit. All distances here count vector instructions.

use super::usage::{EXEC, Usage};
use gcnc_machine::isa::{AluWait, Inst, Reg, Traits, Unit};
use gcnc_machine::target::{Errata, Target, WaveSize};

/// A transcendental's result is safe once more instructions than this lie between.
const TRANSCENDENTAL_DISTANCE: usize = 5;
/// Results from both sides of a write of EXEC go wrong with at most so many between the later one and the read, and
/// between the two.
const TO_READ: usize = 4;
const BETWEEN_WRITES: usize = 2;
/// How many results any of these rules looks at.
const WINDOW: usize = TO_READ + BETWEEN_WRITES + 2;
/// The largest count of a parameter load, which does not wait.
const MAX_VA_VDST: i32 = 15;
/// How many instructions of any kind a parameter load looks back over.
const MAX_LOOK_BACK: usize = 48;

/// A bit for each age, from the last instruction on.
type Ages = u8;
const _: () = assert!(WINDOW == Ages::BITS as usize);

/// A set of VGPRs, by the low bits of their numbers. That it takes one for another costs a wait at worst.
type VgprSet = u128;

#[inline]
fn vgpr_set(reg: Reg) -> VgprSet {
    if reg.is_vector() { VgprSet::from((1u32 << reg.dwords()) - 1).rotate_left(reg.number().into()) } else { 0 }
}

/// Results of the last vector instructions, by age.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Window {
    results: [VgprSet; WINDOW],
    /// The ages that may have any.
    used: Ages,
}

impl Window {
    fn join(&self, other: &Self) -> Self {
        Self {
            results: std::array::from_fn(|age| self.results[age] | other.results[age]),
            used: self.used | other.used,
        }
    }

    #[inline]
    fn push(&mut self, results: VgprSet) {
        if self.used != 0 || results != 0 {
            self.results.copy_within(..WINDOW - 1, 1);
            (self.results[0], self.used) = (results, self.used << 1 | Ages::from(results != 0));
        }
    }

    /// The ages at which some of `reg` was written.
    #[inline]
    fn writers(&self, reg: Reg) -> Ages {
        let set = vgpr_set(reg);
        self.results.iter().rev().fold(0, |ages, written| ages << 1 | Ages::from(written & set != 0))
    }
}

/// What the vector unit has computed since the last wait for all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RecentResults {
    transcendentals: Window,
    /// The last value of each register, in a wave of 64.
    values: Window,
    /// The instructions after which the scalar unit has written EXEC.
    before_exec_write: Ages,
    /// Whether `values` holds a VGPR whose number is too high for a bit of its own.
    has_aliases: bool,
}

impl RecentResults {
    pub fn join(&self, other: &Self) -> Self {
        Self {
            transcendentals: self.transcendentals.join(&other.transcendentals),
            values: self.values.join(&other.values),
            before_exec_write: self.before_exec_write | other.before_exec_write,
            has_aliases: self.has_aliases | other.has_aliases,
        }
    }

    #[inline]
    pub fn record(&mut self, inst: &Inst, usage: &Usage, precedes_exec_write: bool, target: Target) {
        let is_wide = target.wave() == WaveSize::Wave64;
        if usage.unit == Unit::Valu {
            let results = || inst.written().fold(0, |set, reg| set | vgpr_set(reg));
            let is_late = inst.opcode.has(Traits::TRANSCENDENTAL) && target.has(Errata::HAZARD_TRANSCENDENTAL_USE);
            self.transcendentals.push(if is_late { results() } else { 0 });
            if is_wide && (precedes_exec_write || self.before_exec_write != 0) {
                let (results, first_alias) = (results(), Reg::VGPRS.start + VgprSet::BITS as usize);
                self.has_aliases |= inst.written().any(|reg| reg.indices().end > first_alias);
                if !self.has_aliases {
                    self.values.results.iter_mut().for_each(|older| *older &= !results);
                }
                self.values.push(results);
                self.before_exec_write <<= 1;
            }
        } else if usage.drains.contains(AluWait::VA_VDST) {
            *self = Self::default();
        } else if usage.writes & EXEC != 0 && is_wide {
            self.before_exec_write |= 1;
        }
    }

    /// Whether the vector instruction `inst` must wait for them.
    #[inline]
    pub fn endanger(&self, inst: &Inst) -> bool {
        // The write of EXEC must lie between two results.
        let (recent, exec_writes) = ((2 << TRANSCENDENTAL_DISTANCE) - 1, self.before_exec_write & !1);
        let is_late = |reg: Reg| reg.is_vector() && self.transcendentals.writers(reg) & recent != 0;
        let reads_late = || match inst.halves() {
            Some(halves) => halves.iter().flat_map(Inst::read).any(is_late),
            None => inst.read().any(is_late),
        };
        self.transcendentals.used & recent != 0 && reads_late() || exec_writes != 0 && self.are_split(inst, exec_writes)
    }

    /// Whether two sources of `inst` come from the two sides of one of these writes of EXEC.
    fn are_split(&self, inst: &Inst, exec_writes: Ages) -> bool {
        let straddle = |later: Ages, earlier: Ages| {
            (0..=TO_READ).filter(|age| later >> age & 1 != 0).any(|age| {
                let (near, writes) = (earlier >> (age + 1) & ((2 << BETWEEN_WRITES) - 1), exec_writes >> (age + 1));
                near >> writes.trailing_zeros().min(Ages::BITS - 1) != 0
            })
        };
        let sources = inst.operands.map(|source| (source, self.values.writers(source.reg_or_empty())));
        let written = || sources.iter().filter(|(_, ages)| *ages != 0);
        written().any(|&(a, later)| written().any(|&(b, earlier)| a != b && straddle(later, earlier)))
    }
}

/// How many vector instructions may be unfinished when a parameter load overwrites `result` after `earlier`.
pub(super) fn harmless_vector_instructions(earlier: &[Inst], result: Reg, starts_wave: bool) -> i32 {
    // Transcendentals finish out of order, so with one among them only a count of 0 says anything.
    let (mut count, mut is_in_order) = (0, true);
    for inst in earlier.iter().rev().take(MAX_LOOK_BACK) {
        match inst.opcode.unit() {
            Unit::Vmem | Unit::Export => return MAX_VA_VDST,
            Unit::Valu if count == MAX_VA_VDST => return MAX_VA_VDST,
            Unit::Valu => {
                is_in_order &= !inst.opcode.has(Traits::TRANSCENDENTAL);
                if inst.read().chain(inst.written()).any(|reg| reg.overlaps(result)) {
                    return if is_in_order { count } else { 0 };
                }
                count += 1;
            }
            _ => {}
        }
    }
    if starts_wave && earlier.len() <= MAX_LOOK_BACK { MAX_VA_VDST } else { 0 }
}
