//! Tables of numbers, as each program saves them.

use std::io::Write;

use flate2::write::GzEncoder;
use tutelage_io::Reader;

use crate::{Folder, X, assert_refused, features, rows};

const CLEAN: &str = "red,green,blue\n1.5,0,-2\n0,4,0.25\n";

#[test]
fn every_dialect_with_a_header_gives_the_same_named_matrix() {
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.into(),
        CLEAN.trim().into(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', ",,"),
        CLEAN.replace('-', "−"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ","),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("Clip features\n\n{CLEAN}\n,,\n"),
        format!("Clip features,,\nExported,2024,\n,,\n{CLEAN}"),
        format!("# made by a script, v2\n{CLEAN}# the end\n"),
        "#,red,green,blue\n1,1.5,0,-2\n2,0,4,0.25\n".into(),
        ",,red,green,blue\n0,a,1.5,0,-2\n0,b,0,4,0.25\n".into(),
        ",Unnamed: 0.1,Unnamed: 0,red,green,blue\n0,0,9,1.5,0,-2\n1,1,4,0,4,0.25\n".into(),
        " red green blue\n9 1.5 0 -2\n4 0 4 0.25\n".into(),
        "red,green,blue\n0,1.5,0,-2\n1,0,4,0.25\n".into(),
        ",red,green,blue\n0,1.5,0,-2\n1,0,4,0.25\n".into(),
        "\"\",\"red\",\"green\",\"blue\"\n\"1\",1.5,0,-2\n\"2\",0,4,0.25\n".into(),
        "\"red\" \"green\" \"blue\"\n\"1\" 1.5 0 -2\n\"2\" 0 4 0.25\n".into(),
        "red,green,blue\n\"1,5\",0,-2\nFALSE,4,\"0,25\"\n".into(),
    ];
    let folder = Folder::new();
    for bytes in texts.map(String::into_bytes).into_iter().chain([gzip.finish().unwrap(), utf16]) {
        let shown = String::from_utf8_lossy(&bytes);
        let matrix =
            features(&folder.file("csv", &bytes)).unwrap_or_else(|e| panic!("{shown}: {e}"));
        assert_eq!(rows(&matrix.values), X, "{shown}");
        assert_eq!(matrix.columns.names.unwrap(), ["red", "green", "blue"], "{shown}");
    }
}

#[test]
fn every_dialect_without_names_gives_the_same_matrix() {
    let folder = Folder::new();
    for text in [
        "1.5,0,-2\n0,4,0.25",
        "1,5;0;-2\n0;4;0,25",
        "Clip features\n1.5 0 -2\n0 4 0.25",
        "   1.5000000e+00   0.0000000e+00  -2.0000000e+00\n   0   4   2.5000000e-01\n",
        "# red green blue\n1.5 0 -2\n0 4 0.25\n",
        "0,1,2\n1.5,0.0,-2.0\n0.0,4.0,0.25\n",
        " 0 1 2\n0 1.5 0 -2\n1 0 4 0.25\n",
        "[[1.5, 0, -2], [0, 4, 0.25]]",
        ",0,1,2\n0,1.5,0,-2\n1,0,4,0.25\n",
    ] {
        let matrix = features(&folder.file("txt", text)).unwrap();
        assert_eq!(
            (rows(&matrix.values), matrix.columns.names),
            (X.map(Vec::from).into(), None),
            "{text}"
        );
    }
}

#[test]
fn columns_are_chosen_by_name_position_or_range() {
    let text = "title,red,green,blue\n\"a, \"\"b\"\"\nc\",1.5,0,-2\n#5\" disk,0,4,0.25\n";
    let folder = Folder::new();
    let file = folder.file("csv", text);
    for part in ["2..", "2..4", "red..blue", "Red,3,blue"] {
        assert_eq!(rows(&features(&file.clone().part(part)).unwrap().values), X, "{part}");
    }
    let titles = Reader::default().captions(&file.clone().part("title")).unwrap();
    assert_eq!(titles, ["a, \"b\"\nc", "#5\" disk"]);
    assert_refused(features(&file.clone().part("5")), &["no column 5", "1 to 4"]);
    assert_refused(features(&file.clone().part("pink")), &["pink", "green"]);
    assert_refused(features(&file.clone().part("4..2")), &["backwards"]);
    assert_refused(features(&file.part("2,2")), &["twice"]);
}

#[test]
fn bad_or_ambiguous_tables_are_refused_with_the_place() {
    let folder = Folder::new();
    let cases: [(&[u8], &[&str]); 16] = [
        (b"", &["empty"]),
        (b"a,b\n", &["\"a\" is not a number"]),
        (b"a,b\n1,2\n\n3,three\n", &["line 4, column 2 (\"b\")", "three"]),
        (b"1,2,three\n3,4,5\n6,7,8", &["line 1, column 3"]),
        (b",1,2\n3,4,5\n6,7,8", &["line 1, column 1 is empty"]),
        (b"1,2\n3,nan\n", &["line 2", "finite"]),
        (b"1,2\n3,1e999\n", &["line 2", "finite"]),
        (b"1,2\n#DIV/0!,4\n5,6", &["line 2", "#DIV/0!"]),
        (b"1,2,3\n4,5\n6,7,8\n", &["3 columns, but line 2 has 2"]),
        (b"1,2\n3,4,5\n6,7\n", &["2 columns, but line 2 has 3"]),
        (b"1,234\t5\n6\t7\n", &["\"1,234\"", "thousands"]),
        (b"a,b\n1,2\n3,\"1,950.5\"\n", &["line 3", "thousands separators"]),
        (b"0,5;1\n1.234;2\n", &["line 2", "decimal mark"]),
        (b"0,1,2\n5,6,7\n", &["line 1", "pandas"]),
        (b"id,a\n1,2\n", &["\"id\"", "feature"]),
        (b"a,b\n1,2\ncaf\xe9,3\n", &["line 3", "UTF-8"]),
    ];
    for (text, words) in cases {
        assert_refused(features(&folder.file("csv", text)), words);
    }
}

#[test]
fn a_row_that_starts_with_an_error_of_any_language_is_no_comment() {
    let folder = Folder::new();
    for error in
        ["#SPILL!", "#NV", "#¡VALOR!", "#ИМЯ?", "#スピル!", "#NOT YET KNOWN", "#####", "Err:502"]
    {
        for text in ["a,b\n1,2\n@,4\n5,6", "@,2\n3,4\n5,6", "@;@\n3;4\n5;6"] {
            assert_refused(features(&folder.file("csv", text.replace('@', error))), &[error]);
        }
    }
    let commented = features(&folder.file("csv", "#X,Y\n1,2\n#3,4\n# TODO, 2\n5,6")).unwrap();
    assert_eq!(rows(&commented.values), [[1.0, 2.0], [5.0, 6.0]]);
}

#[test]
fn a_format_that_announces_itself_is_refused_by_name() {
    for (text, name) in [
        (
            "# Created by Octave\n# name: a\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n",
            "Octave",
        ),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 0.5\n", "Matrix Market"),
        ("@problemName clips\r\n@data\r\n1,2\r\n", "@data"),
        ("{\"a\": {\"0\": 1, \"1\": 2}}", "records"),
        ("ncols 3\nnrows 1\n1 2 3\n", "Esri"),
        ("version https://git-lfs.github.com/spec/v1\nsize 12\n", "LFS"),
        ("<!doctype html>\n1\n2\n", "HTML"),
    ] {
        assert_refused(features(&Folder::new().file("txt", text)), &[name]);
    }
}

#[test]
fn r_escapes_a_quote_with_a_backslash() {
    let folder = Folder::new();
    let text = "\"n\" \"text\"\n\"1\" 5 \"a \\\"big\\\" day\"\n\"2\" 6 \"disk, 5\\\"\"\n";
    let commas = "n,text\n5,\"a \\\"big\\\" day\"\n6,\"disk, 5\\\"\"\n";
    for text in [text, commas] {
        let titles = Reader::default().captions(&folder.file("txt", text).part("text")).unwrap();
        assert_eq!(titles, ["a \"big\" day", "disk, 5\""]);
    }
    let paths = folder.file("csv", "text,n\n\"C:\\clips\\\",1\n\"D:\",2\n").part("text");
    assert_eq!(Reader::default().captions(&paths).unwrap(), ["C:\\clips\\", "D:"]);
}

#[test]
fn only_whole_rows_of_a_view_may_be_missing() {
    let folder = Folder::new();
    let labels = folder.file("txt", "a\nb\nc\n");
    for text in ["p,q\n1,2\n,\n3,4\n", "1,2\nNA,NA\n3,4\n,\n", "1\t2\n\t\n3\t4\n\n"] {
        let mut reader = Reader::default();
        reader.labels(&labels).unwrap();
        let view = reader.view(&folder.file("csv", text), None).unwrap().values;
        assert_eq!(view.present_rows("").unwrap(), [true, false, true], "{text}");
    }
    assert_refused(Reader::default().view(&folder.file("csv", "1,2\n3,\n"), None), &["line 2"]);
}

#[test]
fn weights_are_one_column() {
    let folder = Folder::new();
    let weights = |text| Reader::default().weights(&folder.file("csv", text));
    for text in
        ["0.5\n2\n", "weight\n0.5\n2\n", "Survey\n\nWeight\n0.5\n2", ",w\n0,0.5\n1,2\n", "0.5,2"]
    {
        assert_eq!(weights(text).unwrap(), [0.5, 2.0], "{text}");
    }
    assert_eq!(weights("rank,Weight,note\n1,0.5,sure\n2,2,").unwrap(), [0.5, 2.0]);
    assert_refused(weights("0,5\n2,0\n"), &["2 columns"]);
    assert_refused(weights("weight\n0,5\n2,0\n"), &["decimal commas"]);
}

#[test]
fn a_large_table_keeps_its_order_and_its_quoted_line_ends() {
    const ROWS: usize = 400_000;
    let note = |row| if row < ROWS / 2 { "plain" } else { "\"a\r\n\"\"b\"\"\r\n\"" };
    let lines = (0..ROWS).map(|row| format!("{row},{}\r\n", note(row)));
    let text = format!("count,note\r\n{}", lines.collect::<String>());
    let read = features(&Folder::new().file("csv", text).part("count")).unwrap().values;
    assert!(read.to_dense().values().iter().copied().eq((0..ROWS).map(|row| row as f64)));
}
