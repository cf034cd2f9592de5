//! Checks GCN's wait states between instructions along the path that a wave takes, VCCZ, and clauses under xnack.

mod rdna;
mod usage;

pub(crate) use rdna::RdnaHazards;
pub(crate) use usage::{Usage, frees_vgprs};

use crate::fault::Cause;
use gcnc_machine::isa::{Class, Detail, Flags, Format, Inst, Opcode, Operand, Reg, Special, Traits, Unit};
use gcnc_machine::target::{Capabilities, Errata, Generation, Target};

/// No rule needs more wait states than this.
const MAX_WAIT_STATES: u32 = 5;
/// How many instructions are remembered.
const HISTORY: usize = 8;

/// A rule that an instruction breaks.
pub(crate) struct Breach {
    pub cause: Cause,
    /// Whether LLVM keeps the rule, as well as ACO.
    pub is_universal: bool,
}

/// How many wait states must lie between two instructions, what the second one is, and whether LLVM agrees.
type Rule = (u32, &'static str, bool);

pub(crate) struct Hazards {
    target: Target,
    /// Whether the rules of [`after_any_operand`] hold too.
    covers_any_operand: bool,
    /// The last instructions with their units and addresses, in a ring, and how many there have been.
    recent: [(Inst, Unit, usize); HISTORY],
    count: usize,
    /// Why VCCZ may not match VCC.
    pub stale_vccz: Option<&'static str>,
    /// The unit of the run of memory instructions so far, and what those read and write.
    clause: (Option<Unit>, Vec<Reg>, Vec<Reg>),
    /// Whether a load comes before the last instruction of that run.
    is_clause_of_several: bool,
}

/// Whether an instruction can be the second of a pair, other than after a wide store.
pub(crate) fn may_need_wait_states(inst: &Inst) -> bool {
    match inst.opcode.unit() {
        Unit::Valu => {
            inst.opcode.has(Traits::READS_VCC | Traits::LANE_SELECT | Traits::SCALAR_RESULT | Traits::READS_M0)
                || matches!(inst.modifiers.detail, Detail::Dpp(_))
                || inst.operands.iter().any(|operand| matches!(operand, Operand::Special(_)))
        }
        Unit::Salu => inst.opcode.has(Traits::READS_M0) || hardware_register(inst).is_some(),
        Unit::Smem | Unit::Vmem => true,
        Unit::Lds | Unit::Export => false,
    }
}

fn hardware_register(inst: &Inst) -> Option<usize> {
    let names_one = matches!(inst.opcode, Opcode::s_getreg_b32 | Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32);
    names_one.then_some(inst.modifiers.immediate as usize & 63)
}

pub(crate) fn affects_vccz(inst: &Inst) -> bool {
    inst.opcode.unit() == Unit::Smem || writes(inst, Reg::VCC)
}

fn writes(inst: &Inst, reg: Reg) -> bool {
    let hidden = [(Traits::WRITES_EXEC, Reg::EXEC), (Traits::WRITES_M0, Reg::M0)];
    inst.written().any(|written| written.overlaps(reg))
        || hidden.iter().any(|&(traits, hidden)| inst.opcode.has(traits) && hidden.overlaps(reg))
}

/// A bit for each scalar register in `reg`.
const fn scalar_bits(reg: Reg) -> u128 {
    if reg.is_vector() { 0 } else { ((1u128 << reg.dwords()) - 1).unbounded_shl(reg.index() as u32) }
}

/// Whether `reg` still holds some of what `earlier` wrote to it, when the scalar registers in `replaced` do not.
fn reaches(earlier: &Inst, reg: Reg, replaced: u128) -> bool {
    writes(earlier, reg)
        && (0..reg.dwords())
            .map(|at| reg.part(at, 1))
            .any(|part| writes(earlier, part) && scalar_bits(part) & replaced == 0)
}

fn after_vector_alu(earlier: &Inst, later: &Inst, replaced: u128, target: Target) -> Option<Rule> {
    let feeds = |index: usize| later.operands[index].reg().is_some_and(|reg| reaches(earlier, reg, replaced));
    let feeds_sgpr = || later.read().any(|reg| !reg.is_vector() && reaches(earlier, reg, replaced));
    let feeds_flag = |flag, reg| later.operands.contains(&Operand::Special(flag)) && writes(earlier, reg);
    let (opcode, is_dpp) = (later.opcode, matches!(later.modifiers.detail, Detail::Dpp(_)));
    let hangs_on_reading =
        earlier.opcode.format(target) == Format::Vintrp && target.has(Errata::HAZARD_INTERP_READLANE);
    Some(match opcode.unit() {
        Unit::Smem if target.has(Errata::HAZARD_SMEM_SGPR) && feeds_sgpr() => {
            (4, "a scalar load that reads an SGPR from the vector ALU", true)
        }
        Unit::Vmem if feeds_sgpr() => {
            (5, "a memory access that reads an SGPR from the vector ALU", target.generation >= Generation::Gfx8)
        }
        Unit::Valu if feeds_flag(Special::Vccz, Reg::VCC) || feeds_flag(Special::Execz, Reg::EXEC) => {
            (5, "reading VCCZ or EXECZ as data", true)
        }
        Unit::Valu if is_dpp && writes(earlier, Reg::EXEC) => (5, "DPP under an EXEC from the vector ALU", true),
        Unit::Valu if is_dpp && feeds(0) => (2, "DPP of a new VGPR", true),
        Unit::Valu if opcode.has(Traits::LANE_SELECT) && feeds(1) => (4, "a lane number from the vector ALU", true),
        Unit::Valu if opcode.has(Traits::READS_VCC) && writes(earlier, Reg::VCC) => (4, "v_div_fmas", true),
        Unit::Valu if opcode.has(Traits::SCALAR_RESULT) && hangs_on_reading && feeds(0) => {
            (1, "reading a lane of an interpolation's result", false)
        }
        _ => return None,
    })
}

fn after_scalar_alu(earlier: &Inst, later: &Inst, replaced: u128, target: Target) -> Option<Rule> {
    let opcode = later.opcode;
    let reads_new_m0 = opcode.has(Traits::READS_M0) && !opcode.has(Traits::WRITES_M0) && writes(earlier, Reg::M0);
    let set_register = hardware_register(earlier).filter(|_| earlier.opcode != Opcode::s_getreg_b32);
    Some(match opcode.format(target) {
        Format::Smem
            if target.has(Errata::HAZARD_SMEM_SGPR)
                && opcode.operands().first() == Some(&Class::B128)
                && later.operands[0].reg().is_some_and(|descriptor| reaches(earlier, descriptor, replaced)) =>
        {
            (4, "a scalar buffer load that reads a new descriptor", true)
        }
        Format::Sopp if reads_new_m0 => (1, "a message that reads M0", target.generation >= Generation::Gfx8),
        Format::Sop1 | Format::Vintrp if reads_new_m0 && target.has(Errata::HAZARD_M0_READ) => (1, "reading M0", true),
        Format::Sopk if set_register.is_some() && set_register == hardware_register(later) => {
            let is_slow = opcode == Opcode::s_getreg_b32 || target.has(Errata::HAZARD_SLOW_SETREG);
            (1 + u32::from(is_slow), "using a hardware register that was just set", true)
        }
        _ => return None,
    })
}

fn after_vector_memory(earlier: &Inst, later: &Inst, target: Target) -> Option<Rule> {
    let data = earlier.stored_data().filter(|data| data.dwords() > 2)?;
    let is_read_late = match earlier.opcode.format(target) {
        Format::Mubuf | Format::Mtbuf => earlier.operands[2].reg().is_none(),
        Format::Mimg => earlier.modifiers.has(Flags::R128) && !target.has(Capabilities::PACKED),
        _ => true,
    };
    let rule = (1, "overwriting the data of a wide store", !target.has(Capabilities::STORES_USE_EXPCNT));
    (is_read_late && later.opcode.unit() == Unit::Valu && writes(later, data)).then_some(rule)
}

/// LLVM's wider form of three rules. ACO keeps them only for the operand that crosses lanes, and for descriptors and offsets.
fn after_any_operand(earlier: &Inst, later: &Inst, replaced: u128, target: Target) -> Option<Rule> {
    let feeds = |is_vector| later.read().any(|reg| reg.is_vector() == is_vector && reaches(earlier, reg, replaced));
    let is_buffer_load = later.opcode.unit() == Unit::Smem && later.opcode.operands().first() == Some(&Class::B128);
    match earlier.opcode.unit() {
        Unit::Valu if matches!(later.modifiers.detail, Detail::Dpp(_)) && feeds(true) => {
            Some((2, "DPP beside a new VGPR", true))
        }
        Unit::Valu if later.opcode.unit() == Unit::Vmem && reaches(earlier, Reg::EXEC, replaced) => {
            Some((5, "a memory access under an EXEC from the vector ALU", true))
        }
        Unit::Salu if is_buffer_load && target.has(Errata::HAZARD_SMEM_SGPR) && feeds(false) => {
            Some((4, "a scalar buffer load that reads a new offset", true))
        }
        _ => None,
    }
}

impl Hazards {
    pub fn new(target: Target, covers_any_operand: bool) -> Self {
        let recent = [(Inst::new(Opcode::s_nop, &[], &[]), Unit::Salu, 0); HISTORY];
        Self {
            target,
            covers_any_operand,
            recent,
            count: 0,
            stale_vccz: None,
            clause: (None, Vec::new(), Vec::new()),
            is_clause_of_several: false,
        }
    }

    pub fn start(&mut self) {
        (self.count, self.stale_vccz, self.clause.0) = (0, None, None);
    }

    #[inline]
    pub fn follows_vector_memory(&self) -> bool {
        self.recent[self.count.wrapping_sub(1) % HISTORY].1 == Unit::Vmem
    }

    /// Checks `inst` against those before it.
    pub fn check(&self, inst: &Inst) -> Result<(), Breach> {
        let (mut found, mut replaced, mut lesser) = (0, 0, None);
        for (earlier, unit, since) in (0..self.count).rev().map(|index| &self.recent[index % HISTORY]) {
            let rule = match unit {
                _ if found >= MAX_WAIT_STATES => break,
                Unit::Valu => after_vector_alu(earlier, inst, replaced, self.target),
                Unit::Salu => after_scalar_alu(earlier, inst, replaced, self.target),
                Unit::Vmem => after_vector_memory(earlier, inst, self.target),
                _ => None,
            };
            let wider = || after_any_operand(earlier, inst, replaced, self.target).filter(|_| self.covers_any_operand);
            if let Some((needed, rule, is_universal)) = rule.or_else(wider).filter(|rule| found < rule.0) {
                let breach =
                    Breach { cause: Cause::MissingWaitState { rule, needed, found, since: *since }, is_universal };
                if is_universal {
                    return Err(breach);
                }
                // It may be only a warning, which must not hide an error.
                lesser.get_or_insert(breach);
            }
            replaced = earlier.written().fold(replaced, |bits, reg| bits | scalar_bits(reg));
            found += 1 + if earlier.opcode == Opcode::s_nop { earlier.modifiers.immediate as u32 & 7 } else { 0 };
        }
        lesser.map_or(Ok(()), Err)
    }

    /// Checks that the run of memory instructions that `inst` continues can be run twice. Without a `unit`, it ends the run.
    pub fn extend_clause(&mut self, inst: &Inst, unit: Option<Unit>) -> Result<(), Cause> {
        let (current, read, written) = &mut self.clause;
        if *current != unit || written.is_empty() {
            read.clear();
            written.clear();
        }
        *current = unit;
        if unit.is_none() {
            return Ok(());
        }
        let follows_load = !written.is_empty();
        for (known, operands) in [(&mut *read, &inst.operands[..]), (&mut *written, &inst.results[..])] {
            for reg in operands.iter().filter_map(|operand| operand.reg()) {
                if !known.contains(&reg) {
                    known.push(reg);
                }
            }
        }
        self.is_clause_of_several = follows_load;
        let stores = inst.opcode.has(Traits::STORE | Traits::ATOMIC);
        if follows_load && stores { Err(Cause::UnreplayableClause) } else { self.check_clause() }
    }

    /// Adds the whole address of an image instruction, whose size only the descriptor tells, to what its clause reads.
    pub fn add_clause_address(&mut self, address: Reg) -> Result<(), Cause> {
        if !self.clause.1.contains(&address) {
            self.clause.1.push(address);
        }
        self.check_clause()
    }

    fn check_clause(&self) -> Result<(), Cause> {
        let (_, read, written) = &self.clause;
        let is_read = |reg: &Reg| read.iter().any(|other| other.overlaps(*reg));
        if self.is_clause_of_several && written.iter().any(is_read) { Err(Cause::UnreplayableClause) } else { Ok(()) }
    }

    /// Notes that `inst` has run.
    #[inline]
    pub fn record(&mut self, inst: &Inst, unit: Unit, address: usize) {
        self.recent[self.count % HISTORY] = (*inst, unit, address);
        self.count += 1;
    }

    /// For an instruction that [`affects_vccz`]. `has_scalar_loads` tells whether any is outstanding after it.
    pub fn track_vccz(&mut self, inst: &Inst, has_scalar_loads: bool) {
        if has_scalar_loads && self.target.has(Errata::SMEM_VCCZ) {
            self.stale_vccz = Some("a scalar load corrupts VCCZ until VCC is written after a wait for it");
        } else if let Some(reg) = inst.written().find(|reg| reg.overlaps(Reg::VCC)) {
            self.stale_vccz = (reg != Reg::VCC).then_some("writing half of VCC does not refresh VCCZ");
        }
    }
}
