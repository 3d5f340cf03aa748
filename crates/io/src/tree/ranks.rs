//! A tree from a table's columns, such as `Family,Genus,Species`.

use std::collections::HashMap;

use tutelage_core::{ClassTree, canonical_label};

use crate::error::{Parsed, quoted, refuse};
use crate::table::is_sheet_error;
use crate::text::normalised;
use crate::{ArrayPath, Reader};

/// Each row is a path down the columns that `path` names. An empty cell is passed over.
pub(super) fn from_ranks(path: &ArrayPath) -> Parsed<ClassTree> {
    let mut reader = Reader::default();
    let (content, path) = reader.open(path)?;
    let grid = reader.grid(&content, &path, &[], false)?;
    let Some(part) = &path.part else {
        refuse!("name its columns after a colon, from the top level down")
    };
    let ranks = grid.choose(part)?.into_iter().map(|column| grid.strings(&[column]));
    let ranks = ranks.collect::<Parsed<Vec<_>>>()?;
    let (mut tree, mut known) = (ClassTree::default(), HashMap::new());
    for row in 0..grid.height() {
        let mut node = ClassTree::ROOT;
        for name in ranks.iter().map(|rank| &rank[row]).filter(|name| !name.is_empty()) {
            if is_sheet_error(name) {
                refuse!("row {} has the error {} for a category", row + 1, quoted(name));
            }
            let key = (node, canonical_label(&normalised(name)));
            node = match known.get(&key) {
                Some(&child) => child,
                None => tree.add(node, &key.1, None)?,
            };
            known.insert(key, node);
        }
    }
    Ok(tree)
}
