//! Lists the varyings that a shader declares, so that a mismatch with another stage can be named.

use super::context::Translator;
use super::io::IoSource;
use crate::error::Result;
use crate::ids::Id;
use crate::words::RawInst;
use gcnc_ir::DeclaredVarying;
use spirv::Op;

/// Adds a variable, whose scalars are the interface's from `first` on.
pub(super) fn add(t: &mut Translator, variable: RawInst, first: usize, is_output: bool) -> Result<()> {
    let is_located = t.interface.scalars[first..].iter().any(|io| matches!(io.source, IoSource::Channel(_)));
    if t.module.interface.is_none() || !is_located {
        return Ok(());
    }
    let name = name_of(t, variable)?.unwrap_or_default();
    t.spend(name.len())?;
    let interface = t.module.interface.get_or_insert_default();
    let name = interface.add_name(&name);
    let list = if is_output { &mut interface.outputs } else { &mut interface.inputs };
    let start = list.len();
    for io in &t.interface.scalars[first..] {
        let IoSource::Channel(channel) = io.source else { continue };
        let components = if io.ty.bits() == 64 { 0b11 } else { 1 } << channel.component;
        match list[start..].last_mut() {
            Some(last) if last.slot == channel.slot && last.scalar == io.ty => last.components |= components,
            _ => list.push(DeclaredVarying { slot: channel.slot, components, scalar: io.ty, name: name.clone() }),
        }
    }
    Ok(())
}

/// A block that has no name of its own goes by that of its type.
fn name_of(t: &mut Translator, variable: RawInst) -> Result<Option<String>> {
    let name = |t: &Translator, id: Id| t.directory.annotations.name(t.words, t.ids, id);
    if let Some(own) = name(t, variable.id(1)?) {
        return Ok(Some(own));
    }
    // A type is defined after those that it is made of.
    let mut ty = variable.id(0)?;
    for &offset in t.directory.definitions.iter().rev() {
        t.spend(1)?;
        let inst = RawInst::at(t.words, offset)?;
        match inst.op {
            _ if inst.id(0)? != ty => {}
            Op::TypePointer => ty = inst.id(2)?,
            Op::TypeArray => ty = inst.id(1)?,
            Op::TypeStruct => return Ok(name(t, ty)),
            _ => break,
        }
    }
    Ok(None)
}
