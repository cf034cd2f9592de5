//! Fills the linear VGPRs from which a sample in a divergent branch takes its address.

use super::context::Context;
use crate::mir::Dwords;
use gcnc_ir::Value;
use gcnc_machine::function::Element;

/// Writes the coordinates of the samples that follow `anchor`, while their quads are whole.
pub fn keep_coordinates(cx: &mut Context, anchor: Value) {
    for address in cx.facts.quad_addresses().at_anchor(anchor) {
        for (word, &coordinate) in address.words.clone().zip(&address.coordinates) {
            cx.mir.out.copy(&[Element::Linear(address.first_vgpr + word)], &[cx.values.element(coordinate)]);
        }
    }
}

/// What stands for the address `words` of an image instruction.
pub fn address_of(cx: &mut Context, sample: Value, words: &[Element]) -> Dwords {
    let Some(address) = cx.facts.quad_addresses().of_sample(sample) else { return words.into() };
    let place = |(word, &element)| {
        let vgpr = Element::Linear(address.first_vgpr + word);
        if !address.words.contains(&word) {
            cx.mir.out.copy(&[vgpr], &[element]);
        }
        vgpr
    };
    (0..).zip(words).map(place).collect()
}
