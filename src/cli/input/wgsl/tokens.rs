//! Splits WGSL into words and punctuation, and finds its declarations. Whatever is malformed is left for naga to report.

use std::ops::Range;

const LINE_BREAKS: [char; 7] = ['\n', '\u{B}', '\u{C}', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const BLANKS: [char; 4] = [' ', '\t', '\u{200E}', '\u{200F}'];

/// A run of letters and digits, a string, or one character of punctuation.
#[derive(Clone, Copy, Debug)]
pub struct WgslToken<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl WgslToken<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_in_word)
    }
}

/// A declaration at module scope or in a function.
#[derive(Debug)]
pub struct Declaration<'a> {
    pub keyword: &'a str,
    pub name: &'a str,
    /// The tokens from the name to the closing `;` or `}`, without either. A function has none.
    pub body: Range<usize>,
    pub is_global: bool,
}

pub struct WgslSource<'a> {
    pub text: &'a str,
    pub tokens: Vec<WgslToken<'a>>,
    pub declarations: Vec<Declaration<'a>>,
}

impl<'a> WgslSource<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut source = Self { text, tokens: tokens(text), declarations: Vec::new() };
        source.declarations = source.find_declarations();
        source
    }

    /// The text of a token, or nothing past the end.
    pub fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// The first token from `start` on that is `text`, or else the end.
    pub fn find(&self, start: usize, text: &str) -> usize {
        (start..self.tokens.len()).find(|&index| self.at(index) == text).unwrap_or(self.tokens.len())
    }

    /// The tokens on one line, without comments.
    pub fn joined(&self, range: Range<usize>) -> String {
        let gap =
            |index: usize| if index > 0 && self.tokens[index - 1].end() < self.tokens[index].start { " " } else { "" };
        range.flat_map(|index| [gap(index), self.at(index)]).collect()
    }

    pub fn line(&self, token: &WgslToken) -> usize {
        1 + self.text[..token.start].matches('\n').count()
    }

    fn find_declarations(&self) -> Vec<Declaration<'a>> {
        let (mut found, mut next, mut depth) = (Vec::new(), 0, 0_usize);
        while next < self.tokens.len() {
            let keyword = self.at(next);
            next += 1;
            match keyword {
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                "alias" | "const" | "fn" | "let" | "override" | "struct" | "var" => {
                    let name = if self.at(next) == "<" { self.find(next, ">") + 1 } else { next };
                    let end = match keyword {
                        "fn" => name,
                        "struct" => self.find(name, "}"),
                        _ => self.find(name, ";"),
                    };
                    let body = (name + 1).min(end)..end;
                    found.push(Declaration { keyword, name: self.at(name), body, is_global: depth == 0 });
                    next = end + 1;
                }
                _ => {}
            }
        }
        found
    }
}

fn is_blank(c: char) -> bool {
    BLANKS.contains(&c) || LINE_BREAKS.contains(&c)
}

fn is_in_word(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !c.is_ascii() && !is_blank(c)
}

fn tokens(text: &str) -> Vec<WgslToken<'_>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (rest.find(LINE_BREAKS), false),
            '/' if rest.starts_with("/*") => (block_comment_length(rest), false),
            '"' => (string_length(rest), true),
            _ if is_in_word(first) => (rest.find(|c| !is_in_word(c)), true),
            _ => (Some(first.len_utf8()), !is_blank(first)),
        };
        let text = &rest[..length.unwrap_or(rest.len())];
        tokens.extend(is_token.then_some(WgslToken { text, start }));
        start += text.len();
    }
    tokens
}

/// Block comments nest.
fn block_comment_length(text: &str) -> Option<usize> {
    let (mut offset, mut depth) = (2, 1);
    while depth > 0 {
        (offset, depth) = match text.as_bytes().get(offset..offset + 2)? {
            b"/*" => (offset + 2, depth + 1),
            b"*/" => (offset + 2, depth - 1),
            _ => (offset + 1, depth),
        };
    }
    Some(offset)
}

/// WGSL has no strings, but naga does, and no comment starts within one.
fn string_length(text: &str) -> Option<usize> {
    let mut offset = 1;
    loop {
        match text.as_bytes().get(offset)? {
            b'"' => return Some(offset + 1),
            b'\\' => offset += 2,
            _ => offset += 1,
        }
    }
}
