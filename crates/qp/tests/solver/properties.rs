//! What holds on every random problem, singular and badly scaled ones included.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tutelage_qp::{Hessian, Solver, Status};

use crate::random::Case;

/// Ranks run from zero, a linear program, to beyond the size.
fn cases() -> impl Strategy<Value = Case> {
    (any::<u64>(), 1..40_usize, 0..45_usize, 0..9_usize)
        .prop_map(|(seed, size, rank, count)| Case::new(seed, size, rank, count.min(size / 3)))
}

fn hessians(case: &Case) -> [Box<dyn Hessian>; 2] {
    [Box::new(case.dense()), Box::new(case.factored())]
}

fn is_near(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-5 * (1.0 + expected.abs())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_solution_is_optimal_and_agrees_with_clarabel(case in cases()) {
        for mut hessian in hessians(&case) {
            let solution = Solver::default().tolerance(1e-7).solve(&mut *hessian, &case.problem())?;
            case.assert_optimal(&solution, 1e-7);
            prop_assert!(is_near(solution.objective, case.optimum()));
        }
    }

    #[test]
    fn curvatures_twelve_orders_apart_change_nothing(
        case in cases(),
        powers in prop::collection::vec(-3.0..3.0_f64, 40),
    ) {
        let scaled = case.in_units(&powers.iter().map(|&p| 10_f64.powf(p)).collect::<Vec<_>>());
        for mut hessian in hessians(&scaled) {
            let solution = Solver::default().tolerance(1e-8).solve(&mut *hessian, &scaled.problem())?;
            prop_assert_eq!(solution.status, Status::Converged);
            prop_assert!(is_near(solution.objective, case.optimum()));
        }
    }

    #[test]
    fn condition_numbers_up_to_a_billion_are_solved(
        (seed, size, count) in (any::<u64>(), 2..50_usize, 0..7_usize),
        digits in 3.0..9.0_f64,
        is_free in any::<bool>(),
    ) {
        let case = Case::new(seed, size, size, count.min(size / 3)).with_condition(digits);
        let case = if is_free { case.without_bounds() } else { case };
        for mut hessian in hessians(&case) {
            let solution = Solver::default().tolerance(1e-5).solve(&mut *hessian, &case.problem())?;
            case.assert_optimal(&solution, 1e-5);
        }
    }

    #[test]
    fn the_scale_of_the_objective_changes_nothing(case in cases(), power in -20.0..20.0_f64) {
        let scale = 10_f64.powf(power);
        let scaled = case.times(scale);
        for mut hessian in hessians(&scaled) {
            let solution = Solver::default().solve(&mut *hessian, &scaled.problem())?;
            prop_assert_eq!(solution.status, Status::Converged);
            prop_assert!(is_near(solution.objective / scale, case.optimum()));
        }
    }

    #[test]
    fn any_warm_start_reaches_the_optimum(
        case in cases(),
        start in prop::collection::vec(-100.0..100.0_f64, 40),
    ) {
        let (x, multipliers) = (&start[..case.linear.len()], &start[..case.totals.len()]);
        for mut hessian in hessians(&case) {
            let solution = Solver::default().solve_from(&mut *hessian, &case.problem(), x, multipliers)?;
            case.assert_optimal(&solution, 1e-6);
        }
    }

    #[test]
    fn a_repeated_equality_changes_nothing(case in cases()) {
        prop_assume!(!case.totals.is_empty());
        let twice = case.problem().equality(case.equalities.row(0).to_vec(), case.totals[0])?;
        for mut hessian in hessians(&case) {
            let solution = Solver::default().solve(&mut *hessian, &twice)?;
            prop_assert_eq!(solution.status, Status::Converged);
            prop_assert!(is_near(solution.objective, case.optimum()));
        }
    }

    #[test]
    fn a_contradicted_equality_is_infeasible(case in cases()) {
        prop_assume!(!case.totals.is_empty());
        let both = case.problem().equality(case.equalities.row(0).to_vec(), case.totals[0] + 0.1)?;
        for mut hessian in hessians(&case) {
            prop_assert_eq!(Solver::default().solve(&mut *hessian, &both)?.status, Status::Infeasible);
        }
    }

    #[test]
    fn a_flat_free_variable_with_a_slope_is_unbounded(mut case in cases()) {
        case.factor.row_mut(0).fill(0.0);
        (case.linear[0], case.lower[0]) = (1.0, f64::NEG_INFINITY);
        for k in 0..case.totals.len() {
            case.equalities.row_mut(k)[0] = 0.0;
            let nearest = (0..case.linear.len()).map(|i| 0_f64.clamp(case.lower[i], case.upper[i]));
            case.totals[k] = nearest.zip(case.equalities.row(k)).map(|(x, a)| x * a).sum();
        }
        for mut hessian in hessians(&case) {
            let solution = Solver::default().solve(&mut *hessian, &case.problem())?;
            prop_assert_eq!(solution.status, Status::Unbounded);
        }
    }
}
