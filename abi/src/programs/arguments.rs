//! The registers that each hardware stage starts with.

use crate::context::Context;
use crate::inputs::{Inputs, vertex};
use crate::layout::{Arg, ArgumentLayout};
use crate::pipeline::Pipeline;
use crate::usage::Usage;
use crate::user_data::Contents;
use gcnc_ir::{Axis, Hardware, Op, Rewritten, Value};
use gcnc_machine::info::{Abi, HardwareStage, MachineFunctionInfo, ProgramInfo, Stage, UserData};
use gcnc_machine::object::registers::{self as reg, RegisterField};
use gcnc_machine::object::stages::VertexSource;
use gcnc_machine::target::{Capabilities, Target};
use smallvec::{SmallVec, smallvec};

type Args = SmallVec<[Arg; 8]>;

/// In a merged stage, the first SGPR that the hardware fills with something of use.
const FIRST_MERGED_SGPR: u8 = 2;

/// Where every merged stage has [`Arg::WaveInfo`].
pub const WAVE_INFO_SGPR: u8 = FIRST_MERGED_SGPR + 1;

/// Which of PGM_RSRC1 and PGM_RSRC2 holds a field.
const RSRC1: usize = 0;
const RSRC2: usize = 1;

/// Consecutive VGPRs, and the field that says how many of them are filled. Without one, all are.
struct VgprRun(Args, Option<(usize, RegisterField)>);

/// The arguments that a composed program has asked for by name.
pub struct NamedArguments {
    names: Vec<Arg>,
    stage: HardwareStage,
    has_vertex_shader: bool,
    sgprs: Args,
    vgprs: SmallVec<[VgprRun; 2]>,
    /// The bits of PGM_RSRC2 that make the hardware fill those SGPRs.
    enables: u32,
}

impl NamedArguments {
    pub fn new(names: Vec<Arg>, program: &ProgramInfo, source: VertexSource, target: Target) -> Self {
        let stage = program.hardware_stage;
        let (sgprs, enables) = system_sgprs(program, source, target);
        let has_vertex_shader = program.stages.contains(&Stage::Vertex);
        Self { names, stage, has_vertex_shader, sgprs, vgprs: vgpr_runs(stage, source, target), enables }
    }

    fn used<'a>(&'a self, usage: &'a Usage) -> impl Iterator<Item = Arg> + 'a {
        usage.named_arguments.iter().map(|&number| self.names[usize::from(number)])
    }
}

fn system_sgprs(program: &ProgramInfo, source: VertexSource, target: Target) -> (Args, u32) {
    use {Arg::*, HardwareStage::*};
    let is_tessellated = source == VertexSource::Evaluation;
    let off_chip = |field: RegisterField| field.put(is_tessellated.into());
    let has_wave_offset = !target.has(Capabilities::ARCHITECTED_SCRATCH);
    match program.hardware_stage {
        Hs => (smallvec![OffChipOffset, FactorOffset], reg::OC_LDS_EN.put(1)),
        LsHs => {
            let last = if has_wave_offset { ScratchWaveOffset } else { Unused };
            (smallvec![OffChipOffset, WaveInfo, FactorOffset, last], 0)
        }
        Es if is_tessellated => (smallvec![OffChipOffset, Unused, EsGsOffset], off_chip(reg::OC_LDS_EN)),
        Es => (smallvec![EsGsOffset], 0),
        Gs => (smallvec![GsVsOffset, GsWaveId], 0),
        stage @ (EsGs | Ngg) => {
            let first = if stage == Ngg { GroupCounts } else { GsVsOffset };
            let last = if has_wave_offset { ScratchWaveOffset } else { AttributeOffset };
            (smallvec![first, WaveInfo, OffChipOffset, last], off_chip(reg::GS_OC_LDS_EN))
        }
        Vs => {
            let (has_feedback, buffers) = (!program.feedback.is_empty(), program.feedback.iter().map(|it| it.buffer));
            let mut sgprs = Args::new();
            sgprs.extend((has_feedback || is_tessellated).then_some(FeedbackConfig));
            sgprs.extend(has_feedback.then_some(FeedbackIndex));
            sgprs.extend(buffers.clone().map(FeedbackOffset).chain(is_tessellated.then_some(OffChipOffset)));
            let feedback = reg::SO_EN.put(has_feedback.into()) | reg::SO_BASE_EN.put(buffers.map(|it| 1 << it).sum());
            (sgprs, feedback | off_chip(reg::OC_LDS_EN))
        }
        _ => (Args::new(), 0),
    }
}

fn vgpr_runs(stage: HardwareStage, source: VertexSource, target: Target) -> SmallVec<[VgprRun; 2]> {
    use {Arg::*, HardwareStage::*};
    let facts = target.geometry();
    let mut of_vertex: Args = smallvec![VertexId, Unused, Unused, Unused];
    match stage {
        _ if source == VertexSource::Evaluation => {
            of_vertex = smallvec![TessCoord(Axis::X), TessCoord(Axis::Y), LocalPatchId, PatchId]
        }
        Ls | LsHs if facts.has_local_vertex_id => of_vertex[1] = LocalVertexId,
        Vs => of_vertex[2] = PrimitiveId,
        _ => {}
    }
    if source == VertexSource::Vertex {
        of_vertex[usize::from(facts.instance_id_vgpr)] = InstanceId;
    }
    let of_patch = VgprRun(smallvec![PatchId, ControlIds], None);
    let vertices = PrimitiveVertices;
    match stage {
        Hs => smallvec![of_patch],
        LsHs => smallvec![of_patch, VgprRun(of_vertex, Some((RSRC1, reg::LS_VGPR_COMP_CNT)))],
        Gs => {
            let later = (2..6).map(vertices).chain([InvocationId]);
            smallvec![VgprRun([vertices(0), vertices(1), PrimitiveId].into_iter().chain(later).collect(), None)]
        }
        EsGs | Ngg => {
            let of_primitive = match facts.packs_primitives {
                true => smallvec![vertices(0), PrimitiveId, vertices(1)],
                false => smallvec![vertices(0), vertices(1), PrimitiveId, InvocationId, vertices(2)],
            };
            smallvec![
                VgprRun(of_primitive, Some((RSRC1, reg::GS_VGPR_COMP_CNT))),
                VgprRun(of_vertex, Some((RSRC2, reg::ES_VGPR_COMP_CNT)))
            ]
        }
        _ => smallvec![VgprRun(of_vertex, Some((RSRC1, reg::VGPR_COMP_CNT)))],
    }
}

/// The largest value that a VGPR starts with.
fn max_of(arg: Arg, stage: HardwareStage) -> u32 {
    match arg {
        Arg::LocalVertexId | Arg::LocalPatchId => u8::MAX.into(),
        Arg::InvocationId if stage == HardwareStage::Gs => i8::MAX as u32,
        _ => u32::MAX,
    }
}

impl Inputs for NamedArguments {
    fn user_data(&self, usage: &Usage, pipeline: &Pipeline) -> Contents {
        // PAL writes both bases at each draw, side by side, even if the shader reads one or neither.
        let bases = [UserData::BaseVertex, UserData::BaseInstance];
        let mut contents: Contents = bases.into_iter().filter(|_| self.has_vertex_shader).collect();
        let needs_bases = pipeline.abi == Abi::AmdPal || pipeline.has_prolog;
        contents.retain(|&mut base| needs_bases || self.used(usage).any(|arg| arg == Arg::User(base)));
        contents.extend(vertex::FOR_PROLOG.into_iter().filter(|_| self.has_vertex_shader && pipeline.has_prolog));
        contents.extend(self.used(usage).filter_map(|arg| match arg {
            Arg::User(content) if !bases.contains(&content) => Some(content),
            _ => None,
        }));
        contents
    }

    fn declare(&mut self, layout: &mut ArgumentLayout, info: &mut MachineFunctionInfo, usage: &Usage, _: &Pipeline) {
        for (number, &arg) in (0..).zip(&self.sgprs) {
            match self.stage.is_merged() {
                true => layout.declare_leading_sgpr(arg, FIRST_MERGED_SGPR + number),
                false => _ = layout.declare_system_sgpr(arg),
            }
        }
        info.stage_rsrc[RSRC2] |= self.enables;
        let (mut first, has_prolog) = (0, info.shader.vertex.as_ref().is_some_and(|it| it.prolog.is_some()));
        for VgprRun(args, count) in &self.vgprs {
            // The hardware needs these to place the vertex, whether or not the shader reads them.
            let is_needed = |&arg: &Arg| {
                matches!(arg, Arg::LocalVertexId | Arg::LocalPatchId)
                    || has_prolog && arg == Arg::InstanceId
                    || self.used(usage).any(|used| used == arg)
            };
            let mut last = args.len() - 1;
            if let &Some((rsrc, field)) = count {
                let needed = args.iter().rposition(is_needed).unwrap_or(0);
                info.stage_rsrc[rsrc] |= field.put(field.max().min(needed as u32));
                last = if needed < field.max() as usize { needed } else { last };
            }
            (first..)
                .zip(&args[..=last])
                .for_each(|(vgpr, &arg)| layout.declare_vgpr(arg, vgpr, max_of(arg, self.stage)));
            info.input_vgprs = first + last as u8 + 1;
            first += args.len() as u8;
        }
        vertex::declare_attribute_vgprs(layout, info);
    }

    fn read(&self, cx: &mut Context, op: Op, value: Value) -> Option<Rewritten> {
        let Op::Hardware(Hardware::NamedArgument(number)) = op else { return None };
        let argument = match self.names[usize::from(number)] {
            Arg::User(content) => return Some(Rewritten::Replaced(cx.user_value(content, cx.builder.ty(value)))),
            arg => cx.layout.find(arg)?,
        };
        cx.builder.function_mut().set_op(value, Op::Hardware(Hardware::Argument(argument)));
        Some(Rewritten::Kept)
    }
}
