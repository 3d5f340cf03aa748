//! What a page says of the run that made it.

use std::env;
use std::path::Path;

use tutelage_report::Provenance;

/// The input files, each once, and this command as a shell would take it.
pub(crate) fn provenance<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Provenance {
    let mut data = Vec::new();
    for name in inputs.into_iter().map(|path| path.display().to_string()) {
        if !data.contains(&name) {
            data.push(name);
        }
    }
    let arguments: Vec<_> = env::args_os().skip(1).map(|a| a.display().to_string()).collect();
    let words = ["tutelage"].into_iter().chain(arguments.iter().map(String::as_str));
    Provenance { data, command: shlex::try_join(words).ok() }
}
