//! Patterns for integer arithmetic: bit fields, 24-bit products, and the forms with three operands.

use super::selected::{Match, SelectedInst, SelectedOperand, Term, inst};
use crate::analysis::Facts;
use crate::opcodes::scalar_field;
use gcnc_ir::{Alu, Op, Type, Value};
use gcnc_machine::isa::{Class, Format, Opcode, Opcode::*, Select};
use gcnc_machine::target::Capabilities;

const FITS_24_BITS: u32 = (1 << 24) - 1;

/// The hardware reads only these bits of a shift count, or of the place or width of a field.
const COUNT_BITS: u32 = 31;

/// A run of bits in a value.
#[derive(Clone, Copy)]
struct Field {
    word: Value,
    first: u32,
    width: u32,
}

/// The scalar and the vector opcode that do just what `alu` says. A vector shift takes its count first.
fn plain(alu: Alu) -> Option<[Opcode; 2]> {
    use Alu::*;
    Some(match alu {
        IAdd => [s_add_i32, v_add_u32],
        ISub => [s_sub_i32, v_sub_u32],
        IMul => [s_mul_i32, v_mul_lo_u32],
        UMulHi => [s_mul_hi_u32, v_mul_hi_u32],
        SMulHi => [s_mul_hi_i32, v_mul_hi_i32],
        UMin => [s_min_u32, v_min_u32],
        UMax => [s_max_u32, v_max_u32],
        SMin => [s_min_i32, v_min_i32],
        SMax => [s_max_i32, v_max_i32],
        And => [s_and_b32, v_and_b32],
        Or => [s_or_b32, v_or_b32],
        Xor => [s_xor_b32, v_xor_b32],
        Not => [s_not_b32, v_not_b32],
        Shl => [s_lshl_b32, v_lshlrev_b32],
        LShr => [s_lshr_b32, v_lshrrev_b32],
        AShr => [s_ashr_i32, v_ashrrev_i32],
        UBfe => [s_bfe_u32, v_bfe_u32],
        SBfe => [s_bfe_i32, v_bfe_i32],
        Bfi => [s_nop, v_bfi_b32],
        BitCount => [s_bcnt1_i32_b32, v_bcnt_u32_b32],
        BitReverse => [s_brev_b32, v_bfrev_b32],
        FindLsb => [s_ff1_i32_b32, v_ffbl_b32],
        _ => return None,
    })
}

impl Facts<'_> {
    pub(super) fn integer(&self, alu: Alu, value: Value) -> Match {
        let operands = self.function.operands(value);
        if let Some(same) = self.unchanged_operand(alu, value, operands) {
            return Match::Alias(same);
        }
        let inst = match self.function.ty(value) {
            Type::I64 => self.wide_shift(alu, value, operands),
            _ if self.is_scalar(value) => {
                let is_native = operands.iter().all(|&operand| self.is_scalar(operand));
                match self.scalar(alu, value, operands) {
                    Some(inst) if !is_native || !inst.opcode.is_on(self.target) => self.vector(alu, operands),
                    inst => inst,
                }
            }
            _ if alu == Alu::IMul && self.is_cheaper_with_shifts(operands) => None,
            _ => {
                self.fused(alu, value, operands).or_else(|| self.vector(alu, operands)).map(|inst| self.with_sdwa(inst))
            }
        };
        inst.map_or(Match::Sequence, Match::Inst)
    }

    fn constant(&self, value: Value) -> Option<u32> {
        self.function.constant(value).map(|bits| bits as u32)
    }

    /// The operand that is the result already. A narrow value's register has any upper bits, unless it was loaded.
    fn unchanged_operand(&self, alu: Alu, value: Value, operands: &[Value]) -> Option<Value> {
        let is_same = match (alu, operands.get(1).and_then(|&second| self.constant(second))) {
            (Alu::And, Some(mask)) => self.range(operands[0]).possible_bits() & !mask == 0,
            (Alu::UMin, Some(limit)) => self.range(operands[0]).max <= limit,
            (Alu::ZExt | Alu::SExt, _) if self.function.ty(value).bits() <= self.function.ty(operands[0]).bits() => {
                true
            }
            (Alu::ZExt, _) => {
                let narrow = self.function.matches(operands[0], Alu::Bitcast).map_or(operands[0], |[float]| float);
                match self.function.op(narrow) {
                    Op::Alu(Alu::FConvert) => !self.target.has(Capabilities::KEEPS_OTHER_HALF),
                    op => matches!(op, Op::Load(_)),
                }
            }
            _ => false,
        };
        is_same.then_some(operands[0])
    }

    fn wide_shift(&self, alu: Alu, value: Value, operands: &[Value]) -> Option<SelectedInst> {
        let [scalar, vector, reversed] = match alu {
            Alu::Shl => [s_lshl_b64, v_lshl_b64, v_lshlrev_b64],
            Alu::LShr => [s_lshr_b64, v_lshr_b64, v_lshrrev_b64],
            Alu::AShr => [s_ashr_i64, v_ashr_i64, v_ashrrev_i64],
            _ => return None,
        };
        Some(match self.is_scalar(value) {
            true => inst!(scalar, operands[0], operands[1]),
            false if vector.is_on(self.target) => inst!(vector, operands[0], operands[1]),
            false => inst!(reversed, operands[1], operands[0]),
        })
    }

    /// The field that `value` takes out of another in one step, and whether it is sign-extended.
    fn field(&self, alu: Alu, value: Value, operands: &[Value]) -> Option<(Field, bool)> {
        let constant = |index: usize| self.constant(operands[index]);
        let shifted_by = |shift: Alu| {
            let [word, count] =
                self.function.matches(operands[0], shift).filter(|_| self.are_together(value, operands[0]))?;
            Some((word, self.constant(count)? & COUNT_BITS))
        };
        let field = match alu {
            Alu::ZExt | Alu::SExt => Field { word: operands[0], first: 0, width: self.function.ty(operands[0]).bits() },
            Alu::UBfe | Alu::SBfe => {
                Field { word: operands[0], first: constant(1)? & COUNT_BITS, width: constant(2)? & COUNT_BITS }
            }
            Alu::And => {
                let width = constant(1).filter(|&mask| mask.wrapping_add(1).is_power_of_two())?.count_ones();
                let (word, first) = shifted_by(Alu::LShr)
                    .or_else(|| shifted_by(Alu::AShr))
                    .filter(|&(_, first)| first + width <= 32)?;
                Field { word, first, width }
            }
            Alu::LShr | Alu::AShr => {
                let ((word, left), right) = (shifted_by(Alu::Shl)?, constant(1)? & COUNT_BITS);
                Field { word, first: right.checked_sub(left)?, width: 32 - right }
            }
            _ => return None,
        };
        (field.width < 32).then_some((field, matches!(alu, Alu::SExt | Alu::SBfe | Alu::AShr)))
    }

    /// The unsigned field that `value` is, however it is written.
    fn unsigned_field(&self, value: Value) -> Option<Field> {
        let (Op::Alu(alu), operands, Type::I32) =
            (self.function.op(value), self.function.operands(value), self.function.ty(value))
        else {
            return None;
        };
        let second = operands.get(1).and_then(|&second| self.constant(second));
        match (self.field(alu, value, operands), alu, second) {
            (Some((field, is_signed)), ..) => (!is_signed).then_some(field),
            (_, Alu::And, Some(mask @ (0xFF | 0xFFFF))) => {
                Some(Field { word: operands[0], first: 0, width: mask.count_ones() })
            }
            (_, Alu::LShr, Some(first @ (16 | 24))) => Some(Field { word: operands[0], first, width: 32 - first }),
            _ => None,
        }
    }

    /// The word and the number of the byte that `value` is.
    pub(super) fn byte_of(&self, value: Value) -> Option<(Value, usize)> {
        let field = self.unsigned_field(value).filter(|field| field.width == 8 && field.first % 8 == 0)?;
        Some((field.word, field.first as usize / 8))
    }

    /// Reads bytes and halves straight from their words with SDWA, where that saves an instruction.
    #[inline]
    pub(super) fn with_sdwa(&self, inst: SelectedInst) -> SelectedInst {
        let may_have_sdwa = self.target.has(Capabilities::SDWA)
            && inst.opcode.operands().iter().any(|class| matches!(class, Class::B32 | Class::F16))
            && matches!(inst.opcode.format(self.target), Format::Vop1 | Format::Vop2);
        if may_have_sdwa { self.find_selects(inst) } else { inst }
    }

    fn find_selects(&self, inst: SelectedInst) -> SelectedInst {
        let mut changed = inst;
        for (source, &class) in changed.operands_mut().iter_mut().zip(inst.opcode.operands()) {
            if let Some((word, select)) = source.value().and_then(|value| self.select_of(value, class)) {
                *source = SelectedOperand { term: Term::Value(word), select, ..*source };
            }
        }
        let takes_scalars = self.target.sdwa_reads_scalars();
        let fits = || {
            let is_simple = inst.quad_lanes.is_none() && inst.omod == Default::default() && inst.operands().len() < 3;
            let is_32_bits = inst
                .opcode
                .results()
                .iter()
                .chain(inst.opcode.operands())
                .all(|class| class.dwords(self.target.wave()) == 1);
            let operands_fit = changed
                .operands()
                .iter()
                .all(|&source| takes_scalars && !self.is_literal(source) || self.is_in_vgpr(source));
            is_simple && is_32_bits && operands_fit && self.if_it_fits(changed).is_some()
        };
        if changed != inst && fits() { changed } else { inst }
    }

    fn is_sdwa_source(&self, value: Value) -> bool {
        self.target.has(Capabilities::SDWA) && self.select_of(value, Class::B32).is_some()
    }

    fn select_of(&self, mut value: Value, class: Class) -> Option<(Value, Select)> {
        if class == Class::F16 {
            [value] = self.function.matches(self.function.matches::<1>(value, Alu::Bitcast)?[0], Alu::ZExt)?;
        } else if class != Class::B32 {
            return None;
        }
        let field = self
            .unsigned_field(value)
            .filter(|field| !self.is_scalar(field.word) && self.function.only_user(value).is_some())?;
        let select = match (field.first, field.width) {
            (0 | 8 | 16 | 24, 8) if class == Class::B32 => {
                [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3][field.first as usize / 8]
            }
            (0, 16) => Select::Word0,
            (16, 16) => Select::Word1,
            _ => return None,
        };
        Some((field.word, select))
    }

    fn scalar(&self, alu: Alu, value: Value, operands: &[Value]) -> Option<SelectedInst> {
        if let Some((Field { word, first, width }, is_signed)) = self.field(alu, value, operands) {
            return Some(inst!(if is_signed { s_bfe_i32 } else { s_bfe_u32 }, word, scalar_field(first, width)));
        }
        let fused = self.either_order(operands, |a, b| match alu {
            Alu::And | Alu::Or => self
                .function
                .matches(a, Alu::Not)
                .map(|[x]| inst!(if alu == Alu::And { s_andn2_b32 } else { s_orn2_b32 }, b, x)),
            Alu::IAdd if s_lshl1_add_u32.is_on(self.target) => {
                let [x, count] = self.absorbs(value, a, Alu::Shl)?;
                let opcodes = [s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32];
                Some(inst!(*opcodes.get(self.constant(count)?.checked_sub(1)? as usize)?, x, b))
            }
            _ => None,
        });
        fused.or_else(|| match (alu, operands) {
            (Alu::IAbs, &[x]) => Some(inst!(s_abs_i32, x)),
            (_, &[x]) => Some(inst!(plain(alu)?[0], x)),
            (_, &[x, y]) => Some(inst!(plain(alu)?[0], x, y)),
            _ => None,
        })
    }

    fn either_order(
        &self,
        operands: &[Value],
        pattern: impl Fn(Value, Value) -> Option<SelectedInst>,
    ) -> Option<SelectedInst> {
        let &[a, b] = operands else { return None };
        pattern(a, b).or_else(|| pattern(b, a))
    }

    fn vector(&self, alu: Alu, operands: &[Value]) -> Option<SelectedInst> {
        let opcode = match alu {
            Alu::IAdd => self.target.vector_add(),
            Alu::ISub => self.target.vector_sub(),
            // It runs at full rate, and the 32-bit product at a quarter.
            Alu::IMul if operands.iter().all(|&factor| self.fits_24_bits(factor)) => v_mul_u32_u24,
            _ => plain(alu)?[1],
        };
        Some(match (alu, operands) {
            (Alu::BitCount, &[x]) => inst!(opcode, x, 0),
            (Alu::Shl | Alu::LShr | Alu::AShr, &[x, count]) => inst!(opcode, count, x),
            (_, &[x]) => inst!(opcode, x),
            (_, &[x, y]) => inst!(opcode, x, y),
            _ => inst!(opcode, operands[0], operands[1], operands[2]),
        })
    }

    /// A 32-bit product takes as long as four shifts.
    fn is_cheaper_with_shifts(&self, operands: &[Value]) -> bool {
        let has_shifted_sum = v_lshl_add_u32.is_on(self.target);
        let is_short = |factor: u32| match factor.count_ones() {
            0 | 1 => false,
            2 => true,
            bits => factor.wrapping_add(1).is_power_of_two() || bits == 3 && factor & 1 != 0 && has_shifted_sum,
        };
        self.constant(operands[1]).is_some_and(is_short) && !operands.iter().all(|&factor| self.fits_24_bits(factor))
    }

    fn fits_24_bits(&self, value: Value) -> bool {
        self.range(value).max <= FITS_24_BITS
    }

    /// A word of the low halves of two others, whatever their high halves hold.
    fn joined_halves(&self, word: Value, low: Value, high: Value) -> Option<SelectedInst> {
        /// The bytes 1 and 0 of each source.
        const LOW_HALVES: u32 = 0x0504_0100;
        let [high, _] = self.absorbs(word, high, Alu::Shl).filter(|&[_, count]| self.constant(count) == Some(16))?;
        let cut = |half: Value| {
            let field = self.unsigned_field(half).filter(|field| (field.first, field.width) == (0, 16))?;
            self.function.only_user(half).map(|_| field.word)
        };
        self.if_it_fits(inst!(v_perm_b32, cut(high).unwrap_or(high), cut(low)?, LOW_HALVES))
    }

    /// One vector instruction for two operations.
    fn fused(&self, alu: Alu, value: Value, operands: &[Value]) -> Option<SelectedInst> {
        use Alu::*;
        if let Some((Field { word, first, width }, is_signed)) = self.field(alu, value, operands) {
            return Some(inst!(if is_signed { v_bfe_i32 } else { v_bfe_u32 }, word, first, width));
        }
        if alu == IAdd
            && self.target.has(Capabilities::DOT_PRODUCTS)
            && let Some(inst) = self.dot_product(value)
        {
            return Some(inst);
        }
        if alu == Or
            && self.target.has(Capabilities::VOP3_LITERAL)
            && let Some(inst) = self.either_order(operands, |low, high| self.joined_halves(value, low, high))
        {
            return Some(inst);
        }
        if alu == ISub
            && let Some([x, factor]) = self.absorbs(value, operands[1], IMul)
            && let Some(factor) =
                self.constant(factor).filter(|&factor| factor.max(self.range(x).max) <= FITS_24_BITS / 2)
            && let Some(inst) = self.if_it_fits(inst!(v_mad_i32_i24, x, factor.wrapping_neg(), operands[0]))
        {
            return Some(inst);
        }
        self.either_order(operands, |inner, z| {
            let Op::Alu(inner_alu) = self.function.op(inner) else { return None };
            // The scalar unit's work is not moved to the vector unit, unless that takes it at no cost.
            let is_free = (alu, inner_alu) == (IAdd, Shl) && v_lshl_add_u32.is_on(self.target);
            if self.is_scalar(inner) && !is_free {
                return None;
            }
            if (alu, inner_alu) == (IAdd, BitCount) || (alu, inner_alu) == (And, Not) {
                let [x] = self.absorbs(value, inner, inner_alu)?;
                return self.if_it_fits(if alu == IAdd {
                    inst!(v_bcnt_u32_b32, x, z)
                } else {
                    inst!(v_bfi_b32, x, 0, z)
                });
            }
            if let (IAdd | ISub, Some([condition, one, zero])) = (alu, self.absorbs(value, inner, Select)) {
                let is_count = [one, zero].map(|side| self.constant(side)) == [Some(1), Some(0)];
                let opcode = if alu == IAdd { v_addc_co_u32 } else { v_subbrev_co_u32 };
                return (is_count && !self.is_scalar(z) && (alu == IAdd || z == operands[0]))
                    .then(|| inst!(opcode, 0, z, condition));
            }
            let [x, y] = self.absorbs(value, inner, inner_alu).filter(|_| inner_alu.arity() == 2)?;
            let opcode = match (alu, inner_alu) {
                // Two short instructions would each read their half by themselves.
                (IAdd, IMul) if self.constant(y).is_some() && self.is_sdwa_source(x) && self.is_sdwa_source(z) => {
                    return None;
                }
                (IAdd, IMul) if self.fits_24_bits(x) && self.fits_24_bits(y) => v_mad_u32_u24,
                (IAdd, Shl) if v_lshl_add_u32.is_on(self.target) => v_lshl_add_u32,
                (IAdd | Or, Shl) if !v_lshl_or_b32.is_on(self.target) => {
                    let factor = 1 << self.constant(y).filter(|&count| count < 24 && self.fits_24_bits(x))?;
                    let is_sum = alu == IAdd || self.range(z).max < factor;
                    return self.if_it_fits(inst!(v_mad_u32_u24, x, factor, z)).filter(|_| is_sum);
                }
                (IAdd, IAdd) => v_add3_u32,
                (IAdd, Xor) => v_xad_u32,
                (Shl, IAdd) if z == operands[1] => v_add_lshl_u32,
                (Or, Shl) => v_lshl_or_b32,
                (Or, And) => v_and_or_b32,
                (Or, Or) => v_or3_b32,
                (Xor, Xor) => v_xor3_b32,
                (UMin, UMin) => v_min3_u32,
                (UMax, UMax) => v_max3_u32,
                (SMin, SMin) => v_min3_i32,
                (SMax, SMax) => v_max3_i32,
                (UMin, UMax) if v_maxmin_u32.is_on(self.target) => v_maxmin_u32,
                (UMax, UMin) if v_minmax_u32.is_on(self.target) => v_minmax_u32,
                (SMin, SMax) if v_maxmin_i32.is_on(self.target) => v_maxmin_i32,
                (SMax, SMin) if v_minmax_i32.is_on(self.target) => v_minmax_i32,
                (UMin, UMax) if self.constant(y)? <= self.constant(z)? => v_med3_u32,
                (UMax, UMin) if self.constant(y)? >= self.constant(z)? => v_med3_u32,
                (SMin, SMax) if self.constant(y)? as i32 <= self.constant(z)? as i32 => v_med3_i32,
                (SMax, SMin) if self.constant(y)? as i32 >= self.constant(z)? as i32 => v_med3_i32,
                _ => return None,
            };
            self.if_it_fits(inst!(opcode, x, y, z)).filter(|_| opcode.is_on(self.target))
        })
    }
}
