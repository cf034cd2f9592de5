//! The loaded part of an HSA code object, laid out as a linker would.
//!
//! There are three segments: the headers with the note, the code, and the kernel descriptor with the dynamic tables.
//! Each lies a page further from its offset in the file than the one before, so no two share a page.

use super::{ElfFile, GlobalSymbol, plain};
use crate::{error::Error, program::Program};
use gcnc_machine::object::hsa::{HsaMetadata, KernelDescriptor};
use object::elf;
use object::write::elf::{Encoder, ProgramHeader, SectionHeader};
use std::ops::Range;

const PAGE: u64 = 0x1000;
const TEXT_BIAS: u64 = PAGE;
const DATA_BIAS: u64 = 2 * PAGE;
const SEGMENTS: usize = 5;

pub(super) struct Linked<'a> {
    pub function: GlobalSymbol<'a>,
    pub descriptor: GlobalSymbol<'a>,
    pub segments: Vec<ProgramHeader>,
}

fn segment(
    p_type: elf::ProgramType,
    p_flags: elf::ProgramFlags,
    offsets: Range<u64>,
    bias: u64,
    p_align: u64,
) -> ProgramHeader {
    let (address, size) = (offsets.start + bias, offsets.end - offsets.start);
    ProgramHeader {
        p_type,
        p_flags,
        p_offset: offsets.start,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz: size,
        p_align,
    }
}

pub(super) fn write<'a>(
    file: &mut ElfFile<'a>,
    program: &Program<'_>,
    metadata: &'a HsaMetadata,
    mut descriptor: KernelDescriptor,
) -> Result<Linked<'a>, Error> {
    let kernel = &metadata.kernels[0];
    file.writer.write_program_headers_placeholder(SEGMENTS as u32);
    let header = file.note(metadata, elf::SHF_ALLOC)?;
    header.sh_addr = header.sh_offset;
    let note = header.sh_offset..file.writer.offset();

    let function = file.text(program, &kernel.name, Some(TEXT_BIAS));
    let text = function.address - TEXT_BIAS..file.writer.offset();

    let size = KernelDescriptor::BYTES as u64;
    let data_start = file.writer.write_align(size);
    let address = data_start + DATA_BIAS;
    descriptor.entry_offset = function.address as i64 - address as i64;
    file.section(
        ".rodata",
        SectionHeader { sh_flags: elf::SHF_ALLOC, sh_addr: address, ..plain(size) },
        &descriptor.to_bytes(),
    );
    let descriptor =
        GlobalSymbol { name: &kernel.symbol, kind: elf::STT_OBJECT, section: file.last_index(), address, size };
    let dynamic = dynamic_tables(file, [function, descriptor])?;

    let segments: [_; SEGMENTS] = [
        segment(elf::PT_LOAD, elf::PF_R, 0..note.end, 0, PAGE),
        segment(elf::PT_LOAD, elf::PF_R | elf::PF_X, text, TEXT_BIAS, PAGE),
        segment(elf::PT_LOAD, elf::PF_R | elf::PF_W, data_start..dynamic.end, DATA_BIAS, PAGE),
        segment(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, dynamic, DATA_BIAS, 8),
        segment(elf::PT_NOTE, elf::PF_R, note, 0, 4),
    ];
    Ok(Linked { function, descriptor, segments: segments.into() })
}

/// Writes `.dynsym`, `.dynstr`, `.hash` and `.dynamic`, and returns where the last lies in the file.
fn dynamic_tables<'a>(file: &mut ElfFile<'a>, symbols: [GlobalSymbol<'a>; 2]) -> Result<Range<u64>, Error> {
    let encoder = Encoder::new(object::Endianness::Little, true, elf::EM_AMDGPU);
    let (dynsym_index, dynstr_index) = (file.last_index() + 1, file.last_index() + 2);
    let declare = |file: &mut ElfFile<'a>, name, header, offset| {
        file.declare(name, SectionHeader { sh_addr: offset + DATA_BIAS, ..header }, offset).sh_addr
    };

    let offset = file.writer.write_null_dynamic_symbol();
    for symbol in symbols {
        let name = file.writer.add_dynamic_string(symbol.name.as_bytes());
        file.writer.write_dynamic_symbol(&symbol.entry(file.writer.dynamic_string_offset(Some(name))));
    }
    let dynsym = declare(file, ".dynsym", encoder.dynsym_section_header(dynstr_index, 1), offset);

    let (offset, dynstr_size) = file.writer.write_dynstr()?;
    let dynstr = declare(file, ".dynstr", encoder.dynstr_section_header(), offset);

    let hash = |index: u32| Some(elf::hash(symbols.get(index.checked_sub(1)? as usize)?.name.as_bytes()));
    let offset = file.writer.write_hash(1, symbols.len() as u32 + 1, hash);
    let hash = declare(file, ".hash", encoder.hash_section_header(dynsym_index), offset);

    let offset = file.writer.write_align_dynamic();
    for (tag, value) in [
        (elf::DT_SYMTAB, dynsym),
        (elf::DT_SYMENT, encoder.sym_size()),
        (elf::DT_STRTAB, dynstr),
        (elf::DT_STRSZ, dynstr_size.into()),
        (elf::DT_HASH, hash),
        (elf::DT_NULL, 0),
    ] {
        file.writer.write_dynamic(tag, value)?;
    }
    declare(file, ".dynamic", encoder.dynamic_section_header(dynstr_index), offset);
    Ok(offset..file.writer.offset())
}
