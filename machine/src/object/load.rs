//! Reads a code object of any ABI, ours or another compiler's.

use super::elf::{Elf, LoadError, Relocation, relocations};
use super::hsa::{self, KernelDescriptor, KernelMetadata};
use super::{CONFIG_SECTION, INFO_SECTION, LineTable, NOTE_OWNER, NT_AMDGPU_METADATA, XNACK_ANY, pal};
use crate::info::{Abi, HardwareStage, INFO_VERSION, ShaderInfo};
use crate::target::{Capabilities, Target, WaveSize};
use object::read::elf::{ElfSymbolTable64, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolKind, elf};
use serde::Deserialize;
use std::collections::BTreeMap;

/// A function symbol in `.text`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FunctionSymbol<'a> {
    /// Its first instruction.
    pub address: u64,
    /// The size of its code, or 0 if the symbol does not say.
    pub size: u64,
    /// Its name.
    pub name: &'a str,
}

/// An HSA kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The address of its first instruction.
    pub entry: u64,
    /// Its descriptor.
    pub descriptor: KernelDescriptor,
    /// Its part of the note.
    pub metadata: KernelMetadata,
}

/// What a loader copies into memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    /// Where it starts, from the object's base.
    pub address: u64,
    /// Its size in memory; zeros follow `bytes`.
    pub size: u64,
    /// Its contents.
    pub bytes: &'a [u8],
}

/// A code object. Addresses count from its base; in an unlinked one, that is the start of `.text`.
#[derive(Clone, Debug)]
pub struct CodeObject<'a> {
    /// The chip that it is for, with the size of its first function's waves: see [`Self::target_at`].
    pub target: Target,
    /// The loader that it is for. An object without an OS counts as Mesa's.
    pub abi: Abi,
    /// Whether its memory accesses may be replayed.
    pub xnack: bool,
    /// The contents of `.text`.
    pub text: &'a [u8],
    /// The address of `.text`.
    pub text_address: u64,
    /// The functions, by ascending address.
    pub functions: Vec<FunctionSymbol<'a>>,
    /// Pairs of byte address and value, from `.AMDGPU.config` or PAL's note.
    pub registers: Vec<(u32, u32)>,
    /// PAL's stages, by `.vs`, `.ps` and so on.
    pub pal_stages: BTreeMap<String, pal::HardwareStage>,
    /// The contents of `.gcnc.info`, which only our own objects have.
    pub info: Option<ShaderInfo>,
    /// In place of that, the programs of one of our pipelines for PAL, in order, each with its first instruction.
    pub programs: Vec<(u64, ShaderInfo)>,
    /// The HSA kernels.
    pub kernels: Vec<Kernel>,
    /// The PT_LOAD segments of a linked object.
    pub segments: Vec<Segment<'a>>,
    /// The dynamic relocations of a linked object, or those of `.text` in an unlinked one.
    pub relocations: Vec<Relocation<'a>>,
    /// Source lines; empty without DWARF.
    pub lines: LineTable,
    /// The size of the waves from each address on, in ascending order.
    pub wave_sizes: Vec<(u64, WaveSize)>,
}

/// PAL's older note, with bare pairs of register number and value.
const PAL_PAIRS_NOTE: (&str, u32) = ("AMD", 12);

impl<'a> CodeObject<'a> {
    /// Reads an ELF file.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let file = Elf::parse(bytes)?;
        let header = file.elf_header();
        let (machine, flags) = (header.e_machine(LittleEndian), header.e_flags(LittleEndian).0);
        if machine != elf::EM_AMDGPU {
            return Err(LoadError::Machine(machine.0));
        }
        let target =
            Target::all().find(|target| target.elf_machine == flags as u8).ok_or(LoadError::Chip(flags as u8))?;
        let abi = [Abi::AmdHsa, Abi::AmdPal]
            .into_iter()
            .find(|abi| abi.os_abi() == header.e_ident.os_abi.0)
            .unwrap_or_default();
        check_names(&file)?;
        let text = file.section_by_name(".text").ok_or(LoadError::NoText)?;
        let mut functions = Vec::new();
        for symbol in file.symbols().chain(file.dynamic_symbols()) {
            if symbol.kind() == SymbolKind::Text && symbol.section_index() == Some(text.index()) {
                functions.push(FunctionSymbol { address: symbol.address(), size: symbol.size(), name: symbol.name()? });
            }
        }
        functions.sort_unstable();
        functions.dedup();
        let mut object = Self {
            target,
            abi,
            // In both layouts of the flags, this bit is set for "on" and "any".
            xnack: target.has(Capabilities::XNACK) && flags & XNACK_ANY != 0,
            text: text.data()?,
            text_address: text.address(),
            functions,
            registers: section(&file, CONFIG_SECTION)?.map_or(Vec::new(), |config| pairs(config).collect()),
            pal_stages: BTreeMap::new(),
            info: section(&file, INFO_SECTION)?.map(shader_info).transpose()?,
            programs: Vec::new(),
            kernels: Vec::new(),
            segments: segments(&file)?,
            relocations: match header.e_type(LittleEndian) {
                elf::ET_REL => relocations(text.relocations(), file.symbol_table())?,
                _ => relocations(file.dynamic_relocations().into_iter().flatten(), file.dynamic_symbol_table())?,
            },
            lines: LineTable::read(&file)?,
            wave_sizes: Vec::new(),
        };
        match abi {
            Abi::AmdPal => object.read_pal(&file)?,
            Abi::AmdHsa => object.read_hsa(&file)?,
            Abi::Mesa3d => {}
        }
        object.find_wave_sizes();
        Ok(object)
    }

    /// An object that is nothing but these instructions.
    pub fn of_raw_code(text: &'a [u8], target: Target) -> Self {
        Self {
            target,
            abi: Abi::default(),
            xnack: target.has(Capabilities::XNACK_ON),
            text,
            text_address: 0,
            functions: Vec::new(),
            registers: Vec::new(),
            pal_stages: BTreeMap::new(),
            info: None,
            programs: Vec::new(),
            kernels: Vec::new(),
            segments: Vec::new(),
            relocations: Vec::new(),
            lines: LineTable::default(),
            wave_sizes: Vec::new(),
        }
    }

    /// The value of the register at this byte address.
    pub fn register(&self, address: u32) -> Option<u32> {
        self.registers.iter().find(|register| register.0 == address).map(|register| register.1)
    }

    /// The words of `.text`.
    pub fn words(&self) -> Vec<u32> {
        self.text.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    fn read_pal(&mut self, file: &Elf<'a>) -> Result<(), LoadError> {
        let by_address = |(number, value): (u32, u32)| (number.wrapping_mul(4), value);
        self.registers.extend(pairs(note(file, PAL_PAIRS_NOTE)?.unwrap_or_default()).map(by_address));
        if let Some(bytes) = note(file, (NOTE_OWNER, NT_AMDGPU_METADATA))? {
            for pipeline in message::<pal::PalMetadata>(bytes, "PAL's metadata")?.pipelines {
                self.registers.extend(pipeline.registers.into_iter().map(by_address));
                self.pal_stages.extend(pipeline.hardware_stages);
            }
        }
        use HardwareStage::*;
        for stage in [Ls, Hs, Es, Gs, Vs, Ps] {
            let Some(info) = section(file, &pal::info_section(stage))? else { continue };
            let name = pal::entry_point(stage);
            let function = self.functions.iter().find(|function| function.name == name);
            self.programs.push((function.ok_or(LoadError::NoFunction(name))?.address, shader_info(info)?));
        }
        Ok(())
    }

    fn read_hsa(&mut self, file: &Elf<'a>) -> Result<(), LoadError> {
        let Some(bytes) = note(file, (NOTE_OWNER, NT_AMDGPU_METADATA))? else { return Ok(()) };
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let symbols: BTreeMap<_, _> = symbols.filter_map(|symbol| Some((symbol.name().ok()?, symbol))).collect();
        let find = |metadata: &KernelMetadata| {
            let symbol = symbols.get(metadata.symbol.as_str())?;
            let home = file.section_by_index(symbol.section_index()?).ok()?;
            let bytes = home.data_range(symbol.address(), KernelDescriptor::BYTES as u64).ok()??;
            let descriptor = KernelDescriptor::from_bytes(bytes.first_chunk()?);
            // Until it is linked, the distance to the code is a relocation.
            let entry = match self.segments.is_empty() {
                true => symbols.get(metadata.name.as_str())?.address(),
                false => symbol.address().checked_add_signed(descriptor.entry_offset)?,
            };
            (entry.checked_sub(self.text_address)? < self.text.len() as u64).then_some((entry, descriptor))
        };
        for metadata in message::<hsa::HsaMetadata>(bytes, "HSA's metadata")?.kernels {
            let (entry, descriptor) = find(&metadata).ok_or_else(|| LoadError::Kernel(metadata.name.clone()))?;
            self.kernels.push(Kernel { entry, descriptor, metadata });
        }
        Ok(())
    }
}

/// How many bytes of names may be looked at for each byte of the file. Entries share strings, so this keeps time linear.
const NAME_BYTES_PER_BYTE: usize = 16;

fn check_names(file: &Elf<'_>) -> Result<(), LoadError> {
    let length = |name: object::Result<&[u8]>| name.map_or(file.data().len(), <[u8]>::len);
    let target = |relocation: object::Relocation, symbols: Option<ElfSymbolTable64<'_, '_, LittleEndian>>| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        Some(length(symbols?.symbol_by_index(index).ok()?.name_bytes()))
    };
    let sections = file.sections().map(|section| length(section.name_bytes()));
    let symbols = file.symbols().chain(file.dynamic_symbols()).map(|symbol| length(symbol.name_bytes()));
    let relocated = file.sections().flat_map(|section| section.relocations());
    let relocated = relocated.filter_map(|(_, relocation)| target(relocation, file.symbol_table()));
    let dynamic = file.dynamic_relocations().into_iter().flatten();
    let dynamic = dynamic.filter_map(|(_, relocation)| target(relocation, file.dynamic_symbol_table()));
    let mut lengths = sections.chain(symbols).chain(relocated).chain(dynamic);
    let left = lengths.try_fold(NAME_BYTES_PER_BYTE * file.data().len(), |left, length| left.checked_sub(length + 1));
    left.map(drop).ok_or(LoadError::Limit("bytes of names in use for each of its bytes", NAME_BYTES_PER_BYTE))
}

fn section<'a>(file: &Elf<'a>, name: &str) -> Result<Option<&'a [u8]>, LoadError> {
    Ok(file.section_by_name(name).map(|section| section.data()).transpose()?)
}

fn pairs(bytes: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    bytes.as_chunks().0.iter().map(|&pair| u64::from_le_bytes(pair)).map(|pair| (pair as u32, (pair >> 32) as u32))
}

fn note<'a>(file: &Elf<'a>, (owner, kind): (&str, u32)) -> Result<Option<&'a [u8]>, LoadError> {
    for header in file.elf_section_table().iter() {
        let Some(mut notes) = header.notes(LittleEndian, file.data())? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() == owner.as_bytes() && note.n_type(LittleEndian).0 == kind {
                return Ok(Some(note.desc()));
            }
        }
    }
    Ok(None)
}

const MAX_MESSAGE_DEPTH: usize = 32;

fn message<'a, T: Deserialize<'a>>(bytes: &'a [u8], what: &'static str) -> Result<T, LoadError> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    // Skipping an unknown value recurses on its depth.
    deserializer.set_max_depth(MAX_MESSAGE_DEPTH);
    T::deserialize(&mut deserializer).map_err(|error| LoadError::MessagePack(what, error))
}

fn shader_info(bytes: &[u8]) -> Result<ShaderInfo, LoadError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match message::<Versioned>(bytes, INFO_SECTION)?.version {
        INFO_VERSION => message(bytes, INFO_SECTION),
        other => Err(LoadError::InfoVersion(other)),
    }
}

fn segments<'a>(file: &Elf<'a>) -> Result<Vec<Segment<'a>>, LoadError> {
    let read = |segment: object::read::elf::ElfSegment64<'a, '_, LittleEndian>| {
        let header = segment.elf_program_header();
        Ok(Segment {
            address: header.p_vaddr(LittleEndian),
            size: header.p_memsz(LittleEndian),
            bytes: object::ObjectSegment::data(&segment)?,
        })
    };
    file.segments().map(read).collect()
}
