//! Ids, named columns, and users' text on its way out.

use crate::{Folder, PREDICT, TRAIN, assert_has, cells, clip, column, lines, query};

#[test]
fn ids_match_tables_that_are_out_of_order_and_come_back_in_outputs() {
    let folder = Folder::trained();
    let expected = folder.read("clips.model");
    let labels = |rows: Vec<usize>| lines("label,video\n", rows, |r| format!("{},v{r}", query(r)));
    let clips = lines("video,red,green,blue\n", 0..60, |row| format!("v{row},{}", cells(row)));
    folder.write("clips.csv", clips);
    folder.write("queries.txt", labels((0..60).rev().collect()));
    folder.run(&format!("{TRAIN} --id video --audit audit.csv"));
    assert_eq!(folder.read("clips.model"), expected);
    assert_eq!(
        column(&folder.run(&format!("{PREDICT} --id video")), 0)[..3],
        ["video", "v0", "v1"]
    );
    let audit = folder.text("audit.csv");
    for (id, row) in column(&audit, 0).into_iter().zip(column(&audit, 1)).skip(1) {
        assert_eq!(id, format!("v{}", row.parse::<usize>().unwrap() - 1));
    }

    folder.write("queries.txt", labels((1..60).collect()));
    folder.assert_refused(&format!("{TRAIN} --id video"), &["queries.txt", "\"v0\""]);
    folder.write("queries.txt", labels((0..60).chain([7]).collect()));
    folder.assert_refused(&format!("{TRAIN} --id video"), &["same id", "\"v7\""]);
}

#[test]
fn an_id_that_looks_like_a_formula_reads_back() {
    let folder = Folder::trained();
    let id = |row| format!("{}v{row}", ["-", "'=", ""][row % 3]);
    let clips = lines("video,red,green,blue\n", 0..60, |row| format!("{},{}", id(row), cells(row)));
    // The table is written as tutelage would write it.
    folder.write("clips.csv", clips.replace("\n'", "\n''"));
    let run = folder.attempt(&format!("{PREDICT} --id video --output out.csv"));
    assert_has(&crate::text(run.stderr), &["\"-v0\"", "apostrophe", ".jsonl"]);
    assert_has(&folder.text("out.csv"), &["\n'-v0,", "\n''=v1,"]);
    let evaluate = "evaluate --model clips.model --features clips.csv --labels out.csv --id video";
    assert_eq!(folder.json(evaluate)["accuracy"], 1.0);

    folder.run(&format!("{PREDICT} --id video --output out.jsonl"));
    for (row, line) in folder.text("out.jsonl").lines().enumerate() {
        let answer: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!((&answer["video"], &answer["label"]), (&id(row).into(), &query(row).into()));
    }
}

#[test]
fn the_columns_of_a_numpy_file_are_in_the_labels_order() {
    let folder = Folder::new();
    folder.run(&format!("{TRAIN} --background café"));
    let account = folder.json(&format!("{PREDICT} --probabilities --output out.npy"));
    assert_eq!(account["classes"], serde_json::json!(crate::QUERIES));
    let written = tutelage_io::read_array(&tutelage_io::ArrayPath::new(folder.path("out.npy")));
    let written = written.unwrap().to_dense().into_owned();
    assert!((0..3).all(|row| written.row(row)[row] > 0.5));
}

#[test]
fn a_forgotten_id_is_refused_if_the_tables_are_in_different_orders() {
    let folder = Folder::trained();
    let labels = |rows: Vec<usize>| lines("label,video\n", rows, |r| format!("{},v{r}", query(r)));
    let clips = lines("video,red,green,blue\n", 0..60, |row| format!("v{row},{}", cells(row)));
    folder.write("clips.csv", clips);
    let evaluate = "evaluate --model clips.model --features clips.csv --labels queries.txt";
    folder.write("queries.txt", labels((0..60).collect()));
    let in_order = folder.run(evaluate);

    folder.write("queries.txt", labels((0..60).rev().collect()));
    folder.assert_refused(evaluate, &["different orders", "--id video"]);
    assert_eq!(folder.run(&format!("{evaluate} --id video")), in_order);
}

#[test]
fn columns_are_matched_by_name_or_else_by_position() {
    let folder = Folder::trained();
    let expected = folder.run(PREDICT);
    let shuffled = |row| {
        let [red, green, blue] = clip(row);
        format!("{blue};a note;{red};{green}").replace('.', ",")
    };
    for table in [lines("Blue;note;RED;green\n", 0..60, shuffled), lines("", 0..60, cells)] {
        folder.write("clips.csv", table);
        assert_eq!(folder.run(PREDICT), expected);
    }
}

#[test]
fn one_table_gives_features_and_labels() {
    let folder = Folder::trained();
    let table = lines("query,red,green,blue\n", 0..60, |r| format!("{},{}", query(r), cells(r)));
    folder.write("all.csv", table);
    folder.run("train --features all.csv --labels all.csv:query --method svm --model all.model");
    assert_eq!(folder.read("all.model"), folder.read("clips.model"));
}

#[test]
fn a_model_remembers_how_libsvm_text_counted_its_columns() {
    let folder = Folder::new();
    let sample = |row| {
        let [red, green, blue] = clip(row);
        format!("{} 0:{red} 1:{green} 2:{blue}", row % 3)
    };
    folder.write("all.svm", lines("", 0..60, sample));
    folder.run("train --features all.svm --labels all.svm --method svm --model clips.model");
    folder.write("clips.csv", "0,3,0\n");
    folder.write("test.svm", "1 1:3\n");
    assert_eq!(folder.run("predict --model clips.model --features test.svm"), folder.run(PREDICT));
}

#[test]
fn labels_stay_text_in_spreadsheets_pages_and_terminals() {
    let folder = Folder::new();
    // The page names the first label.
    folder.write("queries.txt", lines("", 0..60, |row| ["-1", "!<b>\x1b[2J", "=A1"][row % 3]));
    let report = folder.run(&format!("{TRAIN} --audit audit.csv"));
    assert!(!report.contains('\x1b'), "{report:?}");
    let scores = folder.run(PREDICT);
    assert_has(&scores, &[",-1,'=A1\n", "\n-1,", "\n'=A1,"]);
    let audit = folder.text("audit.csv");
    assert!(audit.contains(",'=A1,") && !audit.contains(",=A1"), "{audit}");
    folder.run("compare --features clips.csv --labels queries.txt --report page.html");
    let page = folder.text("page.html");
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>\x1b"));
}

#[test]
fn true_labels_may_be_spelled_otherwise_but_must_share_one_with_the_model() {
    let folder = Folder::new();
    let label = |spellings: [&str; 2]| {
        folder.write("queries.txt", lines("", 0..60, |row| spellings[usize::from(row % 3 == 0)]));
    };
    let evaluate = "evaluate --model clips.model --features clips.csv --labels queries.txt";
    label(["False", "True"]);
    folder.run(TRAIN);
    let accuracy = folder.json(evaluate)["accuracy"].as_f64().unwrap();
    label(["0", "TRUE"]);
    assert!(accuracy > 0.9 && folder.json(evaluate)["accuracy"] == accuracy);
    label(["no", "yes"]);
    folder.assert_refused(evaluate, &["\"no\"", "\"True\""]);
}
