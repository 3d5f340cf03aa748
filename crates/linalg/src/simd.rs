//! Loops over vectors, compiled for the widest instructions that the processor has.

use crate::Real;

/// Independent partial sums in a reduction. Being fixed, they fix the order of additions.
pub(crate) const LANES: usize = 32;

/// Runs `work` with the processor's best instruction set enabled.
///
/// Mark the closure `#[inline(always)]`: only inlined code gains.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// `Σ term(a, b)`, for use inside [`vectorized`].
#[inline(always)]
pub(crate) fn sum_pairs<A: Copy, B: Copy, T: Real>(
    a: &[A],
    b: &[B],
    add_term: impl Fn(A, B, T) -> T,
) -> T {
    debug_assert_eq!(a.len(), b.len());
    let ((a_runs, a_rest), (b_runs, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut wide = [T::default(); LANES];
    for (a, b) in a_runs.iter().zip(b_runs) {
        for lane in 0..LANES {
            wide[lane] = add_term(a[lane], b[lane], wide[lane]);
        }
    }
    let mut narrow: [T; 8] =
        std::array::from_fn(|i| (wide[i] + wide[i + 8]) + (wide[i + 16] + wide[i + 24]));
    let ((a_runs, a_rest), (b_runs, b_rest)) = (a_rest.as_chunks::<8>(), b_rest.as_chunks::<8>());
    for (a, b) in a_runs.iter().zip(b_runs) {
        for lane in 0..8 {
            narrow[lane] = add_term(a[lane], b[lane], narrow[lane]);
        }
    }
    let half: [T; 4] = std::array::from_fn(|i| narrow[i] + narrow[i + 4]);
    let total = (half[0] + half[2]) + (half[1] + half[3]);
    a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| add_term(a, b, total))
}

/// `Σ aᵢ bᵢ`, in the precision of `b`.
pub fn dot<S: Copy + Into<T>, T: Real>(a: &[S], b: &[T]) -> T {
    vectorized(
        #[inline(always)]
        || sum_pairs(a, b, |a: S, b, total| a.into().mul_add(b, total)),
    )
}

/// `y += scale · x`, in the precision of `y`.
pub fn axpy<S: Copy + Into<T>, T: Real>(y: &mut [T], scale: T, x: &[S]) {
    debug_assert_eq!(x.len(), y.len());
    vectorized(
        #[inline(always)]
        move || {
            for (y, &x) in y.iter_mut().zip(x) {
                *y = x.into().mul_add(scale, *y);
            }
        },
    );
}

/// Replaces each value by its exponential, to within two units in the last place.
pub fn exp_in_place<T: Real>(values: &mut [T]) {
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                *value = value.exp_inline();
            }
        },
    );
}

/// `Σ aᵢ²`, in double precision.
pub(crate) fn sum_squares(a: &[f32]) -> f64 {
    vectorized(
        #[inline(always)]
        || sum_pairs(a, a, |a, _, total: f64| f64::from(a).mul_add(a.into(), total)),
    )
}

/// `Σ (aᵢ − bᵢ)²`.
pub(crate) fn sum_squared_differences<S: Copy + Into<f64>>(a: &[S], b: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || sum_pairs(a, b, |a: S, b, total: f64| (a.into() - b).mul_add(a.into() - b, total)),
    )
}

/// `y += Σ scale · x` over the given pairs. Four at a time keep more reads from memory in flight.
pub(crate) fn add_combination(y: &mut [f64], terms: &[(f64, &[f64])]) {
    let (runs, rest) = terms.as_chunks::<4>();
    vectorized(
        #[inline(always)]
        || {
            for &[(p, a), (q, b), (r, c), (s, d)] in runs {
                for ((((y, a), b), c), d) in y.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    *y = d.mul_add(s, c.mul_add(r, b.mul_add(q, a.mul_add(p, *y))));
                }
            }
        },
    );
    for &(scale, x) in rest {
        axpy(y, scale, x);
    }
}
