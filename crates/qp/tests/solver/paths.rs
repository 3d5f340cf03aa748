//! Problems large enough for working sets, sweeps and the changes between paths.

use tutelage_qp::{Dense, FactoredHessian, Features, Memory, Solver};

use crate::random::Case;

#[test]
fn an_easy_problem_needs_no_factorisation() {
    let case = Case::new(1, 500, 2000, 2);
    let solver = Solver::default().tolerance(1e-3);
    let on_sets = solver.solve(&mut case.dense(), &case.problem()).unwrap();
    let on_factor = solver.solve(&mut case.factored(), &case.problem()).unwrap();
    for solution in [&on_sets, &on_factor] {
        case.assert_optimal(solution, 1e-3);
        assert_eq!(solution.effort.newton_steps, 0);
    }
    assert!(on_sets.effort.working_sets > 1 && on_factor.effort.sweeps > 1);
}

#[test]
fn a_singular_problem_is_finished_by_newton_steps() {
    let case = Case::new(2, 700, 150, 3);
    let solver = Solver::default().tolerance(1e-8);
    let on_sets = solver.solve(&mut case.dense(), &case.problem()).unwrap();
    let on_factor = solver.solve(&mut case.factored(), &case.problem()).unwrap();
    for solution in [on_sets, on_factor] {
        case.assert_optimal(&solution, 1e-8);
        assert!(solution.effort.newton_steps > 0);
    }
}

#[test]
fn a_wide_sparse_factor_is_finished_without_a_matrix() {
    let mut case = Case::new(7, 2000, 3000, 2);
    // A few heavy columns that every row uses make coordinate descent crawl.
    let weight =
        |i: usize, j: usize| if j < 4 { 30.0 } else { f64::from((i + j).is_multiple_of(401)) };
    case.factor = Dense::from_fn(2000, 3000, |i, j| case.factor.row(i)[j] * weight(i, j));
    case.lower.iter_mut().for_each(|lower| *lower = lower.max(-50.0));
    case.upper.iter_mut().for_each(|upper| *upper = upper.min(50.0));
    let sparse = Features::from(case.factor.clone()).to_sparse().into_owned();
    let mut hessian = FactoredHessian::new(sparse.into()).unwrap();

    let solver = Solver::default().tolerance(1e-4).memory(Memory(100_000));
    let solution = solver.solve(&mut hessian, &case.problem()).unwrap();
    case.assert_optimal(&solution, 1e-4);
    assert!(solution.effort.newton_steps > 0 && solution.effort.working_sets == 0);
}

#[test]
fn extrapolations_over_many_free_variables_keep_the_gradient_true() {
    let case = Case::new(8, 1000, 1200, 1);
    let solution = Solver::default().tolerance(1e-8).solve(&mut case.dense(), &case.problem());
    case.assert_optimal(&solution.unwrap(), 1e-8);
}

#[test]
fn little_memory_gives_the_same_optimum() {
    let case = Case::new(3, 600, 900, 2);
    let solver = Solver::default().memory(Memory(400_000));
    case.assert_optimal(&solver.solve(&mut case.dense(), &case.problem()).unwrap(), 1e-6);
}

#[test]
fn hundreds_of_equalities_are_met() {
    let case = Case::new(4, 500, 100, 200);
    case.assert_optimal(
        &Solver::default().solve(&mut case.dense(), &case.problem()).unwrap(),
        1e-6,
    );
}

#[test]
fn a_start_at_the_solution_takes_no_step() {
    let case = Case::new(5, 450, 300, 1);
    let first = Solver::default().solve(&mut case.dense(), &case.problem()).unwrap();
    let solver = Solver::default().tolerance(2e-6);
    let (problem, x, multipliers) = (case.problem(), &first.x, &first.multipliers);
    let on_sets = solver.solve_from(&mut case.dense(), &problem, x, multipliers).unwrap();
    let on_factor = solver.solve_from(&mut case.factored(), &problem, x, multipliers).unwrap();
    for again in [on_sets, on_factor] {
        assert_eq!((&again.x, again.effort), (x, Default::default()));
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let case = Case::new(6, 900, 300, 2);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let (solver, problem) = (Solver::default(), case.problem());
            [
                solver.solve(&mut case.dense(), &problem),
                solver.solve(&mut case.factored(), &problem),
            ]
            .map(Result::unwrap)
        })
    };
    assert_eq!(on(1), on(3));
}
