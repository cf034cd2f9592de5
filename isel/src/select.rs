//! Emits the plan, in one walk.

mod arithmetic;
mod control;
mod descriptors;
mod discard;
mod exports;
mod image;
mod inputs;
mod lanes;
mod memory;
mod operands;
mod phi_constants;
mod quads;
mod reduce;
mod sequences;
mod shared;

pub(crate) use {image::image_opcode, memory::buffer_atomic, shared::shared_atomic};

use crate::interface::{Interface, Pipeline};
use crate::plan::{Facts, Plan};
use crate::{Error, plan::Recipe};
use control::{Join, Masks, Open};
use gcnc_ir::{Function, Module, Op, Type, Value};
use gcnc_machine::function::{Element, MachineFunction, RegClass, VReg};
use gcnc_machine::{
    code::SourceLoc,
    target::{Feature, Target},
};
use gcnc_opt::reset;
use operands::{Copies, Location};
use phi_constants::PhiConstants;
use smallvec::SmallVec;

/// What selection keeps between shaders.
#[derive(Debug, Default)]
pub struct Buffers {
    locations: Vec<Location>,
    open: Vec<Open>,
    /// Each open region's place in `open`.
    depths: Vec<usize>,
}

struct Selector<'a> {
    module: &'a Module,
    function: &'a Function,
    facts: Facts<'a>,
    plan: &'a Plan,
    pipeline: &'a Pipeline,
    target: Target,
    interface: Interface,
    out: &'a mut MachineFunction,
    locations: &'a mut Vec<Location>,
    open: &'a mut Vec<Open>,
    depths: &'a mut Vec<usize>,
    /// The place in the order of the instruction that is being selected.
    position: usize,
    /// Whether the wave can get here.
    is_reachable: bool,
    masks: Masks,
    /// Where a wave goes once all its pixels are discarded.
    early_exit: Option<Join>,
    copies: Copies,
    phi_constants: PhiConstants,
    /// The condition that SCC holds, as long as the function has this many instructions.
    scc: (Value, usize),
    set_addresses: SmallVec<[VReg; 4]>,
    tables: Option<VReg>,
    /// The vertex index and the instance index.
    indices: [Element; 2],
    attributes: SmallVec<[[Element; 4]; 8]>,
    outputs: SmallVec<[(gcnc_ir::Channel, Value); 32]>,
    unselected: Option<Value>,
}

pub fn run(
    module: &Module,
    pipeline: &Pipeline,
    target: Target,
    plan: &Plan,
    interface: Interface,
    buffers: &mut Buffers,
    out: &mut MachineFunction,
) -> Result<(), Error> {
    let function = module.entry();
    let Buffers { locations, open, depths } = buffers;
    reset(locations, function.value_count(), Location::NOWHERE);
    reset(depths, function.region_count(), 0);
    open.clear();
    let mut selector = Selector {
        module,
        function,
        facts: plan.facts(module, target),
        plan,
        pipeline,
        target,
        interface,
        out,
        locations,
        open,
        depths,
        position: 0,
        is_reachable: true,
        masks: Masks::default(),
        early_exit: None,
        copies: Copies::default(),
        phi_constants: PhiConstants::default(),
        scc: (Value::NONE, 0),
        set_addresses: SmallVec::new(),
        tables: None,
        indices: [Element::OFF; 2],
        attributes: SmallVec::new(),
        outputs: SmallVec::new(),
        unselected: None,
    };
    selector.select_all();
    match selector.unselected {
        Some(value) => Err(Error::Unselected(format!("{:?} of type {}", function.op(value), function.ty(value)))),
        None => Ok(()),
    }
}

impl Selector<'_> {
    fn select_all(&mut self) {
        let entry = self.out.new_block();
        self.out.begin_block(entry);
        self.set_up_interpolation();
        self.set_up_tables();
        self.start_whole_quads();
        self.set_up_inputs();
        let plan = self.plan;
        let mut recipes = plan.recipes.iter().rev();
        for (position, &value) in plan.outline.order.iter().enumerate() {
            if plan.needed[value.index()] {
                self.position = position;
                self.out.set_location(SourceLoc(self.function.location(value).index() as u32));
                match self.function.op(value) {
                    Op::Alu(alu) => self.arithmetic(alu, value, recipes.next().unwrap_or(&Recipe::Sequence)),
                    op => self.instruction(op, value),
                }
            }
            if position + 1 == plan.outline.whole_quads_end {
                self.end_whole_quads();
            }
        }
        self.finish();
    }

    fn instruction(&mut self, op: Op, value: Value) {
        let operands = self.function.operands(value);
        if op.is_control() {
            self.scc.0 = Value::NONE;
            self.keep_coordinates(value);
        }
        let location = match op {
            Op::If(region) => return self.begin_if(region, operands[0]),
            Op::Else(region) => return self.begin_else(region),
            Op::Block(region) => return self.begin_block(region),
            Op::Loop(region) => return self.begin_loop(region),
            Op::Break(region, exit) => return self.leave(region, exit as usize, value),
            Op::End(region) => return self.end(region),
            Op::Discard | Op::Demote => return self.discard(op, operands[0]),
            Op::Output(channel) => return self.outputs.push((channel, operands[0])),
            Op::Barrier(barrier) => return self.barrier(barrier),
            Op::Resource(_) => return self.load_descriptors(value),
            Op::Image(texture) => return self.image(texture, value),
            Op::Load(_)
            | Op::Store(_)
            | Op::Atomic(..)
            | Op::LoadElement(_)
            | Op::StoreElement(_)
            | Op::SamplePosition(_) => {
                return self.access(value);
            }
            // These get their locations with their region, or their image.
            Op::Phi | Op::Extract(_) | Op::State | Op::Return => return,
            Op::Builtin(builtin) => self.builtin(builtin).into(),
            Op::IsHelper => self.is_helper().into(),
            Op::Input(channel) => self.input(channel).into(),
            Op::InputAtVertex(channel, vertex) => self.input_at_vertex(channel, vertex).into(),
            Op::Clock => self.clock(value),
            Op::Interpolate(channel) => self.interpolate(channel, operands[0], operands[1]).into(),
            Op::DescriptorWord(word) => self.descriptor_word(operands[0], word).into(),
            Op::Ballot => self.ballot(operands[0], value),
            Op::InverseBallot => self.inverse_ballot(operands[0]).into(),
            Op::CountBelow => self.count_below(self.peek(operands[0])).into(),
            Op::ReadFirst => self.in_sgprs(operands[0]),
            Op::Shuffle if self.function.ty(value).is_handle() => self.shuffle_handle(operands[0], operands[1]),
            Op::QuadAny => self.quad_any(operands[0]).into(),
            Op::Shuffle => self.shuffle(operands[0], operands[1]).into(),
            Op::QuadShuffle(lanes) => self.quad_shuffle(operands[0], lanes).into(),
            Op::Reduce(reduction) => self.reduce(reduction, operands[0]).into(),
            _ => return self.unselected = Some(value),
        };
        self.locations[value.index()] = location;
    }

    fn has(&self, feature: impl Feature) -> bool {
        self.target.has(feature)
    }

    #[inline]
    fn vgpr(&mut self) -> Element {
        self.out.new_value(RegClass::VGPR).into()
    }

    #[inline]
    fn sgpr(&mut self) -> Element {
        self.out.new_value(RegClass::SGPR).into()
    }

    #[inline]
    fn mask(&mut self) -> Element {
        self.out.new_value(RegClass::MASK).into()
    }

    /// The class of each part of a value, and how many parts it has.
    fn shape(&self, value: Value) -> (RegClass, usize) {
        match self.function.ty(value) {
            Type::BOOL => (RegClass::MASK, 1),
            ty => (
                if self.facts.is_scalar(value) { RegClass::SGPR } else { RegClass::VGPR },
                1 + usize::from(ty.bits() == 64),
            ),
        }
    }

    /// Makes the registers of a value.
    #[inline]
    fn define(&mut self, value: Value) -> Location {
        let (class, parts) = self.shape(value);
        let location = Location::from_fn(parts, |_| self.out.new_value(class).into());
        self.locations[value.index()] = location;
        location
    }
}
