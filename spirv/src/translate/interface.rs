//! The stage's inputs and outputs. An input is fetched where it is loaded; outputs are variables until the end.

use super::Translator;
use super::pointers::Place;
use crate::decorations::Decorated;
use crate::error::{Result, check_limit, invalid, require, unsupported};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::limits::MAX_LOCATIONS;
use crate::words::Inst;
use gcnc_ir::expand::{BarycentricPlane, inputs};
use gcnc_ir::types::{Decorations, Qualifiers, TypeKind};
use gcnc_ir::{Alu, Channel, Interpolation, IoSlot, Modes, Op, SamplePoint, Stage, Type, Value, Variable};
use smallvec::{SmallVec, smallvec};
use spirv::{BuiltIn, StorageClass};

/// How many colour outputs there are.
const COLOR_LOCATIONS: usize = 8;

/// One scalar of an input or an output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub ty: Type,
    pub source: Source,
    qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    /// A channel, and for 64 bits the next one too.
    Channel(Channel),
    /// A scalar of a built-in, by its position.
    Builtin(BuiltIn, u8),
}

/// One scalar of an output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Output {
    pub variable: Variable,
    pub slot: Slot,
    is_signed: bool,
}

/// Where an input is interpolated, if not where its decorations say.
#[derive(Clone, Copy, Debug)]
pub(super) enum Sampling {
    Centroid,
    /// At this distance from the pixel's centre.
    Offset([Value; 2]),
    /// Nowhere: it is the value that this vertex wrote.
    Vertex(u8),
}

fn next_channel(channel: Channel) -> Channel {
    Channel { component: channel.component + 1, ..channel }
}

impl Translator<'_> {
    /// Looks at the entry point's inputs and outputs, since merely listing some changes how the shader is run.
    pub(super) fn interface(&mut self, variables: impl Iterator<Item = Id>) -> Result<()> {
        for variable in variables {
            let (Meaning::Deferred(offset), _) = self.ids.get(variable)? else { continue };
            let inst = Inst::at(self.words, offset)?;
            match (inst.op, StorageClass::from_u32(inst.word(2)?)) {
                (spirv::Op::Variable, Some(StorageClass::Input | StorageClass::Output)) => {
                    // One that is only listed is no reason to refuse the shader.
                    let distances = (self.module.clip_distances, self.module.cull_distances);
                    if let Err(cause) = self.meaning(variable) {
                        self.ids.refuse(variable, *cause, offset)?;
                        (self.module.clip_distances, self.module.cull_distances) = distances;
                    }
                }
                // A variable pointer needs the layout, and may be used before any variable is.
                (spirv::Op::Variable, Some(StorageClass::Workgroup)) if self.points_to_block(inst) => {
                    self.facts.is_shared_explicit = Some(true);
                }
                _ => {}
            }
        }
        self.b.set_precise(self.facts.is_invariant);
        if self.module.stage == Stage::Fragment && self.outline.interpolates_at_offsets {
            self.facts.planes = Some([false, true].map(|linear| BarycentricPlane::new(self.b, linear)));
        }
        Ok(())
    }

    fn points_to_block(&self, variable: Inst) -> bool {
        let pointer = self.result_type(variable).and_then(|ty| self.types.pointer(ty));
        pointer.is_ok_and(|(_, target)| self.is_shared_block(target))
    }

    pub(super) fn input_variable(&mut self, ty: Type, decorated: &Decorated) -> Result<Place> {
        let first = self.add_slots(ty, decorated.common)?;
        for index in first..self.tables.slots.len() {
            let slot = self.tables.slots[index];
            let names_sample = matches!(
                slot.source,
                Source::Builtin(
                    BuiltIn::SampleId
                        | BuiltIn::SamplePosition
                        | BuiltIn::BaryCoordSmoothSampleAMD
                        | BuiltIn::BaryCoordNoPerspSampleAMD,
                    _
                )
            );
            if self.module.stage == Stage::Fragment && (names_sample || slot.qualifiers.contains(Qualifiers::SAMPLE)) {
                self.module.modes |= Modes::PER_SAMPLE;
            }
            self.count_distance(slot.source)?;
        }
        Ok(Place::Inputs(first as u32))
    }

    pub(super) fn output_variable(&mut self, pointer_type: Id, ty: Type, decorated: &Decorated) -> Result<Place> {
        let start = self.add_slots(ty, decorated.common)?;
        let first = self.b.declare_global((self.tables.slots.len() - start) as u32);
        let is_signed = self.ids.is_marked(pointer_type, Marks::SIGNED);
        // A narrow colour is widened by its sign, which is not known for the members of a struct.
        let has_narrow = self.tables.slots[start..].iter().any(|slot| matches!(slot.ty, Type::I8 | Type::I16));
        if has_narrow && self.module.stage == Stage::Fragment && self.is_made_of_structs(ty) {
            unsupported!("a colour output that is a struct with 8- or 16-bit integers");
        }
        for (mut slot, index) in self.tables.slots.drain(start..).zip(0..) {
            self.facts.is_invariant |=
                self.module.stage == Stage::Vertex && slot.qualifiers.contains(Qualifiers::INVARIANT);
            if let (Stage::Fragment, Source::Channel(Channel { slot: io_slot, .. })) =
                (self.module.stage, &mut slot.source)
            {
                match (*io_slot, decorated.index) {
                    (IoSlot::Location(location), 0) => {
                        check_limit(usize::from(location) + 1, COLOR_LOCATIONS, "colour outputs")?
                    }
                    (IoSlot::Location(0), 1) => *io_slot = IoSlot::SecondColor,
                    _ => unsupported!("dual-source blending beyond location 0"),
                }
            }
            self.tables.outputs.push(Output { variable: first.offset(index), slot, is_signed });
        }
        Ok(Place::Variables(first))
    }

    fn is_made_of_structs(&self, mut ty: Type) -> bool {
        while let TypeKind::Array(element, _) = *self.types.kind(ty) {
            ty = element;
        }
        matches!(self.types.kind(ty), TypeKind::Struct(_))
    }

    /// Adds a slot for each scalar of a variable, and returns the first.
    fn add_slots(&mut self, ty: Type, decorations: Decorations) -> Result<usize> {
        let count = self.types.scalar_count(ty)? as usize;
        check_limit(count, 8 * MAX_LOCATIONS, "scalars in an input or an output")?;
        let (first, mut location) = (self.tables.slots.len(), None);
        let mut pending: SmallVec<[(Type, Decorations); 8]> = smallvec![(ty, decorations)];
        while let Some((ty, decorations)) = pending.pop() {
            self.spend(1)?;
            location = decorations.location.or(location);
            let (qualifiers, shape) = (decorations.qualifiers, *self.types.shape(ty));
            match (self.types.kind(ty), decorations.builtin) {
                _ if shape.scalars() == 0 => {}
                (kind, Some(number)) => {
                    let Some(builtin) = BuiltIn::from_u32(number) else { unsupported!("built-in {number}") };
                    let ty = if let &TypeKind::Array(element, _) = kind {
                        self.types.shape(element).scalar
                    } else {
                        shape.scalar
                    };
                    require!(ty != Type::VOID, "the built-in {builtin:?} has the wrong type");
                    let slot = |position| Slot { ty, source: Source::Builtin(builtin, position as u8), qualifiers };
                    self.tables.slots.extend((0..shape.scalars()).map(slot));
                }
                (&TypeKind::Array(element, count) | &TypeKind::Matrix(element, count), _) => {
                    pending.extend((0..count).map(|_| (element, Decorations { location: None, ..decorations })));
                }
                (TypeKind::Struct(members), _) => pending.extend(members.iter().rev().map(|member| {
                    (
                        member.ty,
                        Decorations { qualifiers: qualifiers | member.decorations.qualifiers, ..member.decorations },
                    )
                })),
                _ => {
                    let Some(start) = location else { invalid!("an input or an output has no Location") };
                    location = Some(self.add_vector_slots(ty, start, decorations)?);
                }
            }
        }
        Ok(first)
    }

    /// Adds the slots of a scalar or a vector, and returns the location after it.
    fn add_vector_slots(&mut self, ty: Type, location: u32, decorations: Decorations) -> Result<u32> {
        let shape = *self.types.shape(ty);
        require!(shape.scalar.is_number(), "an input or an output is not made of numbers");
        let (width, start) = (shape.scalar.bits().div_ceil(32), u32::from(decorations.component));
        require!(start % width == 0, "a 64-bit number starts at an odd component");
        let end = location.saturating_add((start + width * shape.scalars()).div_ceil(4));
        check_limit(end as usize, MAX_LOCATIONS, "locations")?;
        self.tables.slots.extend((0..shape.scalars()).map(|index| {
            let component = start + index * width;
            let channel = IoSlot::Location((location + component / 4) as u8).channel(component as u8 % 4);
            Slot { ty: shape.scalar, source: Source::Channel(channel), qualifiers: decorations.qualifiers }
        }));
        Ok(end)
    }

    pub(super) fn read_inputs(&mut self, first: u32, ty: Type, sampling: Option<Sampling>) -> Result<Span> {
        let mark = self.mark();
        self.facts.barycentrics = None;
        for index in first..first + self.types.shape(ty).scalars() {
            let slot = self.tables.slots[index as usize];
            let value = match slot.source {
                Source::Channel(channel) => self.attribute(slot, channel, sampling)?,
                Source::Builtin(builtin, position) => self.builtin_input(slot, builtin, position, sampling)?,
            };
            self.tables.scalars.push(value);
        }
        self.since(mark)
    }

    /// A number of less than 32 bits arrives as one of 32.
    pub(super) fn attribute(&mut self, slot: Slot, channel: Channel, sampling: Option<Sampling>) -> Result<Value> {
        let input = |channel| match sampling {
            Some(Sampling::Vertex(vertex)) => Op::InputAtVertex(channel, vertex),
            _ => Op::Input(channel),
        };
        self.require_stage(input(channel))?;
        let b = &mut *self.b;
        if slot.ty.bits() == 64 {
            let halves = [channel, next_channel(channel)].map(|half| b.instruction(input(half), Type::I32, &[]));
            let bits = b.alu(Alu::Pack, &halves);
            return Ok(b.bitcast(slot.ty, bits));
        }
        if !slot.ty.is_float() {
            let word = b.instruction(input(channel), Type::I32, &[]);
            return Ok(b.zext(slot.ty, word));
        }
        let has = |qualifier| slot.qualifiers.contains(qualifier);
        let word =
            if self.module.stage != Stage::Fragment || has(Qualifiers::FLAT) || input(channel) != Op::Input(channel) {
                b.instruction(input(channel), Type::F32, &[])
            } else {
                let linear = has(Qualifiers::NO_PERSPECTIVE);
                let mut at = |at| match self.facts.barycentrics {
                    Some((how, known)) if how == (Interpolation { linear, at }) => known,
                    _ => {
                        let how = Interpolation { linear, at };
                        self.facts.barycentrics.insert((how, inputs::barycentrics(b, how))).1
                    }
                };
                let barycentrics = match (sampling, self.facts.planes) {
                    (Some(Sampling::Offset(offset)), Some(planes)) => planes[usize::from(linear)].at(b, offset),
                    (Some(_), _) => at(SamplePoint::Centroid),
                    _ if has(Qualifiers::SAMPLE) => at(SamplePoint::Sample),
                    _ if has(Qualifiers::CENTROID) => at(SamplePoint::Centroid),
                    _ => at(SamplePoint::Center),
                };
                b.interpolate(channel, barycentrics)
            };
        Ok(if slot.ty == Type::F32 { word } else { b.convert(Alu::FConvert, slot.ty, word) })
    }

    /// Sets each output that was written.
    pub(super) fn write_outputs(&mut self) -> Result<()> {
        self.count_written_distances()?;
        for index in 0..self.tables.outputs.len() {
            let Output { variable, slot, is_signed } = self.tables.outputs[index];
            let value = self.b.read(variable, slot.ty);
            let channel = match slot.source {
                _ if self.b.function().op(value) == Op::Undef => continue,
                Source::Channel(channel) => channel,
                Source::Builtin(builtin, position) => match self.builtin_output(builtin, position)? {
                    Some(channel) => channel,
                    None => continue,
                },
            };
            self.require_stage(Op::Output(channel))?;
            let words = match slot.ty {
                Type::I32 | Type::F32 => smallvec![value],
                Type::F16 => smallvec![self.b.convert(Alu::FConvert, Type::F32, value)],
                Type::I8 | Type::I16 if is_signed => smallvec![self.b.sext(Type::I32, value)],
                _ => super::memory::to_words(self.b, value),
            };
            for (word, channel) in words.into_iter().zip([channel, next_channel(channel)]) {
                self.b.instruction(Op::Output(channel), Type::VOID, &[word]);
            }
        }
        Ok(())
    }
}
