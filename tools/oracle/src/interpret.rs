//! The reference interpreter. The invocations of a work group run in step, each with its own values.
//!
//! It refuses a program whose outcome the IR leaves open, so whatever it accepts is a fair test.

mod call;
mod control;
mod images;
mod lanes;
mod memory;
mod stages;

use crate::arithmetic::{self, Certainty, Datum};
use crate::world::{self, Outcome};
use call::{CallState, Defined, LaneSet, each, has};
use gcnc_ir::{Alu, ArrayAccess, Axis, Barrier, Builtin, FunctionId, IoSlot, Module, Op, Stage, Type, Value};
use memory::{Touch, WorldMemory};
use stages::StageIo;
pub(crate) use stages::interpret_chain;

/// How many instructions a work group may run.
const MAX_STEPS: u32 = 100_000;

/// Why a program has no one right outcome, or none that the interpreter can tell.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}, at `{place}`")]
pub struct Undefined {
    /// What is wrong.
    pub cause: &'static str,
    /// The instruction.
    pub place: String,
}

/// Runs a compute or fragment shader that passes the verifier, in the [`world`].
pub fn interpret(module: &Module) -> Result<Outcome, Undefined> {
    let size = module.workgroup_size.iter().fold(1u32, |product, &size| product.saturating_mul(size));
    let (groups, width) = match module.stage {
        Stage::Compute if (1..=world::MAX_INVOCATIONS).contains(&size) => (world::GROUPS, size as usize),
        Stage::Fragment => (1, world::SCREEN.next_multiple_of(2).pow(2) as usize),
        _ => return Err(Undefined { cause: "the world has no such launch", place: "stage".to_owned() }),
    };
    if module.subgroup_size.is_some_and(|lanes| !world::SUBGROUP_SIZES.contains(&lanes)) {
        return Err(Undefined { cause: "the world has no such subgroups", place: "subgroup_size".to_owned() });
    }
    if !world::provides_for(module) {
        return Err(Undefined { cause: "the world has no such resource", place: "resource".to_owned() });
    }
    if module.max_group_count.is_some_and(|[x, ..]| x < world::GROUPS) {
        return Err(Undefined { cause: "the world has more work groups", place: "max_group_count".to_owned() });
    }
    let in_all_lanes = |(parameter, offset): (&gcnc_ir::Parameter, u32)| {
        let argument = memory::push_constant(parameter.ty, offset as usize).map(|argument| vec![argument; width]);
        argument.ok_or_else(|| Undefined { cause: "the world has no such argument", place: parameter.name.clone() })
    };
    let arguments: Vec<_> = module.placed_parameters().map(in_all_lanes).collect::<Result<_, _>>()?;
    let (mut memory, mut screen) = (WorldMemory::new(), Vec::new());
    for id in 0..groups {
        memory.start_group(module.shared_bytes);
        let all = LaneSet::MAX >> (LaneSet::BITS as usize - width);
        let is_outside = |&lane: &usize| module.stage == Stage::Fragment && pixel(lane).contains(&world::SCREEN);
        let helpers = each(all).filter(is_outside).map(|lane| 1 << lane).sum();
        let mut group = InterpretedGroup { helpers, ..InterpretedGroup::new(module, id, width, &mut memory) };
        let ran = group.call(FunctionId::ENTRY, &arguments, all).and_then(|_| group.screen());
        screen = ran.map_err(|cause| group.undefined(cause))?;
    }
    Ok(Outcome { buffers: memory.into_buffers(), screen })
}

/// The position of a fragment. Four lanes in a row make a quad.
fn pixel(lane: usize) -> [u32; 2] {
    let (quad, corner, quads_in_row) = (lane as u32 / 4, lane as u32 % 4, world::SCREEN.div_ceil(2));
    [quad % quads_in_row * 2 + corner % 2, quad / quads_in_row * 2 + corner / 2]
}

/// A work group, all the fragments of the screen, or some invocations of a stage of a chain.
struct InterpretedGroup<'a, 'io> {
    module: &'a Module,
    id: u32,
    width: usize,
    memory: &'a mut WorldMemory,
    /// Those not discarded.
    alive: LaneSet,
    helpers: LaneSet,
    color: Vec<[Option<u32>; 4]>,
    io: Option<&'a mut StageIo<'io>>,
    steps: u32,
    at: (FunctionId, Value),
}

impl<'a> InterpretedGroup<'a, '_> {
    fn new(module: &'a Module, id: u32, width: usize, memory: &'a mut WorldMemory) -> Self {
        let (alive, color) = (LaneSet::MAX >> (LaneSet::BITS as usize - width), vec![[None; 4]; width]);
        Self { module, id, width, memory, alive, helpers: 0, color, io: None, steps: 0, at: Default::default() }
    }

    fn subgroup_size(&self) -> usize {
        self.module.subgroup_size.unwrap_or(world::SUBGROUP_SIZES[1]) as usize
    }

    fn undefined(&self, cause: &'static str) -> Undefined {
        Undefined { cause, place: gcnc_ir::text::print_instruction(self.module, self.at.0, self.at.1) }
    }

    /// Runs an instruction other than a marker, a phi or a return.
    fn execute(&mut self, frame: &mut CallState<'_>, value: Value) -> Defined<()> {
        match frame.function.op(value) {
            Op::State => {}
            Op::Discard => self.alive &= !frame.lanes_where(value)?,
            Op::Demote => self.helpers |= frame.lanes_where(value)?,
            Op::Barrier(barrier) if !barrier.contains(Barrier::EXECUTION) => {}
            Op::Barrier(_) if frame.active != self.alive => return Err("not all invocations reach a barrier"),
            Op::Barrier(barrier) if barrier.contains(Barrier::SHARED) => {
                self.memory.order_shared_accesses();
                self.io.iter_mut().for_each(|io| io.order_outputs());
            }
            Op::Barrier(_) => {}
            Op::Call(callee) => {
                let in_all_lanes = |&operand| (0..self.width).map(|lane| frame.get(operand, lane)).collect();
                let arguments: Vec<_> = frame.function.operands(value).iter().map(in_all_lanes).collect();
                let results = self.call(callee, &arguments, frame.active)?;
                results.into_iter().for_each(|(lane, result)| frame.set(value, lane, result));
            }
            _ if frame.has_divergent_handle(value) => return Err("a handle differs within a subgroup"),
            Op::Alu(alu) => self.calculate(frame, value, alu),
            _ => {
                for lane in each(frame.active) {
                    let result = self.execute_in_lane(frame, value, lane)?;
                    frame.set(value, lane, result);
                }
            }
        }
        frame.active &= self.alive;
        Ok(())
    }

    fn calculate(&self, frame: &mut CallState<'_>, value: Value, alu: Alu) {
        let (function, controls) = (frame.function, self.module.float_controls);
        let mut operands = vec![Datum::unknown(Type::VOID); alu.arity()];
        let mut result = operands[0];
        for lane in each(frame.active) {
            let mut is_new = false;
            for (datum, &operand) in operands.iter_mut().zip(function.operands(value)) {
                is_new |= std::mem::replace(datum, frame.get(operand, lane)) != *datum;
            }
            if is_new {
                result = arithmetic::evaluate(alu, function.ty(value), &operands, controls, function.is_precise(value));
            }
            frame.set(value, lane, result);
        }
    }

    fn execute_in_lane(&mut self, frame: &mut CallState<'_>, value: Value, lane: usize) -> Defined<Datum> {
        let (function, ty) = (frame.function, frame.function.ty(value));
        if let Some(io) = &mut self.io
            && let Some(result) = io.execute(self.module, frame, value, lane)?
        {
            return Ok(result);
        }
        let is_helper = has(self.helpers, lane);
        let touch = Touch { lane, invocation: self.id * world::MAX_INVOCATIONS + lane as u32, is_helper };
        Ok(match function.op(value) {
            Op::Param(index) => frame.arguments[index as usize][lane],
            Op::Builtin(builtin) => self.builtin(builtin, lane),
            Op::Clock | Op::InputAtVertex(..) => Datum::unknown(ty),
            Op::IsHelper => Datum::exact(ty, is_helper.into()),
            Op::Input(channel) if channel.slot == IoSlot::Location(1) => {
                Datum::exact(ty, world::FLAT_ATTRIBUTE[usize::from(channel.component)].into())
            }
            Op::Interpolate(channel) if channel.slot == IoSlot::Location(0) && channel.component < 2 => {
                match [0, 1].map(|index| function.op(function.operand(value, index))) {
                    [Op::Builtin(Builtin::BarycentricI(i)), Op::Builtin(Builtin::BarycentricJ(j))] if i == j => {
                        Datum::float(ty, pixel(lane)[usize::from(channel.component)].into()).at_best(Certainty::Near)
                    }
                    _ => Datum::unknown(ty),
                }
            }
            Op::Output(channel) if channel.slot == IoSlot::Location(0) => {
                let word = frame.operand(value, 0, lane).known().map(|bits| bits as u32);
                self.color[lane][usize::from(channel.component)] = word;
                Datum::unknown(ty)
            }
            Op::Resource(id) => {
                let (resource, index) = (self.module.resources[id], frame.known_operand(value, 0, lane)?);
                let binding =
                    world::BINDINGS.get(resource.binding as usize).filter(|binding| index < binding.count.into());
                Datum::exact(ty, binding.ok_or("the world has no such resource")?.first as u64 + index)
            }
            Op::BufferSize => {
                Datum::exact(ty, world::BUFFERS[frame.known_operand(value, 0, lane)? as usize].len() as u64)
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => self.memory.execute(self.module, frame, value, touch)?,
            Op::Texture(_) => {
                let words = images::execute(self.memory, frame, value, touch)?;
                frame.elements.extend((0..).zip(words).map(|(position, word)| ((value, lane, position), word)));
                Datum::unknown(ty)
            }
            Op::Extract(position) => {
                Datum { ty, ..frame.elements[&(function.operand(value, 0), lane, position.into())] }
            }
            Op::LoadElement(element) | Op::StoreElement(element) => self.element(frame, value, element, lane)?,
            _ => self.across_lanes(frame, value, lane)?,
        })
    }

    fn builtin(&self, builtin: Builtin, lane: usize) -> Datum {
        let [x, y, _] = self.module.workgroup_size.map(|size| size.max(1) as usize);
        let number = match builtin {
            Builtin::LocalId(axis) => [lane % x, lane / x % y, lane / x / y][axis as usize],
            Builtin::GroupId(axis) => [self.id as usize, 0, 0][axis as usize],
            Builtin::GroupCount(axis) => [world::GROUPS as usize, 1, 1][axis as usize],
            Builtin::SubgroupSize => self.subgroup_size(),
            Builtin::SubgroupId => lane / self.subgroup_size(),
            Builtin::LaneId if self.module.stage == Stage::Compute => lane % self.subgroup_size(),
            Builtin::FragCoord(axis @ (Axis::X | Axis::Y)) => {
                return Datum::float(Type::F32, f64::from(pixel(lane)[axis as usize]) + 0.5);
            }
            _ => return Datum::unknown(builtin.ty()),
        };
        Datum::exact(Type::I32, number as u64)
    }

    fn element(&self, frame: &mut CallState<'_>, value: Value, element: ArrayAccess, lane: usize) -> Defined<Datum> {
        let array = frame.function.operand(value, 0);
        let position = u64::from(element.first) + frame.known_operand(value, 1, lane)? * u64::from(element.stride);
        match (frame.function.op(value), frame.function.op(array)) {
            (_, Op::Array(len) | Op::ArrayOf(_, len) | Op::Table { len, .. }) if position >= len.into() => {
                Err("an index is out of range")
            }
            (_, Op::Table { start, .. }) => {
                Ok(Datum::exact(Type::I32, self.module.table_words[start as usize + position as usize].into()))
            }
            (Op::LoadElement(_), _) => {
                frame.elements.get(&(array, lane, position)).copied().ok_or("an element was never written")
            }
            _ => {
                frame.elements.insert((array, lane, position), frame.operand(value, 2, lane));
                Ok(Datum::unknown(Type::VOID))
            }
        }
    }

    fn screen(&self) -> Defined<Vec<u8>> {
        if self.module.stage != Stage::Fragment {
            return Ok(Vec::new());
        }
        let mut pixels = vec![[0; 4]; world::SCREEN.pow(2) as usize];
        for lane in each(self.alive & !self.helpers) {
            let [x, y] = pixel(lane);
            for (word, color) in pixels[(y * world::SCREEN + x) as usize].iter_mut().zip(self.color[lane]) {
                *word = color.ok_or("the colour is not known")?;
            }
        }
        Ok(pixels.into_iter().flatten().flat_map(u32::to_le_bytes).collect())
    }
}
