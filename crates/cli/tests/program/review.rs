//! The audit's page in a real browser, from the clicks to the retraining.

use std::fs;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use serde_json::json;
use tutelage_pipeline::{AuditRow, ClassAudit, Labels};
use tutelage_report::{Files, Provenance, Review, review_page};

use crate::browser::Browser;
use crate::{Folder, assert_has, cells, lines, query};

const ENTER: char = '\u{e007}';
const LEFT: char = '\u{e012}';
const PAGE_DOWN: char = '\u{e00f}';
const CURRENT: &str = ".card[aria-current=true]";
const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--";

/// Saves the corrections, and gives them the name `name` once they are downloaded.
fn save(browser: &Browser, folder: &Folder, name: &str) -> String {
    browser.click("#save");
    let download = folder.path("corrections.csv");
    let is_there = || fs::metadata(&download).is_ok_and(|file| file.len() > 0);
    (0..600).take_while(|_| !is_there()).for_each(|_| thread::sleep(Duration::from_millis(100)));
    fs::rename(&download, folder.path(name)).unwrap();
    folder.text(name)
}

#[test]
fn decisions_survive_a_reload_and_mend_the_next_training() {
    let folder = Folder::new();
    let Some(browser) = Browser::start(folder.0.path()) else { return };
    // The first four rows have the next row's label. A spreadsheet would run the ids as formulas.
    let given = |row| query(if row < 4 { row + 1 } else { row });
    let line = |row| format!("-v{row},{},{},{MARKUP} {}", cells(row), given(row), query(row));
    folder.write("all.csv", lines("video,red,green,blue,query,title\n", 0..Folder::ROWS, line));
    let train = "train --features all.csv --labels all.csv:query --text all.csv:title --id video \
        --model clips.model";
    folder.run(&format!("{train} --audit first.html"));
    browser.open(&folder.path("first.html"));

    let key = |card: usize| browser.text(&format!(".card:nth-child({card}) .key"));
    let rows = [1, 2, 3, 4, 5].map(|card| key(card)[2..].parse::<usize>().unwrap());
    assert!(rows[..4].iter().all(|&row| row < 4), "the wrong labels do not come first: {rows:?}");
    assert_eq!(browser.text(".caption"), format!("{MARKUP} {}", query(rows[0])));

    // With the mouse: accept, then relabel. With keys: drop and undo it, relabel, drop, keep.
    browser.click(".card:nth-child(1) [data-action=accept]");
    browser.click(".card:nth-child(2) [data-action=relabel]");
    browser.click(&format!("#choices button:nth-child({})", rows[1] % 3 + 1));
    browser.press(&format!("d{LEFT}u"));
    assert_eq!(browser.text("#decided"), "2 decisions");
    browser.press(&format!("r{}{ENTER}dk", &query(rows[2])[..3]));

    browser.reload();
    assert_eq!(browser.text("#decided"), "5 decisions");
    assert_eq!(browser.text(".card:nth-child(4) .verdict"), "Dropped");
    assert_eq!(browser.text(&format!("{CURRENT} .key")), key(6));
    let decision = |at: usize| {
        format!("\"'-v{}\",\"{}\"\n", rows[at], if at == 3 { "" } else { query(rows[at]) })
    };
    let decisions = [0, 1, 2, 3, 4].map(decision);
    let decisions = decisions.each_ref().map(String::as_str);
    assert_has(&save(&browser, &folder, "first.csv"), &decisions);
    browser.assert_quiet();

    let report = folder.json(&format!("{train} --corrections first.csv --audit second.html"));
    assert_eq!(report["rows"], 59);
    let classes = report["audit"]["classes"].as_array().unwrap();
    for (number, class) in classes.iter().enumerate() {
        assert_eq!(class["rows"], 20 - usize::from(rows[3] % 3 == number), "{class}");
    }

    // The next round's file holds this round's decisions too.
    browser.open(&folder.path("second.html"));
    browser.press("d");
    assert_has(&save(&browser, &folder, "second.csv"), &decisions);
    assert_eq!(folder.json(&format!("{train} --corrections second.csv"))["rows"], 58);
}

#[test]
fn media_are_shown_linked_and_corrected_by_path() {
    let folder = Folder::new();
    let Some(browser) = Browser::start(folder.0.path()) else { return };
    folder.run("example . --media");
    fs::create_dir(folder.path("pages")).unwrap();
    let train = "train --media searches --model a.model --encoder encoders/siglip \
        --text-encoder encoders/bert --cache cache";
    let rows = folder.json(&format!("{train} --audit pages/review.html"))["rows"].as_u64().unwrap();
    browser.open(&folder.path("pages/review.html"));

    assert!(browser.value("document.querySelector('.card img').naturalWidth").as_u64() > Some(0));
    let link = browser.value("document.querySelector('.key').getAttribute('href')");
    assert_eq!(link, format!("../{}", browser.text(".key")));
    browser.press("d");
    assert_has(&save(&browser, &folder, "saved.csv"), &["\"path\"", &browser.text(".key")]);
    browser.assert_quiet();
    assert_eq!(folder.json(&format!("{train} --corrections saved.csv"))["rows"], rows - 1);
}

/// Files with awkward names, and stand-ins for their thumbnails.
struct Clips;

impl Files for Clips {
    fn place(&self, row: usize) -> Option<(PathBuf, Option<f64>)> {
        Some((format!("javascript:clips/#{row} é.mp4").into(), Some(2.5)))
    }

    fn thumbnail(&self, _: usize, _: u32) -> Option<Vec<u8>> {
        Some(b"jpeg".into())
    }
}

#[test]
fn a_hundred_thousand_rows_put_only_a_screenful_in_the_document() {
    const ROWS: usize = 100_000;
    let folder = Folder::new();
    let Some(browser) = Browser::start(folder.0.path()) else { return };
    let row = |row| AuditRow {
        row,
        label: query(row).into(),
        suspicion: 1.0 - row as f64 / ROWS as f64,
        domain_weight: 1.0,
        suggested: None,
        caption: Some(format!("clip {row}")),
    };
    let class = |class| ClassAudit {
        label: query(class).into(),
        rows: ROWS / 3,
        wrong: 0.5,
        is_conclusive: class != 1,
    };
    let review = Review {
        rows: &Vec::from_iter((0..ROWS).map(row)),
        classes: &[0, 1, 2].map(class),
        labels: &Labels::several((0..ROWS).map(|row| [query(row), "parade"])).unwrap(),
        corrections: &[],
        keys: None,
        files: Some(&Clips),
    };
    let page = review_page(&review, &Provenance::default());
    assert_eq!(page.matches(r#""thumbnail":"#).count(), 1000);
    folder.write("page.html", page);
    browser.open(&folder.path("page.html"));

    browser.press(&format!("nn{PAGE_DOWN}a"));
    assert_eq!(browser.text("#range"), "49–96 of 33,333");
    assert_eq!(browser.value("document.getElementById('inconclusive').hidden"), json!(false));
    assert!(browser.value("document.querySelectorAll('*').length").as_u64().unwrap() < 2000);
    let link = browser.value("document.querySelector('.key').getAttribute('href')");
    assert_eq!(link, "javascript%3Aclips/%23145%20%C3%A9.mp4#t=2.5");
    // The row loses its suspect label, and keeps the other.
    assert_eq!(
        save(&browser, &folder, "saved.csv"),
        "\u{feff}\"row\",\"label\"\n\"146\",\"parade\"\n"
    );
    browser.assert_quiet();
}
