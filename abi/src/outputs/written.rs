//! The outputs that a shader has written, and the exports that carry them.

use crate::context::Context;
use gcnc_entity::sort_by_key;
use gcnc_ir::{Channel, Export, ExportDestination, Function, Hardware, IoSlot, LocationId, Op, Type, Value};
use gcnc_machine::info::Varying;
use smallvec::SmallVec;

/// The four channels of an output. Those that are not written have no value.
pub type Channels = [Option<Value>; 4];

pub const UNWRITTEN: Channels = [None; 4];

/// A bit for each channel that is written.
pub fn mask_of(channels: &Channels) -> u8 {
    (0..4).filter(|&index| channels[index].is_some()).map(|index| 1 << index).sum()
}

/// What a vertex shader's output, or a fragment shader's input, is called outside.
pub fn varying(slot: IoSlot) -> Option<Varying> {
    Some(match slot {
        IoSlot::Location(location) => Varying::Location(location.into()),
        IoSlot::Distances(half) => Varying::Distances(half),
        IoSlot::CullDistances(half) => Varying::CullDistances(half),
        IoSlot::Layer => Varying::Layer,
        IoSlot::Viewport => Varying::Viewport,
        IoSlot::PrimitiveId => Varying::PrimitiveId,
        IoSlot::Position => Varying::Position,
        IoSlot::PointCoord => Varying::PointCoord,
        _ => return None,
    })
}

/// The last value of each output, by slot.
#[derive(Default)]
pub struct WrittenSlots(pub SmallVec<[(IoSlot, Channels); 8]>);

impl WrittenSlots {
    /// Gathers the writes, which are in the order of the code, and places the builder at the function's end.
    pub fn at_end(cx: &mut Context, writes: &mut [(Channel, Value)], last: LocationId) -> Self {
        move_to_end(cx);
        if !writes.is_empty() {
            cx.builder.set_location(last);
        }
        Self::of(cx.builder.function(), writes)
    }

    /// Gathers writes that are in the order of the code.
    pub fn of(function: &Function, writes: &mut [(Channel, Value)]) -> Self {
        sort_by_key(writes, |&(channel, _)| channel);
        let mut slots = SmallVec::new();
        for writes in writes.chunk_by(|a, b| a.0.slot == b.0.slot) {
            let mut channels = UNWRITTEN;
            for &(channel, value) in writes {
                channels[usize::from(channel.component)] = (!function.is_undefined(value)).then_some(value);
            }
            slots.extend((channels != UNWRITTEN).then_some((writes[0].0.slot, channels)));
        }
        Self(slots)
    }

    pub fn set(&mut self, channel: Channel, value: Value) {
        let position = self.0.partition_point(|&(slot, _)| slot < channel.slot);
        if self.0.get(position).is_none_or(|&(slot, _)| slot != channel.slot) {
            self.0.insert(position, (channel.slot, UNWRITTEN));
        }
        self.0[position].1[usize::from(channel.component)] = Some(value);
    }

    pub fn channel(&self, channel: Channel) -> Option<Value> {
        self.get(channel.slot)[usize::from(channel.component)]
    }

    pub fn get(&self, wanted: IoSlot) -> Channels {
        self.0.iter().find(|(slot, _)| *slot == wanted).map_or(UNWRITTEN, |&(_, channels)| channels)
    }
}

/// Before the entry point's `return`, if it has one. Behind an endless loop the builder builds nothing.
fn move_to_end(cx: &mut Context) {
    let function = cx.builder.function();
    let last = function.previous(Value::NONE);
    let is_reached = reaches_end(function, last);
    cx.builder.position_before(if function.op(last) == Op::Return { last } else { Value::NONE });
    if !is_reached {
        cx.builder.make_unreachable();
    }
}

fn reaches_end(function: &Function, last: Value) -> bool {
    let Op::End(region) = function.op(last) else { return true };
    let data = function.region(region);
    data.breaks > 0
        || function.op(data.begin) == Op::If(region)
        || function.op(data.begin) == Op::Block(region) && data.falls_through
}

/// An export that is about to be built.
#[derive(Clone, Copy)]
pub struct PendingExport {
    pub destination: ExportDestination,
    pub channels: Channels,
    pub is_packed: bool,
}

impl PendingExport {
    pub fn new(destination: ExportDestination, channels: Channels) -> Self {
        Self { destination, channels, is_packed: false }
    }

    pub fn build(self, cx: &mut Context, is_last: bool) {
        let Self { destination, channels, is_packed } = self;
        let export = Export { destination, channels: mask_of(&channels), is_packed, is_last };
        let words: SmallVec<[Value; 4]> = channels.into_iter().flatten().collect();
        cx.hardware(Hardware::Export(export), Type::VOID, &words);
    }
}

/// Builds exports of one kind, of which the hardware must be told the last.
pub fn build_all(cx: &mut Context, exports: &[PendingExport]) {
    for (index, export) in exports.iter().enumerate() {
        export.build(cx, index + 1 == exports.len());
    }
}

/// A channel as a `ty`; zero if it is not written.
pub fn or_zero(cx: &mut Context, channel: Option<Value>, ty: Type) -> Value {
    match channel {
        Some(value) => cx.builder.bitcast(ty, value),
        None => cx.builder.constant(ty, 0),
    }
}
