//! Reads from a shader's text what its SPIR-V no longer tells: which bindings and locations the author chose.
//!
//! This is no parser. The text has compiled, so a few tokens of each declaration are enough.

use super::semantics::Semantic;
use super::tokens::{self, ShadingToken};
use gcnc::HlslRegister;
use spirv::StorageClass;
use std::collections::{HashMap, HashSet};

/// Where a resource's binding number comes from. Of several declarations of one name, the greatest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Numbering {
    /// The tool chose it.
    Automatic,
    /// `: register(t0)`.
    Register,
    /// `layout(binding = 0)` or `[[vk::binding(0)]]`.
    Binding,
}

/// What `#pragma pack_matrix` makes of matrices that have no modifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MatrixPacking {
    #[default]
    ColumnMajor,
    RowMajor,
    /// It changes within the text, or depends on an `#if`.
    Varies,
}

#[derive(Debug, Default)]
pub struct Declarations {
    numberings: HashMap<String, Numbering>,
    registers: HashMap<String, Vec<HlslRegister>>,
    /// GLSL's inputs and outputs that have no location.
    unlocated: HashSet<(String, StorageClass)>,
    /// The semantics with a `[[vk::location]]`, and its number if that is a literal.
    located: HashSet<(Semantic, Option<u32>)>,
    pub matrix_packing: MatrixPacking,
    /// Whether any matrix is declared `row_major`.
    pub has_row_major: bool,
    /// Whether a function has a `[shader]` attribute.
    pub marks_entry_points: bool,
    /// Whether a buffer has a `[[vk::counter_binding]]`.
    pub binds_counters: bool,
}

impl Declarations {
    pub fn numbering(&self, name: &str) -> Option<Numbering> {
        self.numberings.get(name).copied()
    }

    pub fn registers(&self, name: &str) -> &[HlslRegister] {
        self.registers.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn lacks_location(&self, name: &str, class: StorageClass) -> bool {
        self.unlocated.contains(&(name.to_owned(), class))
    }

    pub fn gives_location(&self, semantic: &Semantic, location: u32) -> bool {
        [Some(location), None].into_iter().any(|number| self.located.contains(&(semantic.clone(), number)))
    }

    /// `text` has been through the preprocessor.
    pub fn of_glsl(text: &str) -> Self {
        let mut found = Self::default();
        let tokens: Vec<_> = tokens::split(text).filter_map(ShadingToken::word).collect();
        for statement in statements(&tokens) {
            let outer: Vec<_> = outermost(statement).map(|index| statement[index]).collect();
            // A block's members may have the locations.
            let sets = |key| statement.windows(2).any(|pair| pair[0].eq_ignore_ascii_case(key) && pair[1] == "=");
            let is_declared = |pair: &&[&str]| matches!(pair[1], ";" | "," | "[" | "{");
            let names = outer.windows(2).filter(is_declared).map(|pair| pair[0].to_owned());
            let class = [("in", StorageClass::Input), ("out", StorageClass::Output)];
            if let Some((_, class)) = class.into_iter().find(|(word, _)| outer.contains(word)) {
                found.unlocated.extend(names.filter(|_| !sets("location")).map(|name| (name, class)));
            } else if outer.contains(&"uniform") || outer.contains(&"buffer") {
                let numbering = if sets("binding") { Numbering::Binding } else { Numbering::Automatic };
                found.numberings.extend(names.map(|name| (name, numbering)));
            }
        }
        found
    }

    /// `tokens` are those of a file and all that it includes. No macro is expanded, and every branch of an `#if` counts.
    pub fn of_hlsl(tokens: &[ShadingToken<'_>]) -> Self {
        let mut found = Self { matrix_packing: matrix_packing(tokens), ..Self::default() };
        let words: Vec<_> = tokens.iter().filter_map(|token| token.word()).collect();
        found.marks_entry_points = words.windows(3).any(|three| three == ["[", "shader", "("]);
        found.has_row_major = words.contains(&"row_major");
        found.binds_counters = words.contains(&"counter_binding");
        let [bindings, locations] = ["binding", "location"].map(|attribute| HlslAttribute::new(attribute, tokens));
        for statement in statements(&words) {
            found.add_resources(statement, &bindings);
        }
        let mut location = None;
        for index in 0..words.len() {
            match words[index..] {
                [_, "(", number, ..] if locations.is_at(&words, index) => location = Some(number.parse().ok()),
                [":", semantic, ..] => found.located.extend(location.take().map(|it| (Semantic::parse(semantic), it))),
                [";", ..] => location = None,
                _ => {}
            }
        }
        found
    }

    fn add_resources(&mut self, statement: &[&str], bindings: &HlslAttribute<'_>) {
        let has_binding = (0..statement.len()).any(|index| bindings.is_at(statement, index));
        // Array lengths and attributes may stand between a name and what follows it.
        let outer: Vec<_> = outermost(statement).filter(|&index| statement[index] != "[").collect();
        for pair in outer.windows(2) {
            let name = statement[pair[0]];
            let numbering = match statement[pair[1]..] {
                [";" | "," | "{", ..] if has_binding => Numbering::Binding,
                [";" | "," | "{", ..] => Numbering::Automatic,
                [":", ..] if has_binding => Numbering::Binding,
                [":", ..] => Numbering::Register,
                _ => continue,
            };
            let known = self.numberings.entry(name.to_owned()).or_insert(numbering);
            *known = numbering.max(*known);
            if let [":", "register", "(", register, ..] = statement[pair[1]..] {
                self.registers.entry(name.to_owned()).or_default().extend(register.parse::<HlslRegister>());
            }
        }
    }
}

/// An attribute such as `[[vk::binding(0)]]`, which portable shaders hide in a macro.
struct HlslAttribute<'a> {
    name: &'a str,
    macros: HashSet<&'a str>,
}

impl<'a> HlslAttribute<'a> {
    fn new(name: &'a str, tokens: &[ShadingToken<'a>]) -> Self {
        let mut attribute = Self { name, macros: HashSet::new() };
        for token in tokens {
            if let ["define", defined, ref body @ ..] = token.directive()[..]
                && (0..body.len()).any(|index| attribute.is_at(body, index))
            {
                attribute.macros.insert(defined);
            }
        }
        attribute
    }

    fn is_at(&self, words: &[&str], index: usize) -> bool {
        self.macros.contains(words[index]) || words[index] == self.name && words[..index].ends_with(&["vk", "::"])
    }
}

/// The declarations outside all functions and structs, each with the token that ends it.
fn statements<'a, 't>(words: &'a [&'t str]) -> Vec<&'a [&'t str]> {
    let (mut found, mut start, mut depth, mut is_open_ended) = (Vec::new(), 0, 0usize, false);
    for (index, &word) in words.iter().enumerate() {
        let ends = match word {
            // What a namespace holds is as global as the rest.
            "{" if depth == 0 && words[start] == "namespace" => true,
            "{" => {
                if depth == 0 {
                    // A function or a `cbuffer` needs no semicolon. A block of GLSL goes on to the name of its instance.
                    let head = &words[start..index];
                    is_open_ended = matches!(head, [.., ")"] | [.., ")", ":", _])
                        || head.iter().any(|word| matches!(*word, "cbuffer" | "tbuffer"));
                }
                depth += 1;
                false
            }
            "}" if depth == 0 => true,
            "}" => {
                depth -= 1;
                depth == 0 && is_open_ended
            }
            _ => word == ";" && depth == 0,
        };
        if ends {
            found.push(&words[start..=index]);
            start = index + 1;
        }
    }
    found
}

/// The indices of the words outside all brackets, and of the brackets that open there.
fn outermost<'a>(statement: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    let mut depth = 0usize;
    (0..statement.len()).filter(move |&index| {
        let is_outside = depth == 0;
        match statement[index] {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}

fn matrix_packing(tokens: &[ShadingToken<'_>]) -> MatrixPacking {
    let is_matrix = |word: &str| {
        word == "matrix" || matches!(word.as_bytes(), [_, .., b'1'..=b'4', b'x', b'1'..=b'4'] if !word.starts_with('0'))
    };
    let (mut packing, mut has_matrices) = (MatrixPacking::ColumnMajor, false);
    // For each open `#if`, whether it may be false. An include guard is not.
    let mut conditions = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        has_matrices |= token.word().is_some_and(is_matrix);
        match token.directive()[..] {
            ["ifndef", guard] => {
                conditions.push(tokens.get(index + 1).is_none_or(|next| next.directive() != ["define", guard]));
            }
            ["if" | "ifdef", ..] => conditions.push(true),
            ["endif", ..] => _ = conditions.pop(),
            ["pragma", "pack_matrix", "(", order, ..] => {
                let wanted = if order == "row_major" { MatrixPacking::RowMajor } else { MatrixPacking::ColumnMajor };
                if wanted != packing && (has_matrices || conditions.contains(&true)) {
                    return MatrixPacking::Varies;
                }
                packing = wanted;
            }
            _ => {}
        }
    }
    packing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hlsl(text: &str) -> Declarations {
        Declarations::of_hlsl(&Vec::from_iter(tokens::split(text)))
    }

    #[test]
    fn hlsl_says_how_each_resource_is_numbered() {
        let found = hlsl(
            "#define AT(n) [[vk::binding(n)]]
            cbuffer Plain { float x; } // Texture2D a;
            float4 f(float a) : SV_Target { return a; }
            Texture2D<float> a[2] : register(T3, space1), b;
            namespace inner { AT(2) Buffer<uint> c : register(t7); }
            [[vk::binding(1)]] cbuffer Bound : register(b0) { float y; };",
        );
        let expected = [Numbering::Automatic, Numbering::Register, Numbering::Automatic, Numbering::Binding];
        assert_eq!(["Plain", "a", "b", "c"].map(|name| found.numbering(name)), expected.map(Some));
        assert_eq!((found.numbering("Bound"), found.numbering("x")), (Some(Numbering::Binding), None));
        assert_eq!(found.registers("a"), ["t3".parse().unwrap()]);
    }

    #[test]
    fn a_packing_must_hold_for_every_matrix() {
        let pragma = "\n#pragma pack_matrix(row_major)\n";
        for (before, after, packing) in [
            ("", "float2x2 m;", MatrixPacking::RowMajor),
            ("#ifndef H\n#define H", "#endif", MatrixPacking::RowMajor),
            ("/*", "*/", MatrixPacking::ColumnMajor),
            ("float2x2 m;", "", MatrixPacking::Varies),
            ("#ifdef ROWS", "#endif", MatrixPacking::Varies),
        ] {
            assert_eq!(hlsl(&[before, pragma, after].concat()).matrix_packing, packing, "{before}");
        }
    }
}
