//! Kernels, in every form that holds them, against their definitions pair by pair.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_core::{Dense, Features, Memory, Monitor};
use tutelage_linalg::{Expansion, Gram, GramSettings, Groups, Kernel, Samples};

const KERNELS: [Kernel; 4] = [
    Kernel::Linear,
    Kernel::Rbf { gamma: 0.2 },
    Kernel::Poly { gamma: 0.3, degree: 3, coef0: 0.5 },
    Kernel::Chi2 { gamma: 0.4 },
];

/// Values from 0 to 1 that `f32` holds exactly, a `filled` share of them not zero.
fn random(seed: u64, rows: usize, columns: usize, filled: f64) -> Dense<'static, f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Dense::from_fn(rows, columns, |_, _| {
        f64::from(random.random_bool(filled)) * f64::from(random.random::<f32>())
    })
}

fn definition(kernel: Kernel, x: &[f64], z: &[f64]) -> f64 {
    let sum = |term: fn(f64, f64) -> f64| x.iter().zip(z).map(|(&x, &z)| term(x, z)).sum::<f64>();
    match kernel {
        Kernel::Linear | Kernel::Precomputed => sum(|x, z| x * z),
        Kernel::Rbf { gamma } => (-gamma * sum(|x, z| (x - z).powi(2))).exp(),
        Kernel::Poly { gamma, degree, coef0 } => {
            (gamma * sum(|x, z| x * z) + coef0).powi(degree as i32)
        }
        Kernel::Chi2 { gamma } => {
            (-gamma * sum(|x, z| if x == z { 0.0 } else { (x - z).powi(2) / (x + z) })).exp()
        }
    }
}

fn by_pairs(kernel: Kernel, left: &Dense<f64>, right: &Dense<f64>) -> Dense<'static, f64> {
    Dense::from_fn(left.rows(), right.rows(), |i, j| definition(kernel, left.row(i), right.row(j)))
}

#[track_caller]
fn assert_near(found: &Dense<f64>, expected: &Dense<f64>) {
    assert_eq!((found.rows(), found.columns()), (expected.rows(), expected.columns()));
    for (found, expected) in found.values().iter().zip(expected.values()) {
        assert!((found - expected).abs() <= 1e-11 * (1.0 + expected.abs()), "{found} ≠ {expected}");
    }
}

fn storages(rows: &Dense<'static, f64>) -> [Features<'static>; 3] {
    let double = Features::from(rows.clone());
    [double.to_sparse().into_owned().into(), rows.map(|value| value as f32).into(), double]
}

#[test]
fn matrices_equal_the_definitions_in_every_storage() {
    for (columns, filled) in [(1, 1.0), (13, 0.8), (90, 0.03)] {
        let (left, right) = (random(1, 270, columns, filled), random(2, 300, columns, filled));
        for kernel in KERNELS {
            let expected = by_pairs(kernel, &left, &right);
            for (left, right) in
                storages(&left).iter().flat_map(|l| storages(&right).map(|r| (l, r)))
            {
                assert_near(&kernel.matrix(left, &right).unwrap(), &expected);
            }
        }
    }
}

#[test]
fn a_large_common_offset_leaves_distances_accurate() {
    let (kernel, near) = (Kernel::Rbf { gamma: 0.5 }, random(3, 40, 100, 0.02));
    // With one column moved the rows are still sparse, and with all of them they are not.
    for moved in [1, 100] {
        let far = Dense::from_fn(40, 100, |i, j| near.row(i)[j] + 1e8 * f64::from(j < moved));
        let rows = Features::from(far.clone());
        assert_near(&kernel.matrix(&rows, &rows).unwrap(), &by_pairs(kernel, &far, &far));
    }
}

#[test]
fn the_default_gamma_is_one_over_the_mean_squared_distance() {
    let rows = random(4, 50, 7, 0.5);
    let distances = by_pairs(Kernel::Rbf { gamma: 1.0 }, &rows, &rows).map(|value| -value.ln());
    let mean = distances.values().iter().sum::<f64>() / 2500.0;
    for rows in storages(&rows) {
        let Kernel::Rbf { gamma } = Kernel::rbf_for(&rows) else { panic!("not an RBF kernel") };
        assert!((gamma * mean - 1.0).abs() < 1e-12);
    }
}

#[test]
fn samples_read_the_same_matrix_from_a_factor_a_whole_or_a_tiny_cache() {
    let (rows, monitor) = (random(5, 300, 9, 0.9), Monitor::default());
    let (features, everyone) = (Features::from(rows.clone()), (0..300).collect::<Vec<_>>());
    let bags =
        Groups::new(everyone[..100].chunks(7).chain(everyone[100..].chunks(1)).map(<[_]>::to_vec));
    for (kernel, groups) in
        KERNELS.iter().flat_map(|&k| [(k, Groups::singles(0..300)), (k, bags.clone())])
    {
        let (plain, count) = (by_pairs(kernel, &rows, &rows), groups.count());
        let halfway: Vec<_> = (0..300).map(|row| groups.means(plain.row(row))).collect();
        let entry = |i, j: usize| {
            groups.rows(i).iter().map(|&row| halfway[row][j]).sum::<f64>()
                / groups.rows(i).len() as f64
        };
        for memory in [Memory::default(), Memory(50_000)] {
            let settings = GramSettings { memory, ..GramSettings::default() };
            let gram = Gram::new(kernel, &features, None, &settings, &monitor).unwrap();
            let mut samples = Samples::new(&gram, &groups, memory).unwrap();
            for (stride, products) in [(3, 1), (4, 6), (1, 2)] {
                let chosen: Vec<_> = (0..count).step_by(stride).collect();
                let block =
                    Dense::from_fn(chosen.len(), chosen.len(), |i, j| entry(chosen[i], chosen[j]));
                assert_near(&samples.submatrix(&chosen), &block);

                let (weights, mut out) =
                    (random(6, products, chosen.len(), 0.9), Dense::zeros(products, count));
                samples.add_product(&chosen, &weights, &mut out);
                let sum =
                    |p, j| chosen.iter().zip(weights.row(p)).map(|(&i, w)| w * entry(i, j)).sum();
                assert_near(&out, &Dense::from_fn(products, count, sum));
            }
        }
    }
}

#[test]
fn an_expansion_equals_its_sum_whatever_rows_are_scored_together() {
    let (points, rows, monitor) =
        (random(7, 300, 20, 0.9), random(8, 700, 20, 0.9), Monitor::default());
    let (features, coefficients) = (Features::from(points.clone()), random(9, 2, 300, 0.7));
    for kernel in KERNELS {
        let gram = Gram::new(kernel, &features, None, &GramSettings::default(), &monitor).unwrap();
        let expansion = gram.expansion(&coefficients, vec![0.5, 0.5]).unwrap();
        let expected = by_pairs(Kernel::Linear, &by_pairs(kernel, &rows, &points), &coefficients);
        let others =
            [2, 1].map(|n| gram.expansion(&random(12, n, 300, 1.0), vec![-1.0; n]).unwrap());
        let (all, some) = ([&expansion, &others[0], &others[1]], rows.slice(0..9).into());
        for (one, found) in all.iter().zip(Expansion::evaluate_each(&all, &some, &monitor).unwrap())
        {
            assert_near(&found, &one.evaluate(&some, &monitor).unwrap());
        }
        for count in [1, 3, 700] {
            let found = expansion.evaluate(&rows.slice(0..count).into(), &monitor).unwrap();
            assert_near(&found, &expected.slice(0..count).map(|sum| sum + 0.5));
        }
    }
}

#[test]
fn a_matrix_that_is_no_kernel_is_refused() {
    let faults = [
        (Dense::from_fn(2, 3, |_, _| 1.0), "square"),
        (Dense::from_fn(3, 3, |i, j| f64::from(i >= j)), "symmetric"),
        (Dense::from_fn(3, 3, |i, j| if i == j { 1.0 } else { -0.9 }), "semidefinite"),
    ];
    for (matrix, word) in faults {
        let (rows, settings) = (Features::from(matrix), GramSettings::default());
        let error = Gram::new(Kernel::Precomputed, &rows, None, &settings, &Monitor::default());
        let message = error.unwrap_err().to_string();
        assert!(message.contains(word), "{message}");
    }
}

#[test]
fn single_precision_stays_within_its_noise_even_with_an_offset() {
    let rows = random(10, 600, 40, 0.9);
    let (features, memory) = (Features::from(rows.map(|value| value + 1e4)), Memory(1 << 20));
    let settings = GramSettings { memory, ..GramSettings::default() };
    let gram = Gram::new(KERNELS[1], &features, None, &settings, &Monitor::default()).unwrap();
    let mut samples = Samples::within(&gram, &Groups::singles(0..600), memory, 1e-4).unwrap();
    let signs = random(11, 1, 600, 0.5).map(|value| if value > 0.0 { 1.0 } else { -1.0 });
    let expected = by_pairs(Kernel::Linear, &signs, &by_pairs(KERNELS[1], &rows, &rows));

    let (everyone, mut found) = (Vec::from_iter(0..600), [(); 3].map(|()| Dense::zeros(1, 600)));
    samples.add_product(&everyone, &signs, &mut found[0]);
    let errors = found[0].values().iter().zip(expected.values()).map(|(a, b)| (a - b).abs());
    assert!((1e-12..samples.noise()).contains(&errors.fold(0.0, f64::max)));

    samples.add_exact_product(&everyone, &signs, &everyone, &mut found[1]);
    samples.sharpen();
    samples.add_product(&everyone, &signs, &mut found[2]);
    assert_near(&found[1], &expected);
    assert_near(&found[2], &expected);
}
