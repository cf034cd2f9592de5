//! The world's images. The sampled one has one level and a nearest filter, so only the coordinates choose a texel.

use super::call::{CallState, Defined, has};
use super::memory::{Touch, WorldMemory};
use crate::arithmetic::{Certainty, Datum};
use crate::world::{BUFFERS, IMAGE_SIDE, STORAGE_IMAGE};
use gcnc_ir::{Dim, Op, Texture, TextureFlags, TextureMode, Type, Value};

const TEXEL_BYTES: usize = 16;

/// The four words of an image operation.
pub(super) fn execute(
    memory: &mut WorldMemory,
    frame: &CallState<'_>,
    value: Value,
    touch: Touch,
) -> Defined<[Datum; 4]> {
    let Op::Texture(texture @ Texture { mode, dim, flags }) = frame.function.op(value) else { return Err("no image") };
    let allowed = TextureFlags::INTEGER | TextureFlags::STORAGE | TextureFlags::OFFSET | TextureFlags::MIN_LOD;
    if !matches!(dim, Dim::D2 | Dim::Buffer) || !allowed.contains(flags) {
        return Err("the world has no such image");
    }
    let quad = touch.lane - touch.lane % 4;
    if texture.has_implicit_derivatives() && !(quad..quad + 4).all(|lane| has(frame.active, lane)) {
        return Err("a quad is not whole");
    }
    let operands = texture.name_operands(frame.function.operands(value));
    let known = |operand: Value| frame.get(operand, touch.lane).known().ok_or("an operand that must be known is not");
    let buffer = known(operands.image)? as usize;
    if buffer == STORAGE_IMAGE && (texture.has_sampler() || mode == TextureMode::Fetch) {
        return Err("it is no sampled image");
    }
    if mode == TextureMode::Fetch && operands.level.map(known).transpose()?.is_some_and(|level| level != 0) {
        return Err("a level is out of range");
    }

    let mut position = [0; 2];
    for (axis, &coordinate) in operands.coordinates.iter().enumerate() {
        let offset = operands.offset.get(axis).map_or(Ok(0), |&offset| known(offset))? as i32;
        if !(-8..8).contains(&offset) {
            return Err("an offset is out of range");
        }
        let first = match texture.has_sampler() {
            true => first_texel(frame.get(coordinate, touch.lane), mode)?,
            false => known(coordinate)? as i32,
        };
        position[axis] = first.saturating_add(offset);
        let count = if dim == Dim::Buffer { BUFFERS[buffer].len() / TEXEL_BYTES } else { IMAGE_SIDE as usize };
        if !texture.has_sampler() && !(0..count as i32).contains(&position[axis]) {
            return Err("a texel is out of range");
        }
    }
    let [x, y] = position;
    let side = IMAGE_SIDE as i32;
    let index =
        |x: i32, y: i32| if dim == Dim::Buffer { x } else { y.rem_euclid(side) * side + x.rem_euclid(side) } as usize;
    let word = |texel: usize, component: usize| {
        Datum::exact(Type::I32, u32::from_le_bytes(BUFFERS[buffer].as_chunks().0[4 * texel + component]).into())
    };
    let unknown = Datum::unknown(Type::I32);
    Ok(match mode {
        TextureMode::Load | TextureMode::Store | TextureMode::Atomic(_) => {
            let data = operands.data.iter().map(|&word| frame.get(word, touch.lane)).collect::<Vec<_>>();
            [memory.texel(mode, buffer, index(x, y), &data, touch)?, unknown, unknown, unknown]
        }
        TextureMode::Gather(component) => {
            [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(right, down)| word(index(x + right, y + down), component.into()))
        }
        TextureMode::Size | TextureMode::Levels | TextureMode::Samples | TextureMode::QueryLod => [unknown; 4],
        _ => [0, 1, 2, 3].map(|component| word(index(x, y), component)),
    })
}

fn first_texel(coordinate: Datum, mode: TextureMode) -> Defined<i32> {
    let shift = if let TextureMode::Gather(_) = mode { 0.5 } else { 0.0 };
    let texels = coordinate.number() * f64::from(IMAGE_SIDE) - shift;
    let is_clear = (0.25..=0.75).contains(&(texels - texels.floor())) && texels.abs() < 1000.0;
    if is_clear && coordinate.certainty <= Certainty::Number {
        Ok(texels.floor() as i32)
    } else {
        Err("it is not clear which texel is meant")
    }
}
