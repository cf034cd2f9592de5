//! Computes 8-bit and 16-bit integers in 32 bits.

use super::context::Lower;
use gcnc_ir::{Alu, Type, Value, fold};

/// A factor and a shift that divide any number of so many bits, with a product that the 24-bit multiplier makes.
fn reciprocal(divisor: u64, bits: u32) -> Option<(u32, u32)> {
    let largest = (1u64 << bits) - 1;
    let candidates = (bits..u32::BITS).filter(|_| divisor != 0).map(|shift| ((1u64 << shift).div_ceil(divisor), shift));
    let mut fitting = candidates.take_while(|&(factor, _)| factor >> 24 == 0 && factor * largest <= u32::MAX.into());
    let exact = fitting.find(|&(factor, shift)| (factor * divisor - (1 << shift)) * largest < 1 << shift);
    exact.map(|(factor, shift)| (factor as u32, shift))
}

impl Lower<'_> {
    pub(super) fn narrow(&mut self, alu: Alu, ty: Type, a: Value, b: Value) -> Value {
        use Alu::*;
        let bits = self.ty(a).bits();
        let widen = match alu {
            IAdd | ISub | IMul | And | Or | Xor | Not | Shl | BitReverse => Self::any_extended,
            SMulHi | SDiv | SRem | SMod | SMin | SMax | IAbs | AShr | FindSMsb | SLt => Self::sign_extended,
            _ => Self::zero_extended,
        };
        let a = widen(self, a);
        let wide = match alu {
            Shl | LShr | AShr => {
                let count = ir!(self (And b {bits - 1}));
                self.alu(alu, &[a, count])
            }
            UDiv | URem
                if let Some((factor, shift)) = self.function().constant(b).and_then(|by| reciprocal(by, bits)) =>
            {
                let quotient = ir!(self (LShr (IMul a factor) shift));
                if alu == UDiv { quotient } else { ir!(self (ISub a (IMul quotient {widen(self, b)}))) }
            }
            UMulHi | SMulHi => ir!(self (LShr (IMul a {widen(self, b)}) bits)),
            BitReverse => ir!(self (LShr (BitReverse a) {32 - bits})),
            _ if alu.arity() == 1 => self.alu(alu, &[a]),
            _ => {
                let b = widen(self, b);
                self.alu(alu, &[a, b])
            }
        };
        if ty == Type::BOOL { wide } else { self.builder.convert(ZExt, ty, wide) }
    }

    /// The `i32` that a narrow integer was cut from.
    pub(super) fn uncut(&self, value: Value) -> Option<Value> {
        let [wide] = self.function().matches(value, Alu::ZExt)?;
        (self.ty(wide) == Type::I32).then_some(wide)
    }

    /// An `i32` whose upper bits do not matter.
    pub(super) fn any_extended(&mut self, value: Value) -> Value {
        match self.function().constant(value) {
            // A small negative number is an inline constant.
            Some(bits) => self.builder.i32(fold::signed(self.ty(value), bits) as u32),
            None => self.uncut(value).unwrap_or_else(|| self.builder.convert(Alu::ZExt, Type::I32, value)),
        }
    }

    pub(super) fn zero_extended(&mut self, value: Value) -> Value {
        match self.uncut(value) {
            Some(wide) => ir!(self (And wide {self.ty(value).mask() as u32})),
            None => self.builder.convert(Alu::ZExt, Type::I32, value),
        }
    }

    pub(super) fn sign_extended(&mut self, value: Value) -> Value {
        match self.uncut(value) {
            Some(wide) => ir!(self (SBfe wide 0 {self.ty(value).bits()})),
            None => self.builder.convert(Alu::SExt, Type::I32, value),
        }
    }
}
