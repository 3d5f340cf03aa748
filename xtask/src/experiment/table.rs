//! Tables of means and intervals over seeds.

use std::fmt;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use tutelage_eval::Interval;
use tutelage_report::{Chart, Series};

/// Rows and columns stand in the order in which they first got a cell.
#[derive(Debug, Serialize)]
pub(crate) struct Table {
    title: String,
    /// The heading above the rows' names.
    #[serde(skip)]
    corner: String,
    #[serde(skip)]
    decimals: usize,
    cells: Vec<Cell>,
}

#[derive(Debug, Serialize)]
struct Cell {
    row: String,
    column: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// One for each seed.
    #[serde(flatten, serialize_with = "with_interval")]
    values: Vec<f64>,
}

fn with_interval<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    if !values.is_empty() {
        map.serialize_entry("values", values)?;
        map.serialize_entry("interval", &Interval::of_mean(values))?;
    }
    map.end()
}

impl Table {
    pub(crate) fn new(title: &str, corner: &str, decimals: usize) -> Self {
        Self { title: title.into(), corner: corner.into(), decimals, cells: Vec::new() }
    }

    /// Adds the next seed's value to a cell.
    pub(crate) fn add(&mut self, row: &str, column: &str, value: f64) {
        self.cell(row, column).values.push(value);
    }

    /// Puts text, such as a published figure, in a cell.
    pub(crate) fn write(&mut self, row: &str, column: &str, text: impl ToString) {
        self.cell(row, column).text = Some(text.to_string());
    }

    /// Adds a column with each row's mean, seed by seed.
    pub(crate) fn add_mean_column(&mut self, name: &str) {
        for row in self.rows() {
            self.cell(&row, name).values = self.mean_of(|cell| cell.row == row);
        }
    }

    /// Adds a row with each column's mean, seed by seed.
    pub(crate) fn add_mean_row(&mut self, name: &str) {
        for column in self.columns() {
            self.cell(name, &column).values = self.mean_of(|cell| cell.column == column);
        }
    }

    /// Adds a column with each row's lead over the row `baseline` in the column `of`. It is taken
    /// seed by seed, so its interval leaves out how hard each seed's sample is.
    pub(crate) fn add_gain_column(&mut self, name: &str, of: &str, baseline: &str) {
        let base = self.cell(baseline, of).values.clone();
        for row in self.rows().into_iter().filter(|row| row != baseline) {
            let gains = self.cell(&row, of).values.iter().zip(&base).map(|(own, base)| own - base);
            self.cell(&row, name).values = gains.collect();
        }
    }

    /// A line for each row, through its means in the columns that are named by a number.
    pub(crate) fn chart(&self, title: &str, x_label: &str, y_label: &str) -> Chart {
        let point =
            |cell: &Cell| Some((cell.column.parse().ok()?, Interval::of_mean(&cell.values).mean));
        let series = self.rows().into_iter().map(|name| {
            let measured = self.cells.iter().filter(|cell| cell.row == name && cell.text.is_none());
            Series { points: measured.filter_map(point).collect(), name }
        });
        let series = series.filter(|series| !series.points.is_empty()).collect();
        Chart { title: title.into(), x_label: x_label.into(), y_label: y_label.into(), series }
    }

    fn position(&self, row: &str, column: &str) -> Option<usize> {
        self.cells.iter().position(|cell| cell.row == row && cell.column == column)
    }

    fn cell(&mut self, row: &str, column: &str) -> &mut Cell {
        let at = self.position(row, column).unwrap_or_else(|| {
            self.cells.push(Cell {
                row: row.into(),
                column: column.into(),
                text: None,
                values: Vec::new(),
            });
            self.cells.len() - 1
        });
        &mut self.cells[at]
    }

    fn mean_of(&self, is_in: impl Fn(&&Cell) -> bool) -> Vec<f64> {
        let cells: Vec<_> = self.cells.iter().filter(is_in).collect();
        let seeds = cells.iter().map(|cell| cell.values.len()).min().unwrap_or(0);
        let sum = |seed: usize| cells.iter().map(|cell| cell.values[seed]).sum::<f64>();
        (0..seeds).map(|seed| sum(seed) / cells.len() as f64).collect()
    }

    fn rows(&self) -> Vec<String> {
        distinct(self.cells.iter().map(|cell| &cell.row))
    }

    fn columns(&self) -> Vec<String> {
        distinct(self.cells.iter().map(|cell| &cell.column))
    }

    fn show(&self, cell: &Cell) -> String {
        let (Interval { mean, high, .. }, decimals) =
            (Interval::of_mean(&cell.values), self.decimals);
        match &cell.text {
            Some(text) => text.clone(),
            // No interval is shown for one seed, or where the seed makes no difference.
            None if cell.values.iter().all(|&value| value == cell.values[0]) => {
                format!("{mean:.decimals$}")
            }
            None => format!("{mean:.decimals$} ± {:.decimals$}", high - mean),
        }
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names.fold(Vec::new(), |mut seen, name| {
        if !seen.contains(name) {
            seen.push(name.clone());
        }
        seen
    })
}

/// Markdown, padded so that it also reads well on a terminal.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.columns();
        let mut lines = vec![[vec![self.corner.clone()], columns.clone()].concat()];
        for row in self.rows() {
            let places = columns.iter().map(|column| self.position(&row, column));
            let texts =
                places.map(|at| at.map(|at| self.show(&self.cells[at])).unwrap_or_default());
            lines.push(std::iter::once(row.clone()).chain(texts).collect());
        }
        let width =
            |at: usize| lines.iter().map(|line| line[at].chars().count()).fold(3, usize::max);
        let widths: Vec<_> = (0..=columns.len()).map(width).collect();
        let rule = widths.iter().enumerate().map(|(at, &width)| match at {
            0 => "-".repeat(width),
            _ => format!("{:->width$}", ":"),
        });
        lines.insert(1, rule.collect());

        writeln!(f, "{}\n", self.title)?;
        for line in lines {
            write!(f, "| {:1$} |", line[0], widths[0])?;
            line.iter()
                .zip(&widths)
                .skip(1)
                .try_for_each(|(text, width)| write!(f, " {text:>width$} |"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_and_gains_are_taken_seed_by_seed() {
        let mut table = Table::new("Title", "Method", 1);
        for (column, old, new) in [("1", 1., 2.), ("2", 3., 6.), ("1", 2., 3.), ("2", 4., 7.)] {
            table.add("old", column, old);
            table.add("new", column, new);
        }
        table.add_mean_column("Mean");
        table.add_gain_column("Gain", "Mean", "old");
        table.write("paper", "Gain", "2 to 4");
        // With one degree of freedom, the interval is 12.7 standard errors to each side.
        let expected = "Title\n
| Method |         1 |         2 |      Mean |   Gain |
| ------ | --------: | --------: | --------: | -----: |
| old    | 1.5 ± 6.4 | 3.5 ± 6.4 | 2.5 ± 6.4 |        |
| new    | 2.5 ± 6.4 | 6.5 ± 6.4 | 4.5 ± 6.4 |    2.0 |
| paper  |           |           |           | 2 to 4 |\n";
        assert_eq!(table.to_string(), expected);
        assert_eq!(table.chart("", "", "").series[1].points, [(1.0, 2.5), (2.0, 6.5)]);
    }
}
