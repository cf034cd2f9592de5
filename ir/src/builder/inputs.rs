//! The inputs that a shading language has, made from those that the hardware gives.

use super::Builder;
use crate::{Alu, Axis, Builtin, Channel, Derivative, Interpolation, Op, SamplePoint, Type, Value};

/// How many samples a driver's table of positions has room for.
const MAX_SAMPLES: u32 = 16;

/// The barycentric coordinates at the pixel's centre, each with its rates of change along x and y.
#[derive(Clone, Copy, Debug)]
pub struct BarycentricPlane([[Value; 3]; 2]);

impl Builder {
    /// The barycentric coordinates i and j.
    pub fn barycentrics(&mut self, how: Interpolation) -> [Value; 2] {
        [Builtin::BarycentricI(how), Builtin::BarycentricJ(how)].map(|builtin| self.builtin(builtin))
    }

    /// What [`Self::barycentrics_at`] needs. It takes derivatives, so build it where all lanes are active.
    pub fn barycentric_plane(&mut self, linear: bool) -> BarycentricPlane {
        BarycentricPlane(self.barycentrics(Interpolation { linear, at: SamplePoint::Center }).map(|center| {
            let [along_x, along_y] = [Derivative::FineX, Derivative::FineY].map(|way| self.derivative(way, center));
            [center, along_x, along_y]
        }))
    }

    /// The barycentric coordinates at an offset, in pixels, from the pixel's centre.
    pub fn barycentrics_at(&mut self, plane: BarycentricPlane, [x, y]: [Value; 2]) -> [Value; 2] {
        plane.0.map(|[center, along_x, along_y]| {
            let moved = self.multiply_add(along_x, x, center);
            self.multiply_add(along_y, y, moved)
        })
    }

    /// A sample's offset from the pixel's centre. One that does not exist gives some offset.
    pub fn sample_offset(&mut self, sample: Value) -> [Value; 2] {
        let sample = self.with_i32(Alu::And, sample, MAX_SAMPLES - 1);
        [Axis::X, Axis::Y].map(|axis| {
            let position = self.instruction(Op::SamplePosition(axis), Type::F32, &[sample]);
            self.with_number(Alu::FAdd, position, -0.5)
        })
    }

    /// A fragment shader's attribute at barycentric coordinates.
    pub fn interpolate(&mut self, channel: Channel, barycentrics: [Value; 2]) -> Value {
        self.instruction(Op::Interpolate(channel), Type::F32, &barycentrics)
    }

    /// An `f32`'s rate of change across the quad.
    pub fn derivative(&mut self, way: Derivative, value: Value) -> Value {
        self.instruction(Op::Derivative(way), Type::F32, &[value])
    }

    /// The invocation's position in a work group of this size.
    pub fn local_id(&mut self, size: [u32; 3], axis: Axis) -> Value {
        if size[axis as usize] == 1 { self.i32(0) } else { self.builtin(Builtin::LocalId(axis)) }
    }

    /// The invocation's position in the whole dispatch.
    pub fn global_id(&mut self, size: [u32; 3], axis: Axis) -> Value {
        let group = self.builtin(Builtin::GroupId(axis));
        let (start, local) = (self.with_i32(Alu::IMul, group, size[axis as usize]), self.local_id(size, axis));
        self.iadd(start, local)
    }

    /// The invocation's number within its work group.
    pub fn local_index(&mut self, size: [u32; 3]) -> Value {
        Axis::ALL.into_iter().rev().fold(self.i32(0), |outer, axis| {
            let (start, local) = (self.with_i32(Alu::IMul, outer, size[axis as usize]), self.local_id(size, axis));
            self.iadd(start, local)
        })
    }
}
