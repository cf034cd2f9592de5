//! Drops instructions from a few samples with `tools/mutate`. The jobs' results only have to be the original code's.

use crate::case::{Case, generations, per_lane};
use gcnc::Target;
use gcnc_mutate::{Campaign, Kind, Outcome, Reason};
use std::num::NonZeroUsize;

fn mutate(cases: impl IntoIterator<Item = Case>, target: Target) -> Campaign {
    let (folder, mut campaign) = (tempfile::tempdir().unwrap(), Campaign::new(NonZeroUsize::MIN, 0));
    for case in cases {
        campaign.run(&case.write_job(folder.path()), target).unwrap();
    }
    campaign
}

fn caught(campaign: &Campaign, kind: Kind) -> usize {
    [Outcome::Reported, Outcome::WrongOutput].map(|outcome| campaign.tally().count(kind, outcome)).iter().sum()
}

#[test]
fn each_kind_of_dropped_instruction_is_caught() {
    let derivatives = Case::draw("half_screen.vert", "derivatives.frag", |_, _| [[0.0; 4]]);
    let prefix_sum = Case::dispatch("prefix_sum.comp", [1, 1, 1]).input(&[1; 256]);
    let campaign = mutate([derivatives, prefix_sum], generations()[2]);
    for kind in [Kind::Wait, Kind::Nop, Kind::Barrier, Kind::WholeQuads, Kind::ExecRestore] {
        assert!(caught(&campaign, kind) > 0, "no {} is caught:\n{}", kind.name(), campaign.tally());
    }
    for miss in campaign.misses() {
        assert!(!matches!(miss.reason, Reason::SamePath { .. } | Reason::Unused), "{miss:?}");
    }
}

/// The shader has loops and a table, so a miss also shows that branches and constant data survive a drop.
#[test]
fn a_wait_for_another_path_is_missed_and_explained() {
    let campaign = mutate([per_lane("arrays.comp", |_, _, _| [0; 2])], generations()[0]);
    let reasons = Vec::from_iter(campaign.misses().filter(|miss| miss.kind == Kind::Wait).map(|miss| miss.reason));
    assert!(!reasons.is_empty() && reasons.iter().all(|it| matches!(it, Reason::OtherPath { .. })), "{reasons:?}");
}

#[test]
fn one_job_is_enough_to_catch_a_mutant_of_shared_code() {
    let [whole, split] = ["screen.vert", "half_screen.vert"]
        .map(|vertex| move || Case::draw(vertex, "derivatives.frag", |_, _| [[0.0; 4]]));
    let outcome = |cases: Vec<Case>| {
        let campaign = mutate(cases, generations()[3]);
        (caught(&campaign, Kind::WholeQuads), campaign.tally().count(Kind::WholeQuads, Outcome::Missed))
    };
    // Without helpers, `s_wqm` changes nothing.
    assert_eq!(outcome(vec![whole()]), (0, 1));
    assert_eq!(outcome(vec![whole(), split(), whole()]), (1, 0));
}

#[test]
fn each_kind_of_wait_and_cure_on_rdna_is_caught() {
    for (chip, kinds) in [
        ("gfx1010", &[Kind::Wait, Kind::AluWait, Kind::Barrier][..]),
        ("gfx1100", &[Kind::Wait, Kind::InterpolationWait, Kind::Barrier]),
        ("gfx1201", &[Kind::Wait, Kind::InterpolationWait, Kind::AluWait, Kind::Barrier]),
    ] {
        let varyings = Case::draw("slanted.vert", "show_uv.frag", |_, _| [[0.0; 4]]);
        let prefix_sum = Case::dispatch("prefix_sum.comp", [1, 1, 1]).input(&[1; 256]);
        let campaign = mutate([varyings, prefix_sum, per_lane("collatz.comp", |_, _, _| [0])], chip.parse().unwrap());
        for &kind in kinds {
            assert!(caught(&campaign, kind) > 0, "no {} is caught on {chip}:\n{}", kind.name(), campaign.tally());
        }
        assert!(campaign.misses().all(|miss| !matches!(miss.reason, Reason::SamePath { .. })), "{chip}");
    }
}
