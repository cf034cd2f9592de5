//! Gathers primitives into batches, each of which one wave or one group of waves takes.

use crate::fault::DeviceError;
use smallvec::SmallVec;

/// What a vertex is made from. Two that are equal may be shaded as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    /// A vertex of the draw.
    Vertex { index: u32, instance: u32 },
    /// A point of a patch: the bits of u and v, the patch's place in its group, and its id.
    Domain { point: [u32; 2], place: u32, patch: u32 },
    /// What a geometry shader emitted at this dword of the ring.
    Emitted(u32),
}

/// A vertex to shade, and the id of the first primitive that has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct BatchVertex {
    pub input: Input,
    pub primitive: u32,
}

#[derive(Clone, Debug)]
pub(super) struct BatchPrimitive {
    pub id: u32,
    /// Its places among the batch's vertices.
    pub corners: SmallVec<[u16; 6]>,
}

#[derive(Debug, Default)]
pub(super) struct Batch {
    pub vertices: Vec<BatchVertex>,
    pub primitives: Vec<BatchPrimitive>,
    /// Where the patches' control points lie in the off-chip ring.
    pub off_chip_offset: u32,
}

/// Which vertices a primitive may share with earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reuse {
    All,
    /// All but the first, which carries the primitive's id.
    NotProvoking,
    /// None, since each lane writes one vertex of transform feedback.
    None,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BatchLimits {
    pub vertices: usize,
    pub primitives: usize,
    /// Whether the vertices are counted only after a primitive is added, so that the last may take them past the limit.
    pub may_overshoot: bool,
    pub reuse: Reuse,
}

pub(super) struct Batcher {
    limits: BatchLimits,
    pub batch: Batch,
}

impl Batcher {
    pub fn new(limits: BatchLimits) -> Self {
        Self { limits, batch: Batch::default() }
    }

    /// Adds a primitive, after it has given the batch to `run` if that has no room for it.
    pub fn add(
        &mut self,
        id: u32,
        vertices: &[Input],
        run: impl FnOnce(&Batch) -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        let before = self.batch.vertices.len();
        let mut corners = self.place(id, vertices);
        let counted = if self.limits.may_overshoot { before + 1 } else { self.batch.vertices.len() };
        if counted > self.limits.vertices || self.batch.primitives.len() >= self.limits.primitives {
            self.batch.vertices.truncate(before);
            self.flush(run)?;
            corners = self.place(id, vertices);
        }
        self.batch.primitives.push(BatchPrimitive { id, corners });
        Ok(())
    }

    pub fn flush(&mut self, run: impl FnOnce(&Batch) -> Result<(), DeviceError>) -> Result<(), DeviceError> {
        if !self.batch.primitives.is_empty() {
            run(&self.batch)?;
        }
        self.batch.vertices.clear();
        self.batch.primitives.clear();
        Ok(())
    }

    fn place(&mut self, primitive: u32, inputs: &[Input]) -> SmallVec<[u16; 6]> {
        let (vertices, reuse) = (&mut self.batch.vertices, self.limits.reuse);
        let place = |(corner, &input): (usize, &Input)| {
            let may_reuse = reuse == Reuse::All || reuse == Reuse::NotProvoking && corner != 0;
            let known = if may_reuse { vertices.iter().rposition(|vertex| vertex.input == input) } else { None };
            known.unwrap_or_else(|| {
                vertices.push(BatchVertex { input, primitive });
                vertices.len() - 1
            }) as u16
        };
        inputs.iter().enumerate().map(place).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many vertices and primitives each batch of a strip of six triangles has.
    fn batches(vertices: usize, may_overshoot: bool, reuse: Reuse) -> Vec<[usize; 2]> {
        let (mut batcher, mut sizes) =
            (Batcher::new(BatchLimits { vertices, primitives: 4, may_overshoot, reuse }), vec![]);
        let mut note = |batch: &Batch| {
            sizes.push([batch.vertices.len(), batch.primitives.len()]);
            Ok(())
        };
        for id in 0..6 {
            batcher.add(id, &[id, id + 1, id + 2].map(Input::Emitted), &mut note).unwrap();
        }
        batcher.flush(&mut note).unwrap();
        sizes
    }

    #[test]
    fn a_batch_ends_at_either_limit() {
        assert_eq!(batches(64, false, Reuse::All), [[6, 4], [4, 2]]);
        assert_eq!(batches(5, false, Reuse::All), [[5, 3], [5, 3]]);
        assert_eq!(batches(64, false, Reuse::NotProvoking), [[9, 4], [5, 2]]);
        assert_eq!(batches(7, false, Reuse::None), [[6, 2]; 3]);
        assert_eq!(batches(7, true, Reuse::None), [[9, 3]; 2]);
    }
}
