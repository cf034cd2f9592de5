//! Shared memory, and barriers.

use super::Selector;
use crate::plan::{Form, Group};
use gcnc_ir::{AccessFlags, AtomicOp, Barrier, Op};
use gcnc_machine::function::{Bank, Element, InstFlags};
use gcnc_machine::isa::{Detail, Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::BarrierWait;

/// The largest offset of one element, and of each of a pair, which counts elements.
const MAX_OFFSET: i64 = 0xFFFF;
const MAX_PAIR_OFFSET: i64 = 0xFF;

/// The opcode of an atomic operation on shared memory in 32 or in 64 bits, if any chip has one.
pub fn shared_atomic(op: AtomicOp, is_wide: bool, has_result: bool) -> Option<Opcode> {
    let opcodes = match op {
        AtomicOp::Exchange => [[ds_write_b32, ds_write_b64], [ds_wrxchg_rtn_b32, ds_wrxchg_rtn_b64]],
        AtomicOp::CompareExchange => [[ds_cmpst_b32, ds_cmpst_b64], [ds_cmpst_rtn_b32, ds_cmpst_rtn_b64]],
        AtomicOp::Add => [[ds_add_u32, ds_add_u64], [ds_add_rtn_u32, ds_add_rtn_u64]],
        AtomicOp::Sub => [[ds_sub_u32, ds_sub_u64], [ds_sub_rtn_u32, ds_sub_rtn_u64]],
        AtomicOp::SMin => [[ds_min_i32, ds_min_i64], [ds_min_rtn_i32, ds_min_rtn_i64]],
        AtomicOp::SMax => [[ds_max_i32, ds_max_i64], [ds_max_rtn_i32, ds_max_rtn_i64]],
        AtomicOp::UMin => [[ds_min_u32, ds_min_u64], [ds_min_rtn_u32, ds_min_rtn_u64]],
        AtomicOp::UMax => [[ds_max_u32, ds_max_u64], [ds_max_rtn_u32, ds_max_rtn_u64]],
        AtomicOp::And => [[ds_and_b32, ds_and_b64], [ds_and_rtn_b32, ds_and_rtn_b64]],
        AtomicOp::Or => [[ds_or_b32, ds_or_b64], [ds_or_rtn_b32, ds_or_rtn_b64]],
        AtomicOp::Xor => [[ds_xor_b32, ds_xor_b64], [ds_xor_rtn_b32, ds_xor_rtn_b64]],
        AtomicOp::FMin => [[ds_min_f32, ds_min_f64], [ds_min_rtn_f32, ds_min_rtn_f64]],
        AtomicOp::FMax => [[ds_max_f32, ds_max_f64], [ds_max_rtn_f32, ds_max_rtn_f64]],
        AtomicOp::FAdd => return (!is_wide).then_some(if has_result { ds_add_rtn_f32 } else { ds_add_f32 }),
    };
    Some(opcodes[usize::from(has_result)][usize::from(is_wide)])
}

/// The opcodes that store and load a form. A pair's offsets count `unit` bytes.
fn transfers(form: Form, unit: i64) -> [Opcode; 2] {
    match (form, unit) {
        (Form::Run(1), _) => [ds_write_b8, ds_read_u8],
        (Form::Run(2), _) => [ds_write_b16, ds_read_u16],
        (Form::Run(4), _) => [ds_write_b32, ds_read_b32],
        (Form::Run(8), _) => [ds_write_b64, ds_read_b64],
        (Form::Run(12), _) => [ds_write_b96, ds_read_b96],
        (Form::Run(_), _) => [ds_write_b128, ds_read_b128],
        (_, 4) => [ds_write2_b32, ds_read2_b32],
        (_, 8) => [ds_write2_b64, ds_read2_b64],
        (_, 256) => [ds_write2st64_b32, ds_read2st64_b32],
        _ => [ds_write2st64_b64, ds_read2st64_b64],
    }
}

/// The modifiers for a form at `distance` from the address register, with the unit of a pair's offsets.
fn offsets(form: Form, distance: i64) -> Option<(Modifiers, i64)> {
    let Form::Pair { bytes, gap } = form else {
        return (0..=MAX_OFFSET).contains(&distance).then_some((Modifiers::immediate(distance as i32), 1));
    };
    let second = distance + i64::from(gap);
    let fits =
        |&unit: &i64| distance >= 0 && distance % unit == 0 && second % unit == 0 && second / unit <= MAX_PAIR_OFFSET;
    let unit = [i64::from(bytes), i64::from(64 * bytes)].into_iter().find(fits)?;
    Some((Modifiers::detail(Detail::OffsetPair((distance / unit) as u8, (second / unit) as u8)), unit))
}

impl Selector<'_> {
    pub(super) fn shared_access(&mut self, group: &Group, op: Op, results: &[Element], data: &[Element]) {
        // A far pair needs a register of its own, which its neighbours can share if it is round.
        let rounded = group.anchor + (group.offset - group.anchor) / 512 * 512;
        let anchors = [group.anchor, rounded, group.offset].into_iter();
        let (anchor, (modifiers, unit)) = anchors
            .filter_map(|anchor| Some((anchor, offsets(group.form, group.offset - anchor)?)))
            .next()
            .unwrap_or_default();
        let address = self.offset_register(group, anchor as u32, Bank::Vgpr);
        let (first, second) = data.split_at(data.len() / 2);
        let (opcode, data) = match (op, group.form) {
            (Op::Atomic(atomic, _), form) => {
                let Some(opcode) = shared_atomic(atomic, form == Form::Run(8), !results.is_empty()) else {
                    return self.unselected = Some(self.plan.outline.order[self.position]);
                };
                (opcode, if atomic == AtomicOp::CompareExchange { [second, first] } else { [data, &[]] })
            }
            (_, form @ Form::Run(_)) => (transfers(form, unit)[usize::from(data.is_empty())], [data, &[]]),
            (_, form) => (transfers(form, unit)[usize::from(data.is_empty())], [first, second]),
        };
        let data = data.map(|parts| match *parts {
            [dword] => [self.in_vgpr(dword)][..].into(),
            _ => super::memory::Dwords::from_slice(parts),
        });
        let mut inst = self.out.inst(opcode);
        if !results.is_empty() {
            inst.results(results);
        }
        inst.operand(address);
        for parts in data.iter().filter(|parts| !parts.is_empty()) {
            inst.vector_operands(parts);
        }
        let is_volatile = group.flags.contains(AccessFlags::VOLATILE);
        inst.modifiers(modifiers).flags(if is_volatile { InstFlags::VOLATILE } else { InstFlags::empty() });
    }

    /// A wave's own accesses stay in order, so a group of one wave waits only for the sake of other groups.
    pub(super) fn barrier(&mut self, barrier: Barrier) {
        let has_other_waves = self.out.info.shader.workgroup_size.iter().product::<u32>() > self.target.wave().lanes();
        let wait = BarrierWait { device: barrier.contains(Barrier::DEVICE), shared: has_other_waves };
        for (opcode, modifiers) in self.target.barrier_waits(wait) {
            self.out.inst(opcode).modifiers(modifiers).flags(InstFlags::VOLATILE);
        }
        if has_other_waves && barrier.contains(Barrier::EXECUTION) {
            self.out.inst(s_barrier).flags(InstFlags::VOLATILE);
        }
        if barrier.contains(Barrier::DEVICE | Barrier::ACQUIRE_OTHER_GROUPS) {
            self.out.inst(buffer_wbinvl1).flags(InstFlags::VOLATILE);
        }
    }
}
