//! Loop analysis: measures each loop, finds its trip count, and decides whether it is unrolled.

use crate::trip_count;
use gcnc_entity::EntityMap;
use gcnc_ir::{Alu, FloatControls, Function, Op, Region, Type, Unrolling, Value};
use smallvec::SmallVec;

/// The most iterations, and the most instructions, of an unrolled loop.
#[derive(Clone, Copy)]
struct UnrollBudget {
    iterations: u32,
    size: u32,
}

const ORDINARY: UnrollBudget = UnrollBudget { iterations: 32, size: 832 };
/// A kernel comes from a compiler that has chosen its tiles, and unrolled what pays. Only short loops are left to do.
const IN_KERNEL: UnrollBudget = UnrollBudget { iterations: 32, size: 256 };
/// Where the counters decide branches and selects, most of a kernel's loop may fold away. Only a trial tells.
const ON_TRIAL: UnrollBudget = UnrollBudget { iterations: 32, size: 8192 };
/// Unrolled loads can be in flight together.
const WITH_LOADS: UnrollBudget = UnrollBudget { iterations: 128, size: 3328 };
/// An array whose indices all become constant needs neither selects nor scratch.
const WITH_ARRAYS: UnrollBudget = UnrollBudget { iterations: 32, size: 16_384 };
/// A constant vertex is a constant address, and so is a constant count of emitted vertices.
const WITH_VERTICES: UnrollBudget = UnrollBudget { iterations: 32, size: 3328 };
const WANTED: UnrollBudget = UnrollBudget { iterations: 1024, size: 65_536 };

/// Sizes saturate here, past every budget.
const TOO_LARGE: u32 = WANTED.size + 1;

/// How many of a loop's breaks are tried as the one that gives its trip count.
const MAX_EXITS: usize = 4;

/// What becomes of a value once the loops round it are unrolled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Fate {
    #[default]
    Stays,
    /// It is a condition that some iterations know.
    MayFold,
    Folds,
}

/// What is known about a loop.
#[derive(Clone, Debug, Default)]
struct LoopFacts {
    /// The instructions of one iteration, with inner loops unrolled.
    size: u32,
    /// The conditions that are tested in every iteration, and end the loop.
    exits: SmallVec<[Value; MAX_EXITS]>,
    breaks: u32,
    has_regions: bool,
    /// Whether a loop within it stays. Its own iterations then cost little.
    has_rolled_loop: bool,
    has_loads: bool,
    /// Whether it reaches memory by address, as only kernels do much.
    has_addresses: bool,
    /// Whether it indexes a private array, or chooses among varyings.
    indexes_array: bool,
    counts_vertices: bool,
    /// Whether a branch or a select in it hangs on counters.
    has_counted_choice: bool,
}

/// The facts about the loops of the entry point.
#[derive(Debug, Default)]
pub struct LoopAnalysis {
    /// Each instruction's place in the order, from 1; 0 for a floating value.
    positions: EntityMap<Value, u32>,
    /// Empty if nothing is to be unrolled.
    loops: EntityMap<Region, LoopFacts>,
    fates: EntityMap<Value, Fate>,
    open: Vec<Region>,
    open_loops: Vec<Region>,
    may_try: bool,
    is_trial: bool,
}

impl LoopAnalysis {
    /// Makes every loop stay.
    pub fn clear(&mut self) {
        self.loops.clear();
        self.is_trial = false;
    }

    /// Whether a loop is to be unrolled only in the hope that it folds.
    pub fn is_trial(&self) -> bool {
        self.is_trial
    }

    /// Whether such a trial, which has made `unrolled` of `rolled`, has paid.
    pub fn has_paid(rolled: &Function, unrolled: &Function) -> bool {
        let size = |function: &Function| -> u32 {
            let size_of = |op| match op {
                Op::Alu(alu) => alu.cost().min(1),
                _ => matches!(op, Op::Load(_) | Op::Store(_) | Op::If(_)).into(),
            };
            function.all_ops().map(size_of).sum()
        };
        size(unrolled) <= size(rolled) + IN_KERNEL.size
    }

    /// Returns whether any loop is to be unrolled. With `may_try`, that may be [a trial](Self::is_trial).
    pub fn run(&mut self, function: &Function, controls: FloatControls, may_try: bool) -> bool {
        (self.may_try, self.is_trial) = (may_try && !function.parameters.is_empty(), false);
        self.fates.reset(if self.may_try { function.value_count() } else { 0 }, Fate::Stays);
        self.positions.reset(function.value_count(), 0);
        self.loops.reset(function.region_count(), LoopFacts::default());
        let mut unrolls = false;
        for (position, value) in (1..).zip(function.instructions()) {
            self.positions[value] = position;
            let op = function.op(value);
            if let Some(&region) = self.open_loops.last() {
                self.note(function, region, value);
                if self.may_try {
                    self.follow_counters(function, region, value);
                }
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
                        let trip_count = self.trip_count(function, region, controls, |value| function.constant(value));
                        unrolls |= trip_count.is_some();
                        let has_counted_choice = self.loops[region].has_counted_choice;
                        self.is_trial |= has_counted_choice
                            && trip_count.is_some_and(|count| count * self.loops[region].size > IN_KERNEL.size);
                        if let Some(&outer) = self.open_loops.last() {
                            let LoopFacts { size, has_addresses, indexes_array, counts_vertices, .. } =
                                self.loops[region];
                            // A loop that stays counts once.
                            let (size, outer) = (size * trip_count.unwrap_or(1), &mut self.loops[outer]);
                            outer.has_rolled_loop |= trip_count.is_none();
                            outer.has_counted_choice |= has_counted_choice;
                            outer.has_addresses |= has_addresses;
                            outer.indexes_array |= indexes_array;
                            outer.counts_vertices |= counts_vertices;
                            outer.size = (outer.size + size).min(TOO_LARGE);
                        }
                    }
                }
                _ => {}
            }
        }
        if !unrolls {
            self.clear();
        }
        unrolls
    }

    /// Counts an instruction of the loop `region`.
    fn note(&mut self, function: &Function, region: Region, value: Value) {
        let facts = &mut self.loops[region];
        let mut size = 1;
        match function.op(value) {
            Op::Break(target, _) => {
                facts.breaks += 1;
                let start = |region| self.positions[function.region(region).begin];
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
            Op::Load(_) | Op::Store(_) if function.first_type(value) == Type::I64 => facts.has_addresses = true,
            Op::Load(_) => facts.has_loads |= function.first_type(value) == Type::BUFFER,
            Op::LoadElement(element) | Op::StoreElement(element) => facts.indexes_array |= element.stride != 0,
            Op::EmitVertex(_) => facts.counts_vertices = true,
            Op::VertexInput(_) | Op::LoadOutput(_) | Op::StoreOutput(_) => {
                facts.counts_vertices |= function.constant(function.operand(value, 0)).is_none();
                facts.indexes_array |= is_one_of_several(function, value);
            }
            Op::Alu(alu) => size = alu.cost().min(1),
            Op::Phi | Op::End(_) | Op::Else(_) | Op::State | Op::Extract(_) | Op::Resource(_) => size = 0,
            _ => {}
        }
        facts.size = (facts.size + size).min(TOO_LARGE);
    }

    /// Finds the fate of an instruction of the loop `region`.
    fn follow_counters(&mut self, function: &Function, region: Region, value: Value) {
        let fate_of =
            |&operand: &Value| if function.constant(operand).is_some() { Fate::Folds } else { self.fates[operand] };
        let (op, operands) = (function.op(value), function.operands(value));
        let is_counter = || {
            matches!(*operands, [first, next] if function.constant(first).is_some()
                && function.matches(next, Alu::IAdd).is_some_and(|[counter, step]| counter == value && function.constant(step).is_some()))
        };
        if matches!(op, Op::If(_) | Op::Alu(Alu::Select)) && fate_of(&operands[0]) != Fate::Stays {
            self.loops[region].has_counted_choice = true;
        }
        self.fates[value] = match op {
            Op::Phi if is_counter() => Fate::Folds,
            Op::Alu(_) if operands.iter().all(|operand| fate_of(operand) == Fate::Folds) => Fate::Folds,
            Op::Alu(Alu::And | Alu::Or | Alu::Not)
                if function.ty(value) == Type::BOOL
                    && operands.iter().any(|operand| fate_of(operand) != Fate::Stays) =>
            {
                Fate::MayFold
            }
            _ => Fate::Stays,
        };
    }

    /// A loop's trip count, if it should be unrolled. `outer` gives the constants from before it.
    pub fn trip_count(
        &self,
        function: &Function,
        region: Region,
        controls: FloatControls,
        outer: impl Fn(Value) -> Option<u64>,
    ) -> Option<u32> {
        let (facts, data) = (self.loops.get(region)?, function.region(region));
        let known = |value: Value| match self.positions[value] {
            0 => function.constant(value),
            position if position < self.positions[data.begin] => outer(value),
            _ => None,
        };
        let may_unroll = data.unrolling != Unrolling::Unwanted;
        let is_kernel = facts.has_addresses || !function.parameters.is_empty();
        let budgets = [
            (if is_kernel { IN_KERNEL } else { ORDINARY }, may_unroll && !facts.has_rolled_loop),
            (ON_TRIAL, may_unroll && facts.has_counted_choice && !facts.has_rolled_loop),
            (WITH_LOADS, may_unroll && !is_kernel && facts.has_loads && !facts.has_regions && facts.breaks == 1),
            (WITH_ARRAYS, may_unroll && facts.indexes_array),
            (WITH_VERTICES, may_unroll && facts.counts_vertices && !facts.has_rolled_loop),
            (WANTED, data.unrolling == Unrolling::Wanted && !facts.has_rolled_loop),
        ];
        let allowed = budgets.into_iter().filter(|&(_, applies)| applies);
        // A loop that runs at most once is always unrolled.
        let limit = allowed.map(|(budget, _)| budget.iterations.min(budget.size / facts.size.max(1))).fold(1, u32::max);
        facts
            .exits
            .iter()
            .filter_map(|&exit| trip_count::evaluate(function, data.begin, exit, limit, controls, known))
            .min()
    }
}

/// Whether an access to a varying has the form that a computed index gives it: a select's operand, or a guarded store.
fn is_one_of_several(function: &Function, access: Value) -> bool {
    match function.op(function.previous(access)) {
        Op::If(region) if matches!(function.op(access), Op::StoreOutput(_)) => {
            function.matches::<2>(function.operand(function.region(region).begin, 0), Alu::IEq).is_some()
        }
        _ => function.uses(access).next().is_some_and(|found| function.op(found.user) == Op::Alu(Alu::Select)),
    }
}
