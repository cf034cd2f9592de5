//! The kinds of operations that some pass exists for, and that most shaders lack.

use super::{Alu, Builtin, Op};

bitflags::bitflags! {
    /// A set of kinds of operations.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct OpKinds: u8 {
        /// [`Op::Loop`]
        const LOOP = 1;
        /// [`Op::Array`]
        const ARRAY = 1 << 1;
        /// A store to memory or to an array.
        const STORE = 1 << 2;
        /// [`Op::Discard`]
        const DISCARD = 1 << 3;
        /// A quotient or a remainder of integers.
        const DIVISION = 1 << 4;
        /// Its result may depend on which invocations share a wave, beyond those of a quad.
        const SUBGROUP = 1 << 5;
    }
}

impl Op {
    /// The kinds that it is of.
    #[inline(always)]
    pub fn kinds(self) -> OpKinds {
        match self {
            Self::Loop(_) => OpKinds::LOOP,
            Self::Array(_) => OpKinds::ARRAY,
            Self::Store(_) | Self::StoreElement(_) => OpKinds::STORE,
            Self::Discard => OpKinds::DISCARD,
            Self::Alu(Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem | Alu::SMod) => OpKinds::DIVISION,
            Self::Builtin(Builtin::SubgroupSize | Builtin::SubgroupId | Builtin::LaneId) => OpKinds::SUBGROUP,
            Self::Ballot | Self::InverseBallot | Self::CountBelow | Self::Shuffle | Self::Reduce(_) => {
                OpKinds::SUBGROUP
            }
            _ => OpKinds::empty(),
        }
    }
}
