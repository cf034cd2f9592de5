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

/// A scalar as the words of an output. A number of less than 32 bits leaves as one of 32.
pub(super) fn varying_words(b: &mut Builder, scalar: Value, is_signed: bool) -> SmallVec<[Value; 2]> {
    match b.ty(scalar) {
        Type::I32 | Type::F32 => smallvec![scalar],
        Type::F16 => smallvec![b.convert(Alu::FConvert, Type::F32, scalar)],
        Type::I8 | Type::I16 if is_signed => smallvec![b.sext(Type::I32, scalar)],
        _ => to_words(b, scalar),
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
