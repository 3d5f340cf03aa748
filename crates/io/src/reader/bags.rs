//! Bags as people hold them: ids for the rows, an array of three dimensions, a folder, or ARFF.

use std::path::PathBuf;

use tutelage_core::{Bags, Features};

use super::Reader;
use super::matrices::Unaligned;
use crate::alignment::rows_by_id;
use crate::error::{Fault, Parsed, fault, in_file, quoted, refuse};
use crate::grid::Grid;
use crate::known_bags::{KnownBags, Naming};
use crate::value::{concatenated, transpose_matrix};
use crate::{ArrayPath, Columns, Matrix, Result, Role};

impl Reader {
    /// Reads each row's bag. In LIBSVM text that is its `qid`.
    ///
    /// From then on, a file may have one row for each bag, which all of the bag's rows then get.
    pub fn bags(&mut self, path: &ArrayPath) -> Result<Bags> {
        if let Some(known) =
            self.alignment.bags.as_ref().filter(|_| self.alignment.first() == Some(path))
        {
            return Ok(known.bags.clone());
        }
        let bags = self.partition(path, Role::Bags)?;
        self.alignment.bags = Some(KnownBags::new(bags.clone(), Naming::Rows));
        Ok(bags)
    }

    /// The [bags](Self::bags) in `path` or, without one, those that the features came in.
    pub fn bags_if_any(&mut self, path: Option<&ArrayPath>) -> Result<Option<Bags>> {
        match path {
            Some(path) => self.bags(path).map(Some),
            None => Ok(self.alignment.bags.as_ref().map(|known| known.bags.clone())),
        }
    }

    /// Reads each row's group, such as the recording that it was cut from.
    pub fn groups(&mut self, path: &ArrayPath) -> Result<Bags> {
        self.partition(path, Role::Groups)
    }

    fn partition(&mut self, path: &ArrayPath, role: Role) -> Result<Bags> {
        in_file(path, || {
            let names = self.one_word_each(path, role)?;
            self.ensure_no_copy(role, |row| &names[row])?;
            Ok(Bags::new(names))
        })
    }

    /// Keeps the bags that features came in. Those of a view must be the same.
    pub(super) fn adopt_bags(&mut self, found: Option<KnownBags>, is_view: bool) -> Parsed<()> {
        match (found, &self.alignment.bags) {
            (Some(found), Some(known)) if found.bags.members() != known.bags.members() => {
                refuse!("its bags are of other sizes than those of the features")
            }
            (Some(_), None) if is_view => {
                refuse!(
                    "it holds bags of rows, where a matrix with a row for each sample is needed"
                )
            }
            (Some(found), None) => self.alignment.bags = Some(found),
            _ => {}
        }
        Ok(())
    }

    /// The rows of each file in a folder, which is a bag. A vector is one row.
    pub(super) fn folder(&mut self, path: &ArrayPath, like: Option<&Columns>) -> Parsed<Unaligned> {
        let files = self.bag_files(path)?;
        let stem =
            |file: &PathBuf| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let names: Vec<String> = files.iter().map(stem).collect();
        rows_by_id(&names)
            .map_err(|cause| fault!("each file is a bag, but among the files {cause}"))?;
        let (mut parts, mut columns, mut stored) = (Vec::new(), like.cloned(), 0);
        for file in files {
            let name = quoted(&file.file_name().unwrap_or_default().to_string_lossy());
            let found = self.bag_matrix(&ArrayPath { file, ..path.clone() }, columns.as_ref());
            let Matrix { values, columns: own } =
                found.map_err(|cause| fault!("{name}: {cause}"))?;
            let (width, expected) = (values.columns(), columns.get_or_insert(own).count);
            if values.rows() == 0 || width != expected {
                refuse!(
                    "{name} has {} rows of {width} columns, where {expected} columns are due",
                    values.rows()
                );
            }
            stored += values.stored();
            self.limit.admit(stored, size_of::<f64>())?;
            parts.push(values);
        }
        let columns = columns.ok_or_else(|| fault!("it is a folder with no files"))?;
        let ids = names
            .iter()
            .zip(&parts)
            .flat_map(|(name, part)| std::iter::repeat_n(name, part.rows()));
        let bags = Some(KnownBags::new(Bags::new(ids), Naming::Files));
        Ok(Unaligned {
            matrix: Matrix { values: concatenated(&parts, self.limit)?, columns },
            ids: None,
            bags,
        })
    }

    /// A folder's files by name, without those that are hidden or have another role.
    fn bag_files(&self, folder: &ArrayPath) -> Parsed<Vec<PathBuf>> {
        let others: Vec<_> = self.set_aside.iter().map(|(other, _)| other.identity()).collect();
        let mut files = Vec::new();
        for entry in folder.file.read_dir().map_err(Fault::Unopened)? {
            let (file, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            if name.as_encoded_bytes().starts_with(b".") || others.contains(&file.canonicalize()?) {
                continue;
            }
            if file.is_dir() {
                refuse!("it holds the folder {name:?}, where a file for each bag is needed");
            }
            files.push(file);
        }
        files.sort();
        Ok(files)
    }

    fn bag_matrix(&mut self, file: &ArrayPath, like: Option<&Columns>) -> Parsed<Matrix> {
        // A sparse file that is wider than the first must be refused, and not cut.
        let like = like.map(|like| Columns { first_index: None, ..like.clone() });
        let mut matrix = Reader::new(self.limit.0).read(file, like.as_ref(), false, None)?.matrix;
        if matrix.values.columns() == 1 && matrix.columns.names.is_none() {
            matrix = Matrix::new(transpose_matrix(&matrix.values)?, None);
        }
        Ok(matrix)
    }
}

/// The rows of an array of `bags` × rows × columns. Rows that are all NaN only pad a short bag.
pub(super) fn unstacked(rows: Features<'static>, bags: usize) -> Unaligned {
    let size = rows.rows() / bags.max(1);
    // A bag's first row stays, so that a bag of nothing else is refused and does not vanish.
    let is_padding = |row: usize| !row.is_multiple_of(size) && rows.row(row).all(f64::is_nan);
    let kept: Vec<usize> = (0..rows.rows()).filter(|&row| !is_padding(row)).collect();
    let ids = Bags::new(kept.iter().map(|row| (row / size + 1).to_string()));
    let values = if kept.len() < rows.rows() { rows.select(&kept) } else { rows };
    Unaligned {
        bags: Some(KnownBags::new(ids, Naming::Positions)),
        ..Matrix::new(values, None).into()
    }
}

/// The bags that a table's format itself declares.
pub(super) fn declared_bags(grid: &dyn Grid) -> Parsed<Option<KnownBags>> {
    let ids = grid.conventional(Role::Bags).map(|column| grid.strings(&[column])).transpose()?;
    Ok(ids.map(|ids| KnownBags::new(Bags::new(ids), Naming::Rows)))
}
