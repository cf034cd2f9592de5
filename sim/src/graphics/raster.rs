//! Turns a clipped point, line or triangle into 2×2 quads of pixels, by Vulkan's rules: vertices snap to 1/256 of a
//! pixel, and a sample on an edge belongs to the shape below it or to its right.
//!
//! A point is a square. A line is a parallelogram, as wide along its minor axis as the line is.

use super::clip::Corner;
use crate::state::Multisampling;
use crate::wave::lanes;
use smallvec::SmallVec;
use std::ops::Range;

pub(super) const SUBPIXELS: i64 = 256;
/// Where a pixel's centre lies within it.
pub(super) const CENTER: [i64; 2] = [SUBPIXELS / 2; 2];

/// A place on the screen, in subpixels.
type Point = [i64; 2];

/// Where a sample lies within its pixel.
pub(super) fn sample_offset(multisampling: &Multisampling, sample: usize) -> Point {
    multisampling.offsets[sample].map(|sixteenths| SUBPIXELS / 2 + i64::from(sixteenths) * SUBPIXELS / 16)
}

/// Where x, y and z land after the division by w, and what may be drawn there.
pub(super) struct Viewport {
    pub scale: [f64; 3],
    pub offset: [f64; 3],
    /// The least and the greatest depth.
    pub depth_range: [f32; 2],
    /// The columns and the rows that all scissors leave.
    pub scissor: [Range<u32>; 2],
}

impl Viewport {
    fn snap(&self, Corner { position, .. }: Corner) -> Point {
        [0, 1].map(|axis| subpixels(position[axis] / position[3] * self.scale[axis] + self.offset[axis]))
    }

    /// All that is linear on the screen. `primitive_w` holds the w of the unclipped primitive's vertices.
    fn values(&self, Corner { position: [_, _, z, w], weights: [_, i, j] }: Corner, primitive_w: [f32; 3]) -> Values {
        let z = z * self.scale[2] + w * self.offset[2];
        [i, j, 1.0, i * f64::from(primitive_w[1]), j * f64::from(primitive_w[2]), z].map(|value| value / w)
    }
}

fn subpixels(pixels: f64) -> i64 {
    (pixels * SUBPIXELS as f64).round_ties_even().clamp(-1e9, 1e9) as i64
}

/// Half the sizes of points and lines, in pixels.
pub(super) struct Sizes {
    /// Down and across, for a vertex without a size.
    pub point_radii: [f64; 2],
    /// The least and the greatest for a vertex with one.
    pub point_radius_range: [f64; 2],
    pub line_radius: f64,
}

impl Sizes {
    /// Half the width and half the height of a point.
    pub fn of_point(&self, size: Option<f32>) -> [f64; 2] {
        let ([least, greatest], [down, across]) = (self.point_radius_range, self.point_radii);
        size.map_or([across, down], |size| [(f64::from(size) / 2.0).max(least).min(greatest); 2])
    }
}

/// What is interpolated at one place, whether the shape covers it or not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fragment {
    /// The weights of the primitive's second and third vertex, corrected for perspective.
    pub perspective: [f32; 2],
    /// The same weights in the plane of the screen.
    pub linear: [f32; 2],
    pub depth: f32,
    /// The clip-space w.
    pub w: f32,
}

/// Top left, top right, bottom left and bottom right pixel of a 2×2 block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quad {
    /// The top left pixel.
    pub origin: [u32; 2],
    /// For each pixel, a bit for each sample that the shape covers.
    pub covered: [u16; 4],
}

impl Quad {
    pub fn pixel(&self, index: usize) -> [u32; 2] {
        [self.origin[0] + index as u32 % 2, self.origin[1] + index as u32 / 2]
    }
}

/// I/w, J/w, 1/w, linear I and J, and depth.
type Values = [f64; 6];

/// Interpolates between the values at three points.
#[derive(Clone)]
pub(super) struct Plane {
    points: [Point; 3],
    /// Twice the area between them; positive if they run clockwise on the screen.
    area: i64,
    values: [Values; 3],
    pub is_front_facing: bool,
}

impl Plane {
    fn new(points: [Point; 3], values: [Values; 3]) -> Self {
        Self { points, area: edge([points[0], points[1]], points[2]), values, is_front_facing: true }
    }

    /// What lies at `offset` within a pixel.
    pub fn fragment(&self, pixel: [u32; 2], offset: Point) -> Fragment {
        let ([first, second, third], point) = (self.points, within(pixel, offset));
        let [second, third] = [[third, first], [first, second]].map(|side| edge(side, point) as f64 / self.area as f64);
        let [a, b, c] = &self.values;
        let [i, j, inverse_w, linear_i, linear_j, depth] =
            std::array::from_fn(|at| a[at] + (b[at] - a[at]) * second + (c[at] - a[at]) * third);
        let w = 1.0 / inverse_w;
        Fragment {
            perspective: [(i * w) as f32, (j * w) as f32],
            linear: [linear_i as f32, linear_j as f32],
            depth: depth as f32,
            w: w as f32,
        }
    }
}

/// A triangle or a parallelogram on the screen.
pub(super) struct Shape {
    pub plane: Plane,
    /// Its corners, clockwise.
    outline: SmallVec<[Point; 4]>,
    scissor: [Range<u32>; 2],
}

impl Shape {
    pub fn triangle(corners: [Corner; 3], primitive_w: [f32; 3], viewport: &Viewport) -> Self {
        let points = corners.map(|corner| viewport.snap(corner));
        let plane = Plane::new(points, corners.map(|corner| viewport.values(corner, primitive_w)));
        Self::new(Plane { is_front_facing: plane.area < 0, ..plane }, &points, viewport)
    }

    pub fn line(ends: [Corner; 2], primitive_w: [f32; 3], radius: f64, viewport: &Viewport) -> Self {
        let [from, to] = ends.map(|end| viewport.snap(end));
        let [at_from, at_to] = ends.map(|end| viewport.values(end, primitive_w));
        let minor_axis = usize::from((to[0] - from[0]).abs() >= (to[1] - from[1]).abs());
        let moved = |mut point: Point, side: i64| {
            point[minor_axis] += side * subpixels(radius);
            point
        };
        let outline = [moved(from, -1), moved(to, -1), moved(to, 1), moved(from, 1)];
        Self::new(Plane::new([outline[0], outline[1], outline[3]], [at_from, at_to, at_from]), &outline, viewport)
    }

    /// Within a point, I runs to the right and J downwards.
    pub fn point(center: Corner, radii: [f64; 2], viewport: &Viewport) -> Self {
        let ([x, y], [across, down]) = (viewport.snap(center), radii.map(subpixels));
        let outline = [[x - across, y - down], [x + across, y - down], [x + across, y + down], [x - across, y + down]];
        let weights = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let values =
            weights.map(|weights| viewport.values(Corner { weights, ..center }, [center.position[3] as f32; 3]));
        Self::new(Plane::new([outline[0], outline[1], outline[3]], values), &outline, viewport)
    }

    fn new(plane: Plane, outline: &[Point], viewport: &Viewport) -> Self {
        let mut outline = SmallVec::from_slice(outline);
        if plane.area < 0 {
            outline.reverse();
        }
        Self { plane, outline, scissor: viewport.scissor.clone() }
    }

    /// The x and the y of the quads around it.
    fn bounds(&self) -> [impl Iterator<Item = u32> + Clone; 2] {
        [0, 1].map(|axis| {
            let Range { start, end } = self.scissor[axis];
            let pixels =
                self.outline.iter().map(|point| (point[axis] / SUBPIXELS).max(start.into()).min(end.into()) as u32);
            (pixels.clone().fold(u32::MAX, u32::min) & !1..=pixels.fold(0, u32::max)).step_by(2)
        })
    }

    /// How many quads [`Self::for_each_quad`] looks at.
    pub fn quads_tested(&self) -> u64 {
        if self.plane.area == 0 { 0 } else { self.bounds().map(|quads| quads.count() as u64).iter().product() }
    }

    /// Calls `visit` with each quad in which it covers one of the samples in `sample_mask`, row by row.
    pub fn for_each_quad<E>(
        &self,
        multisampling: &Multisampling,
        sample_mask: u16,
        mut visit: impl FnMut(Quad) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.plane.area == 0 {
            return Ok(());
        }
        let sides = self.outline.iter().zip(self.outline.iter().cycle().skip(1));
        let sides: SmallVec<[_; 4]> =
            sides.map(|(&from, &to)| ([from, to], i64::from(!is_top_or_left(from, to)))).collect();
        let samples = u64::from(multisampling.all_samples() & sample_mask);
        let coverage = |pixel: [u32; 2]| {
            let covers = |&sample: &usize| {
                let point = within(pixel, sample_offset(multisampling, sample));
                sides.iter().all(|&(side, least)| edge(side, point) >= least)
            };
            let is_shown = (0..2).all(|axis| self.scissor[axis].contains(&pixel[axis]));
            lanes(if is_shown { samples } else { 0 }).filter(covers).fold(0, |mask, sample| mask | 1 << sample)
        };
        let [columns, rows] = self.bounds();
        for origin in rows.flat_map(|y| columns.clone().map(move |x| [x, y])) {
            let covered = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[x, y]| coverage([origin[0] + x, origin[1] + y]));
            if covered != [0; 4] {
                visit(Quad { origin, covered })?;
            }
        }
        Ok(())
    }
}

fn within(pixel: [u32; 2], offset: Point) -> Point {
    [0, 1].map(|axis| i64::from(pixel[axis]) * SUBPIXELS + offset[axis])
}

/// Whether a side of a clockwise shape is a top or a left one.
fn is_top_or_left(from: Point, to: Point) -> bool {
    to[1] < from[1] || (to[1] == from[1] && to[0] > from[0])
}

/// Positive if `point` lies to the right of the way from `from` to `to`, with y pointing down.
fn edge([from, to]: [Point; 2], point: Point) -> i64 {
    (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It has 4×4 pixels.
    const VIEWPORT: Viewport =
        Viewport { scale: [2.0; 3], offset: [2.0; 3], depth_range: [0.0, 1.0], scissor: [0..4, 0..4] };

    /// The vertex with this `index`, at x and y in pixels.
    fn corner(index: usize, [x, y]: [f64; 2], w: f64) -> Corner {
        let weights = [0, 1, 2].map(|other| f64::from(other == index));
        Corner { position: [(x / 2.0 - 1.0) * w, (y / 2.0 - 1.0) * w, 0.0, w], weights }
    }

    fn triangle(corners: [[f64; 2]; 3], w: [f32; 3]) -> Shape {
        Shape::triangle([0, 1, 2].map(|at| corner(at, corners[at], w[at].into())), w, &VIEWPORT)
    }

    /// Each row of pixels, with a digit for the samples that each has covered.
    fn picture(shape: &Shape, multisampling: Multisampling) -> String {
        let mut rows = [[0; 4]; 4];
        let paint = |quad: Quad| {
            for (index, covered) in quad.covered.into_iter().enumerate() {
                let [x, y] = quad.pixel(index);
                rows[y as usize][x as usize] = covered;
            }
            Ok::<_, ()>(())
        };
        shape.for_each_quad(&multisampling, u16::MAX, paint).unwrap();
        rows.map(|row| row.map(|covered| format!("{covered:x}")).concat()).join(" ")
    }

    #[test]
    fn top_and_left_edges_are_drawn_in_either_winding() {
        let (a, b, c, d) = ([0.5, 0.5], [2.5, 0.5], [0.5, 2.5], [2.5, 2.5]);
        let covered = |corners| picture(&triangle(corners, [1.0; 3]), Multisampling::default());
        assert_eq!([[a, b, c], [a, c, b]].map(covered), ["1100 1000 0000 0000"; 2]);
        assert_eq!(covered([b, d, c]), "0000 0100 0000 0000");
    }

    #[test]
    fn weights_are_corrected_for_perspective() {
        let plane = triangle([[0.5, 0.5], [0.5, 2.5], [2.5, 0.5]], [1.0, 3.0, 1.0]).plane;
        assert!(plane.is_front_facing);
        let Fragment { perspective, linear, w, .. } = plane.fragment([0, 1], CENTER);
        assert_eq!((perspective, linear, w), ([0.25, 0.0], [0.5, 0.0], 1.5));
    }

    #[test]
    fn each_of_four_samples_is_covered_where_it_lies() {
        // The samples' x are 3/8, 7/8, 1/8 and 5/8, and their y 1/8, 3/8, 5/8 and 7/8.
        let corner_of_screen = triangle([[1.5, 2.5], [-30.0, 2.5], [1.5, -30.0]], [1.0; 3]);
        assert_eq!(picture(&corner_of_screen, Multisampling::four_samples()), "f500 f500 3100 0000");
    }

    #[test]
    fn a_line_covers_one_pixel_in_each_step_along_its_major_axis() {
        let line = |from, to| Shape::line([corner(0, from, 1.0), corner(1, to, 1.0)], [1.0; 3], 0.5, &VIEWPORT);
        let covered = |from, to| picture(&line(from, to), Multisampling::default());
        assert_eq!(covered([3.0, 1.5], [0.0, 1.5]), "0000 1110 0000 0000");
        assert_eq!(covered([0.0, 0.0], [2.0, 4.0]), "1000 1000 0100 0100");
        assert_eq!(line([0.0, 1.5], [4.0, 1.5]).plane.fragment([1, 1], CENTER).perspective, [0.375, 0.0]);
    }

    #[test]
    fn a_point_is_a_square_in_which_the_weights_run_from_0_to_1() {
        let point = Shape::point(corner(0, [2.0, 1.0], 2.0), [1.0; 2], &VIEWPORT);
        assert_eq!(picture(&point, Multisampling::default()), "0110 0110 0000 0000");
        let Fragment { perspective, linear, w, .. } = point.plane.fragment([2, 0], CENTER);
        assert_eq!((perspective, linear, w), ([0.75, 0.25], [0.75, 0.25], 2.0));
    }
}
