//! The experiments. To add one, write its module and list it here.

mod maros_meszaros;

use crate::experiment::Experiment;

pub(crate) const EXPERIMENTS: &[Experiment] = &[maros_meszaros::EXPERIMENT];
