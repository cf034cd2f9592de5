//! Operations across the lanes of a wave.

use crate::case::{pair, per_lane};

/// The ids and second inputs of the lanes in the wave of `id` that do not return early.
fn active(id: u32) -> Vec<(u32, u32)> {
    (id & !63..=id | 63).filter(|&lane| !pair(lane)[0].is_multiple_of(3)).map(|lane| (lane, pair(lane)[1])).collect()
}

#[test]
fn votes_and_ballots() {
    per_lane("subgroup_votes.comp", |id, a, _| {
        if a % 3 == 0 {
            return [0; 7];
        }
        let lanes = active(id);
        let odd: u64 = lanes.iter().map(|&(lane, b)| u64::from(b % 2) << (lane % 64)).sum();
        let below = (odd & ((1 << (id % 64)) - 1)).count_ones();
        let ((first, first_b), has_70) = (lanes[0], lanes.iter().any(|&(lane, _)| lane == 70));
        [odd as u32, (odd >> 32) as u32, below, first_b, u32::from(id == first), 1, u32::from(has_70)]
    })
    .only_in_waves_of_64()
    .check();
}

#[test]
fn reductions_and_scans() {
    per_lane("subgroup_sums.comp", |id, a, _| {
        if a % 3 == 0 {
            return [0; 6];
        }
        let lanes = active(id);
        let among = |first, end| lanes.iter().filter(move |(lane, _)| (first..end).contains(lane)).map(|&(_, b)| b);
        [
            among(0, 128).fold(0, u32::wrapping_add),
            among(0, 128).min_by_key(|&b| b as i32).unwrap(),
            among(0, id + 1).fold(0, |parity, b| parity ^ b),
            among(0, id).fold(0, u32::wrapping_add),
            among(id & !7, (id & !7) + 8).max().unwrap(),
            among(0, id + 1).map(|b| b % 100).sum(),
        ]
    })
    .only_in_waves_of_64()
    .check();
}

#[test]
fn shuffles() {
    per_lane("subgroup_shuffles.comp", |id, _, b| {
        [(id & 64) + b % 64, id ^ 33, (id & 64) + 47, id ^ 3, (id & !3) + 2].map(|lane| pair(lane)[0])
    })
    .only_in_waves_of_64()
    .check();
}
