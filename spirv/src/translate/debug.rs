//! Names, and places in the source.

use super::context::Translator;
use crate::error::Result;
use crate::ids::{Id, Meaning};
use crate::words::RawInst;
use gcnc_ir::{Location, LocationId, Type};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

/// `OpLine` and `OpNoLine`.
pub(super) fn line(t: &mut Translator, inst: RawInst) -> Result<()> {
    match inst.op {
        Op::Line if t.options.locations => return locate(t, inst.id(0)?, inst.word(1)?, inst.word(2)?),
        _ => t.set_location(LocationId::default()),
    }
    Ok(())
}

pub(super) fn debug_info(t: &mut Translator, inst: RawInst) -> Result<()> {
    match DebugOp::from_u32(inst.word(3)?) {
        Some(DebugOp::DebugLine) => {
            let (Meaning::Deferred(source), _) = t.ids.get(inst.id(4)?)? else {
                return t.ids.mismatch(inst.id(4)?, "a DebugSource");
            };
            let file = RawInst::at(t.words, source)?.id(4)?;
            let (line, column) = (t.constant(inst.id(5)?)?, t.constant(inst.id(7)?)?);
            locate(t, file, line, column)?;
        }
        Some(DebugOp::DebugNoLine) => t.set_location(LocationId::default()),
        _ => {}
    }
    Ok(())
}

fn locate(t: &mut Translator, file: Id, line: u32, column: u32) -> Result<()> {
    let location = Location { file: file_number(t, file)?, line, column };
    let location = if line == 0 { LocationId::default() } else { t.module.add_location(location) };
    t.set_location(location);
    Ok(())
}

/// The number of the file that an `OpString` names.
fn file_number(t: &mut Translator, id: Id) -> Result<u32> {
    let string = match t.ids.get(id)?.0 {
        Meaning::File(file) => return Ok(file),
        Meaning::Deferred(offset) => Some(RawInst::at(t.words, offset)?).filter(|inst| inst.op == Op::String),
        _ => None,
    };
    let Some(string) = string else { return t.ids.mismatch(id, "a string") };
    let file = t.module.files.len() as u32;
    t.module.files.push(string.string(1)?.0);
    t.ids.settle(id, Meaning::File(file), Type::VOID)?;
    Ok(file)
}
