//! Which columns of a table go to which role, so that none of the others trains as a feature.

use tutelage_core::{Dense, Features, label_key};

use super::Reader;
use crate::error::{Parsed, quoted, refuse};
use crate::grid::Grid;
use crate::table::choose_columns;
use crate::{ArrayPath, Matrix, Role};

/// Names of columns that would leak the answer, or mean nothing, as features.
const NOT_FEATURES: [&str; 6] = ["id", "index", "level_0", "row.names", "label", "class"];
/// Fewer rows than this may count up, or equal the labels, by chance.
const TELLING_ROWS: usize = 20;

/// Some rows of a table that was read whole, to compare its columns with the labels and bags.
#[derive(Debug)]
pub(super) struct Probe {
    path: ArrayPath,
    names: Vec<String>,
    rows: Vec<usize>,
    values: Dense<'static, f64>,
}

impl Reader {
    fn beside<'a>(
        &'a self,
        path: &'a ArrayPath,
    ) -> impl Iterator<Item = &'a (ArrayPath, Option<Role>)> {
        self.set_aside.iter().filter(|(other, _)| other.is_beside(path))
    }

    /// The columns of `path`'s table that are asked for by name or position.
    pub(super) fn named_beside<'a>(&'a self, path: &'a ArrayPath) -> impl Iterator<Item = &'a str> {
        self.beside(path).filter_map(|(other, _)| other.part.as_deref()).chain(self.id.as_deref())
    }

    /// The columns that hold data, and that nobody has named.
    fn unnamed(&self, grid: &dyn Grid, path: &ArrayPath) -> Parsed<Vec<usize>> {
        let mut is_named = vec![false; grid.width()];
        for choice in self.named_beside(path) {
            // A table without the id is refused when its rows are matched, if they need it.
            let is_id = Some(choice) == self.id.as_deref();
            let columns =
                grid.choose(choice).or_else(|f| if is_id { Ok(Vec::new()) } else { Err(f) })?;
            columns.into_iter().for_each(|column| is_named[column] = true);
        }
        Ok(grid.data_columns().into_iter().filter(|&column| !is_named[column]).collect())
    }

    /// The columns that `path` gives to `role`: those that it names, or the one that the header or
    /// the format marks, or else all that have no other role.
    pub(super) fn columns_for(
        &self,
        grid: &dyn Grid,
        path: &ArrayPath,
        role: Role,
    ) -> Parsed<Vec<usize>> {
        if let Some(part) = &path.part {
            return grid.choose(part);
        }
        let mut columns = self.unnamed(grid, path)?;
        if let Some(column) = marked(grid, &columns, role) {
            return Ok(vec![column]);
        }
        let taken: Vec<_> =
            self.whole_roles(path).filter_map(|role| marked(grid, &columns, role)).collect();
        columns.retain(|column| !taken.contains(column));
        Ok(columns)
    }

    /// The roles that name `path`'s table as a whole.
    fn whole_roles<'a>(&'a self, path: &'a ArrayPath) -> impl Iterator<Item = Role> {
        self.beside(path).filter_map(|(other, role)| role.filter(|_| other.part.is_none()))
    }

    /// The columns that `path` names as features, or else all that have no other role.
    pub(super) fn feature_columns(&self, grid: &dyn Grid, path: &ArrayPath) -> Parsed<Vec<usize>> {
        if let Some(part) = &path.part {
            return grid.choose(part);
        }
        let unnamed = self.unnamed(grid, path)?;
        let mut columns = unnamed.clone();
        for role in self.whole_roles(path) {
            let Some(taken) = marked(grid, &unnamed, role) else {
                let noun = role.noun();
                refuse!(
                    "it also gives the {noun}s, but has no column {noun:?}; name theirs after a colon"
                );
            };
            columns.retain(|&column| column != taken);
        }
        Ok(columns)
    }

    /// Refuses feature `columns` that are the answer, or that only tell the rows apart.
    pub(super) fn ensure_features(
        &self,
        grid: &dyn Grid,
        path: &ArrayPath,
        columns: &[usize],
    ) -> Parsed<()> {
        let name = |column: usize| quoted(&grid.part_for(column));
        let is_suspect = |&&column: &&usize| {
            grid.header()
                .get(column)
                .is_some_and(|name| NOT_FEATURES.contains(&&*name.to_lowercase()))
        };
        if let Some(&column) = columns.iter().find(is_suspect).filter(|_| path.part.is_none()) {
            refuse!(
                "its column {} does not look like a feature; give it a role, such as the id, \
                 or choose the columns, as in {path}:2..",
                name(column)
            );
        }
        for (other, role) in self.beside(path) {
            let Some(role @ (Role::Labels | Role::Bags | Role::Groups)) = *role else { continue };
            let theirs = self.columns_for(grid, other, role)?;
            if let Some(&column) = theirs.iter().find(|column| columns.contains(column)) {
                refuse!(
                    "its column {} also gives the {}s; leave it out",
                    name(column),
                    role.noun()
                );
            }
        }
        Ok(())
    }

    /// Whether a part of `path`'s file has another role.
    pub(super) fn is_shared(&self, path: &ArrayPath) -> bool {
        self.beside(path).any(|(other, _)| other.part.is_some())
    }

    /// A whole binary matrix without the columns that have other roles.
    pub(super) fn without_others(
        &self,
        values: Features<'static>,
        path: &ArrayPath,
    ) -> Parsed<Features<'static>> {
        let own = path.part.as_deref();
        let choice = |(other, _): &'_ (ArrayPath, _)| {
            let part = other.part.as_deref()?;
            let (variable, columns) = part.rsplit_once('/').unwrap_or(("", part));
            let is_inside = own.is_none_or(|own| own == variable) && !path.transpose;
            choose_columns(columns, &[], values.columns()).ok().filter(|_| is_inside)
        };
        let taken: Vec<usize> = self.beside(path).filter_map(choice).flatten().collect();
        if taken.is_empty() {
            return Ok(values);
        }
        let kept: Vec<_> = (0..values.columns()).filter(|column| !taken.contains(column)).collect();
        Ok(values.select_columns(&kept)?)
    }

    /// Keeps a sample of a table that was read whole, for [`Self::ensure_no_copy`].
    pub(super) fn keep_probe(&mut self, path: &ArrayPath, matrix: &Matrix) {
        const SAMPLE: usize = 256;
        let height = matrix.values.rows();
        let is_dense = !matches!(matrix.values, Features::Sparse(_));
        if let Some(names) =
            matrix.columns.names.clone().filter(|_| is_dense && height >= TELLING_ROWS)
        {
            // An odd stride does not fall in step with labels that alternate.
            let rows: Vec<_> = (0..height).step_by((height / SAMPLE) | 1).collect();
            let values = matrix.values.select(&rows).to_dense().into_owned();
            self.probes.push(Probe { path: path.clone(), names, rows, values });
        }
    }

    /// Refuses features that hold a copy of each row's label or bag, which `word` gives.
    pub(super) fn ensure_no_copy<'a>(
        &self,
        role: Role,
        word: impl Fn(usize) -> &'a str,
    ) -> Parsed<()> {
        for Probe { path, names, rows, values } in &self.probes {
            let numbers: Vec<f64> =
                rows.iter().flat_map(|&row| label_key(word(row)).parse()).collect();
            let varies = numbers.windows(2).any(|pair| pair[0] != pair[1]);
            if let Some(copy) =
                (0..names.len()).find(|&column| varies && values.column(column) == numbers)
            {
                refuse!(
                    "its {}s are also the column {} of {path}, which would train as a feature; \
                     choose that file's columns after a colon",
                    role.noun(),
                    quoted(&names[copy])
                );
            }
        }
        Ok(())
    }
}

/// The one of `columns` that the header or the format marks for `role`.
fn marked(grid: &dyn Grid, columns: &[usize], role: Role) -> Option<usize> {
    let declared = grid.conventional(role);
    // Outside a relational attribute, ARFF leaves no doubt. Elsewhere, a name says more than a place.
    let certain = declared.filter(|_| grid.conventional(Role::Bags).is_some());
    certain.or_else(|| grid.headed(columns, role.header_words())).or(declared)
}

/// Refuses a table whose first feature counts its rows, as an index of any name does.
pub(super) fn ensure_no_counter(values: &Features, name: &str, path: &ArrayPath) -> Parsed<()> {
    let Features::F64(values) = values else { return Ok(()) };
    let counts = || {
        let first = values.row(0)[0];
        first.fract() == 0.0
            && (0..values.rows()).all(|row| values.row(row)[0] == first + row as f64)
    };
    if values.rows() >= TELLING_ROWS && values.columns() > 1 && counts() {
        refuse!(
            "its column {} counts the rows, so it may be an index and no feature; choose the \
             columns, as in {path}:2.. or, to keep it, {path}:1..",
            quoted(name)
        );
    }
    Ok(())
}
