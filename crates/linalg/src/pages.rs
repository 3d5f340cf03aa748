//! Storage for large matrices.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use tutelage_core::{Error, Remedy, Result};

use crate::Real;

/// Zeros that take up memory only once written, on huge pages where the system has them.
///
/// Faulting in ordinary pages costs more than computing the kernel values that fill them.
#[derive(Debug)]
pub(crate) struct Pages<T> {
    bytes: MmapMut,
    values: PhantomData<T>,
}

impl<T: Real> Pages<T> {
    pub(crate) fn zeros(count: usize) -> Result<Self> {
        let bytes =
            MmapMut::map_anon(count * size_of::<T>()).map_err(|cause| Error::Unworkable {
                cause: format!("the system refused working memory ({cause})"),
                remedies: &[Remedy::Lower("memory")],
            })?;
        // Only advice: without it the pages are small, and the results the same.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        Ok(Self { bytes, values: PhantomData })
    }
}

impl<T: Real> Deref for Pages<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes)
    }
}

impl<T: Real> DerefMut for Pages<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.bytes)
    }
}
