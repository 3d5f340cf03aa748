//! LIBSVM's text: `label[,label…] [qid:N] index:value … [# comment]`.

use rayon::prelude::*;
use tutelage_core::Sparse;

use crate::buffer::zeroed;
use crate::error::{Parsed, fault, quoted, refuse};
use crate::limits::{Limit, MAX_SIDE};
use crate::table::is_number;
use crate::text::{line_number, lines};

/// A LIBSVM file, split into samples.
pub(crate) struct Libsvm<'a> {
    text: &'a str,
    samples: Vec<Sample<'a>>,
}

struct Sample<'a> {
    labels: &'a str,
    query: Option<&'a str>,
    pairs: &'a str,
}

impl<'a> Sample<'a> {
    fn new(line: &'a str) -> Option<Self> {
        let end = memchr::memchr(b'#', line.as_bytes()).unwrap_or(line.len());
        let line = Some(line[..end].trim_ascii()).filter(|line| !line.is_empty())?;
        let first_word = |text: &'a str| {
            let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
            (word, rest.trim_ascii_start())
        };
        let (labels, rest) = match first_word(line) {
            (word, _) if word.contains(':') => ("", line),
            split => split,
        };
        Some(match rest.strip_prefix("qid:").map(first_word) {
            Some((query, pairs)) => Self { labels, query: Some(query), pairs },
            None => Self { labels, query: None, pairs: rest },
        })
    }

    fn labels(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.labels.split(',').filter(|label| !label.is_empty())
    }

    fn count(&self) -> usize {
        memchr::memchr_iter(b':', self.pairs.as_bytes()).count()
    }

    /// Fills `indices` and `values`, or returns the word that is not a pair.
    fn parse(&self, indices: &mut [u32], values: &mut [f64]) -> Result<(), &'a str> {
        let mut rest = self.pairs.as_bytes();
        let offender = |rest: &[u8]| {
            let mut words = self.pairs[self.pairs.len() - rest.len()..].split_ascii_whitespace();
            words.next().unwrap_or_default()
        };
        for (index, value) in indices.iter_mut().zip(values) {
            (*index, *value, rest) = pair(rest).ok_or_else(|| offender(rest))?;
        }
        if rest.is_empty() { Ok(()) } else { Err(offender(rest)) }
    }
}

/// The `index:value` that opens `text`, and what follows it.
#[inline]
fn pair(text: &[u8]) -> Option<(u32, f64, &[u8])> {
    let (mut index, mut digits) = (0_u32, 0);
    while let Some(digit @ b'0'..=b'9') = text.get(digits) {
        index = index.saturating_mul(10).saturating_add((digit - b'0').into());
        digits += 1;
    }
    let number = text[digits..].strip_prefix(b":").filter(|_| digits > 0)?;
    let (value, length) = fast_float2::parse_partial(number).ok()?;
    let rest = &number[length..];
    rest.first()
        .is_none_or(u8::is_ascii_whitespace)
        .then(|| (index, value, rest.trim_ascii_start()))
}

impl<'a> Libsvm<'a> {
    /// Splits `text`, if it opens as LIBSVM text does. A list such as `John 3:16` does not.
    pub(crate) fn recognise(text: &'a str) -> Option<Self> {
        let samples = || lines(text).filter_map(Sample::new);
        let is_numbered = |sample: &Sample| sample.labels.split(',').all(is_number);
        let first = samples().take(1000).find(|s| !(s.pairs.is_empty() && is_numbered(s)))?;
        pair(first.pairs.as_bytes())?;
        (is_numbered(&first) || first.count() > 1)
            .then(|| Self { text, samples: samples().collect() })
    }

    pub(crate) fn labels(&self) -> impl Iterator<Item = impl Iterator<Item = &'a str>> {
        self.samples.iter().map(Sample::labels)
    }

    pub(crate) fn queries(&self) -> Parsed<Vec<String>> {
        let query = |sample: &Sample| {
            let query = sample.query.map(String::from);
            query.ok_or_else(|| fault!("line {} has no qid", self.line(sample)))
        };
        self.samples.iter().map(query).collect()
    }

    /// The features, and the index of their first column.
    ///
    /// Unless `first_index` says so, columns count from 0 only in a file that mentions column 0.
    pub(crate) fn matrix(&self, first_index: Option<u32>, limit: Limit) -> Parsed<(Sparse, u32)> {
        let counts: Vec<usize> = self.samples.par_iter().map(Sample::count).collect();
        let mut offsets = vec![0];
        offsets.extend(counts.iter().scan(0, |sum, count| {
            *sum += count;
            Some(*sum)
        }));
        let entries = offsets[counts.len()];
        limit.admit(entries, size_of::<u32>() + size_of::<f64>())?;
        let (mut indices, mut values) = (zeroed(entries), zeroed(entries));
        let rows = pieces(&mut indices, &counts).into_par_iter().zip(pieces(&mut values, &counts));
        let fault = rows.zip(&self.samples).find_map_first(|((indices, values), sample)| {
            Some((sample, check_row(sample, indices, values).err()?))
        });
        if let Some((sample, cause)) = fault {
            refuse!("line {}: {}", self.line(sample), cause);
        }
        let mentions_zero = indices.contains(&0);
        if mentions_zero && first_index == Some(1) {
            refuse!("its columns count from 0, and those of the training file from 1");
        }
        let first_index = first_index.unwrap_or((!mentions_zero).into());
        indices.iter_mut().for_each(|index| *index -= first_index);
        let columns = indices.iter().max().map_or(0, |&last| last as usize + 1);
        Ok((Sparse::new(columns, offsets, indices, values)?, first_index))
    }

    fn line(&self, sample: &Sample) -> usize {
        line_number(self.text, if sample.labels.is_empty() { sample.pairs } else { sample.labels })
    }
}

/// Parses one sample, and refuses indices that are too large or repeated.
fn check_row(sample: &Sample, indices: &mut [u32], values: &mut [f64]) -> Parsed<()> {
    sample.parse(indices, values).map_err(|word| fault!("{} is not index:value", quoted(word)))?;
    if indices.iter().max().is_some_and(|&index| index as usize > MAX_SIDE) {
        refuse!("an index is past the limit of {MAX_SIDE} columns");
    }
    if !indices.is_sorted_by(|a, b| a < b) {
        let mut sorted = indices.to_vec();
        sorted.sort_unstable();
        if let Some(twins) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            refuse!("index {} is given twice", twins[0]);
        }
    }
    Ok(())
}

/// Cuts `items` into runs of the given lengths.
fn pieces<'a, T>(mut items: &'a mut [T], lengths: &[usize]) -> Vec<&'a mut [T]> {
    lengths.iter().map(|&length| items.split_off_mut(..length).unwrap_or_default()).collect()
}
