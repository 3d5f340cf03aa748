//! Kernel ridge regression against its optimality conditions, against refitting, and approximate
//! against exact.

use std::num::NonZeroUsize;

use tutelage_core::{Dense, Features, Memory, Monitor, Result};
use tutelage_linalg::{GramSettings, Kernel, RidgeKernel, RidgeSolution, RidgeSolver};

const PENALTY: f64 = 0.3;

/// Irregular rows, with an offset that only a free bias absorbs.
fn rows(count: usize, columns: usize) -> Features<'static> {
    Dense::from_fn(count, columns, |i, j| 3.0 + ((i * i + 7 * i * j + j) as f64).sin()).into()
}

fn weight(row: usize) -> f64 {
    0.5 + (row % 3) as f64
}

fn target(row: usize) -> f64 {
    5.0 + (row as f64).cos()
}

fn within(mebibytes: usize) -> GramSettings {
    GramSettings { memory: Memory::mebibytes(mebibytes), ..GramSettings::default() }
}

/// Fits the `chosen` rows, and returns the solution with its value on every row.
fn fit(
    kernel: Kernel,
    rows: &Features,
    chosen: &[usize],
    settings: &GramSettings,
) -> Result<(RidgeSolution, Vec<f64>)> {
    let monitor = Monitor::default();
    let kernel = RidgeKernel::new(kernel, rows, Some(chosen), settings, &monitor)?;
    let weights = chosen.iter().copied().map(weight).collect();
    let ridge = RidgeSolver::new(&kernel, weights, PENALTY, &monitor)?;
    let solution = ridge.fit(&Dense::from_fn(1, chosen.len(), |_, at| target(chosen[at])))?;
    let values = solution.functions.evaluate(rows, &monitor)?.into_values();
    Ok((solution, values))
}

/// The values of the exact fit to the `chosen` rows, after a check that it is optimal.
fn exact_values(kernel: Kernel, rows: &Features, chosen: &[usize]) -> Result<Vec<f64>> {
    let (solution, values) = fit(kernel, rows, chosen, &GramSettings::default())?;
    let coefficient = |&row: &usize| weight(row) * (target(row) - values[row]) / PENALTY;
    let coefficients: Vec<_> = chosen.iter().map(coefficient).collect();
    assert!(coefficients.iter().sum::<f64>().abs() < 1e-8);
    let matrix = kernel.matrix(rows, &rows.select(chosen))?;
    for (row, value) in values.iter().enumerate() {
        let sum: f64 = matrix.row(row).iter().zip(&coefficients).map(|(k, a)| k * a).sum();
        assert!((sum + solution.functions.biases()[0] - value).abs() < 1e-6);
    }
    let pull: f64 = chosen.iter().zip(&coefficients).map(|(&row, a)| a * target(row)).sum();
    assert!((solution.objectives[0] + pull / 2.0).abs() < 1e-6);
    Ok(values)
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

#[test]
fn leaving_one_out_equals_refitting() -> Result<()> {
    let monitor = Monitor::default();
    let rbf = Kernel::Rbf { gamma: 0.4 };
    for (kernel, count, columns) in
        [(rbf, 300, 4), (Kernel::Linear, 700, 4), (Kernel::Linear, 20, 50)]
    {
        let rows = rows(count, columns);
        let matrix = RidgeKernel::new(kernel, &rows, None, &GramSettings::default(), &monitor)?;
        let ridge = RidgeSolver::new(&matrix, (0..count).map(weight).collect(), PENALTY, &monitor)?;
        let held_out = ridge.leave_one_out(Dense::from_fn(1, count, |_, row| target(row)))?;
        for left in [0, count / 2, count - 1] {
            let others: Vec<_> = (0..count).filter(|&row| row != left).collect();
            let refitted = exact_values(kernel, &rows, &others)?[left];
            assert!((refitted - held_out.row(0)[left]).abs() < 1e-8);
        }
    }
    Ok(())
}

#[test]
fn on_landmarks_a_row_is_held_out_whether_its_features_are_stored_or_not() -> Result<()> {
    let (rows, monitor, count) = (rows(3000, 6), Monitor::default(), 3000);
    let (kernel, rank) = (Kernel::Rbf { gamma: 0.4 }, NonZeroUsize::new(48));
    let targets = Dense::from_fn(1, count, |_, row| target(row));
    let mut outcomes = Vec::new();
    for mebibytes in [1, 100] {
        let settings = GramSettings { rank, ..within(mebibytes) };
        let matrix = RidgeKernel::new(kernel, &rows, None, &settings, &monitor)?;
        let solver = |weights| RidgeSolver::new(&matrix, weights, PENALTY, &monitor);
        let held_out = solver((0..count).map(weight).collect())?.leave_one_out(targets.clone())?;
        for left in [0, count - 1] {
            let weights = (0..count).map(|row| if row == left { 1e-12 } else { weight(row) });
            let functions = solver(weights.collect())?.fit(&targets)?.functions;
            let refitted = functions.evaluate(&rows.slice(left..left + 1), &monitor)?.values()[0];
            assert!((refitted - held_out.row(0)[left]).abs() < 1e-4);
            assert_eq!(functions.points(), 48);
        }
        outcomes.push(held_out);
    }
    assert_eq!(outcomes[0], outcomes[1]);
    Ok(())
}

#[test]
fn every_kernel_and_storage_stays_near_the_exact_fit_beyond_the_exact_size() -> Result<()> {
    let scattered = |i: usize, j: usize| ((i * 31 + j * 17 + 1) as f64).powi(2).sin().abs();
    let thinned = |i, j| Some(scattered(i, j)).filter(|&value| value < 0.07).unwrap_or(0.0) * 8.0;
    let dense = Features::from(Dense::from_fn(900, 30, scattered).map(|value| value as f32));
    let sparse = Features::from(Dense::from_fn(900, 1000, thinned)).to_sparse().into_owned().into();
    let rbf = Kernel::Rbf { gamma: 0.3 };
    let precomputed = rbf.matrix(&dense, &dense)?.into();
    for (kernel, rows) in [
        (rbf, &dense),
        (Kernel::Chi2 { gamma: 0.3 }, &dense),
        (Kernel::Poly { gamma: 0.05, degree: 3, coef0: 1.0 }, &dense),
        (Kernel::Rbf { gamma: 0.1 }, &sparse),
        (Kernel::Linear, &sparse),
        (Kernel::Precomputed, &precomputed),
    ] {
        let chosen: Vec<_> = (0..900).filter(|row| row % 9 != 0).collect();
        let (exact, wanted) = fit(kernel, rows, &chosen, &GramSettings::default())?;
        let (refined, found) = fit(kernel, rows, &chosen, &within(4))?;
        let on_landmarks = GramSettings { rank: NonZeroUsize::new(130), ..within(4) };
        let (_, rough) = fit(kernel, rows, &chosen, &on_landmarks)?;
        let (error, rough_error) = (distance(&found, &wanted), distance(&rough, &wanted));
        assert!(error > 0.0 && error < rough_error / 3.0, "{kernel:?}: {error}, {rough_error}");
        let excess = refined.objectives[0] / exact.objectives[0];
        assert!((0.999..1.15).contains(&excess), "{kernel:?}: {excess}");
    }
    Ok(())
}

#[test]
fn little_memory_brings_a_low_rank_that_stays_close() -> Result<()> {
    let (rows, kernel, monitor) = (rows(900, 2), Kernel::Rbf { gamma: 0.4 }, Monitor::default());
    let matrix = RidgeKernel::new(kernel, &rows, None, &within(1), &monitor)?;
    assert!(matrix.approximation().is_some_and(|found| found.kept > 0.999));

    let all: Vec<_> = (0..900).collect();
    let (approximate, exact) =
        (fit(kernel, &rows, &all, &within(1))?.1, exact_values(kernel, &rows, &all)?);
    assert!(exact.iter().zip(approximate).all(|(a, b)| (a - b).abs() < 1e-2));

    let settings = GramSettings { memory: Memory(1000), ..GramSettings::default() };
    assert!(RidgeKernel::new(kernel, &rows, None, &settings, &monitor).is_err());
    Ok(())
}
