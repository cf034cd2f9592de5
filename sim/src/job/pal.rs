//! The user SGPRs that PAL writes of its own accord. It knows an object's note, and nothing of `.gcnc.info`.

use crate::registers::program::ProgramRegisters;
use gcnc_machine::info::{HardwareStage, MAX_USER_SGPRS};
use gcnc_machine::object::{CodeObject, pal};

/// What the note says to load into each user SGPR.
pub(super) struct UserDataMap([Option<u32>; MAX_USER_SGPRS as usize]);

/// The values that come from PAL rather than from its client.
pub(super) struct OwnValues {
    pub global_table: u32,
    pub first_vertex: u32,
    pub first_instance: u32,
}

impl UserDataMap {
    pub fn new(object: &CodeObject<'_>, stage: HardwareStage) -> Self {
        let first = ProgramRegisters::of(stage, object.target).user_data;
        Self(std::array::from_fn(|number| object.register(first + 4 * number as u32)))
    }

    /// Overwrites what the client meant `sgprs` to hold wherever PAL would.
    pub fn apply(&self, own: &OwnValues, sgprs: &mut [Option<u32>]) {
        let mut write = |number: usize, value| sgprs.get_mut(number).into_iter().for_each(|sgpr| *sgpr = value);
        let find = |wanted| self.0.iter().position(|&source| source == Some(wanted));
        // The two bases go side by side, whichever of them the note names.
        if let Some(number) = find(pal::BASE_VERTEX).or_else(|| find(pal::BASE_INSTANCE)?.checked_sub(1)) {
            write(number, Some(own.first_vertex));
            write(number + 1, Some(own.first_instance));
        }
        // The client's entries are written as one run, which destroys whatever lies between them.
        let is_entry = |source: &Option<u32>| source.is_some_and(|source| source < pal::GLOBAL_TABLE);
        if let Some((first, last)) = self.0.iter().position(is_entry).zip(self.0.iter().rposition(is_entry)) {
            (first..last).filter(|&number| !is_entry(&self.0[number])).for_each(|number| write(number, None));
        }
        write(0, Some(own.global_table));
        // The shader's own table, which none of ours has.
        write(1, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The SGPRs after PAL's writes, when the client has put 100 in each.
    fn written(sources: &[Option<u32>]) -> Vec<Option<u32>> {
        let map = UserDataMap(std::array::from_fn(|number| sources.get(number).copied().flatten()));
        let mut sgprs = vec![Some(100); sources.len()];
        map.apply(&OwnValues { global_table: 7, first_vertex: 8, first_instance: 9 }, &mut sgprs);
        sgprs
    }

    #[test]
    fn the_first_two_registers_and_the_one_after_the_base_vertex_are_pal_s() {
        let sources = [0, 1, 2, pal::BASE_VERTEX].map(Some);
        assert_eq!(written(&[&sources[..], &[None]].concat()), [Some(7), None, Some(100), Some(8), Some(9)]);
        assert_eq!(written(&[None, None, Some(2), Some(pal::BASE_INSTANCE)])[2..], [Some(8), Some(9)]);
    }

    #[test]
    fn nothing_survives_between_the_client_s_entries() {
        assert_eq!(written(&[None, None, Some(2), Some(pal::DRAW_INDEX), Some(4)])[2..], [Some(100), None, Some(100)]);
    }
}
