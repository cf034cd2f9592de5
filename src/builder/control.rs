//! Structured control flow.

use super::regions::RegionKind;
use super::{Builder, Owner, Result, Type, Value, require};
use gcnc_ir as ir;

/// A block or a loop, as the target of [`Builder::break_from`] and [`Builder::continue_loop`].
#[derive(Clone, Copy, Debug)]
pub struct Label {
    owner: Owner,
    whole: ir::Label,
    /// A loop's body is a block of its own.
    body: Option<ir::Label>,
}

impl Builder {
    /// Opens an `if` on a `bool`. [`Self::end`] closes it.
    pub fn begin_if(&mut self, condition: Value) -> Result<()> {
        let condition = self.typed_parts(condition, Type::BOOL, "a condition")?[0];
        self.inner.begin_if(condition);
        self.enter(RegionKind::Then).map(drop)
    }

    /// Starts the second side of the innermost region, which must be an `if`.
    pub fn begin_else(&mut self) -> Result<()> {
        let follows_if = matches!(self.regions.stack.last(), Some((_, RegionKind::Then)));
        require!(self, follows_if, "`else` does not follow the first side of an `if`");
        self.regions.leave();
        self.inner.begin_else();
        self.enter(RegionKind::Else).map(drop)
    }

    /// Opens a block, which runs once and can be left early. [`Self::end`] closes it.
    pub fn begin_block(&mut self) -> Result<Label> {
        let whole = self.inner.begin_block();
        Ok(Label { owner: self.enter(RegionKind::Block)?, whole, body: None })
    }

    /// Opens a loop, which repeats until something leaves it. [`Self::end`] closes it.
    pub fn begin_loop(&mut self) -> Result<Label> {
        let (whole, body) = (self.inner.begin_loop(), self.inner.begin_block());
        Ok(Label { owner: self.enter(RegionKind::Loop)?, whole, body: Some(body) })
    }

    /// Closes the innermost `if`, block or loop.
    pub fn end(&mut self) -> Result<()> {
        let kind = self.regions.leave();
        require!(self, kind.is_some(), "`end` has no `if`, block or loop to close");
        if kind == Some(RegionKind::Loop) {
            self.inner.end();
        }
        self.inner.end();
        self.check()
    }

    /// Leaves an open block or loop, from any depth. The rest of the innermost region never runs.
    pub fn break_from(&mut self, label: Label) -> Result<()> {
        self.check_owner(label.owner, "a label")?;
        self.inner.break_to(label.whole);
        self.check()
    }

    /// Starts the next iteration of an open loop, from any depth.
    pub fn continue_loop(&mut self, label: Label) -> Result<()> {
        self.check_owner(label.owner, "a label")?;
        let body = label.body.ok_or_else(|| self.misuse(format_args!("only a loop can be continued")))?;
        self.inner.break_to(body);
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

    fn enter(&mut self, kind: RegionKind) -> Result<Owner> {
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
