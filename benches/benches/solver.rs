//! Each of the solver's paths, on an SVM's dual.

use criterion::Criterion;
use tutelage_benches::{Search, normal};
use tutelage_linalg::Kernel;
use tutelage_qp::{DenseHessian, FactoredHessian, Hessian, Problem, Result, Solver, Status};

fn signs(search: &Search) -> Vec<f64> {
    search.queries.mask(1).into_iter().map(|is_hit| if is_hit { 1.0 } else { -1.0 }).collect()
}

/// The dual in the variables `y∘α`, whose Hessian is the kernel itself.
fn dual(search: &Search, c: f64) -> Result<Problem> {
    let signs = signs(search);
    let bound = |side: fn(f64, f64) -> f64| signs.iter().map(|y| side(c * y, 0.0)).collect();
    Problem::new(signs.iter().map(|y| -y).collect())?
        .bounds(bound(f64::min), bound(f64::max))?
        .equality(vec![1.0; signs.len()], 0.0)
}

fn rbf(search: &Search) -> Result<DenseHessian<'static>> {
    DenseHessian::new(Kernel::rbf_for(&search.frames).matrix(&search.frames, &search.frames)?)
}

fn time(
    criterion: &mut Criterion,
    name: &str,
    hessian: &mut dyn Hessian,
    problem: &Problem,
    tolerance: f64,
) {
    let solver = Solver::default().absolute_tolerance(tolerance);
    criterion.bench_function(name, |bencher| {
        bencher
            .iter(|| assert_eq!(solver.solve(hessian, problem).unwrap().status, Status::Converged));
    });
}

/// A problem's shape and tolerance decide its path.
fn paths(criterion: &mut Criterion) -> Result<()> {
    let (small, large) = (Search::new(2000)?, Search::new(50_000)?);
    let (mut whole, mut factored) = (rbf(&small)?, FactoredHessian::new(large.frames.view())?);
    time(criterion, "path/working sets", &mut whole, &dual(&small, 1.0)?, 1e-3);
    time(criterion, "path/sweeps", &mut factored, &dual(&large, 0.01)?, 1e-2);
    time(criterion, "path/newton on a factor", &mut factored, &dual(&large, 100.0)?, 1e-8);

    let rows = normal(5, 100, 2000);
    let many =
        (0..100).try_fold(dual(&small, 1.0)?, |p, k| p.equality(rows.row(k).to_vec(), 0.0))?;
    time(criterion, "path/dense newton", &mut whole, &many, 1e-8);
    Ok(())
}

/// A solve after the cost has moved a little, as it does along a grid.
fn warm_starts(criterion: &mut Criterion) -> Result<()> {
    let (search, solver) = (Search::new(2000)?, Solver::default().absolute_tolerance(1e-3));
    let (mut hessian, problem) = (rbf(&search)?, dual(&search, 10.5)?);
    let near = solver.solve(&mut hessian, &dual(&search, 10.0)?)?;
    let x: Vec<_> = near.x.iter().map(|x| x / 10.0 * 10.5).collect();
    time(criterion, "start/cold", &mut hessian, &problem, 1e-3);
    criterion.bench_function("start/warm", |bencher| {
        bencher.iter(|| solver.solve_from(&mut hessian, &problem, &x, &near.multipliers).unwrap());
    });
    Ok(())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    paths(&mut criterion)?;
    warm_starts(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}
