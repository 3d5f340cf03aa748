//! What NumPy and MATLAB files hold, whichever way they store it.

use tutelage_core::{Dense, Features, Sparse};

use crate::buffer::transposed;
use crate::error::{Parsed, fault, listed, quoted, refuse};
use crate::limits::{Limit, ensure_sides};
use crate::scalar::Scalar;
use crate::table::choose_columns;

#[derive(Debug)]
pub(crate) enum Value {
    /// A matrix. If `flipped`, `stored` is its transpose, which spares `:transpose` two copies.
    Numbers {
        stored: Features<'static>,
        flipped: bool,
    },
    /// An array of bags × rows × columns, with the bags' rows one after another.
    Stack {
        rows: Features<'static>,
        bags: usize,
    },
    /// One string a row.
    Text(Vec<String>),
    Cell(Vec<Value>),
    /// A struct's fields, or a file's variables.
    Named(Vec<(String, Value)>),
    /// Something that no command can use, such as "complex numbers".
    Unusable(String),
}

impl Value {
    /// A dense array of any shape. `by_column` is Fortran's and MATLAB's order.
    pub(crate) fn dense(
        scalar: Scalar,
        bytes: &[u8],
        shape: &[usize],
        by_column: bool,
        limit: Limit,
    ) -> Parsed<Self> {
        if let &[bags, size, columns] = shape {
            let flat = [bags.saturating_mul(size), columns];
            let mut rows =
                Self::dense(scalar, bytes, &flat, by_column, limit)?.into_matrix("", false)?;
            if by_column {
                let stored = |row| row / size + row % size * bags;
                rows = rows.select(&(0..rows.rows()).map(stored).collect::<Vec<_>>());
            }
            return Ok(Self::Stack { rows, bags });
        }
        let Some((rows, columns)) = sides(shape) else { return Ok(Self::many_dimensions(shape)) };
        ensure_sides(rows, columns)?;
        limit.admit(rows * columns, scalar.size().max(size_of::<f32>()))?;
        let (major, minor) = if by_column { (columns, rows) } else { (rows, columns) };
        let stored = scalar.matrix(bytes, major, minor)?;
        // A vector of long integers holds ids, which rounding would merge.
        let ids = (rows.min(columns) == 1).then(|| scalar.long_integers(bytes)).flatten();
        Ok(ids.map_or(Self::Numbers { stored, flipped: by_column }, Self::Text))
    }

    /// A matrix in compressed rows or, if `by_column`, compressed columns.
    pub(crate) fn sparse(
        (rows, columns): (usize, usize),
        by_column: bool,
        offsets: &[f64],
        indices: &[f64],
        mut values: Vec<f64>,
    ) -> Parsed<Self> {
        ensure_sides(rows, columns)?;
        let (major, minor) = if by_column { (columns, rows) } else { (rows, columns) };
        if offsets.len() != major + 1 {
            refuse!("a sparse matrix has {} offsets, where {} are due", offsets.len(), major + 1);
        }
        let offsets: Vec<usize> = positions(offsets)?;
        // Writers may leave spare room after the entries.
        let entries = offsets[major].min(indices.len());
        values.truncate(entries);
        let matrix = Sparse::new(minor, offsets, positions(&indices[..entries])?, values)?;
        Ok(Self::Numbers { stored: matrix.into(), flipped: by_column })
    }

    pub(crate) fn many_dimensions(shape: &[usize]) -> Self {
        let sides: Vec<String> = shape.iter().map(usize::to_string).collect();
        Self::Unusable(format!("an array of {} dimensions, {}", shape.len(), sides.join(" × ")))
    }

    /// A matrix's rows and columns.
    pub(crate) fn shape(&self) -> Option<(usize, usize)> {
        match self {
            Self::Numbers { stored, flipped: false } => Some((stored.rows(), stored.columns())),
            Self::Numbers { stored, flipped: true } => Some((stored.columns(), stored.rows())),
            _ => None,
        }
    }

    /// What the value is, in a few words.
    pub(crate) fn summary(&self) -> String {
        let (rows, columns) = self.shape().unwrap_or_default();
        match self {
            Self::Numbers { stored, .. } => format!("{rows} × {columns}, {}", storage(stored)),
            Self::Stack { rows, bags } => {
                let size = rows.rows() / bags.max(&1);
                format!("an array of 3 dimensions, {bags} bags × {size} × {}", rows.columns())
            }
            Self::Text(strings) => format!("text, {} × 1", strings.len()),
            Self::Cell(items) => format!("a cell of {}", items.len()),
            Self::Named(_) => "a struct".into(),
            Self::Unusable(what) => what.clone(),
        }
    }

    /// Everything inside the value with its path, or else the value itself.
    pub(crate) fn contents(&self, path: &str) -> Vec<(String, &Self)> {
        let inside = |name: &str| format!("{path}/{name}").trim_start_matches('/').to_owned();
        match self {
            Self::Named(fields) => {
                fields.iter().flat_map(|(n, v)| v.contents(&inside(n))).collect()
            }
            Self::Cell(items) if !items.iter().all(|item| item.as_word().is_some()) => items
                .iter()
                .zip(1..)
                .flat_map(|(v, n)| v.contents(&inside(&format!("{n}"))))
                .collect(),
            _ => vec![(path.into(), self)],
        }
    }

    /// Whether some option could read the value.
    pub(crate) fn is_usable(&self) -> bool {
        match self {
            Self::Numbers { stored: rows, .. } | Self::Stack { rows, .. } => {
                rows.rows().min(rows.columns()) > 0
            }
            Self::Text(words) => !words.is_empty(),
            Self::Cell(items) => !items.is_empty(),
            Self::Named(_) | Self::Unusable(_) => false,
        }
    }

    /// Follows a path of field names, cell positions and, last, a matrix's columns.
    pub(crate) fn descend(self, path: &str) -> Parsed<Self> {
        let (step, rest) = match &self {
            Self::Named(fields) if fields.iter().any(|field| field.0 == path) => (path, None),
            _ => path.split_once('/').map_or((path, None), |(step, rest)| (step, Some(rest))),
        };
        let inner = match self {
            Self::Named(mut fields) => match fields.iter().position(|field| field.0 == step) {
                Some(at) => fields.swap_remove(at).1,
                None => {
                    let choices = Self::Named(fields).choices("");
                    refuse!("nothing is called {}; it holds {choices}", quoted(step))
                }
            },
            Self::Cell(mut items) => match step.parse::<usize>() {
                Ok(position) if (1..=items.len()).contains(&position) => {
                    items.swap_remove(position - 1)
                }
                // In an array of structs, a field's name gives that field of each.
                Err(_) if matches!(items.first(), Some(Self::Named(_))) => Self::Cell(
                    items.into_iter().map(|item| item.descend(step)).collect::<Parsed<_>>()?,
                ),
                _ => refuse!("{} is no position in a cell of {}", quoted(step), items.len()),
            },
            other => {
                let matrix = other.into_matrix("", false)?;
                let chosen = choose_columns(step, &[], matrix.columns())?;
                Self::Numbers { stored: matrix.select_columns(&chosen)?, flipped: false }
            }
        };
        match rest {
            Some(rest) => inner.descend(rest),
            None => Ok(inner),
        }
    }

    /// The matrix. `path` led to the value, and prefixes the choices in an error.
    pub(crate) fn into_matrix(self, path: &str, transpose: bool) -> Parsed<Features<'static>> {
        match self.innermost(path)? {
            Self::Numbers { stored, flipped } if flipped == transpose => Ok(stored),
            Self::Numbers { stored, .. } => transpose_matrix(&stored),
            other => refuse!("it holds {}, not a matrix of real numbers", other.summary()),
        }
    }

    /// The value itself, or the only one that its cell or struct holds.
    pub(crate) fn innermost(self, path: &str) -> Parsed<Self> {
        match self {
            Self::Cell(mut items) if items.len() == 1 => items.remove(0).innermost(path),
            Self::Named(mut fields) if fields.len() == 1 => {
                let (name, value) = fields.remove(0);
                value.innermost(&format!("{path}/{name}"))
            }
            Self::Cell(_) | Self::Named(_) => {
                refuse!("name one matrix after a colon; it holds {}", self.choices(path))
            }
            other => Ok(other),
        }
    }

    /// One string a row, if the value is text, a vector, or a cell of strings and numbers.
    pub(crate) fn as_words(&self) -> Option<Vec<String>> {
        match self {
            Self::Text(strings) => Some(strings.clone()),
            Self::Numbers { stored, .. } if stored.rows().min(stored.columns()) <= 1 => {
                Some(vector_words(stored))
            }
            Self::Cell(items) => match &items[..] {
                [only] => only.as_words(),
                _ => items.iter().map(Self::as_word).collect(),
            },
            Self::Named(fields) if fields.len() == 1 => fields[0].1.as_words(),
            _ => None,
        }
    }

    fn as_word(&self) -> Option<String> {
        let long = self.shape().is_some_and(|(rows, columns)| rows * columns > 1);
        if long || matches!(self, Self::Named(_)) {
            return None;
        }
        let mut words = self.as_words().filter(|words| words.len() <= 1)?;
        Some(words.pop().unwrap_or_default())
    }

    fn choices(&self, path: &str) -> String {
        let contents = self.contents(path.trim_start_matches('/')).into_iter();
        let choices = listed(
            contents.map(|(path, value)| format!("{} ({})", path.escape_debug(), value.summary())),
        );
        if choices.is_empty() { "nothing".into() } else { choices }
    }
}

/// The rows and columns of an array of up to two dimensions. A vector is a column.
pub(crate) fn sides(shape: &[usize]) -> Option<(usize, usize)> {
    match *shape {
        [] => Some((1, 1)),
        [rows] => Some((rows, 1)),
        [rows, columns] => Some((rows, columns)),
        _ => None,
    }
}

/// The number of elements in an array, or `usize::MAX` if they are too many to count.
pub(crate) fn element_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &side| count.saturating_mul(side))
}

/// Sizes or indices, which files store in any number type.
pub(crate) fn positions<T: TryFrom<i64>>(numbers: &[f64]) -> Parsed<Vec<T>> {
    let position = |&number: &f64| {
        let whole = (number as i64 as f64 == number).then_some(number as i64);
        let position = whole.and_then(|whole| T::try_from(whole).ok());
        position.ok_or_else(|| fault!("it is damaged: {number:e} is given as a size or an index"))
    };
    numbers.iter().map(position).collect()
}

pub(crate) fn storage(matrix: &Features) -> &'static str {
    match matrix {
        Features::F32(_) => "single precision",
        Features::F64(_) => "dense",
        Features::Sparse(_) => "sparse",
    }
}

pub(crate) fn transpose_matrix(matrix: &Features) -> Parsed<Features<'static>> {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    Ok(match matrix {
        Features::F32(m) => {
            Dense::new(columns, rows, transposed(m.values(), rows, columns))?.into()
        }
        Features::F64(m) => {
            Dense::new(columns, rows, transposed(m.values(), rows, columns))?.into()
        }
        Features::Sparse(m) => m.transpose().into(),
    })
}

/// A vector's numbers, each in the fewest digits that tell it from others of its precision.
pub(crate) fn vector_words(vector: &Features) -> Vec<String> {
    match vector {
        Features::F32(vector) => vector.values().iter().map(f32::to_string).collect(),
        _ => vector.to_dense().values().iter().map(f64::to_string).collect(),
    }
}

/// The rows of `parts`, which have one width: sparse if any is, and in single precision if all are.
pub(crate) fn concatenated(parts: &[Features], limit: Limit) -> Parsed<Features<'static>> {
    let rows = parts.iter().map(Features::rows).sum();
    let columns = parts.first().map_or(0, Features::columns);
    limit.admit(parts.iter().map(Features::stored).sum(), size_of::<f64>())?;
    if parts.iter().any(|part| matches!(part, Features::Sparse(_))) {
        let parts: Vec<_> = parts.iter().map(Features::to_sparse).collect();
        let entries = parts.iter().flat_map(|part| (0..part.rows()).map(|row| part.entries(row)));
        return Ok(Sparse::from_rows(columns, entries)?.into());
    }
    let singles = parts.iter().map(|part| match part {
        Features::F32(part) => Some(part.values()),
        _ => None,
    });
    if let Some(singles) = singles.collect::<Option<Vec<_>>>() {
        return Ok(Dense::new(rows, columns, singles.concat())?.into());
    }
    let mut values = Vec::with_capacity(rows * columns);
    parts.iter().for_each(|part| values.extend_from_slice(part.to_dense().values()));
    Ok(Features::dense(rows, columns, values)?)
}
