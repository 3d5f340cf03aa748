//! No column that has another role, or that only numbers the rows, becomes a feature.

use tutelage_core::{Dense, Features};
use tutelage_io::{ArrayPath, Reader, Role, write_matrix};

use crate::{Folder, X, assert_refused, features, fixture, rows, spelled};

#[test]
fn a_table_that_is_named_whole_for_every_role_gives_each_its_column() {
    let folder = Folder::new();
    let text = "a,Y,b,bag,weight,text,group,c\n1.5,1,0,7,2,sea,5,-2\n0,0,4,8,3,sky,5,0.25";
    let file = folder.file("csv", text);
    // The same file, by another name.
    let other = ArrayPath::new(folder.root.path().join("./0.csv"));
    let roles = [Role::Labels, Role::Bags, Role::Groups, Role::Weights, Role::Captions];
    let mut reader =
        roles.into_iter().fold(Reader::default(), |reader, role| reader.role(role, [&other]));
    assert_eq!(rows(&reader.features(&file, None).unwrap().values), X);
    assert_eq!(reader.bags(&other).unwrap().ids(), ["7", "8"]);
    assert_eq!(reader.groups(&other).unwrap().ids(), ["5"]);
    assert_eq!(spelled(&reader.labels(&other).unwrap()), ["1", "0"]);
    assert_eq!(reader.weights(&other).unwrap(), [2.0, 3.0]);
    assert_eq!(reader.captions(&other).unwrap(), ["sea", "sky"]);
}

#[test]
fn features_that_would_include_the_labels_are_refused() {
    let folder = Folder::new();
    let file = folder.file("csv", "a,b,kind\n1,0,1\n0,1,0");
    let read = |features: &ArrayPath, labels| {
        Reader::default().role(Role::Labels, [labels]).features(features, None)
    };
    let kind = file.clone().part("kind");
    assert_refused(read(&file.clone().part("2.."), &kind), &["\"kind\"", "labels"]);
    assert_refused(read(&file, &file), &["labels", "name theirs"]);
}

#[test]
fn a_binary_matrix_leaves_out_the_columns_of_other_roles() {
    for (whole, labels) in [("fortran.npy", "fortran.npy:2"), ("v7.mat:X", "v7.mat:X/2")] {
        let mut reader = Reader::default().role(Role::Labels, [&fixture(labels)]);
        let read = reader.features(&fixture(whole), None).unwrap();
        assert_eq!(rows(&read.values), [[1.5, -2.0], [0.0, 0.25]]);
    }
}

#[test]
fn a_copy_of_the_labels_from_another_file_is_refused() {
    let (folder, mut reader) = (Folder::new(), Reader::default());
    let table: String = (0..40).map(|row| format!("0.{row},{}\n", row % 2)).collect();
    reader.features(&folder.file("csv", format!("a,target\n{table}")), None).unwrap();
    assert!(reader.labels(&folder.file("txt", "1\n0\n".repeat(20))).is_ok());
    assert_refused(reader.labels(&folder.file("txt", "0\n1\n".repeat(20))), &["\"target\""]);
}

#[test]
fn a_first_column_that_numbers_the_rows_must_be_asked_for() {
    let folder = Folder::new();
    let table: String = (0..40).map(|row| format!("{},0.{row}\n", row * 7 % 53)).collect();
    for header in ["", "frame,a\n"] {
        let file = folder.file("csv", format!("{header}{table}"));
        assert_refused(features(&file), &["numbers the rows", ":2.."]);
        assert_eq!(features(&file.part("1..")).unwrap().columns.count, 2);
    }
}

#[test]
fn a_range_of_a_binary_matrix_may_not_include_the_labels() {
    let folder = Folder::new();
    let (file, matrix) =
        (folder.path("npy"), Dense::from_fn(40, 3, |row, column| (row % (4 - column)) as f64));
    write_matrix(&file, &Features::from(matrix), None).unwrap();
    let read = |part| {
        let labels = ArrayPath::new(&file).part("3");
        let mut reader = Reader::default().role(Role::Labels, [&labels]);
        reader
            .features(&ArrayPath::new(&file).part(part), None)
            .and_then(|_| reader.labels(&labels))
    };
    assert!(read("1..2").is_ok());
    assert_refused(read("1.."), &["column 3", "feature"]);
}
