//! What the waves of a work group share: LDS, the barrier and the vector cache.

use crate::races::{Epoch, Shadow};
use crate::tracked_bytes::TrackedBytes;
use crate::wave::{Status, Wave};
use std::collections::BTreeMap;

/// The accesses that waves have not waited for before a barrier.
#[derive(Default)]
pub(crate) struct Unsettled {
    /// Each stored byte, with the number of its wave.
    pub stores: BTreeMap<u64, u64>,
    /// In WGP mode, each load: the number of its wave, the index of its instruction, and when it ran.
    pub loads: Vec<(u64, usize, Epoch)>,
}

pub(crate) struct Group {
    pub lds: TrackedBytes,
    /// The history of LDS.
    pub shadow: Shadow,
    pub first_wave: u64,
    pub last_barrier: Epoch,
    /// What other groups wrote before these is not in an older form in its first vector cache, and in RDNA's second.
    /// In WGP mode each wave keeps track of a first cache by itself.
    pub cache_is_fresh_until: [Epoch; 2],
    pub waves: usize,
    /// What was outstanding at the last barrier, and what is at the next one in the waves that have reached it.
    pub unsettled: Unsettled,
    arrived: Unsettled,
}

impl Group {
    pub fn new(lds_bytes: u32, waves: &[Wave]) -> Self {
        Self {
            lds: TrackedBytes::new(lds_bytes as usize),
            shadow: Shadow::default(),
            first_wave: waves.first().map_or(0, |wave| wave.id.number),
            last_barrier: Epoch::default(),
            cache_is_fresh_until: Default::default(),
            waves: waves.len(),
            unsettled: Unsettled::default(),
            arrived: Unsettled::default(),
        }
    }

    /// Whether it has other waves for a barrier to wait for.
    pub fn has_several_waves(&self) -> bool {
        self.waves > 1
    }

    /// Notes that `wave` tells the others that it has reached the barrier.
    pub fn arrive(&mut self, wave: &Wave) {
        self.arrived.stores.extend(wave.waits.outstanding_stores().map(|address| (address, wave.id.number)));
        self.arrived.loads.extend(wave.waits.outstanding_loads().map(|(pc, epoch)| (wave.id.number, pc, epoch)));
    }

    /// Lets the waves go on that have reached the barrier. As on the hardware, one that has ended is not waited for.
    pub fn release_barrier(&mut self, waves: &mut [Wave], now: Epoch) {
        self.last_barrier = now;
        let acquired = waves.iter().fold(Epoch::default(), |latest, wave| latest.max(wave.acquired));
        self.unsettled = std::mem::take(&mut self.arrived);
        for wave in waves.iter_mut().filter(|wave| wave.status == Status::AtBarrier) {
            (wave.status, wave.acquired) = (Status::Running, acquired);
        }
    }
}
