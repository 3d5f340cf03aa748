//! The page of a comparison.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use plotters::style::RGBColor;
use tutelage_pipeline::{Comparison, Entry, Interval, Method, Verdict};

use crate::chart::{COLOURS, Chart, Series, span};
use crate::page::{Provenance, article, notes, percent};

/// The width in pixels of the axis on which the intervals are drawn.
const AXIS: f64 = 200.0;

/// The answer, the table of methods, the results by class and the charts, as HTML.
pub fn comparison_page(comparison: &Comparison, provenance: &Provenance) -> String {
    let families: Vec<_> = comparison.entries.chunk_by(|a, b| a.method == b.method).collect();
    let leaders: Vec<_> = families.iter().filter_map(|family| best(family)).collect();
    let body = html! {
        (notes(&comparison.notes))
        (methods(comparison, &families))
        h2 { "Precision and recall" }
        div.charts { (curves(&leaders)) }
        (convergence(&leaders))
    };
    article("Comparison of methods", "Comparison of methods", provenance, body)
}

fn methods(comparison: &Comparison, families: &[&[Entry]]) -> Markup {
    let Comparison { measure, tested_on, entries, .. } = comparison;
    let ends = entries.iter().flat_map(|entry| [entry.difference.low, entry.difference.high]);
    let axis = span(ends.filter(|end| end.is_finite()));
    let top = best(entries).map(|entry| &entry.name);
    let row = |entry: &Entry| {
        let Entry { name, score, difference, verdict, .. } = entry;
        html! {
            tr.best[Some(name) == top] {
                th { (swatch(entry.method)) (name) }
                td { (percent(*score)) }
                @if *verdict == Verdict::Baseline { td {} td {} } @else {
                    td { (points(difference.mean)) }
                    td { (points(difference.low)) " to " (points(difference.high)) }
                }
                td { (interval(*difference, &axis, entry.method)) }
                td.text.(tone(*verdict)) { (verdict) }
            }
        }
    };
    html! {
        h2 { "Methods" }
        p {
            "The score is " (measure) ", on " (tested_on) ". Each gain is in points over the "
            "baseline, on the same rows."
        }
        div.scroll { table.results {
            thead { tr {
                th { "Method" } th { "Score" } th { "Gain" } th { "95% interval" } th {}
                th.text { "Verdict" }
            } }
            @for family in families { tbody { @for entry in *family { (row(entry)) } } }
        } }
    }
}

fn interval(gain: Interval, axis: &Range<f64>, method: Method) -> Markup {
    let [zero, low, mean, high] = [0.0, gain.low, gain.mean, gain.high].map(|value| {
        let share = (value - axis.start) / (axis.end - axis.start);
        format!("{:.1}", AXIS * share.clamp(0.0, 1.0))
    });
    html! {
        svg width=(AXIS) height="22" overflow="visible" aria-hidden="true" color=(css(method)) {
            path d={ "M" (zero) " -5v32" } stroke="#bbb" {}
            path d={ "M" (low) " 11H" (high) } stroke="currentColor" stroke-width="2" {}
            circle cx=(mean) cy="11" r="3.5" fill="currentColor" {}
        }
    }
}

fn curves(leaders: &[&Entry]) -> Markup {
    let labels = ["Each method at its best", "Recall", "Mean precision"];
    chart(labels, leaders, |entry| entry.precision_recall.clone())
}

/// A chart for each method that took several rounds. Their objectives differ, and share no axis.
fn convergence(leaders: &[&Entry]) -> Markup {
    let iterative: Vec<_> = leaders.iter().filter(|e| e.convergence.trace.len() > 1).collect();
    let trace = |entry: &Entry| (1..).map(f64::from).zip(entry.convergence.trace.clone()).collect();
    html! {
        @if !iterative.is_empty() {
            h2 { "Convergence" }
            p {
                "The objective after each round, for the first class on the first split. Outside "
                "the preset, mil-cpb ends with a classifier of another objective."
            }
            div.charts { @for &entry in iterative {
                @let title = format!("{}, class {}", entry.method, entry.convergence.label);
                (chart([&title, "Round", "Objective"], &[entry], trace))
            } }
        }
    }
}

fn chart(labels: [&str; 3], entries: &[&Entry], points: fn(&Entry) -> Vec<(f64, f64)>) -> Markup {
    let [title, x_label, y_label] = labels.map(String::from);
    let series =
        entries.iter().map(|e| Series { name: e.name.clone(), points: points(e) }).collect();
    let colours: Vec<_> = entries.iter().map(|entry| colour(entry.method)).collect();
    PreEscaped(Chart { title, x_label, y_label, series }.svg_in(&colours))
}

fn best(entries: &[Entry]) -> Option<&Entry> {
    entries.iter().max_by(|a, b| a.score.total_cmp(&b.score))
}

/// The number of a method's colour, which is the same on every page. The SVM's is grey.
fn colour(method: Method) -> usize {
    let position = |method: Method| {
        Method::NAMES.iter().position(|name| *name == method.to_string()).unwrap_or_default()
    };
    (position(method) + Method::NAMES.len() - position(Method::Svm)) % Method::NAMES.len()
}

fn css(method: Method) -> String {
    let RGBColor(red, green, blue) = COLOURS[colour(method) % COLOURS.len()];
    format!("#{red:02X}{green:02X}{blue:02X}")
}

fn swatch(method: Method) -> Markup {
    html! { span.swatch style={ "background: " (css(method)) } {} }
}

fn tone(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Better => "better",
        Verdict::Worse => "worse",
        _ => "muted",
    }
}

fn points(share: f64) -> String {
    format!("{:+.1}", 100.0 * share)
}
