//! Every way of holding or reaching the same problem gives the same classifier.

use std::num::NonZeroUsize;

use tutelage_mil::{
    Features, Kernel, KernelSettings, Memory, Method, Model, Monitor, Settings, Trainer,
    TrainingSet,
};

use crate::{BLOCKS, METHODS, Search, assert_near, fit, linear, tight};

#[test]
fn a_linear_kernel_equals_the_same_kernel_held_whole_or_sparse() {
    let search = Search::new(1, 20, 30);
    let kernel = Some(Kernel::Poly { gamma: 1.0, degree: 1, coef0: 0.0 });
    let whole = KernelSettings { kernel, privileged_kernel: kernel, ..linear() };
    let sparse = |rows: &Features| rows.to_sparse().into_owned().into();
    let other = Search {
        frames: sparse(&search.frames),
        captions: sparse(&search.captions),
        ..Search::new(1, 20, 30)
    };
    for (method, blocks) in
        [Method::Svm, Method::Smil].into_iter().flat_map(|m| BLOCKS.map(|b| (m, b)))
    {
        let scores = |search: &Search, kernels| {
            fit(&search.data(blocks), kernels, &tight(method), &search.target).1
        };
        let factored = linear();
        assert_near(&scores(&search, &whole), &scores(&search, &factored), 1e-4);
        assert_near(&scores(&other, &factored), &scores(&search, &factored), 1e-4);
    }
}

#[test]
fn a_small_cache_equals_the_whole_matrix() {
    let search = Search::new(2, 250, 350);
    let small = KernelSettings { memory: Memory::mebibytes(2), ..KernelSettings::default() };
    for method in [Method::Svm, Method::Smil] {
        let (data, settings) =
            (search.data((true, true)), Settings { tolerance: 1e-5, ..tight(method) });
        let (cached, scores) = fit(&data, &small, &settings, &search.target);
        let (whole, expected) = fit(&data, &KernelSettings::default(), &settings, &search.target);
        assert_near(&[cached.objective], &[whole.objective], 1e-6);
        assert_near(&scores, &expected, 1e-3);
    }
}

#[test]
fn enough_landmarks_come_close_to_the_exact_kernel() {
    let search = Search::new(3, 150, 250);
    let (data, exact) = (search.data((true, true)), KernelSettings::default());
    let rough = KernelSettings { rank: NonZeroUsize::new(200), ..exact.clone() };
    let scores = |kernels| fit(&data, kernels, &tight(Method::Svm), &search.target).1;
    assert_near(&scores(&rough), &scores(&exact), 0.02);
}

#[test]
fn a_precomputed_kernel_equals_its_own_kernel() {
    let (search, rbf) = (Search::new(4, 20, 30), Kernel::Rbf { gamma: 0.3 });
    let values = |rows| rbf.matrix(rows, &search.frames).unwrap().into();
    let given = Search {
        frames: values(&search.frames),
        target: values(&search.target),
        ..Search::new(4, 20, 30)
    };
    let scores = |search: &Search, kernel| {
        let kernels = KernelSettings { kernel: Some(kernel), ..linear() };
        fit(&search.data((true, true)), &kernels, &tight(Method::Smil), &search.target).1
    };
    assert_near(&scores(&given, Kernel::Precomputed), &scores(&search, rbf), 1e-5);
}

#[test]
fn a_zero_weight_equals_a_deleted_row() {
    let search = Search::new(5, 20, 30);
    let weights: Vec<_> = (0..50).map(|row| f64::from(row % 7 != 2)).collect();
    let kept: Vec<_> = (0..50).filter(|&row| weights[row] > 0.0).collect();
    let fewer = Search {
        frames: search.frames.select(&kept),
        captions: search.captions.select(&kept),
        queries: search.queries.select(&kept),
        ..Search::new(5, 20, 30)
    };
    for method in METHODS {
        let scores = |data: TrainingSet| {
            fit(&data, &KernelSettings::default(), &Settings::new(method), &search.target).1
        };
        let weighted = search.data((true, true)).weights(&weights).unwrap();
        assert_eq!(scores(weighted), scores(fewer.data((true, true))));
    }
}

#[test]
fn a_weight_of_two_equals_a_repeated_row() {
    let search = Search::new(6, 20, 30);
    let weights: Vec<_> = (0..50).map(|row| 1.0 + f64::from(row % 3 == 0)).collect();
    let rows: Vec<_> = (0..50).chain((0..50).step_by(3)).collect();
    let more = Search {
        frames: search.frames.select(&rows),
        captions: search.captions.select(&rows),
        queries: search.queries.select(&rows),
        ..Search::new(6, 20, 30)
    };
    let scores = |data: TrainingSet| fit(&data, &linear(), &tight(Method::Svm), &search.target).1;
    let weighted = search.data((true, false)).weights(&weights).unwrap();
    assert_near(&scores(weighted), &scores(more.data((true, false))), 1e-5);
}

#[test]
fn a_warm_start_ends_where_a_cold_one_does() {
    let search = Search::new(7, 40, 60);
    let data = search.data((true, true));
    let trainer = Trainer::new(&data, &KernelSettings::default(), &Monitor::default()).unwrap();
    let (first, mut second) = (tight(Method::Svm), tight(Method::Svm));
    (second.costs.c, second.costs.slack_penalty) = (30.0, 0.01);
    let start = trainer.fit_class(1, &first, None, None).unwrap();
    let [warm, cold] =
        [Some(&start), None].map(|w| trainer.fit_class(1, &second, None, w).unwrap());
    assert_near(&[warm.objective, warm.bias], &[cold.objective, cold.bias], 1e-5);
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let search = Search::new(8, 150, 350);
    for method in METHODS {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let model = pool.install(|| Settings::new(method).fit(&search.data((true, true))));
            model.unwrap().scores(&search.target).unwrap()
        };
        assert_eq!(on(1), on(2));
    }
}

#[test]
fn a_reloaded_model_scores_identically() {
    let search = Search::new(9, 20, 30);
    let model = Settings::new(Method::Smil).fit(&search.data((true, true))).unwrap();
    let format = bincode::config::standard();
    let bytes = bincode::serde::encode_to_vec(&model, format).unwrap();
    let (reloaded, _): (Model, _) = bincode::serde::decode_from_slice(&bytes, format).unwrap();
    assert_eq!(reloaded.scores(&search.target).unwrap(), model.scores(&search.target).unwrap());
}

#[test]
fn a_kernel_on_demand_meets_the_tolerance_in_double_precision() {
    let search = Search::new(10, 300, 400);
    let data = search.data((false, false));
    let kernels = KernelSettings { memory: Memory::mebibytes(2), ..KernelSettings::default() };
    // Single precision suffices for the first, and not for the second.
    for tolerance in [1e-3, 1e-9] {
        let settings = Settings { tolerance, ..Settings::new(Method::Svm) };
        let (fit, scores) = fit(&data, &kernels, &settings, &search.frames);
        for ((coefficient, y), score) in fit.coefficients.iter().zip(&fit.labels).zip(scores) {
            let (alpha, slack) = (coefficient * y, 1.0 - y * score);
            assert!(alpha == settings.costs.c || slack <= tolerance / 2.0 + 1e-12);
            assert!(alpha == 0.0 || slack >= -tolerance / 2.0 - 1e-12);
        }
    }
}
