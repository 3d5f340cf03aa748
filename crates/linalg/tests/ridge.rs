//! Kernel ridge regression against its optimality conditions, and against refitting.

use tutelage_core::{Dense, Features, Memory, Monitor, Result};
use tutelage_linalg::{GramSettings, Kernel, Ridge};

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

/// Fits the `chosen` rows, and returns the function's value on every row.
fn values(kernel: Kernel, rows: &Features, chosen: &[usize]) -> Result<Vec<f64>> {
    let monitor = Monitor::default();
    let gram = Ridge::gram(kernel, rows, Some(chosen), &GramSettings::default(), &monitor)?;
    let ridge = Ridge::new(&gram, chosen.iter().copied().map(weight).collect(), PENALTY, &monitor)?;
    let fit = ridge.fit(&Dense::from_fn(1, chosen.len(), |_, at| target(chosen[at])))?;
    let values = fit.expansion(&gram)?.evaluate(rows, &monitor)?.into_values();

    let coefficients = fit.coefficients.values();
    assert!(coefficients.iter().sum::<f64>().abs() < 1e-8);
    for (&row, coefficient) in chosen.iter().zip(coefficients) {
        assert!((PENALTY * coefficient - weight(row) * (target(row) - values[row])).abs() < 1e-8);
    }
    Ok(values)
}

#[test]
fn leaving_one_out_equals_refitting() -> Result<()> {
    let monitor = Monitor::default();
    let rbf = Kernel::Rbf { gamma: 0.4 };
    for (kernel, count, columns) in
        [(rbf, 300, 4), (Kernel::Linear, 700, 4), (Kernel::Linear, 20, 50)]
    {
        let rows = rows(count, columns);
        let gram = Ridge::gram(kernel, &rows, None, &GramSettings::default(), &monitor)?;
        let ridge = Ridge::new(&gram, (0..count).map(weight).collect(), PENALTY, &monitor)?;
        let held_out = ridge.leave_one_out(&Dense::from_fn(1, count, |_, row| target(row)))?;
        for left in [0, count / 2, count - 1] {
            let others: Vec<_> = (0..count).filter(|&row| row != left).collect();
            assert!((values(kernel, &rows, &others)?[left] - held_out.row(0)[left]).abs() < 1e-8);
        }
    }
    Ok(())
}

#[test]
fn little_memory_brings_a_low_rank_that_stays_close() -> Result<()> {
    let (rows, kernel, monitor) = (rows(900, 2), Kernel::Rbf { gamma: 0.4 }, Monitor::default());
    let settings = GramSettings { memory: Memory::mebibytes(1), ..GramSettings::default() };
    let gram = Ridge::gram(kernel, &rows, None, &settings, &monitor)?;
    assert!(gram.kept().is_some() && gram.memory() < settings.memory);

    let ridge = Ridge::new(&gram, (0..900).map(weight).collect(), PENALTY, &monitor)?;
    let fit = ridge.fit(&Dense::from_fn(1, 900, |_, row| target(row)))?;
    let approximate = fit.expansion(&gram)?.evaluate(&rows, &monitor)?;
    let exact = values(kernel, &rows, &(0..900).collect::<Vec<_>>())?;
    assert!(exact.iter().zip(approximate.values()).all(|(a, b)| (a - b).abs() < 1e-2));

    let settings = GramSettings { memory: Memory(1000), ..settings };
    assert!(Ridge::gram(kernel, &rows, None, &settings, &monitor).is_err());
    Ok(())
}
