//! What the waves of a work group share: LDS, the barrier and the vector cache.

use crate::races::{Epoch, Shadow};
use crate::tracked_bytes::TrackedBytes;
use crate::wave::{Status, Wave};
use std::collections::BTreeMap;

pub(crate) struct Group {
    pub lds: TrackedBytes,
    /// The history of LDS.
    pub shadow: Shadow,
    pub first_wave: u64,
    pub last_barrier: Epoch,
    /// What other groups wrote before this is not in its vector cache in an older form.
    pub cache_is_fresh_until: Epoch,
    pub waves: usize,
    /// The bytes whose stores were outstanding at the last barrier, with their waves' numbers.
    pub unsettled: BTreeMap<u64, u64>,
}

impl Group {
    pub fn new(lds_bytes: u32, waves: &[Wave]) -> Self {
        Self {
            lds: TrackedBytes::new(lds_bytes as usize),
            shadow: Shadow::default(),
            first_wave: waves.first().map_or(0, |wave| wave.id.number),
            last_barrier: Epoch::default(),
            cache_is_fresh_until: Epoch::default(),
            waves: waves.len(),
            unsettled: BTreeMap::new(),
        }
    }

    /// Whether it has other waves for a barrier to wait for.
    pub fn has_several_waves(&self) -> bool {
        self.waves > 1
    }

    /// Lets the waves go on that have reached the barrier. As on the hardware, one that has ended is not waited for.
    pub fn release_barrier(&mut self, waves: &mut [Wave], now: Epoch) {
        self.last_barrier = now;
        let acquired = waves.iter().fold(Epoch::default(), |latest, wave| latest.max(wave.acquired));
        self.unsettled.clear();
        for wave in waves.iter_mut().filter(|wave| wave.status == Status::AtBarrier) {
            (wave.status, wave.acquired) = (Status::Running, acquired);
            self.unsettled.extend(wave.waits.outstanding_stores().map(|address| (address, wave.id.number)));
        }
    }
}
