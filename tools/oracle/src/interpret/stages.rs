//! Runs a [chain](crate::chain): each stage in turn, with the fixed functions between them.

use super::call::{CallState, Defined, LaneSet, each};
use super::memory::WorldMemory;
use super::{InterpretedGroup, Undefined};
use crate::arithmetic::{Certainty, Datum};
use crate::chain::{ChainDraw, corners};
use crate::world::{self, CHAIN_SCREEN, FEEDBACK_BYTES, Outcome};
use gcnc_ir::{Axis, Builtin, Channel, FunctionId, IoSlot, Module, Op, Stage, TessDomain, Type, Value};
use std::collections::{BTreeMap, HashMap};

/// The outputs of a vertex, or of a patch.
type Words = BTreeMap<Channel, Datum>;

/// What an invocation is given.
#[derive(Clone, Default)]
struct Invocation<'a> {
    builtins: Vec<(Builtin, Datum)>,
    /// What `Input` reads.
    own: Option<&'a Words>,
    vertices: &'a [Words],
}

/// The lanes that have touched an output of a control shader since the last barrier.
#[derive(Clone, Copy, Default)]
struct Touched {
    readers: LaneSet,
    writers: LaneSet,
}

/// The inputs and outputs of the invocations that run together.
pub(super) struct StageIo<'a> {
    invocations: &'a [Invocation<'a>],
    /// Each lane's outputs so far. Those of a whole patch are kept by its first lane.
    outputs: Vec<Words>,
    emitted: Vec<Vec<Words>>,
    touched: HashMap<(usize, Channel), Touched>,
}

impl StageIo<'_> {
    pub fn order_outputs(&mut self) {
        self.touched.clear();
    }

    /// Runs an instruction, if it is one of the stage's inputs or outputs.
    pub fn execute(
        &mut self,
        module: &Module,
        frame: &CallState<'_>,
        value: Value,
        lane: usize,
    ) -> Defined<Option<Datum>> {
        let (op, ty, invocation) = (frame.function.op(value), frame.function.ty(value), &self.invocations[lane]);
        let read = |words: Option<&Words>, channel| Datum {
            ty,
            ..words.and_then(|it| it.get(&channel).copied()).unwrap_or(Datum::unknown(ty))
        };
        let vertex = || frame.known_operand(value, 0, lane).map(|vertex| vertex as usize);
        Ok(Some(match op {
            Op::Builtin(builtin) => {
                invocation.builtins.iter().find(|it| it.0 == builtin).map_or(Datum::unknown(ty), |it| it.1)
            }
            Op::Input(channel) => read(invocation.own, channel),
            // A point has one value all over.
            Op::Interpolate(channel) => read(invocation.own, channel).at_best(Certainty::Near),
            Op::VertexInput(channel) => read(invocation.vertices.get(vertex()?), channel),
            Op::Output(channel) => {
                self.outputs[lane].insert(channel, frame.operand(value, 0, lane));
                Datum::unknown(ty)
            }
            Op::EmitVertex(0) if self.emitted[lane].len() < module.geometry.max_vertices.into() => {
                self.emitted[lane].push(std::mem::take(&mut self.outputs[lane]));
                Datum::unknown(ty)
            }
            Op::EmitVertex(_) => return Err("a vertex is one too many, or of another stream"),
            Op::EndPrimitive(_) => Datum::unknown(ty),
            Op::LoadOutput(channel) | Op::StoreOutput(channel) => {
                let points = module.tessellation.output_vertices.map_or(1, usize::from);
                let owner = lane / points * points + vertex().ok().filter(|&it| it < points).ok_or("no such vertex")?;
                let (touched, own) = (self.touched.entry((owner, channel)).or_default(), 1 << lane);
                let is_store = op == Op::StoreOutput(channel);
                *if is_store { &mut touched.writers } else { &mut touched.readers } |= own;
                if touched.writers != 0 && (touched.writers | touched.readers) != own {
                    return Err("two invocations race for an output");
                } else if is_store && owner != lane && !channel.slot.is_per_patch() {
                    return Err("an invocation writes another's control point");
                } else if is_store {
                    self.outputs[owner].insert(channel, frame.operand(value, 1, lane));
                }
                read(Some(&self.outputs[owner]), channel)
            }
            _ if op.is_convergent() && op != Op::IsHelper => {
                return Err("nothing says which invocations share a subgroup");
            }
            _ => return Ok(None),
        }))
    }
}

/// Runs all invocations of a stage. Gives the vertices that they emit, or else the outputs of each that is not discarded.
fn run(module: &Module, memory: &mut WorldMemory, invocations: &[Invocation<'_>]) -> Result<Vec<Words>, Undefined> {
    let together =
        module.tessellation.output_vertices.filter(|_| module.stage == Stage::TessControl).map_or(1, usize::from);
    let mut results = Vec::new();
    for (id, invocations) in (0..).zip(invocations.chunks(LaneSet::BITS as usize / together * together)) {
        let width = invocations.len();
        let all = LaneSet::MAX >> (LaneSet::BITS as usize - width);
        let (outputs, emitted) = (vec![Words::new(); width], vec![Vec::new(); width]);
        let mut io = StageIo { invocations, outputs, emitted, touched: HashMap::new() };
        let mut group = InterpretedGroup::new(module, id, width, memory);
        group.io = Some(&mut io);
        group.call(FunctionId::ENTRY, &[], all).map_err(|cause| group.undefined(cause))?;
        each(all & (group.helpers | !group.alive)).for_each(|lane| io.outputs[lane].clear());
        results.extend(if module.stage == Stage::Geometry { io.emitted.concat() } else { io.outputs });
    }
    Ok(results)
}

fn number(builtin: Builtin, number: usize) -> (Builtin, Datum) {
    (builtin, Datum::exact(Type::I32, number as u64))
}

fn open(cause: &'static str) -> Undefined {
    Undefined { cause, place: "the draw".to_owned() }
}

fn word(words: &Words, channel: Channel) -> Result<u32, Undefined> {
    words.get(&channel).and_then(|datum| datum.known()).map(|bits| bits as u32).ok_or(open("an output is not known"))
}

fn float(words: &Words, slot: IoSlot, component: u8) -> Result<f32, Undefined> {
    word(words, slot.channel(component)).map(f32::from_bits)
}

/// An invocation for each corner of each patch that is not culled.
fn tessellate(control_points: &[Words], points: usize, domain: TessDomain) -> Result<Vec<Invocation<'_>>, Undefined> {
    let mut invocations = Vec::new();
    for (index, vertices) in control_points.chunks(points).enumerate() {
        let patch = &vertices[0];
        if float(patch, IoSlot::OuterLevels, 0)? == 0.0 {
            continue;
        }
        for (slot, component) in
            (0..4).map(|it| (IoSlot::OuterLevels, it)).chain((0..2).map(|it| (IoSlot::InnerLevels, it)))
        {
            if float(patch, slot, component)? != 1.0 {
                return Err(open("a level is not 1"));
            }
        }
        for corner in 0..corners(domain) {
            let coordinates = [corner & 1, corner >> 1, u32::from(domain == TessDomain::Triangles && corner == 0)];
            let coordinate =
                |axis: Axis| (Builtin::TessCoord(axis), Datum::float(Type::F32, coordinates[axis as usize].into()));
            let mut builtins = vec![number(Builtin::PrimitiveId, index), number(Builtin::PatchVertices, points)];
            builtins.extend(Axis::ALL.map(coordinate));
            invocations.push(Invocation { builtins, own: Some(patch), vertices });
        }
    }
    Ok(invocations)
}

/// `count` invocations for each run of `size` vertices.
fn assemble(vertices: &[Words], size: usize, count: usize, has_ids: bool) -> Vec<Invocation<'_>> {
    let of_primitive = |(index, vertices)| {
        (0..count).map(move |invocation| {
            let mut builtins = vec![number(Builtin::InvocationId, invocation), number(Builtin::PatchVertices, size)];
            builtins.extend(has_ids.then(|| number(Builtin::PrimitiveId, index)));
            Invocation { builtins, own: None, vertices }
        })
    };
    vertices.chunks_exact(size).enumerate().flat_map(of_primitive).collect()
}

/// The number of the pixel whose centre a point lies on.
fn pixel_of(point: &Words) -> Result<usize, Undefined> {
    let along = |axis| Ok((float(point, IoSlot::Position, axis)? + 1.0) * CHAIN_SCREEN as f32 / 2.0 - 0.5);
    let (x, y) = (along(0)?, along(1)?);
    let rest =
        [float(point, IoSlot::Position, 2)?, float(point, IoSlot::Position, 3)?, float(point, IoSlot::PointSize, 0)?];
    let is_centre = |it: f32| it.fract() == 0.0 && (0.0..CHAIN_SCREEN as f32).contains(&it);
    let pixel = (y * CHAIN_SCREEN as f32 + x) as usize;
    (is_centre(x) && is_centre(y) && rest == [0.0, 1.0, 1.0]).then_some(pixel).ok_or(open("a point lies on no pixel"))
}

fn draw_points(module: &Module, memory: &mut WorldMemory, points: &[Words]) -> Result<Vec<u8>, Undefined> {
    let pixels = points.iter().map(pixel_of).collect::<Result<Vec<_>, _>>()?;
    let fragment = |(&pixel, point): (&usize, _)| {
        let place = [(Axis::X, pixel as u32 % CHAIN_SCREEN), (Axis::Y, pixel as u32 / CHAIN_SCREEN)];
        let builtins = place.map(|(axis, at)| (Builtin::FragCoord(axis), Datum::float(Type::F32, f64::from(at) + 0.5)));
        Invocation { builtins: builtins.into(), own: Some(point), vertices: &[] }
    };
    let colors = run(module, memory, &Vec::from_iter(pixels.iter().zip(points).map(fragment)))?;
    let mut screen = vec![None; CHAIN_SCREEN.pow(2) as usize];
    for (&pixel, color) in pixels.iter().zip(&colors).filter(|(_, color)| !color.is_empty()) {
        let words = (0..4).map(|component| word(color, IoSlot::Location(0).channel(component)));
        if screen[pixel].replace(words.collect::<Result<Vec<_>, _>>()?).is_some() {
            return Err(open("two points lie on one pixel"));
        }
    }
    Ok(screen.into_iter().flat_map(|it| it.unwrap_or(vec![0; 4])).flat_map(u32::to_le_bytes).collect())
}

/// What transform feedback leaves in its first buffer, which holds as many whole vertices as fit.
fn capture(module: &Module, points: &[Words]) -> Result<Vec<u8>, Undefined> {
    let mut bytes = vec![0; FEEDBACK_BYTES as usize];
    for (vertex, point) in bytes.chunks_exact_mut(module.feedback.strides[0].max(4) as usize).zip(points) {
        for output in &module.feedback.outputs {
            vertex[output.offset as usize..][..4].copy_from_slice(&word(point, output.channel)?.to_le_bytes());
        }
    }
    Ok(bytes)
}

/// Runs the stages of a chain, which pass the verifier, in the [`world`].
pub(crate) fn interpret_chain(stages: &[Module], draw: ChainDraw) -> Result<Outcome, Undefined> {
    let attribute = |bytes: &[u8]| {
        let word = |(component, &word)| {
            (IoSlot::Location(0).channel(component), Datum::exact(Type::I32, u32::from_le_bytes(word).into()))
        };
        (0..).zip(bytes.as_chunks().0).map(word).collect()
    };
    let mut passed: Vec<Words> = world::BUFFERS[1].chunks(16).take(draw.vertices as usize).map(attribute).collect();
    let domain = stages.iter().find_map(|module| module.tessellation.domain);
    let points_out = stages.iter().find_map(|module| module.tessellation.output_vertices).map_or(1, usize::from);
    let (mut memory, mut feedback) = (WorldMemory::new(), Vec::new());
    for module in stages {
        let invocations = match (module.stage, domain, draw.patch_control_points) {
            (Stage::Vertex, ..) => {
                let vertex = |(index, own)| Invocation {
                    builtins: vec![number(Builtin::VertexIndex, index)],
                    own: Some(own),
                    vertices: &[],
                };
                passed.iter().enumerate().map(vertex).collect()
            }
            (Stage::TessControl, _, Some(points_in)) => assemble(&passed, points_in as usize, points_out, true),
            (Stage::TessEvaluation, Some(domain), _) => tessellate(&passed, points_out, domain)?,
            (Stage::Geometry, ..) => assemble(
                &passed,
                module.geometry.input.vertices().into(),
                module.geometry.invocations.into(),
                domain.is_none(),
            ),
            (Stage::Fragment, ..) => {
                let screen = draw_points(module, &mut memory, &passed)?;
                return Ok(Outcome { buffers: [memory.into_buffers(), vec![feedback]].concat(), screen });
            }
            _ => break,
        };
        passed = run(module, &mut memory, &invocations)?;
        feedback = capture(module, &passed)?;
    }
    Err(open("the stages make no chain"))
}
