//! A classifier's training data, from media.

use std::path::Path;

use anyhow::Result;
use tutelage_pipeline::TrainingData;
use tutelage_pipeline::media::{Samples, Views};

use crate::console::Console;
use crate::media::{Labelling, MediaArguments, list, read};

/// The media of each role.
pub(super) struct Sources<'a> {
    pub(super) training: &'a Path,
    pub(super) target: Option<&'a Path>,
    pub(super) validation: Option<&'a Path>,
}

impl Sources<'_> {
    pub(super) fn load(
        &self,
        media: &MediaArguments,
        background: Option<&str>,
        console: &Console,
    ) -> Result<(TrainingData<'static>, Samples)> {
        // All are listed first, so that a mistyped name does not come to light hours later.
        let (training, extractor) = (list(self.training)?, media.extractor(None)?);
        let (target, validation) =
            (self.target.map(list).transpose()?, self.validation.map(list).transpose()?);
        let samples = read(training, &extractor, &Views::Main, Labelling::Needed, console)?;
        let (recipe, views) = (samples.recipe(), samples.recipe().views());
        let extractor = media.extractor(Some(&recipe))?;

        let mut data =
            console.watch(|monitor| samples.training_data(&extractor, background, monitor))?;
        if let Some(files) = target {
            data.target =
                Some(read(files, &extractor, &views, Labelling::Ignored, console)?.table()?);
        }
        if let Some(files) = validation {
            data.validation =
                Some(read(files, &extractor, &views, Labelling::Needed, console)?.validation()?);
        }
        Ok((data, samples))
    }
}
