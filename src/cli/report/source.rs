//! The text of source lines, from the files that a module carries. No file is read that a module only names.

use std::collections::HashMap;

/// A line that many instructions come from is shown many times, so it is cut here.
const MAX_LINE_CHARS: usize = 200;

#[derive(Default)]
pub struct SourceText {
    files: HashMap<String, HashMap<u32, String>>,
}

impl SourceText {
    /// Numbers the lines of each file, as its `#line` directives say.
    pub fn new(files: &[(String, String)]) -> Self {
        let mut source = Self::default();
        for (name, text) in files {
            let (mut lines, mut number) = (source.files.entry(name.clone()).or_default(), 1u32);
            for line in text.lines().map(str::trim) {
                if let Some((next, file)) = line_directive(line) {
                    number = next;
                    if let Some(file) = file {
                        lines = source.files.entry(file.to_owned()).or_default();
                    }
                } else {
                    lines.insert(number, line.chars().take(MAX_LINE_CHARS).collect());
                    number = number.saturating_add(1);
                }
            }
        }
        source
    }

    pub fn line(&self, file: &str, number: u32) -> &str {
        self.files.get(file).and_then(|lines| lines.get(&number)).map_or("", String::as_str)
    }
}

/// The number of the next line, and perhaps the name of its file.
fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let operands = line.strip_prefix('#')?.trim_start().strip_prefix("line")?;
    Some((operands.split_whitespace().next()?.parse().ok()?, operands.split('"').nth(1)))
}

#[cfg(test)]
mod tests {
    use super::SourceText;

    #[test]
    fn directives_renumber_and_rename() {
        let text = "// a tool's remark\r\n#line 1\r\none\r\n  two\r\n# line 7 \"b.h\"\r\nseven";
        let source = SourceText::new(&[("a".to_owned(), text.to_owned())]);
        let lines = [("a", 1), ("a", 2), ("a", 3), ("b.h", 7)].map(|(file, number)| source.line(file, number));
        assert_eq!(lines, ["one", "two", "", "seven"]);
    }
}
