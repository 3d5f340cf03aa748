//! `tutelage extract`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use tutelage_core::Features;
use tutelage_io::{CsvWriter, write_atomically, write_matrix};
use tutelage_pipeline::media::{Samples, View, Views};

use crate::console::Console;
use crate::failure::misuse;
use crate::layout::counted;
use crate::media::{Labelling, MediaArguments, list, read};
use crate::outputs::{check_outputs, create_folder};

#[derive(Debug, clap::Args)]
#[command(mut_arg("media", |media| media.required(true)))]
pub(crate) struct Extract {
    /// The folder for rows.csv, picture.npy, sound.npy and text.npy
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// The views to compute, of those that the files have
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "picture,sound,text")]
    #[arg(value_parser = |name: &str| View::from_name(name).ok_or("it is picture, sound or text"))]
    views: Vec<View>,
    /// Take only the Ith of N consecutive parts of the files, counting from 1
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    media: MediaArguments,
}

#[derive(Clone, Copy, Debug)]
struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => {
                Ok(Self { index: number - 1, count })
            }
            _ => Err("the shards of 4 are 1/4, 2/4, 3/4 and 4/4"),
        }
    }
}

impl Extract {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let source = self.media.path().ok_or_else(|| misuse("extract needs --media"))?;
        let (files, extractor) = (list(source)?, self.media.extractor(None)?);
        let table = self.output.join("rows.csv");
        let arrays = View::ALL.map(|view| self.output.join(format!("{view}.npy")));
        create_folder(&self.output)?;
        check_outputs(arrays.iter().chain([&table]), [source])?;

        let (files, views) =
            (files.shard(self.shard.index, self.shard.count), Views::These(self.views));
        let samples = read(files, &extractor, &views, Labelling::Ignored, console)?;
        // A shard may well hold only broken files.
        if self.shard.count == 1 {
            samples.ensure_rows()?;
        }
        let found = &samples.extraction;
        for (view, path) in View::ALL.into_iter().zip(arrays) {
            match found.views.get(&view) {
                Some(rows) => {
                    write_matrix(&path, &Features::from(rows.slice(0..rows.rows())), None)?
                }
                // An earlier run's array would not match the new rows.
                None if path.is_file() => std::fs::remove_file(&path)
                    .map_err(|cause| tutelage_io::Error::Output { path, cause })?,
                None => {}
            }
        }
        write_atomically(&table, |out| write_rows(out, &samples))?;

        let columns: BTreeMap<_, _> =
            found.views.iter().map(|(view, rows)| (view, rows.columns())).collect();
        let account = serde_json::json!({ "rows": found.rows.len(), "views": columns, "media": samples.recipe() });
        console.account(&account, |out| {
            writeln!(
                out,
                "Wrote {} to {}",
                counted(found.rows.len(), "row"),
                self.output.display()
            )?;
            columns.iter().try_for_each(|(view, &count)| {
                writeln!(out, "  {view}.npy has {}", counted(count, "column"))
            })
        })
    }
}

fn write_rows(out: &mut dyn Write, samples: &Samples) -> io::Result<()> {
    let has_groups = samples.items.iter().any(|item| item.group.is_some());
    let mut csv = CsvWriter::new(out);
    csv.texts(["path", "label", "caption"]).texts(has_groups.then_some("group"));
    csv.texts(samples.extraction.settings.segment.iter().flat_map(|_| ["start", "end"]))
        .end_row()?;
    samples.files().zip(&samples.extraction.rows).try_for_each(|(item, row)| {
        csv.texts([&item.name, item.label.as_deref().unwrap_or(""), &item.caption]);
        csv.texts(has_groups.then(|| item.group.as_deref().unwrap_or("")));
        if let Some(span) = row.span {
            csv.number(span.start).number(span.end);
        }
        csv.end_row()
    })
}
