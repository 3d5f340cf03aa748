//! Tables whose format gives each column a name and a type: Parquet, JSON Lines and ARFF.

mod arff;
mod json;
mod parquet;

use std::borrow::Cow;

use tutelage_core::{Dense, Features, Sparse};

pub(crate) use self::arff::{is_arff, read_arff};
pub(crate) use self::json::{is_json, read_json};
pub(crate) use self::parquet::read_parquet;
use crate::Role;
use crate::error::{Parsed, fault, quoted, refuse};
use crate::grid::Grid;
use crate::limits::Limit;
use crate::table::point_number;
use crate::value::{concatenated, transpose_matrix, vector_words};

#[derive(Debug, Default)]
pub(crate) struct Frame {
    /// The format's name.
    pub(crate) format: &'static str,
    header: Vec<String>,
    columns: Vec<Column>,
    rows: usize,
    /// The columns that are read only by name or by role, such as an index.
    passed_over: Vec<usize>,
    label: Option<usize>,
    bag: Option<usize>,
}

#[derive(Debug)]
enum Column {
    /// A number or a vector in each row. What is missing is NaN.
    Numbers(Features<'static>),
    /// The rows that are not zero, and their numbers.
    Entries(Vec<(u32, f64)>),
    Text(Vec<String>),
    Lists(Vec<Vec<String>>),
    /// Something that no command can use, such as "dates".
    Unusable(String),
}

impl Column {
    /// Rows of numbers that follow each other in `values`. A row of length 0 is missing.
    fn of_vectors<T: Copy + From<f32> + Into<f64> + 'static>(
        values: Vec<T>,
        lengths: &[usize],
        limit: Limit,
    ) -> Parsed<Self>
    where
        Features<'static>: From<Dense<'static, T>>,
    {
        let width = lengths.iter().copied().find(|&length| length > 0).unwrap_or(1);
        if values.len() == lengths.len() * width && lengths.iter().all(|&length| length == width) {
            return Ok(Self::Numbers(Dense::new(lengths.len(), width, values)?.into()));
        }
        let Some(odd) = lengths.iter().position(|&length| length != 0 && length != width) else {
            limit.admit(lengths.len() * width, size_of::<T>())?;
            let mut matrix = Dense::from_fn(lengths.len(), width, |_, _| T::from(f32::NAN));
            let present = (0..lengths.len()).filter(|&row| lengths[row] > 0);
            for (row, vector) in present.zip(values.chunks_exact(width)) {
                matrix.row_mut(row).copy_from_slice(vector);
            }
            return Ok(Self::Numbers(matrix.into()));
        };
        // Lists of whole numbers are the ids of each row's labels.
        let numbers = || values.iter().map(|&value| value.into());
        Ok(if numbers().all(|number: f64| number.fract() == 0.0) {
            Self::of_lists(numbers().map(|number| number.to_string()).collect(), lengths)
        } else {
            let (row, length) = (odd + 1, lengths[odd]);
            Self::Unusable(format!("vectors of {width} numbers, but {length} in row {row}"))
        })
    }

    fn of_lists(words: Vec<String>, lengths: &[usize]) -> Self {
        let mut words = words.into_iter();
        Self::Lists(lengths.iter().map(|&length| words.by_ref().take(length).collect()).collect())
    }
}

impl Frame {
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        matches!(self.columns[column], Column::Numbers(_) | Column::Entries(_))
    }

    fn place(&self, column: usize) -> String {
        format!("column {} ({})", column + 1, quoted(&self.header[column]))
    }

    fn words(&self, column: usize) -> Parsed<Vec<String>> {
        let place = || self.place(column);
        let present = |word: String| if word == "NaN" { String::new() } else { word };
        Ok(match &self.columns[column] {
            Column::Text(words) => words.clone(),
            Column::Lists(lists) => lists.iter().map(|list| list.join(" ")).collect(),
            Column::Unusable(what) => refuse!("{} holds {what}", place()),
            _ if self.holds_vectors(column) => refuse!("{} holds vectors, not text", place()),
            Column::Numbers(numbers) => vector_words(numbers).into_iter().map(present).collect(),
            Column::Entries(_) => {
                vector_words(&self.as_rows(column)?).into_iter().map(present).collect()
            }
        })
    }

    /// The transpose of a column's numbers: one row, or for vectors several.
    fn as_rows(&self, column: usize) -> Parsed<Features<'static>> {
        let place = || self.place(column);
        let number = |(row, word): (usize, &String)| {
            point_number(word).ok_or_else(|| {
                let (row, place, word) = (row + 1, place(), quoted(word));
                fault!("row {row}, {place}: {word} is not a number; choose the columns, as in FILE:2..5")
            })
        };
        Ok(match &self.columns[column] {
            Column::Numbers(numbers) => transpose_matrix(numbers)?,
            Column::Entries(entries) => {
                Sparse::from_rows(self.rows, [entries.iter().copied()])?.into()
            }
            Column::Text(words) => {
                let numbers = words.iter().enumerate().map(number).collect::<Parsed<Vec<_>>>()?;
                Features::dense(1, self.rows, numbers)?
            }
            Column::Lists(_) => refuse!("{} holds lists of words or of differing lengths", place()),
            Column::Unusable(what) => refuse!("{} holds {what}", place()),
        })
    }
}

impl Grid for &Frame {
    fn header(&self) -> &[String] {
        &self.header
    }

    fn width(&self) -> usize {
        self.columns.len()
    }

    fn height(&self) -> usize {
        self.rows
    }

    fn data_columns(&self) -> Vec<usize> {
        (0..self.width()).filter(|column| !self.passed_over.contains(column)).collect()
    }

    fn column(&self, column: usize) -> Vec<Cow<'_, str>> {
        self.words(column).unwrap_or_default().into_iter().map(Cow::from).collect()
    }

    fn strings(&self, columns: &[usize]) -> Parsed<Vec<String>> {
        let words = columns.iter().map(|&column| self.words(column)).collect::<Parsed<Vec<_>>>()?;
        let joined = |row: usize| {
            let cells = words.iter().map(|words| words[row].trim());
            cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" ")
        };
        Ok((0..self.rows).map(joined).collect())
    }

    fn matrix(&self, columns: &[usize], _: bool, limit: Limit) -> Parsed<Features<'static>> {
        let kinds = || columns.iter().map(|&column| &self.columns[column]);
        if let [Column::Numbers(numbers)] = kinds().collect::<Vec<_>>()[..] {
            return Ok(numbers.clone());
        }
        let parts = columns.iter().map(|&at| self.as_rows(at)).collect::<Parsed<Vec<_>>>()?;
        transpose_matrix(&concatenated(&parts, limit)?)
    }

    fn holds_vectors(&self, column: usize) -> bool {
        matches!(&self.columns[column], Column::Numbers(numbers) if numbers.columns() > 1)
    }

    fn lists(&self, column: usize) -> Option<&[Vec<String>]> {
        match &self.columns[column] {
            Column::Lists(lists) => Some(lists),
            _ => None,
        }
    }

    fn conventional(&self, role: Role) -> Option<usize> {
        match role {
            Role::Labels => self.label,
            Role::Bags | Role::Groups => self.bag,
            Role::Captions | Role::Weights => None,
        }
    }
}
