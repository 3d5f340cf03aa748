//! A comparison as one self-contained web page.

use html_escape::encode_text;
use tutelage_pipeline::{Comparison, Entry, Verdict};

use crate::chart::{Axis, Chart, Series};

/// The width of the bar that shows an interval.
const BAR: f64 = 200.0;

/// The table, the findings and the charts, as HTML that needs no other file and no script.
pub fn comparison_page(comparison: &Comparison) -> String {
    Page(comparison).html()
}

struct Page<'a>(&'a Comparison);

impl Page<'_> {
    fn html(&self) -> String {
        let style = include_str!("page.css");
        let (measure, tested_on) = (encode_text(&self.0.measure), encode_text(&self.0.tested_on));
        let notes: String =
            self.0.notes.iter().map(|note| format!("<li>{}</li>\n", encode_text(note))).collect();
        let (rows, curves) = (self.rows(), self.curves().svg());
        let traces: String = self.traces().map(|chart| chart.svg()).collect();
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Comparison of methods</title>
<style>{style}</style>
<h1>Comparison of methods</h1>
<p>Scores are {measure}, in percent, on {tested_on}. Each difference is from the plain SVM on the
same rows, with its 95% interval.</p>
<ul>{notes}</ul>
<div class="table"><table>
<thead><tr><th>Method<th class="number">Score<th class="number">Difference<th class="number">Interval<th><th>Verdict</thead>
<tbody>{rows}</tbody>
</table></div>
<h2>Precision and recall</h2>
<div class="charts">{curves}</div>
<h2>Convergence</h2>
<p>The objective after each round, for the first class on the first split. A method that solves
once has one point. Outside the preset, mil-cpb ends with a classifier of another objective.</p>
<div class="charts">{traces}</div>
</html>
"#
        )
    }

    /// The entries of each method.
    fn families(&self) -> impl Iterator<Item = &[Entry]> {
        self.0.entries.chunk_by(|a, b| a.method == b.method)
    }

    fn rows(&self) -> String {
        let ends =
            self.0.entries.iter().flat_map(|entry| [entry.difference.low, entry.difference.high]);
        let axis = Axis::new(ends, (4.0, BAR - 4.0));
        let top = best(&self.0.entries).map(|entry| entry.score);
        let row = |(at, entry): (usize, &Entry)| {
            let Entry { name, score, difference, verdict, .. } = entry;
            let ends = [difference.mean, difference.low, difference.high];
            let ([mean, low, high], [dot, left, right]) =
                (ends.map(|x| 100.0 * x), ends.map(|x| axis.place(x)));
            let (zero, tone) = (axis.place(0.0), verdict.to_string().replace(' ', "-"));
            let (gain, interval) = match verdict {
                Verdict::Baseline => Default::default(),
                _ => (format!("{mean:+.1}"), format!("{low:+.1} to {high:+.1}")),
            };
            let first = if at == 0 { "first" } else { "" };
            let best = if Some(*score) == top { "best" } else { "" };
            format!(
                r##"<tr class="{first} {best}"><th scope="row">{}<td class="number">{:.1}<td class="number">{gain}<td class="number">{interval}
<td class="{tone}"><svg width="{BAR}" height="20" aria-hidden="true"><path d="M{zero:.1} 0v20" stroke="#bbb"/><path d="M{left:.1} 10H{right:.1}" stroke="currentColor" stroke-width="2"/><circle cx="{dot:.1}" cy="10" r="3.5" fill="currentColor"/></svg>
<td class="{tone}">{verdict}
"##,
                encode_text(name),
                100.0 * score,
            )
        };
        self.families().flat_map(|family| family.iter().enumerate()).map(row).collect()
    }

    /// The plain SVM, and each other method at its best.
    fn curves(&self) -> Chart {
        let others =
            self.families().filter_map(best).filter(|entry| entry.verdict != Verdict::Baseline);
        let series = |entry: &Entry| Series {
            name: entry.name.clone(),
            points: entry.precision_recall.clone(),
        };
        Chart {
            title: "The plain SVM, and each method at its best".into(),
            x_label: "Recall".into(),
            y_label: "Mean precision".into(),
            series: self.0.entries.first().into_iter().chain(others).map(series).collect(),
        }
    }

    /// A chart for each method that works in rounds or, failing that, for the plain SVM.
    fn traces(&self) -> impl Iterator<Item = Chart> {
        let has_rounds =
            |family: &[Entry]| family.iter().any(|entry| entry.convergence.trace.len() > 1);
        let mut families: Vec<_> = self.families().filter(|family| has_rounds(family)).collect();
        families.extend(self.families().next().filter(|_| families.is_empty()));
        let series = |entry: &Entry| Series {
            name: entry.name.clone(),
            points: (1..).map(f64::from).zip(entry.convergence.trace.iter().copied()).collect(),
        };
        families.into_iter().map(move |family| Chart {
            title: format!("{}, class {}", family[0].method, family[0].convergence.label),
            x_label: "Round".into(),
            y_label: "Objective".into(),
            series: family.iter().map(series).collect(),
        })
    }
}

fn best(entries: &[Entry]) -> Option<&Entry> {
    entries.iter().max_by(|a, b| a.score.total_cmp(&b.score))
}
