//! Parquet, workbooks, JSON Lines and ARFF.

use tutelage_core::Features;
use tutelage_io::{Reader, Role, read_tree};

use crate::{Folder, X, assert_refused, features, fixture, rows, spelled};

const ARFF_HEADER: &str = "% Clips\r\n@RELATION 'my clips'\n\n@attribute red real\n\
    @Attribute 'green'\tINTEGER\n@attribute blue numeric % a note\n\
    @attribute query{'café', \"beach party\"}\n@data\n";

#[test]
fn every_format_gives_the_same_features_and_labels() {
    let folder = Folder::new();
    let records = [
        r#"{"red": 1.5, "green": 0, "blue": -2, "query": "caf\u00e9"}"#,
        r#"{"query": "beach party", "blue": 0.25, "green": 4, "red": false}"#,
    ];
    for (file, labels) in [
        (folder.file("jsonl", records.join("\r\n\n")), "query"),
        (folder.file("txt", format!("[\n{}\n]", records.join(",\n"))), "query"),
        (
            folder
                .file("arff", format!("{ARFF_HEADER}1.5,0,-2,café\n% x\n0, 4, .25, 'beach party'")),
            "query",
        ),
        (
            folder.file(
                "txt",
                format!("{ARFF_HEADER}{{0 1.5, 2 -2}}\n{{1 4,2 0.25,3 'beach party'}}"),
            ),
            "4",
        ),
        (fixture("sheet.xlsx"), "query"),
        (fixture("book.xlsx:clips"), "Clips/query"),
    ] {
        let labels = file.clone().part(labels);
        let mut reader = Reader::default().role(Role::Labels, [&labels]);
        let matrix = reader.features(&file, None).unwrap();
        assert_eq!(rows(&matrix.values), X, "{file}");
        assert_eq!(matrix.columns.names.unwrap(), ["red", "green", "blue"], "{file}");
        assert_eq!(spelled(&reader.labels(&labels).unwrap()), ["café", "beach party"], "{file}");
    }
}

#[test]
fn pandas_index_in_parquet_is_no_feature() {
    let matrix = features(&fixture("columns.parquet")).unwrap();
    assert_eq!(rows(&matrix.values), X);
    assert_eq!(matrix.columns.names.unwrap(), ["red", "green", "blue"]);
}

#[test]
fn a_column_may_hold_vectors_lists_or_records() {
    let folder = Folder::new();
    let lines = r#"
        {"video": 1152921504606846977, "vector": [1.5, 0, -2], "ragged": [0.5], "tags": ["sea", "boat"]}
        {"video": 1152921504606846978, "vector": [0, 4, 0.25], "ragged": [1, 2], "tags": [],
         "sound": [1, 2], "meta": {"title": "Our day"}}"#;
    for file in [fixture("vectors.parquet"), folder.file("jsonl", lines)] {
        let (part, mut reader) =
            (|part| file.clone().part(part), Reader::default().id(Some("video")));
        assert_eq!(rows(&reader.features(&part("vector"), None).unwrap().values), X);
        let sound = reader.view(&part("sound"), None).unwrap().values;
        assert_eq!(sound.present_rows("").unwrap(), [false, true]);
        assert_eq!(spelled(&reader.labels(&part("tags")).unwrap()), ["boat+sea", ""]);
        assert_eq!(reader.captions(&part("meta.title,tags")).unwrap(), ["sea boat", "Our day"]);
        assert_refused(reader.features(&part("ragged"), None), &["\"ragged\"", "row 2"]);
        assert_eq!(reader.finish().unwrap().ids.unwrap()[1], "1152921504606846978");
    }
    let parquet = |part| features(&fixture("vectors.parquet").part(part));
    let both = parquet("vector,half").unwrap().values;
    assert!(matches!(both, Features::F32(_)));
    assert_eq!(rows(&both), X.map(|row| row.repeat(2)));
    assert_refused(parquet("day"), &["dates"]);
    assert_refused(parquet("query"), &["row 1", "café", "not a number"]);
}

#[test]
fn a_workbook_of_several_sheets_needs_one_named() {
    assert_refused(features(&fixture("book.xlsx")), &["\"Clips\", \"My notes\""]);
    assert_refused(features(&fixture("book.xlsx:Clips")), &["line 4", "café"]);
    assert_refused(features(&fixture("book.xlsx:My notes/day")), &["2024-05-01"]);
    let captions = Reader::default().captions(&fixture("book.xlsx:My notes/id,title")).unwrap();
    assert_eq!(captions, ["1 a, \"b\"", "-a a, \"b\""]);
}

#[test]
fn arffs_last_attribute_is_its_label_and_sparse_rows_stay_sparse() {
    let folder = Folder::new();
    let file = folder.file("arff", format!("{ARFF_HEADER}{{0 1.5, 2 -2}}\n{{1 4,2 0.25,3 x}}"));
    let mut reader = Reader::default().role(Role::Labels, [&file]);
    let matrix = reader.features(&file, None).unwrap().values;
    assert!(matches!(matrix, Features::Sparse(_)) && rows(&matrix) == X);
    assert_eq!(spelled(&reader.labels(&file).unwrap()), ["café", "x"]);
}

#[test]
fn bad_records_are_refused_with_their_place() {
    let folder = Folder::new();
    for (data, words) in [
        ("1,2,café", ["line 9", "3 values"]),
        ("1,two,3,café", ["line 9", "\"two\""]),
        ("1,2,3,'café", ["line 9", "quote"]),
        ("{7 1}", ["line 9", "\"7\""]),
        ("{1 1, 1 2}", ["line 9", "twice"]),
        ("1,?,3,café", ["row 1", "column 2"]),
    ] {
        let file = folder.file("arff", format!("{ARFF_HEADER}{data}")).part("1..3");
        assert_refused(features(&file), &words);
    }
    assert_refused(features(&folder.file("jsonl", "{\"a\": 1}\n{\"a\": }")), &["line 2"]);
}

#[test]
fn captions_that_open_with_a_bracket_are_not_json() {
    let folder = Folder::new();
    for text in ["[Official video] Our day\nb", "[2024]\nb", "{wow}\nb"] {
        assert_eq!(Reader::default().captions(&folder.file("txt", text)).unwrap()[1], "b");
    }
}

#[test]
fn a_tree_comes_from_a_column_for_each_rank() {
    let folder = Folder::new();
    let text = "size,Species,Family,Genus\n1,fuscus,Lepto,L\n2,minuta,Hylidae,H\n3,fuscus,Lepto,L\n4,,Hylidae,S";
    let path = format!("{}:family,genus,species", folder.file("csv", text));
    let tree = read_tree(path.as_ref()).unwrap();
    let paths = tree.locate(&["fuscus", "S"]).unwrap().into_iter().map(|node| tree.path(node));
    assert_eq!(paths.collect::<Vec<_>>(), ["Lepto > L > fuscus", "Hylidae > S"]);
    assert_eq!(tree.categories(), 7);
}
