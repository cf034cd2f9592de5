//! The inputs that a shading language has, made from those that the hardware gives.

use crate::limits::MAX_SAMPLES;
use crate::{Alu, Axis, Builder, Builtin, Derivative, Interpolation, Op, SamplePoint, Type, Value};

/// What gives the barycentric coordinates anywhere in the pixel: numbers that are linear across the screen, each at the
/// pixel's centre and with its rates of change along x and y.
#[derive(Clone, Copy, Debug)]
pub struct BarycentricPlane {
    weights: [[Value; 3]; 2],
    /// With perspective, the weights are divided by w, and this is the reciprocal of w.
    divisor: Option<[Value; 3]>,
}

impl BarycentricPlane {
    /// What [`BarycentricPlane::at`] needs. It takes derivatives, so build it where all lanes are active.
    pub fn new(b: &mut Builder, linear: bool) -> Self {
        let with_slopes = |b: &mut Builder, center| {
            let [along_x, along_y] = [Derivative::FineX, Derivative::FineY].map(|way| b.derivative(way, center));
            [center, along_x, along_y]
        };
        if linear {
            let centers = barycentrics(b, Interpolation { linear, at: SamplePoint::Center });
            return Self { weights: centers.map(|center| with_slopes(b, center)), divisor: None };
        }
        let [i, j, divisor] = Axis::ALL.map(|axis| {
            let center = b.builtin(Builtin::PullModel(axis));
            with_slopes(b, center)
        });
        Self { weights: [i, j], divisor: Some(divisor) }
    }

    /// The barycentric coordinates at an offset, in pixels, from the pixel's centre.
    pub fn at(self, b: &mut Builder, [x, y]: [Value; 2]) -> [Value; 2] {
        let mut moved = |[center, along_x, along_y]: [Value; 3]| {
            let moved = b.multiply_add(along_x, x, center);
            b.multiply_add(along_y, y, moved)
        };
        let (weights, divisor) = (self.weights.map(&mut moved), self.divisor.map(moved));
        let Some(w) = divisor.map(|divisor| b.alu(Alu::FRcp, &[divisor])) else { return weights };
        weights.map(|weight| b.alu(Alu::FMul, &[weight, w]))
    }
}

/// The barycentric coordinates i and j.
pub fn barycentrics(b: &mut Builder, how: Interpolation) -> [Value; 2] {
    [Builtin::BarycentricI(how), Builtin::BarycentricJ(how)].map(|builtin| b.builtin(builtin))
}

/// A sample's offset from the pixel's centre. One that does not exist gives some offset.
pub fn sample_offset(b: &mut Builder, sample: Value) -> [Value; 2] {
    let sample = b.with_i32(Alu::And, sample, MAX_SAMPLES - 1);
    [Axis::X, Axis::Y].map(|axis| {
        let position = b.instruction(Op::SamplePosition(axis), Type::F32, &[sample]);
        b.with_number(Alu::FAdd, position, -0.5)
    })
}

/// The size of a work group, and which of its invocations each lane is.
#[derive(Clone, Copy, Debug)]
pub struct WorkGroup {
    /// Its extent along each axis.
    pub size: [u32; 3],
    /// Whether each four lanes are a square of two by two. The hardware itself counts along x first.
    pub has_square_quads: bool,
}

impl WorkGroup {
    /// The invocation's position in it.
    pub fn local_id(self, b: &mut Builder, axis: Axis) -> Value {
        if !self.has_square_quads || axis == Axis::Z {
            return self.given_id(b, axis);
        }
        let [x, y] = [Axis::X, Axis::Y].map(|axis| self.given_id(b, axis));
        let row = b.with_i32(Alu::IMul, y, self.size[0]);
        let lane = b.iadd(row, x);
        // A lane's two lowest bits are its corner. The squares follow each other along x.
        let (square, squares_in_row) = (b.with_i32(Alu::LShr, lane, 2), self.size[0] / 2);
        let place = b.with_i32(if axis == Axis::X { Alu::URem } else { Alu::UDiv }, square, squares_in_row);
        let (start, corner) = (b.with_i32(Alu::Shl, place, 1), b.with_i32(Alu::LShr, lane, axis as u32));
        let step = b.with_i32(Alu::And, corner, 1);
        b.iadd(start, step)
    }

    fn given_id(self, b: &mut Builder, axis: Axis) -> Value {
        if self.size[axis as usize] == 1 { b.i32(0) } else { b.builtin(Builtin::LocalId(axis)) }
    }

    /// The invocation's position in the whole dispatch.
    pub fn global_id(self, b: &mut Builder, axis: Axis) -> Value {
        let group = b.builtin(Builtin::GroupId(axis));
        let (start, local) = (b.with_i32(Alu::IMul, group, self.size[axis as usize]), self.local_id(b, axis));
        b.iadd(start, local)
    }

    /// The invocation's number within it.
    pub fn local_index(self, b: &mut Builder) -> Value {
        Axis::ALL.into_iter().rev().fold(b.i32(0), |outer, axis| {
            let (start, local) = (b.with_i32(Alu::IMul, outer, self.size[axis as usize]), self.local_id(b, axis));
            b.iadd(start, local)
        })
    }
}

/// How many subgroups a work group of this size has.
pub fn subgroup_count(b: &mut Builder, size: [u32; 3]) -> Value {
    let lanes = b.builtin(Builtin::SubgroupSize);
    let rounded_up = b.with_i32(Alu::IAdd, lanes, size.iter().product::<u32>() - 1);
    b.alu(Alu::UDiv, &[rounded_up, lanes])
}

/// The subgroup's number within a work group of this size.
pub fn subgroup_id(b: &mut Builder, size: [u32; 3]) -> Value {
    let count = subgroup_count(b, size);
    if b.as_constant(count) == Some(1) { b.i32(0) } else { b.builtin(Builtin::SubgroupId) }
}
