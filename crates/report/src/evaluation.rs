//! The page of an evaluation or a cross-validation.

use maud::{Markup, PreEscaped, html};
use tutelage_pipeline::{ClassEvaluation, Confusion, Curves, Evaluation};

use crate::chart::{COLOURS, Chart, Series};
use crate::page::{Provenance, article, notes, percent};

/// The most labels whose matrix has room for its counts.
const NUMBERED: usize = 24;
/// The most labels whose matrix is drawn at all.
const DRAWN: usize = 200;
/// The mistakes that are listed where the matrix shows no counts.
const LISTED: usize = 20;

/// The figures, the confusion matrix and the curves, as HTML.
///
/// `tested_on` ends a sentence, as in "600 rows". `further` holds the names and values of figures
/// that only some models have.
pub fn evaluation_page(
    evaluation: &Evaluation,
    tested_on: &str,
    further: &[[String; 2]],
    provenance: &Provenance,
) -> String {
    let body = html! {
        dl.figures {
            @for figure in evaluation.figures() {
                div {
                    dt { (figure.name) }
                    dd { (percent(figure.value)) }
                    @if let Some(interval) = figure.interval {
                        dd { "95%: " (percent(interval.low)) " to " (percent(interval.high)) }
                    }
                }
            }
            @for [name, value] in further { div { dt { (name) } dd { (value) } } }
        }
        (notes(&evaluation.notes))
        (classes(&evaluation.classes))
        @if let Some(confusion) = &evaluation.confusion {
            @if confusion.labels.len() <= DRAWN { (matrix(confusion)) }
            @if confusion.labels.len() > NUMBERED { (mistakes(confusion)) }
        }
        (curves(&evaluation.classes))
    };
    let finding = format!("The accuracy is {} on {tested_on}.", percent(evaluation.accuracy));
    article("Evaluation", &finding, provenance, body)
}

fn classes(classes: &[ClassEvaluation]) -> Markup {
    html! {
        h2 { "By class" }
        p {
            "Precision, recall and F1 judge the predicted labels. Average precision and AUC judge "
            "how the scores rank, so a label without a score has neither."
        }
        div.scroll { table.results {
            thead { tr {
                @for name in ["Class", "Count", "Precision", "Recall", "F1", "Average precision", "AUC"] {
                    th { (name) }
                }
            } }
            tbody { @for class in classes { tr {
                th { (class.label) }
                td { (class.positives) }
                @for share in [class.precision, class.recall, class.f1, class.average_precision, class.auc] {
                    td.bar style={ "--share: " (percent(share.unwrap_or(0.0))) } { (percent(share)) }
                }
            } } }
        } }
    }
}

fn matrix(Confusion { labels, counts }: &Confusion) -> Markup {
    let cell = |truth: usize, predicted: usize, total: usize| {
        let count = counts[truth][predicted];
        // The root keeps a few mistakes visible beside many hits.
        let depth = (count as f64 / total as f64).sqrt();
        html! {
            @if count == 0 { td {} } @else {
                td.hit[truth == predicted].dark[depth > 0.7]
                    style={ "--depth: " (percent(depth)) }
                    title={ (count) " of " (total) " " (labels[truth]) " as " (labels[predicted]) }
                    { (count) }
            }
        }
    };
    html! {
        h2 { "Confusion matrix" }
        p { "A row is a true label and a column a predicted one. The colour deepens with the share of the row." }
        div.scroll { table.matrix.dense[labels.len() > NUMBERED] {
            thead { tr { td {} @for label in labels { th { span { (label) } } } } }
            tbody { @for (truth, label) in labels.iter().enumerate() { tr {
                th { (label) }
                @let total = counts[truth].iter().sum();
                @for predicted in 0..labels.len() { (cell(truth, predicted, total)) }
            } } }
        } }
    }
}

fn mistakes(confusion: &Confusion) -> Markup {
    let mistakes = confusion.mistakes();
    html! {
        @if !mistakes.is_empty() {
            h2 { "Commonest mistakes" }
            table.results.narrow {
                thead { tr { th { "True" } th.text { "Predicted" } th { "Count" } } }
                tbody { @for mistake in mistakes.iter().take(LISTED) { tr {
                    th { (mistake.truth) } td.text { (mistake.predicted) } td { (mistake.count) }
                } } }
            }
        }
    }
}

/// Each class's curves or, if there are more classes than colours, the mean and the worst classes'.
fn curves(classes: &[ClassEvaluation]) -> Markup {
    let mut drawn: Vec<_> =
        classes.iter().filter_map(|class| Some((class, class.curves.as_ref()?))).collect();
    let is_crowded = drawn.len() > COLOURS.len();
    let mean = Curves::mean(drawn.iter().map(|(_, curves)| *curves)).filter(|_| is_crowded);
    if is_crowded {
        let precision = |class: &ClassEvaluation| class.average_precision.unwrap_or_default();
        drawn.sort_by(|a, b| precision(a.0).total_cmp(&precision(b.0)));
        drawn.truncate(COLOURS.len() - 1);
    }
    let chart = |title: &str, x_label: &str, y_label: &str, points: fn(&Curves) -> Vec<_>| {
        let mean = mean.iter().map(|curves| ("Mean of all classes", curves));
        let named = mean.chain(drawn.iter().map(|(class, curves)| (&*class.label, *curves)));
        let series =
            named.map(|(name, curves)| Series { name: name.into(), points: points(curves) });
        let (title, x_label, y_label) = (title.into(), x_label.into(), y_label.into());
        PreEscaped(Chart { title, x_label, y_label, series: series.collect() }.svg())
    };
    html! {
        @if !drawn.is_empty() {
            h2 { "Curves" }
            @if is_crowded { p { "Beside the mean are the classes of lowest average precision." } }
            div.charts {
                (chart("Precision and recall", "Recall", "Precision", Curves::precision_recall))
                (chart("ROC", "False positive rate", "True positive rate", Curves::roc))
            }
        }
    }
}
