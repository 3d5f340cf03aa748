//! Ordinary data with a twist, on which the defaults must not be misled.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use tutelage_core::Dense;
use tutelage_pipeline::example::WebSearch;
use tutelage_pipeline::{Method, Options, Preset, TrainingData, Weights};

use crate::{assert_alike, captioned, fit, has_note, judge, labels, predict, table, with};

/// Two Gaussians `gap` apart, of which every `period`-th row is from the one called "event".
fn blobs(
    seed: u64,
    (rows, columns): (usize, usize),
    period: usize,
    gap: f64,
) -> (Dense<'static, f64>, Vec<&'static str>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let offset = |row: usize| f64::from(row.is_multiple_of(period)) * gap / (columns as f64).sqrt();
    let features = Dense::from_fn(rows, columns, |row, _| {
        offset(row) + random.sample::<f64, _>(StandardNormal)
    });
    (features, (0..rows).map(|row| if row % period == 0 { "event" } else { "other" }).collect())
}

#[test]
fn a_minority_is_predicted_on_wide_rows() {
    let [(features, names), (test, truth)] = [0, 1].map(|seed| blobs(seed, (150, 1000), 5, 9.0));
    let data = TrainingData::new(table(&features), labels(&names));
    for method in [Method::Auto, Method::Svm] {
        assert!(judge(&fit(&data, &with(method)), &test, &truth).accuracy > 0.9);
    }
}

#[test]
fn near_duplicates_do_not_flatter_the_search() {
    let (features, names) = blobs(2, (120, 20), 2, 1.5);
    let rows: Vec<_> = (0..360).map(|row| row % 120).collect();
    let copies =
        Dense::from_fn(360, 20, |row, j| features.row(rows[row])[j] + (row / 120) as f64 * 0.02);
    let data = TrainingData::new(table(&copies), labels(&names).select(&rows));
    let search = fit(&data, &Options::default()).report.search.unwrap();
    assert!(search.trials[search.chosen].score < 0.9);
}

#[test]
fn the_unit_of_the_weights_changes_nothing() {
    let web = WebSearch::generate(30, 6, 3);
    let scores = |unit: f64, method| {
        let weights = (0..120).map(|row| unit * f64::from(1 + row % 3)).collect();
        let data = TrainingData { weights: Some(Weights::Rows(weights)), ..captioned(&web) };
        predict(&fit(&data, &with(method)), &web.test_features)
    };
    for method in [Method::Svm, Method::Teacher] {
        assert_alike(&scores(1.0, method), &scores(1e-3, method), 1e-2);
    }
}

#[test]
fn a_positive_label_that_only_spelling_chose_is_pointed_out() {
    let (features, names) = blobs(4, (60, 4), 2, 3.0);
    let data = TrainingData::new(table(&features), labels(&names));
    let published = Options { preset: Some(Preset::Paper), ..with(Method::MiSvm) };
    assert!(has_note(&fit(&data, &published), "positive=\"event\""));
    let chosen = Options { positive: Some("event".into()), ..published };
    for options in [chosen, with(Method::MiSvm)] {
        assert!(!has_note(&fit(&data, &options), "positive="));
    }
}
