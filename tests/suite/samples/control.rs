//! Control flow, and pressure on the registers.

use crate::case::{Case, pair, per_lane};
use std::array::from_fn;

#[test]
fn divergent_loop() {
    per_lane("collatz.comp", |_, a, _| {
        let next = |&n: &u32| (n != 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        let path = std::iter::successors(Some(a % 100 + 1), next);
        [path.clone().count() as u32 - 1, path.max().unwrap()]
    })
    .check();
}

#[test]
fn nested_loops() {
    per_lane("nested_loops.comp", |_, a, b| {
        let mut sum = 0;
        for i in (0..a % 7).filter(|i| b >> i & 3 != 0) {
            for j in (i..9).take_while(|j| a >> j & 7 != 5) {
                if b >> j & 31 == 9 {
                    return [!sum];
                }
                sum = u32::wrapping_mul(sum, 3).wrapping_add(i ^ j);
            }
            sum = sum.wrapping_add(100);
        }
        [sum]
    })
    .check();
}

#[test]
fn switch() {
    let choose = |selector: u32, x: u32| match selector {
        0 => x.wrapping_add(7).wrapping_mul(3),
        1 => x.wrapping_mul(3).wrapping_add(1),
        2 | 5 => x >> 4,
        4 => x.wrapping_add(3),
        _ => (x ^ 0xFF).wrapping_add(selector - 1),
    };
    per_lane("switch.comp", |id, a, b| [choose(a % 8, b), choose(id / 64 * 3, b)]).check();
}

#[test]
fn calls() {
    per_lane("calls.comp", |_, a, b| {
        let (mut low, mut high, mut calls) = (1 << 30, 1 << 31, 0);
        let mut widen = |x: u32| {
            let is_outside = !(low..=high).contains(&x);
            (low, high, calls) = (x.min(low), x.max(high), calls + 1);
            is_outside
        };
        let has_widened = widen(a) && widen(b) || widen(a ^ b);
        [low, high, calls + 10 * u32::from(has_widened)]
    })
    .check();
}

#[test]
fn values_that_change_places() {
    per_lane("rotate.comp", |id, a, b| {
        let (mut values, count) = ([a, b, id], id % 11 + 1);
        values.rotate_left(count as usize % 3);
        [values[0], values[1], values[2], count]
    })
    .check();
}

#[test]
fn ids_in_three_dimensions() {
    let split = |index: u32, [width, height]: [u32; 2]| [index % width, index / width % height, index / width / height];
    let outputs = (0..12 * 90).flat_map(|index| {
        let (group, local) = (split(index / 90, [2, 3]), split(index % 90, [5, 3]));
        [5 * group[0] + local[0], 3 * group[1] + local[1], 6 * group[2] + local[2], 2]
    });
    Case::dispatch("ids.comp", [2, 3, 2]).output(outputs).check();
}

fn churn(count: usize, [seed, turns]: [u32; 2]) -> [u32; 4] {
    let mut state: Vec<[u32; 4]> = (0..count).map(|i| from_fn(|c| seed ^ (4 * i + c) as u32)).collect();
    for i in (0..=turns % 3).flat_map(|_| 0..count) {
        state[i] = from_fn(|c| state[i][c].wrapping_add(state[(i + 1) % count][(c + 1) % 4]));
    }
    from_fn(|c| state.iter().fold(0, |sum, vector| u32::wrapping_mul(sum, 3) ^ vector[c]))
}

#[test]
fn spilled_vgprs() {
    per_lane("spill_vgprs.comp", |id, _, _| churn(72, pair(id))).check();
}

#[test]
fn spilled_sgprs() {
    per_lane("spill_sgprs.comp", |id, _, _| churn(36, pair(id / 64 + 20))).check();
}

#[test]
fn a_switch_whose_cases_set_different_variables() {
    per_lane("wide_switch.comp", |id, x, _| {
        let weight = match id % 50 {
            36 if x % 2 == 1 => 37 + 38,
            38 | 44.. => 39 + 40,
            case => case + 1,
        };
        [x.wrapping_mul(weight)]
    })
    .check();
}
