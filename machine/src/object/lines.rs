//! Reads an object's DWARF line table.

use super::elf::{Elf, LoadError, relocations};
use super::{R_AMDGPU_ABS32, R_AMDGPU_ABS64};
use gimli::{ColumnType, DwarfSections, EndianSlice, LittleEndian, SectionId};
use object::{Object, ObjectSection};
use std::{collections::BTreeSet, fmt};

/// File names are cut here, since many entries may share one long string.
const MAX_NAME_BYTES: usize = 1024;
const MAX_FILES: usize = 1 << 16;
/// Each unit may have the same long header read again.
const MAX_UNITS: usize = 256;

/// A place in a source file. It prints as `file:line:column`, with control characters escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// The column from 1, or 0 if it is not known.
    pub column: u32,
}

impl fmt::Display for SourceLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.escape_debug(), self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

#[derive(Clone, Copy, Debug)]
struct LineRow {
    address: u64,
    file: usize,
    /// 0 where there is no source.
    line: u32,
    column: u32,
}

/// Which source line each address came from.
#[derive(Clone, Debug, Default)]
pub struct LineTable {
    files: Vec<String>,
    rows: Vec<LineRow>,
}

impl LineTable {
    /// The source of the instruction at `address`.
    pub fn at(&self, address: u64) -> Option<SourceLine<'_>> {
        let row =
            self.rows[..self.rows.partition_point(|row| row.address <= address)].last().filter(|row| row.line != 0)?;
        Some(SourceLine { file: self.files.get(row.file)?, line: row.line, column: row.column })
    }

    pub(super) fn read(file: &Elf<'_>) -> Result<Self, LoadError> {
        let sections = DwarfSections::load(|id| relocated(file, id))?;
        let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
        let (mut table, mut units, mut seen) = (Self::default(), dwarf.units(), BTreeSet::new());
        for count in 1.. {
            let Some(header) = units.next()? else { break };
            if count > MAX_UNITS {
                return Err(LoadError::Limit("compilation units", MAX_UNITS));
            }
            let unit = dwarf.unit(header)?;
            let Some(program) = unit.line_program.clone().filter(|program| seen.insert(program.header().offset().0))
            else {
                continue;
            };
            let first_file = table.files.len();
            if first_file + program.header().file_names().len() > MAX_FILES {
                return Err(LoadError::Limit("source files", MAX_FILES));
            }
            // Before version 5, files count from 1.
            if program.header().version() < 5 {
                table.files.push(String::new());
            }
            for entry in program.header().file_names() {
                let name = dwarf.attr_string(&unit, entry.path_name())?.slice();
                table.files.push(String::from_utf8_lossy(&name[..name.len().min(MAX_NAME_BYTES)]).into_owned());
            }
            let mut rows = program.rows();
            while let Some((_, row)) = rows.next_row()? {
                table.rows.push(LineRow {
                    address: row.address(),
                    file: first_file.saturating_add(row.file_index() as usize),
                    line: row.line().filter(|_| !row.end_sequence()).map_or(0, |line| line.get() as u32),
                    column: if let ColumnType::Column(column) = row.column() { column.get() as u32 } else { 0 },
                });
            }
        }
        // The end of one sequence must not hide the start of the next.
        table.rows.sort_by_key(|row| (row.address, row.line != 0));
        Ok(table)
    }
}

/// A debug section, with each section taken to lie at address 0.
fn relocated(file: &Elf<'_>, id: SectionId) -> Result<Vec<u8>, LoadError> {
    let Some(section) = file.section_by_name(id.name()) else { return Ok(Vec::new()) };
    let mut bytes = section.data()?.to_vec();
    for relocation in relocations(section.relocations(), file.symbol_table())? {
        let Some(field) = bytes.get_mut(relocation.address as usize..) else { continue };
        // With SHT_REL the addend lies in the field; with SHT_RELA the field is 0.
        if let (R_AMDGPU_ABS64, Some(field)) = (relocation.kind, field.first_chunk_mut()) {
            *field = u64::from_le_bytes(*field).wrapping_add(relocation.value).to_le_bytes();
        } else if let (R_AMDGPU_ABS32, Some(field)) = (relocation.kind, field.first_chunk_mut()) {
            *field = u32::from_le_bytes(*field).wrapping_add(relocation.value as u32).to_le_bytes();
        }
    }
    Ok(bytes)
}
