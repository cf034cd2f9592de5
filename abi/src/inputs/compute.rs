//! The inputs of a compute shader: where it is in the dispatch.

use super::stage::Inputs;
use crate::context::Context;
use crate::layout::{Arg, ArgumentLayout};
use crate::pipeline::Pipeline;
use crate::resources::kernel_arguments;
use crate::usage::Usage;
use crate::user_data::Contents;
use gcnc_ir::{Access, AccessFlags, Alu, Argument, Axis, Builtin, Hardware, Op, Rewritten, Type, Value};
use gcnc_machine::info::{MachineFunctionInfo, SystemSgprs, UserData};
use gcnc_machine::target::{Capabilities, Target};

/// The most invocations in a work group.
pub const MAX_LANES_IN_GROUP: u32 = 1024;

/// The bits of each local id, where one VGPR holds all three.
const LOCAL_ID_BITS: u32 = 10;
/// The trap temporaries that hold y and z of the group's id, the wave's number, and x.
const TTMP_GROUP_ID_YZ: u8 = 7;
const TTMP_WAVE_NUMBER: u8 = 8;
const TTMP_GROUP_ID_X: u8 = 9;
const GROUP_ID_YZ_BITS: u32 = 16;

pub struct ComputeInputs {
    pub target: Target,
}

fn trap_temporary(cx: &mut Context, number: u8) -> Value {
    cx.hardware(Hardware::TrapTemporary(number), Type::I32, &[])
}

fn local_id(cx: &mut Context, axis: Axis) -> Value {
    let given = cx.argument(Arg::LocalId(axis), Type::I32);
    let size = cx.info.shader.workgroup_size;
    if !are_ids_packed(cx.target, size) {
        return given;
    }
    // Taking only the bits that the group needs tells selection how small the id is.
    cx.bit_field(given, LOCAL_ID_BITS * axis as u32, size[axis as usize].next_power_of_two().ilog2())
}

/// Whether v0 holds more than x.
fn are_ids_packed(target: Target, [_, height, depth]: [u32; 3]) -> bool {
    target.has(Capabilities::PACKED_LOCAL_IDS) && (height, depth) != (1, 1)
}

fn group_id(cx: &mut Context, axis: Axis) -> Value {
    let max = cx.info.shader.max_group_count.map_or(u32::MAX, |counts| counts[axis as usize] - 1);
    let bits = u32::BITS - max.leading_zeros();
    match axis {
        _ if max == 0 => cx.builder.i32(0),
        _ if !cx.target.has(Capabilities::GROUP_IDS_IN_TTMP) => match cx.layout.find(Arg::GroupId(axis)) {
            Some(argument) => cx.hardware(Hardware::Argument(Argument { max, ..argument }), Type::I32, &[]),
            None => cx.fail("a group's id was not declared", Type::I32),
        },
        Axis::X => {
            let id = trap_temporary(cx, TTMP_GROUP_ID_X);
            if bits < u32::BITS { cx.bit_field(id, 0, bits) } else { id }
        }
        _ => {
            let both = trap_temporary(cx, TTMP_GROUP_ID_YZ);
            cx.bit_field(both, if axis == Axis::Y { 0 } else { GROUP_ID_YZ_BITS }, bits.min(GROUP_ID_YZ_BITS))
        }
    }
}

fn wave_number(cx: &mut Context) -> Value {
    let word = match cx.target.has(Capabilities::GROUP_IDS_IN_TTMP) {
        true => trap_temporary(cx, TTMP_WAVE_NUMBER),
        false => cx.argument(Arg::GroupInfo, Type::I32),
    };
    // Taking only the bits that the largest group needs tells selection how small the number is.
    let bits = (MAX_LANES_IN_GROUP / cx.target.wave().lanes()).ilog2();
    let operands = [word, cx.builder.i32(cx.target.wave_number_shift()), cx.builder.i32(bits)];
    cx.builder.alu(Alu::UBfe, &operands)
}

impl Inputs for ComputeInputs {
    fn user_data(&self, usage: &Usage, _: &Pipeline) -> Contents {
        let counted = Axis::ALL.into_iter().filter(|&axis| usage.has(Builtin::GroupCount(axis)));
        counted.map(|axis| UserData::GroupCount(axis as u8)).collect()
    }

    fn declare(&mut self, layout: &mut ArgumentLayout, info: &mut MachineFunctionInfo, usage: &Usage, _: &Pipeline) {
        let sgprs = [
            (Builtin::GroupId(Axis::X), Arg::GroupId(Axis::X), SystemSgprs::GROUP_ID_X),
            (Builtin::GroupId(Axis::Y), Arg::GroupId(Axis::Y), SystemSgprs::GROUP_ID_Y),
            (Builtin::GroupId(Axis::Z), Arg::GroupId(Axis::Z), SystemSgprs::GROUP_ID_Z),
            (Builtin::SubgroupId, Arg::GroupInfo, SystemSgprs::GROUP_INFO),
        ];
        for (_, arg, enable) in sgprs.into_iter().filter(|&(builtin, ..)| usage.has(builtin)) {
            if !self.target.has(Capabilities::GROUP_IDS_IN_TTMP) {
                layout.declare_system_sgpr(arg);
            } else if arg == Arg::GroupInfo {
                continue;
            }
            info.system_sgprs |= enable;
        }
        let size = info.shader.workgroup_size;
        let register_of = |axis: u8| if self.target.has(Capabilities::PACKED_LOCAL_IDS) { 0 } else { axis };
        // The hardware fills v0 in any case, and all up to the last that is asked for.
        for axis in Axis::ALL.into_iter().filter(|&axis| usage.has(Builtin::LocalId(axis))) {
            let max = if are_ids_packed(self.target, size) { u32::MAX } else { size[axis as usize].saturating_sub(1) };
            layout.declare_vgpr(Arg::LocalId(axis), register_of(axis as u8), max);
            info.last_id_vgpr = axis as u8;
        }
        info.input_vgprs = register_of(info.last_id_vgpr) + 1;
    }

    fn read(&self, cx: &mut Context, op: Op, _: Value) -> Option<Rewritten> {
        let Op::Builtin(builtin) = op else { return None };
        Some(Rewritten::Replaced(match builtin {
            Builtin::LocalId(axis) if cx.info.shader.workgroup_size[axis as usize] == 1 => cx.builder.i32(0),
            Builtin::LocalId(axis) => local_id(cx, axis),
            Builtin::GroupId(axis) => group_id(cx, axis),
            Builtin::GroupCount(axis) => match kernel_arguments(cx) {
                // The counts are the first of HSA's hidden arguments.
                Some((table, _, hidden)) => {
                    let access = Access { offset: hidden? + 4 * axis as u32, flags: AccessFlags::READ_ONLY };
                    let zero = cx.builder.i32(0);
                    cx.builder.load(Type::I32, table, zero, access)
                }
                None => cx.user_word(UserData::GroupCount(axis as u8)),
            },
            Builtin::SubgroupId => wave_number(cx),
            _ => return None,
        }))
    }
}
