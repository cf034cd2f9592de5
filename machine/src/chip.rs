//! The chips that code can be made for. It knows nothing of instructions, and [`target`](crate::target) exports it.

mod counters;
mod features;
mod limits;
mod occupancy;
mod table;
mod wave;

pub use counters::{Counter, CounterRule, EventRule, WaitCounters, WaitEvent};
pub use features::{Capabilities, Errata, Feature};
pub use limits::ChipLimits;
pub use occupancy::{Occupancy, OccupancyLimit};
pub(crate) use table::Family;
pub use table::{Chip, Generation};
pub use wave::WaveSize;

use std::{fmt, ops::Deref, str::FromStr};

/// A GPU to compile for. Parse one from its name (`gfx803`) or a code name (`polaris10`), in any letter case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    chip: &'static Chip,
    wave: WaveSize,
}

impl Target {
    /// Every target, oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        table::CHIPS.iter().map(|chip| Self { chip, wave: WaveSize::Wave64 })
    }

    /// The size of the waves that code is made for. It is 64 until [`Self::with_wave`] says otherwise.
    #[doc(hidden)]
    #[inline]
    pub fn wave(self) -> WaveSize {
        self.wave
    }

    /// The same chip with waves of this size, if it has them.
    #[doc(hidden)]
    #[inline]
    pub fn with_wave(self, wave: WaveSize) -> Option<Self> {
        (wave == WaveSize::Wave64 || self.has(Capabilities::WAVE32)).then_some(Self { wave, ..self })
    }

    /// The same chip with each size of wave that it has.
    #[doc(hidden)]
    pub fn with_each_wave(self) -> impl Iterator<Item = Self> {
        [WaveSize::Wave32, WaveSize::Wave64].into_iter().filter_map(move |wave| self.with_wave(wave))
    }

    /// The name that LLVM uses, such as `gfx803`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The code names of the chips that it stands for.
    pub fn code_names(self) -> &'static [&'static str] {
        self.code_names
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.code_names.iter().copied())
    }
}

/// The inner crates reach capabilities, errata and limits this way. It is no part of gcnc's interface.
#[doc(hidden)]
impl Deref for Target {
    type Target = Chip;

    #[inline]
    fn deref(&self) -> &Chip {
        self.chip
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A name that is neither a target's nor a chip's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target {name:?}; the nearest is {nearest}")]
pub struct UnknownTarget {
    name: String,
    nearest: &'static str,
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        Self::all().find(|target| target.names().any(|known| known.eq_ignore_ascii_case(name))).ok_or_else(|| {
            let name: String = name.chars().take(64).collect();
            let lower = name.to_ascii_lowercase();
            let names = Self::all().flat_map(Self::names);
            let distance = |known: &&str| strsim::damerau_levenshtein(known, &lower);
            let nearest = names.fold(table::CHIPS[0].name, |best, known| std::cmp::min_by_key(best, known, distance));
            UnknownTarget { name, nearest }
        })
    }
}
