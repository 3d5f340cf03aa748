//! The four ways of dealing with wrong labels. Each poses the dual once or several times.

mod labelling;
mod mi_svm;
mod mil_cpb;
mod mixture;
mod smil;

use tutelage_core::Result;

use crate::svm::binary::Binary;
use crate::svm::dual::{Dual, Start};
use crate::{ClassFit, FitStatus, Method, Pooling};

pub(crate) fn fit(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    match task.settings.method {
        Method::Svm => svm(task, warm),
        Method::Smil => smil::fit(task, warm),
        Method::MiSvm => mi_svm::fit(task, warm),
        Method::MilCpb => mil_cpb::fit(task, warm),
    }
}

fn svm(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    let mut dual = Dual::of_rows(task, warm)?;
    let objective = dual.solve(&task.bag_labels())?.objective;
    Ok(dual.into_fit(FitStatus::Converged, vec![objective], Pooling::Quota(task.quota())))
}
