//! Patterns for float arithmetic: multiply-adds, modifiers, and three-way minima.

use super::selected::{SelectedInst, SelectedOperand, Term, inst};
use crate::analysis::Facts;
use gcnc_ir::{Alu, FloatControls, Op, Type, Value};
use gcnc_machine::isa::{Omod, Opcode, Opcode::*};
use gcnc_machine::target::Capabilities;

/// A product with more users than this is not repeated in each of them.
const MAX_PRODUCT_USERS: usize = 4;

pub(super) const SIGN: u32 = 1 << 31;

/// The opcodes for f16, f32 and f64 that do just what `alu` says.
fn plain(alu: Alu) -> Option<[Opcode; 3]> {
    use Alu::*;
    const NONE: Opcode = s_nop;
    Some(match alu {
        FAdd => [v_add_f16, v_add_f32, v_add_f64],
        FMul => [v_mul_f16, v_mul_f32, v_mul_f64],
        FMulZ => [NONE, v_mul_legacy_f32, NONE],
        FMin => [v_min_f16, v_min_f32, v_min_f64],
        FMax => [v_max_f16, v_max_f32, v_max_f64],
        FFloor => [v_floor_f16, v_floor_f32, v_floor_f64],
        FCeil => [v_ceil_f16, v_ceil_f32, v_ceil_f64],
        FTrunc => [v_trunc_f16, v_trunc_f32, v_trunc_f64],
        FRound => [v_rndne_f16, v_rndne_f32, v_rndne_f64],
        FFract => [v_fract_f16, v_fract_f32, v_fract_f64],
        FRcp => [v_rcp_f16, v_rcp_f32, NONE],
        FRsq => [v_rsq_f16, v_rsq_f32, NONE],
        FSqrt => [v_sqrt_f16, v_sqrt_f32, NONE],
        RoughRcp => [v_rcp_f16, v_rcp_f32, v_rcp_f64],
        RoughRsq => [v_rsq_f16, v_rsq_f32, v_rsq_f64],
        FExp2 => [v_exp_f16, v_exp_f32, NONE],
        FLog2 => [v_log_f16, v_log_f32, NONE],
        FSin => [NONE, v_sin_f32, NONE],
        FCos => [NONE, v_cos_f32, NONE],
        FLdexp => [NONE, v_ldexp_f32, v_ldexp_f64],
        FMantissa => [NONE, v_frexp_mant_f32, v_frexp_mant_f64],
        FExponent => [NONE, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64],
        FToU => [NONE, v_cvt_u32_f32, v_cvt_u32_f64],
        FToS => [NONE, v_cvt_i32_f32, v_cvt_i32_f64],
        UToF => [NONE, v_cvt_f32_u32, v_cvt_f64_u32],
        SToF => [NONE, v_cvt_f32_i32, v_cvt_f64_i32],
        PackHalves => [NONE, v_cvt_pkrtz_f16_f32, NONE],
        PackUnorm => [NONE, v_cvt_pknorm_u16_f32, NONE],
        PackSnorm => [NONE, v_cvt_pknorm_i16_f32, NONE],
        CubeFace => [NONE, v_cubeid_f32, NONE],
        CubeS => [NONE, v_cubesc_f32, NONE],
        CubeT => [NONE, v_cubetc_f32, NONE],
        CubeMajor => [NONE, v_cubema_f32, NONE],
        _ => return None,
    })
}

fn for_type(opcodes: [Opcode; 3], ty: Type) -> Option<Opcode> {
    Some(opcodes[ty.bits().ilog2() as usize - 4]).filter(|&opcode| opcode != s_nop)
}

impl Facts<'_> {
    /// The instruction for arithmetic that takes or gives a float.
    pub(super) fn float(&self, alu: Alu, value: Value) -> Option<SelectedInst> {
        let (ty, first) = (self.function.ty(value), self.function.operand(value, 0));
        if self.is_scalar(value)
            && self.target.has(Capabilities::SCALAR_FLOAT)
            && let Some(inst) = self.scalar_float(alu, value)
        {
            return Some(inst);
        }
        match alu {
            Alu::FSat => {
                let absorbed = self.absorbed(value, first).and_then(|alu| self.scaled(alu, first));
                let unchanged = || {
                    Some(inst!(
                        for_type(plain(Alu::FMax)?, ty)?,
                        self.signed_operand(first),
                        self.signed_operand(first)
                    ))
                };
                let mut inst = absorbed.filter(|inst| self.takes_result_modifiers(inst)).or_else(unchanged)?;
                inst.clamp = true;
                Some(inst)
            }
            Alu::FNeg | Alu::FAbs if ty != Type::F64 => Some(self.sign_change(alu, value, first)),
            _ => self.scaled(alu, value),
        }
    }

    /// The operation of `value`, if nothing but `user` needs it.
    fn absorbed(&self, user: Value, value: Value) -> Option<Alu> {
        let Op::Alu(alu) = self.function.op(value) else { return None };
        (self.function.only_user(value).is_some() && self.are_together(user, value)).then_some(alu)
    }

    /// Whether a clamp or an omod on the instruction is free.
    fn takes_result_modifiers(&self, inst: &SelectedInst) -> bool {
        inst.opcode.takes_clamp(self.target) && inst.quad_lanes.is_none()
    }

    fn sign_change(&self, alu: Alu, value: Value, first: Value) -> SelectedInst {
        let sign = 1 << (self.function.ty(value).bits() - 1);
        let source = self.signed_operand(value);
        let inner = source.value().unwrap_or(first);
        if alu == Alu::FNeg && !self.is_exact(first) && !self.is_scalar(first) {
            let negated = self.absorbed(value, first).and_then(|alu| self.unscaled(alu, first, true));
            if let Some(inst) = negated.filter(|inst| inst.quad_lanes.is_none()) {
                return inst;
            }
        }
        let is_scalar = self.is_scalar(value);
        match (source.negate, source.absolute) {
            (true, true) => inst!(if is_scalar { s_or_b32 } else { v_or_b32 }, sign, inner),
            (false, true) => inst!(if is_scalar { s_and_b32 } else { v_and_b32 }, sign - 1, inner),
            _ => inst!(if is_scalar { s_xor_b32 } else { v_xor_b32 }, sign, first),
        }
    }

    /// Lets the instruction before a product with 2, 4 or a half do the scaling.
    fn scaled(&self, alu: Alu, value: Value) -> Option<SelectedInst> {
        let with_omod = || {
            let [scaled, factor] = self.function.matches(value, Alu::FMul)?;
            let omod = match f32::from_bits(self.function.constant(factor)? as u32) {
                2.0 => Omod::Mul2,
                4.0 => Omod::Mul4,
                0.5 => Omod::Div2,
                _ => return None,
            };
            let is_allowed = self.flushes(self.function.ty(value)) && !self.is_exact(value);
            let inst = self.unscaled(self.absorbed(value, scaled).filter(|_| is_allowed)?, scaled, false)?;
            let mut inst =
                self.if_it_fits(inst).filter(|inst| self.takes_result_modifiers(inst) && inst.opcode.takes_omod())?;
            inst.omod = omod;
            Some(inst)
        };
        with_omod().or_else(|| self.unscaled(alu, value, false))
    }

    /// The multiply-add that rounds twice, if the chip has one that can stand for arithmetic on `ty`.
    fn unfused_multiply_add(&self, ty: Type) -> Option<Opcode> {
        self.target.unfused_multiply_add().filter(|_| self.flushes(ty)).map(|forms| forms.plain)
    }

    fn fma(&self, ty: Type) -> Opcode {
        match ty {
            Type::F16 if v_fma_legacy_f16.is_on(self.target) => v_fma_legacy_f16,
            Type::F16 => v_fma_f16,
            Type::F32 => v_fma_f32,
            _ => v_fma_f64,
        }
    }

    /// The cheapest instruction for a product and a sum that need not be precise, if one is cheaper than two.
    pub(super) fn any_multiply_add(&self, ty: Type) -> Option<Opcode> {
        self.unfused_multiply_add(ty).or_else(|| self.target.fused_multiply_add().map(|_| self.fma(ty)))
    }

    /// Whether `ty` is f32 with denormals flushed, as `v_mad_f32` and omod need.
    fn flushes(&self, ty: Type) -> bool {
        ty == Type::F32 && !self.controls.contains(FloatControls::KEEP_DENORMALS_32)
    }

    /// The instruction for `value`, or for its negative.
    fn unscaled(&self, alu: Alu, value: Value, negate: bool) -> Option<SelectedInst> {
        let (ty, from, operands) =
            (self.function.ty(value), self.function.first_type(value), self.function.operands(value));
        let source = |index: usize| self.signed_operand(operands[index]);
        let special = match (alu, ty) {
            (Alu::FAdd, _) => return self.sum(value, source(0).negated_if(negate), source(1).negated_if(negate)),
            (Alu::FMul, Type::F32) => {
                let [a, b] = self.factors(operands[0], operands[1], negate);
                return Some(inst!(v_mul_f32, a, b));
            }
            _ if negate => return None,
            (Alu::FFma, _) => {
                let unfused = self.unfused_multiply_add(ty).filter(|_| !self.is_exact(value));
                Some(inst!(unfused.unwrap_or(self.fma(ty)), source(0), source(1), source(2)))
            }
            (Alu::FMin | Alu::FMax, Type::F32) => self.three_way(alu, value),
            (Alu::FConvert, Type::F16) => Some(inst!(v_cvt_f16_f32, source(0))),
            (Alu::FConvert, Type::F64) => Some(inst!(v_cvt_f64_f32, source(0))),
            (Alu::FConvert, _) => Some(inst!(if from == Type::F16 { v_cvt_f32_f16 } else { v_cvt_f32_f64 }, source(0))),
            (Alu::FToS, _) if from == Type::F32 => self
                .function
                .matches(operands[0], Alu::FFloor)
                .map(|[x]| inst!(v_cvt_flr_i32_f32, self.signed_operand(x))),
            (Alu::UToF | Alu::SToF, Type::F32) => self.byte_of(operands[0]).map(|(word, byte)| {
                inst!([v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3][byte], word)
            }),
            _ => None,
        };
        special.or_else(|| {
            let opcode = for_type(plain(alu)?, if from.is_float() { from } else { ty })?;
            let sources = [0, 1, 2].map(|index| source(index.min(operands.len() - 1)));
            Some(SelectedInst::new(opcode, &sources[..operands.len()]))
        })
    }

    /// The sources of a product. An f32 constant takes any change of sign, which keeps the short encodings.
    pub(super) fn factors(&self, a: Value, b: Value, negate: bool) -> [SelectedOperand; 2] {
        let is_single = self.function.ty(b) == Type::F32;
        let (a, b) = (self.signed_operand(a).negated_if(negate), self.signed_operand(b));
        match self.bits(b).filter(|_| is_single) {
            Some(bits) if a.negate => [a.negated_if(true), (bits ^ SIGN).into()],
            _ if a.negate && b.negate => [a.negated_if(true), b.negated_if(true)],
            _ => [a, b],
        }
    }

    fn sum(&self, value: Value, mut a: SelectedOperand, mut b: SelectedOperand) -> Option<SelectedInst> {
        let ty = self.function.ty(value);
        if let (Type::F32, true, Some(bits)) = (ty, b.negate, self.bits(b)) {
            b = (bits ^ SIGN).into();
        }
        if let Some(opcode) = self.any_multiply_add(ty) {
            let candidates =
                [(b, a), (a, b)].map(|(product, addend)| self.multiply_add(opcode, value, product, addend));
            if let Some((_, inst)) = candidates.into_iter().flatten().min_by_key(|&(cost, _)| cost) {
                return Some(inst);
            }
        }
        if a.negate && !b.negate {
            (a, b) = (b, a);
        }
        let mut inst = match (ty, b.negate) {
            (Type::F32, true) => inst!(v_sub_f32, a, b.negated_if(true)),
            (Type::F16, true) => inst!(v_sub_f16, a, b.negated_if(true)),
            _ => inst!(for_type(plain(Alu::FAdd)?, ty)?, a, b),
        };
        let shuffle = a.value().filter(|&shuffle| self.has_dpp_form(value, shuffle) && self.is_in_vgpr(b));
        if let Some((Op::QuadShuffle(lanes), shuffle)) = shuffle.map(|shuffle| (self.function.op(shuffle), shuffle)) {
            inst.operands_mut()[0].term = Term::Value(self.function.operand(shuffle, 0));
            inst.quad_lanes = Some(lanes);
        }
        Some(inst)
    }

    fn has_dpp_form(&self, sum: Value, shuffle: Value) -> bool {
        let is_direct = self.function.operands(sum).contains(&shuffle) && self.function.ty(sum) == Type::F32;
        is_direct && self.target.has(Capabilities::DPP) && self.are_together(sum, shuffle) && !self.is_scalar(shuffle)
    }

    /// `v_mad_f32` rounds twice, so it alone may stand for a precise product or sum. Also returns what speaks against it.
    fn multiply_add(
        &self,
        opcode: Opcode,
        sum: Value,
        product: SelectedOperand,
        addend: SelectedOperand,
    ) -> Option<(u32, SelectedInst)> {
        let value = product.value().filter(|&value| !product.absolute && self.are_together(sum, value))?;
        let [a, b] = self.function.matches(value, Alu::FMul)?;
        let is_precise = self.function.is_precise(sum) || self.function.is_precise(value);
        // A product that the scalar unit makes costs the vector unit nothing.
        if is_precise && opcode != v_mad_f32 || self.is_scalar(value) {
            return None;
        }
        let users = self.count_summing_users(value, true)?;
        let [a, b] = self.factors(a, b, product.negate);
        let inst = inst!(opcode, a, b, addend);
        let scalars =
            inst.operands().iter().filter(|&&source| self.is_in_sgpr(source) || self.is_literal(source)).count();
        Some((2 * (users as u32 - 1) + scalars as u32, inst))
    }

    /// How many sums use a product, if nothing else does.
    fn count_summing_users(&self, product: Value, through_negation: bool) -> Option<usize> {
        let mut count = 0;
        for found in self.function.uses(product) {
            count += match self.function.op(found.user) {
                Op::Alu(Alu::FAdd) if self.are_together(found.user, product) => 1,
                Op::Alu(Alu::FNeg) if through_negation => self.count_summing_users(found.user, false)?,
                _ => return None,
            };
            if count > MAX_PRODUCT_USERS {
                return None;
            }
        }
        Some(count.max(1))
    }

    fn three_way(&self, alu: Alu, value: Value) -> Option<SelectedInst> {
        let [a, b] = [0, 1].map(|index| self.function.operand(value, index));
        let (opcode, opposite) = if alu == Alu::FMin { (v_min3_f32, Alu::FMax) } else { (v_max3_f32, Alu::FMin) };
        let number = |value: Value| self.function.constant(value).map(|bits| f32::from_bits(bits as u32));
        // The median of a NaN is the lower bound, which only a maximum and then a minimum gives.
        if let Some([x, bound]) = self.absorbs(value, a, opposite)
            && let Some((inner, outer)) = number(bound).zip(number(b))
            && if alu == Alu::FMin { inner <= outer } else { outer <= inner && !self.is_exact(value) }
        {
            return Some(inst!(v_med3_f32, self.signed_operand(x), bound, b))
                .filter(|_| !self.is_literal(bound.into()) || !self.is_literal(b.into()));
        }
        let mixed = Some(if alu == Alu::FMin { v_maxmin_f32 } else { v_minmax_f32 }).filter(|it| it.is_on(self.target));
        [(a, b), (b, a)].into_iter().find_map(|(inner, z)| {
            let alike = self.absorbs(value, inner, alu).map(|sources| (opcode, sources));
            let (opcode, [x, y]) = alike.or_else(|| Some((mixed?, self.absorbs(value, inner, opposite)?)))?;
            let [x, y, z] = [x, y, z].map(|value| self.signed_operand(value));
            self.if_it_fits(inst!(opcode, x, y, z))
        })
    }
}
