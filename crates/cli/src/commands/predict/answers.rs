//! Predictions as CSV and as JSON.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};
use tutelage_io::CsvWriter;
use tutelage_pipeline::Predictions;

/// What is printed for each row or bag.
pub(super) struct Answers {
    /// The name and values of the column that identifies them, if one does.
    pub(super) keys: Option<(String, Vec<String>)>,
    /// With probabilities in place of scores, if those were asked for.
    pub(super) predictions: Predictions,
    /// The path in the tree to each label that was predicted, if those were asked for.
    pub(super) paths: Option<Vec<String>>,
    /// `score` or `probability`.
    pub(super) measure: &'static str,
    pub(super) top: Option<usize>,
}

impl Answers {
    /// A row's predicted labels, joined by `|` if it has several.
    fn label(&self, row: usize) -> String {
        let labels = &self.predictions.labels;
        labels.of(row).iter().map(|&class| &*labels.classes()[class]).collect::<Vec<_>>().join("|")
    }

    /// The path to a row's label, if paths were asked for.
    fn path(&self, row: usize) -> Option<&String> {
        self.paths.as_ref()?.get(*self.predictions.labels.of(row).first()?)
    }

    /// A row's best labels and their scores.
    fn best(&self, row: usize, count: usize) -> impl Iterator<Item = (&str, f64)> {
        let Predictions { classes, scores, .. } = &self.predictions;
        let best = self.predictions.top(row, count).into_iter();
        best.map(move |column| (&*classes[column], scores.row(row)[column]))
    }

    pub(super) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let Predictions { classes, scores, .. } = &self.predictions;
        let mut csv = CsvWriter::new(out);
        csv.texts(self.keys.as_ref().map(|(name, _)| name)).text("label");
        csv.texts(self.paths.as_ref().map(|_| "path"));
        match self.top {
            None => csv.texts(classes),
            Some(count) => {
                let names = |rank| [format!("label_{rank}"), format!("{}_{rank}", self.measure)];
                csv.texts((1..=count.min(classes.len())).flat_map(names))
            }
        }
        .end_row()?;
        (0..scores.rows()).try_for_each(|row| {
            let csv =
                csv.texts(self.keys.as_ref().map(|(_, keys)| &keys[row])).text(&self.label(row));
            let csv = csv.texts(self.path(row));
            match self.top {
                None => scores.row(row).iter().fold(csv, |csv, &score| csv.number(score)),
                Some(count) => self
                    .best(row, count)
                    .fold(csv, |csv, (label, score)| csv.text(label).number(score)),
            }
            .end_row()
        })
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
        if self.paths.is_some() {
            object
                .serialize_entry("paths", &rows().map(|row| self.path(row)).collect::<Vec<_>>())?;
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
