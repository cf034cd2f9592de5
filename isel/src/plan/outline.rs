//! One walk that puts the instructions in an array, weighs them, and notes what the shader needs from outside.

use gcnc_ir::{
    Alu, Barrier, Builtin, Function, IoSlot, Modes, Module, Op, Region, ResourceId, Shading, SlotRole, Stage, Type,
    Value,
};
use gcnc_opt::{Divergence, Uniformity, reset};

/// Code of this weight is worth a branch when no lane runs it. Whatever *must* not run so weighs this much alone.
const HEAVY: u32 = 16;

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    position: u32,
    /// Counts the changes of the active lanes up to here.
    segment: u32,
}

/// How a resource is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    #[default]
    Unused,
    Read,
    Written,
}

/// What a shader takes from the hardware and the driver.
#[derive(Debug, Default)]
pub struct Needs {
    pub resources: Vec<Usage>,
    pub builtins: Vec<Builtin>,
    /// Each input with its shading, and its components; sorted.
    pub inputs: Vec<((IoSlot, Shading), u8)>,
    /// The inputs that are read as integers.
    pub integer_inputs: Vec<IoSlot>,
    /// The dwords of the push constants that are read at constant offsets; sorted.
    pub push_dwords: Vec<u32>,
    pub indexes_push_constants: bool,
    /// Each array that lives in scratch, with its first element there; sorted.
    pub arrays: Vec<(Value, u32)>,
    pub array_elements: u64,
    pub has_tables: bool,
    pub has_shared: bool,
    pub has_sample_positions: bool,
    pub has_discards: bool,
    pub writes_device: bool,
    /// Whether it waits to see what other work groups wrote.
    pub acquires: bool,
}

/// The order and the shape of a function.
#[derive(Debug, Default)]
pub struct Outline {
    pub order: Vec<Value>,
    pub needs: Needs,
    /// The loads and stores, in order.
    pub accesses: Vec<Value>,
    /// The handles of resources, in order.
    pub handles: Vec<Value>,
    /// Helper lanes run the instructions before this position.
    pub whole_quads_end: usize,
    /// Before this position, a discarded lane must not go on as a helper: it might loop, fault or vote.
    stops_helpers_until: usize,
    /// From this position on, some helpers may be discarded lanes.
    first_discard: usize,
    /// The end of the last loop that helpers run.
    helpers_loop_until: usize,
    places: Vec<Place>,
    /// The weight of all instructions before each position.
    weights: Vec<u64>,
    regions: Vec<RegionShape>,
    open: Vec<(Region, usize)>,
    valid_descriptors: ValidDescriptors,
}

/// The handles that a load has gone through on every path to a point of the walk.
#[derive(Debug, Default)]
struct ValidDescriptors {
    /// Each with the number of regions that were open at its first load.
    stack: Vec<(Value, usize)>,
    is_valid: Vec<bool>,
}

impl ValidDescriptors {
    /// Notes a load, and returns whether it is the first.
    fn insert(&mut self, handle: Value, depth: usize) -> bool {
        let is_first = !std::mem::replace(&mut self.is_valid[handle.index()], true);
        self.stack.extend(is_first.then_some((handle, depth)));
        is_first
    }

    fn forget_from(&mut self, depth: usize) {
        while let Some((handle, _)) = self.stack.pop_if(|&mut (_, found)| found >= depth) {
            self.is_valid[handle.index()] = false;
        }
    }
}

/// What goes on within a region.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegionShape {
    /// How many regions are open within it, itself included.
    pub depth: usize,
    /// Some lanes that enter it never reach its end, while others do.
    pub has_escapes: bool,
    pub has_discards: bool,
}

impl Outline {
    #[inline]
    pub fn position(&self, value: Value) -> usize {
        self.places[value.index()].position as usize
    }

    #[inline]
    pub fn segment(&self, value: Value) -> u32 {
        self.places[value.index()].segment
    }

    pub fn shape(&self, region: Region) -> RegionShape {
        self.regions[region.index()]
    }

    /// Whether the code after `position`, up to and including `last`, should be skipped if no lane is active.
    pub fn is_heavy(&self, position: usize, last: Option<Value>) -> bool {
        let end = last.map_or(self.order.len(), |last| self.position(last) + 1);
        self.weights[end].saturating_sub(self.weights[position + 1]) >= HEAVY.into()
    }

    /// Whether a discard or a demotion takes its lanes out of EXEC, rather than making helpers of them.
    pub fn stops_lanes(&self, op: Op, position: usize) -> bool {
        position >= self.whole_quads_end || op == Op::Discard && position < self.stops_helpers_until
    }

    /// Whether one that makes helpers takes the quads that have no pixel left out of EXEC. They might loop for ever.
    pub fn stops_quads(&self, position: usize) -> bool {
        position < self.helpers_loop_until
    }

    /// Whether an instruction may run in lanes that were discarded, with operands that the shader never meant it to get.
    pub fn may_run_discarded(&self, position: usize) -> bool {
        (self.first_discard..self.whole_quads_end).contains(&position)
    }

    pub fn run(&mut self, module: &Module) {
        let function = module.entry();
        self.order.clear();
        self.accesses.clear();
        self.handles.clear();
        reset(&mut self.places, function.value_count(), Place::default());

        self.needs.clear(module.resources.len());
        (self.whole_quads_end, self.stops_helpers_until, self.first_discard) = (0, 0, usize::MAX);
        self.helpers_loop_until = 0;
        let (mut segment, mut depth, mut last_loop) = (1, 0, 0);
        let (mut needs_quads, mut last_hazard, mut first_vote) = (false, 0, usize::MAX);
        for (position, value) in function.instructions().enumerate() {
            let op = function.op(value);
            self.order.push(value);
            if let Op::Alu(alu) = op {
                // A derivative's difference may read the other lane itself.
                needs_quads |= alu == Alu::FAdd && self.whole_quads_end > 0 && is_difference_in_quad(function, value);
            } else {
                segment += u32::from(op.is_control() || matches!(op, Op::Discard | Op::Demote | Op::Barrier(_)));
                self.note(function, op, value);
                if module.stage == Stage::Fragment && reads_subgroup(op) {
                    first_vote = first_vote.min(position);
                    // A vote with helpers may have been reused for a later one, so all must see the same lanes.
                    needs_quads |= module.modes.contains(Modes::HELPERS_VOTE) || first_vote < self.whole_quads_end;
                }
                needs_quads |= module.stage == Stage::Fragment && op.reads_quad();
                match op {
                    Op::If(_) | Op::Block(_) | Op::Loop(_) => depth += 1,
                    Op::End(region) if function.op(function.region(region).begin) == Op::Loop(region) => {
                        (depth, last_loop) = (depth - 1, position)
                    }
                    Op::End(_) => depth -= 1,
                    Op::Discard | Op::Demote => self.first_discard = self.first_discard.min(position),
                    _ => {}
                }
                if is_hazard_for_discarded(module, op, value) {
                    last_hazard = position;
                }
            }
            if needs_quads && depth == 0 {
                (needs_quads, self.whole_quads_end, self.stops_helpers_until) = (false, position + 1, last_hazard);
                self.helpers_loop_until = last_loop;
            }
            self.places[value.index()] = Place { position: position as u32, segment };
        }
        self.needs.finish(function);
    }

    /// Notes what an instruction needs.
    fn note(&mut self, function: &Function, op: Op, value: Value) {
        let needs = &mut self.needs;
        let operands = function.operands(value);
        match op {
            Op::Builtin(builtin) if !needs.builtins.contains(&builtin) => needs.builtins.push(builtin),
            Op::Input(_) | Op::Interpolate(_) | Op::InputAtVertex(..) => {
                let Some((channel, shading)) = op.input() else { return };
                let (key, bit) = ((channel.slot, shading), 1 << channel.component);
                match needs.inputs.iter_mut().find(|input| input.0 == key) {
                    Some(input) => input.1 |= bit,
                    None => needs.inputs.push((key, bit)),
                }
                if function.ty(value) == Type::I32 && !needs.integer_inputs.contains(&channel.slot) {
                    needs.integer_inputs.push(channel.slot);
                }
            }
            Op::Resource(resource) => {
                self.handles.push(value);
                needs.note_resource(function, resource, value);
            }
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => {
                self.accesses.push(value);
                let base = function.op(operands[0]);
                needs.has_shared |= base == Op::Shared;
                needs.writes_device |= base != Op::Shared && op != Op::Load(access);
                if base == Op::PushConstants {
                    let dwords = (0..function.ty(value).bits() / 32).map(|dword| access.offset / 4 + dword);
                    needs.push_dwords.extend(dwords);
                    needs.indexes_push_constants |= function.constant(operands[1]) != Some(0) || access.offset % 4 != 0;
                }
            }
            Op::LoadElement(_) | Op::StoreElement(_) | Op::SamplePosition(_) => {
                self.accesses.push(value);
                match function.op(operands[0]) {
                    Op::Array(_) => needs.arrays.push((operands[0], 0)),
                    Op::Table { .. } => needs.has_tables = true,
                    _ => needs.has_sample_positions = true,
                }
            }
            Op::Image(texture) => needs.writes_device |= texture.writes(),
            Op::Discard | Op::Demote => needs.has_discards = true,
            Op::Barrier(barrier) => needs.acquires |= barrier.contains(Barrier::ACQUIRE_OTHER_GROUPS),
            _ => {}
        }
    }

    /// Weighs the code, and finds the regions that lanes leave early while others stay.
    pub fn survey_control(&mut self, function: &Function, uniformity: &Uniformity) {
        reset(&mut self.regions, function.region_count(), RegionShape::default());
        reset(&mut self.weights, 1, 0);
        if self.order.last().is_none_or(|&last| self.segment(last) == 1) {
            return;
        }
        reset(&mut self.valid_descriptors.is_valid, function.value_count(), false);
        self.valid_descriptors.stack.clear();
        // Each open region comes with the depth of the outermost one that its lanes leave for; 0 is the shader's end.
        for (position, &value) in self.order.iter().enumerate() {
            let mut own_weight = weight(function, uniformity, value);
            match function.op(value) {
                // A scalar load ignores EXEC, and a descriptor that no lane uses may be stale.
                Op::Load(_)
                    if function.first_type(value) == Type::BUFFER
                        && self.valid_descriptors.insert(function.operand(value, 0), self.open.len()) =>
                {
                    own_weight = HEAVY
                }
                Op::Else(_) | Op::End(_) => self.valid_descriptors.forget_from(self.open.len()),
                _ => {}
            }
            self.weights.push(self.weights[position] + u64::from(own_weight));
            let reached = match function.op(value) {
                Op::If(region) | Op::Block(region) | Op::Loop(region) => {
                    self.open.push((region, usize::MAX));
                    self.regions[region.index()].depth = self.open.len();
                    continue;
                }
                Op::Break(target, _) if uniformity.divergence(value) == Divergence::Divergent => {
                    self.regions[target.index()].depth
                }
                op @ (Op::Discard | Op::Demote) => {
                    self.open
                        .last()
                        .into_iter()
                        .for_each(|&(region, _)| self.regions[region.index()].has_discards = true);
                    if self.stops_lanes(op, position) || self.stops_quads(position) { 0 } else { usize::MAX }
                }
                Op::End(region) => {
                    let reached = self.open.pop().map_or(usize::MAX, |(_, reached)| reached);
                    let shape = &mut self.regions[region.index()];
                    shape.has_escapes = reached < shape.depth;
                    if let (true, Some(&(outer, _))) = (shape.has_discards, self.open.last()) {
                        self.regions[outer.index()].has_discards = true;
                    }
                    reached
                }
                _ => continue,
            };
            if let Some((_, outermost)) = self.open.last_mut() {
                *outermost = reached.min(*outermost);
            }
        }
    }
}

/// What it costs to run an instruction with no lane active.
fn weight(function: &Function, uniformity: &Uniformity, value: Value) -> u32 {
    let operands = function.operands(value);
    let is_constant = |index: usize| function.constant(operands[index]).is_some();
    let is_resource = || matches!(function.op(operands[0]), Op::Resource(_));
    match function.op(value) {
        // These read a lane, or an address that only an active lane makes valid.
        Op::Alu(Alu::FToU | Alu::FToS | Alu::UMulHi | Alu::SMulHi)
            if uniformity.divergence(value) == Divergence::Scalar =>
        {
            HEAVY
        }
        Op::InverseBallot if uniformity.divergence(operands[0]) == Divergence::Uniform => HEAVY,
        Op::Resource(_) if function.constant(operands[0]) != Some(0) => HEAVY,
        Op::DescriptorWord(_) if !is_resource() => HEAVY,
        Op::Alu(alu) => alu.cost(),
        op @ (Op::Load(_) | Op::Store(_) | Op::Atomic(..)) => match function.op(operands[0]) {
            Op::Shared => 3,
            Op::Resource(_) if !matches!(op, Op::Load(_)) => 3,
            Op::Resource(_) | Op::PushConstants if is_constant(1) => 2,
            _ => HEAVY,
        },
        Op::End(region) if function.op(function.region(region).begin) == Op::Loop(region) => HEAVY,
        Op::LoadElement(_) | Op::StoreElement(_) | Op::SamplePosition(_) | Op::Image(_) => HEAVY,
        Op::Barrier(_) | Op::ReadFirst | Op::Shuffle | Op::Reduce(_) => HEAVY,
        Op::Input(_) | Op::Interpolate(_) | Op::Resource(_) | Op::Discard | Op::Demote => 2,
        Op::If(_) | Op::Break(..) | Op::QuadShuffle(_) | Op::QuadAny | Op::InputAtVertex(..) | Op::Clock => 2,
        _ => 0,
    }
}

fn is_difference_in_quad(function: &Function, value: Value) -> bool {
    function.operands(value).iter().any(|&operand| matches!(function.op(operand), Op::QuadShuffle(_)))
}

fn is_hazard_for_discarded(module: &Module, op: Op, value: Value) -> bool {
    let function = module.entry();
    let is_constant = |index: usize| function.constant(function.operand(value, index)).is_some();
    match op {
        Op::End(region) => function.op(function.region(region).begin) == Op::Loop(region),
        // These loads have no range check.
        Op::Load(_) if function.first_type(value) == Type::I64 => true,
        Op::Load(_) if function.op(function.operand(value, 0)) == Op::PushConstants => !is_constant(1),
        Op::Resource(resource) => !is_constant(0) || module.resources[resource].count == 0,
        _ => matches!(op, Op::Ballot | Op::ReadFirst | Op::Reduce(_)),
    }
}

fn reads_subgroup(op: Op) -> bool {
    matches!(op, Op::Ballot | Op::ReadFirst | Op::Reduce(_) | Op::Shuffle)
}

impl Needs {
    fn clear(&mut self, resources: usize) {
        reset(&mut self.resources, resources, Usage::Unused);
        self.builtins.clear();
        self.inputs.clear();
        self.integer_inputs.clear();
        self.push_dwords.clear();
        self.arrays.clear();
        (self.indexes_push_constants, self.has_tables, self.has_shared) = (false, false, false);
        (self.has_sample_positions, self.has_discards, self.writes_device, self.acquires) =
            (false, false, false, false);
    }

    fn note_resource(&mut self, function: &Function, resource: ResourceId, handle: Value) {
        // A handle that is passed on may be written through.
        let is_written = function.uses(handle).any(|found| {
            function.role(found.user, found.index) == SlotRole::Assigned || function.ty(found.user).is_handle()
        });
        let usage = &mut self.resources[resource.index()];
        *usage = if is_written { Usage::Written } else { Usage::Read }.max(*usage);
    }

    fn finish(&mut self, function: &Function) {
        self.inputs.sort_unstable();
        self.push_dwords.sort_unstable();
        self.push_dwords.dedup();
        self.arrays.sort_unstable();
        self.arrays.dedup();
        self.array_elements = 0;
        for (array, first) in &mut self.arrays {
            *first = self.array_elements as u32;
            self.array_elements += if let Op::Array(len) = function.op(*array) { len.into() } else { 0 };
        }
    }

    pub fn has(&self, builtin: Builtin) -> bool {
        self.builtins.contains(&builtin)
    }
}
