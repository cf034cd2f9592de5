//! The scalars of the stage's inputs and outputs, and their slots.

use super::budget::StepBudget;
use crate::error::{Result, check_limit, invalid, require, unsupported};
use crate::limits::MAX_LOCATIONS;
use crate::types::Types;
use gcnc_ir::expand::{BarycentricPlane, VertexOrder, inputs};
use gcnc_ir::types::{Decorations, Qualifiers, TypeKind};
use gcnc_ir::{Builder, Channel, Interpolation, IoSlot, SamplePoint, Type, Value, Variable};
use smallvec::{SmallVec, smallvec};
use spirv::BuiltIn;

/// Twice what the locations hold. The limit only bounds the work before those are counted.
const MAX_IO_SCALARS: usize = 8 * MAX_LOCATIONS;

/// One scalar of an input or an output.
#[derive(Clone, Copy, Debug)]
pub(super) struct IoScalar {
    pub ty: Type,
    pub source: IoSource,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum IoSource {
    /// A channel, and for 64 bits the next one too.
    Channel(Channel),
    /// A scalar of a built-in, by its position.
    Builtin(BuiltIn, u8),
}

/// One scalar of an output.
#[derive(Clone, Copy, Debug)]
pub(super) struct OutputScalar {
    pub variable: Variable,
    pub io: IoScalar,
    pub stream: u8,
    pub capture: Option<Capture>,
}

/// Where transform feedback puts a scalar.
#[derive(Clone, Copy, Debug)]
pub(super) struct Capture {
    pub buffer: u8,
    pub offset: u32,
}

/// Where an input is interpolated, if not where its decorations say.
#[derive(Clone, Copy, Debug)]
pub(super) enum InterpolationSite {
    Centroid,
    /// At the sample that the invocation shades.
    OwnSample,
    /// At this distance from the pixel's centre.
    Offset([Value; 2]),
    /// Nowhere: it is the value that this vertex wrote.
    Vertex(u8),
}

/// The inputs and outputs that have been met.
#[derive(Debug, Default)]
pub(super) struct StageInterface {
    /// Those of the inputs, and of a control shader's outputs. Other outputs' pass through here on their way to `outputs`.
    pub scalars: Vec<IoScalar>,
    pub outputs: Vec<OutputScalar>,
    /// Whether an output is invariant, which makes all arithmetic precise.
    pub is_invariant: bool,
    /// Whether an execution mode asks for transform feedback.
    pub has_feedback: bool,
    /// Whether one asks that a compute shader's quads be squares of its work group.
    pub has_square_quads: bool,
    /// For interpolation with and without perspective, if the shader asks for offsets.
    pub planes: Option<[BarycentricPlane; 2]>,
    /// Present if the shader may tell its primitive's vertices apart.
    pub vertex_order: Option<VertexOrder>,
    /// Those of the last component of the input that is being loaded.
    pub barycentrics: Option<(Interpolation, [Value; 2])>,
}

impl StageInterface {
    pub(super) fn clear(&mut self) {
        self.scalars.clear();
        self.outputs.clear();
        (self.has_square_quads, self.vertex_order) = (false, None);
        (self.is_invariant, self.has_feedback, self.planes, self.barycentrics) = (false, false, None, None);
    }

    /// Adds each scalar of a variable, and returns the first.
    pub(super) fn add_scalars(
        &mut self,
        types: &Types,
        budget: &mut StepBudget,
        ty: Type,
        decorations: Decorations,
    ) -> Result<usize> {
        let count = types.scalar_count(ty)? as usize;
        check_limit(count, MAX_IO_SCALARS, "scalars in an input or an output")?;
        let (first, mut location) = (self.scalars.len(), None);
        let mut pending: SmallVec<[(Type, Decorations); 8]> = smallvec![(ty, decorations)];
        while let Some((ty, decorations)) = pending.pop() {
            budget.spend(1)?;
            location = decorations.location.or(location);
            let (qualifiers, shape) = (decorations.qualifiers, *types.shape(ty));
            match (types.kind(ty), decorations.builtin) {
                _ if shape.scalars() == 0 => {}
                (kind, Some(number)) => {
                    let Some(builtin) = BuiltIn::from_u32(number) else { unsupported!("built-in {number}") };
                    let ty = if let &TypeKind::Array(element, _) = kind {
                        types.shape(element).scalar
                    } else {
                        shape.scalar
                    };
                    require!(ty != Type::VOID, "the built-in {builtin:?} has the wrong type");
                    let io = |position| IoScalar { ty, source: IoSource::Builtin(builtin, position as u8), qualifiers };
                    self.scalars.extend((0..shape.scalars()).map(io));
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
                    location = Some(self.add_vector(types, ty, start, decorations)?);
                }
            }
        }
        Ok(first)
    }

    /// Adds a scalar or a vector, and returns the location after it.
    fn add_vector(&mut self, types: &Types, ty: Type, location: u32, decorations: Decorations) -> Result<u32> {
        let shape = *types.shape(ty);
        require!(shape.scalar.is_number(), "an input or an output is not made of numbers");
        let (width, start) = (shape.scalar.bits().div_ceil(32), u32::from(decorations.component));
        require!(start % width == 0, "a 64-bit number starts at an odd component");
        let end = location.saturating_add((start + width * shape.scalars()).div_ceil(4));
        check_limit(end as usize, MAX_LOCATIONS, "locations")?;
        let slot = if decorations.qualifiers.contains(Qualifiers::PATCH) { IoSlot::Patch } else { IoSlot::Location };
        self.scalars.extend((0..shape.scalars()).map(|index| {
            let component = start + index * width;
            let channel = slot((location + component / 4) as u8).channel(component as u8 % 4);
            IoScalar { ty: shape.scalar, source: IoSource::Channel(channel), qualifiers: decorations.qualifiers }
        }));
        Ok(end)
    }

    /// The coordinates at which an input with these qualifiers is interpolated.
    #[inline]
    pub(super) fn barycentrics_for(
        &mut self,
        b: &mut Builder,
        qualifiers: Qualifiers,
        site: Option<InterpolationSite>,
    ) -> [Value; 2] {
        let linear = qualifiers.contains(Qualifiers::NO_PERSPECTIVE);
        let at = match (site, self.planes) {
            (Some(InterpolationSite::Offset(offset)), Some(planes)) => {
                return planes[usize::from(linear)].at(b, offset);
            }
            (Some(InterpolationSite::OwnSample), _) => SamplePoint::Sample,
            (Some(site), _) => {
                debug_assert!(matches!(site, InterpolationSite::Centroid), "the scan finds each offset");
                SamplePoint::Centroid
            }
            _ if qualifiers.contains(Qualifiers::SAMPLE) => SamplePoint::Sample,
            _ if qualifiers.contains(Qualifiers::CENTROID) => SamplePoint::Centroid,
            _ => SamplePoint::Center,
        };
        let how = Interpolation { linear, at };
        match self.barycentrics {
            Some((known_how, known)) if known_how == how => known,
            _ => self.barycentrics.insert((how, inputs::barycentrics(b, how))).1,
        }
    }
}
