//! The verifier names each broken rule, and the printer shows all that an instruction holds.

use super::*;
use crate::{
    code::Condition,
    isa::{InstError, Modifiers, Opcode::*, Reg},
    target::{Target, WaveSize},
};

fn target() -> Target {
    "gfx900".parse().unwrap()
}

/// What the verifier says of a function that `build` continues from an SGPR, a mask and a VGPR.
fn broken_rule(build: impl FnOnce(&mut MachineFunction, [VReg; 3])) -> Option<Rule> {
    verify(&function(build), target()).err().map(|error| error.rule)
}

fn function(build: impl FnOnce(&mut MachineFunction, [VReg; 3])) -> MachineFunction {
    let mut function = MachineFunction::default();
    begin(&mut function);
    let arguments = [Reg::sgprs(0, 1), Reg::sgprs(2, 2), Reg::vgprs(0, 1)].map(|reg| function.argument(reg));
    build(&mut function, arguments);
    function.finish();
    function
}

fn begin(function: &mut MachineFunction) -> BlockId {
    let block = function.new_block();
    function.begin_block(block);
    block
}

/// A branch that only some lanes take. Returns a phi after it, and a value from within it.
fn divergent_if(function: &mut MachineFunction, [scalar, mask, vector]: [VReg; 3]) -> (VReg, VReg) {
    let (then, merge) = (function.new_block(), function.new_block());
    let (phi, sum) = (function.phi(merge, RegClass::VGPR), function.new_value(RegClass::VGPR));
    function.phi_input(phi, BlockId::ENTRY, merge, Element::Const(0));
    function.lane_exit_where(mask, true, then);
    function.lane_exit_where(mask, false, merge);
    function.set_exit(Exit::Jump(Edge::linear(then)));
    function.begin_block(then);
    let negated = Modifiers { neg: 2, ..Modifiers::NONE };
    function.inst(v_add_f32).result(sum).operand(scalar).operand(vector).modifiers(negated);
    function.phi_input(phi, then, merge, sum);
    function.set_exit(Exit::Jump(Edge::logical(merge)));
    function.begin_block(merge);
    (phi, sum)
}

#[test]
fn a_valid_function_prints() {
    let function = function(|function, arguments| {
        let data = [divergent_if(function, arguments).0.into(), Element::Const(1000)];
        function.inst(ds_write_b64).vector_operands(&[arguments[0].into()]).operands(&data);
    });
    assert_eq!(verify(&function, target()), Ok(()));
    let expected = "\
block0:
    %0:s1 = argument s0
    %1:s2 = argument s[2:3]
    %2:v1 = argument v0
    lanes to block1 if %1
    lanes to block2 unless %1
    %3 of block2 <- 0
    jump block1
block1:
    %4:v1 = v_add_f32 %0, -%2
    %3 of block2 <- %4
    jump block2 logical
block2:
    %3:v1 = phi
    ds_write_b64 v[%0], v[%3 0x3e8]
    end
";
    assert_eq!(function.display(target()).to_string(), expected);
}

#[test]
fn a_vgpr_must_dominate_in_the_logical_cfg() {
    let rule = broken_rule(|function, arguments| {
        let (_, sum) = divergent_if(function, arguments);
        function.inst(ds_write_b32).operand(sum).operand(sum);
    });
    assert_eq!(rule, Some(Rule::Undefined(VReg(4))));
}

#[test]
fn values_are_defined_once() {
    let rule = broken_rule(|function, [scalar, ..]| function.copy(&[scalar.into()], &[Element::Const(0)]));
    assert_eq!(rule, Some(Rule::Redefined(VReg(0))));
    let rule = broken_rule(|function, _| _ = function.argument(Reg::sgprs(3, 1)));
    assert_eq!(rule, Some(Rule::BadArgument(VReg(3))));
}

#[test]
fn a_phi_input_needs_an_edge_of_the_phis_cfg() {
    let rule = broken_rule(|function, arguments| {
        divergent_if(function, arguments);
        let phi = function.phi(BlockId(2), RegClass::SGPR);
        function.phi_input(phi, BlockId::ENTRY, BlockId(2), arguments[0]);
    });
    assert_eq!(rule, Some(Rule::BadPhiInput(VReg(5))));
}

#[test]
fn control_flow_is_checked() {
    let rule = broken_rule(|function, _| function.set_exit(Exit::Jump(Edge::linear(BlockId::ENTRY))));
    assert_eq!(rule, Some(Rule::BadTarget));
    let rule = broken_rule(|function, [.., vector]| {
        function.lane_exit(BlockId(1));
        function.inst(ds_write_b32).operand(vector).operand(vector);
        begin(function);
    });
    assert_eq!(rule, Some(Rule::VectorAfterLaneExit));
    for (condition, expected) in [(Condition::Scc1, Rule::NoScc), (Condition::VccZero, Rule::MisplacedTest)] {
        let rule = broken_rule(|function, _| {
            let [taken, otherwise] = [1, 2].map(|block| Edge::linear(BlockId(block)));
            function.set_exit(Exit::Branch { condition, taken, otherwise });
            begin(function);
            begin(function);
        });
        assert_eq!(rule, Some(expected));
    }
}

#[test]
fn instructions_must_be_encodable_in_any_registers() {
    let select = |pick: fn([VReg; 3]) -> Element, constraints| {
        broken_rule(|function, arguments @ [_, mask, vector]| {
            let result = function.new_value(RegClass::VGPR);
            let mut inst = function.inst(v_cndmask_b32);
            inst.result(result).operand(pick(arguments)).operand(vector).operands_with(&[mask.into()], constraints);
        })
    };
    assert_eq!(select(|[.., vector]| vector.into(), Constraints::empty()), None);
    assert_eq!(select(|[scalar, ..]| scalar.into(), Constraints::IN_VCC), Some(Rule::Encoding(InstError::ConstantBus)));
    assert_eq!(select(|_| Element::Const(1000), Constraints::empty()), Some(Rule::Encoding(InstError::Literal)));
}

#[test]
fn a_copy_cannot_set_an_sgpr_from_a_vgpr() {
    let rule = broken_rule(|function, [.., vector]| function.copy(&[Element::M0], &[vector.into()]));
    assert_eq!(rule, Some(Rule::BadTuple));
}

#[test]
fn a_lane_mask_is_a_class_of_its_own_and_as_wide_as_the_wave() {
    let copied = |wave: WaveSize| {
        function(|function, _| {
            let mask = function.new_value(RegClass::lane_mask(wave));
            function.copy(&[mask.into()], &[Element::uniform_mask(wave, true)]);
        })
    };
    let wave = target().wave();
    assert_ne!(RegClass::lane_mask(wave), RegClass::sgprs(wave.mask_dwords()));
    assert!(copied(wave).display(target()).to_string().contains("%3:lm = copy -1"));
    assert_eq!(verify(&copied(wave), target()), Ok(()));
    assert_eq!(verify(&copied(WaveSize::Wave32), target()).unwrap_err().rule, Rule::BadClass(VReg(3)));
}
