//! Writes the ELF code object, in one pass from its first byte to its last.

mod linked;
pub(crate) mod pipeline;

use crate::dwarf::{self, Lines};
use crate::{error::Error, metadata, program::Program};
use gcnc_machine::info::{Abi, INFO_VERSION, ShaderInfo};
use gcnc_machine::object::{CONFIG_SECTION, INFO_SECTION, NOTE_OWNER, NT_AMDGPU_METADATA};
use gcnc_machine::target::Target;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SinglePhaseWriter, Sym, Writer};
use object::{Endianness, elf};
use serde::Serialize;

const TEXT_ALIGNMENT: u64 = 256;
/// `EI_ABIVERSION` of HSA's code object version 5.
const HSA_V5: u8 = 3;
/// Enough for all but the code of most objects.
const USUAL_OVERHEAD: usize = 2048;

pub(crate) fn write(program: &Program<'_>, lines: Option<&Lines>) -> Result<Vec<u8>, Error> {
    let (abi, name) = (program.info.abi, metadata::symbol(program));
    let hsa = (abi == Abi::AmdHsa).then(|| metadata::hsa(program));
    let mut bytes = Vec::with_capacity(USUAL_OVERHEAD + 4 * program.layout.text.len());
    let mut file = ElfFile::new(&mut bytes, abi, program.target)?;
    let (function, descriptor, segments) = match &hsa {
        Some((metadata, descriptor)) => {
            let linked = linked::write(&mut file, program, metadata, *descriptor)?;
            (linked.function, Some(linked.descriptor), linked.segments)
        }
        None => (unlinked(&mut file, program, &name)?, None, Vec::new()),
    };
    file.section(INFO_SECTION, plain(1), &shader_info(&program.info.shader)?);
    file.line_tables(lines.map(|lines| (lines, function.address)))?;
    let headers = file.finish([function].into_iter().chain(descriptor), &segments)?;
    bytes[..headers.len()].copy_from_slice(&headers);
    Ok(bytes)
}

fn unlinked<'a>(file: &mut ElfFile<'a>, program: &Program<'_>, name: &'a str) -> Result<GlobalSymbol<'a>, Error> {
    let function = file.text(program, name, None);
    if program.info.abi == Abi::AmdPal {
        file.note(&metadata::pal(&[program.as_part()], metadata::pal_registers(program)), elf::SectionFlags(0))?;
    } else {
        let pairs = program
            .mesa_registers()
            .map(|(address, value)| (u64::from(value) << 32 | u64::from(address)).to_le_bytes());
        file.section(CONFIG_SECTION, plain(4), pairs.collect::<Vec<_>>().as_flattened());
    }
    Ok(function)
}

fn shader_info(shader: &ShaderInfo) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::with_capacity(1024);
    if shader.version == INFO_VERSION {
        rmp_serde::encode::write_named(&mut bytes, shader)?;
    } else {
        let mut stamped = shader.clone();
        stamped.version = INFO_VERSION;
        rmp_serde::encode::write_named(&mut bytes, &stamped)?;
    }
    Ok(bytes)
}

/// The header of a section that is not loaded.
fn plain(alignment: u64) -> SectionHeader {
    SectionHeader { sh_type: elf::SHT_PROGBITS, sh_addralign: alignment, ..SectionHeader::default() }
}

/// A global symbol.
#[derive(Clone, Copy)]
struct GlobalSymbol<'a> {
    name: &'a str,
    kind: elf::SymbolType,
    section: u32,
    address: u64,
    size: u64,
}

impl GlobalSymbol<'_> {
    fn entry(self, name_offset: u32) -> Sym {
        Sym {
            section: Some(self.section),
            st_name: name_offset,
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, self.kind),
            st_other: elf::SymbolOther(0),
            st_shndx: elf::SymbolSection(0),
            st_value: self.address,
            st_size: self.size,
        }
    }
}

struct ElfFile<'a> {
    writer: SinglePhaseWriter<'a>,
    /// The headers of the sections so far, after the null one.
    sections: Vec<SectionHeader>,
}

impl<'a> ElfFile<'a> {
    fn new(bytes: &'a mut Vec<u8>, abi: Abi, target: Target) -> Result<Self, Error> {
        let (is_linked, mut writer) = (abi == Abi::AmdHsa, Writer::new_single_phase(Endianness::Little, true, bytes));
        writer.write_file_header(&FileHeader {
            os_abi: elf::OsAbi(abi.os_abi()),
            abi_version: if is_linked { HSA_V5 } else { 0 },
            e_type: if is_linked { elf::ET_DYN } else { elf::ET_REL },
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(abi.e_flags(target)),
        })?;
        Ok(Self { writer, sections: Vec::with_capacity(8) })
    }

    /// Writes a section, and returns its header.
    fn section(&mut self, name: &'a str, header: SectionHeader, contents: &[u8]) -> &mut SectionHeader {
        let offset = self.writer.write_align(header.sh_addralign);
        self.writer.write(contents);
        self.declare(name, header, offset)
    }

    /// Makes a section of all that was written from `offset` on.
    fn declare(&mut self, name: &'a str, header: SectionHeader, offset: u64) -> &mut SectionHeader {
        let name = self.writer.add_section_name(name.as_bytes());
        let sh_name = self.writer.section_name_offset(Some(name));
        self.sections.push_mut(SectionHeader {
            sh_name,
            sh_offset: offset,
            sh_size: self.writer.offset() - offset,
            ..header
        })
    }

    /// The index of the last section.
    fn last_index(&self) -> u32 {
        self.sections.len() as u32
    }

    fn text_section(&mut self, contents: &[u8]) -> &mut SectionHeader {
        let header = SectionHeader { sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR, ..plain(TEXT_ALIGNMENT) };
        self.section(".text", header, contents)
    }

    /// In a linked object, `bias` is what its address exceeds its offset by.
    fn text(&mut self, program: &Program<'_>, name: &'a str, bias: Option<u64>) -> GlobalSymbol<'a> {
        let header = self.text_section(&program.layout.text_bytes());
        // The sections of an unlinked object all lie at address 0.
        let address = bias.map_or(0, |bias| header.sh_offset + bias);
        header.sh_addr = address;
        GlobalSymbol {
            name,
            kind: elf::STT_FUNC,
            section: self.last_index(),
            address,
            size: program.layout.code_bytes().into(),
        }
    }

    fn note(&mut self, metadata: &impl Serialize, flags: elf::SectionFlags) -> Result<&mut SectionHeader, Error> {
        let contents = rmp_serde::to_vec_named(metadata)?;
        let offset = self.writer.write_align(4);
        self.writer.write(
            [NOTE_OWNER.len() as u32 + 1, contents.len() as u32, NT_AMDGPU_METADATA]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        self.writer.write(NOTE_OWNER.as_bytes());
        self.writer.write(&[0]);
        self.writer.write_align(4);
        self.writer.write(&contents);
        self.writer.write_align(4);
        Ok(self.declare(".note", SectionHeader { sh_type: elf::SHT_NOTE, sh_flags: flags, ..plain(4) }, offset))
    }

    /// Writes DWARF for programs that start at these addresses.
    fn line_tables<'b>(&mut self, programs: impl IntoIterator<Item = (&'b Lines, u64)>) -> Result<(), Error> {
        for (name, contents) in dwarf::sections(programs)? {
            self.section(name, plain(1), &contents);
        }
        Ok(())
    }

    /// Writes the symbol table, the names and the section headers. Returns the bytes that the file must start with, since
    /// only now is all known that they say.
    fn finish(
        mut self,
        symbols: impl Iterator<Item = GlobalSymbol<'a>>,
        segments: &[ProgramHeader],
    ) -> Result<Vec<u8>, Error> {
        let writer = &mut self.writer;
        writer.write_null_symbol();
        for symbol in symbols {
            let name = writer.add_string(symbol.name.as_bytes());
            writer.write_symbol(&symbol.entry(writer.string_offset(Some(name))));
        }
        writer.write_strtab()?;
        writer.write_shstrtab()?;
        writer.write_null_section_header();
        for header in &self.sections {
            writer.write_section_header(header);
        }
        writer.write_strtab_section_header();
        writer.write_symtab_section_header(1);
        writer.write_shstrtab_section_header();
        let mut headers = Vec::with_capacity(512);
        writer.write_headers_to(&mut headers, segments)?;
        Ok(headers)
    }
}
