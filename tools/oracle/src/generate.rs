//! The generator of random programs.
//!
//! Programs are well defined by construction nearly always: divisors and indices are guarded, loops are counted, and
//! invocations keep to their own memory between barriers. The interpreter weeds out the rest.

mod arrays;
mod control;
mod expressions;
mod floats;
mod guards;
mod images;
mod inputs;
mod integers;
mod kernels;
mod lanes;
mod loops;
mod memory;
mod stages;
mod variables;
mod writer;

use crate::chain::StagePlan;
use crate::world::{self, Outcome};
use crate::{Random, interpret};
use gcnc_ir::{
    AtomicOp, BuildError, FloatControls, FunctionId, IoSlot, Module, Op, Region, Resource, Stage, Type, Unrolling,
    Value,
};
use variables::CHECKSUM;
use writer::{Folding, Plain, Writer};

/// One program, written in two ways.
#[derive(Clone, Debug)]
pub struct Program {
    /// Every instruction as it was chosen.
    pub plain: Module,
    /// The same choices, made through the builder.
    pub folded: Result<Module, BuildError>,
    /// What the interpreter makes of [`Self::plain`].
    pub outcome: Outcome,
}

/// The program of this seed, with about this many statements.
pub fn generate(seed: u64, statements: u32) -> Program {
    let mut seeds = Random::new(seed);
    loop {
        let seed = seeds.bits();
        let plain = write(seed, statements, None, &mut Plain::default()).expect("the plain writer does not fail");
        if let Ok(outcome) = interpret(&plain) {
            return Program { plain, folded: write(seed, statements, None, &mut Folding::default()), outcome };
        }
    }
}

/// A stage of a chain, as it was chosen and through the builder. It may not be well defined.
pub(crate) fn generate_stage(seed: u64, statements: u32, plan: &StagePlan) -> (Module, Result<Module, BuildError>) {
    let plain = write(seed, statements, Some(plan), &mut Plain::default()).expect("the plain writer does not fail");
    (plain, write(seed, statements, Some(plan), &mut Folding::default()))
}

/// How a value differs between invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum TermDivergence {
    /// It is the same in the whole work group.
    Uniform,
    /// It is made of uniform values, but control flow may have made it differ.
    Doubtful,
    Varying,
}

/// A value, and what the generator knows about it.
#[derive(Clone, Copy, Debug)]
struct Term {
    value: Value,
    ty: Type,
    divergence: TermDivergence,
}

#[derive(Clone, Copy, Debug)]
struct GeneratedVariable {
    ty: Type,
    /// The most that its values may have.
    divergence: TermDivergence,
    is_readable: bool,
    is_writable: bool,
}

/// How often a program uses each feature. Leaving some out lets the others meet more often.
struct Mix {
    types: Vec<(u32, Type)>,
    lanes: u32,
    memory: u32,
    images: u32,
    /// The percentage of accesses that go through an address.
    addresses: u32,
    loops: u32,
    breaks: u32,
    /// The percentage of expressions that keep to uniform values.
    uniform: u32,
    /// Whether floats include NaN, infinities and denormals.
    has_wild_floats: bool,
    /// `Discard` or `Demote`.
    kill: Op,
}

/// An open region.
#[derive(Clone, Copy)]
struct GeneratedRegion {
    opener: writer::Opener,
    /// Whether the whole work group takes the same way through it.
    is_converged: bool,
}

/// How the program uses memory.
struct MemoryPlan {
    /// How many invocations use shared memory: all, or none.
    sharers: u32,
    /// What each counter is changed by.
    counters: [(AtomicOp, Type); 4],
    /// Whether some lie in a buffer. Each barrier then orders buffers, or the simulator would warn that one may be missing.
    has_buffer_counters: bool,
}

/// What is in reach at a point of a function.
#[derive(Default)]
struct GeneratorScope {
    values: Vec<Term>,
    variables: Vec<GeneratedVariable>,
    regions: Vec<GeneratedRegion>,
    /// Each private array, and its length.
    arrays: Vec<(Term, u32)>,
    /// How many iterations the open loops make together, at most.
    iterations: u32,
    is_entry: bool,
    may_have_discarded: bool,
}

type Statement<G> = fn(&mut G);

struct Generator<'a> {
    random: Random,
    writer: &'a mut dyn Writer,
    module: Module,
    /// For a stage of a chain.
    plan: Option<&'a StagePlan>,
    mix: Mix,
    layout: MemoryPlan,
    scope: GeneratorScope,
    /// The function being written.
    function: FunctionId,
    statements_left: u32,
}

fn write(seed: u64, statements: u32, plan: Option<&StagePlan>, writer: &mut dyn Writer) -> Result<Module, BuildError> {
    let mut random = Random::new(seed);
    let mut module = choose_module(&mut random);
    // More programs get the wider subgroups, since GCN has only those.
    module.subgroup_size = Some(world::SUBGROUP_SIZES[usize::from(Random::new(!seed).percent(60))]);
    if let Some(plan) = plan {
        let Module { stage, tessellation, geometry, feedback, float_controls, .. } = plan.declared.clone();
        module.float_controls = float_controls;
        module =
            Module { stage, tessellation, geometry, feedback, workgroup_size: [0; 3], subgroup_size: None, ..module };
    }
    kernels::declare(&mut random, &mut module);
    let (mut mix, layout) = (choose_mix(&mut random, &module), MemoryPlan::choose(&mut random, &mut module));
    if plan.is_some() {
        // Nothing says which of a stage's invocations share a subgroup.
        mix.lanes = 0;
    }
    let mut generator = Generator {
        random,
        writer,
        module,
        plan,
        mix,
        layout,
        scope: GeneratorScope::default(),
        function: FunctionId::ENTRY,
        statements_left: 0,
    };
    for function in generator.module.functions.keys().rev() {
        generator.function = function;
        generator.statements_left = if function == FunctionId::ENTRY { statements } else { statements / 6 };
        generator.write_function()?;
    }
    Ok(generator.module)
}

pub(crate) fn choose_float_controls(random: &mut Random) -> FloatControls {
    use FloatControls as Floats;
    let mut controls =
        random.weighted(&[(2, Floats::empty()), (2, Floats::KEEP_DENORMALS_32), (1, Floats::FLUSH_DENORMALS_32)]);
    for rare in [
        Floats::FLUSH_DENORMALS_16_64,
        Floats::ROUND_TO_ZERO_32,
        Floats::ROUND_TO_ZERO_16_64,
        Floats::PRECISE,
        Floats::FUSE_ONLY,
    ] {
        controls.set(rare, random.percent(6));
    }
    controls
}

fn choose_module(random: &mut Random) -> Module {
    let push_constant_bytes = world::PUSH_CONSTANT_BYTES + 8 * world::ADDRESSED.len() as u32;
    let mut module = Module { push_constant_bytes, ..Module::default() };
    if random.percent(25) {
        module.stage = Stage::Fragment;
    } else {
        let sizes = [[1, 1, 1], [13, 1, 1], [64, 1, 1], [64, 1, 1], [8, 8, 1], [5, 3, 2], [70, 1, 1], [8, 4, 4]];
        module.workgroup_size = random.pick(&sizes);
    }
    module.float_controls = choose_float_controls(random);
    let resource =
        |(binding, it): (u32, world::WorldBinding)| Resource { set: 0, binding, kind: it.kind, count: it.count };
    module.resources = (0..).zip(world::BINDINGS).map(resource).collect();
    module.table_words = (0..24).map(|_| random.bits() as u32).collect();
    module.functions.resize(random.pick(&[1, 1, 2, 3, 4]), Default::default());
    module
}

fn choose_mix(random: &mut Random, module: &Module) -> Mix {
    let mut types = vec![(10, Type::I32), (3, Type::BOOL), (random.pick(&[0, 4, 10]), Type::F32)];
    types.extend([Type::I8, Type::I16, Type::I64, Type::F16, Type::F64].map(|ty| (random.pick(&[0, 0, 1, 5]), ty)));
    let denormals = FloatControls::KEEP_DENORMALS_32 | FloatControls::FLUSH_DENORMALS_32;
    Mix {
        types,
        lanes: random.pick(&[0, 1, 4]),
        memory: random.pick(&[1, 2, 6]),
        images: random.pick(&[0, 0, 2, 8]),
        addresses: random.pick(&[0, 0, 15, 70]),
        loops: random.pick(&[1, 3, 6]),
        breaks: random.pick(&[0, 3, 8]),
        uniform: random.pick(&[10, 35, 70]),
        has_wild_floats: module.float_controls.intersects(denormals) && random.percent(70),
        kill: random.pick(&[Op::Discard, Op::Demote]),
    }
}

impl Generator<'_> {
    fn write_function(&mut self) -> Result<(), BuildError> {
        let is_entry = self.function == FunctionId::ENTRY;
        self.scope = GeneratorScope { is_entry, iterations: if is_entry { 1 } else { 8 }, ..GeneratorScope::default() };
        self.writer.start(self.module.float_controls);
        let parameters: Vec<Type> = (0..if is_entry { 0 } else { self.random.below(4) }).map(|_| self.ty()).collect();
        for (index, &ty) in (0..).zip(&parameters) {
            let parameter = self.source(Op::Param(index), ty, TermDivergence::Doubtful);
            self.scope.values.push(parameter);
        }
        let zero = self.word(0);
        self.declare_with(zero, TermDivergence::Varying, false);
        if let Some(plan) = self.plan.filter(|_| is_entry) {
            self.begin_stage(plan);
        }
        self.prepare_arrays();
        self.prepare_shared_memory();
        for _ in 0..self.random.pick(&[2, 4, 6, if is_entry { 20 } else { 1 }]) {
            self.declare_any();
        }

        // Leaving this block is an early return.
        let is_converged = is_entry && self.random.percent(60);
        self.region(writer::Opener::Block, is_converged, |this| {
            while this.statements_left > 0 {
                this.statement();
            }
        });

        self.absorb_since(0, 0);
        let checksum = self.read(CHECKSUM);
        let mut result = Type::VOID;
        if is_entry {
            self.write_results(checksum);
        } else {
            result = self.ty();
            let value = self.word_as(checksum, result);
            self.emit(Op::Return, Type::VOID, &[value]);
        }
        let mut function = self.writer.finish()?;
        function.name = if is_entry { "main" } else { "helper" }.to_owned();
        // The two writers make different regions, so this must not draw from the common sequence more than once.
        let mut wishes = Random::new(self.random.bits());
        for region in (0..function.region_count()).map(Region::new) {
            if function.op(function.region(region).begin) == Op::Loop(region) {
                let choices = [(4, Unrolling::IfShort), (1, Unrolling::Wanted), (2, Unrolling::Unwanted)];
                function.region_mut(region).unrolling = wishes.weighted(&choices);
            }
        }
        (function.parameters, function.result) = (parameters, result);
        if is_entry {
            function.parameters.extend(self.module.parameters.iter().map(|parameter| parameter.ty));
        }
        self.module.functions[self.function] = function;
        Ok(())
    }

    fn write_results(&mut self, checksum: Term) {
        if self.writes_memory() {
            self.store_results(checksum);
        }
        if let Some(plan) = self.plan {
            self.end_stage(plan);
        }
        for component in (0..4).filter(|_| self.module.stage == Stage::Fragment).collect::<Vec<_>>() {
            let word = if component == 0 { checksum } else { self.expression(Type::I32, TermDivergence::Varying, 1) };
            self.emit(Op::Output(IoSlot::Location(0).channel(component)), Type::VOID, &[word]);
        }
    }

    fn writes_memory(&self) -> bool {
        self.plan.is_none_or(|plan| plan.writes_memory)
    }

    fn call(&mut self) {
        let later = (self.module.functions.len() - 1 - self.function.index()) as u32;
        if later == 0 || self.scope.iterations > 16 {
            return self.define_any();
        }
        let callee = FunctionId::new(self.function.index() + 1 + self.random.below(later) as usize);
        let (parameters, result) =
            (self.module.functions[callee].parameters.clone(), self.module.functions[callee].result);
        let arguments: Vec<Term> = parameters.into_iter().map(|ty| self.any_expression(ty)).collect();
        let result = self.emit(Op::Call(callee), result, &arguments);
        self.scope.values.push(Term { divergence: TermDivergence::Varying, ..result });
    }
}
