//! Class labels of any text, one or several a row.

use std::collections::HashMap;

use crate::spelling::number;
use crate::{Error, Features, Result, canonical_label, ensure_count, label_key};

/// The labels of a set of rows.
///
/// Classes are numbered in numeric order if all are numbers, and otherwise alphabetically, so
/// nothing depends on the order of the rows. Spellings with one [key](label_key) are one class,
/// which goes by the shortest of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    classes: Vec<String>,
    offsets: Vec<usize>,
    members: Vec<usize>,
    /// Whether the classes are a matrix's columns, and are named only by their position.
    are_positions: bool,
}

impl Labels {
    /// One label a row. An empty, NaN or infinite label is an error, and so is `1.1` beside `1.10`.
    pub fn new<S: AsRef<str>>(labels: impl IntoIterator<Item = S>) -> Result<Self> {
        Self::several(labels.into_iter().map(|label| [label]))
    }

    /// Any number of labels a row, none included.
    pub fn several<S: AsRef<str>, R: IntoIterator<Item = S>>(
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Self> {
        let (mut classes, mut offsets, mut members) = (Vec::new(), vec![0], Vec::new());
        let mut spellings: HashMap<String, usize> = HashMap::new();
        for (row, texts) in rows.into_iter().enumerate() {
            for text in texts {
                let text = text.as_ref().trim();
                if let Some(&class) = spellings.get(text) {
                    members.push(class);
                    continue;
                }
                if matches!(&*label_key(text), "" | "nan" | "NaN" | "inf" | "-inf" | "Inf" | "-Inf")
                {
                    return Err(Error::Data(format!("row {} has no label ({text:?})", row + 1)));
                }
                spellings.insert(text.into(), classes.len());
                members.push(classes.len());
                classes.push(canonical_label(text));
            }
            offsets.push(members.len());
        }
        ensure_fractions_differ(&classes)?;
        Ok(Self { classes, offsets, members, are_positions: false }.numbered_in_order())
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

    /// As [`Self::from_indicators`], for columns without names. They are called 1, 2, 3 and so on.
    pub fn from_nameless_indicators(matrix: &Features) -> Result<Self> {
        let names: Vec<_> = (1..=matrix.columns()).map(|position| position.to_string()).collect();
        Ok(Self { are_positions: true, ..Self::from_indicators(&names, matrix)? })
    }

    /// The same labels, spelled as a model spells its `known` classes.
    ///
    /// Nameless columns count from 0 if the model has a class 0. Known classes that are joined by
    /// `|`, as predictions are written, are several labels.
    pub fn spelled_like<S: AsRef<str>>(&self, known: &[S]) -> Result<Self> {
        let classes = self.classes_like(known);
        Self::several((0..self.rows()).map(|row| self.of(row).iter().flat_map(|&c| &classes[c])))
    }

    /// The labels that each class stands for, in the spelling of `known`.
    fn classes_like<S: AsRef<str>>(&self, known: &[S]) -> Vec<Vec<String>> {
        let known = known.iter().map(AsRef::as_ref);
        let known: HashMap<_, _> = known.map(|class| (label_key(class), class)).collect();
        let respelled = |label: &str| known.get(&label_key(label)).map(|&class| class.to_owned());
        let respell = |class: &String| {
            let class = match class.parse::<usize>() {
                Ok(position) if self.are_positions && known.contains_key("0") => {
                    (position - 1).to_string()
                }
                _ => class.clone(),
            };
            let joined = || class.split('|').map(respelled).collect();
            respelled(&class).map(|one| vec![one]).or_else(joined).unwrap_or_else(|| vec![class])
        };
        self.classes.iter().map(respell).collect()
    }

    /// As [`Self::spelled_like`], for true labels. If the model knows none of them, they cannot
    /// judge it, which is an error.
    pub fn as_truth_for<S: AsRef<str>>(&self, known: &[S]) -> Result<Self> {
        let is_known = |class: &String| known.iter().any(|known| known.as_ref() == class);
        match (&self.classes[..], known) {
            ([ours, ..], [theirs, ..])
                if !self.classes_like(known).iter().flatten().any(is_known) =>
            {
                Err(Error::Data(format!(
                    "none of the true labels, such as {ours:?}, is one of the model's, such as {:?}",
                    theirs.as_ref()
                )))
            }
            _ => self.spelled_like(known),
        }
    }

    /// Merges the spellings of each class, and sorts the classes and each row's labels.
    fn numbered_in_order(self) -> Self {
        let keys: Vec<String> = self.classes.iter().map(|class| label_key(class)).collect();
        let mut kept: Vec<_> = keys.iter().zip(&self.classes).collect();
        kept.sort_by_key(|&(key, class)| (key, class.len(), class));
        kept.dedup_by_key(|&mut (key, _)| key);
        kept.sort_by_key(|&(_, class)| class);
        if keys.iter().all(|key| number(key).is_some()) {
            let value = |key: &str| number(key).unwrap_or_default();
            kept.sort_by(|a, b| value(a.0).total_cmp(&value(b.0)));
        }
        let position: HashMap<_, _> = kept.iter().map(|&(key, _)| key).zip(0..).collect();
        let renumbered: Vec<usize> = keys.iter().map(|key| position[key]).collect();
        let classes = kept.into_iter().map(|(_, class)| class.clone()).collect();
        let (mut offsets, mut members, mut own) = (vec![0], Vec::new(), Vec::new());
        for row in 0..self.rows() {
            own.extend(self.of(row).iter().map(|&class| renumbered[class]));
            own.sort_unstable();
            own.dedup();
            members.append(&mut own);
            offsets.push(members.len());
        }
        Self { classes, offsets, members, ..self }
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
        self.classes.iter().position(|class| class == name).or_else(|| {
            let key = label_key(name);
            self.classes.iter().position(|class| label_key(class) == key)
        })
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
        Self { classes: self.classes.clone(), offsets, members, ..*self }
    }

    /// The same labels, renumbered without the classes that no row has.
    pub fn without_empty_classes(&self) -> Self {
        let counts = self.counts();
        let used: Vec<usize> = (0..counts.len()).filter(|&class| counts[class] > 0).collect();
        Self {
            classes: used.iter().map(|&class| self.classes[class].clone()).collect(),
            offsets: self.offsets.clone(),
            members: self.members.iter().map(|&old| used.partition_point(|&c| c < old)).collect(),
            ..*self
        }
        .numbered_in_order()
    }
}

/// Refuses two spellings of one fraction, which may as well be the codes of two classes.
fn ensure_fractions_differ(classes: &[String]) -> Result<()> {
    let mut spellings = HashMap::new();
    for class in classes.iter().filter(|class| class.contains('.') && number(class).is_some()) {
        if let Some(other) = spellings.insert(label_key(class), class).filter(|&c| c != class) {
            return Err(Error::Data(format!(
                "the labels {other:?} and {class:?} may be one number or two codes; write them \
                 alike if they are one class, or put a letter before each if they are two"
            )));
        }
    }
    Ok(())
}
