//! Branches, loops, switches and calls.

use crate::{assemble, check, compute, read, read_with, shader};
use gcnc_ir::{Op, Unrolling};
use gcnc_spirv::ReadOptions;

#[test]
fn the_phis_of_a_loop_of_one_block_change_together() {
    let body = "Branch %loop; %loop = Label
        %a = Phi %u #0 %entry %b %loop; %b = Phi %u #1 %entry %sum %loop; %n = Phi %u #0 %entry %next %loop
        %sum = IAdd %u %a %b; %next = IAdd %u %n #1; %more = ULessThan %bool %n %i
        LoopMerge %done %loop 0; BranchConditional %more %loop %done
        %done = Label; %result = CopyObject %u %a";
    check("", body, |i| (0..i).fold((0, 1), |(a, b), _| (b, a + b)).0);
}

#[test]
fn break_and_continue_carry_values() {
    let body = "Branch %loop; %loop = Label; %n = Phi %u #0 %entry %next %again; %sum = Phi %u #0 %entry %new %again
        LoopMerge %done %again 0; Branch %test
        %test = Label; %is_last = IEqual %bool %n %i; BranchConditional %is_last %done %work
        %work = Label; %bit = BitwiseAnd %u %n #1; %is_odd = IEqual %bool %bit #1; BranchConditional %is_odd %again %add
        %add = Label; %more = IAdd %u %sum %n; %is_big = ULessThan %bool #50 %more; BranchConditional %is_big %done %again
        %again = Label; %new = Phi %u %sum %work %more %add; %next = IAdd %u %n #1; Branch %loop
        %done = Label; %result = Phi %u %sum %test #999 %add";
    check("", body, |i| Some((0..i).step_by(2).sum()).filter(|&sum| sum <= 50).unwrap_or(999));
}

#[test]
fn cases_fall_through_wherever_the_default_stands() {
    let start = "%x = Variable %local Function; Store %x #1; SelectionMerge %done 0";
    let case = |name: &str, factor: u32, next: &str| {
        format!(
            "%{name} = Label; %{name}1 = Load %u %x; %{name}2 = IMul %u %{name}1 #{factor}; Store %x %{name}2; Branch %{next};"
        )
    };
    let end = "%done = Label; %result = Load %u %x";
    let switch = "Switch %i %d 4 %done 1 %a 9 %a 2 %b 3 %c";
    // What follows `a` and the default, and then the results for `a` and the default.
    for (after_a, after_default, a, default) in
        [("d", "b", 42, 21), ("b", "done", 6, 7), ("done", "c", 2, 35), ("d", "done", 14, 7)]
    {
        let cases =
            case("c", 5, "done") + &case("b", 3, "done") + &case("a", 2, after_a) + &case("d", 7, after_default);
        let expected = |i| match i {
            1 | 9 => a,
            2 => 3,
            3 => 5,
            4 => 1,
            _ => default,
        };
        check("", &format!("{start}; {switch}; {cases}; {end}"), expected);
    }
}

#[test]
fn a_wide_selector_has_values_of_two_words() {
    let body = "%wide = UConvert %u64 %i; SelectionMerge %done 0; Switch %wide %done 1 0 %one 2 1 %never
        %one = Label; Branch %done; %never = Label; Branch %done
        %done = Label; %result = Phi %u #5 %entry #6 %one #7 %never";
    check("", body, |i| 5 + u32::from(i == 1));
}

#[test]
fn a_function_returns_from_a_loop_and_writes_through_its_parameter() {
    let function = "%signature = TypeFunction %u %local %u
        %root = Function %u 0 %signature; %out = FunctionParameter %local; %square = FunctionParameter %u
        %start = Label; Branch %loop
        %loop = Label; %n = Phi %u #0 %start %next %again; LoopMerge %never %again 0; Branch %test
        %test = Label; %product = IMul %u %n %n; Store %out %product; %is_small = ULessThan %bool %product %square
        SelectionMerge %on 0; BranchConditional %is_small %on %found
        %found = Label; ReturnValue %n
        %on = Label; Branch %again
        %again = Label; %next = IAdd %u %n #1; Branch %loop
        %never = Label; Unreachable; FunctionEnd";
    let body = "%x = Variable %local Function; %first = FunctionCall %u %root %x %i
        %second = FunctionCall %u %root %x %first; %last = Load %u %x; %result = IAdd %u %first %last";
    let root = |square: u32| (0..).find(|n| n * n >= square).unwrap();
    check(function, body, |i| root(i) + root(root(i)).pow(2));
}

#[test]
fn what_follows_a_certain_discard_is_not_read() {
    let body = "SelectionMerge %done 0; BranchConditional %true %kill %live
        %kill = Label; Kill; %live = Label; %x = FAdd %f #1.0 #2.0; Branch %done; %done = Label; %y = FAdd %f %x %x";
    let module = read(&shader("Fragment", "", "", body));
    let function = module.entry();
    let ops: Vec<Op> = function.instructions().map(|value| function.op(value)).collect();
    assert_eq!(ops, [Op::Discard, Op::Return]);
}

#[test]
fn loop_controls_are_kept() {
    for (control, unrolling) in [(0, Unrolling::IfShort), (1, Unrolling::Wanted), (2, Unrolling::Unwanted)] {
        let body = format!(
            "Branch %loop; %loop = Label; %result = Phi %u #0 %entry %next %loop; %next = IAdd %u %result #1
             %more = ULessThan %bool %next %i; LoopMerge %done %loop {control}; BranchConditional %more %loop %done; %done = Label"
        );
        let module = read(&compute("", &body));
        let function = module.entry();
        let of_loop = |value| {
            if let Op::Loop(region) = function.op(value) { Some(function.region(region).unrolling) } else { None }
        };
        assert_eq!(function.instructions().find_map(of_loop), Some(unrolling));
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    let nested = |depth: u32| {
        let open = |n| {
            format!(
                "%c{n} = ULessThan %bool #{n} %i; SelectionMerge %m{n} 0; BranchConditional %c{n} %t{n} %m{n}; %t{n} = Label;"
            )
        };
        let close = |n| format!("Branch %m{n}; %m{n} = Label;");
        let body: String = (0..depth).map(open).chain((0..depth).rev().map(close)).collect();
        assemble(&compute("", &format!("{body} %result = CopyObject %u %i")))
    };
    let [deep, too_deep] = [4000, 5000].map(nested);
    let reading = move || [deep, too_deep].map(|bytes| read_with(&bytes, &ReadOptions::default()).err());
    let [deep, too_deep] = std::thread::Builder::new().stack_size(256 << 10).spawn(reading).unwrap().join().unwrap();
    assert_eq!(deep, None);
    assert!(too_deep.unwrap().to_string().contains("past the limit of 4096 nested"));
}

const TESTS: &str = "%bit = BitwiseAnd %u %i #1; %is_odd = IEqual %bool %bit #1; %is_low = ULessThan %bool %i #5";

#[test]
fn a_side_may_be_entered_from_the_other() {
    let body = "SelectionMerge %done 0; BranchConditional %is_odd %then %test
        %test = Label; BranchConditional %is_low %then %done
        %then = Label; %how = Phi %u #10 %entry #20 %test; %sum = IAdd %u %how %i; Branch %done
        %done = Label; %result = Phi %u %sum %then #7 %test";
    check("", &format!("{TESTS}; {body}"), |i| match i {
        _ if i % 2 == 1 => 10 + i,
        ..5 => 20 + i,
        _ => 7,
    });
}

#[test]
fn joins_are_read_after_all_that_leads_to_them() {
    // The later join is listed first, and found first.
    let body = "SelectionMerge %done 0; BranchConditional %is_odd %first %test
        %test = Label; BranchConditional %is_low %first %second
        %second = Label; %b = Phi %u %doubled %first #3 %test; %sum = IAdd %u %b %i; Branch %done
        %first = Label; %a = Phi %u #10 %entry #20 %test; %doubled = IMul %u %a #2; Branch %second
        %done = Label; %result = CopyObject %u %sum";
    check("", &format!("{TESTS}; {body}"), |i| match i {
        _ if i % 2 == 1 => 20 + i,
        ..5 => 40 + i,
        _ => 3 + i,
    });
}

#[test]
fn the_sides_of_a_loop_s_header_may_meet_in_its_body() {
    let body = "Branch %loop; %loop = Label; %n = Phi %u #0 %entry %next %again; %sum = Phi %u #0 %entry %new %again
        %is_early = ULessThan %bool %n #2; LoopMerge %done %again 0; BranchConditional %is_early %left %right
        %left = Label; Branch %both; %right = Label; Branch %both
        %both = Label; %step = Phi %u #100 %left #1 %right; %new = IAdd %u %sum %step; Branch %again
        %again = Label; %next = IAdd %u %n #1; %more = ULessThan %bool %n %i; BranchConditional %more %loop %done
        %done = Label; %result = CopyObject %u %new";
    check("", body, |i| (0..=i).map(|n| if n < 2 { 100 } else { 1 }).sum());
}

#[test]
fn a_case_that_is_listed_twice_can_be_fallen_into() {
    let body = "SelectionMerge %done 0; Switch %i %done 1 %second 2 %first 3 %second
        %first = Label; Branch %second
        %second = Label; %how = Phi %u #10 %entry #20 %first; Branch %done
        %done = Label; %result = Phi %u #5 %entry %how %second";
    check("", body, |i| [5, 10, 20, 10].get(i as usize).copied().unwrap_or(5));
}
