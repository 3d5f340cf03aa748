//! Which methods are compared, and on which inputs.

use std::fmt;

use crate::data::problem::Problem;
use crate::options::{Method, Options};
use crate::plan::Plan;

/// A method, and what it is given beside the features and labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entrant {
    pub method: Method,
    pub view: View,
    pub has_target: bool,
}

/// What an [`Entrant`] gets of the privileged view, and with it of the outside evidence, which may
/// come from the same captions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Absent,
    Real,
    /// Its rows are out of order, so any gain that remains is not from what it says.
    Shuffled,
}

impl Entrant {
    pub(super) const BASELINE: Self =
        Self { method: Method::Svm, view: View::Absent, has_target: false };
}

impl fmt::Display for Entrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let view = match self.view {
            View::Absent => "",
            View::Real => " + privileged",
            View::Shuffled => " + privileged, shuffled",
        };
        write!(f, "{}{view}{}", self.method, if self.has_target { " + target" } else { "" })
    }
}

/// The baseline, and then each method with each input that it can use. `auto` comes last.
pub(super) fn entrants(problem: &Problem, options: &Options) -> Vec<Entrant> {
    let plan_of = |method| Plan::new(&Options { method: Some(method), ..options.clone() }, problem);
    let is_wanted = |&method: &Method| match options.method {
        Some(named) => method == named || method == Method::Svm,
        None if options.preset.is_some() => method.dual().is_some(),
        None => plan_of(method).suits(problem),
    };
    let mut methods: Vec<_> = Method::ALL.iter().copied().filter(is_wanted).collect();
    methods.sort_by_key(|&method| (method != Method::Svm, method == Method::Auto));

    let with_each_input = |method| {
        let (uses, is_auto) = (plan_of(method).learner().uses(), method == Method::Auto);
        let has_view = (problem.privileged.is_some() && (is_auto || uses.privileged))
            || (!problem.evidence.is_empty() && (is_auto || uses.evidence));
        let fullest = if has_view { View::Real } else { View::Absent };
        let entrant = |view, has_target| Entrant { method, view, has_target };
        [
            Some(entrant(View::Absent, false)),
            has_view.then(|| entrant(View::Real, false)),
            has_view.then(|| entrant(View::Shuffled, false)),
            problem.target.is_some().then(|| entrant(fullest, true)),
        ]
    };
    methods.into_iter().flat_map(with_each_input).flatten().collect()
}
