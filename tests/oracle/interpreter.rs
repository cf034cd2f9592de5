//! The interpreter against results worked out apart from it, and its refusal of each kind of undefined program.

use gcnc_ir::text;
use gcnc_oracle::{Undefined, interpret};

/// Runs `body` in groups of 4, and gives what the first group leaves in `%result`.
fn run(body: &str) -> Result<Vec<u32>, Undefined> {
    let source = format!(
        "gcnc-ir 1
        workgroup_size 4
        shared_bytes 16
        resource $in = storage_buffer(binding 1)
        resource $out = storage_buffer(binding 3)
        fn @main() {{
            %in = resource($in) 0
            %out = resource($out) 0
            %id = builtin(local_id, x)
            %group = builtin(group_id, x)
            %own = shl %id, 2
            %odd_bit = and %id, 1
            %odd = ieq %odd_bit, 1
            {body}
            %first = shl %group, 4
            %at = iadd %first, %own
            store %out, %at, %result
        }}"
    );
    let outcome = interpret(&text::parse(&source).unwrap())?;
    Ok(outcome.buffers[0][..16].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

#[test]
fn each_lane_leaves_a_loop_with_its_own_round() {
    let body = "loop ^l {
            %a = phi 1, %b
            %b = phi 1, %sum
            %round = phi 0, %next
            %done = ieq %round, %id
            break ^l if %done
            %sum = iadd %a, %b
            %next = iadd %round, 1
        }
        %result = phi %b";
    assert_eq!(run(body), Ok(vec![1, 2, 3, 5]));
}

#[test]
fn subgroup_operations_see_only_active_lanes() {
    let body = "if %odd {
            %mask = ballot true
            %bits = low %mask
        } else {
            %five = iadd %id, 5
            %scan = reduce(iadd, inclusive) %five
        }
        %result = phi %bits, %scan";
    assert_eq!(run(body), Ok(vec![5, 0b1010, 12, 0b1010]));
}

#[test]
fn a_barrier_orders_shared_memory() {
    let body = "store shared, %own, %id
        barrier(execution, shared)
        %other = xor %own, 12
        %result: i32 = load shared, %other";
    assert_eq!(run(body), Ok(vec![3, 2, 1, 0]));
}

#[test]
fn undefined_programs_are_refused() {
    let cases = [
        ("%result = udiv 1, %id", "must be known"),
        ("%result = iadd undef:i32, 1", "must be known"),
        ("%nan = precise fmul inf, 0.0\n %result: i32 = bitcast %nan", "must be known"),
        ("%rounded = fmul 0.1, 0.1\n %result: i32 = bitcast %rounded", "must be known"),
        ("%tiny = precise fmul 1e-20, 1e-20\n %result: i32 = bitcast %tiny", "must be known"),
        ("%result: i32 = ftou -2.0", "must be known"),
        ("%result = shuffle %id, 9", "must be known"),
        ("%result: i32 = load shared, %own", "never written"),
        ("%result: i32 = load %out, 0x100000", "out of range"),
        ("%result: i32 = load(read_only) %in, 0x100000", "must be known"),
        ("%far = iadd %own, 0x100000\n %result: i32 = load(read_only) %in, %far", "out of range"),
        ("%result: i32 = load %out, 2", "not aligned"),
        ("store shared, %own, %id\n %result: i32 = load shared, 0", "race"),
        ("%result = atomic(add) %out, 64, 1", "race"),
        ("%array = array(3)\n store_element %array, %id, 0\n %result = not 0", "out of range"),
        ("if %odd {\n barrier(execution)\n }\n %result = not 0", "barrier"),
        ("loop ^l {\n break ^l if %odd\n }\n %result = not 0", "too long"),
    ];
    for (body, cause) in cases {
        let refusal = run(body).expect_err(body);
        assert!(refusal.cause.contains(cause), "{body}: {refusal}");
    }
}
