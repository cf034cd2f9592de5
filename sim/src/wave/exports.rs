//! What a wave has exported.

use super::messages::Messages;
use super::{LANES, Row, lanes};
use crate::fault::Fault;
use crate::format::Texel;
use gcnc_machine::isa::ExportTarget;

/// From gfx11 on, the targets that take both colours for dual-source blending: of the even lanes, and of the odd ones.
pub(crate) const DUAL_SOURCE_TARGETS: [ExportTarget; 2] = [ExportTarget::dual_source(0), ExportTarget::dual_source(1)];

#[derive(Default)]
pub(crate) struct Exports {
    /// Each target so far, with its lanes and channels. A channel that was not enabled is 0.
    targets: Vec<(ExportTarget, u64, [Row; 4])>,
    /// EXEC at the last export with `vm`.
    pub survivors: u64,
    /// Whether there was an export with `vm`.
    pub has_valid_mask: bool,
    /// Whether there was an export with `done`.
    pub is_done: bool,
    pub messages: Messages,
    /// The lanes of a primitive shader whose vertices are undefined, with what to report if one of them is used.
    pub doubts: Vec<(u64, Fault)>,
}

impl Exports {
    pub fn clear(&mut self) {
        self.targets.clear();
        self.doubts.clear();
        self.messages = Messages::default();
        (self.survivors, self.has_valid_mask, self.is_done) = (0, false, false);
    }

    pub fn contains(&self, target: ExportTarget) -> bool {
        self.targets.iter().any(|entry| entry.0 == target)
    }

    /// Takes the lanes in `mask` of each channel that is given.
    pub fn record(&mut self, target: ExportTarget, mask: u64, channels: [Option<Row>; 4]) {
        let index = self.targets.iter().position(|entry| entry.0 == target).unwrap_or_else(|| {
            self.targets.push((target, 0, [[0; LANES]; 4]));
            self.targets.len() - 1
        });
        let (_, exported, rows) = &mut self.targets[index];
        *exported |= mask;
        for (row, channel) in rows.iter_mut().zip(&channels) {
            if let Some(channel) = channel {
                lanes(mask).for_each(|lane| row[lane] = channel[lane]);
            }
        }
    }

    /// What `lane` exported to `target`, if anything.
    pub fn texel(&self, target: ExportTarget, lane: usize) -> Option<Texel> {
        let (_, _, rows) = self.targets.iter().find(|entry| entry.0 == target && entry.1 >> lane & 1 != 0)?;
        Some(rows.each_ref().map(|row| row[lane]))
    }
}
