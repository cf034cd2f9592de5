//! The sites of a block: the points where values are defined or used, and so where spill code may stand.

use gcnc_machine::function::{Bank, BlockId, InstFlags, InstId, MachineFunction, Op, PhiInput};

/// A point in a block where values are defined or used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    /// Defines the phis, or the arguments.
    Top,
    Inst(InstId),
    /// Reads the inputs of the successors' phis of a bank. For VGPRs, it is before any lane exit.
    Inputs(Bank),
}

/// The sites of `block`, in order.
pub fn sites(function: &MachineFunction, block: BlockId) -> Vec<Site> {
    let ids = function.insts_of(block);
    let op = |&id: &InstId| function.insts[id].op;
    // A mask in VCC must be the last thing before the branch.
    let end = ids.len() - usize::from(ids.last().is_some_and(|id| op(id) == Op::TestMask));
    let lanes = ids.iter().position(|id| matches!(op(id), Op::LaneExit(..))).unwrap_or(end);
    let run = |ids: &'_ [InstId]| ids.iter().map(|&id| Site::Inst(id)).collect::<Vec<_>>();
    let (top, vgprs, sgprs) = (vec![Site::Top], vec![Site::Inputs(Bank::Vgpr)], vec![Site::Inputs(Bank::Sgpr)]);
    [top, run(&ids[..lanes]), vgprs, run(&ids[lanes..end]), sgprs, run(&ids[end..])].concat()
}

/// Whether EXEC is right for the lanes of `block` just before `site`, so that VGPRs may be stored and loaded there.
pub fn has_lanes(function: &MachineFunction, block: BlockId, site: Site) -> bool {
    match site {
        Site::Inst(id) => function.insts[id].has(InstFlags::VECTOR),
        Site::Inputs(Bank::Vgpr) => function.blocks[block].successors(Bank::Vgpr).next().is_some(),
        _ => false,
    }
}

/// The indices of the inputs that `block` hands to phis of `bank`.
pub fn phi_input_indices(function: &MachineFunction, block: BlockId, bank: Bank) -> Vec<usize> {
    let is_wanted = |input: &PhiInput| function.class(input.phi).bank == bank;
    let all = function.blocks[block].phi_inputs.clone().map(|index| index as usize);
    all.filter(|&index| is_wanted(&function.phi_inputs[index])).collect()
}

/// Gives `function` a new order, in which each block ends at its entry of `ends`.
pub fn replace_order(function: &mut MachineFunction, order: Vec<InstId>, ends: &[u32]) {
    debug_assert_eq!(ends.len(), function.blocks.len());
    function.order = order;
    let mut start = 0;
    for (block, &end) in function.blocks.values_mut().iter_mut().zip(ends) {
        block.insts = std::mem::replace(&mut start, end)..end;
    }
}
