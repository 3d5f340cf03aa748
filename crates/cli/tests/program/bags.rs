//! Bags in the forms that people hold them in, their key rows, and labels that are withheld.

use crate::{Folder, PREDICT, cells, column, lines};

/// Bags of four rows. In every other one, one row stands out by its first column.
fn write_bags(folder: &Folder) {
    std::fs::create_dir(folder.path("clips")).unwrap();
    for bag in 0..24 {
        let is_needle = |position| bag % 2 == 1 && position == bag % 3;
        let row = |position| {
            format!("{},{}", 9 * usize::from(is_needle(position)), cells(4 * bag + position))
        };
        folder.write(&format!("clips/v{bag:02}.csv"), lines("", 0..4, row));
    }
    folder.write("events.txt", lines("", 0..24, |bag| ["none", "party"][bag % 2]));
    folder.run("train --features clips --labels events.txt --method mi-svm --kernel linear --model bags.model");
}

#[test]
fn a_folder_of_bags_is_trained_on_and_scored_as_bags() {
    let folder = Folder::new();
    write_bags(&folder);
    let found = folder.json("evaluate --model bags.model --features clips --labels events.txt");
    assert_eq!((&found["count"], &found["accuracy"]), (&24.into(), &1.0.into()));

    let answers = folder.run("predict --model bags.model --features clips --key-rows");
    assert!(answers.starts_with("bag,label,key_row,key_position,party\nv00,none,"), "{answers}");
    for bag in (1..24).step_by(2) {
        let [row, position] =
            [2, 3].map(|at| column(&answers, at)[bag + 1].parse::<usize>().unwrap());
        assert_eq!((row, position), (4 * bag + bag % 3 + 1, bag % 3 + 1));
    }
    folder.assert_refused(
        "predict --model bags.model --features clips/v00.csv --key-rows",
        &["bags"],
    );
}

#[test]
fn a_label_is_withheld_exactly_where_its_probability_is_too_low() {
    let folder = Folder::trained();
    folder.write("clips.csv", lines("", 0..20, |step| format!("{},2,0.5", step as f64 / 5.0)));
    let all = folder.json(&format!("{PREDICT} --probabilities --top 1"));
    let likeliest = |row: usize| all["top"][row][0][1].as_f64().unwrap();
    let least = (0..20).map(likeliest).sum::<f64>() / 20.0;
    let sure = folder.json(&format!("{PREDICT} --min-probability {least}"));
    for row in 0..20 {
        let expected =
            if likeliest(row) < least { "" } else { all["labels"][row].as_str().unwrap() };
        assert_eq!(sure["labels"][row], expected);
    }
    assert!(sure["labels"].as_array().unwrap().contains(&"".into()));
    folder.assert_refused(&format!("{PREDICT} --min-probability 80"), &["--min-probability", "80"]);
}
