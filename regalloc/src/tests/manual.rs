//! Keeps the listings of `docs/register-allocation.md` true. `GCNC_REWRITE=1` rewrites them.

use super::{WAVE, target};
use crate::{
    Allocator, Options, Outcome,
    allocated::{AllocatedCode, PseudoOp, SpillAccess},
    allocator::Setup,
    parallel_copy::MoveSource,
};
use gcnc_entity::Entity;
use gcnc_machine::{
    code::{self, Code, Condition},
    function::{Bank, BlockId, Edge, Element, Exit, InstFlags, MachineFunction, RegClass, VReg},
    isa::{Flags, Modifiers, Opcode, Opcode::*, Reg},
    target::{MaskOp, Target},
};
use std::{fmt::Write, ops::Range};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/register-allocation.md");
/// So few that the example must spill.
const VGPR_LIMIT: i32 = 6;

fn valu(function: &mut MachineFunction, opcode: Opcode, class: RegClass, operands: &[VReg]) -> VReg {
    let result = function.new_value(class);
    let mut inst = function.inst(opcode);
    inst.result(result);
    operands.iter().for_each(|&operand| _ = inst.operand(operand));
    result
}

fn example() -> MachineFunction {
    let (mut function, vgpr, mask) = (MachineFunction::default(), RegClass::VGPR, RegClass::lane_mask(WAVE));
    let f = &mut function;
    let [entry, then, merge] = [(); 3].map(|()| f.new_block());
    f.begin_block(entry);
    let [buffer, scratch, x, y] =
        [Reg::sgprs(0, 4), Reg::sgprs(4, 4), Reg::vgprs(0, 1), Reg::vgprs(1, 1)].map(|reg| f.argument(reg));
    f.scratch = Some(scratch);
    let live = f.new_value(mask);
    f.copy(&[live.into()], &[Element::exec(WAVE)]);
    let product = valu(f, v_mul_f32, vgpr, &[x, y]);
    valu(f, v_max_f32, vgpr, &[x, product]);
    let is_less = valu(f, v_cmp_lt_f32, mask, &[x, y]);
    let loaded = f.new_value(vgpr);
    f.inst(buffer_load_dword)
        .result(loaded)
        .operand(buffer)
        .operand(Element::OFF)
        .operand(Element::Const(0))
        .flags(InstFlags::REORDERABLE);
    let phi = f.phi(merge, vgpr);
    f.phi_input(phi, entry, merge, Element::Const(0));
    f.lane_exit_where(is_less, true, then);
    f.lane_exit_where(is_less, false, merge);
    let saved = valu(f, WAVE.opcode(MaskOp::AndSaveExec), mask, &[is_less]);
    let (taken, otherwise) = (Edge::linear(merge), Edge::linear(then));
    f.set_exit(Exit::Branch { condition: Condition::ExecZero, taken, otherwise });

    f.begin_block(then);
    let root = valu(f, v_sqrt_f32, vgpr, &[loaded]);
    f.phi_input(phi, then, merge, root);
    f.lane_exit(merge);
    f.set_exit(Exit::Jump(Edge::linear(merge)));

    f.begin_block(merge);
    f.inst(WAVE.opcode(MaskOp::Move)).result(Element::exec(WAVE)).operand(saved);
    f.inst(buffer_store_dwordx3)
        .operand(buffer)
        .vector_operands(&[x.into()])
        .operand(Element::Const(0))
        .vector_operands(&[phi.into(), y.into(), Element::Const(1)])
        .modifiers(Modifiers::NONE.with(Flags::OFFEN))
        .exact(live);
    f.inst(ds_write_b32).operand(x).operand(product);
    f.finish();
    function
}

/// What an allocation of the example leaves behind.
struct Run {
    allocator: Allocator,
    function: MachineFunction,
    code: Code,
}

fn run(target: Target, schedule: bool, vgprs: Option<i32>) -> Run {
    let (mut allocator, mut function, mut code) = (Allocator::default(), example(), Code::default());
    let mut setup = Setup::new(&function, target, Options { schedule, tiny_budget: false, verify: true });
    if let Some(vgprs) = vgprs {
        setup.limits.hard[Bank::Vgpr] = vgprs;
    }
    assert_eq!(allocator.allocate_with(&mut function, setup, &mut code), Ok(Outcome::Done));
    Run { allocator, function, code }
}

/// Each instruction with its pressure, and the values whose live ranges end there.
fn liveness(Run { allocator, function, .. }: &Run, target: Target) -> String {
    let mut text = String::from("SGPRs VGPRs last use\n");
    for block in function.block_ids() {
        let live_in: Vec<String> = allocator.liveness.live_in(block).iter().map(VReg::to_string).collect();
        writeln!(text, "{block}: live in {}", live_in.join(" ")).unwrap();
        for position in function.blocks[block].range() {
            let (inst, pressure) = (function.inst_at(position), allocator.liveness.pressure[position]);
            let dying = function.operands(inst).iter().filter(|slot| slot.dies());
            let dying: Vec<String> = dying.filter_map(|slot| Some(slot.element.value()?.to_string())).collect();
            let (sgprs, vgprs, inst) =
                (pressure[Bank::Sgpr], pressure[Bank::Vgpr], function.display_inst(inst, target));
            writeln!(text, "{sgprs:5} {vgprs:5} {:15} {inst}", dying.join(" ")).unwrap();
        }
    }
    text
}

fn hints(Run { allocator, .. }: &Run) -> String {
    let (coalescer, mut text) = (&allocator.coalescer, String::new());
    for (value, hint) in coalescer.hints.iter() {
        if hint.vcc {
            writeln!(text, "{value}: vcc").unwrap();
        } else if let Some(affinity) = hint.affinity {
            let (set, offset) = (coalescer.merge_set(affinity), coalescer.affinities[affinity].offset);
            writeln!(text, "{value}: dword {offset} of {} in merge set {}", set.dwords, set.first.index()).unwrap();
        }
    }
    text
}

fn pseudo(op: &PseudoOp, allocated: &AllocatedCode) -> String {
    let list = |moves: &Range<usize>| {
        let moves = allocated.moves[moves.clone()].iter().map(|step| match step.from {
            MoveSource::Reg(from) => format!("{:?} <- {:?}", Reg::new(step.to, 1), Reg::new(from, 1)),
            MoveSource::Const(bits) => format!("{:?} <- {bits}", Reg::new(step.to, 1)),
            MoveSource::Other(operand) => format!("{:?} <- {operand:?}", Reg::new(step.to, 1)),
        });
        moves.collect::<Vec<_>>().join(", ")
    };
    let access = |access: &SpillAccess| {
        let through =
            access.scratch.map(|scratch| format!(", {:?}  ; temporary {:?}", scratch.descriptor, scratch.offset));
        format!("{:?}, slot {}{}", access.value, access.slot, through.unwrap_or_default())
    };
    match op {
        PseudoOp::ParallelCopy { moves, temporary: None } => format!("PARALLEL_COPY {}", list(moves)),
        PseudoOp::ParallelCopy { moves, temporary: Some(reg) } => {
            format!("PARALLEL_COPY {}  ; temporary {reg:?}", list(moves))
        }
        PseudoOp::MaskedCopy { moves, mask, lanes, saved_exec, .. } => {
            format!(
                "MASKED_COPY {} where {:?} is {lanes:?}  ; temporary {saved_exec:?}",
                list(moves),
                mask.reg().unwrap()
            )
        }
        PseudoOp::ExactRegion { live, saved_exec, insts } => {
            format!("EXACT_REGION of {insts} in {:?}  ; temporary {saved_exec:?}", live.reg().unwrap())
        }
        PseudoOp::Spill(spill) => format!("SPILL {}", access(spill)),
        PseudoOp::Reload(reload) => format!("RELOAD {}", access(reload)),
    }
}

/// The text of blocks on physical registers, each given as its lines and its exit.
fn physical(blocks: impl Iterator<Item = (Vec<String>, code::Terminator)>) -> String {
    let mut text = String::new();
    for (index, (mut lines, exit)) in blocks.enumerate() {
        lines.push(match exit {
            code::Terminator::End => "end".into(),
            code::Terminator::Jump(to) => format!("jump {}", BlockId(to.0)),
            code::Terminator::Branch { condition, taken, otherwise } => {
                format!("if {condition:?} {} else {}", BlockId(taken.0), BlockId(otherwise.0))
            }
        });
        writeln!(text, "block{index}:\n    {}", lines.join("\n    ")).unwrap();
    }
    text
}

fn assigned(allocated: &AllocatedCode, target: Target) -> String {
    let (mut inst, mut next_pseudo) = (0, 0);
    physical(allocated.blocks.iter().map(|block| {
        let mut lines = Vec::new();
        while inst < block.insts || next_pseudo < block.pseudos {
            if next_pseudo < block.pseudos && allocated.pseudos[next_pseudo].before == inst {
                lines.push(pseudo(&allocated.pseudos[next_pseudo].op, allocated));
                next_pseudo += 1;
            } else {
                lines.push(allocated.insts[inst].display(target).to_string());
                inst += 1;
            }
        }
        (lines, block.exit)
    }))
}

fn lowered(code: &Code, target: Target) -> String {
    physical(code.blocks.iter().map(|block| {
        (code.insts[block.range()].iter().map(|inst| inst.display(target).to_string()).collect(), block.exit)
    }))
}

#[test]
fn the_manual_shows_what_each_pass_makes() {
    let target = target("gfx900");
    let (unscheduled, scheduled) = (run(target, false, None), run(target, true, None));
    let spilled = run(target, false, Some(VGPR_LIMIT));
    assert_ne!(spilled.code.spilled_vgprs, 0);
    let first_block = |run: &Run| {
        let text = run.function.display(target).to_string();
        text[..text.find("\nblock1:").unwrap() + 1].to_owned()
    };
    let listings = [
        ("input", example().display(target).to_string()),
        ("liveness", liveness(&unscheduled, target)),
        ("spilled", spilled.function.display(target).to_string()),
        ("scheduled", first_block(&scheduled)),
        ("hints", hints(&scheduled)),
        ("assigned", assigned(&scheduled.allocator.allocated, target)),
        ("lowered", lowered(&scheduled.code, target)),
    ];
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let mut updated = page.clone();
    for (name, listing) in listings {
        let opening = format!("<!-- listing: {name} -->\n```text\n");
        let start = updated.find(&opening).unwrap_or_else(|| panic!("the page lacks {name}")) + opening.len();
        let end = start + updated[start..].find("```").unwrap();
        updated.replace_range(start..end, &listing);
    }
    if std::env::var_os("GCNC_REWRITE").is_some() {
        std::fs::write(PAGE, updated).unwrap();
    } else {
        assert!(updated == page, "GCNC_REWRITE=1 would make the page:\n{updated}");
    }
}
