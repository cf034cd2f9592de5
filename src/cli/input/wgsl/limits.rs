//! Refuses WGSL on which naga would run out of stack or memory.
//!
//! naga limits brackets and braces itself. It does not limit a chain such as `a + a + a`, one of `else if`, or types and
//! constants that are built from each other.

use super::tokens::{Declaration, WgslSource};
use std::collections::HashMap;

const MAX_BYTES: usize = 1 << 20;
const MAX_ELSES: usize = 8192;
const MAX_OPERATORS: usize = 4096;
const MAX_TYPE_LEVELS: usize = 1024;
/// naga may copy a whole constant wherever it is named.
const MAX_CONSTANT_VALUES: usize = 1 << 22;

// Each is at least twice what an unoptimised build of naga takes.
/// For the longest expression, the deepest type and the deepest braces.
const BASE_STACK_BYTES: usize = 128 << 20;
const STACK_BYTES_PER_ELSE: usize = 96 << 10;
const STACK_BYTES_PER_DECLARATION: usize = 4 << 10;

pub fn check_size(text: &str) -> Result<(), String> {
    if text.len() > MAX_BYTES {
        return Err(format!("the input is past the limit of {} MiB for WGSL", MAX_BYTES >> 20));
    }
    Ok(())
}

/// The stack for [`check`] and for naga. Only the pages that they touch take memory.
pub fn stack_bytes(source: &WgslSource) -> Result<usize, String> {
    let elses = source.tokens.iter().filter(|token| token.text == "else").count();
    if elses > MAX_ELSES {
        return Err(format!("the input is past the limit of {MAX_ELSES} uses of `else` for WGSL"));
    }
    Ok(BASE_STACK_BYTES + elses * STACK_BYTES_PER_ELSE + source.declarations.len() * STACK_BYTES_PER_DECLARATION)
}

pub fn check(source: &WgslSource) -> Result<(), String> {
    check_chains(source)?;
    check_declarations(source)
}

fn check_chains(source: &WgslSource) -> Result<(), String> {
    let (mut level, mut outer_levels) = (Level::default(), Vec::new());
    for token in &source.tokens {
        level.operators += usize::from(token.text.starts_with(|c| "+-*/%&|^!~<>.[".contains(c)));
        match token.text {
            "<" => level.open_angles += 1,
            ">" => level.open_angles = level.open_angles.saturating_sub(1),
            "(" | "[" => outer_levels.push(std::mem::take(&mut level)),
            ")" | "]" => {
                let inner = std::mem::replace(&mut level, outer_levels.pop().unwrap_or_default());
                level.inner = level.inner.max(inner.longest());
            }
            // The comma in `array<f32, 2>` ends no expression.
            "," if level.open_angles > 0 => {}
            "," | ";" | "{" => level = Level { earlier: level.longest(), ..Level::default() },
            _ => {}
        }
        if level.longest() > MAX_OPERATORS {
            let line = source.line(token);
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

/// Upper bounds on what a name stands for.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// The values of a constant array or struct.
    values: usize,
    /// How deeply its type nests.
    levels: usize,
}

struct Extents<'a> {
    source: &'a WgslSource<'a>,
    globals: HashMap<&'a str, &'a Declaration<'a>>,
    known: HashMap<&'a str, Extent>,
    /// The greatest extent of each name so far in the current function.
    locals: HashMap<&'a str, Extent>,
}

impl<'a> Extents<'a> {
    fn of_global(&mut self, name: &'a str) -> Extent {
        let Some(&declaration) = self.globals.get(name) else { return Extent::default() };
        if !self.known.contains_key(name) {
            // This ends a cycle, which naga reports.
            self.known.insert(name, Extent::default());
            let extent = self.measure(declaration);
            self.known.insert(name, extent);
        }
        self.known[name]
    }

    fn of_name(&mut self, name: &'a str, is_in_function: bool) -> Extent {
        let local = self.locals.get(name).copied().filter(|_| is_in_function).unwrap_or_default();
        let global = self.of_global(name);
        Extent { values: local.values.max(global.values), levels: local.levels.max(global.levels) }
    }

    fn measure(&mut self, declaration: &Declaration<'a>) -> Extent {
        let (mut sum, mut largest, mut levels, mut builds_composite) = (0_usize, 0, 0, false);
        // The levels that the declaration adds: one for each open bracket that follows `array`.
        let (mut brackets, mut arrays) = (Vec::new(), 0_usize);
        for index in declaration.body.clone() {
            let token = self.source.tokens[index];
            match token.text {
                "(" | "<" => {
                    let is_array = self.source.at(index - 1) == "array";
                    brackets.push(is_array);
                    arrays += usize::from(is_array);
                }
                ")" | ">" => arrays -= usize::from(brackets.pop() == Some(true)),
                name if token.is_word() && self.source.at(index - 1) != "." && self.source.at(index + 1) != ":" => {
                    let part = self.of_name(name, !declaration.is_global);
                    let is_type = self.globals.get(name).is_some_and(|it| matches!(it.keyword, "alias" | "struct"));
                    builds_composite |= is_type || name == "array";
                    (sum, largest) = (sum.saturating_add(part.values.max(1)), largest.max(part.values));
                    levels = levels.max(arrays + part.levels);
                }
                _ => {}
            }
        }
        let values = if builds_composite { sum } else { largest };
        Extent {
            values: if declaration.keyword == "const" { values } else { 0 },
            levels: levels + usize::from(declaration.keyword == "struct"),
        }
    }
}

fn check_declarations(source: &WgslSource) -> Result<(), String> {
    let globals = source.declarations.iter().filter(|it| it.is_global).map(|it| (it.name, it)).collect();
    let mut extents = Extents { source, globals, known: HashMap::new(), locals: HashMap::new() };
    let (mut declarations, mut copied) = (source.declarations.iter().peekable(), 0_usize);
    for (index, token) in source.tokens.iter().enumerate() {
        if let Some(declaration) = declarations.next_if(|declaration| declaration.body.end == index) {
            let extent = extents.measure(declaration);
            if extent.levels > MAX_TYPE_LEVELS {
                let line = source.line(token);
                return Err(format!("line {line}: the type is past the limit of {MAX_TYPE_LEVELS} levels"));
            } else if declaration.is_global {
                extents.locals = HashMap::new();
            } else {
                let local = extents.locals.entry(declaration.name).or_default();
                *local = Extent { values: local.values.max(extent.values), levels: local.levels.max(extent.levels) };
            }
        } else if token.is_word() {
            copied = copied.saturating_add(extents.of_name(token.text, true).values);
            if copied > MAX_CONSTANT_VALUES {
                let line = source.line(token);
                return Err(format!(
                    "line {line}: the uses of constants are past the limit of {MAX_CONSTANT_VALUES} values"
                ));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::WgslSource;

    fn check(text: &str) -> Result<(), String> {
        let source = WgslSource::new(text);
        super::stack_bytes(&source).and_then(|_| super::check(&source))
    }

    #[test]
    fn no_comma_comment_or_string_hides_a_chain() {
        for link in ["+ min(a, a)", "+ array<f32, 1>(a)[0]", "+ a /* ; */", "/* // */ + a", "+ a // ;\r", "+ \";\""] {
            assert!(check(&link.repeat(5000)).is_err(), "{link}");
        }
        for start in ["\"/*\"", "\"//\"", r#""\"/*""#, "/* \" */", "// \"\n", "/*/ */"] {
            assert!(check(&format!("{start}{}", "+a".repeat(5000))).is_err(), "{start}");
        }
        assert!(check(&format!("f(a{0}, a){0}", "+a".repeat(3000))).is_err());
    }

    #[test]
    fn lists_statements_and_comments_are_no_chains() {
        let items =
            ["vec2<f32>(-1.0, 1.0), ", "if a < b { a += 1; }", "if a < b {}", "/* - /* é */ - */", "// - else\n"];
        for item in items.into_iter().chain(["let elsewhere = array(array(1), array(2));"]) {
            assert_eq!(check(&item.repeat(9000)), Ok(()), "{item}");
        }
    }
}
