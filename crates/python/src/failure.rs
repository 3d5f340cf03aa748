//! From the libraries' errors to Python's exceptions, with the command line's messages.

use std::io;

use pyo3::PyErr;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use tutelage_core::Error;

pub(crate) type Outcome<T> = Result<T, Failure>;

/// An exception that `?` can make from any of our errors.
pub(crate) struct Failure(PyErr);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let error = match error {
            Error::Source(source) => match source.downcast::<tutelage_io::Error>() {
                Ok(error) => return (*error).into(),
                Err(source) => Error::Source(source),
            },
            error => error,
        };
        let raise = match error.is_bad_input() {
            true => PyValueError::new_err,
            false => PyRuntimeError::new_err,
        };
        let message = error.to_string();
        Self(raise(match error {
            Error::Setting { name, .. } => message.replacen(name, &name.replace('-', "_"), 1),
            _ => message,
        }))
    }
}

impl From<tutelage_io::Error> for Failure {
    fn from(error: tutelage_io::Error) -> Self {
        use tutelage_io::Error::{Output, Unopened};
        Self(match &error {
            // The kind chooses among `FileNotFoundError` and the other subclasses of `OSError`.
            Unopened { cause, .. } | Output { cause, .. } => {
                io::Error::new(cause.kind(), error.to_string()).into()
            }
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
