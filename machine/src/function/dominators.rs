//! Dominance in either graph of a machine function.

use super::{Bank, BlockId, MachineFunction};

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: BlockId,
    /// An ancestor at a skew-binary distance, so that any other is reached in logarithmically many steps.
    jump: BlockId,
    depth: u32,
}

/// The dominator tree of the graph on which one bank lives.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// `None` for a block that the graph does not reach.
    nodes: Vec<Option<Node>>,
}

const ROOT: Node = Node { parent: BlockId(0), jump: BlockId(0), depth: 0 };

impl Dominators {
    /// Builds the tree. Back edges are ignored, which is right if the graph is reducible.
    pub fn new(function: &MachineFunction, bank: Bank) -> Self {
        let mut tree = Self { nodes: vec![None; function.blocks.len()] };
        let mut parents: Vec<Option<BlockId>> = vec![None; function.blocks.len()];
        for block in function.block_ids() {
            tree.nodes[block.index()] = match parents[block.index()] {
                Some(parent) => Some(tree.child_of(parent)),
                None if block == BlockId(0) => Some(ROOT),
                None => continue,
            };
            for to in function.blocks[block.index()].successors(bank).filter(|&to| to > block) {
                let parent = &mut parents[to.index()];
                *parent = Some(parent.map_or(block, |known| tree.common_dominator(known, block)));
            }
        }
        tree
    }

    /// Whether the graph has a path to `block`.
    pub fn reaches(&self, block: BlockId) -> bool {
        self.nodes[block.index()].is_some()
    }

    /// Whether `below` is reached, and only through `above`, which may be the same block.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.reaches(below) && self.ancestor_up_to(below, above) == above
    }

    fn node(&self, block: BlockId) -> Node {
        self.nodes[block.index()].unwrap_or(ROOT)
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
