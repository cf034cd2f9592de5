//! The algebraic rules, in one table.
//!
//! A rule is `(operands) if guard => result;` under its operation. Constants come last in a commutative operation,
//! and other operands are tried in both orders.
//!
//! | in a pattern | matches | in a result | builds |
//! |---|---|---|---|
//! | `x`, `_` | anything | `x` | that value |
//! | `[c]` | a constant | `[x 1]` | that number, with the type of `x` |
//! | `1`, `(-1)` | that number | `1` | that number, with the result's type |
//! | `(= x)` | `x` again | `{ code }` | what the code gives |
//! | `(FNeg x)` | that operation | `(FNeg x)` | that operation; a conversion has the result's type |
//!
//! The functions that guards call are in `guards.rs`.
//! A guard may also ask for `fast`: nothing matched is precise, so rounding, the sign of zero, infinities and NaN may
//! differ.

use super::guards::*;
use super::state::Builder;
use crate::{Alu, Op, Type, Value};

/// How many operations deep a float's sign is looked for.
const SIGN_DEPTH: u8 = 3;

macro_rules! pattern {
    ($b:ident $fast:ident $fail:lifetime $value:ident _) => {
        let _ = $value;
    };
    ($b:ident $fast:ident $fail:lifetime $value:ident $name:ident) => {
        let $name = $value;
    };
    ($b:ident $fast:ident $fail:lifetime $value:ident [$name:ident]) => {
        let ($name, Op::Const(_)) = ($value, $b.func.op($value)) else { break $fail };
    };
    ($b:ident $fast:ident $fail:lifetime $value:ident (= $name:ident)) => {
        if $value != $name { break $fail }
    };
    ($b:ident $fast:ident $fail:lifetime $value:ident (- $number:literal)) => {
        if !is_number($b, $value, -($number as f64)) { break $fail }
    };
    ($b:ident $fast:ident $fail:lifetime $value:ident ($alu:ident $($operand:tt)*)) => {
        let Op::Alu(Alu::$alu) = $b.func.op($value) else { break $fail };
        $fast &= !$b.func.is_precise($value);
        let mut index = 0;
        $(
            let operand = $b.func.operand($value, index);
            index += 1;
            pattern!($b $fast $fail operand $operand);
        )*
    };
    ($b:ident $fast:ident $fail:lifetime $value:ident $number:literal) => {
        if !is_number($b, $value, $number as f64) { break $fail }
    };
}

macro_rules! result {
    ($b:ident $ty:ident $name:ident) => { $name };
    ($b:ident $ty:ident { $code:expr }) => { $code };
    ($b:ident $ty:ident [$like:ident $number:literal]) => { $b.number($b.ty($like), $number as f64) };
    ($b:ident $ty:ident ($alu:ident $($operand:tt)*)) => {{
        let operands = [$(result!($b $ty $operand)),*];
        let ty = Alu::$alu.result_type(|index| $b.ty(operands[index])).unwrap_or($ty);
        $b.arithmetic_on(Alu::$alu, Some(ty), operands)
    }};
    ($b:ident $ty:ident $number:literal) => { $b.number($ty, $number as f64) };
}

macro_rules! rules {
    ($b:ident $ty:ident $fast:ident; $($($alu:ident)|+ { $(($($operand:tt)*) $(if $guard:expr)? => $result:tt;)* })*) => {
        /// The operations of each group of rules, and each rule's patterns as text, for the test that tries them all.
        #[doc(hidden)]
        pub const RULES: &[(&[Alu], &[&str])] = &[$((&[$(Alu::$alu),+], &[$(stringify!($($operand)*)),*])),*];

        #[allow(unused_assignments, unused_labels, unused_mut, unused_variables, unreachable_code)]
        #[allow(clippy::neg_cmp_op_on_partial_ord)]
        pub(super) fn apply_rules($b: &mut Builder, alu: Alu, $ty: Type, operands: [Value; 3]) -> Option<Value> {
            match alu {
                $($(Alu::$alu)|+ => {$(
                    'rule: {
                        let mut $fast = !$b.is_precise();
                        let mut index = 0;
                        $(
                            let operand = operands[index];
                            index += 1;
                            pattern!($b $fast 'rule operand $operand);
                        )*
                        $(let true = ($guard) else { break 'rule };)?
                        return Some(result!($b $ty $result));
                    }
                )*})*
                _ => {}
            }
            None
        }
    };
}

rules! { b ty fast;
    IAdd {
        (x 0) => x;
        ((IAdd x [c]) [d]) => (IAdd x (IAdd c d));
        ((ISub [c] x) [d]) => (ISub (IAdd c d) x);
        ((ISub x y) (= y)) => x;
        (x (ISub 0 y)) => (ISub x y);
        (x (Select p (-1) 0)) => (ISub x (Select p 1 0));
    }
    ISub {
        (x (= x)) => 0;
        (x [c]) => (IAdd x (ISub 0 c));
        (x (ISub 0 y)) => (IAdd x y);
        (x (ISub (= x) y)) => y;
        (x (Select p (-1) 0)) => (IAdd x (Select p 1 0));
        ((IAdd x y) (= x)) => y;
        ((IAdd x y) (= y)) => x;
        ([c] (IAdd x [d])) => (ISub (ISub c d) x);
    }
    IMul {
        (_ 0) => 0;
        (x (-1)) => (ISub 0 x);
        (x [c]) if bits(b, c).is_power_of_two() => (Shl x { log2(b, c) });
        ((IMul x [c]) [d]) => (IMul x (IMul c d));
        ((Shl x [c]) [d]) => (IMul x (Shl d c));
        (x (Select p 1 0)) => (Select p x 0);
    }
    UMulHi | SMulHi { (_ 0) => 0; }
    UDiv { (x [c]) if bits(b, c).is_power_of_two() => (LShr x { log2(b, c) }); }
    URem { (x [c]) if bits(b, c).is_power_of_two() => (And x (ISub c 1)); }
    SDiv {
        (x 1) => x;
        (x (-1)) => (ISub 0 x);
        (x y) if !may_be_negative(b, x) && !may_be_negative(b, y) => (UDiv x y);
    }
    SRem { (_ 1) => 0; (_ (-1)) => 0; }
    SMod { (x [c]) if bits(b, c).is_power_of_two() && signed(b, c) > 0 => (And x (ISub c 1)); (_ (-1)) => 0; }
    UMin { (x (= x)) => x; (_ 0) => 0; (x (-1)) => x; ((UMin x [c]) [d]) => (UMin x (UMin c d)); }
    UMax { (x (= x)) => x; (x 0) => x; ((UMax x [c]) [d]) => (UMax x (UMax c d)); }
    SMin { (x (= x)) => x; ((SMin x [c]) [d]) => (SMin x (SMin c d)); }
    SMax { (x (= x)) => x; ((SMax x [c]) [d]) => (SMax x (SMax c d)); }
    IAbs { ((IAbs x)) => (IAbs x); ((ISub 0 x)) => (IAbs x); }

    And {
        (_ 0) => 0;
        (x (-1)) => x;
        (x (= x)) => x;
        (x (Not (= x))) => 0;
        ((Not x) (Not y)) => (Not (Or x y));
        ((And x [c]) [d]) => (And x (And c d));
        ((And x y) (= x)) => (And x y);
        ((And x y) (= y)) => (And x y);
        (x [c]) if possible_bits(b, x) & !bits(b, c) == 0 => x;
        (x [c]) if possible_bits(b, x) & bits(b, c) == 0 => 0;
        ((IAdd x [c]) [d]) if rounds_down_without_carry(b, x, c, d) => (IAdd (And x d) (And c d));
    }
    Or {
        (x 0) => x;
        (_ (-1)) => { b.constant(ty, u64::MAX) };
        (x (= x)) => x;
        (x (Not (= x))) => { b.constant(ty, u64::MAX) };
        ((Not x) (Not y)) => (Not (And x y));
        ((Or x [c]) [d]) => (Or x (Or c d));
        ((Or x y) (= x)) => (Or x y);
        ((Or x y) (= y)) => (Or x y);
        ((And x [c]) (And (= x) [d])) => (And x (Or c d));
        (x (And (Not (= x)) y)) => (Or x y);
        (x (And y (Not (= x)))) => (Or x y);
    }
    Xor {
        (x 0) => x;
        (x (-1)) => (Not x);
        (x (= x)) => 0;
        ((Xor x [c]) [d]) => (Xor x (Xor c d));
        ((Not x) y) if ty == Type::BOOL => (Not (Xor x y));
    }
    Not { ((Not x)) => x; }
    Shl {
        (0 _) => 0;
        (x [c]) if count(b, ty, c) == 0 => x;
        ((Shl x [c]) [d]) if count(b, ty, c) + count(b, ty, d) < ty.bits() => (Shl x (IAdd c d));
        ((IMul x [c]) [d]) => (IMul x (Shl c d));
        ((LShr x [c]) (= c)) => (And x (Shl { b.constant(ty, u64::MAX) } c));
        ((AShr x [c]) (= c)) => (And x (Shl { b.constant(ty, u64::MAX) } c));
        (x (And y [c])) if count(b, ty, c) == ty.bits() - 1 => (Shl x y);
    }
    LShr {
        (0 _) => 0;
        (x [c]) if count(b, ty, c) == 0 => x;
        (x [c]) if possible_bits(b, x) >> count(b, ty, c) == 0 => 0;
        ((LShr x [c]) [d]) if count(b, ty, c) + count(b, ty, d) < ty.bits() => (LShr x (IAdd c d));
        ((AShr x _) [c]) if count(b, ty, c) == ty.bits() - 1 => (LShr x c);
        ((Shl x [c]) (= c)) => (And x (LShr { b.constant(ty, u64::MAX) } c));
        ((And x [c]) [d]) => (And (LShr x d) (LShr c d));
        (x (And y [c])) if count(b, ty, c) == ty.bits() - 1 => (LShr x y);
    }
    AShr {
        (0 _) => 0;
        (x [c]) if count(b, ty, c) == 0 => x;
        (x y) if !may_be_negative(b, x) => (LShr x y);
        ((AShr x [c]) [d]) if count(b, ty, c) + count(b, ty, d) < ty.bits() => (AShr x (IAdd c d));
        (x (And y [c])) if count(b, ty, c) == ty.bits() - 1 => (AShr x y);
    }
    UBfe { (x y [c]) => (And (LShr x y) { b.i32((1 << count(b, ty, c)) - 1) }); }
    Bfi { (0 _ y) => y; ((-1) x _) => x; (m x 0) => (And m x); (_ x (= x)) => x; }

    IEq {
        (x (= x)) => 1;
        ((IAdd x [c]) [d]) => (IEq x (ISub d c));
        ((ISub x y) 0) => (IEq x y);
        ((Xor x y) 0) => (IEq x y);
        (x [c]) if bits(b, c) & !possible_bits(b, x) != 0 => 0;
        (x [c]) if bits(b, c).is_power_of_two() && possible_bits(b, x) == bits(b, c) => (Not (IEq x [x 0]));
    }
    ULt {
        (x (= x)) => 0;
        (_ 0) => 0;
        (0 x) => (Not (IEq x [x 0]));
        (x [c]) if possible_bits(b, x) < bits(b, c) => 1;
        ([c] x) if possible_bits(b, x) <= bits(b, c) => 0;
    }
    SLt {
        (x (= x)) => 0;
        (x [c]) if !may_be_negative(b, x) && (bits(b, c) == 0 || may_be_negative(b, c)) => 0;
    }
    FEq {
        (x (= x)) => (FOrdered x x);
        ((FNeg x) [c]) => (FEq x (FNeg c));
        ((FAbs x) 0) => (FEq x [x 0]);
    }
    FLt {
        ((FNeg x) (FNeg y)) => (FLt y x);
        ((FAdd x (FNeg y)) 0) if fast => (FLt x y);
        (0 (FAdd x (FNeg y))) if fast => (FLt y x);
        ((FSqrt x) [c]) if fast && float(b, c) > 0.0 && folds(b, Alu::FMul, c, c) => (FLt x (FMul c c));
        ([c] (FSqrt x)) if fast && float(b, c) > 0.0 && folds(b, Alu::FMul, c, c) => (FLt (FMul c c) x);
    }
    FLe { ((FNeg x) (FNeg y)) => (FLe y x); }
    FOrdered { (x [c]) if !float(b, c).is_nan() && b.func.constant(x).is_none() => (FOrdered x x); }

    Select {
        (1 x _) => x;
        (0 _ y) => y;
        (_ x (= x)) => x;
        ((Not p) x y) => (Select p y x);
        (p (Select (= p) x _) y) => (Select p x y);
        (p x (Select (= p) _ y)) => (Select p x y);
        (p x 0) if ty == Type::BOOL => (And p x);
        (p x (= p)) => (And p x);
        (p 1 y) if ty == Type::BOOL => (Or p y);
        (p (= p) y) => (Or p y);
        (p 0 y) if ty == Type::BOOL => (And (Not p) y);
        (p x 1) if ty == Type::BOOL => (Or (Not p) x);
        (p x (Not (= p))) => (Or (Not p) x);
        (p (Not (= p)) y) => (And (Not p) y);
        (p (Select q x y) (= y)) => (Select (And p q) x y);
        (p x (Select q (= x) y)) => (Select (Or p q) x y);
        ((FLt x y) (= x) (= y)) if fast => (FMin x y);
        ((FLt x y) (= y) (= x)) if fast => (FMax x y);
        ((FLe x y) (= x) (= y)) if fast => (FMin x y);
        ((FLe x y) (= y) (= x)) if fast => (FMax x y);
        ((SLt x y) (= x) (= y)) => (SMin x y);
        ((SLt x y) (= y) (= x)) => (SMax x y);
        ((ULt x y) (= x) (= y)) => (UMin x y);
        ((ULt x y) (= y) (= x)) => (UMax x y);
    }

    FAdd {
        (_ [c]) if float(b, c).is_nan() => c;
        (x (-0.0)) if may_skip_flush(b, ty) && !b.controls.rounds_to_zero(ty) => x;
        (x 0) if fast && may_skip_flush(b, ty) => x;
        (x (FNeg (= x))) if fast => 0;
        ((FAdd x [c]) [d]) if fast && folds(b, Alu::FAdd, c, d) => (FAdd x (FAdd c d));
        ((FNeg (FAdd x [c])) [d]) if fast && folds(b, Alu::FAdd, c, d) => (FAdd (FNeg x) (FAdd d (FNeg c)));
        ((FNeg x) (FNeg y)) if fast => (FNeg (FAdd x y));
        (x (FNeg (FFloor (= x)))) if fast => (FFract x);
    }
    FMul {
        (_ [c]) if float(b, c).is_nan() => c;
        (x 1) if may_skip_flush(b, ty) => x;
        (x (-1)) if may_skip_flush(b, ty) => (FNeg x);
        (_ [c]) if fast && float(b, c) == 0.0 => 0;
        ((FNeg x) (FNeg y)) => (FMul x y);
        ((FNeg x) [c]) => (FMul x (FNeg c));
        ((FNeg x) y) => (FNeg (FMul x y));
        ((FAbs x) (FAbs (= x))) => (FMul x x);
        ((FMul x [c]) [d]) if fast && folds(b, Alu::FMul, c, d) => (FMul x (FMul c d));
        (x (Select p 1 0)) if fast && may_skip_flush(b, ty) => (Select p x 0);
        (x (Select p 0 1)) if fast && may_skip_flush(b, ty) => (Select p 0 x);
        (x (Select p (-1) 1)) if may_skip_flush(b, ty) => (Select p (FNeg x) x);
        (x (Select p 1 (-1))) if may_skip_flush(b, ty) => (Select p x (FNeg x));
        ((FSqrt x) (FSqrt (= x))) if fast => x;
    }
    FMulZ {
        (_ 0) => 0;
        (x [c]) if (float(b, c) as f32).is_normal() => (FMul x c);
    }
    FFma {
        (x 1 z) => (FAdd x z);
        (_ 0 z) if fast && may_skip_flush(b, ty) => z;
        (x y 0) if fast => (FMul x y);
    }
    FDiv { (x y) if ty != Type::F64 => (FMul x (FRcp y)); (1 y) => (FRcp y); }
    FNeg { ((FNeg x)) => x; }
    FAbs {
        ((FNeg x)) => (FAbs x);
        ((FAbs x)) => (FAbs x);
        (x) if fast && is_not_negative(b, x, SIGN_DEPTH) => x;
    }
    FMin {
        (x (= x)) if may_skip_flush(b, ty) => x;
        ((FMax x 0) 1) if fast => (FSat x);
        (x 1) if fast && is_not_negative(b, x, SIGN_DEPTH) => (FSat x);
        ((FMin x [c]) [d]) if fast && folds(b, Alu::FMin, c, d) => (FMin x (FMin c d));
        ((FSat x) [c]) if float(b, c) >= 1.0 => (FSat x);
    }
    FMax {
        (x (= x)) if may_skip_flush(b, ty) => x;
        ((FMin x 1) 0) if fast => (FSat x);
        ((FAdd (FNeg x) 1) 0) if fast && is_not_negative(b, x, SIGN_DEPTH) => (FSat (FAdd (FNeg x) 1));
        ((FMax x [c]) [d]) if fast && folds(b, Alu::FMax, c, d) => (FMax x (FMax c d));
        ((FSat x) [c]) if fast && float(b, c) <= 0.0 => (FSat x);
        (x (FNeg (= x))) if fast && may_skip_flush(b, ty) => (FAbs x);
    }
    FSat {
        ((FSat x)) => (FSat x);
        ((FFract x)) if fast => (FFract x);
        ((FMax x 0)) if fast => (FSat x);
    }
    FFloor | FCeil | FTrunc | FRound { (x) if is_whole(b, x) => x; }
    FRcp {
        ((FRcp x)) if fast => x;
        ((FSqrt x)) if fast => (FRsq x);
        ((FRsq x)) if fast => (FSqrt x);
        ((FExp2 x)) if fast => (FExp2 (FNeg x));
    }
    FExp2 {
        ((FLog2 x)) if fast => x;
        ((FMul (FLog2 x) [c])) if fast && [2.0, 4.0, 8.0, 16.0, 32.0].contains(&float(b, c)) => { by_squaring(b, x, c) };
        ((FMul (FLog2 x) 3)) if fast => (FMul (FMul x x) x);
        ((FMul (FLog2 x) 5)) if fast => (FMul (FMul (FMul x x) (FMul x x)) x);
        ((FMul (FLog2 x) 6)) if fast => (FMul (FMul (FMul x x) (FMul x x)) (FMul x x));
        ((FMul (FLog2 x) 0.5)) if fast => (FSqrt x);
        ((FMul (FLog2 x) (-0.5))) if fast => (FRsq x);
        ((FNeg (FLog2 x))) if fast => (FRcp x);
    }
    FLog2 { ((FExp2 x)) if fast => x; }
    FLdexp { (x 0) if may_skip_flush(b, ty) => x; }

    FToS { ((FTrunc x)) => (FToS x); }
    FToU { ((FTrunc x)) => (FToU x); ((FFloor x)) if fast => (FToU x); }
    FConvert {
        (x) if b.ty(x) == ty => x;
        ((FConvert x))
            if b.ty(x) == ty && ty == Type::F16 && may_skip_flush(b, ty) && may_skip_flush(b, Type::F32) => x;
    }
    ZExt {
        (x) if b.ty(x) == ty => x;
        (x) if ty.bits() < b.ty(x).bits() && extension_of(b, x).is_some() => { resize_extension(b, x, ty) };
        ((Pack x _)) => (ZExt x);
    }
    SExt { (x) if ty.bits() <= b.ty(x).bits() => (ZExt x); }
    Bitcast {
        (x) if b.ty(x) == ty => x;
        ((Bitcast x)) => (Bitcast x);
    }
    Pack { ((Low x) (High (= x))) => x; }
    Low { ((Pack x _)) => x; }
    High { ((Pack _ y)) => y; }
}
