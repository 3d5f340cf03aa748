//! How users name an array.

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// A file, or a part of one: `FILE`, `FILE:PART`, and either with `:transpose`.
///
/// A part is a variable (`X`), a cell or field inside one (`X/2`, `data/frames`), or a table's
/// columns (`query`, `1..4`, `3..`, `title,tags`). Positions count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayPath {
    pub(crate) file: PathBuf,
    pub(crate) part: Option<String>,
    pub(crate) transpose: bool,
}

impl ArrayPath {
    /// A whole file.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), part: None, transpose: false }
    }

    /// A part of the same file.
    pub fn part(self, part: impl Into<String>) -> Self {
        Self { part: Some(part.into()), ..self }
    }

    /// The same array, with its samples in columns.
    pub fn transposed(self) -> Self {
        Self { transpose: !self.transpose, ..self }
    }

    /// The file that holds the array.
    pub fn file(&self) -> &Path {
        &self.file
    }
}

/// File names and column names may hold colons, so the file is the longest prefix that exists.
impl FromStr for ArrayPath {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let (text, transpose) =
            text.strip_suffix(":transpose").map_or((text, false), |t| (t, true));
        let colons = text.rmatch_indices(':').map(|(at, _)| at);
        let mut ends = std::iter::once(text.len()).chain(colons);
        let end = ends.find(|&end| Path::new(&text[..end]).exists()).unwrap_or(text.len());
        let part = text.get(end + 1..).filter(|part| !part.is_empty()).map(String::from);
        Ok(Self { file: text[..end].into(), part, transpose })
    }
}

impl fmt::Display for ArrayPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(part) = &self.part {
            write!(f, ":{part}")?;
        }
        f.write_str(if self.transpose { ":transpose" } else { "" })
    }
}
