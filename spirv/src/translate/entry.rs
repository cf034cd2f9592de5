//! The entry point: its execution modes, and what comes before and after its function.

use super::budget::WORDS_PER_STEP;
use super::context::Translator;
use super::flow::ControlFlow;
use super::primitives::PrimitiveModes;
use super::reach::UsedVariables;
use super::{arguments, control, definitions, interface, memory, shared, vertices};
use crate::directory::ScannedEntry;
use crate::error::{Cause, Result, check_limit, invalid, require, unsupported};
use crate::ids::Id;
use crate::limits::MAX_WORKGROUP_INVOCATIONS;
use crate::words::RawInst;
use gcnc_ir::{Barrier, FloatControls, Function, Interface, Modes, Module, Op, Stage, Type};
use spirv::{ExecutionMode, StorageClass};

/// Roughly how many words of a module give one value.
const WORDS_PER_VALUE: usize = 4;

/// The float modes that have been demanded, and those that have been ruled out.
#[derive(Default)]
struct FloatDemands {
    on: FloatControls,
    off: FloatControls,
}

impl FloatDemands {
    fn add(&mut self, mode: ExecutionMode, width: u32) {
        use ExecutionMode::*;
        let (flush, to_zero) = match width {
            32 => (FloatControls::FLUSH_DENORMALS_32, FloatControls::ROUND_TO_ZERO_32),
            _ => (FloatControls::FLUSH_DENORMALS_16_64, FloatControls::ROUND_TO_ZERO_16_64),
        };
        match mode {
            DenormFlushToZero => self.on |= flush,
            DenormPreserve => self.off |= flush,
            RoundingModeRTZ => self.on |= to_zero,
            _ => self.off |= to_zero,
        }
        if (mode, width) == (DenormPreserve, 32) {
            self.on |= FloatControls::KEEP_DENORMALS_32;
        }
    }
}

/// Empties a module, and keeps its buffers.
pub(super) fn reset(module: &mut Module, stage: Stage, subgroup_size: Option<u32>) {
    fn emptied<T>(list: &mut Vec<T>) -> Vec<T> {
        list.clear();
        std::mem::take(list)
    }
    if module.functions.len() != 1 {
        module.functions.resize(1, Function::default());
    }
    module.entry_mut().clear();
    module.resources.clear();
    *module = Module {
        stage,
        subgroup_size,
        functions: std::mem::take(&mut module.functions),
        resources: std::mem::take(&mut module.resources),
        table_words: emptied(&mut module.table_words),
        locations: emptied(&mut module.locations),
        ..Module::default()
    };
}

pub(super) fn shader(t: &mut Translator, flow: &mut ControlFlow) -> Result<()> {
    let entry = chosen_entry(t)?;
    t.offset = entry.offset;
    t.used = UsedVariables::of(entry.function);
    reset(t.module, entry.stage()?, t.options.subgroup_size);
    t.module.interface = t.options.interface.then(Interface::default);
    let size = execution_modes(t, entry)?;
    t.b.edit_entry(t.module);
    t.b.expect_values(t.words.len() / WORDS_PER_VALUE);
    t.b.function_mut().name.push_str(&entry.name);
    definitions::read(t)?;

    let inst = t.visit(entry.offset)?;
    if t.module.stage == Stage::Compute {
        workgroup_size(t, size)?;
    }
    interface::declare(t, inst.ids(entry.interface))?;
    if t.options.all_buffers {
        arguments::declare(t)?;
    }
    initializers(t, inst.rest(entry.interface))?;
    t.visit(entry.offset)?;
    control::walk(t, flow, entry.function)?;

    t.visit(entry.offset)?;
    interface::finish_outputs(t)?;
    if let Some(problem) = t.module.problem_of_declarations() {
        invalid!("{problem}");
    }
    t.b.instruction(Op::Return, Type::VOID, &[]);
    t.b.finish_entry(t.module).map_err(|error| t.explain(&error))
}

fn chosen_entry<'a>(t: &Translator<'a>) -> Result<&'a ScannedEntry> {
    let (entries, options) = (&t.directory.entries, t.options);
    let is_of_stage = |entry: &&ScannedEntry| options.stage.is_none() || entry.stage().ok() == options.stage;
    let only = |name: Option<&str>| {
        let mut found = entries.iter().filter(is_of_stage).filter(|entry| name.is_none_or(|name| name == entry.name));
        found.next().filter(|_| found.next().is_none())
    };
    only(options.entry).or_else(|| only(options.entry.or(Some("main")))).ok_or_else(|| {
        let describe = |entry: &ScannedEntry| match entry.stage() {
            Ok(stage) => format!("{:?} ({stage:?})", entry.name),
            Err(_) => format!("{:?}", entry.name),
        };
        let list = entries.iter().map(describe).collect::<Vec<_>>().join(", ");
        let of_stage = options.stage.map(|stage| format!(" {stage:?}")).unwrap_or_default();
        let named = options.entry.map(|name| format!(" named {name:?}")).unwrap_or_default();
        Box::new(Cause::EntryPoint(match entries.len() {
            0 => "the module has no entry point".to_owned(),
            _ => format!("the module has no single{of_stage} entry point{named}; choose one of {list}"),
        }))
    })
}

/// Applies the execution modes, and returns the one that gives the work group's size.
fn execution_modes<'a>(t: &mut Translator<'a>, entry: &ScannedEntry) -> Result<Option<RawInst<'a>>> {
    use ExecutionMode::*;
    let (mut size, mut floats, mut primitives) = (None, FloatDemands::default(), PrimitiveModes::default());
    for &offset in &t.directory.modes {
        t.offset = offset;
        let inst = RawInst::at(t.words, offset)?;
        if inst.id(0)? != entry.function {
            continue;
        }
        match inst.choice(1, ExecutionMode::from_u32, "execution mode")? {
            LocalSize | LocalSizeId => size = Some(inst),
            Xfb => t.interface.has_feedback = t.module.stage.may_precede_rasterizer(),
            mode @ (DerivativeGroupQuadsKHR | DerivativeGroupLinearKHR) if t.module.stage == Stage::Compute => {
                t.module.modes |= Modes::QUADS;
                t.interface.has_square_quads = mode == DerivativeGroupQuadsKHR;
            }
            EarlyFragmentTests => t.module.modes |= Modes::EARLY_FRAGMENT_TESTS,
            MaximallyReconvergesKHR | RequireFullQuadsKHR => {
                t.module.modes.set(Modes::HELPERS_VOTE, t.module.stage == Stage::Fragment)
            }
            mode @ (DenormPreserve | DenormFlushToZero | RoundingModeRTE | RoundingModeRTZ) => {
                floats.add(mode, inst.word(2)?);
                t.rounds_halves_to_even |= (mode, inst.word(2)?) == (RoundingModeRTE, 16);
            }
            SignedZeroInfNanPreserve | FPFastMathDefault | ContractionOff => floats.on |= FloatControls::PRECISE,
            // Promises by the shader, and what holds anyway.
            OriginUpperLeft
            | DepthReplacing
            | DepthGreater
            | DepthLess
            | DepthUnchanged
            | StencilRefReplacingEXT
            | SubgroupUniformControlFlowKHR
            | QuadDerivativesKHR
            | StencilRefUnchangedFrontAMD
            | StencilRefGreaterFrontAMD
            | StencilRefLessFrontAMD
            | StencilRefUnchangedBackAMD
            | StencilRefGreaterBackAMD
            | StencilRefLessBackAMD
            | EarlyAndLateFragmentTestsAMD => {}
            other if primitives.add(t.module.stage, other, inst)? => {}
            other => unsupported!("the execution mode {other:?}"),
        }
        if floats.on.intersects(floats.off) {
            unsupported!("float modes that contradict each other, or differ between 16 and 64 bits");
        }
    }
    t.offset = entry.offset;
    primitives.apply(t.module)?;
    let (off, on) = t.options.float_changes;
    t.module.float_controls = (floats.on - off) | on;
    Ok(size)
}

fn workgroup_size(t: &mut Translator, mode: Option<RawInst>) -> Result<()> {
    let mut size = [0; 3];
    for (axis, extent) in size.iter_mut().enumerate() {
        *extent = match (t.directory.annotations.workgroup_size, mode) {
            (Some(constant), _) => {
                let component = t.vector::<3>(constant)?[axis];
                // One that specialisation leaves undefined is refused below, as empty.
                t.b.as_constant(component).unwrap_or(0) as u32
            }
            (_, Some(mode)) if mode.op == spirv::Op::ExecutionModeId => t.constant(mode.id(2 + axis)?)?,
            (_, Some(mode)) => mode.word(2 + axis)?,
            _ => invalid!("the compute shader has no work group size"),
        };
    }
    let invocations = size.iter().fold(1usize, |product, &extent| product.saturating_mul(extent as usize));
    require!(invocations != 0, "the work group is empty");
    let fits = !t.interface.has_square_quads || size[0] % 2 == 0 && size[1] % 2 == 0;
    require!(fits, "DerivativeGroupQuadsKHR needs a work group of even width and height");
    t.module.workgroup_size = size;
    check_limit(invocations, MAX_WORKGROUP_INVOCATIONS, "invocations in a work group")
}

/// Gives the global variables their first values.
fn initializers(t: &mut Translator, interface: &[u32]) -> Result<()> {
    let mut has_shared_outputs = false;
    for &offset in &t.directory.initialized {
        let inst = t.visit(offset)?;
        let is_shared = inst.word(2)? == StorageClass::Workgroup as u32;
        let is_output = inst.word(2)? == StorageClass::Output as u32;
        // The code need not name these: an output is read outside, and a shared block through another that overlaps it.
        let is_listed = (is_output || is_shared && t.directory.has_shared_blocks) && {
            t.spend(interface.len() / WORDS_PER_STEP)?;
            interface.contains(&inst.word(1)?)
        };
        let is_wanted = is_listed || !is_output && t.is_used(inst.id(1)?)?;
        if !is_wanted || is_shared && t.module.stage != Stage::Compute {
            continue;
        }
        let (variable, value): (Id, Id) = (inst.id(1)?, inst.id(3)?);
        if is_shared {
            shared::clear(t, variable, value)?;
        } else if is_output && t.module.stage == Stage::TessControl {
            vertices::initialize(t, variable, value)?;
            has_shared_outputs = true;
        } else {
            memory::store_id(t, variable, value)?;
        }
    }
    if has_shared_outputs {
        t.b.instruction(Op::Barrier(Barrier::EXECUTION | Barrier::SHARED), Type::VOID, &[]);
    }
    Ok(())
}
