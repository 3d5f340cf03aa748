//! Small things that must not ruin a model.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use tutelage_core::{Bags, Error, Memory, Sparse};
use tutelage_pipeline::{Model, Note, SavedModel};

use super::*;

/// Standard normal values, plus `shift(row, column)`.
fn normal(
    seed: u64,
    (rows, columns): (usize, usize),
    shift: impl Fn(usize, usize) -> f64,
) -> Dense<'static, f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Dense::from_fn(rows, columns, |i, j| shift(i, j) + random.sample::<f64, _>(StandardNormal))
}

#[test]
fn sentinels_cost_little_and_are_pointed_out() {
    let [web, test] = halves(&WebSearch::generate(200, 12, 0));
    let in_units = |rows: &Dense<f64>, spoil: &dyn Fn(usize, usize) -> Option<f64>| {
        let value = |i, j| spoil(i, j).unwrap_or(rows.row(i)[j] * 2_f64.powi(j as i32 - 8));
        Dense::from_fn(rows.rows(), 12, value)
    };
    let trained = |spoil: &dyn Fn(usize, usize) -> Option<f64>| {
        let data = TrainingData::new(table(&in_units(&web.features, spoil)), labels(&web.truth));
        fit(&data, &Options::default())
    };
    let accuracy = |trained: &Trained| {
        judge(trained, &in_units(&test.features, &|_, _| None), &test.truth).accuracy
    };
    let clean = trained(&|_, _| None);
    assert!(!has_note(&clean, "clipped"));
    let row = trained(&|i, _| (i == 7).then_some(1e12));
    let cells = trained(&|i, j| (i % 97 == 5 * j).then_some(-9999.0));
    for spoiled in [row, cells] {
        assert!(accuracy(&spoiled) > accuracy(&clean) - 0.03 && has_note(&spoiled, "clipped"));
    }
}

#[test]
fn a_column_that_varies_only_by_rounding_is_ignored() {
    let web = WebSearch::generate(20, 4, 1);
    let with_ones = |error: f64| {
        let one = |row: usize| 1.0 + error * (row % 3) as f64;
        Dense::from_fn(80, 5, |i, j| web.features.row(i).get(j).copied().unwrap_or(one(i)))
    };
    let data = TrainingData::new(table(&with_ones(f64::EPSILON)), labels(&web.truth));
    for method in [Method::Svm, Method::Ridge] {
        let trained = fit(&data, &with(method));
        assert_alike(
            &predict(&trained, &with_ones(1e-7)),
            &predict(&trained, &with_ones(0.0)),
            1e-5,
        );
    }
}

/// Bags of eight rows. Every other one has the label `searched`, which one of its rows shows.
fn haystacks(seed: u64, bags: usize, [other, searched]: [&str; 2]) -> TrainingData<'static> {
    let rows = normal(seed, (8 * bags, 6), |i, j| f64::from(i % 16 == 11 && j < 4) * 3.0);
    let names = Labels::new((0..8 * bags).map(|row| [other, searched][row / 8 % 2])).unwrap();
    let bags = Some(Bags::new((0..8 * bags).map(|row| (row / 8).to_string())));
    TrainingData { bags, ..TrainingData::new(table(&rows), names) }
}

#[test]
fn the_label_that_was_searched_for_is_found_whatever_its_spelling() {
    for names in [["background", "dog"], ["other", "dog"]] {
        let (data, test) = (haystacks(0, 60, names), haystacks(1, 200, names));
        let trained = fit(&data, &with(Method::MiSvm));
        assert_eq!(
            trained.report.notes.contains(&Note::FoundPositive("dog".into())),
            names[0] > "dog"
        );

        let saved = SavedModel::from(Model::Classifier(trained.classifier.into()));
        let reloaded = SavedModel::from_bytes(&saved.to_bytes().unwrap()).unwrap().model;
        let Model::Classifier(classifier) = reloaded else { panic!("not a classifier") };
        let (rows, bags, monitor) = (&test.features, test.bags.as_ref(), &Monitor::default());
        let found = classifier.evaluate(rows, &test.labels, bags, monitor).unwrap();
        assert!(found.accuracy > 0.92 && found.mean_auc.unwrap() > 0.95, "{names:?}: {found:?}");
        assert_eq!(found.classes[0].label, *names.iter().max().unwrap());

        let key_rows = classifier.key_rows(rows, bags.unwrap(), monitor).unwrap();
        assert!(key_rows.iter().filter(|&&row| row % 16 == 11).count() > 90);
    }
}

#[test]
fn auto_models_whole_bags_where_no_single_row_tells() {
    // Each bag has a place of its own, and its label is whether its rows spread widely about it.
    let spreading = |seed| {
        let (places, noise) =
            (normal(seed, (100, 2), |_, _| 0.0), normal(seed + 9, (1000, 2), |_, _| 0.0));
        let value = |i: usize, j| places.row(i / 10)[j] + [0.1, 0.5][i / 10 % 2] * noise.row(i)[j];
        let names = Labels::new((0..1000).map(|row| ["calm", "lively"][row / 10 % 2])).unwrap();
        let bags = Some(Bags::new((0..1000).map(|row| (row / 10).to_string())));
        TrainingData { bags, ..TrainingData::new(table(&Dense::from_fn(1000, 2, value)), names) }
    };
    let (trained, test) = (fit(&spreading(0), &Options::default()), spreading(1));
    assert_eq!(trained.report.settings.method, Some(Method::BagStatistics));

    let saved = SavedModel::from(Model::Classifier(trained.classifier.into()));
    let reloaded = SavedModel::from_bytes(&saved.to_bytes().unwrap()).unwrap().model;
    let Model::Classifier(classifier) = reloaded else { panic!("not a classifier") };
    let monitor = &Monitor::default();
    let found = classifier.evaluate(&test.features, &test.labels, test.bags.as_ref(), monitor);
    assert!(found.unwrap().accuracy > 0.85);
    assert_eq!(classifier.predict(&test.features, None, monitor).unwrap().scores.rows(), 1000);
}

#[test]
fn the_threshold_suits_a_class_that_the_sample_makes_look_common() {
    let rare = |seed, rows| {
        let features = normal(seed, (rows, 4), |i, _| f64::from(i % 500 == 0) * 2.0);
        (features, Vec::from_iter((0..rows).map(|row| if row % 500 == 0 { "1" } else { "0" })))
    };
    let ((features, names), (test, truth)) = (rare(0, 15_000), rare(1, 50_000));
    let options = Options { kernel: "linear".parse().ok(), ..Options::default() };
    let trained = fit(&TrainingData::new(table(&features), labels(&names)), &options);
    let predicted = predict(&trained, &test).labels;
    let found = predicted.find("1").map_or(vec![false; truth.len()], |class| predicted.mask(class));
    let hits = found.iter().step_by(500).filter(|&&is_found| is_found).count() as f64;
    let f1 = 2.0 * hits / (100 + found.iter().filter(|&&is_found| is_found).count()) as f64;
    assert!(f1 > 0.6, "{f1}");
}

#[test]
fn empty_sparse_columns_change_nothing_and_are_not_stored() {
    let trained = |columns: usize| {
        let row = |i: u32| [(i % 2, 1.0), (2 + i, 1.0), (columns as u32 - 1, f64::from(i))];
        let rows =
            Table::from(Features::from(Sparse::from_rows(columns, (0..60).map(row)).unwrap()));
        let data = TrainingData::new(rows.clone(), labels(&["even", "odd"].repeat(30)));
        let classifier = fit(&data, &Options::default()).classifier;
        let predictions = classifier.predict(&rows, None, &Monitor::default()).unwrap();
        let saved = SavedModel::from(Model::Classifier(classifier.into()));
        (predictions, saved.to_bytes().unwrap().len())
    };
    let [narrow, wide] = [63, 1 << 26].map(trained);
    assert_alike(&narrow.0, &wide.0, 1e-9);
    assert!(wide.1 < 2 * narrow.1);
}

#[test]
fn the_scaled_copy_counts_towards_the_memory() {
    let web = WebSearch::generate(50, 1000, 0);
    let options = Options { memory: Some(Memory::mebibytes(1)), ..with(Method::Svm) };
    let outcome = train(&plain(&web), &options, &Monitor::default());
    assert!(matches!(outcome, Err(Error::TooLarge { what, .. }) if what.contains("scaled copy")));
}

#[test]
fn auto_keeps_to_one_learner_on_many_rows_and_says_that_it_approximates() {
    let features = normal(0, (5000, 3), |_, _| 0.0);
    let names = Labels::new((0..5000).map(|row| (row % 3).to_string())).unwrap();
    let report = fit(&TrainingData::new(table(&features), names), &Options::default()).report;
    assert!(report.search.unwrap().trials.iter().all(|trial| !trial.description.contains("SVM")));
    assert!(report.notes.iter().any(|note| matches!(note, Note::Approximated(_))));
}

#[test]
fn an_outlier_does_not_misplace_a_linear_models_threshold() {
    let rows = |seed| normal(seed, (300, 4), |i, _| (i % 2) as f64 * 1.5);
    let (mut features, names) = (rows(0), ["a", "b"].repeat(150));
    features.row_mut(41).fill(1e12);
    let options = Options { kernel: "linear".parse().ok(), ..Options::default() };
    let trained = fit(&TrainingData::new(table(&features), labels(&names)), &options);
    assert!(judge(&trained, &rows(1), &names).accuracy > 0.88);
}

#[test]
fn small_classes_that_lie_far_out_are_not_clipped_into_one() {
    let class = |row: usize| if row % 30 < 4 { row % 30 } else { 0 };
    let rows =
        |seed| normal(seed, (300, 4), |i, j| if j == 0 { 50.0 * class(i) as f64 } else { 0.0 });
    let names: Vec<_> = (0..300).map(|row| ["a", "b", "c", "d"][class(row)]).collect();
    let trained = fit(&TrainingData::new(table(&rows(0)), labels(&names)), &Options::default());
    assert!(judge(&trained, &rows(1), &names).accuracy > 0.99);
}

#[test]
fn copies_of_a_bag_do_not_flatter_the_search() {
    let (rows, jitter) = (normal(0, (96, 6), |_, _| 0.0), normal(1, (384, 6), |_, _| 0.0));
    let rows = Dense::from_fn(384, 6, |i, j| rows.row(i % 96)[j] + 0.01 * jitter.row(i)[j]);
    let names = Labels::new((0..384).map(|row| (row / 4 % 2).to_string())).unwrap();
    let bags = Some(Bags::new((0..384).map(|row| (row / 4).to_string())));
    let data = TrainingData { bags, ..TrainingData::new(table(&rows), names) };
    let search = fit(&data, &with(Method::Ridge)).report.search.unwrap();
    assert!(search.trials[search.chosen].score < 0.9);
}

#[test]
fn a_label_that_only_some_rows_of_a_bag_have_is_the_positive_one() {
    for searched in ["cat", "zebra"] {
        let mut data = haystacks(0, 60, ["none", searched]);
        let names = (0..480).map(|row| if row % 16 == 11 { searched } else { "none" });
        data.labels = Labels::new(names).unwrap();
        assert_eq!(fit(&data, &with(Method::Smil)).classifier.summary().classes, [searched]);
    }
}
