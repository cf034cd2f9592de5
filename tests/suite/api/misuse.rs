//! A misused builder gives errors, and whatever it accepts compiles.

use crate::case::{generations, noise, verified};
use gcnc::builder::*;
use gcnc::{Error, ErrorKind, compile};
use std::fmt::Debug;

#[track_caller]
fn refused<T: Debug>(result: Result<T, Error>, message: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Invalid, message));
}

#[test]
fn each_mistake_is_named() -> Result<(), Error> {
    let mut b = Builder::vertex();
    let (float, integer, truth, foreign) = (b.f32(1.0), b.u32(2), b.bool(true), Builder::vertex().f32(1.0));
    refused(b.apply(Op::Add, &[float, integer]), "`add` does not take (f32, u32)");
    refused(b.apply(Op::Sin, &[]), "`sin` takes 1 operand, not 0");
    refused(b.apply(Op::Sin, &[foreign]), "a value belongs to another builder");
    refused(b.apply(Op::DerivativeX, &[float]), "only a fragment shader has derivatives");
    refused(b.construct(Type::VEC3, &[float; 2]), "vec3<f32> cannot be made of 2 components");
    refused(b.begin_if(float), "a condition must be bool, not f32");
    refused(b.begin_else(), "`else` does not follow the first side of an `if`");
    refused(b.end(), "`end` has no `if`, block or loop to close");
    refused(b.output(Output::Position, float), "the output must be vec4<f32>, not f32");
    refused(b.attribute(32, Type::F32), "location 32 is not below 32");
    refused(b.sampler(Slot::new(0, 0).element(integer, 2)), "an array of 2 descriptors has no element 2");
    let push = b.push_constants(4)?;
    refused(b.store(push, integer, float), "uniform buffers, push constants and read-only memory cannot be written");
    refused(b.load(push, integer, Type::F32), "f32 at offset 2 is not aligned");

    let block = b.begin_block()?;
    let inner = b.attribute(0, Type::F32)?;
    refused(b.continue_loop(block), "only a loop can be continued");
    b.end()?;
    b.set_location("a.fx", 3, 0);
    refused(b.variable(inner), "a.fx:3: a value is used after its `if` side, block or loop has ended");
    refused(b.break_from(block), "a.fx:3: a label is used after its `if` side, block or loop has ended");
    b.begin_if(truth)?;
    refused(b.finish(), "a.fx:3: an `if`, a block or a loop was never ended");
    refused(Builder::compute([4, 0, 1]), "the work group is empty");
    Ok(())
}

#[test]
fn limits_are_errors() {
    assert_eq!(Builder::compute([u32::MAX; 3]).unwrap_err().kind(), ErrorKind::Limit);
    let mut b = Builder::compute([1; 3]).unwrap();
    assert_eq!(b.array(Type::VEC4, u32::MAX).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(b.shared_memory(u32::MAX).unwrap_err().kind(), ErrorKind::Limit);
    let too_deep = (0..10_000).filter_map(|_| b.begin_loop().err()).last().unwrap();
    assert_eq!(too_deep.kind(), ErrorKind::Limit);
    assert_eq!(b.finish().unwrap_err(), too_deep);
}

/// Makes calls at random, with whatever earlier calls gave.
struct Monkey<'a> {
    b: Builder,
    dice: std::slice::Iter<'a, u32>,
    values: Vec<Value>,
    variables: Vec<Variable>,
    arrays: Vec<Array>,
    memories: Vec<Memory>,
    images: Vec<Image>,
    samplers: Vec<Sampler>,
    labels: Vec<Label>,
}

impl Monkey<'_> {
    fn below(&mut self, count: usize) -> usize {
        (self.dice.next().unwrap() >> 8) as usize % count
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of the latest of a list.
    fn recent<T: Copy>(&mut self, list: fn(&Self) -> &Vec<T>) -> Option<T> {
        let back = self.below(12).min(list(self).len().checked_sub(1)?);
        list(self).iter().rev().nth(back).copied()
    }

    /// A recent value, and if possible one of this type.
    fn value_of(&mut self, ty: Type) -> Option<Value> {
        let skipped = self.below(2);
        let fitting = self.values.iter().rev().filter(|value| value.ty() == ty).nth(skipped).copied();
        fitting.or_else(|| self.recent(|monkey| &monkey.values))
    }

    fn call(&mut self) -> Option<Result<(), Error>> {
        use Scalar::*;
        let scalar = self.one_of(&[Bool, I32, U32, U32, I64, U64, F16, F32, F32, F32, F64]);
        let (columns, rows) = (self.one_of(&[1, 1, 1, 1, 1, 2, 3]), self.one_of(&[1, 1, 1, 2, 3, 4]));
        let ty = Type::matrix(scalar, columns, rows).or(Type::vector(scalar, rows))?;
        let (number, x) = (self.below(4) as u32, self.recent(|monkey| &monkey.values)?);
        let [y, index, truth, float] =
            [x.ty(), Type::U32, Type::BOOL, Type::F32].map(|ty| self.value_of(ty).unwrap_or(x));
        let slot = self.one_of(&[Slot::new(number, 1), Slot::new(0, number).element(index, 3)]);
        let positions = [number as u8, 0, 1, 2, 3];
        let positions = &positions[..self.below(6)];
        let (variable, array) = (self.recent(|monkey| &monkey.variables), self.recent(|monkey| &monkey.arrays));
        let (memory, label) = (self.recent(|monkey| &monkey.memories), self.recent(|monkey| &monkey.labels));
        let (image, sampler) = (self.recent(|monkey| &monkey.images), self.recent(|monkey| &monkey.samplers));
        let shape = self.one_of(&[Shape::D1, Shape::D2, Shape::D3, Shape::Cube, Shape::D2Array, Shape::CubeArray]);
        let how = [Sampling::implicit(), Sampling::level(float), Sampling::gradients(y, y), Sampling::gather(rows)];
        let how = self.one_of(&how);
        let how = self.one_of(&[how, how.compare(float), how.offset(index)]);
        let builtin = self.one_of(&[Builtin::VertexIndex, Builtin::FragCoord, Builtin::FrontFacing, Builtin::GlobalId]);
        let output = self.one_of(&[Output::Location(number), Output::Position, Output::PointSize, Output::Depth]);
        let atomic = self.one_of(&[Atomic::Add, Atomic::Min, Atomic::Exchange, Atomic::CompareExchange(y)]);
        let (op, choice, b) = (self.one_of(Op::ALL), self.below(64), &mut self.b);
        let value = match choice {
            0 => return Some(b.begin_if(truth)),
            1 => return Some(b.begin_else()),
            2 => return Some(b.begin_block().map(|label| self.labels.push(label))),
            3 => return Some(b.begin_loop().map(|label| self.labels.push(label))),
            4..=7 => return Some(b.end()),
            8 => return Some(b.break_from(label?)),
            9 if number > 1 => return Some(b.continue_loop(label?)),
            9 => return Some(b.begin_if(truth).and_then(|()| if number == 0 { b.exit() } else { b.discard() })),
            10 => return Some(b.variable(x).map(|variable| self.variables.push(variable))),
            11 | 12 => return Some(b.set(variable?, x)),
            13 => return Some(b.array(ty, number).map(|array| self.arrays.push(array))),
            14 => return Some(b.set_element(array?, index, x)),
            15 => {
                let memory = match number {
                    0 => b.uniform_buffer(slot),
                    1 => b.storage_buffer(slot),
                    2 => b.push_constants(64),
                    _ => b.shared_memory(64),
                };
                return Some(memory.map(|memory| self.memories.push(memory)));
            }
            16..=19 => return Some(b.store(memory?, index, x)),
            20 => return Some(b.sampled_image(slot, shape, scalar).map(|image| self.images.push(image))),
            21 => return Some(b.storage_image(slot, shape, scalar).map(|image| self.images.push(image))),
            22 => return Some(b.sampler(slot).map(|sampler| self.samplers.push(sampler))),
            23 => return Some(b.store_texel(image?, index, x)),
            24 | 25 => return Some(b.output(output, x)),
            26 => return Some(b.barrier().or_else(|_| b.set_name(x, "a \"name\""))),
            27 => Ok(b.constant(scalar, 8 * u64::from(number))),
            28 | 29 => b.get(variable?),
            30 => b.get_element(array?, index),
            31..=33 => b.load(memory?, index, ty),
            34 => b.atomic(atomic, memory?, index, x),
            35 => b.size(memory?),
            36..=38 => b.sample(image?, sampler?, x, how),
            39 => b.load_texel(image?, x, (number == 0).then_some(index)),
            40 => b.image_size(image?, (number == 0).then_some(index)),
            41 => b.builtin(builtin),
            42 => b.attribute(number, ty).or_else(|_| b.varying(number, ty, Interpolation::Perspective)),
            43 => b.construct(ty, &[x, y, x, y][..number as usize]),
            44 => b.swizzle(x, positions),
            45 => b.replace(x, positions, float),
            46 => b.extract(x, index),
            47 | 48 => b.convert(x, scalar),
            49 => b.bitcast(x, ty),
            50 => b.apply(Op::Less, &[x, y]),
            51 => b.apply(Op::Select, &[truth, x, y]),
            _ => b.apply(op, &[x]).or_else(|_| b.apply(op, &[x, y])).or_else(|_| b.apply(op, &[x, y, float])),
        };
        Some(value.map(|value| self.values.push(value)))
    }
}

#[test]
fn random_calls_are_refused_or_compile() {
    const CALLS: usize = 400;
    const DICE: usize = 40 * CALLS;
    let rounds = std::env::var("GCNC_TEST_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let (dice, mut accepted) = (noise(DICE + 7 * rounds), 0);
    for round in 0..rounds {
        let mut b = [Builder::vertex, Builder::fragment, || Builder::compute([64, 2, 1]).unwrap()][round % 3]();
        let mut monkey = Monkey {
            values: vec![b.u32(0), b.f32(1.5)],
            memories: vec![b.storage_buffer(Slot::new(0, 0)).unwrap()],
            dice: dice[7 * round..].iter(),
            variables: Vec::new(),
            arrays: Vec::new(),
            images: Vec::new(),
            samplers: Vec::new(),
            labels: Vec::new(),
            b,
        };
        for outcome in (0..CALLS).filter_map(|_| monkey.call()) {
            accepted += usize::from(outcome.is_ok());
            assert!(
                outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Invalid),
                "{round}: {outcome:?}"
            );
        }
        while monkey.b.end().is_ok() {}
        let module = monkey.b.finish().unwrap();
        if let Err(error) = compile(&module, &verified(generations()[round % 4])) {
            panic!("round {round}: {error}\n{module}");
        }
    }
    assert!(accepted > rounds * CALLS / 5, "only {accepted} calls were accepted");
}
