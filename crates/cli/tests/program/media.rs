//! `--media`, on the example's pictures and tiny encoders.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::thread;

use super::*;

const ENCODERS: &str = "--encoder encoders/siglip --text-encoder encoders/bert";

fn with_media() -> Folder {
    let folder = Folder::new();
    folder.run("example . --media");
    folder
}

fn skipped(report: &Value) -> Vec<&str> {
    report["skipped"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}

#[test]
fn a_model_is_trained_on_a_folder_and_knows_its_encoder() {
    let folder = with_media();
    folder.write("searches/cool/blue/empty.png", "");
    folder.write("searches/loose.png", folder.read("home/red/1.png"));
    let report =
        folder.json(&format!("train --media searches --target home --model a.model {ENCODERS}"));
    assert_eq!(report["rows"], 54);
    assert_eq!(skipped(&report), ["searches/cool/blue/empty.png", "searches/loose.png"]);
    assert_eq!(folder.json("evaluate --model a.model --media home")["accuracy"], 1.0);
    assert_has(&folder.run("inspect a.model"), &["encoders/siglip"]);

    folder.write("new.csv", "path\nhome/red/1.png\ngone.png\nhome/blue/1.png\n");
    let answers = folder.run("predict --model a.model --media new.csv");
    assert_eq!(column(&answers, 0), ["path", "home/red/1.png", "gone.png", "home/blue/1.png"]);
    assert_eq!(column(&answers, 1), ["label", "red", "", "blue"]);
    let lone = folder.json("predict --model a.model --media searches/cool/blue/empty.png --top 1");
    assert_eq!((skipped(&lone).len(), &lone["labels"][0]), (1, &"".into()));

    folder.assert_refused(
        "predict --model a.model --media home --encoder encoders/dinov2",
        &["weights differ"],
    );
    fs::rename(folder.path("encoders/siglip"), folder.path("moved")).unwrap();
    folder.assert_refused("predict --model a.model --media home", &["siglip", "no such folder"]);
    folder.run("predict --model a.model --media home --encoder moved");
}

#[test]
fn a_dictionary_takes_its_views_and_its_tree_from_a_folder() {
    let folder = with_media();
    folder.run(&format!(
        "dict train --media searches --model a.model --atoms 4 --export out {ENCODERS}"
    ));
    assert!(
        folder.path("out/text.atoms.npy").exists() && !folder.path("out/sound.atoms.npy").exists()
    );
    assert_eq!(folder.json("dict update --model a.model --media home")["samples"], 66);
    let answers = folder.run("predict --model a.model --media home/red/1.png --paths");
    assert_eq!(column(&answers, 2), ["tree_path", "warm > red"]);
    folder.run("dict encode --model a.model --media home --output codes.csv");
    assert_eq!(column(&folder.text("codes.csv"), 0)[..2], ["path", "home/blue/1.png"]);
}

#[test]
fn held_out_answers_and_corrections_go_by_path() {
    let folder = with_media();
    let data = format!("--media searches --method ridge {ENCODERS}");
    folder.run(&format!("cross-validate {data} --folds 2 --output held.csv"));
    assert_eq!(column(&folder.text("held.csv"), 0)[..2], ["path", "searches/cool/blue/1.png"]);
    folder.write(
        "fixes.csv",
        "path,label\nsearches/cool/blue/6.png,\nsearches/cool/blue/12.png,red\n",
    );
    assert_eq!(
        folder.json(&format!("train {data} --corrections fixes.csv --model a.model"))["rows"],
        53
    );
}

#[test]
fn shards_add_up_to_the_whole_on_any_number_of_threads() {
    let folder = with_media();
    let extract = |output: &str, more: &str| {
        folder.run(&format!(
            "extract --media searches {ENCODERS} --output {output} --cache {output} {more}"
        ));
        let array = |view| {
            tutelage_io::read_array(&tutelage_io::ArrayPath::new(
                folder.path(&format!("{output}/{view}.npy")),
            ))
        };
        let views =
            ["picture", "text"].map(|view| array(view).unwrap().to_dense().values().to_vec());
        (views, folder.text(&format!("{output}/rows.csv")))
    };
    let (whole, rows) = extract("whole", "--threads 1");
    let [first, second] =
        [1, 2].map(|shard| extract(&format!("{shard}"), &format!("--shard {shard}/2 --threads 3")));
    assert_eq!(whole, [0, 1].map(|view| [&first.0[view][..], &second.0[view]].concat()));
    assert!(rows.starts_with("path,label,caption\nsearches/cool/blue/1.png,blue,a blue disc\n"));
    assert_eq!(rows, first.1 + second.1.split_once('\n').unwrap().1);

    folder.run(&format!("extract --media home {ENCODERS} --output whole"));
    assert!(!folder.path("whole/text.npy").exists());
    folder.assert_refused("extract --media home --output out --shard 0/2", &["1/4"]);
}

#[test]
fn what_media_need_is_named() {
    let folder = with_media();
    folder.run(TRAIN);
    folder.assert_refused("predict --model clips.model --media home", &["feature files"]);
    folder.assert_refused("train --media home/red/1.png --model a.model", &["no file has a label"]);
    folder.assert_refused(
        "train --media home --model a.model",
        &["hf download facebook/dinov2-small"],
    );
    folder.assert_refused("train --media home --model a.model --frames 0", &["--frames"]);
    folder.assert_refused(&format!("{TRAIN} --text-encoder encoders/bert"), &["--text"]);
    folder.run(&format!("{TRAIN} --text queries.txt --text-encoder encoders/bert"));

    folder.write("clip.mp4", "\0\0\0\x18ftypisom");
    let output =
        folder.command("extract --media clip.mp4 --output out").env("PATH", "").output().unwrap();
    assert_has(&text(output.stderr), &["apt install ffmpeg"]);
}

#[test]
fn an_encoder_is_downloaded_once_and_only_if_it_is_used() {
    const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
    let (folder, hub) = (with_media(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (endpoint, files) =
        (format!("http://{}", hub.local_addr().unwrap()), folder.path("encoders/dinov2"));
    let (asked, requests) = mpsc::channel();
    thread::spawn(move || {
        for mut stream in hub.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let body = fs::read(files.join(path.rsplit('/').next().unwrap())).unwrap();
            asked.send(path.to_owned()).unwrap();
            let head = format!("HTTP/1.1 200 OK\r\nx-repo-commit: {COMMIT}\r\nconnection: close");
            write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
            let _ = stream.write_all(&body);
        }
    });
    let train = "train --media home --model a.model --method svm --encoder our/model";
    let mut online = folder.command(train);
    online
        .env_remove("HF_HUB_OFFLINE")
        .env_remove("HF_TOKEN")
        .env("HF_ENDPOINT", endpoint)
        .env("NO_PROXY", "*");
    assert!(online.output().unwrap().status.success());
    let expected = ["config.json", "preprocessor_config.json", "model.safetensors"];
    let expected = expected.map(|file| format!("/our/model/resolve/{COMMIT}/{file}"));
    assert_eq!(requests.try_iter().skip(1).collect::<Vec<_>>(), expected);
    assert!(online.output().unwrap().status.success());
    assert_eq!(requests.try_iter().count(), 0);

    // Offline, the cache serves, and so does a folder with the same weights.
    assert_has(&folder.run("inspect a.model"), &[&format!("our/model@{COMMIT}")]);
    folder.run("predict --model a.model --media home");
    folder.run("predict --model a.model --media home --encoder encoders/dinov2");
}
