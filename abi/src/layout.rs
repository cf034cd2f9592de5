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
    /// One of the VGPRs of a pixel input.
    Pixel(PsInputs, u8),
}

/// The arguments of a function.
#[derive(Debug, Default)]
pub struct ArgumentLayout {
    arguments: SmallVec<[(Arg, Argument); 24]>,
    sgpr_count: u8,
}

impl ArgumentLayout {
    pub fn find(&self, wanted: Arg) -> Option<Argument> {
        self.arguments.iter().find(|(arg, _)| *arg == wanted).map(|&(_, argument)| argument)
    }

    /// The number of the first SGPR after those declared so far.
    pub fn sgpr_count(&self) -> u8 {
        self.sgpr_count
    }

    /// Declares `dwords` SGPRs from `first` on, which is past all earlier ones.
    pub fn declare_sgprs(&mut self, arg: Arg, first: u8, dwords: u8) {
        debug_assert!(first >= self.sgpr_count && first.is_multiple_of(dwords), "{arg:?} cannot start at s{first}");
        self.arguments.push((arg, Argument { is_per_lane: false, register: first, max: u32::MAX }));
        self.sgpr_count = first + dwords;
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
