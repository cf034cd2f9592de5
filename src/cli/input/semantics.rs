//! HLSL's semantics, by which Direct3D joins the stages and picks the render targets.

use super::interface::{GlobalVariable, GlobalVariables, MAX_LOCATIONS};
use spirv::StorageClass;
use std::collections::BTreeMap;
use std::fmt;

/// A semantic such as `TEXCOORD1`. Letter case does not count, and a missing index is 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Semantic {
    name: String,
    index: u32,
}

impl Semantic {
    pub fn new(name: &str, index: u32) -> Self {
        Self { name: name.to_ascii_uppercase(), index }
    }

    pub fn parse(text: &str) -> Self {
        let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
        Self::new(name, text[name.len()..].parse().unwrap_or(0))
    }

    /// The render target that it stands for, if any.
    pub fn target(&self) -> Option<u32> {
        (self.name == "SV_TARGET").then_some(self.index)
    }

    pub fn plus(&self, steps: u32) -> Self {
        Self { name: self.name.clone(), index: self.index.saturating_add(steps) }
    }

    /// The semantic of each of `count` locations from `first` on: an array or a matrix takes consecutive indices.
    pub fn spread(self, first: u32, count: u32) -> impl Iterator<Item = (u32, Self)> {
        (0..count.min(MAX_LOCATIONS)).map(move |step| (first.saturating_add(step), self.plus(step)))
    }
}

impl fmt::Display for Semantic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.index)
    }
}

/// The semantic at each location of an entry point's inputs and outputs.
#[derive(Debug, Default)]
pub struct Signature {
    pub inputs: BTreeMap<u32, Semantic>,
    pub outputs: BTreeMap<u32, Semantic>,
}

impl Signature {
    /// From the decorations that dxc and glslang leave.
    pub fn of(variables: &GlobalVariables) -> Self {
        let [inputs, outputs] = [StorageClass::Input, StorageClass::Output].map(|class| {
            let spread = |variable: &GlobalVariable| {
                let (first, count) = (variable.location?, variables.location_count(variable));
                Some(first_semantic(variables, variable)?.spread(first, count))
            };
            variables.interface(class).filter_map(spread).flatten().collect()
        });
        Self { inputs, outputs }
    }
}

/// The semantic of a variable's first location, by its decoration.
pub fn first_semantic(variables: &GlobalVariables, variable: &GlobalVariable) -> Option<Semantic> {
    // glslang splits an array into variables such as `colors[1]`, and gives each the semantic of the whole.
    let element = variable.name.strip_suffix(']').and_then(|name| name.rsplit_once('[')?.1.parse().ok());
    let skipped = variables.location_count(variable).saturating_mul(element.unwrap_or(0));
    Some(Semantic::parse(variable.semantic.as_ref()?).plus(skipped))
}
