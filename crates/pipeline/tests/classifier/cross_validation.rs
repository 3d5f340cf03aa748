//! Held-out figures, and the groups that every split keeps whole.

use tutelage_pipeline::{Bags, CrossValidation, Folding, Weights, compare, cross_validate};

use super::*;

fn validated(
    data: &TrainingData,
    options: &Options,
    folds: usize,
    repeats: usize,
) -> CrossValidation {
    cross_validate(data, options, Folding { folds, repeats }, &Monitor::default()).unwrap()
}

/// A number from 0 to 1 that looks unrelated to those of other places.
fn noise(row: usize, column: usize) -> f64 {
    ((row as f64 * 12.9898 + column as f64 * 78.233).sin() * 43_758.545).abs().fract()
}

#[test]
fn each_fold_is_predicted_by_training_on_the_others_alone() {
    let web = WebSearch::generate(20, 6, 0);
    let of_rows = |rows: &[usize]| TrainingData {
        privileged: Some(Privileged::Text(rows.iter().map(|&r| web.captions[r].clone()).collect())),
        weights: Some(Weights::Balanced),
        ..TrainingData::new(
            table(&web.features.select(rows)),
            labels(&Vec::from_iter(rows.iter().map(|&row| web.queries[row]))),
        )
    };
    let (all, options) = (Vec::from_iter(0..80), Options::default());
    let found = validated(&of_rows(&all), &options, 3, 1);
    let (mut hits, mut precision) = (0.0, 0.0);
    for fold in 1..=3 {
        let (test, others): (Vec<_>, Vec<_>) =
            all.iter().partition(|&&row| found.out_of_fold.folds[row] == Some(fold));
        let (trained, rows) = (fit(&of_rows(&others), &options), web.features.select(&test));
        let scores = found.out_of_fold.predictions.scores.select(&test);
        assert_eq!(scores, predict(&trained, &rows).scores);
        let own = judge(&trained, &rows, &Vec::from_iter(test.iter().map(|&row| web.queries[row])));
        hits += own.accuracy * test.len() as f64;
        precision += own.mean_average_precision.unwrap() / 3.0;
    }
    assert!((found.evaluation.accuracy - hits / 80.0).abs() < 1e-12);
    assert!((found.evaluation.mean_average_precision.unwrap() - precision).abs() < 1e-12);
}

#[test]
fn groups_hold_in_the_folds_the_search_and_a_comparison() {
    // A recording's rows are alike, and its label can only be learned by heart.
    let rows = Dense::from_fn(720, 8, |row, j| noise(row / 12, j) + 0.2 * noise(row + 999, j));
    let names: Vec<_> = (0..720).map(|row| ["a", "b"][row / 12 % 2]).collect();
    let mixed = TrainingData::new(table(&rows), labels(&names));
    let groups = Some(Bags::new((0..720).map(|row| (row / 12).to_string())));
    let figures = |data: &TrainingData| {
        let search = fit(data, &Options::default()).report.search.unwrap();
        let comparison = compare(data, &with(Method::Svm), &Monitor::default()).unwrap();
        let accuracy = validated(data, &with(Method::Ridge), 4, 1).evaluation.accuracy;
        [accuracy, search.trials[search.chosen].score, comparison.entries[0].score]
    };
    let (flattered, honest) = (figures(&mixed), figures(&TrainingData { groups, ..mixed }));
    assert!(flattered.iter().all(|&figure| figure > 0.9), "{flattered:?}");
    assert!(honest.iter().all(|&figure| figure < 0.8), "{honest:?}");
}

#[test]
fn a_row_and_its_copy_are_held_out_together() {
    let rows = Dense::from_fn(120, 8, |row, j| noise(row % 60, j) + 1e-3 * noise(row + 999, j));
    let names: Vec<_> = (0..120).map(|row| ["a", "b"][row % 2]).collect();
    let data = TrainingData::new(table(&rows), labels(&names));
    let folds = validated(&data, &with(Method::Ridge), 5, 1).out_of_fold.folds;
    assert_eq!(folds[..60], folds[60..]);
}

#[test]
fn a_class_of_one_row_and_a_row_of_no_weight_keep_their_places() {
    let mut names: Vec<_> = (0..40).map(|row| ["a", "b"][row % 2]).collect();
    names[7] = "lone";
    let rows = Dense::from_fn(40, 2, |row, j| noise(row, j) + 3.0 * (row % 2) as f64);
    let mut data = TrainingData::new(table(&rows), labels(&names));
    data.weights = Some(Weights::Rows((0..40).map(|row| f64::from(row != 2)).collect()));
    let CrossValidation { evaluation, folds, out_of_fold, .. } =
        validated(&data, &with(Method::Svm), 4, 2);

    assert_eq!((evaluation.count, folds.len(), evaluation.accuracy), (39, 8, 38.0 / 39.0));
    let Predictions { scores, labels, .. } = &out_of_fold.predictions;
    assert!(out_of_fold.folds[2].is_none() && labels.of(2).is_empty());
    // Its fold had two classes left, and so one score for both.
    let &[a, b, lone] = scores.row(7) else { panic!("there are three classes") };
    assert!(b > 0.0 && a == -b && lone == f64::NEG_INFINITY);
    let chances = out_of_fold.probabilities.unwrap().values;
    assert!((chances.row(7)[..2].iter().sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn bags_are_scored_whole_and_no_mistake_is_no_certainty() {
    let rows = Dense::from_fn(90, 2, |row, j| noise(row, j) + 3.0 * (row % 30 % 2) as f64);
    let names: Vec<_> = (0..90).map(|row| ["0", "1"][row % 2]).collect();
    let mut data = TrainingData::new(table(&rows), labels(&names));
    data.bags = Some(Bags::new((0..90).map(|row| (row % 30).to_string())));
    let CrossValidation { evaluation, out_of_fold, .. } =
        validated(&data, &with(Method::Smil), 5, 1);
    assert_eq!((evaluation.count, evaluation.accuracy), (30, 1.0));
    assert_eq!(out_of_fold.predictions.labels, labels(&names[..30]));
    assert!(evaluation.intervals["accuracy"].low < 0.9);
}
