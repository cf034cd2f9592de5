//! Mutations that keep an input close to valid, which changes of bytes seldom do.

use crate::files;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use std::sync::LazyLock;

const EDGES: [u32; 16] = [0, 1, 2, 3, 4, 8, 16, 31, 32, 64, 255, 4096, 65_536, 0x7FFF_FFFF, 0x8000_0000, u32::MAX];

/// Makes a changed copy of an input, unless it is too damaged for that.
pub type Mutation = fn(&[u8], &mut SmallRng) -> Option<Vec<u8>>;

/// Applies `mutation` to `data[..size]`, or now and then libFuzzer's own, and returns the new size.
pub fn apply(mutation: Mutation, data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let random = &mut SmallRng::seed_from_u64(seed.into());
    let changed = if random.random_ratio(4, 5) { mutation(&data[..size], random) } else { None };
    let Some(changed) = changed.filter(|changed| changed.len() <= max_size) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..changed.len()].copy_from_slice(&changed);
    changed.len()
}

/// Removes, repeats or moves one of `items`.
fn rearrange<T: Clone>(items: &mut Vec<T>, at: usize, random: &mut SmallRng) {
    let (item, to) = (items[at].clone(), random.random_range(at.saturating_sub(12)..items.len().min(at + 12)));
    match random.random_range(0..3) {
        0 => drop(items.remove(at)),
        1 => items.insert(to, item),
        _ => items.swap(at, to),
    }
}

/// Changes one instruction of a SPIR-V module.
pub fn spirv(input: &[u8], random: &mut SmallRng) -> Option<Vec<u8>> {
    let words: Vec<u32> = input.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let ((header, mut rest), mut insts) = (words.split_at_checked(5)?, Vec::new());
    while let Some(first) = rest.first() {
        insts.push(rest.split_off(..(*first as usize >> 16).max(1))?.to_vec());
    }
    let (at, other) = ((0..insts.len()).choose(random)?, insts.choose(random)?.clone());
    let place = (1..insts[at].len()).choose(random).unwrap_or(0);
    let old = insts[at][place];
    match random.random_range(0..12) {
        0..4 => insts[at][place] = value_like(old, &insts[..at], random)?,
        4 => insts[at][place] = *other.get(place)?,
        5 => insts[at][place] = *EDGES.choose(random)?,
        6 => insts[at][place] = old.wrapping_add_signed(random.random_range(-8..=8)),
        7 => insts[at][place] ^= 1 << random.random_range(0..16),
        // Opcodes with the same operands lie side by side.
        8 => insts[at][0] = insts[at][0].wrapping_add_signed(random.random_range(-10..=10)),
        9 if random.random() => insts[at].push(*other.last()?),
        9 => insts[at].truncate(place.max(1)),
        _ => rearrange(&mut insts, at, random),
    }
    for inst in &mut insts {
        inst[0] = (inst.len() as u32) << 16 | inst[0] & 0xFFFF;
    }
    Some(header.iter().chain(insts.iter().flatten()).flat_map(|word| word.to_le_bytes()).collect())
}

/// The result of one of `earlier` that has the type of `id`. Most instructions start with a type and a result.
fn value_like(id: u32, earlier: &[Vec<u32>], random: &mut SmallRng) -> Option<u32> {
    let definitions = || earlier.iter().filter_map(|inst| Some((*inst.get(1)?, *inst.get(2)?)));
    let (ty, _) = definitions().rfind(|&(_, result)| result == id)?;
    definitions().filter(|&(other, _)| other == ty).map(|(_, result)| result).choose(random)
}

/// The words of the manual and of the tests, among which is every operation, key and format.
static VOCABULARY: LazyLock<Vec<String>> = LazyLock::new(|| {
    let manual = [include_str!("../../../docs/ir.md"), include_str!("../../../docs/jobs.md")].map(str::to_owned);
    let tests = files("tests/files", "gcir").into_iter().filter_map(|(_, text)| String::from_utf8(text).ok());
    let texts: Vec<String> = manual.into_iter().chain(tests).collect();
    let mut words: Vec<&str> = texts.iter().flat_map(|text| tokens(text)).filter(|word| kind(word) == 'a').collect();
    words.sort_unstable();
    words.dedup();
    words.into_iter().map(str::to_owned).collect()
});

/// Splits text into names, numbers and what lies between them.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.%$@^-".contains(byte);
    text.as_bytes().chunk_by(|a, b| is_word(a) == is_word(b)).filter_map(|run| str::from_utf8(run).ok()).collect()
}

/// A character that stands for all tokens that might take this one's place.
fn kind(token: &str) -> char {
    match token.chars().next() {
        Some('0'..='9' | '-') => '0',
        Some('a'..='z') => 'a',
        Some(sigil @ ('%' | '$' | '@' | '^')) => sigil,
        _ => ' ',
    }
}

/// Changes one token or one line of IR text or JSON.
pub fn text(input: &[u8], random: &mut SmallRng) -> Option<Vec<u8>> {
    let text = str::from_utf8(input).ok()?;
    if random.random_ratio(1, 5) {
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        let at = (0..lines.len()).choose(random)?;
        rearrange(&mut lines, at, random);
        return Some(lines.concat().into());
    }
    let mut tokens = tokens(text);
    let at = (0..tokens.len()).filter(|&at| kind(tokens[at]) != ' ').choose(random)?;
    let (old, edge) = (tokens[at], EDGES.choose(random)?.to_string());
    let is_alike = |token: &&str| kind(token) == kind(old);
    tokens[at] = match (kind(old), random.random_range(0..4)) {
        ('0', 0 | 1) | ('%', 0) => &edge,
        ('a', 0 | 1) => VOCABULARY.iter().filter(|word| word[..1] == old[..1]).choose(random)?,
        ('a', 2) => VOCABULARY.choose(random)?,
        ('%', _) => tokens[at.saturating_sub(200)..at].iter().copied().filter(is_alike).choose(random)?,
        _ => tokens.iter().copied().filter(is_alike).choose(random)?,
    };
    Some(tokens.concat().into())
}
