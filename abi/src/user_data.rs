//! Chooses what the user SGPRs hold, within the rules of the loader.

use crate::error::Error;
use crate::layout::{Arg, ArgumentLayout};
use crate::sets::PlacedDescriptors;
use crate::usage::Usage;
use gcnc_ir::BuildError;
use gcnc_machine::info::{
    Abi, MAX_USER_SGPRS, MachineFunctionInfo, Scratch, ScratchRing, Stage, SystemSgprs, UserData, UserSgprs,
};
use gcnc_machine::object::pal;
use smallvec::SmallVec;

/// Where PAL's global table holds the scratch descriptor of a compute shader. That of the others comes first.
const PAL_COMPUTE_SCRATCH_OFFSET: u32 = 16;

/// HSA's hidden arguments follow the others at a multiple of this.
const HIDDEN_ARGUMENT_ALIGNMENT: u32 = 8;

pub type Contents = SmallVec<[UserData; 16]>;

/// Declares the user SGPRs. `for_inputs` is what the stage's inputs need there.
pub fn declare(
    layout: &mut ArgumentLayout,
    info: &mut MachineFunctionInfo,
    usage: &Usage,
    placed: &PlacedDescriptors,
    mut for_inputs: Contents,
    has_scratch: bool,
) {
    let abi = info.abi;
    // The table of rings starts with scratch.
    let is_table = |content: &UserData| matches!(content, UserData::RingTable | UserData::GlobalTable);
    let table = for_inputs.iter().position(is_table).map(|position| for_inputs.remove(position));
    let mut contents: Contents = table.or(has_scratch.then(|| scratch_ring(info).0)).into_iter().collect();
    let (fixed, base) = (contents.len(), layout.sgpr_count());
    if abi == Abi::AmdHsa {
        // The runtime passes all else in memory: buffers, push constants, then its own hidden arguments.
        let hidden = (placed.kernel_argument_bytes + info.shader.push_constant_bytes)
            .next_multiple_of(HIDDEN_ARGUMENT_ALIGNMENT);
        let hidden = (!for_inputs.is_empty()).then_some(hidden);
        contents.push(UserData::KernelArguments { push_constants: placed.kernel_argument_bytes, hidden });
    } else {
        contents.extend(for_inputs);
        add_tables(&mut contents, usage, &placed.sets, abi);
    }
    // Addresses come before single words, so that they are aligned. Only the first table has a place of its own.
    // PAL wants its client's entries in one run, so what it fills at each draw comes last.
    let is_from_pal = |content: &UserData| {
        abi == Abi::AmdPal && matches!(content, UserData::BaseVertex | UserData::BaseInstance | UserData::DrawIndex)
    };
    contents[fixed..].sort_by_key(|content| (content.dwords() == 1, is_from_pal(content)));
    for content in contents {
        let lowest = if content == UserData::GlobalTable { 0 } else { first_free_sgpr(abi) };
        let first = layout.sgpr_count().max(base + lowest).next_multiple_of(content.dwords());
        layout.declare_sgprs(Arg::User(content), first, content.dwords());
        info.shader.user_sgprs.push(UserSgprs::new(first - base, content));
    }
    debug_assert!(layout.sgpr_count() - base <= MAX_USER_SGPRS);
}

/// Declares the wave's offset in the scratch ring, which is the last SGPR that the hardware fills unless the stage
/// has a place for it.
pub fn declare_scratch(layout: &mut ArgumentLayout, info: &mut MachineFunctionInfo) -> Result<Scratch, Error> {
    let (content, ring) = scratch_ring(info);
    let given = [UserData::RingTable, content].into_iter().find_map(|content| layout.find(Arg::User(content)));
    let given = given.ok_or(BuildError::Internal("the scratch ring was not declared"))?;
    let placed = layout.find(Arg::ScratchWaveOffset).map(|argument| argument.register);
    let wave_offset = placed.unwrap_or_else(|| layout.declare_system_sgpr(Arg::ScratchWaveOffset));
    info.system_sgprs |= SystemSgprs::SCRATCH_WAVE_OFFSET;
    Ok(Scratch { ring, sgpr: given.register, wave_offset })
}

/// How the loader describes the scratch ring: in the driver's terms, and in selection's.
fn scratch_ring(info: &MachineFunctionInfo) -> (UserData, ScratchRing) {
    match (info.abi, info.shader.stage == Stage::Compute) {
        (Abi::AmdHsa, _) => (UserData::ScratchDescriptor, ScratchRing::Descriptor),
        (Abi::AmdPal, true) => (UserData::GlobalTable, ScratchRing::InTable(PAL_COMPUTE_SCRATCH_OFFSET)),
        (Abi::AmdPal, false) => (UserData::GlobalTable, ScratchRing::InTable(0)),
        (_, true) => (UserData::ScratchWords, ScratchRing::Words),
        (_, false) => (UserData::ScratchPointer, ScratchRing::Pointer),
    }
}

/// Adds the sets and the push constants: themselves if there is room, else their address.
fn add_tables(contents: &mut Contents, usage: &Usage, sets: &[u32], abi: Abi) {
    let room = |contents: &[UserData]| {
        let placed = contents.iter().filter(|&&content| content != UserData::GlobalTable);
        usize::from(MAX_USER_SGPRS - first_free_sgpr(abi) - placed.map(|content| content.dwords()).sum::<u8>())
    };
    let has_push_constants = usage.indexes_push_constants || !usage.push_dwords.is_empty();
    let address_dwords = usize::from(UserData::PushConstants.dwords());
    if address_dwords * (sets.len() + usize::from(has_push_constants)) <= room(contents) {
        contents.extend(sets.iter().map(|&set| UserData::DescriptorSet(set)));
    } else {
        contents.push(UserData::DescriptorSetTable);
    }
    if usage.indexes_push_constants || usage.push_dwords.len() > room(contents) {
        contents.push(UserData::PushConstants);
    } else {
        contents.extend(usage.push_dwords.iter().map(|dword| UserData::PushConstant(4 * dword)));
    }
}

/// The first user SGPR that the loader does not keep for itself.
fn first_free_sgpr(abi: Abi) -> u8 {
    if abi == Abi::AmdPal { pal::FIRST_CLIENT_SGPR } else { 0 }
}
