//! Trees of classes, from paths, tables of parents, and nested JSON.

mod json;
mod parents;
mod ranks;

use std::path::Path;

use tutelage_core::{ClassTree, canonical_label};

use self::json::from_json;
use self::parents::from_table;
use self::ranks::from_ranks;
use crate::error::{Parsed, in_file, quoted, refuse};
use crate::table::{filled_width, looks_like_comment, split_rows};
use crate::text::{lines, normalised, read_text};
use crate::{ArrayPath, Result};

/// Reads a tree of classes, in whichever of four forms the file has.
///
/// - A path a line: `sports > ball > Soccer`.
/// - A table of `child, parent` or of `id, name, parent`. With a header, in any order.
/// - JSON: objects with a `name` and a list of children, or names as the keys of nested objects.
/// - Columns of any table, from the top level down: `frogs.csv:Family,Genus,Species`.
pub fn read_tree(path: &Path) -> Result<ClassTree> {
    let columns = ArrayPath::from(path);
    if columns.part.is_some() {
        return in_file(&columns, || from_ranks(&columns));
    }
    let text = read_text(path)?;
    in_file(path.display(), || parse(&normalised(&text)))
}

/// As [`read_tree`], from a file's text.
pub fn parse_tree(text: &str) -> Result<ClassTree> {
    in_file("the tree", || parse(text))
}

fn parse(text: &str) -> Parsed<ClassTree> {
    let is_content = |line: &str| !looks_like_comment(line.trim_start());
    let tree = if text.trim_start().starts_with(['[', '{']) {
        from_json(text)?
    } else {
        let mut rows = split_rows(text);
        rows.retain(|(_, cells)| is_content(&cells[0]));
        if lines(text).any(|line| is_content(line) && line.contains('>')) {
            if rows.len() > 1 && rows.iter().all(|(_, cells)| filled_width(cells) > 1) {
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
        parse(text).unwrap_err().to_string()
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
