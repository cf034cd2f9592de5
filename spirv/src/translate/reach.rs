//! Finds the global variables that the entry point's functions name. Others take no room and get no first value.

use super::Translator;
use super::subgroup::is_subgroup_operation;
use crate::error::Result;
use crate::ids::{Id, Marks, Meaning};
use crate::words::Inst;
use spirv::Op;

fn is_image_operation(op: Op) -> bool {
    (Op::SampledImage as u32..=Op::ImageQuerySamples as u32).contains(&(op as u32))
}

/// The operands that may be pointers. Literals are left out where they are common, lest one be taken for an id.
fn possible_pointers(inst: Inst<'_>) -> &[u32] {
    let range = match inst.op {
        Op::Load | Op::ArrayLength => 2..3,
        Op::Store | Op::CopyMemory => 0..2,
        Op::Variable => 3..4,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return inst.rest(4),
        Op::CompositeInsert => 2..4,
        Op::CompositeExtract | Op::VectorShuffle | Op::Line | Op::Switch | Op::BranchConditional => 0..0,
        Op::SelectionMerge | Op::LoopMerge | Op::Function | Op::Nop => 0..0,
        Op::FunctionCall => return inst.rest(3),
        op if is_image_operation(op) || is_subgroup_operation(op) => 0..0,
        _ => return inst.operands,
    };
    inst.operands.get(range).unwrap_or_default()
}

impl Translator<'_> {
    /// Whether the entry point's function, or one that it calls, names a global variable.
    pub(super) fn is_used(&mut self, variable: Id) -> Result<bool> {
        if let Some(entry) = self.facts.unsearched_entry.take() {
            self.mark_used_variables(entry)?;
        }
        Ok(self.ids.is_marked(variable, Marks::USED))
    }

    fn mark_used_variables(&mut self, entry: Id) -> Result<()> {
        let (mut pending, mut is_searched) = (vec![entry], vec![false; self.outline.functions.len()]);
        while let Some(function) = pending.pop() {
            let Ok((Meaning::Function(index), _)) = self.ids.get(function) else { continue };
            if std::mem::replace(&mut is_searched[index as usize], true) {
                continue;
            }
            let mut offset = self.outline.functions[index as usize].offset;
            while let (inst, _) = Inst::skimmed(self.words, offset)?
                && inst.op != Op::FunctionEnd
            {
                pending.extend(inst.ids(2).next().filter(|_| inst.op == Op::FunctionCall));
                possible_pointers(inst).iter().for_each(|&word| self.ids.mark_if_present(word.into(), Marks::USED));
                offset = inst.end();
            }
        }
        // One variable may start as a pointer to an earlier one.
        for &offset in self.outline.initialized.iter().rev() {
            let inst = Inst::at(self.words, offset)?;
            if self.ids.is_marked(inst.id(1)?, Marks::USED) {
                self.ids.mark_if_present(inst.id(3)?, Marks::USED);
            }
        }
        Ok(())
    }
}
