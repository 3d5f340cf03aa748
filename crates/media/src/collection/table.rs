//! A table that lists files.

use std::path::Path;

use tutelage_io::{ArrayPath, Reader};

use super::{Collection, Item};
use crate::{Error, Result};

pub(super) fn read(table: &Path) -> Result<Collection> {
    let mut reader = Reader::default();
    let names = reader.column_names(&ArrayPath::new(table))?;
    let mut column = |wanted: &str| {
        let name = names.iter().find(|name| name.trim().eq_ignore_ascii_case(wanted));
        name.map(|name| reader.captions(&ArrayPath::new(table).part(name))).transpose()
    };
    let paths = column("path")?.ok_or_else(|| {
        Error::input(
            table,
            format!("a table of media needs the column \"path\", and has {names:?}"),
        )
    })?;
    let (labels, captions, groups) = (column("label")?, column("caption")?, column("group")?);
    let warnings = reader.finish()?.warnings;

    let folder = table.parent().unwrap_or(table);
    let item = |(row, name): (usize, String)| {
        let cell = |column: &Option<Vec<String>>| {
            Some(column.as_ref()?[row].trim().to_owned()).filter(|cell| !cell.is_empty())
        };
        Item {
            path: folder.join(&name),
            name,
            label: cell(&labels),
            lineage: Vec::new(),
            caption: cell(&captions).unwrap_or_default(),
            group: cell(&groups),
        }
    };
    Ok(Collection { items: paths.into_iter().enumerate().map(item).collect(), warnings })
}
