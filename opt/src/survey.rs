//! Finds out whether a replay would pay, and gathers what it needs to know about loops and arrays.

use crate::{arrays::ArrayPlan, reset, trips};
use gcnc_ir::{FloatControls, Function, Module, Op, Region, Type, Unrolling, Value};
use smallvec::SmallVec;

/// The most rounds, and the most instructions, of an unrolled loop.
#[derive(Clone, Copy)]
struct Budget {
    rounds: u32,
    size: u32,
}

const ORDINARY: Budget = Budget { rounds: 32, size: 832 };
/// Unrolled loads can be in flight together.
const WITH_LOADS: Budget = Budget { rounds: 128, size: 3328 };
/// An array whose indices all become constant needs neither selects nor scratch.
const WITH_ARRAYS: Budget = Budget { rounds: 32, size: 16_384 };
const WANTED: Budget = Budget { rounds: 1024, size: 65_536 };

/// How many of a loop's breaks are tried as the one that counts its rounds.
const MAX_EXITS: usize = 4;

/// What is known about a loop.
#[derive(Clone, Debug, Default)]
struct Loop {
    /// The instructions of one round, with inner loops unrolled.
    size: u32,
    /// The conditions that are tested in every round, and end the loop.
    exits: SmallVec<[Value; MAX_EXITS]>,
    breaks: u32,
    has_regions: bool,
    /// Whether a loop within it stays. Its own rounds then cost little.
    has_rolled_loop: bool,
    has_loads: bool,
    indexes_array: bool,
}

/// The facts about the entry point.
#[derive(Debug, Default)]
pub struct Survey {
    /// Each instruction's place in the order.
    positions: Vec<u32>,
    /// By region; empty if nothing is to be unrolled.
    loops: Vec<Loop>,
    open: Vec<Region>,
    open_loops: Vec<Region>,
    pub arrays: ArrayPlan,
}

impl Survey {
    pub fn clear(&mut self) {
        self.loops.clear();
        self.arrays.clear();
    }

    /// Whether the function has a loop or an array.
    pub fn is_worthwhile(function: &Function) -> bool {
        function.all_ops().any(|op| matches!(op, Op::Loop(_) | Op::Array(_)))
    }

    /// Returns whether a replay would change the function.
    pub fn run(&mut self, module: &mut Module, may_unroll: bool) -> bool {
        self.clear();
        let unrolls = may_unroll && self.measure_loops(&module.functions[0], module.float_controls);
        if !unrolls {
            self.loops.clear();
        }
        // Unrolling may yet make an index constant.
        self.arrays.choose(module, !unrolls) || unrolls
    }

    fn measure_loops(&mut self, function: &Function, controls: FloatControls) -> bool {
        reset(&mut self.positions, function.value_count(), 0);
        reset(&mut self.loops, function.region_count(), Loop::default());
        let mut unrolls = false;
        for (position, value) in (1..).zip(function.instructions()) {
            self.positions[value.index()] = position;
            let op = function.op(value);
            if let Some(&region) = self.open_loops.last() {
                self.note(function, region, value);
            }
            match op {
                Op::If(region) | Op::Block(region) => self.open.push(region),
                Op::Loop(region) => {
                    self.open.push(region);
                    self.open_loops.push(region);
                }
                Op::End(region) => {
                    self.open.pop();
                    if self.open_loops.pop_if(|innermost| *innermost == region).is_some() {
                        let rounds = self.rounds(function, region, controls, |value| function.constant(value));
                        unrolls |= rounds.is_some();
                        if let Some(outer) = self.open_loops.last() {
                            let Loop { size, indexes_array, .. } = self.loops[region.index()];
                            let (size, outer) = (size * rounds.unwrap_or(1), &mut self.loops[outer.index()]);
                            outer.has_rolled_loop |= rounds.is_none();
                            outer.indexes_array |= indexes_array;
                            outer.size = (outer.size + size).min(WANTED.size + 1);
                        }
                    }
                }
                _ => {}
            }
        }
        unrolls
    }

    /// Counts an instruction of the loop `region`.
    fn note(&mut self, function: &Function, region: Region, value: Value) {
        let facts = &mut self.loops[region.index()];
        let mut size = 1;
        match function.op(value) {
            Op::Break(target, _) => {
                facts.breaks += 1;
                let start = |region| self.positions[function.region(region).begin.index()];
                let condition = match self.open[..] {
                    [.., innermost] if innermost == region => function.operand(value, 0),
                    // The first side of an `if` that is sure to leave the loop.
                    [.., outer, side] if outer == region && function.constant(function.operand(value, 0)).is_some() => {
                        let data = function.region(side);
                        let is_sure = function.op(data.begin) == Op::If(side) && !data.falls_through;
                        if is_sure { function.operand(data.begin, 0) } else { Value::NONE }
                    }
                    _ => Value::NONE,
                };
                if condition != Value::NONE && start(target) <= start(region) && facts.exits.len() < MAX_EXITS {
                    facts.exits.push(condition);
                }
            }
            Op::If(_) | Op::Block(_) | Op::Loop(_) => (facts.has_regions, size) = (true, 0),
            Op::Texture(texture) => facts.has_loads |= !texture.writes(),
            Op::Load(_) => facts.has_loads |= matches!(function.first_type(value), Type::BUFFER | Type::I64),
            Op::LoadElement(element) | Op::StoreElement(element) => facts.indexes_array |= element.stride != 0,
            Op::Alu(alu) => size = alu.cost().min(1),
            Op::Phi | Op::End(_) | Op::Else(_) | Op::State | Op::Extract(_) | Op::Resource(_) => size = 0,
            _ => {}
        }
        facts.size = (facts.size + size).min(WANTED.size + 1);
    }

    /// How many full rounds a loop makes, if it should be unrolled. `outer` gives the constants from before it.
    pub fn rounds(
        &self,
        function: &Function,
        region: Region,
        controls: FloatControls,
        outer: impl Fn(Value) -> Option<u64>,
    ) -> Option<u32> {
        let (facts, data) = (self.loops.get(region.index())?, function.region(region));
        let known = |value: Value| match self.positions[value.index()] {
            0 => function.constant(value),
            position if position < self.positions[data.begin.index()] => outer(value),
            _ => None,
        };
        let may_unroll = data.unrolling != Unrolling::Unwanted;
        let budgets = [
            (ORDINARY, may_unroll && !facts.has_rolled_loop),
            (WITH_LOADS, may_unroll && facts.has_loads && !facts.has_regions && facts.breaks == 1),
            (WITH_ARRAYS, may_unroll && facts.indexes_array),
            (WANTED, data.unrolling == Unrolling::Wanted && !facts.has_rolled_loop),
        ];
        let allowed = budgets.into_iter().filter(|&(_, applies)| applies);
        let limit = allowed.map(|(budget, _)| budget.rounds.min(budget.size / facts.size.max(1))).fold(1, u32::max);
        facts.exits.iter().filter_map(|&exit| trips::count(function, data.begin, exit, limit, controls, known)).min()
    }
}
