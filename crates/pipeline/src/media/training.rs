//! What a classifier learns from files: their features, and what the classes' names say of them.

use tutelage_core::{Dense, Labels, Monitor, Result};
use tutelage_linalg::{product, view};
use tutelage_media::{Extractor, View};

use super::Samples;
use crate::{Evidence, Privileged, TrainingData, Validation};

impl Samples {
    /// The rows as a classifier's training data.
    ///
    /// Captions are privileged. They are also compared with the classes' names, as are the pictures
    /// if their encoder can read. The `background` label names nothing, so it is left out of that.
    pub fn training_data(
        &self,
        extractor: &Extractor,
        background: Option<&str>,
        monitor: &Monitor,
    ) -> Result<TrainingData<'static>> {
        let mut data = TrainingData::new(self.table()?, self.labels()?);
        (data.bags, data.groups) = (self.bags(), self.groups());
        let names = Names { labels: &data.labels, background, extractor, monitor };
        if let (View::Picture, pictures) = self.main_view()? {
            data.evidence.extend(names.likeness("pictures", pictures, View::Picture)?);
        }
        let captions: Vec<_> = self.files().map(|item| item.caption.clone()).collect();
        if captions.iter().any(|caption| !caption.is_empty()) {
            data.evidence.extend(caption_evidence(
                &captions,
                &data.labels,
                background,
                extractor,
                monitor,
            )?);
            data.privileged = Some(Privileged::Text(captions));
        }
        Ok(data)
    }

    /// The rows as those with clean labels, on which settings are chosen.
    pub fn validation(&self) -> Result<Validation<'static>> {
        Ok(Validation { features: self.table()?, labels: self.labels()?, bags: self.bags() })
    }
}

/// How like each caption is to each class's name, by the extractor's text encoder.
///
/// There is none if every caption is blank.
pub fn caption_evidence(
    captions: &[String],
    labels: &Labels,
    background: Option<&str>,
    extractor: &Extractor,
    monitor: &Monitor,
) -> Result<Option<Evidence<'static>>> {
    let Some(captions) = extractor.texts(captions, monitor)? else { return Ok(None) };
    Names { labels, background, extractor, monitor }.likeness("captions", &captions, View::Text)
}

/// The names of the classes, and the means to embed them.
struct Names<'a> {
    labels: &'a Labels,
    background: Option<&'a str>,
    extractor: &'a Extractor,
    monitor: &'a Monitor,
}

impl Names<'_> {
    /// The cosine of each row with each name, if the encoder of `space` can read.
    fn likeness(
        &self,
        name: &str,
        rows: &Dense<f32>,
        space: View,
    ) -> Result<Option<Evidence<'static>>> {
        let mut classes = self.labels.classes().to_vec();
        if let Some(background) = self.background.and_then(|name| self.labels.find(name)) {
            classes.remove(background);
        }
        let names = self.extractor.names(&classes, space, self.monitor)?;
        let scores = names.map(|names| product(view(rows), view(&names).transpose()));
        Ok(scores.map(|scores| Evidence { name: name.into(), classes, scores }))
    }
}
