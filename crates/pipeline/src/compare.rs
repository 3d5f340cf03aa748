//! Whether the methods, the privileged view and the target rows help on a user's own data.

use std::fmt;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use tutelage_core::{Error, Monitor, Result};
use tutelage_eval::{Interval, search, stratified_folds};

use crate::evaluation::mean;
use crate::held_out::{HeldOut, Scored, Split, Splits};
use crate::job::Job;
use crate::problem::Problem;
use crate::{ClassReport, Method, Options, TrainingData};

/// The training rows that a comparison uses, however many there are.
const ROWS: usize = 4000;
/// The parts of the held-out rows that the jackknife leaves out in turn.
const PARTS: usize = 20;
/// The recalls at which precision is averaged.
const RECALLS: usize = 25;

/// Several ways to train, judged on the same held-out rows.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The name of the score.
    pub measure: String,
    /// The rows that were held out.
    pub tested_on: String,
    /// The plain SVM, and then the others.
    pub entries: Vec<Entry>,
    /// The findings in sentences, and what limits them.
    pub notes: Vec<String>,
}

/// One way to train.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// The method.
    pub method: Method,
    /// The method, and what it was given.
    pub name: String,
    /// Its held-out score, from 0 to 1.
    pub score: f64,
    /// Its score less the plain SVM's on the same rows, with a 95% interval.
    pub difference: Interval,
    /// What the interval says.
    pub verdict: Verdict,
    /// `(recall, precision)`, the precision averaged over classes and folds.
    pub precision_recall: Vec<(f64, f64)>,
    /// The first class's solve on the first fold.
    pub convergence: ClassReport,
}

/// How an entry stands to the plain SVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It is the plain SVM.
    Baseline,
    /// The whole interval is above 0.
    Better,
    /// The interval holds 0.
    WithinNoise,
    /// The whole interval is below 0.
    Worse,
}

/// What a method is given beside the features and labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Input {
    Nothing,
    Privileged,
    /// The privileged view with its rows out of order: any gain that remains is not from the view.
    Shuffled,
    /// The target rows, with the privileged view if there is one.
    Target,
}

/// One entry's outcome on every fold.
struct Run {
    method: Method,
    input: Input,
    name: String,
    folds: Vec<Scored>,
    convergence: ClassReport,
    score: f64,
    /// The score with each part of the held-out rows left out.
    without_each: Vec<f64>,
}

/// Trains each method with and without each extra input, and tests all on the same rows: the
/// validation rows if there are any, and otherwise folds. `options.method` keeps that one alone
/// beside the plain SVM.
pub fn compare(data: &TrainingData, options: &Options, monitor: &Monitor) -> Result<Comparison> {
    let options = &options.checked()?;
    let (problem, columns) = (Problem::new(data, options)?, data.features.columns()?);
    let test = data
        .validation
        .as_ref()
        .map(|rows| HeldOut::new(rows, &columns, &problem.task))
        .transpose()?;
    let splits = Splits::new(&problem, test.as_ref(), ROWS, options.seed)?;
    let plan = plan(&problem, options);
    let quiet = monitor.silent();
    let trials = search(
        &plan,
        &splits.folds,
        monitor,
        |fold| splits.split(fold),
        |split, _, &(method, input)| {
            let options = Options { method: Some(method), ..options.clone() };
            split
                .is_learnable()
                .then(|| train_and_score(split, &options, input, &quiet))
                .transpose()
        },
    )?;

    let mut runs = Vec::new();
    for (&(method, input), outcomes) in plan.iter().zip(trials.outcomes) {
        let name = name(method, input, problem.privileged.is_some());
        runs.push(Run::new(
            method,
            input,
            name,
            outcomes.into_iter().flatten().collect(),
            options.seed,
        )?);
    }
    let mut notes = findings(&runs);
    notes.extend(limits(&problem, &splits));
    let unit = if problem.bags.is_some() { "bags" } else { "rows" };
    Ok(Comparison {
        measure: "mean average precision".into(),
        tested_on: match &test {
            Some(test) => format!("{} validation rows", test.features.rows()),
            None => format!("{} folds of the training {unit}", splits.folds.len()),
        },
        entries: runs.iter().map(|run| run.entry(&runs[0])).collect(),
        notes,
    })
}

fn plan(problem: &Problem, options: &Options) -> Vec<(Method, Input)> {
    use Method::{Auto, MiSvm, MilCpb, Ridge, Smil, Svm, Teacher};
    let methods = match options.method {
        Some(Svm) => vec![Svm],
        Some(method) => vec![Svm, method],
        None if options.is_paper() => vec![Svm, Smil, MiSvm, MilCpb],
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

fn name(method: Method, input: Input, has_privileged: bool) -> String {
    let extra = match input {
        Input::Nothing => "",
        Input::Privileged => " + privileged",
        Input::Shuffled => " + privileged, shuffled",
        Input::Target if has_privileged && method != Method::Ridge => " + privileged + target",
        Input::Target => " + target",
    };
    format!("{method}{extra}")
}

fn train_and_score(
    split: &Split,
    options: &Options,
    input: Input,
    monitor: &Monitor,
) -> Result<(Scored, ClassReport)> {
    let mut problem = split.training.view();
    problem.target.take_if(|_| input != Input::Target);
    problem.privileged.take_if(|_| input == Input::Nothing);
    if let Some(view) = problem.privileged.as_mut().filter(|_| input == Input::Shuffled) {
        let mut order: Vec<_> = (0..view.present.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(options.seed));
        *view = view.select(&order);
    }
    let mut fit = Job { options, grid: None, validation: None, calibrates: false }
        .run(&problem, monitor)?
        .fit;
    Ok((split.score(&[&fit], monitor)?.swap_remove(0), fit.classes.swap_remove(0)))
}

impl Run {
    fn new(
        method: Method,
        input: Input,
        name: String,
        outcomes: Vec<(Scored, ClassReport)>,
        seed: u64,
    ) -> Result<Self> {
        let (folds, solves): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
        let score = mean(folds.iter().filter_map(|fold| fold.measure(|_| true)));
        let (Some(score), Some(convergence)) = (score, solves.into_iter().next()) else {
            return Err(Error::Data("each class has too few rows or bags to hold some out".into()));
        };
        let first_class = |fold: &Scored, row| {
            fold.truth.row(row).iter().position(|&has| has).map_or(0, |c| c + 1)
        };
        let (mut strata, mut starts) = (Vec::new(), Vec::new());
        for fold in &folds {
            starts.push(strata.len());
            strata.extend((0..fold.truth.rows()).map(|row| first_class(fold, row)));
        }
        let without = |part: tutelage_eval::Fold| {
            let measure = |(fold, start): (&Scored, &usize)| {
                fold.measure(|row| part.test.binary_search(&(start + row)).is_err())
            };
            mean(folds.iter().zip(&starts).filter_map(measure)).unwrap_or(score)
        };
        let without_each =
            stratified_folds(&strata, None, PARTS, seed)?.into_iter().map(without).collect();
        Ok(Self { method, input, name, folds, convergence, score, without_each })
    }

    fn gain_over(&self, other: &Self) -> Interval {
        let gains: Vec<_> =
            self.without_each.iter().zip(&other.without_each).map(|(a, b)| a - b).collect();
        Interval::jackknife(self.score - other.score, &gains)
    }

    fn entry(&self, baseline: &Self) -> Entry {
        let difference = self.gain_over(baseline);
        let rankings = self.folds.iter().flat_map(|fold| fold.rankings(|_| true));
        let curves: Vec<_> = rankings.map(|ranking| ranking.precision_recall()).collect();
        let point = |step| {
            let recall = step as f64 / RECALLS as f64;
            let reached =
                curves.iter().filter_map(|curve| curve.iter().find(|point| point.recall >= recall));
            (recall, mean(reached.map(|point| point.precision)).unwrap_or_default())
        };
        Entry {
            method: self.method,
            name: self.name.clone(),
            score: self.score,
            difference,
            verdict: if self.name == baseline.name {
                Verdict::Baseline
            } else {
                Verdict::of(difference)
            },
            precision_recall: (1..=RECALLS).map(point).collect(),
            convergence: self.convergence.clone(),
        }
    }
}

/// What each extra input did for the method that does best with it.
fn findings(runs: &[Run]) -> Vec<String> {
    let best = |input| {
        runs.iter().filter(|run| run.input == input).max_by(|a, b| a.score.total_cmp(&b.score))
    };
    let against = |run: &Run, inputs: &[Input]| {
        let control = |&input: &Input| {
            runs.iter().find(|other| (other.method, other.input) == (run.method, input))
        };
        let gain = run.gain_over(inputs.iter().find_map(control)?);
        let [mean, low, high] = [gain.mean, gain.low, gain.high].map(|share| 100.0 * share);
        Some(format!("{mean:+.1} points ({low:+.1} to {high:+.1}: {})", Verdict::of(gain)))
    };
    let privileged = best(Input::Privileged).and_then(|run| {
        let (absent, shuffled) = (against(run, &[Input::Nothing])?, against(run, &[Input::Shuffled])?);
        let method = run.method;
        Some(format!("The privileged view gives {method} {absent} over no view, and {shuffled} over a shuffled one."))
    });
    let target = best(Input::Target).and_then(|run| {
        let gain = against(run, &[Input::Privileged, Input::Nothing])?;
        Some(format!("The target rows give {} {gain}.", run.method))
    });
    privileged.into_iter().chain(target).collect()
}

fn limits(problem: &Problem, splits: &Splits) -> Vec<String> {
    let mut notes = Vec::new();
    if splits.rows.len() < problem.rows() {
        notes.push(format!(
            "A sample of {} of the {} training rows took part.",
            splits.rows.len(),
            problem.rows()
        ));
    }
    if !splits.is_validated() {
        notes.push(
            "The folds are judged by the training labels, wrong ones included, which hides part of \
             any gain against label noise. Validation rows with clean labels show all of it."
                .into(),
        );
        if problem.target.is_some() {
            notes.push("Folds come from the training domain: only validation rows from the target's can show a gain from adapting to it.".into());
        }
    }
    notes
}

impl Verdict {
    fn of(difference: Interval) -> Self {
        match difference {
            Interval { low, .. } if low > 0.0 => Self::Better,
            Interval { high, .. } if high < 0.0 => Self::Worse,
            _ => Self::WithinNoise,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Better => "better",
            Self::WithinNoise => "within noise",
            Self::Worse => "worse",
        })
    }
}
