//! Looks along every path through the code for what a missed instruction is there for.

use crate::Kind;
use crate::program::Program;
use gcnc_machine::isa::{Format, Inst, Opcode, Reg, Traits, Unit, WaitCounts};
use gcnc_machine::target::{Capabilities, Counter, Target, WaitEvent};
use std::collections::BTreeSet;
use std::fmt;

/// What the code alone tells of a miss. The numbers are addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reason {
    /// On a path through a conditional branch, only this wait lies between an access and a use of its registers.
    OtherPath { access: u64, user: u64 },
    /// The same with no such branch, so the simulator should have caught it.
    SamePath { access: u64, user: u64 },
    /// The wait finishes an access before a barrier.
    Barrier { access: u64 },
    /// Something reads the mask, but the lanes that differ do not show in this job's results.
    OtherLanes { reader: u64 },
    /// The wait covers no register on any path, or nothing reads the mask.
    Unused,
    /// The tool has no analysis for its kind.
    Unknown,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherPath { access, user } => write!(f, "needed on a branching path from {access:04x} to {user:04x}"),
            Self::SamePath { access, user } => write!(f, "needed on the only path from {access:04x} to {user:04x}"),
            Self::Barrier { access } => write!(f, "finishes the access at {access:04x} before a barrier"),
            Self::OtherLanes { reader } => write!(f, "sets the lanes for {reader:04x}"),
            Self::Unused => write!(f, "nothing depends on it"),
            Self::Unknown => write!(f, "not analysed"),
        }
    }
}

impl Reason {
    pub(crate) fn find(program: &Program, dropped: usize, kind: Kind) -> Self {
        let found = match kind {
            Kind::Wait | Kind::InterpolationWait => {
                let accesses = (0..program.insts.len()).flat_map(|index| Access::all_of(program, index));
                let reasons = accesses.filter_map(|access| access.first_use_without(program, dropped));
                // A hole in the simulator must not hide behind a good reason.
                reasons.min_by_key(|reason| !matches!(reason, Self::SamePath { .. }))
            }
            Kind::WholeQuads | Kind::ExecRestore => first_reader(program, dropped),
            Kind::AluWait | Kind::Nop | Kind::Barrier | Kind::Invalidation => Some(Self::Unknown),
        };
        found.unwrap_or(Self::Unused)
    }
}

fn is_written(inst: &Inst, reg: Reg) -> bool {
    inst.written().any(|written| written.overlaps(reg)) || reg == Reg::EXEC && inst.opcode.has(Traits::WRITES_EXEC)
}

fn is_read(inst: &Inst, reg: Reg) -> bool {
    let reads_exec = inst.opcode.has(Traits::READS_EXEC);
    inst.read().any(|read| read.overlaps(reg)) || reg == Reg::EXEC && reads_exec
}

fn first_reader(program: &Program, dropped: usize) -> Option<Reason> {
    let mask = program.insts[dropped].results[0].reg()?;
    let (mut pending, mut seen) = (Vec::from_iter(program.successors(dropped)), BTreeSet::new());
    while let Some(index) = pending.pop() {
        if is_read(&program.insts[index], mask) {
            return Some(Reason::OtherLanes { reader: program.address(index) });
        }
        if seen.insert(index) && !is_written(&program.insts[index], mask) {
            pending.extend(program.successors(index));
        }
    }
    None
}

/// A memory operation or an export, with the registers that it fills or reads late.
struct Access {
    index: usize,
    event: WaitEvent,
    registers: Vec<Reg>,
}

/// Where a search along the paths from an [`Access`] has got to.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct PathState {
    index: usize,
    /// How many operations have joined the access's queue since.
    age: u8,
    has_branched: bool,
    /// Whether the dropped wait would have finished the access.
    has_lost_wait: bool,
}

/// What an instruction waits for before it runs.
fn counts_of(inst: &Inst, target: Target) -> WaitCounts {
    match inst.opcode.format(target) {
        Format::Vinterp => WaitCounts::NONE.with(Counter::Exp, inst.modifiers.immediate as u8),
        _ => WaitCounts::of(inst, target).unwrap_or(WaitCounts::NONE),
    }
}

fn events(inst: &Inst, target: Target) -> impl Iterator<Item = WaitEvent> {
    let (unit, is_access) = (inst.opcode.unit(), inst.opcode.has(Traits::LOAD | Traits::STORE | Traits::ATOMIC));
    let is_counted = matches!(unit, Unit::Smem | Unit::Lds | Unit::Export) || unit == Unit::Vmem && is_access;
    let reads_late = unit == Unit::Vmem && target.has(Capabilities::STORES_USE_EXPCNT) && inst.stored_data().is_some();
    is_counted.then(|| WaitEvent::of(inst, target)).into_iter().chain(reads_late.then_some(WaitEvent::StoreData))
}

impl Access {
    fn all_of(program: &Program, index: usize) -> impl Iterator<Item = Self> {
        let inst = &program.insts[index];
        events(inst, program.target).map(move |event| {
            let registers = match event {
                WaitEvent::StoreData => inst.stored_data().into_iter().collect(),
                _ if event.fills() || event == WaitEvent::Store => inst.written().collect(),
                _ => inst.read().chain([Reg::EXEC]).collect(),
            };
            Self { index, event, registers }
        })
    }

    fn conflicts_with(&self, inst: &Inst, target: Target) -> bool {
        let lands_later =
            matches!(inst.opcode.unit(), Unit::Vmem | Unit::Lds) && events(inst, target).next() == Some(self.event);
        let conflicts = |&reg| self.event.fills() && is_read(inst, reg) || !lands_later && is_written(inst, reg);
        self.registers.iter().any(conflicts)
    }

    fn first_use_without(&self, program: &Program, dropped: usize) -> Option<Reason> {
        let (target, access) = (program.target, program.address(self.index));
        let rule = target.counters[self.event];
        let (mut pending, mut seen) =
            (vec![PathState { index: self.index + 1, ..Default::default() }], BTreeSet::new());
        while let Some(mut state) = pending.pop() {
            let (inst, user) = (&program.insts[state.index], program.address(state.index));
            let counts = counts_of(inst, target);
            if counts[rule.counter] <= state.age || rule.implied_by.is_some_and(|counter| counts[counter] == 0) {
                if state.index != dropped {
                    continue;
                }
                state.has_lost_wait = true;
            }
            let is_barrier = matches!(inst.opcode, Opcode::s_barrier | Opcode::s_barrier_signal);
            if state.has_lost_wait && is_barrier && self.event != WaitEvent::Scalar {
                return Some(Reason::Barrier { access });
            } else if state.has_lost_wait && self.conflicts_with(inst, target) {
                return Some(match state.has_branched {
                    true => Reason::OtherPath { access, user },
                    false => Reason::SamePath { access, user },
                });
            }
            if events(inst, target).any(|event| target.counters[event].queue == rule.queue) {
                if rule.capacity == Some(state.age + 1) {
                    continue;
                }
                state.age = rule.max_count.min(state.age + 1);
            }
            state.has_branched |= program.successors(state.index).count() > 1;
            let next = program.successors(state.index).map(|index| PathState { index, ..state });
            pending.extend(next.filter(|&next| seen.insert(next)));
        }
        None
    }
}
