//! The generator of random programs.
//!
//! Programs are well defined by construction nearly always: divisors and indices are guarded, loops are counted, and
//! invocations keep to their own memory between barriers. The interpreter weeds out the rest.

mod control;
mod floats;
mod guards;
mod images;
mod integers;
mod kernels;
mod lanes;
mod memory;
mod stages;
mod writer;

use crate::chain::StagePlan;
use crate::world::{self, Outcome};
use crate::{Random, interpret};
use gcnc_ir::{
    Alu, AtomicOp, BuildError, FloatControls, FunctionId, IoSlot, Module, Op, Region, Resource, Stage, Type, Unrolling,
    Value,
};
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

/// The variable that takes in the values that nothing else may use, so that each of them shows in the outcome.
const CHECKSUM: usize = 0;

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
        self.prepare_memory();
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

    fn ty(&mut self) -> Type {
        self.random.weighted(&self.mix.types)
    }

    /// A type of the mix that passes `test`, or else `fallback`.
    fn ty_where(&mut self, test: fn(Type) -> bool, fallback: Type) -> Type {
        (0..8).map(|_| self.ty()).find(|&ty| test(ty)).unwrap_or(fallback)
    }

    fn divergence(&mut self) -> TermDivergence {
        if self.random.percent(self.mix.uniform) {
            self.random.pick(&[TermDivergence::Uniform, TermDivergence::Doubtful])
        } else {
            TermDivergence::Varying
        }
    }

    /// Float arithmetic is precise.
    fn emit(&mut self, op: Op, ty: Type, operands: &[Term]) -> Term {
        if let Some(term) = self.access_from_elsewhere(op, ty, operands) {
            return term;
        }
        let has_floats = ty.is_float() || operands.iter().any(|operand| operand.ty.is_float());
        self.emit_as(op, ty, operands, has_floats && matches!(op, Op::Alu(_)))
    }

    fn emit_as(&mut self, op: Op, ty: Type, operands: &[Term], precise: bool) -> Term {
        let values: Vec<Value> = operands.iter().map(|operand| operand.value).collect();
        let divergence = operands.iter().map(|operand| operand.divergence).max().unwrap_or(TermDivergence::Uniform);
        Term { value: self.writer.instruction(op, ty, &values, precise), ty, divergence }
    }

    fn source(&mut self, op: Op, ty: Type, divergence: TermDivergence) -> Term {
        Term { divergence, ..self.emit(op, ty, &[]) }
    }

    fn alu(&mut self, alu: Alu, operands: &[Term]) -> Term {
        let ty = alu.result_type(|index| operands[index].ty).expect("it is no conversion");
        self.emit(Op::Alu(alu), ty, operands)
    }

    /// An operation whose second operand is a constant.
    fn alu_by(&mut self, alu: Alu, operand: Term, bits: u64) -> Term {
        let is_shift = matches!(alu, Alu::Shl | Alu::LShr | Alu::AShr);
        let constant = self.constant(if is_shift { Type::I32 } else { operand.ty }, bits);
        self.alu(alu, &[operand, constant])
    }

    fn convert(&mut self, alu: Alu, ty: Type, operand: Term) -> Term {
        self.emit(Op::Alu(alu), ty, &[operand])
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Term {
        self.emit(Op::Const(bits & ty.mask()), ty, &[])
    }

    fn word(&mut self, bits: u32) -> Term {
        self.constant(Type::I32, bits.into())
    }

    fn any_expression(&mut self, ty: Type) -> Term {
        let (divergence, depth) = (self.divergence(), self.random.pick(&[1, 1, 2, 2, 3]));
        self.expression(ty, divergence, depth)
    }

    /// An expression with at most this divergence.
    fn expression(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        if depth == 0 || self.random.percent(10) {
            return self.leaf(ty, divergence);
        }
        let depth = depth - 1;
        if self.random.percent(8) {
            let operands = [Type::BOOL, ty, ty].map(|ty| self.expression(ty, divergence, depth));
            return self.alu(Alu::Select, &operands);
        }
        if divergence > TermDivergence::Uniform
            && self.random.percent(4 * self.mix.lanes)
            && let Some(term) = self.across_lanes(ty, divergence, depth)
        {
            return term;
        }
        match ty {
            Type::BOOL => self.condition(divergence, depth),
            _ if ty.is_int() => self.integer(ty, divergence, depth),
            _ => self.float(ty, divergence, depth),
        }
    }

    fn leaf(&mut self, ty: Type, divergence: TermDivergence) -> Term {
        let values: Vec<Term> =
            self.scope.values.iter().copied().filter(|it| it.ty == ty && it.divergence <= divergence).collect();
        let variables = self.variables_where(|it| it.is_readable && it.ty == ty && it.divergence <= divergence);
        match self.random.below(10) {
            0..3 if !values.is_empty() => self.random.pick(&values),
            0..7 if !variables.is_empty() => {
                let variable = self.random.pick(&variables);
                self.read(variable)
            }
            _ if ty == Type::BOOL => self.comparison(divergence, 0),
            7 => self.any_constant(ty),
            _ if ty.is_float() => self.float_input(ty, divergence),
            _ => self.input(ty, divergence),
        }
    }

    fn any_constant(&mut self, ty: Type) -> Term {
        if ty.is_float() {
            return self.float_constant(ty);
        }
        let bits = match self.random.below(4) {
            0 => self.random.bits(),
            1 => self.random.edge(ty),
            2 => 1 << self.random.below(ty.bits()),
            _ => u64::from(self.random.below(90)).wrapping_sub(20),
        };
        self.constant(ty, bits)
    }

    fn variables_where(&self, test: impl Fn(&GeneratedVariable) -> bool) -> Vec<usize> {
        (0..self.scope.variables.len()).filter(|&index| test(&self.scope.variables[index])).collect()
    }

    fn read(&mut self, variable: usize) -> Term {
        let GeneratedVariable { ty, divergence, .. } = self.scope.variables[variable];
        Term { value: self.writer.read(variable), ty, divergence }
    }

    /// Declares a variable that statements leave alone.
    fn declare(&mut self, ty: Type, divergence: TermDivergence) -> usize {
        self.writer.declare(ty);
        self.scope.variables.push(GeneratedVariable { ty, divergence, is_readable: false, is_writable: false });
        self.scope.variables.len() - 1
    }

    fn declare_with(&mut self, first: Term, divergence: TermDivergence, is_writable: bool) -> usize {
        let variable = self.declare(first.ty, divergence);
        self.writer.write(variable, first.value);
        self.scope.variables[variable] = GeneratedVariable { ty: first.ty, divergence, is_readable: true, is_writable };
        variable
    }

    fn declare_any(&mut self) {
        let (ty, divergence) = (self.ty(), self.divergence());
        let first = if self.random.percent(30) { self.any_constant(ty) } else { self.expression(ty, divergence, 1) };
        self.declare_with(first, divergence, true);
    }

    fn define_any(&mut self) {
        let ty = self.ty();
        let term = self.any_expression(ty);
        self.scope.values.push(term);
    }

    fn absorb(&mut self, term: Term) {
        let (word, sum) = (self.as_word(term), self.read(CHECKSUM));
        let (stir, by) = self.random.pick(&[(Alu::IMul, 31), (Alu::Xor, 0x35), (Alu::IAdd, 1)]);
        let (sum, join) = (self.alu_by(stir, sum, by), self.random.pick(&[Alu::IAdd, Alu::ISub, Alu::Xor]));
        let sum = self.alu(join, &[sum, word]);
        self.writer.write(CHECKSUM, sum.value);
    }

    /// Adds the values and variables from these positions on to the checksum.
    fn absorb_since(&mut self, values: usize, variables: usize) {
        for index in values..self.scope.values.len() {
            self.absorb(self.scope.values[index]);
        }
        for variable in self.variables_where(|it| it.is_writable).into_iter().filter(|&index| index >= variables) {
            let term = self.read(variable);
            self.absorb(term);
        }
    }

    /// An `i32` that depends on all of a value that is certain.
    fn as_word(&mut self, term: Term) -> Term {
        match term.ty {
            Type::I32 => term,
            Type::BOOL => {
                let operands = [term, self.word(5), self.word(2)];
                self.alu(Alu::Select, &operands)
            }
            Type::I64 => {
                let (low, high) = (self.alu(Alu::Low, &[term]), self.alu(Alu::High, &[term]));
                let high = self.alu_by(Alu::IMul, high, 3);
                self.alu(Alu::IAdd, &[low, high])
            }
            ty if ty.is_float() => {
                let bits = self.float_bits(term);
                self.as_word(bits)
            }
            _ => {
                let extension = self.random.pick(&[Alu::ZExt, Alu::SExt]);
                self.convert(extension, Type::I32, term)
            }
        }
    }

    fn word_as(&mut self, word: Term, ty: Type) -> Term {
        match ty {
            Type::BOOL => self.alu_by(Alu::SLt, word, 0),
            _ if ty.is_float() => {
                let small = self.alu_by(Alu::And, word, 0x7FFF);
                self.convert(Alu::UToF, ty, small)
            }
            _ => self.convert(Alu::SExt, ty, word),
        }
    }
}
