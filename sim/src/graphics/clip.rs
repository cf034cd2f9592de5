//! Cuts a point, a line or a triangle down to the part that may be drawn.

/// How far beyond the viewport, in viewports, a vertex may lie uncut. It keeps edge equations within 64 bits.
const GUARD_BAND: f64 = 64.0;
/// Keeps the divisor of the projection away from 0.
const LEAST_W: f64 = 1e-30;

/// What the primitive assembler reads of a vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ClipVertex {
    pub position: [f32; 4],
    pub distances: [f32; 8],
}

/// A corner of what is left of a primitive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Corner {
    pub position: [f64; 4],
    /// How much of each of the primitive's vertices it is made of.
    pub weights: [f64; 3],
}

/// The point, the line or the convex polygon that is left of a primitive; empty if nothing is.
///
/// `clipping` and `culling` have a bit for each distance that does so.
pub(crate) fn clip(vertices: &[&ClipVertex], clipping: u8, culling: u8) -> Vec<Corner> {
    let chosen = |mask: u8| (0..8).filter(move |plane| mask >> plane & 1 != 0);
    let is_culled = chosen(clipping | culling).any(|plane| vertices.iter().all(|vertex| vertex.distances[plane] < 0.0));
    if is_culled || vertices.iter().flat_map(|vertex| vertex.position).any(|coordinate| !coordinate.is_finite()) {
        return Vec::new();
    }
    let corner = |vertex: usize| Corner {
        position: vertices[vertex].position.map(f64::from),
        weights: [0, 1, 2].map(|other| f64::from(other == vertex)),
    };
    let mut polygon = (0..vertices.len()).map(corner).collect::<Vec<_>>();
    cut(&mut polygon, |corner| corner.position[2]);
    cut(&mut polygon, |corner| corner.position[3] - corner.position[2]);
    for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
        cut(&mut polygon, |corner| GUARD_BAND * corner.position[3] + sign * corner.position[axis]);
    }
    for plane in chosen(clipping) {
        let distance = |vertex: usize| f64::from(vertices[vertex].distances[plane].clamp(f32::MIN, f32::MAX));
        cut(&mut polygon, |corner| (0..vertices.len()).map(|vertex| corner.weights[vertex] * distance(vertex)).sum());
    }
    polygon.retain(|corner| corner.position[3] >= LEAST_W);
    polygon
}

/// Keeps the part of `polygon` where `distance` is not negative.
fn cut(polygon: &mut Vec<Corner>, distance: impl Fn(&Corner) -> f64) {
    let is_inside = |corner: &Corner| distance(corner) >= 0.0;
    if polygon.iter().all(is_inside) {
        return;
    }
    let mut kept = Vec::new();
    for (side, (from, to)) in polygon.iter().zip(polygon.iter().cycle().skip(1)).enumerate() {
        if is_inside(from) {
            kept.push(*from);
        }
        // A line is not closed by a second side.
        if is_inside(from) != is_inside(to) && (polygon.len() > 2 || side == 0) {
            // Always from the inside out, so that two triangles cut their shared edge at the very same point.
            let (inside, outside) = if is_inside(from) { (from, to) } else { (to, from) };
            let part = distance(inside) / (distance(inside) - distance(outside));
            let mix = |near: f64, far: f64| near + (far - near) * part;
            kept.push(Corner {
                position: std::array::from_fn(|at| mix(inside.position[at], outside.position[at])),
                weights: std::array::from_fn(|at| mix(inside.weights[at], outside.weights[at])),
            });
        }
    }
    *polygon = kept;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vertex(position: [f32; 4], distance: f32) -> ClipVertex {
        ClipVertex { position, distances: [distance; 8] }
    }

    #[test]
    fn the_near_plane_cuts_off_a_corner() {
        let triangle = [[0.0, 0.0, -1.0, 1.0], [1.0, 0.0, 1.0, 1.0], [0.0, 1.0, 1.0, 1.0]].map(|at| vertex(at, 0.0));
        let weights: Vec<_> = clip(&triangle.each_ref(), 0, 0).iter().map(|corner| corner.weights).collect();
        assert_eq!(weights, [[0.5, 0.5, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.5, 0.0, 0.5]]);
    }

    #[test]
    fn a_line_keeps_its_direction_and_a_point_is_kept_or_dropped() {
        let (inside, outside) = (vertex([0.0, 0.0, 0.0, 1.0], 1.0), vertex([1.0, 0.0, 0.0, 1.0], -3.0));
        let weights = |vertices: &[_]| clip(vertices, 1, 0).iter().map(|corner| corner.weights[1]).collect::<Vec<_>>();
        assert_eq!([weights(&[&inside, &outside]), weights(&[&outside, &inside])], [[0.0, 0.25], [0.75, 1.0]]);
        assert_eq!([weights(&[&inside]).len(), weights(&[&outside]).len()], [1, 0]);
    }

    #[test]
    fn a_cull_distance_takes_all_or_nothing() {
        let corners = |distances: [f32; 3], clipping, culling| {
            clip(&distances.map(|distance| vertex([0.0, 0.0, 0.0, 1.0], distance)).each_ref(), clipping, culling).len()
        };
        assert_eq!(corners([-1.0, 1.0, 1.0], 0, 1), 3);
        assert_eq!(corners([-1.0, 1.0, 1.0], 1, 0), 4);
        assert_eq!(corners([-1.0, -1.0, -1.0], 0, 1), 0);
        assert_eq!(corners([-1.0, -1.0, -1.0], 0, 0), 3);
    }
}
