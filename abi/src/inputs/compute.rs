//! The inputs of a compute shader: where it is in the dispatch.

use super::stage::Inputs;
use crate::context::Context;
use crate::layout::{Arg, ArgumentLayout};
use crate::pipeline::Pipeline;
use crate::resources::kernel_arguments;
use crate::usage::Usage;
use crate::user_data::Contents;
use gcnc_ir::{Access, AccessFlags, Alu, Axis, Builtin, Op, Rewritten, Type, Value};
use gcnc_machine::info::{MachineFunctionInfo, SystemSgprs, UserData};

/// The most invocations in a work group.
pub const MAX_LANES_IN_GROUP: u32 = 1024;

/// Where the wave's number starts in [`Arg::GroupInfo`].
const WAVE_NUMBER_SHIFT: u32 = 6;

pub struct ComputeInputs;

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
            layout.declare_system_sgpr(arg);
            info.system_sgprs |= enable;
        }
        // The hardware fills v0 in any case, and all up to the last that is asked for.
        for axis in Axis::ALL.into_iter().filter(|&axis| usage.has(Builtin::LocalId(axis))) {
            let last = info.shader.workgroup_size[axis as usize].saturating_sub(1);
            layout.declare_vgpr(Arg::LocalId(axis), axis as u8, last);
            info.last_id_vgpr = axis as u8;
        }
        info.input_vgprs = info.last_id_vgpr + 1;
    }

    fn read(&self, cx: &mut Context, op: Op, _: Value) -> Option<Rewritten> {
        let Op::Builtin(builtin) = op else { return None };
        Some(Rewritten::Replaced(match builtin {
            Builtin::LocalId(axis) => cx.argument(Arg::LocalId(axis), Type::I32),
            Builtin::GroupId(axis) => cx.argument(Arg::GroupId(axis), Type::I32),
            Builtin::GroupCount(axis) => match kernel_arguments(cx) {
                // The counts are the first of HSA's hidden arguments.
                Some((table, _, hidden)) => {
                    let access = Access { offset: hidden? + 4 * axis as u32, flags: AccessFlags::READ_ONLY };
                    let zero = cx.builder.i32(0);
                    cx.builder.load(Type::I32, table, zero, access)
                }
                None => cx.user_word(UserData::GroupCount(axis as u8)),
            },
            Builtin::SubgroupId => {
                // Taking only the bits that the largest group needs tells selection how small the number is.
                let bits = (MAX_LANES_IN_GROUP / cx.target.wave().lanes()).ilog2();
                let operands =
                    [cx.argument(Arg::GroupInfo, Type::I32), cx.builder.i32(WAVE_NUMBER_SHIFT), cx.builder.i32(bits)];
                cx.builder.alu(Alu::UBfe, &operands)
            }
            _ => return None,
        }))
    }
}
