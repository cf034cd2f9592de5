//! Turns a clipped triangle into 2×2 quads of pixels, by Vulkan's rules: vertices snap to 1/256 of a pixel, and a
//! centre on an edge belongs to the triangle below it or to its right.

use super::clip::Corner;
use std::ops::Range;

const SUBPIXELS: i64 = 256;

/// Where x, y and z land after the division by w, and what may be drawn there.
pub(crate) struct Viewport {
    pub scale: [f64; 3],
    pub offset: [f64; 3],
    /// The least and the greatest depth.
    pub depth_range: [f32; 2],
    /// The columns and the rows that all scissors leave.
    pub scissor: [Range<u32>; 2],
}

/// What is interpolated at one pixel's centre, whether the triangle covers it or not.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fragment {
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
pub(crate) struct Quad {
    /// The top left pixel.
    pub origin: [u32; 2],
    /// A bit for each pixel that the triangle covers.
    pub covered: u8,
    pub front_facing: bool,
    pub fragments: [Fragment; 4],
}

impl Quad {
    pub fn pixel(&self, index: usize) -> [u32; 2] {
        [self.origin[0] + index as u32 % 2, self.origin[1] + index as u32 / 2]
    }
}

/// A triangle on the screen.
pub(crate) struct Triangle {
    /// In subpixels.
    points: [[i64; 2]; 3],
    /// Twice the area; positive if the corners run clockwise on the screen.
    area: i64,
    scissor: [Range<u32>; 2],
    /// At each corner, all that is linear on the screen: I/w, J/w, 1/w, linear I and J, and depth.
    values: [[f64; 6]; 3],
}

impl Triangle {
    /// `primitive_w` holds the w of the unclipped triangle's vertices.
    pub fn new(corners: [Corner; 3], primitive_w: [f32; 3], viewport: &Viewport) -> Self {
        let points = corners.map(|Corner { position, .. }| {
            let snap = |axis: usize| {
                (position[axis] / position[3] * viewport.scale[axis] + viewport.offset[axis]) * SUBPIXELS as f64
            };
            [0, 1].map(|axis| snap(axis).round_ties_even().clamp(-1e9, 1e9) as i64)
        });
        let values = corners.map(|Corner { position: [_, _, z, w], weights: [_, i, j] }| {
            let z = z * viewport.scale[2] + w * viewport.offset[2];
            [i, j, 1.0, i * f64::from(primitive_w[1]), j * f64::from(primitive_w[2]), z].map(|value| value / w)
        });
        Self { points, area: edge(points[0], points[1], points[2]), scissor: viewport.scissor.clone(), values }
    }

    /// The x and the y of the quads around it.
    fn bounds(&self) -> [impl Iterator<Item = u32> + Clone; 2] {
        [0, 1].map(|axis| {
            let Range { start, end } = self.scissor[axis];
            let [a, b, c] = self.points.map(|point| (point[axis] / SUBPIXELS).max(start.into()).min(end.into()));
            (a.min(b).min(c) as u32 & !1..=a.max(b).max(c) as u32).step_by(2)
        })
    }

    /// How many quads [`Self::for_each_quad`] looks at.
    pub fn quads_tested(&self) -> u64 {
        if self.area == 0 { 0 } else { self.bounds().map(|quads| quads.count() as u64).iter().product() }
    }

    /// Calls `visit` with each quad that has a covered pixel, row by row.
    pub fn for_each_quad<E>(&self, mut visit: impl FnMut(Quad) -> Result<(), E>) -> Result<(), E> {
        if self.area == 0 {
            return Ok(());
        }
        let [columns, rows] = self.bounds();
        let least = [0, 1, 2].map(|corner| i64::from(!self.owns_edge_opposite(corner)));
        for origin in rows.flat_map(|y| columns.clone().map(move |x| [x, y])) {
            let pixels = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[x, y]| [origin[0] + x, origin[1] + y]);
            let weights = pixels.map(|pixel| self.weights(pixel));
            let covers = |index: usize| {
                (0..3).all(|corner| weights[index][corner] >= least[corner])
                    && (0..2).all(|axis| self.scissor[axis].contains(&pixels[index][axis]))
            };
            let covered = (0..4).fold(0, |mask, index| mask | u8::from(covers(index)) << index);
            if covered != 0 {
                let fragments = weights.map(|weights| self.fragment(weights));
                visit(Quad { origin, covered, front_facing: self.area < 0, fragments })?;
            }
        }
        Ok(())
    }

    fn edge_opposite(&self, corner: usize) -> [[i64; 2]; 2] {
        let (from, to) = (self.points[(corner + 1) % 3], self.points[(corner + 2) % 3]);
        if self.area > 0 { [from, to] } else { [to, from] }
    }

    /// Whether the edge is a top or a left one.
    fn owns_edge_opposite(&self, corner: usize) -> bool {
        let [from, to] = self.edge_opposite(corner);
        to[1] < from[1] || (to[1] == from[1] && to[0] > from[0])
    }

    /// Each corner's share of a pixel's centre. They add up to the magnitude of `area`.
    fn weights(&self, pixel: [u32; 2]) -> [i64; 3] {
        let centre = pixel.map(|coordinate| i64::from(coordinate) * SUBPIXELS + SUBPIXELS / 2);
        [0, 1, 2].map(|corner| {
            let [from, to] = self.edge_opposite(corner);
            edge(from, to, centre)
        })
    }

    fn fragment(&self, weights: [i64; 3]) -> Fragment {
        let [_, second, third] = weights.map(|weight| weight as f64 / self.area.abs() as f64);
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

/// Positive if `point` lies to the right of the way from `from` to `to`, with y pointing down.
fn edge(from: [i64; 2], to: [i64; 2], point: [i64; 2]) -> i64 {
    (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws into 4×4 pixels; the corners are given in pixels, with their w.
    fn quads(corners: [[f64; 3]; 3]) -> Vec<Quad> {
        let corner = |index: usize| {
            let [x, y, w] = corners[index];
            let weights = [0, 1, 2].map(|other| f64::from(other == index));
            Corner { position: [(x / 2.0 - 1.0) * w, (y / 2.0 - 1.0) * w, 0.0, w], weights }
        };
        let mut quads = Vec::new();
        let viewport = Viewport { scale: [2.0; 3], offset: [2.0; 3], depth_range: [0.0, 1.0], scissor: [0..4, 0..4] };
        let triangle = Triangle::new([0, 1, 2].map(corner), corners.map(|[_, _, w]| w as f32), &viewport);
        let keep = |quad| {
            quads.push(quad);
            Ok::<_, ()>(())
        };
        triangle.for_each_quad(keep).unwrap();
        quads
    }

    fn covered(corners: [[f64; 2]; 3]) -> Vec<[u32; 2]> {
        let pixels = |quad: Quad| (0..4).filter(move |at| quad.covered >> at & 1 != 0).map(move |at| quad.pixel(at));
        quads(corners.map(|[x, y]| [x, y, 1.0])).into_iter().flat_map(pixels).collect()
    }

    #[test]
    fn top_and_left_edges_are_drawn_in_either_winding() {
        let (a, b, c, d) = ([0.5, 0.5], [2.5, 0.5], [0.5, 2.5], [2.5, 2.5]);
        for triangle in [[a, b, c], [a, c, b]] {
            assert_eq!(covered(triangle), [[0, 0], [1, 0], [0, 1]]);
        }
        assert_eq!(covered([b, d, c]), [[1, 1]]);
    }

    #[test]
    fn weights_are_corrected_for_perspective() {
        let quad = quads([[0.5, 0.5, 1.0], [0.5, 2.5, 3.0], [2.5, 0.5, 1.0]])[0];
        assert!(quad.front_facing);
        let Fragment { perspective, linear, w, .. } = quad.fragments[2];
        assert_eq!((perspective, linear, w), ([0.25, 0.0], [0.5, 0.0], 1.5));
    }
}
