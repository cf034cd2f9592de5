//! The text form.

use crate::{module, source};
use gcnc_ir::text::{parse, print};
use gcnc_ir::{Alu, Op, Type};

/// Version 1 as it was first printed. Every later release must read these.
const SAMPLES: [&str; 2] = [include_str!("samples/compute.gcir"), include_str!("samples/fragment.gcir")];

const MANUAL: &str = include_str!("../../../docs/ir.md");

fn reprinted(text: &str) -> String {
    print(&parse(text).unwrap_or_else(|error| panic!("{error}\n{text}")))
}

#[test]
fn the_samples_print_as_they_were_read() {
    for sample in SAMPLES {
        assert_eq!(reprinted(sample), sample.replace('\r', ""));
    }
}

#[test]
fn line_ends_comments_and_a_byte_order_mark_change_nothing() {
    for sample in SAMPLES {
        let saved = format!("\u{feff}\r\n; caf\u{e9}\r\n{}", sample.replace('\n', "\t; note\r\n\r\n"));
        assert_eq!(reprinted(&saved), reprinted(sample));
        assert_eq!(reprinted(&sample.replace('\n', "\r\n")), reprinted(sample));
        assert_eq!(reprinted(sample.trim_end()), reprinted(sample));
    }
}

#[test]
fn what_is_left_out_is_derived() {
    let short =
        "gcnc-ir 1\nfn @main() {\n%x: i32 = load shared, 0\n}\nfn @f(%p: f32) -> bool {\n%c = flt %p, 2.\nreturn %c\n}";
    let full = "gcnc-ir 1\nstage compute\nworkgroup_size 1, 1, 1\n\n\
        fn @main() {\n    %0 = state\n    %x: i32 = load shared, 0 after %0\n}\n\n\
        fn @f(f32) -> bool {\n    %p: f32 = param(0)\n    %c: bool = flt %p, 2.0\n    return %c\n}\n";
    assert_eq!(reprinted(short), full);
}

#[test]
fn constants_keep_every_bit() {
    let halves = (0..=0xFFFF).step_by(3).chain([0x7C00, 0x8000, 0xFC00]).map(|bits| (Type::F16, bits));
    let spread = (0..3000u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (index % 61));
    let types = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
    let others = spread.flat_map(|bits| types.map(|ty| [(ty, bits & ty.mask()), (ty, !bits & ty.mask())])).flatten();
    let constants: Vec<(Type, u64)> = halves.chain(others).collect();

    let mut module = module("");
    let function = module.entry_mut();
    for &(ty, bits) in &constants {
        let constant = function.create(Op::Const(bits), ty, &[], None);
        let user = function.create(Op::Alu(Alu::Bitcast), ty, &[constant], None);
        function.insert_before(user, gcnc_ir::Value::NONE);
    }
    let module = parse(&print(&module)).unwrap();
    let function = module.entry();
    let read: Vec<_> = function.instructions().map(|user| function.operand(user, 0)).collect();
    assert!(read.iter().map(|&it| (function.ty(it), function.constant(it).unwrap())).eq(constants));
}

#[test]
fn any_name_reads_back() {
    let names = ["x", "x", "x.1", "", "7", "a b", "\"", "\\u{41}", "line\nbreak; }", "\u{1F600}", "after"];
    let body: String = (0..names.len()).map(|index| format!("%{index} = not 1\n")).collect();
    let mut module = module(&body);
    let function = module.entry_mut();
    function.name = "f(x)\r".to_owned();
    for (value, name) in function.instructions().zip(names).collect::<Vec<_>>() {
        function.set_value_name(value, name);
    }
    let printed = print(&module);
    let module = parse(&printed).unwrap();
    let function = module.entry();
    assert!(printed.is_ascii());
    assert_eq!(function.name, "f(x)\r");
    assert_eq!(function.instructions().map(|value| function.value_name(value).unwrap()).collect::<Vec<_>>(), names);
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let whole = [
        ("", "line 1, column 1: expected `gcnc-ir 1`, found the end of the text"),
        ("gcnc-ir 2", "line 1, column 9: this is version 2 of the text form; the newest known is 1"),
        ("gcnc-ir 1\nstage mesh", "line 2, column 7: expected a stage, found `mesh`"),
        ("gcnc-ir 1\nstage vertex\nstage vertex", "line 3, column 1: `stage` is given twice"),
        ("gcnc-ir 1\ntable $t = 1:i64", "line 2, column 12: a table holds constants of 32 bits"),
        ("gcnc-ir 1\nfile $f = \"a\\n\"", r#"line 2, column 13: the escapes are \", \\ and \u{hex}"#),
        ("gcnc-ir 1\nfn @main() {\n", "line 3, column 1: expected `}`, found the end of the text"),
    ];
    let bodies = [
        ("%x = frob 1", "line 4, column 6: expected an operation, found `frob`"),
        ("%x = not %y", "line 4, column 10: %y is not defined"),
        ("%x = not 1\r\n%x = not 2", "line 5, column 1: %x is defined twice"),
        ("%x = not 256:i8", "line 4, column 10: this is no constant of type i8"),
        ("%x = not 1 2", "line 4, column 12: expected the end of the line, found `2`"),
        ("%x = zext 1", "line 4, column 1: the result needs a type, as in `%name: i32 = ...`"),
        (
            "%x = fadd 1, 2",
            "line 4, column 1: `fadd` cannot make anything from (i32, i32): it takes (T, T) and gives T, where T is a float",
        ),
        (
            "%x = ult 1, 2.0",
            "line 4, column 1: `ult` cannot make anything from (i32, f32): it takes (T, T) and gives bool, where T is an integer",
        ),
        (
            "%x = ballot 1",
            "line 4, column 1: `ballot` cannot make anything from (i32): it takes (bool) and gives an i64",
        ),
        ("%x = resource($c) 0", "line 4, column 15: $c is not declared as a resource"),
        ("break ^out", "line 4, column 7: ^out labels no region around this break"),
        ("call(@nobody)", "line 4, column 1: @nobody is not defined"),
    ];
    let cases = whole.map(|(text, error)| (text.to_owned(), error));
    for (text, expected) in cases.into_iter().chain(bodies.map(|(body, error)| (source(body), error))) {
        assert_eq!(parse(&text).map(drop).expect_err(&text).to_string(), expected);
    }
}

#[test]
fn damaged_text_is_refused_or_reads_back() {
    let mut state = 7u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut accepted = 0;
    for round in 0..6000 {
        let marks: &[char] = [&['\n'][..], &[' ', '\n'], &[' ', '(', ',', ':', '%', '"', '\\']][round % 3];
        let mut pieces: Vec<&str> = SAMPLES[round % 2].split_inclusive(marks).collect();
        let (place, other) = (below(pieces.len()), below(pieces.len()));
        match below(5) {
            0 => _ = pieces.remove(place),
            1 => pieces.swap(place, other),
            2 => pieces[place] = pieces[other],
            3 => pieces.insert(place, ["\u{e9}", "4294967296", "-", "}", "\0", "phi "][below(6)]),
            _ => pieces.truncate(place),
        }
        let text = pieces.concat();
        match parse(&text) {
            Ok(module) => {
                accepted += 1;
                assert_eq!(reprinted(&print(&module)), print(&module));
            }
            Err(error) => assert!(error.line <= text.lines().count() + 1, "{error}"),
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn the_manual_has_valid_examples_and_names_all_arithmetic() {
    let examples: Vec<&str> = MANUAL.split("```").skip(1).step_by(2).filter(|it| it.contains("gcnc-ir 1")).collect();
    assert!(examples.len() >= 3);
    examples.into_iter().for_each(|example| _ = reprinted(example));
    for alu in Alu::ALL {
        assert!(MANUAL.contains(&format!("`{}`", alu.name())), "the manual lacks {}", alu.name());
    }
}
