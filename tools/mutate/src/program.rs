//! A shader's object, decoded, and the same object without one instruction.

use crate::kind::NO_WAIT_EXP;
use crate::{Error, Kind};
use gcnc_machine::info::Stage;
use gcnc_machine::isa::{Inst, Opcode, Traits, decode};
use gcnc_machine::object::CodeObject;
use gcnc_machine::target::Target;
use std::ops::Range;

const WORD_BYTES: usize = size_of::<u32>();

/// An object that gcnc made. Instructions are named by their index.
#[derive(Debug)]
pub(crate) struct Program {
    pub name: String,
    pub stage: Stage,
    pub target: Target,
    pub object: Vec<u8>,
    pub insts: Vec<Inst>,
    /// The word at which each instruction starts, and then where the last one ends.
    starts: Vec<usize>,
    /// Where the instructions lie in `object`. Constant data follows.
    code: Range<usize>,
    text_address: u64,
}

impl Program {
    pub fn new(name: String, object: Vec<u8>) -> Result<Self, Error> {
        let (parsed, error) = (CodeObject::parse(&object)?, |problem| Error::Code { shader: name.clone(), problem });
        let (Some(info), [function]) = (&parsed.info, &parsed.functions[..]) else {
            return Err(error("the object is not one function of gcnc's"));
        };
        let (words, target) = (parsed.words(), parsed.target);
        let (mut insts, mut starts, mut word) = (Vec::new(), vec![0], 0);
        while word * WORD_BYTES < function.size as usize {
            let (inst, length) = decode(&words[word..], target).map_err(|_| error("a word is no instruction"))?;
            word += length;
            insts.push(inst);
            starts.push(word);
        }
        if insts.iter().filter(|inst| inst.opcode == Opcode::s_getpc_b64).count() > 1 {
            return Err(error("the code reads its own address twice"));
        }
        let text_offset = parsed.text.as_ptr().addr() - object.as_ptr().addr();
        let (code, stage, text_address) =
            (text_offset..text_offset + word * WORD_BYTES, info.stage, parsed.text_address);
        Ok(Self { name, stage, target, object, insts, starts, code, text_address })
    }

    /// As a listing has it.
    pub fn address(&self, index: usize) -> u64 {
        self.text_address + (self.starts[index] * WORD_BYTES) as u64
    }

    pub fn text(&self, index: usize) -> String {
        self.insts[index].display(self.target).to_string()
    }

    /// Where the instruction goes, if it is a branch.
    pub fn destination(&self, index: usize) -> Option<usize> {
        let inst = Some(&self.insts[index]).filter(|inst| inst.opcode.has(Traits::BRANCH))?;
        self.starts.binary_search(&self.starts[index + 1].checked_add_signed(inst.modifiers.immediate as isize)?).ok()
    }

    /// The instructions that may run next.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let falls_through = !matches!(self.insts[index].opcode, Opcode::s_branch | Opcode::s_endpgm);
        self.destination(index).into_iter().chain(falls_through.then_some(index + 1))
    }

    /// Each instruction that can be dropped.
    pub fn candidates(&self) -> impl Iterator<Item = (usize, Kind)> {
        self.insts.iter().enumerate().filter_map(|(index, inst)| Some((index, Kind::of(inst, self.target)?)))
    }

    /// The object without an instruction that is no branch.
    ///
    /// The code closes up, since anything in the gap would be a wait state. Padding keeps its size, at the end that
    /// leaves `s_getpc_b64` as far from the constant data as it was.
    pub fn without(&self, dropped: usize) -> Vec<u8> {
        if Kind::of(&self.insts[dropped], self.target) == Some(Kind::InterpolationWait) {
            return self.without_own_wait(dropped);
        }
        let gap = self.starts[dropped + 1] - self.starts[dropped];
        let start = |index: usize| (self.starts[index] - if index > dropped { gap } else { 0 }) as i32;
        let (mut words, mut padding) = (Vec::new(), Vec::new());
        for (index, mut inst) in self.insts.iter().copied().enumerate().filter(|&(index, _)| index != dropped) {
            if let Some(to) = self.destination(index) {
                inst.modifiers.immediate = start(to) - start(index + 1);
                inst.encode(self.target, &mut words);
            } else {
                let bytes = &self.object[self.code.clone()][self.starts[index] * WORD_BYTES..];
                let length = self.starts[index + 1] - self.starts[index];
                words.extend(bytes.as_chunks().0[..length].iter().copied().map(u32::from_le_bytes));
            }
        }
        (0..gap).for_each(|_| Inst::new(Opcode::s_nop, &[], &[]).encode(self.target, &mut padding));
        let reads_address_later = self.insts[dropped..].iter().any(|inst| inst.opcode == Opcode::s_getpc_b64);
        let words = if reads_address_later { [padding, words] } else { [words, padding] };
        let mut object = self.object.clone();
        object.splice(self.code.clone(), words.into_iter().flatten().flat_map(u32::to_le_bytes));
        object
    }

    fn without_own_wait(&self, index: usize) -> Vec<u8> {
        let (mut inst, mut words, mut object) = (self.insts[index], Vec::new(), self.object.clone());
        inst.modifiers.immediate = NO_WAIT_EXP;
        inst.encode(self.target, &mut words);
        let [start, end] = [index, index + 1].map(|index| self.code.start + self.starts[index] * WORD_BYTES);
        object.splice(start..end, words.into_iter().flat_map(u32::to_le_bytes));
        object
    }
}
