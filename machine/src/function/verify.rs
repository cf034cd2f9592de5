//! Checks a machine function against what register allocation assumes.
//!
//! - Every edge leads to a block other than the entry, and a back edge to one that dominates its start.
//! - A block has at most two logical successors, all different, and only scalar instructions after its first lane exit.
//! - A branch on VCC, and nothing else, follows an [`Op::TestMask`].
//! - SCC is read in the block that wrote it, with no exact instruction between.
//! - Each value is defined once, and its definition dominates its uses in the CFG of its bank.
//! - A lane mask is as wide as the wave.
//! - Arguments do not overlap, and those in SGPRs are aligned.
//! - A phi has at most one input of its size for each edge of its CFG.
//! - Every instruction can be encoded, in whichever registers its constraints allow.

mod inst;
mod rule;

pub use rule::{Rule, VerifyError};

use super::{
    block::Exit,
    body::{MachineFunction, PhiInput},
    class::{Bank, MAX_SGPR_ALIGNMENT, RegClass},
    dominators::Dominators,
    ids::{BlockId, VReg},
    inst::{Element, InstFlags, Lanes, MachineInst, Op},
};
use crate::{
    code::Condition,
    isa::Reg,
    target::{Target, WaveSize},
};
use gcnc_entity::EntityMap;
use rule::require;

/// Checks `function`, after [`MachineFunction::finish`].
pub fn verify(function: &MachineFunction, target: Target) -> Result<(), VerifyError> {
    let within = |block: BlockId| move |rule| VerifyError { rule, place: block.to_string() };
    require(!function.blocks.is_empty(), Rule::Empty).map_err(within(BlockId::ENTRY))?;
    function.block_ids().try_for_each(|block| check_edges(function, block).map_err(within(block)))?;
    let mut verifier = Verifier {
        function,
        wave: target.wave(),
        dominators: Bank::ALL.map(|bank| Dominators::new(function, bank)),
        definitions: EntityMap::filled(function.classes.len(), None),
        phi_blocks: EntityMap::filled(function.classes.len(), None),
        last_inputs: EntityMap::filled(function.classes.len(), None),
    };
    function.phis.iter().for_each(|phi| verifier.phi_blocks[phi.result] = Some(phi.block));
    verifier.define_arguments().map_err(within(BlockId::ENTRY))?;
    for block in function.block_ids() {
        let mut phis = function.phis_of(block).iter();
        phis.try_for_each(|phi| verifier.define(phi.result, block, false)).map_err(within(block))?;
        let mut state = BlockState::default();
        for (index, &id) in function.insts_of(block).iter().enumerate() {
            let inst = &function.insts[id];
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
        let successors: Vec<BlockId> = function.blocks[block].successors(bank).collect();
        require(
            successors.iter().all(|&to| to != BlockId::ENTRY && function.blocks.get(to).is_some()),
            Rule::BadTarget,
        )?;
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
    wave: WaveSize,
    dominators: [Dominators; 2],
    /// Those that the walk has passed.
    definitions: EntityMap<VReg, Option<Definition>>,
    phi_blocks: EntityMap<VReg, Option<BlockId>>,
    /// For each phi, the last block that gave it an input.
    last_inputs: EntityMap<VReg, Option<BlockId>>,
}

impl Verifier<'_> {
    fn define(&mut self, value: VReg, block: BlockId, is_after_lane_exit: bool) -> Result<(), Rule> {
        let class = self.function.class(value);
        require(matches!((class.bank, class.dwords()), (_, 1) | (Bank::Sgpr, 2 | 4 | 8)), Rule::BadClass(value))?;
        require(!class.is_lane_mask() || class == RegClass::lane_mask(self.wave), Rule::BadClass(value))?;
        let earlier = self.definitions[value].replace(Definition { block, is_after_lane_exit });
        require(earlier.is_none(), Rule::Redefined(value))
    }

    fn define_arguments(&mut self) -> Result<(), Rule> {
        let mut taken = [false; Reg::COUNT];
        for argument in &self.function.arguments {
            self.define(argument.value, BlockId::ENTRY, false)?;
            let is_aligned = argument.reg.index().is_multiple_of(argument.reg.dwords().min(MAX_SGPR_ALIGNMENT).into());
            let is_alone = argument
                .reg
                .indices()
                .all(|reg| taken.get_mut(reg).is_some_and(|taken| !std::mem::replace(taken, true)));
            require(is_aligned && is_alone, Rule::BadArgument(argument.value))?;
        }
        Ok(())
    }

    fn check_use(&self, value: VReg, block: BlockId) -> Result<(), Rule> {
        let dominators = &self.dominators[self.function.class(value).bank];
        let is_visible =
            |definition: Definition| !dominators.reaches(block) || dominators.dominates(definition.block, block);
        require(self.definitions[value].is_some_and(is_visible), Rule::Undefined(value))
    }

    fn check_inst(&mut self, block: BlockId, inst: &MachineInst, state: &mut BlockState) -> Result<(), Rule> {
        require(!state.has_tested, Rule::MisplacedTest)?;
        require(state.lane_exits == 0 || !inst.has(InstFlags::VECTOR), Rule::VectorAfterLaneExit)?;
        require(!inst.has(InstFlags::READS_SCC) || state.has_scc && !inst.has(InstFlags::EXACT), Rule::NoScc)?;
        if inst.has(InstFlags::WRITES_SCC) {
            state.has_scc = !inst.has(InstFlags::EXACT);
        }
        for value in self.function.operands(inst).iter().filter_map(|slot| slot.element.value()) {
            self.check_use(value, block)?;
        }
        for value in self.function.results(inst).iter().filter_map(|slot| slot.element.value()) {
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
        let exit = function.blocks[block].exit;
        let reads_vcc = matches!(exit, Exit::Branch { condition: Condition::VccZero | Condition::VccNonZero, .. });
        require(reads_vcc == state.has_tested, Rule::MisplacedTest)?;
        require(state.has_scc || !exit.reads_scc(), Rule::NoScc)?;
        for bank in Bank::ALL {
            let dominators = &self.dominators[bank];
            for to in function.blocks[block].successors(bank).filter(|&to| to <= block) {
                require(!dominators.reaches(block) || dominators.dominates(to, block), Rule::Irreducible(to))?;
            }
        }
        if let Some(scratch) = function.scratch.filter(|_| block == BlockId::ENTRY) {
            require(
                self.definitions[scratch].is_some() && function.class(scratch) == RegClass::BUFFER_DESCRIPTOR,
                Rule::BadScratch,
            )?;
        }
        function.phi_inputs_from(block).iter().try_for_each(|input| self.check_phi_input(input))
    }

    fn check_phi_input(&mut self, input: &PhiInput) -> Result<(), Rule> {
        let (class, from) = (self.function.class(input.phi), &self.function.blocks[input.from]);
        let fits = match input.value {
            Element::Value(value) => {
                self.check_use(value, input.from)?;
                let is_late = |made: Definition| made.block == input.from && made.is_after_lane_exit;
                let is_late = class.bank == Bank::Vgpr && self.definitions[value].is_some_and(is_late);
                require(!is_late, Rule::Undefined(value))?;
                let own = self.function.class(value);
                own.dwords() == class.dwords() && (own.bank == Bank::Sgpr || class.bank == Bank::Vgpr)
            }
            Element::Const(_) => class.dwords() == 1,
            Element::Const64(_) => class.dwords() == 2,
            _ => false,
        };
        let is_on_edge =
            self.phi_blocks[input.phi] == Some(input.to) && from.successors(class.bank).any(|to| to == input.to);
        let is_first = self.last_inputs[input.phi].replace(input.from) != Some(input.from);
        require(fits && is_on_edge && is_first, Rule::BadPhiInput(input.phi))
    }
}
