//! What a module declares apart from its functions.

use crate::limits::{MAX_DISTANCES, MAX_EMITTED_VERTICES, MAX_GEOMETRY_INVOCATIONS, MAX_PATCH_VERTICES};
use crate::limits::{MAX_FEEDBACK_BUFFERS, MAX_FEEDBACK_STRIDE, MAX_PARAMETERS, MAX_STREAMS, is_subgroup_size};
use crate::{Feedback, FeedbackOutput, Geometry, Modes, Module, Op, Stage, Tessellation, Type};

impl Module {
    /// The first thing that is wrong with its declarations. Unlike [`verify`](crate::verify), it is cheap.
    pub fn problem_of_declarations(&self) -> Option<&'static str> {
        let tessellates = matches!(self.stage, Stage::TessControl | Stage::TessEvaluation);
        if u32::from(self.clip_distances) + u32::from(self.cull_distances) > MAX_DISTANCES.into() {
            Some("there are more than 8 clip and cull distances")
        } else if self.subgroup_size.is_some_and(|lanes| !is_subgroup_size(lanes)) {
            Some("a subgroup has 32 or 64 lanes")
        } else if self.modes.contains(Modes::QUADS) && !self.has_whole_quads() {
            Some("only a compute shader asks for quads, and its work group must be made of whole ones")
        } else if self.stage != Stage::Compute && (!self.parameters.is_empty() || self.max_group_count.is_some()) {
            Some("only a compute shader has parameters, or a largest count of work groups")
        } else if self.parameters.iter().any(|it| !it.ty.is_number() || it.is_address && it.ty != Type::I64) {
            Some("a kernel's parameter is a number or an address")
        } else if self.parameters.len() > MAX_PARAMETERS {
            Some("a kernel has at most 8,192 parameters")
        } else if self.max_group_count.is_some_and(|counts| counts.contains(&0)) {
            Some("the largest count of work groups is at least 1 along each axis")
        } else if !tessellates && self.tessellation != Tessellation::default() {
            Some("only a tessellation shader says how patches are tessellated")
        } else if self.tessellation.output_vertices.is_some_and(|count| !(1..=MAX_PATCH_VERTICES).contains(&count)) {
            Some("a patch has from 1 to 32 control points")
        } else if self.stage != Stage::Geometry && self.geometry != Geometry::default() {
            Some("only a geometry shader says which primitives it takes and emits")
        } else if self.geometry.max_vertices > MAX_EMITTED_VERTICES {
            Some("a geometry shader emits at most 1024 vertices")
        } else if !(1..=MAX_GEOMETRY_INVOCATIONS).contains(&self.geometry.invocations) {
            Some("a geometry shader has from 1 to 127 invocations")
        } else {
            problem_of_feedback(&self.feedback, self.stage)
        }
    }

    fn has_whole_quads(&self) -> bool {
        self.stage == Stage::Compute && self.workgroup_size.into_iter().fold(1, u32::wrapping_mul) % 4 == 0
    }
}

fn problem_of_feedback(Feedback { outputs, strides, streams }: &Feedback, stage: Stage) -> Option<&'static str> {
    if outputs.is_empty() {
        return None;
    }
    if !stage.may_precede_rasterizer() {
        return Some("transform feedback captures only a vertex, tessellation evaluation or geometry shader");
    }
    if strides.iter().any(|&stride| stride % 4 != 0 || stride > MAX_FEEDBACK_STRIDE) {
        return Some("the stride of a transform feedback buffer must be a multiple of 4, and at most 2048");
    }
    if streams.iter().any(|&stream| stream >= if stage == Stage::Geometry { MAX_STREAMS } else { 1 }) {
        return Some("a geometry shader has streams 0 to 3, and any other shader has only stream 0");
    }
    let mut is_taken = [[false; MAX_FEEDBACK_STRIDE as usize / 4]; MAX_FEEDBACK_BUFFERS];
    outputs.iter().find_map(|&FeedbackOutput { channel, buffer, offset }| {
        let Some(&stride) = strides.get(usize::from(buffer)) else {
            return Some("transform feedback has buffers 0 to 3");
        };
        if !channel.is_in_range() || !Op::Output(channel).exists_in(stage) {
            Some("transform feedback captures an output that the stage does not have")
        } else if offset % 4 != 0 || offset >= stride {
            Some("the offset of a captured output must be a multiple of 4, and below its buffer's stride")
        } else if std::mem::replace(&mut is_taken[usize::from(buffer)][offset as usize / 4], true) {
            Some("two captured outputs overlap in their buffer")
        } else {
            None
        }
    })
}
