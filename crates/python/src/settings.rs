//! An estimator's parameters as the pipeline's options. `None` leaves one to the pipeline.

use std::str::FromStr;

use pyo3::prelude::*;
use tutelage_core::Error;
use tutelage_pipeline::{Options, dictionary};

use crate::failure::Outcome;

/// A dictionary of parameters. Each is read from its text, as on the command line.
#[derive(FromPyObject)]
pub(crate) struct Settings<'py>(Bound<'py, PyAny>);

impl Settings<'_> {
    pub(crate) fn classifier(&self) -> Outcome<Options> {
        Ok(Options {
            method: self.parsed("method")?,
            preset: self.parsed("preset")?,
            privileged_rows: self.parsed("privileged_rows")?,
            bag_size: self.whole("bag_size")?,
            positive_ratio: self.real("positive_ratio")?,
            bag_score: self.parsed("bag_score")?,
            positive: self.text("positive")?,
            background: self.text("background")?,
            kernel: self.parsed("kernel")?,
            gamma: self.real("gamma")?,
            degree: self.whole("degree")?,
            coef0: self.real("coef0")?,
            privileged_kernel: self.parsed("privileged_kernel")?,
            privileged_gamma: self.real("privileged_gamma")?,
            scale: self.parsed("scale")?,
            c: self.real("c")?,
            c_privileged: self.real("c_privileged")?,
            slack_penalty: self.real("slack_penalty")?,
            c_domain: self.real("c_domain")?,
            mmd_weight: self.real("mmd_weight")?,
            tol: self.real("tol")?,
            rank: self.whole("rank")?,
            memory: self.parsed("memory")?,
            seed: self.whole("random_state")?.unwrap_or_default(),
            audit: self.0.get_item("audit")?.is_truthy()?,
        })
    }

    pub(crate) fn dictionary(&self) -> Outcome<dictionary::Options> {
        Ok(dictionary::Options {
            preset: self.parsed("preset")?,
            atoms: self.whole("atoms")?,
            tree_penalty: self.real("tree_penalty")?,
            ridge: self.real("ridge")?,
            node_weights: self.parsed("node_weights")?,
            scale: self.parsed("scale")?,
            iterations: self.whole("iterations")?,
            tol: self.real("tol")?,
            landmarks: self.whole("landmarks")?,
            neighbours: self.whole("neighbours")?,
            batch_size: self.whole("batch_size")?,
            memory: self.parsed("memory")?,
            seed: self.whole("random_state")?.unwrap_or_default(),
            keep_codes: false,
        })
    }

    fn text(&self, name: &str) -> Outcome<Option<String>> {
        let value = self.0.get_item(name)?;
        Ok((!value.is_none()).then(|| value.to_string()))
    }

    fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> Outcome<Option<T>> {
        Ok(self.text(name)?.map(|text| text.parse()).transpose()?)
    }

    fn real(&self, name: &'static str) -> Outcome<Option<f64>> {
        self.number(name, "a number")
    }

    fn whole<T: FromStr>(&self, name: &'static str) -> Outcome<Option<T>> {
        self.number(name, "a whole number, 0 or more")
    }

    fn number<T: FromStr>(&self, name: &'static str, kind: &'static str) -> Outcome<Option<T>> {
        let parse = |text: String| text.parse().map_err(|_| Error::setting(name, kind, text));
        Ok(self.text(name)?.map(parse).transpose()?)
    }
}
