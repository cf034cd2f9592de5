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
        (_, "f32") => order::<f32>(),
        (_, "f64") => order::<f64>(),
        (_, "i16") => order::<i16>(),
        (_, "i32") => order::<i32>(),
        (_, "i64") => order::<i64>(),
        (_, "u16") => order::<u16>(),
        (_, "u32") => order::<u32>(),
        (_, "u64") => order::<u64>(),
        _ => return None,
    };
    Some((kernel, if test == "class" { 0 } else { condition(test)? }))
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
