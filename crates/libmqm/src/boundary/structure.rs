//! A copy of one of the application's structures, of whichever version it has.

use std::{
    ops::{Deref, DerefMut},
    ptr,
};

use mqi::Reason;

use super::memory::{Plain, Ptr};

/// A structure that has grown by versions.
pub(crate) trait Layout: Plain + Default {
    /// What it starts with.
    const ID: &[u8];
    const VERSION_OFFSET: usize;
    /// Where the last field of each version ends, from version 1 on.
    const LENGTHS: &[usize];
    /// The reason code for a faulty one.
    const ERROR: Reason;
}

/// The newest version of `T`. Fields that the application's version lacks have their initial values,
/// and the memory where they would lie is never touched.
pub(crate) struct Structure<T> {
    origin: Ptr,
    length: usize,
    value: T,
}

impl<T: Layout> Structure<T> {
    pub(crate) fn read(origin: Ptr) -> Result<Self, Reason> {
        if origin.field(T::ID.len() as isize) != T::ID {
            return Err(T::ERROR);
        }
        let version = origin.after(T::VERSION_OFFSET as isize).cast::<i32>().read();
        let index = version.and_then(|version| usize::try_from(version).ok()?.checked_sub(1));
        let length = *index.and_then(|index| T::LENGTHS.get(index)).ok_or(T::ERROR)?;
        assert!(length <= size_of::<T>());
        let mut value = T::default();
        // SAFETY: by the contract the structure is as long as its version says. That much fits in
        // `value`, for which any bits are valid.
        unsafe { ptr::copy_nonoverlapping(origin.0, (&raw mut value).cast(), length) };
        Ok(Self { origin, length, value })
    }

    /// For a parameter that may be null.
    pub(crate) fn optional(origin: Ptr) -> Result<Option<Self>, Reason> {
        (!origin.is_null()).then(|| Self::read(origin)).transpose()
    }

    /// Copies it back.
    pub(crate) fn store(&self) {
        // SAFETY: these are the bytes that were read, and the structure is an output of the call.
        unsafe {
            ptr::copy_nonoverlapping((&raw const self.value).cast(), self.origin.0, self.length)
        }
    }

    pub(crate) fn origin(&self) -> Ptr {
        self.origin
    }

    /// What one of its pairs of a pointer and an offset leads to.
    pub(crate) fn follow(&self, pointer: Ptr, offset: i32) -> Ptr {
        self.origin.or_offset(pointer, offset)
    }
}

impl Ptr {
    /// `pointer`, or else `offset` from here, or else null.
    pub(crate) fn or_offset(self, pointer: Self, offset: i32) -> Self {
        if pointer.is_null() && offset != 0 { self.after(offset as isize) } else { pointer }
    }
}

impl<T> Deref for Structure<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Structure<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
