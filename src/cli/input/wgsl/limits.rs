//! Refuses WGSL on which naga would run out of stack. It limits nesting itself, but not a chain such as `a + a + a`, or
//! one of `else if`.

const MAX_BYTES: usize = 1 << 20;
const MAX_ELSES: usize = 8192;
const MAX_OPERATORS: usize = 4096;

const LINE_BREAKS: [char; 7] = ['\n', '\u{B}', '\u{C}', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

pub fn check(text: &str) -> Result<(), String> {
    if text.len() > MAX_BYTES {
        return Err(format!("the input is past the limit of {} MiB for WGSL", MAX_BYTES >> 20));
    }
    if text.matches("else").count() > MAX_ELSES {
        return Err(format!("the input is past the limit of {MAX_ELSES} uses of `else` for WGSL"));
    }
    let (mut level, mut outer_levels) = (Level::default(), Vec::new());
    for (offset, c) in without_comments(text) {
        level.operators += usize::from("+-*/%&|^!~<>.[".contains(c));
        match c {
            '<' => level.open_angles += 1,
            '>' => level.open_angles = level.open_angles.saturating_sub(1),
            '(' | '[' => outer_levels.push(std::mem::take(&mut level)),
            ')' | ']' => {
                let inner = std::mem::replace(&mut level, outer_levels.pop().unwrap_or_default());
                level.inner = level.inner.max(inner.longest());
            }
            // The comma in `array<f32, 2>` ends no expression.
            ',' if level.open_angles > 0 => {}
            ',' | ';' => level = Level { earlier: level.longest(), ..Level::default() },
            _ => {}
        }
        if level.longest() > MAX_OPERATORS {
            let line = 1 + text[..offset].matches('\n').count();
            return Err(format!("line {line}: the expression is past the limit of {MAX_OPERATORS} operators"));
        }
    }
    Ok(())
}

/// The expressions within one pair of brackets, or outside all. A chain's length is counted in operators.
#[derive(Default)]
struct Level {
    /// The longest chain among the expressions that have ended.
    earlier: usize,
    /// The current expression's own operators, and the longest chain within its brackets.
    operators: usize,
    inner: usize,
    open_angles: usize,
}

impl Level {
    fn longest(&self) -> usize {
        self.earlier.max(self.operators + self.inner)
    }
}

/// Each character that is not in a comment, with its offset. Block comments nest.
fn without_comments(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut offset, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (offset, &text[offset..]);
            let c = rest.chars().next()?;
            match (rest.get(..2), depth) {
                (Some("/*"), _) => (offset, depth) = (offset + 2, depth + 1),
                (Some("*/"), 1..) => (offset, depth) = (offset + 2, depth - 1),
                (Some("//"), 0) => offset += rest.find(LINE_BREAKS).unwrap_or(rest.len()),
                _ => {
                    offset += c.len_utf8();
                    if depth == 0 {
                        return Some((start, c));
                    }
                }
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn no_comma_or_comment_hides_a_chain() {
        for link in ["+ min(a, a)", "+ array<f32, 1>(a)[0]", "+ a /* ; */", "/* // */ + a", "+ a // ;\r"] {
            assert!(check(&link.repeat(5000)).is_err(), "{link}");
        }
        assert!(check(&format!("f(a{0}, a){0}", "+a".repeat(3000))).is_err());
    }

    #[test]
    fn lists_statements_and_comments_are_no_chains() {
        for item in ["vec2<f32>(-1.0, 1.0), ", "if a < b { a += 1; }", "/* - /* é */ - */", "// -\n"] {
            assert_eq!(check(&item.repeat(5000)), Ok(()), "{item}");
        }
    }
}
