//! CSV that reads back exactly, and that a spreadsheet cannot run.

use std::io::{self, Write};

/// Writes CSV a cell at a time.
///
/// ```
/// let mut bytes = Vec::new();
/// let mut csv = tutelage_io::CsvWriter::new(&mut bytes);
/// csv.text("=cmd()").text("-1").text("Paris, France").number(0.1 + 0.2).end_row()?;
/// assert_eq!(bytes, b"'=cmd(),-1,\"Paris, France\",0.30000000000000004\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W> {
    out: W,
    /// The cells so far, each followed by a comma.
    row: String,
}

impl<W: Write> CsvWriter<W> {
    /// A writer that passes each finished row to `out`, which should be buffered.
    pub fn new(out: W) -> Self {
        Self { out, row: String::new() }
    }

    /// Adds a cell of text. What a spreadsheet would take for a formula gets an apostrophe first.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let guard = if gets_apostrophe(text) { "'" } else { "" };
        // Some spreadsheets split at semicolons and tabs, and readers skip lines that start with #.
        if text.contains([',', '"', '\n', '\r', ';', '\t']) || text.starts_with('#') {
            self.row.extend(["\"", guard, &text.replace('"', "\"\""), "\","]);
        } else {
            self.row.extend([guard, text, ","]);
        }
        self
    }

    /// Adds a cell for each text.
    pub fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        texts.into_iter().fold(self, |csv, text| csv.text(text.as_ref()))
    }

    /// Adds a number, in the fewest digits that read back exactly.
    pub fn number(&mut self, value: f64) -> &mut Self {
        self.row.extend([zmij::Buffer::new().format(value), ","]);
        self
    }

    /// Ends the row, and writes it.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.row.pop();
        self.row.push('\n');
        let outcome = self.out.write_all(self.row.as_bytes());
        self.row.clear();
        outcome
    }
}

/// Whether [`CsvWriter`] guards `text` with an apostrophe, which this crate's readers take off.
///
/// A formula that already has apostrophes gets one more, so that it too reads back as it was.
pub fn gets_apostrophe(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.trim_start().starts_with(['=', '+', '-', '@']) && !bare.parse().is_ok_and(f64::is_finite)
}

/// A cell's text as it was before [`CsvWriter`] wrote it.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| gets_apostrophe(text)).unwrap_or(cell)
}
