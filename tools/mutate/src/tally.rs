//! The counts of outcomes.

use crate::{Kind, Outcome};
use std::collections::BTreeMap;
use std::fmt;

/// How many mutants of each kind had each outcome. It displays as a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally(BTreeMap<(Kind, Outcome), usize>);

impl Tally {
    pub(crate) fn add(&mut self, kind: Kind, outcome: Outcome) {
        *self.0.entry((kind, outcome)).or_default() += 1;
    }

    /// How many of `kind` had `outcome`.
    pub fn count(&self, kind: Kind, outcome: Outcome) -> usize {
        self.0.get(&(kind, outcome)).copied().unwrap_or(0)
    }

    fn write_row(&self, f: &mut fmt::Formatter<'_>, name: &str, kinds: &[Kind]) -> fmt::Result {
        let [reported, wrong, missed, never_ran] =
            [Outcome::Reported, Outcome::WrongOutput, Outcome::Missed, Outcome::NeverRan]
                .map(|outcome| kinds.iter().map(|&kind| self.count(kind, outcome)).sum::<usize>());
        let dropped = reported + wrong + missed;
        writeln!(f, "{name:<12} {dropped:>8} {reported:>17} {wrong:>13} {missed:>7} {never_ran:>10}")
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kind          dropped  fault or warning  wrong output  missed  never ran")?;
        Kind::ALL.into_iter().try_for_each(|kind| self.write_row(f, kind.name(), &[kind]))?;
        self.write_row(f, "all", &Kind::ALL)
    }
}
