//! Follows structured control flow, with an explicit stack.
//!
//! Each open construct gives a role to the blocks that end it. A branch to a block without a role goes straight on
//! there; one to a block with a role ends the current side, and the innermost construct decides what is next.

use super::Translator;
use super::calls::Call;
use super::joins::Incoming;
use super::switch::Switch;
use crate::error::{Result, check_limit, invalid, require};
use crate::ids::{Activation, BlockId, Id};
use crate::limits::MAX_DEPTH;
use crate::words::Inst;
use gcnc_ir::{Label, LocationId, Type, Unrolling, Value, Variable};
use spirv::{LoopControl, Op};

/// What a branch to a block means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    None,
    /// It leaves a loop, a loop's body, a switch, or the region before a join.
    Leaves(Label),
    /// It ends a side of the selection, or a round of the loop, in this frame.
    Joins(usize),
    /// It falls into a case of the switch in this frame.
    Case(usize),
}

/// What is known of a block. Each stamp holds the last activation in which it was true.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockState {
    pub role: Role,
    pub entered: Activation,
    /// A branch that was read leads to it. Lanes that were discarded may get there without one.
    pub reached: Activation,
    pub has_variables: Activation,
    /// The first of the variables that stand for its phis.
    pub variables: Variable,
    /// Where its phis list the edge that was last taken to it.
    pub last_edge: usize,
    pub incoming: Incoming,
}

/// The block that is being read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    pub function: usize,
    /// The frame of the function's call.
    pub call: usize,
    pub block: BlockId,
}

/// A block that a construct has given a role, and the role that it had before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub block: BlockId,
    outer: Role,
}

/// An open construct.
#[derive(Debug)]
pub(super) enum Frame {
    Call(Call),
    Selection(Selection),
    Loop(Loop),
    Switch(Box<Switch>),
    /// A region that ends where paths meet.
    Join(Claim),
}

#[derive(Debug)]
pub(super) struct Selection {
    /// `None` for a branch without a merge block, whose sides end where those of the construct around it do.
    merge: Option<Claim>,
    /// The innermost frame, from this one outward, that is no such branch.
    anchor: usize,
    /// The edge to the second side, until that is read.
    otherwise: Option<(BlockId, BlockId)>,
}

#[derive(Debug)]
pub(super) struct Loop {
    label: Label,
    header: BlockId,
    merge: Claim,
    /// The continue target, until the body has been read.
    next_round: Option<Claim>,
}

/// What the walk does next.
#[derive(Clone, Copy, Debug)]
pub(super) enum Next {
    /// Reads on from this offset.
    Run(u32),
    /// Goes to a block whose phis have their values.
    Arrive(BlockId),
    /// Ends the current side of the innermost construct.
    Stop,
    Done,
}

impl Translator<'_> {
    /// Reads the entry point's function, and all that it calls.
    pub(super) fn walk(&mut self, function: Id) -> Result<()> {
        let mut next = self.call(function, None)?;
        loop {
            next = match next {
                Next::Run(offset) => self.run(offset)?,
                Next::Arrive(block) => self.arrive(block)?,
                Next::Stop => self.stop()?,
                Next::Done => return Ok(()),
            };
        }
    }

    /// Reads up to the end of the block, or to a call.
    fn run(&mut self, mut offset: u32) -> Result<Next> {
        let mut merge = None;
        loop {
            let inst = self.visit(offset)?;
            match inst.op {
                Op::SelectionMerge => merge = Some(self.target(inst.id(0)?)?),
                Op::LoopMerge => {}
                Op::Branch => {
                    let target = self.target(inst.id(0)?)?;
                    return self.take_edge(self.position.block, target);
                }
                Op::BranchConditional => return self.conditional(inst, merge),
                Op::Switch => {
                    let Some(merge) = merge else { invalid!("the switch has no OpSelectionMerge") };
                    return self.begin_switch(inst, merge);
                }
                Op::FunctionCall => return self.call(inst.id(2)?, Some(inst)),
                Op::Return | Op::ReturnValue => return self.leave_function(inst),
                Op::Kill | Op::TerminateInvocation => {
                    return self.leave_quad(gcnc_ir::Op::Discard).map(|()| Next::Stop);
                }
                Op::Unreachable => return Ok(Next::Stop),
                _ => self.instruction(inst)?,
            }
            offset = inst.end();
        }
    }

    /// Discards or demotes the invocation.
    pub(super) fn leave_quad(&mut self, op: gcnc_ir::Op) -> Result<()> {
        self.require_stage(op)?;
        let always = self.b.bool(true);
        self.b.instruction(op, Type::VOID, &[always]);
        Ok(())
    }

    /// The block with this label, in the current function.
    pub(super) fn target(&self, label: Id) -> Result<BlockId> {
        let block = self.ids.block(label)?;
        let own = &self.outline.functions[self.position.function].blocks;
        require!(own.contains(&block.index()), "{label} is in another function");
        Ok(block)
    }

    #[inline]
    pub(super) fn state(&self, block: BlockId) -> &BlockState {
        &self.tables.blocks[block.index()]
    }

    #[inline]
    pub(super) fn state_mut(&mut self, block: BlockId) -> &mut BlockState {
        &mut self.tables.blocks[block.index()]
    }

    pub(super) fn push(&mut self, frame: Frame) -> Result<()> {
        self.tables.frames.push(frame);
        check_limit(self.tables.frames.len(), MAX_DEPTH, "nested calls and constructs")
    }

    pub(super) fn claim(&mut self, block: BlockId, role: Role) -> Claim {
        Claim { block, outer: std::mem::replace(&mut self.state_mut(block).role, role) }
    }

    /// Gives a block its old role back, and goes there if any branch did.
    pub(super) fn release(&mut self, claim: Claim) -> Next {
        self.state_mut(claim.block).role = claim.outer;
        if self.state(claim.block).reached == self.ids.activation { Next::Arrive(claim.block) } else { Next::Stop }
    }

    fn take_edge(&mut self, from: BlockId, to: BlockId) -> Result<Next> {
        if !self.b.is_reachable() {
            return Ok(Next::Stop);
        }
        self.write_phis(from, to)?;
        self.state_mut(to).reached = self.ids.activation;
        Ok(Next::Arrive(to))
    }

    /// The innermost frame that is not a branch without a merge block.
    pub(super) fn anchor(&self) -> usize {
        match self.tables.frames.last() {
            Some(Frame::Selection(selection)) => selection.anchor,
            _ => self.tables.frames.len() - 1,
        }
    }

    fn arrive(&mut self, block: BlockId) -> Result<Next> {
        let label = self.outline.blocks[block.index()].label;
        match self.state(block).role {
            _ if !self.b.is_reachable() => {}
            Role::None => return self.enter(block),
            Role::Leaves(region) => self.b.break_to(region),
            Role::Joins(frame) | Role::Case(frame) if frame != self.anchor() => {
                invalid!("the branch to {label} leaves a construct other than by its merge block")
            }
            Role::Joins(_) => {}
            Role::Case(frame) => self.fall_into(frame, block)?,
        }
        Ok(Next::Stop)
    }

    pub(super) fn enter(&mut self, block: BlockId) -> Result<Next> {
        let (outline, activation) = (self.outline.blocks[block.index()], self.ids.activation);
        let last = std::mem::replace(&mut self.state_mut(block).entered, activation);
        require!(last != activation, "the control flow to {} is not structured", outline.label);
        self.position.block = block;
        if outline.is_loop_header {
            self.begin_loop(block, outline.tail)?;
        }
        self.set_location(LocationId::default());
        self.read_phis(block)?;
        Ok(Next::Run(outline.start))
    }

    fn conditional(&mut self, inst: Inst, mut merge: Option<BlockId>) -> Result<Next> {
        let (from, condition) = (self.position.block, self.scalar(inst.id(0)?)?);
        let (if_true, if_false) = (self.target(inst.id(1)?)?, self.target(inst.id(2)?)?);
        require!(self.b.ty(condition) == Type::BOOL, "the condition is not a bool");
        let condition = if if_true == if_false { self.b.bool(true) } else { condition };
        let is_header = merge.is_some() || self.outline.blocks[from.index()].is_loop_header;
        if is_header && self.open_joins([if_true, if_false], merge)? {
            merge = None;
        }
        let mut anchor = self.tables.frames.len();
        if merge.is_none() {
            if let Role::Leaves(_) = self.state(if_false).role {
                let leaves = self.b.not(condition);
                return self.leave_or_go_on(leaves, if_false, if_true);
            }
            if let Role::Leaves(_) = self.state(if_true).role {
                return self.leave_or_go_on(condition, if_true, if_false);
            }
            anchor = self.anchor();
        }
        // The sides of a branch without a merge block may meet at an outer one, whose variables are declared already.
        merge.into_iter().try_for_each(|merge| self.declare_phis(merge))?;
        let merge = merge.map(|merge| self.claim(merge, Role::Joins(anchor)));
        self.push(Frame::Selection(Selection { merge, anchor, otherwise: Some((from, if_false)) }))?;
        self.b.begin_if(condition);
        self.take_edge(from, if_true)
    }

    /// A conditional `break` or `continue` needs no frame.
    fn leave_or_go_on(&mut self, leaves: Value, exit: BlockId, onward: BlockId) -> Result<Next> {
        self.b.begin_if(leaves);
        self.take_edge(self.position.block, exit)?;
        self.arrive(exit)?;
        self.b.end();
        self.take_edge(self.position.block, onward)
    }

    fn begin_loop(&mut self, header: BlockId, offset: u32) -> Result<()> {
        let inst = self.visit(offset)?;
        let (merge, next_round) = (self.target(inst.id(0)?)?, self.target(inst.id(1)?)?);
        require!(merge != header && merge != next_round, "the loop's merge block is part of the loop");
        self.declare_phis(merge)?;
        let label = self.b.begin_loop();
        let control = LoopControl::from_bits_retain(inst.word(2)?);
        if control.contains(LoopControl::DONT_UNROLL) {
            self.b.set_unrolling(label, Unrolling::Unwanted);
        } else if control.contains(LoopControl::UNROLL) {
            self.b.set_unrolling(label, Unrolling::Wanted);
        }
        self.declare_phis(next_round)?;
        self.state_mut(next_round).reached = Activation::default();
        let body = self.b.begin_block();
        let merge = self.claim(merge, Role::Leaves(label));
        let next_round = Some(self.claim(next_round, Role::Leaves(body)));
        self.push(Frame::Loop(Loop { label, header, merge, next_round }))
    }

    fn stop(&mut self) -> Result<Next> {
        match self.tables.frames.pop() {
            None => Ok(Next::Done),
            Some(Frame::Call(call)) => self.end_call(call),
            Some(Frame::Switch(switch)) => self.next_case(switch),
            Some(Frame::Loop(frame)) => self.end_loop_part(frame),
            Some(Frame::Join(claim)) => {
                self.b.end();
                Ok(self.release(claim))
            }
            Some(Frame::Selection(mut selection)) => {
                if let Some((from, to)) = selection.otherwise.take() {
                    self.tables.frames.push(Frame::Selection(selection));
                    self.b.begin_else();
                    return self.take_edge(from, to);
                }
                self.b.end();
                Ok(selection.merge.map_or(Next::Stop, |merge| self.release(merge)))
            }
        }
    }

    /// Goes from a loop's body to its continue construct, or from there to its merge block.
    fn end_loop_part(&mut self, mut frame: Loop) -> Result<Next> {
        if let Some(next_round) = frame.next_round.take() {
            self.b.end();
            match self.release(next_round) {
                Next::Arrive(block) if block != frame.header => {
                    self.state_mut(frame.header).role = Role::Joins(self.tables.frames.len());
                    self.tables.frames.push(Frame::Loop(frame));
                    return Ok(Next::Arrive(block));
                }
                Next::Arrive(_) => {}
                _ => self.b.break_to(frame.label),
            }
        }
        self.state_mut(frame.header).role = Role::None;
        self.b.end();
        Ok(self.release(frame.merge))
    }
}
