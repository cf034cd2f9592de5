//! What a shader's source calls its bindings and varyings, where that says more than their numbers.
//!
//! These are stored in `.gcnc.info`, so their names are a stored format.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The kinds of register in HLSL, each of which counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RegisterClass {
    /// Constant buffers.
    B,
    /// Textures, and buffers that are only read.
    T,
    /// Samplers.
    S,
    /// Textures and buffers that may be written.
    U,
}

impl RegisterClass {
    const ALL: [Self; 4] = [Self::B, Self::T, Self::S, Self::U];

    fn letter(self) -> char {
        match self {
            Self::B => 'b',
            Self::T => 't',
            Self::S => 's',
            Self::U => 'u',
        }
    }

    /// What is added to a register's number where the classes are shifted apart. A texture and a sampler stay together.
    pub fn shift(self) -> u32 {
        match self {
            Self::B => 0,
            Self::T | Self::S => 1000,
            Self::U => 2000,
        }
    }
}

/// A register of HLSL. It is displayed, parsed and stored as text such as `t0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub struct HlslRegister {
    /// Its letter.
    pub class: RegisterClass,
    /// Its number within its class and space.
    pub number: u32,
}

impl HlslRegister {
    /// The register with this letter and number.
    pub fn new(class: RegisterClass, number: u32) -> Self {
        Self { class, number }
    }

    /// Its binding where the classes are shifted apart.
    pub fn shifted_binding(self) -> u32 {
        self.number.saturating_add(self.class.shift())
    }
}

impl fmt::Display for HlslRegister {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.class.letter(), self.number)
    }
}

/// A text that is no [`HlslRegister`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a register such as \"b0\", \"t1\", \"s2\" or \"u3\"")]
pub struct UnknownRegister(String);

impl FromStr for HlslRegister {
    type Err = UnknownRegister;

    fn from_str(text: &str) -> Result<Self, UnknownRegister> {
        let of_class = |class: RegisterClass| {
            let digits = text.strip_prefix(|c: char| c.eq_ignore_ascii_case(&class.letter()))?;
            Some(Self::new(class, digits.parse().ok()?))
        };
        RegisterClass::ALL.into_iter().find_map(of_class).ok_or_else(|| UnknownRegister(text.to_owned()))
    }
}

impl TryFrom<String> for HlslRegister {
    type Error = UnknownRegister;

    fn try_from(text: String) -> Result<Self, UnknownRegister> {
        text.parse()
    }
}

impl From<HlslRegister> for String {
    fn from(register: HlslRegister) -> Self {
        register.to_string()
    }
}

/// What the source calls the resource at a binding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BindingName {
    /// The descriptor set.
    pub set: u32,
    /// The binding number within the set.
    pub binding: u32,
    /// Its register, if it comes from HLSL.
    pub register: Option<HlslRegister>,
    /// Its name, if the source leaves its number to the compiler.
    pub name: Option<String>,
}

impl BindingName {
    /// Says that a binding is this register of HLSL.
    pub fn register(set: u32, binding: u32, register: HlslRegister) -> Self {
        Self { set, binding, register: Some(register), name: None }
    }

    /// Says that a binding is the variable or the block with this name, whose source gives it no number.
    pub fn variable(set: u32, binding: u32, name: impl Into<String>) -> Self {
        Self { set, binding, register: None, name: Some(name.into()) }
    }
}

/// What the source calls the varying at a location.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VaryingName {
    /// The location that it has in this shader.
    pub location: u32,
    /// It differs for each location, as in `colors[1]` or `TEXCOORD3`.
    pub name: String,
    /// Whether the name is a semantic of HLSL. Those match only each other.
    pub is_semantic: bool,
    /// Whether the source gives the location.
    pub has_location: bool,
    /// Whether it is an input of a tessellation or geometry shader. Only those have varyings on both sides.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_input: bool,
}

impl VaryingName {
    /// A variable's name, as in GLSL.
    pub fn new(location: u32, name: impl Into<String>, has_location: bool) -> Self {
        Self { location, name: name.into(), is_semantic: false, has_location, is_input: false }
    }

    /// A semantic, in capitals and with its index.
    pub fn semantic(location: u32, name: impl Into<String>, has_location: bool) -> Self {
        Self { is_semantic: true, ..Self::new(location, name, has_location) }
    }
}

/// The names of the varyings between two stages.
#[derive(Clone, Copy, Debug)]
pub struct Pairing<'a> {
    /// The earlier stage's.
    pub outputs: &'a [VaryingName],
    /// The later stage's.
    pub inputs: &'a [VaryingName],
}

/// An input that is matched by name, and that the stage before lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the input {0:?} matches no output of the stage before")]
pub struct UnmatchedVarying(String);

impl Pairing<'_> {
    /// Whether both stages have names, and of one language.
    fn has_common_names(&self) -> bool {
        self.outputs.first().zip(self.inputs.first()).is_some_and(|(a, b)| a.is_semantic == b.is_semantic)
    }

    /// The location of the output that the input at `location` reads.
    pub fn source(&self, location: u32) -> Result<u32, UnmatchedVarying> {
        let input = self.inputs.iter().find(|input| input.location == location);
        let Some(input) = input.filter(|_| self.has_common_names()) else { return Ok(location) };
        let is_placed_by_source = self.outputs.iter().find(|it| it.location == location).map(|it| it.has_location);
        match (self.outputs.iter().find(|output| output.name == input.name), is_placed_by_source) {
            (_, Some(true)) if input.has_location => Ok(location),
            (Some(output), _) if !(output.has_location && input.has_location) => Ok(output.location),
            (_, None) if input.has_location => Ok(location),
            _ => Err(UnmatchedVarying(input.name.clone())),
        }
    }

    /// What to tell the user if varyings without locations can only be paired by their order, and the order matters.
    pub fn warning(&self, output_count: usize) -> Option<&'static str> {
        let lacks_locations = self.outputs.iter().chain(self.inputs).any(|varying| !varying.has_location);
        (lacks_locations && !self.has_common_names() && output_count > 1).then_some(
            "some varyings have no location, and the other stage has no names to match them by; \
            they are paired in their order",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_counts_only_where_both_stages_give_it() {
        let outputs = [VaryingName::new(0, "a", true), VaryingName::new(1, "b", false)];
        let source = |location, name, has_location| {
            let inputs = [VaryingName::new(location, name, has_location)];
            Pairing { outputs: &outputs, inputs: &inputs }.source(location).ok()
        };
        assert_eq!([source(0, "b", false), source(1, "a", false), source(5, "b", true)], [Some(1), Some(0), Some(1)]);
        assert_eq!([source(0, "b", true), source(5, "a", true)], [Some(0), Some(5)]);
        assert_eq!([source(0, "c", false), source(1, "c", true)], [None, None]);
    }

    #[test]
    fn semantics_do_not_match_the_names_of_variables() {
        let (outputs, inputs) = ([VaryingName::new(0, "uv", false)], [VaryingName::semantic(0, "TEXCOORD0", false)]);
        let pairing = Pairing { outputs: &outputs, inputs: &inputs };
        assert_eq!(pairing.source(0), Ok(0));
        assert_eq!([1, 2].map(|count| pairing.warning(count).is_some()), [false, true]);
    }
}
