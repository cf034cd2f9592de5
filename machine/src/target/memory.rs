//! How accesses pass the caches, which event each is to the counters, and what a barrier waits for.

use crate::chip::{Capabilities, Errata, Generation, Target, WaitEvent};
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
    /// A store that the fixed hardware reads, as the tessellator does its factors.
    StoreForHardware,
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

/// Whose stores a wave must see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writers {
    /// The other waves of its work group.
    Group,
    /// Any wave on the device.
    Device,
}

#[doc(hidden)]
impl Target {
    /// The cache flags of a vector memory instruction.
    #[inline]
    pub fn cache_flags(self, access: CacheAccess) -> Flags {
        let [load, store, atomic] = match self.generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => {
                [Flags::GLC, Flags::GLC, Flags::empty()]
            }
            // A load has two caches to pass. Stores always pass the second, and may hang if they ask for that.
            Generation::Gfx10 | Generation::Gfx10_3 => [Flags::GLC | Flags::DLC, Flags::GLC, Flags::empty()],
            Generation::Gfx11 | Generation::Gfx11_5 => [Flags::GLC, Flags::empty(), Flags::empty()],
            Generation::Gfx12 => [Flags::SCOPE_DEV; 3],
        };
        match access {
            CacheAccess::Load { is_coherent: true } => load,
            // The geometry engine of gfx12 reads past L2.
            CacheAccess::StoreForHardware if self.generation == Generation::Gfx12 => Flags::SCOPE_SYS,
            CacheAccess::Store { is_coherent: true, .. } | CacheAccess::StoreForHardware => store,
            CacheAccess::Store { is_subdword: true, .. } if self.has(Errata::SUBDWORD_STORE) => store,
            // Atomics always run in L2, so their bit is free to mean "return".
            CacheAccess::Atomic { returns: true } => atomic | Flags::GLC,
            CacheAccess::Atomic { returns: false } => atomic,
            CacheAccess::Load { .. } | CacheAccess::Store { .. } => Flags::empty(),
        }
    }

    /// The instructions after which plain loads see what `writers` have stored. The outer cache goes first, or the
    /// inner one might refill from it.
    pub fn cache_invalidations(self, writers: Writers) -> impl Iterator<Item = (Opcode, Modifiers)> {
        use Opcode::{buffer_gl0_inv, buffer_gl1_inv, buffer_wbinvl1, global_inv};
        let (opcodes, scope): (&[Opcode], _) = match writers {
            Writers::Group if self.has(Capabilities::CACHE_SCOPES) => (&[global_inv], Flags::SCOPE_SE),
            Writers::Device if self.has(Capabilities::CACHE_SCOPES) => (&[global_inv], Flags::SCOPE_DEV),
            Writers::Group if self.has(Capabilities::WGP) => (&[buffer_gl0_inv], Flags::empty()),
            Writers::Device if self.has(Capabilities::WGP) => (&[buffer_gl1_inv, buffer_gl0_inv], Flags::empty()),
            // Without WGPs, the waves of a group share their cache.
            Writers::Group => (&[], Flags::empty()),
            Writers::Device => (&[buffer_wbinvl1], Flags::empty()),
        };
        opcodes.iter().map(move |&opcode| (opcode, Modifiers::NONE.with(scope)))
    }

    /// The instructions that wait for these accesses. There is at least one even for none, so that the barrier keeps
    /// its place in the order of memory accesses.
    #[inline]
    pub fn barrier_waits(self, wait: BarrierWait) -> impl Iterator<Item = (Opcode, Modifiers)> {
        let mut counts = WaitCounts::NONE;
        for (event, waits) in
            [(WaitEvent::Access, wait.device), (WaitEvent::Store, wait.device), (WaitEvent::Lds, wait.shared)]
        {
            if waits {
                counts[self.counters[event].counter] = 0;
            }
        }
        counts.insts(self).chain((counts == WaitCounts::NONE).then(|| (Opcode::s_waitcnt, counts.modifiers(self))))
    }
}
