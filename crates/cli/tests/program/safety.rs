//! Signals, full disks, rival processes, pipes and terminals.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use crate::{DICT_TRAIN, Folder, PREDICT, PROGRAM, TRAIN, assert_has, cells, lines, query, text};

const UPDATE: &str = "dict update --model venues.model --view look=clips.csv --labels queries.txt";

/// Runs a shell script in which `$TUTELAGE` is the program.
fn shell(folder: &Folder, script: &str) -> Output {
    let mut command = Command::new("sh");
    command.current_dir(folder.path("")).env("TUTELAGE", PROGRAM).args(["-c", script]);
    command.output().unwrap()
}

fn files(folder: &Folder) -> usize {
    folder.path("").read_dir().unwrap().count()
}

#[test]
fn a_write_that_fails_or_is_killed_halfway_leaves_the_old_file() {
    // Past the limit on a file's size a process is killed or, if it ignores that, its write fails.
    for (setup, status) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let folder = Folder::trained();
        folder.run(DICT_TRAIN);
        folder.run(UPDATE);
        folder.write("out.csv", "old");
        let contents = || ["clips.model", "venues.model", "out.csv"].map(|name| folder.read(name));
        let state = || (contents(), files(&folder));
        let before = state();
        for command in [TRAIN, DICT_TRAIN, UPDATE, &format!("{PREDICT} --output out.csv")] {
            let run =
                shell(&folder, &format!("{setup}; ulimit -f 1; exec \"$TUTELAGE\" {command}"));
            assert_eq!(run.status.code(), status, "{command}");
            assert_eq!(text(run.stderr).contains("cannot write"), status.is_some());
            assert_eq!(state(), before);
        }
    }
}

#[test]
fn updates_that_overlap_lose_no_sample() {
    const ROWS: usize = 30_000;
    let folder = Folder::new();
    folder.run(DICT_TRAIN);
    folder.write("many.txt", lines("", 0..ROWS, query));
    let slow = "dict update --quiet --model venues.model --view look=/dev/stdin --labels many.txt";
    let mut first = folder.command(slow).stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so it returns only once the first has loaded the model.
    let mut input = first.stdin.take().unwrap();
    input.write_all(lines("", 0..ROWS, cells).as_bytes()).unwrap();
    let mut second = folder.command(UPDATE).arg("--quiet").spawn().unwrap();
    drop(input);
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(folder.json("inspect venues.model")["samples"], ROWS + 2 * Folder::ROWS);
}

#[test]
fn a_full_standard_output_is_an_error() {
    let run = shell(&Folder::trained(), &format!("\"$TUTELAGE\" {PREDICT} > /dev/full"));
    assert_eq!(run.status.code(), Some(1));
    assert_has(&text(run.stderr), &["standard output", "No space"]);
}

#[test]
fn ctrl_c_ends_training_and_leaves_the_old_model() {
    const ROWS: usize = 30_000;
    let folder = Folder::trained();
    let model = folder.read("clips.model");
    folder.write("queries.txt", lines("", 0..ROWS, |row| query(row / 7)));
    let train = "train --features /dev/stdin --labels queries.txt --model clips.model --threads 1";
    let mut child = folder.command(train).stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so it returns only once the program is at work.
    child.stdin.take().unwrap().write_all(lines("", 0..ROWS, cells).as_bytes()).unwrap();
    shell(&folder, &format!("kill -INT {}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!((folder.read("clips.model"), files(&folder)), (model, 3));
}

#[test]
fn a_closed_pipe_is_silent() {
    let folder = Folder::trained();
    folder.write("clips.csv", lines("", 0..30_000, cells));
    for command in
        [PREDICT, &format!("{PREDICT} --json"), &format!("{PREDICT} --output /dev/stdout")]
    {
        let mut command = folder.command(command);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert!(!BufReader::new(child.stdout.take().unwrap()).fill_buf().unwrap().is_empty());
        let run = child.wait_with_output().unwrap();
        assert_eq!((run.status.code(), &*text(run.stderr)), (Some(0), ""));
    }
}

#[test]
fn a_closed_pipe_for_the_audit_costs_no_model() {
    let (folder, (reader, writer)) = (Folder::new(), std::io::pipe().unwrap());
    let mut train = folder.command(&format!("{TRAIN} --audit /dev/stdout"));
    drop(reader);
    assert!(train.stdout(writer).status().unwrap().success());
    folder.run(PREDICT);
}

#[test]
fn two_names_for_one_new_file_are_refused() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(".", folder.path("here")).unwrap();
    folder.assert_refused(&format!("{TRAIN} --audit here/clips.model"), &["named twice"]);
}

#[test]
fn a_progress_bar_appears_only_on_a_terminal() {
    let folder = Folder::new();
    let has_bar = |shown: Vec<u8>| text(shown).contains("\x1b[2K");
    let on_terminal = |options| {
        let command = format!("'\"$TUTELAGE\" {TRAIN} {options}'");
        let run = shell(&folder, &format!("TERM=xterm script -qec {command} /dev/null"));
        assert!(run.status.success(), "{}", text(run.stderr));
        run.stdout
    };
    assert!(has_bar(on_terminal("")));
    assert!(!has_bar(on_terminal("--quiet")));
    assert!(!has_bar(folder.attempt(TRAIN).stderr));
}
