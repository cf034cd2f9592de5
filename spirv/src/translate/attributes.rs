//! Fetches or interpolates one scalar of an input.

use super::context::Translator;
use super::io::{InterpolationSite, IoScalar};
use crate::error::Result;
use gcnc_ir::types::Qualifiers;
use gcnc_ir::{Alu, Builder, Channel, Op, Stage, Type, Value};

pub(super) fn next_channel(channel: Channel) -> Channel {
    Channel { component: channel.component + 1, ..channel }
}

/// The number of type `ty` that starts at `channel`. `fetch` gives a word, as an `i32` or an `f32`. A number of less than
/// 32 bits arrives as one of 32.
#[inline]
pub(super) fn number_at(
    b: &mut Builder,
    ty: Type,
    channel: Channel,
    mut fetch: impl FnMut(&mut Builder, Channel, Type) -> Value,
) -> Value {
    if ty.bits() == 64 {
        let halves = [channel, next_channel(channel)].map(|half| fetch(b, half, Type::I32));
        let bits = b.alu(Alu::Pack, &halves);
        return b.bitcast(ty, bits);
    }
    let word = fetch(b, channel, if ty.is_float() { Type::F32 } else { Type::I32 });
    match ty {
        Type::I32 | Type::F32 => word,
        Type::F16 => b.convert(Alu::FConvert, ty, word),
        _ => b.zext(ty, word),
    }
}

pub(super) fn attribute(
    t: &mut Translator,
    io: IoScalar,
    channel: Channel,
    site: Option<InterpolationSite>,
) -> Result<Value> {
    let input = |channel| match site {
        Some(InterpolationSite::Vertex(vertex)) => Op::InputAtVertex(channel, vertex),
        _ => Op::Input(channel),
    };
    t.require_stage(input(channel))?;
    let is_smooth = t.module.stage == Stage::Fragment
        && !io.qualifiers.contains(Qualifiers::FLAT)
        && input(channel) == Op::Input(channel);
    Ok(number_at(t.b, io.ty, channel, |b, channel, word| {
        if is_smooth && word == Type::F32 {
            let barycentrics = t.interface.barycentrics_for(b, io.qualifiers, site);
            b.interpolate(channel, barycentrics)
        } else {
            b.instruction(input(channel), word, &[])
        }
    }))
}
