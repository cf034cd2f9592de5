//! Emits the machine function, in one walk.

mod address;
mod arithmetic;
mod attributes;
mod context;
mod control;
mod descriptors;
mod exports;
mod hardware;
mod image;
mod lanes;
mod memory;
mod phi_constants;
mod prologue;
mod quad_addresses;
mod reduce;
mod rings;
mod sequences;
mod shared;
mod values;

use crate::analysis::{Accesses, Facts, Space};
use crate::error::Error;
use crate::mir::{MirBuilder, ValueRegs};
use crate::patterns::{Match, Matches};
use context::Context;
use control::{ControlBuffers, ControlFlow};
use gcnc_entity::EntityMap;
use gcnc_ir::{Alu, Builtin, Op, Value};
use gcnc_machine::code::SourceLoc;
use gcnc_machine::function::MachineFunction;
use values::ValueMap;

/// What the walk keeps between shaders.
#[derive(Debug, Default)]
pub struct Buffers {
    regs: EntityMap<Value, ValueRegs>,
    control: ControlBuffers,
}

/// Appends the code to `out`, which is empty but for its info.
pub fn run(
    facts: Facts,
    accesses: &Accesses,
    matches: &Matches,
    table_words: &[u32],
    buffers: &mut Buffers,
    out: &mut MachineFunction,
) -> Result<(), Error> {
    let (function, entry) = (facts.function, out.new_block());
    out.begin_block(entry);
    let values = ValueMap::new(function, facts.target.wave(), &mut buffers.regs);
    let mut cx = Context::new(facts, accesses, MirBuilder::new(out, facts.target), values);
    prologue::build(&mut cx, table_words);
    let mut control = ControlFlow::start(&mut cx, &mut buffers.control);

    let mut matched = matches.in_order();
    for (position, &value) in facts.order.values.iter().enumerate() {
        if matches.is_needed(value) {
            cx.mir.copies.position = position;
            cx.mir.out.set_location(SourceLoc(function.location(value).index() as u32));
            match function.op(value) {
                Op::Alu(alu) => match matched.next() {
                    Some(found) => arithmetic(&mut cx, alu, value, found),
                    None => cx.fail("arithmetic has no match"),
                },
                op if op.is_control() => control.select(&mut cx, op, value),
                op => instruction(&mut cx, &mut control, op, value),
            }
        }
        if position + 1 == facts.whole_quads().end {
            control.end_whole_quads(&mut cx);
        }
    }
    debug_assert!(matched.next().is_none(), "a match was left over");
    control.finish(&mut cx);
    cx.finish()
}

#[inline]
fn arithmetic(cx: &mut Context, alu: Alu, value: Value, found: &Match) {
    let regs = match found {
        Match::Inst(inst) => return arithmetic::define(cx, value, inst),
        Match::Alias(same) if cx.facts.function.ty(value).bits() == 64 => cx.values.regs(*same),
        Match::Alias(same) => cx.values.element(*same).into(),
        Match::Sequence => match sequences::select(cx, alu, value) {
            Some(regs) => regs,
            None => return cx.fail("lowering should have replaced the arithmetic"),
        },
    };
    cx.values.set(value, regs);
}

/// Selects what is neither arithmetic nor control flow.
fn instruction(cx: &mut Context, control: &mut ControlFlow, op: Op, value: Value) {
    let operands = cx.facts.function.operands(value);
    let regs = match op {
        Op::Discard | Op::Demote => return control.discard(cx, op, operands[0]),
        Op::Barrier(barrier) => return shared::barrier(cx, barrier, control.end_of_outermost_loop(cx)),
        Op::Hardware(op) => return hardware::select(cx, op, value, control.is_in_divergent_region()),
        Op::Image(texture) => return image::select(cx, texture, value, control.live_mask(cx)),
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::LoadElement(_) | Op::StoreElement(_) => {
            // One access makes the instruction for its whole group.
            let Some(group) = cx.accesses.led_by(value) else { return };
            let (results, data) = memory::transferred_dwords(cx, group, value);
            return match group.space {
                Space::Shared => shared::access(cx, group, op, &results, &data),
                _ if group.is_scalar => memory::scalar_access(cx, group, &results),
                _ => memory::vector_access(cx, group, op, [&results, &data], control.live_mask(cx)),
            };
        }
        // The first two get their registers with their region, or their tuple.
        Op::Phi | Op::Extract(_) | Op::State | Op::Return => return,
        Op::Builtin(Builtin::LaneId) => lanes::lane_id(&mut cx.mir).into(),
        Op::IsHelper => control.helper_mask(cx).into(),
        Op::Clock => hardware::clock(&mut cx.mir),
        Op::DescriptorWord(_) => return descriptors::select_words(cx, value),
        Op::Ballot => lanes::ballot(cx, operands[0], value),
        Op::InverseBallot => lanes::inverse_ballot(cx, operands[0]).into(),
        Op::CountBelow => lanes::count_below(&mut cx.mir, cx.values.regs(operands[0])).into(),
        Op::ReadFirst => descriptors::first_lanes_regs(cx, operands[0]),
        Op::Shuffle if cx.facts.function.ty(value).is_handle() => lanes::shuffle_handle(cx, operands[0], operands[1]),
        Op::Shuffle => lanes::shuffle(cx, operands[0], operands[1]).into(),
        Op::QuadShuffle(pattern) => lanes::quad_shuffle(cx, operands[0], pattern).into(),
        Op::QuadAny => lanes::quad_any(cx, operands[0]).into(),
        Op::Reduce(reduction) => reduce::select(cx, reduction, operands[0]).into(),
        _ => return cx.fail("an earlier step should have replaced the operation"),
    };
    cx.values.set(value, regs);
}
