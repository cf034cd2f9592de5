//! Typed ids, and the tables that they index.
//!
//! An id is a dense `u32`. What is known about it lies in an [`EntityMap`] that the pass owns, and which only that kind
//! of id can index. Cranelift's `entity` crate is the model.

mod sort;

pub use sort::sort_by_key;

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A dense id.
pub trait Entity: Copy {
    /// The id with this index.
    fn new(index: usize) -> Self;

    /// Its place among the ids of its kind.
    fn index(self) -> usize;
}

/// Defines a dense `u32` id. Its number is private to the module, unless a visibility follows in brackets.
#[macro_export]
macro_rules! entity {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident $(($field:vis u32))?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name($($field)? u32);

        #[allow(dead_code, reason = "not every id is made from, or turned into, an index")]
        impl $name {
            /// The id with this index.
            #[inline]
            $visibility const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its place among the ids of its kind.
            #[inline]
            $visibility const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl $crate::Entity for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// A value for each id of the kind `K`, from the first up to the map's length.
#[derive(Debug, PartialEq, Eq)]
pub struct EntityMap<K, V> {
    values: Vec<V>,
    key: PhantomData<fn(K)>,
}

impl<K, V> Default for EntityMap<K, V> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<K, V: Clone> Clone for EntityMap<K, V> {
    fn clone(&self) -> Self {
        self.values.clone().into()
    }

    fn clone_from(&mut self, source: &Self) {
        self.values.clone_from(&source.values);
    }
}

impl<K, V> From<Vec<V>> for EntityMap<K, V> {
    fn from(values: Vec<V>) -> Self {
        Self { values, key: PhantomData }
    }
}

impl<K, V> FromIterator<V> for EntityMap<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<K, V> Extend<V> for EntityMap<K, V> {
    fn extend<I: IntoIterator<Item = V>>(&mut self, values: I) {
        self.values.extend(values);
    }
}

impl<K: Entity, V: Clone> EntityMap<K, V> {
    /// A map of `len` copies of `value`.
    pub fn filled(len: usize, value: V) -> Self {
        vec![value; len].into()
    }

    /// Makes it hold `len` copies of `value`, and keeps its buffer.
    #[inline]
    pub fn reset(&mut self, len: usize, value: V) {
        self.values.clear();
        self.values.resize(len, value);
    }

    /// Cuts it to `len` ids, or gives the new ones `value`.
    #[inline]
    pub fn resize(&mut self, len: usize, value: V) {
        self.values.resize(len, value);
    }
}

impl<K: Entity, V> EntityMap<K, V> {
    /// How many ids it covers.
    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether it covers no id.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Empties it, and keeps its buffer.
    #[inline]
    pub fn clear(&mut self) {
        self.values.clear();
    }

    /// The id that [`Self::push`] gives next.
    #[inline]
    pub fn next_key(&self) -> K {
        K::new(self.values.len())
    }

    /// Adds an id with this value.
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        let key = self.next_key();
        self.values.push(value);
        key
    }

    /// The value of an id, if the map covers that.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.values.get(key.index())
    }

    /// The same, to change.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.values.get_mut(key.index())
    }

    /// The ids, in order.
    #[inline]
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone + use<K, V> {
        (0..self.values.len()).map(K::new)
    }

    /// The values, in the order of their ids.
    #[inline]
    pub fn values(&self) -> &[V] {
        &self.values
    }

    /// The same, to change.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.values
    }

    /// Each id with its value.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + Clone {
        self.keys().zip(&self.values)
    }

    /// The same, to change.
    #[inline]
    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (K, &mut V)> {
        self.keys().zip(&mut self.values)
    }
}

impl<K: Entity, V> Index<K> for EntityMap<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, key: K) -> &V {
        &self.values[key.index()]
    }
}

impl<K: Entity, V> IndexMut<K> for EntityMap<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.values[key.index()]
    }
}
