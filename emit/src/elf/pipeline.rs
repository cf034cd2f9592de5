//! The object that holds all the programs of a pipeline, for PAL.

use super::{ElfFile, GlobalSymbol, TEXT_ALIGNMENT, plain, shader_info};
use crate::error::Error;
use crate::pipeline::PipelinePart;
use gcnc_machine::info::Abi;
use gcnc_machine::object::pal::{self, PalMetadata};
use gcnc_machine::target::Target;
use object::elf;

pub(crate) fn write(parts: &[PipelinePart<'_>], target: Target, note: &PalMetadata) -> Result<Vec<u8>, Error> {
    let (mut text, mut addresses) = (Vec::new(), Vec::new());
    for part in parts {
        text.resize(text.len().next_multiple_of(TEXT_ALIGNMENT as usize), 0);
        addresses.push(text.len() as u64);
        text.extend(part.text.iter().flat_map(|word| word.to_le_bytes()));
    }
    let stages = parts.iter().map(|part| part.info.hardware_stage());
    let names: Vec<_> = stages.map(|stage| (pal::entry_point(stage), pal::info_section(stage))).collect();
    let mut bytes = Vec::new();
    let mut file = ElfFile::new(&mut bytes, Abi::AmdPal, target)?;
    file.text_section(&text);
    let (section, mut symbols) = (file.last_index(), Vec::new());
    file.note(note, elf::SectionFlags(0))?;
    for ((part, &address), (name, info_section)) in parts.iter().zip(&addresses).zip(&names) {
        file.section(info_section, plain(1), &shader_info(part.info)?);
        let size = part.statistics.code_bytes.into();
        symbols.push(GlobalSymbol { name, kind: elf::STT_FUNC, section, address, size });
    }
    file.line_tables(parts.iter().zip(&addresses).filter_map(|(part, &address)| Some((part.lines?, address))))?;
    let headers = file.finish(symbols.into_iter(), &[])?;
    bytes[..headers.len()].copy_from_slice(&headers);
    Ok(bytes)
}
