//! Reads a constant or a global variable at its first use.

use super::constants::{self, is_composite};
use super::context::Translator;
use super::variables;
use crate::error::Result;
use crate::ids::{Id, Meaning};
use crate::words::RawInst;
use gcnc_ir::{Builder, Type};
use spirv::Op;

/// Reads a constant or a global variable, on its first use.
#[inline(never)]
pub(super) fn read_deferred(t: &mut Translator, id: Id, offset: u32) -> Result<(Meaning, Type)> {
    let inst = RawInst::at(t.words, offset)?;
    if matches!(inst.op, Op::String | Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
        return t.ids.mismatch(id, "a value");
    }
    let user = std::mem::replace(&mut t.offset, offset);
    let ty = t.result_type(inst)?;
    let meaning = match inst.op {
        Op::Variable => variables::global(t, inst, ty)?,
        Op::Undef => constants::undefined(t, ty, Builder::declare_global)?,
        op if is_composite(op) => Meaning::Scalars(constants::composite(t, inst)?),
        Op::ConstantNull => Meaning::Scalars(constants::blank(t, ty, constants::null)?),
        _ => Meaning::Scalars(constants::scalar(t, inst, ty)?),
    };
    t.offset = user;
    t.ids.settle(id, meaning, ty)?;
    Ok((meaning, ty))
}
