//! Files as rows, with their labels, bags, groups and class tree.

use std::collections::BTreeSet;

use tutelage_core::{Bags, ClassTree, Dense, Error, Features, Labels, Monitor, Result};
use tutelage_media::{Collection, Extraction, Extractor, Item, Skipped, View};

use super::{Recipe, Views};
use crate::Table;

/// Files and their features.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The files, the skipped ones included.
    pub items: Vec<Item>,
    /// Their rows. Its warnings include the listing's.
    pub extraction: Extraction,
}

impl Samples {
    /// Extracts the features of a collection's files. There are no rows if all are skipped.
    pub fn extract(
        Collection { items, warnings }: Collection,
        extractor: &Extractor,
        views: &Views,
        monitor: &Monitor,
    ) -> Result<Self> {
        let survey = extractor.survey(&items, monitor)?;
        let mut extraction = extractor.extract(&survey, &views.among(&survey), monitor)?;
        extraction.warnings.splice(0..0, warnings);
        Ok(Self { items, extraction })
    }

    /// As [`extract`](Self::extract), but skips the files without a label, and needs a row.
    pub fn labelled(
        Collection { items, warnings }: Collection,
        extractor: &Extractor,
        views: &Views,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (items, unlabelled): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| item.label.is_some());
        if items.is_empty() {
            let cause = "no file has a label; put the files in a folder for each class, or list \
                         them in a table with the columns path and label";
            return Err(Error::Data(cause.into()));
        }
        let mut samples = Self::extract(Collection { items, warnings }, extractor, views, monitor)?;
        samples.ensure_rows()?;
        for item in unlabelled {
            let (path, reason) = (item.name.clone(), "it has no label".into());
            samples.extraction.skipped.push(Skipped { item: samples.items.len(), path, reason });
            samples.items.push(item);
        }
        Ok(samples)
    }

    /// Fails, with the first file's reason, if every file was skipped.
    pub fn ensure_rows(&self) -> Result<()> {
        if self.extraction.rows.is_empty() { Err(self.unusable()) } else { Ok(()) }
    }

    fn unusable(&self) -> Error {
        Error::Data(match self.extraction.skipped.first() {
            Some(Skipped { path, reason, .. }) => {
                format!("none of the files can be used. {path}: {reason}")
            }
            None => "there are no files".into(),
        })
    }

    /// What gives other files the same features.
    pub fn recipe(&self) -> Recipe {
        Recipe::new(&self.extraction.settings)
    }

    /// The file of each row.
    pub fn files(&self) -> impl Iterator<Item = &Item> {
        self.extraction.rows.iter().map(|row| &self.items[row.item])
    }

    /// Each row's path, as the user would write it.
    pub fn paths(&self) -> Vec<String> {
        self.files().map(|item| item.name.clone()).collect()
    }

    /// The view that a classifier goes by, which is the first.
    pub(super) fn main_view(&self) -> Result<(View, &Dense<'static, f32>)> {
        let first = self.extraction.views.first_key_value();
        first.map(|(&view, rows)| (view, rows)).ok_or_else(|| self.unusable())
    }

    /// The rows that a classifier takes.
    pub fn table(&self) -> Result<Table<'static>> {
        Ok(Features::from(self.main_view()?.1.clone()).into())
    }

    /// Each row's label.
    pub fn labels(&self) -> Result<Labels> {
        Labels::new(self.files().map(|item| item.label.as_deref().unwrap_or("")))
    }

    /// The files as bags of their segments, if they were segmented.
    pub fn bags(&self) -> Option<Bags> {
        // A table may list one file under two labels, so a bag goes by its place and not its name.
        let places = self.extraction.rows.iter().map(|row| (row.item + 1).to_string());
        self.extraction.settings.segment.map(|_| Bags::new(places))
    }

    /// The rows that must stay in one fold: the table's groups, and the segments of one file.
    pub fn groups(&self) -> Option<Bags> {
        let has_groups = self.files().any(|item| item.group.is_some());
        let group = |item: &Item| match &item.group {
            Some(group) => format!("group {group}"),
            None => format!("file {}", item.name),
        };
        (has_groups || self.extraction.settings.segment.is_some())
            .then(|| Bags::new(self.files().map(group)))
    }

    /// The tree of the classes' folders, if any of them is nested in another.
    pub fn tree(&self) -> Result<Option<ClassTree>> {
        let lineages: BTreeSet<_> = self.files().map(|item| &item.lineage).collect();
        let is_nested = lineages.iter().any(|lineage| lineage.len() > 1);
        is_nested.then(|| ClassTree::from_paths(lineages)).transpose()
    }
}
