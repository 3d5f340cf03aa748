//! Samples that are each the mean of some rows.

/// A list of samples, each the mean of one or more rows in the kernel's feature space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    offsets: Vec<usize>,
    rows: Vec<usize>,
}

impl Groups {
    /// A sample for each list of rows. A sample of no rows is the zero vector.
    pub fn new<G: IntoIterator<Item = usize>>(groups: impl IntoIterator<Item = G>) -> Self {
        let (mut offsets, mut rows) = (vec![0], Vec::new());
        for group in groups {
            rows.extend(group);
            offsets.push(rows.len());
        }
        Self { offsets, rows }
    }

    /// Each of `rows` as a sample of its own.
    pub fn singles(rows: impl IntoIterator<Item = usize>) -> Self {
        Self::new(rows.into_iter().map(|row| [row]))
    }

    /// Consecutive rows, in runs of the given sizes.
    pub fn runs(sizes: impl IntoIterator<Item = usize>) -> Self {
        let mut end = 0;
        Self::new(sizes.into_iter().map(|size| {
            end += size;
            end - size..end
        }))
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The rows of one sample.
    #[inline]
    pub fn rows(&self, sample: usize) -> &[usize] {
        &self.rows[self.offsets[sample]..self.offsets[sample + 1]]
    }

    /// The rows of several samples, one sample after the other.
    pub(crate) fn rows_of(&self, samples: &[usize]) -> Vec<usize> {
        samples.iter().flat_map(|&sample| self.rows(sample)).copied().collect()
    }

    /// For each sample, the mean of `values` over its rows.
    pub fn means(&self, values: &[f64]) -> Vec<f64> {
        (0..self.count()).map(|sample| self.mean(sample, values)).collect()
    }

    #[inline]
    pub(crate) fn mean(&self, sample: usize, values: &[f64]) -> f64 {
        match self.rows(sample) {
            &[row] => values[row],
            rows => rows.iter().map(|&row| values[row]).sum::<f64>() / rows.len().max(1) as f64,
        }
    }

    /// Whether the samples are exactly the rows `0..rows`.
    pub(crate) fn is_identity(&self, rows: usize) -> bool {
        self.offsets.iter().copied().eq(0..=rows) && self.rows.iter().copied().eq(0..rows)
    }
}
