//! Chains of stages that pass random varyings, from a vertex shader to a fragment shader.
//!
//! Each stage is a random program of its own. Every invocation has a *number* below [`MAX_CHAIN_INVOCATIONS`], and the last
//! stage before the rasteriser makes points, each on the pixel with its number. So nothing depends on an order that
//! Vulkan leaves open.

use crate::generate::generate_stage;
use crate::interpret::interpret_chain;
use crate::world::{MAX_CHAIN_INVOCATIONS, Outcome};
use crate::{Failure, Random, Setup, job, shrink::shrink_while};
use gcnc_ir::{Channel, Feedback, FeedbackOutput, Geometry, InputPrimitive, IoSlot, Module, OutputPrimitive};
use gcnc_ir::{Spacing, Stage, TessDomain, Tessellation, Type, Winding, text};

/// Where an evaluation shader tells a geometry shader its number. No random varying lies there.
pub(crate) const NUMBER: Channel = Channel { slot: IoSlot::Location(31), component: 3 };

/// What is drawn.
#[derive(Clone, Copy, Debug)]
pub struct ChainDraw {
    /// How many vertices. Location 0 of each holds four words of the world's input.
    pub vertices: u32,
    /// How many of them make a patch, with tessellation.
    pub patch_control_points: Option<u32>,
}

/// A word that passes between two stages. All in one slot have one type; an `f32` is a small whole number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Varying {
    pub channel: Channel,
    pub ty: Type,
}

/// What the generator must know of a stage and its neighbours.
#[derive(Clone, Debug, Default)]
pub(crate) struct StagePlan {
    /// The stage and its modes.
    pub declared: Module,
    pub inputs: Vec<Varying>,
    /// How many vertices it reads from.
    pub input_vertices: u32,
    pub outputs: Vec<Varying>,
    /// The domain, in each stage of a chain that tessellates.
    pub domain: Option<TessDomain>,
    pub precedes_rasterizer: bool,
    /// Only one stage does, since the numbers of different stages overlap.
    pub writes_memory: bool,
}

/// How many points the tessellator makes when all levels are 1.
pub(crate) fn corners(domain: TessDomain) -> u32 {
    match domain {
        TessDomain::Isolines => 2,
        TessDomain::Triangles => 3,
        TessDomain::Quads => 4,
    }
}

/// Some components of up to `count` slots.
fn choose_varyings(random: &mut Random, slot: fn(u8) -> IoSlot, count: u32, locations: &mut Vec<u8>) -> Vec<Varying> {
    let mut varyings = Vec::new();
    for _ in 0..count.min(locations.len() as u32) {
        let location = locations.swap_remove(random.below(locations.len() as u32) as usize);
        let (ty, mask) = (random.pick(&[Type::I32, Type::I32, Type::F32]), random.pick(&[1, 3, 7, 15, 15, 2, 10, 13]));
        let components = (0..4).filter(|component| mask >> component & 1 == 1);
        varyings.extend(components.map(|component| Varying { channel: slot(location).channel(component), ty }));
    }
    varyings
}

fn choose_outputs(random: &mut Random, plan: &StagePlan) -> Vec<Varying> {
    let (mut locations, count) = (Vec::from_iter(0..31), random.weighted(&[(3, 1), (4, 3), (3, 7), (1, 20)]));
    let mut outputs = choose_varyings(random, IoSlot::Location, count, &mut locations);
    if plan.declared.stage == Stage::TessControl {
        let count = random.pick(&[0, 1, 4]);
        outputs.extend(choose_varyings(random, IoSlot::Patch, count, &mut locations));
    }
    for (slot, components) in [(IoSlot::Position, 4), (IoSlot::PointSize, 1)] {
        if !plan.precedes_rasterizer && random.percent(40) {
            outputs
                .extend((0..components).map(|component| Varying { channel: slot.channel(component), ty: Type::F32 }));
        }
    }
    outputs
}

/// Some of the outputs, in any order and with gaps.
fn choose_feedback(random: &mut Random, outputs: &[Varying]) -> Feedback {
    let (mut feedback, mut left) = (Feedback::default(), outputs.to_vec());
    for _ in 0..=random.below(outputs.len().min(12) as u32) {
        let index = if random.percent(70) { 0 } else { random.below(left.len() as u32) as usize };
        let offset = feedback.strides[0] + random.pick(&[0, 0, 0, 4]);
        feedback.outputs.push(FeedbackOutput { channel: left.remove(index).channel, buffer: 0, offset });
        feedback.strides[0] = offset + 4;
    }
    feedback
}

fn choose_geometry(random: &mut Random, takes_points: bool) -> Geometry {
    use InputPrimitive::*;
    let input = if takes_points {
        Points
    } else {
        random.pick(&[Points, Lines, LinesAdjacency, Triangles, TrianglesAdjacency])
    };
    let (max_vertices, invocations) = (random.pick(&[1, 2, 3, 4]), random.pick(&[1, 1, 2, 3]));
    Geometry { input, output: OutputPrimitive::Points, max_vertices, invocations }
}

fn choose_plans(random: &mut Random) -> (ChainDraw, Vec<StagePlan>) {
    let domain =
        random.percent(55).then(|| random.pick(&[TessDomain::Triangles, TessDomain::Quads, TessDomain::Isolines]));
    let geometry = random.percent(50).then(|| choose_geometry(random, domain.is_some()));
    let [points_in, points_out] = [(); 2].map(|()| random.pick(&[1, 2, 3, 3, 4, 5, 16, 31, 32]));
    // Stages that share a program must agree on these.
    let float_controls = crate::generate::choose_float_controls(random);
    let plan = |stage, input_vertices| StagePlan {
        declared: Module { stage, float_controls, ..Module::default() },
        input_vertices,
        domain,
        ..StagePlan::default()
    };
    let mut plans = vec![plan(Stage::Vertex, 0)];
    if domain.is_some() {
        plans.extend([plan(Stage::TessControl, points_in), plan(Stage::TessEvaluation, points_out)]);
        let (spacing, winding) = (Some(Spacing::Equal), Some(Winding::Clockwise));
        plans[1 + random.below(2) as usize].declared.tessellation =
            Tessellation { domain, spacing, winding, point_mode: true, output_vertices: None };
        plans[1].declared.tessellation.output_vertices = Some(points_out as u8);
    }
    if let Some(geometry) = geometry {
        plans.push(plan(Stage::Geometry, geometry.input.vertices().into()));
        plans.last_mut().expect("it was just added").declared.geometry = geometry;
    }
    plans.last_mut().expect("there is a vertex shader").precedes_rasterizer = true;
    plans.push(plan(Stage::Fragment, 0));

    let attribute = |component| Varying { channel: IoSlot::Location(0).channel(component), ty: Type::I32 };
    let (mut passed, writer) = (Vec::from_iter((0..4).map(attribute)), random.below(plans.len() as u32 + 1));
    for (index, plan) in (0..).zip(&mut plans) {
        plan.outputs = if plan.declared.stage == Stage::Fragment { Vec::new() } else { choose_outputs(random, plan) };
        (plan.inputs, plan.writes_memory) = (std::mem::replace(&mut passed, plan.outputs.clone()), index == writer);
        // Nothing says in which order the tessellator's points would be captured.
        if plan.precedes_rasterizer && domain.is_none() && random.percent(40) {
            plan.declared.feedback = choose_feedback(random, &plan.outputs);
        }
    }

    // What one patch or primitive takes, and the most numbers that any stage needs for it.
    let emitted = geometry.map_or(1, |it| u32::from(it.max_vertices) * u32::from(it.invocations));
    let (vertices, numbers) = match domain {
        Some(domain) => (points_in, points_out.max(corners(domain) * emitted)),
        None => (geometry.map_or(1, |it| it.input.vertices().into()), emitted),
    };
    let room = MAX_CHAIN_INVOCATIONS / vertices.max(numbers);
    let count = if random.percent(60) { room } else { 1 + random.below(room) };
    (ChainDraw { vertices: vertices * count, patch_control_points: domain.map(|_| points_in) }, plans)
}

/// A chain, how to compile it, and what it must do.
#[derive(Clone, Debug)]
pub struct ChainTrial {
    /// The stages, in order.
    pub stages: Vec<Module>,
    /// What is drawn.
    pub draw: ChainDraw,
    /// How to compile it.
    pub setup: Setup,
    /// What the interpreter makes of it.
    pub expected: Outcome,
}

impl ChainTrial {
    /// The trial of this seed.
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed.rotate_left(32));
        loop {
            let (draw, plans) = choose_plans(&mut random);
            let program = |plan: &StagePlan| {
                let statements = random.weighted(&[(3, 0), (4, 4), (3, 12), (1, 30)]);
                let (plain, folded) = generate_stage(random.bits(), statements, plan);
                let folded = folded.unwrap_or_else(|error| panic!("the builder refuses chain {seed}: {error}"));
                (plain.clone(), if random.percent(50) { plain } else { folded })
            };
            let (plain, stages): (Vec<_>, Vec<_>) = plans.iter().map(program).unzip();
            if let Ok(expected) = interpret_chain(&plain, draw) {
                return Self { setup: Setup::choose(&mut random, &stages[0]), stages, draw, expected };
            }
        }
    }

    /// Compiles the text of the stages together, and runs them in the strict simulator.
    pub fn run(&self) -> Result<(), Failure> {
        self.setup.check_job(job::chain(&self.stages, self.draw), &self.stages[0], &self.expected)
    }

    /// The text of small stages that fail in the same way, and a comment that says how.
    pub fn shrunk(&self, failure: &Failure) -> String {
        let (mut small, mut last) = (self.clone(), failure.clone());
        // A stage that reads less lets the one before it shrink further.
        for index in (0..small.stages.len()).rev() {
            small.stages[index] = shrink_while(&small.stages[index], |module| {
                let mut candidate = small.clone();
                candidate.stages[index] = module.clone();
                let Ok(expected) = interpret_chain(&candidate.stages, self.draw) else { return false };
                let alike = Self { expected, ..candidate }.run().err().filter(|found| found.is_like(failure));
                alike.map(|found| last = found).is_some()
            });
        }
        last.as_comment(self.setup) + &small.text()
    }

    /// The draw, as a comment, and the text of each stage.
    pub fn text(&self) -> String {
        let stages: Vec<String> = self.stages.iter().map(text::print).collect();
        format!("; {:?}\n{}", self.draw, stages.join("\n"))
    }
}
