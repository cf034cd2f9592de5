//! Chooses what the user SGPRs hold, within the rules of the loader.

mod given;

use crate::caller::Layout;
use crate::error::Error;
use crate::layout::{Arg, ArgumentLayout};
use crate::sets::PlacedDescriptors;
use crate::usage::Usage;
use gcnc_entity::sort_by_key;
use gcnc_ir::BuildError;
use gcnc_machine::info::{
    Abi, DescriptorHome, MAX_USER_SGPRS, MachineFunctionInfo, Scratch, ScratchRing, ShaderInfo, Stage, SystemSgprs,
    UserData, UserSgprs,
};
use gcnc_machine::object::{pal, registers::max_user_sgprs};
use gcnc_machine::target::{Errata, Target, WaveSize};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Where PAL's global table holds the scratch descriptor of a compute shader. That of the others comes first.
const PAL_COMPUTE_SCRATCH_OFFSET: u32 = 16;

/// HSA's hidden arguments follow the others at a multiple of this.
const HIDDEN_ARGUMENT_ALIGNMENT: u32 = 8;

pub type Contents = SmallVec<[UserData; 16]>;

/// So many registers may go to heaps and dynamic offsets. If they need more, they lie in the user table.
const MAX_SGPRS_OF_BINDINGS: usize = 4;

/// What a shader needs of its driver.
pub struct Needs<'a> {
    pub usage: &'a Usage,
    pub placed: &'a PlacedDescriptors,
    /// What the stage's inputs need.
    pub for_inputs: Contents,
    pub has_scratch: bool,
}

/// Declares the user SGPRs: as the `caller` has placed them, or else as suits this shader.
pub fn declare(
    layout: &mut ArgumentLayout,
    info: &mut MachineFunctionInfo,
    needs: Needs,
    caller: &Layout,
    target: Target,
) -> Result<(), Error> {
    let limit = if info.abi == Abi::AmdPal { MAX_USER_SGPRS } else { max_user_sgprs(info.shader.stage, target) };
    if caller.user_sgprs.is_empty() {
        choose(info, needs)?;
    } else {
        given::pick(info, needs, caller)?;
    }
    let (shader, base) = (&info.shader, layout.sgpr_count());
    if let Some(last) = shader.user_sgprs.last().filter(|_| shader.user_sgpr_count() > limit) {
        let (first, content) = (last.first, last.content);
        return Err(Error::Options(format!("user SGPR {first}: {content} does not fit the stage's {limit} registers")));
    }
    for place in &shader.user_sgprs {
        layout.declare_sgprs(Arg::User(place.content), base + place.first, shader.dwords_of(place.content));
    }
    // Like LLVM, this guards only kernels. The other loaders choose how many registers they write.
    if info.abi == Abi::AmdHsa && target.has(Errata::USER_SGPR_INIT) && target.wave() == WaveSize::Wave32 {
        info.padded_user_sgprs = MAX_USER_SGPRS;
        layout.skip_to_sgpr(MAX_USER_SGPRS);
    }
    Ok(())
}

/// The heaps, the dynamic offsets and the descriptors that the shader's bindings take from user data.
fn of_bindings(shader: &ShaderInfo) -> Vec<UserData> {
    let mut contents = Vec::new();
    for binding in &shader.bindings {
        match binding.home {
            DescriptorHome::Heap(number) => contents.push(UserData::Heap(number)),
            DescriptorHome::UserData => contents.push(binding.as_user_data()),
            _ => {}
        }
        let offsets = binding.dynamic_offset.into_iter().flat_map(|first| first..first + binding.count);
        contents.extend(offsets.map(UserData::DynamicOffset));
    }
    let mut seen = FxHashSet::default();
    contents.retain(|&content| seen.insert(content));
    contents
}

fn choose(info: &mut MachineFunctionInfo, needs: Needs) -> Result<(), Error> {
    let (abi, Needs { usage, placed, mut for_inputs, has_scratch }) = (info.abi, needs);
    // The table of rings starts with scratch.
    let table = for_inputs.iter().position(|content| content.describes_scratch()).map(|at| for_inputs.remove(at));
    let mut contents: Contents = table.or(has_scratch.then(|| scratch_content(info))).into_iter().collect();
    let (fixed, shader) = (contents.len(), &mut info.shader);
    if abi == Abi::AmdHsa {
        // The runtime passes all else in memory: buffers, push constants, then its own hidden arguments.
        let hidden =
            (placed.kernel_argument_bytes + shader.push_constant_bytes).next_multiple_of(HIDDEN_ARGUMENT_ALIGNMENT);
        let hidden = (!for_inputs.is_empty()).then_some(hidden);
        contents.push(UserData::KernelArguments { push_constants: placed.kernel_argument_bytes, hidden });
    } else {
        contents.extend(for_inputs);
        add_bindings(&mut contents, shader)?;
        add_tables(&mut contents, usage, &placed.sets, abi, shader);
    }
    // Addresses come before single words, so that they are aligned. Only the first table has a place of its own.
    // PAL wants its client's entries in one run, so what it fills at each draw comes last.
    let is_from_pal = |content| abi == Abi::AmdPal && pal::own_source(content).is_some();
    sort_by_key(&mut contents[fixed..], |&content| (shader.dwords_of(content) == 1, is_from_pal(content)));
    for content in contents {
        let lowest = if content == UserData::GlobalTable { 0 } else { first_free_sgpr(abi) };
        let first = shader.user_sgpr_count().max(lowest).next_multiple_of(shader.dwords_of(content));
        shader.user_sgprs.push(UserSgprs::new(first, content));
    }
    Ok(())
}

fn add_bindings(contents: &mut Contents, shader: &mut ShaderInfo) -> Result<(), Error> {
    let own = of_bindings(shader);
    let dwords: usize = own.iter().map(|&content| usize::from(shader.dwords_of(content))).sum();
    if dwords <= MAX_SGPRS_OF_BINDINGS {
        contents.extend(own);
        return Ok(());
    }
    Error::check_limit("words of heaps' addresses and dynamic offsets", dwords as u64, u8::MAX)?;
    contents.push(UserData::UserTable);
    let mut next = 0;
    for content in own {
        shader.user_table.push(UserSgprs::new(next, content));
        next += shader.dwords_of(content);
    }
    Ok(())
}

/// Declares the wave's offset in the scratch ring, which is the last SGPR that the hardware fills unless the stage
/// has a place for it.
pub fn declare_scratch(layout: &mut ArgumentLayout, info: &mut MachineFunctionInfo) -> Result<Scratch, Error> {
    let mut described = info.shader.user_sgprs.iter().map(|place| place.content).filter(|it| it.describes_scratch());
    let found = described.find_map(|content| Some((content, layout.find(Arg::User(content))?)));
    let (content, given) = found.ok_or(BuildError::Internal("the scratch ring was not declared"))?;
    let ring = match content {
        UserData::ScratchDescriptor => ScratchRing::Descriptor,
        UserData::GlobalTable if info.shader.stage == Stage::Compute => {
            ScratchRing::InTable(PAL_COMPUTE_SCRATCH_OFFSET)
        }
        UserData::GlobalTable => ScratchRing::InTable(0),
        UserData::ScratchWords => ScratchRing::Words,
        _ => ScratchRing::Pointer,
    };
    let placed = layout.find(Arg::ScratchWaveOffset).map(|argument| argument.register);
    let wave_offset = placed.unwrap_or_else(|| layout.declare_system_sgpr(Arg::ScratchWaveOffset));
    info.system_sgprs |= SystemSgprs::SCRATCH_WAVE_OFFSET;
    Ok(Scratch { ring, sgpr: given.register, wave_offset })
}

/// How the loader describes the scratch ring.
fn scratch_content(info: &MachineFunctionInfo) -> UserData {
    match (info.abi, info.shader.stage == Stage::Compute) {
        (Abi::AmdHsa, _) => UserData::ScratchDescriptor,
        (Abi::AmdPal, _) => UserData::GlobalTable,
        (_, true) => UserData::ScratchWords,
        (_, false) => UserData::ScratchPointer,
    }
}

/// Adds the sets and the push constants: themselves if there is room, else their address.
fn add_tables(contents: &mut Contents, usage: &Usage, sets: &[u32], abi: Abi, shader: &ShaderInfo) {
    let room = |contents: &[UserData]| {
        let placed = contents.iter().filter(|&&content| content != UserData::GlobalTable);
        let taken = first_free_sgpr(abi) + placed.map(|&content| shader.dwords_of(content)).sum::<u8>();
        usize::from(MAX_USER_SGPRS.saturating_sub(taken))
    };
    let has_push_constants = usage.indexes_push_constants || !usage.push_dwords.is_empty();
    let address_dwords = usize::from(shader.dwords_of(UserData::PushConstants));
    if address_dwords * (sets.len() + usize::from(has_push_constants)) <= room(contents) {
        contents.extend(sets.iter().map(|&set| UserData::DescriptorSet(set)));
    } else if !sets.is_empty() {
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
