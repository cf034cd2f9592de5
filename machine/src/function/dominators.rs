//! Dominance in either CFG of a machine function.
//!
//! In a reducible CFG in layout order, a block's immediate dominator is the common dominator of its forward
//! predecessors, so one walk builds the tree. Queries climb it by the jump pointers of Myers, "An applicative
//! random-access stack" (1983).

use super::{body::MachineFunction, class::Bank, ids::BlockId};
use gcnc_entity::EntityMap;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: BlockId,
    /// An ancestor at a skew-binary distance, so that any other is reached in logarithmically many steps.
    jump: BlockId,
    depth: u32,
}

/// The dominator tree of the CFG on which one bank lives.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// `None` for a block that the CFG does not reach.
    nodes: EntityMap<BlockId, Option<Node>>,
}

const ROOT: Node = Node { parent: BlockId::ENTRY, jump: BlockId::ENTRY, depth: 0 };

impl Dominators {
    /// Builds the tree. Back edges are ignored, which is right if the CFG is reducible.
    pub fn new(function: &MachineFunction, bank: Bank) -> Self {
        let mut tree = Self { nodes: EntityMap::filled(function.blocks.len(), None) };
        let mut parents: EntityMap<BlockId, Option<BlockId>> = EntityMap::filled(function.blocks.len(), None);
        for block in function.block_ids() {
            tree.nodes[block] = match parents[block] {
                Some(parent) => Some(tree.child_of(parent)),
                None if block == BlockId::ENTRY => Some(ROOT),
                None => continue,
            };
            for to in function.blocks[block].successors(bank).filter(|&to| to > block) {
                let parent = &mut parents[to];
                *parent = Some(parent.map_or(block, |known| tree.common_dominator(known, block)));
            }
        }
        tree
    }

    /// Whether the CFG has a path to `block`.
    pub fn reaches(&self, block: BlockId) -> bool {
        self.nodes[block].is_some()
    }

    /// Whether `below` is reached, and only through `above`, which may be the same block.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.reaches(below) && self.ancestor_up_to(below, above) == above
    }

    fn node(&self, block: BlockId) -> Node {
        debug_assert!(self.reaches(block), "only reached blocks are in the tree");
        self.nodes[block].unwrap_or(ROOT)
    }

    fn child_of(&self, parent: BlockId) -> Node {
        let near = self.node(parent);
        let far = self.node(near.jump);
        let is_even = near.depth - far.depth == far.depth - self.node(far.jump).depth;
        Node { parent, jump: if is_even { far.jump } else { parent }, depth: near.depth + 1 }
    }

    /// The nearest dominator of `block` that is not after `limit` in the layout.
    fn ancestor_up_to(&self, mut block: BlockId, limit: BlockId) -> BlockId {
        while block > limit {
            let node = self.node(block);
            block = if node.jump >= limit { node.jump } else { node.parent };
        }
        block
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            (a, b) = (a.min(b), self.ancestor_up_to(a.max(b), a.min(b)));
        }
        a
    }
}
