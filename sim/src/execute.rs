//! Runs a wave: for each instruction the checks that all share, then its action, then the bookkeeping.

mod access;
mod arithmetic;
mod buffer;
mod control;
mod counters;
mod errata;
mod export;
mod flat;
mod image;
mod interpolation;
mod lanes;
mod message;
mod operation;
mod ordering;
mod relative;
mod ring;
mod scalar;
mod step;
mod trace;
mod undefined;
mod vector;

pub(crate) use counters::FEEDBACK_COUNTERS;
pub(crate) use step::{DecodedShader, Step};

use crate::device::Device;
use crate::fault::{Cause, DeviceError, Fault, Flow, Stop};
use crate::group::Group;
use crate::origin::{Caution, Origin};
use crate::shader::Shader;
use crate::wave::{Breach, Interface, LANES, Queue, Status, Wave, WriteOrder, whole_quads};
use gcnc_machine::isa::{Class, Flags, Inst, Opcode, Reg, Traits, Unit};
use gcnc_machine::target::{Capabilities, Generation, Target};
use step::Action;

/// A wave, and all that it can reach.
pub(crate) struct Execution<'a, 'd> {
    pub device: &'a mut Device<'d>,
    pub shader: &'a Shader,
    pub group: &'a mut Group,
    pub interface: &'a Interface<'a>,
    pub wave: &'a mut Wave,
}

/// Notes for the hazard checks that the wave has run `step`.
#[inline(always)]
fn record(wave: &mut Wave, step: &Step, shader: &Shader) {
    match &step.usage {
        None => wave.hazards.record(&step.inst, step.unit, shader.listed_address(wave.pc)),
        Some(usage) => wave.rdna_hazards.record(usage, shader.listed_address(wave.pc)),
    }
    if step.affects_vccz {
        wave.hazards.track_vccz(&step.inst, wave.waits.is_busy(Queue::Scalar));
    }
}

impl Execution<'_, '_> {
    /// Runs until the wave ends, reaches a barrier, or has run `turn` instructions.
    pub fn run(mut self, code: &DecodedShader<'_>, turn: u64) -> Result<(), DeviceError> {
        let first = self.wave.instructions;
        let traced_lane = self.wave.traced_lane.or_else(|| self.device.trace.as_ref()?.0.lane_in(self.wave.id));
        let end = first.saturating_add(turn);
        let is_observed = traced_lane.is_some() || self.device.profiler.is_some();
        while self.wave.status == Status::Running && self.wave.instructions < end {
            let mut step = code.step(self.wave.pc).map_err(|cause| Box::new(self.fault(cause.clone().into())))?;
            let shifted;
            if step.is_relative || self.wave.indexes_vgprs && step.unit == Unit::Valu {
                shifted = self.shift_registers(step).map_err(|stop| Box::new(self.fault(stop)))?;
                step = &shifted;
            }
            if let Some(profiler) = &mut self.device.profiler {
                profiler.record(self.shader, self.group, self.wave, step);
            }
            let next = self.execute(step).map_err(|stop| Box::new(self.fault(stop)))?;
            if let Some(lane) = traced_lane {
                self.trace(step, lane).map_err(DeviceError::Trace)?;
            }
            self.wave.pc = next;
            if !is_observed && code.known_step(next).is_some_and(|step| step.is_plain_arithmetic) {
                self.run_arithmetic(code, end);
            }
        }
        self.device.instructions += self.wave.instructions - first;
        self.device.check_work()
    }

    fn target(&self) -> Target {
        self.shader.target
    }

    /// The running instruction's address, as a listing has it.
    fn address(&self) -> usize {
        self.shader.listed_address(self.wave.pc)
    }

    #[cold]
    #[expect(clippy::boxed_local, reason = "stops are boxed to keep results small")]
    fn fault(&self, stop: Box<Stop>) -> Fault {
        let (wave, pc) = (self.wave.id, self.wave.pc);
        let (instruction, line) = (self.shader.disassemble(pc), self.shader.source_line(pc));
        Fault { wave, lane: stop.lane, address: self.address(), instruction, line, cause: stop.cause }
    }

    /// Reports a rule that LLVM lacks: an error in gcnc's code and ACO's, and a warning in any other.
    #[cold]
    fn fault_or_warn(&mut self, stop: Box<Stop>) -> Flow {
        if self.shader.info.origin == Origin::Other { self.warn(stop) } else { Err(stop) }
    }

    /// Reports a rule that the first release did not keep: a warning in its objects, and an error in any other.
    #[cold]
    fn fault_unless_outdated(&mut self, cause: Cause) -> Flow {
        if self.shader.is_outdated() { self.warn(cause.into()) } else { Err(cause.into()) }
    }

    /// Reports a rule that neither the first release nor every other compiler keeps.
    #[cold]
    fn fault_in_new_code(&mut self, cause: Cause) -> Flow {
        if self.shader.info.origin == Origin::Other {
            self.warn(cause.into())
        } else {
            self.fault_unless_outdated(cause)
        }
    }

    /// Reports what may be a fault in the shader's own source: a warning, unless the device is strict.
    #[cold]
    fn shader_fault(&mut self, lane: usize, cause: impl FnOnce(&Self) -> Cause) -> Flow {
        if self.device.is_strict {
            return Err(cause(self).in_lane(lane));
        }
        if self.may_warn() { self.warn(cause(self).in_lane(lane)) } else { Ok(()) }
    }

    /// Names another instruction than the running one, for a message.
    fn describe_instruction(&self, pc: usize) -> String {
        let line = self.shader.source_line(pc).map(|line| format!(" ({line})")).unwrap_or_default();
        format!("at {:#x} `{}`{line}", self.shader.listed_address(pc), self.shader.disassemble(pc))
    }

    fn may_warn(&self) -> bool {
        self.device.may_warn(self.wave.id, self.address())
    }

    fn warn(&mut self, stop: Box<Stop>) -> Flow {
        if self.may_warn() {
            let warning = self.fault(stop);
            self.device.warnings.push(warning);
        }
        Ok(())
    }

    #[cold]
    fn report(&mut self, breach: Breach) -> Flow {
        if breach.is_universal { Err(breach.cause.into()) } else { self.fault_or_warn(breach.cause.into()) }
    }

    /// Returns the index of the next instruction.
    #[inline]
    fn execute(&mut self, step: &Step) -> Flow<usize> {
        self.check(step)?;
        let (inst, exec) = (&step.inst, self.wave.registers.exec());
        if matches!(step.unit, Unit::Lds | Unit::Vmem) {
            self.begin_accesses(inst)?;
        }
        // An instruction meets its undefined operands before it has an effect that could not be repeated.
        let next = loop {
            match self.act(step) {
                Ok(next) => break next,
                Err(stop) => self.blame_source(stop)?,
            }
        };
        if step.writes_exec {
            let undefined = self.wave.registers.mask(Reg::EXEC).undefined;
            if undefined != 0 {
                self.blame_source(Cause::UndefinedBranch.in_lane(undefined.trailing_zeros() as usize))?;
            }
        }
        if self.tracks_quads(exec) {
            self.track_quads(step, exec);
        }
        if self.shader.shared_vgprs != 0 {
            self.join_shared_halves(step, exec);
        }
        record(self.wave, step, self.shader);
        Ok(next)
    }

    #[inline]
    fn act(&mut self, step: &Step) -> Flow<usize> {
        let (inst, mut next) = (&step.inst, self.wave.pc + step.words);
        match &step.action {
            Action::Vector(_) => self.vector_alu(step),
            Action::Dual(halves) => self.dual(halves),
            Action::ScalarFloat(operation) => {
                vector::run_scalar(inst, operation, self.wave.mode, &mut self.wave.registers, &mut self.wave.frame)
            }
            Action::LoadParameters => self.load_parameters(inst)?,
            Action::Scalar(operation, taint_rule) => self.scalar_alu(inst, *operation, *taint_rule),
            Action::Control => {
                next = self.control(inst, next)?;
                if self.shader.is_rdna() {
                    self.issue_to_memory(step, false);
                }
            }
            Action::Wait(counts) => self.wave.waits.wait(*counts),
            Action::AcrossLanes => self.across_lanes(inst)?,
            Action::Interpolate => self.interpolate(inst)?,
            Action::ScalarMemory => self.scalar_memory(inst)?,
            Action::Lds(access) => self.lds(inst, *access)?,
            Action::FeedbackCounter => self.feedback_counter(inst)?,
            Action::LdsCounter => self.lds_counter(inst)?,
            Action::Flat(access) => {
                let reaches_lds = self.flat(inst, *access)?;
                self.issue_to_memory(step, reaches_lds);
            }
            Action::Buffer(access) => {
                self.buffer(inst, *access)?;
                self.issue_to_memory(step, false);
            }
            Action::Image(operation) => {
                self.image(inst, *operation)?;
                self.issue_to_memory(step, false);
            }
            Action::Export => self.export(inst)?,
        }
        Ok(next)
    }

    #[inline]
    fn check(&mut self, step: &Step) -> Flow {
        let (wave, inst) = (&mut *self.wave, &step.inst);
        if wave.instructions >= self.device.limits.wave_instructions {
            return Err(Cause::Budget(wave.instructions).into());
        }
        wave.instructions += 1;
        if step.uses_more_sgprs(wave.sgprs_used) {
            wave.sgprs_used = [0, 1].map(|end| wave.sgprs_used[end].max(step.sgprs_used[end]));
            let (needed, declared) = (wave.sgprs_used[0] + wave.sgprs_used[1], self.shader.sgprs());
            if needed > declared {
                return Err(Cause::UndeclaredRegister { file: "SGPRs", needed, declared }.into());
            }
        }
        if self.shader.xnack {
            let declared = self.shader.sgprs();
            let needed = wave.sgprs_used[0] + self.shader.target.reserved_sgprs() as usize;
            if needed > declared {
                self.fault_unless_outdated(Cause::UndeclaredRegister { file: "SGPRs", needed, declared })?;
            }
            // RDNA replays a vector memory instruction by itself.
            let unit =
                Some(step.unit).filter(|&unit| unit == Unit::Smem || unit == Unit::Vmem && !self.shader.is_rdna());
            self.wave.hazards.extend_clause(inst, unit).or_else(|cause| self.fault_unless_outdated(cause))?;
            inst.read().try_for_each(|reg| self.check_replay(inst, reg))?;
        }
        if !self.wave.waits.is_idle {
            self.check_waits(step)?;
        }
        if let Some(usage) = &step.usage {
            self.wave.rdna_hazards.check(usage)?;
        } else if step.may_need_wait_states || self.wave.hazards.follows_vector_memory() {
            self.wave.hazards.check(inst).or_else(|breach| self.report(breach))?;
        }
        Ok(())
    }

    /// Checks that `inst` leaves `operand` as it is, if the chip may have to run it again.
    fn check_replay(&mut self, inst: &Inst, operand: Reg) -> Flow {
        if inst.opcode.is_replayed_load(self.target()) && inst.written().any(|result| result.overlaps(operand)) {
            return self.fault_in_new_code(Cause::UnreplayableLoad);
        }
        Ok(())
    }

    /// The lanes of its VGPRs that an instruction is taken to write, when memory may still be using some.
    fn written_lanes(&self, inst: &Inst) -> u64 {
        match inst.opcode {
            _ if self.shader.avoids(Caution::PendingRegister) => u64::MAX,
            Opcode::v_readlane_b32 | Opcode::v_writelane_b32 => {
                1 << (self.wave.registers.operand(inst.operands[1], Class::B32).bits % self.shader.lanes() as u64)
            }
            _ => self.wave.registers.exec(),
        }
    }

    /// The lanes that it is taken to read. Without `fi`, DPP and permutes read none that is off.
    fn read_lanes(&self, inst: &Inst) -> u64 {
        let lanes = self.written_lanes(inst);
        match inst.opcode {
            _ if self.shader.avoids(Caution::PendingRegister) => lanes,
            Opcode::v_readfirstlane_b32 => 1 << (lanes.trailing_zeros() as usize % LANES),
            opcode if opcode.has(Traits::DERIVATIVES) => whole_quads(lanes),
            _ if inst.modifiers.has(Flags::FI) => u64::MAX,
            _ => lanes,
        }
    }

    fn check_waits(&mut self, step: &Step) -> Result<(), Cause> {
        if let Some(counts) = step.own_wait {
            self.wave.waits.wait(counts);
        }
        let (read, written) = (self.read_lanes(&step.inst), self.written_lanes(&step.inst));
        let (waits, inst) = (&self.wave.waits, &step.inst);
        let opcode = inst.opcode;
        // A load into half a register merges with the other half as it arrives.
        let merged = usize::from(opcode.traits().contains(Traits::LOAD | Traits::TIED));
        step.reads.iter().rev().skip(merged).rev().try_for_each(|&reg| waits.check_read(reg, read))?;
        step.writes.iter().try_for_each(|&reg| waits.check_write(reg, written, step.write_order))?;
        if step.writes_exec {
            waits.check_write(Reg::EXEC, written, None)?;
        }
        if opcode.has(Traits::READS_VCC) { waits.check_read(self.target().wave().vcc(), read) } else { Ok(()) }
    }

    /// Puts the running instruction in a queue; its results are outstanding until a wait covers it.
    fn issue(&mut self, inst: &Inst, queue: Queue) {
        let order = match queue {
            Queue::Lds => Some(WriteOrder::Lds),
            Queue::ParameterLoad => Some(WriteOrder::Parameter),
            _ => None,
        };
        self.issue_in_order(inst, queue, order);
    }

    fn issue_to_memory(&mut self, step: &Step, reaches_lds: bool) {
        match (step.memory_queue, reaches_lds) {
            (Some(Queue::Store), true) => self.issue(&step.inst, Queue::FlatLdsStore),
            (_, true) => self.issue(&step.inst, Queue::FlatLds),
            (Some(queue), false) => self.issue_in_order(&step.inst, queue, step.write_order),
            (None, false) => {}
        }
    }

    fn issue_in_order(&mut self, inst: &Inst, queue: Queue, order: Option<WriteOrder>) {
        // From gfx11 on, a load may write its register's other lanes back as it found them.
        let claims_all_lanes = self.target().generation >= Generation::Gfx11;
        let (address, lanes) = (self.address(), if claims_all_lanes { u64::MAX } else { self.written_lanes(inst) });
        let waits = &mut self.wave.waits;
        let mut ticket = waits.issue(queue, address);
        ticket.order = order;
        inst.written().for_each(|reg| waits.mark_filled(reg, lanes, ticket));
        let is_access = inst.opcode.has(Traits::LOAD | Traits::STORE | Traits::ATOMIC);
        if matches!(queue, Queue::Lds | Queue::FlatLds | Queue::FlatLdsStore) && is_access {
            waits.mark_lds_access(ticket);
        }
        let reads_late = queue == Queue::Memory && self.shader.target.has(Capabilities::STORES_USE_EXPCNT);
        if let Some(data) = inst.stored_data().filter(|_| reads_late) {
            let ticket = waits.issue(Queue::StoreData, address);
            waits.mark_read_late(data, lanes, ticket);
        }
    }
}
