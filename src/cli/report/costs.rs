//! Finds a shader's code in a profile, and sums what each instruction cost over all the launches that ran it.

use super::flow::ListingGraph;
use gcnc_sim::profile::{Cost, Profile, StageProfile};

#[derive(Default)]
pub struct Costs {
    /// For each instruction of the listing.
    pub instructions: Vec<Cost>,
    pub total: Cost,
    pub launches: u64,
    pub waves: u64,
    pub vector_cycles: u64,
}

impl Costs {
    /// None if the code, which starts at `text_address`, never ran.
    pub fn find(profile: &Profile, flow: &ListingGraph, text_address: u64) -> Option<Self> {
        let listing: Vec<String> = flow.insts.iter().map(|inst| inst.display(flow.target).to_string()).collect();
        // The place in the listing of each instruction that the stage ran, if the listing has them all.
        let places = |stage: &StageProfile| -> Option<Vec<usize>> {
            let places = stage.code.iter().map(|ran| {
                let word = usize::try_from(ran.address.checked_sub(text_address)? / 4).ok()?;
                flow.offsets.binary_search(&word).ok().filter(|&index| listing[index] == ran.text)
            });
            places.collect()
        };
        let mut costs = Self { instructions: vec![Cost::default(); listing.len()], ..Self::default() };
        for (stage, places) in profile.stages.iter().filter_map(|stage| Some((stage, places(stage)?))) {
            for (ran, index) in stage.code.iter().zip(places) {
                costs.instructions[index] += ran.cost;
                costs.total += ran.cost;
            }
            costs.launches += 1;
            costs.waves = costs.waves.saturating_add(stage.waves);
            costs.vector_cycles = costs.vector_cycles.saturating_add(stage.vector_cycles);
        }
        (costs.total.executions > 0).then_some(costs)
    }
}
