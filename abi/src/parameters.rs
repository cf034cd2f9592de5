//! Turns a kernel's parameters into the push constants that hold them.

use crate::error::Error;
use gcnc_ir::{Access, AccessFlags, Builder, Module, Op, Rewriter, Rewritten, Type, Value};
use gcnc_machine::info::{Parameter, ParameterType};

struct Loads<'a> {
    builder: &'a mut Builder,
    placed: &'a [Parameter],
}

impl Rewriter for Loads<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.builder
    }

    fn may_rewrite(&self, op: Op, _: Value) -> bool {
        matches!(op, Op::Param(_))
    }

    fn rewrite(&mut self, op: Op, value: Value) -> Rewritten {
        let Op::Param(index) = op else { return Rewritten::Kept };
        let access = Access { offset: self.placed[index as usize].offset, flags: AccessFlags::READ_ONLY };
        let (base, zero) =
            (self.builder.instruction(Op::PushConstants, Type::CONSTANT_MEMORY, &[]), self.builder.i32(0));
        Rewritten::Replaced(self.builder.load(self.builder.ty(value), base, zero, access))
    }
}

fn type_of(parameter: &gcnc_ir::Parameter) -> ParameterType {
    match parameter.ty {
        _ if parameter.is_address => ParameterType::Address,
        Type::I8 => ParameterType::I8,
        Type::I16 => ParameterType::I16,
        Type::I32 => ParameterType::I32,
        Type::I64 => ParameterType::I64,
        Type::F16 => ParameterType::F16,
        Type::F32 => ParameterType::F32,
        _ => ParameterType::F64,
    }
}

/// Replaces each parameter by a load, and returns where they all lie, used or not.
pub fn load_from_push_constants(module: &mut Module, builder: &mut Builder) -> Result<Vec<Parameter>, Error> {
    let describe =
        |(parameter, offset): (&gcnc_ir::Parameter, u32)| Parameter::new(&parameter.name, type_of(parameter), offset);
    let placed: Vec<Parameter> = module.placed_parameters().map(describe).collect();
    let Some(last) = placed.last() else { return Ok(placed) };
    module.push_constant_bytes = module.push_constant_bytes.max(last.end().next_multiple_of(4));
    builder.edit_entry(module);
    Loads { builder, placed: &placed }.rewrite_all();
    builder.finish_entry(module)?;
    Ok(placed)
}
