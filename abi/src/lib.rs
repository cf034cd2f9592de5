//! Turns a shader for an API stage into a function for a hardware stage, from IR to IR.
//!
//! Built-ins become arithmetic on *arguments*, the registers that are filled when a wave starts. Resources and push
//! constants become loads from tables, vertex attributes typed loads, and outputs exports. What lies in which register
//! is declared first, in an argument layout, which is also what the driver is told. Afterwards the function has no trace
//! of its stage: selection needs only the [`MachineFunctionInfo`] that comes with it.
//!
//! Tessellation, geometry and primitive shaders are first [composed](Plan) into the hardware's programs.
//!
//! Needs one function without dead code, since all that it names takes a register or a place in a table. Costs one
//! scan and one walk.

mod caller;
mod context;
mod error;
mod inputs;
mod kinds;
mod layout;
mod outputs;
mod parameters;
mod parts;
mod pipeline;
mod programs;
mod resources;
mod sets;
mod usage;
mod user_data;

pub use caller::{DescriptorPlace, ImmutableSamplers, Layout};
pub use error::Error;
pub use kinds::check_resource_kinds;
pub use parts::{epilog, prolog};
pub use pipeline::Pipeline;
pub use programs::{Composed, Plan, Shaders, needs_plan};

use context::Context;
use gcnc_ir::{
    BuildError, Builder, Builtin, Channel, FloatControls, Hardware, LocationId, Module, Op, Rewriter, Rewritten, Stage,
    Type, Value,
};
use gcnc_machine::info::{self, Abi, HardwareStage, INFO_REVISION, INFO_VERSION, MachineFunctionInfo, UserData};
use gcnc_machine::target::{Capabilities, Target};
use inputs::{
    Inputs,
    compute::{ComputeInputs, MAX_LANES_IN_GROUP},
    pixel::PixelInputs,
    vertex::VertexInputs,
};
use layout::ArgumentLayout;
use outputs::{Outputs, WrittenSlots};
use resources::Resources;
use smallvec::SmallVec;
use usage::Usage;
use user_data::Needs;

const MAX_PUSH_CONSTANT_BYTES: u32 = 65_536;

/// Rewrites the entry point of `module`, which is a shader or has just been `composed`. With `spills`, it gets scratch even
/// if no array needs any.
pub fn run(
    module: &mut Module,
    composed: Option<Composed>,
    builder: &mut Builder,
    pipeline: &Pipeline,
    target: Target,
    spills: bool,
) -> Result<MachineFunctionInfo, Error> {
    let parameters = parameters::load_from_push_constants(module, builder)?;
    let mut usage = Usage::of(module);
    let (mut info, mut named) = composed.map_or_else(Default::default, |it| (it.info, Some(it.arguments)));
    (info.shader.parameters, info.shader.max_group_count) = (parameters, module.max_group_count);
    describe(&mut info, module, &usage, pipeline, target)?;
    // A stage is a way to get inputs and a way to hand on outputs. All that differs between stages is behind these two.
    let (mut vertex, mut pixel, mut compute);
    let (inputs, outputs): (&mut dyn Inputs, Option<Outputs>) = match (&mut named, module.stage) {
        (Some(named), _) => (named, None),
        (None, Stage::Vertex) => {
            vertex = VertexInputs::new(&usage, pipeline, pipeline.has_prolog)?;
            (&mut vertex, Some(outputs::vertex::export))
        }
        (None, Stage::Fragment) => {
            pixel = PixelInputs::new(module, &usage)?;
            (&mut pixel, Some(outputs::pixel::export))
        }
        (None, Stage::Compute) => {
            compute = ComputeInputs { target };
            (&mut compute, None)
        }
        (None, _) => return Err(BuildError::Internal("the shader was not composed into a program").into()),
    };

    let placed = sets::place_descriptors(module, &mut usage, pipeline, &mut info.shader)?;
    info.convention.may_spill = spills || info.shader.scratch_bytes > 0;
    let has_scratch = info.convention.may_spill && !target.has(Capabilities::ARCHITECTED_SCRATCH);
    let mut layout = ArgumentLayout::from_sgpr(info.shader.hardware_stage().first_user_sgpr());
    let mut for_inputs = inputs.user_data(&usage, pipeline);
    if usage.has(Builtin::ViewIndex) && !for_inputs.contains(&UserData::ViewIndex) {
        for_inputs.push(UserData::ViewIndex);
    }
    layout.splits_addresses = info.shader.bindings.iter().any(|binding| binding.inline_bytes.is_some());
    let needs = Needs { usage: &usage, placed: &placed, for_inputs, has_scratch };
    user_data::declare(&mut layout, &mut info, needs, &pipeline.layout, target)?;
    inputs.declare(&mut layout, &mut info, &usage, pipeline);
    if has_scratch {
        info.convention.scratch = Some(user_data::declare_scratch(&mut layout, &mut info)?);
    }
    info.input_sgprs = layout.sgpr_count();
    if let Some(prolog) = info.shader.vertex.as_mut().and_then(|vertex| vertex.prolog.as_mut()) {
        (prolog.kept_sgprs, info.convention.follows_part) = (info.input_sgprs, true);
    }

    builder.edit_entry(module);
    let mut cx = Context { builder, module, usage: &usage, pipeline, target, layout: &mut layout, info: &mut info };
    cx.move_to_start();
    let resources = Resources::new(&mut cx, &placed);
    inputs.build_prologue(&mut cx);
    let mut walk = Walk { cx, inputs, resources, written: SmallVec::new(), last_write: LocationId::default() };
    walk.rewrite_all();
    if let Some(export) = outputs {
        let written = WrittenSlots::at_end(&mut walk.cx, &mut walk.written, walk.last_write);
        export(&mut walk.cx, written);
    }
    if info.shader.hardware_stage() == HardwareStage::Ngg && module.stage != Stage::Geometry {
        programs::load_descriptors_early(builder.function_mut());
    }
    builder.finish_entry(module)?;
    Ok(info)
}

/// Replaces each instruction that speaks of the API's interface.
struct Walk<'a> {
    cx: Context<'a>,
    inputs: &'a mut dyn Inputs,
    resources: Resources<'a>,
    /// Each output with its value, in order.
    written: SmallVec<[(Channel, Value); 32]>,
    /// Where the source has the last of those.
    last_write: LocationId,
}

impl Rewriter for Walk<'_> {
    #[inline]
    fn builder(&mut self) -> &mut Builder {
        self.cx.builder
    }

    #[inline]
    fn may_rewrite(&self, op: Op, value: Value) -> bool {
        match op {
            Op::Builtin(builtin) => builtin != Builtin::LaneId,
            Op::Load(_) => {
                // The driver's other tables are of the hardware already.
                let function = self.cx.builder.function();
                function.first_type(value) == Type::CONSTANT_MEMORY
                    && !matches!(function.op(function.operand(value, 0)), Op::Hardware(_))
            }
            Op::Input(_) | Op::Interpolate(_) | Op::InputAtVertex(..) | Op::SamplePosition(_) => true,
            op => matches!(op, Op::Resource(_) | Op::Output(_) | Op::Hardware(Hardware::NamedArgument(_))),
        }
    }

    fn rewrite(&mut self, op: Op, value: Value) -> Rewritten {
        match op {
            Op::Resource(resource) => Rewritten::Replaced(self.resources.descriptor(&mut self.cx, resource, value)),
            Op::Builtin(Builtin::ViewIndex) => Rewritten::Replaced(self.cx.user_word(UserData::ViewIndex)),
            Op::Load(access) => self.resources.push_constant(&mut self.cx, access, value),
            Op::Output(channel) => {
                let function = self.cx.builder.function();
                self.written.push((channel, function.operand(value, 0)));
                self.last_write = function.location(value);
                Rewritten::Removed
            }
            _ => match self.inputs.read(&mut self.cx, op, value) {
                Some(outcome) => outcome,
                None => Rewritten::Replaced(self.cx.fail("the stage has no such input", self.cx.builder.ty(value))),
            },
        }
    }
}

/// Checks the shader against the chip's limits, and notes what follows from the module alone.
fn describe(
    info: &mut MachineFunctionInfo,
    module: &Module,
    usage: &Usage,
    pipeline: &Pipeline,
    target: Target,
) -> Result<(), Error> {
    let is_hsa = pipeline.abi == Abi::AmdHsa;
    if is_hsa && module.stage != Stage::Compute {
        return Err(Error::Options("the amdhsa ABI is only for compute shaders".into()));
    }
    if is_hsa && !target.has(Capabilities::FLAT) {
        return Err(Error::Options(format!("the amdhsa ABI needs gfx700 or later, not {target}")));
    }
    if is_hsa && (!pipeline.descriptors.is_empty() || pipeline.layout != Layout::default()) {
        return Err(Error::Options("the amdhsa ABI passes all as kernel arguments, so it takes no layout".into()));
    }
    let shader = &mut info.shader;
    shader.address_high = pipeline.layout.address_high;
    (shader.version, shader.revision) = (INFO_VERSION, INFO_REVISION);
    shader.entry.clone_from(&module.entry().name);
    shader.wave_size = target.wave();
    shader.push_constant_bytes = module.push_constant_bytes;
    shader.stage = stage_of(module.stage);
    if shader.program.is_none() {
        shader.lds_bytes = if usage.has_shared { module.shared_bytes } else { 0 };
        shader.workgroup_size = if module.stage == Stage::Compute { module.workgroup_size } else { [1; 3] };
    }
    let lanes = shader.workgroup_size.iter().fold(1u64, |lanes, &extent| lanes.saturating_mul(extent.into()));
    Error::check_limit("invocations in a work group", lanes, MAX_LANES_IN_GROUP)?;
    Error::check_limit("bytes of shared memory", shader.lds_bytes, target.limits.lds_bytes)?;
    Error::check_limit("bytes of push constants", shader.push_constant_bytes, MAX_PUSH_CONSTANT_BYTES)?;
    Error::check_limit("bytes of private arrays", usage.array_bytes, target.max_scratch_bytes())?;
    shader.scratch_bytes = usage.array_bytes as u32;
    info.abi = pipeline.abi;
    info.float_mode = float_mode(module.float_controls);
    info.convention.robust_access = pipeline.robust_access;
    (info.convention.buffers_are_addresses, info.convention.has_host_addresses) = (is_hsa, is_hsa);
    Ok(())
}

/// What a driver is told that a stage is.
pub fn stage_of(stage: Stage) -> info::Stage {
    match stage {
        Stage::Vertex => info::Stage::Vertex,
        Stage::TessControl => info::Stage::TessControl,
        Stage::TessEvaluation => info::Stage::TessEvaluation,
        Stage::Geometry => info::Stage::Geometry,
        Stage::Fragment => info::Stage::Fragment,
        Stage::Compute => info::Stage::Compute,
    }
}

/// The FLOAT_MODE field. It has two bits for each setting: both for rounding toward zero, or for keeping denormals.
fn float_mode(controls: FloatControls) -> u8 {
    let settings = [
        controls.contains(FloatControls::ROUND_TO_ZERO_32),
        controls.contains(FloatControls::ROUND_TO_ZERO_16_64),
        controls.contains(FloatControls::KEEP_DENORMALS_32),
        !controls.contains(FloatControls::FLUSH_DENORMALS_16_64),
    ];
    (0..).step_by(2).zip(settings).map(|(shift, is_on)| if is_on { 0b11 << shift } else { 0 }).sum()
}
