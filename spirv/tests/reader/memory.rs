//! Variables, layouts and pointers.

use crate::{check, compute, read, shader, words};
use gcnc_ir::{AccessFlags, Module, Op};
use gcnc_oracle::world::BUFFERS;

fn input(buffer: usize, word: u32) -> u32 {
    words(&BUFFERS[buffer])[word as usize]
}

fn has(module: &Module, is_wanted: impl Fn(Op) -> bool) -> bool {
    let function = module.entry();
    function.instructions().any(|value| is_wanted(function.op(value)))
}

const GRID: &str = "%row = TypeArray %u2 #2; %grid = TypeArray %row #2; %local_grid = TypePointer Function %grid
    %a = ConstantComposite %u2 #10 #11; %b = ConstantComposite %u2 #12 #13; %c = ConstantComposite %u2 #14 #15
    %ab = ConstantComposite %row %a %b; %ca = ConstantComposite %row %c %a; %start = ConstantComposite %grid %ab %ca";

const GRID_ELEMENT: &str =
    "%x = BitFieldUExtract %u %i #2 #1; %y = BitFieldUExtract %u %i #1 #1; %z = BitwiseAnd %u %i #1
    %element = AccessChain %local %v %x %y %z; %result = Load %u %element";

#[test]
fn a_variable_that_holds_one_constant_is_a_table() {
    let body = format!("%v = Variable %local_grid Function; Store %v %start; {GRID_ELEMENT}");
    check(GRID, &body, |i| [10, 11, 12, 13, 14, 15, 10, 11][i as usize % 8]);
    assert_eq!(read(&compute(GRID, &body)).table_words, [10, 11, 12, 13, 14, 15, 10, 11]);
}

#[test]
fn a_variable_that_is_written_again_is_an_array() {
    let body = format!(
        "%v = Variable %local_grid Function %start; %one = AccessChain %local %v #1 #0 #1; Store %one %i; {GRID_ELEMENT}"
    );
    check(GRID, &body, |i| [10, 11, 12, 13, 14, i, 10, 11][i as usize % 8]);
}

#[test]
fn indexing_in_a_callee_makes_the_argument_an_array() {
    let function = format!(
        "{GRID}; %signature = TypeFunction %u %local_grid %u; %pick = Function %u 0 %signature
         %whole = FunctionParameter %local_grid; %n = FunctionParameter %u; %begin = Label
         %part = AccessChain %local %whole %n #0 #0; %picked = Load %u %part; ReturnValue %picked; FunctionEnd"
    );
    let body =
        "%v = Variable %local_grid Function %start; %z = BitwiseAnd %u %i #1; %result = FunctionCall %u %pick %v %z";
    check(&function, body, |i| [10, 14][i as usize % 2]);
    assert!(has(&read(&compute(&function, body)), |op| matches!(op, Op::LoadElement(_))));
}

#[test]
fn a_vector_is_indexed_with_selects() {
    let declarations = "%local_u3 = TypePointer Function %u3; %start = ConstantComposite %u3 #7 #8 #9";
    let body = "%v = Variable %local_u3 Function %start; %x = UMod %u %i #3; %y = BitwiseAnd %u %i #1
        %written = AccessChain %local %v %x; Store %written %i; %read = AccessChain %local %v %y; %result = Load %u %read";
    check(declarations, body, |i| if i % 3 == i % 2 { i } else { 7 + i % 2 });
}

#[test]
fn matrices_follow_their_members_decorations() {
    for (order, column_words, row_words) in [("ColMajor", 4, 1), ("RowMajor", 1, 4)] {
        let declarations = format!(
            "%matrix = TypeMatrix %f3 2; %pair = TypeArray %matrix #2; Decorate %pair ArrayStride 48
             %uniforms = TypeStruct %pair; Decorate %uniforms Block; MemberDecorate %uniforms 0 Offset 32
             MemberDecorate %uniforms 0 MatrixStride 16; MemberDecorate %uniforms 0 {order}
             %p = TypePointer Uniform %uniforms; %column = TypePointer Uniform %f3; %m = Variable %p Uniform; Decorate %m Binding 0"
        );
        let body = "%x = BitwiseAnd %u %i #1; %at = AccessChain %column %m #0 #1 %x; %vector = Load %f3 %at
            %bits = Bitcast %u3 %vector; %result = CompositeExtract %u %bits 2";
        check(&declarations, body, |i| input(0, 8 + 12 + i % 2 * column_words + 2 * row_words));
    }
}

#[test]
fn lanes_may_name_different_buffers() {
    let declarations = "%two = TypeArray %block #2; %p = TypePointer StorageBuffer %two
        %pair = Variable %p StorageBuffer; Decorate %pair Binding 2; Decorate %at NonUniform";
    let body = "%x = BitwiseAnd %u %i #1; %at = AccessChain %word %pair %x #0 %i; %result = Load %u %at";
    check(declarations, body, |i| input(2 + i as usize % 2, i));
}

#[test]
fn a_variable_pointer_is_chosen_and_moved_back() {
    let declarations = "%two = TypeArray %block #2; %p = TypePointer StorageBuffer %two
        %pair = Variable %p StorageBuffer; Decorate %pair Binding 2";
    let body = "%first = AccessChain %word %input #0 #40; %second = AccessChain %word %pair #1 #0 #50
        %is_low = ULessThan %bool %i #5; %chosen = Select %word %is_low %first %second
        %back = SNegate %u %i; %at = PtrAccessChain %word %chosen %back; %result = Load %u %at";
    check(declarations, body, |i| if i < 5 { input(1, 40 - i) } else { input(3, 50 - i) });
}

#[test]
fn a_variable_pointer_may_be_into_a_non_uniform_buffer() {
    let declarations = "%two = TypeArray %block #2; %p = TypePointer StorageBuffer %two
        %pair = Variable %p StorageBuffer; Decorate %pair Binding 2; Decorate %second NonUniform";
    let body = "%odd = BitwiseAnd %u %i #1; %first = AccessChain %word %input #0 #40
        %second = AccessChain %word %pair %odd #0 #50
        %is_low = ULessThan %bool %i #5; %chosen = Select %word %is_low %first %second; %result = Load %u %chosen";
    check(declarations, body, |i| if i < 5 { input(1, 40) } else { input(2 + i as usize % 2, 50) });
}

#[test]
fn pointers_are_compared_and_subtracted() {
    let body = "%fixed = AccessChain %word %input #0 #3; %moving = AccessChain %word %input #0 %i
        %same = PtrEqual %bool %fixed %moving; %distance = PtrDiff %u %moving %fixed; %result = Select %u %same #77 %distance";
    check("", body, |i| if i == 3 { 77 } else { i.wrapping_sub(3) });
}

#[test]
fn a_linked_list_is_followed_through_physical_pointers() {
    let declarations = "TypeForwardPointer %link PhysicalStorageBuffer; %node = TypeStruct %u %link
        MemberDecorate %node 0 Offset 0; MemberDecorate %node 1 Offset 8; %link = TypePointer PhysicalStorageBuffer %node
        %to_link = TypePointer PhysicalStorageBuffer %link; %to_u = TypePointer PhysicalStorageBuffer %u";
    let body = "%address = UConvert %u64 %i; %head = ConvertUToPtr %link %address; %at = AccessChain %to_link %head #1
        %next = Load %link %at 2 8; %payload = AccessChain %to_u %next #0; %result = Load %u %payload 2 4";
    let module = read(&compute(declarations, body));
    let function = module.entry();
    let loads: Vec<_> = function.instructions().filter(|&value| matches!(function.op(value), Op::Load(_))).collect();
    assert!(matches!(function.op(loads[0]), Op::Load(access) if access.offset == 8));
    assert_eq!(function.operand(loads[1], 0), loads[0]);
}

#[test]
fn shared_memory_starts_as_zeros_if_asked() {
    let declarations = "%many = TypeArray %u #40; %p = TypePointer Workgroup %many; %one = TypePointer Workgroup %u
        %null = ConstantNull %many; %shared = Variable %p Workgroup %null";
    check(declarations, "%at = AccessChain %one %shared %i; %zero = Load %u %at; %result = IAdd %u %zero %i", |i| i);
}

#[test]
fn only_memory_that_nothing_can_change_is_read_only() {
    for (decorations, flags) in [
        ("", AccessFlags::empty()),
        ("NonWritable", AccessFlags::READ_ONLY),
        ("NonWritable Aliased", AccessFlags::empty()),
        ("NonWritable Coherent", AccessFlags::COHERENT),
        ("NonWritable Volatile", AccessFlags::COHERENT | AccessFlags::VOLATILE),
    ] {
        let decorations: String =
            decorations.split_whitespace().map(|name| format!("Decorate %input {name};")).collect();
        let module = read(&compute(&decorations, "%at = AccessChain %word %input #0 %i; %result = Load %u %at"));
        assert!(has(&module, |op| matches!(op, Op::Load(access) if access.flags == flags)), "{decorations}");
    }
}

/// The flags of the one load from a buffer or an address.
fn flags_of_load(declarations: &str, body: &str) -> AccessFlags {
    let module = read(&compute(declarations, body));
    let flags = |op| if let Op::Load(access) = op { Some(access.flags) } else { None };
    module.entry().all_ops().find_map(flags).unwrap()
}

#[test]
fn a_stored_pointer_stays_aliased() {
    let declarations = "%fixed = TypeStruct %u; Decorate %fixed Block; MemberDecorate %fixed 0 Offset 0
        MemberDecorate %fixed 0 NonWritable; %p = TypePointer StorageBuffer %fixed; %holder = TypePointer Function %p
        %view = Variable %p StorageBuffer; Decorate %view Binding 1";
    let body = "%v = Variable %holder Function; Store %v %view; %same = Load %p %v
        %at = AccessChain %word %same #0; %result = Load %u %at";
    assert_eq!(flags_of_load(declarations, body), AccessFlags::READ_ONLY);
    assert_eq!(flags_of_load(&format!("{declarations}; Decorate %view Aliased"), body), AccessFlags::empty());
}

#[test]
fn a_parameter_may_make_a_pointer_coherent() {
    let declarations = "Decorate %p Coherent; %signature = TypeFunction %u %word; %get = Function %u 0 %signature
        %p = FunctionParameter %word; %start = Label; %got = Load %u %p; ReturnValue %got; FunctionEnd";
    let body = "%at = AccessChain %word %input #0 %i; %result = FunctionCall %u %get %at";
    assert_eq!(flags_of_load(declarations, body), AccessFlags::COHERENT);
}

#[test]
fn a_chosen_physical_pointer_stays_coherent() {
    let declarations = "%pair = TypeStruct %u %u; MemberDecorate %pair 0 Offset 0; MemberDecorate %pair 1 Offset 4
        MemberDecorate %pair 1 Coherent; %p = TypePointer PhysicalStorageBuffer %pair
        %to_u = TypePointer PhysicalStorageBuffer %u";
    let body = "%address = UConvert %u64 %i; %both = ConvertUToPtr %p %address; %is_low = ULessThan %bool %i #5
        %a = AccessChain %to_u %both #0; %b = AccessChain %to_u %both #1
        %chosen = Select %to_u %is_low %a %b; %result = Load %u %chosen 2 4";
    assert_eq!(flags_of_load(declarations, body), AccessFlags::COHERENT);
}

#[test]
fn a_null_pointer_in_a_null_composite_is_not_the_start_of_shared_memory() {
    let declarations = "%p = TypePointer Workgroup %u; %pair = TypeArray %p #2; %nulls = ConstantNull %pair
        %null = ConstantNull %p; %first = Variable %p Workgroup";
    let body =
        "%q = CompositeExtract %p %nulls 1; %is_null = PtrEqual %bool %q %null; %is_first = PtrEqual %bool %q %first
        %a = Select %u %is_null #2 #0; %b = Select %u %is_first #1 #0; %result = IAdd %u %a %b";
    check(declarations, body, |_| 2);
}

#[test]
fn a_variable_pointer_has_the_layout_of_shared_blocks_before_any_is_used() {
    let declarations = "Capability 4428
        %s = TypeStruct %u %u; Decorate %s Block; MemberDecorate %s 0 Offset 0; MemberDecorate %s 1 Offset 16
        %p = TypePointer Workgroup %s; %to_u = TypePointer Workgroup %u; %shared = Variable %p Workgroup
        %null = ConstantNull %p";
    let module = read(&shader(
        "GLCompute",
        "%shared",
        &format!("ExecutionMode %main LocalSize 1 1 1; {declarations}"),
        "%at = AccessChain %to_u %null #1; Store %at #7",
    ));
    assert!(has(&module, |op| matches!(op, Op::Store(access) if access.offset % 32 == 16)));
}

#[test]
fn the_length_of_an_array_follows_from_its_buffer() {
    check("", "%result = ArrayLength %u %input 0", |_| BUFFERS[1].len() as u32 / 4);
}

#[test]
fn shared_blocks_overlap_only_with_the_capability() {
    let declarations = "%row = TypeArray %u #32; Decorate %row ArrayStride 4; %tile = TypeStruct %row; Decorate %tile Block
        MemberDecorate %tile 0 Offset 0; %p = TypePointer Workgroup %tile; %one = TypePointer Workgroup %u
        %a = Variable %p Workgroup; %b = Variable %p Workgroup; %q = TypePointer Workgroup %row; %c = Variable %q Workgroup";
    let body = |other: &str| {
        format!(
            "%x = AccessChain %one %a #0 %i; %y = AccessChain %one {other} %i; Store %x %i; Store %y #99; %result = Load %u %x"
        )
    };
    check(declarations, &body("%b #0"), |i| i);
    check(declarations, &body("%c"), |i| i);
    let capability = spirv::Capability::WorkgroupMemoryExplicitLayoutKHR as u32;
    check(&format!("Capability {capability}; {declarations}"), &body("%b #0"), |_| 99);
}

#[test]
fn a_replicated_composite_repeats_its_operand() {
    let declarations = "%n = SpecConstant %u 5; %rows = TypeArray %u3 #4; %twins = TypeStruct %rows %rows
        %row = SpecConstantCompositeReplicateEXT %u3 %n; %all = SpecConstantCompositeReplicateEXT %rows %row
        %five = SpecConstantOp %u CompositeExtract %all 3 2; %sevens = ConstantCompositeReplicateEXT %u2 #7";
    let body = "%some = CompositeConstructReplicateEXT %rows %ids; %both = CompositeConstructReplicateEXT %twins %some
        %x = CompositeExtract %u %both 1 2 0; %seven = CompositeExtract %u %sevens 1
        %product = IMul %u %x %five; %result = IAdd %u %product %seven";
    check(declarations, body, |i| 5 * i + 7);
}

#[test]
fn a_listed_shared_block_is_cleared_even_if_only_another_reads_it() {
    let capability = spirv::Capability::WorkgroupMemoryExplicitLayoutKHR as u32;
    let declarations = format!(
        "Capability {capability}; ExecutionMode %main LocalSize 1 1 1; %tile = TypeStruct %u; Decorate %tile Block
         MemberDecorate %tile 0 Offset 0; %p = TypePointer Workgroup %tile; %null = ConstantNull %tile
         %read = Variable %p Workgroup; %cleared = Variable %p Workgroup %null"
    );
    let clears = |interface| {
        let module = read(&shader("GLCompute", interface, &declarations, "%x = Load %tile %read"));
        module.entry().all_ops().any(|op| matches!(op, Op::Store(_)))
    };
    assert!(clears("%read %cleared"));
    assert!(!clears("%read"));
}
