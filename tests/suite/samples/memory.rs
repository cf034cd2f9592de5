//! Buffers, shared and private memory, atomics, pointers and storage images.

use crate::case::{Case, noise, per_lane};
use serde_json::json;

#[test]
fn private_arrays_and_tables() {
    per_lane("arrays.comp", |id, a, b| {
        let mut sorted: Vec<u32> = (0..30 + id % 11).step_by(3).map(|i| a.wrapping_mul(i + 1)).collect();
        sorted.sort_unstable();
        let mut primes = (2..).filter(|n| (2..*n).all(|divisor| n % divisor != 0));
        [sorted[b as usize % 10], primes.nth(b as usize % 12).unwrap()]
    })
    .check();
}

#[test]
fn specialised_sizes_with_an_array_in_scratch() {
    let shader = json!({"file": "sizes.comp", "constants": {"0": 200, "1": 8192, "2": 1000}});
    Case::dispatch("sizes.comp", [1, 1, 1])
        .with("shader", shader)
        .buffer(&noise(200).iter().map(|x| x / 2).collect::<Vec<_>>(), (0..200).rev().map(|id| id * 1000))
        .check();
}

#[test]
fn shared_memory_and_barriers() {
    // The first word is not 0, so that each step changes each sum that it reaches.
    let data = Vec::from_iter(noise(256).into_iter().rev());
    let sums = (0..256).map(|last| data[..=last].iter().copied().fold(0, u32::wrapping_add));
    Case::dispatch("prefix_sum.comp", [1, 1, 1]).buffer(&data, sums).check();
}

#[test]
fn atomics() {
    let data = noise(128);
    let all = || data.iter().copied();
    let wide_sum = all().map(u64::from).sum::<u64>() << 8;
    let tickets = all().filter(|x| x % 3 == 0).count() as u32;
    let totals = [
        wide_sum as u32,
        (wide_sum >> 32) as u32,
        all().fold(0, u32::wrapping_add),
        all().max().unwrap() >> 1,
        all().fold(0, |parity, x| parity ^ x),
        tickets,
        (0..tickets).sum(),
        all().map(|x| x as i32 >> 1).min().unwrap() as u32,
    ];
    let bins = (0..8).map(|bin| all().filter(|x| x % 8 == bin).count() as u32);
    Case::dispatch("atomics.comp", [1, 1, 1])
        .buffer(&data, (0..).zip(all()).map(|(id, x)| if x % 2 == 0 { id } else { x }))
        .output(totals.into_iter().chain(bins))
        .check();
}

#[test]
fn out_of_range_a_load_gives_zero_and_a_store_or_an_atomic_does_nothing() {
    const LENGTH: u32 = 40;
    let indices: Vec<u32> =
        (0..56).chain([1023, 1024, 0xFFFF, 1 << 18, 1 << 28, 0x1FFF_FFFF, 0x3FFF_FFF0, 64]).collect();
    let contents: Vec<u32> = (100..100 + LENGTH).collect();
    let read = |index: u32| contents.get(index as usize).copied().unwrap_or(0);
    Case::dispatch("out_of_range.comp", [1, 1, 1])
        .input(&indices)
        .input(&contents)
        .buffer(&contents, 0..LENGTH)
        .buffer(&contents, contents.iter().map(|x| x + 5))
        .output(indices.iter().flat_map(|&index| [read(index), read(index + 1), 0, 0, read(index), LENGTH]))
        .only_with_robust_access()
        .check();
}

#[test]
fn linked_list() {
    // Node n leads to node n + 7 of a ring, which crosses a multiple of 4 GiB in the simulator's memory.
    const NODES: u32 = 31;
    let nodes = (0..NODES).flat_map(|node| {
        [
            json!({"address": {"buffer": "nodes", "offset": (node + 7) % NODES * 16}}),
            json!({"u32": [node * node, node]}),
        ]
    });
    Case::dispatch("linked_list.comp", [2, 1, 1])
        .resource("buffers", "nodes", json!({"concat": nodes.collect::<Vec<_>>()}))
        .with("push_constants", json!({"address": "nodes"}))
        .output((0..128).map(|id| (0..id % 40).map(|step| (step * 7 % NODES).pow(2)).sum()))
        .output((0..NODES).map(|node| (0..128).filter(|id| id % 40 * 7 % NODES == node).count() as u32))
        .check();
}

#[test]
fn descriptors_that_differ_between_lanes() {
    let word = |source: u32, index: u32| 1000 * (source + 1) + index;
    let outputs = (0..128).map(|id| word(id % 3, id / 3) + word(id / 64, 0));
    let mut case = Case::dispatch("descriptor_array.comp", [2, 1, 1]).output(outputs);
    for source in 0..3 {
        let (name, words) = (format!("source {source}"), Vec::from_iter((0..43).map(|index| word(source, index))));
        case = case
            .resource("buffers", &name, json!({"u32": words}))
            .bind(json!({"set": 2, "binding": 7, "element": source, "storage_buffer": name}));
    }
    case.check();
}

#[test]
fn storage_images_and_texel_buffers() {
    let texels = noise(64);
    let swap_red_and_blue = |texel: u32| texel.swap_bytes().rotate_right(8);
    let cell = |id: u32| id % 2 + id / 8 % 2 * 2 + id / 32 * 4;
    Case::dispatch("storage_images.comp", [1, 1, 1])
        .resource("images", "source", json!({"format": "r8g8b8a8_unorm", "size": [8, 8], "data": {"u32": texels}}))
        .resource("images", "mirrored", json!({"format": "r8g8b8a8_unorm", "size": [8, 8]}))
        .resource("images", "counts", json!({"format": "r32_uint", "kind": "3d", "size": [2, 2, 2]}))
        .resource("buffers", "weights", json!({"u32": Vec::from_iter(0..70)}))
        .resource("buffers", "places", json!({"zeros": 512}))
        .bind(json!({"storage_image": "source"}))
        .bind(json!({"storage_image": "mirrored"}))
        .bind(json!({"storage_image": "counts"}))
        .bind(json!({"uniform_texel_buffer": {"buffer": "weights", "format": "r32_uint"}}))
        .bind(json!({"storage_texel_buffer": {"buffer": "places", "format": "r32g32_uint"}}))
        .expect("mirrored", (0..64).map(|index| swap_red_and_blue(texels[index ^ 7])))
        .expect("counts", (0..8).map(|index| (0..64).filter(|&id| cell(id) == index).sum()))
        .expect("places", (0..64).flat_map(|id| [id % 8, id / 8 + 70]))
        .check();
}

#[test]
fn a_read_that_never_runs_may_be_out_of_range() {
    Case::dispatch("guarded_constants.comp", [1, 1, 1])
        .with("push_constants", json!({"u32": [3, 2, 1, 10, 100, 1000]}))
        .input(&[7; 4])
        .output([1, 10, 100, 1000].map(|word| word + 1 + 11))
        .check();
}

#[test]
fn three_words_at_the_end_of_a_buffer() {
    Case::dispatch("last_triple.comp", [1, 1, 1])
        .with("push_constants", json!({"u32": [1]}))
        .buffer(&[0, 0, 0, 1, 2, 3], [3, 2, 1, 1, 2, 3])
        .check();
}

#[test]
fn padding_does_not_crowd_shared_variables_out() {
    Case::dispatch("full_lds.comp", [1, 1, 1]).buffer(&[8183, 6], [1, 6]).check();
}

#[test]
fn the_last_half_of_a_dword_may_be_missing() {
    Case::dispatch("odd_length.comp", [1, 1, 1])
        .resource("buffers", "halves", json!({"hex": "01000a006400"}))
        .bind(json!({"storage_buffer": "halves"}))
        .output([111])
        .check();
}

#[test]
fn large_arrays_are_zeroed_and_copied() {
    let table = noise(320);
    let word = |row: u32, column: u32| table[(4 * row + column) as usize];
    let result = |id: u32| {
        let count = |index| if index == 3 * id % 301 { 5 } else { 0 };
        let (row, writer) = (id % 64, id / 64 * 64 + 9);
        let x = if row == 9 { writer } else { word(row, 0) };
        let w = if row == id % 3 { 0 } else { word(row, 3) };
        let changed = if id / 2 == row { id } else { word(id / 2, 0) };
        [count(300 - id % 5) + count(id), word(id % 61, 1), changed, x ^ w]
    };
    Case::dispatch("large_copies.comp", [2, 1, 1]).input(&table).output((0..128).flat_map(result)).check();
}
