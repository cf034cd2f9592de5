//! Finds the global variables that the entry point's functions name. Others take no room and get no first value.

use super::opcodes::is_subgroup_operation;
use crate::directory::Directory;
use crate::error::Result;
use crate::ids::{Id, Ids, Marks, Meaning};
use crate::words::RawInst;
use gcnc_entity::EntityMap;
use spirv::Op;

fn is_image_operation(op: Op) -> bool {
    (Op::SampledImage as u32..=Op::ImageQuerySamples as u32).contains(&(op as u32))
}

/// The operands that may be pointers. Literals are left out where they are common, lest one be taken for an id.
fn possible_pointers(inst: RawInst<'_>) -> &[u32] {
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

/// Finds out which variables are used, the first time that this is asked.
#[derive(Debug, Default)]
pub(super) struct UsedVariables {
    /// The entry point's function, until the variables that it uses have been marked.
    unsearched_entry: Option<Id>,
}

impl UsedVariables {
    pub fn of(entry: Id) -> Self {
        Self { unsearched_entry: Some(entry) }
    }

    /// Whether the entry point's function, or one that it calls, names a global variable.
    pub fn contains(&mut self, words: &[u32], directory: &Directory, ids: &mut Ids, variable: Id) -> Result<bool> {
        if let Some(entry) = self.unsearched_entry.take() {
            mark_used_variables(words, directory, ids, entry)?;
        }
        Ok(ids.is_marked(variable, Marks::USED))
    }
}

fn mark_used_variables(words: &[u32], directory: &Directory, ids: &mut Ids, entry: Id) -> Result<()> {
    let (mut pending, mut is_searched) = (vec![entry], EntityMap::filled(directory.functions.len(), false));
    while let Some(function) = pending.pop() {
        let Ok((Meaning::Function(index), _)) = ids.get(function) else { continue };
        if std::mem::replace(&mut is_searched[index], true) {
            continue;
        }
        let mut offset = directory.functions[index].offset;
        while let (inst, _) = RawInst::skimmed(words, offset)?
            && inst.op != Op::FunctionEnd
        {
            pending.extend(inst.ids(2).next().filter(|_| inst.op == Op::FunctionCall));
            possible_pointers(inst).iter().for_each(|&word| ids.mark_if_present(word.into(), Marks::USED));
            offset = inst.end();
        }
    }
    // One variable may start as a pointer to an earlier one.
    for &offset in directory.initialized.iter().rev() {
        let inst = RawInst::at(words, offset)?;
        if ids.is_marked(inst.id(1)?, Marks::USED) {
            ids.mark_if_present(inst.id(3)?, Marks::USED);
        }
    }
    Ok(())
}
