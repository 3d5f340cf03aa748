//! Features, views and weights.

use std::collections::HashMap;

use rayon::prelude::*;
use tutelage_core::{Features, RowSource, Sparse};

use super::{Reader, TABLE_HEADERS};
use crate::alignment::transpose_hint;
use crate::error::{Parsed, fault, in_file, quoted, refuse};
use crate::file::Content;
use crate::libsvm::Libsvm;
use crate::numpy::NpyFile;
use crate::table::{Separator, Table, named_column};
use crate::value::transpose_matrix;
use crate::{ArrayPath, Columns, Matrix, Result};

/// Names of columns that would leak the answer, or mean nothing, as features.
const NOT_FEATURES: [&str; 4] = ["id", "index", "label", "class"];

impl Reader {
    /// Reads a matrix of finite numbers.
    ///
    /// With `like`, it must have those columns: they are found by name if both sides have names,
    /// and a LIBSVM file need not mention them all.
    pub fn features(&mut self, path: &ArrayPath, like: Option<&Columns>) -> Result<Matrix> {
        self.matrix(path, like, false)
    }

    /// Reads [features](Self::features) of which whole rows may be missing. Those come as NaN.
    pub fn view(&mut self, path: &ArrayPath, like: Option<&Columns>) -> Result<Matrix> {
        self.matrix(path, like, true)
    }

    /// Opens a [view](Self::view) that is read in blocks. A `.npy` file stays on disk, so its
    /// values are the caller's to check.
    pub fn stream(
        &mut self,
        path: &ArrayPath,
        like: Option<&Columns>,
    ) -> Result<Matrix<Box<dyn RowSource + Send>>> {
        let Some(file) = NpyFile::open(path) else {
            let Matrix { values, columns } = self.view(path, like)?;
            return Ok(Matrix { values: Box::new(values), columns });
        };
        let shape = (file.rows(), file.columns());
        in_file(path, || {
            ensure_width(path, shape, like)?;
            self.alignment.admit(path, shape, None)
        })?;
        Ok(Matrix {
            values: Box::new(file),
            columns: Columns { count: shape.1, ..Columns::default() },
        })
    }

    /// Reads one finite number a row.
    pub fn weights(&mut self, path: &ArrayPath) -> Result<Vec<f64>> {
        in_file(path, || {
            let column = self.weight_column(path)?;
            let (Matrix { values, .. }, ids) = self.unaligned(&column, None, false)?;
            let (rows, columns) = (values.rows(), values.columns());
            if rows.min(columns) > 1 {
                refuse!("it has {columns} columns, where one number a row is needed");
            }
            ensure_numbers(&values, false)?;
            self.aligned(path, values.to_dense().into_values(), ids)
        })
    }

    /// `path`, narrowed to the column `weight` if it is a whole table that has one.
    fn weight_column(&mut self, path: &ArrayPath) -> Parsed<ArrayPath> {
        // A pipe of binary data could not be read again.
        if path.part.is_none()
            && path.file.is_file()
            && let Content::Text(text) = self.open(path)?
        {
            let table = self.table(&text, path, TABLE_HEADERS, false)?;
            if let Some(column) = table.headed(&table.data_columns(), &["weight"]) {
                return Ok(path.clone().part(&table.header[column]));
            }
        }
        Ok(path.clone())
    }

    fn matrix(
        &mut self,
        path: &ArrayPath,
        like: Option<&Columns>,
        allow_missing: bool,
    ) -> Result<Matrix> {
        in_file(path, || {
            let (mut matrix, ids) = self.unaligned(path, like, allow_missing)?;
            let shape = (matrix.values.rows(), matrix.values.columns());
            let order = self.alignment.admit(path, shape, ids)?;
            self.limit.admit_columns(shape.1)?;
            ensure_width(path, shape, like)?;
            ensure_numbers(&matrix.values, allow_missing)?;
            if let Some(order) = order {
                matrix.values = matrix.values.select(&order);
            }
            Ok(matrix)
        })
    }

    /// A matrix in its file's order, and its rows' ids.
    pub(super) fn unaligned(
        &mut self,
        path: &ArrayPath,
        like: Option<&Columns>,
        allow_missing: bool,
    ) -> Parsed<(Matrix, Option<Vec<String>>)> {
        if let Some(file) = NpyFile::open(path) {
            self.limit.admit(file.rows() * file.columns(), file.value_size())?;
            return Ok((Matrix::new(file.read(0..file.rows())?, None), None));
        }
        let text = match self.open(path)? {
            Content::Text(text) => text,
            Content::Binary(value, _) => {
                let part = path.part.as_deref().unwrap_or_default();
                return Ok((Matrix::new(value.into_matrix(part, path.transpose)?, None), None));
            }
        };
        if let Some(file) = Libsvm::recognise(&text) {
            return Ok((self.libsvm_matrix(&file, path, like)?, None));
        }
        let table = self.table(&text, path, TABLE_HEADERS, allow_missing)?;
        ensure_commas_separate(&table)?;
        let columns = self.feature_columns(&table, path, like)?;
        let values = table.numbers(&columns, allow_missing, self.limit)?.into();
        Ok(if path.transpose {
            (Matrix::new(transpose_matrix(&values)?, None), None)
        } else {
            // Names that were matched are the model's, whatever their case is here.
            let matched = like.and_then(|like| like.names.clone());
            let names = table.names(&columns).map(|own| matched.unwrap_or(own));
            (Matrix::new(values, names), self.ids(&table, path, TABLE_HEADERS)?)
        })
    }

    fn feature_columns(
        &self,
        table: &Table,
        path: &ArrayPath,
        like: Option<&Columns>,
    ) -> Parsed<Vec<usize>> {
        let chosen = self.chosen(table, path)?;
        let wanted = like.and_then(|like| like.names.as_ref()).filter(|_| !path.transpose);
        if let Some(wanted) = wanted.filter(|_| table.has_names(&chosen)) {
            return columns_by_name(table, &chosen, wanted);
        }
        let names = chosen.iter().filter_map(|&column| table.header.get(column));
        let mut suspects = names.filter(|name| NOT_FEATURES.contains(&&*name.to_lowercase()));
        if let Some(name) = suspects.next().filter(|_| path.part.is_none()) {
            refuse!(
                "its column {} does not look like a feature; give it a role, such as the id, \
                 or choose the columns, as in {path}:2..",
                quoted(name)
            );
        }
        Ok(chosen)
    }

    fn libsvm_matrix(
        &mut self,
        file: &Libsvm,
        path: &ArrayPath,
        like: Option<&Columns>,
    ) -> Parsed<Matrix> {
        if path.part.is_some() || path.transpose {
            refuse!("LIBSVM text is read whole, with one sample a line");
        }
        let known_index = like.and_then(|like| like.first_index);
        let (mut values, first_index) = file.matrix(known_index, self.limit)?;
        let count = like.map_or(values.columns(), |like| like.count);
        // Columns that the training file never mentioned were zero throughout training.
        if values.columns() > count && known_index.is_some() {
            self.warnings.push(format!("{path}: columns after the model's {count} are ignored"));
            let known = |row| values.entries(row).filter(|entry| (entry.0 as usize) < count);
            values = Sparse::from_rows(count, (0..values.rows()).map(known))?;
        }
        let mut matrix = Matrix::new(values.widen(count).into(), None);
        matrix.columns.first_index = Some(first_index);
        Ok(matrix)
    }
}

/// The columns among `chosen` that are called `wanted`, in that order.
fn columns_by_name(table: &Table, chosen: &[usize], wanted: &[String]) -> Parsed<Vec<usize>> {
    let names: Vec<String> = chosen.iter().map(|&column| table.header[column].clone()).collect();
    // A repeated name is left to `named_column`, which explains it.
    let mut unique = HashMap::new();
    for (at, name) in names.iter().enumerate() {
        unique.entry(name.as_str()).and_modify(|at| *at = None).or_insert(Some(at));
    }
    let find = |name: &str| {
        unique.get(name).copied().flatten().map_or_else(|| named_column(&names, name), Ok)
    };
    let found = wanted.iter().map(|name| Ok(chosen[find(name)?])).collect::<Parsed<_>>();
    found.map_err(|cause| fault!("its columns are matched to the model's by name, but {}", cause))
}

/// Refuses two columns of whole numbers under one name, which may be one with decimal commas.
fn ensure_commas_separate(table: &Table) -> Parsed<()> {
    let is_pair = table.separator == Separator::COMMA && table.width == 2;
    let has_one_name = table.titles > 0 && table.header.is_empty();
    if is_pair && has_one_name && !table.rows.iter().any(|row| row.contains('.')) {
        refuse!("it may have two columns, or one with decimal commas; save it with decimal points");
    }
    Ok(())
}

fn ensure_width(
    path: &ArrayPath,
    (rows, columns): (usize, usize),
    like: Option<&Columns>,
) -> Parsed<()> {
    match like.map(|like| like.count).filter(|&count| count != columns) {
        None => Ok(()),
        Some(count) => {
            let hint = if rows == count { transpose_hint(path) } else { String::new() };
            refuse!("it has {columns} columns, but the training features have {count}{hint}")
        }
    }
}

/// Refuses infinities and NaN, except whole rows of NaN if they are allowed.
fn ensure_numbers(matrix: &Features, allow_missing: bool) -> Parsed<()> {
    let rows = (0..matrix.rows()).into_par_iter().with_min_len(1024);
    if rows.all(|row| matrix.row(row).all(f64::is_finite)) {
        return Ok(());
    }
    let checked =
        if allow_missing { matrix.present_rows("").map(drop) } else { matrix.ensure_finite("") };
    checked.map_err(|error| fault!("{}", error.to_string().trim_start_matches(": ")))
}
