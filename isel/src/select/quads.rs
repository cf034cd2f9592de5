//! Fills the VGPRs from which a sample in a divergent branch takes its address: see [`crate::plan::QuadAddresses`].

use super::Selector;
use super::memory::Dwords;
use gcnc_ir::Value;
use gcnc_machine::function::Element;

impl Selector<'_> {
    /// Writes the coordinates of the samples that follow `anchor`, while their quads are whole.
    pub(super) fn keep_coordinates(&mut self, anchor: Value) {
        for address in self.plan.quad_addresses.at_anchor(anchor) {
            for (word, &coordinate) in address.words.clone().zip(&address.coordinates) {
                self.out.copy(&[Element::Linear(address.first_vgpr + word)], &[self.part(coordinate)]);
            }
        }
    }

    /// What stands for the address `words` of an image instruction.
    pub(super) fn quad_address(&mut self, sample: Value, words: &[Element]) -> Dwords {
        let Some(address) = self.plan.quad_addresses.of_sample(sample) else { return words.into() };
        let place = |(word, &part)| {
            let vgpr = Element::Linear(address.first_vgpr + word);
            if !address.words.contains(&word) {
                self.out.copy(&[vgpr], &[part]);
            }
            vgpr
        };
        (0..).zip(words).map(place).collect()
    }
}
