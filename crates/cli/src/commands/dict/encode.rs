//! `tutelage dict encode`.

use std::path::PathBuf;

use anyhow::Result;
use tutelage_core::Features;
use tutelage_io::{CsvWriter, is_npy, write_atomically, write_matrix};
use tutelage_pipeline::SavedModel;

use super::dictionary_in;
use super::views::{ViewArgument, ViewFiles};
use crate::arguments::IdArgument;
use crate::console::Console;
use crate::inputs::finish;
use crate::layout::counted;
use crate::outputs::check_outputs;

#[derive(Debug, clap::Args)]
pub(crate) struct Encode {
    /// A model from `dict train`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// One of the model's views; repeat it for each. A missing view's codes are zero
    #[arg(long = "view", value_name = "NAME=ARRAY", required = true)]
    views: Vec<ViewArgument>,
    /// Where to write the codes: a .npy file, or else CSV
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    id: IdArgument,
}

impl Encode {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let inputs = self.views.iter().map(|view| view.path().file()).chain([self.model.as_path()]);
        check_outputs([&self.output], inputs)?;
        let mut saved = SavedModel::load(&self.model)?;
        let dictionary = dictionary_in(&mut saved.model, &self.model)?;
        let mut reader = self.id.reader();
        let files =
            ViewFiles::open_for(dictionary, &saved.first_indices, &self.views, &mut reader)?;
        let ids = finish(reader, console)?;

        let codes = console.watch(|monitor| dictionary.encode(&files.views(), monitor))?;
        let (rows, columns, names) = (codes.rows(), codes.columns(), dictionary.code_names());
        match self.id.id.as_ref().zip(ids).filter(|_| !is_npy(&self.output)) {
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
