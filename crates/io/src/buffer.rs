//! Large buffers, filled at the speed of memory.

use std::fs::File;
use std::io;

use bytemuck::Pod;
use positioned_io::ReadAt;
use rayon::prelude::*;

const HUGE_PAGE: usize = 2 << 20;

/// `count` zeros, in huge pages where the system grants them on request.
///
/// With ordinary pages, faults take longer than copying a cached file does.
pub(crate) fn zeroed<T: Pod>(count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    prefer_huge_pages(bytemuck::cast_slice_mut(&mut values));
    values
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe wrapper gives advice on memory that a `Vec` owns")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(pages) = bytes.get_mut(skipped..).filter(|pages| pages.len() >= HUGE_PAGE) {
        // SAFETY: the range is ours alone, and this advice changes none of its bytes.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}

/// Reads `count` values that start at byte `offset`, on all threads if they are many.
pub(crate) fn read_values<T: Pod>(file: &File, offset: u64, count: usize) -> io::Result<Vec<T>> {
    const PIECE: usize = 2 * HUGE_PAGE;
    let mut values = zeroed(count);
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
    if bytes.len() <= PIECE {
        file.read_exact_at(offset, bytes)?;
    } else {
        let pieces = bytes.par_chunks_mut(PIECE).enumerate();
        pieces.try_for_each(|(n, piece)| file.read_exact_at(offset + (n * PIECE) as u64, piece))?;
    }
    Ok(values)
}

/// The transpose of a row-major matrix, copied in bands that stay in the cache.
pub(crate) fn transposed<T: Pod + Send + Sync>(
    values: &[T],
    rows: usize,
    columns: usize,
) -> Vec<T> {
    const BAND: usize = 16;
    let mut flipped = zeroed(values.len());
    flipped.par_chunks_mut(BAND * rows.max(1)).enumerate().for_each(|(band, target)| {
        let width = target.len() / rows;
        for (row, source) in values.chunks_exact(columns).enumerate() {
            for (column, &value) in source[band * BAND..][..width].iter().enumerate() {
                target[column * rows + row] = value;
            }
        }
    });
    flipped
}
