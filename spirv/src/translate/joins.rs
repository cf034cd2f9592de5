//! Paths that meet within a construct, before its merge block, as those of `if (a || b)` may.
//!
//! Each such block becomes the end of a region that is opened at the construct's header, so a branch to it is a break.

use super::Translator;
use super::control::{Frame, Role};
use crate::error::Result;
use crate::ids::BlockId;
use spirv::Op;

/// The lists of one search.
#[derive(Debug, Default)]
pub(super) struct Search {
    /// Each outermost block of the construct, with where it leads.
    edges: Vec<(BlockId, [Option<BlockId>; 2])>,
    pending: Vec<BlockId>,
    /// Each comes after those that lead to it.
    joins: Vec<BlockId>,
}

/// What a search knows of a block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Incoming {
    edges: u32,
    /// The edges whose sources have been put in order.
    ordered: u32,
    /// Its place in [`Search::edges`].
    index: usize,
}

impl Translator<'_> {
    /// Opens the regions for the joins of a construct whose header branches to `sides`, and says whether it has any.
    /// If so, a branch to `merge` is a break too.
    pub(super) fn open_joins(&mut self, sides: [BlockId; 2], merge: Option<BlockId>) -> Result<bool> {
        let (mut search, blamed) = (std::mem::take(&mut self.tables.search), self.offset);
        if self.count_edges(&mut search, sides, merge)? {
            self.order_joins(&mut search, sides);
        }
        self.offset = blamed;
        for (block, _) in search.edges.drain(..) {
            self.state_mut(block).incoming = Incoming::default();
        }
        let has_joins = !search.joins.is_empty();
        for block in merge.filter(|_| has_joins).into_iter().chain(search.joins.drain(..).rev()) {
            self.declare_phis(block)?;
            let region = self.b.begin_block();
            let claim = self.claim(block, Role::Leaves(region));
            self.push(Frame::Join(claim))?;
        }
        self.tables.search = search;
        Ok(has_joins)
    }

    /// Where a block leads, or the construct that it is the header of. Two equal targets are one.
    pub(super) fn successors(&mut self, block: BlockId) -> Result<[Option<BlockId>; 2]> {
        let tail = self.visit(self.outline.blocks[block.index()].tail)?;
        let [first, second] = match tail.op {
            Op::SelectionMerge | Op::LoopMerge | Op::Branch => [self.target(tail.id(0)?)?; 2],
            Op::BranchConditional => [self.target(tail.id(1)?)?, self.target(tail.id(2)?)?],
            _ => return Ok([None; 2]),
        };
        Ok([Some(first), (second != first).then_some(second)])
    }

    /// Lists the construct's outermost blocks, and says whether any has several edges to it.
    fn count_edges(&mut self, search: &mut Search, sides: [BlockId; 2], merge: Option<BlockId>) -> Result<bool> {
        let mut has_joins = false;
        search.pending.extend(sides);
        while let Some(block) = search.pending.pop() {
            if Some(block) == merge || self.state(block).role != Role::None {
                continue;
            }
            let incoming = &mut self.state_mut(block).incoming;
            incoming.edges += 1;
            has_joins |= incoming.edges > 1;
            if incoming.edges == 1 {
                incoming.index = search.edges.len();
                let successors = self.successors(block)?;
                search.edges.push((block, successors));
                search.pending.extend(successors.into_iter().flatten());
            }
        }
        Ok(has_joins)
    }

    /// A block in a circle is left out, and refused when it is entered again.
    fn order_joins(&mut self, search: &mut Search, sides: [BlockId; 2]) {
        search.pending.extend(sides);
        while let Some(block) = search.pending.pop() {
            let incoming = &mut self.state_mut(block).incoming;
            if incoming.edges == 0 {
                continue;
            }
            incoming.ordered += 1;
            if incoming.ordered == incoming.edges {
                search.joins.extend((incoming.edges > 1).then_some(block));
                search.pending.extend(search.edges[incoming.index].1.into_iter().flatten());
            }
        }
    }
}
