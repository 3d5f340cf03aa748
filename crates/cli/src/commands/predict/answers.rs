//! Predictions as CSV, JSON Lines, NumPy's format and JSON.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;
use tutelage_core::{Dense, Features, Labels};
use tutelage_io::{CsvWriter, gets_apostrophe, is_npy, write_atomically, write_matrix};
use tutelage_pipeline::Predictions;

use crate::console::Console;

/// What is printed for each row or bag.
pub(crate) struct Answers {
    /// The name and values of the column that identifies them, if one does.
    pub(crate) keys: Option<(String, Vec<String>)>,
    /// With probabilities in place of scores, if those were asked for.
    pub(crate) predictions: Predictions,
    /// The columns between the label and the scores.
    pub(crate) details: Vec<Detail>,
    /// `score` or `probability`.
    pub(crate) measure: &'static str,
    pub(crate) top: Option<usize>,
}

/// A further column of answers. In one JSON object, its name is in the plural.
pub(crate) struct Detail {
    name: &'static str,
    values: Vec<Value>,
}

impl Detail {
    /// A column with a text, a number or nothing for each row.
    pub(crate) fn new(name: &'static str, values: impl IntoIterator<Item: Into<Value>>) -> Self {
        Self { name, values: values.into_iter().map(Into::into).collect() }
    }

    /// The column with the values of `rows`, and nothing where there is no row.
    pub(super) fn select(&self, rows: &[Option<usize>]) -> Self {
        Self::new(self.name, rows.iter().map(|&row| Some(self.values[row?].clone())))
    }
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Cell<'a> {
    Text(Cow<'a, str>),
    Score(f64),
    Detail(&'a Value),
}

impl Answers {
    /// Writes the file that `path`'s extension asks for, or else standard output.
    pub(crate) fn write(&mut self, path: Option<&Path>, console: &Console) -> Result<()> {
        let is_json_lines = |path: &Path| {
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
        };
        let mut guarded = None;
        let mut write_csv = |out: &mut dyn Write| {
            guarded = self.first_guarded();
            self.write_csv(out)
        };
        match path {
            None => console.result(&*self, write_csv)?,
            Some(path) if is_npy(path) => self.write_npy(path)?,
            Some(path) if is_json_lines(path) => {
                write_atomically(path, |out| self.write_json_lines(out))?
            }
            Some(path) => write_atomically(path, &mut write_csv)?,
        }
        console.warn(guarded.map(|text| format!(
            "text such as {text:?} got an apostrophe first, so that a spreadsheet will not run it. \
             tutelage reads it back as it was; for other programs, write --output FILE.jsonl"
        )).as_slice());
        Ok(())
    }

    /// A row's predicted labels, joined by `|` if it has several.
    fn label(&self, row: usize) -> String {
        let labels = &self.predictions.labels;
        labels.of(row).iter().map(|&class| &*labels.classes()[class]).collect::<Vec<_>>().join("|")
    }

    /// A row's best labels and their scores.
    fn best(&self, row: usize, count: usize) -> impl Iterator<Item = (&str, f64)> {
        let Predictions { classes, scores, .. } = &self.predictions;
        let best = self.predictions.top(row, count).into_iter();
        // The row of a skipped file is NaN.
        let named = |class, score: f64| (if score.is_nan() { "" } else { class }, score);
        best.map(move |column| named(&*classes[column], scores.row(row)[column]))
    }

    fn header(&self) -> Vec<String> {
        let classes = &self.predictions.classes;
        let mut names: Vec<_> = self.keys.iter().map(|(name, _)| name.clone()).collect();
        names.push("label".into());
        names.extend(self.details.iter().map(|detail| detail.name.into()));
        // A class may be called as one of those columns is.
        let of_class = |class: &String| match names.contains(class) {
            true => format!("{}_{class}", self.measure),
            false => class.clone(),
        };
        let of_rank = |rank| [format!("label_{rank}"), format!("{}_{rank}", self.measure)];
        let scored: Vec<_> = match self.top {
            None => classes.iter().map(of_class).collect(),
            Some(count) => (1..=count.min(classes.len())).flat_map(of_rank).collect(),
        };
        [names, scored].concat()
    }

    fn rows(&self) -> impl Iterator<Item = Vec<Cell<'_>>> {
        (0..self.predictions.scores.rows()).map(|row| {
            let mut cells: Vec<_> =
                self.keys.iter().map(|(_, keys)| Cell::Text(Cow::from(&keys[row]))).collect();
            cells.push(Cell::Text(self.label(row).into()));
            cells.extend(self.details.iter().map(|detail| Cell::Detail(&detail.values[row])));
            let ranked = |(label, score)| [Cell::Text(Cow::Borrowed(label)), Cell::Score(score)];
            match self.top {
                None => {
                    cells.extend(self.predictions.scores.row(row).iter().map(|&s| Cell::Score(s)))
                }
                Some(count) => cells.extend(self.best(row, count).flat_map(ranked)),
            }
            cells
        })
    }

    /// The first id or label that CSV cannot hold as it is.
    fn first_guarded(&self) -> Option<String> {
        let Predictions { classes, labels, .. } = &self.predictions;
        let keys = self.keys.iter().flat_map(|(_, keys)| keys);
        keys.chain(classes).chain(labels.classes()).find(|text| gets_apostrophe(text)).cloned()
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out);
        csv.texts(self.header()).end_row()?;
        self.rows().try_for_each(|cells| {
            for cell in cells {
                match cell {
                    Cell::Text(text) => csv.text(&text),
                    Cell::Score(score) if score.is_nan() => csv.text(""),
                    Cell::Score(score) => csv.number(score),
                    Cell::Detail(Value::String(text)) => csv.text(text),
                    Cell::Detail(Value::Null) => csv.text(""),
                    Cell::Detail(number) => csv.text(&number.to_string()),
                };
            }
            csv.end_row()
        })
    }

    fn write_json_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = self.header();
        self.rows().try_for_each(|cells| {
            serde_json::Serializer::new(&mut *out).collect_map(header.iter().zip(cells))?;
            writeln!(out)
        })
    }

    /// The file has no names, so its columns are put in the labels' order, as Python has them.
    fn write_npy(&mut self, path: &Path) -> Result<()> {
        let Predictions { classes, scores, .. } = &mut self.predictions;
        let sorted = Labels::new(&*classes)?;
        let mut order: Vec<_> = (0..classes.len()).collect();
        order.sort_by_key(|&column| sorted.of(column));
        *classes = order.iter().map(|&column| classes[column].clone()).collect();
        *scores = Dense::from_fn(scores.rows(), order.len(), |row, at| scores.row(row)[order[at]]);
        Ok(write_matrix(path, &Features::from(scores.slice(0..scores.rows())), None)?)
    }
}

impl Serialize for Answers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Predictions { classes, scores, .. } = &self.predictions;
        let rows = || 0..scores.rows();
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("measure", self.measure)?;
        object.serialize_entry("classes", classes)?;
        object.serialize_entry("ids", &self.keys.as_ref().map(|(_, keys)| keys))?;
        object.serialize_entry("labels", &rows().map(|row| self.label(row)).collect::<Vec<_>>())?;
        for Detail { name, values } in &self.details {
            object.serialize_entry(&format!("{}s", name.trim_end_matches('s')), values)?;
        }
        match self.top {
            None => object.serialize_entry(
                "scores",
                &rows().map(|row| scores.row(row)).collect::<Vec<_>>(),
            )?,
            Some(count) => {
                let best: Vec<Vec<_>> = rows().map(|row| self.best(row, count).collect()).collect();
                object.serialize_entry("top", &best)?;
            }
        }
        object.end()
    }
}
