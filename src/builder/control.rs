//! Structured control flow.

use super::{Builder, Home, Result, Type, Value, require};
use gcnc_ir as ir;

/// A block or a loop, as the target of [`Builder::break_from`] and [`Builder::continue_loop`].
#[derive(Clone, Copy, Debug)]
pub struct Label {
    home: Home,
    whole: ir::Label,
    /// A loop's body is a block of its own.
    round: Option<ir::Label>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Then,
    Else,
    Block,
    Loop,
}

/// The regions as the caller sees them. Number 0 is the shader's body.
pub(super) struct Regions {
    body: ir::Label,
    is_open: Vec<bool>,
    /// The open ones within the body.
    stack: Vec<(usize, Kind)>,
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

    fn leave(&mut self) -> Option<Kind> {
        let (region, kind) = self.stack.pop()?;
        self.is_open[region] = false;
        Some(kind)
    }
}

impl Builder {
    /// Opens an `if` on a `bool`. [`Self::end`] closes it.
    pub fn begin_if(&mut self, condition: Value) -> Result<()> {
        let condition = self.typed_parts(condition, Type::BOOL, "a condition")?[0];
        self.inner.begin_if(condition);
        self.enter(Kind::Then).map(drop)
    }

    /// Starts the second side of the innermost region, which must be an `if`.
    pub fn begin_else(&mut self) -> Result<()> {
        let follows_if = matches!(self.regions.stack.last(), Some((_, Kind::Then)));
        require!(self, follows_if, "`else` does not follow the first side of an `if`");
        self.regions.leave();
        self.inner.begin_else();
        self.enter(Kind::Else).map(drop)
    }

    /// Opens a block, which runs once and can be left early. [`Self::end`] closes it.
    pub fn begin_block(&mut self) -> Result<Label> {
        let whole = self.inner.begin_block();
        Ok(Label { home: self.enter(Kind::Block)?, whole, round: None })
    }

    /// Opens a loop, which repeats until something leaves it. [`Self::end`] closes it.
    pub fn begin_loop(&mut self) -> Result<Label> {
        let (whole, round) = (self.inner.begin_loop(), self.inner.begin_block());
        Ok(Label { home: self.enter(Kind::Loop)?, whole, round: Some(round) })
    }

    /// Closes the innermost `if`, block or loop.
    pub fn end(&mut self) -> Result<()> {
        let kind = self.regions.leave();
        require!(self, kind.is_some(), "`end` has no `if`, block or loop to close");
        if kind == Some(Kind::Loop) {
            self.inner.end();
        }
        self.inner.end();
        self.check()
    }

    /// Leaves an open block or loop, from any depth. The rest of the innermost region never runs.
    pub fn break_from(&mut self, label: Label) -> Result<()> {
        self.check_home(label.home, "a label")?;
        self.inner.break_to(label.whole);
        self.check()
    }

    /// Starts the next round of an open loop, from any depth.
    pub fn continue_loop(&mut self, label: Label) -> Result<()> {
        self.check_home(label.home, "a label")?;
        let round = label.round.ok_or_else(|| self.misuse(format_args!("only a loop can be continued")))?;
        self.inner.break_to(round);
        self.check()
    }

    /// Ends the invocation, with the outputs that it has set so far.
    pub fn exit(&mut self) -> Result<()> {
        self.is_fresh = false;
        self.inner.break_to(self.regions.body);
        self.check()
    }

    /// Ends a fragment shader's invocation, and drops its fragment.
    pub fn discard(&mut self) -> Result<()> {
        self.require_stage(ir::Stage::Fragment, "`discard`")?;
        self.is_fresh = false;
        let always = self.inner.bool(true);
        self.inner.instruction(ir::Op::Discard, ir::Type::VOID, &[always]);
        self.check()
    }

    fn enter(&mut self, kind: Kind) -> Result<Home> {
        self.regions.stack.push((self.regions.is_open.len(), kind));
        self.regions.is_open.push(true);
        self.check().map(|()| self.here())
    }

    pub(super) fn end_body(&mut self) -> Result<()> {
        self.check()?;
        require!(self, self.regions.stack.is_empty(), "an `if`, a block or a loop was never ended");
        self.inner.end();
        self.check()
    }
}
