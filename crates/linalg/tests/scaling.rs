//! Scaling columns that hold sentinels, heavy tails or mere rounding.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_linalg::{Dense, Features, Moments, Scale, Scaling, Step};

/// Columns in very different units, of which the last two are mostly zero.
fn table(rows: usize) -> Dense<'static, f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    Dense::from_fn(rows, 6, |_, column| {
        let share = [1.0, 1.0, 1.0, 1.0, 0.2, 0.03][column];
        let value = random.random_range(1.0..3.0) * 10_f64.powi(column as i32 - 3);
        if random.random_bool(share) { value } else { 0.0 }
    })
}

fn scaled(scale: Scale, fitted: &Features, rows: &Features) -> Vec<f64> {
    Scaling::fit(scale, fitted, |_| 1.0, true).apply(rows).unwrap().to_dense().into_values()
}

#[test]
fn sentinels_leave_the_other_values_as_they_were() {
    let clean = table(2000);
    let whole_row: fn(usize, usize) -> bool = |row, _| row == 737;
    let some_cells = |row: usize, column: usize| (row + 31 * column).is_multiple_of(400);
    for (is_hit, sentinel) in [(whole_row, 1e12), (some_cells, -9999.0)] {
        let value = |i, j| if is_hit(i, j) { sentinel } else { clean.row(i)[j] };
        let dirty = Features::from(Dense::from_fn(2000, 6, value));
        let clean = Features::from(clean.clone());
        for dirty in [dirty.to_sparse().into_owned().into(), dirty] {
            for scale in [Scale::Bounded, Scale::Standard] {
                let [found, expected] = [&dirty, &clean].map(|rows| scaled(scale, rows, &clean));
                let is_near = |(a, b): (&f64, &f64)| (a - b).abs() < 0.02 * (1.0 + b.abs());
                assert!(found.iter().zip(&expected).all(is_near), "{scale}, {sentinel}");
                assert!(scaled(scale, &dirty, &dirty).iter().all(|value| value.abs() < 10.0));
            }
        }
    }
}

#[test]
fn sentinels_are_found_in_an_eighth_of_the_cells_and_among_few_rows() {
    for rows in [16, 2000] {
        let clean = table(rows);
        let value =
            |i: usize, j: usize| if (i + j).is_multiple_of(8) { -9999.0 } else { clean.row(i)[j] };
        let moments = Moments::new(&Dense::from_fn(rows, 4, value).into(), |_| 1.0);
        assert!(moments.limits.len() == 4 && moments.ranges.iter().all(|&range| range < 2.0));
    }
}

#[test]
fn a_heavy_tail_and_a_distant_class_are_not_outliers() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let rows = Dense::from_fn(3000, 2, |row, column| match column {
        0 => random.random_range(0.0..1.0_f64).powi(40),
        _ => random.random_range(0.0..1.0) + if row % 3 == 0 { 1000.0 } else { 0.0 },
    });
    assert_eq!(Moments::new(&rows.into(), |_| 1.0).limits, []);
}

#[test]
fn a_column_that_varies_only_by_rounding_is_constant() {
    let ulps = |row: usize| (row % 3) as f64 - 1.0;
    let spread = |column: &dyn Fn(usize) -> f64| {
        let rows = Dense::from_fn(30, 1, |row, _| column(row));
        Moments::new(&rows.into(), |_| 1.0).bounded_deviations()[0]
    };
    assert_eq!(spread(&|row| 1.0 + ulps(row) * f64::EPSILON), 0.0);
    assert_eq!(spread(&|row| (100.0 * (1.0 + ulps(row) as f32 * f32::EPSILON)).into()), 0.0);
    assert_eq!(spread(&|row| ulps(row) * f64::EPSILON), 0.0);
    // These are small, or differ little, but have digits to spare.
    assert!(spread(&|row| 1.3e-20 * ulps(row)) > 0.0);
    assert!(spread(&|row| 1.7e9 + ulps(row)) > 0.0);
    assert!(spread(&|row| 1e6 + ulps(row)) > 0.0);
}

#[test]
fn equal_values_share_their_rank() {
    let rows = Features::dense(4, 1, vec![0.0, 0.0, 7.0, 500.0]).unwrap();
    let ranks = Scaling::from(Step::rank_among(&rows, 4)).apply(&rows).unwrap();
    assert_eq!(ranks.to_dense().values(), [0.25, 0.25, 0.625, 0.875]);
}
