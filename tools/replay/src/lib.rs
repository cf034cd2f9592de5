//! Runs a capture of Mesa's RADV in the simulator. `docs/simulator.md` gives the format.
//!
//! RADV and its compiler ACO run on real GPUs, so a capture tests the simulator alone. This crate is a second driver on
//! the simulator's device: it maps the captured memory, and passes on the captured registers and packets as they are.

mod format;
mod recompile;

pub use gcnc_sim::{Job, JobError, Outputs, Trace};

use format::{Command, Description, Launch, Region, RegionKind, Resource};
use gcnc_machine::target::Generation;
use gcnc_sim::memory::{ADDRESS_MASK, CodeInfo, Memory, Usage};
use gcnc_sim::{Allocation, Device, ExternalDriver, IndexBuffer, Limits, Origin, Packet, Registers, RingKind, Work};
use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use thiserror::Error;

/// The kernel maps whole pages, and on gfx6 a vertex fetch may read a dword past its buffer.
const PAGE_BYTES: u64 = 4096;
/// Where RADV's table has the descriptor of the off-chip ring.
const OFF_CHIP_DESCRIPTOR: usize = 6 * 16;

/// Why a capture did not run to its end.
#[derive(Debug, Error)]
pub enum ReplayError {
    /// The capture is damaged, or of a kind that cannot be replayed.
    #[error("not a valid capture: {0}")]
    Capture(String),
    /// A file could not be read or written, the job does not suit the capture, or the device stopped.
    #[error(transparent)]
    Job(#[from] JobError),
}

/// What RADV would send to a GPU for one job.
#[derive(Debug)]
pub struct Capture {
    description: Description,
    memory: Vec<u8>,
    recompiles: bool,
}

impl Capture {
    /// Reads `capture.json` and `memory.bin` in `folder`.
    pub fn open(folder: &Path) -> Result<Self, ReplayError> {
        let read = |name| {
            let path = folder.join(name);
            std::fs::read(&path).map_err(|error| JobError::File { path, error })
        };
        Self::parse(&read("capture.json")?, read("memory.bin")?)
    }

    /// Takes the contents of those two files.
    pub fn parse(json: &[u8], memory: Vec<u8>) -> Result<Self, ReplayError> {
        let description: Description =
            serde_json::from_slice(json).map_err(|error| ReplayError::Capture(error.to_string()))?;
        match description.version {
            1 => Ok(Self { description, memory, recompiles: false }),
            version => Err(ReplayError::Capture(format!("it has version {version}, and only version 1 is known"))),
        }
    }

    /// Makes a replay compile the job's shaders with gcnc, and run those in place of ACO's code.
    #[must_use]
    pub fn recompiled(self) -> Self {
        Self { recompiles: true, ..self }
    }

    /// Runs the captured launches on the buffers and images of `job`, and returns what that saves, with a profile.
    pub fn replay(&self, job: &Job, trace: Option<(Trace, &mut dyn Write)>) -> Result<Outputs, ReplayError> {
        let mut device = Device::new(self.description.target, Limits::default());
        device.trace = trace.map(|(trace, sink)| (trace, sink as &mut dyn Write));
        // The recorder's kernel tells RADV so.
        device.has_conformant_coordinates = device.target.generation == Generation::Gfx11;
        device.profiler = Some(Default::default());
        for region in &self.description.memory {
            self.map(region, &mut device.memory)?;
        }
        let Description { resources, launches, .. } = &self.description;
        let ring_table = self.recompiles.then(|| self.ring_tables().last().unwrap_or_default());
        let mut driver = Driver { resources, launches, ring_table };
        let outputs = job.run_with_driver(&mut driver, device)?;
        match driver.launches {
            [] => Ok(outputs),
            [Launch { step, .. }, ..] => {
                Err(ReplayError::Capture(format!("the job has no dispatch or draw for its launch at index {step}")))
            }
        }
    }

    fn map(&self, region: &Region, memory: &mut Memory) -> Result<(), ReplayError> {
        let &Region { kind, size, offset, length, .. } = region;
        let address = region.address.0;
        let end = address.saturating_add(size);
        let usage = match kind {
            RegionKind::Code => Usage::Code(Rc::new(CodeInfo { origin: Origin::Aco, ..Default::default() })),
            RegionKind::Data | RegionKind::RingTable => Usage::Data,
            _ => return self.map_ring(kind, address..end, memory),
        };
        let recorded = self.memory.get(offset..).and_then(|rest| rest.get(..length)).filter(|_| length as u64 <= size);
        let recorded = recorded.ok_or_else(|| {
            ReplayError::Capture(format!("the bytes of the region at {address:#x} lie beyond it, or beyond memory.bin"))
        })?;
        memory.check_room(size).map_err(JobError::from)?;
        let mut bytes = vec![0; size as usize];
        bytes[..length].copy_from_slice(recorded);
        Ok(memory.map_at(address, bytes, usage).map_err(JobError::from)?)
    }

    fn map_ring(&self, kind: RegionKind, addresses: Range<u64>, memory: &mut Memory) -> Result<(), ReplayError> {
        match kind {
            RegionKind::EsgsRing => memory.map_ring(RingKind::EsGs, addresses),
            RegionKind::GsvsRing => memory.map_ring(RingKind::GsVs, addresses),
            RegionKind::AttributeRing => memory.map_ring(RingKind::Attributes, addresses),
            RegionKind::TessRings => {
                let off_chip = self.off_chip_rings().find(|start| addresses.contains(start)).ok_or_else(|| {
                    ReplayError::Capture("no ring table points into the tessellation rings".to_owned())
                })?;
                memory.map_ring(RingKind::Factors, addresses.start..off_chip);
                memory.map_ring(RingKind::OffChip, off_chip..addresses.end);
            }
            _ => memory.map_scratch_ring(addresses),
        }
        Ok(())
    }

    fn ring_tables(&self) -> impl Iterator<Item = &[u8]> {
        let tables = self.description.memory.iter().filter(|region| region.kind == RegionKind::RingTable);
        tables.filter_map(|table| self.memory.get(table.offset..)?.get(..table.length))
    }

    /// The address that each ring table has for the off-chip ring.
    fn off_chip_rings(&self) -> impl Iterator<Item = u64> {
        let words = self.ring_tables().filter_map(|table| table.get(OFF_CHIP_DESCRIPTOR..)?.first_chunk());
        words.map(|&words| u64::from_le_bytes(words) & ADDRESS_MASK)
    }
}

/// A replay that is under way.
struct Driver<'a> {
    resources: &'a BTreeMap<String, Resource>,
    /// Those that have yet to run.
    launches: &'a [Launch],
    /// Present if gcnc's code takes the place of ACO's.
    ring_table: Option<&'a [u8]>,
}

impl ExternalDriver for Driver<'_> {
    fn allocation(&self, name: &str) -> Option<Allocation> {
        let resource = self.resources.get(name)?;
        let address = resource.address.0;
        let end = address.checked_add(resource.size)?.checked_next_multiple_of(PAGE_BYTES)?;
        Some(Allocation { address, bytes: end - address })
    }

    fn submit(&mut self, step: usize, work: Work<'_>, device: &mut Device<'_>) -> Result<(), JobError> {
        let launches;
        (launches, self.launches) =
            self.launches.split_at(self.launches.iter().take_while(|launch| launch.step == step).count());
        if launches.is_empty() {
            return Err(JobError::Invalid("the capture has no launch for it".to_owned()));
        }
        for (view, launch) in launches.iter().enumerate() {
            let mut registers: Registers =
                launch.registers.iter().map(|(address, value)| (address.0, value.0)).collect();
            if let Some(ring_table) = self.ring_table {
                recompile::replace_programs(work, (view, launch), ring_table, &mut registers, device)?;
            }
            let packet = match launch.command {
                Command::DispatchDirect { x, y, z, initiator } => {
                    Packet::DispatchDirect { groups: [x, y, z], initiator: initiator.0 }
                }
                Command::DrawIndexAuto { count, instances } => Packet::DrawIndexAuto { count, instances },
                Command::DrawIndex2 { count, instances, index_address, index_limit: limit, index_type } => {
                    let indices = IndexBuffer { address: index_address.0, limit, index_type };
                    Packet::DrawIndex2 { count, instances, indices }
                }
            };
            device.launch(&registers, packet)?;
        }
        Ok(())
    }
}
