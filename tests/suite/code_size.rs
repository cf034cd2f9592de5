//! Shapes of shader whose code must stay short, or grow no faster than the source.

use crate::case::generations;
use crate::shaders;
use crate::writer::{Id, Writer};
use gcnc::{Options, compile};
use spirv::{ExecutionModel, Op, StorageClass};

fn instructions(spirv: &[u8]) -> u32 {
    compile(spirv, &Options::new(generations()[3])).unwrap().statistics().instructions
}

/// A shader with `count` variables that start as zero, of which `choose` sets one to the selector. All are then stored.
fn one_of_many(count: u32, choose: fn(&mut Writer, Id, &[Id])) -> Vec<u8> {
    let mut w = Writer::new(ExecutionModel::GLCompute);
    let (selector, zero) = (w.load(w.lane), w.constant(0));
    let variables: Vec<Id> = (0..count).map(|_| w.variable(StorageClass::Private, w.uint)).collect();
    variables.iter().for_each(|&variable| w.op(Op::Store, &[variable, zero]));
    choose(&mut w, selector, &variables);
    for (number, variable) in (0..).zip(variables) {
        let (row, value) = (w.constant(64 * number), w.value(Op::Load, w.uint, &[variable]));
        let index = w.value(Op::IAdd, w.uint, &[w.lane, row]);
        w.store(index, value);
    }
    w.finish()
}

fn switch(w: &mut Writer, selector: Id, variables: &[Id]) {
    let (merge, cases): (Id, Vec<Id>) = (w.id(), variables.iter().map(|_| w.id()).collect());
    let targets = (0..).zip(&cases).flat_map(|(number, &case)| [number, case]);
    w.op(Op::SelectionMerge, &[merge, 0]);
    w.op(Op::Switch, &Vec::from_iter([selector, merge].into_iter().chain(targets)));
    for (case, &variable) in cases.into_iter().zip(variables) {
        w.op(Op::Label, &[case]);
        w.op(Op::Store, &[variable, selector]);
        w.op(Op::Branch, &[merge]);
    }
    w.op(Op::Label, &[merge]);
}

fn begin_if_equal(w: &mut Writer, selector: Id, number: u32) -> Id {
    let number = w.constant(number);
    let is_equal = w.value(Op::IEqual, w.bool, &[selector, number]);
    w.begin_if(is_equal)
}

fn early_exits(w: &mut Writer, selector: Id, variables: &[Id]) {
    let (body, merge) = (w.id(), w.id());
    w.op(Op::SelectionMerge, &[merge, 0]);
    w.op(Op::Switch, &[selector, body]);
    w.op(Op::Label, &[body]);
    for (number, &variable) in (0..).zip(variables) {
        let onward = begin_if_equal(w, selector, number);
        w.op(Op::Store, &[variable, selector]);
        w.op(Op::Branch, &[merge]);
        w.op(Op::Label, &[onward]);
    }
    w.end_if(merge);
}

fn else_ifs(w: &mut Writer, selector: Id, variables: &[Id]) {
    let mut merges = Vec::new();
    for (number, &variable) in (0..).zip(variables) {
        let (number, [side, otherwise, merge]) = (w.constant(number), [(); 3].map(|()| w.id()));
        let is_equal = w.value(Op::IEqual, w.bool, &[selector, number]);
        w.op(Op::SelectionMerge, &[merge, 0]);
        w.op(Op::BranchConditional, &[is_equal, side, otherwise]);
        w.op(Op::Label, &[side]);
        w.op(Op::Store, &[variable, selector]);
        w.op(Op::Branch, &[merge]);
        w.op(Op::Label, &[otherwise]);
        merges.push(merge);
    }
    merges.into_iter().rev().for_each(|merge| w.end_if(merge));
}

#[test]
fn a_switch_that_sets_one_of_many_variables_grows_linearly() {
    let [small, large] = [200, 2000].map(|count| instructions(&one_of_many(count, switch)));
    assert!(small < 6 * 200 && large < 10 * 2000, "{small} and {large} instructions");
}

#[test]
fn other_branches_that_set_one_of_many_variables_write_no_constant_again() {
    for choose in [early_exits, else_ifs] {
        let found = instructions(&one_of_many(200, choose));
        assert!(found < 12 * 200, "{found} instructions");
    }
}

#[test]
fn large_arrays_are_zeroed_and_copied_by_loops() {
    let found = instructions(&shaders::spirv("large_copies.comp"));
    assert!(found < 400, "{found} instructions");
}
