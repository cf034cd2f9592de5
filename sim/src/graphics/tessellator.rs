//! The tessellator: cuts a patch's domain into points, lines or triangles, by Vulkan's rules.
//!
//! Coordinates have 16 fraction bits, as on the hardware, so that `1 - x` is exact and two patches cut a shared edge at
//! the same places. Vulkan leaves open how points are joined and where short segments lie, and a chip may differ there.

use crate::fault::LaunchError;
use crate::registers::draw::{self as reg, DrawRegisters};

/// 1, in a coordinate's unit.
const ONE: u32 = 1 << 16;
const MAX_LEVEL: f32 = 64.0;
/// What an inner level of 1 counts as when another level is higher.
const JUST_ABOVE_ONE: f32 = 1.0 + 1.0 / ONE as f32;

/// u and v.
pub(super) type Point = [u32; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Isolines,
    Triangles,
    Quads,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spacing {
    Equal,
    FractionalOdd,
    FractionalEven,
}

/// What is made. Clockwise is as seen with u to the right and v downwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Output {
    Points,
    Lines,
    Clockwise,
    CounterClockwise,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Tessellator {
    domain: Domain,
    spacing: Spacing,
    output: Output,
    max_level: f32,
}

/// A tessellated patch.
#[derive(Debug, Default)]
pub(super) struct Mesh {
    pub points: Vec<Point>,
    /// The places among `points` of each primitive's vertices, one primitive after another.
    pub corners: Vec<usize>,
}

/// The places among a mesh's points of those along one side of a ring, clockwise.
type Side = Vec<usize>;

pub(super) fn coordinate_bits(coordinate: u32) -> u32 {
    (coordinate as f32 / ONE as f32).to_bits()
}

impl Tessellator {
    pub fn decode(registers: DrawRegisters<'_>) -> Result<Self, LaunchError> {
        let field = |field| registers.field(reg::VGT_TF_PARAM, field) as usize;
        let domain = [Domain::Isolines, Domain::Triangles, Domain::Quads].get(field(reg::TF_TYPE));
        let output =
            [Output::Points, Output::Lines, Output::Clockwise, Output::CounterClockwise].get(field(reg::TF_TOPOLOGY));
        let spacing = match field(reg::TF_PARTITIONING) {
            0 => Spacing::Equal,
            2 => Spacing::FractionalOdd,
            3 => Spacing::FractionalEven,
            _ => return Err(LaunchError::Unsupported("this partitioning of patches")),
        };
        let max_level = f32::from_bits(registers.get(reg::VGT_HOS_MAX_TESS_LEVEL));
        match domain.zip(output) {
            _ if !(2.0..=MAX_LEVEL).contains(&max_level) => {
                Err(LaunchError::GraphicsState("VGT_HOS_MAX_TESS_LEVEL is not within 2 to 64"))
            }
            Some((&domain, &output))
                if output == Output::Points || (output == Output::Lines) == (domain == Domain::Isolines) =>
            {
                Ok(Self { domain, spacing, output, max_level })
            }
            _ => Err(LaunchError::GraphicsState("the topology in VGT_TF_PARAM does not suit its domain")),
        }
    }

    /// How many factors a patch has: the outer ones, and then the inner ones.
    pub fn factor_count(self) -> usize {
        match self.domain {
            Domain::Isolines => 2,
            Domain::Triangles => 4,
            Domain::Quads => 6,
        }
    }

    /// How many vertices each primitive has.
    pub fn corners(self) -> usize {
        match self.output {
            Output::Points => 1,
            Output::Lines => 2,
            _ => 3,
        }
    }

    pub fn tessellate(self, factors: &[f32]) -> Mesh {
        let (outer, inner) = factors.split_at(factors.len() / 2 + 1);
        let mut mesh = Mesh::default();
        if !outer.iter().all(|&level| level > 0.0) {
            return mesh;
        }
        let is_uncut = factors.iter().all(|&level| self.cuts(level).len() == 2);
        let outer_cuts: Vec<_> = outer.iter().map(|&level| self.cuts(level)).collect();
        let inner_cuts = |axis: usize| self.cuts(inner[axis].max(JUST_ABOVE_ONE));
        match self.domain {
            // The hardware takes the segments of a line first, and then the number of lines.
            Domain::Isolines => {
                mesh.add_lines(&outer_cuts[0], &Self { spacing: Spacing::Equal, ..self }.cuts(outer[1]))
            }
            Domain::Triangles => {
                let border = mesh.add_ring(&[[0, 0], [ONE, 0], [0, ONE]], [1, 2, 0].map(|edge| &outer_cuts[edge][..]));
                if is_uncut { mesh.fill(&border) } else { mesh.add_inner_triangles(border, &inner_cuts(0)) }
            }
            Domain::Quads => {
                let corners = [[0, 0], [ONE, 0], [ONE, ONE], [0, ONE]];
                let border = mesh.add_ring(&corners, [1, 2, 3, 0].map(|edge| &outer_cuts[edge][..]));
                if is_uncut { mesh.fill(&border) } else { mesh.add_grid(&border, &inner_cuts(0), &inner_cuts(1)) }
            }
        }
        match self.output {
            Output::Points => mesh.corners = (0..mesh.points.len()).collect(),
            Output::CounterClockwise => mesh.corners.chunks_mut(3).for_each(|triangle| triangle.swap(1, 2)),
            Output::Lines | Output::Clockwise => {}
        }
        mesh
    }

    /// Where an edge is cut, from 0 to [`ONE`]. The places are symmetrical about its middle.
    fn cuts(self, level: f32) -> Vec<u32> {
        let (least, most) = match self.spacing {
            Spacing::Equal => (1.0, self.max_level),
            Spacing::FractionalOdd => (1.0, self.max_level - 1.0),
            Spacing::FractionalEven => (2.0, self.max_level),
        };
        let level = level.max(least).min(most);
        let whole = level.ceil() as u32;
        let (segments, length) = match self.spacing {
            Spacing::Equal => (whole, f64::from(whole)),
            Spacing::FractionalOdd => (whole | 1, level.into()),
            Spacing::FractionalEven => (whole.next_multiple_of(2), level.into()),
        };
        // The two segments that make up the fraction are the last of each half.
        let shortfall = (f64::from(segments) - length) / 2.0;
        let in_first_half = |cut: u32| {
            let units = f64::from(cut) - if cut == segments / 2 && cut != 0 { shortfall } else { 0.0 };
            (units / length * f64::from(ONE)).round() as u32
        };
        let place = |cut| if 2 * cut <= segments { in_first_half(cut) } else { ONE - in_first_half(segments - cut) };
        (0..=segments).map(place).collect()
    }
}

impl Mesh {
    fn add_point(&mut self, point: Point) -> usize {
        self.points.push(point);
        self.points.len() - 1
    }

    /// There is no line at v = 1.
    fn add_lines(&mut self, along: &[u32], across: &[u32]) {
        for &v in &across[..across.len() - 1] {
            let line: Side = along.iter().map(|&u| self.add_point([u, v])).collect();
            self.corners.extend(line.windows(2).flatten());
        }
    }

    /// Adds the border of the domain, whose sides are cut at `cuts`.
    fn add_ring<const SIDES: usize>(&mut self, corners: &[Point; SIDES], cuts: [&[u32]; SIDES]) -> Vec<Side> {
        self.add_sides(cuts.map(|cuts| cuts.len() - 1), |side, step| {
            let (from, to, cut) = (corners[side], corners[(side + 1) % SIDES], cuts[side][step]);
            [0, 1].map(|axis| from[axis] / ONE * (ONE - cut) + to[axis] / ONE * cut)
        })
    }

    /// Adds a closed ring with so many segments on each side. Each side ends where the next starts.
    fn add_sides<const SIDES: usize>(
        &mut self,
        segments: [usize; SIDES],
        point: impl Fn(usize, usize) -> Point,
    ) -> Vec<Side> {
        let (first, total) = (self.points.len(), segments.iter().sum::<usize>());
        let mut sides = Vec::new();
        for (side, &count) in segments.iter().enumerate() {
            let start = self.points.len() - first;
            self.points.extend((0..count).map(|step| point(side, step)));
            sides.push((start..=start + count).map(|place| first + place % total.max(1)).collect());
        }
        if total == 0 {
            self.add_point(point(0, 0));
        }
        sides
    }

    /// Fills a ring whose sides are not cut.
    fn fill(&mut self, ring: &[Side]) {
        for side in &ring[1..ring.len() - 1] {
            self.corners.extend([ring[0][0], side[0], side[1]]);
        }
    }

    /// Adds concentric triangles. The points of each lie on the perpendiculars through the `cuts` of the border.
    fn add_inner_triangles(&mut self, mut outer: Vec<Side>, cuts: &[u32]) {
        let segments = cuts.len() - 1;
        for depth in 1..=segments / 2 {
            let inset = (2 * cuts[depth] + 1) / 3;
            let inner = self.add_sides([segments - 2 * depth; 3], |side, step| {
                let along = if step == 0 { inset } else { cuts[depth + step] - inset / 2 };
                let rest = ONE - inset - along;
                [[along, inset], [rest, along], [inset, rest]][side]
            });
            outer.iter().zip(&inner).for_each(|(outer, inner)| self.join(outer, inner));
            outer = inner;
        }
        if segments % 2 == 1 {
            self.fill(&outer);
        }
    }

    /// Adds the points where the inner cuts of a quad cross, and joins the outermost of them to the `border`.
    fn add_grid(&mut self, border: &[Side], along_u: &[u32], along_v: &[u32]) {
        let [along_u, along_v] = [along_u, along_v].map(|cuts| &cuts[1..cuts.len() - 1]);
        let rows: Vec<Side> =
            along_v.iter().map(|&v| along_u.iter().map(|&u| self.add_point([u, v])).collect()).collect();
        for pair in rows.windows(2) {
            self.join(&pair[0], &pair[1]);
        }
        let column = |at: usize| rows.iter().map(move |row| row[at]);
        let sides: [Side; 4] = [
            rows[0].clone(),
            column(along_u.len() - 1).collect(),
            rows[rows.len() - 1].iter().rev().copied().collect(),
            column(0).rev().collect(),
        ];
        border.iter().zip(&sides).for_each(|(outer, inner)| self.join(outer, inner));
    }

    /// Fills the band between two sides with clockwise triangles, each of which has one segment of either.
    fn join(&mut self, outer: &[usize], inner: &[usize]) {
        let (outer_segments, inner_segments) = (outer.len() - 1, inner.len() - 1);
        let (mut outer_done, mut inner_done) = (0, 0);
        while outer_done < outer_segments || inner_done < inner_segments {
            let edge = [inner[inner_done], outer[outer_done]];
            // The side whose next segment has its middle less far along goes first.
            let is_outer_behind = (2 * outer_done + 1) * inner_segments <= (2 * inner_done + 1) * outer_segments;
            let tip = if inner_done == inner_segments || outer_done < outer_segments && is_outer_behind {
                outer_done += 1;
                outer[outer_done]
            } else {
                inner_done += 1;
                inner[inner_done]
            };
            self.corners.extend([edge[0], edge[1], tip]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::SmallRng};
    use std::collections::BTreeSet;

    const SPACINGS: [Spacing; 3] = [Spacing::Equal, Spacing::FractionalOdd, Spacing::FractionalEven];

    fn tessellator(domain: Domain, spacing: Spacing, output: Output) -> Tessellator {
        Tessellator { domain, spacing, output, max_level: MAX_LEVEL }
    }

    /// Twice the area of each triangle; positive if it is clockwise.
    fn areas(mesh: &Mesh) -> Vec<i64> {
        let area = |corners: &[usize]| {
            let [a, b, c] = [0, 1, 2].map(|at| mesh.points[corners[at]].map(i64::from));
            (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        };
        mesh.corners.chunks(3).map(area).collect()
    }

    #[test]
    fn levels_are_clamped_and_rounded_by_the_spacing() {
        let segments = |level| SPACINGS.map(|it| tessellator(Domain::Quads, it, Output::Points).cuts(level).len() - 1);
        assert_eq!([0.2, 1.0, f32::NAN].map(segments), [[1, 1, 2]; 3]);
        assert_eq!([1.1, 3.0, 3.5, 4.1].map(segments), [[2, 3, 2], [3, 3, 4], [4, 5, 4], [5, 5, 6]]);
        assert_eq!(segments(f32::INFINITY), [64, 63, 64]);
    }

    #[test]
    fn a_fractional_level_has_two_short_segments() {
        let cuts = |spacing, level| tessellator(Domain::Quads, spacing, Output::Points).cuts(level);
        assert_eq!(cuts(Spacing::FractionalOdd, 4.0), [0, 2, 3, 5, 6, 8].map(|eighths| eighths * ONE / 8));
        assert_eq!(cuts(Spacing::FractionalEven, 3.2), [0, 5, 8, 11, 16].map(|sixteenths| sixteenths * ONE / 16));
    }

    #[test]
    fn triangles_cover_the_domain_once_and_wind_one_way() {
        let mut random = SmallRng::seed_from_u64(1);
        for round in 0..600 {
            let (domain, whole) = [(Domain::Triangles, 1), (Domain::Quads, 2)][round % 2];
            let (output, sign) = [(Output::Clockwise, 1), (Output::CounterClockwise, -1)][round / 2 % 2];
            let tessellator = tessellator(domain, SPACINGS[round % 3], output);
            let level =
                |_| [1.0, random.random_range(0.5..4.0), random.random_range(1.0..70.0)][random.random_range(0..3)];
            let factors: Vec<f32> = (0..tessellator.factor_count()).map(level).collect();
            let mesh = tessellator.tessellate(&factors);
            assert!(areas(&mesh).iter().all(|area| area * sign >= 0), "{tessellator:?} {factors:?}");
            assert_eq!(areas(&mesh).iter().sum::<i64>() * sign, whole * i64::from(ONE).pow(2), "{factors:?}");
            assert_eq!(mesh.corners.iter().collect::<BTreeSet<_>>().len(), mesh.points.len());

            let is_on_edge: [fn(&&Point) -> bool; 4] = match domain {
                Domain::Quads => [|it| it[0] == 0, |it| it[1] == 0, |it| it[0] == ONE, |it| it[1] == ONE],
                _ => [|it| it[0] == 0, |it| it[1] == 0, |it| it[0] + it[1] == ONE, |_| false],
            };
            for (edge, &level) in factors[..factors.len() / 2 + 1].iter().enumerate() {
                let along = |point: &Point| point[if edge % 2 == 0 { 1 } else { 0 }];
                let found: BTreeSet<u32> = mesh.points.iter().filter(is_on_edge[edge]).map(along).collect();
                assert!(found.is_superset(&tessellator.cuts(level).into_iter().collect()), "{factors:?}");
            }
        }
    }

    #[test]
    fn the_counts_are_vulkan_s() {
        let counts = |domain, output, factors: &[f32]| {
            let tessellator = tessellator(domain, Spacing::Equal, output);
            let mesh = tessellator.tessellate(factors);
            [mesh.points.len(), mesh.corners.len() / tessellator.corners()]
        };
        assert_eq!(counts(Domain::Triangles, Output::Clockwise, &[1.0; 4]), [3, 1]);
        assert_eq!(counts(Domain::Triangles, Output::Clockwise, &[2.0, 1.0, 1.0, 1.0]), [5, 4]);
        assert_eq!(counts(Domain::Triangles, Output::Clockwise, &[5.0; 4]), [27, 37]);
        assert_eq!(counts(Domain::Triangles, Output::Points, &[4.0; 4]), [19, 19]);
        assert_eq!(counts(Domain::Quads, Output::Clockwise, &[1.0; 6]), [4, 2]);
        assert_eq!(counts(Domain::Quads, Output::Clockwise, &[1.0, 1.0, 1.0, 1.0, 3.0, 1.0]), [6, 6]);
        assert_eq!(counts(Domain::Quads, Output::Clockwise, &[64.0; 6]), [65 * 65, 2 * 64 * 64]);
        assert_eq!(counts(Domain::Isolines, Output::Lines, &[5.0, 2.0]), [12, 10]);
        for culling in [0.0, -1.0, f32::NAN] {
            assert_eq!(counts(Domain::Quads, Output::Clockwise, &[2.0, 2.0, 2.0, culling, 2.0, 2.0]), [0, 0]);
            assert_eq!(counts(Domain::Quads, Output::Clockwise, &[1.0, 1.0, 1.0, 1.0, culling, 1.0]), [4, 2]);
        }
    }
}
