//! The two precisions that the numerical code runs in.

use std::fmt::Debug;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

/// `f32` or `f64`.
pub trait Real:
    bytemuck::Pod
    + Default
    + Debug
    + PartialOrd
    + Send
    + Sync
    + Into<f64>
    + From<f32>
    + Sum
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
{
    /// The nearest value.
    fn from_f64(value: f64) -> Self;

    /// `self · factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;

    /// `eˣ`, without branches or calls so that loops over it vectorise. Results too small to be
    /// normal numbers are zero, and those too large saturate.
    fn exp_inline(self) -> Self;

    /// `out = scale · left · right`, or `+=`, on this thread.
    fn multiply_here(
        out: MatMut<Self>,
        accum: Accum,
        left: MatRef<Self>,
        right: MatRef<Self>,
        scale: Self,
    );
}

/// `1/k!`, the Taylor coefficients of `exp`.
const TAYLOR: [f64; 14] = {
    let mut terms = [1.0; 14];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// `ln 2` as a part whose small multiples are exact in either precision, and the remainder.
const LN_2: (f64, f64) = (0.693_359_375, -2.121_944_400_546_905_8e-4);

macro_rules! real {
    ($float:ident, degree: $degree:expr, limit: $limit:expr) => {
        impl Real for $float {
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                $float::mul_add(self, factor, term)
            }

            #[inline(always)]
            fn exp_inline(self) -> Self {
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
                // Adding this rounds to an integer, and leaves it in the low bits.
                const ROUNDER: $float = 1.5 * (1_u64 << FRACTION_BITS) as $float;
                let x = if self > $limit { $limit } else { self };
                let rounded = x.mul_add(std::$float::consts::LOG2_E, ROUNDER);
                let halvings = ROUNDER - rounded;
                let rest =
                    halvings.mul_add(LN_2.1 as $float, halvings.mul_add(LN_2.0 as $float, x));
                let mut series = TAYLOR[$degree] as $float;
                for k in (0..$degree).rev() {
                    series = series.mul_add(rest, TAYLOR[k] as $float);
                }
                let exponent = rounded.to_bits() << FRACTION_BITS;
                let power = $float::from_bits(exponent.wrapping_add((1.0 as $float).to_bits()));
                if self < -$limit { 0.0 } else { series * power }
            }

            fn multiply_here(
                out: MatMut<Self>,
                accum: Accum,
                left: MatRef<Self>,
                right: MatRef<Self>,
                scale: Self,
            ) {
                matmul(out, accum, left, right, scale, Par::Seq);
            }
        }
    };
}

real!(f32, degree: 7, limit: 87.0);
real!(f64, degree: 13, limit: 708.0);
