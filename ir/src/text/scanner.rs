//! Reads the words, names and punctuation of a text, and writes names so that they read back.

use super::ParseError;
use std::fmt::{self, Write};

pub(super) type Parsed<T> = Result<T, ParseError>;

/// How much of the input an error repeats.
const MAX_QUOTED_CHARS: usize = 40;

/// What follows a sigil: `name`, `7`, `name.7` or `"any name".7`. The number only tells equal names apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct TextSymbol {
    pub name: Option<String>,
    pub number: Option<u32>,
}

impl fmt::Display for TextSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_deref() {
            Some(name) if is_identifier(name) => f.write_str(name)?,
            Some(name) => Quoted(name).fmt(f)?,
            None => {}
        }
        let dot = if self.name.is_some() { "." } else { "" };
        self.number.map_or(Ok(()), |number| write!(f, "{dot}{number}"))
    }
}

/// A string in quotes, in printable ASCII alone.
pub(super) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                ' '..='~' => f.write_char(character)?,
                _ => write!(f, "\\u{{{:x}}}", u32::from(character))?,
            }
        }
        f.write_char('"')
    }
}

fn is_name_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_name_char)
}

/// An unsigned number in decimal, or in hexadecimal after `0x`.
pub(super) fn unsigned(word: &str) -> Option<u64> {
    let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// A position in a text. It never rests on a blank or a comment, but does on a line's end.
pub(super) struct Scanner<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut scanner = Self { text, rest: text };
        scanner.advance(0);
        scanner.skip_empty_lines();
        scanner
    }

    /// The byte offset of what comes next.
    pub fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn error_at(&self, position: usize, message: impl Into<String>) -> ParseError {
        let before = &self.text[..position];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        ParseError { line: before.matches('\n').count() + 1, column, message: message.into() }
    }

    /// An error that says what should have come next.
    pub fn expected(&self, what: &str) -> ParseError {
        let found = match (self.rest.chars().next(), self.peek_word()) {
            (None, _) => "the end of the text".to_owned(),
            (Some('\n'), _) => "the end of the line".to_owned(),
            (Some(character), "") => format!("`{}`", character.escape_debug()),
            (_, word) => format!("`{}`", &word[..word.len().min(MAX_QUOTED_CHARS)]),
        };
        self.error_at(self.position(), format!("expected {what}, found {found}"))
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with(';') {
            self.rest = self.rest.trim_start_matches(|character| character != '\n');
        }
    }

    fn skip_empty_lines(&mut self) {
        while self.eat("\n") {}
    }

    pub fn is_at(&self, punctuation: &str) -> bool {
        self.rest.starts_with(punctuation)
    }

    pub fn is_at_line_end(&self) -> bool {
        self.is_at_end() || self.is_at("\n")
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let is_there = self.is_at(punctuation);
        if is_there {
            self.advance(punctuation.len());
        }
        is_there
    }

    pub fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    /// Takes a comma, after which a list may go on in the next line.
    pub fn eat_comma(&mut self) -> bool {
        let is_there = self.eat(",");
        if is_there {
            self.skip_empty_lines();
        }
        is_there
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.is_at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        self.skip_empty_lines();
        Ok(())
    }

    /// The keyword or the number that comes next; empty if there is none.
    pub fn peek_word(&self) -> &'a str {
        let ends = |character| !is_name_char(character) && !matches!(character, '.' | '-' | '+');
        &self.rest[..self.rest.find(ends).unwrap_or(self.rest.len())]
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Takes the next word if `meaning` knows it.
    pub fn try_word<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let meant = meaning(word)?;
        self.advance(word.len());
        Some(meant)
    }

    pub fn word<T>(&mut self, what: &str, meaning: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.try_word(meaning).ok_or_else(|| self.expected(what))
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        self.try_word(|word| unsigned(word)?.try_into().ok())
            .ok_or_else(|| self.expected(&format!("a number of at most {} bits", 8 * size_of::<T>())))
    }

    /// The number after `key`, if that comes next.
    pub fn keyed<T: TryFrom<u64>>(&mut self, key: &str) -> Parsed<Option<T>> {
        self.eat_word(key).then(|| self.number()).transpose()
    }

    pub fn symbol(&mut self, sigil: char) -> Parsed<TextSymbol> {
        let start = self.position();
        self.rest = self.rest.strip_prefix(sigil).ok_or_else(|| self.expected(&format!("a name with `{sigil}`")))?;
        let name = if self.is_at("\"") {
            Some(self.quoted()?)
        } else if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            None
        } else {
            let name = Some(self.take_while(is_name_char)).filter(|name| !name.is_empty());
            Some(name.ok_or_else(|| self.expected("a name"))?.to_owned())
        };
        let mut number = None;
        if name.is_none() || self.is_at(".") {
            self.rest = &self.rest[usize::from(name.is_some())..];
            let digits = self.take_while(is_name_char).parse();
            number = Some(digits.map_err(|_| self.error_at(start, "a name's number must be decimal, below 2^32"))?);
        }
        self.advance(0);
        Ok(TextSymbol { name, number })
    }

    pub fn string(&mut self) -> Parsed<String> {
        let string = self.quoted()?;
        self.advance(0);
        Ok(string)
    }

    fn take_while(&mut self, takes: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|next| !takes(next)).unwrap_or(self.rest.len()));
        taken
    }

    fn quoted(&mut self) -> Parsed<String> {
        self.rest = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut string = String::new();
        loop {
            string.push_str(self.take_while(|character| !matches!(character, '"' | '\\' | '\n')));
            let start = self.position();
            if let Some(rest) = self.rest.strip_prefix('"') {
                self.rest = rest;
                return Ok(string);
            }
            self.rest = self.rest.strip_prefix('\\').ok_or_else(|| self.expected("`\"`"))?;
            let escaped = self.escape();
            string.push(escaped.ok_or_else(|| self.error_at(start, r#"the escapes are \", \\ and \u{hex}"#))?);
        }
    }

    fn escape(&mut self) -> Option<char> {
        if let Some(rest) = self.rest.strip_prefix(['"', '\\']) {
            return std::mem::replace(&mut self.rest, rest).chars().next();
        }
        self.rest = self.rest.strip_prefix("u{")?;
        let digits = self.take_while(|character| character.is_ascii_hexdigit());
        self.rest = self.rest.strip_prefix('}')?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }
}
