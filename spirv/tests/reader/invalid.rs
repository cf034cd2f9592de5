//! Modules that must be refused, and damaged ones.

use crate::{assemble, compute, read, read_with, shader, words};
use gcnc_ir::{Builder, Module, text, verify};
use gcnc_oracle::Random;
use gcnc_spirv::{Error, ReadOptions, Reader};

fn refusal(bytes: &[u8]) -> Error {
    read_with(bytes, &ReadOptions::default()).expect_err("the module was accepted")
}

#[test]
fn an_error_names_the_instruction_and_the_cause() {
    let recursive =
        "%again = Function %void 0 %action; %start = Label; %c = FunctionCall %void %again; Return; FunctionEnd";
    let is_low = "%c = ULessThan %bool %i #3";
    for (declarations, body, opcode, cause) in [
        ("", "%x = IAdd %u %i %missing", "IAdd", "is not defined here"),
        ("", "%x = IAdd %u %i %u", "IAdd", "is not a value"),
        ("", "%x = IAdd %u %i", "IAdd", "too few operands"),
        ("", "%x = IAdd %u %i #1.0", "IAdd", "OpIAdd cannot make its result (32-bit integer) from %"),
        ("", "%x = ExtInst %f2 %glsl FMin %ids %ids", "ExtInst", "has 3 components, not 2"),
        (
            "",
            "%x = ExtInst %u3 %glsl FMin %ids %ids",
            "ExtInst",
            "FMin cannot make its result (vector of 3 32-bit integers)",
        ),
        (
            "%d = TypeFloat 64",
            "%w = ConvertUToF %d %i; %x = ExtInst %d %glsl Atan %w",
            "ExtInst",
            "Atan takes 16- or 32-bit floats",
        ),
        (
            "%d = TypeFloat 64",
            "%w = ConvertUToF %d %i; %x = ExtInst %d %glsl Log2 %w",
            "ExtInst",
            "Log2 takes 16- or 32-bit floats",
        ),
        ("", "%x = IAdd %f %i %i", "IAdd", "the result type does not fit"),
        ("", "%i = IAdd %u #1 #1", "IAdd", "is defined twice"),
        ("", "%x = CompositeExtract %u %ids 3", "CompositeExtract", "no element 3"),
        ("", "%x = AccessChain %word %input #1 %i", "AccessChain", "no member 1"),
        ("", "Store %id %ids", "Store", "does not point into a buffer"),
        ("", "Kill; %on = Label", "Kill", "a compute shader cannot do this"),
        (recursive, "%x = FunctionCall %void %again", "FunctionCall", "is recursive"),
        ("", "Branch %a; %a = Label; Branch %a; %b = Label", "Branch", "is not structured"),
        (
            "",
            &format!("{is_low}; BranchConditional %c %a %b; %a = Label; Branch %b; %b = Label"),
            "Return",
            "is not structured",
        ),
        ("", "Branch %a; %a = Label; %x = Phi %u #1 %a", "Phi", "no value for"),
        ("", "%a = Label", "Label", "has no end"),
        (
            "%n = SpecConstant %u 0; %length = SpecConstantOp %u UDiv #8 %n; %row = TypeArray %u %length",
            "%x = Undef %row; %y = CompositeExtract %u %x 0",
            "TypeArray",
            "division by zero",
        ),
        ("", "EmitVertex", "EmitVertex", "a compute shader cannot do this"),
        (
            "%set = ExtInstImport \"OpenCL.std\"",
            "%x = ExtInst %u %set 1",
            "ExtInst",
            "not supported: the instruction set \"OpenCL.std\"",
        ),
        ("ExecutionMode %main PixelInterlockOrderedEXT", "", "ExecutionMode", "not supported: the execution mode"),
        (
            "%big = TypeArray %u #70000; %p = TypePointer Function %big",
            "%x = Variable %p Function; %y = Load %big %x",
            "Variable",
            "limit of 65536 scalars",
        ),
        (
            "%big = TypeArray %u #70000; %p = TypePointer Workgroup %big; %x = Variable %p Workgroup",
            "%y = Load %big %x",
            "Variable",
            "bytes of shared memory",
        ),
    ] {
        let bytes = assemble(&compute(declarations, &format!("{body}; %result = CopyObject %u %i")));
        let error = refusal(&bytes);
        let message = error.to_string();
        assert!(
            message.starts_with(&format!("word {} (Op{opcode}): ", error.offset)) && message.contains(cause),
            "{body}: {message}"
        );
        assert_eq!(Some(words(&bytes)[error.offset] as u16), error.opcode);
    }
}

#[test]
fn a_feature_is_refused_only_where_it_is_used() {
    let declarations = "%scene = TypeAccelerationStructureKHR; %p = TypePointer UniformConstant %scene; %v = Variable %p UniformConstant";
    read(&shader("Vertex", "", declarations, ""));
    let error = refusal(&assemble(&shader("Vertex", "", declarations, "%x = Load %scene %v")));
    assert!(error.to_string().ends_with("not supported: OpTypeAccelerationStructureKHR"), "{error}");
}

#[test]
fn a_bad_header_is_named() {
    for (word, value, message) in [
        (0, 0, "invalid SPIR-V: it does not start with the magic number"),
        (1, 0x0001_0700, "not supported: SPIR-V 1.7"),
        (3, u32::MAX, "past the limit of 4194303 ids (the bound in word 3)"),
        (3, 2, "is past the id bound"),
    ] {
        let mut bytes = assemble(&shader("Vertex", "", "", ""));
        bytes[4 * word..][..4].copy_from_slice(&value.to_le_bytes());
        assert!(refusal(&bytes).to_string().ends_with(message), "{}", refusal(&bytes));
    }
}

#[test]
fn inlining_stops_at_its_limit() {
    let level = |n: u32| {
        format!(
            "%g{n} = Function %void 0 %action; %l{n} = Label; %a{n} = FunctionCall %void %g{0}; %b{n} = FunctionCall %void %g{0}
             Return; FunctionEnd;",
            n + 1
        )
    };
    let functions =
        (0..60).map(level).collect::<String>() + "%g60 = Function %void 0 %action; %l = Label; Return; FunctionEnd";
    let error = refusal(&assemble(&shader("Vertex", "", &functions, "%x = FunctionCall %void %g0")));
    assert!(error.to_string().ends_with("instructions and scalars, after inlining"), "{error}");
}

fn sample() -> Vec<u8> {
    let declarations = "%row = TypeArray %f2 #3; %p = TypePointer Function %row; %q = TypePointer Function %f2
        %signature = TypeFunction %f %p; %size = Function %f 0 %signature; %list = FunctionParameter %p; %start = Label
        %at = AccessChain %q %list #1; %point = Load %f2 %at; %length = ExtInst %f %glsl Length %point; ReturnValue %length; FunctionEnd";
    let body = "%v = Variable %p Function; Branch %loop; %loop = Label; %n = Phi %u #0 %entry %next %again
        %more = ULessThan %bool %n %i; LoopMerge %done %again 0; BranchConditional %more %work %done
        %work = Label; SelectionMerge %on 0; Switch %n %on 1 %a 2 %b
        %a = Label; %x = ConvertUToF %f %n; %pair = CompositeConstruct %f2 %x %x; %slot = AccessChain %q %v %n; Store %slot %pair; Branch %b
        %b = Label; %count = AccessChain %word %output #0 #0; %old = AtomicIAdd %u %count #1 #0 %n; Branch %on
        %on = Label; Branch %again; %again = Label; %next = IAdd %u %n #1; Branch %loop
        %done = Label; %y = FunctionCall %f %size %v; %result = Bitcast %u %y";
    assemble(&compute(declarations, body))
}

#[test]
fn every_cut_file_is_refused() {
    let bytes = sample();
    (0..bytes.len()).for_each(|length| drop(refusal(&bytes[..length])));
    let (words, mut offset) = (words(&bytes), 5);
    while let Some(&first) = words.get(offset) {
        let length = first as usize >> 16;
        if length > 1 {
            let error = refusal(&bytes[..4 * (offset + length - 1)]);
            assert_eq!((error.offset, error.opcode), (offset, Some(first as u16)), "{error}");
        }
        offset += length;
    }
}

#[test]
fn damage_gives_an_error_or_sound_ir_and_leaves_no_trace() {
    let (whole, options) = (sample(), ReadOptions::default());
    let (mut reader, mut builder, mut module) = (Reader::default(), Builder::default(), Module::default());
    let (mut random, mut refused) = (Random::new(1), 0);
    for _ in 0..5000 {
        let mut damaged = words(&whole);
        let position = random.bits() as usize % damaged.len();
        damaged[position] = match random.bits() % 3 {
            0 => damaged[position] ^ 1 << (random.bits() % 20),
            1 => damaged[position] & !0xFFFF | (random.bits() % 400) as u32,
            _ => random.bits() as u32 % damaged[3],
        };
        let bytes: Vec<u8> = damaged.into_iter().flat_map(u32::to_le_bytes).collect();
        match reader.read(&bytes, &options, &mut builder, &mut module) {
            Ok(()) => verify(&module).unwrap(),
            Err(error) => {
                // The builder quotes the IR's operations.
                assert!(!error.to_string().contains('`'), "{error}");
                refused += 1;
            }
        }
    }
    assert!((2500..5000).contains(&refused), "{refused} were refused");
    reader.read(&whole, &options, &mut builder, &mut module).unwrap();
    assert_eq!(text::print(&module), text::print(&read_with(&whole, &options).unwrap()));
}
