//! Scalars as the 32-bit words of a private array or an output.

use gcnc_ir::{Alu, Builder, Type, Value};
use smallvec::{SmallVec, smallvec};

/// A scalar as the words of a private array.
pub(super) fn to_words(b: &mut Builder, scalar: Value) -> SmallVec<[Value; 2]> {
    let Some(int) = Type::int(b.ty(scalar).bits()) else { return smallvec![b.bool_to_number(Type::I32, scalar)] };
    let bits = b.bitcast(int, scalar);
    if int == Type::I64 {
        [Alu::Low, Alu::High].map(|half| b.alu(half, &[bits])).into()
    } else {
        smallvec![b.zext(Type::I32, bits)]
    }
}

pub(super) fn from_words(b: &mut Builder, ty: Type, mut word: impl FnMut(&mut Builder, u32) -> Value) -> Value {
    let low = word(b, 0);
    let bits = match Type::int(ty.bits()) {
        None => return b.is_nonzero(low),
        Some(Type::I64) => {
            let high = word(b, 1);
            b.alu(Alu::Pack, &[low, high])
        }
        Some(int) => b.zext(int, low),
    };
    b.bitcast(ty, bits)
}
