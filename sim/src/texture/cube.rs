//! The geometry of cube maps. Faces 0 to 5 are +x, -x, +y, -y, +z and -z.

/// The face that a direction points at. Ties go to z, then to y.
pub(crate) fn face_of([x, y, z]: [f32; 3]) -> u32 {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        4 + u32::from(z < 0.0)
    } else if y.abs() >= x.abs() {
        2 + u32::from(y < 0.0)
    } else {
        u32::from(x < 0.0)
    }
}

/// A direction in the frame of `face`: along its s and t, and outwards.
pub(crate) fn onto_face(face: u32, [x, y, z]: [f32; 3]) -> [f32; 3] {
    [[-z, -y, x], [z, -y, -x], [x, z, y], [x, -z, -y], [x, -y, z], [-x, -y, -z]][face as usize]
}

/// The opposite of [`onto_face`].
fn off_face(face: u32, [s, t, out]: [f32; 3]) -> [f32; 3] {
    [[out, -t, -s], [-out, -t, s], [s, out, t], [s, -out, -t], [s, -t, out], [-s, -t, -out]][face as usize]
}

/// Where a place on one face appears in the plane of another. Places run from 0 to 1.
pub(crate) fn reproject(place: [f32; 3], from: u32, to: u32) -> [f32; 3] {
    if from == to {
        return place;
    }
    let [s, t, out] = onto_face(to, off_face(from, [place[0] - 0.5, place[1] - 0.5, 0.5]));
    let scale = 0.5 / out.max(1e-6);
    [s * scale + 0.5, t * scale + 0.5, 0.0]
}

/// What a filter reads for one place. A texel is x, y and face.
pub(crate) enum Texels {
    One([u32; 3]),
    /// Beyond a corner there is no texel, and the three that meet there stand in. The face's own comes first.
    Corner([[u32; 3]; 3]),
}

/// The texels at a place that may lie just beyond the edge of `face`.
pub(crate) fn texels_at(face: u32, at: [i64; 2], size: u32) -> Texels {
    let last = i64::from(size) - 1;
    let [x, y] = at.map(|coordinate| coordinate.clamp(-1, last + 1));
    let [own_x, own_y] = at.map(|coordinate| coordinate.clamp(0, last));
    let own = [own_x as u32, own_y as u32, face];
    match (x == own_x, y == own_y) {
        (true, true) => Texels::One(own),
        (false, false) => {
            Texels::Corner([own, across_edge(face, [x, own_y], size), across_edge(face, [own_x, y], size)])
        }
        _ => Texels::One(across_edge(face, [x, y], size)),
    }
}

fn across_edge(face: u32, at: [i64; 2], size: u32) -> [u32; 3] {
    // In half texels from the cube's centre all the numbers are small integers, and so exact.
    let half_edge = size as f32;
    let [s, t] = at.map(|coordinate| (2 * coordinate + 1) as f32 - half_edge);
    let direction = off_face(face, [s, t, half_edge]);
    let neighbour = face_of(direction);
    let [s, t, _] = onto_face(neighbour, direction);
    let [x, y] = [s, t].map(|along| (((along + half_edge) / 2.0) as u32).min(size - 1));
    [x, y, neighbour]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_right_edge_of_plus_z_meets_the_left_edge_of_plus_x() {
        assert_eq!(across_edge(4, [4, 1], 4), [0, 1, 0]);
        assert_eq!(across_edge(4, [1, -1], 4), [1, 3, 2]);
        assert_eq!(across_edge(2, [4, 0], 4), [3, 0, 0]);
    }

    #[test]
    fn face_frames_invert() {
        for face in 0..6 {
            let direction = off_face(face, [0.25, -0.5, 1.0]);
            assert_eq!((face_of(direction), onto_face(face, direction)), (face, [0.25, -0.5, 1.0]));
        }
    }
}
