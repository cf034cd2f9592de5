//! A resource that is used as one of another kind is refused.

use gcnc::{Compiler, Error, ErrorKind, Options};

/// Compiles `operation` on `%it`, a handle of the resource at binding 1, directly and through a select.
fn compile(kind: &str, operation: &str) -> [Result<(), Error>; 2] {
    ["resource($r) 0", "select %c, %first, %second"].map(|handle| {
        let text = format!(
            "gcnc-ir 1
            resource $r = {kind}(binding 1, count 2)
            fn @main() {{
                %group = builtin(group_id, x)
                %c = ieq %group, 0
                %first = resource($r) 0
                %second = resource($r) 1
                %it = {handle}
                {operation}
            }}"
        );
        Compiler::new().compile(text.as_bytes(), &Options::new("gfx900".parse().unwrap())).map(drop)
    })
}

#[test]
fn an_operation_takes_only_its_kind_of_resource() {
    let (fetch, store) = (
        "%t = texture(fetch, buffer) %it, 0\n %x: i32 = extract(0) %t\n store 64:i64, 0, %x",
        "texture(store, buffer, storage) %it, 0, 1, 2, 3, 4",
    );
    let size = "%t = texture(size, 3d) %it, 0\n %x: i32 = extract(2) %t\n store 64:i64, 0, %x";
    for (right, wrong, operation, cause) in [
        ("uniform_texel_buffer", "storage_buffer", fetch, "used as a texel buffer"),
        ("storage_buffer", "storage_texel_buffer", "store %it, 0, 1", "used as a plain buffer"),
        ("storage_buffer", "uniform_buffer", "store %it, 0, 1", "a uniform buffer is written"),
        ("storage_texel_buffer", "uniform_texel_buffer", store, "can only be read"),
        ("sampled_image", "storage_image", size, "`storage` flag"),
    ] {
        compile(right, operation).into_iter().for_each(|result| result.expect(operation));
        for error in compile(wrong, operation).map(|result| result.expect_err(operation)) {
            let message = error.to_string();
            assert_eq!(error.kind(), ErrorKind::Invalid, "{message}");
            assert!(message.contains("set 0, binding 1") && message.contains(cause), "{message}");
        }
    }
}
