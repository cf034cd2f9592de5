//! What the waves of a work group share: LDS and the barrier.

use crate::wave::{RUBBISH, Status, Wave};
use std::collections::BTreeMap;

pub(crate) struct Group {
    pub lds: Vec<u8>,
    pub waves: usize,
    /// The bytes whose stores were outstanding at the last barrier, with their waves' numbers.
    pub unsettled: BTreeMap<u64, u64>,
}

impl Group {
    pub fn new(lds_bytes: u32, waves: usize) -> Self {
        let lds = RUBBISH.to_le_bytes().repeat(lds_bytes as usize / 4);
        Self { lds, waves, unsettled: BTreeMap::new() }
    }

    /// Whether it has other waves for a barrier to wait for.
    pub fn has_several_waves(&self) -> bool {
        self.waves > 1
    }

    /// Lets the waves go on that have reached the barrier. As on the hardware, one that has ended is not waited for.
    pub fn release_barrier(&mut self, waves: &mut [Wave]) {
        self.unsettled.clear();
        for wave in waves.iter_mut().filter(|wave| wave.status == Status::AtBarrier) {
            wave.status = Status::Running;
            self.unsettled.extend(wave.waits.outstanding_stores().map(|address| (address, wave.id.number)));
        }
    }
}
