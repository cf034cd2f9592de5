//! What the allocator makes of small functions. Each is also verified and checked.

use gcnc_machine::{
    code::{Code, Condition},
    function::{BlockId, Edge, Element, Exit, InstFlags, MachineFunction, RegClass, VReg},
    isa::{Flags, Modifiers, Opcode, Opcode::*, Reg},
    target::{MaskOp, Target},
};
use gcnc_regalloc::{Allocator, Error, Invariant, Options, Outcome};

const OPTIONS: Options = Options { schedule: true, tiny_budget: false, verify: true };

fn target() -> Target {
    "gfx803".parse().unwrap()
}

fn mask_op(op: MaskOp) -> Opcode {
    target().wave().opcode(op)
}

/// A function with a buffer descriptor, and two VGPRs.
struct Shader {
    function: MachineFunction,
    buffer: VReg,
    x: VReg,
    y: VReg,
}

impl Shader {
    fn new() -> Self {
        let mut function = MachineFunction::default();
        let entry = function.new_block();
        function.begin_block(entry);
        let [buffer, x, y] = [Reg::sgprs(0, 4), Reg::vgprs(0, 1), Reg::vgprs(1, 1)].map(|reg| function.argument(reg));
        Self { function, buffer, x, y }
    }

    fn op(&mut self, opcode: Opcode, class: RegClass, operands: &[Element]) -> VReg {
        let result = self.function.new_value(class);
        let mut inst = self.function.inst(opcode);
        inst.result(result);
        operands.iter().for_each(|&operand| _ = inst.operand(operand));
        result
    }

    fn valu(&mut self, opcode: Opcode, operands: &[VReg]) -> VReg {
        self.op(opcode, RegClass::VGPR, &operands.iter().map(|&value| value.into()).collect::<Vec<_>>())
    }

    fn load(&mut self, offset: i32, flags: InstFlags) -> VReg {
        let result = self.function.new_value(RegClass::VGPR);
        let mut inst = self.function.inst(buffer_load_dword);
        inst.result(result).operand(self.buffer).operand(Element::OFF).operand(Element::Const(0));
        inst.modifiers(Modifiers::immediate(offset % 4096)).flags(flags);
        result
    }

    fn store(&mut self, data: &[VReg]) {
        let opcode =
            [buffer_store_dword, buffer_store_dwordx2, buffer_store_dwordx3, buffer_store_dwordx4][data.len() - 1];
        let data: Vec<Element> = data.iter().map(|&value| value.into()).collect();
        let mut inst = self.function.inst(opcode);
        inst.operand(self.buffer).operand(Element::OFF).operand(Element::Const(0)).vector_operands(&data);
    }

    fn allocate(mut self) -> (Result<Outcome, Error>, Code, MachineFunction) {
        let mut code = Code::default();
        self.function.finish();
        (Allocator::default().allocate(&mut self.function, target(), OPTIONS, &mut code), code, self.function)
    }

    fn code(self) -> Code {
        let (outcome, code, _) = self.allocate();
        assert_eq!(outcome, Ok(Outcome::Done));
        code
    }

    fn opcodes(self) -> Vec<Opcode> {
        self.code().insts.iter().map(|inst| inst.opcode).collect()
    }

    /// Loads `count` values, and only then stores them.
    fn hold_vgprs(&mut self, count: i32) {
        let values: Vec<VReg> = (0..count).map(|index| self.load(4 * index, InstFlags::VOLATILE)).collect();
        values.into_iter().for_each(|value| self.store(&[value]));
    }

    /// Makes `count` SGPRs with `opcode`, and only then uses them.
    fn hold_sgprs(&mut self, count: u32, opcode: Opcode) {
        let values: Vec<VReg> =
            (0..count).map(|index| self.op(opcode, RegClass::SGPR, &[Element::Const(index)])).collect();
        values.into_iter().for_each(|value| self.function.copy(&[Element::M0], &[value.into()]));
    }
}

#[test]
fn dead_code_goes() {
    let mut shader = Shader::new();
    let unused = shader.load(0, InstFlags::empty());
    shader.valu(v_add_f32, &[unused, shader.x]);
    shader.store(&[shader.y]);
    assert_eq!(shader.opcodes(), [buffer_store_dword]);
}

#[test]
fn a_vector_is_built_in_place() {
    let mut shader = Shader::new();
    let [a, b, c, d] =
        [v_add_f32, v_mul_f32, v_min_f32, v_max_f32].map(|opcode| shader.valu(opcode, &[shader.x, shader.y]));
    shader.store(&[c, a, d, b]);
    assert_eq!(shader.opcodes(), [v_add_f32, v_mul_f32, v_min_f32, v_max_f32, buffer_store_dwordx4]);
}

#[test]
fn a_mad_accumulates_in_its_dying_addend() {
    let mut shader = Shader::new();
    let product = shader.valu(v_mul_f32, &[shader.x, shader.x]);
    let sum = shader.valu(v_mad_f32, &[shader.y, shader.y, product]);
    shader.store(&[shader.x, shader.y, sum]);
    assert_eq!(shader.opcodes(), [v_mul_f32, v_mac_f32, buffer_store_dwordx3]);
}

#[test]
fn a_compare_and_its_select_use_vcc() {
    let mut shader = Shader::new();
    let mask = shader.op(v_cmp_lt_f32, RegClass::lane_mask(target().wave()), &[shader.x.into(), shader.y.into()]);
    let least = shader.valu(v_cndmask_b32, &[shader.y, shader.x, mask]);
    shader.store(&[least]);
    assert!(shader.code().insts.iter().all(|inst| !inst.modifiers.has(Flags::VOP3)));
}

#[test]
fn a_loop_counter_needs_no_copy() {
    let mut shader = Shader::new();
    let [header, exit] = [(); 2].map(|()| shader.function.new_block());
    let sum = shader.function.phi(header, RegClass::VGPR);
    shader.function.phi_input(sum, BlockId::ENTRY, header, shader.x);
    shader.function.set_exit(Exit::Jump(Edge::logical(header)));
    shader.function.begin_block(header);
    let next = shader.valu(v_add_f32, &[sum, shader.y]);
    let mask = shader.op(v_cmp_lt_f32, RegClass::lane_mask(target().wave()), &[next.into(), shader.y.into()]);
    shader.function.phi_input(sum, header, header, next);
    shader.function.branch_on_mask(mask, Edge::logical(header), Edge::logical(exit));
    shader.function.begin_block(exit);
    shader.store(&[next]);
    assert_eq!(shader.opcodes(), [v_add_f32, v_cmp_lt_f32, buffer_store_dword]);
}

#[test]
fn the_arms_of_a_divergent_branch_share_the_phis_register() {
    let mut shader = Shader::new();
    let [then, merge] = [(); 2].map(|()| shader.function.new_block());
    let mask = shader.op(v_cmp_lt_f32, RegClass::lane_mask(target().wave()), &[shader.x.into(), shader.y.into()]);
    let phi = shader.function.phi(merge, RegClass::VGPR);
    shader.function.phi_input(phi, BlockId::ENTRY, merge, shader.y);
    shader.function.lane_exit_where(mask, true, then);
    shader.function.lane_exit_where(mask, false, merge);
    let saved = shader.op(mask_op(MaskOp::AndSaveExec), RegClass::lane_mask(target().wave()), &[mask.into()]);
    let (taken, otherwise) = (Edge::linear(merge), Edge::linear(then));
    shader.function.set_exit(Exit::Branch { condition: Condition::ExecZero, taken, otherwise });
    shader.function.begin_block(then);
    let root = shader.valu(v_sqrt_f32, &[shader.x]);
    shader.function.phi_input(phi, then, merge, root);
    shader.function.lane_exit(merge);
    shader.function.set_exit(Exit::Jump(Edge::linear(merge)));
    shader.function.begin_block(merge);
    shader.function.inst(mask_op(MaskOp::Move)).result(Element::exec(target().wave())).operand(saved);
    shader.store(&[phi]);
    assert_eq!(
        shader.opcodes(),
        [v_cmp_lt_f32, mask_op(MaskOp::AndSaveExec), v_sqrt_f32, mask_op(MaskOp::Move), buffer_store_dword]
    );
}

#[test]
fn only_a_load_of_constant_memory_rises_over_a_store() {
    for (flags, first) in [(InstFlags::REORDERABLE, buffer_load_dword), (InstFlags::empty(), buffer_store_dword)] {
        let mut shader = Shader::new();
        shader.store(&[shader.x]);
        let loaded = shader.load(0, flags);
        shader.store(&[loaded]);
        assert_eq!(shader.opcodes()[0], first);
    }
}

/// The waves of a sum of many loads, each with `work` instructions, and how many loads are issued before any of those.
fn sum_of_loads(work: usize) -> (u32, usize) {
    let mut shader = Shader::new();
    let kept: Vec<VReg> = (0..14).map(|index| shader.load(4 * index, InstFlags::VOLATILE)).collect();
    let mut sum = shader.x;
    for index in 0..60 {
        let loaded = shader.load(4 * index, InstFlags::empty());
        (0..work).for_each(|_| sum = shader.valu(v_add_f32, &[sum, loaded]));
    }
    kept.iter().chain([&sum]).for_each(|&value| shader.store(&[value]));
    let code = shader.code();
    (waves(&code), code.insts[kept.len()..].iter().take_while(|inst| inst.opcode == buffer_load_dword).count())
}

fn waves(code: &Code) -> u32 {
    let vgprs = code.insts.iter().flat_map(|inst| inst.written()).filter(|reg| reg.is_vector());
    target()
        .occupancy(
            vgprs.map(|reg| u32::from(reg.number() + reg.dwords())).max().unwrap(),
            1,
            0,
            target().wave().lanes(),
        )
        .waves
}

#[test]
fn loads_rise_together_but_cost_no_wave_where_arithmetic_hides_them() {
    let (waves, loads) = sum_of_loads(8);
    assert!(waves == 10 && loads >= 5, "{waves} waves, {loads} loads");
}

#[test]
fn a_function_that_mostly_waits_trades_waves_for_loads_in_flight() {
    let (waves, loads) = sum_of_loads(1);
    assert!(waves == 7 && loads >= 16, "{waves} waves, {loads} loads");
}

#[test]
fn values_sink_to_their_uses_if_that_gains_a_wave() {
    let squares = |count| {
        let mut shader = Shader::new();
        let values: Vec<VReg> = (0..count).map(|_| shader.valu(v_mul_f32, &[shader.x, shader.x])).collect();
        values.into_iter().for_each(|value| shader.store(&[value]));
        shader.store(&[shader.x]);
        shader.code()
    };
    assert_eq!(waves(&squares(100)), 10);
    assert!(squares(10).insts[..10].iter().all(|inst| inst.opcode == v_mul_f32));
}

#[test]
fn tuples_that_share_values_share_registers() {
    let mut shader = Shader::new();
    let shared = shader.valu(v_sqrt_f32, &[shader.x]);
    for opcode in [v_add_f32, v_mul_f32, v_min_f32] {
        let own = shader.valu(opcode, &[shader.x, shader.y]);
        shader.store(&[own, shared]);
    }
    assert!(!shader.opcodes().contains(&v_mov_b32));
}

#[test]
fn phis_that_one_load_fills_lie_side_by_side() {
    let mut shader = Shader::new();
    let [then, merge] = [(); 2].map(|()| shader.function.new_block());
    let phis = [(); 3].map(|()| shader.function.phi(merge, RegClass::VGPR));
    phis.iter().for_each(|&phi| shader.function.phi_input(phi, BlockId::ENTRY, merge, Element::Const(0)));
    let mask = shader.op(v_cmp_lt_f32, RegClass::lane_mask(target().wave()), &[shader.x.into(), shader.y.into()]);
    shader.function.branch_on_mask(mask, Edge::logical(then), Edge::logical(merge));
    shader.function.begin_block(then);
    let loaded = [(); 3].map(|()| Element::Value(shader.function.new_value(RegClass::VGPR)));
    shader.function.inst(ds_read_b96).results(&loaded).operand(shader.y);
    phis.iter().rev().zip(loaded).for_each(|(&phi, value)| shader.function.phi_input(phi, then, merge, value));
    shader.function.set_exit(Exit::Jump(Edge::logical(merge)));
    shader.function.begin_block(merge);
    phis.into_iter().chain([shader.y]).for_each(|value| shader.store(&[value]));
    assert!(shader.code().insts.iter().all(|inst| inst.opcode != v_mov_b32 || !inst.operands[0].is_vgpr()));
}

#[test]
fn sgprs_spill_to_lanes_without_scratch() {
    let mut shader = Shader::new();
    shader.hold_sgprs(200, s_brev_b32);
    let code = shader.code();
    assert!((100..130).contains(&code.spilled_sgprs) && code.spilled_vgprs == 0);
}

#[test]
fn constants_are_rematerialised_not_spilled() {
    let mut shader = Shader::new();
    shader.hold_sgprs(200, s_mov_b32);
    assert!(!shader.opcodes().contains(&v_writelane_b32));
}

#[test]
fn spilling_vgprs_asks_for_scratch_and_then_declares_it() {
    let mut shader = Shader::new();
    shader.hold_vgprs(300);
    assert_eq!(shader.allocate().0, Ok(Outcome::NeedsScratch));

    let mut shader = Shader::new();
    shader.function.scratch = Some(shader.function.argument(Reg::sgprs(4, 4)));
    shader.hold_vgprs(300);
    let (outcome, code, function) = shader.allocate();
    assert_eq!(outcome, Ok(Outcome::Done));
    assert!((44..48).contains(&code.spilled_vgprs));
    assert_eq!(function.info.shader.scratch_bytes, 4 * code.spilled_vgprs);
}

#[test]
fn more_scratch_than_the_hardware_has_is_refused() {
    let mut shader = Shader::new();
    shader.function.scratch = Some(shader.function.argument(Reg::sgprs(4, 4)));
    shader.function.info.shader.scratch_bytes = target().max_scratch_bytes();
    shader.hold_vgprs(300);
    assert!(matches!(shader.allocate().0, Err(Error::TooMuchScratch { .. })));
}

#[test]
fn only_a_lane_mask_is_put_in_vcc_unasked() {
    let wave = target().wave();
    let is_in_vcc = |class| {
        let mut shader = Shader::new();
        let mask = shader.op(v_cmp_lt_f32, class, &[shader.x.into(), shader.y.into()]);
        let least = shader.valu(v_cndmask_b32, &[shader.y, shader.x, mask]);
        shader.store(&[least]);
        shader.code().insts[0].results[0] == wave.vcc().into()
    };
    assert!(is_in_vcc(RegClass::lane_mask(wave)));
    assert!(!is_in_vcc(RegClass::sgprs(wave.mask_dwords())));
}

#[test]
fn exact_instructions_in_a_run_share_one_change_of_exec() {
    let mut shader = Shader::new();
    let live = shader.function.argument(Reg::sgprs(4, target().wave().mask_dwords()));
    for data in [shader.x, shader.y] {
        shader.function.inst(ds_write_b32).operand(shader.x).operand(data).exact(live);
    }
    assert_eq!(shader.opcodes(), [mask_op(MaskOp::AndSaveExec), ds_write_b32, ds_write_b32, mask_op(MaskOp::Move)]);
}

#[test]
fn a_malformed_function_is_an_internal_error_even_unverified() {
    let outcome = |build: fn(&mut Shader)| {
        let mut shader = Shader::new();
        build(&mut shader);
        shader.function.finish();
        Allocator::default().allocate(&mut shader.function, target(), Options::default(), &mut Code::default())
    };
    let undefined = outcome(|shader| {
        let value = shader.function.new_value(RegClass::VGPR);
        shader.store(&[value]);
    });
    assert_eq!(undefined, Err(Error::Internal(Invariant::UndefinedValue)));
    let short_copy = outcome(|shader| {
        let values = [(); 2].map(|()| shader.function.new_value(RegClass::VGPR));
        shader.function.copy(&values.map(Element::Value), &[shader.x.into()]);
        shader.store(&values);
    });
    assert_eq!(short_copy, Err(Error::Internal(Invariant::MalformedInst)));
}
