//! Class labels of any text, one or several a row.

use std::collections::HashMap;

use crate::{Error, Features, Result, ensure_count};

/// The labels of a set of rows.
///
/// Classes are numbered in numeric order if all are numbers, and otherwise alphabetically, so
/// nothing depends on the order of the rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    classes: Vec<String>,
    offsets: Vec<usize>,
    members: Vec<usize>,
}

/// The one spelling of a label: trimmed, and with `+1`, `1.0` and `1e0` all written `1`.
///
/// Whole numbers are never rounded, and a code such as `007` keeps its zeros.
pub fn canonical_label(text: &str) -> String {
    let text = text.trim();
    let Some(value) = number(text) else { return text.into() };
    let unsigned = text.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_integer =
        whole.bytes().all(|b| b.is_ascii_digit()) && fraction.bytes().all(|b| b == b'0');
    match (is_integer, value) {
        (true, 0.0) if whole.len() <= 1 => "0".into(),
        (true, ..0.0) => format!("-{whole}"),
        (true, _) => whole.into(),
        // Adding zero turns -0 into 0.
        (false, _) => (value + 0.0).to_string(),
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

impl Labels {
    /// One label a row. An empty, NaN or infinite label is an error.
    pub fn new<S: AsRef<str>>(labels: impl IntoIterator<Item = S>) -> Result<Self> {
        Self::several(labels.into_iter().map(|label| [label]))
    }

    /// Any number of labels a row, none included.
    pub fn several<S: AsRef<str>, R: IntoIterator<Item = S>>(
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Self> {
        let mut labels = Self { classes: Vec::new(), offsets: vec![0], members: Vec::new() };
        let mut spellings: HashMap<String, usize> = HashMap::new();
        for (row, texts) in rows.into_iter().enumerate() {
            for text in texts {
                let text = text.as_ref().trim();
                if let Some(&class) = spellings.get(text) {
                    labels.members.push(class);
                    continue;
                }
                if matches!(text, "" | "nan" | "NaN" | "inf" | "-inf" | "Inf" | "-Inf") {
                    return Err(Error::Data(format!("row {} has no label ({text:?})", row + 1)));
                }
                spellings.insert(text.into(), labels.classes.len());
                labels.members.push(labels.classes.len());
                labels.classes.push(canonical_label(text));
            }
            labels.offsets.push(labels.members.len());
        }
        Ok(labels.numbered_in_order())
    }

    /// Labels from a matrix of zeros and ones, with a column for each of `names`.
    ///
    /// A column of zeros gives no class.
    pub fn from_indicators<S: AsRef<str>>(names: &[S], matrix: &Features) -> Result<Self> {
        ensure_count("names for the label matrix's columns", names.len(), matrix.columns())?;
        let labels_of = |row| {
            if !matrix.row(row).all(|value| value == 0.0 || value == 1.0) {
                let place = format!("row {} of the label matrix", row + 1);
                return Err(Error::Data(format!("{place} holds a value other than 0 and 1")));
            }
            let mut labels = Vec::new();
            matrix.row(row).for_each(|j, value| labels.extend((value == 1.0).then(|| &names[j])));
            Ok(labels)
        };
        Self::several((0..matrix.rows()).map(labels_of).collect::<Result<Vec<_>>>()?)
    }

    /// Merges the spellings of each class, and sorts the classes and each row's labels.
    fn numbered_in_order(self) -> Self {
        let mut classes = self.classes.clone();
        classes.sort();
        classes.dedup();
        if classes.iter().all(|class| number(class).is_some()) {
            let value = |class: &str| number(class).unwrap_or_default();
            classes.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        let position: HashMap<_, _> = classes.iter().zip(0..).collect();
        let renumbered: Vec<usize> = self.classes.iter().map(|class| position[class]).collect();
        let (mut offsets, mut members, mut own) = (vec![0], Vec::new(), Vec::new());
        for row in 0..self.rows() {
            own.extend(self.of(row).iter().map(|&class| renumbered[class]));
            own.sort_unstable();
            own.dedup();
            members.append(&mut own);
            offsets.push(members.len());
        }
        Self { classes, offsets, members }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The classes' names, in order.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of the class called `name`, in any spelling.
    pub fn find(&self, name: &str) -> Option<usize> {
        let name = canonical_label(name);
        self.classes.iter().position(|class| *class == name)
    }

    /// The classes of one row, ascending.
    pub fn of(&self, row: usize) -> &[usize] {
        &self.members[self.offsets[row]..self.offsets[row + 1]]
    }

    /// For each row, whether it has the class.
    pub fn mask(&self, class: usize) -> Vec<bool> {
        (0..self.rows()).map(|row| self.of(row).contains(&class)).collect()
    }

    /// Each row's class, if every row has exactly one.
    pub fn single(&self) -> Option<&[usize]> {
        self.offsets.iter().copied().eq(0..=self.rows()).then_some(&self.members)
    }

    /// The number of rows in each class.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        for &class in &self.members {
            counts[class] += 1;
        }
        counts
    }

    /// The labels of the given rows. Classes keep their numbers, so some may be left empty.
    pub fn select(&self, rows: &[usize]) -> Self {
        let (mut offsets, mut members) = (vec![0], Vec::new());
        for &row in rows {
            members.extend_from_slice(self.of(row));
            offsets.push(members.len());
        }
        Self { classes: self.classes.clone(), offsets, members }
    }

    /// The same labels, renumbered without the classes that no row has.
    pub fn without_empty_classes(&self) -> Self {
        let counts = self.counts();
        let used: Vec<usize> = (0..counts.len()).filter(|&class| counts[class] > 0).collect();
        Self {
            classes: used.iter().map(|&class| self.classes[class].clone()).collect(),
            offsets: self.offsets.clone(),
            members: self.members.iter().map(|&old| used.partition_point(|&c| c < old)).collect(),
        }
        .numbered_in_order()
    }
}
