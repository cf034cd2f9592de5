//! Constants. Without a type, a whole number is an `i32` and any other an `f32`. A float in hexadecimal is its bits.

use super::scanner::{Parsed, Scanner, unsigned};
use super::words::Word;
use crate::{Type, fold};

/// Integers from this magnitude on are more often masks than counts.
const MIN_HEXADECIMAL: u64 = 1 << 16;

pub(super) fn spell(ty: Type, bits: u64) -> String {
    let number = fold::float(ty, bits);
    let digits = match ty {
        Type::BOOL => return (bits != 0).to_string(),
        _ if ty.is_float() && number.is_nan() => return format!("{bits:#x}:{ty}"),
        Type::F64 => format!("{number:?}"),
        Type::F16 | Type::F32 => format!("{:?}", number as f32),
        _ if fold::signed(ty, bits).unsigned_abs() < MIN_HEXADECIMAL => fold::signed(ty, bits).to_string(),
        _ => format!("{bits:#x}"),
    };
    if matches!(ty, Type::I32 | Type::F32) { digits } else { format!("{digits}:{ty}") }
}

pub(super) fn read(scanner: &mut Scanner<'_>) -> Parsed<(Type, u64)> {
    if let Some(truth) = scanner.try_word(|word| word.parse::<bool>().ok()) {
        return Ok((Type::BOOL, truth.into()));
    }
    let start = scanner.position();
    let word = scanner.word("an operand", |word| {
        let magnitude = word.strip_prefix('-').unwrap_or(word);
        (magnitude == "inf" || magnitude.starts_with(|first: char| first.is_ascii_digit())).then_some(word)
    })?;
    let ty = if scanner.eat(":") {
        Type::read(scanner)?
    } else if word.contains("0x") || !word.contains(['.', 'e', 'E', 'i']) {
        Type::I32
    } else {
        Type::F32
    };
    let bits = match ty {
        _ if ty.is_int() || ty.is_float() && word.starts_with("0x") => integer(ty, word),
        Type::F32 => word.parse::<f32>().ok().map(|number| number.to_bits().into()),
        Type::F16 | Type::F64 => word.parse().ok().map(|number| fold::number_bits(ty, number)),
        _ => None,
    };
    bits.map(|bits| (ty, bits)).ok_or_else(|| scanner.error_at(start, format!("this is no constant of type {ty}")))
}

fn integer(ty: Type, word: &str) -> Option<u64> {
    match word.strip_prefix('-') {
        Some(magnitude) => {
            let magnitude = unsigned(magnitude).filter(|&magnitude| magnitude <= 1 << (ty.bits() - 1))?;
            Some(magnitude.wrapping_neg() & ty.mask())
        }
        None => unsigned(word).filter(|&bits| bits <= ty.mask()),
    }
}
