//! Samples that are spread over the rows, and need no seed.

use std::f64::consts::GOLDEN_RATIO;

use tutelage_core::Features;

/// A position from each of up to `most` equal stretches of `0..count`. The place within the stretch
/// varies, or rows whose classes take turns could be sampled from one class alone.
pub fn spaced(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |at| {
        let (start, end) = (at * count / taken, (at + 1) * count / taken);
        start + ((at as f64 * GOLDEN_RATIO).fract() * (end - start) as f64) as usize
    })
}

/// Up to `most` of the rows, from all over.
pub fn spaced_rows(rows: &Features, most: usize) -> Features<'static> {
    rows.select(&spaced(rows.rows(), most).collect::<Vec<_>>())
}
