//! Links each stage of a pipeline to the next.

use crate::passes::Context;
use crate::{Error, ErrorKind};
use gcnc_ir::{Channel, DeclaredVarying, Interface, IoSlot, Module, Stage};
use std::collections::BTreeSet;

/// What becomes of an input that the stage before does not declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unmatched {
    Refused,
    Zero,
}

/// Says which shader an error concerns.
pub(crate) fn in_shader(stage: Stage) -> impl Fn(Error) -> Error {
    move |error| error.within(&format!("the {} shader", stage.name())).of_stage(gcnc_abi::stage_of(stage))
}

/// Links `modules`, which are in the pipeline's order, and leaves them without dead code. Gives each output that pixels
/// read, with the channel in which they read it.
pub(crate) fn link(
    context: &mut Context,
    modules: &mut [Module],
    unmatched: Unmatched,
) -> Result<Vec<(Channel, Channel)>, Error> {
    // Constants flow forwards.
    for next in 1..modules.len() {
        let [.., producer, consumer] = &mut modules[..=next] else { continue };
        let in_consumer = in_shader(consumer.stage);
        context.remove_dead_code_of(consumer);
        crate::names::match_varyings(producer, consumer).map_err(&in_consumer)?;
        if unmatched == Unmatched::Refused {
            check_interfaces(producer, consumer).map_err(&in_consumer)?;
        }
        if consumer.stage != Stage::Fragment {
            gcnc_opt::place_cull_distances(producer, None);
        }
        gcnc_opt::forward_constants(producer.entry(), consumer);
        if consumer.stage == Stage::Fragment {
            gcnc_opt::simplify_interpolants(producer, consumer.entry_mut());
        }
        context.refold_other(consumer).map_err(in_consumer)?;
    }

    // What is read decides, backwards, what is written.
    let (moves, before_rasterizer) = match modules {
        [.., last, fragment] if fragment.stage == Stage::Fragment => {
            gcnc_opt::place_cull_distances(fragment, Some(last.clip_distances));
            fragment.cull_distances = 0;
            context.remove_dead_code_of(fragment);
            (gcnc_opt::pack_inputs(fragment.entry_mut()), modules.len() - 1)
        }
        _ => (Vec::new(), modules.len()),
    };
    let mut read: BTreeSet<Channel> = moves.iter().map(|&(output, _)| output).collect();
    for (distance, module) in modules[..before_rasterizer].iter_mut().rev().enumerate() {
        let is_for_hardware = |channel: Channel| match channel.slot {
            IoSlot::OuterLevels | IoSlot::InnerLevels => true,
            slot => distance == 0 && !matches!(slot, IoSlot::Location(_)),
        };
        if distance > 0 {
            module.feedback = Default::default();
        }
        gcnc_opt::drop_outputs(module, |channel| read.contains(&channel) || is_for_hardware(channel));
        context.remove_dead_code_of(module);
        read = inputs(module);
    }
    Ok(moves)
}

fn inputs(module: &Module) -> BTreeSet<Channel> {
    let function = module.entry();
    function.instructions().filter_map(|value| gcnc_opt::input_of(function, value)).collect()
}

/// Refuses an input that is read, unless the stage before declares an output of its type there.
fn check_interfaces(producer: &Module, consumer: &Module) -> Result<(), Error> {
    let Some((given, taken)) = producer.interface.as_ref().zip(consumer.interface.as_ref()) else { return Ok(()) };
    let before = producer.stage.name();
    for channel in inputs(consumer) {
        let covers = |varying: &&DeclaredVarying| {
            varying.slot == channel.slot && varying.components >> channel.component & 1 != 0
        };
        let Some(input) = taken.inputs.iter().find(covers) else { continue };
        let problem = match given.outputs.iter().find(covers) {
            Some(output) if output.scalar == input.scalar => continue,
            Some(output) => {
                let (name, scalar) = (quoted_name(given, output), output.scalar);
                format!("holds {}, but the {before} shader's output{name} holds {scalar}", input.scalar)
            }
            None if given.outputs.iter().any(|output| output.slot == channel.slot) => {
                format!("has a component {} that the {before} shader's outputs there lack", channel.component)
            }
            None => format!("is no output of the {before} shader"),
        };
        let place = match channel.slot {
            IoSlot::Patch(location) => format!("the patch's location {location}"),
            IoSlot::Location(location) => format!("location {location}"),
            other => format!("{other:?}"),
        };
        return Err(Error::new(
            ErrorKind::Invalid,
            format_args!("the input{} at {place} {problem}", quoted_name(taken, input)),
        ));
    }
    Ok(())
}

/// A varying's name behind a space, if it has one.
fn quoted_name(interface: &Interface, varying: &DeclaredVarying) -> String {
    Some(interface.name(varying)).filter(|name| !name.is_empty()).map(|name| format!(" {name:?}")).unwrap_or_default()
}
