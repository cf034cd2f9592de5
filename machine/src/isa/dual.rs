//! VOPD: two vector operations that a wave of 32 issues as one instruction, from gfx11 on.

use super::error::{InstError, require};
use super::{Detail, Inst, Modifiers, Opcode, Operand, Reg, Special, Traits, Word};
use crate::chip::{Generation, Target, WaveSize};
use Opcode::*;

/// The operations by their numbers. Those from [`ONLY_SECOND`] on cannot come first.
const OPERATIONS: [Option<Opcode>; 19] = [
    Some(v_fmac_f32),
    Some(v_fmaak_f32),
    Some(v_fmamk_f32),
    Some(v_mul_f32),
    Some(v_add_f32),
    Some(v_sub_f32),
    Some(v_subrev_f32),
    Some(v_mul_legacy_f32),
    Some(v_mov_b32),
    Some(v_cndmask_b32),
    Some(v_max_f32),
    Some(v_min_f32),
    Some(v_dot2c_f32_f16),
    None,
    None,
    None,
    Some(v_add_u32),
    Some(v_lshlrev_b32),
    Some(v_and_b32),
];
const ONLY_SECOND: u8 = 16;
const NO_OPERATION: u8 = u8::MAX;
static NUMBERS: [u8; Opcode::ALL.len()] = {
    let (mut numbers, mut number) = ([NO_OPERATION; _], 0);
    while number < OPERATIONS.len() {
        if let Some(opcode) = OPERATIONS[number] {
            numbers[opcode as usize] = number as u8;
        }
        number += 1;
    }
    numbers
};

/// A VGPR lies in the bank of its number's low bits, and each bank has one port for each source.
const BANKS: u8 = 4;

/// What decides whether an instruction can be half of a `v_dual`.
#[derive(Clone, Copy, Debug)]
pub struct DualHalf {
    number: u8,
    result: u8,
    /// The sources that have fields.
    sources: [Operand; 2],
    /// For each of the three ports, four bits with the bank that it reads.
    banks: u16,
    literal: Option<u32>,
    /// The SGPRs and the VCC that it reads.
    scalars: [Operand; 2],
}

impl DualHalf {
    /// The half that does what `inst` does, if there is one.
    #[inline]
    pub fn of(inst: &Inst) -> Option<Self> {
        let number = NUMBERS[inst.opcode as usize];
        if number == NO_OPERATION || inst.modifiers != Modifiers::NONE {
            return None;
        }
        let [first, second, third, _] = inst.operands;
        let bank = |operand: Operand| match operand {
            Operand::Reg(reg) if reg.is_vector() => 1 << (reg.number() % BANKS),
            _ => 0,
        };
        // The third port has two banks.
        let third_bank: u16 = bank(third);
        let scalar = |operand: Operand| {
            let is_scalar = matches!(operand, Operand::Reg(_) | Operand::Special(Special::Scc)) && !operand.is_vgpr();
            if is_scalar { operand } else { Operand::Off }
        };
        let has_field = !matches!(first, Operand::ConstantData(_) | Operand::Special(_)) || scalar(first) == first;
        has_field.then_some(Self {
            number,
            result: inst.results[0].reg()?.number(),
            sources: [first, if inst.opcode == v_fmamk_f32 { third } else { second }],
            banks: bank(first) | bank(second) << 4 | ((third_bank | third_bank >> 2) & 3) << 8,
            literal: inst.literal(),
            scalars: [scalar(first), scalar(third)],
        })
    }

    /// Whether its result is an odd VGPR. Of two halves, just one has such a result.
    #[inline]
    pub fn is_odd(&self) -> bool {
        self.result % 2 == 1
    }

    /// The same with its sources exchanged, if some operation does that.
    fn commuted(&self) -> Option<Self> {
        let opcode = match operation(self.number)? {
            _ if !self.sources[0].is_vgpr() => return None,
            v_sub_f32 => v_subrev_f32,
            v_subrev_f32 => v_sub_f32,
            opcode if opcode.has(Traits::COMMUTES) => opcode,
            _ => return None,
        };
        let banks = self.banks & 0xF00 | self.banks >> 4 & 15 | (self.banks & 15) << 4;
        Some(Self { number: NUMBERS[opcode as usize], sources: [self.sources[1], self.sources[0]], banks, ..*self })
    }

    /// Whether the two can go together, whatever the banks of their sources.
    #[inline]
    fn suits(&self, other: &Self) -> bool {
        if self.is_odd() == other.is_odd() || self.number.min(other.number) >= ONLY_SECOND {
            return false;
        }
        let scalars = [self.scalars, other.scalars];
        let scalars = scalars.as_flattened();
        let is_new = |&index: &usize| scalars[index] != Operand::Off && !scalars[..index].contains(&scalars[index]);
        let literal = self.literal.or(other.literal);
        other.literal.is_none_or(|own| literal == Some(own))
            && (0..4).filter(is_new).count() + usize::from(literal.is_some()) <= 2
    }

    fn shares_no_bank(&self, other: &Self, target: Target) -> bool {
        // gfx12 reads the second of two moves through another port.
        let are_moves = [self.number, other.number] == [NUMBERS[v_mov_b32 as usize]; 2];
        self.banks & other.banks == 0 || are_moves && target.generation >= Generation::Gfx12
    }

    /// The instruction that does both, perhaps with sources exchanged. `other` must not need this one's result.
    #[inline]
    pub fn join(&self, other: &Self, target: Target) -> Option<Inst> {
        if !self.suits(other) {
            return None;
        }
        let fits = |pair: &[Self; 2]| pair[0].shares_no_bank(&pair[1], target);
        let [a, b] = Some([*self, *other])
            .filter(fits)
            .or_else(|| Some([self.commuted()?, *other]).filter(fits))
            .or_else(|| Some([*self, other.commuted()?]).filter(fits))?;
        let [x, y] = if a.number < ONLY_SECOND { [a, b] } else { [b, a] };
        // The second half may see what the first writes.
        if y.sources.contains(&Operand::vgpr(x.result)) {
            return None;
        }
        let immediate = x.literal.or(y.literal).unwrap_or(0) as i32;
        let inst = Inst::new(v_dual, &[x.result, y.result].map(Operand::vgpr), [x.sources, y.sources].as_flattened());
        Some(inst.with(Modifiers { immediate, ..Modifiers::detail(Detail::Dual(x.number, y.number)) }))
    }
}

impl Opcode {
    /// Whether it can be half of a `v_dual`, in its short encoding and without modifiers.
    #[inline]
    pub fn can_pair(self) -> bool {
        NUMBERS[self as usize] != NO_OPERATION
    }
}

impl Inst {
    /// The two operations of a `v_dual`. Both read their operands before either writes. Unlike the whole, they name
    /// an accumulator and a select's VCC.
    #[inline]
    pub fn halves(&self) -> Option<[Self; 2]> {
        let Detail::Dual(x, y) = self.modifiers.detail else { return None };
        self.split(x, y)
    }

    fn split(&self, x: u8, y: u8) -> Option<[Self; 2]> {
        let half = |index: usize, number: u8| {
            let (opcode, result) = (operation(number)?, self.results[index]);
            let (first, second) = (self.operands[2 * index], self.operands[2 * index + 1]);
            let constant = Operand::literal(self.modifiers.immediate as u32);
            let operands = match opcode {
                v_fmac_f32 | v_dot2c_f32_f16 => [first, second, result],
                v_fmaak_f32 => [first, second, constant],
                v_fmamk_f32 => [first, constant, second],
                v_cndmask_b32 => [first, second, Reg::VCC.part(0, 1).into()],
                _ => [first, second, Operand::Off],
            };
            Some(Self::new(opcode, &[result], &operands))
        };
        Some([half(0, x)?, half(1, y)?])
    }

    /// Itself, or the halves of a `v_dual`.
    pub fn operations(&self) -> impl Iterator<Item = Self> + use<> {
        self.halves().map_or([Some(*self), None], |halves| halves.map(Some)).into_iter().flatten()
    }

    /// The literal of a `v_dual`, if it has one.
    pub(super) fn dual_literal(&self) -> Option<u32> {
        let Detail::Dual(x, y) = self.modifiers.detail else { return None };
        let has_constant = [x, y].into_iter().any(has_constant);
        self.literal().or(has_constant.then_some(self.modifiers.immediate as u32))
    }

    pub(super) fn check_dual(&self, target: Target) -> Result<(), InstError> {
        let halves = self.halves().ok_or(InstError::Dual)?;
        halves.iter().try_for_each(|half| half.validate(target))?;
        let [Some(x), Some(y)] = halves.each_ref().map(DualHalf::of) else { return Err(InstError::Dual) };
        let is_literal =
            |operand| matches!(operand, Operand::Literal(word) if Some(Word::get(word)) != self.dual_literal());
        let fits =
            target.wave() == WaveSize::Wave32 && x.number < ONLY_SECOND && !self.operands.into_iter().any(is_literal);
        require(fits && x.suits(&y) && x.shares_no_bank(&y, target), InstError::Dual)
    }
}

/// Whether the operation with this number has a K.
pub(super) fn has_constant(number: u8) -> bool {
    matches!(operation(number), Some(v_fmaak_f32 | v_fmamk_f32))
}

pub(super) fn operation(number: u8) -> Option<Opcode> {
    *OPERATIONS.get(usize::from(number))?
}

impl Opcode {
    /// If it can be half of a `v_dual`: whether only the second.
    #[inline]
    pub fn is_second_half_only(self) -> Option<bool> {
        Some(NUMBERS[self as usize]).filter(|&number| number != NO_OPERATION).map(|number| number >= ONLY_SECOND)
    }
}
