//! `tutelage inspect`.

use std::io::{self, Write};

use anyhow::Result;
use tutelage_io::{ArrayPath, Description, describe};
use tutelage_pipeline::available_memory;

use crate::console::Console;
use crate::layout::{counted, printable, write_table};

#[derive(Debug, clap::Args)]
pub(crate) struct Inspect {
    /// A model, a data file, or FILE:PART
    #[arg(value_name = "MODEL-OR-DATA")]
    path: ArrayPath,
}

impl Inspect {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let description = describe(&self.path, available_memory())?;
        console.result(&description, |out| self.write_data(out, &description))
    }

    fn write_data(&self, out: &mut dyn Write, data: &Description) -> io::Result<()> {
        writeln!(out, "{}: {}", self.path, data.format)?;
        if let Some((rows, columns)) = data.rows.zip(data.columns) {
            writeln!(out, "  {}, {}", counted(rows, "row"), counted(columns, "column"))?;
        }
        for note in &data.notes {
            writeln!(out, "  {}", printable(note))?;
        }
        if !data.parts.is_empty() {
            writeln!(out, "\nParts, to name as {}:PART", self.path.file().display())?;
        }
        write_table(
            out,
            b"ll",
            data.parts.iter().map(|part| [part.name.clone(), part.holds.clone()]),
        )
    }
}
