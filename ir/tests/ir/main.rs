//! Tests of the IR. Those that need to run a program are in `oracle/`.

mod builder;
mod text;
mod uses;
mod verify;

use gcnc_ir::{Function, Module, Value};

/// A compute shader with a storage buffer `$b`, and this body.
fn source(body: &str) -> String {
    format!("gcnc-ir 1\nresource $b = storage_buffer(binding 0)\nfn @main() {{\n{body}\n}}\n")
}

fn module(body: &str) -> Module {
    gcnc_ir::text::parse(&source(body)).unwrap_or_else(|error| panic!("{error}"))
}

fn named<const N: usize>(function: &Function, names: [&str; N]) -> [Value; N] {
    names.map(|name| {
        (0..function.value_count()).map(Value::new).find(|&it| function.value_name(it) == Some(name)).expect(name)
    })
}
