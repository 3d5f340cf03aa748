//! The QP solver on standard problems with published optima.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tutelage_linalg::dot;
use tutelage_qp::{Dense, DenseHessian, Problem, Solver, Status};
use tutelage_report::{Chart, Series};

use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "maros-meszaros",
    about: "The QP solver on 44 standard problems, against their published optima",
    data: &["maros-meszaros"],
    seeds: 1,
    measure,
};

const TOLERANCE: f64 = 1e-7;
/// The greatest error, and the greatest violation, of a right answer.
const RIGHT: f64 = 1e-6;
/// The files write infinity so.
const INFINITE: f64 = 1e20;

/// Minimise `½ x'Px + q'x + r` with `l ≤ Ax ≤ u`, where the last rows of `A` are the identity.
struct Program {
    p: Dense<'static, f64>,
    q: Vec<f64>,
    r: f64,
    a: Dense<'static, f64>,
    l: Vec<f64>,
    u: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    name: String,
    variables: usize,
    constraints: usize,
    status: String,
    objective: f64,
    optimum: f64,
    /// The objective's distance from the optimum, relative to max(1, |optimum|).
    error: f64,
    /// The most by which a row of `Ax` leaves its range, relative to max(1, |that row|).
    violation: f64,
    newton_steps: usize,
}

impl Program {
    fn read(run: &Run, name: &str) -> Result<Self> {
        let matrix = |part| run.matrix(&format!("maros-meszaros/{name}.mat"), part);
        let limit = |value: f64| if value.abs() < INFINITE { value } else { value * f64::INFINITY };
        Ok(Self {
            p: matrix("P")?,
            q: matrix("q")?.into_values(),
            r: matrix("r")?.values().iter().sum(),
            a: matrix("A")?,
            l: matrix("l")?.map(limit).into_values(),
            u: matrix("u")?.map(limit).into_values(),
        })
    }

    fn constraints(&self) -> usize {
        self.l.len() - self.q.len()
    }

    /// An inequality `l ≤ a·x ≤ u` becomes `a·x − s = 0`, with a new variable `l ≤ s ≤ u`.
    fn with_slacks(&self) -> Result<(DenseHessian<'static>, Problem)> {
        let (variables, constraints) = (self.q.len(), self.constraints());
        let slacks: Vec<_> = (0..constraints).filter(|&row| self.l[row] != self.u[row]).collect();
        let bounds = |side: &[f64]| {
            side[constraints..].iter().copied().chain(slacks.iter().map(|&row| side[row])).collect()
        };
        let linear = [self.q.clone(), vec![0.0; slacks.len()]].concat();
        let mut problem = Problem::new(linear)?.bounds(bounds(&self.l), bounds(&self.u))?;
        for row in 0..constraints {
            let own_slack = slacks.iter().map(|&slack| if slack == row { -1.0 } else { 0.0 });
            let total = if slacks.contains(&row) { 0.0 } else { self.l[row] };
            problem = problem
                .equality(self.a.row(row).iter().copied().chain(own_slack).collect(), total)?;
        }
        let entry = |i: usize, j: usize| if i.max(j) < variables { self.p.row(i)[j] } else { 0.0 };
        Ok((DenseHessian::new(Dense::from_fn(problem.size(), problem.size(), entry))?, problem))
    }

    /// The solver's answer is judged on the program as given, not on the solver's own word.
    fn solve(&self, name: &str, optimum: f64) -> Result<Outcome> {
        let (mut hessian, problem) = self.with_slacks()?;
        let solution = Solver::default().tolerance(TOLERANCE).solve(&mut hessian, &problem)?;
        let x = &solution.x[..self.q.len()];
        let term = |i: usize| x[i] * (0.5 * dot(self.p.row(i), x) + self.q[i]);
        let objective = (0..x.len()).map(term).sum::<f64>() + self.r;
        let violation = |row| {
            let value = dot(self.a.row(row), x);
            (self.l[row] - value).max(value - self.u[row]) / value.abs().max(1.0)
        };
        Ok(Outcome {
            name: name.into(),
            variables: x.len(),
            constraints: self.constraints(),
            status: solution.status.to_string(),
            objective,
            optimum,
            error: (objective - optimum).abs() / optimum.abs().max(1.0),
            violation: (0..self.a.rows()).map(violation).fold(0.0, f64::max),
            newton_steps: solution.effort.newton_steps,
        })
    }
}

impl Outcome {
    fn verdict(&self) -> &'static str {
        match self.status == Status::Converged.to_string() {
            true if self.error <= RIGHT && self.violation <= RIGHT => "right",
            true => "wrong",
            false => "unsolved",
        }
    }
}

fn measure(run: &Run) -> Result<Findings> {
    let lines = include_str!("../../facts/optima.csv").lines().skip(1);
    let optima: BTreeMap<_, _> = lines.filter_map(|line| line.split_once(',')).collect();
    let mut outcomes = Vec::new();
    for name in run.cases(&Vec::from_iter(optima.keys().copied()))? {
        outcomes.push(run.step(name, || {
            let outcome = Program::read(run, name)?.solve(name, optima[name].parse()?)?;
            Ok((outcome, json!({ "tolerance": TOLERANCE })))
        })?);
    }
    Ok(Findings {
        tables: vec![table(&outcomes)],
        charts: vec![("maros-meszaros", chart(&outcomes))],
        details: [("problems".into(), json!(outcomes))].into_iter().collect(),
    })
}

fn table(outcomes: &[Outcome]) -> Table {
    let count = |verdict| outcomes.iter().filter(|outcome| outcome.verdict() == verdict).count();
    let [right, wrong, unsolved] = ["right", "wrong", "unsolved"].map(count);
    let title = format!(
        "Within {RIGHT:e} of the optimum: {right}. Not solved: {unsolved}. Wrongly called solved: {wrong}."
    );
    let mut table = Table::new(&title, "Problem", 0);
    for outcome @ Outcome { name, .. } in outcomes {
        table.write(name, "Variables", outcome.variables);
        table.write(name, "Constraints", outcome.constraints);
        table.write(name, "Status", &outcome.status);
        table.write(name, "Objective", format!("{:.7e}", outcome.objective));
        table.write(name, "Published", format!("{:.7e}", outcome.optimum));
        table.write(name, "Error", format!("{:.0e}", outcome.error));
        table.write(name, "Violation", format!("{:.0e}", outcome.violation));
    }
    table
}

fn chart(outcomes: &[Outcome]) -> Chart {
    let solved = outcomes.iter().filter(|outcome| outcome.verdict() == "right");
    let mut steps: Vec<_> = solved.map(|outcome| outcome.newton_steps).collect();
    steps.sort_unstable();
    let points = steps.into_iter().zip(1..).map(|(steps, count)| (steps as f64, f64::from(count)));
    Chart {
        title: "The work that the problems take".into(),
        x_label: "Newton steps".into(),
        y_label: "Problems solved".into(),
        series: vec![Series { name: "tutelage-qp".into(), points: points.collect() }],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The least `½‖x‖² + 1` with `x₁ + x₂ ≥ 3` and `x₁ − x₂ = 1` is 3.5, at (2, 1).
    #[test]
    fn an_answer_is_judged_against_the_optimum() {
        let program = Program {
            p: Dense::new(2, 2, vec![1.0, 0.0, 0.0, 1.0]).unwrap(),
            q: vec![0.0; 2],
            r: 1.0,
            a: Dense::new(4, 2, vec![1.0, 1.0, 1.0, -1.0, 1.0, 0.0, 0.0, 1.0]).unwrap(),
            l: vec![3.0, 1.0, -9.0, -9.0],
            u: vec![f64::INFINITY, 1.0, 9.0, 9.0],
        };
        assert_eq!(program.solve("", 3.5).unwrap().verdict(), "right");
        assert_eq!(program.solve("", 3.501).unwrap().verdict(), "wrong");
        let infeasible = Program { l: vec![30.0, 1.0, -9.0, -9.0], ..program };
        assert_eq!(infeasible.solve("", 3.5).unwrap().verdict(), "unsolved");
    }
}
