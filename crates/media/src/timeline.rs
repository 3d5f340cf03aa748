//! Which moments of a file are sampled.

use serde::Serialize;

use crate::{Error, Result};

/// The most segments of one file.
const MOST_SEGMENTS: f64 = 100_000.0;

/// A stretch of a file, in seconds from its start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Span {
    /// Where it starts.
    pub start: f64,
    /// Where it ends.
    pub end: f64,
}

impl Span {
    pub(crate) fn length(self) -> f64 {
        self.end - self.start
    }

    /// Its middle.
    pub fn centre(self) -> f64 {
        self.start.midpoint(self.end)
    }

    /// Its equal parts, in order.
    pub(crate) fn divide(self, count: usize) -> impl Iterator<Item = Self> {
        let edge = move |at: usize| self.start + self.length() * at as f64 / count as f64;
        (0..count).map(move |at| Self { start: edge(at), end: edge(at + 1) })
    }
}

/// A file's segments, or the whole file. A remainder of less than half a segment joins the last.
pub(crate) fn segments(duration: f64, length: Option<f64>) -> Result<Vec<Span>> {
    let count = length.map_or(1.0, |length| (duration / length).round().max(1.0));
    if count > MOST_SEGMENTS {
        let reason = format!("it has {count} segments, and the limit is {MOST_SEGMENTS}");
        return Err(Error::Undecodable(reason));
    }
    // Rounding to microseconds keeps three tenths from being 0.30000000000000004.
    let edge = |at: usize| match length.filter(|_| at < count as usize) {
        Some(length) => (at as f64 * length * 1e6).round() / 1e6,
        None if at == 0 => 0.0,
        None => duration,
    };
    Ok((0..count as usize).map(|at| Span { start: edge(at), end: edge(at + 1) }).collect())
}

/// Groups consecutive cells that one pass of a decoder can serve: those of one length, which is at
/// most `longest`. Between longer cells it is cheaper to seek.
pub(crate) fn passes(cells: &[Span], longest: f64) -> impl Iterator<Item = &[Span]> {
    cells.chunk_by(move |a, b| a.length() <= longest && (a.length() - b.length()).abs() < 1e-5)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(duration: f64, length: Option<f64>) -> Vec<(f64, f64)> {
        segments(duration, length).unwrap().iter().map(|span| (span.start, span.end)).collect()
    }

    #[test]
    fn segments_cover_the_file_and_none_is_a_sliver() {
        assert_eq!(edges(4.1, Some(2.0)), [(0.0, 2.0), (2.0, 4.1)]);
        assert_eq!(edges(5.0, Some(2.0)), [(0.0, 2.0), (2.0, 4.0), (4.0, 5.0)]);
        assert_eq!(edges(0.3, Some(2.0)), [(0.0, 0.3)]);
        assert_eq!(edges(7.0, None), [(0.0, 7.0)]);
        assert!(segments(86_000.0, Some(0.1)).is_err());
    }

    #[test]
    fn close_cells_share_a_pass_and_distant_ones_do_not() {
        let sizes = |duration, length| {
            let spans = segments(duration, length).unwrap();
            let cells: Vec<_> = spans.iter().flat_map(|span| span.divide(3)).collect();
            passes(&cells, 4.0).map(<[_]>::len).collect::<Vec<_>>()
        };
        assert_eq!(sizes(6.5, Some(2.0)), [6, 3]);
        assert_eq!(sizes(3600.0, None), [1, 1, 1]);
    }
}
