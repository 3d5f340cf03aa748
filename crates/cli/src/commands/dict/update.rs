//! `tutelage dict update`.

use std::path::PathBuf;

use anyhow::Result;
use tutelage_io::{ArrayPath, FileLock, Role};
use tutelage_pipeline::SavedModel;

use super::dictionary_in;
use super::views::{ViewArguments, ViewFiles};
use crate::arguments::IdArgument;
use crate::console::Console;
use crate::inputs::finish;
use crate::layout::{counted, printable};
use crate::media::{Labelling, MediaArguments, labels};

#[derive(Debug, clap::Args)]
#[command(mut_arg("media", |media| media.conflicts_with_all(["views", "texts", "labels", "id"])))]
pub(crate) struct Update {
    /// The model, which is replaced once the update is complete
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    views: ViewArguments,
    /// Each row's class, which may be a new one
    #[arg(long, value_name = "ARRAY", required_unless_present = "media")]
    labels: Option<ArrayPath>,
    #[command(flatten)]
    id: IdArgument,
    #[command(flatten)]
    media: MediaArguments,
}

impl Update {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        // Held from loading to saving, so that updates which overlap take turns.
        let _lock = FileLock::acquire(&self.model)?;
        let mut saved = SavedModel::load(&self.model)?;
        let media = self.media.read_for(&saved, Labelling::Needed, console)?;
        let dictionary = dictionary_in(&mut saved.model, &self.model)?;

        let mut reader = self.views.set_aside(self.id.reader()).role(Role::Labels, &self.labels);
        let files = match &media {
            Some(samples) => ViewFiles::of_media(samples),
            None => {
                ViewFiles::open_for(dictionary, &saved.first_indices, &self.views, &mut reader)?
            }
        };
        let labels = labels(self.labels.as_ref(), media.as_ref(), &mut reader)?;
        finish(reader, console)?;

        let known = dictionary.model().classes().len();
        console.watch(|monitor| dictionary.update(&files.views(), &labels, monitor))?;
        let (rows, samples) = (labels.rows(), dictionary.model().samples());
        let new = dictionary.model().classes()[known..].to_vec();
        saved.save(&self.model)?;

        let report = serde_json::json!({ "rows": rows, "samples": samples, "new_classes": new });
        console.account(&report, |out| {
            let (rows, samples) = (counted(rows, "row"), counted(samples, "sample"));
            writeln!(
                out,
                "Added {rows} to {}, which has now seen {samples}",
                self.model.display()
            )?;
            new.iter().try_for_each(|class| writeln!(out, "  new class: {}", printable(class)))
        })
    }
}
