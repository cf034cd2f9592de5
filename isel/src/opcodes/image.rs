//! Images and texel buffers.

use super::memory::buffer_atomic;
use gcnc_ir::{AtomicOp, Texture, TextureFlags, TextureMode};
use gcnc_machine::isa::{Opcode, Opcode::*};
use gcnc_machine::target::{Errata, Target};

/// For each way to choose the level: plain, with a reference, with an offset, and with both.
#[rustfmt::skip]
fn sample_opcodes(texture: Texture) -> [Opcode; 4] {
    use TextureMode::*;
    match (texture.mode, texture.flags.intersects(TextureFlags::MIN_LOD | TextureFlags::LEVEL_ZERO)) {
        (Plain, false) => [image_sample, image_sample_c, image_sample_o, image_sample_c_o],
        (Plain, true) => [image_sample_cl, image_sample_c_cl, image_sample_cl_o, image_sample_c_cl_o],
        (Bias, false) => [image_sample_b, image_sample_c_b, image_sample_b_o, image_sample_c_b_o],
        (Bias, true) => [image_sample_b_cl, image_sample_c_b_cl, image_sample_b_cl_o, image_sample_c_b_cl_o],
        (Lod, false) => [image_sample_l, image_sample_c_l, image_sample_l_o, image_sample_c_l_o],
        (Lod, true) => [image_sample_lz, image_sample_c_lz, image_sample_lz_o, image_sample_c_lz_o],
        (Gradients, false) => [image_sample_d, image_sample_c_d, image_sample_d_o, image_sample_c_d_o],
        (Gradients, true) => [image_sample_d_cl, image_sample_c_d_cl, image_sample_d_cl_o, image_sample_c_d_cl_o],
        (Gather(_), _) if texture.flags.contains(TextureFlags::BIAS) =>
            [image_gather4_b, image_gather4_c_b, image_gather4_b_o, image_gather4_c_b_o],
        (Gather(_), _) if texture.flags.contains(TextureFlags::LEVEL) =>
            [image_gather4_l, image_gather4_c_l, image_gather4_l_o, image_gather4_c_l_o],
        (Gather(_), _) => [image_gather4_lz, image_gather4_c_lz, image_gather4_lz_o, image_gather4_c_lz_o],
        _ => [image_get_lod; 4],
    }
}

/// The opcode of an operation on an image, if any chip has one.
pub fn image(texture: Texture) -> Option<Opcode> {
    let has = |flag| texture.flags.contains(flag);
    Some(match texture.mode {
        TextureMode::Load if has(TextureFlags::LEVEL) => image_load_mip,
        TextureMode::Store if has(TextureFlags::LEVEL) => image_store_mip,
        TextureMode::Fetch if !has(TextureFlags::LEVEL_ZERO) && !has(TextureFlags::MULTISAMPLED) => image_load_mip,
        TextureMode::Fetch | TextureMode::Load => image_load,
        TextureMode::Store => image_store,
        TextureMode::Atomic(AtomicOp::Exchange) => image_atomic_swap,
        TextureMode::Atomic(AtomicOp::CompareExchange) => image_atomic_cmpswap,
        TextureMode::Atomic(AtomicOp::Add) => image_atomic_add,
        TextureMode::Atomic(AtomicOp::Sub) => image_atomic_sub,
        TextureMode::Atomic(AtomicOp::SMin) => image_atomic_smin,
        TextureMode::Atomic(AtomicOp::SMax) => image_atomic_smax,
        TextureMode::Atomic(AtomicOp::UMin) => image_atomic_umin,
        TextureMode::Atomic(AtomicOp::UMax) => image_atomic_umax,
        TextureMode::Atomic(AtomicOp::And) => image_atomic_and,
        TextureMode::Atomic(AtomicOp::Or) => image_atomic_or,
        TextureMode::Atomic(AtomicOp::Xor) => image_atomic_xor,
        TextureMode::Atomic(AtomicOp::FMin) => image_atomic_fmin,
        TextureMode::Atomic(AtomicOp::FMax) => image_atomic_fmax,
        TextureMode::Atomic(AtomicOp::FAdd) => return None,
        _ => sample_opcodes(texture)
            [usize::from(has(TextureFlags::REFERENCE)) + 2 * usize::from(has(TextureFlags::OFFSET))],
    })
}

/// The same for a texel buffer, of which a load gives so many channels.
pub fn texel_buffer(texture: Texture, channels: usize) -> Option<Opcode> {
    Some(match texture.mode {
        TextureMode::Store => {
            [buffer_store_format_x, buffer_store_format_xy, buffer_store_format_xyz, buffer_store_format_xyzw]
                [channels - 1]
        }
        TextureMode::Atomic(op) => buffer_atomic(op, texture.flags.contains(TextureFlags::WIDE))?,
        _ => {
            [buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz, buffer_load_format_xyzw][channels - 1]
        }
    })
}

/// Whether the target places the gather half a texel off.
pub fn has_integer_gather_bug(texture: Texture, target: Target) -> bool {
    matches!(texture.mode, TextureMode::Gather(_))
        && texture.flags.contains(TextureFlags::INTEGER)
        && target.has(Errata::INTEGER_GATHER)
}
