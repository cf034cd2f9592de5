//! How accesses pass the caches, which event each is to the counters, and what a barrier waits for.

use crate::chip::{Errata, Target, WaitEvent};
use crate::isa::{Detail, Flags, Inst, Modifiers, Opcode, Operand, Traits, Unit, WaitCounts};

/// What decides how a buffer, image or global access passes the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheAccess {
    /// A load.
    Load {
        /// It must see what other compute units have stored.
        is_coherent: bool,
    },
    /// A store.
    Store {
        /// Other compute units must see it.
        is_coherent: bool,
        /// It may write less than a dword, as any formatted store may.
        is_subdword: bool,
    },
    /// An atomic operation, which is always coherent.
    Atomic {
        /// It gives the old value.
        returns: bool,
    },
}

/// The accesses that must finish before a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BarrierWait {
    /// Those to buffers, images and global memory.
    pub device: bool,
    /// Those to LDS.
    pub shared: bool,
}

impl WaitEvent {
    /// The event of an instruction that is not arithmetic.
    #[inline]
    pub fn of(inst: &Inst, target: Target) -> Self {
        debug_assert!(!matches!(inst.opcode.unit(), Unit::Salu | Unit::Valu), "no counter counts arithmetic");
        match (inst.opcode.unit(), inst.modifiers.detail) {
            (Unit::Smem, _) => Self::Scalar,
            (Unit::Lds, _) if matches!(inst.opcode, Opcode::lds_param_load | Opcode::lds_direct_load) => {
                Self::ParameterLoad
            }
            // GDS answers in any order, as scalar loads do.
            (Unit::Lds, _) if inst.modifiers.has(Flags::GDS) => Self::Scalar,
            (Unit::Lds, _) => Self::Lds,
            (_, Detail::Export { target, .. }) if target.is_parameter() => Self::Parameter,
            (_, Detail::Export { target, .. }) if target.is_position() => Self::Position,
            (Unit::Export, _) => Self::Color,
            (_, Detail::Dmask(_) | Detail::Image { .. }) if inst.opcode.takes_sampler_path(target) => Self::Sample,
            _ if inst.results[0] == Operand::Off && !inst.opcode.has(Traits::LOAD) => Self::Store,
            _ => Self::Access,
        }
    }
}

#[doc(hidden)]
impl Target {
    /// The cache flags of a vector memory instruction.
    #[inline]
    pub fn cache_flags(self, access: CacheAccess) -> Flags {
        let glc = match access {
            CacheAccess::Load { is_coherent } => is_coherent,
            CacheAccess::Store { is_coherent, is_subdword } => {
                is_coherent || is_subdword && self.has(Errata::SUBDWORD_STORE)
            }
            // Atomics always run in L2, so their bit is free to mean "return".
            CacheAccess::Atomic { returns } => returns,
        };
        if glc { Flags::GLC } else { Flags::empty() }
    }

    /// The opcode after which plain loads see what other compute units have stored.
    #[inline]
    pub fn cache_invalidation(self) -> Opcode {
        Opcode::buffer_wbinvl1
    }

    /// The instructions that wait for these accesses. There is at least one even for none, so that the barrier keeps
    /// its place in the order of memory accesses.
    #[inline]
    pub fn barrier_waits(self, wait: BarrierWait) -> impl Iterator<Item = (Opcode, Modifiers)> {
        let count = |waits: bool| if waits { 0 } else { WaitCounts::NO_WAIT };
        let counts = WaitCounts::NONE
            .with(self.counters[WaitEvent::Access].counter, count(wait.device))
            .with(self.counters[WaitEvent::Lds].counter, count(wait.shared));
        std::iter::once((Opcode::s_waitcnt, counts.modifiers(self)))
    }
}
