//! The stage's inputs and outputs. An input is fetched where it is loaded; outputs are variables until the end.

use super::attributes::{self, next_channel};
use super::context::Translator;
use super::io::{InterpolationSite, IoSource, OutputScalar};
use super::packing::to_words;
use super::pointer::PointerBase;
use super::{builtins, shared};
use crate::decorations::Decorated;
use crate::error::{Result, check_limit, unsupported};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::words::RawInst;
use gcnc_ir::expand::BarycentricPlane;
use gcnc_ir::types::{Qualifiers, TypeKind};
use gcnc_ir::{Alu, Channel, IoSlot, Modes, Op, Stage, Type};
use smallvec::smallvec;
use spirv::{BuiltIn, StorageClass};

/// How many colour outputs there are.
const COLOR_LOCATIONS: usize = 8;

/// Looks at the entry point's inputs and outputs, since merely listing some changes how the shader is run.
pub(super) fn declare(t: &mut Translator, variables: impl Iterator<Item = Id>) -> Result<()> {
    for variable in variables {
        let (Meaning::Deferred(offset), _) = t.ids.get(variable)? else { continue };
        let inst = RawInst::at(t.words, offset)?;
        match (inst.op, StorageClass::from_u32(inst.word(2)?)) {
            (spirv::Op::Variable, Some(StorageClass::Input | StorageClass::Output)) => {
                // One that is only listed is no reason to refuse the shader.
                let distances = (t.module.clip_distances, t.module.cull_distances);
                if let Err(cause) = t.meaning(variable) {
                    t.ids.refuse(variable, *cause, offset)?;
                    (t.module.clip_distances, t.module.cull_distances) = distances;
                }
            }
            // A variable pointer needs the layout, and may be used before any variable is.
            (spirv::Op::Variable, Some(StorageClass::Workgroup)) if points_to_block(t, inst) => {
                t.shared.is_explicit = Some(true);
            }
            _ => {}
        }
    }
    t.b.set_precise(t.interface.is_invariant);
    if t.module.stage == Stage::Fragment && t.directory.interpolates_at_offsets {
        t.interface.planes = Some([false, true].map(|linear| BarycentricPlane::new(t.b, linear)));
    }
    Ok(())
}

fn points_to_block(t: &Translator, variable: RawInst) -> bool {
    let pointer = t.result_type(variable).and_then(|ty| t.types.pointer(ty));
    pointer.is_ok_and(|(_, target)| shared::is_shared_block(t, target))
}

pub(super) fn input_variable(t: &mut Translator, ty: Type, decorated: &Decorated) -> Result<PointerBase> {
    let first = t.interface.add_scalars(t.types, &mut t.budget, ty, decorated.common)?;
    for index in first..t.interface.scalars.len() {
        let io = t.interface.scalars[index];
        let names_sample = matches!(
            io.source,
            IoSource::Builtin(
                BuiltIn::SampleId
                    | BuiltIn::SamplePosition
                    | BuiltIn::BaryCoordSmoothSampleAMD
                    | BuiltIn::BaryCoordNoPerspSampleAMD,
                _
            )
        );
        if t.module.stage == Stage::Fragment && (names_sample || io.qualifiers.contains(Qualifiers::SAMPLE)) {
            t.module.modes |= Modes::PER_SAMPLE;
        }
        builtins::count_distance(t, io.source)?;
    }
    Ok(PointerBase::Inputs(first as u32))
}

pub(super) fn output_variable(
    t: &mut Translator,
    pointer_type: Id,
    ty: Type,
    decorated: &Decorated,
) -> Result<PointerBase> {
    let start = t.interface.add_scalars(t.types, &mut t.budget, ty, decorated.common)?;
    let first = t.b.declare_global((t.interface.scalars.len() - start) as u32);
    let is_signed = t.ids.is_marked(pointer_type, Marks::SIGNED);
    // A narrow colour is widened by its sign, which is not known for the members of a struct.
    let has_narrow = t.interface.scalars[start..].iter().any(|io| matches!(io.ty, Type::I8 | Type::I16));
    if has_narrow && t.module.stage == Stage::Fragment && is_made_of_structs(t, ty) {
        unsupported!("a colour output that is a struct with 8- or 16-bit integers");
    }
    for (mut io, index) in t.interface.scalars.drain(start..).zip(0..) {
        t.interface.is_invariant |= t.module.stage == Stage::Vertex && io.qualifiers.contains(Qualifiers::INVARIANT);
        if let (Stage::Fragment, IoSource::Channel(Channel { slot, .. })) = (t.module.stage, &mut io.source) {
            match (*slot, decorated.index) {
                (IoSlot::Location(location), 0) => {
                    check_limit(usize::from(location) + 1, COLOR_LOCATIONS, "colour outputs")?
                }
                (IoSlot::Location(0), 1) => *slot = IoSlot::SecondColor,
                _ => unsupported!("dual-source blending beyond location 0"),
            }
        }
        t.interface.outputs.push(OutputScalar { variable: first.offset(index), io, is_signed });
    }
    Ok(PointerBase::Variables(first))
}

fn is_made_of_structs(t: &Translator, mut ty: Type) -> bool {
    while let TypeKind::Array(element, _) = *t.types.kind(ty) {
        ty = element;
    }
    matches!(t.types.kind(ty), TypeKind::Struct(_))
}

pub(super) fn read_inputs(t: &mut Translator, first: u32, ty: Type, site: Option<InterpolationSite>) -> Result<Span> {
    let mark = t.store.mark();
    t.interface.barycentrics = None;
    for index in first..first + t.types.shape(ty).scalars() {
        let io = t.interface.scalars[index as usize];
        let value = match io.source {
            IoSource::Channel(channel) => attributes::attribute(t, io, channel, site)?,
            IoSource::Builtin(builtin, position) => builtins::input(t, io, builtin, position, site)?,
        };
        t.store.scalars.push(value);
    }
    t.since(mark)
}

/// Sets each output that was written.
pub(super) fn write_outputs(t: &mut Translator) -> Result<()> {
    builtins::count_written_distances(t)?;
    for index in 0..t.interface.outputs.len() {
        let OutputScalar { variable, io, is_signed } = t.interface.outputs[index];
        let value = t.b.read(variable, io.ty);
        let channel = match io.source {
            _ if t.b.function().op(value) == Op::Undef => continue,
            IoSource::Channel(channel) => channel,
            IoSource::Builtin(builtin, position) => match builtins::output(t, builtin, position)? {
                Some(channel) => channel,
                None => continue,
            },
        };
        t.require_stage(Op::Output(channel))?;
        let words = match io.ty {
            Type::I32 | Type::F32 => smallvec![value],
            Type::F16 => smallvec![t.b.convert(Alu::FConvert, Type::F32, value)],
            Type::I8 | Type::I16 if is_signed => smallvec![t.b.sext(Type::I32, value)],
            _ => to_words(t.b, value),
        };
        for (word, channel) in words.into_iter().zip([channel, next_channel(channel)]) {
            t.b.instruction(Op::Output(channel), Type::VOID, &[word]);
        }
    }
    Ok(())
}
