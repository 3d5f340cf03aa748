//! How users name an array.

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// A file, or a part of one: `FILE`, `FILE:PART`, and either with `:transpose`.
///
/// A part is a variable (`X`), a cell or field inside one (`X/2`, `data/frames`), or a table's
/// columns (`query`, `1..4`, `3..`, `title,tags`), in a workbook after their sheet (`Clips/query`).
/// Positions count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayPath {
    pub(crate) file: PathBuf,
    /// The sheet that the part lies in, once the file has proved to be a workbook.
    pub(crate) sheet: Option<String>,
    pub(crate) part: Option<String>,
    pub(crate) transpose: bool,
}

impl ArrayPath {
    /// A whole file.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), sheet: None, part: None, transpose: false }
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

    /// The one name of the file, however it was reached.
    pub(crate) fn identity(&self) -> PathBuf {
        self.file.canonicalize().unwrap_or_else(|_| self.file.clone())
    }

    /// Whether both lie in one file and, if it has several, one sheet.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        self.sheet == other.sheet && self.identity() == other.identity()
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
        Ok(Self { file: text[..end].into(), sheet: None, part, transpose })
    }
}

/// A path that may end in a part, as a user typed it.
impl From<&Path> for ArrayPath {
    fn from(path: &Path) -> Self {
        path.to_str().and_then(|text| text.parse().ok()).unwrap_or_else(|| Self::new(path))
    }
}

impl fmt::Display for ArrayPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        match (&self.sheet, &self.part) {
            (Some(sheet), Some(part)) => write!(f, ":{sheet}/{part}")?,
            (Some(part), None) | (None, Some(part)) => write!(f, ":{part}")?,
            (None, None) => {}
        }
        f.write_str(if self.transpose { ":transpose" } else { "" })
    }
}
