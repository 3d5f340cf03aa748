//! Problems with known answers, whose matrices are ill-conditioned or whose objectives are small.

use tutelage_qp::{Dense, DenseHessian, Problem, Solution, Solver, Status};

use crate::random::Case;

fn solve(hessian: impl Fn(usize, usize) -> f64, problem: &Problem) -> Solution {
    let matrix = Dense::from_fn(problem.size(), problem.size(), hessian);
    Solver::default().solve(&mut DenseHessian::new(matrix).unwrap(), problem).unwrap()
}

fn assert_at(solution: &Solution, expected: &[f64]) {
    assert_eq!(solution.status, Status::Converged);
    let is_near = solution.x.iter().zip(expected).all(|(x, y)| (x - y).abs() < 1e-5);
    assert!(is_near, "{:?}, for {expected:?}", solution.x);
}

fn simplex(linear: Vec<f64>) -> Problem {
    let size = linear.len();
    let problem = Problem::new(linear).unwrap();
    let problem = problem.bounds(vec![0.0; size], vec![f64::INFINITY; size]).unwrap();
    problem.equality(vec![1.0; size], 1.0).unwrap()
}

/// The entries of the inverse of Hilbert's matrix sum to the square of its order.
#[test]
fn hilberts_matrices_are_solved() {
    for order in 2..=9 {
        let problem = Problem::new(vec![-1.0; order]).unwrap();
        let solution = solve(|i, j| 1.0 / (i + j + 1) as f64, &problem);
        let least = -((order * order) as f64) / 2.0;
        assert_eq!(solution.status, Status::Converged, "order {order}");
        assert!((solution.objective / least - 1.0).abs() < 1e-4, "order {order}: {solution:?}");
    }
}

#[test]
fn an_ill_conditioned_problem_outgrows_small_working_sets() {
    let case = Case::new(1, 450, 450, 1).with_condition(7.0).without_bounds();
    let solver = Solver::default();
    case.assert_optimal(&solver.solve(&mut case.dense(), &case.problem()).unwrap(), 1e-6);
    case.assert_optimal(&solver.solve(&mut case.factored(), &case.problem()).unwrap(), 1e-6);
}

#[test]
fn a_small_objective_is_minimised_whatever_its_linear_term() {
    for scale in [1e-30, 1e-12, 1e-6] {
        let identity = |i, j| scale * f64::from(i == j);
        let slopes = [-0.9 * scale, -0.5 * scale, 0.2 * scale];
        assert_at(&solve(identity, &simplex(slopes.to_vec())), &[0.7, 0.3, 0.0]);
        // The multiplier absorbs a common slope, and a bound a steep one.
        let shifted = slopes.iter().map(|slope| slope + 1e7 * scale).collect();
        assert_at(&solve(identity, &simplex(shifted)), &[0.7, 0.3, 0.0]);
        let steep = vec![slopes[0], slopes[1], 1e7 * scale];
        assert_at(&solve(identity, &simplex(steep)), &[0.7, 0.3, 0.0]);
        // With no linear term, this is the portfolio of least variance.
        let variances = |i, j| identity(i, j) * [1.0, 4.0][i];
        assert_at(&solve(variances, &simplex(vec![0.0; 2])), &[0.8, 0.2]);
        assert_at(&solve(|_, _| 0.0, &simplex(slopes.to_vec())), &[1.0, 0.0, 0.0]);
    }
}

#[test]
fn an_absolute_tolerance_is_taken_at_its_word() {
    let (case, solver) = (Case::new(2, 20, 20, 0).times(1e-9), Solver::default());
    let solution = solver.absolute_tolerance(1e-6).solve(&mut case.dense(), &case.problem());
    assert_eq!(solution.unwrap().effort, Default::default());
}
