//! `tutelage evaluate`.

use std::path::Path;

use anyhow::Result;
use tutelage_io::{ArrayPath, Role};

use super::figures::{Figures, ReportArgument};
use super::scoring::{Job, Scoring};
use crate::console::Console;
use crate::inputs::finish;
use crate::media::{Labelling, labels};
use crate::outputs::check_outputs;

#[derive(Debug, clap::Args)]
pub(crate) struct Evaluate {
    #[command(flatten)]
    scoring: Scoring,
    /// Each row's true label
    #[arg(long, value_name = "ARRAY", required_unless_present = "media", conflicts_with = "media")]
    labels: Option<ArrayPath>,
    #[command(flatten)]
    report: ReportArgument,
}

impl Evaluate {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        check_outputs(&self.report.page, self.files())?;
        let mut reader = self.scoring.reader().role(Role::Labels, &self.labels);
        let (job, media) = self.scoring.load(&mut reader, Labelling::Needed, console)?;
        let truth = labels(self.labels.as_ref(), media.as_ref(), &mut reader)?;
        finish(reader, console)?;
        match job {
            Job::Classifier { classifier, rows, bags } => {
                let found = console
                    .watch(|monitor| classifier.evaluate(&rows, &truth, bags.as_ref(), monitor))?;
                let unit = if bags.is_some() { "bag" } else { "row" };
                Figures::new(&found, unit).show(&found, &self.report, self.files(), console)
            }
            Job::Dictionary { dictionary, files } => {
                let found = console
                    .watch(|monitor| dictionary.evaluate(&files.views(), &truth, monitor))?;
                Figures::of_dictionary(&found).show(&found, &self.report, self.files(), console)
            }
        }
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.scoring.files().chain(self.labels.as_ref().map(ArrayPath::file))
    }
}
