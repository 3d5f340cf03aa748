//! The module `tutelage._native`: arrays and settings in, `tutelage-pipeline`'s answers out.
//!
//! The estimators in `python/tutelage` wrap it, and `_native.pyi` there gives its types.
#![cfg(feature = "extension")]

mod answer;
mod classifier;
mod dictionary;
mod example;
mod failure;
mod findings;
mod inputs;
mod job;
mod matrix;
mod media;
mod model;
mod numerics;
mod settings;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        answer::Question,
        classifier::{compare, cross_validate, evaluate, hits, key_rows, predict, train},
        dictionary::{
            cross_validate_dictionary, encode, encode_sparsely, evaluate_dictionary, explain,
            predict_views, train_dictionary, update,
        },
        example::{venues, web_search},
        inputs::{label_key, read_corrections},
        media::{embed_texts, extract, list_media, pin},
        model::{Model, load},
        numerics::{kernel_mean_matching, mmd, solve_qp},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
