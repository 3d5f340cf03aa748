//! NumPy and MATLAB files.

use tutelage_core::{Dense, Features, Memory};
use tutelage_io::{ArrayPath, Reader, describe, write_matrix};

use crate::{Folder, X, assert_refused, features, fixture, rows, spelled};

const MATLAB: [&str; 3] = ["v6.mat", "v7.mat", "v73.mat"];

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_storage_gives_the_same_matrix() {
    let numpy =
        ["x<f2", "x>f4", "x<f8", "x>f8", "x<f16", "fortran"].map(|k| format!("arrays.npz:{k}"));
    let whole = ["fortran.npy", "csr.npz", "csc.npz", "coo.npz"].map(String::from);
    let matlab =
        MATLAB.map(|f| ["X", "S", "views/2", "clip/frames", "clip"].map(|p| format!("{f}:{p}")));
    for name in numpy.iter().chain(&whole).chain(matlab.as_flattened()) {
        assert_eq!(rows(&features(&fixture(name)).unwrap().values), X, "{name}");
        let flipped = features(&fixture(&format!("{name}:transpose"))).unwrap();
        assert_eq!(rows(&flipped.values), [[1.5, 0.0], [0.0, 4.0], [-2.0, 0.25]], "{name}");
    }
}

#[test]
fn every_integer_type_reads_in_both_byte_orders() {
    for kind in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"] {
        for order in ['<', '>'] {
            let matrix = features(&fixture(&format!("arrays.npz:n{order}{kind}"))).unwrap();
            assert_eq!(rows(&matrix.values), [[1.0, 0.0, 2.0], [0.0, 4.0, 100.0]]);
        }
    }
}

#[test]
fn strings_masks_and_long_integers_are_labels() {
    for file in MATLAB.into_iter().chain(["arrays.npz"]) {
        let labels = |part| spelled(&Reader::default().labels(&fixture(file).part(part)).unwrap());
        assert_eq!(labels("words"), ["café", "beach party"]);
        assert_eq!(labels("mask"), ["1+3", "2+3"]);
        assert_eq!(labels("ids"), ["1152921504606846977", "1152921504606846978"]);
    }
}

#[test]
fn columns_of_a_binary_matrix_can_be_chosen() {
    for name in ["fortran.npy:3,1", "v7.mat:S/3,1"] {
        assert_eq!(rows(&features(&fixture(name)).unwrap().values), [[-2.0, 1.5], [0.25, 0.0]]);
    }
}

#[test]
fn what_is_no_matrix_is_refused_by_name() {
    for file in MATLAB.into_iter().chain(["arrays.npz"]) {
        assert_refused(features(&fixture(file).part("four")), &["4 dimensions"]);
        assert_refused(features(&fixture(file).part("complex")), &["complex numbers"]);
        assert_refused(features(&fixture(file).part("words")), &[file]);
    }
    assert_refused(features(&fixture("v4.mat")), &["version 4"]);
    assert_refused(features(&fixture("arrays.npz:objects")), &["pickled"]);
    assert_refused(features(&fixture("arrays.npz:records")), &["structured"]);
}

#[test]
fn a_missing_or_unknown_part_lists_the_choices() {
    for file in MATLAB {
        let choices = ["X (2 × 3, dense)", "views/1 (2 × 1", "S (2 × 3, sparse)"];
        assert_refused(features(&fixture(file)), &choices);
        assert_refused(features(&fixture(file).part("Z")), &choices);
        assert_refused(features(&fixture(file).part("views")), &["views/2"]);
        assert_refused(features(&fixture(file).part("views/3")), &["cell of 2"]);
        let parts = describe(&fixture(file), Memory::default()).unwrap().parts;
        assert!(parts.iter().any(|part| part.name == "clip/frames"));
    }
}

#[test]
fn an_array_of_structs_is_read_by_item_or_by_field() {
    for file in MATLAB {
        for part in ["clips/2/frames", "clips/frames/2"] {
            assert_eq!(rows(&features(&fixture(file).part(part)).unwrap().values), X, "{file}");
        }
        let names = Reader::default().labels(&fixture(file).part("clips/name")).unwrap();
        assert_eq!(spelled(&names), ["café", "beach party"]);
    }
}

#[test]
fn octaves_character_matrix_has_a_byte_in_each_place() {
    let by_column: Vec<u8> =
        "café".bytes().zip("tea  ".bytes()).flat_map(<[u8; 2]>::from).collect();
    let heading = [14, 64, 6, 8, 4, 0, 5, 8, 2, 5, 0x1_0001, u32::from(b'c'), 16, 10];
    let heading = heading.map(u32::to_le_bytes).concat();
    let bytes = [&[b' '; 124][..], b"\0\x01IM", &heading, &by_column, &[0; 6]].concat();
    let labels = Reader::default().labels(&Folder::new().file("mat", bytes)).unwrap();
    assert_eq!(spelled(&labels), ["café", "tea"]);
}

#[test]
fn a_long_double_of_quadruple_precision_is_read() {
    let quadruple = |value: f64| {
        let bits = u128::from(value.to_bits());
        let rebiased = if value == 0.0 { 0 } else { (bits << 65 >> 5) + ((16383 - 1023) << 112) };
        (bits >> 63 << 127 | rebiased).to_le_bytes()
    };
    for values in [[1.0, 0.0, -2.0, 255.0], [0.1, 1.5, -1e-7, 1.0 / 3.0]] {
        let header = "{'descr': '<f16', 'fortran_order': False, 'shape': (2, 2)}";
        let folder = Folder::new();
        let file = folder.file("npy", npy(header, &values.map(quadruple).concat()));
        assert_eq!(rows(&features(&file).unwrap().values).concat(), values);
    }
}

#[test]
fn every_part_that_is_offered_can_be_read() {
    let folder = Folder::new();
    let tables =
        [",0,1,2\n0,1.5,2.5,3.5\n", "a,a,\"x, y\",2024,b..c\n1.5,u,2,v,3\n", "a,b\n1,2\nx,3\n"];
    let files =
        ["arrays.npz", "v7.mat", "v73.mat", "vectors.parquet", "book.xlsx:Clips"].map(fixture);
    for file in tables.map(|text| folder.file("csv", text)).into_iter().chain(files) {
        for part in describe(&file, Memory::default()).unwrap().parts {
            let path = ArrayPath::new(file.file()).part(&part.name);
            let read = Reader::default().view(&path, None).is_ok() || features(&path).is_ok();
            assert!(read || Reader::default().captions(&path).is_ok(), "{path}");
        }
    }
}

#[test]
fn a_stream_gives_the_rows_of_the_whole() {
    let folder = Folder::new();
    let (path, whole) = (folder.path("npy"), Dense::from_fn(50, 37, |i, j| (100 * i + j) as f32));
    write_matrix(&path, &Features::from(whole), None).unwrap();
    for path in [ArrayPath::new(&path), ArrayPath::new(&path).transposed()] {
        let whole = features(&path).unwrap().values;
        let stream = Reader::default().stream(&path, None).unwrap().values;
        assert!(matches!(whole, Features::F32(_)));
        for range in [0..1, 3..29, 30..30, 20..whole.rows()] {
            assert_eq!(stream.block(range.clone()).unwrap(), whole.slice(range));
        }
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let folder = Folder::new();
    let file = |shape: &str, data: &[u8]| {
        let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}");
        folder.file("npy", npy(&header, data))
    };
    assert_refused(features(&file("(1000000, 1000000)", &[0; 8])), &["more than the file holds"]);
    assert_refused(features(&file("(4294967296, 4294967296)", &[])), &["more than the file holds"]);
    assert_refused(features(&file("(1099511627776, 0)", &[])), &["limit"]);
    assert_refused(features(&file("(2, 2)", &[0; 8])), &["several arrays"]);
    let large = file("(100, 100)", &[0; 10_000]);
    assert_refused(Reader::new(Memory(50_000)).features(&large, None), &["memory"]);
}

#[test]
fn cells_nest_only_so_deep() {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let mut array = words(&[14, 0]);
    for _ in 0..100 {
        let heading = words(&[6, 8, 1, 0, 5, 8, 1, 1, 0x1_0001, u32::from(b'c')]);
        array = [words(&[14, (heading.len() + array.len()) as u32]), heading, array].concat();
    }
    let bytes = [&[b' '; 124][..], b"\0\x01IM", &array].concat();
    assert_refused(features(&Folder::new().file("mat", bytes)), &["nest deeper"]);
    assert_refused(features(&fixture("shared-cells.mat")), &["two places"]);
}
