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
    // The baseline is always shown, and another entry of its method only if that is better.
    let others = families.iter().filter_map(|family| best(*family));
    let others =
        others.filter(|entry| entry.method != Method::Svm || entry.verdict == Verdict::Better);
    let leaders: Vec<_> = comparison.entries.first().into_iter().chain(others).collect();
    let body = html! {
        (notes(&comparison.notes))
        (methods(comparison, &families))
        (classes(&comparison.classes, &leaders))
        h2 { "Precision and recall" }
        div.charts { (curves(&leaders)) }
        (convergence(&leaders))
    };
    article("Comparison of methods", &comparison.answer, provenance, body)
}

fn methods(comparison: &Comparison, families: &[&[Entry]]) -> Markup {
    let Comparison { measure, baseline, tested_on, entries, .. } = comparison;
    let ends = entries.iter().flat_map(|entry| [entry.difference.low, entry.difference.high]);
    let axis = span(ends.filter(|end| end.is_finite()));
    let top = best(entries.iter().filter(|entry| entry.verdict == Verdict::Better))
        .map(|entry| &entry.name);
    let row = |entry: &Entry| {
        let Entry { name, score, difference, verdict, .. } = entry;
        html! {
            tr.best[Some(name) == top].muted[*verdict == Verdict::Control] {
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
            "The score is " (measure) ", on " (tested_on) ". Each gain is in points over "
            (baseline) ", on the same rows."
            @if entries.iter().any(|entry| entry.verdict == Verdict::Control) {
                " A shuffled view is the control: what it gains does not come from the view."
            }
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

fn classes(classes: &[String], leaders: &[&Entry]) -> Markup {
    let row = |at: usize| {
        let scores = || leaders.iter().map(|entry| entry.by_class[at]);
        let top = scores().flatten().reduce(f64::max);
        html! { @for score in scores() { td.best[score.is_some() && score == top] { (percent(score)) } } }
    };
    html! {
        h2 { "By class" }
        p { "Each class's average precision, for the baseline and for each method at its best." }
        div.scroll { table.results {
            thead { tr {
                th { "Class" }
                @for Entry { method, name, .. } in leaders { th {
                    span.method { (swatch(*method)) (method) }
                    small.muted { (name.trim_start_matches(&method.to_string())) }
                } }
            } }
            tbody { @for (at, class) in classes.iter().enumerate() { tr { th { (class) } (row(at)) } } }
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
    // A second line of one method keeps its colour, and is dashed.
    let style = |(at, entry): (usize, &&Entry)| {
        let earlier = entries[..at].iter().filter(|other| other.method == entry.method).count();
        colour(entry.method) + earlier * COLOURS.len()
    };
    let colours: Vec<_> = entries.iter().enumerate().map(style).collect();
    PreEscaped(Chart { title, x_label, y_label, series }.svg_in(&colours))
}

/// The entry with the highest score, of those that are not controls.
fn best<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Option<&'a Entry> {
    entries
        .into_iter()
        .filter(|entry| entry.verdict != Verdict::Control)
        .max_by(|a, b| a.score.total_cmp(&b.score))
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
    // Adding zero turns -0 into 0.
    format!("{:+.1}", (1000.0 * share).round() / 10.0 + 0.0)
}
