//! Reads a draw's indices, and joins them into primitives by Vulkan's rules. The first vertex of each provokes.

use crate::fault::LaunchError;
use crate::launch::IndexBuffer;
use crate::memory::{Memory, address_in};
use crate::registers::draw::{self as reg, DrawRegisters};
use gcnc_machine::info::Topology;
use gcnc_machine::target::Generation;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// Where the vertices of a primitive lie among the indices.
pub(super) type Places = SmallVec<[u32; 6]>;

/// The value of VGT_PRIMITIVE_TYPE.
pub(crate) fn primitive_type(topology: Topology) -> u32 {
    match topology {
        Topology::PointList => 1,
        Topology::LineList => 2,
        Topology::LineStrip => 3,
        Topology::TriangleFan => 5,
        Topology::TriangleStrip => 6,
        Topology::PatchList => 9,
        Topology::LineListWithAdjacency => 10,
        Topology::LineStripWithAdjacency => 11,
        Topology::TriangleListWithAdjacency => 12,
        Topology::TriangleStripWithAdjacency => 13,
        _ => 4,
    }
}

/// How vertices make primitives.
#[derive(Clone, Copy, Debug)]
pub(super) struct Assembler {
    pub topology: Topology,
    /// The vertices of a patch.
    pub patch_points: u32,
    /// Whether a geometry shader gets the adjacent vertices.
    pub keeps_adjacency: bool,
}

impl Assembler {
    /// The points or the strips that a geometry shader's VGT_GS_OUT_PRIM_TYPE stands for.
    pub fn of_output(registers: DrawRegisters<'_>) -> Result<Self, LaunchError> {
        let topologies = [Topology::PointList, Topology::LineStrip, Topology::TriangleStrip];
        let topology = topologies.get(registers.field(reg::VGT_GS_OUT_PRIM_TYPE, reg::OUTPRIM_TYPE) as usize);
        match topology.filter(|_| !registers.has(reg::VGT_GS_OUT_PRIM_TYPE, reg::UNIQUE_TYPE_PER_STREAM)) {
            Some(&topology) => Ok(Self { topology, patch_points: 0, keeps_adjacency: false }),
            None => Err(LaunchError::Unsupported("rectangles, and a type of primitive for each stream")),
        }
    }

    /// How many vertices each primitive has.
    pub fn corners(self) -> usize {
        let counts = self.topology.vertices();
        counts.map_or(self.patch_points as usize, |counts| counts[usize::from(!self.keeps_adjacency)].into())
    }

    /// The whole primitives of an unbroken run of vertices.
    pub fn primitives(self, run: Range<u32>) -> impl Iterator<Item = Places> {
        let size = self.topology.vertices().map_or(self.patch_points, |[all, _]| all.into());
        let step = match self.topology {
            Topology::LineStrip | Topology::TriangleStrip | Topology::TriangleFan => 1,
            Topology::LineStripWithAdjacency => 1,
            Topology::TriangleStripWithAdjacency => 2,
            _ => size,
        };
        let count = (run.end - run.start).checked_sub(size).map_or(0, |rest| rest / step + 1);
        (0..count).map(move |number| {
            let (first, is_odd) = (number * step, number % 2 == 1);
            let mut places: Places = match self.topology {
                Topology::TriangleStrip if is_odd => smallvec![first, first + 2, first + 1],
                Topology::TriangleFan => smallvec![first + 1, first + 2, 0],
                Topology::TriangleStripWithAdjacency => {
                    // The neighbours in the strip, or at its ends the vertices that stand in for them.
                    let before = if number == 0 { 1 } else { first - 2 };
                    let after = first + if number + 1 == count { 5 } else { 6 };
                    match is_odd {
                        false => smallvec![first, before, first + 2, after, first + 4, first + 3],
                        true => smallvec![first, first + 3, first + 4, after, first + 2, before],
                    }
                }
                _ => (first..first + size).collect(),
            };
            match self.topology.vertices() {
                Some([4, _]) if !self.keeps_adjacency => places = smallvec![places[1], places[2]],
                Some([6, _]) if !self.keeps_adjacency => places = smallvec![places[0], places[2], places[4]],
                _ => {}
            }
            places.iter_mut().for_each(|place| *place += run.start);
            places
        })
    }
}

/// The indices of one instance.
pub(super) struct Indices {
    count: u32,
    /// Those that lie in the index buffer, if there is one. The rest are 0.
    fetched: Option<Vec<u32>>,
    /// The index that ends a strip or a fan.
    restart: Option<u32>,
}

impl Indices {
    pub fn fetch(
        count: u32,
        buffer: Option<IndexBuffer>,
        registers: DrawRegisters<'_>,
        memory: &Memory,
    ) -> Result<Self, LaunchError> {
        let Some(IndexBuffer { address, limit, index_type }) = buffer else {
            return Ok(Self { count, fetched: None, restart: None });
        };
        let size = match index_type {
            IndexBuffer::TYPE_16 => 2,
            IndexBuffer::TYPE_32 => 4,
            IndexBuffer::TYPE_8 if registers.is_at_least(Generation::Gfx8) => 1,
            _ => return Err(LaunchError::GraphicsState("the chip has no such type of index")),
        };
        let len = count.min(limit) as usize * size;
        let bytes = if len == 0 { Some(&[][..]) } else { memory.bytes(address_in(address), len) };
        let bytes = bytes.ok_or(LaunchError::GraphicsState("the indices are not mapped"))?;
        let fetched = bytes.chunks(size).map(|index| index.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
        // Before gfx8, a short index never equals a register of all ones.
        let matches_all_bits = !registers.is_at_least(Generation::Gfx8)
            || registers.has(reg::VGT_MULTI_PRIM_IB_RESET_EN, reg::MATCH_ALL_BITS);
        let compared = if matches_all_bits { u32::MAX } else { u32::MAX >> (32 - 8 * size) };
        let restart = registers.get(reg::VGT_MULTI_PRIM_IB_RESET_INDX) & compared;
        let restarts = registers.has(reg::VGT_MULTI_PRIM_IB_RESET_EN, reg::RESET_EN);
        Ok(Self { count, fetched: Some(fetched.collect()), restart: restarts.then_some(restart) })
    }

    pub fn at(&self, place: u32) -> u32 {
        self.fetched.as_ref().map_or(place, |fetched| fetched.get(place as usize).copied().unwrap_or(0))
    }

    /// The places between the restarts.
    pub fn runs(&self) -> impl Iterator<Item = Range<u32>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let mut rest = start..self.count;
            let restart = self.restart.and_then(|restart| rest.find(|&place| self.at(place) == restart));
            let run = start..restart.unwrap_or(self.count);
            start = run.end.saturating_add(1);
            (run.start < self.count).then_some(run)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Topology::*;

    /// Each primitive as its digits.
    fn assemble(topology: Topology, keeps_adjacency: bool, run: Range<u32>) -> String {
        let primitives = Assembler { topology, patch_points: 4, keeps_adjacency }.primitives(run);
        let digits = |places: Places| places.iter().map(|place| format!("{place:x}")).collect::<String>();
        primitives.map(digits).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_topology_joins_its_vertices_as_vulkan_says() {
        let cases = [
            (PointList, 3, "0 1 2"),
            (LineList, 5, "01 23"),
            (LineStrip, 4, "01 12 23"),
            (TriangleList, 8, "012 345"),
            (TriangleStrip, 5, "012 132 234"),
            (TriangleFan, 5, "120 230 340"),
            (LineListWithAdjacency, 9, "0123 4567"),
            (LineStripWithAdjacency, 5, "0123 1234"),
            (TriangleListWithAdjacency, 13, "012345 6789ab"),
            (TriangleStripWithAdjacency, 7, "012543"),
            (TriangleStripWithAdjacency, 8, "012643 256740"),
            (TriangleStripWithAdjacency, 10, "012643 256840 426987"),
            (PatchList, 9, "0123 4567"),
            (TriangleStrip, 2, ""),
        ];
        for (topology, count, expected) in cases {
            assert_eq!(assemble(topology, true, 0..count), expected, "{topology:?}");
        }
    }

    #[test]
    fn adjacent_vertices_are_dropped_without_a_geometry_shader() {
        assert_eq!(assemble(LineStripWithAdjacency, false, 0..5), "12 23");
        assert_eq!(assemble(TriangleStripWithAdjacency, false, 0..10), "024 264 468");
    }

    #[test]
    fn a_restart_begins_a_new_fan() {
        let indices = Indices { count: 11, fetched: Some(vec![9, 1, 1, 1, 9, 9, 1, 1, 1, 1, 9]), restart: Some(9) };
        let fans: Vec<_> = indices.runs().map(|run| assemble(TriangleFan, false, run)).collect();
        assert_eq!(fans, ["", "231", "", "786 896"]);
    }
}
