//! Gives the channels that pass between two stages consecutive words.

use crate::context::Context;
use crate::outputs::WrittenSlots;
use gcnc_ir::{Channel, Module, Op, Value};

pub const WORD_BYTES: u32 = 4;

/// Some channels, in the order of their words.
#[derive(Clone, Debug, Default)]
pub struct Packing(Vec<Channel>);

impl FromIterator<Channel> for Packing {
    fn from_iter<T: IntoIterator<Item = Channel>>(channels: T) -> Self {
        let mut channels: Vec<_> = channels.into_iter().collect();
        channels.sort_unstable();
        channels.dedup();
        Self(channels)
    }
}

impl Packing {
    /// The inputs that a shader reads of its vertices.
    pub fn of_vertex_inputs(shader: &Module) -> Self {
        let read = |op| if let Op::VertexInput(channel) = op { Some(channel) } else { None };
        shader.entry().all_ops().filter_map(read).collect()
    }

    pub fn channels(&self) -> &[Channel] {
        &self.0
    }

    pub fn words(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn word_of(&self, channel: Channel) -> Option<u32> {
        self.0.binary_search(&channel).ok().map(|word| word as u32)
    }

    /// Each word that `written` has a value for, with that value.
    pub fn written<'a>(&'a self, written: &'a WrittenSlots) -> impl Iterator<Item = (u32, Value)> + 'a {
        (0..).zip(&self.0).filter_map(|(word, &channel)| Some((word, written.channel(channel)?)))
    }

    /// Stores what has been written of them to LDS.
    pub fn store_lds(&self, cx: &mut Context, address: Value, written: &WrittenSlots) {
        self.written(written).for_each(|(word, value)| cx.store_lds(address, WORD_BYTES * word, value));
    }

    /// The distance between vertices in LDS.
    pub fn lds_stride(&self) -> u32 {
        lds_stride(self.words())
    }
}

/// The bytes for a record of so many words that each lane has in LDS. An odd number of pairs keeps 64-bit accesses
/// aligned, and the lanes in different banks.
pub fn lds_stride(words: u32) -> u32 {
    if words <= 1 { WORD_BYTES * words } else { 2 * WORD_BYTES * (words.div_ceil(2) | 1) }
}
