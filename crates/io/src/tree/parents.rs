//! A tree as a table of children and their parents.

use std::collections::HashSet;

use tutelage_core::{ClassTree, TreeLink, canonical_label};

use crate::error::{Parsed, quoted, refuse};
use crate::table::filled_width;

/// What programs write in the parent column of a top-level category.
const NO_PARENT: [&str; 6] = ["", "null", "NULL", "None", "NA", "NaN"];

/// Which columns of a table hold what.
struct Roles {
    id: usize,
    name: usize,
    parent: usize,
}

impl Roles {
    /// The roles that a row announces, if it is a header.
    fn of_header(cells: &[String]) -> Option<Self> {
        let word = |cell: &String| cell.to_lowercase().replace([' ', '_', '-'], "");
        let words: Vec<_> = cells.iter().map(word).collect();
        let find = |known: &[&str]| known.iter().find_map(|k| words.iter().position(|w| w == k));
        let parent = find(&["parentid", "parent", "parentname", "parentcategory"])?;
        let id = find(&["id", "childid", "categoryid", "classid", "nodeid"]);
        let name = find(&["name", "child", "categoryname", "category", "class", "label", "node"]);
        Some(Self { id: id.or(name)?, name: name.or(id)?, parent })
    }
}

/// Each row comes with the number of its line.
pub(super) fn from_table(rows: &[(usize, Vec<String>)]) -> Parsed<ClassTree> {
    // Only titles, which have one cell, may stand above a header.
    let first = rows.iter().position(|(_, cells)| filled_width(cells) > 1);
    let header = first.and_then(|at| Some((Roles::of_header(&rows[at].1)?, &rows[at + 1..])));
    let (roles, rows) = header.unwrap_or_else(|| {
        let has_ids = rows.iter().any(|(_, cells)| filled_width(cells) > 2);
        (Roles { id: 0, name: has_ids.into(), parent: 1 + usize::from(has_ids) }, rows)
    });
    fn cell(cells: &[String], column: usize) -> &str {
        cells.get(column).map_or("", |cell| cell.trim())
    }
    let ids: HashSet<_> = rows.iter().map(|row| canonical_label(cell(&row.1, roles.id))).collect();
    let mut links = Vec::new();
    for (line, cells) in rows {
        let [id, name, parent] = [roles.id, roles.name, roles.parent].map(|at| cell(cells, at));
        if id.is_empty() || name.is_empty() {
            refuse!("line {line}: a category has no name")
        }
        let parent = match canonical_label(parent) {
            known if ids.contains(&known) => Some(parent),
            _ if NO_PARENT.contains(&parent) => None,
            _ if roles.id == roles.name => Some(parent),
            unknown if unknown == "0" || unknown == "-1" => None,
            _ => refuse!(
                "line {line}: no row has the id {}, which is given as a parent; a table needs the \
                 columns child and parent, or id, name and parent",
                quoted(parent)
            ),
        };
        links.push(TreeLink { id, name, parent });
    }
    Ok(ClassTree::from_links(&links)?)
}
