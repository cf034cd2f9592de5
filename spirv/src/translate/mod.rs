//! The second walk: builds the IR of one entry point.
//!
//! The modules lie in layers, and each uses only those before it:
//!
//! 1. the parts that have state: [`ValueStore`], [`StageInterface`], [`StepBudget`], [`UsedVariables`];
//! 2. the [`Translator`], which holds those, reads operands and defines results;
//! 3. a module of functions for each family of instructions, which `dispatch` chooses among;
//! 4. the walk through blocks and calls in `control`, whose state is the [`ControlFlow`], and `entry` around that.

mod access_chains;
mod addresses;
mod amd;
mod arguments;
mod arithmetic;
mod atomics;
mod attributes;
mod blocks;
mod budget;
mod builtins;
mod calls;
mod composites;
mod constants;
mod context;
mod control;
mod debug;
mod declared;
mod definitions;
mod descriptor;
mod descriptor_access;
mod dispatch;
mod entry;
mod feedback;
mod flow;
mod frames;
mod geometry;
mod globals;
mod glsl;
mod handles;
mod images;
mod interface;
mod io;
mod joins;
mod matrices;
mod memory;
mod messages;
mod opcodes;
mod operands;
mod packing;
mod phis;
mod pointer;
mod primitives;
mod reach;
mod resources;
mod results;
mod shared;
mod store;
mod subgroup;
mod switch;
mod variables;
mod vertices;

use crate::directory::Directory;
use crate::error::Error;
use crate::ids::Ids;
use crate::options::ReadOptions;
use crate::types::Types;
use budget::StepBudget;
use context::{SharedLayout, Translator};
use flow::ControlFlow;
use gcnc_ir::{Builder, LocationId, Module};
use io::StageInterface;
use reach::UsedVariables;
use store::ValueStore;

/// The parts of the translator that keep their buffers between modules.
#[derive(Debug, Default)]
pub struct TranslatorBuffers {
    types: Types,
    store: ValueStore,
    interface: StageInterface,
    flow: ControlFlow,
}

pub fn translate(
    words: &[u32],
    directory: &Directory,
    ids: &mut Ids,
    buffers: &mut TranslatorBuffers,
    options: &ReadOptions,
    b: &mut Builder,
    module: &mut Module,
) -> Result<(), Error> {
    let TranslatorBuffers { types, store, interface, flow } = buffers;
    types.reset();
    store.clear();
    interface.clear();
    flow.reset(directory);
    let t = &mut Translator {
        words,
        options,
        directory,
        ids,
        types,
        store,
        interface,
        b,
        module,
        shared: SharedLayout::default(),
        used: UsedVariables::default(),
        budget: StepBudget::default(),
        read_global: globals::read_deferred,
        rounds_halves_to_even: false,
        offset: 0,
        location: LocationId::default(),
    };
    entry::shader(t, flow).map_err(|cause| Error::at(words, t.ids.blamed(&cause, t.offset) as usize, *cause))
}
