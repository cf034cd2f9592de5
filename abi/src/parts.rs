//! Makes the parts that hold a program's formats: the prolog of a vertex shader, and the epilog of a fragment shader.
//!
//! A part is made from its shader's info alone, which may have been stored, so that is checked first.

use crate::context::Context;
use crate::error::Error;
use crate::inputs::{Inputs, vertex::VertexInputs};
use crate::layout::{Arg, ArgumentLayout};
use crate::outputs::mask_of;
use crate::outputs::pixel::{Color, export_colors};
use crate::pipeline::Pipeline;
use crate::programs::{FIRST_LANES, WAVE_INFO_SGPR};
use crate::usage::{InputUse, Usage};
use gcnc_ir::limits::MAX_LOCATIONS;
use gcnc_ir::{Argument, Builder, Function, Hardware, IoSlot, Module, Op, Shading, Stage, Type, Value};
use gcnc_machine::info::{
    ExportFormat, INFO_REVISION, INFO_VERSION, MachineFunctionInfo, PassedVector, PixelInfo, PrologInfo, ShaderInfo,
    UserData,
};
use gcnc_machine::target::Target;

/// More registers than the hardware fills in any stage.
const MAX_KEPT_SGPRS: u8 = 48;
const MAX_KEPT_VGPRS: u8 = 16;

fn damaged(part: &str) -> Error {
    Error::Options(format!("the shader's info does not describe the registers of {part}"))
}

/// Whether the vectors follow each other from `first` on, by ascending location below `limit`.
fn are_in_order(vectors: &[PassedVector], first: u8, limit: u32) -> bool {
    let first_vgprs = (usize::from(first)..).step_by(PassedVector::VGPRS.into());
    vectors.is_sorted_by(|a, b| (a.location, a.index) < (b.location, b.index))
        && vectors.iter().zip(first_vgprs).all(|(it, vgpr)| usize::from(it.first_vgpr) == vgpr && it.location < limit)
}

fn register(cx: &mut Context, is_per_lane: bool, register: u8) -> Value {
    cx.hardware(Hardware::Argument(Argument { is_per_lane, register, max: u32::MAX }), Type::I32, &[])
}

fn hand_over(cx: &mut Context, scalars: &[Value], vectors: &[Value]) {
    let address = cx.user_address(UserData::NextPart);
    cx.hardware(Hardware::HandOver(scalars.len() as u8), Type::VOID, &[&address, scalars, vectors].concat());
}

/// Ends a fragment shader by going on to its epilog. Returns where that finds the colours.
pub(crate) fn hand_to_epilog(cx: &mut Context, colors: &[Color]) -> Vec<PassedVector> {
    let unwritten = cx.builder.undef(Type::F32);
    let words: Vec<Value> = colors.iter().flat_map(|color| color.2.map(|it| it.unwrap_or(unwritten))).collect();
    hand_over(cx, &[], &words);
    let passed = |(first_vgpr, (location, index, channels)): (u8, &Color)| {
        PassedVector::new((*location).into(), (*index).into(), first_vgpr, mask_of(channels), false)
    };
    (0..).step_by(PassedVector::VGPRS.into()).zip(colors).map(passed).collect()
}

/// A part that is about to be built.
struct Part {
    stage: Stage,
    info: MachineFunctionInfo,
    layout: ArgumentLayout,
    usage: Usage,
}

impl Part {
    fn new(stage: Stage, name: &str, shader: &ShaderInfo, pipeline: &Pipeline) -> Self {
        let mut info = MachineFunctionInfo { abi: pipeline.abi, ..MachineFunctionInfo::default() };
        (info.float_mode, info.convention.robust_access) =
            (crate::float_mode(Default::default()), pipeline.robust_access);
        let own = &mut info.shader;
        (own.version, own.revision, own.stage) = (INFO_VERSION, INFO_REVISION, crate::stage_of(stage));
        (own.entry, own.wave_size, own.workgroup_size) = (name.to_owned(), shader.wave_size, [1; 3]);
        own.is_part = true;
        Self { stage, info, layout: ArgumentLayout::default(), usage: Usage::default() }
    }

    /// Makes `out` the part whose code `fill` builds.
    fn build(
        mut self,
        (pipeline, target): (&Pipeline, Target),
        builder: &mut Builder,
        out: &mut Module,
        fill: impl FnOnce(&mut Context),
    ) -> Result<MachineFunctionInfo, Error> {
        let subgroup_size = Some(target.wave().lanes());
        *out = Module { stage: self.stage, subgroup_size, ..Module::default() };
        out.functions.resize(1, Function::default());
        builder.start(Function::default(), out.float_controls);
        builder.assume_subgroup_size(subgroup_size);
        let Self { info, layout, usage, .. } = &mut self;
        fill(&mut Context { builder, module: out, usage, pipeline, target, layout, info });
        *out.entry_mut() = builder.finish()?;
        out.entry_mut().name.clone_from(&self.info.shader.entry);
        out.entry_mut().remove_unused();
        Ok(self.info)
    }
}

/// Replaces `out` with the prolog of `shader`.
pub fn prolog(
    shader: &ShaderInfo,
    pipeline: &Pipeline,
    target: Target,
    builder: &mut Builder,
    out: &mut Module,
) -> Result<MachineFunctionInfo, Error> {
    let wanted = shader.vertex.as_ref().and_then(|vertex| vertex.prolog.as_ref());
    let wanted = wanted.ok_or_else(|| Error::Options("the shader was not compiled for a prolog".into()))?;
    let mut part = Part::new(Stage::Vertex, "prolog", shader, pipeline);
    declare_prolog(&mut part, shader, wanted).ok_or_else(|| damaged("a prolog"))?;
    let mut inputs = VertexInputs::new(&part.usage, pipeline, false)?;
    inputs.describe(&mut part.info);
    let is_merged = shader.hardware_stage().is_merged();
    part.info.convention.starts_without_lanes = is_merged;
    part.build((pipeline, target), builder, out, |cx| {
        let scalars: Vec<Value> = (0..wanted.kept_sgprs).map(|number| register(cx, false, number)).collect();
        let mut vectors: Vec<Value> = (0..wanted.kept_vgprs).map(|number| register(cx, true, number)).collect();
        let count = u32::from(PassedVector::VGPRS) * wanted.attributes.len() as u32;
        let words = cx.builder.declare(count);
        if is_merged {
            cx.begin_first_lanes(FIRST_LANES);
        }
        inputs.build_prologue(cx);
        for (number, input) in (0..).zip(&cx.usage.inputs) {
            for component in (0..PassedVector::VGPRS).filter(|component| input.components >> component & 1 != 0) {
                let word = inputs.value(cx, Op::Input(input.slot.channel(component)), Type::I32);
                let word = word.unwrap_or_else(|| cx.fail("an attribute was not fetched", Type::I32));
                cx.builder.write(words.offset(u32::from(PassedVector::VGPRS) * number + u32::from(component)), word);
            }
        }
        if is_merged {
            cx.builder.end();
        }
        vectors.extend((0..count).map(|word| cx.builder.read(words.offset(word), Type::I32)));
        hand_over(cx, &scalars, &vectors);
    })
}

/// Gives a prolog its shader's arguments. `None` if the info contradicts itself.
fn declare_prolog(Part { info, layout, usage, .. }: &mut Part, shader: &ShaderInfo, wanted: &PrologInfo) -> Option<()> {
    let PrologInfo { kept_sgprs, kept_vgprs, vertex_id_vgpr, instance_id_vgpr, ref attributes, .. } = *wanted;
    let is_sound = kept_sgprs <= MAX_KEPT_SGPRS
        && (vertex_id_vgpr.max(instance_id_vgpr) + 1..=MAX_KEPT_VGPRS).contains(&kept_vgprs)
        && are_in_order(attributes, kept_vgprs, MAX_LOCATIONS.into())
        && attributes.iter().all(|attribute| attribute.index == 0);
    is_sound.then_some(())?;
    // Each kept register is an argument by itself.
    layout.splits_addresses = true;
    let stage = shader.hardware_stage();
    if stage.is_merged() {
        layout.declare_leading_sgpr(Arg::WaveInfo, WAVE_INFO_SGPR);
    }
    for place in &shader.user_sgprs {
        let first = stage.first_user_sgpr().checked_add(place.first)?;
        (first.checked_add(shader.dwords_of(place.content))? <= kept_sgprs).then_some(())?;
        layout.declare_leading_sgpr(Arg::User(place.content), first);
    }
    layout.declare_vgpr(Arg::VertexId, vertex_id_vgpr, u32::MAX);
    layout.declare_vgpr(Arg::InstanceId, instance_id_vgpr, u32::MAX);
    (info.input_sgprs, info.input_vgprs) = (kept_sgprs, kept_vgprs);
    (info.shader.user_sgprs, info.shader.user_table) = (shader.user_sgprs.clone(), shader.user_table.clone());
    info.shader.address_high = shader.address_high;
    usage.inputs.extend(attributes.iter().map(|&PassedVector { location, components, is_integer, .. }| InputUse {
        slot: IoSlot::Location(location as u8),
        shading: Shading::Flat,
        components,
        is_integer,
    }));
    Some(())
}

/// Replaces `out` with the epilog of `shader`.
pub fn epilog(
    shader: &ShaderInfo,
    pipeline: &Pipeline,
    target: Target,
    builder: &mut Builder,
    out: &mut Module,
) -> Result<MachineFunctionInfo, Error> {
    let mut pixel: PixelInfo = shader.pixel.clone().unwrap_or_default();
    let given =
        pixel.epilog.take().ok_or_else(|| Error::Options("the shader was not compiled for an epilog".into()))?;
    if !are_in_order(&given, 0, pipeline.color_formats.len() as u32) || given.len() > pipeline.color_formats.len() {
        return Err(damaged("an epilog"));
    }
    (pixel.colors, pixel.spi_shader_col_format, pixel.cb_shader_mask) = (Vec::new(), ExportFormat::Zero as u32, 0);
    let mut part = Part::new(Stage::Fragment, "epilog", shader, pipeline);
    // The shader counts on a last export in any case, as it would after a discard.
    (part.usage.has_discards, part.info.convention.follows_part) = (true, true);
    part.info.input_vgprs = PassedVector::VGPRS * given.len() as u8;
    part.build((pipeline, target), builder, out, |cx| {
        let color = |it: &PassedVector| {
            let channel = |at: u8| (it.components >> at & 1 != 0).then(|| register(cx, true, it.first_vgpr + at));
            (it.location as u8, it.index as u8, [0, 1, 2, 3].map(channel))
        };
        let colors: Vec<Color> = given.iter().map(color).collect();
        export_colors(cx, pixel, Default::default(), &colors);
    })
}
