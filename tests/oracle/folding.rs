//! Constant folding agrees with the interpreter, for every operation and type, on edge values and random ones.

use gcnc_ir::{Alu, FloatControls, Type, fold};
use gcnc_oracle::Random;
use gcnc_oracle::arithmetic::{Datum, evaluate};

const TYPES: [Type; 8] = [Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];

/// Every list of `length` items, one from each position's choices.
fn product<T: Copy>(length: usize, choices: impl Fn(usize) -> Vec<T>) -> Vec<Vec<T>> {
    (0..length).map(choices).fold(vec![vec![]], |lists, choices| {
        lists.iter().flat_map(|list| choices.iter().map(|&choice| [&list[..], &[choice]].concat())).collect()
    })
}

fn operand_lists(types: &[Type], random: &mut Random) -> Vec<Vec<u64>> {
    let edges: Vec<Vec<u64>> = types.iter().map(|&ty| Random::edges(ty)).collect();
    let mut lists = if types.len() < 3 { product(types.len(), |index| edges[index].clone()) } else { vec![] };
    for _ in 0..if types.len() < 3 { 500 } else { 20_000 } {
        let mut any = |(ty, edges): (&Type, &Vec<u64>)| match random.below(3) {
            0 => random.bits() & ty.mask(),
            1 => random.pick(edges),
            _ => (random.pick(edges) ^ 1 << random.below(ty.bits())) & ty.mask(),
        };
        lists.push(types.iter().zip(&edges).map(&mut any).collect());
    }
    lists
}

fn check(controls: FloatControls) {
    let (mut random, mut wrong, mut compared) = (Random::new(controls.bits().into()), Vec::new(), 0);
    for &alu in Alu::ALL {
        for types in product(alu.arity() + 1, |_| TYPES.to_vec()) {
            let (ty, types) = (types[0], &types[1..]);
            let has_floats = ty.is_float() || types[0].is_float();
            if !alu.accepts(ty, types) || !has_floats && !controls.is_empty() {
                continue;
            }
            let first_wrong = operand_lists(types, &mut random).into_iter().find_map(|bits| {
                let all_bits = std::array::from_fn(|index| bits.get(index).copied().unwrap_or(0));
                let folded = fold::evaluate(alu, ty, types[0], all_bits, controls)?;
                let operands: Vec<Datum> = types.iter().zip(&bits).map(|(&ty, &bits)| Datum::exact(ty, bits)).collect();
                let expected = evaluate(alu, ty, &operands, controls, true);
                compared += usize::from(expected.known().is_some());
                (!expected.allows(folded))
                    .then(|| format!("{ty} {} {} {bits:x?}: {folded:x}, not {:x}", alu.name(), types[0], expected.bits))
            });
            wrong.extend(first_wrong);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(compared > 100_000, "only {compared} results were compared");
}

#[test]
fn by_default() {
    check(FloatControls::empty());
}

#[test]
fn with_denormals_kept() {
    check(FloatControls::KEEP_DENORMALS_32);
}

#[test]
fn with_denormals_flushed() {
    check(FloatControls::FLUSH_DENORMALS_32 | FloatControls::FLUSH_DENORMALS_16_64);
}

#[test]
fn with_rounding_toward_zero() {
    check(FloatControls::ROUND_TO_ZERO_32 | FloatControls::ROUND_TO_ZERO_16_64);
}
