//! Pieces of the command line that several commands share.

use std::error::Error;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tutelage_core::Memory;
use tutelage_io::Reader;
use tutelage_pipeline::{available_memory, default_memory};

/// Parses one of `names`, which also appear in the help and in completions.
pub(crate) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: Error + Send + Sync + 'static> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

#[derive(Debug, clap::Args)]
pub(crate) struct IdArgument {
    /// Match the rows of tables by this column, rather than by position
    #[arg(long, value_name = "COLUMN")]
    pub(crate) id: Option<String>,
}

impl IdArgument {
    /// A reader for one set of rows.
    pub(crate) fn reader(&self) -> Reader {
        Reader::new(available_memory()).id(self.id.as_deref())
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct MemoryArgument {
    /// Bound on working data, such as 512M or 4G [default: up to half of what is available]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Memory>,
}

impl MemoryArgument {
    pub(crate) fn bound(&self) -> Memory {
        self.memory.unwrap_or_else(default_memory)
    }
}
