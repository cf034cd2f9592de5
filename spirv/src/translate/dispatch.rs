//! Hands each instruction but control flow to the module that translates it.

use super::context::Translator;
use super::opcodes::is_subgroup_operation;
use super::{
    access_chains, amd, arithmetic, atomics, builtins, composites, constants, debug, geometry, glsl, images, memory,
    subgroup, variables,
};
use crate::error::{Result, invalid, unsupported};
use crate::ids::{InstructionSet, Marks, Meaning};
use crate::words::RawInst;
use gcnc_ir::{Builder, Type};
use spirv::Op;

/// Any instruction of a function but control flow.
#[inline(always)]
pub(super) fn instruction(t: &mut Translator, inst: RawInst) -> Result<()> {
    let is_marked = |&result: &u32| t.ids.is_marked(result.into(), Marks::PRECISE);
    let is_precise =
        t.directory.annotations.marks.contains(Marks::PRECISE) && inst.operands.get(1).is_some_and(is_marked);
    let outer = is_precise && t.b.set_precise(true);
    dispatch(t, inst)?;
    if is_precise {
        t.b.set_precise(outer);
    }
    Ok(())
}

#[inline(always)]
fn dispatch(t: &mut Translator, inst: RawInst) -> Result<()> {
    use Op::*;
    match inst.op {
        Load => memory::load(t, inst),
        Store => memory::store(t, inst),
        CopyMemory => memory::copy_memory(t, inst),
        Variable => variables::local(t, inst),
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
            access_chains::access_chain(t, inst)
        }
        ArrayLength => memory::array_length(t, inst),
        PtrEqual | PtrNotEqual | PtrDiff => access_chains::compare_pointers(t, inst),
        ExtInst | ExtInstWithForwardRefsKHR => extended(t, inst),
        Line | NoLine => debug::line(t, inst),
        Nop | Phi | AssumeTrueKHR => Ok(()),

        SampledImage | Image => images::image_pair(t, inst),
        FragmentMaskFetchAMD => images::fragment_mask(t, inst),
        ImageTexelPointer => images::texel_pointer(t, inst),
        ImageSampleImplicitLod
        | ImageSampleExplicitLod
        | ImageSampleDrefImplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjExplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageFetch
        | FragmentFetchAMD
        | ImageGather
        | ImageDrefGather
        | ImageRead
        | ImageWrite
        | ImageQuerySizeLod
        | ImageQuerySize
        | ImageQueryLod
        | ImageQueryLevels
        | ImageQuerySamples => images::operation(t, inst),
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse => {
            arithmetic::derivative(t, inst)
        }
        DemoteToHelperInvocation => leave_quad(t, gcnc_ir::Op::Demote),
        IsHelperInvocationEXT => {
            let is_helper = builtins::is_helper(t)?;
            t.define_from(inst, &[is_helper])
        }

        EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => geometry::instruction(t, inst),
        ReadClockKHR => amd::read_clock(t, inst),
        ControlBarrier | MemoryBarrier => atomics::barrier(t, inst),
        AtomicLoad
        | AtomicStore
        | AtomicExchange
        | AtomicCompareExchange
        | AtomicIIncrement
        | AtomicIDecrement
        | AtomicIAdd
        | AtomicISub
        | AtomicSMin
        | AtomicUMin
        | AtomicSMax
        | AtomicUMax
        | AtomicAnd
        | AtomicOr
        | AtomicXor
        | AtomicFAddEXT
        | AtomicFMinEXT
        | AtomicFMaxEXT => atomics::atomic(t, inst),
        op if is_subgroup_operation(op) => subgroup::instruction(t, inst),

        FunctionParameter => invalid!("a parameter stands within a block"),
        _ => expression(t, inst),
    }
}

/// An instruction whose result depends on its operands alone.
#[inline(always)]
pub(super) fn expression(t: &mut Translator, inst: RawInst) -> Result<()> {
    use Op::*;
    match inst.op {
        CompositeExtract => composites::extract(t, inst),
        CompositeInsert => composites::insert(t, inst),
        CompositeConstruct | CompositeConstructReplicateEXT => {
            let span = composites::constituents(t, inst)?;
            t.define(inst, span)
        }
        VectorShuffle => composites::vector_shuffle(t, inst),
        CopyObject | CopyLogical | ExpectKHR => composites::copy(t, inst),
        Undef => constants::define_if_possible(t, inst, |t, ty| constants::undefined(t, ty, Builder::declare)),
        _ => arithmetic::instruction(t, inst),
    }
}

fn extended(t: &mut Translator, inst: RawInst) -> Result<()> {
    match t.ids.get(inst.id(2)?)?.0 {
        Meaning::Set(InstructionSet::Glsl) => glsl::instruction(t, inst),
        Meaning::Set(InstructionSet::AmdTrinaryMinMax) => amd::trinary_min_max(t, inst),
        Meaning::Set(InstructionSet::AmdBallot) => amd::ballot(t, inst),
        Meaning::Set(InstructionSet::AmdGcn) => amd::gcn_shader(t, inst),
        Meaning::Set(InstructionSet::AmdExplicitVertexParameter) => amd::interpolate_at_vertex(t, inst),
        Meaning::Set(InstructionSet::DebugInfo) if t.options.locations => debug::debug_info(t, inst),
        Meaning::Set(InstructionSet::DebugInfo | InstructionSet::NonSemantic) => Ok(()),
        Meaning::Set(InstructionSet::Other(offset)) => {
            unsupported!("the instruction set {:?}", RawInst::at(t.words, offset)?.string(1)?.0)
        }
        _ => t.ids.mismatch(inst.id(2)?, "an instruction set"),
    }
}

/// Discards or demotes the invocation.
pub(super) fn leave_quad(t: &mut Translator, op: gcnc_ir::Op) -> Result<()> {
    t.require_stage(op)?;
    let always = t.b.bool(true);
    t.b.instruction(op, Type::VOID, &[always]);
    Ok(())
}
