//! Shared memory, and barriers.

use super::context::Context;
use super::memory::offset_register;
use crate::analysis::{AccessForm, Group};
use crate::mir::Dwords;
use crate::opcodes::{self, LDS_LONG_STRIDE};
use gcnc_ir::{AccessFlags, AtomicOp, Barrier, Op, Value};
use gcnc_machine::function::{Bank, Element, InstFlags};
use gcnc_machine::isa::{Detail, Modifiers, Opcode};
use gcnc_machine::target::{BarrierWait, Target, WaveSize, Writers};

/// The number of the work group's barrier, on the chips that have several.
const GROUP_BARRIER: i32 = -1;

/// A far pair needs an address register of its own. It is rounded to this, so that its neighbours can share it.
const FAR_ANCHOR_STEP: i64 = 512;

/// The modifiers for a form at `distance` from the address register, with the bytes that a pair's offsets count.
fn offsets(form: AccessForm, distance: i64, target: Target) -> Option<(Modifiers, u32)> {
    let distance = u32::try_from(distance).ok()?;
    let AccessForm::Pair { bytes, gap } = form else {
        return (distance <= target.limits.max_lds_offset).then_some((Modifiers::immediate(distance as i32), 1));
    };
    let second = distance.checked_add(gap)?;
    let fits =
        |&unit: &u32| distance % unit == 0 && second % unit == 0 && second / unit <= target.limits.max_lds_pair_offset;
    let unit = [bytes, LDS_LONG_STRIDE * bytes].into_iter().find(fits)?;
    Some((Modifiers::detail(Detail::OffsetPair((distance / unit) as u8, (second / unit) as u8)), unit))
}

pub fn access(cx: &mut Context, group: &Group, op: Op, results: &[Element], data: &[Element]) {
    let target = cx.mir.target;
    let rounded = group.anchor + (group.offset - group.anchor) / FAR_ANCHOR_STEP * FAR_ANCHOR_STEP;
    let reached_from = |anchor| Some((anchor, offsets(group.form, group.offset - anchor, target)?));
    let Some((anchor, (modifiers, unit))) = [group.anchor, rounded, group.offset].into_iter().find_map(reached_from)
    else {
        return cx.fail("a pair in shared memory lies too far apart");
    };
    let address = offset_register(cx, group, anchor as u32, Bank::Vgpr);
    let (first, second) = data.split_at(data.len() / 2);
    let (opcode, data) = match (op, group.form) {
        (Op::Atomic(atomic, _), form) => {
            let opcode = opcodes::shared_atomic(atomic, form == AccessForm::Run(8), !results.is_empty());
            // LDS takes the comparator first, unlike all other memory.
            (opcode, if atomic == AtomicOp::CompareExchange { [second, first] } else { [data, &[]] })
        }
        (_, AccessForm::Run(bytes)) => (opcodes::shared_run(bytes, data.is_empty()), [data, &[]]),
        (_, AccessForm::Pair { bytes, .. }) => {
            (opcodes::shared_pair(bytes, unit > bytes, data.is_empty()), [first, second])
        }
    };
    let Some(opcode) = opcode else { return cx.fail("the access to shared memory has no opcode") };
    let data = data.map(|dwords| match *dwords {
        [dword] => [cx.mir.in_vgpr(dword)][..].into(),
        _ => Dwords::from_slice(dwords),
    });
    let mut inst = cx.mir.out.inst(opcode);
    if !results.is_empty() {
        inst.results(results);
    }
    inst.operand(address);
    for dwords in data.iter().filter(|dwords| !dwords.is_empty()) {
        inst.vector_operands(dwords);
    }
    let is_volatile = group.flags.contains(AccessFlags::VOLATILE);
    inst.modifiers(modifiers).flags(if is_volatile { InstFlags::VOLATILE } else { InstFlags::empty() });
}

/// A wave's own accesses stay in order, so a group of one wave waits only for the sake of other groups.
/// `loop_end` ends the outermost loop around it.
pub fn barrier(cx: &mut Context, mut barrier: Barrier, loop_end: Option<Value>) {
    let (order, lanes) = (cx.facts.order, cx.mir.out.info.shader.workgroup_size.iter().product::<u32>());
    let has_other_waves = lanes > cx.mir.wave().lanes();
    // A group that is one wave on GCN has its stores ordered without asking, and shaders rely on that.
    let last_before = loop_end.map_or(cx.position(), |end| order.position(end));
    let may_have_stored = order.memory.first_device_write.is_some_and(|store| order.position(store) < last_before);
    if has_other_waves && lanes <= WaveSize::Wave64.lanes() && may_have_stored && barrier.contains(Barrier::EXECUTION) {
        barrier |= Barrier::DEVICE;
    }
    let (target, out) = (cx.mir.target, &mut *cx.mir.out);
    // `s_barrier` itself orders no memory.
    let wait = BarrierWait { device: barrier.contains(Barrier::DEVICE), shared: has_other_waves };
    for (opcode, modifiers) in target.barrier_waits(wait) {
        out.inst(opcode).modifiers(modifiers).flags(InstFlags::VOLATILE);
    }
    if has_other_waves && barrier.contains(Barrier::EXECUTION) {
        if Opcode::s_barrier.is_on(target) {
            out.inst(Opcode::s_barrier).flags(InstFlags::VOLATILE);
        } else {
            out.inst(Opcode::s_barrier_signal).operand(Element::Const(GROUP_BARRIER as u32)).flags(InstFlags::VOLATILE);
            out.inst(Opcode::s_barrier_wait).modifiers(Modifiers::immediate(GROUP_BARRIER)).flags(InstFlags::VOLATILE);
        }
    }
    let writers = if barrier.contains(Barrier::ACQUIRE_OTHER_GROUPS) { Writers::Device } else { Writers::Group };
    if barrier.contains(Barrier::DEVICE) && (has_other_waves || writers == Writers::Device) {
        for (opcode, modifiers) in target.cache_invalidations(writers) {
            out.inst(opcode).modifiers(modifiers).flags(InstFlags::VOLATILE);
        }
    }
}
