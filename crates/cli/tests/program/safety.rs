//! Signals, full disks, rival processes, pipes and terminals.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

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

/// Starts a training that waits for the rest of its rows. `action` is an option of `env`.
fn start_training(folder: &Folder, action: &str) -> Child {
    const ROWS: usize = 30_000;
    folder.write("queries.txt", lines("", 0..ROWS, query));
    let train = "train --features /dev/stdin --labels queries.txt --model clips.model --quiet \
                 --method svm --kernel linear --preset paper";
    let mut command = Command::new("env");
    command.current_dir(folder.path("")).args([action, PROGRAM]).args(train.split_whitespace());
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so it returns only once the program is at work.
    child.stdin.as_ref().unwrap().write_all(lines("", 0..ROWS, cells).as_bytes()).unwrap();
    assert!(child.try_wait().unwrap().is_none());
    child
}

/// How `child` ends. It is killed if that takes minutes.
fn ending(mut child: Child) -> ExitStatus {
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(120) {
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap()
}

#[test]
fn a_signal_ends_training_and_leaves_the_old_model() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let folder = Folder::trained();
        let model = folder.read("clips.model");
        // In a background job, the test itself inherits Ctrl-C as ignored.
        let child = start_training(&folder, "--default-signal");
        shell(&folder, &format!("kill -{name} {}", child.id()));
        assert_eq!(ending(child).signal(), Some(number));
        assert_eq!((folder.read("clips.model"), files(&folder)), (model, 3));
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let folder = Folder::new();
    let mut child = start_training(&folder, "--ignore-signal=HUP");
    shell(&folder, &format!("kill -HUP {}", child.id()));
    drop(child.stdin.take());
    assert!(ending(child).success());
}

#[test]
fn output_to_an_open_descriptor_keeps_what_its_file_holds() {
    let folder = Folder::trained();
    let expected = format!("earlier\n{}", folder.run(PREDICT));
    for output in
        ["/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/3 3>>log", "/proc/self/fd/1 >>log"]
    {
        folder.write("log", "earlier\n");
        shell(&folder, &format!("\"$TUTELAGE\" {PREDICT} --output {output}"));
        assert_eq!(folder.text("log"), expected, "{output}");
    }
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
