//! Solves that do not converge, and input that is refused.

use tutelage_qp::{Dense, DenseHessian, Error, Memory, Monitor, Problem, Solver, Status};

use crate::random::Case;

#[test]
fn a_total_beyond_the_box_is_infeasible_at_any_size() {
    for size in [1, 5, 800] {
        let case = Case::new(1, size, 20, 0);
        let problem = case.problem().bounds(vec![0.0; size], vec![1.0; size]).unwrap();
        let problem = problem.equality(vec![1.0; size], size as f64 + 0.5).unwrap();
        let solver = Solver::default();
        assert_eq!(solver.solve(&mut case.dense(), &problem).unwrap().status, Status::Infeasible);
        assert_eq!(
            solver.solve(&mut case.factored(), &problem).unwrap().status,
            Status::Infeasible
        );
    }
}

#[test]
fn a_hard_margin_on_inseparable_rows_is_unbounded() {
    for size in [30, 800] {
        let (case, open) = (Case::new(2, size, 3, 0), vec![f64::INFINITY; size]);
        let problem =
            Problem::new(vec![-1.0; size]).unwrap().bounds(vec![0.0; size], open).unwrap();
        let solver = Solver::default();
        assert_eq!(solver.solve(&mut case.dense(), &problem).unwrap().status, Status::Unbounded);
        assert_eq!(solver.solve(&mut case.factored(), &problem).unwrap().status, Status::Unbounded);
    }
}

#[test]
fn a_tolerance_below_rounding_stalls_near_the_optimum() {
    for size in [30, 500] {
        let (case, solver) = (Case::new(3, size, 20, 2), Solver::default().tolerance(1e-300));
        let on_sets = solver.solve(&mut case.dense(), &case.problem()).unwrap();
        let on_factor = solver.solve(&mut case.factored(), &case.problem()).unwrap();
        for solution in [on_sets, on_factor] {
            assert_eq!(solution.status, Status::Stalled);
            assert!(solution.residual.stationarity < 1e-8, "{:?}", solution.residual);
        }
    }
}

#[test]
fn a_problem_without_variables_is_solved() {
    let mut nothing = DenseHessian::new(Dense::zeros(0, 0)).unwrap();
    let solution = Solver::default().solve(&mut nothing, &Problem::new(vec![]).unwrap()).unwrap();
    assert_eq!((solution.status, solution.objective), (Status::Converged, 0.0));
}

#[test]
fn a_cancelled_solve_is_an_error() {
    let (case, monitor) = (Case::new(4, 20, 20, 1), Monitor::default());
    monitor.cancel();
    let solver = Solver::default().monitor(&monitor);
    assert!(matches!(solver.solve(&mut case.dense(), &case.problem()), Err(Error::Cancelled)));
    assert!(matches!(solver.solve(&mut case.factored(), &case.problem()), Err(Error::Cancelled)));
}

#[test]
fn what_cannot_fit_is_refused() {
    let case = Case::new(5, 200, 5, 30);
    let result =
        Solver::default().memory(Memory(100_000)).solve(&mut case.dense(), &case.problem());
    assert!(matches!(result, Err(Error::TooLarge { .. })));
}

#[test]
fn bad_input_is_named() {
    let pair = || Problem::new(vec![0.0; 2]).unwrap();
    let hessian = |values: [f64; 4]| DenseHessian::new(Dense::new(2, 2, values.to_vec()).unwrap());
    let faults = [
        (Problem::new(vec![0.0, f64::NAN]).err(), "entry 2 is NaN"),
        (pair().bounds(vec![0.0, 2.0], vec![1.0; 2]).err(), "variable 2"),
        (pair().bounds(vec![f64::NAN, 0.0], vec![1.0; 2]).err(), "variable 1"),
        (pair().equality(vec![1.0], 0.0).err(), "equality 1"),
        (hessian([1.0, 0.5, 0.0, 1.0]).err(), "not symmetric"),
        (hessian([1.0, 0.0, 0.0, -1.0]).err(), "negative"),
        (Solver::default().solve(&mut Case::new(0, 3, 1, 0).dense(), &pair()).err(), "Hessian"),
    ];
    for (error, words) in faults {
        let message = error.unwrap().to_string();
        assert!(message.contains(words), "{message}");
    }
}
