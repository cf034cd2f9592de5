//! Operations on images and texel buffers.

use super::AtomicOp;
use crate::{Dim, Type, Value};
use smallvec::SmallVec;

/// What an image operation does, and which operands it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    /// What it does.
    pub mode: TextureMode,
    /// The shape of the image.
    pub dim: Dim,
    /// Its optional operands, and more about the image.
    pub flags: TextureFlags,
}

/// What an image operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureMode {
    /// Samples at the level of detail that the quad's derivatives give.
    Plain,
    /// The same, with a bias added to the level.
    Bias,
    /// Samples at a given level.
    Lod,
    /// Samples at the level that given derivatives yield.
    Gradients,
    /// Reads one texel of a sampled image, at a level or a sample.
    Fetch,
    /// Gives the extent along each axis at a level, then the number of layers.
    Size,
    /// Gives the number of levels.
    Levels,
    /// Gives the number of samples.
    Samples,
    /// Reads this component of the four texels that a linear filter would take.
    Gather(u8),
    /// Gives the level that would be read, then the unclamped level of detail.
    QueryLod,
    /// Reads one texel of a storage image.
    Load,
    /// Writes one texel of a storage image.
    Store,
    /// Changes one 32-bit texel atomically, and gives its old value. A float is given as its bits.
    Atomic(AtomicOp),
}

bitflags::bitflags! {
    /// The options of an image operation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct TextureFlags: u16 {
        /// The last coordinate is a layer.
        const ARRAYED = 1;
        /// The image has several samples; `level` names one.
        const MULTISAMPLED = 1 << 1;
        /// The coordinates and the reference are divided by a projector.
        const PROJECTOR = 1 << 2;
        /// Texels are compared with a depth reference.
        const REFERENCE = 1 << 3;
        /// An offset in texels is added.
        const OFFSET = 1 << 4;
        /// The level of detail has a lower bound.
        const MIN_LOD = 1 << 5;
        /// The texels are integers.
        const INTEGER = 1 << 6;
        /// The image is a storage image.
        const STORAGE = 1 << 7;
        /// Other work groups' stores must be seen, and see this one.
        const COHERENT = 1 << 8;
        /// The operation is neither merged nor dropped.
        const VOLATILE = 1 << 9;
        /// The level is 0, and has no operand. Only [`Op::Image`](super::Op::Image) has this.
        const LEVEL_ZERO = 1 << 10;
        /// A load, a store or a gather names a level.
        const LEVEL = 1 << 11;
        /// A gather takes the level that the quad's derivatives give, with a bias added.
        const BIAS = 1 << 12;
        /// An atomic operation changes 64 bits. Each of its numbers is two words, the lower first.
        const WIDE = 1 << 13;
    }
}

/// The operands of an image operation, by meaning. They are stored in this order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TextureOperands {
    /// The image, or the texel buffer.
    pub image: Value,
    /// The sampler, for the modes that filter.
    pub sampler: Option<Value>,
    /// The coordinates, then the layer: `f32` with a sampler, else `i32`.
    pub coordinates: SmallVec<[Value; 4]>,
    /// The projector.
    pub projector: Option<Value>,
    /// The depth reference.
    pub reference: Option<Value>,
    /// The bias, the level of detail (`i32` without a sampler), or the sample's number.
    pub level: Option<Value>,
    /// The derivatives along x of each coordinate but the layer, then those along y.
    pub gradients: SmallVec<[Value; 6]>,
    /// The offset along each axis.
    pub offset: SmallVec<[Value; 3]>,
    /// The least level of detail.
    pub min_lod: Option<Value>,
    /// The four `i32` words to store; or an atomic's operand, then its comparator.
    pub data: SmallVec<[Value; 4]>,
}

impl TextureOperands {
    /// The operands in stored order.
    pub fn to_list(&self) -> SmallVec<[Value; 20]> {
        let mut list = SmallVec::new();
        list.push(self.image);
        list.extend(self.sampler);
        list.extend_from_slice(&self.coordinates);
        list.extend(self.projector.into_iter().chain(self.reference).chain(self.level));
        list.extend_from_slice(&self.gradients);
        list.extend_from_slice(&self.offset);
        list.extend(self.min_lod);
        list.extend_from_slice(&self.data);
        list
    }
}

impl Texture {
    /// Whether it takes a sampler.
    pub fn has_sampler(self) -> bool {
        use TextureMode::*;
        matches!(self.mode, Plain | Bias | Lod | Gradients | Gather(_) | QueryLod)
    }

    /// Whether it reads the coordinates of the other lanes of its quad.
    pub fn has_implicit_derivatives(self) -> bool {
        matches!(self.mode, TextureMode::Plain | TextureMode::Bias | TextureMode::QueryLod)
            || self.flags.contains(TextureFlags::BIAS)
    }

    /// Whether it changes the image.
    pub fn writes(self) -> bool {
        matches!(self.mode, TextureMode::Store | TextureMode::Atomic(_))
    }

    /// How many coordinates it has, without the layer.
    pub fn axes(self) -> usize {
        match self.dim {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D2 => 2,
            Dim::D3 | Dim::Cube => 3,
        }
    }

    /// How many data operands it has.
    pub fn data_words(self) -> usize {
        match self.mode {
            TextureMode::Store => 4,
            TextureMode::Atomic(op) => op.operand_count() << usize::from(self.flags.contains(TextureFlags::WIDE)),
            _ => 0,
        }
    }

    /// The type and the count of each field of [`TextureOperands`].
    fn fields(self) -> [(Type, usize); 10] {
        use TextureMode::*;
        let has = |flag| usize::from(self.flags.contains(flag));
        let number = if self.has_sampler() { Type::F32 } else { Type::I32 };
        let multisampled = self.flags.contains(TextureFlags::MULTISAMPLED);
        let coordinates = match self.mode {
            Size | Levels | Samples => 0,
            QueryLod => self.axes(),
            _ if self.dim == Dim::Cube && !self.has_sampler() => 3,
            _ => self.axes() + has(TextureFlags::ARRAYED),
        };
        let has_level = match self.mode {
            Bias | Lod => true,
            Gather(_) => self.flags.intersects(TextureFlags::LEVEL | TextureFlags::BIAS),
            Fetch => self.dim != Dim::Buffer,
            Size => self.dim != Dim::Buffer && !multisampled,
            Load | Store | Atomic(_) => multisampled || self.flags.contains(TextureFlags::LEVEL),
            _ => false,
        };
        [
            (if self.dim == Dim::Buffer { Type::BUFFER } else { Type::IMAGE }, 1),
            (Type::SAMPLER, self.has_sampler().into()),
            (number, coordinates),
            (Type::F32, has(TextureFlags::PROJECTOR)),
            (Type::F32, has(TextureFlags::REFERENCE)),
            (number, has_level.into()),
            (Type::F32, if self.mode == Gradients { 2 * self.axes() } else { 0 }),
            (Type::I32, has(TextureFlags::OFFSET) * self.axes()),
            (Type::F32, has(TextureFlags::MIN_LOD)),
            (Type::I32, self.data_words()),
        ]
    }

    /// The types of its operands, in stored order.
    pub fn operand_types(self) -> impl Iterator<Item = Type> {
        self.fields().into_iter().flat_map(|(ty, count)| std::iter::repeat_n(ty, count))
    }

    /// Whether its mode, shape and flags go together.
    pub fn is_coherent_combination(self) -> bool {
        use TextureMode::*;
        let samples = matches!(self.mode, Plain | Bias | Lod | Gradients);
        let gathers = matches!(self.mode, Gather(0..4)) && matches!(self.dim, Dim::D2 | Dim::Cube);
        let allows = |flag, allowed: bool| allowed || !self.flags.intersects(flag);
        (gathers || !matches!(self.mode, Gather(_)))
            && (self.dim != Dim::Buffer || matches!(self.mode, Fetch | Size | Load | Store | Atomic(_)))
            && allows(TextureFlags::ARRAYED, !matches!(self.dim, Dim::D3 | Dim::Buffer))
            && allows(TextureFlags::MULTISAMPLED, self.dim == Dim::D2 && !self.has_sampler())
            && allows(TextureFlags::LEVEL, gathers || matches!(self.mode, Load | Store) && self.dim != Dim::Buffer)
            && allows(TextureFlags::BIAS, gathers && !self.flags.contains(TextureFlags::LEVEL))
            && allows(TextureFlags::WIDE, matches!(self.mode, Atomic(op) if op.float_arithmetic().is_none()))
            && !self.flags.contains(TextureFlags::LEVEL | TextureFlags::MULTISAMPLED)
            && allows(TextureFlags::PROJECTOR, samples)
            && allows(TextureFlags::REFERENCE, samples || gathers)
            && allows(TextureFlags::OFFSET, (samples || gathers || self.mode == Fetch) && self.dim != Dim::Cube)
            && allows(TextureFlags::MIN_LOD, matches!(self.mode, Plain | Bias | Gradients))
            && allows(TextureFlags::VOLATILE, !matches!(self.mode, Size | Levels | Samples))
    }

    /// Sorts stored operands by meaning.
    pub fn name_operands(self, list: &[Value]) -> TextureOperands {
        debug_assert_eq!(list.len(), self.operand_types().count());
        let mut rest = list.iter().copied();
        let mut counts = self.fields().into_iter().map(|(_, count)| count);
        let mut field = || -> SmallVec<[Value; 6]> { rest.by_ref().take(counts.next().unwrap_or(0)).collect() };
        TextureOperands {
            image: field().pop().unwrap_or_default(),
            sampler: field().pop(),
            coordinates: SmallVec::from_slice(&field()),
            projector: field().pop(),
            reference: field().pop(),
            level: field().pop(),
            gradients: field(),
            offset: SmallVec::from_slice(&field()),
            min_lod: field().pop(),
            data: SmallVec::from_slice(&field()),
        }
    }
}
