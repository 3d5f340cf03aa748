//! Folders and tables.

use tutelage_media::Collection;

use super::*;

/// Each item's file name, label and caption.
fn listed(collection: &Collection) -> Vec<[&str; 3]> {
    fn parts(item: &Item) -> [&str; 3] {
        [
            item.path.file_name().unwrap().to_str().unwrap(),
            item.label.as_deref().unwrap_or(""),
            &item.caption,
        ]
    }
    collection.items.iter().map(parts).collect()
}

#[test]
fn a_download_folder_is_read_as_it_is() {
    let studio = Studio::new();
    let files = [
        ("loose.mp4", ""),
        ("sport/golf/Part 1. Putt [x].MP4", ""),
        ("sport/golf/Part 1. Putt [x].webp", ""),
        (
            "sport/golf/Part 1. Putt [x].info.json",
            r#"{"title": "Putt", "description": "at\nhome", "tags": ["golf"]}"#,
        ),
        ("sport/golf/photo.jpg", ""),
        ("sport/golf/photo.txt", "\u{feff}a green\r\n"),
        ("song/a.opus", ""),
        ("song/a.jpg", ""),
        ("song/a.description", "la la"),
        ("song/b.mp3", ""),
        ("song/b.info.json", "{"),
        ("song/._a.opus", ""),
        ("song/c.mp3.part", ""),
        (".trash/d.mp3", ""),
    ];
    for (name, text) in files {
        studio.write(&format!("found/{name}"), text);
    }
    let found = Collection::open(&studio.path("found")).unwrap();
    let expected = [
        ["loose.mp4", "", ""],
        ["a.opus", "song", "la la"],
        ["b.mp3", "song", ""],
        ["Part 1. Putt [x].MP4", "golf", "Putt golf at home"],
        ["photo.jpg", "golf", "a green"],
    ];
    assert_eq!(listed(&found), expected);
    assert_eq!(found.items[4].lineage, ["sport", "golf"]);
    assert!(matches!(&found.warnings[..], [warning] if warning.contains("b.info.json")));
    assert_eq!(listed(&Collection::open(&studio.path("found/song")).unwrap()), expected[1..3]);

    let shards: Vec<_> = (0..7).flat_map(|shard| found.clone().shard(shard, 7).items).collect();
    assert_eq!(shards, found.items);
}

#[test]
fn a_table_names_files_from_its_own_folder() {
    let studio = Studio::new();
    let text = "Caption;path;label;group\r\n\"a; b\";clips/a b.mp4;golf;ann\r\n;/b.mp4;;\r\n";
    let found = Collection::open(&studio.write("lists/a.csv", text)).unwrap();
    assert_eq!(listed(&found), [["a b.mp4", "golf", "a; b"], ["b.mp4", "", ""]]);
    let [first, second] = &found.items[..] else { panic!("two items are expected") };
    assert_eq!(
        [&first.path, &second.path],
        [&studio.path("lists/clips/a b.mp4"), Path::new("/b.mp4")]
    );
    assert_eq!((&*first.name, first.group.as_deref()), ("clips/a b.mp4", Some("ann")));

    let bare = Collection::open(&studio.write("b.csv", "path\nmy clip.mp4\nb.mp4\n")).unwrap();
    assert_eq!(listed(&bare), [["my clip.mp4", "", ""], ["b.mp4", "", ""]]);
    let error = Collection::open(&studio.write("c.csv", "file,label\na.mp4,golf\n")).unwrap_err();
    assert!(error.to_string().contains("\"path\""), "{error}");
}
