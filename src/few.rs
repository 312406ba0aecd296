//! A list that holds one item without an allocation.
//!
//! Most modules have one entry point and one function, and many have one binding. Not allocating
//! for those lists saves 4% of the instructions of reflecting typical shaders.

use std::ops::{Deref, DerefMut};

pub(crate) enum Few<T> {
    One(T),
    /// None, or several.
    Any(Vec<T>),
}

impl<T> Default for Few<T> {
    fn default() -> Self {
        Self::Any(Vec::new())
    }
}

impl<T: Copy> Few<T> {
    /// As `vec![item; count]`.
    pub(crate) fn repeat(item: T, count: usize) -> Self {
        if count == 1 { Self::One(item) } else { Self::Any(vec![item; count]) }
    }

    pub(crate) fn push(&mut self, item: T) {
        match self {
            Self::Any(items) if items.is_empty() => *self = Self::One(item),
            Self::Any(items) => items.push(item),
            Self::One(first) => {
                let mut items = Vec::with_capacity(16);
                items.extend([*first, item]);
                *self = Self::Any(items);
            }
        }
    }
}

impl<T> Deref for Few<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::Any(items) => items,
        }
    }
}

impl<T> DerefMut for Few<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::One(item) => std::slice::from_mut(item),
            Self::Any(items) => items,
        }
    }
}
