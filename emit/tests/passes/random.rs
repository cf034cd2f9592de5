//! Random code with random branches, walked by a model of a wave whose memory is as slow as the waits allow.

use crate::common::*;
use gcnc_emit::Emitter;
use gcnc_machine::code::{Code, Condition, SourceLoc, Terminator};
use gcnc_machine::info::MachineFunctionInfo;
use gcnc_machine::isa::{self, ExportTarget, Inst, Opcode::*, Reg, Traits, Unit, WaitCounts};
use gcnc_machine::target::{Capabilities, Counter, Target};
use rand::{Rng, SeedableRng, rngs::SmallRng};

/// The most exports that can be outstanding.
const MAX_EXPCNT: u8 = 7;

fn random_code(rng: &mut SmallRng) -> Code {
    let (mut code, blocks) = (Code::default(), rng.random_range(1..14));
    for number in 0..blocks {
        for _ in 0..rng.random_range(0..6) {
            let (a, b) = (rng.random_range(1..12), rng.random_range(1..12));
            let choices = [
                load(a),
                store(a),
                lds_read(a),
                scalar_load(8 + a),
                export(ExportTarget::mrt(0), a),
                mov(v(a), v(b)),
                mov(v(a), s(8 + b)),
                Inst::new(v_readfirstlane_b32, &[s(a)], &[v(b)]),
            ];
            code.push(choices[rng.random_range(0..choices.len())], SourceLoc::NONE);
        }
        let (anywhere, next) = (rng.random_range(0..blocks), (number + 1) % blocks);
        code.end_block(match rng.random_range(0..12) {
            0 => Terminator::End,
            1 | 2 => jump(anywhere),
            _ => branch(Condition::Scc0, anywhere, next),
        });
    }
    code
}

/// What is outstanding, oldest first, and the instructions of the last five wait states.
#[derive(Default)]
struct Wave {
    vector: Vec<Inst>,
    lds: Vec<Inst>,
    scalar: Vec<Inst>,
    exports: Vec<Inst>,
    stores: Vec<Inst>,
    recent: Vec<Inst>,
}

fn keep_last(queue: &mut Vec<Inst>, count: u8) {
    if count != u8::MAX {
        queue.drain(..queue.len().saturating_sub(count.into()));
    }
}

fn fills(queue: &[Inst], reg: Reg) -> bool {
    queue.iter().flat_map(Inst::written).any(|filled| filled.overlaps(reg))
}

impl Wave {
    fn is_safe(&self, inst: &Inst) -> bool {
        let unit = inst.opcode.unit();
        let is_pending = |reg, spared| {
            fills(&self.scalar, reg)
                || spared != Unit::Vmem && fills(&self.vector, reg)
                || spared != Unit::Lds && fills(&self.lds, reg)
        };
        let is_held = |reg: Reg| {
            self.exports.iter().chain(&self.stores).flat_map(Inst::read).any(|data| data == reg && reg.is_vector())
        };
        let is_fresh =
            |reg| self.recent.iter().any(|earlier| earlier.opcode == v_readfirstlane_b32 && fills(&[*earlier], reg));
        !inst.read().any(|reg| is_pending(reg, Unit::Valu) || unit == Unit::Vmem && is_fresh(reg))
            && !inst.written().any(|reg| is_pending(reg, unit) || is_held(reg))
    }

    fn run(&mut self, inst: Inst, target: Target) {
        match inst.opcode.unit() {
            Unit::Vmem => self.vector.push(inst),
            Unit::Lds => self.lds.push(inst),
            Unit::Smem => self.scalar.push(inst),
            Unit::Export => self.exports.push(inst),
            _ => {}
        }
        if inst.opcode.has(Traits::STORE) && target.has(Capabilities::STORES_USE_EXPCNT) {
            self.stores.push(inst);
        }
        let counts = match inst.opcode {
            s_waitcnt => WaitCounts::from_immediate(inst.modifiers.immediate, target),
            _ => WaitCounts::NONE,
        };
        keep_last(&mut self.vector, counts[Counter::Vm]);
        keep_last(&mut self.lds, counts[Counter::Lgkm]);
        keep_last(&mut self.scalar, if counts[Counter::Lgkm] == 0 { 0 } else { u8::MAX });
        keep_last(&mut self.exports, counts[Counter::Exp].min(MAX_EXPCNT));
        keep_last(&mut self.stores, counts[Counter::Exp].min(MAX_EXPCNT).min(counts[Counter::Vm]));
        let states = if inst.opcode == s_nop { inst.modifiers.immediate + 1 } else { 1 };
        self.recent.extend((0..states).map(|_| inst));
        keep_last(&mut self.recent, 5);
    }
}

#[test]
fn no_walk_touches_a_register_too_early() {
    let (mut rng, mut emitter, info) = (
        SmallRng::seed_from_u64(1),
        Emitter::default(),
        MachineFunctionInfo { float_mode: 0xC0, ..Default::default() },
    );
    for round in 0..1500 {
        let target = target(["gfx600", "gfx803", "gfx900"][round % 3]);
        let program = emitter.finish(&mut random_code(&mut rng), &info, target).unwrap();
        let (mut wave, mut at) = (Wave::default(), 0);
        for _ in 0..600 {
            let (inst, length) = isa::decode(&program.text[at..], target).unwrap();
            assert!(wave.is_safe(&inst), "`{}` at word {at} of\n{}", inst.display(target), program.listing(None));
            wave.run(inst, target);
            at += length;
            if inst.opcode == s_endpgm {
                (wave, at) = (Wave::default(), 0);
            } else if inst.opcode == s_branch || inst.opcode.has(Traits::BRANCH) && rng.random() {
                at = at.strict_add_signed(inst.modifiers.immediate as isize);
            }
        }
    }
}
