//! Writes DWARF 5: for each program one unit, with the line table and the function's name.
//!
//! It holds final addresses and no relocations, so no loader has to know of it.

use crate::sources::{SourcePosition, Sources};
use crate::{error::Error, program::Program};
use gimli::write::{Address, AttributeValue, Dwarf, EndianVec, LineProgram, LineString, Sections, Unit};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 5 };

/// A name as DWARF can hold it: not empty, and without a NUL.
fn string(name: &str) -> Vec<u8> {
    if name.is_empty() { b"<unnamed>".to_vec() } else { name.replace('\0', "\u{FFFD}").into_bytes() }
}

/// The source lines of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lines {
    function: String,
    code_bytes: u32,
    files: Vec<String>,
    /// Each offset in bytes where the position changes.
    rows: Vec<(u32, Option<SourcePosition>)>,
}

impl Lines {
    /// Those of `program`, whose locations `sources` explains.
    pub fn new(program: &Program<'_>, sources: Sources) -> Self {
        let places = program.layout.offsets.iter().zip(&program.layout.locations);
        let mut rows: Vec<_> = places.map(|(offset, &location)| (4 * offset, sources.position(location))).collect();
        rows.dedup_by_key(|&mut (_, position)| position);
        let function = program.info.shader.entry.clone();
        Self { function, code_bytes: program.layout.code_bytes(), files: sources.files, rows }
    }
}

/// The name and contents of each section, for programs that start at these addresses. Without a program there is none.
pub(crate) fn sections<'a>(
    programs: impl IntoIterator<Item = (&'a Lines, u64)>,
) -> Result<Vec<(&'static str, Vec<u8>)>, Error> {
    let mut units = programs.into_iter().map(|(lines, address)| unit(lines, address)).peekable();
    let mut written = Vec::new();
    if units.peek().is_some() {
        let (mut dwarf, mut sections) = (Dwarf::new(), Sections::new(EndianVec::new(LittleEndian)));
        units.for_each(|unit| _ = dwarf.units.add(unit));
        dwarf.write(&mut sections)?;
        sections.for_each_mut(|id, section| {
            written.extend(Some((id.name(), section.take())).filter(|(_, bytes)| !bytes.is_empty()));
            Ok::<_, Error>(())
        })?;
    }
    Ok(written)
}

fn unit(lines: &Lines, address: u64) -> Unit {
    let main_file = string(lines.files.first().map_or("", String::as_str));
    let mut unit = Unit::new(ENCODING, line_program(lines, &main_file, address));
    let root = unit.root();
    let function = unit.add(root, gimli::DW_TAG_subprogram);
    for (id, name) in [(root, main_file), (function, string(&lines.function))] {
        let entry = unit.get_mut(id);
        entry.set(gimli::DW_AT_name, AttributeValue::String(name));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(address)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(lines.code_bytes.into()));
    }
    let producer = string(concat!("gcnc ", env!("CARGO_PKG_VERSION")));
    unit.get_mut(root).set(gimli::DW_AT_producer, AttributeValue::String(producer));
    unit
}

fn line_program(source: &Lines, main_file: &[u8], address: u64) -> LineProgram {
    let line_encoding = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
    let (directory, main_file) = (LineString::String(b".".to_vec()), LineString::String(main_file.to_vec()));
    let mut lines = LineProgram::new(ENCODING, line_encoding, directory, None, main_file.clone(), None);
    let directory = lines.default_directory();
    lines.row().file = lines.add_file(main_file, directory, None);
    let files: Vec<_> =
        source.files.iter().map(|name| lines.add_file(LineString::String(string(name)), directory, None)).collect();

    lines.begin_sequence(Some(Address::Constant(address)));
    for &(offset, position) in &source.rows {
        let row = lines.row();
        row.address_offset = offset.into();
        // Line 0 stands for code without a source.
        (row.file, row.line, row.column) =
            position.map_or((row.file, 0, 0), |at| (files[at.file as usize], at.line.into(), at.column.into()));
        lines.generate_row();
    }
    lines.end_sequence(source.code_bytes.into());
    lines
}
