//! Rows across files, and columns against a model's.

use tutelage_io::{ArrayPath, Reader};

use crate::{Folder, X, assert_refused, features, fixture, rows, spelled};

#[test]
fn ids_put_tables_in_the_first_ones_order() {
    let folder = Folder::new();
    let read = |labels| {
        let mut reader = Reader::default().id(Some("clip"));
        let matrix = reader.features(&folder.file("csv", "a,clip\n1,x\n2,y\n3,z\n"), None)?;
        let labels = reader.labels(&folder.file("csv", labels))?;
        Ok((
            rows(&matrix.values).concat(),
            spelled(&labels).concat(),
            reader.finish()?.ids.unwrap().concat(),
        ))
    };
    let matched = read("clip,query\nz,C\nx,A\ny,B").unwrap();
    assert_eq!(matched, (vec![1.0, 2.0, 3.0], "ABC".into(), "xyz".into()));
    assert_refused(read("clip,query\nz,C\nx,A"), &["no row has the id \"y\""]);
    assert_refused(read("clip,query\nz,C\nx,A\ny,B\nw,D"), &["row 4", "\"w\""]);
    assert_refused(read("clip,query\nz,C\nx,A\nx,B"), &["rows 2 and 3", "\"x\""]);
    assert_refused(read("A\nB\nC"), &["clip"]);
}

#[test]
fn an_array_without_ids_among_reordered_tables_draws_a_warning() {
    let (folder, mut reader) = (Folder::new(), Reader::default().id(Some("id")));
    reader.features(&fixture("fortran.npy"), None).unwrap();
    reader.labels(&folder.file("csv", "id,label\n1,a\n2,b")).unwrap();
    assert_eq!(reader.captions(&folder.file("csv", "id,title\n2,B\n1,A")).unwrap(), ["A", "B"]);
    assert!(reader.finish().unwrap().warnings[0].contains("fortran.npy has no ids"));
}

#[test]
fn a_wrong_row_count_names_both_files_and_the_likely_cure() {
    let folder = Folder::new();
    let read = |matrix, labels| {
        let mut reader = Reader::default();
        reader.features(&fixture(matrix), None)?;
        reader.labels(&folder.file("txt", labels))
    };
    assert_refused(
        read("v7.mat:X", "a\nb\nc"),
        &["3 rows", "v7.mat:X has 2", "v7.mat:X:transpose"],
    );
    assert_refused(read("v7.mat:views/1", "query\nb\nc"), &["header"]);
}

#[test]
fn a_column_with_another_role_is_never_a_feature() {
    let folder = Folder::new();
    let file = folder.file("csv", "a,kind,b,c\n1.5,1,0,-2\n0,2,4,0.25");
    let mut reader = Reader::default().set_aside([&file.clone().part("kind")]);
    assert_eq!(rows(&reader.features(&file, None).unwrap().values), X);
}

#[test]
fn columns_go_by_name_only_if_both_sides_have_names() {
    let folder = Folder::new();
    let named = features(&folder.file("csv", "a,b,c\n1,2,3")).unwrap().columns;
    let nameless = features(&fixture("fortran.npy")).unwrap().columns;
    let read = |text, like| {
        Reader::default().features(&folder.file("csv", text), Some(like)).map(|m| rows(&m.values))
    };
    assert_eq!(read("c,note,A,b\n-2,x,1.5,0\n0.25,y,0,4", &named).unwrap(), X);
    assert_eq!(read("1.5,0,-2\n0,4,0.25", &named).unwrap(), X);
    assert_eq!(read("c,b,a\n1.5,0,-2\n0,4,0.25", &nameless).unwrap(), X);
    assert_refused(read("a,b,d\n1,2,3", &named), &["by name", "\"c\""]);
    assert_refused(read("a,b,c,c\n1,2,3,4", &named), &["several", "\"c\""]);
    assert_refused(read("1,2\n3,4\n5,6", &named), &["2 columns", "3", ":transpose"]);
}

#[cfg(unix)]
#[test]
fn a_files_name_may_hold_colons() {
    let folder = Folder::new();
    let file = folder.file("12:30.csv", "a:b\n1\n");
    let text = format!("{file}:a:b:transpose");
    assert_eq!(text.parse::<ArrayPath>().unwrap(), file.part("a:b").transposed());
}
