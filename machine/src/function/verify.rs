//! Checks a machine function against what register allocation assumes.
//!
//! - Every edge leads to a block other than the entry, and a back edge to one that dominates its start.
//! - A block has at most two lane successors, all different, and only scalar instructions after its first lane exit.
//! - A branch on VCC, and nothing else, follows an [`Op::TestMask`].
//! - SCC is read in the block that wrote it, with no exact instruction between.
//! - Each value is defined once, and its definition dominates its uses in the graph of its bank.
//! - Arguments do not overlap, and those in SGPRs are aligned.
//! - A phi has at most one input of its size for each edge of its graph.
//! - Every instruction can be encoded, in whichever registers its constraints allow.

mod inst;

use super::{
    Bank, BlockId, Dominators, Element, Exit, InstFlags, Lanes, MachineFunction, MachineInst, Op, PhiInput, VReg,
};
use crate::{
    code::Condition,
    isa::{InstError, Reg},
    target::Target,
};

/// A rule that a machine function breaks, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid machine function: {rule}, at {place}")]
pub struct VerifyError {
    /// The rule.
    pub rule: Rule,
    /// The block, and the text of the instruction if one is at fault.
    pub place: String,
}

/// What is wrong. Each message says it all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Rule {
    #[error("there is no block")]
    Empty,
    #[error("an edge leads to the entry, or to a block that never began")]
    BadTarget,
    #[error("two edges of one graph lead to the same block, or more than two start here")]
    BadSuccessors,
    #[error("a back edge leads to {0}, which does not dominate it")]
    Irreducible(BlockId),
    #[error("a vector instruction follows a lane exit")]
    VectorAfterLaneExit,
    #[error("all lanes leave, with those of an earlier lane exit still active")]
    LanesLeaveTwice,
    #[error("a mask must be tested just before a branch on VCC, and nowhere else")]
    MisplacedTest,
    #[error("SCC is read, but its block has not written it or an exact instruction has destroyed it")]
    NoScc,
    #[error("{0} is defined twice")]
    Redefined(VReg),
    #[error("{0} is used where its definition does not dominate")]
    Undefined(VReg),
    #[error("{0} has a size that no register class has")]
    BadClass(VReg),
    #[error("the argument {0} overlaps another, or is not aligned")]
    BadArgument(VReg),
    #[error("the scratch descriptor is not four SGPRs that the first block defines")]
    BadScratch,
    #[error("an input of {0} is repeated, of the wrong size or bank, or not on an edge into its block")]
    BadPhiInput(VReg),
    #[error("a list has parts that cannot lie together in its registers")]
    BadList,
    #[error("the results and operands do not suit the operation")]
    BadShape,
    #[error("{0}")]
    Encoding(InstError),
}

fn require(condition: bool, rule: Rule) -> Result<(), Rule> {
    if condition { Ok(()) } else { Err(rule) }
}

/// Checks `function`, after [`MachineFunction::finish`].
pub fn verify(function: &MachineFunction, target: Target) -> Result<(), VerifyError> {
    let within = |block: BlockId| move |rule| VerifyError { rule, place: block.to_string() };
    require(!function.blocks.is_empty(), Rule::Empty).map_err(within(BlockId(0)))?;
    function.block_ids().try_for_each(|block| check_edges(function, block).map_err(within(block)))?;
    let mut verifier = Verifier {
        function,
        dominators: Bank::ALL.map(|bank| Dominators::new(function, bank)),
        definitions: vec![None; function.classes.len()],
        phi_blocks: vec![None; function.classes.len()],
        last_inputs: vec![None; function.classes.len()],
    };
    function.phis.iter().for_each(|phi| verifier.phi_blocks[phi.result.index()] = Some(phi.block));
    verifier.define_arguments().map_err(within(BlockId(0)))?;
    for block in function.block_ids() {
        let mut phis = function.phis_of(block).iter();
        phis.try_for_each(|phi| verifier.define(phi.result, block, false)).map_err(within(block))?;
        let mut state = BlockState::default();
        for (index, id) in function.insts_of(block).iter().enumerate() {
            let inst = &function.insts[id.index()];
            let checked =
                verifier.check_inst(block, inst, &mut state).and_then(|()| inst::check(function, inst, target));
            checked.map_err(|rule| {
                let place = format!("{block}, instruction {index}: {}", function.display_inst(inst, target));
                VerifyError { rule, place }
            })?;
        }
        verifier.check_exit(block, &state).map_err(within(block))?;
    }
    Ok(())
}

fn check_edges(function: &MachineFunction, block: BlockId) -> Result<(), Rule> {
    for bank in Bank::ALL {
        let successors: Vec<BlockId> = function.blocks[block.index()].successors(bank).collect();
        require(successors.iter().all(|to| (1..function.blocks.len()).contains(&to.index())), Rule::BadTarget)?;
        require(successors.len() < 2 || matches!(successors[..], [a, b] if a != b), Rule::BadSuccessors)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Definition {
    block: BlockId,
    is_after_lane_exit: bool,
}

/// What the instructions of a block have done so far.
#[derive(Default)]
struct BlockState {
    has_scc: bool,
    lane_exits: usize,
    /// Whether lanes that took a lane exit are sure to be still active.
    has_left_lanes_on: bool,
    has_tested: bool,
}

struct Verifier<'a> {
    function: &'a MachineFunction,
    dominators: [Dominators; 2],
    /// Those that the walk has passed.
    definitions: Vec<Option<Definition>>,
    phi_blocks: Vec<Option<BlockId>>,
    /// For each phi, the last block that gave it an input.
    last_inputs: Vec<Option<BlockId>>,
}

impl Verifier<'_> {
    fn define(&mut self, value: VReg, block: BlockId, is_after_lane_exit: bool) -> Result<(), Rule> {
        let class = self.function.class(value);
        require(matches!((class.bank, class.dwords()), (_, 1) | (Bank::Sgpr, 2 | 4 | 8)), Rule::BadClass(value))?;
        let earlier = self.definitions[value.index()].replace(Definition { block, is_after_lane_exit });
        require(earlier.is_none(), Rule::Redefined(value))
    }

    fn define_arguments(&mut self) -> Result<(), Rule> {
        let mut taken = [false; Reg::COUNT];
        for argument in &self.function.arguments {
            self.define(argument.value, BlockId(0), false)?;
            let is_aligned = argument.reg.index().is_multiple_of(argument.reg.dwords().min(4).into());
            let is_alone = argument
                .reg
                .indices()
                .all(|reg| taken.get_mut(reg).is_some_and(|taken| !std::mem::replace(taken, true)));
            require(is_aligned && is_alone, Rule::BadArgument(argument.value))?;
        }
        Ok(())
    }

    fn check_use(&self, value: VReg, block: BlockId) -> Result<(), Rule> {
        let dominators = &self.dominators[self.function.class(value).bank as usize];
        let is_visible =
            |definition: Definition| !dominators.reaches(block) || dominators.dominates(definition.block, block);
        require(self.definitions[value.index()].is_some_and(is_visible), Rule::Undefined(value))
    }

    fn check_inst(&mut self, block: BlockId, inst: &MachineInst, state: &mut BlockState) -> Result<(), Rule> {
        require(!state.has_tested, Rule::MisplacedTest)?;
        require(state.lane_exits == 0 || !inst.has(InstFlags::VECTOR), Rule::VectorAfterLaneExit)?;
        require(!inst.has(InstFlags::READS_SCC) || state.has_scc && !inst.has(InstFlags::EXACT), Rule::NoScc)?;
        if inst.has(InstFlags::WRITES_SCC) {
            state.has_scc = !inst.has(InstFlags::EXACT);
        }
        for value in self.function.operands(inst).iter().filter_map(|slot| slot.part.value()) {
            self.check_use(value, block)?;
        }
        for value in self.function.results(inst).iter().filter_map(|slot| slot.part.value()) {
            self.define(value, block, state.lane_exits > 0)?;
        }
        if let Op::LaneExit(lanes, _) = inst.op {
            require(lanes != Lanes::All || !state.has_left_lanes_on, Rule::LanesLeaveTwice)?;
            state.has_left_lanes_on = true;
        }
        state.has_left_lanes_on &= !inst.has(InstFlags::WRITES_EXEC);
        state.has_tested = inst.op == Op::TestMask;
        state.lane_exits += usize::from(matches!(inst.op, Op::LaneExit(..)));
        require(state.lane_exits <= 2, Rule::BadSuccessors)
    }

    fn check_exit(&mut self, block: BlockId, state: &BlockState) -> Result<(), Rule> {
        let function = self.function;
        let exit = function.blocks[block.index()].exit;
        let reads_vcc = matches!(exit, Exit::Branch { condition: Condition::VccZero | Condition::VccNonZero, .. });
        require(reads_vcc == state.has_tested, Rule::MisplacedTest)?;
        require(state.has_scc || !exit.reads_scc(), Rule::NoScc)?;
        for bank in Bank::ALL {
            let dominators = &self.dominators[bank as usize];
            for to in function.blocks[block.index()].successors(bank).filter(|&to| to <= block) {
                require(!dominators.reaches(block) || dominators.dominates(to, block), Rule::Irreducible(to))?;
            }
        }
        if let Some(scratch) = function.scratch.filter(|_| block == BlockId(0)) {
            require(
                self.definitions[scratch.index()].is_some() && function.class(scratch).dwords() == 4,
                Rule::BadScratch,
            )?;
        }
        function.phi_inputs_from(block).iter().try_for_each(|input| self.check_phi_input(input))
    }

    fn check_phi_input(&mut self, input: &PhiInput) -> Result<(), Rule> {
        let (class, from) = (self.function.class(input.phi), &self.function.blocks[input.from.index()]);
        let fits = match input.value {
            Element::Value(value) => {
                self.check_use(value, input.from)?;
                let is_late = |made: Definition| made.block == input.from && made.is_after_lane_exit;
                let is_late = class.bank == Bank::Vgpr && self.definitions[value.index()].is_some_and(is_late);
                require(!is_late, Rule::Undefined(value))?;
                let own = self.function.class(value);
                own.dwords() == class.dwords() && (own.bank == Bank::Sgpr || class.bank == Bank::Vgpr)
            }
            Element::Const(_) => class.dwords() == 1,
            Element::Const64(_) => class.dwords() == 2,
            _ => false,
        };
        let is_on_edge = self.phi_blocks[input.phi.index()] == Some(input.to)
            && from.successors(class.bank).any(|to| to == input.to);
        let is_first = self.last_inputs[input.phi.index()].replace(input.from) != Some(input.from);
        require(fits && is_on_edge && is_first, Rule::BadPhiInput(input.phi))
    }
}
