//! The resources and the launch that every program gets, so that an IR file alone makes a test.

use crate::Random;
use gcnc_ir::{Module, ResourceKind, Type};
use std::sync::LazyLock;

/// A binding of set 0.
#[derive(Clone, Copy, Debug)]
pub struct WorldBinding {
    /// Its kind.
    pub kind: ResourceKind,
    /// The first of its buffers, as an index into [`BUFFERS`].
    pub first: usize,
    /// How many buffers it has.
    pub count: u32,
}

/// The bindings: uniforms, input, an array of inputs, a part for each invocation to write, and counters for all. Then
/// an image with four words a texel, a sampler that repeats, an image with a word for each invocation, and the input
/// as texels of four words.
pub const BINDINGS: [WorldBinding; 9] = [
    WorldBinding { kind: ResourceKind::UniformBuffer, first: 0, count: 1 },
    WorldBinding { kind: ResourceKind::StorageBuffer, first: 1, count: 1 },
    WorldBinding { kind: ResourceKind::StorageBuffer, first: 2, count: 2 },
    WorldBinding { kind: ResourceKind::StorageBuffer, first: 4, count: 1 },
    WorldBinding { kind: ResourceKind::StorageBuffer, first: 5, count: 1 },
    WorldBinding { kind: ResourceKind::SampledImage, first: 0, count: 1 },
    WorldBinding { kind: ResourceKind::Sampler, first: 0, count: 1 },
    WorldBinding { kind: ResourceKind::StorageImage, first: STORAGE_IMAGE, count: 1 },
    WorldBinding { kind: ResourceKind::UniformTexelBuffer, first: 1, count: 1 },
];

/// Whether each resource that `module` declares is one of the [`BINDINGS`].
pub(crate) fn provides_for(module: &Module) -> bool {
    module.resources.values().iter().all(|resource| {
        let binding = BINDINGS.get(resource.binding as usize);
        binding.is_some_and(|binding| (resource.set, resource.kind, resource.count) == (0, binding.kind, binding.count))
    })
}

/// The binding that is an array of inputs. Its second buffer ends in the middle of a word.
pub const INPUT_ARRAY: usize = 2;

/// The first of [`BUFFERS`] that may be written. So may all after it.
pub const FIRST_WRITABLE: usize = 4;

/// Which of [`BUFFERS`] holds the texels of the storage image.
pub const STORAGE_IMAGE: usize = 6;

/// The width and height of both images.
pub const IMAGE_SIDE: u32 = 16;

/// The buffers whose addresses follow the [`PUSH_CONSTANTS`].
pub const ADDRESSED: [usize; 3] = [1, 4, 5];

/// The most invocations in a work group.
pub const MAX_INVOCATIONS: u32 = 128;

/// How many work groups run, along x.
pub const GROUPS: u32 = 2;

/// How many lanes a subgroup may have. A program that does not say gets the last.
pub const SUBGROUP_SIZES: [u32; 2] = [32, 64];

/// How many bytes each invocation has to itself in binding 3.
pub const OWN_BYTES: u32 = 128;

/// The size of each input.
pub const INPUT_BYTES: u32 = 8192;

/// The size of the push constants, without the addresses.
pub const PUSH_CONSTANT_BYTES: u32 = 64;

/// The width and height of the image that a fragment shader draws, in four 32-bit words a pixel. It is odd, so that
/// some quads have helpers.
pub const SCREEN: u32 = 7;

/// The width and height of the image that a chain of stages draws.
pub const CHAIN_SCREEN: u32 = 16;

/// The most invocations of one stage of a chain: one for each pixel, and for each part of binding 3.
pub const MAX_CHAIN_INVOCATIONS: u32 = CHAIN_SCREEN * CHAIN_SCREEN;

/// The size of the buffer that a chain's transform feedback fills. Some draws do not fit.
pub const FEEDBACK_BYTES: u32 = 6000;

/// The words of the flat attribute at location 1. That at location 0 has the pixel's whole x and y.
pub const FLAT_ATTRIBUTE: [u32; 4] = [0x1234_5678, 7, 0xFFFF_FFFE, 0x4049_0FDB];

/// What the buffers hold at the start.
pub static BUFFERS: LazyLock<[Vec<u8>; 7]> = LazyLock::new(|| {
    let mut random = Random::new(0);
    let (own, texels) = (GROUPS * MAX_INVOCATIONS * OWN_BYTES, 4 * IMAGE_SIDE * IMAGE_SIDE);
    let sizes = [INPUT_BYTES, INPUT_BYTES, INPUT_BYTES, INPUT_BYTES + 18, own, 256, texels];
    sizes.map(|bytes| contents(&mut random, bytes))
});

/// The push constants.
pub static PUSH_CONSTANTS: LazyLock<Vec<u8>> = LazyLock::new(|| contents(&mut Random::new(1), PUSH_CONSTANT_BYTES));

/// Random bytes, with edge values of every type among them.
fn contents(random: &mut Random, size: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < size as usize {
        let ty = random.pick(&[Type::I16, Type::I32, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64]);
        for _ in 0..64 / ty.bits() {
            let bits = if random.percent(35) { random.edge(ty) } else { random.bits() };
            bytes.extend(&bits.to_le_bytes()[..ty.bits() as usize / 8]);
        }
    }
    bytes.truncate(size as usize);
    bytes
}

/// All that a program leaves behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The writable buffers, and after a chain that of transform feedback.
    pub buffers: Vec<Vec<u8>>,
    /// The image, which starts as zeros; empty after a compute shader.
    pub screen: Vec<u8>,
}

impl Outcome {
    /// Says where `found` first differs from this.
    pub fn difference(&self, found: &Self) -> Option<String> {
        let buffers =
            self.buffers.iter().zip(&found.buffers).zip(["binding 3", "binding 4", "binding 7", "the feedback"]);
        buffers.chain([((&self.screen, &found.screen), "the screen")]).find_map(|((expected, found), name)| {
            if expected.len() != found.len() {
                return Some(format!("{name} has {} bytes, not {}", found.len(), expected.len()));
            }
            let mut words = expected.as_chunks().0.iter().zip(found.as_chunks().0).enumerate();
            let (index, (&expected, &found)) = words.find(|(_, (expected, found))| expected != found)?;
            let [expected, found] = [expected, found].map(u32::from_le_bytes);
            Some(format!("{name} has {found:#010x} at byte {}, not {expected:#010x}", 4 * index))
        })
    }
}
