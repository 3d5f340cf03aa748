//! LIBSVM text.

use tutelage_core::Memory;
use tutelage_io::Reader;

use crate::{Folder, X, assert_refused, features, rows, spelled};

#[test]
fn one_file_gives_features_labels_and_bags() {
    let folder = Folder::new();
    let file =
        folder.file("svm", "# clips\n+1 qid:7 3:-2\t1:1.5 # first\r\n\n2,1.0 qid:7 2:4 3:.25");
    let mut reader = Reader::default();
    assert_eq!(rows(&reader.features(&file, None).unwrap().values), X);
    assert_eq!(spelled(&reader.labels(&file).unwrap()), ["1", "1+2"]);
    assert_eq!(reader.bags(&file).unwrap().ids(), ["7"]);
}

#[test]
fn a_test_file_follows_the_training_files_columns() {
    let folder = Folder::new();
    let after = |training, test| {
        let columns = features(&folder.file("svm", training)).unwrap().columns;
        let mut reader = Reader::default();
        let matrix = reader.features(&folder.file("svm", test), Some(&columns))?;
        Ok((rows(&matrix.values).concat(), reader.finish()?.warnings.len()))
    };
    assert_eq!(after("1 1:1 3:1", "1 1:5").unwrap(), (vec![5.0, 0.0, 0.0], 0));
    assert_eq!(after("1 0:1 2:1", "1 1:5").unwrap(), (vec![0.0, 5.0, 0.0], 0));
    assert_eq!(after("1 1:1 2:1", "1 2:5 9:1").unwrap(), (vec![0.0, 5.0], 1));
    assert_eq!(after("1 1:1 2:1", "1\n-1 2:5").unwrap(), (vec![0.0, 0.0, 0.0, 5.0], 0));
    assert_refused(after("1 1:1 2:1", "1 0:5"), &["count from 0"]);
}

#[test]
fn after_training_on_another_format_the_first_index_must_be_beyond_doubt() {
    let folder = Folder::new();
    let columns = features(&folder.file("csv", "1.5,2,3")).unwrap().columns;
    let read = |text, part: Option<&str>| {
        let path = part.into_iter().fold(folder.file("svm", text), |path, part| path.part(part));
        Reader::default().features(&path, Some(&columns)).map(|m| rows(&m.values).concat())
    };
    assert_eq!(read("1 0:5", None).unwrap(), [5.0, 0.0, 0.0]);
    assert_eq!(read("1 3:5", None).unwrap(), [0.0, 0.0, 5.0]);
    assert_refused(read("1 1:5 2:6", None), &["column 0", ":0..", ":1.."]);
    assert_eq!(read("1 1:5 2:6", Some("0..")).unwrap(), [0.0, 5.0, 6.0]);
    assert_eq!(read("1 1:5 2:6", Some("1..")).unwrap(), [5.0, 6.0, 0.0]);
}

#[test]
fn a_precomputed_kernels_serial_numbers_are_no_column() {
    let folder = Folder::new();
    let kernel = features(&folder.file("svm", "1 0:1 1:4 2:1\n-1 0:2 1:1 2:9\n")).unwrap();
    assert_eq!(rows(&kernel.values), [[4.0, 1.0], [1.0, 9.0]]);
    for text in ["1 0:? 1:2 2:3\n1 0:? 2:5", "1 0:3 1:2 2:3\n1 0:4 2:5", "1 1:2 2:3\n1 2:5"] {
        let later = Reader::default().features(&folder.file("svm", text), Some(&kernel.columns));
        assert_eq!(rows(&later.unwrap().values), [[2.0, 3.0], [0.0, 5.0]], "{text}");
    }
    assert_refused(features(&folder.file("svm", "1 0:2 1:1 2:9\n1 0:1 1:4 2:1")), &["sort"]);
}

#[test]
fn related_forms_are_read_or_refused_by_name() {
    let folder = Folder::new();
    let file = folder.file("txt", "2 3 5\n1, 4 0:1.5 2:-2\n 1:4 2:0.25\n");
    assert_eq!(rows(&features(&file).unwrap().values), X);
    assert_eq!(spelled(&Reader::default().labels(&file).unwrap()), ["1+4", ""]);
    for (text, cause) in [
        ("1 0:1:0.5 1:7:1", "LIBFFM"),
        ("1 | 1:0.5 2:1", "Vowpal Wabbit"),
        ("1 cost:2.0 1:0.5", "an index is a number"),
        ("-1:0.5 1:2 2:3", "weight"),
        ("1,1:0.5,2:1\n0,1:2,2:3", "LIBSVM"),
    ] {
        assert_refused(features(&folder.file("txt", text)), &[cause]);
    }
    let labels = Reader::default().labels(&folder.file("svm", "1 1:1\n#N/A 1:2\n"));
    assert_refused(labels, &["line 2", "#N/A"]);
}

#[test]
fn bad_pairs_are_refused_with_their_line() {
    let folder = Folder::new();
    for (line, words) in [
        ("1 2:x", ["line 2", "\"2:x\""]),
        ("1 2:1 stray", ["line 2", "\"stray\""]),
        ("1 -2:1", ["line 2", "\"-2:1\""]),
        ("1 2:1 2:3", ["line 2", "twice"]),
        ("1 99999999999:1", ["line 2", "limit"]),
        ("1 2:inf", ["row 2", "column 2"]),
    ] {
        assert_refused(features(&folder.file("svm", format!("1 1:1\n{line}\n"))), &words);
    }
}

#[test]
fn more_columns_than_a_model_has_memory_for_are_refused() {
    let folder = Folder::new();
    let read =
        |text| Reader::new(Memory::mebibytes(1024)).features(&folder.file("svm", text), None);
    assert_eq!(read("1 1:1 1000000:1").unwrap().columns.count, 1_000_000);
    assert_refused(read("1 1:1 200000000:1"), &["200000000 columns", "memory"]);
}
