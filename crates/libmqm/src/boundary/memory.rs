//! Pointers into the application's memory. Nothing is assumed to be aligned, and no reference is
//! ever made, so arguments may overlap.

use std::{ffi::CStr, ptr};

use mqi::Reason;

/// A type for which any bits are a value.
///
/// # Safety
///
/// It must have no invalid bit patterns.
pub(crate) unsafe trait Plain: Copy {}

// SAFETY: any bits are an integer.
unsafe impl Plain for u8 {}
// SAFETY: as above.
unsafe impl Plain for i32 {}
// SAFETY: as above.
unsafe impl Plain for i64 {}
// SAFETY: an array has no bits but those of its items.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// A pointer that the application gave, in an argument or a structure. There is no other way to
/// come by one that is not null.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ptr<T = u8>(pub(super) *mut T);

// SAFETY: another thread follows a pointer only while the call that brought it waits. A callback's
// areas are kept longer, but are only handed back to the application.
unsafe impl<T> Send for Ptr<T> {}

impl<T: Plain> Ptr<T> {
    pub(crate) const NULL: Self = Self(ptr::null_mut());

    pub(crate) fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Itself, or `reason` if it is null.
    pub(crate) fn required(self, reason: Reason) -> Result<Self, Reason> {
        if self.is_null() { Err(reason) } else { Ok(self) }
    }

    pub(crate) fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0.cast())
    }

    /// The pointer `bytes` further on. Null stays null.
    pub(crate) fn after(self, bytes: isize) -> Self {
        if self.is_null() { self } else { Self(self.0.wrapping_byte_offset(bytes)) }
    }

    pub(crate) fn read(self) -> Option<T> {
        // SAFETY: by the contract it leads to a `T`, whose bits are all valid.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// Does nothing if it is null.
    pub(crate) fn write(self, value: T) {
        if !self.is_null() {
            // SAFETY: by the contract an output parameter leads to room for a `T`.
            unsafe { self.0.write_unaligned(value) }
        }
    }

    /// The array that it leads to, given the application's own count of its items.
    pub(crate) fn buffer(
        self,
        count: i32,
        bad_count: Reason,
        bad_pointer: Reason,
    ) -> Result<Buffer<T>, Reason> {
        let count = usize::try_from(count).map_err(|_| bad_count)?;
        let start = if count == 0 { self } else { self.required(bad_pointer)? };
        Ok(Buffer { start, count })
    }
}

impl Ptr {
    /// The string that the application says ends with a NUL. Null is empty.
    pub(crate) fn terminated(self) -> Buffer {
        // SAFETY: by the contract there is a NUL. The reference ends within this expression.
        let length = || unsafe { CStr::from_ptr(self.0.cast()) }.count_bytes();
        Buffer { start: self, count: if self.is_null() { 0 } else { length() } }
    }

    /// A field of `width` characters, which may be cut short by a NUL with no memory after it.
    pub(crate) fn field(self, width: isize) -> Vec<u8> {
        (0..width).map_while(|at| self.after(at).read().filter(|&byte| byte != 0)).collect()
    }
}

/// An array in the application's memory.
#[derive(Clone, Copy)]
pub(crate) struct Buffer<T = u8> {
    start: Ptr<T>,
    count: usize,
}

impl<T: Plain> Buffer<T> {
    pub(crate) fn len(self) -> usize {
        self.count
    }

    pub(crate) fn read(self) -> Vec<T> {
        let mut items = Vec::<T>::with_capacity(self.count);
        if self.count > 0 {
            let bytes = self.count * size_of::<T>();
            // SAFETY: by the contract there are `count` items. The vector is new and has room for
            // them, and any bits are a `T`.
            unsafe {
                ptr::copy_nonoverlapping(
                    self.start.0.cast::<u8>(),
                    items.as_mut_ptr().cast(),
                    bytes,
                );
                items.set_len(self.count);
            }
        }
        items
    }

    /// Writes as many of `items` as fit.
    pub(crate) fn write(self, items: &[T]) {
        let bytes = self.count.min(items.len()) * size_of::<T>();
        if bytes > 0 {
            // SAFETY: by the contract there is room for `count` items. `items` is the library's own
            // memory, since no reference leads into the application's.
            unsafe {
                ptr::copy_nonoverlapping(items.as_ptr().cast::<u8>(), self.start.0.cast(), bytes)
            }
        }
    }
}
