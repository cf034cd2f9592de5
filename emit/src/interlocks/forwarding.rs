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

/// The results of the last vector instructions, back to the last wait for all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RecentResults {
    by_age: [VgprSet; WINDOW],
    transcendentals: Ages,
    /// Those after which the scalar unit has written EXEC.
    before_exec_write: Ages,
    /// Whether a set holds a VGPR whose number is too high for a bit of its own.
    has_aliases: bool,
}

impl RecentResults {
    pub fn join(&self, other: &Self) -> Self {
        Self {
            by_age: std::array::from_fn(|age| self.by_age[age] | other.by_age[age]),
            transcendentals: self.transcendentals | other.transcendentals,
            before_exec_write: self.before_exec_write | other.before_exec_write,
            has_aliases: self.has_aliases | other.has_aliases,
        }
    }

    #[inline]
    pub fn record(&mut self, inst: &Inst, usage: &Usage, target: Target) {
        if usage.unit == Unit::Valu {
            // In a wave of 32 only transcendentals are in danger.
            let (is_transcendental, is_wide) =
                (inst.opcode.has(Traits::TRANSCENDENTAL), target.wave() == WaveSize::Wave64);
            if !is_wide && !is_transcendental && self.transcendentals == 0 {
                return;
            }
            self.by_age.copy_within(..WINDOW - 1, 1);
            self.by_age[0] =
                inst.written().filter(|_| is_wide || is_transcendental).fold(0, |set, reg| set | vgpr_set(reg));
            self.transcendentals = self.transcendentals << 1 | Ages::from(is_transcendental);
            self.before_exec_write <<= 1;
            if is_wide {
                self.forget_overwritten(inst);
            }
        } else if usage.drains.contains(AluWait::VA_VDST) {
            *self = Self::default();
        } else if usage.writes & EXEC != 0 && target.wave() == WaveSize::Wave64 {
            self.before_exec_write |= 1;
        }
    }

    /// Only a register's last value is forwarded. A transcendental stays in danger, since it may finish later.
    #[inline]
    fn forget_overwritten(&mut self, inst: &Inst) {
        let first_alias = Reg::VGPRS.start + VgprSet::BITS as usize;
        self.has_aliases |= inst.written().any(|reg| reg.indices().end > first_alias);
        if !self.has_aliases {
            for age in (1..WINDOW).filter(|age| self.transcendentals >> age & 1 == 0) {
                self.by_age[age] &= !self.by_age[0];
            }
        }
    }

    /// The instructions that wrote some of `reg`.
    #[inline]
    fn writers(&self, reg: Reg) -> Ages {
        let set = vgpr_set(reg);
        self.by_age.iter().rev().fold(0, |ages, written| ages << 1 | Ages::from(written & set != 0))
    }

    /// Whether the vector instruction `inst` must wait for them.
    #[inline]
    pub fn endanger(&self, inst: &Inst, target: Target) -> bool {
        let is_exposed = target.has(Errata::HAZARD_TRANSCENDENTAL_USE);
        let transcendentals = if is_exposed { self.transcendentals & ((2 << TRANSCENDENTAL_DISTANCE) - 1) } else { 0 };
        // The write of EXEC must lie between two results.
        let exec_writes = if target.wave() == WaveSize::Wave64 { self.before_exec_write & !1 } else { 0 };
        if transcendentals | exec_writes == 0 {
            return false;
        }
        let add = |ages: Ages, reg: Reg| if reg.is_vector() { ages | self.writers(reg) } else { ages };
        let writers = match inst.halves() {
            Some(halves) => halves.iter().flat_map(Inst::read).fold(0, add),
            None => inst.read().fold(0, add),
        };
        writers & transcendentals != 0
            || exec_writes != 0 && writers.count_ones() > 1 && self.are_split(inst, exec_writes)
    }

    /// Whether two sources of `inst` come from the two sides of one of these writes of EXEC.
    fn are_split(&self, inst: &Inst, exec_writes: Ages) -> bool {
        let straddle = |later: Ages, earlier: Ages| {
            (0..=TO_READ).filter(|age| later >> age & 1 != 0).any(|age| {
                let (near, writes) = (earlier >> (age + 1) & ((2 << BETWEEN_WRITES) - 1), exec_writes >> (age + 1));
                near >> writes.trailing_zeros().min(Ages::BITS - 1) != 0
            })
        };
        inst.read().any(|a| inst.read().any(|b| a != b && straddle(self.writers(a), self.writers(b))))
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
