//! Changes to a shader's text that keep its lines, and the way back from a place in the changed text.

use naga::Span;
use std::ops::Range;

/// Puts `text` in place of a range of bytes, which may be empty.
#[derive(Clone, Debug)]
pub struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
}

impl TextEdit {
    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self { range: offset..offset, text: text.into() }
    }
}

/// Where each edit lies in the changed text, and in the original.
#[derive(Debug, Default)]
pub struct Places(Vec<(Range<usize>, Range<usize>)>);

/// The changed text. Edits at one place keep their order.
pub fn apply(original: &str, mut edits: Vec<TextEdit>) -> (String, Places) {
    edits.sort_by_key(|edit| edit.range.start);
    let (mut text, mut places, mut copied) = (String::new(), Places::default(), 0);
    for edit in edits {
        text += &original[copied..edit.range.start];
        copied = edit.range.end;
        places.0.push((text.len()..text.len() + edit.text.len(), edit.range));
        text += &edit.text;
    }
    (text + &original[copied..], places)
}

impl Places {
    /// The part of the original that a span of the changed text stands for.
    pub fn original(&self, span: Span) -> Span {
        let original = |offset: usize| match self.0[..self.0.partition_point(|(new, _)| new.start <= offset)].last() {
            Some((new, old)) => old.end + offset.saturating_sub(new.end),
            None => offset,
        };
        span.to_range().map_or(span, |range| Span::from(original(range.start)..original(range.end)))
    }
}
