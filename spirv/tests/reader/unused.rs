//! What the entry point does not use never refuses a module.

use crate::{assemble, check, compute, read, read_with, shader, words};
use gcnc_spirv::ReadOptions;

const LARGE: &str = "%many = TypeArray %u #70000; %zeros = ConstantNull %many";

#[test]
fn a_declaration_is_refused_only_if_it_is_used() {
    let used = "%y = CopyObject %t %x; %z = CopyLogical %t %y";
    for (declarations, start, usage, cause) in [
        ("%t = TypeStruct %many; %x = ConstantComposite %t %zeros", "", used, "limit of 65536 scalars"),
        ("%t = TypeArray %u #70001; %x = ConstantCompositeReplicateEXT %t #1", "", used, "limit of 65536 scalars"),
        ("%t = TypeUntypedPointerKHR StorageBuffer; %x = Undef %t", "", used, "OpTypeUntypedPointerKHR"),
        (
            "%t = TypeUntypedPointerKHR StorageBuffer; %x = UntypedVariableKHR %t StorageBuffer",
            "",
            used,
            "OpUntypedVariableKHR",
        ),
        ("%t = TypeSampler; %x = ConstantSampler %t 0 0 0", "", used, "OpConstantSampler"),
        ("%t = TypeRayQueryKHR", "%x = Undef %t", used, "OpTypeRayQueryKHR"),
        ("%t = TypePointer Input %u", "%x = Undef %t", "%y = Load %u %x", "logical pointer"),
        (
            "%t = TypeRayQueryKHR; %p = TypePointer Function %t",
            "%x = Variable %p Function",
            "%y = Load %t %x",
            "OpTypeRayQueryKHR",
        ),
        (
            "%p = TypePointer Function %many",
            "%x = Variable %p Function %zeros",
            "%y = Load %many %x",
            "limit of 65536 scalars",
        ),
        (
            "%p = TypePointer Private %many; %x = Variable %p Private %zeros",
            "",
            "%y = Load %many %x",
            "limit of 65536 scalars",
        ),
        (
            "%p = TypePointer Workgroup %many; %x = Variable %p Workgroup %zeros",
            "",
            "%y = Load %many %x",
            "bytes of shared memory",
        ),
        (
            "%n = SpecConstant %u 0; %m = SpecConstantOp %u UDiv #8 %n; %t = TypeArray %u %m",
            "%x = Undef %t",
            used,
            "division by zero",
        ),
    ] {
        let declarations = format!("{LARGE}; {declarations}");
        check(&declarations, &format!("{start}; %result = IAdd %u %i #1"), |i| i + 1);
        let source = compute(&declarations, &format!("{start}; {usage}; %result = IAdd %u %i #1"));
        let error = read_with(&assemble(&source), &ReadOptions::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{declarations}: {error}");
    }
}

#[test]
fn an_undefined_pointer_and_a_variable_for_an_image_may_be_left_over() {
    let declarations = "%image = TypeImage %u 1 0 0 0 1 0; %p = TypePointer Function %image";
    check(declarations, "%spare = Variable %p Function; %nowhere = Undef %local; %result = IAdd %u %i #1", |i| i + 1);
}

#[test]
fn an_operation_with_an_undefined_sampler_is_never_made() {
    let declarations =
        "%image = TypeImage %f 1 0 0 0 1 0; %p = TypePointer UniformConstant %image; %sampler = TypeSampler
        %pair = TypeSampledImage %image; %picture = Variable %p UniformConstant; Decorate %picture Binding 5
        %nothing = Undef %sampler; %origin = ConstantNull %f2";
    let body = "%never = ULessThan %bool #999 %i; SelectionMerge %on 0; BranchConditional %never %rare %on
        %rare = Label; %loaded = Load %image %picture; %both = SampledImage %pair %loaded %nothing
        %texel = ImageSampleExplicitLod %f4 %both %origin 2 #0.0; %red = CompositeExtract %f %texel 0; %bits = Bitcast %u %red
        Branch %on; %on = Label; %result = Phi %u %bits %rare %i %entry";
    let text = gcnc_ir::text::print(&read(&compute(declarations, body)));
    assert!(!text.contains("texture"), "{text}");
    check(declarations, body, |i| i);
}

#[test]
fn an_input_that_is_only_listed_may_be_of_any_kind() {
    let declarations = "%three = TypeArray %f #3; %p = TypePointer Input %three; %x = Variable %p Input
        Decorate %x Location 0; Decorate %x PerVertexKHR";
    read(&shader("Fragment", "%x", declarations, ""));
    let source = shader("Fragment", "%x", declarations, "%y = Load %three %x");
    let error = read_with(&assemble(&source), &ReadOptions::default()).unwrap_err();
    assert!(error.to_string().ends_with("PerVertexKHR needs the capability FragmentBarycentricKHR"), "{error}");
}

#[test]
fn another_entry_point_may_hold_anything() {
    // Each `Nop` becomes an opcode that nothing has: a type, an instruction, and the end of a block.
    let other = "EntryPoint 9999 %other \"other\"; ExecutionMode %other 9999; Nop %strange; %p = TypePointer Private %strange
        %x = Variable %p Private; %many = TypeArray %u #9000; %q = TypePointer Workgroup %many; %zeros = ConstantNull %many
        %theirs = Variable %q Workgroup %zeros
        %other = Function %void 0 %action; %start = Label; %all = Load %many %theirs; Nop %all; Nop; FunctionEnd";
    let with_unknown_opcodes = |body: &str| {
        let (mut words, mut offset) = (words(&assemble(&compute(other, body))), 5);
        while let Some(first) = words.get_mut(offset) {
            *first |= if *first as u16 == 0 { 0xFFF0 } else { 0 };
            offset += *first as usize >> 16;
        }
        read_with(&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>(), &ReadOptions::default())
    };
    assert_eq!(with_unknown_opcodes("%result = IAdd %u %i #1").unwrap().shared_bytes, 0);
    for body in ["%result = Load %u %x", "%result = FunctionCall %void %other"] {
        let error = with_unknown_opcodes(body).unwrap_err();
        assert!(error.to_string().ends_with("not supported: the unknown opcode 65520"), "{error}");
    }
}

#[test]
fn an_unused_shared_variable_does_not_lead_to_padding_past_a_chip_s_limit() {
    let declarations = "%odd = TypeArray %u #3; %rest = TypeArray %u #8188; %one = TypePointer Workgroup %u
        %p = TypePointer Workgroup %odd; %q = TypePointer Workgroup %rest
        %a = Variable %p Workgroup; %b = Variable %q Workgroup; %c = Variable %one Workgroup; %unused = Variable %q Workgroup
        %spare = Variable %p Workgroup";
    let body = "%x = AccessChain %one %a #0; %y = AccessChain %one %b #0; Store %c %i; %result = IAdd %u %i #1";
    assert_eq!(read(&compute(declarations, body)).shared_bytes, 32768);
}

#[test]
fn a_block_may_have_a_member_that_cannot_be_read() {
    let declarations = "%brain = TypeFloat 16 0; %mixed = TypeStruct %brain %u; Decorate %mixed Block
        MemberDecorate %mixed 0 Offset 0; MemberDecorate %mixed 1 Offset 4; %p = TypePointer StorageBuffer %mixed
        %x = Variable %p StorageBuffer; Decorate %x Binding 1; %q = TypePointer StorageBuffer %brain";
    let body = "%named = AccessChain %word %x #1; %plain = AccessChain %word %input #0 #1
        %first = Load %u %named; %second = Load %u %plain; %result = ISub %u %first %second";
    check(declarations, body, |_| 0);
    let source = compute(declarations, &format!("%y = AccessChain %q %x #0; {body}"));
    let error = read_with(&assemble(&source), &ReadOptions::default()).unwrap_err();
    assert!(error.to_string().ends_with("floats that are not IEEE 754"), "{error}");
}
