//! `tutelage example`.

use std::borrow::Borrow;
use std::path::PathBuf;

use anyhow::Result;
use tutelage_core::Features;
use tutelage_io::{write_atomically, write_matrix};
use tutelage_pipeline::example::{Venues, WebSearch};
use tutelage_pipeline::media::{EXAMPLE_FOLDERS, write_example};

use crate::console::Console;
use crate::failure::misuse;
use crate::layout::write_table;
use crate::outputs::create_folder;

const GUIDE: &str = "
In that folder, learn events from web videos with wrong labels, and test on home videos:
  tutelage train --features features.npy --labels queries.txt --text captions.txt \\
      --target target.npy --model events.model
  tutelage evaluate --model events.model --features test-features.npy --labels test-labels.txt

Or learn venues from three views and a tree of classes:
  tutelage dict train --view visual=venues/visual.npy --view audio=venues/audio.npy \\
      --view text=venues/text.npy --labels venues/labels.txt --tree venues/tree.txt \\
      --model venues.model";

#[derive(Debug, clap::Args)]
pub(crate) struct Example {
    /// The folder to write to. No file in it is replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write pictures, captions and tiny encoders instead, to try --media without a download
    #[arg(long)]
    media: bool,
}

enum Content {
    Matrix(Features<'static>),
    Lines(String),
}

fn matrix(values: impl Into<Features<'static>>) -> Content {
    Content::Matrix(values.into())
}

fn lines(items: &[impl Borrow<str>]) -> Content {
    Content::Lines(items.join("\n") + "\n")
}

/// Each file's name, description and content.
fn files(seed: u64) -> Vec<(String, &'static str, Content)> {
    let (web, venues) = (WebSearch::generate(150, 24, seed), Venues::generate(900, seed));
    let (train, test): (Vec<usize>, Vec<usize>) = (0..900).partition(|&row| row < 540);
    let (labels, test_labels) = venues.labels.split_at(train.len());
    let fixed = [
        ("features.npy", "web videos that four searches found", matrix(web.features)),
        ("queries.txt", "the search that found each; a third are wrong", lines(&web.queries)),
        ("truth.txt", "what each really shows", lines(&web.truth)),
        ("captions.txt", "their captions, for --text", lines(&web.captions)),
        ("privileged.npy", "a numeric second view, for --privileged", matrix(web.privileged)),
        ("target.npy", "unlabelled home videos, for --target", matrix(web.target)),
        ("test-features.npy", "other home videos", matrix(web.test_features)),
        ("test-labels.txt", "what those show", lines(&web.test_labels)),
        ("venues/tree.txt", "nine venues of three kinds", lines(&venues.tree)),
        ("venues/labels.txt", "the venue of each short video", lines(labels)),
        ("venues/test-labels.txt", "the same for held-out videos", lines(test_labels)),
    ];
    let views = venues.views.iter().flat_map(|(name, rows)| {
        [
            (format!("venues/{name}.npy"), "one view of the videos", matrix(rows.select(&train))),
            (
                format!("venues/test-{name}.npy"),
                "the same for held-out videos",
                matrix(rows.select(&test)),
            ),
        ]
    });
    fixed
        .into_iter()
        .map(|(name, about, content)| (name.into(), about, content))
        .chain(views)
        .collect()
}

impl Example {
    fn write_media(&self, console: &Console, seed: u64) -> Result<()> {
        let paths = EXAMPLE_FOLDERS.map(|(name, _)| self.folder.join(name));
        if let Some(path) = paths.iter().find(|path| path.exists()) {
            return Err(misuse(format!("{} exists already; name a new folder", path.display())));
        }
        write_example(&self.folder, seed).map_err(tutelage_core::Error::from)?;
        let files = paths.map(|path| path.display().to_string());
        console.account(
            &serde_json::json!({ "synthetic": true, "seed": seed, "files": files }),
            |out| {
                writeln!(out, "Wrote synthetic media to {}", self.folder.display())?;
                write_table(
                    out,
                    b"ll",
                    EXAMPLE_FOLDERS.map(|(name, holds)| [name, holds].map(String::from)),
                )
            },
        )
    }

    pub(crate) fn run(self, console: &Console, seed: u64) -> Result<()> {
        if self.media {
            return self.write_media(console, seed);
        }
        let (folder, files) = (&self.folder, files(seed));
        if let Some((name, ..)) = files.iter().find(|(name, ..)| folder.join(name).exists()) {
            return Err(misuse(format!(
                "{} exists already; name a new folder",
                folder.join(name).display()
            )));
        }
        create_folder(&folder.join("venues"))?;
        for (name, _, content) in &files {
            let path = folder.join(name);
            match content {
                Content::Matrix(matrix) => write_matrix(&path, matrix, None)?,
                Content::Lines(text) => {
                    write_atomically(&path, |out| out.write_all(text.as_bytes()))?
                }
            }
        }
        let names: Vec<_> = files.iter().map(|(name, ..)| name).collect();
        console.account(
            &serde_json::json!({ "synthetic": true, "seed": seed, "files": names }),
            |out| {
                writeln!(out, "Wrote synthetic data to {}", folder.display())?;
                write_table(
                    out,
                    b"ll",
                    files.iter().map(|(name, about, _)| [name.clone(), (*about).into()]),
                )?;
                writeln!(out, "{GUIDE}")
            },
        )
    }
}
