//! Every algebraic rule agrees with the interpreter.
//!
//! Each pattern of the table is filled in with random types, constants and operations, built, and run both as written
//! and as built. Precise expressions get edge values. The others get plain ones, and need only be close.

use gcnc_ir::builder::RULES;
use gcnc_ir::{Alu, Builder, FloatControls, Function, Op, Type, Value};
use gcnc_oracle::Random;
use gcnc_oracle::arithmetic::{Certainty, Datum, evaluate};
use std::collections::HashMap;
use std::iter::Peekable;

const TYPES: [Type; 8] = [Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
const EXPRESSIONS_PER_RULE: usize = 400;
const RUNS_PER_EXPRESSION: usize = 16;

#[derive(Clone, Debug)]
enum Pattern {
    Any(String),
    Constant(String),
    Number(f64),
    Operation(Alu, Vec<Pattern>),
}

fn parse_list<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<Pattern> {
    let mut list = Vec::new();
    while let Some(word) = words.next().filter(|word| !matches!(*word, ")" | "]")) {
        list.push(match word {
            "[" => match &parse_list(words)[..] {
                [Pattern::Any(name)] => Pattern::Constant(name.clone()),
                other => panic!("{other:?} is no constant"),
            },
            "(" => {
                let head = words.next().unwrap();
                match (head, &parse_list(words)[..]) {
                    ("=", [again]) => again.clone(),
                    ("-", [Pattern::Number(number)]) => Pattern::Number(-number),
                    (_, operands) => {
                        let alu = Alu::ALL.iter().find(|alu| format!("{alu:?}") == head);
                        Pattern::Operation(*alu.unwrap_or_else(|| panic!("{head} is no operation")), operands.to_vec())
                    }
                }
            }
            _ => word.parse().map_or_else(|_| Pattern::Any(word.to_owned()), Pattern::Number),
        });
    }
    list
}

fn parse(alu: Alu, patterns: &str) -> Pattern {
    let spaced = "()[]=-".chars().fold(patterns.to_owned(), |text, mark| text.replace(mark, &format!(" {mark} ")));
    Pattern::Operation(alu, parse_list(&mut spaced.split_whitespace().peekable()))
}

#[derive(Clone, Debug, PartialEq)]
enum Tree {
    Parameter(u32, Type),
    Constant(Datum),
    Operation(Alu, Type, Vec<Tree>),
}

impl Tree {
    fn of(function: &Function, value: Value) -> Self {
        let ty = function.ty(value);
        match function.op(value) {
            Op::Param(index) => Self::Parameter(index, ty),
            Op::Const(bits) => Self::Constant(Datum::exact(ty, bits)),
            Op::Alu(alu) => {
                Self::Operation(alu, ty, function.operands(value).iter().map(|&it| Self::of(function, it)).collect())
            }
            op => panic!("a rule made {op:?}"),
        }
    }

    fn ty(&self) -> Type {
        match *self {
            Self::Parameter(_, ty) | Self::Operation(_, ty, _) | Self::Constant(Datum { ty, .. }) => ty,
        }
    }

    fn build(&self, builder: &mut Builder) -> Value {
        match self {
            Self::Parameter(index, ty) => builder.instruction(Op::Param(*index), *ty, &[]),
            Self::Constant(datum) => builder.constant(datum.ty, datum.bits),
            Self::Operation(alu, ty, operands) => {
                let operands: Vec<Value> = operands.iter().map(|operand| operand.build(builder)).collect();
                builder.instruction(Op::Alu(*alu), *ty, &operands)
            }
        }
    }

    /// Without `precise`, estimates are taken at their word, and what is not finite is not known.
    fn run(&self, arguments: &[Datum], controls: FloatControls, precise: bool) -> Datum {
        let datum = match self {
            Self::Parameter(index, _) => arguments[*index as usize],
            Self::Constant(datum) => *datum,
            Self::Operation(alu, ty, operands) => {
                let operands: Vec<Datum> = operands.iter().map(|it| it.run(arguments, controls, precise)).collect();
                let shows_rounding = *alu == Alu::Bitcast && operands[0].ty.is_float();
                if !precise && shows_rounding {
                    return Datum::unknown(*ty);
                }
                evaluate(*alu, *ty, &operands, controls, true)
            }
        };
        match datum.certainty {
            _ if precise || !datum.ty.is_float() => datum,
            Certainty::Unknown => datum,
            _ if datum.number().is_finite() => Datum::exact(datum.ty, datum.bits),
            _ => Datum::unknown(datum.ty),
        }
    }
}

/// Fills in patterns.
struct Filler {
    random: Random,
    precise: bool,
    signatures: HashMap<(Alu, Type), Vec<Vec<Type>>>,
    edges: HashMap<Type, Vec<u64>>,
    names: HashMap<String, Tree>,
    parameters: Vec<Type>,
}

impl Filler {
    fn new() -> Self {
        let mut signatures: HashMap<_, Vec<_>> = HashMap::new();
        for (&alu, ty) in Alu::ALL.iter().flat_map(|alu| TYPES.map(|ty| (alu, ty))) {
            let lists = (0..8usize.pow(alu.arity() as u32))
                .map(|digits| (0..alu.arity()).map(|place| TYPES[digits >> (3 * place) & 7]).collect::<Vec<_>>());
            signatures.insert((alu, ty), lists.filter(|types| alu.accepts(ty, types)).collect());
        }
        let edges = TYPES.into_iter().map(|ty| (ty, Random::edges(ty))).collect();
        Self { random: Random::new(0), precise: true, signatures, edges, names: HashMap::new(), parameters: Vec::new() }
    }

    fn datum(&mut self, ty: Type) -> Datum {
        match self.random.below(8) {
            _ if ty.is_float() && !self.precise => Datum::float(ty, f64::from(self.random.below(25)) / 4.0 - 2.0),
            0 => Datum::exact(ty, self.random.bits()),
            1 if ty.is_int() => Datum::exact(ty, self.random.pick(&[7, 15, 31, 63, 32, 64])),
            _ => Datum::exact(ty, self.random.pick(&self.edges[&ty])),
        }
    }

    fn parameter(&mut self, ty: Type) -> Tree {
        self.parameters.push(ty);
        Tree::Parameter(self.parameters.len() as u32 - 1, ty)
    }

    /// Guards look into operands, so these are often operations themselves.
    fn anything(&mut self, ty: Type, depth: u32) -> Tree {
        use Alu::*;
        if depth == 0 || self.random.percent(45) {
            return self.parameter(ty);
        }
        let telling = [And, LShr, Shl, Select, ZExt, SExt, BitCount, FAbs, FMul, FFloor, UToF];
        loop {
            let choices = if self.random.percent(60) { &telling } else { Alu::ALL };
            let alu = self.random.pick(choices);
            // These would make exact quotients into near misses of whole numbers, or plain values into denormals.
            let is_fit = alu != FDiv && (self.precise || alu != Bitcast);
            if let Some(types) = self.signature(alu, ty).filter(|_| is_fit) {
                let mut operand = |(index, ty)| match index > 0 && self.random.percent(70) {
                    true => Tree::Constant(self.datum(ty)),
                    false => self.anything(ty, depth - 1),
                };
                return Tree::Operation(alu, ty, types.into_iter().enumerate().map(&mut operand).collect());
            }
        }
    }

    fn signature(&mut self, alu: Alu, ty: Type) -> Option<Vec<Type>> {
        let choices = &self.signatures[&(alu, ty)];
        (!choices.is_empty()).then(|| choices[self.random.below(choices.len() as u32) as usize].clone())
    }

    /// `None` if the types that were drawn do not fit.
    fn fill(&mut self, pattern: &Pattern, ty: Type) -> Option<Tree> {
        match pattern {
            Pattern::Number(number) if ty.is_float() => Some(Tree::Constant(Datum::float(ty, *number))),
            Pattern::Number(number) => Some(Tree::Constant(Datum::exact(ty, *number as i64 as u64))),
            Pattern::Any(name) if name == "_" => Some(self.anything(ty, 1)),
            Pattern::Any(name) | Pattern::Constant(name) => {
                if !self.names.contains_key(name) {
                    let is_constant = matches!(pattern, Pattern::Constant(_));
                    let tree = if is_constant { Tree::Constant(self.datum(ty)) } else { self.anything(ty, 2) };
                    self.names.insert(name.clone(), tree);
                }
                Some(self.names[name].clone()).filter(|tree| tree.ty() == ty)
            }
            Pattern::Operation(alu, operands) => {
                let types = self.signature(*alu, ty)?;
                let operands = operands.iter().zip(types).map(|(operand, ty)| self.fill(operand, ty));
                Some(Tree::Operation(*alu, ty, operands.collect::<Option<_>>()?))
            }
        }
    }

    fn expression(&mut self, pattern: &Pattern) -> Tree {
        let attempt = |_| {
            self.names.clear();
            self.parameters.clear();
            let ty = self.random.pick(&TYPES);
            self.fill(pattern, ty)
        };
        (0..10_000).find_map(attempt).unwrap_or_else(|| panic!("no types fit {pattern:?}"))
    }
}

fn agrees(expected: Datum, found: Datum, precise: bool) -> bool {
    match (expected.certainty, found.certainty) {
        (Certainty::Unknown, _) => true,
        // An estimate may be made in another way.
        (Certainty::Near, Certainty::Unknown) => true,
        // Regrouped arithmetic may underflow on the way to a number that rounds to zero.
        (_, Certainty::Unknown) => !precise && expected.ty.is_float() && expected.number().abs() < 1e-30,
        _ if precise || !expected.ty.is_float() => expected.allows(found.bits),
        _ => (expected.number() - found.number()).abs() <= 0.02 * expected.number().abs().max(1.0),
    }
}

fn check(filler: &mut Filler, builder: &mut Builder, pattern: &Pattern) -> Result<(), String> {
    use FloatControls as Floats;
    let mut rewritten = 0;
    for _ in 0..EXPRESSIONS_PER_RULE {
        let flushed = Floats::FLUSH_DENORMALS_32 | Floats::FLUSH_DENORMALS_16_64;
        let toward_zero = Floats::ROUND_TO_ZERO_32 | Floats::ROUND_TO_ZERO_16_64;
        let controls = filler.random.pick(&[Floats::empty(), Floats::KEEP_DENORMALS_32, flushed, toward_zero]);
        filler.precise = filler.random.percent(60);
        let (written, precise) = (filler.expression(pattern), filler.precise);
        builder.start(Function::default(), controls);
        builder.set_precise(precise);
        let value = written.build(builder);
        let built = Tree::of(&builder.finish().map_err(|error| format!("{error} for {written:x?}"))?, value);
        let mut compared = false;
        for _ in 0..RUNS_PER_EXPRESSION {
            let arguments: Vec<Datum> = filler.parameters.clone().into_iter().map(|ty| filler.datum(ty)).collect();
            let [expected, found] = [&written, &built].map(|tree| tree.run(&arguments, controls, precise));
            if found.ty != expected.ty || !agrees(expected, found, precise) {
                let case =
                    format!("precise: {precise}, {controls:?}\n  {written:x?}\n  {built:x?}\n  on {arguments:x?}");
                return Err(format!("{case}\n  gives {found:x?}, not {expected:x?}"));
            }
            compared |= expected.certainty != Certainty::Unknown;
        }
        rewritten += usize::from(compared && shape(&built) != shape(&written));
    }
    if rewritten == 0 { Err("it never applied".to_owned()) } else { Ok(()) }
}

/// A tree as text, with the operands of commutative operations in a fixed order.
fn shape(tree: &Tree) -> String {
    let Tree::Operation(alu, _, operands) = tree else { return format!("{tree:?}") };
    let mut operands: Vec<String> = operands.iter().map(shape).collect();
    if alu.commutes() {
        operands[..2].sort();
    }
    format!("{}({})", alu.name(), operands.join(", "))
}

#[test]
fn every_rule_keeps_the_result() {
    let (mut filler, mut builder, mut wrong) = (Filler::new(), Builder::default(), Vec::new());
    for (operations, rules) in RULES {
        for (&alu, rule) in operations.iter().flat_map(|alu| rules.iter().map(move |rule| (alu, rule))) {
            let checked = check(&mut filler, &mut builder, &parse(alu, rule));
            wrong.extend(checked.err().map(|problem| format!("{alu:?} ({rule}): {problem}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
