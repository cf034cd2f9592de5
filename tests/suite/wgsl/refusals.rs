//! WGSL that is refused, and WGSL at the limits.

use super::DATA;
use crate::command::Folder;

#[track_caller]
fn refuses(shader: &str, message: &str) {
    let folder = Folder::new();
    folder.write("a.wgsl", shader);
    folder.refuses("compile a.wgsl", &format!("a.wgsl: {message}"));
}

fn kernel(declarations: &str, body: &str) -> String {
    format!("{DATA} {declarations} @compute @workgroup_size(1) fn main() {{ {body} }}")
}

/// `count` copies of `link`, in which `$0` is the copy's number and `$1` the next.
fn chain(count: usize, link: &str) -> String {
    (0..count).map(|number| link.replace("$0", &number.to_string()).replace("$1", &(number + 1).to_string())).collect()
}

#[test]
fn an_external_texture_is_refused_by_name() {
    let shader = kernel("@group(0) @binding(1)\nvar video: texture_external;", "data[0] = textureDimensions(video).x;");
    refuses(&shader, "line 2, column 1: not supported: texture_external");
}

#[test]
fn an_error_is_placed_in_the_text_as_it_was_written() {
    let line = "const a = vec3(vec2f(), 1); const b = absent;";
    refuses(&format!("enable\nsubgroups;\n{line}"), &format!("line 3, column {}: ", line.find("absent").unwrap() + 1));
    refuses("fn f() { let a = 0;\na = 1; }", "line 2, column 1: invalid left-hand side");
    refuses("const a = bitcast<u32>(-5000000000 + 1);", "line 1, column 24: the concrete type `u32` cannot represent");
}

#[test]
fn what_would_exhaust_the_stack_or_the_memory_is_refused() {
    let hidden = format!("_ = \"/*\"; data[0] = data[1]{}; // */", "+1".repeat(400_000));
    refuses(&kernel("", &hidden), "line 1: the expression is past the limit of 4096 operators");
    let nested = "line 1: the type is past the limit of 1024 levels";
    refuses(&kernel(&(chain(20_000, "alias t$0 = array<t$1, 1>;") + "alias t20000 = u32;"), ""), nested);
    refuses(&kernel(&(chain(20_000, "struct t$1 { a: t$0 }") + "alias t0 = u32;"), ""), nested);
    refuses(&kernel("", &("let a0 = 1;".to_owned() + &chain(20_000, "let a$1 = array(a$0);"))), nested);
    let doubled = "const a0 = 1;".to_owned() + &chain(28, "const a$1 = array(a$0, a$0);");
    refuses(&kernel(&doubled, "let a = a28[0];"), "line 1: the uses of constants are past the limit");
}

#[test]
fn the_longest_chain_of_branches_fits_the_stack() {
    let branches = |count| kernel("", &format!("let c = data[0] == 0; {}{{}}", "if c {} else ".repeat(count)));
    // naga gets through it, and the reader then finds it too deep.
    refuses(&branches(8192), "word ");
    refuses(&branches(8193), "the input is past the limit of 8192 uses of `else`");
}

#[test]
fn long_chains_within_the_limits_compile() {
    let folder = Folder::new();
    let branches = chain(300, "if data[0] == $0 { data[1] = $1; } else ") + "{}";
    for shader in [
        kernel(&(chain(2000, "const a$0=a$1+1;") + "const a2000 = 0;"), "data[0] = a0;"),
        kernel(&(chain(1000, "alias t$0 = array<t$1, 1>;") + "alias t1000 = u32; var<private> a: t0;"), "let b = a;"),
        kernel(&format!("/* {} */", "else + ".repeat(10_000)), &branches),
    ] {
        folder.write("a.wgsl", shader);
        folder.ok("compile a.wgsl");
    }
}
