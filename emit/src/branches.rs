//! Removes the blocks and branches that do nothing, which selection and copy lowering leave behind.
//!
//! Afterwards every block is reachable, no exit leads to an empty block that only jumps on, and a conditional branch
//! has two different sides. The order of the blocks stays. It walks the blocks a few times, and looks only at their ends.

use gcnc_entity::EntityMap;
use gcnc_machine::code::{Code, Condition, Label, Terminator};
use gcnc_machine::isa::{Detail, Operand};
use gcnc_machine::target::{Capabilities, MaskOp, Target, WaveSize};

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct BranchSimplifier {
    /// For each block, the one that a jump to it may go to instead.
    destinations: EntityMap<Label, Label>,
    /// For each reachable block, its label once the others are gone.
    new_labels: EntityMap<Label, Option<Label>>,
    stack: Vec<Label>,
}

fn retarget(exit: Terminator, map: impl Fn(Label) -> Label) -> Terminator {
    match exit {
        Terminator::End => Terminator::End,
        Terminator::Jump(to) => Terminator::Jump(map(to)),
        Terminator::Branch { condition, taken, otherwise } => match (map(taken), map(otherwise)) {
            (taken, otherwise) if taken == otherwise => Terminator::Jump(taken),
            (taken, otherwise) => Terminator::Branch { condition, taken, otherwise },
        },
    }
}

/// The block that `exit` jumps to, if all that it does is end the wave.
fn jump_to_end(exit: Terminator, code: &Code) -> Option<Label> {
    let Terminator::Jump(to) = exit else { return None };
    (code[to].insts.is_empty() && code[to].exit == Terminator::End).then_some(to)
}

/// Regions that end together restore EXEC one after the other, and only the last matters; at the wave's end, none.
fn drop_unused_masks(code: &mut Code, wave: WaveSize) {
    let (mask_move, exec) = (wave.opcode(MaskOp::Move), Operand::Reg(wave.exec()));
    // Whether the block after the current one does not care what EXEC is.
    let mut next_ignores = false;
    for label in code.labels().rev() {
        let sets_exec = |at: u32| {
            let inst = &code.insts[at as usize];
            inst.opcode == mask_move && inst.results[0] == exec && inst.operands[0] != exec
        };
        let widens_exec = |at: u32| {
            let inst = &code.insts[at as usize];
            inst.opcode == wave.opcode(MaskOp::Or) && inst.results[0] == exec
        };
        let (mut insts, exit) = (code[label].insts.clone(), code[label].exit);
        let is_ignored = exit == Terminator::End || next_ignores && exit == Terminator::Jump(label.next());
        while is_ignored && !insts.is_empty() && (sets_exec(insts.end - 1) || widens_exec(insts.end - 1)) {
            insts.end -= 1;
        }
        while insts.len() > 1 && sets_exec(insts.start) && sets_exec(insts.start + 1) {
            insts.start += 1;
        }
        next_ignores = if insts.is_empty() { is_ignored } else { sets_exec(insts.start) };
        code[label].insts = insts;
    }
}

/// Where a block ends with a compare and then narrows EXEC to its result, lets the compare do that itself.
fn compare_into_exec(code: &mut Code, wave: WaveSize) {
    let exec = Operand::Reg(wave.exec());
    for block in &mut code.blocks {
        let reads_scc = matches!(block.exit, Terminator::Branch { condition: Condition::Scc0 | Condition::Scc1, .. });
        if let [.., compare, narrow] = &mut code.insts[block.range()]
            && (narrow.opcode, narrow.results[0]) == (wave.opcode(MaskOp::And), exec)
            && narrow.operands[..2] == [exec, compare.results[0]]
            && compare.modifiers.detail == Detail::None
            && !reads_scc
            && let Some(opcode) = compare.opcode.writing_exec()
        {
            compare.opcode = opcode;
            block.insts.end -= 1;
        }
    }
}

impl BranchSimplifier {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        if code.blocks.len() > 1 {
            drop_unused_masks(code, target.wave());
            // Elsewhere the mask would be lost.
            if !target.has(Capabilities::CMPX_EXEC_ONLY) {
                compare_into_exec(code, target.wave());
            }
            self.thread_jumps(code);
            self.number_reachable(code);
            self.compact(code);
        }
    }

    fn thread_jumps(&mut self, code: &mut Code) {
        let destinations = &mut self.destinations;
        destinations.clear();
        destinations.extend(code.labels());
        // Backwards settles every chain of forward jumps, and forwards then the chains that turn back.
        for label in code.labels().rev().filter(|&label| code[label].insts.is_empty()) {
            if let Terminator::Jump(to) = retarget(code[label].exit, |to| destinations[to]) {
                destinations[label] = to;
            }
        }
        for label in code.labels() {
            destinations[label] = destinations[destinations[label]];
        }
        for block in &mut code.blocks {
            block.exit = retarget(block.exit, |to| destinations[to]);
        }
    }

    fn number_reachable(&mut self, code: &Code) {
        self.new_labels.reset(code.blocks.len(), None);
        self.stack.push(Label::ENTRY);
        while let Some(label) = self.stack.pop() {
            let exit = code[label].exit;
            // A jump to the end needs no block there: `compact` makes it an end.
            if self.new_labels[label].replace(label).is_none() && jump_to_end(exit, code).is_none() {
                self.stack.extend(exit.successors());
            }
        }
        for (number, label) in self.new_labels.values_mut().iter_mut().flatten().enumerate() {
            *label = Label::new(number);
        }
    }

    fn compact(&self, code: &mut Code) {
        // `s_endpgm` is no longer than a jump to one, but falling into one is free.
        for (label, own) in self.new_labels.iter() {
            if let Some(own) = own
                && jump_to_end(code[label].exit, code).is_some_and(|to| self.new_labels[to] != Some(own.next()))
            {
                code[label].exit = Terminator::End;
            }
        }
        let mut labels = self.new_labels.values().iter();
        code.blocks.retain(|_| labels.next().is_some_and(Option::is_some));
        for block in &mut code.blocks {
            debug_assert!(block.exit.successors().all(|to| self.new_labels[to].is_some()), "successors are reachable");
            block.exit = retarget(block.exit, |to| self.new_labels[to].unwrap_or(to));
        }
    }
}
