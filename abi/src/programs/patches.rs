//! Settles where a patch's inputs and outputs lie.
//!
//! A group of patches is one wave, so its invocations need no `s_barrier`. Its LDS holds the input vertices, and then
//! the outputs that invocations share. What the evaluation shader reads lies in the group's off-chip buffer, four
//! words at a time: those of all its vertices side by side, and then likewise those of its patches.

use super::Shaders;
use super::modes::settle_modes;
use super::packing::{Packing, WORD_BYTES};
use crate::error::Error;
use crate::pipeline::Pipeline;
use gcnc_ir::{Alu, Builtin, Channel, Function, IoSlot, Op, Value};
use gcnc_machine::object::stages::{Domain, Tessellator};
use gcnc_machine::target::Target;
use std::collections::BTreeMap;

/// The bytes of four words in an off-chip buffer.
pub const QUAD_BYTES: u32 = 16;

/// An off-chip buffer has 32 KiB, but half of that on Hawaii. Only a single patch may take more than half.
const OFF_CHIP_BYTES: u32 = 32 << 10;

/// What a group may take of LDS if it has more than one patch, so that others fit beside it.
const SHARED_LDS_BYTES: u32 = 16 << 10;

/// The most that LS and HS can reach of LDS where they are not merged.
const SEPARATE_LDS_BYTES: u32 = 32 << 10;

/// The places of all that a patch has.
pub struct PatchLayout {
    pub tessellator: Tessellator,
    /// Whether each invocation of the control shader runs in the lane that has made its input vertex.
    pub shares_lanes: bool,
    /// The inputs in LDS.
    pub inputs: Packing,
    /// The outputs in LDS: of each vertex, and of the patch.
    pub shared: [Packing; 2],
    /// The outputs that each invocation keeps for itself, to read them again.
    pub private: Packing,
    /// The outputs in the off-chip buffer: of each vertex, and of the patch.
    pub off_chip: [Packing; 2],
}

/// Whether a channel belongs to a whole patch.
pub fn is_of_patch(channel: Channel) -> bool {
    matches!(channel.slot, IoSlot::Patch(_) | IoSlot::OuterLevels | IoSlot::InnerLevels)
}

/// The levels that the tessellator reads, in its order.
pub fn factors(domain: Domain) -> impl Iterator<Item = Channel> + Clone {
    let (outer, inner): (&[u8], u8) = match domain {
        Domain::Isolines => (&[1, 0], 0),
        Domain::Triangles => (&[0, 1, 2], 1),
        Domain::Quads => (&[0, 1, 2, 3], 2),
    };
    let outer = outer.iter().map(|&level| IoSlot::OuterLevels.channel(level));
    outer.chain((0..inner).map(|level| IoSlot::InnerLevels.channel(level)))
}

impl PatchLayout {
    pub fn new(
        shaders: Shaders,
        pipeline: &Pipeline,
        target: Target,
        assumptions: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let tessellator = settle_modes(shaders, pipeline, assumptions)?;
        let shares_lanes = target.geometry().merges_stages
            && shaders.vertex.is_some()
            && tessellator.input_points == tessellator.output_points;
        let outputs = shaders.control.map(|shader| OutputUse::of_all(shader.entry())).unwrap_or_default();
        let is_read = |channel: &Channel, uses: &OutputUse| {
            uses.is_loaded || factors(tessellator.domain).any(|factor| factor == *channel)
        };
        let read = outputs.iter().filter(|(channel, uses)| is_read(channel, uses));
        let kept = |is_shared| read.clone().filter(move |(_, uses)| uses.is_shared() == is_shared).map(|(&it, _)| it);
        let passed: Vec<Channel> = match shaders.evaluation {
            Some(shader) => shader.entry().all_ops().filter_map(input_channel).collect(),
            None => outputs
                .keys()
                .copied()
                .filter(|it| !matches!(it.slot, IoSlot::OuterLevels | IoSlot::InnerLevels))
                .collect(),
        };
        let mut layout = Self {
            tessellator,
            shares_lanes,
            inputs: shaders.control.map(|shader| inputs_in_lds(shader.entry(), shares_lanes)).unwrap_or_default(),
            shared: [false, true].map(|wanted| kept(true).filter(|&it| is_of_patch(it) == wanted).collect()),
            private: kept(false).collect(),
            off_chip: [false, true]
                .map(|wanted| passed.iter().copied().filter(|&it| is_of_patch(it) == wanted).collect()),
        };
        layout.fill_group(target)?;
        Ok(layout)
    }

    /// Gives a group as many patches as fit. On entry it has one, so its sizes are those of a patch.
    fn fill_group(&mut self, target: Target) -> Result<(), Error> {
        let reach = if target.geometry().merges_stages { target.limits.lds_bytes } else { SEPARATE_LDS_BYTES };
        Error::check_limit("bytes of a patch's inputs and shared outputs", self.lds_bytes(), reach)?;
        Error::check_limit("bytes of a patch's outputs", self.off_chip_bytes(), OFF_CHIP_BYTES)?;
        let by_lanes = target.wave().lanes() / self.lanes();
        let by_lds = SHARED_LDS_BYTES / self.lds_bytes().max(1);
        self.tessellator.patches = by_lanes.min(by_lds).min(OFF_CHIP_BYTES / 2 / self.off_chip_bytes().max(1)).max(1);
        Ok(())
    }

    /// The lanes of a group.
    pub fn lanes(&self) -> u32 {
        self.tessellator.patches * self.tessellator.input_points.max(self.tessellator.output_points)
    }

    /// The bytes of LDS for one patch's inputs.
    pub fn input_stride(&self) -> u32 {
        self.tessellator.input_points * self.inputs.lds_stride()
    }

    /// The same for its shared outputs. Those of the patch follow those of the vertices.
    pub fn shared_stride(&self) -> u32 {
        self.tessellator.output_points * self.shared[0].lds_stride() + self.shared[1].lds_stride()
    }

    pub fn lds_bytes(&self) -> u32 {
        self.shared_start() + self.tessellator.patches * self.shared_stride()
    }

    fn shared_start(&self) -> u32 {
        (self.tessellator.patches * self.input_stride()).next_multiple_of(2 * WORD_BYTES)
    }

    /// Where a shared output of the first vertex of the first patch lies in LDS.
    pub fn shared_offset(&self, channel: Channel) -> Option<u32> {
        let before = if is_of_patch(channel) { self.shared_stride() - self.shared[1].lds_stride() } else { 0 };
        Some(
            self.shared_start()
                + before
                + WORD_BYTES * self.shared[usize::from(is_of_patch(channel))].word_of(channel)?,
        )
    }

    /// The bytes that the same four words take for all of a group's vertices, and for all its patches.
    fn off_chip_rows(&self) -> [u32; 2] {
        [self.tessellator.output_points, 1].map(|count| QUAD_BYTES * self.tessellator.patches * count)
    }

    fn off_chip_sizes(&self) -> [u32; 2] {
        [0, 1].map(|part| self.off_chip_rows()[part] * self.off_chip[part].words().div_ceil(4))
    }

    pub fn off_chip_bytes(&self) -> u32 {
        self.off_chip_sizes().iter().sum()
    }

    /// Where an output of the first vertex of the first patch lies in the off-chip buffer.
    pub fn off_chip_offset(&self, channel: Channel) -> Option<u32> {
        let part = usize::from(is_of_patch(channel));
        let (word, start) = (self.off_chip[part].word_of(channel)?, [0, self.off_chip_sizes()[0]][part]);
        Some(start + word / 4 * self.off_chip_rows()[part] + word % 4 * WORD_BYTES)
    }
}

fn input_channel(op: Op) -> Option<Channel> {
    if let Op::VertexInput(channel) | Op::Input(channel) = op { Some(channel) } else { None }
}

fn is_invocation_id(function: &Function, value: Value) -> bool {
    function.op(value) == Op::Builtin(Builtin::InvocationId)
}

/// With shared lanes, what an invocation reads only of its own vertex stays in registers.
fn inputs_in_lds(function: &Function, shares_lanes: bool) -> Packing {
    let is_own = |value| shares_lanes && is_invocation_id(function, function.operand(value, 0));
    function.instructions().filter_map(|value| input_channel(function.op(value)).filter(|_| !is_own(value))).collect()
}

/// Which invocations of a patch reach an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    /// None but the first.
    First,
    Any,
}

/// How a control shader uses one of its outputs.
#[derive(Clone, Copy, Default)]
struct OutputUse {
    is_loaded: bool,
    /// It is another invocation's, or one of the patch that the first invocation may not see stored.
    is_foreign: bool,
    is_stored_by_first_alone: bool,
    is_loaded_by_others: bool,
}

impl OutputUse {
    /// Whether an invocation may read what only another has written. The first reads the levels at the end.
    fn is_shared(self) -> bool {
        self.is_foreign || self.is_stored_by_first_alone && self.is_loaded_by_others
    }

    fn of_all(function: &Function) -> BTreeMap<Channel, Self> {
        let (mut all, mut open) = (BTreeMap::<Channel, Self>::new(), Vec::<[Reach; 2]>::new());
        let is_first = |test| {
            let operands = function.matches(test, Alu::IEq);
            operands.is_some_and(|[id, zero]| is_invocation_id(function, id) && function.constant(zero) == Some(0))
        };
        for value in function.instructions() {
            // Each open region has the reach of its first side, and of its second.
            let reach = open.last().map_or(Reach::All, |&[reach, _]| reach);
            let within = |is_first| if is_first || reach == Reach::First { Reach::First } else { Reach::Any };
            match function.op(value) {
                Op::If(_) => {
                    let test = function.operand(value, 0);
                    let is_other = function.matches(test, Alu::Not).is_some_and(|[test]| is_first(test));
                    open.push([within(is_first(test)), within(is_other)]);
                }
                Op::Block(_) | Op::Loop(_) => open.push([within(false); 2]),
                Op::Else(_) => open.last_mut().into_iter().for_each(|sides| sides.reverse()),
                Op::End(_) => _ = open.pop(),
                op @ (Op::LoadOutput(channel) | Op::StoreOutput(channel)) => {
                    let (uses, is_load) = (all.entry(channel).or_default(), op == Op::LoadOutput(channel));
                    uses.is_loaded |= is_load;
                    if is_of_patch(channel) {
                        uses.is_foreign |= !is_load && reach == Reach::Any;
                        uses.is_stored_by_first_alone |= !is_load && reach == Reach::First;
                        uses.is_loaded_by_others |= is_load && reach != Reach::First;
                    } else {
                        uses.is_foreign |= !is_invocation_id(function, function.operand(value, 0));
                    }
                }
                _ => {}
            }
        }
        all
    }
}
