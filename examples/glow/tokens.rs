//! Splits a Glow program into names, numbers and signs. `#` starts a comment.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Token<'_> {
    pub fn is_name(self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }
}

/// The tokens of `text`, and an empty one for its end.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    for (whole, line) in text.trim_start_matches('\u{FEFF}').lines().zip(1..) {
        let mut rest = whole.trim_start();
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let run = |goes_on: fn(char) -> bool| rest.find(|next| !goes_on(next)).unwrap_or(rest.len());
            let length = match first {
                '0'..='9' => run(|next| next.is_ascii_digit() || next == '.'),
                _ if ["->", "<=", ">=", "==", "!=", "&&", "||"].iter().any(|sign| rest.starts_with(sign)) => 2,
                _ => run(|next| next.is_alphanumeric() || next == '_').max(first.len_utf8()),
            };
            tokens.push(Token { text: &rest[..length], line, column: (whole.len() - rest.len()) as u32 + 1 });
            rest = rest[length..].trim_start();
        }
    }
    tokens.push(Token { text: "", line: text.lines().count() as u32 + 1, column: 1 });
    tokens
}
