//! Which columns of a table go to which role, so that none of the others trains as a feature.

use tutelage_core::{Dense, Features, label_key};

use super::Reader;
use crate::error::{Parsed, quoted, refuse};
use crate::grid::Grid;
use crate::table::{choose_columns, names_in};
use crate::{ArrayPath, Matrix, Role};

/// Names of columns that would leak the answer, or mean nothing, as features.
const NOT_FEATURES: [&str; 6] = ["id", "index", "level_0", "row.names", "label", "class"];
/// Fewer rows than this may equal the labels by chance.
const TELLING_ROWS: usize = 20;

/// Some rows of the features, to compare their columns with the labels and bags.
#[derive(Debug)]
pub(super) struct Probe {
    path: ArrayPath,
    names: Option<Vec<String>>,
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
        let ids = self.id.as_deref().and_then(|id| grid.choose(id).ok()).unwrap_or_default();
        if let Some(&column) = ids.iter().find(|column| columns.contains(column)) {
            refuse!("its column {} is also the id; leave it out", name(column));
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

    /// Keeps a sample for [`Self::ensure_no_copy`]: of a table that was read whole, or of columns
    /// that were chosen by position beside those of another role.
    pub(super) fn keep_probe(&mut self, path: &ArrayPath, matrix: &Matrix) {
        const SAMPLE: usize = 256;
        let positions_in = |path: &ArrayPath| {
            let part = path.part.as_deref()?;
            let (variable, columns) = part.rsplit_once('/').unwrap_or(("", part));
            names_in(columns).next().is_none().then(|| variable.to_owned())
        };
        let own = positions_in(path);
        let may_overlap = own.is_some()
            && self.beside(path).any(|(other, role)| role.is_some() && positions_in(other) == own);
        let is_whole_table = path.part.is_none() && matrix.columns.names.is_some();
        let height = matrix.values.rows();
        let is_dense = !matches!(matrix.values, Features::Sparse(_));
        if (may_overlap || is_whole_table) && is_dense && height >= TELLING_ROWS {
            let names = matrix.columns.names.clone();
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
                (0..values.columns()).find(|&column| varies && values.column(column) == numbers)
            {
                refuse!(
                    "its {}s are also the column {} of {path}, which would train as a feature; \
                     choose the others after a colon",
                    role.noun(),
                    names.as_ref().map_or((copy + 1).to_string(), |names| quoted(&names[copy]))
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

/// Refuses a table whose first feature numbers its rows, as an index of any name or order does.
pub(super) fn ensure_no_index(values: &Features, name: &str, path: &ArrayPath) -> Parsed<()> {
    /// If chance would give so many equal pairs, it gives none less than once in 20,000 times.
    const TELLING_PAIRS: f64 = 10.0;
    let Features::F64(values) = values else { return Ok(()) };
    if values.columns() < 2 || !(0..values.rows()).all(|row| values.row(row)[0].fract() == 0.0) {
        return Ok(());
    }
    let mut numbers = values.column(0);
    numbers.sort_by(f64::total_cmp);
    let [least, .., greatest] = numbers[..] else { return Ok(()) };
    let pairs_by_chance = (numbers.len() as f64).powi(2) / (2.0 * (greatest - least + 1.0));
    if pairs_by_chance >= TELLING_PAIRS && numbers.is_sorted_by(|a, b| a < b) {
        refuse!(
            "its column {} numbers the rows, so it may be an index and no feature; choose the \
             columns, as in {path}:2.. or, to keep it, {path}:1..",
            quoted(name)
        );
    }
    Ok(())
}
