//! Models that an earlier build saved, which every later one must open and score alike.
//!
//! `RECORD_MODELS=1 cargo test --release --test program saved_models` trains and records them anew.
//! That is right only while no user has a model of their format.

use std::path::Path;
use std::{env, fs};

use crate::{Folder, cells, clip, lines};

/// Each model's name, the command that trained it, and the rows that it scores.
const MODELS: [(&str, &str, &str); 5] = [
    ("rbf", "train --features clips.csv --method svm --kernel rbf", "--features new.csv"),
    ("linear", "train --features clips.csv --method svm --kernel linear", "--features new.csv"),
    ("low-rank", "train --features clips.csv --method svm --rank 8", "--features new.csv"),
    (
        "precomputed",
        "train --features kernel.csv --method svm --kernel precomputed",
        "--features new-kernel.csv",
    ),
    (
        "dictionary",
        "dict train --view look=clips.csv --tree tree.txt --atoms 4",
        "--view look=new.csv",
    ),
];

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
    folder.write("kernel.csv", lines("", 0..Folder::ROWS, products));
    folder.write("new-kernel.csv", lines("", 70..76, products));
    folder.write("tree.txt", "outdoors > beach party\noutdoors > parade\ncafé\n");
    for (name, training, rows) in MODELS {
        let [model, scores] = ["model", "csv"].map(|kind| store.join(format!("{name}.{kind}")));
        let predict = || folder.run(&format!("predict --model saved.model {rows}"));
        if env::var_os("RECORD_MODELS").is_some() {
            folder.run(&format!("{training} --labels queries.txt --model saved.model"));
            fs::write(&model, folder.read("saved.model")).unwrap();
            fs::write(&scores, predict()).unwrap();
        }
        folder.write("saved.model", fs::read(model).unwrap());
        let (found, recorded) = (predict(), fs::read_to_string(scores).unwrap());
        let [ours, theirs] = [&found, &recorded].map(|csv| Vec::from_iter(csv.split([',', '\n'])));
        let same = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agree(a, b));
        assert!(same, "{name} now gives\n{found}and once gave\n{recorded}");
    }
}
