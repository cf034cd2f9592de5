//! Tests of the reader. Shaders are written in a terse assembly, and run in the reference interpreter.

mod assemble;
mod control;
mod interface;
mod invalid;
mod math;
mod memory;
mod stages;
mod subgroups;
mod unused;

use assemble::assemble;
use gcnc_ir::{Builder, Module, text, verify};
use gcnc_spirv::{Error, ReadOptions, Reader};

/// How many invocations [`compute`] has in a group.
const INVOCATIONS: u32 = 16;

/// The types that every test shader has.
const TYPES: &str = "
    %glsl = ExtInstImport \"GLSL.std.450\"
    %void = TypeVoid; %bool = TypeBool; %u = TypeInt 32 0; %f = TypeFloat 32; %u64 = TypeInt 64 0
    %u2 = TypeVector %u 2; %u3 = TypeVector %u 3; %f2 = TypeVector %f 2; %f3 = TypeVector %f 3; %f4 = TypeVector %f 4
    %action = TypeFunction %void; %local = TypePointer Function %u; %true = ConstantTrue %bool";

/// A shader of `stage`. `body` continues the first block of `main`, which is `%entry`.
fn shader(stage: &str, interface: &str, declarations: &str, body: &str) -> String {
    format!(
        "MemoryModel 0 1; EntryPoint {stage} %main \"main\" {interface}; {TYPES}; {declarations}
         %main = Function %void 0 %action; %entry = Label; {body}; Return; FunctionEnd"
    )
}

/// A compute shader in which `body` makes `%result` from the invocation's index `%i`. `%input` is a buffer of words.
fn compute(declarations: &str, body: &str) -> String {
    let buffers = format!(
        "ExecutionMode %main LocalSize {INVOCATIONS} 1 1
         %words = TypeRuntimeArray %u; Decorate %words ArrayStride 4
         %block = TypeStruct %words; Decorate %block Block; MemberDecorate %block 0 Offset 0
         %buffer = TypePointer StorageBuffer %block; %word = TypePointer StorageBuffer %u; Decorate %word ArrayStride 4
         %input = Variable %buffer StorageBuffer; Decorate %input Binding 1
         %output = Variable %buffer StorageBuffer; Decorate %output Binding 3
         %in_u3 = TypePointer Input %u3; %id = Variable %in_u3 Input; Decorate %id BuiltIn GlobalInvocationId
         {declarations}"
    );
    let body = format!(
        "%ids = Load %u3 %id; %i = CompositeExtract %u %ids 0; {body}
         %own = AccessChain %word %output #0 %i; Store %own %result"
    );
    shader("GLCompute", "%id", &buffers, &body)
}

fn read_with(bytes: &[u8], options: &ReadOptions) -> Result<Module, Error> {
    let mut module = Module::default();
    Reader::default().read(bytes, options, &mut Builder::default(), &mut module)?;
    verify(&module).unwrap();
    Ok(module)
}

fn read(source: &str) -> Module {
    read_with(&assemble(source), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Runs a shader made by [`compute`], and checks each invocation's result.
#[track_caller]
fn check(declarations: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let module = read(&compute(declarations, body));
    let outcome = gcnc_oracle::interpret(&module).unwrap_or_else(|error| panic!("{error}\n{}", text::print(&module)));
    let expected: Vec<u32> = (0..gcnc_oracle::world::GROUPS * INVOCATIONS).map(expected).collect();
    assert_eq!(words(&outcome.buffers[0])[..expected.len()], expected, "{}", text::print(&module));
}
