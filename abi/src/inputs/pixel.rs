//! The inputs of a fragment shader: the VGPRs that SPI_PS_INPUT_ADDR lays out, and the attributes.

use super::stage::Inputs;
use crate::context::Context;
use crate::error::Error;
use crate::layout::{Arg, ArgumentLayout};
use crate::outputs::varying;
use crate::pipeline::Pipeline;
use crate::usage::Usage;
use crate::user_data::Contents;
use gcnc_ir::{
    Access, AccessFlags, Alu, Attribute, Axis, Builtin, Hardware, Interpolation, Modes, Module, Op, Rewritten,
    SamplePoint, Shading, Type, Value,
};
use gcnc_machine::info::{Interpolant, MachineFunctionInfo, PixelInfo, PsInputs, UserData};
use smallvec::SmallVec;

const MAX_INTERPOLANTS: u32 = 32;

/// The first bit and the width of the sample's number in ANCILLARY.
const SAMPLE_ID: [u32; 2] = [8, 4];
/// The layer starts at this bit, and is as wide as in an image's descriptor.
const LAYER_SHIFT: u32 = 16;

/// A sample's position is two floats.
const SAMPLE_POSITION_BYTES: u32 = 8;

pub struct PixelInputs {
    /// Whether the shader itself asks to run once for each sample.
    runs_per_sample: bool,
}

/// The pixel input that holds a built-in, and which of its VGPRs.
fn register_of(builtin: Builtin) -> Option<(PsInputs, u8)> {
    let weights = |Interpolation { linear, at }| match (linear, at) {
        (false, SamplePoint::Sample) => PsInputs::PERSP_SAMPLE,
        (false, SamplePoint::Center) => PsInputs::PERSP_CENTER,
        (false, SamplePoint::Centroid) => PsInputs::PERSP_CENTROID,
        (true, SamplePoint::Sample) => PsInputs::LINEAR_SAMPLE,
        (true, SamplePoint::Center) => PsInputs::LINEAR_CENTER,
        (true, SamplePoint::Centroid) => PsInputs::LINEAR_CENTROID,
    };
    Some(match builtin {
        Builtin::BarycentricI(interpolation) => (weights(interpolation), 0),
        Builtin::BarycentricJ(interpolation) => (weights(interpolation), 1),
        Builtin::PullModel(axis) => (PsInputs::PERSP_PULL_MODEL, axis as u8),
        Builtin::FragCoord(Axis::X) => (PsInputs::POS_X_FLOAT, 0),
        Builtin::FragCoord(Axis::Y) => (PsInputs::POS_Y_FLOAT, 0),
        Builtin::FragCoord(Axis::Z) => (PsInputs::POS_Z_FLOAT, 0),
        Builtin::FragW => (PsInputs::POS_W_FLOAT, 0),
        Builtin::FrontFacing => (PsInputs::FRONT_FACE, 0),
        Builtin::SampleId | Builtin::Layer => (PsInputs::ANCILLARY, 0),
        Builtin::SampleCoverage => (PsInputs::SAMPLE_COVERAGE, 0),
        _ => return None,
    })
}

/// The pixel inputs that the shader reads.
fn inputs_read(usage: &Usage) -> PsInputs {
    let for_mask = [Builtin::SampleCoverage, Builtin::SampleId].into_iter().filter(|_| usage.has(Builtin::SampleMask));
    let floats = PsInputs::POS_X_FLOAT | PsInputs::POS_Y_FLOAT;
    let inputs: PsInputs = usage.builtins().chain(for_mask).filter_map(register_of).map(|(input, _)| input).collect();
    if inputs.intersects(floats) && !usage.reads_fractions {
        (inputs - floats) | PsInputs::POS_FIXED_PT
    } else {
        inputs
    }
}

/// Gives the conversions of a fragment's x or y to integers the pixel's own, whose small range helps selection.
fn replace_by_whole_pixels(cx: &mut Context, position: Value, axis: Axis) -> Value {
    const BITS: u32 = 16;
    let both = cx.argument(Arg::Pixel(PsInputs::POS_FIXED_PT, 0), Type::I32);
    let whole = cx.bit_field(both, BITS * axis as u32, BITS);
    let conversions: SmallVec<[Value; 2]> = cx.builder.function().users(position).collect();
    conversions.into_iter().for_each(|conversion| cx.builder.function_mut().replace_all_uses_with(conversion, whole));
    cx.builder.undef(Type::F32)
}

impl PixelInputs {
    pub fn new(module: &Module, usage: &Usage) -> Result<Self, Error> {
        Error::check_limit("interpolants", usage.inputs.len() as u64, MAX_INTERPOLANTS)?;
        let runs_per_sample = module.modes.contains(Modes::PER_SAMPLE)
            || usage.has(Builtin::SampleId)
            || inputs_read(usage).intersects(PsInputs::PERSP_SAMPLE | PsInputs::LINEAR_SAMPLE);
        Ok(Self { runs_per_sample })
    }

    fn builtin(&self, cx: &mut Context, builtin: Builtin) -> Option<Value> {
        if builtin == Builtin::SampleMask {
            return self.sample_mask(cx);
        }
        let (input, register) = register_of(builtin)?;
        let given =
            cx.argument(Arg::Pixel(input, register), if builtin.ty() == Type::I32 { Type::I32 } else { Type::F32 });
        Some(match (builtin, input) {
            (Builtin::FrontFacing, _) => {
                let zero = cx.builder.f32(0.0);
                cx.builder.flt(zero, given)
            }
            (Builtin::SampleId | Builtin::Layer, _) => {
                let layer = [LAYER_SHIFT, cx.target.descriptors().image.last_layer.width];
                let [first, width] =
                    if builtin == Builtin::Layer { layer } else { SAMPLE_ID }.map(|it| cx.builder.i32(it));
                cx.builder.alu(Alu::UBfe, &[given, first, width])
            }
            (_, PsInputs::PERSP_CENTROID) => {
                or_center_if_covered(cx, given, Arg::Pixel(PsInputs::PERSP_CENTER, register))
            }
            (_, PsInputs::LINEAR_CENTROID) => {
                or_center_if_covered(cx, given, Arg::Pixel(PsInputs::LINEAR_CENTER, register))
            }
            _ => given,
        })
    }

    /// The hardware gives the whole pixel's coverage. An invocation has the first one's samples, moved up by its id.
    fn sample_mask(&self, cx: &mut Context) -> Option<Value> {
        let of_first = if self.runs_per_sample {
            cx.builder.i32(1)
        } else {
            let of_others = cx.user_word(UserData::SampleShading);
            cx.builder.not(of_others)
        };
        let (id, coverage) = (self.builtin(cx, Builtin::SampleId)?, self.builtin(cx, Builtin::SampleCoverage)?);
        let own = cx.builder.alu(Alu::Shl, &[of_first, id]);
        Some(cx.builder.and(own, coverage))
    }
}

/// If centres are enabled too, the hardware computes no centroids for a wave of whole quads, and sets the top bit of
/// PRIM_MASK instead.
fn or_center_if_covered(cx: &mut Context, centroid: Value, center: Arg) -> Value {
    if cx.layout.find(center).is_none() {
        return centroid;
    }
    let (center, mask) = (cx.argument(center, Type::F32), cx.argument(Arg::PrimitiveMask, Type::I32));
    let is_covered = cx.builder.with_i32(Alu::SLt, mask, 0);
    cx.builder.select(is_covered, center, centroid)
}

fn sample_position(cx: &mut Context, sample: Value, axis: Axis) -> Value {
    let table = cx.user_table(UserData::SamplePositions);
    let offset = cx.builder.with_i32(Alu::IMul, sample, SAMPLE_POSITION_BYTES);
    cx.builder.load(Type::F32, table, offset, Access { offset: 4 * axis as u32, flags: AccessFlags::READ_ONLY })
}

impl Inputs for PixelInputs {
    fn user_data(&self, usage: &Usage, pipeline: &Pipeline) -> Contents {
        let wanted = [
            (UserData::SamplePositions, usage.has_sample_positions),
            (UserData::NextPart, pipeline.has_epilog),
            (UserData::SampleShading, usage.has(Builtin::SampleMask) && !self.runs_per_sample),
        ];
        wanted.into_iter().filter_map(|(content, is_wanted)| is_wanted.then_some(content)).collect()
    }

    fn declare(
        &mut self,
        layout: &mut ArgumentLayout,
        info: &mut MachineFunctionInfo,
        usage: &Usage,
        pipeline: &Pipeline,
    ) {
        let primitive_mask = layout.declare_system_sgpr(Arg::PrimitiveMask);
        info.convention.primitive_mask = (!usage.inputs.is_empty()).then_some(primitive_mask);
        info.convention.has_helper_lanes = true;

        // ENA says what is filled. ADDR may have more, which only moves the later inputs up.
        let enabled = inputs_read(usage).made_safe(pipeline.forced_ps_inputs);
        let placed = enabled | pipeline.forced_ps_inputs;
        for input in enabled.iter() {
            for register in 0..input.vgprs() {
                layout.declare_vgpr(Arg::Pixel(input, register), placed.first_vgpr(input) + register, u32::MAX);
            }
        }
        (info.spi_ps_input_addr, info.spi_ps_input_ena, info.input_vgprs) = (placed, enabled, placed.vgprs());

        let mut pixel = PixelInfo::default();
        pixel.interpolants.extend(usage.inputs.iter().filter_map(|input| {
            let mut interpolant = Interpolant::new(varying(input.slot)?, input.shading != Shading::Smooth);
            interpolant.per_vertex = input.shading == Shading::PerVertex;
            Some(interpolant)
        }));
        debug_assert_eq!(pixel.interpolants.len(), usage.inputs.len(), "an input is no varying");
        pixel.per_sample = self.runs_per_sample;
        info.shader.pixel = Some(pixel);
    }

    fn read(&self, cx: &mut Context, op: Op, value: Value) -> Option<Rewritten> {
        match op {
            Op::Builtin(Builtin::FragCoord(axis @ (Axis::X | Axis::Y))) if !cx.usage.reads_fractions => {
                return Some(Rewritten::Replaced(replace_by_whole_pixels(cx, value, axis)));
            }
            Op::Builtin(builtin) => return self.builtin(cx, builtin).map(Rewritten::Replaced),
            Op::SamplePosition(axis) => {
                let sample = cx.builder.function().operand(value, 0);
                return Some(Rewritten::Replaced(sample_position(cx, sample, axis)));
            }
            _ => {}
        }
        let (channel, shading) = op.input()?;
        let attribute =
            Attribute { number: cx.usage.input_number(channel.slot, shading)? as u8, component: channel.component };
        let read = match op {
            Op::Interpolate(_) => Hardware::Interpolate(attribute),
            Op::InputAtVertex(_, vertex) => Hardware::AttributeAt(attribute, vertex),
            _ => Hardware::AttributeAt(attribute, 0),
        };
        cx.builder.function_mut().set_op(value, Op::Hardware(read));
        Some(Rewritten::Kept)
    }
}
