//! Dictionaries: those that version 0.1.0 saved, captions, sparse codes and named atoms.

use std::fs;
use std::path::Path;

use crate::{DICT_TRAIN, Folder, assert_has, column, lines, query};

/// Each released model, and its views beside `narrow`. Its `.csv` file has that version's
/// predictions from all of the views, and then from `narrow` alone.
const RELEASED: [(&str, &str); 5] = [
    ("centroids", "--view wide=wide.csv"),
    ("sparse", "--view words=words.svm"),
    // Pending samples of a new class: a few, and enough to renew the features and the tuning.
    ("pending", "--view wide=wide.csv"),
    ("pending-retuned", "--view wide=wide.csv --view words=words.svm"),
    ("voting", "--view wide=wide.csv"),
];

fn released() -> Folder {
    let folder = Folder::new();
    let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models/dictionaries");
    for file in fs::read_dir(store).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
    }
    folder
}

/// Whether two lines of predictions differ only as processors do.
fn agree(found: &str, recorded: &str) -> bool {
    let numbers = |line: &str| Vec::<f64>::from_iter(line.split(',').flat_map(str::parse));
    let (ours, theirs) = (numbers(found), numbers(recorded));
    let bound = 1e-4 * theirs.iter().fold(1.0, |most: f64, score| most.max(score.abs()));
    column(found, 0) == column(recorded, 0)
        && ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= bound)
}

#[test]
fn released_dictionaries_score_as_recorded() {
    let folder = released();
    for (name, others) in RELEASED {
        let predict = format!("predict --model {name}.model --view narrow=narrow.csv");
        let found = folder.run(&format!("{predict} {others}")) + &folder.run(&predict);
        let recorded = folder.text(&format!("{name}.csv"));
        assert_eq!(found.lines().count(), recorded.lines().count());
        for (found, recorded) in found.lines().zip(recorded.lines()) {
            assert!(agree(found, recorded), "{name} now gives\n{found}\nand once gave\n{recorded}");
        }
    }
}

#[test]
fn released_dictionaries_keep_what_they_learned_through_an_update() {
    let folder = released();
    let first_row = folder.text("narrow.csv").lines().take(2).collect::<Vec<_>>().join("\n");
    folder.write("one.csv", first_row);
    folder.write("one.txt", "bakery\n");
    for (name, others) in RELEASED {
        let model = format!("--model {name}.model");
        let evaluate =
            format!("evaluate {model} --view narrow=narrow.csv {others} --labels labels.txt");
        let accuracy = || folder.json(&evaluate)["accuracy"].as_f64().unwrap();
        let (before, summary) = (accuracy(), folder.json(&format!("inspect {name}.model")));
        let update =
            folder.json(&format!("dict update {model} --view narrow=one.csv --labels one.txt"));
        assert_eq!(update["samples"].as_u64(), summary["samples"].as_u64().map(|count| count + 1));
        // With one more pending sample, a model that renews its features draws other landmarks.
        let least = if name == "pending-retuned" { 0.8 } else { before };
        assert!(before > 0.8 && accuracy() >= least, "{name}: {before} to {}", accuracy());
        let neighbours = &folder.json(&format!("inspect {name}.model"))["settings"]["neighbours"];
        assert_eq!(*neighbours == 0, name == "voting");
    }
}

#[test]
fn captions_are_a_view_in_training_and_prediction() {
    let folder = Folder::new();
    folder.write(
        "captions.txt",
        lines("", 0..Folder::ROWS, |row| format!("Our {}, part {row}", query(row))),
    );
    folder.write("new.txt", "a parade in town\nat the CAFÉ\n");
    folder.run(&format!("{DICT_TRAIN} --text captions.txt"));
    for view in ["--text new.txt", "--text text=new.txt", "--view text=new.txt"] {
        let answers = folder.run(&format!("predict --model venues.model {view}"));
        assert_eq!(column(&answers, 0), ["label", "parade", "café"]);
    }
    folder.assert_refused("predict --model venues.model --text look=new.txt", &["takes numbers"]);
    folder.assert_refused("dict train --labels queries.txt --model m", &["--view or --text"]);
}

#[test]
fn predict_names_the_largest_of_the_sparse_codes() {
    let folder = Folder::new();
    folder.run(DICT_TRAIN);
    let rows = "--model venues.model --view look=clips.csv";
    let codes = |options: &str| -> Vec<Vec<f64>> {
        folder.run(&format!("dict encode {rows} {options} --output codes.csv"));
        let row = |line: &str| line.split(',').map(|code| code.parse().unwrap()).collect();
        folder.text("codes.csv").lines().skip(1).map(row).collect()
    };
    for row in codes("--sparse 2 --labels queries.txt") {
        assert_eq!(row.iter().filter(|&&code| code != 0.0).count(), 2);
    }
    let strongest = |row: Vec<f64>| {
        let atom = (0..4).max_by(|&a, &b| row[a].abs().total_cmp(&row[b].abs())).unwrap();
        format!("look_{}", atom + 1)
    };
    let expected: Vec<_> = codes("--sparse").into_iter().map(strongest).collect();
    assert_eq!(column(&folder.run(&format!("predict {rows} --atoms 1")), 1)[1..], expected);
}

#[test]
fn cross_validation_holds_out_whole_groups_and_judges_by_the_tree() {
    let folder = Folder::new();
    folder.write("tree.txt", "outdoors > beach party\noutdoors > parade\nindoors > café\n");
    folder.write("days.txt", lines("", 0..Folder::ROWS, |row| format!("day {}", row / 20)));
    let command = "cross-validate --view look=clips.csv --labels queries.txt --tree tree.txt \
        --groups days.txt --atoms 4 --output held.csv --probabilities";
    let found = folder.json(command);
    assert_eq!(found, folder.json(&format!("dict {command}")));
    assert_eq!(
        (found["count"].as_u64(), found["level_accuracy"][0].as_f64()),
        (Some(60), Some(1.0))
    );
    assert_has(found["notes"][0].as_str().unwrap(), &["only 3 parts"]);

    let held = folder.text("held.csv");
    let [labels, folds] = [0, 1].map(|position| column(&held, position));
    assert!((0..Folder::ROWS).all(|row| labels[row + 1] == query(row)));
    assert_eq!(folds[1..].chunk_by(|a, b| a == b).map(<[_]>::len).collect::<Vec<_>>(), [20; 3]);
}
