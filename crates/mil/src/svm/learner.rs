//! The SVMs as a learner, with costs that follow from the data.

use tutelage_core::{Error, Result, mean};
use tutelage_linalg::Kernel;

use super::{ClassFit, Costs, Method, PrivilegedRows, Settings};
use crate::fit::{Fit, InForce, LowRank, Solve};
use crate::learner::{Learner, TargetUse, Uses};
use crate::model::{Pooling, Quota};
use crate::parameter::Parameter;
use crate::space::Space;
use crate::workspace::{Duals, Workspace};

/// An SVM, sMIL, mi-SVM or MIL-CPB, each with or without a privileged view and a target (Niu, Li
/// and Xu, 2016). With a privileged view the SVM is SVM+ (Vapnik and Vashist, 2009).
///
/// The fields are those of [`Settings`] and its [`Costs`], but a cost may be relative.
///
/// ```
/// use tutelage_mil::{Bags, Features, Labels, Learner, Method, Svm, TrainingSet};
///
/// // One frame of each of the last two clips shows the goal.
/// let frames = Features::dense(8, 1, vec![0.1, 0.0, 0.2, 0.1, 0.0, 3.0, 3.1, 0.2])?;
/// let labels = Labels::new([["dull"; 4], ["goal"; 4]].concat())?;
/// let clips = Bags::new(["a", "a", "b", "b", "c", "c", "d", "d"]);
///
/// let data = TrainingSet::new(&frames, &labels)?.bags(&clips)?;
/// let scores = Svm::new(Method::MiSvm).fit(&data)?.bag_scores(&frames, &clips)?;
/// assert!(scores.row(2)[0] > scores.row(0)[0]);
/// # Ok::<(), tutelage_mil::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Svm {
    /// How wrong labels are dealt with.
    pub method: Method,
    /// The cost of an ordinary slack. Its unit is [`Space::cost_unit`].
    pub c: Parameter,
    /// The cost of the slack that the privileged view explains. Its unit is `c`.
    pub c_privileged: Parameter,
    /// The penalty on that slack function's norm. Its unit is the privileged kernel's variance
    /// over the features' kernel's.
    pub slack_penalty: Parameter,
    /// The cap on a sample's multiplier, for each unit of its domain weight. Its unit is `c`.
    pub c_domain: Parameter,
    /// The weight of the squared MMD.
    pub mmd_weight: Option<f64>,
    /// Unless bags are given, a class's rows are cut, in order, into bags of this size.
    pub bag_size: usize,
    /// The fewest true positives in a positive bag.
    pub quota: Option<Quota>,
    /// The rows that use the privileged view, or `None` to ignore it.
    pub privileged_rows: Option<PrivilegedRows>,
    /// The largest violation of the optimality conditions.
    pub tolerance: f64,
    /// Of two labels, takes the one that is not learned as the one whose bags are positive and whose
    /// rows are doubted. Scores are still those of the other.
    pub is_reversed: bool,
    /// Keeps each method exactly as published.
    pub paper: bool,
}

impl Svm {
    /// A method at its default settings, with relative costs.
    pub fn new(method: Method) -> Self {
        Self::from_settings(Settings::new(method), Parameter::Relative)
    }

    /// A method exactly as Niu, Li and Xu published it, with their costs.
    pub fn paper(method: Method) -> Self {
        Self::from_settings(Settings::paper(method), Parameter::Absolute)
    }

    fn from_settings(settings: Settings, cost: fn(f64) -> Parameter) -> Self {
        let Settings { method, costs, bag_size, quota, privileged_rows, tolerance, paper } =
            settings;
        Self {
            method,
            c: cost(costs.c),
            c_privileged: cost(costs.c_privileged),
            slack_penalty: cost(costs.slack_penalty),
            c_domain: cost(costs.c_domain),
            mmd_weight: costs.mmd_weight,
            bag_size,
            quota,
            privileged_rows: Some(privileged_rows),
            tolerance,
            is_reversed: false,
            paper,
        }
    }

    /// The exact problem that it poses in `space`.
    pub fn settings(&self, space: &Space) -> Result<Settings> {
        let Self { method, mmd_weight, bag_size, quota, tolerance, paper, .. } = *self;
        let c = self.c.value(space.cost_unit()?);
        let variances = match self.privileged_rows.and(space.privileged.as_ref()) {
            Some(view) => view.variance()? / space.features.variance()?,
            None => 1.0,
        };
        let costs = Costs {
            c,
            c_privileged: self.c_privileged.value(c),
            slack_penalty: self.slack_penalty.value(variances),
            c_domain: self.c_domain.value(c),
            mmd_weight,
        };
        let privileged_rows = self.privileged_rows.unwrap_or(PrivilegedRows::Positive);
        Ok(Settings { method, costs, bag_size, quota, privileged_rows, tolerance, paper })
    }

    fn positive_classes(&self, space: &Space) -> Result<Vec<usize>> {
        match (&space.data.classes[..], space.data.labels.classes().len()) {
            (classes, _) if !self.is_reversed => Ok(classes.to_vec()),
            (&[class], 2) => Ok(vec![1 - class]),
            _ => Err(Error::Data("only one label of two can be reversed".into())),
        }
    }

    /// The factors on the rows' weights while one class is learned. For sMIL a positive bag is one
    /// sample, but stands for all of its rows.
    fn class_weights(&self, space: &Space, class: usize) -> Option<Vec<f64>> {
        let size = |row: usize| match space.data.bags {
            Some(bags) => bags.members()[bags.bag_of_row()[row]].len(),
            None => self.bag_size,
        };
        let weight = |(row, is_positive)| if is_positive { size(row) as f64 } else { 1.0 };
        (self.method == Method::Smil && !self.paper)
            .then(|| space.data.positive_rows(class).into_iter().enumerate().map(weight).collect())
    }

    fn name(&self, has_view: bool, has_target: bool) -> String {
        let base = match (self.method, self.privileged_rows.filter(|_| has_view)) {
            (Method::Svm, Some(PrivilegedRows::All)) => "SVM+".into(),
            (Method::Svm, Some(PrivilegedRows::Positive)) => "pSVM+".into(),
            (method, Some(_)) => format!("{method}-PI"),
            (method, None) => method.to_string(),
        };
        if has_target { base + "-DA" } else { base }
    }
}

impl Learner for Svm {
    fn uses(&self) -> Uses {
        let (bags, privileged) = (self.method != Method::Svm, self.privileged_rows.is_some());
        Uses { bags, privileged, evidence: false, target: TargetUse::Reweighting }
    }

    /// They rise, so that each solve starts from the last.
    fn cost_factors(&self) -> &'static [f64] {
        &[1.0, 6.0]
    }

    fn is_linear_in_rows(&self) -> bool {
        false
    }

    fn singles_out_positives(&self, has_bags: bool) -> bool {
        has_bags || self.uses().bags || self.uses().privileged
    }

    fn places_threshold(&self) -> bool {
        self.method == Method::Svm
    }

    fn learn(&self, workspace: &mut Workspace) -> Result<Fit> {
        let space = workspace.space;
        let settings = self.settings(space)?;
        let has_view = self.privileged_rows.is_some() && space.privileged.is_some();
        let Duals { trainer, last } = workspace.duals(has_view)?;
        let classes: Vec<_> = self.positive_classes(space)?.into_iter().enumerate().collect();
        let is_alike = |(method, fits): &&(Method, Vec<ClassFit>)| {
            *method == self.method && fits.iter().zip(&classes).all(|(fit, own)| fit.class == own.1)
        };
        let warm = last.as_ref().filter(is_alike);
        let fits = trainer.side_by_side(&classes, |&(at, class)| {
            let (weights, warm) = (self.class_weights(space, class), warm.map(|last| &last.1[at]));
            trainer.fit_class(class, &settings, weights.as_deref(), warm)
        })?;

        let functions = trainer.expansion(&fits)?;
        let in_force = in_force(&settings, space, has_view);
        let pooling = match self.method {
            Method::Smil => Pooling::Mean,
            _ => Pooling::Quota(in_force.positive_ratio.map_or(Quota::One, Quota::Share)),
        };
        let weight =
            |row: usize| mean(fits.iter().flat_map(|fit| &fit.domain_weights).map(|own| own[row]));
        let mmd = |end: usize| mean(fits.iter().flat_map(|fit| fit.mmd).map(|mmd| mmd[end]));
        let mmd = mmd(0).zip(mmd(1)).filter(|_| space.features.kernel != Kernel::Precomputed);
        let solve = |fit: &ClassFit| Solve {
            status: fit.status,
            objective: fit.objective,
            trace: fit.trace.clone(),
        };
        let fit = Fit {
            name: self.name(has_view, space.target.is_some()),
            solves: fits.iter().map(solve).collect(),
            in_force,
            low_rank: trainer.gram().kept().map(|kept| LowRank { rank: functions.points(), kept }),
            domain_weights: (0..space.features.rows.rows()).map(weight).collect(),
            mmd: mmd.map(Into::into),
            model: match space.model(functions, pooling)? {
                model if self.is_reversed => model.negated(),
                model => model,
            },
        };
        *last = Some((self.method, fits));
        Ok(fit)
    }
}

fn in_force(settings: &Settings, space: &Space, has_view: bool) -> InForce {
    let Costs { c, c_privileged, slack_penalty, c_domain, mmd_weight } = settings.costs;
    let (has_bags, has_target) = (space.data.bags.is_some(), space.target.is_some());
    let has_quota = settings.method != Method::Svm;
    // A plain SVM has no quota of its own, but pools bags by one that is given.
    let quota = if has_quota { Some(settings.quota_for(has_bags)) } else { settings.quota };
    InForce {
        c,
        privileged: has_view,
        c_privileged: has_view.then_some(c_privileged),
        slack_penalty: has_view.then_some(slack_penalty),
        c_domain: has_target.then_some(c_domain),
        mmd_weight: mmd_weight.filter(|_| has_target),
        tolerance: Some(settings.tolerance),
        bag_size: (has_quota && !has_bags).then_some(settings.bag_size),
        positive_ratio: match quota {
            Some(Quota::Share(share)) => Some(share),
            _ => None,
        },
    }
}
