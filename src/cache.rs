//! The key under which a driver may keep what it has compiled.

use crate::source::Form;
use crate::{Options, Source};
use sha2::{Digest, Sha256};
use std::fmt;
use std::hash::{Hash, Hasher};

/// A SHA-256 hash of all that a compilation depends on: this build of the library, the options and the source.
/// Equal keys stand for equal results. It displays as 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CacheKey(pub [u8; 32]);

impl CacheKey {
    /// The key for [`compile`](crate::compile).
    pub fn new<'a>(source: impl Into<Source<'a>>, options: &Options) -> Self {
        Self::of("shader", &[(source.into(), options)])
    }

    /// The key for [`compile_pipeline`](crate::Compiler::compile_pipeline).
    pub fn of_pipeline(stages: &[(Source<'_>, &Options)]) -> Self {
        Self::of("pipeline", stages)
    }

    fn of(kind: &str, stages: &[(Source<'_>, &Options)]) -> Self {
        let mut hasher = Sha256Hasher::default();
        (env!("CARGO_PKG_VERSION"), env!("GCNC_SOURCE_HASH"), kind, stages.len()).hash(&mut hasher);
        for (source, options) in stages {
            options.hash(&mut hasher);
            match source.0 {
                Form::Bytes(bytes) => (0u8, bytes).hash(&mut hasher),
                Form::Built(module) => (1u8, gcnc_ir::text::print(module)).hash(&mut hasher),
            }
        }
        Self(hasher.0.finalize().into())
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

#[derive(Default)]
struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().into_iter().fold(0, |bits, byte| bits << 8 | u64::from(byte))
    }
}
