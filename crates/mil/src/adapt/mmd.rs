//! The maximum mean discrepancy: the distance between two samples' means in a kernel's feature
//! space.

use tutelage_core::{Dense, Error, Features, Memory, Monitor, Result};
use tutelage_linalg::{Gram, GramSettings, Groups, Kernel, Samples};
use tutelage_qp::{Problem, Solver, Status};

use crate::svm::DualHessian;

/// The MMD between two samples: the biased estimate, which is never negative, and not squared.
///
/// It takes no more memory than a few tiles of the kernel.
pub fn mmd(kernel: Kernel, source: &Features, target: &Features, monitor: &Monitor) -> Result<f64> {
    if kernel == Kernel::Precomputed {
        return Err(Error::Data(
            "the MMD needs the rows themselves, not a precomputed kernel".into(),
        ));
    }
    let gram = gram_of(kernel, source, target, Memory(0), monitor)?;
    let (own, other) = (
        gram.mean_similarity("source", source, monitor)?,
        gram.mean_similarity("target", target, monitor)?,
    );
    let across = other.across.iter().sum::<f64>() / source.rows() as f64;
    Ok((own.within - 2.0 * across + other.within).max(0.0).sqrt())
}

/// Weights for the `source` rows that bring their mean closest to the `target`'s.
///
/// The weights lie between 0 and `most`, which is at least 1, and average 1.
pub fn kernel_mean_matching(
    kernel: Kernel,
    source: &Features,
    target: &Features,
    most: f64,
    memory: Memory,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    if most.is_nan() || most < 1.0 {
        return Err(Error::setting("the largest weight", "1 or more", most));
    }
    let (count, third) = (source.rows(), Memory(memory.0 / 3));
    let gram = gram_of(kernel, source, target, third, monitor)?;
    let across = gram.mean_similarity("target", target, monitor)?.across;
    let own = gram.mean_similarity("source", source, monitor)?.across;
    // In steps from equal weights, ½ m ‖mean − target‖² has the Hessian K/m and this gradient.
    let slopes: Vec<_> = own.iter().zip(&across).map(|(own, across)| own - across).collect();
    let (least, greatest) =
        slopes.iter().fold((f64::MAX, f64::MIN), |(l, g), &s| (l.min(s), g.max(s)));
    let rounding = 1e-12 * own.iter().fold(f64::MIN_POSITIVE, |top, own| top.max(own.abs()));
    let mut hessian = DualHessian {
        kernel: Samples::new(&gram, &Groups::singles(0..count), third)?,
        labellings: Dense::from_fn(1, count, |_, _| (count as f64).sqrt().recip()),
        offset: 0.0,
        privileged: None,
        domain: None,
    };
    let problem = Problem::new(slopes)?
        .bounds(vec![-1.0; count], vec![most - 1.0; count])?
        .equality(vec![1.0; count], 0.0)?;
    let solver = Solver::default().absolute_tolerance((1e-5 * (greatest - least)).max(rounding));
    let solution = solver.memory(third).monitor(monitor).solve(&mut hessian, &problem)?;
    match solution.status {
        Status::Converged => Ok(solution.x.iter().map(|step| 1.0 + step).collect()),
        status => {
            Err(Error::NotConverged(format!("kernel mean matching {status}; scale the features")))
        }
    }
}

fn gram_of<'a>(
    kernel: Kernel,
    source: &'a Features,
    target: &Features,
    memory: Memory,
    monitor: &Monitor,
) -> Result<Gram<'a>> {
    source.ensure_finite("source")?;
    target.ensure_finite("target")?;
    Gram::new(
        kernel,
        source,
        None,
        &GramSettings { memory, is_reused: true, ..GramSettings::default() },
        monitor,
    )
}
