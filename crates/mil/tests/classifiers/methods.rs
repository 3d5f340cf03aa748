//! What each method does with bags, and with data that leave little to learn.

use tutelage_mil::{
    Bags, Dense, Features, Kernel, KernelSettings, Labels, Method, Quota, Settings, TrainingSet,
};

use crate::{BLOCKS, METHODS, Search, assert_near, fit, linear};

#[test]
fn a_quota_rounds_up_but_not_for_rounding_errors() {
    let quotas = [(0.6, 5), (0.6, 4), (0.55, 100), (0.01, 3), (1.0, 7)];
    assert_eq!(quotas.map(|(share, size)| Quota::Share(share).of(size)), [3, 3, 55, 1, 7]);
}

#[test]
fn mi_svm_relabels_the_wrong_hits_and_keeps_each_quota() {
    let search = Search::new(1, 200, 300);
    let (fit, _) =
        fit(&search.data((false, false)), &linear(), &Settings::new(Method::MiSvm), &search.target);
    let (hits, others) = fit.labels.split_at(200);
    assert!(hits.chunks(5).all(|bag| bag.iter().filter(|&&y| y > 0.0).count() >= 3));
    assert!(others.iter().all(|&y| y < 0.0));
    let right = hits.iter().enumerate().filter(|&(row, &y)| (y < 0.0) == (row % 4 == 3)).count();
    assert!(right > 165, "{right} of 200 are right, as 150 were to begin with");
}

/// Bags of up to 39 rows, each positive one with a single row from a cluster of its own.
#[test]
fn one_witness_a_bag_is_enough_to_tell_the_bags_apart() {
    let noise = Search::new(2, 0, 800).frames;
    let bag_of = |row: usize| (row / 2).isqrt() + 20 * (row % 2);
    let bags = Bags::new((0..800).map(|row| bag_of(row).to_string()));
    let labels = Labels::new((0..800).map(|row| (row % 2).to_string())).unwrap();
    let is_witness = |row: usize| row % 2 == 1 && (row == 1 || bag_of(row) != bag_of(row - 2));
    let rows =
        Dense::from_fn(800, 4, |i, j| noise.to_dense().row(i)[j] + 6.0 * f64::from(is_witness(i)));
    let rows = Features::from(rows);
    let data = TrainingSet::new(&rows, &labels).unwrap().bags(&bags).unwrap();
    for method in [Method::Smil, Method::MiSvm, Method::MilCpb] {
        let scores = Settings::new(method).fit(&data).unwrap().bag_scores(&rows, &bags).unwrap();
        let verdicts = bags.members().iter().zip(scores.values());
        let right = verdicts.filter(|(bag, score)| (**score > 0.0) == (bag[0] % 2 == 1)).count();
        assert!(right >= 36, "{method}: {right} of 40");
    }
}

#[test]
fn rows_with_nothing_to_learn_still_give_a_model() {
    let base = Search::new(3, 30, 30);
    let twice: Vec<_> = (0..30).chain(0..30).collect();
    let contradictory = Search { frames: base.frames.select(&twice), ..Search::new(3, 30, 30) };
    let constant = Search { frames: Dense::from_fn(60, 4, |_, _| 7.0).into(), ..base };
    for search in [contradictory, constant, Search::new(3, 1, 1)] {
        for (method, blocks) in METHODS.into_iter().flat_map(|m| BLOCKS.map(|b| (m, b))) {
            for kernels in [linear(), KernelSettings::default()] {
                let (fit, scores) =
                    fit(&search.data(blocks), &kernels, &Settings::paper(method), &search.target);
                assert!(fit.objective.is_finite());
                assert!(scores.iter().all(|score| score.is_finite()));
            }
        }
    }
}

#[test]
fn unscaled_features_huge_costs_and_polynomials_converge() {
    let base = Search::new(4, 200, 300);
    let rows = base.frames.to_dense();
    let wild = Dense::from_fn(500, 4, |i, j| (rows.row(i)[j] + 3.0) * 10_f64.powi(j as i32));
    let unscaled = Search { frames: wild.into(), ..Search::new(4, 200, 300) };
    let poly = Kernel::Poly { gamma: 1.0, degree: 4, coef0: 1.0 };
    let trials = [
        (&unscaled, Kernel::Linear, 1.0),
        (&base, Kernel::Linear, 1e6),
        (&base, poly, 1e3),
        (&base, Kernel::Rbf { gamma: 0.1 }, 1e7),
    ];
    for (search, kernel, c) in trials {
        for has_view in [false, true] {
            let mut settings = Settings::new(Method::Svm);
            (settings.costs.c, settings.costs.c_privileged) = (c, c);
            let kernels = KernelSettings { kernel: Some(kernel), ..linear() };
            let (_, scores) =
                fit(&search.data((has_view, false)), &kernels, &settings, &search.frames);
            let right = (0..500).filter(|&row| (scores[row] > 0.0) == (row < 200)).count();
            assert!(right > 350, "{kernel:?}, c = {c}, view {has_view}: {right} of 500");
        }
    }
}

#[test]
fn bad_input_is_named() {
    let search = Search::new(5, 5, 5);
    let data = || search.data((false, false));
    let holed = Dense::from_fn(10, 4, |i, j| if (i, j) == (6, 1) { f64::NAN } else { 0.0 }).into();
    let only_hits = [[1.0; 5], [0.0; 5]].concat();
    let mut free = Settings::new(Method::Svm);
    free.costs.c = f64::NAN;
    let faults = [
        (TrainingSet::new(&holed, &search.queries).err(), "row 7"),
        (TrainingSet::new(&search.target, &search.queries).err(), "labels"),
        (data().privileged(&holed).err(), "privileged view"),
        (data().target(&search.captions).err(), "columns of the target"),
        (data().weights(&[-1.0; 10]).err(), "row 1"),
        (Settings::new(Method::Svm).fit(&data().weights(&only_hits).unwrap()).err(), "every row"),
        (free.fit(&data()).err(), "NaN"),
    ];
    for (error, words) in faults {
        let message = error.unwrap().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn identical_rows_give_a_constant_classifier() {
    for (hits, others) in [(1, 1), (2, 6), (5, 3), (200, 300)] {
        let same = |columns| Dense::<f64>::zeros(hits + others, columns).into();
        let search = Search { frames: same(4), captions: same(3), ..Search::new(0, hits, others) };
        for (method, blocks) in METHODS.into_iter().flat_map(|m| BLOCKS.map(|b| (m, b))) {
            let (data, kernels) = (search.data(blocks), KernelSettings::default());
            let (_, scores) = fit(&data, &kernels, &Settings::new(method), &search.target);
            assert_near(&scores, &vec![scores[0]; scores.len()], 1e-3);
        }
    }
}

#[test]
fn a_slack_function_that_cannot_cover_every_row_leaves_a_useful_classifier() {
    let search = Search::new(11, 3000, 3000);
    let data = search.data((true, false));
    let (_, scores) = fit(&data, &linear(), &Settings::new(Method::Svm), &search.frames);
    let is_right = |&row: &usize| (scores[row] > 0.0) == (row < 3000 && row % 4 != 3);
    let right = (0..6000).filter(is_right).count();
    assert!(right > 5000, "{right}");
}
