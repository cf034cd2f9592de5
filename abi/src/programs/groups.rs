//! Chooses how many vertices and primitives the groups of a merged geometry shader, or of a primitive shader, take.

use super::emits::{EmitLayout, STREAMS};
use super::packing::{Packing, lds_stride};
use super::{Plan, ordered_feedback};
use crate::error::Error;
use gcnc_ir::BuildError;
use gcnc_machine::object::stages::{GroupLimits, PrimitiveClass};

/// The most lanes in a group, and so the most vertices that a primitive shader exports.
const MAX_LANES: u32 = 256;

/// The vertices and the primitives of a primitive shader's group, unless something makes them fewer.
const USUAL_LANES: u32 = 128;

/// The LDS that a group takes at most if it has a choice, so that others fit beside it.
const SHARED_LDS_BYTES: u32 = 32 << 10;

/// Records in LDS are aligned to this.
const ALIGNMENT: u32 = 8;

/// The most invocations that the hardware numbers in a primitive shader.
const MAX_INVOCATIONS: u32 = 32;

/// The limits for a merged geometry shader that writes to a ring, and the most vertices that a group then has.
pub fn of_ring_geometry(layout: &EmitLayout) -> Result<(GroupLimits, u32), Error> {
    const WAVE: u32 = 64;
    const MAX_EMITTED: u32 = 32 << 10;
    let (shader, corners) = (layout.shader, layout.input_vertices);
    let emitted = shader.invocations * shader.max_vertices;
    Error::check_limit("vertices emitted for a primitive", emitted, MAX_EMITTED)?;
    let room = (SHARED_LDS_BYTES / layout.inputs.lds_stride().max(1)).min(MAX_LANES - 1);
    // Neighbouring primitives with adjacency share about half of their vertices.
    let fresh = if corners > 3 { corners / 2 } else { corners };
    let primitives = (WAVE / shader.invocations).min(MAX_EMITTED / emitted).min(room / fresh).max(1);
    let vertices = (primitives * fresh).max(corners);
    // The hardware closes a group only after a whole primitive has passed the limit.
    Ok((GroupLimits { vertices: vertices - (corners - 1), primitives }, vertices))
}

/// The size of a primitive shader's group, and the parts of its LDS: the vertices that its first shader makes, those
/// that its geometry shader emits, and what transform feedback needs.
pub struct PrimitiveGroup {
    pub limits: GroupLimits,
    pub lanes: u32,
    pub output_vertices: u32,
    pub splits_invocations: bool,
    /// What the rasterised or captured vertices make up, where the code depends on that.
    pub class: Option<PrimitiveClass>,
    /// Without a geometry shader, the outputs that are captured.
    pub captured: Packing,
    /// Whether a vertex shader passes on its primitive's number, which then follows the captured words.
    pub passes_id: bool,
    pub vertex_stride: u32,
    /// For each stream that is rasterised or captured, the first word that it has of an emitted vertex.
    pub stream_starts: [Option<u32>; STREAMS],
    pub emitted_start: u32,
    pub emitted_stride: u32,
    pub feedback_start: u32,
    pub lds_bytes: u32,
}

impl PrimitiveGroup {
    pub fn new(plan: &Plan) -> Result<Self, Error> {
        let last = plan.last_shader().ok_or(BuildError::Internal("a primitive shader has no shader"))?;
        let (facts, emits, feedback) = (plan.target.geometry(), plan.emits.as_ref(), &last.feedback);
        let has_feedback = !feedback.outputs.is_empty();
        if has_feedback && facts.feedback_counters.is_none() {
            return Err(Error::NeedsWave64("transform feedback"));
        }
        let captured: Packing =
            feedback.outputs.iter().map(|output| output.channel).filter(|_| emits.is_none()).collect();
        let passes_id = plan.pipeline.exports_primitive_id && plan.output_class().is_none();
        let vertex_stride =
            emits.map_or(lds_stride(captured.words() + u32::from(passes_id)), |it| it.inputs.lds_stride());

        let (mut stream_starts, mut words) = ([None; STREAMS], 0);
        for (stream, layout) in (0..).zip(emits.iter().flat_map(|emits| &emits.streams)) {
            if stream == 0 || super::feedback::buffers(feedback).any(|buffer| buffer.stream == stream) {
                stream_starts[usize::from(stream)] = Some(words);
                words += layout.stored.words() + 1;
            }
        }
        let emitted_stride = lds_stride(words);
        let reserved = if has_feedback { ordered_feedback::LDS_BYTES } else { 0 };
        let class = plan.output_class().or(drawn_class(plan, has_feedback, passes_id)?);
        let corners = emits.map_or(class.map_or(3, PrimitiveClass::vertices), |emits| emits.input_vertices);

        let (invocations, max_vertices) = emits.map_or((1, 1), |it| (it.shader.invocations, it.shader.max_vertices));
        Error::check_limit("vertices emitted by an invocation", max_vertices, MAX_LANES)?;
        Error::check_limit("invocations of a geometry shader", invocations, MAX_INVOCATIONS)?;
        let needs =
            |vertices: u32, emitted: u32| vertices * vertex_stride + emitted * emitted_stride + reserved + ALIGNMENT;
        let whole = invocations * max_vertices;
        let splits_invocations = whole > MAX_LANES || needs(corners, whole) > plan.target.limits.lds_bytes;
        if splits_invocations && plan.patches.is_some() && !facts.splits_invocations_after_tessellation {
            return Err(Error::NeedsWave64("so many vertices behind tessellation"));
        }
        let each = if splits_invocations { max_vertices } else { whole };
        let most = if splits_invocations { 1 } else { (MAX_LANES / each).min(USUAL_LANES) };
        let vertices_of = |primitives: u32| (primitives * corners).min(USUAL_LANES);
        let fits = |&primitives: &u32| needs(vertices_of(primitives), primitives * each) <= SHARED_LDS_BYTES;
        let primitives = (2..=most).rev().find(fits).unwrap_or(1);
        let vertices = vertices_of(primitives);

        let overshoot = if facts.overshoots_group_vertices { corners - 1 } else { 0 };
        let emitted_start = (vertices * vertex_stride).next_multiple_of(ALIGNMENT);
        let feedback_start = emitted_start + primitives * each * emitted_stride;
        let output_vertices = if emits.is_some() { primitives * each } else { vertices };
        Error::check_limit("bytes of LDS for a primitive", feedback_start + reserved, plan.target.limits.lds_bytes)?;
        Ok(Self {
            // A limit above what the primitives can have needs no room.
            limits: GroupLimits {
                vertices: (if vertices < primitives * corners { vertices - overshoot } else { vertices })
                    .max(facts.min_group_vertices),
                primitives,
            },
            lanes: vertices.max(primitives * each),
            output_vertices,
            splits_invocations,
            class,
            captured,
            passes_id,
            vertex_stride,
            stream_starts,
            emitted_start,
            emitted_stride,
            feedback_start,
            lds_bytes: feedback_start + reserved,
        })
    }
}

/// What a draw's topology makes. A vertex shader must know that to capture its primitives, and may to pass on their ids.
fn drawn_class(plan: &Plan, has_feedback: bool, passes_id: bool) -> Result<Option<PrimitiveClass>, Error> {
    let is_wanted = has_feedback || passes_id && plan.pipeline.topology.is_some();
    if !is_wanted || plan.output_class().is_some() {
        return Ok(None);
    }
    let problem =
        || Error::Options(format!("transform feedback from a vertex shader needs the topology on {}", plan.target));
    let [_, corners] = plan.pipeline.topology.and_then(|topology| topology.vertices()).ok_or_else(problem)?;
    Ok([PrimitiveClass::Points, PrimitiveClass::Lines, PrimitiveClass::Triangles]
        .into_iter()
        .nth(usize::from(corners) - 1))
}
