//! What depends on the subgroup's size.

use super::{assemble, check, compute, read_with};
use gcnc_ir::{Builtin, Module, Op};
use gcnc_spirv::ReadOptions;

fn input(ty: &str, builtin: &str) -> String {
    format!("%in = TypePointer Input {ty}; %it = Variable %in Input; Decorate %it BuiltIn {builtin}")
}

/// The shader whose result is `body`'s, for subgroups of this size, and that result if it is a constant.
fn read_for(subgroup_size: Option<u32>, declarations: &str, body: &str) -> (Module, Option<u64>) {
    let source = compute(declarations, body).replace("LocalSize 16", "LocalSize 96");
    let module = read_with(&assemble(&source), &ReadOptions { subgroup_size, ..ReadOptions::default() }).unwrap();
    let function = module.entry();
    let store = function.instructions().find(|&value| matches!(function.op(value), Op::Store(_))).unwrap();
    let result = function.constant(function.operand(store, 2));
    (module, result)
}

#[test]
fn a_known_size_is_folded() {
    for (builtin, expected) in [("SubgroupSize", [32, 64]), ("NumSubgroups", [3, 2])] {
        let found = [32, 64].map(|lanes| read_for(Some(lanes), &input("%u", builtin), "%result = Load %u %it").1);
        assert_eq!(found, expected.map(Some), "{builtin}");
    }
}

#[test]
fn an_unknown_size_stays_a_built_in() {
    let (module, result) = read_for(None, &input("%u", "SubgroupSize"), "%result = Load %u %it");
    assert_eq!((module.subgroup_size, result), (None, None));
    assert!(module.entry().all_ops().any(|op| op == Op::Builtin(Builtin::SubgroupSize)));
    check(&input("%u", "SubgroupSize"), "%result = Load %u %it", |_| 64);
    check(&input("%u", "NumSubgroups"), "%result = Load %u %it", |_| 1);
}

#[test]
fn the_bits_of_a_ballot_past_the_last_lane_do_not_count() {
    let declarations = "%u4 = TypeVector %u 4; %ones = ConstantComposite %u4 #4294967295 #4294967295 #0 #0";
    let body = "%result = GroupNonUniformBallotBitCount %u #3 0 %ones";
    for lanes in [32, 64] {
        assert_eq!(read_for(Some(lanes), declarations, body).1, Some(lanes.into()));
    }
}
