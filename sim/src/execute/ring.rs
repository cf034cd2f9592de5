//! Loads and stores that reach a ring.

use super::Execution;
use crate::fault::{Cause, Flow};
use crate::races::Scope;
use crate::rings::RingKind;
use crate::tracked_bytes::Found;
use crate::wave::UndefinedSource;
use gcnc_machine::target::Errata;

impl Execution<'_, '_> {
    /// Loads from `offset` in a ring.
    pub(super) fn read_ring(&mut self, lane: usize, (ring, offset): (RingKind, u64), len: usize) -> Flow<Found<'_>> {
        // The ring comes round again, and the writer may have run on another compute unit.
        if self.wave.synchronization.scope < Scope::Device {
            return Err(Cause::CachedRingLoad(ring).in_lane(lane));
        }
        let found = self.device.rings.read(ring, offset, len).map_err(|cause| cause.in_lane(lane))?;
        if found.is_unwritten {
            self.wave.undefined_source = Some(UndefinedSource { what: "never-written ring data", pc: self.wave.pc });
        }
        Ok(found)
    }

    /// Stores at `address`, which lies at this place in a ring.
    pub(super) fn write_ring(
        &mut self,
        lane: usize,
        address: u64,
        place: (RingKind, u64),
        bytes: &[u8],
        undefined: u32,
    ) -> Flow {
        if place.0 == RingKind::GsVs && self.wave.exports.messages.is_geometry_done {
            return Err(Cause::Message("a vertex is stored after GS_DONE").in_lane(lane));
        } else if self.wave.exports.is_done && self.must_await_attributes(place.0) {
            return Err(Cause::HardwareBug("a parameter is stored after the last position export").in_lane(lane));
        }
        let (wave, is_from_source) = (self.wave.id.number, self.wave.undefined_source.is_some());
        self.device.rings.write(place, wave, bytes, undefined, is_from_source).map_err(|cause| cause.in_lane(lane))?;
        self.wave.waits.note_store(address..address + bytes.len() as u64, false);
        Ok(())
    }

    /// Whether a store there may hold undefined bits. The tessellator uses every factor.
    pub(super) fn is_in_tracked_ring(&self, address: u64) -> bool {
        self.device.memory.ring_at(address).is_some_and(|(ring, _)| ring != RingKind::Factors)
    }

    pub(super) fn has_outstanding_store(&self, ring: RingKind) -> bool {
        let mut stores = self.wave.waits.outstanding_stores();
        stores.any(|address| self.device.memory.ring_at(address).is_some_and(|(reached, _)| reached == ring))
    }

    /// Whether stores to `ring` must be complete before the last position export.
    pub(super) fn must_await_attributes(&self, ring: RingKind) -> bool {
        ring == RingKind::Attributes && self.target().has(Errata::ATTRIBUTE_RING_WAIT)
    }
}
