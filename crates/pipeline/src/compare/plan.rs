//! Which methods are compared, and on which inputs.

use crate::data::problem::Problem;
use crate::{Method, Options};

/// What a method is given beside the features and labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    Nothing,
    Privileged,
    /// The privileged view with its rows out of order: any gain that remains is not from the view.
    Shuffled,
    /// The target rows, with the privileged view if there is one.
    Target,
}

pub(super) fn plan(problem: &Problem, options: &Options) -> Vec<(Method, Input)> {
    use Method::{Auto, MiSvm, MilCpb, Ridge, Smil, Svm, Teacher};
    let methods = match options.method {
        Some(Svm) => vec![Svm],
        Some(method) => vec![Svm, method],
        None if options.preset.is_some() => vec![Svm, Smil, MiSvm, MilCpb],
        None => vec![Svm, Smil, MiSvm, MilCpb, Ridge, Teacher, Auto],
    };
    let inputs = [Input::Nothing, Input::Privileged, Input::Shuffled, Input::Target];
    let is_possible = |&(method, input): &(Method, Input)| match input {
        Input::Nothing => true,
        Input::Privileged | Input::Shuffled => problem.privileged.is_some() && method != Ridge,
        Input::Target => problem.target.is_some(),
    };
    methods
        .into_iter()
        .flat_map(|method| inputs.map(|input| (method, input)))
        .filter(is_possible)
        .collect()
}

pub(super) fn name(method: Method, input: Input, has_privileged: bool) -> String {
    let extra = match input {
        Input::Nothing => "",
        Input::Privileged => " + privileged",
        Input::Shuffled => " + privileged, shuffled",
        Input::Target if has_privileged && method != Method::Ridge => " + privileged + target",
        Input::Target => " + target",
    };
    format!("{method}{extra}")
}
