//! Each method's primal problem on linear kernels, solved by Clarabel.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus};
use tutelage_mil::{Costs, Dense, Method, PrivilegedRows, Quota, Settings};

use crate::{BLOCKS, Search, assert_near, fit, linear, tight};

struct Sample {
    point: Vec<f64>,
    view: Option<Vec<f64>>,
    label: f64,
    margin: f64,
}

/// `Σ curvature·x²/2 + slope·x`, subject to linear forms being at least their floors.
#[derive(Default)]
struct Program {
    curvatures: Vec<f64>,
    slopes: Vec<f64>,
    floors: Vec<(Form, f64)>,
}

type Form = Vec<(usize, f64)>;

impl Program {
    /// Adds a weight vector with the penalty `curvature`, then a free bias. Gives the first's place.
    fn function(&mut self, columns: usize, curvature: f64) -> usize {
        self.curvatures.extend(std::iter::repeat_n(curvature, columns).chain([0.0]));
        self.slopes.resize(self.curvatures.len(), 0.0);
        self.slopes.len() - columns - 1
    }

    /// Charges `cost` for a slack, and keeps it from being negative.
    fn slack(&mut self, form: Form, cost: f64) -> Form {
        form.iter().for_each(|&(at, value)| self.slopes[at] += cost * value);
        self.floors.push((form.clone(), 0.0));
        form
    }

    fn solve(&self) -> (f64, Vec<f64>) {
        let size = self.slopes.len();
        let dense = |form: &[(usize, f64)], sign: f64| {
            let mut row = vec![0.0; size];
            form.iter().for_each(|&(at, value)| row[at] += sign * value);
            row
        };
        let hessian: Vec<_> = (0..size).map(|i| dense(&[(i, self.curvatures[i])], 1.0)).collect();
        let rows: Vec<_> = self.floors.iter().map(|floor| dense(&floor.0, -1.0)).collect();
        let sides: Vec<_> = self.floors.iter().map(|floor| -floor.1).collect();
        let (hessian, rows) = (CscMatrix::from(&hessian), CscMatrix::from(&rows));
        let (verbose, tol_gap_abs, tol_gap_rel) = (false, 1e-11, 1e-11);
        let settings = DefaultSettings { verbose, tol_gap_abs, tol_gap_rel, ..Default::default() };
        let cones = [NonnegativeConeT(sides.len())];
        let mut solver =
            DefaultSolver::new(&hessian, &self.slopes, &rows, &sides, &cones, settings).unwrap();
        solver.solve();
        assert_eq!(solver.solution.status, SolverStatus::Solved);
        (solver.solution.obj_val, solver.solution.x)
    }
}

/// `scale` times the value at `point` of the function whose variables begin at `start`.
fn at(start: usize, point: &[f64], scale: f64) -> Form {
    (start..).zip(point.iter().chain(&[1.0]).map(|x| scale * x)).collect()
}

fn mean<'a>(rows: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
    let rows: Vec<_> = rows.collect();
    (0..rows[0].len()).map(|j| rows.iter().map(|r| r[j]).sum::<f64>() / rows.len() as f64).collect()
}

/// The dual's optimal value, and the classifier's weights followed by its bias.
///
/// With `mix`, labellings and their shares, it is MIL-CPB's problem: a regularised function for each.
fn solve(
    samples: &[Sample],
    target: Option<&Dense<f64>>,
    costs: Costs,
    mix: &[(Vec<f64>, f64)],
) -> (f64, Vec<f64>) {
    let (mut program, columns, m) =
        (Program::default(), samples[0].point.len(), samples.len() as f64);
    let classifier = program.function(columns, 1.0);
    let mixed: Vec<_> = mix.iter().map(|_| program.function(columns, 1.0)).collect();
    if !mix.is_empty() {
        program.curvatures.fill(1.0);
    }
    let explained = program.function(3, costs.slack_penalty);
    let mut constant = 0.0;
    let domain = target.map(|target| {
        let mu = costs.mmd_weight.unwrap();
        let (lambda, rho) = ((m * costs.c_domain).powi(2) / mu, mu / (m * costs.c_domain));
        let start = program.function(columns, lambda);
        let source = mean(samples.iter().map(|sample| &sample.point[..]));
        for (j, far) in mean((0..target.rows()).map(|row| target.row(row))).iter().enumerate() {
            let shift = source[j] - far;
            program.slopes[start + j] -= lambda * rho * shift;
            constant += (mu - lambda * rho * rho) / 2.0 * shift * shift;
        }
        start
    });
    for (j, Sample { point, view, label, margin }) in samples.iter().enumerate() {
        let mut form = if mix.is_empty() { at(classifier, point, *label) } else { Vec::new() };
        for (&start, (labels, share)) in mixed.iter().zip(mix) {
            form.extend(at(start, point, labels[j] * share.sqrt()));
        }
        form.extend(match view {
            Some(view) => program.slack(at(explained, view, 1.0), costs.c_privileged),
            None => {
                let own = program.function(0, 0.0);
                program.slack(vec![(own, 1.0)], costs.c)
            }
        });
        if let Some(start) = domain {
            form.extend(program.slack(at(start, point, 1.0), costs.c_domain));
        }
        program.floors.push((form, *margin));
    }
    let (primal, x) = program.solve();
    (constant - primal, x[..=columns].to_vec())
}

/// A sample for each row, or with a `bag_size` above 1, for each bag of hits and each other row.
fn samples(search: &Search, labels: &[f64], bag_size: usize, viewed: usize) -> Vec<Sample> {
    let (frames, captions) = (search.frames.to_dense(), search.captions.to_dense());
    let rows: Vec<_> = (0..labels.len()).collect();
    let (hits, others) = rows.split_at(search.hits);
    let sample = |rows: &[usize]| Sample {
        point: mean(rows.iter().map(|&row| frames.row(row))),
        view: (rows[0] < viewed).then(|| mean(rows.iter().map(|&row| captions.row(row)))),
        label: labels[rows[0]],
        margin: if bag_size > 1 && rows[0] < search.hits { 2.0 * 0.6 - 1.0 } else { 1.0 },
    };
    hits.chunks(bag_size).chain(others.chunks(1)).map(sample).collect()
}

#[test]
fn the_dual_has_the_primals_value_weights_and_bias() {
    let search = Search::new(1, 23, 31);
    let target = search.target.to_dense();
    // Scores at the origin and the unit vectors give the bias and the weights.
    let probes = Dense::from_fn(5, 4, |i, j| f64::from(i == j)).into();
    let variants = [
        (Method::Svm, PrivilegedRows::Positive),
        (Method::Svm, PrivilegedRows::All),
        (Method::Smil, PrivilegedRows::Positive),
        (Method::Smil, PrivilegedRows::All),
        (Method::MiSvm, PrivilegedRows::Positive),
    ];
    for (method, privileged_rows) in variants {
        for (has_view, has_target) in BLOCKS {
            let settings = Settings { privileged_rows, ..tight(method) };
            let (fit, mut found) =
                fit(&search.data((has_view, has_target)), &linear(), &settings, &probes);
            (0..4).for_each(|j| found[j] -= found[4]);

            let viewed = if privileged_rows == PrivilegedRows::All { 54 } else { search.hits };
            let bag_size = if method == Method::Smil { 5 } else { 1 };
            let samples = samples(&search, &fit.labels, bag_size, viewed * usize::from(has_view));
            let (value, function) =
                solve(&samples, has_target.then_some(&target), settings.costs, &[]);
            assert_near(&[fit.objective], &[value], 1e-6);
            assert_near(&found, &function, 1e-4);
        }
    }
}

/// `J(d)` is concave, so the best shares of three labellings are found by nested ternary search.
#[test]
fn mil_cpb_finds_the_best_mix_of_all_labellings() {
    fn peak(limit: f64, height: &dyn Fn(f64) -> f64) -> f64 {
        let (mut low, mut high) = (0.0, limit);
        for _ in 0..12 {
            let (middle, step) = (f64::midpoint(low, high), (high - low) / 50.0);
            (low, high) = match height(middle - step) < height(middle + step) {
                true => (middle - step, high),
                false => (low, middle + step),
            };
        }
        height(low.midpoint(high))
    }
    let search = Search::new(2, 2, 5);
    let target = search.target.to_dense();
    let settings = Settings { quota: Some(Quota::One), ..tight(Method::MilCpb) };
    let every = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0]].map(|bag| [&bag[..], &[-1.0; 5]].concat());
    for (has_view, has_target) in BLOCKS {
        let samples = samples(&search, &every[0], 1, 2 * usize::from(has_view));
        let value = |shares: [f64; 3]| {
            let mix: Vec<_> = every.iter().cloned().zip(shares).collect();
            solve(&samples, has_target.then_some(&target), settings.costs, &mix).0
        };
        let best = peak(1.0, &|a| peak(1.0 - a, &|b| value([a, b, 1.0 - a - b])));
        let (fit, _) =
            fit(&search.data((has_view, has_target)), &linear(), &settings, &search.frames);
        assert!(best > value([1.0, 0.0, 0.0]) + 0.01, "the bag's own labels must not be the best");
        assert_near(&[fit.objective], &[best], 1e-3);
    }
}
