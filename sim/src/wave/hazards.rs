//! Checks the wait states between instructions along the path that a wave takes, VCCZ, and clauses under xnack.

use crate::fault::Cause;
use gcnc_machine::isa::{Class, Detail, Flags, Format, Inst, Opcode, Operand, Reg, Special, Traits, Unit};
use gcnc_machine::target::{Features, Target};

/// No rule needs as many wait states as this.
const LONG_AGO: u64 = 8;

/// When an instruction ended, in wait states, and its address.
#[derive(Clone, Copy, Debug, Default)]
struct Moment {
    clock: u64,
    address: usize,
}

/// A rule that an instruction breaks.
pub(crate) struct Breach {
    pub cause: Cause,
    /// Whether LLVM keeps the rule, as well as ACO.
    pub is_universal: bool,
}

pub(crate) struct Hazards {
    target: Target,
    clock: u64,
    /// For each register, its last write by the vector ALU, and by the scalar one.
    vector_writes: Vec<Moment>,
    scalar_writes: Vec<Moment>,
    /// The result of the last interpolation.
    interpolated: Option<(Reg, Moment)>,
    /// The data of the last wide store.
    wide_data: Option<(Reg, Moment)>,
    /// For each hardware register, the last `s_setreg`.
    setregs: [Moment; 64],
    /// Why VCCZ may not match VCC.
    pub stale_vccz: Option<&'static str>,
    /// The unit of the run of memory instructions so far, and what those read and write.
    clause: (Option<Unit>, Vec<Reg>, Vec<Reg>),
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

impl Hazards {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            clock: 0,
            vector_writes: vec![Moment::default(); Reg::COUNT],
            scalar_writes: vec![Moment::default(); Reg::COUNT],
            interpolated: None,
            wide_data: None,
            setregs: [Moment::default(); 64],
            stale_vccz: None,
            clause: (None, Vec::new(), Vec::new()),
        }
    }

    pub fn start(&mut self) {
        self.clock += LONG_AGO;
        (self.stale_vccz, self.clause.0) = (None, None);
    }

    fn after(&self, moment: Moment, needed: u32, rule: &'static str, is_universal: bool) -> Result<(), Breach> {
        let found = (self.clock - moment.clock).min(LONG_AGO) as u32;
        if found >= needed {
            return Ok(());
        }
        Err(Breach { cause: Cause::MissingWaitState { rule, needed, found, since: moment.address }, is_universal })
    }

    /// Checks `inst` against those before it.
    pub fn check(&self, inst: &Inst) -> Result<(), Breach> {
        let (opcode, target) = (inst.opcode, self.target);
        let latest = |writes: &[Moment], reg: Reg| {
            writes[reg.indices()].iter().copied().max_by_key(|moment| moment.clock).unwrap_or_default()
        };
        let after_valu = |reg, needed, rule| self.after(latest(&self.vector_writes, reg), needed, rule, true);
        let after_m0 = |rule, is_universal| self.after(latest(&self.scalar_writes, Reg::M0), 1, rule, is_universal);
        let is_new = target.generation.has_gfx8_encoding();
        let is_movrel = opcode.unit() == Unit::Salu && opcode.has(Traits::RELATIVE);
        if target.has(Features::HAZARD_M0_READ) && (is_movrel || opcode.format(target) == Format::Vintrp) {
            after_m0("reading M0", true)?;
        }
        match opcode.unit() {
            Unit::Smem if target.has(Features::HAZARD_SMEM_SGPR) => inst.read().try_for_each(|reg| {
                after_valu(reg, 4, "a scalar load that reads an SGPR from the vector ALU")?;
                let needed = if opcode.operands().first() == Some(&Class::B128) { 4 } else { 0 };
                self.after(latest(&self.scalar_writes, reg), needed, "a scalar buffer load that reads a new SGPR", true)
            }),
            Unit::Vmem => inst.read().filter(|reg| !reg.is_vector()).try_for_each(|reg| {
                let rule = "a memory access that reads an SGPR from the vector ALU";
                self.after(latest(&self.vector_writes, reg), 5, rule, is_new)
            }),
            Unit::Salu if opcode.format(target) == Format::Sopp && opcode != Opcode::s_set_gpr_idx_mode => {
                after_m0("a message that reads M0", is_new)
            }
            Unit::Salu => hardware_register(inst).map_or(Ok(()), |register| {
                let is_slow = opcode == Opcode::s_getreg_b32 || target.has(Features::HAZARD_SLOW_SETREG);
                self.after(
                    self.setregs[register],
                    1 + u32::from(is_slow),
                    "using a hardware register that was just set",
                    true,
                )
            }),
            Unit::Valu => {
                if let (true, Some(lane)) = (opcode.has(Traits::LANE_SELECT), inst.operands[1].reg()) {
                    after_valu(lane, 4, "a lane number from the vector ALU")?;
                }
                if opcode.has(Traits::READS_VCC) {
                    after_valu(Reg::VCC, 4, "v_div_fmas")?;
                }
                for (flag, reg) in [(Special::Vccz, Reg::VCC), (Special::Execz, Reg::EXEC)] {
                    if inst.operands.contains(&Operand::Special(flag)) {
                        after_valu(reg, 5, "reading VCCZ or EXECZ as data")?;
                    }
                }
                if let (Detail::Dpp(_), Some(source)) = (inst.modifiers.detail, inst.operands[0].reg()) {
                    after_valu(source, 2, "DPP of a new VGPR")?;
                    after_valu(Reg::EXEC, 5, "DPP under an EXEC from the vector ALU")?;
                }
                let reads_lane = opcode.has(Traits::SCALAR_RESULT) && target.has(Features::HAZARD_INTERP_READLANE);
                match self.interpolated.filter(|&(reg, _)| reads_lane && inst.operands[0] == reg.into()) {
                    Some((_, moment)) => self.after(moment, 1, "reading a lane of an interpolation's result", false),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    /// Checks that a vector ALU instruction leaves alone the data that a store is still reading.
    #[inline]
    pub fn check_overwrite(&self, inst: &Inst) -> Result<(), Breach> {
        match self.wide_data {
            Some((data, moment)) if moment.clock == self.clock && inst.written().any(|reg| reg.overlaps(data)) => self
                .after(
                    moment,
                    1,
                    "overwriting the data of a wide store",
                    !self.target.has(Features::STORES_USE_EXPCNT),
                ),
            _ => Ok(()),
        }
    }

    /// Checks that the run of memory instructions that `inst` continues can be run twice.
    pub fn check_clause(&mut self, inst: &Inst) -> Result<(), Cause> {
        let unit = Some(inst.opcode.unit()).filter(|unit| matches!(unit, Unit::Smem | Unit::Vmem));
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
        let clobbers = |reg: Reg, others: &[Reg]| others.iter().any(|other| other.overlaps(reg));
        for (known, operands) in [(&mut *read, &inst.operands[..]), (&mut *written, &inst.results[..])] {
            for reg in operands.iter().filter_map(|operand| operand.reg()) {
                if !known.contains(&reg) {
                    known.push(reg);
                }
            }
        }
        let is_unsafe =
            inst.opcode.has(Traits::STORE | Traits::ATOMIC) || written.iter().any(|&reg| clobbers(reg, read));
        if follows_load && is_unsafe { Err(Cause::UnreplayableClause) } else { Ok(()) }
    }

    /// Notes that `inst` has run. `has_scalar_loads` tells whether any is outstanding.
    #[inline]
    pub fn record(&mut self, inst: &Inst, unit: Unit, address: usize, has_scalar_loads: impl Fn() -> bool) {
        let opcode = inst.opcode;
        self.clock += 1 + if opcode == Opcode::s_nop { inst.modifiers.immediate as u64 & 7 } else { 0 };
        let now = Moment { clock: self.clock, address };
        let is_corrupting = || self.target.has(Features::BUG_SMEM_VCCZ) && has_scalar_loads();
        for reg in inst.written() {
            match unit {
                Unit::Valu => self.vector_writes[reg.indices()].fill(now),
                Unit::Salu => self.scalar_writes[reg.indices()].fill(now),
                _ => {}
            }
            if reg.overlaps(Reg::VCC) {
                let is_half = (reg != Reg::VCC).then_some("writing half of VCC does not refresh VCCZ");
                self.stale_vccz = is_half.or(is_corrupting().then_some(CORRUPTED));
            }
        }
        match unit {
            Unit::Valu if opcode.has(Traits::WRITES_EXEC) => self.vector_writes[Reg::EXEC.indices()].fill(now),
            Unit::Valu if matches!(inst.modifiers.detail, Detail::Attribute { .. }) => {
                self.interpolated = inst.results[0].reg().map(|reg| (reg, now));
            }
            Unit::Salu if opcode.has(Traits::WRITES_M0) => self.scalar_writes[Reg::M0.indices()].fill(now),
            Unit::Salu if matches!(opcode, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32) => {
                self.setregs[inst.modifiers.immediate as usize & 63] = now;
            }
            Unit::Smem if is_corrupting() => self.stale_vccz = Some(CORRUPTED),
            Unit::Vmem => {
                let is_read_late = match opcode.format(self.target) {
                    Format::Mubuf | Format::Mtbuf => inst.operands[2].reg().is_none(),
                    Format::Mimg => inst.modifiers.has(Flags::R128),
                    _ => true,
                };
                self.wide_data =
                    inst.stored_data().filter(|data| is_read_late && data.dwords() > 2).map(|data| (data, now));
            }
            _ => {}
        }
    }
}

const CORRUPTED: &str = "a scalar load corrupts VCCZ until VCC is written after a wait for it";
