//! Code in the device's memory, with the registers that start it.

use crate::descriptor::BufferDescriptor;
use crate::execute::Step;
use crate::fault::{Cause, DeviceError, LaunchError};
use crate::memory::{HIGH_HALF, Memory, OutOfMemory, bytes_of};
use gcnc_machine::info::{Abi, Stage};
use gcnc_machine::isa::decode;
use gcnc_machine::object::registers::{self as reg, StageRegisters};
use gcnc_machine::object::{CodeObject, Kernel, LineTable, R_AMDGPU_ABS64, Relocation};
use gcnc_machine::target::{Capabilities, Target};
use std::cell::OnceCell;

/// How far a scalar load may read past the end of a table, or of constant data.
pub(crate) const OVERREAD_BYTES: usize = 64;

/// PAL's global table lies just before a loaded object, since code takes the high half of its address from the PC.
const GLOBAL_TABLE_BYTES: usize = 256;

const R_AMDGPU_RELATIVE64: u32 = 13;

/// The registers that every stage has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// PGM_RSRC1.
    pub rsrc1: u32,
    /// PGM_RSRC2.
    pub rsrc2: u32,
    /// TMPRING_SIZE.
    pub tmpring_size: u32,
}

impl Registers {
    /// The values that Mesa or PAL programs for an object's `stage`.
    pub fn of_stage(object: &CodeObject<'_>, stage: Stage) -> Self {
        let (addresses, value) = (StageRegisters::of(stage), |address| object.register(address).unwrap_or(0));
        let mut rsrc1 = value(addresses.rsrc1);
        if object.abi == Abi::Mesa3d && !is_outdated(object) {
            rsrc1 = rsrc1 & !reg::FLOAT_MODE.put(reg::DENORMAL_MODES) | reg::FLOAT_MODE.put(reg::MESA_DENORMAL_MODES);
        }
        Self { rsrc1, rsrc2: value(addresses.rsrc2), tmpring_size: value(addresses.tmpring_size) }
    }

    /// The values that an HSA runtime programs for `kernel`.
    pub fn of_kernel(kernel: &Kernel, target: Target) -> Result<Self, LaunchError> {
        let lds_bytes = kernel.descriptor.lds_bytes;
        if lds_bytes > target.limits.lds_bytes {
            return Err(LaunchError::TooMuchLds { asked: lds_bytes, available: target.limits.lds_bytes });
        }
        let scratch_kib = kernel.descriptor.scratch_bytes.div_ceil(1024 / target.wave().lanes());
        Ok(Self {
            rsrc1: kernel.descriptor.rsrc1,
            rsrc2: kernel.descriptor.rsrc2 | reg::LDS_SIZE.put(lds_bytes.div_ceil(target.limits.lds_granule)),
            tmpring_size: reg::WAVESIZE.put(scratch_kib.min(reg::WAVESIZE.max())),
        })
    }

    pub(crate) fn vgprs(self) -> usize {
        (reg::VGPRS.get(self.rsrc1) as usize + 1) * 4
    }

    pub(crate) fn sgprs(self) -> usize {
        (reg::SGPRS.get(self.rsrc1) as usize + 1) * 8
    }

    /// The scratch of one wave.
    pub(crate) fn scratch_bytes(self) -> usize {
        (reg::SCRATCH_EN.get(self.rsrc2) * reg::WAVESIZE.get(self.tmpring_size)) as usize * 1024
    }
}

fn is_outdated(object: &CodeObject<'_>) -> bool {
    object.info.as_ref().is_some_and(|info| info.revision == 0)
}

/// A shader that is ready to launch.
pub struct Shader {
    pub(crate) target: Target,
    pub(crate) registers: Registers,
    /// Whether another compiler made it, so that the rules which only some compilers keep give warnings.
    pub is_foreign: bool,
    /// Whether it has revision 0, and so must be spared what the first release did not know of loaders and chips.
    pub is_outdated: bool,
    /// Whether its memory accesses may be replayed.
    pub xnack: bool,
    /// Whether its buffers lie in a host process, which a descriptor reaches only with ATC.
    pub needs_atc: bool,
    /// What its loader sets in the addresses of its code and its tables: nothing, or [`HIGH_HALF`].
    pub(crate) high_bits: u64,
    /// Where the object lies in memory.
    base: u64,
    /// Where the code lies within the object.
    text_address: u64,
    words: Vec<u32>,
    /// The index of the first word to run.
    pub(crate) entry: usize,
    /// For each word, the instruction that starts there, once a wave has reached it.
    steps: Vec<OnceCell<Box<Result<Step, Cause>>>>,
    lines: LineTable,
}

impl Shader {
    /// Maps bare code, which starts at its first word.
    pub fn new(
        target: Target,
        words: Vec<u32>,
        registers: Registers,
        memory: &mut Memory,
    ) -> Result<Self, OutOfMemory> {
        let base = memory.map_code([bytes_of(&words), vec![0; OVERREAD_BYTES]].concat())?;
        Ok(Self::at(base, target, words, registers))
    }

    fn at(base: u64, target: Target, words: Vec<u32>, registers: Registers) -> Self {
        let (steps, lines) = (words.iter().map(|_| OnceCell::new()).collect(), LineTable::default());
        Self {
            target,
            registers,
            is_foreign: false,
            is_outdated: false,
            xnack: target.has(Capabilities::XNACK_ON),
            needs_atc: false,
            high_bits: 0,
            base,
            text_address: 0,
            words,
            entry: 0,
            steps,
            lines,
        }
    }

    /// Maps and relocates an object, whose code starts at the address `entry` within it.
    pub fn load(
        object: &CodeObject<'_>,
        entry: u64,
        registers: Registers,
        memory: &mut Memory,
    ) -> Result<Self, DeviceError> {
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
        // Graphics shaders find the scratch descriptor first in PAL's table, and compute shaders second.
        let table = bytes_of(&BufferDescriptor::scratch(object.target).0.repeat(GLOBAL_TABLE_BYTES / 16));
        let base = memory.map_code([table, image].concat())? + GLOBAL_TABLE_BYTES as u64;
        for relocation in &object.relocations {
            relocate(relocation, object, base, memory).ok_or_else(|| LaunchError::Relocation {
                kind: relocation.kind,
                symbol: relocation.symbol.to_owned(),
            })?;
        }
        let text = memory.bytes(base + object.text_address, object.text.len()).unwrap_or_default();
        let words = text.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let (has, is_kernel) = (|feature| object.target.has(feature), object.abi == Abi::AmdHsa);
        let is_high = has(Capabilities::HIGH_ADDRESSES) && !is_kernel && !is_outdated(object);
        Ok(Self {
            is_foreign: object.info.is_none(),
            is_outdated: is_outdated(object),
            xnack: object.xnack || has(Capabilities::XNACK_ON),
            needs_atc: is_kernel && has(Capabilities::HSA_NEEDS_ATC),
            high_bits: if is_high { HIGH_HALF } else { 0 },
            text_address: object.text_address,
            entry: (entry.wrapping_sub(object.text_address) / 4) as usize,
            lines: object.lines.clone(),
            ..Self::at(base, object.target, words, registers)
        })
    }

    /// The low half of the address of PAL's global table, if it was [loaded](Self::load).
    pub fn global_table(&self) -> u32 {
        self.base as u32 - GLOBAL_TABLE_BYTES as u32
    }

    /// The scratch descriptor that its loader gives it.
    pub(crate) fn scratch_descriptor(&self) -> [u32; 4] {
        let descriptor = BufferDescriptor::scratch(self.target);
        if self.needs_atc { descriptor.with_atc().0 } else { descriptor.0 }
    }

    /// The LDS of a work group.
    pub(crate) fn lds_bytes(&self) -> u32 {
        reg::LDS_SIZE.get(self.registers.rsrc2) * self.target.limits.lds_granule
    }

    /// The instruction that starts at word `index`.
    #[inline]
    pub(crate) fn step(&self, index: usize) -> Result<&Step, &Cause> {
        let cell = self.steps.get(index).ok_or(&Cause::LeavesCode)?;
        let decoded = || {
            let (inst, words) =
                decode(&self.words[index..], self.target).map_err(|error| Cause::Invalid(error.to_string()))?;
            Step::new(inst, words, self)
        };
        cell.get_or_init(|| Box::new(decoded())).as_ref().as_ref()
    }

    /// Where word `index` lies within the object, as a disassembler counts.
    pub(crate) fn listed_address(&self, index: usize) -> usize {
        (self.text_address as usize).wrapping_add(index.wrapping_mul(4))
    }

    /// Where word `index` lies in memory.
    pub(crate) fn address(&self, index: usize) -> u64 {
        (self.base + self.listed_address(index) as u64) | self.high_bits
    }

    /// The opposite of [`address`](Self::address).
    pub(crate) fn index_at(&self, address: u64) -> Option<usize> {
        let index = (address.checked_sub(self.address(0))? / 4) as usize;
        (index < self.words.len() && address.is_multiple_of(4)).then_some(index)
    }

    pub(crate) fn disassemble(&self, index: usize) -> String {
        let words = self.words.get(index..).unwrap_or_default();
        decode(words, self.target).map_or("?".to_owned(), |(inst, _)| inst.display(self.target).to_string())
    }

    pub(crate) fn source_line(&self, index: usize) -> Option<String> {
        self.lines.at(self.listed_address(index) as u64).map(|line| line.to_string())
    }
}

fn relocate(relocation: &Relocation<'_>, object: &CodeObject<'_>, base: u64, memory: &mut Memory) -> Option<()> {
    let scratch = BufferDescriptor::scratch(object.target).0;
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
    fn overlapping_segments_each_count_towards_the_memory() {
        let load = |segments: usize| {
            let object = CodeObject {
                target: "gfx900".parse().unwrap(),
                abi: Default::default(),
                xnack: false,
                text: &[],
                text_address: 0,
                functions: Vec::new(),
                registers: Vec::new(),
                pal_stages: Default::default(),
                info: None,
                kernels: Vec::new(),
                segments: vec![Segment { address: 0, size: 1024, bytes: &[0; 1024] }; segments],
                relocations: Vec::new(),
                lines: LineTable::default(),
            };
            Shader::load(&object, 0, Registers::default(), &mut Memory::new(4096))
        };
        assert!(load(1).is_ok());
        assert!(matches!(load(5), Err(DeviceError::OutOfMemory(_))));
    }
}
