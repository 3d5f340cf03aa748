//! Bad data and settings, which must be refused with their cause.

use tutelage_pipeline::{KernelKind, Validation, Weights};

use super::*;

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
fn nan_and_infinity_are_refused_in_every_input() {
    let web = WebSearch::generate(10, 3, 0);
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut rows = web.features.clone();
        rows.row_mut(6)[1] = bad;
        let validation =
            Validation { features: table(&rows), labels: labels(&web.truth), bags: None };
        for data in [
            TrainingData { features: table(&rows), ..plain(&web) },
            TrainingData { target: Some(table(&rows)), ..plain(&web) },
            TrainingData { validation: Some(validation), ..plain(&web) },
            TrainingData {
                weights: Some(Weights::Rows(rows.column(1).iter().map(|x| x.abs()).collect())),
                ..plain(&web)
            },
            TrainingData {
                privileged: Some(Privileged::Features(rows.clone().into())),
                ..plain(&web)
            },
        ] {
            let message = refusal(&data, &Options::default());
            assert!(message.contains("row 7"), "{message}");
        }
        let classifier = fit(&plain(&web), &with(Method::Ridge)).classifier;
        assert!(classifier.predict(&table(&rows), None, &Monitor::default()).is_err());
    }
}

#[test]
fn a_precomputed_kernel_must_be_symmetric_and_semidefinite() {
    let names = ["a", "b"].repeat(10);
    // A single pair is at fault, which a fold may well leave out.
    for (above, below, cause) in [(0.5, 0.0, "symmetric"), (3.0, 3.0, "semidefinite")] {
        let mut kernel = Dense::from_fn(20, 20, |i, j| f64::from(i == j));
        (kernel.row_mut(2)[5], kernel.row_mut(5)[2]) = (above, below);
        let data = TrainingData::new(table(&kernel), labels(&names));
        for method in METHODS {
            let options = Options { kernel: Some(KernelKind::Precomputed), ..with(method) };
            let message = refusal(&data, &options);
            assert!(message.contains(cause), "{method}: {message}");
        }
    }
}
