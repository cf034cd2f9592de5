//! The declared layout of arguments: what lies in which register when a wave starts.

use gcnc_ir::{Argument, Axis};
use gcnc_machine::info::{PsInputs, UserData};
use smallvec::SmallVec;

/// What an argument holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    /// What the driver loads into user SGPRs. The hardware fills all the others.
    User(UserData),
    /// Says where a pixel wave's attributes lie, and in its top bit whether all its pixels are wholly covered.
    PrimitiveMask,
    GroupId(Axis),
    /// The number of waves in the work group, and this wave's number.
    GroupInfo,
    ScratchWaveOffset,
    /// It counts from 0 in each draw, as the instance's does.
    VertexId,
    InstanceId,
    PrimitiveId,
    LocalId(Axis),
    /// A register that is filled with nothing of use.
    Unused,
    /// How many lanes of a merged wave run each shader, and which wave of its group it is.
    WaveInfo,
    /// A primitive shader's vertices and primitives, and its group's number.
    GroupCounts,
    /// Where the group's or the wave's part of a ring starts.
    OffChipOffset,
    FactorOffset,
    EsGsOffset,
    GsVsOffset,
    AttributeOffset,
    /// What a geometry shader's messages must carry.
    GsWaveId,
    /// How many of the wave's vertices are captured, and of which stream.
    FeedbackConfig,
    /// The number of the first of those, and the words from which on that counts in a buffer.
    FeedbackIndex,
    FeedbackOffset(u8),
    /// The patch's number in the draw.
    PatchId,
    /// A control shader's patch within the group, and its invocation.
    ControlIds,
    /// The number of a patch, or of an input vertex, within its group.
    LocalPatchId,
    LocalVertexId,
    TessCoord(Axis),
    /// One of the VGPRs that say where the vertices of a primitive are.
    PrimitiveVertices(u8),
    InvocationId,
    /// One of the VGPRs that a prolog fills, counted from the first.
    Attribute(u8),
    /// One of the VGPRs of a pixel input.
    Pixel(PsInputs, u8),
}

/// The arguments of a function.
#[derive(Debug, Default)]
pub struct ArgumentLayout {
    arguments: SmallVec<[(Arg, Argument); 24]>,
    sgpr_count: u8,
    /// Whether the halves of an address are arguments of their own. No register may be part of two arguments.
    pub splits_addresses: bool,
    /// While a program is composed, the arguments that it has asked for.
    names: Option<Vec<Arg>>,
}

impl ArgumentLayout {
    /// A layout whose user SGPRs start at `first`.
    pub fn from_sgpr(first: u8) -> Self {
        Self { sgpr_count: first, ..Self::default() }
    }

    /// A layout that gives no registers yet, and only notes what is asked for.
    pub fn of_names() -> Self {
        Self { names: Some(Vec::new()), ..Self::default() }
    }

    /// The number that an argument has in such a layout.
    pub fn name(&mut self, wanted: Arg) -> Option<u8> {
        let names = self.names.as_mut()?;
        let number = names.iter().position(|&arg| arg == wanted).unwrap_or(names.len());
        names.extend((number == names.len()).then_some(wanted));
        Some(number as u8)
    }

    pub fn into_names(self) -> Vec<Arg> {
        self.names.unwrap_or_default()
    }

    /// Declares an SGPR that a merged stage has before its user SGPRs.
    pub fn declare_leading_sgpr(&mut self, arg: Arg, register: u8) {
        self.arguments.push((arg, Argument { is_per_lane: false, register, max: u32::MAX }));
    }

    pub fn find(&self, wanted: Arg) -> Option<Argument> {
        self.arguments.iter().find(|(arg, _)| *arg == wanted).map(|&(_, argument)| argument)
    }

    /// The number of the first SGPR after those declared so far.
    pub fn sgpr_count(&self) -> u8 {
        self.sgpr_count
    }

    /// Declares `dwords` SGPRs from `first` on, which is past all earlier ones.
    pub fn declare_sgprs(&mut self, arg: Arg, first: u8, dwords: u8) {
        debug_assert!(
            first >= self.sgpr_count && first.is_multiple_of(dwords.min(4)),
            "{arg:?} cannot start at s{first}"
        );
        self.arguments.push((arg, Argument { is_per_lane: false, register: first, max: u32::MAX }));
        self.sgpr_count = first + dwords;
    }

    /// Leaves the SGPRs below `register` unused.
    pub fn skip_to_sgpr(&mut self, register: u8) {
        self.sgpr_count = self.sgpr_count.max(register);
    }

    /// Declares the next SGPR, and returns its number. Those that the hardware fills follow the user SGPRs without gaps.
    pub fn declare_system_sgpr(&mut self, arg: Arg) -> u8 {
        let register = self.sgpr_count;
        self.declare_sgprs(arg, register, 1);
        register
    }

    /// Declares a VGPR whose value is at most `max`.
    pub fn declare_vgpr(&mut self, arg: Arg, register: u8, max: u32) {
        self.arguments.push((arg, Argument { is_per_lane: true, register, max }));
    }
}
