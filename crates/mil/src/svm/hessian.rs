//! The dual's Hessian, which is never assembled.
//!
//! The variables are `α`, then `β` for the samples with a privileged view, then `ν` if there is a
//! target. The quadratic form is a sum of three terms:
//!
//! ```text
//! Σₜ (yₜ∘α)' (K + offset) (yₜ∘α)  +  (α + β)' K̃ (α + β) / γ  +  (s∘(α + ν))' K (s∘(α + ν))
//! ```

use rayon::prelude::*;
use tutelage_core::Dense;
use tutelage_linalg::{Samples, grain, self_product, view};
use tutelage_qp::{Factor, Hessian};

pub(crate) struct DualHessian<'a> {
    pub(crate) kernel: Samples<'a>,
    /// The labellings `yₜ`, one a row, each times the root of its share.
    pub(crate) labellings: Dense<'static, f64>,
    /// 1 if the bias is absorbed into the kernel, and otherwise 0.
    pub(crate) offset: f64,
    pub(crate) privileged: Option<Privileged<'a>>,
    /// `s`, if there is a target.
    pub(crate) domain: Option<Vec<f64>>,
}

pub(crate) struct Privileged<'a> {
    pub(crate) kernel: Samples<'a>,
    /// `1/√γ`.
    pub(crate) scale: f64,
    /// The samples that have the view, ascending.
    pub(crate) samples: Vec<usize>,
    /// For each sample, its place among those.
    pub(crate) place: Vec<Option<usize>>,
}

/// What a variable stands for.
#[derive(Clone, Copy)]
pub(crate) enum Variable {
    Alpha { sample: usize },
    Beta { place: usize },
    Nu { sample: usize },
}

/// One term's share of some variables: for each, its place in the list, its row in the term's
/// kernel, and its coefficient.
type Uses = Vec<(usize, usize, f64)>;

impl DualHessian<'_> {
    pub(crate) fn privileged_count(&self) -> usize {
        self.privileged.as_ref().map_or(0, |privileged| privileged.samples.len())
    }

    #[inline]
    pub(crate) fn variable(&self, index: usize) -> Variable {
        let (samples, privileged) = (self.kernel.count(), self.privileged_count());
        match index.checked_sub(samples) {
            None => Variable::Alpha { sample: index },
            Some(place) if place < privileged => Variable::Beta { place },
            Some(rest) => Variable::Nu { sample: rest - privileged },
        }
    }

    #[inline]
    pub(crate) fn in_privileged(&self, index: usize) -> Option<(usize, f64)> {
        let privileged = self.privileged.as_ref()?;
        match self.variable(index) {
            Variable::Alpha { sample } => privileged.place[sample],
            Variable::Beta { place } => Some(place),
            Variable::Nu { .. } => None,
        }
        .map(|place| (place, privileged.scale))
    }

    #[inline]
    pub(crate) fn in_domain(&self, index: usize) -> Option<(usize, f64)> {
        let scales = self.domain.as_ref()?;
        match self.variable(index) {
            Variable::Alpha { sample } | Variable::Nu { sample } => Some((sample, scales[sample])),
            Variable::Beta { .. } => None,
        }
    }

    /// The `α` among ascending `variables`.
    fn alphas<'v>(&self, variables: &'v [usize]) -> &'v [usize] {
        &variables[..variables.partition_point(|&index| index < self.kernel.count())]
    }
}

/// The uses that a term makes of `variables`, and the rows of its kernel that they and `also`
/// touch. The uses refer to places in those rows.
fn uses(
    variables: &[usize],
    also: &[usize],
    role: impl Fn(usize) -> Option<(usize, f64)>,
) -> (Uses, Vec<usize>) {
    let roles = variables
        .iter()
        .enumerate()
        .filter_map(|(at, &index)| role(index).map(|(row, c)| (at, row, c)));
    let mut uses: Uses = roles.collect();
    let mut rows: Vec<_> = uses.iter().map(|entry| entry.1).chain(also.iter().copied()).collect();
    rows.sort();
    rows.dedup();
    uses.iter_mut().for_each(|entry| entry.1 = place_in(&rows, entry.1));
    (uses, rows)
}

fn place_in(rows: &[usize], row: usize) -> usize {
    rows.partition_point(|&other| other < row)
}

fn add_term(out: &mut Dense<f64>, kernel: &Dense<f64>, uses: &Uses) {
    let size = out.columns();
    let lines = out.values_mut().par_chunks_mut(size.max(1)).enumerate();
    lines.with_min_len(grain(4 * uses.len())).for_each(|(i, line)| {
        if let Ok(own) = uses.binary_search_by_key(&i, |entry| entry.0) {
            let (values, scale) = (kernel.row(uses[own].1), uses[own].2);
            uses.iter().for_each(|&(j, row, c)| line[j] += scale * c * values[row]);
        }
    });
}

impl<'a> DualHessian<'a> {
    /// Adds `H x` to `out` in double precision. Only the `wanted` entries are then right.
    pub(crate) fn add_exact_product(&mut self, x: &[f64], wanted: &[usize], out: &mut [f64]) {
        let (variables, values): (Vec<_>, Vec<_>) =
            x.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).unzip();
        let (_, columns) = uses(wanted, self.alphas(wanted), |index| self.in_domain(index));
        self.add_product_by(&variables, &values, out, |kernel, samples, weights, out| {
            kernel.add_exact_product(samples, weights, &columns, out);
        });
    }

    fn add_product_by(
        &mut self,
        variables: &[usize],
        steps: &[f64],
        out: &mut [f64],
        multiply: impl FnOnce(&mut Samples<'a>, &[usize], &Dense<f64>, &mut Dense<f64>),
    ) {
        let (count, labellings, alphas) =
            (self.kernel.count(), self.labellings.rows(), self.alphas(variables));
        let (out_alpha, rest) = out.split_at_mut(count);
        let (out_beta, out_nu) = rest.split_at_mut(self.privileged_count());

        // The first and the last term share one pass over the kernel.
        let (in_domain, samples) = uses(variables, alphas, |index| self.in_domain(index));
        let mut weights =
            Dense::zeros(labellings + usize::from(self.domain.is_some()), samples.len());
        for (&sample, step) in alphas.iter().zip(steps) {
            let at = place_in(&samples, sample);
            (0..labellings)
                .for_each(|t| weights.row_mut(t)[at] = self.labellings.row(t)[sample] * step);
        }
        in_domain
            .iter()
            .for_each(|&(j, at, scale)| weights.row_mut(labellings)[at] += scale * steps[j]);
        let mut products = Dense::zeros(weights.rows(), count);
        multiply(&mut self.kernel, &samples, &weights, &mut products);
        for t in 0..labellings {
            let constant = self.offset * weights.row(t).iter().sum::<f64>();
            let terms = self.labellings.row(t).iter().zip(products.row(t));
            out_alpha
                .iter_mut()
                .zip(terms)
                .for_each(|(out, (y, value))| *out += y * (value + constant));
        }
        if let Some(scales) = &self.domain {
            for (j, (scale, value)) in scales.iter().zip(products.row(labellings)).enumerate() {
                out_alpha[j] += scale * value;
                out_nu[j] += scale * value;
            }
        }

        let (in_privileged, places) = uses(variables, &[], |index| self.in_privileged(index));
        if let Some(privileged) = &mut self.privileged {
            let (mut weights, mut products) =
                (Dense::zeros(1, places.len()), Dense::zeros(1, out_beta.len()));
            in_privileged
                .iter()
                .for_each(|&(j, at, scale)| weights.row_mut(0)[at] += scale * scale * steps[j]);
            privileged.kernel.add_product(&places, &weights, &mut products);
            for ((out, value), &sample) in
                out_beta.iter_mut().zip(products.values()).zip(&privileged.samples)
            {
                out_alpha[sample] += value;
                *out += value;
            }
        }
    }
}

impl Hessian for DualHessian<'_> {
    fn size(&self) -> usize {
        self.kernel.count() + self.privileged_count() + self.domain.as_ref().map_or(0, Vec::len)
    }

    fn add_product(&mut self, variables: &[usize], steps: &[f64], out: &mut [f64]) {
        self.add_product_by(variables, steps, out, Samples::add_product);
    }

    fn submatrix(&self, variables: &[usize]) -> Dense<'static, f64> {
        let (size, alphas) = (variables.len(), self.alphas(variables));
        let (in_domain, samples) = uses(variables, alphas, |index| self.in_domain(index));
        let kernel = self.kernel.submatrix(&samples);
        let places: Vec<_> = alphas.iter().map(|&sample| place_in(&samples, sample)).collect();
        let labels = Dense::from_fn(size, self.labellings.rows(), |i, t| {
            alphas.get(i).map_or(0.0, |&sample| self.labellings.row(t)[sample])
        });
        let mut out = if labels.columns() > 1 {
            self_product(view(&labels))
        } else {
            Dense::zeros(size, size)
        };
        let lines = out.values_mut().par_chunks_mut(size.max(1)).zip(&places).enumerate();
        lines.with_min_len(grain(4 * size)).for_each(|(i, (line, &place))| {
            if let &[own] = labels.row(i) {
                line.iter_mut().zip(labels.values()).for_each(|(out, y)| *out = own * y);
            }
            let values = kernel.row(place);
            line.iter_mut().zip(&places).for_each(|(out, &j)| *out *= values[j] + self.offset);
        });
        add_term(&mut out, &kernel, &in_domain);
        drop(kernel);
        if let Some(privileged) = &self.privileged {
            let (in_privileged, places) = uses(variables, &[], |index| self.in_privileged(index));
            add_term(&mut out, &privileged.kernel.submatrix(&places), &in_privileged);
        }
        out
    }

    fn partners(&self, index: usize) -> Vec<usize> {
        let count = self.kernel.count();
        let sample = match (self.variable(index), &self.privileged) {
            (Variable::Beta { place }, Some(privileged)) => privileged.samples[place],
            (Variable::Alpha { sample } | Variable::Nu { sample }, _) => sample,
            (Variable::Beta { .. }, None) => {
                unreachable!("there is no β without a privileged view")
            }
        };
        let beta = self.in_privileged(sample).map(|(place, _)| count + place);
        let nu = self.domain.as_ref().map(|_| count + self.privileged_count() + sample);
        [Some(sample), beta, nu].into_iter().flatten().filter(|&other| other != index).collect()
    }

    fn factor(&self) -> Option<&dyn Factor> {
        let kernels =
            std::iter::once(&self.kernel).chain(self.privileged.iter().map(|p| &p.kernel));
        kernels.into_iter().all(|kernel| kernel.factor().is_some()).then_some(self)
    }
}
