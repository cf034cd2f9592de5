//! Composes the hardware's programs from the shaders before the rasteriser.
//!
//! A program is one or two shaders with the code that carries their inputs and outputs through LDS, rings and exports.
//! It is built anew: each shader is spliced into it, and what speaks of its interface is replaced on the way. Its
//! arguments have only names until [`run`](crate::run) has seen which of them are left.
//!
//! | the pipeline has | gfx6 to gfx8 | gfx9, gfx10 | gfx11 on |
//! |---|---|---|---|
//! | tessellation | `Ls`, `Hs` | `LsHs` | `LsHs` |
//! | a geometry shader | `Es`, `Gs`, and a copy shader as `Vs` | `EsGs`, and a copy shader as `Vs` | `Ngg` |
//! | none | `Vs` | `Vs` | `Ngg` |

mod arguments;
mod composer;
mod control;
mod early_descriptors;
mod emits;
mod feedback;
mod geometry;
mod groups;
mod merge;
mod modes;
mod ordered_feedback;
mod packing;
mod patches;
mod primitive;
mod rings;
mod vertices;

pub(crate) use arguments::NamedArguments;
pub(crate) use early_descriptors::load_descriptors_early;
pub(crate) use rings::store_attributes;
pub(crate) use {arguments::WAVE_INFO_SGPR, composer::FIRST_LANES};

use crate::context::Context;
use crate::error::Error;
use crate::layout::ArgumentLayout;
use crate::pipeline::Pipeline;
use crate::usage::Usage;
use composer::Composer;
use emits::EmitLayout;
use gcnc_ir::{Builder, Builtin, Module, Op, Stage};
use gcnc_machine::info::{HardwareStage, MachineFunctionInfo, ProgramInfo};
use gcnc_machine::object::stages::{self, PrimitiveClass, VertexSource};
use gcnc_machine::target::{Capabilities, Target, WaveSize};
use gcnc_opt::Splicer;
use groups::PrimitiveGroup;
use patches::PatchLayout;
use smallvec::SmallVec;

/// The shaders before the rasteriser, linked and without dead code. Without a vertex shader there is just one, and the
/// rest of its pipeline is assumed.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Shaders<'a> {
    pub vertex: Option<&'a Module>,
    pub control: Option<&'a Module>,
    pub evaluation: Option<&'a Module>,
    pub geometry: Option<&'a Module>,
}

impl<'a> FromIterator<&'a Module> for Shaders<'a> {
    fn from_iter<T: IntoIterator<Item = &'a Module>>(modules: T) -> Self {
        let mut shaders = Self::default();
        for module in modules {
            match module.stage {
                Stage::Vertex => shaders.vertex = Some(module),
                Stage::TessControl => shaders.control = Some(module),
                Stage::TessEvaluation => shaders.evaluation = Some(module),
                Stage::Geometry => shaders.geometry = Some(module),
                Stage::Fragment | Stage::Compute => debug_assert!(false, "it does not run before the rasteriser"),
            }
        }
        shaders
    }
}

/// Whether a shader that is compiled alone needs a [`Plan`]. The others are rewritten in place.
pub fn needs_plan(module: &Module, target: Target) -> bool {
    module.stage.has_vertex_inputs()
        || module.stage == Stage::Vertex
            && (target.has(Capabilities::ATTRIBUTE_RING) || !module.feedback.outputs.is_empty())
}

/// What the programs of a pipeline agree on.
pub struct Plan<'a> {
    shaders: Shaders<'a>,
    pipeline: &'a Pipeline,
    target: Target,
    patches: Option<PatchLayout>,
    emits: Option<EmitLayout>,
    /// Present if a primitive shader feeds the rasteriser.
    group: Option<PrimitiveGroup>,
    assumptions: Vec<String>,
}

/// A program whose arguments have no registers yet.
pub struct Composed {
    pub(crate) info: MachineFunctionInfo,
    pub(crate) arguments: NamedArguments,
}

impl<'a> Plan<'a> {
    /// Lays out what passes between the shaders, for waves of the size that `target` has.
    pub fn new(shaders: Shaders<'a>, pipeline: &'a Pipeline, target: Target) -> Result<Self, Error> {
        let mut assumptions = Vec::new();
        if shaders.vertex.is_none() {
            assumptions.push("the stages beside it write all that it reads, and read all that it writes".to_owned());
        }
        let has_patches = shaders.control.or(shaders.evaluation).is_some();
        let patches = has_patches.then(|| PatchLayout::new(shaders, pipeline, target, &mut assumptions)).transpose()?;
        let emits = shaders.geometry.map(EmitLayout::new);
        let mut plan = Self { shaders, pipeline, target, patches, emits, group: None, assumptions };
        plan.check_primitives()?;
        // A geometry shader that writes to a ring has waves of 64.
        let is_wave32_geometry = shaders.geometry.is_some() && target.wave() == WaveSize::Wave32;
        if plan.last_shader().is_some() && (target.has(Capabilities::ATTRIBUTE_RING) || is_wave32_geometry) {
            plan.group = Some(PrimitiveGroup::new(&plan)?);
        }
        Ok(plan)
    }

    /// Where each program runs, in the pipeline's order.
    pub fn programs(&self) -> SmallVec<[HardwareStage; 5]> {
        use HardwareStage::*;
        let (Shaders { vertex, control, geometry, .. }, merges) = (self.shaders, self.target.geometry().merges_stages);
        let (is_whole, is_primitive) = (vertex.is_some(), self.group.is_some());
        let (has_control, has_ring) = (control.is_some(), geometry.is_some() && !is_primitive);
        let programs = [
            (Ls, has_control && !merges && is_whole),
            (if merges { LsHs } else { Hs }, has_control),
            (Es, has_ring && !merges && is_whole),
            (if merges { EsGs } else { Gs }, has_ring),
            (Ngg, is_primitive),
            (Vs, !is_primitive && (is_whole || self.shaders.evaluation.is_some())),
        ];
        programs.into_iter().filter_map(|(stage, runs)| runs.then_some(stage)).collect()
    }

    /// Replaces `out` with one of the [programs](Self::programs).
    pub fn compose(
        &self,
        stage: HardwareStage,
        builder: &mut Builder,
        splicer: &mut Splicer,
        out: &mut Module,
    ) -> Result<Composed, Error> {
        let [first, second] = self.shaders_of(stage);
        let Some(last) = second.or(first).or(self.shaders.geometry) else {
            return Err(gcnc_ir::BuildError::Internal("a program has no shader").into());
        };
        let (function, rebased) = merge::declarations([first, second], last, out)?;
        let second = rebased.as_ref().or(second);
        // Of the second shader's usage, only its stores matter here.
        let mut usage = first.map(Usage::of).unwrap_or_default();
        usage.writes_device |=
            stage == HardwareStage::Ngg && self.shaders.geometry.is_some_and(|it| Usage::of(it).writes_device);

        let mut program = ProgramInfo::default();
        program.hardware_stage = stage;
        program.stages.extend([first, second].into_iter().flatten().map(|module| crate::stage_of(module.stage)));
        program.assumptions.clone_from(&self.assumptions);
        stages::enable(&mut program.registers, self.target, stage, self.vertex_source(stage));

        builder.start(function, out.float_controls);
        builder.assume_subgroup_size(out.subgroup_size);
        builder
            .expect_values(2 * [first, second].into_iter().flatten().map(|it| it.entry().value_count()).sum::<usize>());
        let (mut info, mut layout) = (MachineFunctionInfo::default(), ArgumentLayout::of_names());
        info.shader.workgroup_size = [1; 3];
        let (pipeline, target) = (self.pipeline, self.target);
        let cx =
            Context { builder, module: last, usage: &usage, pipeline, target, layout: &mut layout, info: &mut info };
        let table_words = &mut out.table_words;
        let mut composer = Composer { cx, plan: self, splicer, table_words, program, first, second };
        match stage {
            HardwareStage::Ls | HardwareStage::Hs | HardwareStage::LsHs => control::compose(&mut composer),
            HardwareStage::Es | HardwareStage::Gs | HardwareStage::EsGs => geometry::compose(&mut composer),
            HardwareStage::Ngg => primitive::compose(&mut composer),
            _ if first.is_none() => geometry::compose_copy(&mut composer),
            _ => vertices::compose(&mut composer),
        }?;

        let mut program = composer.program;
        let attributes = info.shader.vertex.as_ref().filter(|_| target.has(Capabilities::ATTRIBUTE_RING));
        program.rings.attribute_vertex_bytes = attributes.map_or(0, |it| rings::attribute_stride(it.parameters.len()));
        stages::join(&mut program.registers);
        info.stage_rsrc = stages::rsrc(target, stage, info.shader.lds_bytes);
        info.convention.starts_without_lanes = stage.is_merged();
        let arguments = NamedArguments::new(layout.into_names(), &program, self.vertex_source(stage), target);
        info.shader.program = Some(program);
        *out.entry_mut() = builder.finish()?;
        out.entry_mut().name.clone_from(&last.entry().name);
        out.entry_mut().remove_unused();
        Ok(Composed { info, arguments })
    }

    /// What a message calls one of the programs.
    pub fn describe(&self, stage: HardwareStage) -> String {
        match self.shaders_of(stage).map(|shader| shader.map(|shader| shader.stage.name())) {
            [Some(first), Some(second)] => format!("the {first} and the {second} shader"),
            [first, second] => format!("the {} shader", first.or(second).unwrap_or("geometry shader's copy")),
        }
    }

    /// The shader that a program runs for each vertex, and the one that it runs for each patch or primitive.
    fn shaders_of(&self, stage: HardwareStage) -> [Option<&'a Module>; 2] {
        let Shaders { vertex, control, evaluation, geometry } = self.shaders;
        match stage {
            HardwareStage::Ls => [vertex, None],
            HardwareStage::Hs => [None, control],
            HardwareStage::LsHs => [vertex, control],
            HardwareStage::Gs => [None, geometry],
            HardwareStage::EsGs | HardwareStage::Ngg => [evaluation.or(vertex), geometry],
            HardwareStage::Vs if geometry.is_some() => [None, None],
            _ => [evaluation.or(vertex), None],
        }
    }

    fn vertex_source(&self, stage: HardwareStage) -> VertexSource {
        match self.shaders_of(stage) {
            [None, None] => VertexSource::Copy,
            [Some(first), _] if first.stage == Stage::TessEvaluation => VertexSource::Evaluation,
            _ => VertexSource::Vertex,
        }
    }

    /// The shader whose outputs are rasterised.
    fn last_shader(&self) -> Option<&'a Module> {
        self.shaders.geometry.or(self.shaders.evaluation).or(self.shaders.vertex)
    }

    /// What the last shader's vertices make up, if the shaders say.
    fn output_class(&self) -> Option<PrimitiveClass> {
        let tessellated = self.patches.as_ref().map(|patches| patches.tessellator.primitives);
        self.emits.as_ref().map(|emits| emits.class).or(tessellated)
    }

    /// Whether the control or the geometry shader reads its primitive's number.
    fn reads_primitive_ids(&self) -> bool {
        let shaders = [self.shaders.control, self.shaders.geometry].into_iter().flatten();
        shaders.flat_map(|shader| shader.entry().all_ops()).any(|op| op == Op::Builtin(Builtin::PrimitiveId))
    }

    /// Refuses a topology, or a tessellator, whose primitives the next stage does not take.
    fn check_primitives(&self) -> Result<(), Error> {
        let topology = self.pipeline.topology.filter(|_| self.shaders.vertex.is_some());
        if let Some(topology) = topology.filter(|topology| topology.vertices().is_none() != self.patches.is_some()) {
            let (name, has) = (topology.name(), if self.patches.is_some() { "has" } else { "lacks" });
            return Err(Error::Options(format!("the topology is {name}, but the pipeline {has} tessellation")));
        }
        let given = match &self.patches {
            Some(patches) => Some(patches.tessellator.primitives.vertices() as u8),
            None => topology.and_then(|topology| topology.vertices()).map(|[vertices, _]| vertices),
        };
        match given.zip(self.shaders.geometry.map(|shader| shader.geometry.input.vertices())) {
            Some((given, taken)) if given != taken => Err(Error::Mismatch(format!(
                "the geometry shader takes primitives of {taken} vertices, but is given ones of {given}"
            ))),
            _ => Ok(()),
        }
    }
}
