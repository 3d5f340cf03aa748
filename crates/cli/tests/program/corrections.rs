//! `--corrections` and `--evidence`.

use super::*;

#[test]
fn corrections_give_the_model_of_the_mended_labels() {
    let folder = Folder::new();
    let kept = || (0..Folder::ROWS).filter(|&row| row != 1);
    folder.write("kept.csv", lines("red,green,blue\n", kept(), cells));
    folder.write("mended.txt", lines("", kept(), |row| query(if row == 0 { 2 } else { row })));
    let ridge = "train --method ridge --model clips.model";
    folder.run(&format!("{ridge} --features kept.csv --labels mended.txt"));
    let expected = folder.run(PREDICT);

    folder.write("fixes.csv", "Label;Row\r\nparade;1\r\n;2\r\n");
    let given = "--features clips.csv --labels queries.txt --corrections fixes.csv";
    assert_eq!(folder.json(&format!("{ridge} {given}"))["rows"], Folder::ROWS - 1);
    assert_eq!(folder.run(PREDICT), expected);
}

#[test]
fn corrections_go_by_id_and_may_be_none() {
    let folder = Folder::new();
    let line = |row| format!("-v{row},{}", cells(row));
    folder.write("clips.csv", lines("video,red,green,blue\n", 0..Folder::ROWS, line));
    let line = |row| format!("-v{row},{}", query(row));
    folder.write("queries.txt", lines("video,label\n", 0..Folder::ROWS, line));
    let train = format!("{TRAIN} --id video --corrections fixes.csv --audit audit.csv");
    folder.write("fixes.csv", "video,label\n'-v3,\n-v4,\n");
    assert_eq!(folder.json(&train)["rows"], Folder::ROWS - 2);
    assert!(!folder.text("audit.csv").contains("-v3,"));
    folder.write("fixes.csv", "video,label\n");
    assert_eq!(folder.json(&train)["rows"], Folder::ROWS);
}

#[test]
fn corrections_that_name_no_row_are_refused() {
    let folder = Folder::new();
    let train = format!("{TRAIN} --corrections fixes.csv");
    let cases = [
        ("row,label\n61,parade\n", "no row \"61\""),
        ("row,label\n0,parade\n", "no row \"0\""),
        ("clip,label\n1,parade\n", "columns \"row\" and \"label\""),
        ("row,label\n1,parade\n1,\n", "row 1 is given twice"),
    ];
    for (table, words) in cases {
        folder.write("fixes.csv", table);
        folder.assert_refused(&train, &[words]);
    }
    folder.assert_refused(&format!("{train} --audit fixes.csv"), &["fixes.csv"]);
}

#[test]
fn evidence_is_matched_to_the_classes_by_its_header() {
    let folder = Folder::new();
    folder
        .write("queries.txt", lines("", 0..Folder::ROWS, |row| query(row + usize::from(row == 0))));
    let scores = |row: usize| ["0,1,0", "0,0,1", "1,0,0"][row % 3];
    folder.write("scores.csv", lines("parade,beach party,café\n", 0..Folder::ROWS, scores));
    let report = folder.json(&format!("{TRAIN} --evidence scores.csv --audit audit.csv"));
    assert!(!report["notes"].to_string().contains("told the audit nothing"), "{report}");
    let audit = folder.text("audit.csv");
    let worst = audit.lines().nth(1).unwrap();
    assert!(worst.starts_with("1,café,") && worst.ends_with(",beach party"), "{worst}");
}
