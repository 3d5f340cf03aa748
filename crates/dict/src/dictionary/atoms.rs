//! The atom step: `dₖ ← dₖ + (Fₖ − D Uₖ) / Uₖₖ` for each atom in turn, kept in the unit ball.

use tutelage_core::{Dense, Result, block_ranges, ensure_count};
use tutelage_linalg::{Accum, axpy, dot, multiply, view, view_mut};

/// The atoms whose steps come from one matrix product.
const GROUP: usize = 16;

/// The atom step: moves each atom in turn to where it best fits some coded samples.
///
/// `products` is U = Σ a a' and `weighted_samples` is F = Σ a x', both with a row for each atom.
/// An atom whose Uₖₖ is at most `negligible` is unused, and does not take a step.
///
/// A group's steps are found at once, and each is then corrected for the moves before it. That
/// equals taking them one by one, but reads the dictionary only once for the group.
pub fn sweep_atoms(
    atoms: &mut Dense<f32>,
    products: &Dense<f64>,
    weighted_samples: &Dense<f32>,
    negligible: f64,
) -> Result<()> {
    ensure_count("columns of F", weighted_samples.columns(), atoms.columns())?;
    for side in [weighted_samples.rows(), products.rows(), products.columns()] {
        ensure_count("atoms in U and F", side, atoms.rows())?;
    }
    let rate = |atom| match products.row(atom)[atom] {
        square if square > negligible => square.recip(),
        _ => 0.0,
    };
    for group in block_ranges(atoms.rows(), GROUP) {
        let couplings = Dense::from_fn(group.len(), atoms.rows(), |at, other| {
            (products.row(group.start + at)[other] * rate(group.start + at)) as f32
        });
        let mut steps = weighted_samples.slice(group.clone()).into_owned();
        for (at, atom) in group.clone().enumerate() {
            let rate = rate(atom);
            steps.row_mut(at).iter_mut().for_each(|x| *x = (f64::from(*x) * rate) as f32);
        }
        multiply(view_mut(&mut steps), Accum::Add, view(&couplings), view(atoms), -1.0);

        for (at, atom) in group.clone().enumerate() {
            let mut moved = steps.row(at).to_vec();
            axpy(&mut moved, 1.0, atoms.row(atom));
            let length = dot::<f32, f32>(&moved, &moved).sqrt().max(1.0);
            for (old, change) in atoms.row_mut(atom).iter_mut().zip(&mut moved) {
                let new = *change / length;
                (*old, *change) = (new, new - *old);
            }
            for later in at + 1..group.len() {
                axpy(steps.row_mut(later), -couplings.row(later)[atom], &moved);
            }
        }
    }
    Ok(())
}

/// Points an atom along `direction`. Returns false, and leaves it, if that has no length.
pub(super) fn point_along(atom: &mut [f32], direction: &[f32]) -> bool {
    let length = direction.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
    if length > 0.0 {
        atom.iter_mut().zip(direction).for_each(|(to, &x)| *to = (f64::from(x) / length) as f32);
    }
    length > 0.0
}
