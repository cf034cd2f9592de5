//! The vertices of a fragment's primitive in the API's order.
//!
//! The rasteriser may turn a triangle round, and gives a line or a point three vertices too. The API's first vertex is
//! the provoking one, whose values flat inputs have. Vertices differ in their positions, so those show which that is.

use crate::{Alu, Builder, Channel, IoSlot, Op, Type, Value};

/// The components of a position that place it on the screen: x, y and w.
const PLACING: [u8; 3] = [0, 1, 3];

/// Which of the hardware's three vertices is which of the API's.
#[derive(Clone, Copy, Debug)]
pub struct VertexOrder {
    /// For each of the hardware's, whether it is the provoking one.
    provokes: [Value; 3],
    /// For each, whether the other two are the same vertex.
    others_coincide: [Value; 3],
}

fn are_equal(b: &mut Builder, first: [Value; 3], second: [Value; 3]) -> Value {
    let [x, y, w] = [0, 1, 2].map(|component| b.ieq(first[component], second[component]));
    let both = b.and(x, y);
    b.and(both, w)
}

impl VertexOrder {
    /// Compares the positions. The stage before must pass them on.
    pub fn new(b: &mut Builder) -> Self {
        let position = |b: &mut Builder, read: &dyn Fn(Channel) -> Op| {
            PLACING.map(|component| b.instruction(read(IoSlot::Position.channel(component)), Type::I32, &[]))
        };
        let provoking = position(b, &Op::Input);
        let all = [0, 1, 2].map(|vertex| position(b, &|channel| Op::InputAtVertex(channel, vertex)));
        Self {
            provokes: all.map(|own| are_equal(b, own, provoking)),
            others_coincide: [0, 1, 2].map(|own| are_equal(b, all[(own + 1) % 3], all[(own + 2) % 3])),
        }
    }

    /// What the hardware has for each vertex, starting with the provoking one.
    fn turned(self, b: &mut Builder, values: [Value; 3]) -> [Value; 3] {
        [0, 1, 2].map(|step| {
            let later = b.select(self.provokes[1], values[(step + 1) % 3], values[(step + 2) % 3]);
            b.select(self.provokes[0], values[step], later)
        })
    }

    /// The weight of each of the API's vertices, from the hardware's barycentric coordinates.
    pub fn weights(self, b: &mut Builder, [i, j]: [Value; 2]) -> [Value; 3] {
        let (zero, one, both) = (b.f32(0.0), b.f32(1.0), b.fadd(i, j));
        let first = b.fsub(one, both);
        let (weights, provokes) = (self.turned(b, [first, i, j]), self.turned(b, self.provokes));
        let [second, third] = [1, 2].map(|vertex| b.select(provokes[vertex], zero, weights[vertex]));
        let (rest, repeats_first) = (b.fadd(second, third), b.or(provokes[1], provokes[2]));
        // A line has one of its ends twice.
        let repeats_second = self.turned(b, self.others_coincide)[0];
        let is_line = b.or(repeats_first, repeats_second);
        [b.fsub(one, rest), b.select(is_line, rest, second), b.select(is_line, zero, third)]
    }

    /// A word of the input of the API's vertex number `vertex`.
    pub fn input(self, b: &mut Builder, channel: Channel, ty: Type, vertex: Value) -> Value {
        let given = [0, 1, 2].map(|vertex| b.instruction(Op::InputAtVertex(channel, vertex), ty, &[]));
        let ([first, second, third], provokes) = (self.turned(b, given), self.turned(b, self.provokes));
        let second = b.select(provokes[1], third, second);
        let [is_first, is_second] = [0, 1].map(|number| b.with_i32(Alu::IEq, vertex, number));
        let later = b.select(is_second, second, third);
        b.select(is_first, first, later)
    }
}
