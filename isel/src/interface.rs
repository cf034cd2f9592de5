//! What a shader and its driver agree on: the pipeline's state, the descriptor sets and the registers at the start.

mod descriptors;
mod inputs;

pub use descriptors::{DescriptorPlace, MAX_SET_BYTES};
pub use inputs::{center_for, varying};

use crate::{Error, plan::Needs};
use gcnc_ir::{Axis, Builtin, FloatControls, Module, Stage};
use gcnc_machine::function::{MachineFunction, VReg};
use gcnc_machine::info::{
    self, Abi, ExportFormat, INFO_REVISION, INFO_VERSION, MAX_USER_SGPRS, PsInputs, SystemSgprs, UserData, UserSgprs,
    VertexAttribute,
};
use gcnc_machine::{
    isa::Reg,
    object::pal,
    target::{Capabilities, Target},
};
use smallvec::SmallVec;

/// The most scratch for one lane: TMPRING_SIZE has 13 bits for a wave's KiB.
const MAX_SCRATCH_BYTES: u32 = 8191 * 1024 / 64;
const MAX_LANES_IN_GROUP: u32 = 1024;
const MAX_PUSH_CONSTANT_BYTES: u32 = 65_536;

/// The state of the pipeline that the code depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    /// The loader's conventions.
    pub abi: Abi,
    /// Whether a buffer access out of range must be harmless.
    pub robust_access: bool,
    /// The vertex attributes. One that is not listed has four 32-bit channels.
    pub attributes: Vec<VertexAttribute>,
    /// How the colour at each location is exported.
    pub color_formats: [ExportFormat; 8],
    /// The bits that SPI_PS_INPUT_ADDR has in any case.
    pub forced_ps_inputs: PsInputs,
    /// Whether a vertex shader passes on the primitive's id.
    pub exports_primitive_id: bool,
    /// Where the descriptors lie. The bindings of a set that is not mentioned are packed.
    pub descriptors: Vec<DescriptorPlace>,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            abi: Abi::default(),
            robust_access: false,
            attributes: Vec::new(),
            color_formats: [ExportFormat::Abgr32; 8],
            forced_ps_inputs: PsInputs::empty(),
            exports_primitive_id: false,
            descriptors: Vec::new(),
        }
    }
}

/// The values that a shader starts with.
#[derive(Debug, Default)]
pub struct Interface {
    user_data: SmallVec<[(UserData, VReg); 16]>,
    /// The built-ins that arrive in a register, perhaps in need of some arithmetic.
    builtins: SmallVec<[(Builtin, VReg); 16]>,
    /// The push constants in user SGPRs, by dword; empty if they are loaded.
    pub inline_push_constants: SmallVec<[(u32, VReg); 16]>,
    pub primitive_mask: Option<VReg>,
    pub primitive_id: Option<VReg>,
    pub scratch_wave_offset: Option<VReg>,
    /// For each resource, its place in [`info::ShaderInfo::bindings`].
    pub bindings: SmallVec<[u32; 16]>,
    pub sets: SmallVec<[u32; 4]>,
}

impl Interface {
    /// Lays out the inputs, and fills in the function's info but for its exports.
    pub fn new(
        module: &Module,
        needs: &Needs,
        pipeline: &Pipeline,
        target: Target,
        may_spill: bool,
        output: &mut MachineFunction,
    ) -> Result<Self, Error> {
        describe(module, needs, pipeline, target, &mut output.info)?;
        let mut interface = Self::default();
        let argument_bytes =
            interface.lay_out_descriptors(module, needs, pipeline, &mut output.info.shader.bindings)?;
        let has_scratch = may_spill || needs.array_elements > 0;
        let mut next = interface.lay_out_user_sgprs(module, needs, has_scratch, argument_bytes, output);
        let mut sgpr = |output: &mut MachineFunction, flag: SystemSgprs| {
            output.info.system_sgprs |= flag;
            next += 1;
            output.info.input_sgprs = next;
            output.argument(Reg::sgprs(next - 1, 1))
        };
        if module.stage == Stage::Fragment {
            interface.primitive_mask = Some(sgpr(output, SystemSgprs::empty()));
        }
        let system = Axis::ALL.map(Builtin::GroupId).into_iter().chain([Builtin::SubgroupId]).zip(SystemSgprs::all());
        for (builtin, flag) in system.filter(|&(builtin, _)| needs.has(builtin)) {
            interface.builtins.push((builtin, sgpr(output, flag)));
        }
        interface.scratch_wave_offset = has_scratch.then(|| sgpr(output, SystemSgprs::SCRATCH_WAVE_OFFSET));
        interface.lay_out_vgprs(module, needs, pipeline, output)?;
        Ok(interface)
    }

    pub fn user_data(&self, content: UserData) -> Option<VReg> {
        self.user_data.iter().find(|entry| entry.0 == content).map(|entry| entry.1)
    }

    /// The address of the kernel arguments, and where the push constants and the hidden arguments lie among them.
    pub fn kernel_arguments(&self) -> Option<(VReg, u32, u32)> {
        self.user_data.iter().find_map(|&(content, address)| match content {
            UserData::KernelArguments { push_constants, hidden } => {
                Some((address, push_constants, hidden.unwrap_or(0)))
            }
            _ => None,
        })
    }

    pub fn builtin(&self, builtin: Builtin) -> Option<VReg> {
        self.builtins.iter().find(|entry| entry.0 == builtin).map(|entry| entry.1)
    }

    /// Returns how many registers they take.
    fn lay_out_user_sgprs(
        &mut self,
        module: &Module,
        needs: &Needs,
        has_scratch: bool,
        argument_bytes: u32,
        output: &mut MachineFunction,
    ) -> u8 {
        let abi = output.info.abi;
        let mut contents: SmallVec<[UserData; 16]> = SmallVec::new();
        contents.extend(has_scratch.then_some(match (abi, module.stage) {
            (Abi::AmdHsa, _) => UserData::ScratchDescriptor,
            (Abi::AmdPal, _) => UserData::GlobalTable,
            (_, Stage::Compute) => UserData::ScratchWords,
            _ => UserData::ScratchPointer,
        }));
        let counts = Axis::ALL.into_iter().filter(|&axis| needs.has(Builtin::GroupCount(axis)));
        if abi == Abi::AmdHsa {
            let hidden = (argument_bytes + module.push_constant_bytes).next_multiple_of(8);
            contents.push(UserData::KernelArguments {
                push_constants: argument_bytes,
                hidden: counts.map(|_| hidden).next(),
            });
        } else {
            contents.extend(inputs::user_data(module, needs, abi, output.info.shader.vertex.as_ref()));
            contents.extend(counts.map(|axis| UserData::GroupCount(axis as u8)));
            self.add_tables(needs, abi, &mut contents);
        }
        // Addresses come before single words, so that they are aligned. Only scratch has its own place.
        // PAL wants its client's entries in one run, so what it fills at each draw comes last.
        let is_from_pal = |content: &UserData| {
            abi == Abi::AmdPal && matches!(content, UserData::BaseVertex | UserData::BaseInstance | UserData::DrawIndex)
        };
        contents[usize::from(has_scratch)..].sort_by_key(|content| (content.dwords() == 1, is_from_pal(content)));
        let mut next = 0u8;
        for content in contents {
            let lowest = if content == UserData::GlobalTable { 0 } else { first_free_sgpr(abi) };
            let first = next.max(lowest).next_multiple_of(content.dwords());
            let value = output.argument(Reg::sgprs(first, content.dwords()));
            if let UserData::PushConstant(offset) = content {
                self.inline_push_constants.push((offset / 4, value));
            }
            self.user_data.push((content, value));
            output.info.shader.user_sgprs.push(UserSgprs::new(first, content));
            next = first + content.dwords();
        }
        output.info.input_sgprs = next;
        next
    }

    /// Adds the sets and the push constants: themselves if there is room, else their address.
    fn add_tables(&self, needs: &Needs, abi: Abi, contents: &mut SmallVec<[UserData; 16]>) {
        let room = |contents: &[UserData]| {
            let placed = contents.iter().filter(|&&content| content != UserData::GlobalTable);
            usize::from(MAX_USER_SGPRS - first_free_sgpr(abi) - placed.map(|content| content.dwords()).sum::<u8>())
        };
        let has_push_constants = !needs.push_dwords.is_empty();
        if 2 * (self.sets.len() + usize::from(has_push_constants)) <= room(contents) {
            contents.extend(self.sets.iter().map(|&set| UserData::DescriptorSet(set)));
        } else {
            contents.push(UserData::DescriptorSetTable);
        }
        if needs.indexes_push_constants || needs.push_dwords.len() > room(contents) {
            contents.push(UserData::PushConstants);
        } else {
            contents.extend(needs.push_dwords.iter().map(|dword| UserData::PushConstant(4 * dword)));
        }
    }
}

/// The first user SGPR that the loader does not keep for itself.
fn first_free_sgpr(abi: Abi) -> u8 {
    if abi == Abi::AmdPal { pal::FIRST_CLIENT_SGPR } else { 0 }
}

/// Checks the shader against the chip's limits, and notes what follows from the module alone.
fn describe(
    module: &Module,
    needs: &Needs,
    pipeline: &Pipeline,
    target: Target,
    info: &mut info::MachineFunctionInfo,
) -> Result<(), Error> {
    if pipeline.abi == Abi::AmdHsa && module.stage != Stage::Compute {
        return Err(Error::Options("the amdhsa ABI is only for compute shaders".into()));
    }
    if pipeline.abi == Abi::AmdHsa && !target.has(Capabilities::FLAT) {
        return Err(Error::Options(format!("the amdhsa ABI needs gfx700 or later, not {target}")));
    }
    let shader = &mut info.shader;
    (shader.version, shader.revision) = (INFO_VERSION, INFO_REVISION);
    shader.entry.clone_from(&module.entry().name);
    shader.push_constant_bytes = module.push_constant_bytes;
    shader.lds_bytes = if needs.has_shared { module.shared_bytes } else { 0 };
    (shader.stage, shader.workgroup_size) = match module.stage {
        Stage::Vertex => (info::Stage::Vertex, [1; 3]),
        Stage::Fragment => (info::Stage::Fragment, [1; 3]),
        Stage::Compute => (info::Stage::Compute, module.workgroup_size),
    };
    let lanes = shader.workgroup_size.iter().fold(1u64, |lanes, &extent| lanes.saturating_mul(extent.into()));
    Error::check_limit("invocations in a work group", lanes, MAX_LANES_IN_GROUP)?;
    Error::check_limit("bytes of shared memory", shader.lds_bytes, target.limits.lds_bytes)?;
    Error::check_limit("bytes of push constants", shader.push_constant_bytes, MAX_PUSH_CONSTANT_BYTES)?;
    Error::check_limit("bytes of private arrays", 4 * needs.array_elements, MAX_SCRATCH_BYTES)?;
    shader.scratch_bytes = 4 * needs.array_elements as u32;
    shader.vertex = (module.stage == Stage::Vertex).then(|| inputs::vertex_info(needs, pipeline)).transpose()?;
    info.abi = pipeline.abi;
    let field = |flag, shift: u8| if module.float_controls.contains(flag) { 3 << shift } else { 0 };
    info.float_mode = field(FloatControls::ROUND_TO_ZERO_32, 0)
        | field(FloatControls::ROUND_TO_ZERO_16_64, 2)
        | field(FloatControls::KEEP_DENORMALS_32, 4)
        | field(FloatControls::FLUSH_DENORMALS_16_64, 6) ^ 3 << 6;
    Ok(())
}
