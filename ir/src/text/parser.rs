//! What the parsers of declarations and of functions share.

use super::scanner::{Parsed, Scanner, TextSymbol};
use crate::{Module, ResourceId};
use std::collections::HashMap;

/// What a name with `$` stands for.
#[derive(Clone, Copy)]
pub(super) enum Global {
    Resource(ResourceId),
    Table { start: u32, len: u32 },
    File(u32),
}

pub(super) struct ModuleParser<'a> {
    pub scanner: Scanner<'a>,
    pub module: Module,
    pub globals: HashMap<TextSymbol, Global>,
}

impl ModuleParser<'_> {
    /// Reads a name with `$`, which must stand for `what`.
    pub fn global<T>(&mut self, what: &str, pick: impl FnOnce(Global) -> Option<T>) -> Parsed<T> {
        let (start, symbol) = (self.scanner.position(), self.scanner.symbol('$')?);
        let picked = self.globals.get(&symbol).copied().and_then(pick);
        picked.ok_or_else(|| self.scanner.error_at(start, format!("${symbol} is not declared as {what}")))
    }
}
