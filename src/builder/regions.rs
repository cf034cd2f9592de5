//! The regions that the caller has opened.

use gcnc_ir as ir;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RegionKind {
    Then,
    Else,
    Block,
    Loop,
}

/// The regions as the caller sees them. Number 0 is the shader's body.
pub(super) struct Regions {
    pub body: ir::Label,
    pub is_open: Vec<bool>,
    /// The open ones within the body.
    pub stack: Vec<(usize, RegionKind)>,
}

impl Regions {
    pub fn new(inner: &mut ir::Builder) -> Self {
        Self { body: inner.begin_block(), is_open: vec![true], stack: Vec::new() }
    }

    pub fn current(&self) -> usize {
        self.stack.last().map_or(0, |&(region, _)| region)
    }

    pub fn is_open(&self, region: usize) -> bool {
        self.is_open.get(region) == Some(&true)
    }

    pub fn leave(&mut self) -> Option<RegionKind> {
        let (region, kind) = self.stack.pop()?;
        self.is_open[region] = false;
        Some(kind)
    }
}
