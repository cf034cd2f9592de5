//! Transform feedback from a primitive shader. Each group takes its turn at the buffers' counters to get its place.

use super::composer::{Field, WAVE_COUNT, WAVE_NUMBER};
use super::emits::STREAMS;
use super::feedback;
use super::packing::WORD_BYTES;
use crate::context::Context;
use crate::layout::Arg;
use crate::outputs::WrittenSlots;
use gcnc_ir::limits::MAX_FEEDBACK_BUFFERS;
use gcnc_ir::{Access, AccessFlags, Alu, AtomicOp, Barrier, Hardware, Op, Type, Value};
use gcnc_machine::info::{FeedbackBuffer, UserData};
use gcnc_machine::target::FeedbackCounters;
use smallvec::SmallVec;

/// The group's place in the order of the draws.
const TURN: Field = Field(Arg::GroupCounts, 0, 12);

/// A counter in memory: the number of the group whose turn it is, then the buffer's bytes.
const COUNTER_BYTES: u32 = 8;

const MAX_WAVES: u32 = 8;

/// What lies in LDS, in words: the group's place in each buffer, the primitives of each stream that fit, and each wave's
/// primitives of each stream.
const PLACES: u32 = 0;
const FITTING: u32 = PLACES + MAX_FEEDBACK_BUFFERS as u32;
const OF_WAVES: u32 = FITTING + STREAMS as u32;
pub const LDS_BYTES: u32 = WORD_BYTES * (OF_WAVES + STREAMS as u32 * MAX_WAVES);

type Vertices = SmallVec<[Value; 3]>;

/// The primitives of one stream, of which each lane may have one.
pub struct Primitives {
    pub stream: u8,
    /// How many the group has.
    pub count: Value,
    /// How many of them come before the lane's.
    pub index: Value,
    pub exists: Value,
    /// The numbers of its vertices.
    pub vertices: Vertices,
}

/// Counts across the group the primitives of some streams, each given with whether the lane has one.
pub fn number(
    cx: &mut Context,
    lds: u32,
    streams: impl IntoIterator<Item = (u8, Value, Vertices)>,
) -> SmallVec<[Primitives; STREAMS]> {
    let waves = cx.info.shader.workgroup_size[0].div_ceil(cx.target.wave().lanes());
    let (wave, present, zero) = (cx.field(WAVE_NUMBER), cx.field(WAVE_COUNT), cx.builder.i32(0));
    let row_of = |stream: u8| lds + WORD_BYTES * (OF_WAVES + MAX_WAVES * u32::from(stream));
    let within_wave = |(stream, exists, vertices)| {
        let lanes = cx.builder.ballot(exists);
        let count = cx.builder.convert(Alu::BitCount, Type::I32, lanes);
        let index = cx.builder.instruction(Op::CountBelow, Type::I32, &[lanes]);
        Primitives { stream, count, index, exists, vertices }
    };
    let mut all: SmallVec<[Primitives; STREAMS]> = streams.into_iter().map(within_wave).collect();
    if waves == 1 {
        return all;
    }
    let own = cx.times(wave, WORD_BYTES);
    all.iter().for_each(|primitives| cx.store_lds(own, row_of(primitives.stream), primitives.count));
    cx.share_lds();
    for primitives in &mut all {
        primitives.count = zero;
        for other in 0..waves {
            let count = cx.load_lds(Type::I32, zero, row_of(primitives.stream) + WORD_BYTES * other);
            for (sum, limit) in [(&mut primitives.count, present), (&mut primitives.index, wave)] {
                let other = cx.builder.i32(other);
                let counts = cx.builder.alu(Alu::ULt, &[other, limit]);
                let addend = cx.builder.select(counts, count, zero);
                *sum = cx.builder.iadd(*sum, addend);
            }
        }
    }
    all
}

/// A buffer, with the primitives that the group has for it.
#[derive(Clone, Copy)]
struct Claim {
    buffer: FeedbackBuffer,
    count: Value,
    primitive_bytes: u32,
    size: Value,
}

/// Writes the primitives that fit. `load` gives the outputs of a stream's vertex by its number, from LDS.
pub fn capture(
    cx: &mut Context,
    lds: u32,
    streams: &[Primitives],
    load: impl Fn(&mut Context, u8, Value) -> WrittenSlots,
) {
    let (buffers, zero) = (feedback::buffers(&cx.module.feedback), cx.builder.i32(0));
    let mut claims = SmallVec::<[Claim; MAX_FEEDBACK_BUFFERS]>::new();
    for Primitives { stream, count, vertices, .. } in streams {
        for buffer in buffers.clone().filter(|buffer| buffer.stream == *stream) {
            let handle = feedback::handle(cx, buffer);
            let size = cx.builder.instruction(Op::BufferSize, Type::I32, &[handle]);
            claims.push(Claim { buffer, count: *count, primitive_bytes: vertices.len() as u32 * buffer.stride, size });
        }
    }
    take_turn(cx, lds, &claims);
    cx.share_lds();
    for primitives in streams {
        let fitting = cx.load_lds(Type::I32, zero, lds + WORD_BYTES * (FITTING + u32::from(primitives.stream)));
        let fits = cx.builder.alu(Alu::ULt, &[primitives.index, fitting]);
        let is_captured = cx.builder.and(fits, primitives.exists);
        cx.builder.begin_if(is_captured);
        for (corner, &vertex) in (0..).zip(&primitives.vertices) {
            let written = load(cx, primitives.stream, vertex);
            for claim in claims.iter().filter(|claim| claim.buffer.stream == primitives.stream) {
                let place = cx.load_lds(Type::I32, zero, lds + WORD_BYTES * (PLACES + u32::from(claim.buffer.buffer)));
                let address = cx.indexed(place, primitives.index, claim.primitive_bytes);
                feedback::store_vertex(cx, claim.buffer, (address, corner * claim.buffer.stride), &written);
            }
        }
        cx.builder.end();
    }
    // The driver waits for the exports before it lets the buffers be read.
    cx.barrier(Barrier::DEVICE);
}

/// Lets the group's first lanes claim room, and leave in LDS where that is and how many primitives fit.
fn take_turn(cx: &mut Context, lds: u32, claims: &[Claim]) {
    let is_in_memory = cx.target.geometry().feedback_counters == Some(FeedbackCounters::Memory);
    let (lane, zero) = (cx.lane_in_group(), cx.builder.i32(0));
    // In memory every counter must learn that the turn has passed, and each has a lane.
    cx.begin_if_below(lane, if is_in_memory { MAX_FEEDBACK_BUFFERS as u32 } else { 1 });
    let wanted: SmallVec<[Value; 4]> =
        claims.iter().map(|claim| cx.times(claim.count, claim.primitive_bytes)).collect();
    let places =
        if is_in_memory { claim_in_memory(cx, lane, claims, &wanted) } else { claim_in_registers(cx, claims, &wanted) };

    let mut fitting = [None; STREAMS];
    for (claim, &place) in claims.iter().zip(&places) {
        cx.store_lds(zero, lds + WORD_BYTES * (PLACES + u32::from(claim.buffer.buffer)), place);
        let taken = cx.builder.alu(Alu::UMin, &[place, claim.size]);
        let room = cx.builder.isub(claim.size, taken);
        let (own, least) = (
            cx.builder.with_i32(Alu::UDiv, room, claim.primitive_bytes),
            &mut fitting[usize::from(claim.buffer.stream)],
        );
        *least = Some(cx.builder.alu(Alu::UMin, &[own, least.unwrap_or(claim.count)]));
    }
    for (word, fitting) in (FITTING..).zip(fitting) {
        if let Some(fitting) = fitting {
            cx.store_lds(zero, lds + WORD_BYTES * word, fitting);
        }
    }
    // What does not fit is given back, so that the counters end at the last primitive that was written.
    for claim in claims {
        let surplus = cx.builder.isub(fitting[usize::from(claim.buffer.stream)].unwrap_or(claim.count), claim.count);
        let (bytes, is_bound) = (cx.times(surplus, claim.primitive_bytes), cx.builder.is_nonzero(claim.size));
        let (has_surplus, is_first) = (cx.builder.is_nonzero(surplus), cx.builder.with_i32(Alu::IEq, lane, 0));
        let gives_back = [is_bound, is_first].into_iter().fold(has_surplus, |all, test| cx.builder.and(all, test));
        cx.builder.begin_if(gives_back);
        if is_in_memory {
            let counters = cx.user_value(UserData::FeedbackCounters, Type::I64);
            let offset = COUNTER_BYTES * u32::from(claim.buffer.buffer) + WORD_BYTES;
            let add = Op::Atomic(AtomicOp::Add, Access { offset, flags: AccessFlags::COHERENT });
            cx.builder.instruction(add, Type::I32, &[counters, zero, bytes]);
        } else {
            cx.hardware(Hardware::AddToFeedbackRegister(claim.buffer.buffer), Type::I32, &[bytes]);
        }
        cx.builder.end();
    }
    cx.builder.end();
}

/// `bytes`, or none if the buffer is not bound.
fn if_bound(cx: &mut Context, claim: &Claim, bytes: Value) -> Value {
    let (is_bound, none) = (cx.builder.is_nonzero(claim.size), cx.builder.i32(0));
    cx.builder.select(is_bound, bytes, none)
}

fn claim_in_registers(cx: &mut Context, claims: &[Claim], wanted: &[Value]) -> SmallVec<[Value; 4]> {
    let turn = cx.field(TURN);
    cx.hardware(Hardware::OrderedTurn { ends: false }, Type::VOID, &[turn]);
    let add = |(claim, &bytes): (&Claim, &Value)| {
        let bytes = if_bound(cx, claim, bytes);
        cx.hardware(Hardware::AddToFeedbackRegister(claim.buffer.buffer), Type::I32, &[bytes])
    };
    let places = claims.iter().zip(wanted).map(add).collect();
    cx.hardware(Hardware::OrderedTurn { ends: true }, Type::VOID, &[turn]);
    places
}

fn claim_in_memory(cx: &mut Context, lane: Value, claims: &[Claim], wanted: &[Value]) -> SmallVec<[Value; 4]> {
    let (zero, place) = (cx.builder.i32(0), cx.builder.declare(1));
    let (mut bytes, mut sizes) = (zero, zero);
    for (claim, &wanted) in claims.iter().zip(wanted) {
        let (is_own, wanted) =
            (cx.builder.with_i32(Alu::IEq, lane, claim.buffer.buffer.into()), if_bound(cx, claim, wanted));
        (bytes, sizes) = (cx.builder.select(is_own, wanted, bytes), cx.builder.or(sizes, claim.size));
    }
    cx.builder.write(place, zero);
    // While no buffer is bound, the counters need not exist.
    let is_active = cx.builder.is_nonzero(sizes);
    cx.builder.begin_if(is_active);
    let (counters, turn) = (cx.user_value(UserData::FeedbackCounters, Type::I64), cx.field(TURN));
    let (offset, waiting) = (cx.times(lane, COUNTER_BYTES), cx.builder.begin_loop());
    let old = cx.hardware(Hardware::OrderedAdd, Type::TUPLE, &[counters, offset, turn, bytes]);
    let [current, own] = [0, 1].map(|word| cx.builder.instruction(Op::Extract(word), Type::I32, &[old]));
    cx.builder.write(place, own);
    let has_had_turn = cx.builder.ieq(current, turn);
    cx.builder.break_if(has_had_turn, waiting);
    cx.builder.end();
    cx.builder.end();
    let own = cx.builder.read(place, Type::I32);
    let of_buffer = |claim: &Claim| {
        let lane = cx.builder.i32(claim.buffer.buffer.into());
        cx.builder.shuffle(own, lane)
    };
    claims.iter().map(of_buffer).collect()
}
