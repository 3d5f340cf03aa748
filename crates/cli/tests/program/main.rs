//! The real binary, run as a user runs it.

mod bags;
mod browser;
mod corrections;
mod dictionaries;
mod errors;
mod media;
mod reports;
mod review;
#[cfg(target_os = "linux")]
mod safety;
mod saved_models;
mod tables;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_tutelage");
const QUERIES: [&str; 3] = ["beach party", "café", "parade"];

/// A quick `train`, which writes `clips.model`.
const TRAIN: &str =
    "train --features clips.csv --labels queries.txt --model clips.model --method svm";
/// A quick `dict train`, which writes `venues.model`.
const DICT_TRAIN: &str =
    "dict train --view look=clips.csv --labels queries.txt --model venues.model --atoms 4";
const PREDICT: &str = "predict --model clips.model --features clips.csv";

fn query(row: usize) -> &'static str {
    QUERIES[row % QUERIES.len()]
}

/// Three features, of which the one for the row's query is high.
fn clip(row: usize) -> [f64; 3] {
    let noise = |column: usize| ((row + 1).pow(2) * (column + 3) % 101) as f64 / 64.0;
    std::array::from_fn(|column| noise(column) + if column == row % 3 { 2.0 } else { 0.0 })
}

/// A row's features as CSV.
fn cells(row: usize) -> String {
    clip(row).map(|value| value.to_string()).join(",")
}

fn lines<S: AsRef<str>>(
    header: &str,
    rows: impl IntoIterator<Item = usize>,
    line: impl Fn(usize) -> S,
) -> String {
    rows.into_iter().fold(header.to_owned(), |text, row| text + line(row).as_ref() + "\n")
}

/// A scratch folder in which commands run. It starts with `clips.csv` and `queries.txt`.
struct Folder(TempDir);

impl Folder {
    const ROWS: usize = 60;

    fn new() -> Self {
        Self::with_rows(Self::ROWS)
    }

    fn with_rows(rows: usize) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("clips.csv", lines("red,green,blue\n", 0..rows, cells));
        folder.write("queries.txt", lines("", 0..rows, query));
        folder
    }

    fn trained() -> Self {
        let folder = Self::new();
        folder.run(TRAIN);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        text(self.read(name))
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        // No test touches the user's caches, or the network.
        command
            .env("TUTELAGE_CACHE", "cache")
            .env("HF_HUB_CACHE", "hub")
            .env("HF_HUB_OFFLINE", "1");
        command
    }

    fn attempt(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.attempt(arguments);
        assert!(status.success(), "{arguments}: {status}: {}", text(stderr));
        text(stdout)
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        let value: Value = serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap();
        assert!(value.is_object(), "{arguments}: {value}");
        value
    }

    /// Asserts that a command ends with status 2, no result, and a message that has `words`.
    #[track_caller]
    fn assert_refused(&self, arguments: &str, words: &[&str]) {
        let Output { status, stdout, stderr } = self.attempt(arguments);
        let message = text(stderr);
        assert_eq!((status.code(), stdout.len()), (Some(2), 0), "{arguments}: {message}");
        assert_has(&message, words);
    }
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "not all of {words:?} are in:\n{text}");
}

/// One column of CSV that has no quotes, its name first.
fn column(csv: &str, position: usize) -> Vec<&str> {
    csv.lines().map(|line| line.split(',').nth(position).unwrap()).collect()
}
