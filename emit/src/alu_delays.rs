//! Inserts `s_delay_alu`, from gfx11 on. Without it, a vector instruction whose source is not ready stalls in the
//! vector unit and keeps other waves out. It affects only speed.
//!
//! Needs the final instructions, since a delay counts those that it skips. It follows the blocks in their layout, with
//! a clock and the time at which each register is ready.

use crate::edit::CodeEditor;
use gcnc_machine::code::Code;
use gcnc_machine::isa::{AluDelay, AluWait, Class, Inst, Modifiers, Opcode, Reg, Traits, Unit, WaitCounts};
use gcnc_machine::target::{AluTiming, Target};
use std::hint::select_unpredictable;

/// The last write of a register.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(8))]
struct Write {
    ready: u32,
    /// How many instructions of its kind there were before it. Only the last few matter, so it wraps.
    number: u8,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Scalar,
    Vector,
    Transcendental,
}

/// An `s_delay_alu` whose second half is free.
#[derive(Clone, Copy)]
struct OpenDelay {
    edit: usize,
    at: usize,
    first: AluDelay,
}

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct DelayInserter {
    writes: Vec<Write>,
    now: u32,
    /// How many instructions of each kind there have been.
    counts: [u8; 3],
    /// Whether a load has been issued since the last wait, so that the next one takes long.
    is_loading: bool,
    editor: CodeEditor,
}

/// The most sources of arithmetic.
const MAX_SOURCES: usize = 3;
/// The entry of the table that stands for no register, and is never written.
const NO_REGISTER: usize = Reg::COUNT;

/// The first and the last of `reg`. Arithmetic seldom has more, and a fixed number needs no branches.
#[inline]
fn ends_of(reg: Reg) -> [usize; 2] {
    let indices = reg.indices();
    [indices.start, indices.end.wrapping_sub(1)]
        .map(|index| select_unpredictable(indices.is_empty(), NO_REGISTER, index))
}

fn delay_inst(immediate: i32) -> Inst {
    Inst::new(Opcode::s_delay_alu, &[], &[]).with(Modifiers::immediate(immediate))
}

impl DelayInserter {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        self.writes.clear();
        self.writes.resize(NO_REGISTER + 1, Write::default());
        (self.now, self.counts, self.is_loading) = (0, [0; _], false);
        self.editor.start(code);
        for label in code.labels() {
            let mut open: Option<OpenDelay> = None;
            for (at, inst) in code.insts_of(label) {
                if inst.opcode.unit() == Unit::Valu
                    && let Some((stall, delay)) = self.stall(inst)
                {
                    if let Some(open) = open.take().filter(|open| at - open.at <= AluDelay::MAX_SKIP) {
                        self.editor.amend(open.edit, delay_inst(open.first.first() | delay.second(at - open.at)));
                    } else {
                        open = Some(OpenDelay { edit: self.editor.next_number(), at, first: delay });
                        self.editor.insert(at, delay_inst(delay.first()));
                    }
                    self.now += stall;
                }
                self.issue(inst, target);
            }
            self.editor.end_block(label);
        }
        self.editor.apply(code);
    }

    /// The write that is ready last among those that `inst` reads.
    #[inline]
    fn latest_source(&self, inst: &Inst) -> Write {
        let mut latest = Write::default();
        let mut read = |reg: Reg| {
            for write in ends_of(reg).map(|index| self.writes[index]) {
                latest = select_unpredictable(write.ready > latest.ready, write, latest);
            }
        };
        match inst.halves() {
            Some(halves) => halves.iter().flat_map(Inst::read).for_each(read),
            None => inst.operands[..MAX_SOURCES].iter().for_each(|operand| read(operand.reg_or_empty())),
        }
        latest
    }

    /// How long `inst` would stall, and the delay that says so.
    #[inline]
    fn stall(&self, inst: &Inst) -> Option<(u32, AluDelay)> {
        let source = self.latest_source(inst);
        let stall = source.ready.checked_sub(self.now).filter(|&stall| stall > 0)?;
        let back = self.counts[source.kind as usize].wrapping_sub(source.number);
        let delay = match source.kind {
            Kind::Scalar => AluDelay::Scalar(stall.min(3) as u8),
            // Those of one kind finish in order, so a later one stands for one that is too far back.
            Kind::Vector => AluDelay::Vector(back.min(4)),
            Kind::Transcendental => AluDelay::Transcendental(back.min(3)),
        };
        Some((stall, delay))
    }

    #[inline]
    fn issue(&mut self, inst: &Inst, target: Target) {
        let opcode = inst.opcode;
        let kind = match opcode.unit() {
            Unit::Valu if opcode.has(Traits::TRANSCENDENTAL) && opcode.results() != [Class::F64] => {
                Kind::Transcendental
            }
            Unit::Valu => Kind::Vector,
            Unit::Salu if !opcode.has(Traits::SIDE_EFFECTS) => Kind::Scalar,
            _ => return self.pass_time(inst, target),
        };
        let AluTiming { cycles, latency } = target.alu_timing(opcode);
        let write = Write { ready: self.now + latency, number: self.counts[kind as usize], kind };
        inst.written().flat_map(ends_of).for_each(|index| self.writes[index] = write);
        self.counts[kind as usize] = write.number.wrapping_add(1);
        self.now += cycles;
    }

    /// Moves the clock over an instruction that computes nothing.
    fn pass_time(&mut self, inst: &Inst, target: Target) {
        self.is_loading |= inst.opcode.has(Traits::LOAD);
        let drains = match inst.opcode {
            Opcode::s_waitcnt_depctr => AluWait::from_immediate(inst.modifiers.immediate).contains(AluWait::VA_VDST),
            _ => WaitCounts::of(inst, target).is_some() && std::mem::take(&mut self.is_loading),
        };
        self.now += if drains { AluTiming::TRANSCENDENTAL_LATENCY } else { 1 };
    }
}
