//! Which column each index of a LIBSVM file stands for.

use tutelage_core::{Features, Sparse};

use super::{Entries, Libsvm};
use crate::error::{Parsed, refuse};
use crate::limits::Limit;
use crate::{ArrayPath, Columns, Matrix};

impl Libsvm<'_> {
    /// The features, with the columns of `like` if it is given. Columns past those get a warning.
    pub(crate) fn matrix(
        &self,
        path: &ArrayPath,
        like: Option<&Columns>,
        limit: Limit,
        warnings: &mut Vec<String>,
    ) -> Parsed<Matrix> {
        let stated = match (path.part.as_deref(), path.transpose) {
            (None, false) => None,
            (Some("0.."), false) => Some(0),
            (Some("1.."), false) => Some(1),
            _ => {
                refuse!("LIBSVM text is read whole; :0.. or :1.. says where its columns count from")
            }
        };
        if let Some(kernel) =
            stated.is_none().then(|| self.kernel(like, limit)).transpose()?.flatten()
        {
            return Ok(Matrix::new(kernel, None));
        }
        let entries = self.entries(&self.samples, limit)?;
        let remembered = like.and_then(|like| like.first_index);
        let first_index = first_index(&entries.indices, stated.or(remembered), like, path)?;
        let mut values = entries.counted_from(first_index)?;
        let count = like.map_or(values.columns(), |like| like.count);
        // Columns that the training file never mentioned were zero throughout training.
        if values.columns() > count && remembered.is_some() {
            warnings.push(format!("{path}: columns after the model's {count} are ignored"));
            let known = |row| values.entries(row).filter(|entry| (entry.0 as usize) < count);
            values = Sparse::from_rows(count, (0..values.rows()).map(known))?;
        }
        let mut matrix = Matrix::new(values.widen(count).into(), None);
        matrix.columns.first_index = Some(first_index);
        Ok(matrix)
    }

    /// A precomputed kernel, in which index 0 is each sample's serial number and no feature.
    fn kernel(&self, like: Option<&Columns>, limit: Limit) -> Parsed<Option<Features<'static>>> {
        let split = self.samples.iter().map(|sample| sample.split_serial());
        let Some((serials, samples)) = split.collect::<Option<(Vec<_>, Vec<_>)>>() else {
            return Ok(None);
        };
        let rows = samples.len();
        let numbers: Vec<f64> = serials.iter().filter_map(|serial| serial.parse().ok()).collect();
        let counts_up = |numbers: &[f64]| numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let may_be_kernel = match like {
            None => {
                let mut sorted = numbers.clone();
                sorted.sort_by(f64::total_cmp);
                rows > 1 && sorted.len() == rows && sorted[0] == 1.0 && counts_up(&sorted)
            }
            // New rows have no serial number, and give `?` or anything else in its place.
            Some(like) => {
                let is_filler = counts_up(&numbers) || serials.iter().all(|s| *s == serials[0]);
                is_filler && like.first_index.is_none()
            }
        };
        if !may_be_kernel {
            return Ok(None);
        }
        let entries = self.entries(&samples, limit)?;
        let width = like.map_or(rows, |like| like.count);
        if entries.indices.contains(&0) || entries.indices.iter().max() != Some(&(width as u32)) {
            return Ok(None);
        }
        if like.is_none() && !counts_up(&numbers) {
            refuse!(
                "it is a precomputed kernel whose lines are not in order; sort them by 0:serial"
            );
        }
        limit.admit(rows * width, size_of::<f64>())?;
        Ok(Some(Features::from(entries.counted_from(1)?).to_dense().into_owned().into()))
    }
}

/// The index of the first column: the `known` one, or the only one that fits.
fn first_index(
    indices: &[u32],
    known: Option<u32>,
    like: Option<&Columns>,
    path: &ArrayPath,
) -> Parsed<u32> {
    let last = indices.iter().max().map(|&last| last as usize);
    Ok(match (known, indices.contains(&0), like.zip(last)) {
        (Some(1), true, _) => refuse!("its columns count from 0, where they should count from 1"),
        (Some(known), ..) => known,
        (None, true, _) => 0,
        (None, false, Some((like, last))) if last < like.count => {
            let file = path.file.display();
            refuse!(
                "it mentions neither column 0 nor column {}, so its columns may count from 0 or \
                 from 1; write {file}:0.. or {file}:1..",
                like.count
            )
        }
        (None, false, _) => 1,
    })
}

impl Entries {
    fn counted_from(mut self, first_index: u32) -> Parsed<Sparse> {
        self.indices.iter_mut().for_each(|index| *index -= first_index);
        let columns = self.indices.iter().max().map_or(0, |&last| last as usize + 1);
        Ok(Sparse::new(columns, self.offsets, self.indices, self.values)?)
    }
}
