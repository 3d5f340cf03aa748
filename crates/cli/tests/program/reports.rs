//! What each command prints and writes when all is well.

use serde_json::json;
use tempfile::TempDir;
use tutelage_core::Monitor;
use tutelage_io::{ArrayPath, Reader, read_array};
use tutelage_pipeline::{Method, Options, TrainingData, train};

use crate::{
    DICT_TRAIN, Folder, PREDICT, QUERIES, TRAIN, assert_has, cells, clip, column, lines, query,
};

#[test]
fn the_commands_that_the_example_suggests_work() {
    let folder = Folder(TempDir::new().unwrap());
    let guide = folder.run("example .").replace("\\\n", "");
    let commands: Vec<_> = guide.lines().filter_map(|l| l.strip_prefix("  tutelage ")).collect();
    let reports: String = commands.iter().map(|command| folder.run(command)).collect();
    assert_has(&reports, &["events.model", "accuracy", "venues.model"]);
}

#[test]
fn every_command_prints_one_object_with_json() {
    let folder = Folder::new();
    let report = folder.json(TRAIN);
    assert_eq!(report["method"], "SVM");
    assert_eq!(report["classes"][1]["label"], "café");
    assert_eq!(report["classes"][1]["status"], "converged");
    let data = "--features clips.csv --labels queries.txt";
    for (command, pointer, expected) in [
        (PREDICT, "/labels/2", json!("parade")),
        (&format!("{PREDICT} --top 1"), "/top/2/0/0", json!("parade")),
        (&format!("{PREDICT} --output out.csv"), "/count", json!(60)),
        (&format!("evaluate --model clips.model {data}"), "/accuracy", json!(1.0)),
        (&format!("compare {data}"), "/entries/0/verdict", json!("baseline")),
        ("inspect clips.model", "/classes", json!(QUERIES)),
        ("inspect clips.csv", "/parts/0/name", json!("red..blue")),
        ("example demo", "/synthetic", json!(true)),
        (DICT_TRAIN, "/rows", json!(60)),
        ("inspect venues.model", "/views/0/name", json!("look")),
    ] {
        assert_eq!(folder.json(command).pointer(pointer), Some(&expected), "{command}");
    }
}

#[test]
fn quiet_commands_print_only_results() {
    let folder = Folder::new();
    assert_eq!(folder.run(&format!("{TRAIN} --quiet")), "");
    assert_eq!(folder.run(&format!("{PREDICT} --quiet --output out.csv")), "");
    assert_eq!(folder.run(&format!("{PREDICT} --quiet")), folder.text("out.csv"));
}

#[test]
fn a_reloaded_model_gives_the_scores_of_the_one_that_was_trained() {
    let (folder, monitor) = (Folder::trained(), Monitor::default());
    let array = |name| ArrayPath::new(folder.path(name));
    let rows = read_array(&array("clips.csv")).unwrap();
    let labels = Reader::default().labels(&array("queries.txt")).unwrap();
    let options = Options { method: Some(Method::Svm), ..Options::default() };
    let trained = train(&TrainingData::new(rows.view(), labels), &options, &monitor).unwrap();
    let expected = trained.classifier.predict(&rows.into(), None, &monitor).unwrap().scores;
    for (output, scores) in
        [("out.csv", array("out.csv").part("2..")), ("out.npy", array("out.npy"))]
    {
        folder.run(&format!("{PREDICT} --output {output}"));
        assert_eq!(read_array(&scores).unwrap().to_dense(), expected);
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let folder = Folder::with_rows(600);
    let bytes = |threads| {
        let run =
            |command: &str| folder.run(&format!("{command} --threads {threads} --memory 64M"));
        run(&TRAIN.replace("--method svm", "--privileged clips.csv:1..2 --target clips.csv"));
        run(DICT_TRAIN);
        let scores = folder.run(&format!("{PREDICT} --threads {threads}"));
        (folder.read("clips.model"), folder.read("venues.model"), scores)
    };
    assert!(bytes(1) == bytes(2) && bytes(1) == bytes(100));
}

#[test]
fn predictions_come_as_scores_probabilities_or_the_best_few() {
    let folder = Folder::trained();
    let scores = folder.run(PREDICT);
    assert!(scores.starts_with("label,beach party,café,parade\n"), "{scores}");
    assert_eq!(column(&scores, 0)[1..], (0..60).map(query).collect::<Vec<_>>());
    for line in folder.run(&format!("{PREDICT} --probabilities")).lines().skip(1) {
        let sum: f64 = line.split(',').skip(1).map(|cell| cell.parse::<f64>().unwrap()).sum();
        assert!((sum - 1.0).abs() < 1e-12, "{line}");
    }
    let best = folder.run(&format!("{PREDICT} --top 2"));
    assert!(best.starts_with("label,label_1,score_1,label_2,score_2\n"), "{best}");
    assert_eq!(column(&best, 1)[1..], column(&scores, 0)[1..]);
}

#[test]
fn bags_get_one_line_each() {
    let folder = Folder::trained();
    folder.write("bags.txt", lines("", 0..60, |row| ["c", "a", "b"][row % 3]));
    let scores = folder.run(&format!("{PREDICT} --bags bags.txt"));
    assert_eq!(column(&scores, 0), ["bag", "c", "a", "b"]);
    assert_eq!(column(&scores, 1)[1..], QUERIES);
}

#[test]
fn help_and_completions_know_the_options() {
    let folder = Folder::new();
    assert_has(&folder.run("train --help"), &["--privileged", "mil-cpb", "FILE:PART"]);
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&folder.run(&format!("completions {shell}")), &["slack-penalty", "mil-cpb"]);
    }
}

#[test]
fn a_precomputed_privileged_kernel_is_compared_if_it_is_square() {
    let (folder, rows) = (Folder::new(), 0..Folder::ROWS);
    let write_kernel = |columns: usize| {
        let product = |i, j| clip(i).iter().zip(clip(j)).map(|(a, b)| a * b).sum::<f64>();
        let line = |i| Vec::from_iter((0..columns).map(|j| product(i, j).to_string())).join(",");
        folder.write("kernel.csv", lines("", rows.clone(), line));
    };
    let compare = "compare --features clips.csv --labels queries.txt --method svm \
                   --privileged kernel.csv --privileged-kernel precomputed";
    write_kernel(Folder::ROWS);
    assert_has(&folder.run(compare), &["svm + privileged, shuffled"]);
    write_kernel(Folder::ROWS - 1);
    folder.assert_refused(compare, &["columns of the privileged kernel", "found 59"]);
}

#[test]
fn an_evaluation_counts_each_labels_mistakes_and_draws_them() {
    let folder = Folder::trained();
    // The model is always right, so the six rows that are renamed here are its only mistakes.
    let renamed = |row| if row < 18 && row % 3 == 1 { "<i>bar" } else { query(row) };
    folder.write("truth.txt", lines("", 0..Folder::ROWS, renamed));
    let evaluate = "evaluate --model clips.model --features clips.csv --labels truth.txt";
    let found = folder.json(&format!("{evaluate} --report page.html"));
    assert_eq!(found["confusion"]["labels"], json!(["<i>bar", "beach party", "café", "parade"]));
    assert_eq!(found["confusion"]["counts"][0], json!([0, 0, 6, 0]));
    let figures =
        |at: usize| json!(["precision", "recall", "f1"].map(|f| &found["classes"][at][f]));
    assert_eq!(figures(1), json!([0.7, 1.0, 28.0 / 34.0]));
    assert_eq!(figures(3), json!([null, 0.0, 0.0]));
    assert_has(&folder.run(evaluate), &["70.0%", "Confusion matrix"]);

    let page = folder.text("page.html");
    assert_has(&page, &["90.0% on 60 rows", "6 of 6 &lt;i&gt;bar as café", "ROC", evaluate]);
    assert!(!page.contains("<i>"));
    folder.assert_refused(&format!("{evaluate} --report truth.txt"), &["named twice"]);
}

#[test]
fn cross_validation_writes_each_rows_prediction_and_keeps_groups_in_one_fold() {
    let folder = Folder::new();
    let line = |row| format!("v{row},{},{},day {}", cells(row), query(row), row / 6);
    folder.write("all.csv", lines("video,red,green,blue,query,day\n", 0..Folder::ROWS, line));
    let command = "cross-validate --features all.csv --labels all.csv:query --groups all.csv:day \
        --id video --method svm";
    let found = folder.json(&format!("{command} --repeats 2 --output held.csv --report page.html"));
    assert_eq!((&found["count"], &found["accuracy"]), (&json!(60), &json!(1.0)));
    assert_eq!(
        (&found["folds"][9]["repeat"], &found["folds"][9]["count"]),
        (&json!(2), &json!(12))
    );
    assert!(found["intervals"]["accuracy"]["low"].as_f64().unwrap() < 0.95);
    assert_has(&folder.text("page.html"), &["held out in 5 folds, 2 times over", "95%"]);

    let held = folder.text("held.csv");
    assert!(held.starts_with("video,label,fold,beach party,café,parade\nv0,beach party,"));
    assert!(column(&held, 2)[1..].chunks(6).all(|day| day.iter().all(|fold| fold == &day[0])));
    folder.assert_refused(&format!("{command} --folds 1"), &["folds must be 2 or more"]);
    let each_class = "cross-validate --features clips.csv --labels queries.txt --positive café \
        --groups queries.txt";
    folder.assert_refused(each_class, &["held out", "café"]);
}
