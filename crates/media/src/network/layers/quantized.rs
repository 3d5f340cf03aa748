//! A linear layer in eight-bit integers, for processors with AVX2.
//!
//! Inputs and weights are rounded in blocks of 64 values, each block with its own step. One
//! instruction multiplies 32 pairs of bytes and adds neighbours, and such results are summed over a
//! block in 16 bits. That is four times the work of an instruction in single precision.
//!
//! The sums cannot overflow. Each covers half of a block, the step keeps the length of either half
//! below √2¹⁵, and a dot product is at most the product of the lengths.

use std::arch::x86_64::{__m256, __m256i};
use std::array::from_fn;

use bytemuck::cast;
use pulp::x86::V3;
use tutelage_linalg::vectorized;

/// Values that share a step.
const BLOCK: usize = 64;
/// Values of one row that are multiplied at once.
const GROUP: usize = 4;
/// The rows and the outputs of a tile, whose sums stay in registers.
const ROWS: usize = 4;
const OUTPUTS: usize = 16;
/// Panels of weights that are applied to all rows before the next ones, and so stay in the cache.
const PANELS: usize = 4;
/// The greatest length of half a block. Rounding adds at most √32 / 2, and 181² is below 2¹⁵.
const LENGTH: f32 = 178.0;
/// What is added to the inputs, which the instruction takes without a sign.
const OFFSET: i16 = 128;

/// One block of each row in a tile.
#[derive(Clone, Copy)]
struct Inputs {
    groups: [[i32; BLOCK / GROUP]; ROWS],
    steps: [f32; ROWS],
}

/// One block of each output in a panel. A register holds a group of each of eight outputs.
struct Weights {
    groups: [[__m256i; 2]; BLOCK / GROUP],
    /// Where the sums start, so as to cancel [`OFFSET`]. They wrap on the way, but end in range.
    starts: [__m256i; 2],
    steps: [__m256; 2],
}

/// `x ↦ W x + b`.
pub(super) struct Quantized {
    simd: V3,
    blocks: usize,
    /// Each panel's blocks, in order.
    weights: Vec<Weights>,
    bias: Vec<f32>,
}

impl Quantized {
    /// Rounds `weights`, which have a row for each of `bias`, if the processor and the shape allow.
    pub(super) fn new(weights: &[f32], bias: &[f32]) -> Option<Self> {
        let (simd, inputs) = (V3::try_new()?, weights.len().checked_div(bias.len())?);
        if inputs == 0 || !inputs.is_multiple_of(BLOCK) || !bias.len().is_multiple_of(OUTPUTS) {
            return None;
        }
        let blocks = inputs / BLOCK;
        let mut packed = Vec::with_capacity(blocks * bias.len() / OUTPUTS);
        vectorized(
            #[inline(always)]
            || {
                for panel in weights.as_chunks::<BLOCK>().0.chunks_exact(OUTPUTS * blocks) {
                    for block in 0..blocks {
                        packed
                            .push(Weights::new(from_fn(|output| &panel[output * blocks + block])));
                    }
                }
            },
        );
        Some(Self { simd, blocks, weights: packed, bias: bias.to_vec() })
    }

    /// The number of inputs and of outputs.
    pub(super) fn shape(&self) -> (usize, usize) {
        (self.blocks * BLOCK, self.bias.len())
    }

    /// The outputs of each row of `rows`.
    pub(super) fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let (inputs, outputs) = self.shape();
        let count = rows.len() / inputs;
        let mut out = vec![0.0; count.next_multiple_of(ROWS) * outputs];
        vectorized(
            #[inline(always)]
            || self.multiply(&self.round_rows(rows), &mut out),
        );
        out.truncate(count * outputs);
        out
    }

    #[inline(always)]
    fn round_rows(&self, rows: &[f32]) -> Vec<Inputs> {
        let rows = rows.as_chunks::<BLOCK>().0.chunks_exact(self.blocks);
        let blank = Inputs { groups: [[0; BLOCK / GROUP]; ROWS], steps: [0.0; ROWS] };
        let mut tiles = vec![blank; rows.len().div_ceil(ROWS) * self.blocks];
        for (row, blocks) in rows.enumerate() {
            for (tile, block) in tiles[row / ROWS * self.blocks..].iter_mut().zip(blocks) {
                let step = step_for(block, largest_magnitude(block));
                tile.groups[row % ROWS] = cast(round(block, step, OFFSET));
                tile.steps[row % ROWS] = step;
            }
        }
        tiles
    }

    #[inline(always)]
    fn multiply(&self, tiles: &[Inputs], out: &mut [f32]) {
        let (out, bias) = (out.as_chunks_mut::<OUTPUTS>().0, self.bias.as_chunks::<OUTPUTS>().0);
        for first in (0..bias.len()).step_by(PANELS) {
            let strips = out.chunks_exact_mut(ROWS * bias.len());
            for (inputs, strip) in tiles.chunks_exact(self.blocks).zip(strips) {
                for panel in first..bias.len().min(first + PANELS) {
                    let weights = &self.weights[panel * self.blocks..][..self.blocks];
                    let totals = tile(self.simd, inputs, weights, cast(bias[panel]));
                    for (row, total) in totals.into_iter().enumerate() {
                        strip[row * bias.len() + panel] = cast(total);
                    }
                }
            }
        }
    }
}

impl Weights {
    #[inline(always)]
    fn new(blocks: [&[f32; BLOCK]; OUTPUTS]) -> Self {
        let mut groups = [[[0_u8; GROUP]; OUTPUTS]; BLOCK / GROUP];
        let (mut starts, mut steps) = ([[0_i16; 2]; OUTPUTS], [0.0; OUTPUTS]);
        for (output, block) in blocks.into_iter().enumerate() {
            // Two neighbours times 255 must fit 16 bits, or the instruction would saturate.
            let pairs: [f32; BLOCK / 2] = from_fn(|i| block[2 * i].abs() + block[2 * i + 1].abs());
            steps[output] = step_for(block, largest_magnitude(&pairs));
            let bytes = round(block, steps[output], 0);
            let mut sums = [0_i16; GROUP];
            for (group, bytes) in groups.iter_mut().zip(bytes.as_chunks::<GROUP>().0) {
                group[output] = *bytes;
                sums = from_fn(|i| sums[i] + i16::from(bytes[i].cast_signed()));
            }
            starts[output] = from_fn(|i| (sums[2 * i] + sums[2 * i + 1]).wrapping_mul(-OFFSET));
        }
        Self { groups: groups.map(cast), starts: cast(starts), steps: cast(steps) }
    }
}

#[inline(always)]
fn tile(
    simd: V3,
    inputs: &[Inputs],
    weights: &[Weights],
    bias: [__m256; 2],
) -> [[__m256; 2]; ROWS] {
    let V3 { avx, avx2, fma, .. } = simd;
    let mut totals = [bias; ROWS];
    for (inputs, weights) in inputs.iter().zip(weights) {
        let mut sums = [weights.starts; ROWS];
        for (group, weights) in weights.groups.iter().enumerate() {
            for (sums, inputs) in sums.iter_mut().zip(&inputs.groups) {
                let inputs = avx._mm256_set1_epi32(inputs[group]);
                for (sum, &weights) in sums.iter_mut().zip(weights) {
                    *sum = avx2._mm256_add_epi16(*sum, avx2._mm256_maddubs_epi16(inputs, weights));
                }
            }
        }
        for row in 0..ROWS {
            for half in 0..2 {
                let sum = avx2._mm256_madd_epi16(sums[row][half], avx._mm256_set1_epi16(1));
                let (sum, step) = (avx._mm256_cvtepi32_ps(sum), inputs.steps[row]);
                let step = avx._mm256_mul_ps(weights.steps[half], avx._mm256_set1_ps(step));
                totals[row][half] = fma._mm256_fmadd_ps(sum, step, totals[row][half]);
            }
        }
    }
    totals
}

#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    // Magnitudes are ordered as their bits are, and a maximum of integers vectorises.
    f32::from_bits(values.iter().fold(0, |largest, value| value.abs().to_bits().max(largest)))
}

/// The finest step at which `peak` fits a byte and both halves of `block` are short enough.
#[inline(always)]
fn step_for(block: &[f32; BLOCK], peak: f32) -> f32 {
    let mut squares = [0.0; 2 * GROUP];
    for values in block.as_chunks::<{ 2 * GROUP }>().0 {
        squares = from_fn(|i| values[i].mul_add(values[i], squares[i]));
    }
    let squares: [f32; GROUP] = from_fn(|i| squares[i] + squares[i + GROUP]);
    let longest = (squares[0] + squares[1]).max(squares[2] + squares[3]).sqrt();
    (longest / LENGTH).max(peak / 127.0).max(f32::MIN_POSITIVE)
}

/// The nearest multiples of `step`, plus `offset`, as bytes.
#[inline(always)]
fn round(block: &[f32; BLOCK], step: f32, offset: i16) -> [u8; BLOCK] {
    // Adding this rounds to an integer, and leaves it in the low bits.
    let rounder = 1.5 * (1 << 23) as f32 + f32::from(offset);
    let (scale, mut bytes) = (step.recip(), [0; BLOCK]);
    for (byte, value) in bytes.iter_mut().zip(block) {
        *byte = value.mul_add(scale, rounder).to_bits() as u8;
    }
    bytes
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Rows of many shapes serve as both inputs and weights. So each meets itself, which is the
    /// case that would overflow.
    #[test]
    fn products_are_close_even_for_parallel_rows() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let (count, width) = (48, 3 * BLOCK);
        let mut value = |row: usize, column: usize| match row % 6 {
            0 => 1.0,
            1 => -3.0,
            2 => f32::from(column % BLOCK < 2),
            3 => 0.0,
            4 => random.random_range(-1.0_f32..1.0).powi(9),
            _ => random.random_range(-1e3..1e3),
        };
        let rows: Vec<f32> = (0..count * width).map(|i| value(i / width, i % width)).collect();
        let Some(layer) = Quantized::new(&rows, &vec![0.5; count]) else {
            return assert!(V3::try_new().is_none());
        };
        let found = layer.apply(&rows[..(count - 1) * width]);
        assert_eq!(found.len(), (count - 1) * count);
        let dot = |a: usize, b: usize| -> f32 {
            (0..width).map(|i| rows[a * width + i] * rows[b * width + i]).sum()
        };
        for (at, found) in found.into_iter().enumerate() {
            let (a, b) = (at / count, at % count);
            let allowed = 0.035 * (dot(a, a) * dot(b, b)).sqrt();
            assert!((found - 0.5 - dot(a, b)).abs() <= allowed, "rows {a} and {b}: {found}");
        }
    }
}
