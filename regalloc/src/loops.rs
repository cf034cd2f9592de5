//! The loops of a function, as ranges of its layout.

use gcnc_entity::EntityMap;
use gcnc_machine::function::{Bank, BlockId, MachineFunction, VReg};

/// Stands for the code outside all loops. The entry block heads no loop, so its id is free for that.
pub const NO_LOOP: BlockId = BlockId::ENTRY;

#[derive(Clone, Copy, Default)]
struct Nesting {
    /// The header of the innermost loop that holds the block, which may be the block itself.
    header: BlockId,
    /// For a header: the header of the loop around its own.
    parent: BlockId,
    /// For a header: the last block of its loop.
    last: BlockId,
}

/// A loop is named by its header. It reaches to the last block with an edge back to it, in either CFG.
#[derive(Default)]
pub struct Loops {
    nestings: EntityMap<BlockId, Nesting>,
    /// The block that defines each value. Empty without loops.
    def_blocks: EntityMap<VReg, BlockId>,
    any: bool,
}

impl Loops {
    /// Finds the loops of `function`.
    pub fn find(&mut self, function: &MachineFunction) {
        self.nestings.reset(function.blocks.len(), Nesting::default());
        self.any = false;
        for (id, block) in function.blocks.iter() {
            for header in Bank::ALL.into_iter().flat_map(|bank| block.successors(bank)).filter(|&to| to <= id) {
                debug_assert_ne!(header, NO_LOOP, "an edge leads to the entry");
                self.nestings[header].last = id;
                self.any = true;
            }
        }
        if self.any {
            self.nest(function);
        }
    }

    fn nest(&mut self, function: &MachineFunction) {
        let mut current = NO_LOOP;
        for id in function.block_ids().skip(1) {
            while current != NO_LOOP && self.last(current) < id {
                // A loop lasts as long as those within it.
                let Nesting { parent, last, .. } = self.nestings[current];
                self.nestings[parent].last = self.last(parent).max(last);
                current = parent;
            }
            if self.last(id) >= id {
                self.nestings[id].parent = std::mem::replace(&mut current, id);
            }
            self.nestings[id].header = current;
        }
        while current != NO_LOOP {
            let Nesting { parent, last, .. } = self.nestings[current];
            self.nestings[parent].last = self.last(parent).max(last);
            current = parent;
        }
    }

    /// Notes where each value is defined. Call it before [`Self::is_invariant`], and again after adding values.
    pub fn locate_values(&mut self, function: &MachineFunction) {
        self.def_blocks.clear();
        if !self.any {
            return;
        }
        self.def_blocks.resize(function.classes.len(), BlockId::ENTRY);
        for phi in &function.phis {
            self.def_blocks[phi.result] = phi.block;
        }
        for block in function.block_ids().skip(1) {
            for &id in function.insts_of(block) {
                for value in function.results(&function.insts[id]).iter().filter_map(|slot| slot.element.value()) {
                    self.def_blocks[value] = block;
                }
            }
        }
    }

    /// Whether there is any loop.
    pub fn any(&self) -> bool {
        self.any
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: BlockId) -> BlockId {
        self.nestings[block].header
    }

    /// The innermost loop that holds the forward edges into `block`.
    #[inline]
    pub fn around_entry(&self, block: BlockId) -> BlockId {
        let nesting = self.nestings[block];
        if nesting.header == block { nesting.parent } else { nesting.header }
    }

    /// Whether `block` heads a loop.
    pub fn is_header(&self, block: BlockId) -> bool {
        block != NO_LOOP && self.innermost(block) == block
    }

    /// The last block of the loop that `header` heads.
    pub fn last(&self, header: BlockId) -> BlockId {
        self.nestings[header].last
    }

    /// Whether `value` is defined before the loop of `header`. If it is live anywhere in there, it is throughout.
    #[inline]
    pub fn is_invariant(&self, value: VReg, header: BlockId) -> bool {
        header != NO_LOOP && self.def_blocks[value] < header
    }
}
