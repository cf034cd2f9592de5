//! Finds WGSL that naga gets wrong, and other spellings with the same meaning that it gets right.
//!
//! - naga folds a constant vector as if each argument of its constructor were one component, if an argument is a zero
//!   value, and in `select` and matrix products also if it is any vector. A conversion spells out a zero value, and a
//!   swizzle flattens a vector.
//! - It refuses a negative abstract integer in a `bitcast` to `u32`.
//! - It cannot evaluate some functions of abstract floats, and then leaves those abstract.
//! - It has the subgroup functions, but not `subgroupElect` or the directive that enables them, and takes only a `u32`
//!   for an invocation.

use super::edits::TextEdit;
use super::tokens::WgslSource;
use naga::Span;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The longest template list that matters here is `<vec4<u32,>,>`.
const MAX_TEMPLATE_TOKENS: usize = 8;
const SCALARS: [&str; 5] = ["bool", "f16", "f32", "i32", "u32"];
const UNEVALUATED_FUNCTIONS: [&str; 5] = ["determinant", "mix", "quantizeToF16", "smoothstep", "transpose"];
/// The functions whose second argument chooses an invocation.
const SHUFFLES: [&str; 6] = [
    "quadBroadcast",
    "subgroupBroadcast",
    "subgroupShuffle",
    "subgroupShuffleDown",
    "subgroupShuffleUp",
    "subgroupShuffleXor",
];
const ELECT: &str = "\nfn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }";

/// An expression with several spellings, each given by what goes before it and after it.
#[derive(Debug)]
pub struct Site {
    range: Range<usize>,
    /// The text in which naga may place the error.
    reach: Range<usize>,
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
        Self {
            reach: range.clone(),
            range,
            spellings: spellings.into(),
            chosen: 0,
            symptom: "swizzle component not present",
        }
    }

    fn bitcast_argument(range: Range<usize>, is_negative: bool) -> Self {
        let spellings = vec![("", String::new()), ("((", ") + 0i)".to_owned())];
        Self {
            reach: range.clone(),
            range,
            spellings,
            chosen: is_negative.into(),
            symptom: "`u32` cannot represent the abstract value `-",
        }
    }

    /// An `f32` among the arguments converts the others.
    fn first_float_argument(range: Range<usize>, call: Range<usize>, is_f32: bool) -> Self {
        let spellings = vec![("", String::new()), ("((", ") * 1f)".to_owned())];
        Self { reach: call, range, spellings, chosen: is_f32.into(), symptom: "constant" }
    }

    fn invocation_argument(range: Range<usize>) -> Self {
        Self { reach: range.clone(), range, spellings: vec![("u32(", ")".to_owned())], chosen: 0, symptom: "" }
    }

    pub fn opening(&self) -> TextEdit {
        TextEdit::insert(self.range.start, self.spellings[self.chosen].0)
    }

    pub fn closing(&self) -> TextEdit {
        TextEdit::insert(self.range.end, &self.spellings[self.chosen].1)
    }

    pub fn contains(&self, span: Span) -> bool {
        span.to_range().is_some_and(|span| self.reach.start <= span.start && span.end <= self.reach.end)
    }

    pub fn explains(&self, error: &str) -> bool {
        self.chosen == 0 && self.spellings.len() > 1 && error.contains(self.symptom)
    }

    /// Returns whether there was one.
    pub fn try_next_spelling(&mut self) -> bool {
        let has_next = self.chosen + 1 < self.spellings.len();
        self.chosen += usize::from(has_next);
        has_next
    }
}

/// The edits that are always made, and the sites, outer ones first.
pub fn find(source: &WgslSource) -> (Vec<TextEdit>, Vec<Site>) {
    let (meanings, lists) = (meanings(source), argument_lists(source));
    let (mut edits, mut sites) = (without_subgroups_directive(source), Vec::new());
    let has_other_floats = source
        .tokens
        .iter()
        .any(|it| matches!(it.text, "f16" | "f64") || it.text.starts_with(char::is_numeric) && it.text.ends_with("lf"));
    if source.tokens.iter().any(|token| token.text == "subgroupElect") && !meanings.contains_key("subgroupElect") {
        edits.push(TextEdit::insert(source.text.len(), ELECT));
    }
    for (index, token) in source.tokens.iter().enumerate() {
        let name = meanings.get(token.text).copied().unwrap_or(token.text);
        let (size, open) = (vector_size(name), after_template(source, index + 1));
        let Some(list) = lists.get(&open) else { continue };
        let close = source.tokens[list.close];
        let first_argument = || source.tokens[open + 1].start..source.tokens[list.first_end - 1].end();
        if list.close == open + 1 {
            if size.is_some() && token.text == name && name.ends_with(char::is_numeric) && open == index + 1 {
                edits.push(TextEdit::insert(close.start, "0"));
            } else if size.is_some() || is_matrix(name) || SCALARS.contains(&name) {
                edits.push(TextEdit::insert(close.start, source.joined(index..open) + "()"));
            }
        } else if list.first_end == open + 1 {
            continue;
        } else if let Some(size @ 3..) = size
            && list.count > 1
            && (list.count < size || list.has_angle)
        {
            sites.push(Site::nested_vector(token.start..close.end(), size));
        } else if name == "bitcast" {
            let is_literal =
                list.first_end == open + 3 && source.at(open + 1) == "-" && is_integer(source.at(open + 2));
            sites.push(Site::bitcast_argument(first_argument(), is_literal && source.at(index + 2) == "u32"));
        } else if UNEVALUATED_FUNCTIONS.contains(&name) {
            let is_f32 = !has_other_floats && !list.has_angle;
            sites.push(Site::first_float_argument(first_argument(), token.start..close.end(), is_f32));
        } else if SHUFFLES.contains(&name) && list.count == 2 && !meanings.contains_key("u32") {
            sites.push(Site::invocation_argument(source.tokens[list.first_end + 1].start..close.start));
        }
    }
    (edits, sites)
}

/// Makes a `var` of each `let` that cannot be a pointer.
pub fn lets_as_variables(source: &WgslSource) -> Vec<TextEdit> {
    let constants = source.declarations.iter().filter(|it| matches!(it.keyword, "const" | "override"));
    let constants: HashSet<_> = constants.map(|declaration| declaration.name).collect();
    let lets = source.declarations.iter().filter(|declaration| declaration.keyword == "let").filter(|declaration| {
        let value = declaration.body.clone().map(|index| source.at(index)).skip_while(|&text| text != "=").skip(1);
        match value.filter(|&text| text != "(" && text != ")").take(2).collect::<Vec<_>>()[..] {
            ["&", ..] => false,
            [word] => {
                constants.contains(word) || word.starts_with(char::is_numeric) || matches!(word, "true" | "false")
            }
            _ => true,
        }
    });
    let keywords = lets.map(|declaration| source.tokens[declaration.body.start - 2]);
    keywords.map(|keyword| TextEdit { range: keyword.start..keyword.end(), text: "var".to_owned() }).collect()
}

/// For each name that the module declares, the name at the end of its aliases, or nothing if that is not predeclared.
fn meanings<'a>(source: &WgslSource<'a>) -> HashMap<&'a str, &'a str> {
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
fn after_template(source: &WgslSource, start: usize) -> usize {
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
    /// The token after the first argument.
    first_end: usize,
    count: usize,
    /// Whether some of the commas may belong to a template list.
    has_angle: bool,
}

impl ArgumentList {
    fn end_argument(&mut self, token: usize) {
        if self.count == 0 {
            self.first_end = token;
        }
        self.count += 1;
    }
}

/// The lists, by their opening tokens.
pub fn argument_lists(source: &WgslSource) -> HashMap<usize, ArgumentList> {
    let (mut lists, mut open) = (HashMap::new(), Vec::<(usize, ArgumentList)>::new());
    for (index, token) in source.tokens.iter().enumerate() {
        match (token.text, open.last_mut()) {
            ("(", _) => open.push((index, ArgumentList::default())),
            (",", Some((_, list))) => list.end_argument(index),
            ("<", Some((_, list))) => list.has_angle = true,
            (")", Some((_, list))) => {
                list.close = index;
                if source.at(index - 1) != "," {
                    list.end_argument(index);
                }
                lists.extend(open.pop());
            }
            _ => {}
        }
    }
    lists
}

fn without_subgroups_directive(source: &WgslSource) -> Vec<TextEdit> {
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
        |index: usize| TextEdit { range: source.tokens[index].start..source.tokens[index].end(), text: String::new() };
    removed.into_iter().map(remove).collect()
}
