//! Patterns that read an f16 straight from either half of its register.

use super::selected::{SelectedInst, SelectedOperand, Term, inst};
use crate::analysis::Facts;
use crate::lower::half_of_word;
use gcnc_ir::{Alu, FloatControls, Type};
use gcnc_machine::isa::{Class, Omod, Opcode::*};
use gcnc_machine::target::Capabilities;

impl Facts<'_> {
    /// Takes the conversions of f16 operands into an f32 product, sum or both, as `v_fma_mix_f32`.
    #[inline]
    pub(super) fn with_mixed_precision(&self, inst: SelectedInst) -> SelectedInst {
        let may_mix = self.target.has(Capabilities::FMA_MIX | Capabilities::VOP3_LITERAL)
            && matches!(inst.opcode, v_fma_f32 | v_mul_f32 | v_add_f32 | v_sub_f32)
            && (inst.omod, inst.quad_lanes) == (Omod::None, None)
            // A conversion would flush its operand, which this instruction is not known to do.
            && !self.controls.contains(FloatControls::FLUSH_DENORMALS_16_64)
            && inst.operands().iter().any(|&source| self.converted_half(source).is_some());
        if may_mix { self.mixed(inst).unwrap_or(inst) } else { inst }
    }

    /// The f16 that `source` is converted from, if nothing else needs the conversion.
    fn converted_half(&self, source: SelectedOperand) -> Option<gcnc_ir::Value> {
        let wide = source.value()?;
        let [half] = self.function.matches(wide, Alu::FConvert)?;
        let is_own = self.function.ty(half) == Type::F16 && self.function.only_user(wide).is_some();
        // A constant would be read as an f32.
        (is_own && !self.function.op(half).is_floating()).then_some(half)
    }

    fn mixed(&self, inst: SelectedInst) -> Option<SelectedInst> {
        let (one, zero) = (SelectedOperand::from(1f32.to_bits()), SelectedOperand::from(0));
        let mut mixed = match (inst.opcode, inst.operands()) {
            // Adding -0 changes no product.
            (v_mul_f32, &[a, b]) => inst!(v_fma_mix_f32, a, b, zero.negated_if(true)),
            (_, &[a, b]) => inst!(v_fma_mix_f32, a, one, b.negated_if(inst.opcode == v_sub_f32)),
            (_, sources) => SelectedInst::new(v_fma_mix_f32, sources),
        };
        let (mut high_halves, mut halves) = (0, 0);
        for (index, source) in mixed.operands_mut().iter_mut().enumerate() {
            if let Some((word, is_high)) = self.converted_half(*source).map(|half| half_of_word(self.function, half)) {
                source.term = Term::Value(word);
                (high_halves, halves) = (high_halves | u8::from(is_high) << index, halves | 1 << index);
            }
        }
        (mixed.halves, mixed.clamp) = (Some([high_halves, halves]), inst.clamp);
        // LLVM's assembler has no way to write a literal here.
        self.if_it_fits(mixed).filter(|mixed| !mixed.operands().iter().any(|&source| self.is_literal(source)))
    }

    /// Names the high half of a VGPR as an operand, in place of a shift.
    #[inline]
    pub(super) fn with_high_halves(&self, mut inst: SelectedInst) -> SelectedInst {
        let classes = inst.opcode.operands();
        if !self.target.has(Capabilities::HALF_REGISTERS) || !classes.contains(&Class::F16) || inst.halves.is_some() {
            return inst;
        }
        let mut high_halves = 0;
        for (index, source) in
            inst.operands_mut().iter_mut().enumerate().filter(|&(index, _)| classes[index] == Class::F16)
        {
            if let Some((word, true)) = source.value().map(|half| half_of_word(self.function, half))
                && !self.is_scalar(word)
            {
                source.term = Term::Value(word);
                high_halves |= 1 << index;
            }
        }
        inst.halves = (high_halves != 0).then_some([high_halves, 0]);
        inst
    }
}
