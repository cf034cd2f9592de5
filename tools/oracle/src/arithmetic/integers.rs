//! Integer operations, on mathematical integers and single bits. The caller wraps the result.

use super::Datum;
use gcnc_ir::Alu;

pub(super) fn unsigned(datum: Datum) -> i128 {
    datum.bits.into()
}

pub(super) fn signed(datum: Datum) -> i128 {
    let range = 1 << datum.ty.bits();
    if unsigned(datum) >= range / 2 { unsigned(datum) - range } else { unsigned(datum) }
}

fn bit(number: i128, position: i128) -> bool {
    number >> position & 1 == 1
}

fn from_bits(width: i128, is_set: impl Fn(i128) -> bool) -> i128 {
    (0..width).filter(|&position| is_set(position)).map(|position| 1 << position).sum()
}

/// `None` where any result is allowed.
pub(super) fn evaluate(alu: Alu, operands: &[Datum]) -> Option<i128> {
    use Alu::*;
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).copied().map_or(0, unsigned));
    let [x, y] = [0, 1].map(|index| operands.get(index).copied().map_or(0, signed));
    let width = i128::from(operands[0].ty.bits());
    let count = b & (width - 1);
    let mut positions = 0..width;
    Some(match alu {
        IAdd => a + b,
        ISub => a - b,
        IMul => x * y,
        UMulHi => ((a as u128 * b as u128) / (1 << width)) as i128,
        SMulHi => (x * y).div_euclid(1 << width),
        UDiv => a.checked_div(b)?,
        SDiv => x.checked_div(y)?,
        URem => a - a.checked_div(b)? * b,
        SRem => x - x.checked_div(y)? * y,
        SMod => (x * y.signum()).checked_rem_euclid(y)? * y.signum(),
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => x.min(y),
        SMax => x.max(y),
        IAbs => x.abs(),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => -1 - a,
        Shl => a * (1 << count),
        LShr => a / (1 << count),
        AShr => x.div_euclid(1 << count),
        UBfe => from_bits(c % 32, |position| bit(a, count + position)),
        SBfe if c % 32 == 0 => 0,
        SBfe => from_bits(32, |position| bit(x, count + position.min(c % 32 - 1))),
        Bfi => from_bits(32, |position| bit(if bit(a, position) { b } else { c }, position)),
        BitCount => positions.filter(|&position| bit(a, position)).count() as i128,
        BitReverse => from_bits(width, |position| bit(a, width - 1 - position)),
        FindLsb => positions.find(|&position| bit(a, position)).unwrap_or(-1),
        FindUMsb => positions.rfind(|&position| bit(a, position)).unwrap_or(-1),
        FindSMsb => positions.rfind(|&position| bit(a, position) != (x < 0)).unwrap_or(-1),
        IEq => (a == b).into(),
        ULt => (a < b).into(),
        SLt => (x < y).into(),
        ZExt | Low => a,
        SExt => x,
        Pack => a + b * (1 << 32),
        High => a / (1 << 32),
        _ => return None,
    })
}
