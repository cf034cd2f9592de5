//! Typed ids.

/// Defines a dense `u32` id.
#[macro_export]
macro_rules! entity {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        impl $name {
            /// The id with this index.
            #[inline]
            $visibility const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The index into side tables.
            #[inline]
            $visibility const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
