//! The MMD, and the weights that lower it.

use tutelage_mil::{
    Dense, Features, Kernel, KernelSettings, Memory, Method, Monitor, kernel_mean_matching, mmd,
};

use crate::{Search, assert_near, fit, linear, tight};

/// The RBF kernel's MMD, summed pair by pair.
fn by_pairs(gamma: f64, source: &Features, weights: &[f64], target: &Features) -> f64 {
    let (source, target) = (source.to_dense(), target.to_dense());
    let own = (0..source.rows()).map(|i| (source.row(i), weights[i] / source.rows() as f64));
    let far = (0..target.rows()).map(|i| (target.row(i), -1.0 / target.rows() as f64));
    let points: Vec<_> = own.chain(far).collect();
    let term = |(x, a): (&[f64], f64), (z, b): (&[f64], f64)| {
        a * b * (-gamma * x.iter().zip(z).map(|(x, z)| (x - z).powi(2)).sum::<f64>()).exp()
    };
    points.iter().flat_map(|&p| points.iter().map(move |&q| term(p, q))).sum::<f64>().sqrt()
}

#[test]
fn the_mmd_equals_its_sum_over_pairs() {
    let Search { frames, target, .. } = Search::new(1, 100, 200);
    let found = mmd(Kernel::Rbf { gamma: 0.4 }, &frames, &target, &Monitor::default()).unwrap();
    assert_near(&[found], &[by_pairs(0.4, &frames, &[1.0; 300], &target)], 1e-10);
}

#[test]
fn matching_finds_a_target_that_is_part_of_the_source() {
    let (source, kernel) = (Search::new(2, 20, 20).frames, Kernel::Rbf { gamma: 2.0 });
    let (target, monitor) = (source.slice(0..10), Monitor::default());
    let weights = |most| {
        kernel_mean_matching(kernel, &source, &target, most, Memory::default(), &monitor).unwrap()
    };
    assert_near(&weights(10.0), &[&[4.0; 10][..], &[0.0; 30]].concat(), 1e-3);

    let capped = weights(2.0);
    assert!(capped.iter().all(|weight| (0.0..=2.0).contains(weight)));
    assert_near(&[capped.iter().sum()], &[40.0], 1e-8);
    assert!(by_pairs(2.0, &source, &capped, &target) < by_pairs(2.0, &source, &[1.0; 40], &target));
}

#[test]
fn a_heavy_mmd_term_moves_the_weighted_mean_onto_the_targets() {
    let (search, mut settings) = (Search::new(3, 40, 60), tight(Method::Svm));
    settings.costs.mmd_weight = Some(1e7);
    let (fit, _) = fit(&search.data((false, true)), &linear(), &settings, &search.target);
    let means = |rows: &Dense<f64>, weights: &[f64]| -> Vec<f64> {
        let sum = |j| rows.column(j).iter().zip(weights).map(|(x, w)| x * w).sum::<f64>();
        (0..4).map(|j| sum(j) / rows.rows() as f64).collect()
    };
    let moved = means(&search.frames.to_dense(), &fit.domain_weights.unwrap());
    assert_near(&moved, &means(&search.target.to_dense(), &[1.0; 15]), 1e-3);
}

#[test]
fn a_fit_reports_the_mmd_before_and_after_its_weights() {
    let search = Search::new(4, 40, 60);
    let kernels = KernelSettings { kernel: Some(Kernel::Rbf { gamma: 0.4 }), ..linear() };
    let (fit, _) = fit(&search.data((true, true)), &kernels, &tight(Method::Svm), &search.target);
    let weights = [vec![1.0; 100], fit.domain_weights.unwrap()];
    let expected = weights.map(|weights| by_pairs(0.4, &search.frames, &weights, &search.target));
    assert_near(&fit.mmd.unwrap(), &expected, 1e-7);
}
