//! The subgroup size that IR text assumes, and the one that it is compiled for.

use gcnc::{Error, ErrorKind, Options};

/// The object of a shader that stores the `%result` of `body`, for subgroups of 64.
fn compile(declaration: &str, body: &str) -> Result<Vec<u8>, Error> {
    let text = format!(
        "gcnc-ir 1
        workgroup_size 64
        {declaration}
        fn @main() {{
            %lane = builtin(lane_id)
            {body}
            store 64:i64, 0, %result
        }}"
    );
    gcnc::compile(text.as_bytes(), &Options::new("gfx900".parse().unwrap())).map(|shader| shader.object().to_vec())
}

#[test]
fn a_text_that_assumes_another_size_is_refused() {
    let body = "%result = iadd %lane, 1";
    let error = compile("subgroup_size 32", body).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options);
    assert!(error.to_string().contains("32 lanes"), "{error}");
    assert_eq!(compile("subgroup_size 48", body).unwrap_err().kind(), ErrorKind::Invalid);
    for declaration in ["subgroup_size 64", "subgroup_size any"] {
        assert_eq!(compile(declaration, body).unwrap(), compile("", body).unwrap());
    }
}

#[test]
fn a_cluster_of_64_is_the_whole_subgroup() {
    let reduce = |lanes: &str| compile("", &format!("%result = reduce(iadd, {lanes}) %lane")).unwrap();
    assert_eq!(reduce("cluster 64"), reduce("all"));
    assert_ne!(reduce("cluster 32"), reduce("all"));
}

#[test]
fn the_size_is_a_constant_before_loops_are_unrolled() {
    let doubling_up_to = |size: &str| {
        let body = format!(
            "%size = {size}
            loop ^l {{
                %step = phi 1, %next
                %sum = phi %lane, %more
                %is_done = ieq %step, %size
                break ^l if %is_done
                %more = imul %sum, %sum
                %next = shl %step, 1
            }}
            %result = phi %sum"
        );
        compile("subgroup_size any", &body).unwrap()
    };
    assert_eq!(doubling_up_to("builtin(subgroup_size)"), doubling_up_to("iadd 64, 0"));
}
