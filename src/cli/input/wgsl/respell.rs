//! Finds WGSL that naga gets wrong, and other spellings with the same meaning that it gets right.
//!
//! - naga folds a constant vector as if each argument of its constructor were one component, if an argument is a zero
//!   value, and in `select` and matrix products also if it is any vector. A conversion spells out a zero value, and a
//!   swizzle flattens a vector.
//! - It refuses a negative abstract integer in a `bitcast` to `u32`.
//! - It has the subgroup functions, but refuses the directive that enables them.

use super::edits::Edit;
use super::tokens::Source;
use naga::Span;
use std::collections::HashMap;
use std::ops::Range;

/// The longest template list that matters here is `<vec4<u32,>,>`.
const MAX_TEMPLATE_TOKENS: usize = 8;

/// An expression with several spellings, each given by what goes before it and after it.
#[derive(Debug)]
pub struct Site {
    range: Range<usize>,
    spellings: Vec<(&'static str, String)>,
    chosen: usize,
    /// Part of the message with which naga refuses the first spelling, where another would do.
    symptom: &'static str,
}

impl Site {
    /// A vector's constructor with a vector among its arguments. The swizzle fails on a part of a zero array or struct,
    /// which only an operator spells out. Which operator fits depends on the type.
    fn nested_vector(range: Range<usize>, size: usize) -> Self {
        let swizzle = &".xyzw"[..=size];
        let spellings =
            [("", ""), ("(!!", ")"), ("(", " * 1)")].map(|(before, after)| (before, format!("{after}{swizzle}")));
        Self { range, spellings: spellings.into(), chosen: 0, symptom: "swizzle component not present" }
    }

    fn bitcast_argument(range: Range<usize>, is_negative: bool) -> Self {
        let spellings = vec![("", String::new()), ("((", ") + 0i)".to_owned())];
        Self { range, spellings, chosen: is_negative.into(), symptom: "`u32` cannot represent the abstract value `-" }
    }

    pub fn opening(&self) -> Edit {
        Edit::insert(self.range.start, self.spellings[self.chosen].0)
    }

    pub fn closing(&self) -> Edit {
        Edit::insert(self.range.end, &self.spellings[self.chosen].1)
    }

    pub fn contains(&self, span: Span) -> bool {
        span.to_range().is_some_and(|span| self.range.start <= span.start && span.end <= self.range.end)
    }

    pub fn explains(&self, error: &str) -> bool {
        self.chosen == 0 && error.contains(self.symptom)
    }

    /// Returns whether there was one.
    pub fn try_next_spelling(&mut self) -> bool {
        let has_next = self.chosen + 1 < self.spellings.len();
        self.chosen += usize::from(has_next);
        has_next
    }
}

/// The edits that are always made, and the sites, outer ones first.
pub fn find(source: &Source) -> (Vec<Edit>, Vec<Site>) {
    let (meanings, lists) = (meanings(source), argument_lists(source));
    let (mut edits, mut sites) = (without_subgroups_directive(source), Vec::new());
    for (index, token) in source.tokens.iter().enumerate() {
        let name = meanings.get(token.text).copied().unwrap_or(token.text);
        let (size, is_matrix) = (vector_size(name), is_matrix(name));
        if size.is_none() && !is_matrix && name != "bitcast" {
            continue;
        }
        let open = after_template(source, index + 1);
        let Some(list) = lists.get(&open) else { continue };
        let close = source.tokens[list.close];
        match size {
            _ if name == "bitcast" => {
                if list.count > 0 {
                    let last = list.close - 1 - usize::from(source.at(list.close - 1) == ",");
                    let is_literal = last == open + 2 && source.at(open + 1) == "-" && is_integer(source.at(last));
                    let range = source.tokens[open + 1].start..source.tokens[last].end();
                    sites.push(Site::bitcast_argument(range, is_literal && source.at(index + 2) == "u32"));
                }
            }
            Some(_)
                if list.close == open + 1
                    && open == index + 1
                    && token.text.len() == "vecN".len()
                    && token.text == name =>
            {
                edits.push(Edit::insert(close.start, "0"));
            }
            _ if list.close == open + 1 => edits.push(Edit::insert(close.start, source.joined(index..open) + "()")),
            Some(size @ 3..) if list.count > 1 && (list.count < size || list.has_angle) => {
                sites.push(Site::nested_vector(token.start..close.end(), size));
            }
            _ => {}
        }
    }
    (edits, sites)
}

/// For each name that the module declares, the name at the end of its aliases, or nothing if that is not predeclared.
fn meanings<'a>(source: &Source<'a>) -> HashMap<&'a str, &'a str> {
    let globals = source.declarations.iter().filter(|declaration| declaration.is_global);
    let target = |keyword, first| if keyword == "alias" { source.at(first + 1) } else { "" };
    let mut meanings: HashMap<_, _> = globals.map(|it| (it.name, target(it.keyword, it.body.start))).collect();
    // Each round doubles how far a chain is followed.
    for _ in 0..meanings.len().next_power_of_two().ilog2() {
        meanings = meanings.iter().map(|(&name, &next)| (name, meanings.get(next).copied().unwrap_or(next))).collect();
    }
    meanings
}

fn vector_size(name: &str) -> Option<usize> {
    match name.as_bytes().strip_prefix(b"vec")? {
        [size @ b'2'..=b'4'] | [size @ b'2'..=b'4', b'f' | b'h' | b'i' | b'u'] => Some(usize::from(size - b'0')),
        _ => None,
    }
}

fn is_matrix(name: &str) -> bool {
    matches!(name.as_bytes(), [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', rest @ ..] if matches!(rest, [] | b"f" | b"h"))
}

/// Whether a word is an integer literal without a suffix.
fn is_integer(word: &str) -> bool {
    match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
        Some(digits) => digits.bytes().all(|digit| digit.is_ascii_hexdigit()),
        None => word.bytes().all(|digit| digit.is_ascii_digit()),
    }
}

/// The token after the template list at `start`, or `start` if there is no short one.
fn after_template(source: &Source, start: usize) -> usize {
    let mut depth = 0;
    for index in start..start + MAX_TEMPLATE_TOKENS {
        match source.at(index) {
            "<" => depth += 1,
            ">" if depth == 1 => return index + 1,
            ">" if depth > 1 => depth -= 1,
            text if depth > 0 && (text == "," || source.tokens.get(index).is_some_and(|token| token.is_word())) => {}
            _ => break,
        }
    }
    start
}

/// What stands between a pair of round brackets.
#[derive(Default)]
pub struct ArgumentList {
    /// The closing token.
    pub close: usize,
    count: usize,
    /// Whether some of the commas may belong to a template list.
    has_angle: bool,
}

/// The lists, by their opening tokens.
pub fn argument_lists(source: &Source) -> HashMap<usize, ArgumentList> {
    let (mut lists, mut open) = (HashMap::new(), Vec::<(usize, ArgumentList)>::new());
    for (index, token) in source.tokens.iter().enumerate() {
        match (token.text, open.last_mut()) {
            ("(", _) => open.push((index, ArgumentList::default())),
            (",", Some((_, list))) => list.count += 1,
            ("<", Some((_, list))) => list.has_angle = true,
            (")", Some((_, list))) => {
                list.close = index;
                list.count += usize::from(!matches!(source.at(index - 1), "(" | ","));
                lists.extend(open.pop());
            }
            _ => {}
        }
    }
    lists
}

fn without_subgroups_directive(source: &Source) -> Vec<Edit> {
    let (mut removed, mut start) = (Vec::new(), 0);
    while matches!(source.at(start), "enable" | "requires" | "diagnostic") {
        let end = source.find(start, ";");
        if source.at(start) == "enable" && end < source.tokens.len() {
            let (unknown, known): (Vec<_>, Vec<_>) =
                (start + 1..end).step_by(2).partition(|&name| source.at(name) == "subgroups");
            match known.is_empty() && !unknown.is_empty() {
                true => removed.extend(start..=end),
                false => removed.extend(unknown.iter().flat_map(|&name| name..end.min(name + 2))),
            }
        }
        start = end + 1;
    }
    let remove =
        |index: usize| Edit { range: source.tokens[index].start..source.tokens[index].end(), text: String::new() };
    removed.into_iter().map(remove).collect()
}
