//! Hits that are off the topic.
//!
//! A search's mistakes resemble one another: every watch that "track" finds is labelled alike. A
//! model of the labels takes such a group for a part of the class. What gives it away is that a
//! source which does not share the mistake scores it well below the class's best hits. A row's
//! *relevance*, from 0 to 1, is the chance that it is not such a hit.

use tutelage_core::Dense;

use super::sample::{Sample, Tally, Trend};

/// The quantile of a label's scores that marks its best hits. It lies among the right ones even
/// if most are wrong.
const BEST: f64 = 0.85;
/// A hit is as likely off the topic as on it at this share of the way from the other rows' mean
/// score to the best hits'. Wrong hits match a part of the query, and so lie about half way.
const MIDPOINT: f64 = 0.65;
/// The log-odds that the whole of that way is worth.
const STEEPNESS: f64 = 12.0;
/// Wrong hits are taken to look half like the class, for the same reason.
const RESEMBLANCE: f64 = 0.5;
/// The prior's standard deviation for the share of doubts that are just, about a mean of 1. It
/// decides only where the features are too weak to.
const PRIOR_DEVIATION: f64 = 0.3;
/// Neither outside scores nor the features overrule the other beyond this chance.
const SUREST: f64 = 0.97;

/// One source's scores for one class, on the sample's rows that it knows.
#[derive(Clone, Default)]
pub(super) struct Contrast {
    /// Those of the rows with the class's label, ascending.
    hits: Vec<f64>,
    others: Tally,
}

impl Contrast {
    /// The contrast for each class, from a row of `table` for each of the sample's.
    pub(super) fn each(sample: &Sample, table: &Dense<f32>, known: &[bool]) -> Vec<Self> {
        let mut all = vec![Self::default(); sample.width() - 1];
        for (at, drawn) in sample.rows.iter().enumerate().filter(|&(at, _)| known[at]) {
            for (class, (contrast, &score)) in all.iter_mut().zip(table.row(at)).enumerate() {
                match class == drawn.label {
                    true => contrast.hits.push(score.into()),
                    false => contrast.others.add(score.into(), drawn.weight),
                }
            }
        }
        all.iter_mut().for_each(|contrast| contrast.hits.sort_by(f64::total_cmp));
        all
    }

    /// How far the hits' mean lies above the other rows'.
    fn gap(&self) -> f64 {
        // Fewer hits cannot outvote one of their number.
        if self.hits.len() < 3 {
            return 0.0;
        }
        self.hits.iter().sum::<f64>() / self.hits.len() as f64 - self.others.mean()
    }

    /// The gap in standard deviations of the other rows.
    fn separation(&self) -> f64 {
        self.gap() / self.others.deviation().max(1e-3)
    }
}

/// The map from a hit's score for its own class to its relevance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    /// The other rows' mean score.
    zero: f64,
    /// The distance from there to a score that leaves no doubt.
    unit: f64,
    /// From 0 to 1, how far the source is believed for this class.
    belief: f64,
}

impl Scale {
    /// The scales of the views' regressions, for [`proportional`](Self::proportional).
    pub(super) fn of_views(contrasts: &[Contrast]) -> Vec<Self> {
        let scale = |contrast: &Contrast| Self {
            zero: contrast.others.mean(),
            unit: contrast.gap().max(f64::EPSILON),
            belief: f64::from(contrast.gap() > 0.0),
        };
        contrasts.iter().map(scale).collect()
    }

    /// The scales of outside scores, for [`stepped`](Self::stepped).
    ///
    /// A name that means nothing is closer to some classes' rows than to others by chance, but
    /// seldom by half a standard deviation, and not on average. Belief starts there, and is whole
    /// at one.
    pub(super) fn of_outside(contrasts: &[Contrast]) -> Vec<Self> {
        let separations = contrasts.iter().map(Contrast::separation).filter(|&own| own != 0.0);
        let usual = tutelage_core::mean(separations).unwrap_or_default();
        let scale = |contrast: &Contrast| {
            let (zero, hits) = (contrast.others.mean(), &contrast.hits);
            let best = hits.get((BEST * hits.len() as f64) as usize).map_or(0.0, |s| s - zero);
            let belief = (2.0 * contrast.separation().min(usual) - 1.0).clamp(0.0, 1.0);
            Self { zero, unit: best.max(f64::EPSILON), belief: belief * f64::from(best > 0.0) }
        };
        contrasts.iter().map(scale).collect()
    }

    pub(super) fn is_believed(&self) -> bool {
        self.belief > 0.0
    }

    /// Relevance that falls in proportion below the hits' mean. A regression's scores are too
    /// noisy to show where the right hits end.
    pub(super) fn proportional(&self, score: f32) -> f32 {
        self.relevance(score, |way| way.clamp(0.0, 1.0))
    }

    /// Relevance that falls steeply some way below the best hits.
    pub(super) fn stepped(&self, score: f32) -> f32 {
        self.relevance(score, |way| logistic(STEEPNESS * (way - MIDPOINT)))
    }

    fn relevance(&self, score: f32, curve: impl Fn(f64) -> f64) -> f32 {
        (1.0 - self.belief * (1.0 - curve((f64::from(score) - self.zero) / self.unit))) as f32
    }
}

/// The features' answer to doubts from outside.
///
/// A right hit whose caption says nothing scores as low as a wrong one, but it looks like the hits
/// that score high. How much lower the features score the doubted hits tells which share of the
/// doubts is just, and a row's own score then tells whether it is among those.
pub(super) struct Appeal {
    /// For each class, the features' mean score of hits that are beyond doubt.
    levels: Vec<f64>,
    /// How much lower they score a wrong hit.
    gap: f64,
    variance: f64,
    /// The log-odds that a doubt is unjust.
    log_odds: f64,
}

impl Appeal {
    /// Compares each row's `relevance` with the features' scores of the sample, from a regression
    /// on that relevance. It is `None` if the features cannot tell the classes apart.
    pub(super) fn new(sample: &Sample, scores: &Dense<f32>, relevance: &[f32]) -> Option<Self> {
        let contrasts = Contrast::each(sample, scores, &vec![true; scores.rows()]);
        let hits =
            sample.rows.iter().enumerate().filter(|(_, drawn)| drawn.label < contrasts.len());
        let points: Vec<_> = hits
            .map(|(at, d)| (d.label, relevance[d.row].into(), scores.row(at)[d.label].into()))
            .collect();
        let Trend { slope, precision, variance, intercepts } =
            Trend::fit(&points, contrasts.len())?;
        let total =
            |of: &dyn Fn(usize, f64) -> f64| points.iter().map(|p| of(p.0, p.1)).sum::<f64>();
        let gaps: Vec<_> = contrasts.iter().map(Contrast::gap).collect();
        let gap = (1.0 - RESEMBLANCE) * total(&|class, _| gaps[class]) / total(&|_, share| share);

        let (seen, assumed) = (precision * gap * gap, PRIOR_DEVIATION.powi(-2));
        let just = ((seen * slope / gap + assumed) / (seen + assumed)).clamp(1.0 - SUREST, SUREST);
        let levels = intercepts.iter().map(|intercept| intercept + slope).collect();
        (gap > 0.0).then(|| Self { levels, gap, variance, log_odds: ((1.0 - just) / just).ln() })
    }

    /// The revised `relevance` of a hit of `class`, to which the features give `score`.
    pub(super) fn revised(&self, class: usize, score: f32, relevance: f32) -> f32 {
        let above_middle = f64::from(score) - self.levels[class] + self.gap / 2.0;
        let unjust = logistic(self.log_odds + self.gap / self.variance * above_middle);
        relevance + (1.0 - relevance) * unjust as f32
    }
}

fn logistic(log_odds: f64) -> f64 {
    (1.0 + (-log_odds).exp()).recip()
}
