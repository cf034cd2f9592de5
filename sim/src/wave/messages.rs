//! What a wave has told the fixed-function units with `s_sendmsg`.

use super::LANES;
use crate::registers::draw::STREAMS;

/// A message of a geometry shader, for the lanes that were on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GeometryMessage {
    pub stream: usize,
    pub lanes: u64,
    /// Whether it emits a vertex, and whether it then ends the strip.
    pub emits: bool,
    pub cuts: bool,
}

/// The room that a primitive shader's group has for its exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allocation {
    pub vertices: usize,
    pub primitives: usize,
}

/// How far a wave is with its group's turn at the counters of transform feedback.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Turn {
    #[default]
    Ahead,
    Taken,
    Passed,
}

#[derive(Default)]
pub(crate) struct Messages {
    pub turn: Turn,
    pub geometry: Vec<GeometryMessage>,
    /// How many vertices each lane has emitted to each stream; empty before the first.
    pub emitted: Vec<[u32; STREAMS]>,
    pub is_geometry_done: bool,
    pub allocation: Option<Allocation>,
    /// The value that all tessellation factors of the group have, if it said so.
    pub common_factor: Option<f32>,
}

impl Messages {
    /// Counts a vertex, and returns how many the lane has now emitted to that stream.
    pub fn count_vertex(&mut self, lane: usize, stream: usize) -> u32 {
        self.emitted.resize(LANES, [0; STREAMS]);
        self.emitted[lane][stream] += 1;
        self.emitted[lane][stream]
    }
}

/// The id by which a geometry wave names itself in its messages. It is never 0, so M0 must have been set.
pub(crate) fn geometry_wave_id(number: u64) -> u32 {
    1 + (number % 31) as u32
}
