//! What the command line wants of a SPIR-V module and the compiler does not: its source text, the names and types
//! of its specialisation constants, and to renumber its variables. Whatever is malformed is skipped here, and left for the compiler to report.

use super::constants::{ConstantType, Declared};
use ::spirv::{Decoration, MAGIC_NUMBER, Op};
use std::collections::{BTreeMap, HashMap};

pub(super) const HEADER_WORDS: usize = 5;
const DEBUG_INFO_SET: &str = "NonSemantic.Shader.DebugInfo";
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;

pub struct SpirvModule {
    words: Vec<u32>,
    /// The new value of a decoration, by its target and its kind.
    changes: BTreeMap<(u32, u32), u32>,
}

impl SpirvModule {
    /// Anything but SPIR-V counts as an empty module.
    pub fn new(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let words = match words.clone().next() {
            Some(MAGIC_NUMBER) => words.collect(),
            Some(first) if first.swap_bytes() == MAGIC_NUMBER => words.map(u32::swap_bytes).collect(),
            _ => Vec::new(),
        };
        Self { words, changes: BTreeMap::new() }
    }

    /// The opcode and the operands of each instruction.
    pub(super) fn instructions(&self) -> impl Iterator<Item = (Op, &[u32])> {
        let mut rest = self.words.get(HEADER_WORDS..).unwrap_or_default();
        std::iter::from_fn(move || {
            let (first, operands) = rest.split_off(..(*rest.first()? >> 16) as usize)?.split_first()?;
            Some((Op::from_u32(first & 0xFFFF).unwrap_or(Op::Nop), operands))
        })
    }

    /// The instructions before the functions.
    fn declarations(&self) -> impl Iterator<Item = (Op, &[u32])> {
        self.instructions().take_while(|&(op, _)| op != Op::Function)
    }

    /// Sets or replaces a decoration that has one operand. Only [`Self::into_bytes`] shows it.
    pub(super) fn decorate(&mut self, target: u32, kind: Decoration, value: u32) {
        self.changes.insert((target, kind as u32), value);
    }

    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        // The annotations end where the types begin.
        let annotations = self.instructions().take_while(|(op, _)| !op.is_type());
        let (mut end, mut old) = (HEADER_WORDS.min(self.words.len()), Vec::new());
        for (op, operands) in annotations {
            end += 1 + operands.len();
            if let (Op::Decorate, &[target, kind, _]) = (op, operands) {
                old.push(((target, kind), end - 1));
            }
        }
        for (key, place) in old {
            self.words[place] = self.changes.remove(&key).unwrap_or(self.words[place]);
        }
        let decorate = |(&(target, kind), &value)| [4 << 16 | Op::Decorate as u32, target, kind, value];
        self.words.splice(end..end, self.changes.iter().flat_map(decorate));
        self.words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    pub(super) fn specialization_constants(&self) -> Vec<Declared> {
        let (mut ids, mut names, mut scalars, mut found) = (HashMap::new(), HashMap::new(), HashMap::new(), Vec::new());
        for declaration in self.declarations() {
            match declaration {
                (Op::Name, [target, name @ ..]) => _ = names.insert(target, name),
                (Op::Decorate, &[target, kind, id]) if kind == Decoration::SpecId as u32 => _ = ids.insert(target, id),
                (Op::TypeBool, &[result]) => _ = scalars.insert(result, ConstantType::Bool),
                (Op::TypeInt, &[result, width, 0]) => _ = scalars.insert(result, ConstantType::Unsigned(width)),
                (Op::TypeInt, &[result, width, _]) => _ = scalars.insert(result, ConstantType::Signed(width)),
                (Op::TypeFloat, &[result, width, ..]) => _ = scalars.insert(result, ConstantType::Float(width)),
                (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, [ty, result, ..]) => {
                    if let (Some(&id), Some(&scalar)) = (ids.get(result), scalars.get(ty)) {
                        found.push(Declared { id: Some(id), name: names.remove(result).map(string), scalar });
                    }
                }
                _ => {}
            }
        }
        found
    }

    /// The name and the text of each source file that the module carries.
    pub fn source_files(&self) -> Vec<(String, String)> {
        let (mut strings, mut debug_set) = (HashMap::new(), None);
        // A long text comes in pieces, which may end within a character.
        let mut files: Vec<(String, Vec<u8>)> = Vec::new();
        for declaration in self.declarations() {
            let name = |id| strings.get(id).copied().map(string).unwrap_or_default();
            let (new_file, text) = match declaration {
                (Op::String, [result, text @ ..]) => {
                    strings.insert(result, text);
                    continue;
                }
                (Op::ExtInstImport, [result, name @ ..]) if string(name).starts_with(DEBUG_INFO_SET) => {
                    debug_set = Some(result);
                    continue;
                }
                (Op::Source, [_, _, file, text @ ..]) => (Some(name(file)), Some(text)),
                (Op::SourceContinued, text) => (None, Some(text)),
                (Op::ExtInst, [_, _, set, operands @ ..]) if debug_set == Some(set) => match operands {
                    [DEBUG_SOURCE, file, text] => (Some(name(file)), strings.remove(text)),
                    [DEBUG_SOURCE_CONTINUED, text] => (None, strings.remove(text)),
                    _ => continue,
                },
                _ => continue,
            };
            files.extend(new_file.map(|name| (name, Vec::new())));
            if let Some((_, contents)) = files.last_mut() {
                contents.extend(bytes(text.unwrap_or_default()));
            }
        }
        files.into_iter().map(|(name, text)| (name, String::from_utf8_lossy(&text).into_owned())).collect()
    }
}

fn bytes(words: &[u32]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}

pub(super) fn string(words: &[u32]) -> String {
    String::from_utf8_lossy(&bytes(words).collect::<Vec<_>>()).into_owned()
}
