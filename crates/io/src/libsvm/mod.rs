//! LIBSVM's text: `label[,label…] [qid:N] index:value … [# comment]`.

mod columns;

use rayon::prelude::*;
use tutelage_core::Labels;

use crate::buffer::zeroed;
use crate::error::{Parsed, fault, quoted, refuse};
use crate::limits::{Limit, MAX_SIDE};
use crate::table::{is_number, is_sheet_error, looks_like_comment};
use crate::text::{line_number, lines};

/// A LIBSVM file, split into samples.
pub(crate) struct Libsvm<'a> {
    text: &'a str,
    samples: Vec<Sample<'a>>,
}

/// A sparse matrix whose indices are as the file has them.
struct Entries {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

struct Sample<'a> {
    labels: &'a str,
    query: Option<&'a str>,
    pairs: &'a str,
}

impl<'a> Sample<'a> {
    fn new(line: &'a str) -> Option<Self> {
        // A spreadsheet's error in the label's place is no comment.
        let skipped = usize::from(line.starts_with('#') && !looks_like_comment(line));
        let end =
            memchr::memchr(b'#', &line.as_bytes()[skipped..]).map_or(line.len(), |at| at + skipped);
        let line = Some(line[..end].trim_ascii()).filter(|line| !line.is_empty())?;
        let first_word = |text: &'a str| {
            let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
            (word, rest.trim_ascii_start())
        };
        let mut rest = line;
        // Several labels may have spaces after their commas.
        while let (word, after) = first_word(rest)
            && !word.is_empty()
            && !word.contains(':')
        {
            rest = after;
            if !word.ends_with(',') {
                break;
            }
        }
        let labels = line[..line.len() - rest.len()].trim_ascii_end();
        Some(match rest.strip_prefix("qid:").map(first_word) {
            Some((query, pairs)) => Self { labels, query: Some(query), pairs },
            None => Self { labels, query: None, pairs: rest },
        })
    }

    fn labels(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.labels.split(',').map(str::trim).filter(|label| !label.is_empty())
    }

    fn count(&self) -> usize {
        memchr::memchr_iter(b':', self.pairs.as_bytes()).count()
    }

    /// The value of index 0 if that comes first, which in a kernel's file is the sample's serial
    /// number, and the sample without it.
    fn split_serial(&self) -> Option<(&'a str, Self)> {
        let (serial, pairs) = self.pairs.strip_prefix("0:")?.split_once([' ', '\t'])?;
        Some((serial, Self { pairs: pairs.trim_ascii_start(), ..*self }))
    }

    /// Whether this looks like a line of a related format, whose fault should then be named.
    fn is_near_miss(&self) -> bool {
        let words: Vec<_> = self.pairs.split_ascii_whitespace().collect();
        let is_pair = |word: &str| {
            !word.contains(',') && word.rsplit_once(':').is_some_and(|p| is_number(p.1))
        };
        words.len() > 1
            && words.iter().all(|word| is_pair(word) || word.starts_with('|'))
            && self.count() > 0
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
        // Files for extreme classification open with their counts of rows, columns and labels.
        let counts = lines(text).next()?.split_ascii_whitespace().map(|count| count.parse().ok());
        let counts: Vec<usize> = counts.collect::<Option<_>>().unwrap_or_default();
        let header = usize::from(counts.len() == 3);
        let is_numbered =
            |sample: &Sample| !sample.labels.is_empty() && sample.labels().all(is_number);
        let mut top = samples().skip(header).take(1000);
        let first = top.find(|sample| !(sample.pairs.is_empty() && is_numbered(sample)))?;
        let pairs = first.split_serial().map_or(first.pairs, |(_, rest)| rest.pairs);
        let has_pair = pair(first.pairs.as_bytes()).or(pair(pairs.as_bytes())).is_some();
        if !(has_pair && (is_numbered(&first) || first.count() > 1) || first.is_near_miss()) {
            return None;
        }
        let mut samples: Vec<_> = samples().collect();
        if header == 1 && counts[0] + 1 == samples.len() {
            samples.remove(0);
        }
        Some(Self { text, samples })
    }

    pub(crate) fn labels(&self) -> Parsed<Labels> {
        if let Some(sample) = self.samples.iter().find(|sample| is_sheet_error(sample.labels)) {
            refuse!("line {} has no label ({})", self.line(sample), quoted(sample.labels));
        }
        Ok(Labels::several(self.samples.iter().map(Sample::labels))?)
    }

    pub(crate) fn queries(&self) -> Parsed<Vec<String>> {
        let query = |sample: &Sample| {
            let query = sample.query.map(String::from);
            query.ok_or_else(|| fault!("line {} has no qid", self.line(sample)))
        };
        self.samples.iter().map(query).collect()
    }

    /// Parses the pairs of `samples`.
    fn entries(&self, samples: &[Sample], limit: Limit) -> Parsed<Entries> {
        let counts: Vec<usize> = samples.par_iter().map(Sample::count).collect();
        let mut offsets = vec![0];
        offsets.extend(counts.iter().scan(0, |sum, count| {
            *sum += count;
            Some(*sum)
        }));
        let entries = offsets[counts.len()];
        limit.admit(entries, size_of::<u32>() + size_of::<f64>())?;
        let (mut indices, mut values) = (zeroed(entries), zeroed(entries));
        let rows = pieces(&mut indices, &counts).into_par_iter().zip(pieces(&mut values, &counts));
        let fault = rows.zip(samples).find_map_first(|((indices, values), sample)| {
            Some((sample, check_row(sample, indices, values).err()?))
        });
        if let Some((sample, cause)) = fault {
            refuse!("line {}: {}", self.line(sample), cause);
        }
        Ok(Entries { offsets, indices, values })
    }

    fn line(&self, sample: &Sample) -> usize {
        line_number(self.text, if sample.labels.is_empty() { sample.pairs } else { sample.labels })
    }
}

/// Parses one sample, and refuses indices that are too large or repeated.
fn check_row(sample: &Sample, indices: &mut [u32], values: &mut [f64]) -> Parsed<()> {
    // XGBoost writes `label:weight`, which may pass for a first pair.
    let weighted = if sample.labels.is_empty() { "; a label may not have a weight" } else { "" };
    sample.parse(indices, values).map_err(|word| {
        let cause = match word {
            _ if word.starts_with('|') => "; Vowpal Wabbit's format is not read",
            _ if word.matches(':').count() > 1 => "; LIBFFM's field:index:value is not read",
            _ if word.starts_with(char::is_alphabetic) => {
                "; an index is a number, and only qid may come first"
            }
            _ => weighted,
        };
        fault!("{} is not LIBSVM's index:value{cause}", quoted(word))
    })?;
    if indices.iter().max().is_some_and(|&index| index as usize > MAX_SIDE) {
        refuse!("an index is past the limit of {MAX_SIDE} columns");
    }
    if !indices.is_sorted_by(|a, b| a < b) {
        let mut sorted = indices.to_vec();
        sorted.sort_unstable();
        if let Some(twins) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            refuse!("index {} is given twice{weighted}", twins[0]);
        }
    }
    Ok(())
}

/// Cuts `items` into runs of the given lengths.
fn pieces<'a, T>(mut items: &'a mut [T], lengths: &[usize]) -> Vec<&'a mut [T]> {
    lengths.iter().map(|&length| items.split_off_mut(..length).unwrap_or_default()).collect()
}
