//! The verifier refuses each kind of broken module, and names the place.

use crate::{module, named, source};
use gcnc_ir::limits::MAX_NESTING;
use gcnc_ir::{Alu, Function, Location, LocationId, Module, Op, Region, ResourceId, Type, Value, text, verify};

/// The line with a comment must be refused, with the comment in the message.
fn is_refused(source: &str) {
    let (line, expected) =
        source.lines().zip(1..).find_map(|(text, line)| Some((line, text.split_once("; ")?.1))).unwrap();
    let error = text::parse(source).map(drop).expect_err(source);
    assert!(error.line == line && error.message.contains(expected), "{error}\n{source}");
}

#[test]
fn an_empty_work_group() {
    is_refused("gcnc-ir 1\nworkgroup_size 0, 2147483647 ; the work group is empty\nfn @main() {\n}");
}

#[test]
fn wrong_types() {
    for body in [
        "%x: i32 = iadd 1, 1.0 ; cannot make i32 from (i32, f32)",
        "%x: i64 = iadd 1, 2 ; cannot make i64",
        "%x: i32 = iadd 1 ; cannot make",
        "%x: i64 = bitcast 1.0 ; cannot make",
        "%x: f64 = fsin 1.0:f64 ; cannot make",
        "%x: i32 = reduce(isub, inclusive) 1 ; cannot make",
        "%x: i32 = reduce(iadd, cluster 3) 1 ; cannot make",
        "%x: i32 = iadd undef:tuple, 1 ; cannot make tuple",
        "%x = texture(size, 2d, volatile) undef:image, 0 ; cannot make",
        "if 1 { ; cannot make void from (i32)\n}",
        "%x: image = resource($b) 0 ; another type of handle",
        "%x: i32 = param(0) ; no such parameter",
        "return 1 ; another result type",
    ] {
        is_refused(&source(body));
    }
}

#[test]
fn push_constants_have_a_size_and_are_only_read() {
    is_refused(&source("%x: i32 = load push_constants, 0 ; `push_constant_bytes` must give the size"));
    is_refused("gcnc-ir 1\npush_constant_bytes 4\nfn @main() {\nstore push_constants, 0, 1 ; cannot make\n}");
}

#[test]
fn operations_of_another_stage() {
    is_refused(&source("discard true ; this stage has no such operation"));
    is_refused(&source("%x = builtin(vertex_index) ; this stage"));
    is_refused("gcnc-ir 1\nstage vertex\nfn @main() {\nstore shared, 0, 1 ; this stage\n}");
    is_refused("gcnc-ir 1\nstage fragment\nfn @main() {\noutput(position, x) 1.0 ; this stage\n}");
}

#[test]
fn misplaced_phis_and_breaks() {
    let condition = "%i = builtin(lane_id)\n%c = ieq %i, 0";
    for body in [
        "%x = phi 1, 2 ; a phi must follow",
        "if %c {\n}\n%x = phi 1, 2, 3 ; needs 2 operands",
        "block ^b {\nbreak ^b if %c\nbreak ^b if %c\n}\n%x = phi 1, 2 ; needs 3 operands",
        "loop ^l {\n%x = phi 1 ; needs 2 operands\nbreak ^l if %c\n}",
        "block ^b {\nif %c {\nbreak ^b\n}\n%x = phi 1, 2 ; a phi must follow\n}",
        "block ^b {\nbreak ^b way 1 if %c ; their own number\n}",
        "block ^b {\nbreak ^b way 0 if %c\nbreak ^b way 0 if %c ; their own number\n}",
        "block {\n} else { ; `else` has no `if`\n}",
        "if %c {\n} else {\n} else { ; `else` has no `if`\n}",
        "if %c {\nreturn ; inside a region\n}",
        "return\n%x = not 1 ; control cannot get here",
        "loop ^l {\n}\n%x = not 1 ; control cannot get here",
    ] {
        is_refused(&source(&format!("{condition}\n{body}")));
    }
}

#[test]
fn values_out_of_reach() {
    let condition = "%i = builtin(lane_id)\n%c = ieq %i, 0";
    for body in [
        "if %c {\n%x = not %i\n}\n%y = not %x ; outside its region",
        "if %c {\n%x = not %i\n} else {\n%y = not %x ; outside its region\n}",
        "if %c {\n%x = not %i\n}\n%y = phi %x, %x ; operand 1 is not defined",
        "if %c {\n} else {\n%x = not %i\n}\n%y = phi %x, %x ; operand 0 is not defined",
        "block ^b {\nbreak ^b if %c\n%x = not %i\n}\n%y = phi %x, %x ; operand 0 is not defined",
        "loop ^l {\n%x: i32 = phi %y, %y ; operand 0 is not defined\n%y = not %x\nbreak ^l if %c\n}",
        "loop ^l {\n%x = phi 0, %y ; operand 1 is not defined\nif %c {\n%y = not %x\n}\nbreak ^l if %c\n}",
    ] {
        is_refused(&source(&format!("{condition}\n{body}")));
    }
}

#[test]
fn wrong_hidden_operands() {
    is_refused(&source("%s = state\n%x = not 1 after %s ; takes no hidden operand"));
    is_refused(&source("%s = store shared, 0, 1\n%x = ballot true after %s ; does not change what it depends on"));
    is_refused(&source("if true {\n%s = state\n}\n%x = ballot true after %s ; outside its region"));
}

#[test]
fn wrong_calls_and_declarations() {
    for functions in [
        "fn @main() {\ncall(@main) ; only later ones\n}",
        "fn @main() {\ncall(@f) 1.0 ; another signature\n}\nfn @f(i32) {\n}",
        "fn @main() -> i32 { ; must have no result\n}",
        "fn @main() {\n}\nfn @f() -> i32 { ; without a result\n}",
        "fn @main() {\n}\nfn @f(tuple) { ; must be scalars\n}",
        "table $t = 1, 2\nfn @main() {\nstore_element $t, 0, 1 ; a table cannot be written\n}",
    ] {
        is_refused(&format!("gcnc-ir 1\n{functions}"));
    }
}

#[test]
fn nesting_up_to_the_limit_needs_no_stack() {
    let nested = |depth| source(&("if true {\n".repeat(depth) + &"}\n".repeat(depth)));
    let work = move || {
        let deepest = text::parse(&nested(MAX_NESTING)).unwrap();
        assert!(text::print(&deepest).len() < 250 * MAX_NESTING);
        assert!(text::parse(&nested(MAX_NESTING + 1)).unwrap_err().message.contains("limit of 4096 nested"));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

/// Damage that only a pass can do, since the text form cannot say it.
#[test]
fn damage_by_a_pass() {
    const BODY: &str = "
        %i = builtin(lane_id)
        %c = ieq %i, 0
        block ^b {
            if %c {
                %x = not %i
                %y = not %x
            }
            break ^b if %c
        }";
    const BLOCK: Region = Region::new(0);
    const IF: Region = Region::new(1);
    type Damage = fn(&mut Function, [Value; 2]);
    let cases: [(Damage, &str); _] = [
        (|f, [x, _]| f.remove(x), "was removed"),
        (|f, [x, y]| f.move_before(y, y, x), "before its definition"),
        (|f, [x, y]| f.insert_before(x, f.next(y)), "not doubly linked"),
        (|f, [x, _]| _ = f.create(Op::Alu(Alu::Not), Type::I32, &[x], None), "stands in no list"),
        (|f, [_, y]| f.set_op(y, Op::Const(1)), "a floating value stands in the instruction list"),
        (|f, [_, y]| f.set_op(y, Op::ReadFirst), "hidden operand is missing"),
        (|f, [_, y]| f.set_location(y, LocationId::new(1)), "location does not exist"),
        (|f, _| f.remove(f.region(BLOCK).end), "never ends"),
        (|f, _| f.remove(f.region(IF).end), "does not end the innermost"),
        (|f, [x, _]| f.region_mut(IF).begin = x, "another beginning"),
        (|f, [x, _]| f.region_mut(IF).otherwise = Some(x), "other markers"),
        (|f, _| f.region_mut(BLOCK).breaks = 2, "another count of breaks"),
        (|f, _| f.region_mut(BLOCK).falls_through = false, "records otherwise"),
        (|f, _| f.set_op(f.next(f.region(IF).end), Op::Break(IF, 0)), "must leave a block or a loop"),
    ];
    for (damage, expected) in cases {
        let mut module = module(BODY);
        let values = named(module.entry(), ["x", "y"]);
        damage(module.entry_mut(), values);
        let error = verify(&module).expect_err(expected);
        assert!(error.problem.contains(expected), "{error}");
        assert!(text::print(&module).contains("builtin(lane_id)"), "a broken module still prints");
    }
}

#[test]
fn damaged_declarations() {
    type Damage = fn(&mut Module);
    let cases: [(Damage, &str); _] = [
        (|module| module.functions.clear(), "no entry point"),
        (|module| module.clip_distances = 9, "more than 8"),
        (|module| module.locations.push(Location::default()), "a file that does not exist"),
        (|module| module.resources.clear(), "resource does not exist"),
        (|module| module.table_words.truncate(1), "past the module's words"),
    ];
    for (damage, expected) in cases {
        let source = source("%h = resource($b) 0\n%x = load_element $t, 1").replace("fn ", "table $t = 1, 2\nfn ");
        let mut module = text::parse(&source).unwrap();
        damage(&mut module);
        assert!(verify(&module).expect_err(expected).problem.contains(expected), "{expected}");
    }
}

#[test]
fn an_error_quotes_the_instruction() {
    let mut module = module("%handle = resource($b) 0");
    let [handle] = named(module.entry(), ["handle"]);
    module.entry_mut().set_op(handle, Op::Resource(ResourceId::new(3)));
    let expected = "function \"main\", `%handle: buffer = resource($r3) 0`: the resource does not exist";
    assert_eq!(verify(&module).unwrap_err().to_string(), expected);
}
