//! Lists any code object: its state in comments, and its code as assembly for `llvm-mc`.

use crate::listing;
use gcnc_machine::isa::{self, Inst, Traits};
use gcnc_machine::object::{CodeObject, Kernel, LoadError, hsa::KernelProperties, registers};
use gcnc_machine::target::Target;
use std::fmt::{self, Formatter};

/// The listing of an object of any ABI, ours or another compiler's.
///
/// Each instruction's comment gives its address and words. Words that are no instruction, or lie outside every
/// function, appear as `.long`.
pub fn disassemble(bytes: &[u8]) -> Result<String, LoadError> {
    let object = CodeObject::parse(bytes)?;
    Ok(fmt::from_fn(|f| state(f, &object).and_then(|()| code(f, &object))).to_string())
}

/// The same of bare instructions. Nothing says where they end, so constant data behind them may look like more.
pub fn disassemble_raw(bytes: &[u8], target: Target) -> String {
    let object = CodeObject::of_raw_code(bytes, target);
    fmt::from_fn(|f| state(f, &object).and_then(|()| code(f, &object))).to_string()
}

fn state(f: &mut Formatter<'_>, object: &CodeObject<'_>) -> fmt::Result {
    listing::heading(f, object.target, object.abi, object.xnack)?;
    for info in object.info.iter().chain(object.programs.iter().map(|(_, info)| info)) {
        listing::shader_info(f, info)?;
    }
    listing::register_comments(f, object.registers.iter().copied())?;
    for (name, stage) in &object.pal_stages {
        writeln!(
            f,
            "; stage {name:?}: entry {:?}, {} SGPRs, {} VGPRs",
            stage.entry_point, stage.sgpr_count, stage.vgpr_count
        )?;
    }
    for Kernel { entry, descriptor, metadata } in &object.kernels {
        writeln!(
            f,
            "; kernel {:?} at {entry:#x}, {} SGPRs, {} VGPRs",
            metadata.name, metadata.sgpr_count, metadata.vgpr_count
        )?;
        writeln!(
            f,
            "; bytes: {} of arguments, {} of LDS, {} of scratch for each lane",
            descriptor.kernarg_bytes, descriptor.lds_bytes, descriptor.scratch_bytes
        )?;
        listing::register_comments(
            f,
            [(registers::COMPUTE_PGM_RSRC1, descriptor.rsrc1), (registers::COMPUTE_PGM_RSRC2, descriptor.rsrc2)],
        )?;
        for (name, _) in (descriptor.properties - KernelProperties::WAVEFRONT_SIZE32).iter_names() {
            writeln!(f, "; user SGPRs: {name}")?;
        }
        for argument in &metadata.args {
            write!(
                f,
                "; argument at {}, {} bytes: {}",
                argument.offset,
                argument.size,
                argument.value_kind.escape_debug()
            )?;
            argument.name.iter().try_for_each(|name| write!(f, " {name:?}"))?;
            writeln!(f)?;
        }
    }
    for relocation in &object.relocations {
        writeln!(f, "; relocation {} at {:#x}: {:?}", relocation.kind, relocation.address, clipped(relocation.symbol))?;
    }
    Ok(())
}

/// Many symbols may share one long name, which must not make the listing grow faster than the object.
fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(1024)]
}

/// For each word, the instruction that starts there and its length.
fn instructions(object: &CodeObject<'_>, words: &[u32]) -> Vec<Option<(Inst, usize)>> {
    let index_of = |address: u64| (address.saturating_sub(object.text_address) / 4).min(words.len() as u64) as usize;
    let whole = object.functions.is_empty().then_some(0..words.len());
    let functions = object.functions.iter().map(|function| {
        index_of(function.address)..if function.size == 0 {
            words.len()
        } else {
            index_of(function.address.saturating_add(function.size))
        }
    });
    let (mut found, mut index) = (vec![None; words.len()], 0);
    for range in functions.chain(whole) {
        let target = object.target_at(object.text_address.wrapping_add(4 * range.start as u64));
        index = index.max(range.start);
        while index < range.end {
            found[index] = isa::decode(&words[index..range.end], target).ok();
            index += found[index].map_or(1, |(_, length)| length);
        }
    }
    found
}

fn code(f: &mut Formatter<'_>, object: &CodeObject<'_>) -> fmt::Result {
    let words = object.words();
    let insts = instructions(object, &words);
    let destination = |index: usize| {
        let (inst, _) = insts[index].filter(|(inst, _)| inst.opcode.has(Traits::BRANCH))?;
        (index + 1)
            .checked_add_signed(inst.modifiers.immediate as isize)
            .filter(|&to| insts.get(to).is_some_and(Option::is_some))
    };
    let mut labels: Vec<_> = (0..words.len()).filter_map(destination).collect();
    labels.sort_unstable();
    labels.dedup();

    let names_halves = insts.iter().flatten().any(|(inst, _)| inst.needs_half_syntax(object.target));
    writeln!(f, "\n\t.text")?;
    let (mut functions, mut last_line, mut index) = (object.functions.iter().peekable(), None, 0);
    while index < words.len() {
        let address = object.text_address.wrapping_add(4 * index as u64);
        while let Some(function) = functions.next_if(|function| function.address <= address) {
            let is_plain = function.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if is_plain {
                writeln!(f, "{}:", clipped(function.name))
            } else {
                writeln!(f, "{:?}:", clipped(function.name))
            }?;
        }
        let Some((inst, length)) = insts[index] else {
            let length = insts[index..].iter().take_while(|inst| inst.is_none()).count();
            listing::data(f, &words[index..index + length])?;
            index += length;
            continue;
        };
        if let Ok(label) = labels.binary_search(&index) {
            writeln!(f, ".L{label}:")?;
        }
        if let Some(line) = object.lines.at(address).filter(|&line| last_line.replace(line) != Some(line)) {
            writeln!(f, "; {line}")?;
        }
        let text = match destination(index) {
            Some(to) => format!("{} .L{}", inst.opcode.name(), labels.partition_point(|&label| label < to)),
            None => inst.display_with(object.target, names_halves).to_string(),
        };
        write!(f, "\t{text:<60} ; {address:06x}:")?;
        words[index..index + length].iter().try_for_each(|word| write!(f, " {word:08x}"))?;
        writeln!(f)?;
        index += length;
    }
    object.text[4 * words.len()..].iter().try_for_each(|byte| writeln!(f, "\t.byte {byte:#04x}"))
}
