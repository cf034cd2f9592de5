//! The second walk: builds the IR of one entry point.

mod addresses;
mod amd;
mod arithmetic;
mod atomics;
mod builtins;
mod calls;
mod composites;
mod control;
mod debug;
mod definitions;
mod descriptors;
mod entry;
mod glsl;
mod images;
mod interface;
mod joins;
mod memory;
mod messages;
mod phis;
mod pointers;
mod reach;
mod subgroup;
mod switch;
mod values;
mod variables;

use crate::error::{Error, Result, check_limit, invalid, require};
use crate::ids::{Id, Ids, Marks};
use crate::limits::MAX_STEPS;
use crate::scan::Outline;
use crate::types::{Part, Types};
use crate::words::Inst;
use crate::{ReadOptions, Reader};
use gcnc_ir::expand::BarycentricPlane;
use gcnc_ir::{Builder, Interpolation, LocationId, Module, Value};
use spirv::Op;

/// The translator's growing tables.
#[derive(Debug, Default)]
pub struct Buffers {
    /// The scalars of all values.
    scalars: Vec<Value>,
    pointers: Vec<pointers::Pointer>,
    choices: Vec<pointers::Choice>,
    descriptors: Vec<descriptors::Descriptor>,
    texels: Vec<images::Texel>,
    /// The constants that have become tables.
    constant_tables: Vec<(Id, pointers::Place)>,
    slots: Vec<interface::Slot>,
    outputs: Vec<interface::Output>,
    frames: Vec<control::Frame>,
    blocks: Vec<control::BlockState>,
    search: joins::Search,
    /// Whether each function is being read.
    is_called: Vec<bool>,
    /// The scalars of the last type that was flattened.
    leaves: Vec<Part>,
}

impl Buffers {
    fn reset(&mut self, outline: &Outline) {
        self.scalars.clear();
        self.pointers.clear();
        self.choices.clear();
        self.descriptors.clear();
        self.texels.clear();
        self.constant_tables.clear();
        self.slots.clear();
        self.outputs.clear();
        self.frames.clear();
        self.blocks.clear();
        self.blocks.resize(outline.blocks.len(), control::BlockState::default());
        self.is_called.clear();
        self.is_called.resize(outline.functions.len(), false);
    }
}

/// What is learned about the shader on the way.
#[derive(Debug, Default)]
struct Facts {
    /// The entry point's function, until the variables that it uses have been marked.
    unsearched_entry: Option<Id>,
    /// Whether an execution mode says that 16-bit floats round to nearest.
    rounds_halves_to_even: bool,
    /// Whether an output is invariant, which makes all arithmetic precise.
    is_invariant: bool,
    /// Whether shared memory has an explicit layout; `None` until it is used.
    is_shared_explicit: Option<bool>,
    /// Whether shared variables may be aligned further than they need be; `None` until one is used.
    may_pad_shared: Option<bool>,
    /// For interpolation with and without perspective, if the shader asks for offsets.
    planes: Option<[BarycentricPlane; 2]>,
    /// Those of the last component of the input that is being loaded.
    barycentrics: Option<(Interpolation, [Value; 2])>,
}

struct Translator<'a> {
    words: &'a [u32],
    options: &'a ReadOptions<'a>,
    outline: &'a Outline,
    ids: &'a mut Ids,
    types: &'a mut Types,
    tables: &'a mut Buffers,
    b: &'a mut Builder,
    module: &'a mut Module,
    facts: Facts,
    position: control::Position,
    /// The offset of the instruction that an error is blamed on.
    offset: u32,
    location: LocationId,
    steps: usize,
    activations: usize,
}

pub fn translate(
    reader: &mut Reader,
    options: &ReadOptions,
    b: &mut Builder,
    module: &mut Module,
) -> std::result::Result<(), Error> {
    let Reader { words, ids, outline, types, buffers: tables } = reader;
    types.reset();
    tables.reset(outline);
    let mut translator = Translator {
        words,
        options,
        outline,
        ids,
        types,
        tables,
        b,
        module,
        facts: Facts::default(),
        position: control::Position::default(),
        offset: 0,
        location: LocationId::default(),
        steps: 0,
        activations: 0,
    };
    translator
        .shader()
        .map_err(|cause| Error::at(words, translator.ids.blamed(&cause, translator.offset) as usize, *cause))
}

impl<'a> Translator<'a> {
    /// The instruction at `offset`, which takes the blame from now on.
    #[inline(always)]
    fn visit(&mut self, offset: u32) -> Result<Inst<'a>> {
        self.check_builder()?;
        self.offset = offset;
        let inst = Inst::at(self.words, offset)?;
        self.spend(1 + inst.operands.len() / 8)?;
        Ok(inst)
    }

    #[inline(always)]
    fn check_builder(&self) -> Result<()> {
        self.b.error().map_or(Ok(()), |error| Err(self.explain(error)))
    }

    /// Counts work, so that no module takes unbounded time or memory.
    #[inline(always)]
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        check_limit(self.steps, MAX_STEPS, "instructions and scalars, after inlining")
    }

    /// Checks that the shader's stage has this operation.
    fn require_stage(&self, op: gcnc_ir::Op) -> Result<()> {
        require!(op.exists_in(self.module.stage), "a {:?} shader cannot do this", self.module.stage);
        Ok(())
    }

    /// Any instruction of a function but control flow.
    #[inline(always)]
    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let is_marked = |&result: &u32| self.ids.is_marked(result.into(), Marks::PRECISE);
        let is_precise =
            self.outline.annotations.marks.contains(Marks::PRECISE) && inst.operands.get(1).is_some_and(is_marked);
        let outer = is_precise && self.b.set_precise(true);
        self.dispatch(inst)?;
        if is_precise {
            self.b.set_precise(outer);
        }
        Ok(())
    }

    #[inline(always)]
    fn dispatch(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        match inst.op {
            Load => self.load(inst),
            Store => self.store(inst),
            CopyMemory => self.copy_memory(inst),
            Variable => self.local_variable(inst),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => self.access_chain(inst),
            ArrayLength => self.array_length(inst),
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(inst),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(inst),
            Line | NoLine => self.line(inst),
            Nop | Phi | AssumeTrueKHR => Ok(()),

            SampledImage | Image => self.image_pair(inst),
            ImageTexelPointer => self.texel_pointer(inst),
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageFetch
            | ImageGather
            | ImageDrefGather
            | ImageRead
            | ImageWrite
            | ImageQuerySizeLod
            | ImageQuerySize
            | ImageQueryLod
            | ImageQueryLevels
            | ImageQuerySamples => self.image_operation(inst),
            DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse => {
                self.derivative(inst)
            }
            DemoteToHelperInvocation => self.leave_quad(gcnc_ir::Op::Demote),
            IsHelperInvocationEXT => {
                let is_helper = self.is_helper()?;
                self.define_from(inst, &[is_helper])
            }

            ReadClockKHR => self.read_clock(inst),
            ControlBarrier | MemoryBarrier => self.barrier(inst),
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => self.atomic(inst),
            op if subgroup::is_subgroup_operation(op) => self.subgroup(inst),

            FunctionParameter => invalid!("a parameter stands within a block"),
            _ => self.expression(inst),
        }
    }

    /// An instruction whose result depends on its operands alone.
    #[inline(always)]
    fn expression(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        match inst.op {
            CompositeExtract => self.composite_extract(inst),
            CompositeInsert => self.composite_insert(inst),
            CompositeConstruct | CompositeConstructReplicateEXT => {
                let span = self.constituents(inst)?;
                self.define(inst, span)
            }
            VectorShuffle => self.vector_shuffle(inst),
            CopyObject | CopyLogical | ExpectKHR => self.copy(inst),
            Undef => self.define_if_possible(inst, |this, ty| this.undefined(ty, Builder::declare)),
            _ => self.arithmetic(inst),
        }
    }
}
