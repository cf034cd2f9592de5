//! Fetches or interpolates one scalar of an input.

use super::context::Translator;
use super::io::{InterpolationSite, IoScalar};
use crate::error::Result;
use gcnc_ir::types::Qualifiers;
use gcnc_ir::{Alu, Channel, Op, Stage, Type, Value};

pub(super) fn next_channel(channel: Channel) -> Channel {
    Channel { component: channel.component + 1, ..channel }
}

/// A number of less than 32 bits arrives as one of 32.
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
    let b = &mut *t.b;
    if io.ty.bits() == 64 {
        let halves = [channel, next_channel(channel)].map(|half| b.instruction(input(half), Type::I32, &[]));
        let bits = b.alu(Alu::Pack, &halves);
        return Ok(b.bitcast(io.ty, bits));
    }
    if !io.ty.is_float() {
        let word = b.instruction(input(channel), Type::I32, &[]);
        return Ok(b.zext(io.ty, word));
    }
    let is_flat = io.qualifiers.contains(Qualifiers::FLAT);
    let word = if t.module.stage != Stage::Fragment || is_flat || input(channel) != Op::Input(channel) {
        b.instruction(input(channel), Type::F32, &[])
    } else {
        let barycentrics = t.interface.barycentrics_for(b, io.qualifiers, site);
        b.interpolate(channel, barycentrics)
    };
    Ok(if io.ty == Type::F32 { word } else { b.convert(Alu::FConvert, io.ty, word) })
}
