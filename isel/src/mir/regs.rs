//! Where a value lies.

use gcnc_machine::function::Element;
use smallvec::SmallVec;

/// The dwords that an instruction moves to or from memory.
pub type Dwords = SmallVec<[Element; 16]>;

/// The registers or constants of a value: a dword, a lane mask, a descriptor, or the two dwords of a 64-bit number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueRegs([Element; 2]);

impl ValueRegs {
    pub const NONE: Self = Self([Element::OFF; 2]);

    pub fn pair(low: Element, high: Element) -> Self {
        Self([low, high])
    }

    #[inline]
    pub fn from_fn(len: usize, mut element: impl FnMut(usize) -> Element) -> Self {
        debug_assert!(matches!(len, 1 | 2));
        Self([element(0), if len == 2 { element(1) } else { Element::OFF }])
    }

    #[inline]
    pub fn elements(&self) -> &[Element] {
        &self.0[..2 - usize::from(matches!(self.0[1], Element::OFF))]
    }

    #[inline]
    pub fn is_none(self) -> bool {
        matches!(self.0[0], Element::OFF)
    }

    #[inline]
    pub fn low(self) -> Element {
        self.0[0]
    }

    pub fn high(self) -> Element {
        debug_assert!(self.0[1] != Element::OFF, "the value has one element");
        self.0[1]
    }

    /// Its bits, if it is a constant.
    #[inline]
    pub fn constant(self) -> Option<u64> {
        match self.0 {
            [Element::Const(low), Element::OFF] => Some(low.into()),
            [Element::Const(low), Element::Const(high)] => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        }
    }
}

impl From<Element> for ValueRegs {
    #[inline]
    fn from(element: Element) -> Self {
        Self([element, Element::OFF])
    }
}
