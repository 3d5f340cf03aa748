//! Features, views and weights.

use std::collections::HashMap;

use rayon::prelude::*;
use tutelage_core::{Features, RowSource};

use super::bags::{declared_bags, unstacked};
use super::roles::ensure_no_index;
use super::{Reader, TABLE_HEADERS};
use crate::alignment::transpose_hint;
use crate::error::{Parsed, fault, in_file, refuse};
use crate::file::Content;
use crate::grid::Grid;
use crate::known_bags::KnownBags;
use crate::libsvm::Libsvm;
use crate::numpy::NpyFile;
use crate::table::{Separator, Table, named_column};
use crate::value::{Value, transpose_matrix};
use crate::{ArrayPath, Columns, Matrix, Result, Role};

/// A matrix in its file's order, with what the file says of its rows.
pub(super) struct Unaligned {
    pub(super) matrix: Matrix,
    pub(super) ids: Option<Vec<String>>,
    pub(super) bags: Option<KnownBags>,
}

impl From<Matrix> for Unaligned {
    fn from(matrix: Matrix) -> Self {
        Self { matrix, ids: None, bags: None }
    }
}

impl Reader {
    /// Reads a matrix of finite numbers.
    ///
    /// With `like`, it must have those columns: they are found by name if both sides have names,
    /// and a LIBSVM file need not mention them all.
    ///
    /// An array of bags × rows × columns, a folder with a matrix for each bag, and relational ARFF
    /// give all their bags' rows. [`Self::bags_if_any`] then has the bags.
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
        let Some(file) = NpyFile::open(path).filter(|_| !self.is_shared(path)) else {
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
            let Unaligned { matrix, ids, .. } =
                self.read(path, None, false, Some(Role::Weights))?;
            let (rows, columns) = (matrix.values.rows(), matrix.values.columns());
            if rows.min(columns) > 1 {
                refuse!("it has {columns} columns, where one number a row is needed");
            }
            ensure_numbers(&matrix.values, false)?;
            self.aligned(path, matrix.values.to_dense().into_values(), ids)
        })
    }

    fn matrix(
        &mut self,
        path: &ArrayPath,
        like: Option<&Columns>,
        allow_missing: bool,
    ) -> Result<Matrix> {
        in_file(path, || {
            let Unaligned { mut matrix, ids, bags } = self.read(path, like, allow_missing, None)?;
            let shape = (matrix.values.rows(), matrix.values.columns());
            let order = self.alignment.admit(path, shape, ids)?;
            self.limit.admit_columns(shape.1)?;
            ensure_width(path, shape, like)?;
            ensure_numbers(&matrix.values, allow_missing)?;
            if let Some(order) = order {
                matrix.values = matrix.values.select(&order);
            }
            self.adopt_bags(bags, allow_missing)?;
            if like.is_none() {
                self.keep_probe(path, &matrix);
            }
            Ok(matrix)
        })
    }

    /// Reads the features of `path` or, with a `role`, the numbers that it gives to that.
    pub(super) fn read(
        &mut self,
        path: &ArrayPath,
        like: Option<&Columns>,
        allow_missing: bool,
        role: Option<Role>,
    ) -> Parsed<Unaligned> {
        if path.file.is_dir() {
            return self.folder(path, like);
        }
        if let Some(file) = NpyFile::open(path) {
            self.limit.admit(file.rows() * file.columns(), file.value_size())?;
            let values = self.without_others(file.read(0..file.rows())?, path)?;
            return Ok(Matrix::new(values, None).into());
        }
        let (content, path) = self.open(path)?;
        let grid: Box<dyn Grid> = match content {
            Content::Binary(value, _) => return self.array(value, &path),
            Content::Text(ref text) => {
                if let Some(file) = Libsvm::recognise(text) {
                    return Ok(file.matrix(&path, like, self.limit, &mut self.warnings)?.into());
                }
                let table = self.table(text, &path, TABLE_HEADERS, allow_missing)?;
                ensure_commas_separate(&table)?;
                Box::new(table)
            }
            _ => self.grid(&content, &path, TABLE_HEADERS, allow_missing)?,
        };
        let columns = match role {
            Some(role) => self.columns_for(&*grid, &path, role)?,
            None => self.matched_columns(&*grid, &path, like)?,
        };
        let values = grid.matrix(&columns, allow_missing, self.limit)?;
        if path.transpose {
            return Ok(Matrix::new(transpose_matrix(&values)?, None).into());
        }
        if let Some(&first) = columns.first().filter(|_| like.is_none() && path.part.is_none()) {
            ensure_no_index(&values, &grid.part_for(first), &path)?;
        }
        // Names that were matched are the model's, whatever their case is here.
        let matched = like.and_then(|like| like.names.clone());
        let names = grid.names(&columns).map(|own| matched.unwrap_or(own));
        let ids = self.ids(&*grid, &path, TABLE_HEADERS)?;
        Ok(Unaligned { matrix: Matrix::new(values, names), ids, bags: declared_bags(&*grid)? })
    }

    fn array(&self, value: Value, path: &ArrayPath) -> Parsed<Unaligned> {
        match value.innermost(path.part.as_deref().unwrap_or_default())? {
            Value::Stack { rows, bags } if !path.transpose => Ok(unstacked(rows, bags)),
            value => {
                let values = value.into_matrix("", path.transpose)?;
                Ok(Matrix::new(self.without_others(values, path)?, None).into())
            }
        }
    }

    /// The features' columns: the model's if both sides have names, and otherwise the file's own.
    fn matched_columns(
        &self,
        grid: &dyn Grid,
        path: &ArrayPath,
        like: Option<&Columns>,
    ) -> Parsed<Vec<usize>> {
        let chosen = self.feature_columns(grid, path)?;
        let wanted = like.and_then(|like| like.names.as_ref()).filter(|_| !path.transpose);
        if let Some(wanted) = wanted.filter(|_| grid.has_names(&chosen)) {
            let all = Vec::from_iter(0..grid.width());
            return columns_by_name(grid, if path.part.is_some() { &chosen } else { &all }, wanted);
        }
        self.ensure_features(grid, path, &chosen)?;
        Ok(chosen)
    }
}

/// The columns among `chosen` that are called `wanted`, in that order.
fn columns_by_name(grid: &dyn Grid, chosen: &[usize], wanted: &[String]) -> Parsed<Vec<usize>> {
    let names: Vec<String> = chosen.iter().map(|&column| grid.header()[column].clone()).collect();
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
