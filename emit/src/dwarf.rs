//! Writes DWARF 5: one unit, with the line table and the function's name.
//!
//! It holds final addresses and no relocations, so no loader has to know of it.

use crate::{error::Error, program::Program, sources::Sources};
use gimli::write::{Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Sections};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 5 };

/// A name as DWARF can hold it: not empty, and without a NUL.
fn string(name: &str) -> Vec<u8> {
    if name.is_empty() { b"<unnamed>".to_vec() } else { name.replace('\0', "\u{FFFD}").into_bytes() }
}

/// The name and contents of each section, for code that starts at `address`.
pub(crate) fn sections(
    program: &Program<'_>,
    sources: &Sources,
    address: u64,
) -> Result<Vec<(&'static str, Vec<u8>)>, Error> {
    let main_file = string(sources.files.first().map_or("", String::as_str));
    let mut dwarf = DwarfUnit::new(ENCODING);
    dwarf.unit.line_program = line_program(program, sources, &main_file, address);
    let root = dwarf.unit.root();
    let function = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
    for (id, name) in [(root, main_file), (function, string(&program.info.shader.entry))] {
        let entry = dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, AttributeValue::String(name));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(address)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(program.layout.code_bytes().into()));
    }
    dwarf
        .unit
        .get_mut(root)
        .set(gimli::DW_AT_producer, AttributeValue::String(string(concat!("gcnc ", env!("CARGO_PKG_VERSION")))));

    let (mut sections, mut written) = (Sections::new(EndianVec::new(LittleEndian)), Vec::new());
    dwarf.write(&mut sections)?;
    sections.for_each_mut(|id, section| {
        written.extend(Some((id.name(), section.take())).filter(|(_, bytes)| !bytes.is_empty()));
        Ok::<_, Error>(())
    })?;
    Ok(written)
}

fn line_program(program: &Program<'_>, sources: &Sources, main_file: &[u8], address: u64) -> LineProgram {
    let line_encoding = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
    let (directory, main_file) = (LineString::String(b".".to_vec()), LineString::String(main_file.to_vec()));
    let mut lines = LineProgram::new(ENCODING, line_encoding, directory, None, main_file.clone(), None);
    let directory = lines.default_directory();
    lines.row().file = lines.add_file(main_file, directory, None);
    let files: Vec<_> =
        sources.files.iter().map(|name| lines.add_file(LineString::String(string(name)), directory, None)).collect();

    lines.begin_sequence(Some(Address::Constant(address)));
    let mut previous = None;
    for (&location, &offset) in program.layout.locations.iter().zip(&program.layout.offsets) {
        let position = sources.position(location);
        if previous.replace(position) != Some(position) {
            let row = lines.row();
            row.address_offset = 4 * u64::from(offset);
            // Line 0 stands for code without a source.
            (row.file, row.line, row.column) =
                position.map_or((row.file, 0, 0), |at| (files[at.file as usize], at.line.into(), at.column.into()));
            lines.generate_row();
        }
    }
    lines.end_sequence(program.layout.code_bytes().into());
    lines
}
