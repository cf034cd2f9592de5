//! The stack of open constructs, and the roles that they give to blocks.

use super::context::Translator;
use super::frames::{BlockProgress, Claim, ConstructFrame, JoinSearch, Next, Role, WalkPosition};
use crate::directory::Directory;
use crate::error::{Result, check_limit, invalid, require};
use crate::ids::{Activation, CalleeId, Id, LabelId};
use crate::limits::MAX_DEPTH;
use gcnc_entity::EntityMap;

/// The state of the walk through the control flow.
#[derive(Debug, Default)]
pub(super) struct ControlFlow {
    pub frames: Vec<ConstructFrame>,
    blocks: EntityMap<LabelId, BlockProgress>,
    pub search: JoinSearch,
    /// Whether each function is being read.
    pub is_called: EntityMap<CalleeId, bool>,
    pub position: WalkPosition,
    /// How many calls have been inlined.
    pub activations: usize,
}

impl ControlFlow {
    pub(super) fn reset(&mut self, directory: &Directory) {
        self.frames.clear();
        self.blocks.reset(directory.blocks.len(), BlockProgress::default());
        self.is_called.reset(directory.functions.len(), false);
        (self.position, self.activations) = (WalkPosition::default(), 0);
    }

    /// The block with this label, in the current function.
    pub(super) fn target(&self, t: &Translator, label: Id) -> Result<LabelId> {
        let block = t.ids.block(label)?;
        let own = &t.directory.functions[self.position.function].blocks;
        require!(own.contains(&block.index()), "{label} is in another function");
        Ok(block)
    }

    #[inline]
    pub(super) fn state(&self, block: LabelId) -> &BlockProgress {
        &self.blocks[block]
    }

    #[inline]
    pub(super) fn state_mut(&mut self, block: LabelId) -> &mut BlockProgress {
        &mut self.blocks[block]
    }

    pub(super) fn push(&mut self, frame: ConstructFrame) -> Result<()> {
        self.frames.push(frame);
        check_limit(self.frames.len(), MAX_DEPTH, "nested calls and constructs")
    }

    pub(super) fn claim(&mut self, block: LabelId, role: Role) -> Claim {
        Claim { block, outer: std::mem::replace(&mut self.state_mut(block).role, role) }
    }

    /// Gives a block its old role back, and goes there if any branch did.
    pub(super) fn release(&mut self, activation: Activation, claim: Claim) -> Next {
        self.state_mut(claim.block).role = claim.outer;
        if self.state(claim.block).reached == activation { Next::Arrive(claim.block) } else { Next::Stop }
    }

    /// The innermost frame that is not a branch without a merge block.
    pub(super) fn anchor(&self) -> usize {
        match self.frames.last() {
            Some(ConstructFrame::Selection(selection)) => selection.anchor,
            _ => self.frames.len() - 1,
        }
    }

    pub(super) fn fall_into(&mut self, frame: usize, case: LabelId) -> Result<()> {
        let Some(ConstructFrame::Switch(switch)) = self.frames.get_mut(frame) else {
            invalid!("a case is outside its switch")
        };
        require!(*switch.falls_into.get_or_insert(case) == case, "a case falls into two others");
        Ok(())
    }
}
