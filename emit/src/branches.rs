//! Removes the blocks and branches that do nothing, which selection and copy lowering leave behind.
//!
//! Afterwards every block is reachable, no exit leads to an empty block that only jumps on, and a conditional branch
//! has two different sides. The order of the blocks stays. It walks the blocks a few times, and looks only at their ends.

use gcnc_machine::code::{Block, Code, Exit, Label};
use gcnc_machine::isa::{Opcode, Operand};

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct BranchSimplifier {
    /// For each block, the one that a jump to it may go to instead.
    destinations: Vec<Label>,
    /// For each reachable block, its label once the others are gone.
    new_labels: Vec<Option<Label>>,
    stack: Vec<Label>,
}

fn retarget(exit: Exit, map: impl Fn(Label) -> Label) -> Exit {
    match exit {
        Exit::End => Exit::End,
        Exit::Jump(to) => Exit::Jump(map(to)),
        Exit::Branch { condition, taken, otherwise } => match (map(taken), map(otherwise)) {
            (taken, otherwise) if taken == otherwise => Exit::Jump(taken),
            (taken, otherwise) => Exit::Branch { condition, taken, otherwise },
        },
    }
}

/// The block that `exit` jumps to, if all that it does is end the wave.
fn jump_to_end(exit: Exit, blocks: &[Block]) -> Option<Label> {
    let Exit::Jump(to) = exit else { return None };
    (blocks[to.index()].insts.is_empty() && blocks[to.index()].exit == Exit::End).then_some(to)
}

/// Regions that end together restore EXEC one after the other, and only the last matters; at the wave's end, none.
fn drop_unused_masks(code: &mut Code) {
    let sets_exec = |at: u32| {
        let inst = &code.insts[at as usize];
        inst.opcode == Opcode::s_mov_b64 && inst.results[0] == Operand::EXEC && inst.operands[0] != Operand::EXEC
    };
    // Whether the block after the current one does not care what EXEC is.
    let mut next_ignores = false;
    for (index, block) in code.blocks.iter_mut().enumerate().rev() {
        let is_ignored = block.exit == Exit::End || next_ignores && block.exit == Exit::Jump(Label(index as u32 + 1));
        while is_ignored && !block.insts.is_empty() && sets_exec(block.insts.end - 1) {
            block.insts.end -= 1;
        }
        while block.insts.len() > 1 && sets_exec(block.insts.start) && sets_exec(block.insts.start + 1) {
            block.insts.start += 1;
        }
        next_ignores = if block.insts.is_empty() { is_ignored } else { sets_exec(block.insts.start) };
    }
}

impl BranchSimplifier {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code) {
        if code.blocks.len() > 1 {
            drop_unused_masks(code);
            self.thread(&mut code.blocks);
            self.number_reachable(&code.blocks);
            self.compact(&mut code.blocks);
        }
    }

    fn thread(&mut self, blocks: &mut [Block]) {
        let destinations = &mut self.destinations;
        destinations.clear();
        destinations.extend((0..blocks.len() as u32).map(Label));
        // Backwards settles every chain of forward jumps, and forwards then the chains that turn back.
        for (index, block) in blocks.iter().enumerate().rev().filter(|(_, block)| block.insts.is_empty()) {
            if let Exit::Jump(to) = retarget(block.exit, |label| destinations[label.index()]) {
                destinations[index] = to;
            }
        }
        for index in 0..blocks.len() {
            destinations[index] = destinations[destinations[index].index()];
        }
        for block in blocks {
            block.exit = retarget(block.exit, |label| destinations[label.index()]);
        }
    }

    fn number_reachable(&mut self, blocks: &[Block]) {
        self.new_labels.clear();
        self.new_labels.resize(blocks.len(), None);
        self.stack.push(Label(0));
        while let Some(label) = self.stack.pop() {
            let exit = blocks[label.index()].exit;
            if self.new_labels[label.index()].replace(label).is_none() && jump_to_end(exit, blocks).is_none() {
                self.stack.extend(exit.successors());
            }
        }
        for (number, label) in self.new_labels.iter_mut().flatten().enumerate() {
            *label = Label(number as u32);
        }
    }

    fn compact(&self, blocks: &mut Vec<Block>) {
        let new_label = |label: Label| self.new_labels[label.index()];
        // `s_endpgm` is no longer than a jump to one, but falling into one is free.
        for (index, own) in self.new_labels.iter().enumerate() {
            let next = own.map(|own| Label(own.0 + 1));
            if own.is_some() && jump_to_end(blocks[index].exit, blocks).is_some_and(|to| new_label(to) != next) {
                blocks[index].exit = Exit::End;
            }
        }
        let mut labels = self.new_labels.iter();
        blocks.retain_mut(|block| {
            block.exit = retarget(block.exit, |label| new_label(label).unwrap_or(label));
            labels.next().is_some_and(Option::is_some)
        });
    }
}
