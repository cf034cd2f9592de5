//! The shapes that the builder makes, and its errors.

use gcnc_ir::expand::math;
use gcnc_ir::limits::MAX_NESTING;
use gcnc_ir::{Access, AccessFlags, Alu, BuildError, Builder, Builtin, FloatControls, Function, Module, Op, Stage};
use gcnc_ir::{IoSlot, Type, Value, text, verify};

/// Starts a fragment shader with an `i32` named x and a `bool` named c.
fn start(b: &mut Builder) -> (Value, Value) {
    b.start(Function::default(), FloatControls::empty());
    let (x, c) = (b.builtin(Builtin::SampleId), b.builtin(Builtin::FrontFacing));
    b.set_name(x, "x");
    b.set_name(c, "c");
    (x, c)
}

/// Compares what `build` adds with `expected`, whose lines are joined by `; `. The value that it gives is output.
#[track_caller]
fn check(build: impl FnOnce(&mut Builder, Value, Value) -> Value, expected: &str) {
    let b = &mut Builder::default();
    let (x, c) = start(b);
    let result = build(b, x, c);
    b.instruction(Op::Output(IoSlot::Location(0).channel(0)), Type::VOID, &[result]);
    let module = Module { stage: Stage::Fragment, functions: vec![b.finish().unwrap()].into(), ..Module::default() };
    verify(&module).unwrap();
    let printed =
        text::print(&module).replace("output(location 0, x)", "out").replace(": i32", "").replace("0x1000000:i64", "@");
    let lines: Vec<&str> = printed.lines().map(str::trim).skip_while(|line| !line.starts_with("%c")).skip(1).collect();
    assert_eq!(lines[..lines.len() - 1].join("; "), expected);
}

fn memory(b: &mut Builder, offset: u32) -> (Value, Value, Access) {
    (b.constant(Type::I64, 1 << 24), b.i32(offset), Access::default())
}

fn store(b: &mut Builder, offset: u32, value: Value) {
    let (base, offset, access) = memory(b, offset);
    b.store(base, offset, access, value);
}

fn load(b: &mut Builder, offset: u32) -> Value {
    let (base, offset, access) = memory(b, offset);
    b.load(Type::I32, base, offset, access)
}

fn add(b: &mut Builder, x: Value, constant: u32) -> Value {
    let constant = b.i32(constant);
    b.iadd(x, constant)
}

#[test]
fn constants_fold_and_equal_values_are_one() {
    let build = |b: &mut Builder, x, _| {
        let two = b.i32(2);
        let (six, not) = (add(b, two, 4), b.not(x));
        let (first, second) = (b.imul(x, not), b.imul(not, x));
        assert_eq!(first, second);
        b.iadd(six, first)
    };
    check(build, "%0 = not %x; %1 = imul %x, %0; %2 = iadd %1, 6; out %2");
}

#[test]
fn precise_arithmetic_is_left_as_written() {
    let times_zero = |precise| {
        move |b: &mut Builder, x, _| {
            let (float, zero) = (b.bitcast(Type::F32, x), b.f32(0.0));
            b.set_precise(precise);
            b.fmul(float, zero)
        }
    };
    check(times_zero(false), "%0: f32 = bitcast %x; out 0.0");
    check(times_zero(true), "%0: f32 = bitcast %x; %1: f32 = precise fmul %0, 0.0; out %1");
}

/// `v = x; if condition { effect; v = x + 1 }`
fn conditional_increment(b: &mut Builder, x: Value, condition: Value, effect: impl FnOnce(&mut Builder)) -> Value {
    let variable = b.declare(1);
    b.write(variable, x);
    b.begin_if(condition);
    effect(b);
    let sum = add(b, x, 1);
    b.write(variable, sum);
    b.end();
    b.read(variable, Type::I32)
}

#[test]
fn a_cheap_if_becomes_a_select() {
    check(|b, x, c| conditional_increment(b, x, c, |_| {}), "%0 = iadd %x, 1; %1 = select %c, %0, %x; out %1");
}

#[test]
fn an_if_with_a_store_stays() {
    let expected = "if %c {; store @, 0, %x; %0 = iadd %x, 1; }; %1 = phi %0, %x; out %1";
    check(|b, x, c| conditional_increment(b, x, c, |b| store(b, 0, x)), expected);
}

#[test]
fn an_if_on_a_constant_vanishes() {
    for (truth, expected) in [(false, "out %x"), (true, "store @, 0, %x; %0 = iadd %x, 1; out %0")] {
        let build = |b: &mut Builder, x, _| {
            let condition = b.bool(truth);
            conditional_increment(b, x, condition, |b| store(b, 0, x))
        };
        check(build, expected);
    }
}

#[test]
fn a_discard_takes_the_condition_of_its_if() {
    let build = |b: &mut Builder, x, c| {
        let always = b.bool(true);
        b.begin_if(c);
        b.instruction(Op::Discard, Type::VOID, &[always]);
        b.end();
        x
    };
    check(build, "discard %c; out %x");
}

#[test]
fn an_early_exit_becomes_an_if() {
    let build = |b: &mut Builder, x, c| {
        let body = b.begin_block();
        b.break_if(c, body);
        store(b, 0, x);
        b.end();
        x
    };
    check(build, "%0: bool = not %c; if %0 {; store @, 0, %x; }; out %x");
}

#[test]
fn only_a_variable_that_changes_gets_a_loop_phi() {
    let build = |b: &mut Builder, x, c| {
        let (count, step) = (b.declare(1), b.declare(1));
        b.write(count, x);
        b.write(step, x);
        let exit = b.begin_loop();
        b.break_if(c, exit);
        let (old, by) = (b.read(count, Type::I32), b.read(step, Type::I32));
        let new = b.imul(old, by);
        b.write(count, new);
        b.end();
        b.read(count, Type::I32)
    };
    check(build, "loop ^0 {; %0 = phi %x, %1; break ^0 way 0 if %c; %1 = imul %0, %x; }; %2 = phi %0; out %2");
}

#[test]
fn a_value_used_after_its_loop_becomes_a_result() {
    let build = |b: &mut Builder, _, c| {
        let exit = b.begin_loop();
        let loaded = load(b, 0);
        b.break_if(c, exit);
        b.end();
        loaded
    };
    check(build, "loop ^0 {; %0 = state; %1 = load @, 0 after %0; break ^0 way 0 if %c; }; %2 = phi %1; out %2");
}

#[test]
fn a_loop_that_never_repeats_vanishes() {
    let build = |b: &mut Builder, x, _| {
        let exit = b.begin_loop();
        let sum = add(b, x, 1);
        b.break_to(exit);
        assert!(!b.is_reachable());
        store(b, 0, x);
        b.end();
        sum
    };
    check(build, "%0 = iadd %x, 1; out %0");
}

#[test]
fn a_load_sees_past_stores_to_other_places() {
    let build = |b: &mut Builder, x, _| {
        let before = load(b, 8);
        store(b, 0, x);
        store(b, 4, before);
        assert_eq!([load(b, 0), load(b, 4), load(b, 8)], [x, before, before]);
        let (base, _, access) = memory(b, 0);
        b.store(base, x, access, x);
        load(b, 8)
    };
    let expected = "%0 = state; %1 = load(offset 8) @, 0 after %0; %2 = store @, 0, %x after %0; \
        %3 = store(offset 4) @, 0, %1 after %2; %4 = store @, %x, %x after %3; %5 = load(offset 8) @, 0 after %4; out %5";
    check(build, expected);
}

#[test]
fn volatile_loads_and_ballots_under_other_lanes_are_not_merged() {
    let b = &mut Builder::default();
    let (x, c) = start(b);
    let (base, offset, _) = memory(b, 0);
    let volatile = Access { offset: 0, flags: AccessFlags::VOLATILE };
    assert_ne!(b.load(Type::I32, base, offset, volatile), b.load(Type::I32, base, offset, volatile));

    let outside = b.read_first(x);
    assert_eq!(b.read_first(x), outside);
    b.begin_if(c);
    assert_ne!(b.read_first(x), outside);
    b.end();
    assert_eq!(b.read_first(x), outside);
    b.instruction(Op::Discard, Type::VOID, &[c]);
    assert_ne!(b.read_first(x), outside);
}

#[test]
fn misuse_is_an_error_and_the_builder_recovers() {
    type Misuse = fn(&mut Builder, Value, Value);
    let cases: [(Misuse, &str); _] = [
        (|b, x, c| _ = b.alu(Alu::IAdd, &[x, c]), "`iadd` cannot make i32 from (i32, bool)"),
        (|b, x, _| _ = b.alu(Alu::Not, &[x; 4]), "`not` cannot make"),
        (|b, _, _| _ = b.alu(Alu::Not, &[Value::new(999)]), "another function"),
        (|b, x, _| b.begin_if(x), "a condition has type i32"),
        (|b, _, c| b.begin_if(c), "never ended"),
        (|b, _, _| b.begin_else(), "`else` has no `if`"),
        (|b, _, _| b.end(), "no region to end"),
        (|b, x, _| b.write(Default::default(), x), "not declared"),
        (|b, _, _| _ = b.declare(u32::MAX), "limit"),
        (|b, _, _| (0..=MAX_NESTING).for_each(|_| _ = b.begin_block()), "limit of 4096 nested regions"),
        (
            |b, x, _| {
                let variable = b.declare(1);
                b.write(variable, x);
                b.read(variable, Type::F32);
            },
            "a variable of type i32 is used as f32",
        ),
        (
            |b, _, _| {
                let ended = b.begin_block();
                b.end();
                b.begin_block();
                b.break_to(ended);
            },
            "not open",
        ),
    ];
    let b = &mut Builder::default();
    for (misuse, expected) in cases {
        let (x, c) = start(b);
        misuse(b, x, c);
        let error: BuildError = b.finish().map(drop).expect_err(expected);
        assert!(error.to_string().contains(expected), "{error}");
        start(b);
        assert_eq!(b.finish().unwrap().instructions().count(), 2);
    }
}

#[test]
fn a_blend_by_zero_or_one_is_a_choice() {
    let b = &mut Builder::default();
    let (x, c) = start(b);
    let [first, second] = [x, add(b, x, 1)].map(|bits| b.bitcast(Type::F32, bits));
    let weight = b.bool_to_number(Type::F32, c);
    assert_eq!(math::mix(b, first, second, weight), b.select(c, second, first));
    b.set_precise(true);
    assert_ne!(math::mix(b, first, second, weight), b.select(c, second, first));
}
