//! Metrics of one class's scores. Tied rows are retrieved together, so row order never matters.

use serde::Serialize;

/// Rows in order of falling score, with the counts at each distinct score.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    cuts: Vec<Cut>,
}

/// The rows that score at least `threshold`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cut {
    threshold: f64,
    positives: f64,
    negatives: f64,
}

/// One point of a precision-recall curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CurvePoint {
    /// The least score that is retrieved.
    pub threshold: f64,
    /// The share of the positives that are retrieved.
    pub recall: f64,
    /// The share of the retrieved rows that are positive.
    pub precision: f64,
}

impl Ranking {
    /// Ranks rows given as `(score, is positive)`.
    pub fn new(rows: impl IntoIterator<Item = (f64, bool)>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut cut = Cut::default();
        let cuts = rows.chunk_by(|a, b| a.0 == b.0).map(|tied| {
            let positives = tied.iter().filter(|row| row.1).count();
            cut.threshold = tied[0].0;
            cut.positives += positives as f64;
            cut.negatives += (tied.len() - positives) as f64;
            cut
        });
        Self { cuts: cuts.collect() }
    }

    /// The mean over the positives of the precision at each, without interpolation.
    /// It is undefined without positives.
    pub fn average_precision(&self) -> Option<f64> {
        let all = self.cuts.last().filter(|all| all.positives > 0.0)?;
        let gain = |(before, cut): (Cut, Cut)| (cut.positives - before.positives) * cut.precision();
        Some(self.steps().map(gain).sum::<f64>() / all.positives)
    }

    /// The chance that a positive outscores a negative, ties counting half: the area under the
    /// ROC curve. It is undefined unless there are both.
    pub fn auc(&self) -> Option<f64> {
        let all = self.cuts.last().filter(|all| all.positives > 0.0 && all.negatives > 0.0)?;
        let trapezoid = |(before, cut): (Cut, Cut)| {
            (cut.negatives - before.negatives) * (cut.positives + before.positives) / 2.0
        };
        Some(self.steps().map(trapezoid).sum::<f64>() / (all.positives * all.negatives))
    }

    /// The precision-recall curve, with a point wherever the recall rises.
    pub fn precision_recall(&self) -> Vec<CurvePoint> {
        let positives = self.cuts.last().map_or(0.0, |all| all.positives);
        let point = |(_, cut): (Cut, Cut)| CurvePoint {
            threshold: cut.threshold,
            recall: cut.positives / positives,
            precision: cut.precision(),
        };
        self.steps().filter(|(before, cut)| cut.positives > before.positives).map(point).collect()
    }

    /// The precision where the recall first reaches `recall`. It is undefined without positives.
    pub fn precision_at(&self, recall: f64) -> Option<f64> {
        let all = self.cuts.last()?.positives;
        let is_short = |cut: &Cut| cut.positives == 0.0 || cut.positives / all < recall;
        self.cuts.get(self.cuts.partition_point(is_short)).map(|cut| cut.precision())
    }

    /// The recall when the share `rate` of the negatives is retrieved: a point of the ROC curve.
    /// It is undefined unless there are positives and negatives.
    pub fn recall_at(&self, rate: f64) -> Option<f64> {
        let all = self.cuts.last().filter(|all| all.positives > 0.0 && all.negatives > 0.0)?;
        let negatives = rate * all.negatives;
        let at = self.cuts.partition_point(|cut| cut.negatives <= negatives);
        let before = self.cuts[..at].last().copied().unwrap_or_default();
        // The curve runs straight through tied rows.
        let tied = self.cuts.get(at).map_or(0.0, |next| {
            let part = (negatives - before.negatives) / (next.negatives - before.negatives);
            part * (next.positives - before.positives)
        });
        Some((before.positives + tied) / all.positives)
    }

    /// Each cut, after the one before it.
    fn steps(&self) -> impl Iterator<Item = (Cut, Cut)> {
        let cuts = self.cuts.iter().copied();
        [Cut::default()].into_iter().chain(cuts.clone()).zip(cuts)
    }
}

impl Cut {
    fn precision(self) -> f64 {
        self.positives / (self.positives + self.negatives)
    }
}
