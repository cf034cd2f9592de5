//! Builds a function again, instruction by instruction, so that the builder folds what has become constant.
//!
//! On the way, calls are inlined, the loops that the loop analysis names are unrolled, and arrays are
//! promoted. A phi becomes a variable, written on each way in.

mod splice;

pub use splice::Splicer;

use crate::arrays::{ArrayPromotions, PromotedArray, Promotion};
use crate::loop_analysis::LoopAnalysis;
use gcnc_ir::limits::MAX_VALUES;
use gcnc_ir::{Alu, BuildError, Builder, Function, FunctionId, Label, Module, Op, Region, Type, Value, Variable};
use smallvec::SmallVec;

/// Past this many values, no further loop is unrolled.
const MAX_UNROLLED_VALUES: usize = 400_000;

/// The most instructions that one replay visits, folded ones included.
const MAX_STEPS: usize = 4 * MAX_VALUES;

/// A region of the source that is open.
#[derive(Clone, Copy, Debug)]
struct ReplayedRegion {
    region: Region,
    /// Where the replay goes on once the code becomes unreachable.
    resume: Value,
    label: Option<Label>,
    results: Variable,
    repetition: Repetition,
}

#[derive(Clone, Copy, Debug)]
enum Repetition {
    /// It is no loop.
    Once,
    /// A loop that stays, and the variables of its phis.
    Repeated(Variable),
    /// A loop that is being unrolled, with at most this many more copies.
    Unrolled(u32),
}

/// A function that is being replayed.
#[derive(Clone, Copy, Debug, Default)]
struct InlinedCall {
    function: FunctionId,
    /// Where its parts of `values`, `region_depths` and `open` start.
    values: usize,
    regions: usize,
    open: usize,
    /// The caller's instruction.
    call: Value,
}

impl InlinedCall {
    /// Where one of its values is in [`Replay::values`].
    #[inline(always)]
    fn value(self, value: Value) -> usize {
        self.values + value.index()
    }

    /// Where one of its regions is in [`Replay::region_depths`].
    #[inline]
    fn region(self, region: Region) -> usize {
        self.regions + region.index()
    }
}

/// The buffers of a replay.
#[derive(Debug, Default)]
pub struct Replay {
    /// What stands for each value of the source.
    values: Vec<Value>,
    /// Each open region's place in `open`.
    region_depths: Vec<usize>,
    open: Vec<ReplayedRegion>,
    callers: Vec<InlinedCall>,
    promoted: Vec<PromotedArray>,
}

struct Replayer<'a> {
    state: &'a mut Replay,
    module: &'a Module,
    table_words: &'a mut Vec<u32>,
    loops: &'a LoopAnalysis,
    arrays: &'a ArrayPromotions,
    builder: &'a mut Builder,
    source: &'a Function,
    current: InlinedCall,
}

impl Replay {
    fn clear(&mut self) {
        self.values.clear();
        self.region_depths.clear();
        self.open.clear();
        self.callers.clear();
        self.promoted.clear();
    }

    /// Replays the entry point into a builder that has started.
    pub fn run(
        &mut self,
        module: &Module,
        table_words: &mut Vec<u32>,
        loops: &LoopAnalysis,
        arrays: &ArrayPromotions,
        builder: &mut Builder,
    ) {
        self.clear();
        let source = module.entry();
        let mut replayer = Replayer {
            state: self,
            module,
            table_words,
            loops,
            arrays,
            builder,
            source,
            current: InlinedCall::default(),
        };
        replayer.activate(FunctionId::ENTRY, Value::NONE);
        let (mut value, mut steps) = (source.next(Value::NONE), 0);
        while replayer.builder.error().is_none() && (value != Value::NONE || !replayer.state.callers.is_empty()) {
            let last = replayer.step(value);
            value = replayer.following(last);
            steps += 1;
            if steps > MAX_STEPS {
                replayer.builder.fail(BuildError::Limit("instructions after inlining", MAX_STEPS));
            }
        }
    }
}

impl Replayer<'_> {
    fn activate(&mut self, function: FunctionId, call: Value) {
        let Replay { values, region_depths, open, .. } = &mut *self.state;
        self.source = &self.module.functions[function];
        self.current =
            InlinedCall { function, values: values.len(), regions: region_depths.len(), open: open.len(), call };
        values.resize(values.len() + self.source.value_count(), Value::NONE);
        region_depths.resize(region_depths.len() + self.source.region_count(), 0);
    }

    /// The next instruction to replay. Unreachable code is passed over, to the end of the innermost side or the function.
    #[inline]
    fn following(&self, last: Value) -> Value {
        if self.builder.is_reachable() {
            return self.source.next(last);
        }
        self.state.open[self.current.open..].last().map_or(Value::NONE, |open| open.resume)
    }

    /// Replays one instruction, and returns the one after which to go on.
    #[inline]
    fn step(&mut self, value: Value) -> Value {
        let source = self.source;
        let (op, ty) = (source.op(value), source.ty(value));
        self.builder.set_location(source.location(value));
        self.builder.set_precise(source.is_precise(value));
        let result = match op {
            Op::Alu(alu) => match *source.operands(value) {
                [x] => self.arithmetic(alu, ty, [x]),
                [x, y] => self.arithmetic(alu, ty, [x, y]),
                [x, y, z] => self.arithmetic(alu, ty, [x, y, z]),
                _ => self.copy(op, value),
            },
            Op::Nop => return self.leave_function(Value::NONE),
            Op::Return if !self.state.callers.is_empty() => {
                let result = source.operands(value).first().map_or(Value::NONE, |&result| self.get(result));
                return self.leave_function(result);
            }
            Op::Call(callee) => return self.call(callee, value),
            Op::Param(_) if self.state.callers.is_empty() => self.copy(op, value),
            Op::Phi | Op::State | Op::Param(_) => return value,
            _ if op.is_control() => return self.control(op, value),
            Op::LoadElement(_) | Op::StoreElement(_) => self.element_access(op, value),
            _ => self.copy(op, value),
        };
        self.set(value, result);
        value
    }

    #[inline(always)]
    fn arithmetic<const N: usize>(&mut self, alu: Alu, ty: Type, mut operands: [Value; N]) -> Value {
        operands.iter_mut().for_each(|operand| *operand = self.get(*operand));
        self.builder.arithmetic_on(alu, Some(ty), operands)
    }

    fn copy(&mut self, op: Op, value: Value) -> Value {
        let mut operands: SmallVec<[Value; 8]> = SmallVec::from_slice(self.source.operands(value));
        operands.iter_mut().for_each(|operand| *operand = self.get(*operand));
        self.builder.instruction(op, self.source.ty(value), &operands)
    }

    #[inline]
    fn set(&mut self, old: Value, new: Value) {
        self.state.values[self.current.value(old)] = new;
        if let Some(name) = self.source.value_name(old) {
            self.builder.set_name(new, name);
        }
    }

    #[inline(always)]
    fn get(&mut self, old: Value) -> Value {
        self.state.values[self.current.value(old)].some().unwrap_or_else(|| self.make_leaf(old))
    }

    /// Makes what stands for a constant or the like, at its first use.
    fn make_leaf(&mut self, old: Value) -> Value {
        let new = match self.source.op(old) {
            op if op.is_floating() => self.builder.instruction(op, self.source.ty(old), &[]),
            // Its definition was passed over as unreachable.
            _ => self.builder.undef(self.source.ty(old)),
        };
        self.state.values[self.current.value(old)] = new;
        new
    }

    fn call(&mut self, callee: FunctionId, call: Value) -> Value {
        let arguments: SmallVec<[Value; 8]> = self.source.operands(call).iter().map(|&old| self.get(old)).collect();
        self.state.callers.push(self.current);
        self.activate(callee, call);
        for value in self.source.instructions() {
            if let Op::Param(index) = self.source.op(value) {
                self.set(value, arguments[index as usize]);
            }
        }
        Value::NONE
    }

    fn leave_function(&mut self, result: Value) -> Value {
        let InlinedCall { values, regions, call, .. } = self.current;
        let Some(caller) = self.state.callers.pop() else {
            self.builder.fail(BuildError::Internal("the replay ran past the end of the entry point"));
            return Value::NONE;
        };
        self.state.values.truncate(values);
        self.state.region_depths.truncate(regions);
        self.current = caller;
        self.source = &self.module.functions[self.current.function];
        self.state.values[self.current.value(call)] = result;
        call
    }

    fn element_access(&mut self, op: Op, value: Value) -> Value {
        let operands = self.source.operands(value);
        let (array, index) = (operands[0], self.get(operands[1]));
        match (self.arrays.of(array), self.source.op(array), op) {
            (Some(Promotion::Variables), Op::Array(len), Op::LoadElement(element)) => {
                let promoted = self.promoted(array, len);
                self.state.promoted[promoted].load(self.builder, self.table_words, element, index)
            }
            (Some(Promotion::Variables), Op::Array(len), Op::StoreElement(element)) => {
                let stored = self.get(operands[2]);
                let promoted = self.promoted(array, len);
                self.state.promoted[promoted].store(self.builder, element, index, stored);
                Value::NONE
            }
            (Some(Promotion::Table(_) | Promotion::View(_)), _, Op::StoreElement(_)) => Value::NONE,
            (Some(Promotion::View(view)), ..) => {
                self.arrays.views[view].load(self.builder, self.source, value, index).unwrap_or_else(|| {
                    self.builder.fail(BuildError::Internal("a load does not fit its array's view"));
                    Value::NONE
                })
            }
            (Some(Promotion::Table(start)), Op::Array(len), Op::LoadElement(element))
            | (_, Op::Table { start, len }, Op::LoadElement(element)) => {
                let Some(index) = self.builder.as_constant(index).or((element.stride == 0).then_some(0)) else {
                    let table = self.builder.instruction(Op::Table { start, len }, Type::ARRAY, &[]);
                    return self.builder.instruction(op, Type::I32, &[table, index]);
                };
                // Past the end, any element will do.
                let word = (u64::from(element.first) + index * u64::from(element.stride)).min(u64::from(len) - 1);
                self.builder.i32(self.table_words[start as usize + word as usize])
            }
            _ => self.copy(op, value),
        }
    }

    /// A promoted array has no new value, so its slot holds a number in `promoted`, from 1.
    fn promoted(&mut self, array: Value, len: u32) -> usize {
        let slot = &mut self.state.values[self.current.value(array)];
        if *slot == Value::NONE {
            self.state.promoted.push(PromotedArray::new(self.builder, len));
            *slot = Value::new(self.state.promoted.len());
        }
        slot.index() - 1
    }

    fn control(&mut self, op: Op, value: Value) -> Value {
        match op {
            Op::If(region) | Op::Block(region) | Op::Loop(region) => self.begin(op, region),
            Op::Else(region) => {
                let (end, results) = (self.source.region(region).end, self.open(region).results);
                self.write_phis(end, results, 0);
                self.builder.begin_else();
                self.open(region).resume = end;
            }
            Op::Break(region, exit) => {
                let ReplayedRegion { label, results, .. } = *self.open(region);
                let condition = self.get(self.source.operand(value, 0));
                self.builder.begin_if(condition);
                self.write_phis(self.source.region(region).end, results, exit as usize);
                match label {
                    Some(label) => self.builder.break_to(label),
                    None => self.builder.fail(BuildError::Internal("a break leaves an `if`")),
                }
                self.builder.end();
            }
            Op::End(region) => return self.end(region),
            _ => self.builder.fail(BuildError::Internal("an instruction is taken for control flow")),
        }
        value
    }

    fn open(&mut self, region: Region) -> &mut ReplayedRegion {
        &mut self.state.open[self.state.region_depths[self.current.region(region)]]
    }

    fn begin(&mut self, op: Op, region: Region) {
        let data = *self.source.region(region);
        let results = self.builder.declare(self.source.phis(data.end).count() as u32);
        let (mut label, mut repetition) = (None, Repetition::Once);
        match op {
            Op::If(_) => {
                // There is no second side to write them in.
                if data.otherwise.is_none() {
                    self.write_phis(data.end, results, 1);
                }
                let condition = self.get(self.source.operand(data.begin, 0));
                self.builder.begin_if(condition);
            }
            Op::Block(_) => label = Some(self.builder.begin_block()),
            _ => {
                let trip_count = self.trip_count(region);
                self.bind_phis(data.begin, 0);
                if let Some(trip_count) = trip_count {
                    (label, repetition) = (Some(self.builder.begin_block()), Repetition::Unrolled(trip_count));
                } else {
                    let (loop_label, phis) = self.begin_loop(region);
                    (label, repetition) = (Some(loop_label), Repetition::Repeated(phis));
                }
            }
        }
        self.state.region_depths[self.current.region(region)] = self.state.open.len();
        self.state.open.push(ReplayedRegion {
            region,
            resume: data.otherwise.unwrap_or(data.end),
            label,
            results,
            repetition,
        });
    }

    fn trip_count(&self, region: Region) -> Option<u32> {
        if self.builder.function().value_count() > MAX_UNROLLED_VALUES {
            return None;
        }
        let outer = |value: Value| self.builder.as_constant(self.state.values[self.current.value(value)]);
        self.loops.trip_count(self.source, region, self.module.float_controls, outer)
    }

    /// Opens a loop whose phis are bound to their values on entry.
    fn begin_loop(&mut self, region: Region) -> (Label, Variable) {
        let data = self.source.region(region);
        let phis = self.builder.declare(self.source.phis(data.begin).count() as u32);
        for (offset, phi) in (0..).zip(self.source.phis(data.begin)) {
            let on_entry = self.get(phi);
            self.builder.write(phis.offset(offset), on_entry);
        }
        let label = self.builder.begin_loop();
        self.builder.set_unrolling(label, data.unrolling);
        self.read_phis(data.begin, phis);
        (label, phis)
    }

    fn end(&mut self, region: Region) -> Value {
        let (open, data) = (*self.open(region), *self.source.region(region));
        match open.repetition {
            Repetition::Once if open.label.is_some() => self.write_phis(data.end, open.results, data.breaks as usize),
            Repetition::Once => self.write_phis(data.end, open.results, data.otherwise.is_some().into()),
            Repetition::Repeated(phis) => self.write_phis(data.begin, phis, 1),
            Repetition::Unrolled(more) if self.builder.is_reachable() => {
                self.bind_phis(data.begin, 1);
                match more.checked_sub(1) {
                    Some(more) => self.open(region).repetition = Repetition::Unrolled(more),
                    None => self.builder.fail(BuildError::Internal("a loop's trip count was wrong")),
                }
                return data.begin;
            }
            Repetition::Unrolled(_) => {}
        }
        debug_assert_eq!(self.state.open.last().map(|open| open.region), Some(region));
        self.state.open.pop();
        self.builder.end();
        self.read_phis(data.end, open.results);
        data.end
    }

    /// Makes the phis after `marker` stand for one of their operands, all at once.
    fn bind_phis(&mut self, marker: Value, operand: usize) {
        let source = self.source;
        let values: SmallVec<[Value; 16]> =
            source.phis(marker).map(|phi| self.get(source.operand(phi, operand))).collect();
        source.phis(marker).zip(values).for_each(|(phi, value)| self.set(phi, value));
    }

    fn write_phis(&mut self, marker: Value, first: Variable, operand: usize) {
        if self.builder.is_reachable() {
            for (offset, phi) in (0..).zip(self.source.phis(marker)) {
                let value = self.get(self.source.operand(phi, operand));
                self.builder.write(first.offset(offset), value);
            }
        }
    }

    fn read_phis(&mut self, marker: Value, first: Variable) {
        for (offset, phi) in (0..).zip(self.source.phis(marker)) {
            let value = self.builder.read(first.offset(offset), self.source.ty(phi));
            self.set(phi, value);
        }
    }
}
