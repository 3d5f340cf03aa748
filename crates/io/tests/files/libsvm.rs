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
