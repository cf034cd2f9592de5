//! A small assembler, so that the tests need no tool.
//!
//! A line or a `;` ends an instruction, and opcodes have no `Op`. `#3` and `#0.5` are constants of `%u` and `%f`.

use spirv::*;
use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::LazyLock;

fn names<T: Debug>(from_u32: fn(u32) -> Option<T>) -> impl Iterator<Item = (String, u32)> {
    (0..7000).filter_map(move |number| Some((format!("{:?}", from_u32(number)?), number)))
}

static OPCODES: LazyLock<HashMap<String, u32>> = LazyLock::new(|| names(Op::from_u32).collect());

/// Where two kinds share a name, the later one wins.
static ENUMERANTS: LazyLock<HashMap<String, u32>> = LazyLock::new(|| {
    let kinds = names(Op::from_u32).chain(names(GlslStd450Op::from_u32)).chain(names(ExecutionModel::from_u32));
    let kinds = kinds.chain(names(ExecutionMode::from_u32)).chain(names(BuiltIn::from_u32));
    kinds.chain(names(Decoration::from_u32)).chain(names(StorageClass::from_u32)).collect()
});

#[derive(Default)]
struct Assembler {
    ids: HashMap<String, u32>,
    globals: Vec<u32>,
    functions: Vec<u32>,
    is_in_function: bool,
}

impl Assembler {
    fn operand(&mut self, token: &str, words: &mut Vec<u32>) {
        if let Some(text) = token.strip_prefix('"') {
            let mut bytes = text.trim_end_matches('"').as_bytes().to_vec();
            bytes.resize(bytes.len() / 4 * 4 + 4, 0);
            words.extend(crate::words(&bytes));
        } else if token.starts_with(['%', '#']) {
            let next = self.ids.len() as u32 + 1;
            let id = *self.ids.entry(token.to_owned()).or_insert(next);
            if let (Some(number), true) = (token.strip_prefix('#'), id == next) {
                let is_in_function = std::mem::take(&mut self.is_in_function);
                self.instruction(&format!(
                    "{token} = Constant {} {number}",
                    if number.contains('.') { "%f" } else { "%u" }
                ));
                self.is_in_function = is_in_function;
            }
            words.push(id);
        } else {
            let number = token.parse::<i64>().map(|number| number as u32).or(token.parse().map(f32::to_bits));
            words.push(number.unwrap_or_else(|_| *ENUMERANTS.get(token).expect(token)));
        }
    }

    fn instruction(&mut self, line: &str) {
        let mut tokens: Vec<&str> = line.split_whitespace().collect();
        if let [result, "=", name, ..] = tokens[..] {
            let is_untyped =
                name.starts_with("Type") || ["Label", "String", "ExtInstImport", "DecorationGroup"].contains(&name);
            tokens.drain(..2);
            tokens.insert(if is_untyped { 1 } else { 2 }, result);
        }
        let Some((&name, operands)) = tokens.split_first() else { return };
        let mut words = vec![*OPCODES.get(name).expect(name)];
        operands.iter().for_each(|token| self.operand(token, &mut words));
        words[0] |= (words.len() as u32) << 16;
        self.is_in_function |= name == "Function";
        if self.is_in_function { &mut self.functions } else { &mut self.globals }.extend(words);
        self.is_in_function &= name != "FunctionEnd";
    }
}

pub fn assemble(source: &str) -> Vec<u8> {
    let mut assembler = Assembler::default();
    source.split(['\n', ';']).for_each(|line| assembler.instruction(line));
    let header = [MAGIC_NUMBER, 0x0001_0300, 0, assembler.ids.len() as u32 + 1, 0];
    header.into_iter().chain(assembler.globals).chain(assembler.functions).flat_map(u32::to_le_bytes).collect()
}
