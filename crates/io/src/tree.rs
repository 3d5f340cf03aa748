//! Trees of classes, from paths, tables of parents, and nested JSON.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value};
use tutelage_core::{ClassTree, TreeLink, canonical_label};

use crate::Result;
use crate::error::{Parsed, fault, in_file, quoted, refuse};
use crate::table::split_rows;
use crate::text::{lines, normalised, read_text};

/// What programs write in the parent column of a top-level category.
const NO_PARENT: [&str; 6] = ["", "null", "NULL", "None", "NA", "NaN"];

/// Reads a tree of classes, in whichever of three forms the file has.
///
/// - A path a line: `sports > ball > Soccer`.
/// - A table of `child, parent` or of `id, name, parent`. With a header, in any order.
/// - JSON: objects with a `name` and a list of children, or names as the keys of nested objects.
pub fn read_tree(path: &Path) -> Result<ClassTree> {
    let text = read_text(path)?;
    in_file(path.display(), || parse(&normalised(&text)))
}

/// As [`read_tree`], from a file's text.
pub fn parse_tree(text: &str) -> Result<ClassTree> {
    in_file("the tree", || parse(text))
}

fn parse(text: &str) -> Parsed<ClassTree> {
    let is_content = |line: &str| !line.trim_start().starts_with('#');
    let tree = if text.trim_start().starts_with(['[', '{']) {
        let mut tree = ClassTree::default();
        add_json(&mut tree, ClassTree::ROOT, &serde_json::from_str(text)?)?;
        tree
    } else {
        let mut rows = split_rows(text);
        rows.retain(|(_, cells)| is_content(&cells[0]));
        if lines(text).any(|line| is_content(line) && line.contains('>')) {
            if rows.len() > 1 && rows.iter().all(|(_, cells)| filled(cells) > 1) {
                refuse!("it has paths and also several columns; keep only the paths, in quotes")
            }
            from_paths(lines(text).zip(1..).filter(|(line, _)| is_content(line)))?
        } else {
            from_table(&rows)?
        }
    };
    if tree.categories() == 0 {
        refuse!("it names no category")
    }
    Ok(tree)
}

/// The number of cells up to the last that holds something.
fn filled(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

fn from_paths<'a>(lines: impl Iterator<Item = (&'a str, usize)>) -> Parsed<ClassTree> {
    let mut paths = Vec::new();
    for (line, number) in lines {
        // A spreadsheet pads its one column with separators, and may quote it.
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == ',' || c == ';');
        let unquoted = line.strip_prefix('"').and_then(|line| line.strip_suffix('"'));
        let line = unquoted.map_or(line.into(), |inner| inner.replace("\"\"", "\""));
        if line.is_empty() {
            continue;
        }
        let names: Vec<_> = line.replace("->", ">").split('>').map(canonical_label).collect();
        if names.iter().any(String::is_empty) {
            refuse!("line {number}: the path {} has an empty name", quoted(&line))
        }
        paths.push(names);
    }
    Ok(ClassTree::from_paths(paths)?)
}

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

fn from_table(rows: &[(usize, Vec<String>)]) -> Parsed<ClassTree> {
    // Only titles, which have one cell, may stand above a header.
    let first = rows.iter().position(|(_, cells)| filled(cells) > 1);
    let header = first.and_then(|at| Some((Roles::of_header(&rows[at].1)?, &rows[at + 1..])));
    let (roles, rows) = header.unwrap_or_else(|| {
        let has_ids = rows.iter().any(|(_, cells)| filled(cells) > 2);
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

/// Adds the categories that `value` describes below `parent`. The JSON parser limits the nesting.
fn add_json(tree: &mut ClassTree, parent: usize, value: &Value) -> Parsed<()> {
    match value {
        Value::Null => Ok(()),
        Value::Array(items) => items.iter().try_for_each(|item| add_json(tree, parent, item)),
        Value::Object(fields) => match fields.get("name").and_then(scalar) {
            Some(name) => {
                let node = tree.add(parent, &name, fields.get("id").and_then(scalar).as_deref())?;
                children(&name, fields)?.try_for_each(|children| add_json(tree, node, children))
            }
            None => fields.iter().try_for_each(|(name, children)| {
                if scalar(children).is_some() {
                    refuse!("{} must hold a list or an object of its children", quoted(name))
                }
                let node = tree.add(parent, name, None)?;
                add_json(tree, node, children)
            }),
        },
        leaf => {
            let name = scalar(leaf).ok_or_else(|| fault!("{leaf} is not a category"))?;
            Ok(tree.add(parent, &name, None).map(drop)?)
        }
    }
}

/// The fields of a named object that list its children.
fn children<'a>(
    name: &str,
    fields: &'a Map<String, Value>,
) -> Parsed<impl Iterator<Item = &'a Value> + use<'a>> {
    if fields.keys().any(|key| key.to_lowercase().starts_with("parent")) {
        refuse!("{} names its parent; nest it in the parent, or use a table", quoted(name))
    }
    let lists_children = |(key, value): &(&String, &Value)| {
        matches!(key.as_str(), "children" | "categories" | "subcategories")
            || value.get(0).is_some_and(|first| first.get("name").is_some())
    };
    Ok(fields.iter().filter(lists_children).map(|(_, value)| value))
}

fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| value.as_number().map(ToString::to_string))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const FORMS: [&str; 10] = [
        "sports > ball > Soccer\nsports > Golf\nFood, Drink\n",
        "# venues\r\n\r\n\"Food, Drink\",,\r\nsports->Golf,,\r\n,,\r\n sports > ball>Soccer ,,",
        "Soccer,ball\nball,sports\nGolf,sports\n\"Food, Drink\",\n",
        "Venues\nParent;Child\nball;Soccer\nsports;ball\nsports;Golf\n;Food, Drink\n",
        "child\tparent\nsports\tNULL\nGolf\tsports\nball\tsports\nSoccer\tball\nFood, Drink\t\n",
        "a,sports,,1\nb,ball,a,2\nc,Soccer,b,3\nd,Golf,a,2\ne,\"Food, Drink\",,1\n",
        ",id,parent_id,name\n0,1,,sports\n1,2,1.0,ball\n2,3,2.0,Soccer\n3,4,1.0,Golf\n4,5,0,\"Food, Drink\"",
        r#"{"sports": {"ball": ["Soccer"], "Golf": null}, "Food, Drink": {}}"#,
        r#"["Food, Drink", {"sports": ["Golf", {"ball": ["Soccer"]}]}]"#,
        r#"[{"name": "Food, Drink", "icon": {"a": 1}}, {"id": 7, "name": "sports", "kinds":
            [{"name": "Golf", "tags": ["x"]}, {"name": "ball", "children": ["Soccer"]}]}]"#,
    ];

    fn cause(text: &str) -> String {
        parse(text).unwrap_err().0
    }

    #[test]
    fn every_form_gives_the_same_tree() {
        for form in FORMS {
            let tree = parse(form).unwrap();
            let mut paths: Vec<_> = (1..=tree.categories()).map(|node| tree.path(node)).collect();
            paths.sort();
            let expected = "Food, Drink|sports|sports > Golf|sports > ball|sports > ball > Soccer";
            assert_eq!(paths.join("|"), expected, "{form}");
        }
    }

    #[test]
    fn a_label_may_be_an_id() {
        let tree = parse(FORMS[5]).unwrap();
        assert_eq!(tree.locate(&["c"]).unwrap(), tree.locate(&["Soccer"]).unwrap());
    }

    #[test]
    fn doubtful_files_are_refused_with_the_cause() {
        assert!(cause("a > b\na > > c").contains("line 2"));
        assert!(cause("1,a > b\n2,a > c").contains("several columns"));
        assert!(cause("sports,ball,Soccer\nsports,ball,Golf").contains("\"Soccer\""));
        assert!(cause("a,b\nb,a").contains("cycle"));
        assert!(cause(r#"{"Soccer": "ball"}"#).contains("\"Soccer\" must hold a list"));
        assert!(cause(r#"[{"name": "Golf", "parent": "ball"}]"#).contains("names its parent"));
        assert!(cause(&"[".repeat(100_000)).contains("recursion limit"));
        assert!(cause("\n").contains("no category"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default()
        })]

        #[test]
        fn damaged_files_give_an_error_or_a_sound_tree(
            form in 0..FORMS.len(),
            edits in prop::collection::vec((0..200_usize, 0..4_usize, "[>,;\"\n\t{}a1é\\[\\]]{0,3}"), 1..4),
        ) {
            let mut text: Vec<char> = FORMS[form].chars().collect();
            for (at, removed, inserted) in edits {
                let at = at % text.len();
                text.splice(at..text.len().min(at + removed), inserted.chars());
            }
            if let Ok(tree) = parse(&String::from_iter(text)) {
                for node in 1..=tree.categories() {
                    prop_assert!(tree.parent(node) < node && !tree.name(node).is_empty());
                }
            }
        }
    }
}
