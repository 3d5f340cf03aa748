//! Bad arguments and input: status 2, the cause, and nothing lost.

use crate::{DICT_TRAIN, Folder, PREDICT, TRAIN, cells, lines, query};

#[test]
fn bad_training_input_is_explained_and_leaves_the_old_model() {
    let folder = Folder::trained();
    let model = folder.read("clips.model");
    let with = |cell: &str| {
        lines("", 0..60, |row| if row == 16 { format!("1,2,{cell}") } else { cells(row) })
    };
    folder.write("word.csv", with("three"));
    folder.write("hole.csv", with("NaN"));
    folder.write("empty.csv", "");
    folder.write("narrow.csv", "1,2\n3,4\n");
    folder.write("short.txt", lines("", 0..57, query));
    folder.write("same.txt", "café\n".repeat(60));
    folder.write("negative.txt", "1\n-1\n".repeat(30));
    let cases: &[(&str, &str, &str, &[&str])] = &[
        ("word.csv", "queries.txt", "", &["word.csv", "line 17, column 3", "three"]),
        ("hole.csv", "queries.txt", "", &["hole.csv", "line 17, column 3", "finite"]),
        ("empty.csv", "queries.txt", "", &["empty.csv", "is empty"]),
        ("absent.csv", "queries.txt", "", &["absent.csv"]),
        ("clips.model", "queries.txt", "", &["clips.model", "named twice"]),
        ("clips.csv:pink", "queries.txt", "", &["\"pink\"", "\"green\""]),
        ("clips.csv", "short.txt", "", &["short.txt", "57", "clips.csv", "60"]),
        ("clips.csv", "same.txt", "", &["café"]),
        ("clips.csv", "queries.txt", "--target narrow.csv", &["narrow.csv", "2 columns", "3"]),
        ("clips.csv", "queries.txt", "--weights negative.txt", &["row 2", "-1"]),
        ("clips.csv", "queries.txt", "--positive party", &["\"party\"", "parade"]),
        ("clips.csv", "queries.txt", "--c -1", &["--c must be", "-1"]),
        ("clips.csv", "queries.txt", "--gamma nan", &["--gamma must be", "NaN"]),
        ("clips.csv", "queries.txt", "--method forest", &["forest", "mil-cpb"]),
        ("clips.csv", "queries.txt", "--memory lots", &["lots", "512M"]),
        ("clips.csv", "queries.txt", "--threads 0", &["--threads"]),
        ("clips.csv", "queries.txt", "--audit absent/audit.csv", &["absent/audit.csv"]),
    ];
    for (features, labels, more, words) in cases {
        let data = format!("--features {features} --labels {labels}");
        folder.assert_refused(&format!("train --model clips.model {data} {more}"), words);
        assert_eq!(folder.read("clips.model"), model);
    }
}

#[test]
fn a_failed_prediction_leaves_the_old_output() {
    let folder = Folder::trained();
    folder.write("out.csv", "old");
    folder.write("clips.csv", "red,green\n1,2\n");
    folder.assert_refused(&format!("{PREDICT} --output out.csv"), &["clips.csv", "\"blue\""]);
    assert_eq!(folder.text("out.csv"), "old");
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = Folder::trained();
    for input in ["./clips.csv", "clips.model"] {
        folder.assert_refused(&format!("{PREDICT} --output {input}"), &[input]);
    }
    folder.assert_refused(&format!("{TRAIN} --audit clips.model"), &["clips.model"]);
    folder.run("example demo");
    folder.assert_refused("example demo", &["exists already"]);
}

#[test]
fn an_output_is_never_in_another_format_than_its_name_says() {
    Folder::trained().assert_refused(&format!("{PREDICT} --output out.MAT"), &["no .mat", ".npy"]);
}

#[test]
fn damaged_foreign_and_newer_models_are_refused() {
    let folder = Folder::trained();
    let model = folder.read("clips.model");
    let flipped = |at: usize| {
        let mut bytes = model.clone();
        bytes[at] ^= 0x40;
        bytes
    };
    for (bytes, cause) in [
        (flipped(model.len() / 2), "checksum"),
        (flipped(8), "newer"),
        (model[..model.len() - 1].into(), "cut short"),
        (folder.read("clips.csv"), "not a tutelage model"),
    ] {
        folder.write("clips.model", bytes);
        folder.assert_refused(PREDICT, &["clips.model", cause]);
    }
}

#[test]
fn each_kind_of_model_says_what_it_takes() {
    let folder = Folder::trained();
    folder.run(DICT_TRAIN);
    folder.assert_refused("predict --model clips.model --view look=clips.csv", &["--features"]);
    folder.assert_refused("predict --model venues.model --features clips.csv", &["--view"]);
    folder.assert_refused("predict --model venues.model --view x=clips.csv", &["\"x\"", "look"]);
    let update = "dict update --model clips.model --view look=clips.csv --labels queries.txt";
    folder.assert_refused(update, &["clips.model", "not a dictionary"]);
}
