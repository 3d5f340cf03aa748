//! `tutelage dict encode`.

use std::path::PathBuf;

use anyhow::Result;
use tutelage_core::Features;
use tutelage_io::{ArrayPath, CsvWriter, Role, is_npy, write_atomically, write_matrix};
use tutelage_pipeline::SavedModel;
use tutelage_pipeline::dictionary::SPARSE_ATOMS;
use tutelage_pipeline::media::Samples;

use super::dictionary_in;
use super::views::{ViewArguments, ViewFiles};
use crate::arguments::IdArgument;
use crate::console::Console;
use crate::inputs::finish;
use crate::layout::counted;
use crate::media::{Labelling, MediaArguments};
use crate::outputs::check_outputs;

#[derive(Debug, clap::Args)]
#[command(mut_arg("media", |media| media.conflicts_with_all(["views", "texts", "labels", "id"])))]
pub(crate) struct Encode {
    /// A model from `dict train`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    views: ViewArguments,
    /// Where to write the codes: a .npy file, or else CSV
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// Use only the N atoms in each view that the branch of a row's class uses most [default: 16]
    #[arg(long, value_name = "N")]
    sparse: Option<Option<usize>>,
    /// Each row's class, for --sparse [default: the predicted one]
    #[arg(long, value_name = "ARRAY", requires = "sparse")]
    labels: Option<ArrayPath>,
    #[command(flatten)]
    id: IdArgument,
    #[command(flatten)]
    media: MediaArguments,
}

impl Encode {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let inputs = self
            .views
            .paths()
            .chain(&self.labels)
            .map(ArrayPath::file)
            .chain(self.media.path())
            .chain([self.model.as_path()]);
        check_outputs([&self.output], inputs)?;
        let mut saved = SavedModel::load(&self.model)?;
        let media = self.media.read_for(&saved, Labelling::Ignored, console)?;
        media.as_ref().map(Samples::ensure_rows).transpose()?;
        let dictionary = dictionary_in(&mut saved.model, &self.model)?;
        let mut reader = self.views.set_aside(self.id.reader()).role(Role::Labels, &self.labels);
        let files = match &media {
            Some(samples) => ViewFiles::of_media(samples),
            None => {
                ViewFiles::open_for(dictionary, &saved.first_indices, &self.views, &mut reader)?
            }
        };
        let labels = self.labels.as_ref().map(|path| reader.labels(path)).transpose()?;
        let keys = self.id.id.as_deref().zip(finish(reader, console)?);
        let keys = media.map(|samples| ("path", samples.paths())).or(keys);

        let codes = console.watch(|monitor| match self.sparse {
            None => dictionary.encode(&files.views(), monitor),
            Some(atoms) => {
                let atoms = atoms.unwrap_or(SPARSE_ATOMS);
                dictionary.encode_sparsely(&files.views(), labels.as_ref(), atoms, monitor)
            }
        })?;
        let (rows, columns, names) = (codes.rows(), codes.columns(), dictionary.code_names());
        match keys.filter(|_| !is_npy(&self.output)) {
            None => write_matrix(&self.output, &Features::from(codes), Some(&names))?,
            Some((column, ids)) => write_atomically(&self.output, |out| {
                let mut csv = CsvWriter::new(out);
                csv.text(column).texts(&names).end_row()?;
                ids.iter().enumerate().try_for_each(|(row, id)| {
                    let codes = codes.row(row).iter();
                    codes.fold(csv.text(id), |csv, &code| csv.number(code.into())).end_row()
                })
            })?,
        }
        console.account(&serde_json::json!({ "rows": rows, "columns": columns }), |out| {
            let (rows, codes) = (counted(rows, "row"), counted(columns, "code"));
            writeln!(out, "Wrote {rows} of {codes} to {}", self.output.display())
        })
    }
}
