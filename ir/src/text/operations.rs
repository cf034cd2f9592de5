//! How an operation is spelled: a word, then its attributes in parentheses. Printer and parser stand side by side.
//!
//! Control flow, floating values, and operations that name another part of the module are left to the callers.

use super::scanner::{Parsed, Scanner};
use super::words::{COMPONENTS, Word, flag_words, read_flag};
use crate::{
    Access, Alu, ArrayAccess, AtomicOp, Axis, Barrier, Builtin, Channel, Derivative, Dim, IoSlot, Op, ReducedLanes,
};
use crate::{Reduction, SamplePoint, Texture, TextureFlags, TextureMode, Type};

pub(super) fn spell(op: Op) -> String {
    let one = |word: &str| vec![word.to_owned()];
    let (word, attributes) = match op {
        Op::Alu(alu) => (alu.name(), vec![]),
        Op::Phi => ("phi", vec![]),
        Op::Return => ("return", vec![]),
        Op::Discard => ("discard", vec![]),
        Op::Demote => ("demote", vec![]),
        Op::State => ("state", vec![]),
        Op::IsHelper => ("is_helper", vec![]),
        Op::Clock => ("clock", vec![]),
        Op::QuadAny => ("quad_any", vec![]),
        Op::BufferSize => ("buffer_size", vec![]),
        Op::Ballot => ("ballot", vec![]),
        Op::InverseBallot => ("inverse_ballot", vec![]),
        Op::CountBelow => ("count_below", vec![]),
        Op::ReadFirst => ("read_first", vec![]),
        Op::Shuffle => ("shuffle", vec![]),
        Op::Extract(index) => ("extract", vec![index.to_string()]),
        Op::Param(index) => ("param", vec![index.to_string()]),
        Op::DescriptorWord(index) => ("descriptor_word", vec![index.to_string()]),
        Op::Array(len) => ("array", vec![len.to_string()]),
        Op::ArrayOf(ty, len) => ("array", vec![ty.to_string(), len.to_string()]),
        Op::Builtin(builtin) => ("builtin", spell_builtin(builtin)),
        Op::SamplePosition(axis) => ("sample_position", one(axis.word())),
        Op::Input(channel) => ("input", spell_channel(channel)),
        Op::InputAtVertex(channel, vertex) => {
            ("input_at_vertex", [spell_channel(channel), vec![vertex.to_string()]].concat())
        }
        Op::Interpolate(channel) => ("interpolate", spell_channel(channel)),
        Op::Output(channel) => ("output", spell_channel(channel)),
        Op::VertexInput(channel) => ("vertex_input", spell_channel(channel)),
        Op::LoadOutput(channel) => ("load_output", spell_channel(channel)),
        Op::StoreOutput(channel) => ("store_output", spell_channel(channel)),
        Op::EmitVertex(stream) => ("emit_vertex", spell_stream(stream)),
        Op::EndPrimitive(stream) => ("end_primitive", spell_stream(stream)),
        Op::Hardware(op) => op.spelling(),
        Op::Load(access) => ("load", spell_access(access)),
        Op::Store(access) => ("store", spell_access(access)),
        Op::Atomic(atomic, access) => ("atomic", [one(atomic.word()), spell_access(access)].concat()),
        Op::Barrier(barrier) => ("barrier", flag_words(&barrier).collect()),
        Op::LoadElement(element) => ("load_element", spell_element(element)),
        Op::StoreElement(element) => ("store_element", spell_element(element)),
        Op::Texture(texture) => ("texture", spell_texture(texture)),
        Op::Image(texture) => ("image", spell_texture(texture)),
        Op::Derivative(derivative) => ("derivative", one(derivative.word())),
        Op::QuadShuffle(lanes) => ("quad_shuffle", (0..4).map(|lane| (lanes >> (2 * lane) & 3).to_string()).collect()),
        Op::Reduce(reduction) => ("reduce", spell_reduction(reduction)),
        Op::If(_) | Op::Else(_) | Op::Block(_) | Op::Loop(_) | Op::End(_) | Op::Break(..) => ("?", vec![]),
        Op::Nop | Op::Const(_) | Op::Undef | Op::Shared | Op::PushConstants | Op::Table { .. } => ("?", vec![]),
        Op::Call(_) | Op::Resource(_) => ("?", vec![]),
    };
    if attributes.is_empty() { word.to_owned() } else { format!("{word}({})", attributes.join(", ")) }
}

pub(super) fn read(scanner: &mut Scanner<'_>) -> Parsed<Op> {
    type AttributeReader = fn(&mut Attributes<'_, '_>) -> Parsed<Op>;
    if let Some(alu) = scanner.try_word(Alu::from_word) {
        return Ok(Op::Alu(alu));
    }
    let reader = scanner.word("an operation", |word| -> Option<AttributeReader> {
        Some(match word {
            "phi" => |_| Ok(Op::Phi),
            "return" => |_| Ok(Op::Return),
            "discard" => |_| Ok(Op::Discard),
            "demote" => |_| Ok(Op::Demote),
            "state" => |_| Ok(Op::State),
            "is_helper" => |_| Ok(Op::IsHelper),
            "clock" => |_| Ok(Op::Clock),
            "quad_any" => |_| Ok(Op::QuadAny),
            "buffer_size" => |_| Ok(Op::BufferSize),
            "ballot" => |_| Ok(Op::Ballot),
            "inverse_ballot" => |_| Ok(Op::InverseBallot),
            "count_below" => |_| Ok(Op::CountBelow),
            "read_first" => |_| Ok(Op::ReadFirst),
            "shuffle" => |_| Ok(Op::Shuffle),
            "extract" => |list| list.next()?.number().map(Op::Extract),
            "param" => |list| list.next()?.number().map(Op::Param),
            "descriptor_word" => |list| list.next()?.number().map(Op::DescriptorWord),
            "array" => read_array,
            "builtin" => |list| read_builtin(list).map(Op::Builtin),
            "sample_position" => |list| Axis::read(list.next()?).map(Op::SamplePosition),
            "input" => |list| read_channel(list).map(Op::Input),
            "input_at_vertex" => |list| Ok(Op::InputAtVertex(read_channel(list)?, list.next()?.number()?)),
            "interpolate" => |list| read_channel(list).map(Op::Interpolate),
            "output" => |list| read_channel(list).map(Op::Output),
            "vertex_input" => |list| read_channel(list).map(Op::VertexInput),
            "load_output" => |list| read_channel(list).map(Op::LoadOutput),
            "store_output" => |list| read_channel(list).map(Op::StoreOutput),
            "emit_vertex" => |list| read_stream(list).map(Op::EmitVertex),
            "end_primitive" => |list| read_stream(list).map(Op::EndPrimitive),
            "load" => |list| read_access(list).map(Op::Load),
            "store" => |list| read_access(list).map(Op::Store),
            "atomic" => |list| Ok(Op::Atomic(AtomicOp::read(list.next()?)?, read_access(list)?)),
            "barrier" => |list| list.flags::<Barrier>().map(Op::Barrier),
            "load_element" => |list| read_element(list).map(Op::LoadElement),
            "store_element" => |list| read_element(list).map(Op::StoreElement),
            "texture" => |list| read_texture(list).map(Op::Texture),
            "image" => |list| read_texture(list).map(Op::Image),
            "derivative" => |list| Derivative::read(list.next()?).map(Op::Derivative),
            "quad_shuffle" => |list| read_quad_lanes(list).map(Op::QuadShuffle),
            "reduce" => |list| read_reduction(list).map(Op::Reduce),
            _ => return None,
        })
    })?;
    Attributes::read(scanner, reader)
}

/// A list in parentheses, which are left out if it is empty.
pub(super) struct Attributes<'s, 'a> {
    scanner: &'s mut Scanner<'a>,
    is_open: bool,
}

impl<'s, 'a> Attributes<'s, 'a> {
    pub fn read<T>(scanner: &'s mut Scanner<'a>, reader: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut list = Self { scanner, is_open: false };
        let result = reader(&mut list)?;
        if list.is_open {
            list.scanner.expect(")")?;
        }
        Ok(result)
    }

    /// Moves on to the next attribute, if there is one.
    pub fn try_next(&mut self) -> Option<&mut Scanner<'a>> {
        let has_next = if self.is_open { self.scanner.eat_comma() } else { self.scanner.eat("(") };
        self.is_open |= has_next;
        has_next.then_some(&mut *self.scanner)
    }

    pub fn next(&mut self) -> Parsed<&mut Scanner<'a>> {
        match self.try_next().is_some() {
            true => Ok(self.scanner),
            false => Err(self.scanner.expected(if self.is_open { "`,` and another attribute" } else { "`(`" })),
        }
    }

    fn flags<F: bitflags::Flags + Copy>(&mut self) -> Parsed<F> {
        let mut flags = F::empty();
        while let Some(scanner) = self.try_next() {
            flags.insert(read_flag(scanner)?);
        }
        Ok(flags)
    }
}

fn spell_component(component: u8) -> &'static str {
    COMPONENTS.get(usize::from(component)).unwrap_or(&"?")
}

fn read_component(scanner: &mut Scanner<'_>) -> Parsed<u8> {
    scanner.word("`x`, `y`, `z` or `w`", |word| (0..4).find(|&component| spell_component(component) == word))
}

fn spell_builtin(builtin: Builtin) -> Vec<String> {
    let mut words = vec![builtin.word()];
    match builtin {
        Builtin::LocalId(axis)
        | Builtin::GroupId(axis)
        | Builtin::GroupCount(axis)
        | Builtin::FragCoord(axis)
        | Builtin::TessCoord(axis)
        | Builtin::PullModel(axis) => {
            words.push(axis.word());
        }
        Builtin::BarycentricI(how) | Builtin::BarycentricJ(how) => {
            words.push(how.at.word());
            words.extend(how.linear.then_some("linear"));
        }
        _ => {}
    }
    words.into_iter().map(str::to_owned).collect()
}

fn read_builtin(list: &mut Attributes<'_, '_>) -> Parsed<Builtin> {
    let mut builtin = Builtin::read(list.next()?)?;
    match &mut builtin {
        Builtin::LocalId(axis)
        | Builtin::GroupId(axis)
        | Builtin::GroupCount(axis)
        | Builtin::FragCoord(axis)
        | Builtin::TessCoord(axis)
        | Builtin::PullModel(axis) => {
            *axis = Axis::read(list.next()?)?;
        }
        Builtin::BarycentricI(how) | Builtin::BarycentricJ(how) => {
            how.at = SamplePoint::read(list.next()?)?;
            if let Some(scanner) = list.try_next() {
                how.linear = scanner.word("`linear`", |word| (word == "linear").then_some(true))?;
            }
        }
        _ => {}
    }
    Ok(builtin)
}

pub(super) fn spell_channel(Channel { slot, component }: Channel) -> Vec<String> {
    let slot = match slot {
        IoSlot::Location(number)
        | IoSlot::Patch(number)
        | IoSlot::Distances(number)
        | IoSlot::CullDistances(number) => {
            format!("{} {number}", slot.word())
        }
        _ => slot.word().to_owned(),
    };
    vec![slot, spell_component(component).to_owned()]
}

pub(super) fn read_channel(list: &mut Attributes<'_, '_>) -> Parsed<Channel> {
    let scanner = list.next()?;
    let mut slot = IoSlot::read(scanner)?;
    if let IoSlot::Location(number)
    | IoSlot::Patch(number)
    | IoSlot::Distances(number)
    | IoSlot::CullDistances(number) = &mut slot
    {
        *number = scanner.number()?;
    }
    Ok(slot.channel(read_component(list.next()?)?))
}

fn spell_stream(stream: u8) -> Vec<String> {
    (stream != 0).then(|| format!("stream {stream}")).into_iter().collect()
}

fn read_stream(list: &mut Attributes<'_, '_>) -> Parsed<u8> {
    let Some(scanner) = list.try_next() else { return Ok(0) };
    scanner.keyed("stream")?.ok_or_else(|| scanner.expected("`stream`"))
}

fn spell_access(Access { offset, flags }: Access) -> Vec<String> {
    (offset != 0).then(|| format!("offset {offset}")).into_iter().chain(flag_words(&flags)).collect()
}

fn read_access(list: &mut Attributes<'_, '_>) -> Parsed<Access> {
    let mut access = Access::default();
    while let Some(scanner) = list.try_next() {
        match scanner.keyed("offset")? {
            Some(offset) => access.offset = offset,
            None => access.flags |= read_flag(scanner)?,
        }
    }
    Ok(access)
}

fn read_array(list: &mut Attributes<'_, '_>) -> Parsed<Op> {
    let scanner = list.next()?;
    match scanner.try_word(Type::from_word) {
        Some(ty) => Ok(Op::ArrayOf(ty, list.next()?.number()?)),
        None => scanner.number().map(Op::Array),
    }
}

fn spell_element(ArrayAccess { first, stride }: ArrayAccess) -> Vec<String> {
    let first = (first != 0).then(|| format!("first {first}"));
    first.into_iter().chain((stride != 1).then(|| format!("stride {stride}"))).collect()
}

fn read_element(list: &mut Attributes<'_, '_>) -> Parsed<ArrayAccess> {
    let mut element = ArrayAccess { first: 0, stride: 1 };
    while let Some(scanner) = list.try_next() {
        match scanner.keyed("first")? {
            Some(first) => element.first = first,
            None => element.stride = scanner.keyed("stride")?.ok_or_else(|| scanner.expected("`first` or `stride`"))?,
        }
    }
    Ok(element)
}

fn spell_texture(Texture { mode, dim, flags }: Texture) -> Vec<String> {
    let mode = match mode {
        TextureMode::Gather(component) => format!("{} {}", mode.word(), spell_component(component)),
        TextureMode::Atomic(atomic) => format!("{} {}", mode.word(), atomic.word()),
        _ => mode.word().to_owned(),
    };
    [mode, dim.word().to_owned()].into_iter().chain(flag_words(&flags)).collect()
}

fn read_texture(list: &mut Attributes<'_, '_>) -> Parsed<Texture> {
    let scanner = list.next()?;
    let mut mode = TextureMode::read(scanner)?;
    match &mut mode {
        TextureMode::Gather(component) => *component = read_component(scanner)?,
        TextureMode::Atomic(atomic) => *atomic = AtomicOp::read(scanner)?,
        _ => {}
    }
    Ok(Texture { mode, dim: Dim::read(list.next()?)?, flags: list.flags::<TextureFlags>()? })
}

fn read_quad_lanes(list: &mut Attributes<'_, '_>) -> Parsed<u8> {
    (0..4).try_fold(0, |lanes, lane| {
        let source = list.next()?.word("a lane from 0 to 3", |word| word.parse().ok().filter(|&lane: &u8| lane < 4))?;
        Ok(lanes | source << (2 * lane))
    })
}

fn spell_reduction(Reduction { op, lanes }: Reduction) -> Vec<String> {
    let lanes = match lanes {
        ReducedLanes::Cluster(size) => format!("cluster {size}"),
        ReducedLanes::All => "all".to_owned(),
        ReducedLanes::Inclusive => "inclusive".to_owned(),
        ReducedLanes::Exclusive => "exclusive".to_owned(),
    };
    vec![op.name().to_owned(), lanes]
}

fn read_reduction(list: &mut Attributes<'_, '_>) -> Parsed<Reduction> {
    let op = Alu::read(list.next()?)?;
    let scanner = list.next()?;
    let lanes = match scanner.keyed("cluster")? {
        Some(size) => ReducedLanes::Cluster(size),
        None if scanner.eat_word("all") => ReducedLanes::All,
        None if scanner.eat_word("inclusive") => ReducedLanes::Inclusive,
        None if scanner.eat_word("exclusive") => ReducedLanes::Exclusive,
        None => return Err(scanner.expected("`all`, `cluster`, `inclusive` or `exclusive`")),
    };
    Ok(Reduction { op, lanes })
}
