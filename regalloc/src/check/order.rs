//! Checks that each instruction with side effects is still there, and that none has crossed one that matters to it.

use super::{
    fault::{CheckError, Fault, error_in, require},
    subject::Subject,
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{BlockId, InstFlags, InstId, MachineInst, Op},
    isa::{Format, Opcode, Traits, Unit},
    target::Target,
};

/// How many instructions of each kind have run in a block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Counts {
    side_effects: u32,
    exec_writes: u32,
    m0_writes: u32,
    lds_changes: u32,
    memory_changes: u32,
}

impl Counts {
    fn pass(&mut self, inst: &MachineInst, target: Target) {
        if !inst.has(InstFlags::SIDE_EFFECTS) {
            return;
        }
        self.side_effects += 1;
        self.exec_writes += u32::from(inst.has(InstFlags::WRITES_EXEC));
        self.m0_writes += u32::from(inst.has(InstFlags::WRITES_M0));
        let Some(opcode) = inst.opcode() else { return };
        let is_fence = opcode.unit() == Unit::Salu && opcode.has(Traits::SIDE_EFFECTS) && opcode != Opcode::s_sendmsg;
        self.lds_changes += u32::from(is_fence || reaches_lds(opcode, target));
        self.memory_changes += u32::from(is_fence || reaches_memory(opcode));
    }

    /// Those counts that `inst` depends on.
    fn seen_by(self, inst: &MachineInst, target: Target) -> Self {
        if inst.has(InstFlags::SIDE_EFFECTS | InstFlags::PINNED) {
            return self;
        }
        let is = |test: &dyn Fn(Opcode) -> bool| u32::from(inst.opcode().is_some_and(test));
        let heeds_stores = is(&|opcode| opcode.has(Traits::LOAD) && !inst.has(InstFlags::REORDERABLE));
        let reads_exec = u32::from(inst.has(InstFlags::VECTOR)) | is(&|opcode| opcode.has(Traits::READS_EXEC));
        Self {
            side_effects: 0,
            exec_writes: self.exec_writes * reads_exec,
            m0_writes: self.m0_writes * is(&|opcode| opcode.reads_m0(target)),
            lds_changes: self.lds_changes * heeds_stores * is(&|opcode| reaches_lds(opcode, target)),
            memory_changes: self.memory_changes * heeds_stores * is(&reaches_memory),
        }
    }
}

fn reaches_lds(opcode: Opcode, target: Target) -> bool {
    matches!(opcode.format(target), Format::Ds | Format::Flat)
}

fn reaches_memory(opcode: Opcode) -> bool {
    matches!(opcode.unit(), Unit::Vmem | Unit::Smem)
}

/// What the function says of the surroundings of its instructions.
pub(super) struct Contexts {
    /// For each instruction, the last before it to write SCC.
    pub scc_before: EntityMap<InstId, Option<InstId>>,
    /// The same for each block's exit.
    pub scc_at_exit: EntityMap<BlockId, Option<InstId>>,
    /// For each block, and each stretch between its writes of EXEC: whether EXEC is known to be right for its lanes.
    pub has_lanes: EntityMap<BlockId, Vec<bool>>,
}

pub(super) fn check(subject: &Subject) -> Result<Contexts, CheckError> {
    let Subject { function, target, trace, .. } = *subject;
    let is_whole = trace.block_ends.len() == function.blocks.len() && trace.labels.len() == function.blocks.len();
    require(is_whole, Fault::Missing).map_err(|fault| error_in(BlockId::ENTRY, fault))?;
    let mut contexts = Contexts {
        scc_before: EntityMap::filled(function.insts.len(), None),
        scc_at_exit: EntityMap::default(),
        has_lanes: EntityMap::default(),
    };
    let mut expected: EntityMap<InstId, Option<(BlockId, Counts)>> = EntityMap::filled(function.insts.len(), None);
    for block in function.block_ids() {
        let (mut counts, mut scc, mut has_lanes, mut stretch) = (Counts::default(), None, Vec::new(), false);
        for &id in function.insts_of(block) {
            let inst = &function.insts[id];
            expected[id] = Some((block, counts.seen_by(inst, target)));
            counts.pass(inst, target);
            contexts.scc_before[id] = scc;
            scc = if inst.has(InstFlags::WRITES_SCC) { Some(id) } else { scc };
            stretch |= inst.has(InstFlags::VECTOR) || matches!(inst.op, Op::LaneExit(..));
            if inst.has(InstFlags::WRITES_EXEC) {
                has_lanes.push(std::mem::take(&mut stretch));
            }
        }
        has_lanes.push(stretch || function.blocks[block].exit.edges().any(|edge| edge.is_logical));
        contexts.has_lanes.push(has_lanes);
        contexts.scc_at_exit.push(scc);

        let mut actual = Counts::default();
        // The instructions that spilling made have higher ids, and count as added code.
        for traced in subject.traced(block).iter().filter(|traced| traced.id < function.insts.next_key()) {
            let inst = &function.insts[traced.id];
            let checked = match expected[traced.id].take() {
                Some((own_block, counts)) if own_block == block => {
                    require(counts == actual.seen_by(inst, target), Fault::Order)
                }
                _ => Err(Fault::Missing),
            };
            checked.map_err(|fault| subject.error_at(traced.code.start, fault))?;
            actual.pass(inst, target);
        }
        require(actual == counts, Fault::Missing).map_err(|fault| error_in(block, fault))?;
    }
    Ok(contexts)
}
