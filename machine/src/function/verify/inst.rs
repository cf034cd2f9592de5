//! Checks one instruction, by giving it the least helpful registers that its constraints allow and validating that.

use super::{Rule, require};
use crate::{
    function::{Bank, Constraints, Element, InstFlags, Lanes, MachineFunction, MachineInst, Op, Slot, lists},
    isa::{Class, Inst, Opcode, Operand, Reg, Traits},
    target::Target,
};

/// The most dwords in a list.
const LONGEST_LIST: u8 = 16;

fn size(list: &[Slot]) -> u8 {
    list.last().map_or(0, Slot::end)
}

fn is_mask(list: &[Slot]) -> bool {
    matches!(list, [slot] if slot.dwords == 2 && slot.list_bank() == Bank::Sgpr)
}

pub(super) fn check(function: &MachineFunction, inst: &MachineInst, target: Target) -> Result<(), Rule> {
    let (results, operands) = (function.results(inst), function.operands(inst));
    require(results.iter().all(|slot| !matches!(slot.part, Element::Const(_) | Element::Const64(_))), Rule::BadShape)?;
    match inst.op {
        Op::Machine(opcode) => check_machine(opcode, inst, results, operands, target),
        Op::Copy => check_copy(results, operands),
        Op::LaneExit(Lanes::All, _) => require(results.is_empty() && operands.is_empty(), Rule::BadShape),
        Op::LaneExit(..) | Op::TestMask => require(results.is_empty() && is_mask(operands), Rule::BadShape),
        Op::Spill(_) | Op::Reload(_) => Err(Rule::BadShape),
    }
}

fn check_copy(results: &[Slot], sources: &[Slot]) -> Result<(), Rule> {
    require(lists(results).count() == 1 && lists(sources).count() == 1, Rule::BadShape)?;
    require(size(results) == size(sources), Rule::BadShape)?;
    let is_vector = |slot: &Slot| slot.bank() == Bank::Vgpr || matches!(slot.part, Element::Linear(_));
    for result in results.iter().filter(|result| !is_vector(result) && !matches!(result.part, Element::Hole(_))) {
        let mut overlapping =
            sources.iter().filter(|source| source.offset < result.end() && result.offset < source.end());
        require(!overlapping.any(is_vector), Rule::BadList)?;
    }
    Ok(())
}

fn check_list(list: &[Slot], is_result: bool) -> Result<(), Rule> {
    let (first, bank) = (list[0], list[0].list_bank());
    require(size(list) <= LONGEST_LIST, Rule::BadList)?;
    require(!first.constraints.contains(Constraints::IN_VCC) || size(list) == 2 && bank == Bank::Sgpr, Rule::BadList)?;
    let fits = |slot: &Slot| match (first.part, slot.part) {
        (Element::Linear(first), part) => part == Element::Linear(first.wrapping_add(slot.offset)),
        (Element::Fixed(_), _) => list.len() == 1,
        (_, Element::Linear(_)) => false,
        (_, Element::Value(_)) if slot.bank() == bank => slot.offset.is_multiple_of(slot.dwords.min(4)),
        (_, Element::Value(_) | Element::Fixed(_)) => !is_result,
        _ => true,
    };
    require(list.iter().all(fits), Rule::BadList)
}

/// What the list that is number `place` of its instruction might become.
fn stand_in(list: &[Slot], place: usize, class: Class, target: Target) -> Operand {
    let (first, own) = (list[0], place as u8 * LONGEST_LIST);
    match first.part {
        Element::Fixed(operand) => operand,
        Element::Linear(number) => Operand::vgprs(128 | number, size(list)),
        _ if first.constraints.contains(Constraints::IN_VCC) => Operand::VCC,
        Element::Const(bits) if !first.is_placed() => {
            Operand::constant(bits.into(), class, target).unwrap_or(Operand::literal(bits))
        }
        Element::Const64(inline) if !first.is_placed() => Operand::Inline(inline),
        Element::Hole(_) if !first.is_placed() => Operand::ZERO,
        _ if first.list_bank() == Bank::Vgpr => Operand::vgprs(own, size(list)),
        _ => Operand::sgprs(own, size(list)),
    }
}

fn check_machine(
    opcode: Opcode,
    inst: &MachineInst,
    results: &[Slot],
    operands: &[Slot],
    target: Target,
) -> Result<(), Rule> {
    let (results, mut operands): (Vec<_>, Vec<_>) = (lists(results).collect(), lists(operands).collect());
    results.iter().try_for_each(|list| check_list(list, true))?;
    operands.iter().try_for_each(|list| check_list(list, false))?;
    if inst.has(InstFlags::EXACT) {
        require(operands.pop().is_some_and(is_mask), Rule::BadShape)?;
    }
    if opcode.has(Traits::READS_VCC) {
        require(operands.pop().is_some_and(|list| list[0].constraints.contains(Constraints::IN_VCC)), Rule::BadShape)?;
    }
    require(results.len() <= 2 && operands.len() <= 4, Rule::BadShape)?;
    let mut mock = Inst::new(opcode, &[], &[]).with(inst.modifiers);
    for (index, list) in results.iter().enumerate() {
        mock.results[index] = stand_in(list, index, Class::B32, target);
    }
    for (index, list) in operands.iter().enumerate() {
        // A value that is read twice comes over the constant bus once.
        let is_same = |other: &&[Slot]| other.len() == 1 && !other[0].is_placed() && other[0].part == list[0].part;
        let place = operands.iter().position(is_same).filter(|_| !list[0].is_placed()).unwrap_or(index);
        let class = opcode.operands().get(index).copied().unwrap_or(Class::B32);
        mock.operands[index] = stand_in(list, 2 + place, class, target);
        if list[0].constraints.contains(Constraints::TIED) && list[0].is_placed() {
            let result = mock.results[0]
                .reg()
                .filter(|result| result.dwords() <= size(list) && results[0][0].list_bank() == list[0].list_bank());
            let is_whole = result.is_some_and(|result| result.dwords() == size(list));
            require(is_whole || !opcode.is_tied_compare_and_swap(), Rule::BadShape)?;
            mock.operands[index] = Reg::new(result.ok_or(Rule::BadShape)?.index(), size(list)).into();
        }
    }
    mock.shorten(target);
    mock.validate(target).map_err(Rule::Encoding)
}
