//! Awkward data that must work.

use tutelage_core::Bags;
use tutelage_linalg::Kernel;
use tutelage_pipeline::{KernelKind, Scale, Weights};

use super::*;

fn exact(method: Method) -> Options {
    Options { tol: Some(1e-7), ..with(method) }
}

#[test]
fn a_zero_weight_is_a_deleted_row() {
    let web = WebSearch::generate(24, 5, 0);
    let [kept, _] = halves(&web);
    let weights = (0..web.queries.len()).map(|row| f64::from(row % 2 == 0)).collect();
    let weighted = TrainingData { weights: Some(Weights::Rows(weights)), ..captioned(&web) };
    for method in METHODS {
        let [a, b] = [&weighted, &captioned(&kept)].map(|data| fit(data, &with(method)));
        assert_alike(&predict(&a, &web.features), &predict(&b, &web.features), 0.0);
    }
}

#[test]
fn units_offsets_and_constant_columns_change_nothing() {
    let web = WebSearch::generate(15, 3, 1);
    let recast = |rows: &Dense<f64>, constant| {
        let value = |row, j| {
            rows.row(row).get(j).map_or(constant, |x| (x + 50.0) * [1e-150, 3.0, 1e150][j])
        };
        Dense::from_fn(rows.rows(), 4, value)
    };
    let viewed = |features: &Dense<f64>, unit: f64| TrainingData {
        privileged: Some(Privileged::Features(web.privileged.map(|x| unit * x).into())),
        ..TrainingData::new(table(features), labels(&web.queries))
    };
    for method in [Method::Svm, Method::Smil, Method::MiSvm, Method::Ridge, Method::Teacher] {
        // Left open, the search would also try the columns in their own units.
        let options = Options { scale: Some(Scale::Bounded), ..exact(method) };
        let usual = fit(&viewed(&web.features, 1.0), &options);
        let odd = fit(&viewed(&recast(&web.features, 0.1), 1e6), &options);
        assert_alike(
            &predict(&usual, &web.target),
            &predict(&odd, &recast(&web.target, 9.0)),
            1e-3,
        );
    }
}

#[test]
fn sparse_and_dense_storage_agree() {
    let web = WebSearch::generate(15, 6, 2);
    for (cut, kernel) in
        [(0.2, KernelKind::Poly), (1.5, KernelKind::Poly), (1.5, KernelKind::Linear)]
    {
        let rows = web.features.map(|x| if x.abs() < cut { 0.0 } else { x });
        let sparse = Features::from(table(&rows).values.to_sparse().into_owned());
        let options = Options { kernel: Some(kernel), ..exact(Method::Ridge) };
        let [a, b] = [table(&rows), sparse.into()]
            .map(|x| fit(&TrainingData::new(x, labels(&web.queries)), &options));
        assert_alike(&predict(&a, &rows), &predict(&b, &rows), 1e-6);
    }
}

#[test]
fn a_precomputed_kernel_survives_folds_and_deleted_rows() {
    let web = WebSearch::generate(15, 4, 3);
    let against_training = |rows| {
        Kernel::Rbf { gamma: 0.2 }
            .matrix(&table(rows).values, &table(&web.features).values)
            .unwrap()
    };
    let weights = Some(Weights::Rows((0..60).map(|row| f64::from(row % 7)).collect()));
    let direct = TrainingData { weights, ..captioned(&web) };
    let given =
        TrainingData { features: table(&against_training(&web.features)), ..direct.clone() };
    for method in METHODS {
        let rbf = Options { gamma: Some(0.2), scale: "none".parse().ok(), ..exact(method) };
        let precomputed = Options { kernel: Some(KernelKind::Precomputed), ..exact(method) };
        let expected = predict(&fit(&direct, &rbf), &web.target);
        assert_alike(
            &predict(&fit(&given, &precomputed), &against_training(&web.target)),
            &expected,
            1e-2,
        );
    }
}

#[test]
fn classes_of_one_or_two_rows_and_identical_rows_train() {
    let cases: [&[&str]; 4] = [
        &["a", "b"],
        &["a", "a", "b"],
        &["a", "b", "c"],
        &["a", "a", "a", "a", "a", "b", "b", "c"],
    ];
    for (names, step) in cases.into_iter().flat_map(|names| [(names, 1.0), (names, 0.0)]) {
        let rows = Dense::from_fn(names.len(), 2, |row, _| step * row as f64);
        let mut data = TrainingData::new(table(&rows), labels(names));
        data.privileged = Some(Privileged::Features(rows.clone().into()));
        data.target = Some(table(&rows));
        for method in METHODS {
            let trained = fit(&data, &Options { audit: true, ..with(method) });
            let chances = trained.classifier.probabilities(&predict(&trained, &rows)).unwrap();
            assert!(chances.values.values().iter().all(|chance| (0.0..=1.0).contains(chance)));
            assert!(has_note(&trained, "one or two rows"));
        }
    }
}

#[test]
fn training_ends_on_unscaled_features_huge_costs_and_polynomials() {
    let web = WebSearch::generate(12, 3, 4);
    let rows = Dense::from_fn(48, 3, |row, j| web.features.row(row)[j] * [1e-3, 1.0, 1e3][j]);
    let data = TrainingData { features: table(&rows), ..captioned(&web) };
    for (kernel, scale, c) in [
        (KernelKind::Linear, Scale::None, None),
        (KernelKind::Linear, Scale::None, Some(1.0)),
        (KernelKind::Poly, Scale::None, None),
        (KernelKind::Poly, Scale::Standard, Some(1e4)),
        (KernelKind::Rbf, Scale::Standard, Some(1e8)),
    ] {
        for method in METHODS {
            let options = Options { kernel: Some(kernel), scale: Some(scale), c, ..with(method) };
            let scores = predict(&fit(&data, &options), &rows).scores;
            assert!(scores.values().iter().all(|score| score.is_finite()));
        }
    }
}

#[test]
fn twins_with_opposite_labels_leave_the_other_rows_learnable() {
    let places = [-3.0, -2.5, -2.0, -1.5, 0.0, 0.0].into_iter().flat_map(|x: f64| [x, -x]);
    let places: Vec<_> = places.collect();
    let rows = Dense::from_fn(places.len(), 4, |row, _| places[row]);
    let names = ["left", "right"].repeat(places.len() / 2);
    let mut data = TrainingData::new(table(&rows), labels(&names));
    data.privileged = Some(Privileged::Features(rows.map(f64::abs).into()));
    data.bags = Some(Bags::new((0..places.len()).map(|row| row.to_string())));
    for method in METHODS {
        let trained = fit(&data, &Options { kernel: Some(KernelKind::Linear), ..with(method) });
        assert_eq!(judge(&trained, &rows.slice(0..4), &names[..4]).accuracy, 1.0, "{method}");
    }
}

#[test]
fn the_defaults_suit_few_rows_and_many() {
    let [web, test] = halves(&WebSearch::generate(400, 6, 5));
    let scores = |step| {
        let rows: Vec<_> = (0..web.truth.len()).step_by(step).collect();
        let data =
            TrainingData::new(table(&web.features.select(&rows)), labels(&web.truth).select(&rows));
        [Method::Svm, Method::Smil, Method::Ridge, Method::Auto]
            .map(|method| precision(&fit(&data, &with(method)), &test))
    };
    for [svm, smil, ridge, tuned] in [10, 1].map(scores) {
        assert!(svm.min(smil).min(ridge) > tuned - 0.1, "{svm} {smil} {ridge} against {tuned}");
    }
}
