//! An instruction made ready to run: decoded, checked as far as its bits allow, and matched with its action.

use super::access::Access;
use super::errata;
use super::image::ImageOperation;
use super::operation::VectorOperation;
use super::vector::DirectOperation;
use crate::alu::{TaintRule, scalar};
use crate::fault::Cause;
use crate::origin::Caution;
use crate::shader::Shader;
use crate::wave::{
    Counter, Counts, Queue, Usage, WriteOrder, affects_vccz, may_need_wait_states, vector_memory_counter,
};
use gcnc_machine::isa::{Detail, Flags, Format, Inst, Opcode, Operand, Reg, Traits, Unit, decode};
use gcnc_machine::target::{Errata, Generation, Target};
use std::cell::OnceCell;

pub(super) enum Action {
    Vector(VectorOperation),
    /// The two halves of VOPD.
    Dual(Box<[Step; 2]>),
    Scalar(scalar::Operation, TaintRule),
    /// Float arithmetic on SGPRs, which computes as one lane of a vector opcode does.
    ScalarFloat(VectorOperation),
    Control,
    Wait(Counts),
    AcrossLanes,
    Interpolate,
    LoadParameters,
    ScalarMemory,
    Lds(Access),
    /// `ds_append` and `ds_consume`.
    LdsCounter,
    FeedbackCounter,
    Flat(Access),
    Buffer(Access),
    Image(ImageOperation),
    Export,
}

pub(crate) struct Step {
    pub inst: Inst,
    /// The registers that it names.
    pub reads: Vec<Reg>,
    pub writes: Vec<Reg>,
    pub(super) words: usize,
    pub unit: Unit,
    pub(super) action: Action,
    /// A quicker way to the same result, for waves in the mode that they started in.
    pub(super) direct: Option<DirectOperation>,
    /// See [`Wave::sgprs_used`](crate::wave::Wave::sgprs_used).
    pub(super) sgprs_used: [usize; 2],
    /// The queue that it joins if it reaches vector memory, and the loads whose results it may overwrite.
    pub(super) memory_queue: Option<Queue>,
    pub(super) write_order: Option<WriteOrder>,
    /// The wait that a vector instruction makes before it reads its operands.
    pub(super) own_wait: Option<Counts>,
    /// On RDNA, what its hazards depend on.
    pub(super) usage: Option<Box<Usage>>,
    pub(super) writes_exec: bool,
    pub(super) affects_vccz: bool,
    pub(super) is_relative: bool,
    pub(super) may_need_wait_states: bool,
    /// Whether it is vector arithmetic that leaves EXEC alone and needs wait states only after a wide store.
    pub(super) is_plain_arithmetic: bool,
}

/// A shader, with each instruction that a wave has reached so far.
pub(crate) struct DecodedShader<'a> {
    pub shader: &'a Shader,
    /// For each word, the instruction that starts there.
    steps: Vec<OnceCell<Box<Result<Step, Cause>>>>,
}

impl<'a> DecodedShader<'a> {
    pub fn new(shader: &'a Shader) -> Self {
        Self { shader, steps: shader.words.iter().map(|_| OnceCell::new()).collect() }
    }

    /// The instruction at word `index`, if it is valid and a wave has been there before.
    #[inline]
    pub(super) fn known_step(&self, index: usize) -> Option<&Step> {
        self.steps.get(index)?.get()?.as_ref().as_ref().ok()
    }

    /// The instruction that starts at word `index`.
    #[inline]
    pub(super) fn step(&self, index: usize) -> Result<&Step, &Cause> {
        let (cell, shader) = (self.steps.get(index).ok_or(&Cause::LeavesCode)?, self.shader);
        let decoded = || {
            let (inst, words) =
                decode(&shader.words[index..], shader.target).map_err(|error| Cause::Invalid(error.to_string()))?;
            Step::new(inst, words, shader)
        };
        cell.get_or_init(|| Box::new(decoded())).as_ref().as_ref()
    }
}

impl Step {
    /// Whether it goes beyond the SGPRs that a wave has `used` so far.
    #[inline]
    pub(super) fn uses_more_sgprs(&self, used: [usize; 2]) -> bool {
        self.sgprs_used[0] > used[0] || self.sgprs_used[1] > used[1]
    }

    pub(super) fn new(inst: Inst, words: usize, shader: &Shader) -> Result<Self, Cause> {
        let target = shader.target;
        let checked = if shader.avoids(Caution::UnassemblableEncoding) { inst } else { assemblable_twin(inst, target) };
        checked.validate(target).map_err(|error| Cause::Invalid(error.to_string()))?;
        errata::check(&inst, target)?;
        Self::of_valid(inst, words, shader)
    }

    fn of_valid(mut inst: Inst, words: usize, shader: &Shader) -> Result<Self, Cause> {
        let (target, opcode, halves) = (shader.target, inst.opcode, inst.halves());
        let parts: Vec<Inst> = inst.operations().collect();
        let reads: Vec<Reg> = parts.iter().flat_map(Inst::read).collect();
        let usage = shader.is_rdna().then(|| Box::new(Usage::new(&parts, &reads, target)));
        if opcode.unit() == Unit::Valu && opcode.has(Traits::WRITES_EXEC) && inst.results[0].reg().is_none() {
            inst.results[0] = target.wave().exec().into();
        }
        if opcode.is_tied_compare_and_swap() && inst.results[0].reg().is_some() && !shader.is_outdated() {
            inst.results[0] = inst.operands[3];
        }
        let writes: Vec<Reg> = inst.written().collect();
        // The counters of transform feedback have 32 bits, and leave the second register of the result alone.
        if let (Opcode::ds_add_gs_reg_rtn | Opcode::ds_sub_gs_reg_rtn, Some(result)) = (opcode, inst.results[0].reg()) {
            inst.results[0] = result.part(0, 1).into();
        }
        let mut sgprs_used = [0; 2];
        let hidden_vcc = opcode.has(Traits::READS_VCC).then_some(Reg::VCC);
        for reg in reads.iter().chain(&writes).copied().chain(hidden_vcc) {
            let indices = reg.indices();
            if reg.is_vector() {
                shader.check_declares(reg)?;
            } else if Reg::SGPRS.contains(&indices.start) {
                sgprs_used[0] = sgprs_used[0].max(indices.end);
            } else {
                sgprs_used[1] = sgprs_used[1].max(reg.top_sgprs(target));
            }
        }
        let action = match halves {
            Some([x, y]) => {
                Action::Dual(Box::new([Self::of_valid(x, words, shader)?, Self::of_valid(y, words, shader)?]))
            }
            None => action(&inst, target)?,
        };
        let direct = match &action {
            Action::Vector(operation) => DirectOperation::new(&inst, operation, shader.initial_mode),
            _ => None,
        };
        let writes_exec = opcode.has(Traits::WRITES_EXEC) || inst.written().any(|reg| reg.overlaps(Reg::EXEC));
        let (is_relative, may_need_wait_states) =
            (opcode.has(Traits::RELATIVE), usage.is_none() && may_need_wait_states(&inst));
        let writes_shared = writes.iter().any(|reg| shader.is_shared(*reg));
        let counter = if opcode.unit() == Unit::Vmem { vector_memory_counter(&inst, target) } else { None };
        Ok(Self {
            memory_queue: counter.map(|counter| Queue::of(counter, target)),
            write_order: write_order(opcode, counter, shader),
            is_plain_arithmetic: direct.is_some()
                && !(writes_exec || is_relative || may_need_wait_states || writes_shared),
            own_wait: Counts::of(&inst, target).filter(|_| opcode.unit() == Unit::Valu),
            usage,
            inst,
            reads,
            writes,
            words,
            unit: opcode.unit(),
            action,
            direct,
            sgprs_used,
            writes_exec,
            // RDNA keeps VCCZ right.
            affects_vccz: !shader.is_rdna() && affects_vccz(&inst),
            is_relative,
            may_need_wait_states,
        })
    }
}

fn write_order(opcode: Opcode, counter: Option<Counter>, shader: &Shader) -> Option<WriteOrder> {
    let target = shader.target;
    let samples = counter == Some(Counter::Sample) && target.generation >= Generation::Gfx10;
    match opcode.unit() {
        _ if opcode == Opcode::lds_param_load => Some(WriteOrder::Parameter),
        Unit::Lds => Some(WriteOrder::Lds),
        Unit::Vmem if target.has(Errata::UNORDERED_LOAD_WRITES) => None,
        Unit::Vmem if !samples => Some(WriteOrder::Memory),
        Unit::Vmem if target.has(Errata::POINT_SAMPLE_ORDER) && shader.avoids(Caution::PendingRegister) => None,
        Unit::Vmem => Some(WriteOrder::Sample),
        _ => None,
    }
}

/// For an encoding that chips run and LLVM's assembler refuses, an instruction that it takes, and that is valid if this
/// one is. Any other stays as it is.
fn assemblable_twin(mut inst: Inst, target: Target) -> Inst {
    for place in inst.results.iter_mut().chain(&mut inst.operands) {
        if let Some(reg) = place.reg().filter(|reg| reg.ends_in_vcc(target)) {
            *place = Operand::sgprs(0, reg.dwords());
        }
    }
    let [first, second, third, _] = inst.operands;
    let is_plain_dpp =
        first.is_vgpr() && second.is_vgpr() && inst.opcode.operands().iter().all(|class| !class.is_64_bit());
    match inst.opcode {
        // The literal may be a source as well as the constant.
        Opcode::v_madak_f32 | Opcode::v_madak_f16 | Opcode::v_madmk_f32 | Opcode::v_madmk_f16
            if first.is_literal() && (first == second || first == third) =>
        {
            inst.operands[0] = Operand::constant32(0, target);
        }
        // LLVM keeps the result apart from the sources on RDNA 3, and ACO does not.
        Opcode::v_mad_u64_u32 | Opcode::v_mad_i64_i32 if target.has(Errata::MAD_64_FORWARDING) => {
            let result = inst.results[0].reg_or_empty();
            for source in inst.operands.iter_mut().filter(|source| source.reg().is_some_and(|reg| reg.overlaps(result)))
            {
                *source = Operand::ZERO;
            }
        }
        // gfx6 heeds only enable bit 0 of a depth export, so that bit may be set without its partner.
        Opcode::exp if inst.modifiers.has(Flags::COMPR) && target.has(Errata::MRTZ_ENABLE) => {
            if let Detail::Export { enable, .. } = &mut inst.modifiers.detail {
                *enable |= (*enable & 1) << 1;
            }
        }
        // M0 does not count towards the constant bus here, whichever source it is.
        Opcode::v_writelane_b32 if first == Operand::M0 => inst.operands[0] = Operand::constant32(0, target),
        opcode
            if opcode.format(target) == Format::Vopc
                && matches!(inst.modifiers.detail, Detail::Dpp(_) | Detail::Dpp8(_))
                && target.generation < Generation::Gfx11
                && is_plain_dpp =>
        {
            inst.modifiers.detail = Detail::None;
            inst.modifiers.flags = inst.modifiers.flags.difference(Flags::BOUND_CTRL | Flags::FI) | Flags::VOP3;
        }
        _ => {}
    }
    inst
}

fn action(inst: &Inst, target: Target) -> Result<Action, Cause> {
    use Opcode::*;
    let opcode = inst.opcode;
    if matches!(opcode, ds_ordered_count | ds_add_gs_reg_rtn | ds_sub_gs_reg_rtn) {
        return Ok(Action::FeedbackCounter);
    } else if inst.modifiers.has(Flags::GDS | Flags::LDS) {
        return Err(Cause::Unsupported("GDS, and buffer loads into LDS"));
    }
    if let Some(counts) = Counts::of(inst, target).filter(|_| opcode.unit() == Unit::Salu) {
        return Ok(Action::Wait(counts));
    }
    let is_float = opcode.results().iter().chain(opcode.operands()).any(|class| class.is_float());
    let action = match (opcode.unit(), opcode.format(target), opcode) {
        (.., v_readlane_b32 | v_readfirstlane_b32 | v_writelane_b32 | v_swap_b32 | v_swap_b16) => {
            Some(Action::AcrossLanes)
        }
        (.., ds_swizzle_b32 | ds_permute_b32 | ds_bpermute_b32 | ds_bpermute_fi_b32) => Some(Action::AcrossLanes),
        _ if opcode.has(Traits::PERMUTES) => Some(Action::AcrossLanes),
        _ if opcode.has(Traits::ONLY_GDS) => None,
        (.., lds_param_load) => Some(Action::LoadParameters),
        (.., lds_direct_load) => None,
        (.., ds_append | ds_consume) => Some(Action::LdsCounter),
        (.., v_nop | v_pipeflush) => Some(Action::Control),
        // Those that act on the caches.
        (Unit::Vmem, ..) if !opcode.has(Traits::READS_EXEC) => Some(Action::Control),
        (Unit::Salu | Unit::Valu, ..)
            if is_float && (opcode.unit() == Unit::Salu || opcode.has(Traits::SCALAR_RESULT)) =>
        {
            VectorOperation::new(inst, target).map(Action::ScalarFloat)
        }
        (Unit::Salu, ..) => Some(
            scalar::operation(opcode)
                .map_or(Action::Control, |operation| Action::Scalar(operation, TaintRule::of(opcode))),
        ),
        (Unit::Smem, ..) => Some(Action::ScalarMemory),
        (_, Format::Vintrp, _) => Some(Action::Interpolate),
        (Unit::Valu, ..) => VectorOperation::new(inst, target).map(Action::Vector),
        (Unit::Lds, ..) => Access::of(opcode).map(Action::Lds),
        (_, Format::Mubuf | Format::Mtbuf, _) => Access::of(opcode).map(Action::Buffer),
        (_, Format::Mimg, _) => ImageOperation::of(inst, target).map(Action::Image),
        (Unit::Vmem, ..) => Access::of(opcode).map(Action::Flat),
        (Unit::Export, ..) => Some(Action::Export),
    };
    action.ok_or(Cause::Unsupported("this instruction"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_opcodes_that_the_manual_lists_lack_an_action() {
        let refused = ["_pck", "bf16", "_cd", "gather4h", "msaa", "gws", "direct", "condxchg", "mqsad_u32"];
        for target in Target::all() {
            for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is_on(target) && **opcode != Opcode::v_dual) {
                let action = action(&Inst::new(opcode, &[], &[]), target);
                assert_eq!(
                    action.is_err(),
                    refused.iter().any(|part| opcode.name().contains(part)),
                    "{}",
                    opcode.name()
                );
                // What falls through to program control must be something that it handles.
                let has_effect = opcode.has_side_effects()
                    || matches!(opcode, Opcode::s_getpc_b64 | Opcode::v_nop | Opcode::v_pipeflush);
                assert!(!matches!(action, Ok(Action::Control)) || has_effect, "{}", opcode.name());
            }
        }
    }
}
