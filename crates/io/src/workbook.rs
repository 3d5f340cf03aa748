//! Excel and OpenDocument workbooks. A sheet is read as the CSV that it would be saved as.

use std::io::Cursor;
use std::sync::Arc;

use calamine::{Data, Range, Reader, SheetType, SheetVisible, open_workbook_auto_from_rs};

use crate::error::{Fault, Parsed, fault, listed, quoted};
use crate::{ArrayPath, CsvWriter};

/// The name and text of each sheet that is visible and not empty.
#[derive(Debug)]
pub(crate) struct Workbook(pub(crate) Vec<(String, Arc<String>)>);

impl Workbook {
    pub(crate) fn read(bytes: &[u8]) -> Parsed<Self> {
        let mut book = open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
            fault!("it is an archive, but no whole .npz file or workbook, or it has a password")
        })?;
        let mut sheets = Vec::new();
        for sheet in book.sheets_metadata().to_vec() {
            if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
                let cells = book.worksheet_range(&sheet.name)?;
                sheets.extend((!cells.is_empty()).then_some((sheet.name, as_csv(&cells)?.into())));
            }
        }
        Ok(Self(sheets))
    }

    /// The sheet that `path` means, and `path` with that sheet's name split off its part.
    pub(crate) fn sheet(&self, path: &ArrayPath) -> Option<(Arc<String>, ArrayPath)> {
        let part = path.part.as_deref().unwrap_or_default();
        let (first, rest) = part.split_once('/').unwrap_or((part, ""));
        let find =
            |name: &str| self.0.iter().find(|sheet| sheet.0.to_lowercase() == name.to_lowercase());
        let ((name, text), columns) = match (path.sheet.as_deref(), find(first), &self.0[..]) {
            (Some(known), ..) => (find(known)?, part),
            (None, Some(named), _) => (named, rest),
            (None, None, [only]) => (only, part),
            (None, None, _) => return None,
        };
        let part = Some(columns.to_owned()).filter(|columns| !columns.is_empty());
        Some((Arc::clone(text), ArrayPath { sheet: Some(name.clone()), part, ..path.clone() }))
    }

    /// The error for a path that means no one sheet.
    pub(crate) fn unchosen(&self) -> Fault {
        match listed(self.0.iter().map(|(name, _)| quoted(name))) {
            names if names.is_empty() => fault!("it has no sheet with cells"),
            names => fault!("name a sheet after a colon, as SHEET or SHEET/COLUMNS: {names}"),
        }
    }
}

/// A line for each row of the sheet, so that messages give the row's own number.
fn as_csv(cells: &Range<Data>) -> Parsed<String> {
    let mut bytes = vec![b'\n'; cells.start().map_or(0, |(row, _)| row as usize)];
    let mut csv = CsvWriter::new(&mut bytes);
    for row in cells.rows() {
        csv.texts(row.iter().map(text)).end_row()?;
    }
    Ok(String::from_utf8(bytes)?)
}

fn text(cell: &Data) -> String {
    match cell {
        // A date is stored as a number, and must not pass for one.
        Data::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string(),
    }
}
