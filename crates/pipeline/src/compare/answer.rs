//! What a comparison found, in sentences.

use tutelage_eval::Interval;

use super::entrant::{Entrant, View};
use super::report::Verdict;
use super::standing::Standing;

/// Whether anything beats the baseline, and whether each extra input helps, in one sentence.
pub(super) fn answer(all: &[Standing], baseline: &str, is_validated: bool) -> String {
    let percent = |standing: &Standing| format!("{:.1}%", 100.0 * standing.score);
    let lead = match best(all, |standing| standing.verdict(all).1 == Verdict::Better) {
        Some(winner) => format!(
            "The best is {}, with {} against {} for {baseline}",
            winner.entrant,
            percent(winner),
            percent(&all[0])
        ),
        None => format!("Nothing clearly beats {baseline}, which scores {}", percent(&all[0])),
    };
    let view = view_gains(all).map(|(_, gains)| match gains.map(Verdict::of) {
        [Verdict::Better, Verdict::Better] => "the privileged view helps",
        _ => "the privileged view shows no gain",
    });
    let target = target_gain(all).map(|(_, gain)| match Verdict::of(gain) {
        _ if !is_validated => "the target rows cannot be judged without validation rows",
        Verdict::Better => "the target rows help",
        Verdict::Worse => "the target rows do harm",
        _ => "the target rows show no gain",
    });
    match Vec::from_iter(view.into_iter().chain(target)).join(", and ") {
        inputs if inputs.is_empty() => format!("{lead}."),
        inputs => format!("{lead}; {inputs}."),
    }
}

/// The gains on which the answer's word on each extra input rests.
pub(super) fn evidence(all: &[Standing]) -> impl Iterator<Item = String> {
    let worded = |gain: Interval| {
        let [mean, low, high] = [gain.mean, gain.low, gain.high].map(|share| 100.0 * share);
        format!("{mean:+.1} points ({low:+.1} to {high:+.1}: {})", Verdict::of(gain))
    };
    let view = view_gains(all).map(|(Entrant { method, .. }, gains)| {
        let [absent, shuffled] = gains.map(worded);
        format!(
            "The privileged view gives {method} {absent} over no view, and {shuffled} over a \
             shuffled one."
        )
    });
    let target = target_gain(all).map(|(entrant, gain)| {
        format!("The target rows give {} {}.", entrant.method, worded(gain))
    });
    view.into_iter().chain(target)
}

/// The entrant that does best with the view, and its gains over no view and over a shuffled one.
fn view_gains(all: &[Standing]) -> Option<(Entrant, [Interval; 2])> {
    let best =
        best(all, |Standing { entrant, .. }| entrant.view == View::Real && !entrant.has_target)?;
    let over = |view| best.gain_over(Entrant { view, ..best.entrant }, all);
    Some((best.entrant, [over(View::Absent)?, over(View::Shuffled)?]))
}

/// The entrant that does best with the target rows, and its gain from them.
fn target_gain(all: &[Standing]) -> Option<(Entrant, Interval)> {
    let best = best(all, |standing| standing.entrant.has_target)?;
    Some((best.entrant, best.gain_over(Entrant { has_target: false, ..best.entrant }, all)?))
}

fn best(all: &[Standing], is_eligible: impl Fn(&Standing) -> bool) -> Option<&Standing> {
    all.iter().filter(|standing| is_eligible(standing)).max_by(|a, b| a.score.total_cmp(&b.score))
}
