//! Checks one instruction, by giving it the least helpful registers that its constraints allow and validating that.

use super::rule::{Rule, require};
use crate::{
    function::{
        body::MachineFunction,
        class::{Bank, MAX_SGPR_ALIGNMENT},
        inst::{Constraints, Element, InstFlags, Lanes, MachineInst, Op, Slot, tuple_dwords, tuples},
    },
    isa::{Class, Inst, Opcode, Operand, Reg, Traits},
    target::Target,
};

/// The most dwords in a tuple.
const MAX_TUPLE_DWORDS: u8 = 16;

/// The stand-ins for linear VGPRs lie above those of all tuples.
const FIRST_LINEAR_VGPR: u8 = 128;

/// Whether it can be read as a lane mask. A number of that size can: a ballot may be taken apart and put together.
fn is_mask(tuple: &[Slot], target: Target) -> bool {
    matches!(tuple, [slot] if slot.dwords == target.wave().mask_dwords() && slot.tuple_bank() == Bank::Sgpr)
}

pub(super) fn check(function: &MachineFunction, inst: &MachineInst, target: Target) -> Result<(), Rule> {
    let (results, operands) = (function.results(inst), function.operands(inst));
    require(
        results.iter().all(|slot| !matches!(slot.element, Element::Const(_) | Element::Const64(_))),
        Rule::BadShape,
    )?;
    match inst.op {
        Op::Machine(opcode) => check_machine(opcode, inst, results, operands, target),
        Op::Copy => check_copy(results, operands),
        Op::LaneExit(Lanes::All, _) => require(results.is_empty() && operands.is_empty(), Rule::BadShape),
        Op::LaneExit(..) | Op::TestMask => require(results.is_empty() && is_mask(operands, target), Rule::BadShape),
        Op::Spill(_) | Op::Reload(_) => Err(Rule::BadShape),
    }
}

fn check_copy(results: &[Slot], sources: &[Slot]) -> Result<(), Rule> {
    require(tuples(results).count() == 1 && tuples(sources).count() == 1, Rule::BadShape)?;
    require(tuple_dwords(results) == tuple_dwords(sources), Rule::BadShape)?;
    let is_vector = |slot: &Slot| match slot.element {
        Element::Fixed(operand) => operand.reg().is_some_and(Reg::is_vector),
        element => slot.bank() == Bank::Vgpr || matches!(element, Element::Linear(_)),
    };
    for result in results.iter().filter(|result| !is_vector(result) && !matches!(result.element, Element::Hole(_))) {
        let mut overlapping =
            sources.iter().filter(|source| source.offset < result.end() && result.offset < source.end());
        require(!overlapping.any(is_vector), Rule::BadTuple)?;
    }
    Ok(())
}

fn check_tuple(tuple: &[Slot], is_result: bool, target: Target) -> Result<(), Rule> {
    let (first, bank) = (tuple[0], tuple[0].tuple_bank());
    require(tuple_dwords(tuple) <= MAX_TUPLE_DWORDS, Rule::BadTuple)?;
    let fits_vcc = tuple_dwords(tuple) == target.wave().mask_dwords() && bank == Bank::Sgpr;
    require(fits_vcc || !first.constraints.contains(Constraints::IN_VCC), Rule::BadTuple)?;
    let fits = |slot: &Slot| match (first.element, slot.element) {
        (Element::Linear(first), element) => element == Element::Linear(first.wrapping_add(slot.offset)),
        (Element::Fixed(_), _) => tuple.len() == 1,
        (_, Element::Linear(_)) => false,
        (_, Element::Value(_)) if slot.bank() == bank => {
            slot.offset.is_multiple_of(slot.dwords.min(MAX_SGPR_ALIGNMENT))
        }
        (_, Element::Value(_) | Element::Fixed(_)) => !is_result,
        _ => true,
    };
    require(tuple.iter().all(fits), Rule::BadTuple)
}

/// What the tuple that is number `place` of its instruction might become.
fn stand_in(tuple: &[Slot], place: usize, class: Class, target: Target) -> Operand {
    let (first, own) = (tuple[0], place as u8 * MAX_TUPLE_DWORDS);
    match first.element {
        Element::Fixed(operand) => operand,
        Element::Linear(number) => Operand::vgprs(FIRST_LINEAR_VGPR | number, tuple_dwords(tuple)),
        _ if first.constraints.contains(Constraints::IN_VCC) => target.wave().vcc().into(),
        Element::Const(bits) if !first.is_constrained() => {
            Operand::constant(bits.into(), class, target).unwrap_or(Operand::literal(bits))
        }
        Element::Const64(inline) if !first.is_constrained() => Operand::Inline(inline),
        Element::Hole(_) if !first.is_constrained() => Operand::ZERO,
        _ if first.tuple_bank() == Bank::Vgpr => Operand::vgprs(own, tuple_dwords(tuple)),
        _ => Operand::sgprs(own, tuple_dwords(tuple)),
    }
}

fn check_machine(
    opcode: Opcode,
    inst: &MachineInst,
    results: &[Slot],
    operands: &[Slot],
    target: Target,
) -> Result<(), Rule> {
    let (results, mut operands): (Vec<_>, Vec<_>) = (tuples(results).collect(), tuples(operands).collect());
    results.iter().try_for_each(|tuple| check_tuple(tuple, true, target))?;
    operands.iter().try_for_each(|tuple| check_tuple(tuple, false, target))?;
    let parts: Vec<&[Slot]> = operands.extract_if(.., |tuple| tuple[0].is_address_part()).collect();
    if inst.has(InstFlags::EXACT) {
        require(operands.pop().is_some_and(|tuple| is_mask(tuple, target)), Rule::BadShape)?;
    }
    if opcode.has(Traits::READS_VCC) {
        require(
            operands.pop().is_some_and(|tuple| tuple[0].constraints.contains(Constraints::IN_VCC)),
            Rule::BadShape,
        )?;
    }
    let mut mock = Inst::new(opcode, &[], &[]).with(inst.modifiers);
    require(results.len() <= mock.results.len() && operands.len() <= mock.operands.len(), Rule::BadShape)?;
    for (index, tuple) in results.iter().enumerate() {
        mock.results[index] = stand_in(tuple, index, Class::B32, target);
    }
    for (index, tuple) in operands.iter().enumerate() {
        // A value that is read twice comes over the constant bus once.
        let is_same =
            |other: &&[Slot]| other.len() == 1 && !other[0].is_constrained() && other[0].element == tuple[0].element;
        let place = operands.iter().position(is_same).filter(|_| !tuple[0].is_constrained()).unwrap_or(index);
        let class = opcode.operands().get(index).copied().unwrap_or(Class::B32);
        mock.operands[index] = stand_in(tuple, mock.results.len() + place, class, target);
        if tuple[0].constraints.contains(Constraints::TIED) && tuple[0].is_constrained() {
            let result = mock.results[0].reg().filter(|result| {
                result.dwords() <= tuple_dwords(tuple) && results[0][0].tuple_bank() == tuple[0].tuple_bank()
            });
            let is_whole = result.is_some_and(|result| result.dwords() == tuple_dwords(tuple));
            require(is_whole || !opcode.is_tied_compare_and_swap(), Rule::BadShape)?;
            mock.operands[index] = Reg::new(result.ok_or(Rule::BadShape)?.index(), tuple_dwords(tuple)).into();
        }
    }
    if !parts.is_empty() {
        let most = target.address_parts(opcode, parts.len() + 1);
        let first = mock.operands[1].reg().filter(|_| parts.len() < most).ok_or(Rule::BadShape)?;
        // Going down, no part follows the one before it.
        let others = (1..)
            .zip(parts)
            .map(|(index, part)| Reg::vgprs(FIRST_LINEAR_VGPR - MAX_TUPLE_DWORDS - index, tuple_dwords(part)));
        mock.set_address(&std::iter::once(first).chain(others).collect::<Vec<_>>());
    }
    mock.shorten(target);
    mock.validate(target).map_err(Rule::Encoding)
}
