//! `tutelage dict cross-validate`.

use anyhow::Result;
use tutelage_io::{ArrayPath, Role};
use tutelage_pipeline::dictionary::cross_validate;

use super::train::{Data, Loaded, Settings};
use crate::arguments::MemoryArgument;
use crate::commands::cross_validate::FoldArguments;
use crate::commands::figures::Figures;
use crate::console::Console;
use crate::inputs::finish;

#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct CrossValidate {
    #[command(flatten)]
    data: Data,
    /// Each row's group, such as its recording or uploader; no fold parts a group
    #[arg(long, value_name = "ARRAY", conflicts_with = "media")]
    groups: Option<ArrayPath>,
    #[command(flatten)]
    folds: FoldArguments,
    #[command(flatten)]
    memory: MemoryArgument,
    #[command(flatten)]
    settings: Settings,
}

impl CrossValidate {
    pub(super) fn run(self, console: &Console, seed: u64) -> Result<()> {
        let inputs = || self.data.files().chain(self.groups.iter().map(ArrayPath::file));
        let folding = self.folds.checked(inputs())?;
        let mut reader = self.data.reader().role(Role::Groups, &self.groups);
        let Loaded { files, labels, tree, media } = self.data.read(&mut reader, console)?;
        let groups = self.groups.as_ref().map(|path| reader.groups(path)).transpose()?;
        let keys = self.data.id.id.clone().zip(finish(reader, console)?);
        let (groups, keys) = match media {
            Some(samples) => (samples.groups(), Some(("path".into(), samples.paths()))),
            None => (groups, keys),
        };

        let (views, options) = (files.views(), self.settings.options(self.memory.bound(), seed));
        let (tree, groups) = (tree.as_ref(), groups.as_ref());
        let found = console.watch(|monitor| {
            cross_validate(&views, &labels, tree, groups, &options, folding, monitor)
        })?;
        self.folds.show(&found, Figures::of_dictionary(&found.evaluation), keys, inputs(), console)
    }
}
