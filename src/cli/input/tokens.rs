//! Splits GLSL, HLSL and Slang into tokens, and follows their includes.

use super::tools::TranslationRequest;
use crate::files;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug)]
pub enum ShadingToken<'a> {
    /// A name, a number, a string or a sign.
    Word(&'a str),
    /// A line for the preprocessor, without its `#`.
    Directive(&'a str),
}

impl<'a> ShadingToken<'a> {
    pub fn word(self) -> Option<&'a str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    /// The words of a directive, or none.
    pub fn directive(self) -> Vec<&'a str> {
        if let Self::Directive(line) = self { split(line).filter_map(Self::word).collect() } else { Vec::new() }
    }

    /// The file that an `#include` names.
    fn included(self) -> Option<&'a str> {
        let Self::Directive(line) = self else { return None };
        let name = line.trim_start().strip_prefix("include")?.trim_start().strip_prefix(['"', '<'])?;
        name.split(['"', '>']).next()
    }
}

/// The tokens of `text`, without its comments.
pub fn split(mut text: &str) -> impl Iterator<Item = ShadingToken<'_>> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '\u{FEFF}' | '\\'));
            let past =
                |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
            let length = match text.chars().next()? {
                '/' if text.starts_with("//") => past(2, "\n"),
                '/' if text.starts_with("/*") => past(2, "*/"),
                '#' => directive_length(text),
                '"' => text[1..].find(['"', '\n']).map_or(text.len(), |at| at + 2),
                ':' if text.starts_with("::") => 2,
                first if is_in_name(first) => text.find(|c| !is_in_name(c)).unwrap_or(text.len()),
                first => first.len_utf8(),
            };
            let token;
            (token, text) = text.split_at(length);
            if !token.starts_with("//") && !token.starts_with("/*") {
                return Some(token.strip_prefix('#').map_or(ShadingToken::Word(token), ShadingToken::Directive));
            }
        }
    })
}

/// A backslash continues a directive on the next line.
fn directive_length(text: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        length += line.len();
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    length
}

/// A shader's text, and that of each file that it may include.
pub struct IncludedTexts {
    texts: Vec<String>,
    /// For a text and a name that it includes, the text that this stands for.
    includes: HashMap<(usize, String), usize>,
}

impl IncludedTexts {
    /// A file that cannot be read is left out: it is in a branch that is not taken, or the compiler will say so.
    pub fn read(request: TranslationRequest<'_>) -> Self {
        let mut sources = Self { texts: vec![String::from_utf8_lossy(request.text).into()], includes: HashMap::new() };
        let (mut folders, mut known) = (vec![request.folder()], HashMap::<PathBuf, usize>::new());
        let mut next = 0;
        while let Some(text) = sources.texts.get(next) {
            for name in Vec::from_iter(split(text).filter_map(ShadingToken::included).map(str::to_owned)) {
                let searched = [&folders[next], &folders[0]].into_iter().chain(&request.flags.include_folders);
                let found = searched.map(|folder| folder.join(&name)).find(|path| path.is_file());
                let Some(path) = found.and_then(|path| path.canonicalize().ok()) else { continue };
                let index = *known.entry(path).or_insert_with_key(|path| {
                    folders.push(path.parent().unwrap_or(Path::new("")).to_owned());
                    sources.texts.push(String::from_utf8_lossy(&files::read(path).unwrap_or_default()).into());
                    sources.texts.len() - 1
                });
                sources.includes.insert((next, name), index);
            }
            next += 1;
        }
        sources
    }

    /// All the tokens, with those of each file where it is first included.
    pub fn tokens(&self) -> Vec<ShadingToken<'_>> {
        let (mut tokens, mut is_seen) = (Vec::new(), vec![false; self.texts.len()]);
        let mut open = vec![(0, split(&self.texts[0]))];
        while let Some((file, rest)) = open.last_mut() {
            let Some(token) = rest.next() else {
                open.pop();
                continue;
            };
            match token.included().and_then(|name| self.includes.get(&(*file, name.to_owned()))) {
                Some(&index) if !std::mem::replace(&mut is_seen[index], true) => {
                    open.push((index, split(&self.texts[index])));
                }
                _ => tokens.push(token),
            }
        }
        tokens
    }
}
