//! Edits the SPIR-V that naga wrote, which is taken to be well formed.

use crate::input::spirv::HEADER_WORDS;
use spirv::{Capability, Decoration, GlslStd450Op, Op};
use std::collections::HashMap;

const ID_BOUND_WORD: usize = 3;

pub type ResultId = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    pub operands: Vec<u32>,
}

impl Instruction {
    pub fn new(op: Op, operands: impl Into<Vec<u32>>) -> Self {
        Self { op, operands: operands.into() }
    }
}

pub struct BinaryEditor {
    header: Vec<u32>,
    /// All that precedes the functions.
    pub declarations: Vec<Instruction>,
    code: Vec<Instruction>,
    new_decorations: Vec<Instruction>,
    new_capabilities: Vec<(Capability, &'static str)>,
    /// The scalar types and constants, by their instruction without the result.
    scalars: HashMap<Instruction, ResultId>,
    glsl: ResultId,
}

impl BinaryEditor {
    pub fn new(words: &[u32]) -> Self {
        let (header, mut rest) = words.split_at(HEADER_WORDS);
        let instructions = std::iter::from_fn(|| {
            let (first, operands) = rest.split_off(..(*rest.first()? >> 16) as usize)?.split_first()?;
            Some(Instruction::new(Op::from_u32(first & 0xFFFF)?, operands))
        });
        let mut declarations: Vec<_> = instructions.collect();
        let first_function = declarations.iter().position(|it| it.op == Op::Function).unwrap_or(declarations.len());
        let code = declarations.split_off(first_function);
        let types = declarations.iter().filter(|it| matches!(it.op, Op::TypeInt | Op::TypeFloat));
        let scalars = types.map(|it| (Instruction::new(it.op, &it.operands[1..]), it.operands[0])).collect();
        let import = declarations.iter().find(|it| it.op == Op::ExtInstImport);
        let glsl = import.expect("naga imports GLSL.std.450 first").operands[0];
        let (new_decorations, new_capabilities) = Default::default();
        Self { header: header.to_vec(), declarations, code, new_decorations, new_capabilities, scalars, glsl }
    }

    /// Hands each instruction of the functions to `rewrite`, which may change it, and add others before it.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&mut Self, &mut Instruction)) {
        for mut instruction in std::mem::take(&mut self.code) {
            rewrite(self, &mut instruction);
            self.code.push(instruction);
        }
    }

    pub fn add(&mut self, instruction: Instruction) {
        self.code.push(instruction);
    }

    /// Adds an instruction with a result.
    pub fn value(&mut self, op: Op, ty: ResultId, operands: &[u32]) -> ResultId {
        let result = self.new_id();
        self.add(Instruction::new(op, [&[ty, result], operands].concat()));
        result
    }

    pub fn glsl_value(&mut self, op: GlslStd450Op, ty: ResultId, operands: &[ResultId]) -> ResultId {
        self.value(Op::ExtInst, ty, &[&[self.glsl, op as u32], operands].concat())
    }

    /// The operation and the operands of an instruction of GLSL.std.450.
    pub fn as_glsl<'a>(&self, instruction: &'a Instruction) -> Option<(GlslStd450Op, &'a [ResultId])> {
        match (instruction.op, &instruction.operands[..]) {
            (Op::ExtInst, [_, _, set, op, operands @ ..]) if *set == self.glsl => {
                Some((GlslStd450Op::from_u32(*op)?, operands))
            }
            _ => None,
        }
    }

    pub fn u32_type(&mut self) -> ResultId {
        self.scalar(Instruction::new(Op::TypeInt, [32, 0]), 0)
    }

    pub fn f32_type(&mut self) -> ResultId {
        self.scalar(Instruction::new(Op::TypeFloat, [32]), 0)
    }

    pub fn u32(&mut self, value: u32) -> ResultId {
        let ty = self.u32_type();
        self.scalar(Instruction::new(Op::Constant, [ty, value]), 1)
    }

    pub fn f32(&mut self, value: f32) -> ResultId {
        let ty = self.f32_type();
        self.scalar(Instruction::new(Op::Constant, [ty, value.to_bits()]), 1)
    }

    pub fn decorate(&mut self, target: ResultId, decoration: Decoration) {
        self.new_decorations.push(Instruction::new(Op::Decorate, [target, decoration as u32]));
    }

    pub fn require(&mut self, capability: Capability, extension: &'static str) {
        if !self.new_capabilities.contains(&(capability, extension)) {
            self.new_capabilities.push((capability, extension));
        }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        // Any module has the type of its entry point's result.
        let before =
            |declarations: &[Instruction], op| declarations.iter().position(|it| it.op == op).unwrap_or_default();
        let annotations = self.declarations.iter().position(|it| matches!(it.op, Op::Decorate | Op::MemberDecorate));
        let place = annotations.unwrap_or(before(&self.declarations, Op::TypeVoid));
        self.declarations.splice(place..place, self.new_decorations);
        for (capability, extension) in self.new_capabilities {
            let name = [extension.as_bytes(), &[0; 4]].concat();
            let name: Vec<_> = name.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
            self.declarations
                .insert(before(&self.declarations, Op::ExtInstImport), Instruction::new(Op::Extension, name));
            self.declarations.insert(0, Instruction::new(Op::Capability, [capability as u32]));
        }
        let mut words = self.header;
        for Instruction { op, operands } in self.declarations.into_iter().chain(self.code) {
            words.push((operands.len() as u32 + 1) << 16 | op as u32);
            words.extend(operands);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    fn new_id(&mut self) -> ResultId {
        self.header[ID_BOUND_WORD] += 1;
        self.header[ID_BOUND_WORD] - 1
    }

    /// Finds or declares a type or a constant, whose result goes at `result_position` among the operands.
    fn scalar(&mut self, mut declaration: Instruction, result_position: usize) -> ResultId {
        if let Some(&id) = self.scalars.get(&declaration) {
            return id;
        }
        let id = self.new_id();
        self.scalars.insert(declaration.clone(), id);
        declaration.operands.insert(result_position, id);
        self.declarations.push(declaration);
        id
    }
}
