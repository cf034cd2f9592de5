//! The vector compares.

use super::exact::Float;
use super::{Kernel, Lane, kernel};
use gcnc_machine::isa::{Class, Opcode};
use half::f16;

/// The conditions by their [`Context::condition`](super::Context::condition).
const CONDITIONS: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];

/// The condition with this part of a mnemonic.
pub(super) fn condition(name: &str) -> Option<u32> {
    let name = match name {
        "ne" => "lg",
        "t" => "tru",
        name => name,
    };
    CONDITIONS.iter().position(|&known| known == name).map(|bits| bits as u32)
}

pub(super) fn kernel(opcode: Opcode) -> Option<(Kernel, u32)> {
    if opcode.results() != [Class::Mask] {
        return None;
    }
    let (test, operands) = opcode.name().splitn(3, '_').last()?.split_once('_')?;
    let kernel = match (test, operands) {
        ("class", "f16") => class::<f16>(),
        ("class", "f32") => class::<f32>(),
        ("class", "f64") => class::<f64>(),
        (_, "f16") => order::<f16>(),
        (_, "f32") => native::<f32>(test),
        (_, "f64") => order::<f64>(),
        (_, "i16") => order::<i16>(),
        (_, "i32") => native::<i32>(test),
        (_, "i64") => order::<i64>(),
        (_, "u16") => order::<u16>(),
        (_, "u32") => native::<u32>(test),
        (_, "u64") => order::<u64>(),
        _ => return None,
    };
    Some((kernel, if test == "class" { 0 } else { condition(test)? }))
}

/// One compare of the host's where that is enough, which is far quicker than [`order`].
#[expect(clippy::neg_cmp_op_on_partial_ord, reason = "the negated conditions hold for NaNs")]
fn native<T: Lane + PartialOrd>(test: &str) -> Kernel {
    match test {
        "lt" => kernel!(|a: T, b: T| a < b),
        "le" => kernel!(|a: T, b: T| a <= b),
        "eq" => kernel!(|a: T, b: T| a == b),
        "ge" => kernel!(|a: T, b: T| a >= b),
        "gt" => kernel!(|a: T, b: T| a > b),
        "ne" | "neq" => kernel!(|a: T, b: T| a != b),
        "nlt" => kernel!(|a: T, b: T| !(a < b)),
        "nge" => kernel!(|a: T, b: T| !(a >= b)),
        _ => order::<T>(),
    }
}

fn order<T: Lane + PartialOrd>() -> Kernel {
    kernel!([condition] |a: T, b: T| {
        let (less, equal, greater) = (a < b, a == b, a > b);
        let holds = |is_so: bool, bit: u32| is_so & (condition >> bit & 1 != 0);
        holds(less, 0) | holds(equal, 1) | holds(greater, 2) | holds(!(less | equal | greater), 3)
    })
}

fn class<F: Float>() -> Kernel {
    kernel!(|value: F, classes: u32| {
        let size = match value.magnitude() {
            0 => 0,
            _ if value.is_denormal() => 1,
            magnitude => 2 + u32::from(magnitude == F::INFINITY_BITS),
        };
        let bit = match (value.is_not_a_number(), value.has_sign()) {
            (true, _) => u32::from(!value.is_signalling()),
            (false, true) => 5 - size,
            (false, false) => 6 + size,
        };
        classes >> bit & 1 != 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alu::tests::assert_agree;

    #[test]
    fn the_hosts_compares_agree_with_the_conditions() {
        let check = |test, kernels| assert_agree(test, kernels, condition(test).unwrap(), false, |word| word);
        for test in CONDITIONS {
            check(test, [native::<f32>(test), order::<f32>()]);
        }
        for test in ["lt", "eq", "le", "gt", "ne", "ge"] {
            check(test, [native::<i32>(test), order::<i32>()]);
            check(test, [native::<u32>(test), order::<u32>()]);
        }
    }
}
