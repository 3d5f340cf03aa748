//! The MMD, kernel mean matching and the QP solver, on their own.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tutelage_core::{Error, Features, Monitor, Result, ensure_count};
use tutelage_mil::Kernel;
use tutelage_pipeline::default_memory;
use tutelage_qp::{DenseHessian, Problem, Solution, Solver};

use crate::failure::Outcome;
use crate::job::run;
use crate::matrix::{Matrix, dense, to_vec};

type Vector<'py> = PyReadonlyArray1<'py, f64>;

/// Two samples, and the name and `gamma` of the kernel that compares them.
#[derive(FromPyObject)]
pub(crate) struct Samples<'py>(Matrix<'py>, Matrix<'py>, String, Option<f64>);

impl Samples<'_> {
    /// Runs `job` with the kernel, the source, and the target in the source's columns.
    fn run<T: Send>(
        &self,
        py: Python,
        threads: usize,
        job: impl FnOnce(Kernel, &Features, &Features, &Monitor) -> Result<T> + Send,
    ) -> Outcome<T> {
        let Self(source, target, kind, gamma) = self;
        let (source, target) = (source.table()?, target.table()?);
        run(py, threads, |monitor| {
            let target = target.aligned("target", &source.columns()?)?;
            let kernel = match (kind.as_str(), *gamma) {
                ("linear", _) => Kernel::Linear,
                ("rbf", Some(gamma)) => Kernel::Rbf { gamma },
                ("rbf", None) => Kernel::rbf_for(&source.values),
                ("chi2", Some(gamma)) => Kernel::Chi2 { gamma },
                ("chi2", None) => Kernel::chi2_for(&source.values),
                _ => return Err(Error::setting("kernel", "linear, rbf or chi2", kind)),
            };
            job(kernel, &source.values, &target, monitor)
        })
    }
}

#[pyfunction]
pub(crate) fn mmd(py: Python, samples: Samples, threads: usize) -> Outcome<f64> {
    samples.run(py, threads, tutelage_mil::mmd)
}

#[pyfunction]
pub(crate) fn kernel_mean_matching<'py>(
    py: Python<'py>,
    samples: Samples,
    most: f64,
    threads: usize,
) -> Outcome<Bound<'py, PyArray1<f64>>> {
    let weights = samples.run(py, threads, |kernel, source, target, monitor| {
        tutelage_mil::kernel_mean_matching(kernel, source, target, most, default_memory(), monitor)
    })?;
    Ok(PyArray1::from_vec(py, weights))
}

/// `H`, `c`, the lower and upper bounds, and `A` with `b`.
#[derive(FromPyObject)]
pub(crate) struct Program<'py>(
    PyReadonlyArray2<'py, f64>,
    Vector<'py>,
    (Vector<'py>, Vector<'py>),
    (PyReadonlyArray2<'py, f64>, Vector<'py>),
);

/// The fields of `QpSolution`, from the variables and the multipliers in `start`.
#[pyfunction]
pub(crate) fn solve_qp<'py>(
    py: Python<'py>,
    program: Program,
    start: (Vector, Vector),
    tolerance: Option<f64>,
    threads: usize,
) -> Outcome<Bound<'py, PyDict>> {
    let Program(hessian, linear, (lower, upper), (equalities, totals)) = program;
    let (hessian, equalities) = (dense(hessian.as_array())?, equalities.as_array());
    let (totals, x, multipliers) = (to_vec(&totals), to_vec(&start.0), to_vec(&start.1));
    ensure_count("right sides of the equalities", totals.len(), equalities.nrows())?;
    let mut problem = Problem::new(to_vec(&linear))?.bounds(to_vec(&lower), to_vec(&upper))?;
    for (coefficients, total) in equalities.rows().into_iter().zip(totals) {
        problem = problem.equality(coefficients.to_vec(), total)?;
    }
    let solver = tolerance.into_iter().fold(Solver::default(), Solver::tolerance);
    let solution = run(py, threads, |monitor| {
        let solver = solver.memory(default_memory()).monitor(monitor);
        solver.solve_from(&mut DenseHessian::new(hessian)?, &problem, &x, &multipliers)
    })?;
    Ok(fields(py, solution)?)
}

fn fields(py: Python<'_>, solution: Solution) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("status", solution.status.to_string())?;
    fields.set_item("x", PyArray1::from_vec(py, solution.x))?;
    fields.set_item("objective", solution.objective)?;
    fields.set_item("multipliers", PyArray1::from_vec(py, solution.multipliers))?;
    fields.set_item("bound_multipliers", PyArray1::from_vec(py, solution.bound_multipliers))?;
    fields.set_item("stationarity", solution.residual.stationarity)?;
    fields.set_item("feasibility", solution.residual.feasibility)?;
    Ok(fields)
}
