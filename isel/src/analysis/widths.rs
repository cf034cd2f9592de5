//! Chooses the widest instruction for the first of some accesses, which are sorted by their offsets.
//!
//! Each choice gives the form, and how many of the accesses it makes.

use crate::opcodes::LDS_LONG_STRIDE;
use gcnc_machine::target::{Capabilities, Target};

/// The bytes that one access reaches.
#[derive(Clone, Copy)]
pub struct Span {
    pub offset: i64,
    pub bytes: u32,
}

/// The instruction that a group needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessForm {
    /// This many consecutive bytes.
    Run(u32),
    /// Two LDS elements of `bytes` each, the second `gap` bytes after the first.
    Pair { bytes: u32, gap: u32 },
}

impl AccessForm {
    /// How many bytes it moves.
    pub fn bytes(self) -> u32 {
        match self {
            Self::Run(bytes) => bytes,
            Self::Pair { bytes, .. } => 2 * bytes,
        }
    }
}

/// How many of the spans lie within `bytes` from the first, and a bit for each dword that they cover.
fn within(spans: &[Span], bytes: u32) -> (usize, u32) {
    let (mut count, mut covered) = (0, 0);
    for span in spans {
        let start = span.offset - spans[0].offset;
        if span.bytes < 4 || start % 4 != 0 || start + i64::from(span.bytes) > bytes.into() {
            break;
        }
        count += 1;
        covered |= ((1 << (span.bytes / 4)) - 1) << (start / 4);
    }
    (count, covered)
}

/// The widest of `sizes` for which `accepts` holds, given the size and the dwords that are covered.
fn widest(spans: &[Span], sizes: &[u32], accepts: impl Fn(u32, u32) -> bool) -> (AccessForm, usize) {
    let fitting = sizes.iter().map(|&dwords| (dwords, within(spans, 4 * dwords)));
    let mut accepted = fitting.filter(|&(dwords, (count, covered))| count > 0 && accepts(dwords, covered));
    accepted
        .next()
        .map_or((AccessForm::Run(spans[0].bytes), 1), |(dwords, (count, _))| (AccessForm::Run(4 * dwords), count))
}

/// A load may be widened if it is then at least three eighths used, or a quarter for eight dwords.
pub fn scalar(spans: &[Span], may_read_more: bool) -> (AccessForm, usize) {
    widest(spans, &[16, 8, 4, 2, 1], |dwords, covered| {
        let needs_all = covered >> (dwords / 2) != 0;
        covered.count_ones() == dwords
            || may_read_more && needs_all && covered.count_ones() * 8 >= dwords * 3 - 8 * u32::from(dwords == 8)
    })
}

pub fn vector(spans: &[Span], may_read_more: bool, target: Target) -> (AccessForm, usize) {
    let has_three = target.has(Capabilities::DWORDX3);
    widest(spans, &[4, 3, 2, 1], |dwords, covered| {
        let needs_all = covered >> (dwords - 1) != 0 || dwords == 4 && !has_three && covered >> 2 != 0;
        (dwords != 3 || has_three) && (covered.count_ones() == dwords || may_read_more && needs_all)
    })
}

/// LDS needs its wide accesses aligned. `root_zeros` is how many low bits of the root are known to be zero.
pub fn shared(spans: &[Span], root_zeros: u32, target: Target) -> (AccessForm, usize) {
    let first = spans[0];
    let alignment = 1u32 << root_zeros.min(first.offset.trailing_zeros()).min(4);
    let has_wide = target.has(Capabilities::DS_B96_B128) && alignment == 16;
    // An aligned run is not broken up for the sake of the dwords before it.
    let starts_run = |&index: &usize| spans[index].offset % 16 == 0 && within(&spans[index..], 16).1 == 0b1111;
    let before_run = (1..spans.len().min(4)).filter(|_| root_zeros >= 3).find(starts_run);
    let spans = &spans[..before_run.unwrap_or(spans.len())];
    let (form, count) = widest(spans, &[4, 3, 2, 1], |dwords, covered| {
        covered.count_ones() == dwords && (dwords < 3 || has_wide || dwords == 4 && alignment >= 8)
    });
    match form {
        AccessForm::Run(16) if !has_wide => (AccessForm::Pair { bytes: 8, gap: 8 }, count),
        // A 64-bit access is aligned by the rules of the language.
        AccessForm::Run(8) if alignment < 8 && first.bytes < 8 => (AccessForm::Pair { bytes: 4, gap: 4 }, count),
        AccessForm::Run(bytes @ (4 | 8)) if count < spans.len() => {
            let gap = spans[count].offset - first.offset;
            let (more, covered) = within(&spans[count..], bytes);
            let reaches = |unit: u32| {
                gap % i64::from(unit) == 0 && gap / i64::from(unit) <= target.limits.max_lds_pair_offset.into()
            };
            let is_pair =
                covered.count_ones() * 4 == bytes && gap > 0 && (reaches(bytes) || reaches(LDS_LONG_STRIDE * bytes));
            if is_pair { (AccessForm::Pair { bytes, gap: gap as u32 }, count + more) } else { (form, count) }
        }
        _ => (form, count),
    }
}
