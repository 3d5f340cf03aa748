//! Which labels are learned and predicted, and their probabilities.

use tutelage_pipeline::{Preset, Weights};

use super::*;

fn predicted(predictions: &Predictions, row: usize) -> Vec<&str> {
    let labels = &predictions.labels;
    labels.of(row).iter().map(|&class| labels.classes()[class].as_str()).collect()
}

#[test]
fn the_likeliest_label_is_the_predicted_one() {
    let web = WebSearch::generate(30, 6, 0);
    let named = |label: &str| Some(label.to_string());
    for (positive, background, scored, rest) in [
        (None, None, 4, None),
        (named("parade"), None, 1, Some("other")),
        (None, named("picnic"), 3, Some("picnic")),
    ] {
        for method in [Method::Svm, Method::Smil, Method::Teacher] {
            let options = Options {
                positive: positive.clone(),
                background: background.clone(),
                ..with(method)
            };
            let trained = fit(&captioned(&web), &options);
            let predictions = predict(&trained, &web.features);
            let chances = trained.classifier.probabilities(&predictions).unwrap();
            assert_eq!(predictions.classes.len(), scored);
            assert_eq!(chances.classes.get(scored).map(String::as_str), rest);
            for row in 0..web.queries.len() {
                let own = chances.values.row(row);
                let likeliest = (0..own.len()).max_by(|&a, &b| own[a].total_cmp(&own[b])).unwrap();
                assert_eq!(predicted(&predictions, row), [&chances.classes[likeliest]]);
                assert!((own.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn confidence_matches_accuracy_on_the_true_labels_of_new_rows() {
    let [web, test] = halves(&WebSearch::generate(800, 6, 1));
    let trained = fit(&plain(&web), &with(Method::Ridge));
    let chances =
        trained.classifier.probabilities(&predict(&trained, &test.features)).unwrap().values;
    let tops = (0..chances.rows()).map(|row| chances.row(row).iter().copied().fold(0.0, f64::max));
    let confidence = tops.sum::<f64>() / chances.rows() as f64;
    let accuracy = judge(&trained, &test.features, &test.truth).accuracy;
    assert!((confidence - accuracy).abs() < 0.05, "{confidence} against {accuracy}");
}

#[test]
fn the_preset_has_no_probabilities() {
    let web = WebSearch::generate(10, 3, 0);
    let trained = fit(&plain(&web), &Options { preset: Some(Preset::Paper), ..Options::default() });
    assert_eq!(trained.report.method, "sMIL");
    assert!(trained.classifier.probabilities(&predict(&trained, &web.features)).is_err());
}

#[test]
fn two_labels_score_the_later_whichever_comes_first() {
    for (names, sign) in [(["9", "10"], 1.0), (["10", "9"], -1.0)] {
        let rows = Dense::from_fn(12, 1, |row, _| row as f64);
        let own = Labels::new((0..12).map(|row| names[row / 6])).unwrap();
        let predictions =
            predict(&fit(&TrainingData::new(table(&rows), own), &Options::default()), &rows);
        assert_eq!(predictions.classes, ["10"]);
        assert!(
            sign * predictions.scores.row(11)[0] > 0.0 && sign * predictions.scores.row(0)[0] < 0.0
        );
    }
}

#[test]
fn a_row_can_have_several_labels_or_none() {
    let corner = |row: usize, column: usize| (row >> column) & 1 == 1;
    let rows =
        Dense::from_fn(80, 2, |row, column| f64::from(corner(row, column)) + row as f64 / 400.0);
    let of = |row| {
        ["east", "north"]
            .into_iter()
            .enumerate()
            .filter(move |own| corner(row, own.0))
            .map(|own| own.1)
    };
    let data = TrainingData::new(table(&rows), Labels::several((0..80).map(of)).unwrap());
    for method in [Method::Svm, Method::Auto] {
        assert_eq!(predict(&fit(&data, &with(method)), &rows).labels, data.labels);
    }
}

#[test]
fn balanced_weights_rescue_a_rare_class_whose_scores_had_one_sign() {
    let rows = Dense::from_fn(200, 1, |row, _| row as f64);
    let names: Vec<_> =
        (0..200).map(|row| if row > 120 && row % 6 == 0 { "rare" } else { "common" }).collect();
    let mut data = TrainingData::new(table(&rows), labels(&names));
    assert!(has_note(&fit(&data, &with(Method::Svm)), "one sign"));

    data.weights = Some(Weights::Balanced);
    for method in [Method::Svm, Method::Ridge] {
        let trained = fit(&data, &with(method));
        assert!(!has_note(&trained, "one sign"));
        assert_eq!(predicted(&predict(&trained, &rows), 168), ["rare"]);
    }
}

#[test]
fn other_is_right_for_every_label_without_a_score() {
    let rows = Dense::from_fn(30, 1, |row, _| (row / 10) as f64);
    let names: Vec<_> = (0..30).map(|row| ["a", "b", "c"][row / 10]).collect();
    let options = Options { positive: Some("b".into()), ..Options::default() };
    let trained = fit(&TrainingData::new(table(&rows), labels(&names)), &options);
    assert_eq!(judge(&trained, &rows, &names).accuracy, 1.0);
}
