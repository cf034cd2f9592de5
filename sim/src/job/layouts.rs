//! Serves a shader that was compiled for a caller's layout: heaps, inline blocks, dynamic offsets and the user table.

use super::bind::{Inputs, place};
use super::load::Loaded;
use super::{JobError, invalid};
use crate::memory::{Memory, bytes_of};
use gcnc_machine::info::{Binding, DescriptorHome, UserData};

/// A job has no dynamic offsets. Each number gets one, and its buffer's descriptor points that far before the buffer.
pub(super) fn dynamic_offset(number: u32) -> u32 {
    256 * (number % 1024 + 1)
}

impl Inputs<'_> {
    pub(super) fn user_table(&self, loaded: &Loaded, memory: &mut Memory) -> Result<Vec<u8>, JobError> {
        let mut table = Vec::new();
        for entry in &loaded.info.user_table {
            if entry.content == UserData::UserTable {
                return Err(invalid!("the user table holds its own address"));
            }
            let words = self.user_words(entry.content, loaded, memory)?;
            place(&mut table, 4 * u64::from(entry.first), &bytes_of(&words))?;
        }
        Ok(table)
    }

    /// The descriptors that lie in `home`, over `table`.
    pub(super) fn in_home(
        &self,
        loaded: &Loaded,
        home: DescriptorHome,
        table: Vec<u8>,
        memory: &mut Memory,
    ) -> Result<Vec<u8>, JobError> {
        self.table(loaded.info.bindings.iter().filter(|binding| binding.home == home), table, false, memory)
    }

    /// A descriptor that is user data itself.
    pub(super) fn own_descriptor(
        &self,
        content: UserData,
        loaded: &Loaded,
        memory: &mut Memory,
    ) -> Result<Vec<u32>, JobError> {
        let is_meant =
            |binding: &&Binding| binding.home == DescriptorHome::UserData && binding.as_user_data() == content;
        let bytes = self.table(loaded.info.bindings.iter().filter(is_meant), Vec::new(), false, memory)?;
        Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    /// Where an element of a binding lies in its table.
    pub(super) fn element_offset(&self, binding: &Binding, element: u32) -> u64 {
        let first = binding.index_push_constant.map_or(0, |offset| self.push_constant(offset));
        u64::from(binding.offset) + (u64::from(first) + u64::from(element)) * u64::from(binding.stride)
    }

    /// What the table holds for an element whose descriptor would be `words`.
    pub(super) fn element_contents(
        binding: &Binding,
        element: u32,
        mut words: Vec<u32>,
        memory: &Memory,
    ) -> Result<Vec<u8>, JobError> {
        let address = u64::from(words[0]) | u64::from(words[1]) << 32;
        if let Some(bytes) = binding.inline_bytes {
            let contents = memory.bytes(address, bytes.min(words[2]) as usize);
            return Ok(contents.ok_or_else(|| invalid!("only a uniform buffer can be inline"))?.to_vec());
        }
        if let Some(first) = binding.dynamic_offset {
            let start = address.wrapping_sub(dynamic_offset(first.wrapping_add(element)).into());
            (words[0], words[1]) = (start as u32, (start >> 32) as u32);
        }
        Ok(bytes_of(&words))
    }
}
