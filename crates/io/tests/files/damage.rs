//! Damaged input gets an answer or an error: never a panic, a hang or a huge allocation.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tutelage_core::Memory;
use tutelage_io::{ArrayPath, CsvWriter, Reader, describe, read_array};

use crate::{Folder, features, fixture, rows};

/// Asks every question of a file.
fn read_in_every_role(path: &ArrayPath) {
    let limit = Memory::mebibytes(16);
    if let Ok(matrix) = Reader::new(limit).features(path, None) {
        assert!(matrix.values.ensure_finite("features").is_ok());
        assert_eq!(matrix.values.columns(), matrix.columns.count);
    }
    let others = [
        Reader::new(limit).view(&path.clone().transposed(), None).err(),
        Reader::new(limit).labels(path).err(),
        Reader::new(limit).bags(path).err(),
        Reader::new(limit).weights(path).err(),
        Reader::new(limit).id(Some("a")).captions(path).err(),
        describe(path, limit).err(),
    ];
    assert!(others.iter().flatten().all(tutelage_io::Error::is_bad_input));
}

const BINARY: &[&str] = &[
    "fortran.npy",
    "csr.npz",
    "coo.npz",
    "v6.mat",
    "v7.mat",
    "v73.mat",
    "vectors.parquet",
    "columns.parquet",
    "sheet.xlsx",
];
const PARTS: &[&str] = &["", "", "X", "S", "views/2", "words", "a", "2..", "b,1"];
const PIECES: &[&str] = &[
    "a", "b", "é", "0", "1", "2", "1.5", "-", "e9", "NA", "label", ",", ",", ";", "\t", " ", "\n",
    "\n", "\n", "\r", "\"", "#", ":", " 1:1", "qid:", "\u{feff}",
];

const TEXTS: &[&str] = &[
    "# clips\n+1 qid:7 1:1.5 3:-2 # first\n2,1 qid:8 2:4e-1 3:.25\n-1 qid:8\n",
    "Title\n\n,a,b\n0,1.5,\"x, y\"\n1,-2,z\n",
    "a;b\r\n1,5;2\r\n3;4,25\r\n",
    "\"a\" \"b\"\n\"1\" 1.5 2\n\"2\" 3 4\n",
    "@relation r\n@attribute a {x,y}\n@attribute b relational\n@attribute c real\n@end b\n@attribute class {0,1}\n@data\nx,'1\\n2',0\n",
    "@relation r\n@attribute a real\n@attribute b string\n@data\n{0 1.5, 1 'x'}\n2,?\n",
    "{\"a\": [1, 2], \"b\": \"x\"}\n{\"a\": null, \"b\": {\"c\": 1}}\n",
    "1 0:1 1:2 2:1\n0 0:2 1:1 2:2\n",
    "Title\n\nlabel\ncafé\nbeach party\n",
];

fn with_part(path: ArrayPath, part: &str) -> ArrayPath {
    if part.is_empty() { path } else { path.part(part) }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_binary_files(
        name in select(BINARY),
        part in select(PARTS),
        changes in vec((any::<Index>(), prop_oneof![any::<u8>(), Just(0), Just(255)]), 1..6),
        cut in proptest::option::weighted(0.2, any::<Index>()),
    ) {
        let mut bytes = std::fs::read(fixture(name).file()).unwrap();
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        read_in_every_role(&with_part(Folder::new().file(name, bytes), part));
    }

    #[test]
    fn jumbled_text(pieces in vec(select(PIECES), 0..40), part in select(PARTS), sheet: bool) {
        let extension = if sheet { "csv" } else { "txt" };
        read_in_every_role(&with_part(Folder::new().file(extension, pieces.concat()), part));
    }

    #[test]
    fn damaged_tables_lists_and_libsvm_text(
        text in select(TEXTS),
        part in select(PARTS),
        edits in vec((any::<Index>(), 0..3_usize, select(PIECES)), 1..4),
    ) {
        let mut text: Vec<char> = text.chars().collect();
        for (at, removed, inserted) in edits {
            let at = at.index(text.len());
            text.splice(at..text.len().min(at + removed), inserted.chars());
        }
        read_in_every_role(&with_part(Folder::new().file("csv", String::from_iter(text)), part));
    }

    #[test]
    fn numbers_of_any_spelling_read_as_the_standard_library_reads_them(
        cells in vec("[-+]?([0-9]{1,6}(\\.[0-9]{0,5})?|\\.[0-9]{1,3})([eE]-?[0-9])?", 6),
        (separator, mark) in select(&[(",", "."), (";", ","), ("\t", ".")][..]),
        quote in select(&["", "\""][..]),
    ) {
        let line = |cells: &[String]| {
            let written = cells.iter().map(|cell| format!("{quote}{}{quote}", cell.replace('.', mark)));
            written.collect::<Vec<_>>().join(separator)
        };
        let header = ["a", "b", "c"].join(separator);
        let text = format!("{header}\n{}\n{}", line(&cells[..3]), line(&cells[3..]));
        let read = read_array(&Folder::new().file("csv", text)).unwrap().to_dense().into_values();
        let expected = cells.iter().map(|cell| cell.parse::<f64>().unwrap().to_bits());
        prop_assert!(read.iter().map(|value| value.to_bits()).eq(expected), "{read:?}");
    }

    #[test]
    fn written_csv_reads_back(table in vec((vec(select(PIECES), 0..6), -1e9..1e9), 1..8)) {
        let texts: Vec<String> = table.iter().map(|(text, _)| format!("x{}x", text.concat())).collect();
        let mut bytes = Vec::new();
        let mut csv = CsvWriter::new(&mut bytes);
        csv.texts(["text", "value"]).end_row().unwrap();
        for (text, (_, value)) in texts.iter().zip(&table) {
            csv.text(text).number(*value).end_row().unwrap();
        }
        let folder = Folder::new();
        let file = folder.file("csv", bytes);
        prop_assert_eq!(Reader::default().captions(&file.clone().part("text")).unwrap(), texts);
        let values: Vec<f64> = table.iter().map(|&(_, value)| value).collect();
        prop_assert_eq!(rows(&features(&file.part("value")).unwrap().values).concat(), values);
    }
}
