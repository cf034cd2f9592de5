//! Takes the shaders of a pipeline through the passes together.

use crate::link::{Unmatched, in_shader, link};
use crate::passes::{Context, Reading};
use crate::{Abi, Error, ErrorKind, Options, Source, Target, WaveSize, waves};
use gcnc_abi::Plan;
use gcnc_ir::{Channel, IoSlot, Module, Stage};
use gcnc_machine::info::MachineFunctionInfo;

const ORDER: [Stage; 5] = [Stage::Vertex, Stage::TessControl, Stage::TessEvaluation, Stage::Geometry, Stage::Fragment];

const EMPTY_FRAGMENT_SHADER: &str = "gcnc-ir 1\nstage fragment\nfn @main() {\n}\n";

/// What is done with a program once it is in the hardware's terms. It gives nothing if the program must be made again
/// with scratch.
pub(crate) type Finish<'a, T> = dyn FnMut(&mut Context, &Options, MachineFunctionInfo) -> Result<Option<T>, Error> + 'a;

/// The shaders of a pipeline, linked.
struct Stages {
    /// In the pipeline's order.
    modules: Vec<Module>,
    /// Those of all the shaders before the rasteriser, as one.
    options: Options,
    fragment_options: Option<Options>,
    moves: Vec<(Channel, Channel)>,
}

/// Gives what `finish` makes of each program of the pipeline, in order.
pub(crate) fn run<T>(
    context: &mut Context,
    sources: &[(Source<'_>, &Options)],
    reading: Reading,
    unmatched: Unmatched,
    finish: &mut Finish<'_, T>,
) -> Result<Vec<T>, Error> {
    let mut stages = read(context, sources, reading, unmatched, None)?;
    if let Some(what) = stages.needs_wave64()? {
        let sees_waves = stages.before_rasterizer().iter().any(waves::sees_subgroups);
        if sees_waves && stages.options.wave_size.is_some() {
            return Err(Error::of_abi(gcnc_abi::Error::NeedsWave64(what)));
        }
        stages = read(context, sources, reading, unmatched, Some(WaveSize::Wave64))?;
    }
    stages.finish(context, finish)
}

/// Reads and links the shaders. With `wave`, those before the rasteriser get that size whatever their options say.
fn read(
    context: &mut Context,
    sources: &[(Source<'_>, &Options)],
    reading: Reading,
    unmatched: Unmatched,
    wave: Option<WaveSize>,
) -> Result<Stages, Error> {
    let mut shaders = Vec::with_capacity(sources.len());
    for (position, &(source, options)) in (1..).zip(sources) {
        let place = |error: Error| match crate::passes::wanted_stage(options) {
            Ok(Some(stage)) => in_shader(stage)(error),
            _ => error.within(&format!("shader {position}")),
        };
        context.front_end(source, options, reading).map_err(place)?;
        shaders.push((std::mem::take(&mut context.module), source, options));
    }
    // PAL always programs a pixel shader.
    let for_pal = shaders.first().map(|it| it.2).filter(|options| options.abi == Abi::AmdPal);
    let for_pal = for_pal.filter(|_| shaders.iter().all(|(module, ..)| module.stage != Stage::Fragment));
    let for_pal = for_pal.map(|&Options { target, abi, .. }| Options { abi, ..Options::new(target) });
    if let Some(options) = &for_pal {
        context.front_end(EMPTY_FRAGMENT_SHADER.into(), options, reading)?;
        shaders.push((std::mem::take(&mut context.module), EMPTY_FRAGMENT_SHADER.into(), options));
    }
    shaders.sort_by_key(|(module, ..)| ORDER.iter().position(|&stage| stage == module.stage));
    check_stages(&shaders.iter().map(|(module, ..)| module.stage).collect::<Vec<_>>())?;
    let fragment_options = shaders.last().filter(|(module, ..)| module.stage == Stage::Fragment).map(|it| it.2.clone());
    let count = shaders.len() - usize::from(fragment_options.is_some());
    let mut options =
        Options::joined(shaders[..count].iter().map(|&(.., options)| options), fragment_options.as_ref())?;

    // The programs before the rasteriser share a size of waves, which each shader has so far chosen for itself.
    let is_narrow = |(module, ..): &(Module, _, _)| module.subgroup_size == Some(WaveSize::Wave32.lanes());
    let chosen = if count == 1 && is_narrow(&shaders[0]) { WaveSize::Wave32 } else { WaveSize::Wave64 };
    let wave = wave.or(options.wave_size).unwrap_or(chosen);
    for (module, source, own) in shaders[..count].iter_mut().filter(|it| it.0.subgroup_size != Some(wave.lanes())) {
        let resized = Options { wave_size: Some(wave), ..Options::clone(own) };
        context.front_end(*source, &resized, reading).map_err(in_shader(module.stage))?;
        std::mem::swap(module, &mut context.module);
    }

    let mut modules: Vec<Module> = shaders.into_iter().map(|(module, ..)| module).collect();
    for module in &modules {
        gcnc_abi::check_resource_kinds(module).map_err(Error::of_abi).map_err(in_shader(module.stage))?;
    }
    let moves = link(context, &mut modules, unmatched)?;
    let is_id = |&(output, _): &(Channel, Channel)| output.slot == IoSlot::PrimitiveId;
    options.export_primitive_id = modules[count - 1].stage != Stage::Geometry && moves.iter().any(is_id);
    options.vertex_clip_distances = Some(modules[count - 1].clip_distances);
    Ok(Stages { modules, options, fragment_options, moves })
}

/// Refuses a set of stages, in order, that makes no pipeline.
fn check_stages(stages: &[Stage]) -> Result<(), Error> {
    let has = |stage| stages.contains(&stage);
    let problem = match stages.windows(2).find(|pair| pair[0] == pair[1]) {
        _ if has(Stage::Compute) => "a compute shader is no part of a graphics pipeline".to_owned(),
        Some(pair) => format!("the pipeline has two {} shaders", pair[0].name()),
        None if !has(Stage::Vertex) => "the pipeline has no vertex shader".to_owned(),
        None if has(Stage::TessControl) != has(Stage::TessEvaluation) => {
            "tessellation needs both a control and an evaluation shader".to_owned()
        }
        None => return Ok(()),
    };
    Err(Error::new(ErrorKind::Options, problem))
}

impl Stages {
    fn before_rasterizer(&self) -> &[Module] {
        &self.modules[..self.modules.len() - usize::from(self.fragment_options.is_some())]
    }

    fn target(&self) -> Result<Target, Error> {
        waves::of_module(&self.modules[0], &self.options)
    }

    fn pipeline(&self) -> gcnc_abi::Pipeline {
        gcnc_abi::Pipeline { fragment_inputs: Some(self.moves.clone()), ..self.options.pipeline() }
    }

    /// What a geometry shader does that the chip cannot do in waves of 32, if it has those.
    fn needs_wave64(&self) -> Result<Option<&'static str>, Error> {
        let target = self.target()?;
        if target.wave() != WaveSize::Wave32 {
            return Ok(None);
        }
        Ok(match Plan::new(self.before_rasterizer().iter().collect(), &self.pipeline(), target) {
            Err(gcnc_abi::Error::NeedsWave64(what)) => Some(what),
            _ => None,
        })
    }

    fn finish<T>(&self, context: &mut Context, finish: &mut Finish<'_, T>) -> Result<Vec<T>, Error> {
        let (modules, options, pipeline, target) =
            (self.before_rasterizer(), &self.options, self.pipeline(), self.target()?);
        let mut results = Vec::new();
        if modules.len() == 1 && !gcnc_abi::needs_plan(&modules[0], target) {
            results.push(finish_alone(context, &modules[0], options, &pipeline, finish)?);
        } else {
            let plan = Plan::new(modules.iter().collect(), &pipeline, target).map_err(Error::of_abi)?;
            for stage in plan.programs() {
                let attempt = |context: &mut Context| {
                    let info = context.compose(&plan, stage, options, &pipeline)?;
                    finish(context, options, info)
                };
                results.push(context.until_done(attempt).map_err(|error| error.within(&plan.describe(stage)))?);
            }
        }
        if let Some((module, options)) = self.modules.last().zip(self.fragment_options.as_ref()) {
            results.push(finish_alone(context, module, options, &options.pipeline(), finish)?);
        }
        Ok(results)
    }
}

/// Finishes a shader that is a program by itself.
fn finish_alone<T>(
    context: &mut Context,
    module: &Module,
    options: &Options,
    pipeline: &gcnc_abi::Pipeline,
    finish: &mut Finish<'_, T>,
) -> Result<T, Error> {
    let attempt = |context: &mut Context| {
        context.module.clone_from(module);
        let info = context.apply_abi(options, pipeline)?;
        finish(context, options, info)
    };
    context.until_done(attempt).map_err(in_shader(module.stage))
}
