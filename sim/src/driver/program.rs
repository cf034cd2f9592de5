//! Puts code into the device's memory, as its loader would.

use super::{SCRATCH_BASE, ring_table};
use crate::descriptor::BufferDescriptor;
use crate::fault::{DeviceError, LaunchError};
use crate::memory::{CodeInfo, Half, MapError, Memory, TextSection, Usage, bytes_of};
use crate::origin::Origin;
use crate::registers as reg;
use crate::shader::{ProgramResources, scratch_size_field};
use gcnc_machine::info::{Abi, HardwareStage};
use gcnc_machine::object::{CodeObject, Kernel, R_AMDGPU_ABS64, Relocation};
use gcnc_machine::target::{Capabilities, Errata, Target, WaveSize};
use std::rc::Rc;

/// How far a scalar load may read past the end of a table, or of constant data.
pub(crate) const OVERREAD_BYTES: usize = 64;

/// PAL's global table lies just before a loaded object, since code takes the high half of its address from the PC.
const GLOBAL_TABLE_BYTES: usize = 256;

const R_AMDGPU_RELATIVE64: u32 = 13;

/// See [`Errata::USER_SGPR_INIT`].
const MIN_INITIALISED_SGPRS: u32 = 16;

const S_CODE_END: [u8; 4] = 0xBF9F_0000u32.to_le_bytes();

/// PGM_LO has no bits below this.
const ENTRY_ALIGNMENT: u64 = 256;

fn origin(object: &CodeObject<'_>) -> Origin {
    match &object.info {
        None => Origin::Other,
        Some(info) if info.revision == 0 => Origin::FirstRelease,
        Some(_) => Origin::Gcnc,
    }
}

/// The values that Mesa or PAL programs for an object's `stage`.
pub fn stage_resources(object: &CodeObject<'_>, stage: HardwareStage) -> ProgramResources {
    let mut resources = ProgramResources::read(stage, object.target, |address| object.register(address).unwrap_or(0));
    if object.abi == Abi::Mesa3d && origin(object) != Origin::FirstRelease {
        resources.rsrc1 &= !reg::FLOAT_MODE.put(reg::DENORMAL_MODES);
        resources.rsrc1 |= reg::FLOAT_MODE.put(reg::MESA_DENORMAL_MODES);
    }
    resources
}

/// The values that an HSA runtime programs for `kernel`.
pub fn kernel_resources(kernel: &Kernel, target: Target) -> Result<ProgramResources, LaunchError> {
    let lds_bytes = kernel.descriptor.lds_bytes;
    if lds_bytes > target.limits.lds_bytes {
        return Err(LaunchError::TooMuchLds { asked: lds_bytes, available: target.limits.lds_bytes });
    }
    // Only LLVM's kernels show this erratum: no graphics driver pads a shader's SGPRs.
    let system_sgprs = [reg::TGID_X_EN, reg::TGID_Y_EN, reg::TGID_Z_EN, reg::TG_SIZE_EN];
    let filled: u32 = system_sgprs.into_iter().chain([reg::USER_SGPR]).map(|it| it.get(kernel.descriptor.rsrc2)).sum();
    if target.has(Errata::USER_SGPR_INIT) && target.wave() == WaveSize::Wave32 && filled < MIN_INITIALISED_SGPRS {
        return Err(LaunchError::UserSgprInitBug(filled));
    }
    let size = scratch_size_field(target);
    let granules = kernel.descriptor.scratch_bytes.div_ceil(target.limits.scratch_granule / target.wave().lanes());
    Ok(ProgramResources {
        rsrc1: kernel.descriptor.rsrc1,
        rsrc2: kernel.descriptor.rsrc2 | reg::LDS_SIZE.put(lds_bytes.div_ceil(target.limits.lds_granule)),
        tmpring_size: size.put(granules.min(size.max())),
    })
}

/// Code that lies in the device's memory.
pub struct Program {
    pub(super) target: Target,
    pub(crate) resources: ProgramResources,
    /// The address of the first instruction to run.
    pub(super) entry: u64,
    /// Where its loader puts its code and its tables.
    pub(crate) half: Half,
    info: Rc<CodeInfo>,
    /// Where the object lies.
    base: u64,
}

impl Program {
    /// Maps bare code, which starts at its first word.
    pub fn new(
        target: Target,
        words: &[u32],
        resources: ProgramResources,
        info: CodeInfo,
        memory: &mut Memory,
    ) -> Result<Self, MapError> {
        let text = TextSection { bytes: 0..size_of_val(words) as u64, ..Default::default() };
        let (info, half) = (Rc::new(CodeInfo { text: Some(text), ..info }), Half::Lower);
        let bytes = [bytes_of(words), vec![0; OVERREAD_BYTES]].concat();
        let base = memory.map_in(half, bytes, Usage::Code(Rc::clone(&info)))?;
        Ok(Self { target, resources, entry: base, half, info, base })
    }

    /// Maps and relocates an object, whose code starts at the address `entry` within it.
    pub fn load(
        object: &CodeObject<'_>,
        entry: u64,
        resources: ProgramResources,
        memory: &mut Memory,
    ) -> Result<Self, DeviceError> {
        if !entry.is_multiple_of(ENTRY_ALIGNMENT) {
            return Err(LaunchError::MisalignedProgram(entry).into());
        }
        // Mesa's loader pads the code by itself.
        let padding = object.text.rchunks(4).take_while(|&word| word == S_CODE_END).count() as u32 * 4;
        if object.abi != Abi::Mesa3d && padding < object.target.limits.prefetch_bytes {
            return Err(LaunchError::MissingCodeEnd(object.target.limits.prefetch_bytes).into());
        }
        // Segments that overlap could have one part of a file copied any number of times.
        memory.check_room(object.segments.iter().map(|segment| segment.bytes.len() as u64).sum())?;
        let text = (object.text_address, object.text.len() as u64, object.text);
        let parts = object.segments.iter().map(|segment| (segment.address, segment.size, segment.bytes)).chain([text]);
        let mut image = Vec::new();
        for (address, size, bytes) in parts {
            let end = address.saturating_add(size.max(bytes.len() as u64));
            memory.check_room(end)?;
            image.resize(image.len().max(end as usize + OVERREAD_BYTES), 0);
            image[address as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        let text_start = GLOBAL_TABLE_BYTES as u64 + object.text_address;
        let text = TextSection {
            bytes: text_start..text_start + object.text.len() as u64,
            listed_address: object.text_address,
            lines: object.lines.clone(),
        };
        if entry.wrapping_sub(object.text_address) > object.text.len() as u64 {
            return Err(LaunchError::UnmappedProgram(entry).into());
        }
        let (target, origin, is_kernel) = (object.target_at(entry), origin(object), object.abi == Abi::AmdHsa);
        let needs_atc = is_kernel && target.has(Capabilities::HSA_NEEDS_ATC);
        let info = Rc::new(CodeInfo { origin, xnack: object.xnack, needs_atc, text: Some(text) });
        let is_high = target.has(Capabilities::HIGH_ADDRESSES) && !is_kernel && origin != Origin::FirstRelease;
        let half = if is_high { Half::Upper } else { Half::Lower };

        let mut table = ring_table(target, Abi::AmdPal);
        table.resize(GLOBAL_TABLE_BYTES, 0);
        let (bytes, usage) = ([table, image].concat(), Usage::Code(Rc::clone(&info)));
        // One part may get a short address of the other.
        let base = match object.info.as_ref().and_then(|info| info.address_high) {
            Some(high) => memory.map_with_high_half(high, bytes, usage),
            None => memory.map_in(half, bytes, usage),
        }? + GLOBAL_TABLE_BYTES as u64;
        for relocation in &object.relocations {
            relocate(relocation, object, base, memory).ok_or_else(|| LaunchError::Relocation {
                kind: relocation.kind,
                symbol: relocation.symbol.to_owned(),
            })?;
        }
        Ok(Self { target, resources, entry: base + entry, half, info, base })
    }

    /// The low half of the address of PAL's global table, if it was [loaded](Self::load).
    pub(crate) fn global_table(&self) -> u32 {
        self.base as u32 - GLOBAL_TABLE_BYTES as u32
    }

    /// Where an address within its object lies in memory.
    pub(crate) fn address_of(&self, address: u64) -> u64 {
        self.base + address
    }

    /// The scratch descriptor that its loader gives it.
    pub(crate) fn scratch_descriptor(&self) -> [u32; 4] {
        let descriptor = BufferDescriptor::scratch(self.target, SCRATCH_BASE);
        if self.info.needs_atc { descriptor.with_atc().0 } else { descriptor.0 }
    }

    pub(crate) fn is_outdated(&self) -> bool {
        self.info.origin == Origin::FirstRelease
    }
}

fn relocate(relocation: &Relocation<'_>, object: &CodeObject<'_>, base: u64, memory: &mut Memory) -> Option<()> {
    let scratch = BufferDescriptor::scratch(object.target, SCRATCH_BASE).0;
    let bytes = match (relocation.kind, relocation.symbol) {
        (_, "SCRATCH_RSRC_DWORD0") => bytes_of(&scratch[..1]),
        (_, "SCRATCH_RSRC_DWORD1") => bytes_of(&scratch[1..2]),
        (R_AMDGPU_ABS64 | R_AMDGPU_RELATIVE64, _) if !object.segments.is_empty() => {
            base.wrapping_add(relocation.value).to_le_bytes().to_vec()
        }
        _ => return None,
    };
    let address = base + u64::from(u32::try_from(relocation.address).ok()?);
    memory.bytes_mut(address, bytes.len())?.copy_from_slice(&bytes);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use gcnc_machine::object::Segment;

    #[test]
    fn only_mesa_pads_the_code_of_rdna_by_itself() {
        let load = |abi, words: usize| {
            let text = S_CODE_END.repeat(words);
            let object = CodeObject { abi, ..CodeObject::of_raw_code(&text, "gfx1100".parse().unwrap()) };
            Program::load(&object, 0, ProgramResources::default(), &mut Memory::new(4096)).map(drop)
        };
        assert!(load(Abi::Mesa3d, 1).is_ok() && load(Abi::AmdPal, 96).is_ok());
        assert!(matches!(load(Abi::AmdPal, 95), Err(DeviceError::Launch(LaunchError::MissingCodeEnd(384)))));
    }

    #[test]
    fn overlapping_segments_each_count_towards_the_memory() {
        let load = |segments: usize| {
            let segments = vec![Segment { address: 0, size: 1024, bytes: &[0; 1024] }; segments];
            let object = CodeObject { segments, ..CodeObject::of_raw_code(&[], "gfx900".parse().unwrap()) };
            Program::load(&object, 0, ProgramResources::default(), &mut Memory::new(4096))
        };
        assert!(load(1).is_ok());
        assert!(matches!(load(5), Err(DeviceError::Map(MapError::Full(_)))));
    }
}
