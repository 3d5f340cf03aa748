//! The vectorised loops and blocked products against plain scalar ones.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tutelage_core::Dense;
use tutelage_linalg::{Cholesky, axpy, dot, exp_in_place, product, self_product, view};

fn scalar_dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn dot_and_axpy_equal_scalar_loops(pairs in prop::collection::vec((-1.0..1.0_f32, -1.0..1.0_f64), 0..150)) {
        let (single, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let a: Vec<_> = single.iter().map(|&a| f64::from(a)).collect();
        prop_assert!((dot(&a, &b) - scalar_dot(&a, &b)).abs() < 1e-13);
        prop_assert_eq!(dot(&single, &b), dot(&a, &b));

        let mut sum = b.clone();
        axpy(&mut sum, 0.3, &single);
        prop_assert_eq!(sum, a.iter().zip(b).map(|(a, b)| a.mul_add(0.3, b)).collect::<Vec<_>>());
    }

    #[test]
    fn exp_equals_the_standard_librarys(powers in prop::collection::vec(-700.0..700.0_f64, 0..70)) {
        let mut double = powers.clone();
        let mut single: Vec<_> = powers.iter().map(|power| (power / 9.0) as f32).collect();
        exp_in_place(&mut double);
        exp_in_place(&mut single);
        for ((power, double), single) in powers.iter().zip(double).zip(single) {
            prop_assert!((double / power.exp() - 1.0).abs() <= 2.0 * f64::EPSILON);
            prop_assert!((single / ((power / 9.0) as f32).exp() - 1.0).abs() <= 2.0 * f32::EPSILON);
        }
    }
}

#[test]
fn exp_is_exact_at_zero_and_underflows_to_zero() {
    let mut values = [0.0, -800.0, f64::NEG_INFINITY];
    exp_in_place(&mut values);
    assert_eq!(values, [1.0, 0.0, 0.0]);
}

#[test]
fn products_and_the_cholesky_solve_hold_across_block_sizes() {
    for size in [1, 17, 130, 420] {
        let rows = Dense::from_fn(size, 60, |i, j| ((i * i + 7 * j * i + j) as f64).sin());
        let (half, whole) =
            (self_product(view(&rows)), product(view(&rows), view(&rows).transpose()));
        for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
            let expected = scalar_dot(rows.row(i), rows.row(j));
            assert!(
                (half.row(i)[j] - expected).abs().max((whole.row(i)[j] - expected).abs()) < 1e-12
            );
        }

        let matrix = Dense::from_fn(size, size, |i, j| half.row(i)[j] + f64::from(i == j));
        let mut solved = rows.column(0);
        Cholesky::new(matrix.clone()).unwrap().solve(&mut solved);
        assert!(
            (0..size).all(|i| (scalar_dot(matrix.row(i), &solved) - rows.row(i)[0]).abs() < 1e-10)
        );
        assert!(Cholesky::new(matrix.map(|value| -value)).is_none());
    }
}
