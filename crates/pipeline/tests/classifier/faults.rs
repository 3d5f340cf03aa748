//! Awkward data that must work, and bad data that must be refused.

use tutelage_core::{Error, Memory};
use tutelage_linalg::Kernel;
use tutelage_pipeline::{KernelKind, Weights};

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
        let usual = fit(&viewed(&web.features, 1.0), &exact(method));
        let odd = fit(&viewed(&recast(&web.features, 0.1), 1e6), &exact(method));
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
fn the_thread_count_changes_no_bit() {
    let web = WebSearch::generate(80, 110, 4);
    let data = TrainingData { target: Some(table(&web.target)), ..captioned(&web) };
    for method in [Method::Auto, Method::MiSvm] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| fit(&data, &with(method)).classifier)
        });
        assert!(one == three, "{method}");
    }
}

#[test]
fn short_of_memory_the_teacher_stays_exact_and_ridge_says_that_it_is_not() {
    let [web, test] = halves(&WebSearch::generate(250, 6, 5));
    let tight = |method| {
        fit(&captioned(&web), &Options { memory: Some(Memory::mebibytes(2)), ..with(method) })
    };
    let (teacher, ridge) = (tight(Method::Teacher), tight(Method::Ridge));
    assert!(
        teacher.report.low_rank.is_none()
            && ridge.report.low_rank.is_some()
            && has_note(&ridge, "approximated")
    );
    let accuracy = |trained: &Trained| judge(trained, &test.features, &test.truth).accuracy;
    assert!(accuracy(&teacher) > accuracy(&fit(&captioned(&web), &with(Method::Teacher))) - 0.04);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let web = WebSearch::generate(10, 3, 6);
    let data = |change: fn(&mut TrainingData)| {
        let mut data = plain(&web);
        change(&mut data);
        refusal(&data, &Options::default())
    };
    let options = |change: fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        refusal(&plain(&web), &options)
    };
    for (message, cause) in [
        (data(|d| d.labels = labels(&["x"; 40])), "\"x\""),
        (data(|d| d.labels = labels(&["x", "y"])), "found 2, expected 40"),
        (
            data(|d| d.features = table(&Dense::from_fn(40, 1, |row, _| 1.0 / (row as f64 - 6.0)))),
            "row 7",
        ),
        (data(|d| d.target = Some(table(&Dense::zeros(5, 2)))), "found 2, expected 3"),
        (data(|d| d.target = Some(table(&Dense::zeros(0, 3)))), "no rows"),
        (data(|d| d.weights = Some(Weights::Rows(vec![0.0; 40]))), "zero"),
        (data(|d| d.weights = Some(Weights::Rows(vec![-1.0; 40]))), "-1"),
        (data(|d| d.privileged = Some(Privileged::Text(vec![]))), "captions"),
        (options(|o| o.c = Some(f64::NAN)), "NaN"),
        (options(|o| o.positive_ratio = Some(1.5)), "1.5"),
        (options(|o| o.positive = Some("funeral".into())), "wedding"),
        (options(|o| o.kernel = Some(KernelKind::Precomputed)), "square"),
        (options(|o| o.kernel = Some(KernelKind::Chi2)), "negative"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_search_can_be_cancelled() {
    let monitor = Monitor::default();
    monitor.cancel();
    let outcome = train(&plain(&WebSearch::generate(10, 3, 7)), &Options::default(), &monitor);
    assert!(matches!(outcome, Err(Error::Cancelled)));
}
