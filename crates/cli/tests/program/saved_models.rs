//! Models that a released version saved, which every later one must open and score alike.
//!
//! They cannot be made again, since only the newest format is written.

use std::fs;
use std::path::Path;

use crate::{Folder, cells, clip, lines};

/// Each model's name, and the rows that it scores.
const MODELS: [(&str, &str); 8] = [
    ("rbf", "--features new.csv"),
    ("linear", "--features new.csv"),
    ("low-rank", "--features new.csv"),
    ("precomputed", "--features new-kernel.csv"),
    ("aligned", "--features new.csv --probabilities"),
    ("projected", "--features wide.csv"),
    ("bags", "--features new.csv --bags bags.txt"),
    ("dictionary", "--view look=new.csv"),
];

/// A row's features, and enough columns more that an alignment projects them.
fn wide(row: usize) -> String {
    Vec::from_iter((0..35).map(|part| cells(row + 99 * part))).join(",")
}

/// A row's inner products with the training rows.
fn products(row: usize) -> String {
    let product = |other| clip(row).iter().zip(clip(other)).map(|(a, b)| a * b).sum::<f64>();
    (0..Folder::ROWS).map(|other| product(other).to_string()).collect::<Vec<_>>().join(",")
}

/// Whether two cells are the same text, or numbers that differ only as processors do.
fn agree(found: &str, recorded: &str) -> bool {
    match (found.parse::<f64>(), recorded.parse::<f64>()) {
        (Ok(found), Ok(recorded)) => (found - recorded).abs() <= 1e-4 * (1.0 + recorded.abs()),
        _ => found == recorded,
    }
}

#[test]
fn saved_models_score_as_recorded() {
    let (folder, store) =
        (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models"));
    folder.write("new.csv", lines("", 70..76, cells));
    folder.write("new-kernel.csv", lines("", 70..76, products));
    folder.write("wide.csv", lines("", 70..76, wide));
    folder.write("bags.txt", lines("", 0..6, |row| ["a", "b"][row / 3]));
    for (name, rows) in MODELS {
        let [model, scores] = ["model", "csv"].map(|kind| store.join(format!("{name}.{kind}")));
        folder.write("saved.model", fs::read(model).unwrap());
        let found = folder.run(&format!("predict --model saved.model {rows}"));
        let recorded = fs::read_to_string(scores).unwrap();
        let [ours, theirs] = [&found, &recorded].map(|csv| Vec::from_iter(csv.split([',', '\n'])));
        let same = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agree(a, b));
        assert!(same, "{name} now gives\n{found}and once gave\n{recorded}");
    }
}
