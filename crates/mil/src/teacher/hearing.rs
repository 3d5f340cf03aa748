//! How far each source beside the features is heard.

use tutelage_core::Dense;
use tutelage_linalg::axpy;

use super::confusion::{Assessment, Confusion};
use super::sample::{Sample, Trend};

/// A source may merely repeat the labels if it leaves less than this share of the features' doubts.
/// An honest one clears fewer: those that weak features raise by chance.
const ECHO: f64 = 1.0 / 3.0;
/// Once what it owes to the labels is taken out, it must leave this share, or it still repeats them.
const CURED: f64 = 0.75;

/// What the teacher made of a privileged view, or of outside evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hearing {
    /// It tells nothing that the features do not.
    Uninformative,
    /// It predicts even the labels that the features doubt, as captions do that hold the query,
    /// and it was left out.
    RepeatsLabels,
    /// It repeats the labels, but how it varies among the rows of one label was used.
    WithinLabels,
    /// It was used as it is.
    Heard,
}

impl Hearing {
    /// Whether the source had a part in the verdict.
    pub fn is_used(self) -> bool {
        self >= Self::WithinLabels
    }
}

/// The features' own model of the labels, against which other sources are measured.
pub(super) struct Baseline<'a> {
    sample: &'a Sample,
    scores: &'a Dense<'a, f32>,
    model: Confusion,
}

impl<'a> Baseline<'a> {
    pub(super) fn new(sample: &'a Sample, scores: &'a Dense<f32>) -> Self {
        Self { sample, scores, model: Confusion::fit(sample, &[scores]) }
    }

    pub(super) fn assess(&self) -> Assessment {
        self.model.assess(self.sample, &[self.scores])
    }

    fn beside(&self, table: &Dense<f32>) -> Assessment {
        let tables = [self.scores, table];
        Confusion::fit(self.sample, &tables).assess(self.sample, &tables)
    }

    /// Decides on a source from its `table` of scores. `alone` is this model's assessment. One that
    /// repeats the labels may yet be [cured](Self::cure).
    pub(super) fn hear(&self, table: &Dense<f32>, alone: &Assessment) -> Hearing {
        let together = self.beside(table);
        if !together.beats(alone, self.sample) {
            return Hearing::Uninformative;
        }
        let is_honest = together.wrong >= ECHO * alone.wrong
            || together.shows_mistakes(self.sample, &[self.scores, table]);
        if is_honest { Hearing::Heard } else { Hearing::RepeatsLabels }
    }

    /// Takes each label's echo out of a source's `table`, and returns the echoes unless the source
    /// still repeats the labels. That can change as the soft labels do.
    pub(super) fn cure(&self, table: &mut Dense<f32>) -> Option<Dense<'static, f32>> {
        let echo = self.echo(table);
        for (at, drawn) in self.sample.rows.iter().enumerate() {
            axpy(table.row_mut(at), -1.0, echo.row(drawn.label));
        }
        (self.beside(table).wrong >= CURED * self.assess().wrong).then_some(echo)
    }

    /// For each label, the part of a source's scores that the label itself causes.
    ///
    /// Among the rows of one label, the source's score rises with the features' chance that the
    /// label is right. That slope is what the true class is worth to the source. Whatever else
    /// sets the label's mean scores apart is an echo of the label.
    fn echo(&self, table: &Dense<f32>) -> Dense<'static, f32> {
        let (sample, width) = (self.sample, self.sample.width());
        let posteriors = self.model.posteriors(sample, &[self.scores]);
        let hits = sample.rows.iter().enumerate().filter(|(_, drawn)| drawn.label + 1 < width);
        let points: Vec<_> = hits
            .map(|(at, d)| {
                (d.label, posteriors.row(at)[d.label].into(), table.row(at)[d.label].into())
            })
            .collect();
        let worth = Trend::fit(&points, width).map_or(0.0, |trend| trend.slope.max(0.0));
        let mut echo = sample.label_means(table);
        axpy(echo.values_mut(), -worth as f32, sample.label_means(&posteriors).values());
        if sample.totals[width - 1] == 0.0 {
            (0..width).for_each(|label| echo.row_mut(label)[width - 1] = 0.0);
        }
        echo
    }
}
