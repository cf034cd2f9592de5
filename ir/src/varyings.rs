//! What a shader declares about the values that it passes on: their types and names, and which are captured.

use crate::limits::MAX_FEEDBACK_BUFFERS;
use crate::{Channel, IoSlot, Type};
use std::ops::Range;

/// The outputs that transform feedback writes to buffers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feedback {
    /// One for each 32-bit word. The shader may leave one unwritten.
    pub outputs: Vec<FeedbackOutput>,
    /// The bytes from one vertex to the next, in each buffer.
    pub strides: [u32; MAX_FEEDBACK_BUFFERS],
    /// The stream that fills each buffer.
    pub streams: [u8; MAX_FEEDBACK_BUFFERS],
}

/// A word that transform feedback captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeedbackOutput {
    /// The output.
    pub channel: Channel,
    /// The buffer's number.
    pub buffer: u8,
    /// Its bytes from the start of a vertex, a multiple of 4.
    pub offset: u32,
}

/// The inputs and outputs at locations that the source declares, used or not. Only messages depend on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// The varyings that come in. A vertex shader's attributes are not listed.
    pub inputs: Vec<DeclaredVarying>,
    /// The varyings that go out. A fragment shader's colours are not listed.
    pub outputs: Vec<DeclaredVarying>,
    names: String,
}

/// The part of a variable that lies at one location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredVarying {
    /// An [`IoSlot::Location`] or an [`IoSlot::Patch`].
    pub slot: IoSlot,
    /// A bit for each 32-bit component that it takes.
    pub components: u8,
    /// The type of its numbers.
    pub scalar: Type,
    /// Where [`Interface::name`] finds the variable's name.
    pub name: Range<u32>,
}

impl Interface {
    /// Keeps a variable's name, for [`DeclaredVarying::name`].
    pub fn add_name(&mut self, name: &str) -> Range<u32> {
        let start = self.names.len() as u32;
        self.names.push_str(name);
        start..self.names.len() as u32
    }

    /// What the source calls one of its varyings; empty if it does not say.
    pub fn name(&self, varying: &DeclaredVarying) -> &str {
        &self.names[varying.name.start as usize..varying.name.end as usize]
    }
}
