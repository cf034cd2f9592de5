//! What an operation depends on and changes, apart from its operands and its result.

use super::{AccessFlags, Barrier, Op, TextureFlags, TextureMode};
use crate::Type;

/// A part of the world that operations depend on. An operation's hidden operand is its last change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Buffers and storage images.
    Device,
    /// Shared memory, or a control shader's outputs.
    Shared,
    /// Private arrays.
    Arrays,
    /// The set of active lanes.
    Lanes,
}

impl Domain {
    /// Every domain, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Device, Self::Shared, Self::Arrays, Self::Lanes];

    /// The memory that a base operand of this type points into.
    #[inline]
    pub fn of_base(base: Type) -> Self {
        if base == Type::SHARED { Self::Shared } else { Self::Device }
    }
}

bitflags::bitflags! {
    /// A set of [`Domain`]s.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Domains: u8 {
        /// [`Domain::Device`]
        const DEVICE = 1;
        /// [`Domain::Shared`]
        const SHARED = 1 << 1;
        /// [`Domain::Arrays`]
        const ARRAYS = 1 << 2;
        /// [`Domain::Lanes`]
        const LANES = 1 << 3;
    }
}

impl From<Domain> for Domains {
    #[inline]
    fn from(domain: Domain) -> Self {
        Self::from_bits_retain(1 << domain as u8)
    }
}

impl Op {
    /// The domain that its hidden operand tracks, given the type of its first operand.
    #[inline(always)]
    pub fn depends_on(self, first: Type) -> Option<Domain> {
        match self {
            Self::Load(access) if access.flags.contains(AccessFlags::READ_ONLY) || first == Type::CONSTANT_MEMORY => {
                None
            }
            Self::Load(_) | Self::Store(_) => Some(Domain::of_base(first)),
            Self::LoadElement(_) | Self::StoreElement(_) => Some(Domain::Arrays),
            Self::LoadOutput(_) | Self::StoreOutput(_) => Some(Domain::Shared),
            Self::Texture(texture) | Self::Image(texture) if texture.mode == TextureMode::Load => Some(Domain::Device),
            _ if self.is_convergent() => Some(Domain::Lanes),
            _ => None,
        }
    }

    /// The domains that it changes, given the type of its first operand.
    #[inline]
    pub fn changes(self, first: Type) -> Domains {
        match self {
            Self::Store(_) | Self::Atomic(..) => Domain::of_base(first).into(),
            Self::StoreElement(_) => Domains::ARRAYS,
            Self::Texture(texture) | Self::Image(texture) if texture.writes() => Domains::DEVICE,
            Self::Barrier(barrier) if barrier.contains(Barrier::DEVICE) => Domains::DEVICE | Domains::SHARED,
            Self::Barrier(_) | Self::StoreOutput(_) => Domains::SHARED,
            Self::Discard | Self::Demote => Domains::LANES,
            Self::Call(_) => Domains::all(),
            _ => Domains::empty(),
        }
    }

    /// Whether its result depends on which lanes are active.
    #[inline]
    pub fn is_convergent(self) -> bool {
        match self {
            Self::Ballot | Self::ReadFirst | Self::Shuffle | Self::Reduce(_) | Self::IsHelper => true,
            _ => self.reads_quad(),
        }
    }

    /// Whether it reads the other lanes of its quad, helpers included.
    #[inline]
    pub fn reads_quad(self) -> bool {
        match self {
            Self::Texture(texture) | Self::Image(texture) => texture.has_implicit_derivatives(),
            _ => matches!(self, Self::Derivative(_) | Self::QuadShuffle(_) | Self::QuadAny),
        }
    }

    /// Whether it must stay even if its result is not used. Control flow aside.
    #[inline(always)]
    pub fn has_side_effects(self) -> bool {
        match self {
            Self::Load(access) => access.flags.contains(AccessFlags::VOLATILE),
            Self::Texture(texture) | Self::Image(texture) => {
                texture.writes() || texture.flags.contains(TextureFlags::VOLATILE)
            }
            Self::Store(_) | Self::Atomic(..) | Self::StoreElement(_) | Self::Barrier(_) | Self::Clock => true,
            Self::Call(_) | Self::Return | Self::Discard | Self::Demote | Self::Output(_) => true,
            Self::StoreOutput(_) | Self::EmitVertex(_) | Self::EndPrimitive(_) => true,
            Self::Hardware(op) => op.has_side_effects(),
            _ => false,
        }
    }
}
