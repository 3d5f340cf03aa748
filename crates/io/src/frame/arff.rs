//! Weka's ARFF: dense or sparse, and with a relational attribute for the rows of each bag.

use std::borrow::Cow;
use std::ops::Range;

use tutelage_core::Features;

use super::{Column, Frame};
use crate::error::{Parsed, fault, quoted, refuse};
use crate::limits::{Limit, ensure_sides};
use crate::table::point_number;
use crate::text::lines;

/// The lines that are neither blank nor comments, with their numbers.
fn content(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let numbered = lines(text).map(str::trim).zip(1..);
    numbered.filter(|(line, _)| !line.is_empty() && !line.starts_with('%'))
}

pub(crate) fn is_arff(text: &str) -> bool {
    let is = |line: &str, keyword: &str| {
        line.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case(keyword))
    };
    content(text).take(2).any(|(line, _)| is(line, "@relation") || is(line, "@attribute"))
}

pub(crate) fn read_arff(text: &str, limit: Limit) -> Parsed<Frame> {
    let mut file = Arff::default();
    for (line, number) in content(text) {
        let outcome = if file.in_data { file.add_record(line) } else { file.declare(line) };
        outcome.map_err(|cause| fault!("line {number} of its ARFF: {cause}"))?;
    }
    let Arff { attributes, bag_rows, rows, is_sparse, in_data } = file;
    if !in_data || attributes.is_empty() {
        refuse!("it is ARFF with no @attribute or no @data");
    }
    ensure_sides(rows, attributes.len())?;
    let of_text = attributes.iter().filter(|attribute| !attribute.is_numeric).count();
    limit.admit(rows * of_text, size_of::<String>())?;
    let outside = |at: &usize| bag_rows.as_ref().is_some_and(|inside| !inside.contains(at));
    let last = attributes.len() - 1;
    Ok(Frame {
        format: if bag_rows.is_some() { "relational ARFF" } else { "ARFF" },
        header: attributes.iter().map(|attribute| attribute.name.clone()).collect(),
        passed_over: (0..=last).filter(outside).collect(),
        label: Some(last).filter(|last| bag_rows.is_none() || outside(last)),
        bag: Some(0).filter(outside),
        columns: attributes
            .into_iter()
            .map(|a| a.column(rows, is_sparse))
            .collect::<Parsed<_>>()?,
        rows,
    })
}

/// The file so far. The attributes inside a relational one stand in its place.
#[derive(Default)]
struct Arff {
    attributes: Vec<Attribute>,
    /// Those that are inside it.
    bag_rows: Option<Range<usize>>,
    in_data: bool,
    is_sparse: bool,
    rows: usize,
}

#[derive(Default)]
struct Attribute {
    name: String,
    is_numeric: bool,
    /// What a sparse row means by leaving a word out: the first that was declared.
    omitted: String,
    numbers: Vec<(u32, f64)>,
    words: Vec<(u32, String)>,
}

impl Arff {
    fn declare(&mut self, line: &str) -> Parsed<()> {
        let (words, count) = (values(line)?, self.attributes.len());
        let word = |at: usize| words.get(at).map_or(String::new(), |word| word.to_lowercase());
        match (&*word(0), &*word(2)) {
            ("@data", _) => self.in_data = true,
            ("@end", _) => self.bag_rows.iter_mut().for_each(|inside| inside.end = count),
            ("@attribute", "relational") if self.bag_rows.is_some() || count == 0 => {
                refuse!("bags need an attribute for their id, and then one relational attribute")
            }
            ("@attribute", "relational") => self.bag_rows = Some(count..count),
            ("@attribute", kind) if !kind.is_empty() => {
                let choices = if line.ends_with('}') { &words[2..] } else { &[] };
                // Flags and counts are often declared as choices, and there may be thousands.
                let is_count = |choice: &Cow<str>| {
                    choice.parse::<u8>().is_ok_and(|n| n.to_string() == *choice)
                };
                let is_numeric = match choices {
                    [] => matches!(kind, "numeric" | "real" | "integer"),
                    [first, ..] => first == "0" && choices.iter().all(is_count),
                };
                let omitted = choices.first().map_or(String::new(), |first| first.to_string());
                let name = words[1].to_string();
                self.attributes.push(Attribute {
                    name,
                    is_numeric,
                    omitted,
                    ..Attribute::default()
                });
            }
            // KEEL's files add these two.
            ("@relation" | "@inputs" | "@outputs", _) => {}
            _ => refuse!("{} declares no attribute", quoted(line)),
        }
        Ok(())
    }

    fn add_record(&mut self, line: &str) -> Parsed<()> {
        let Some(inside) = self.bag_rows.clone() else {
            self.add_values(line, 0..self.attributes.len())?;
            self.rows += 1;
            return Ok(());
        };
        let mut shared = values(line)?;
        ensure_values(shared.len(), self.attributes.len() - inside.len() + 1)?;
        let members = shared.remove(inside.start);
        if content(&members).next().is_none() {
            refuse!("the bag has no rows");
        }
        for (member, _) in content(&members) {
            self.add_values(member, inside.clone())?;
            let outside = (0..inside.start).chain(inside.end..self.attributes.len());
            outside
                .zip(&shared)
                .try_for_each(|(at, value)| self.attributes[at].add(self.rows, value))?;
            self.rows += 1;
        }
        Ok(())
    }

    /// Adds the current row's values for some `attributes`, from a dense or a sparse line.
    fn add_values(&mut self, line: &str, attributes: Range<usize>) -> Parsed<()> {
        let (row, attributes, values) =
            (self.rows, &mut self.attributes[attributes], values(line)?);
        if !line.starts_with('{') {
            ensure_values(values.len(), attributes.len())?;
            return attributes.iter_mut().zip(&values).try_for_each(|(a, value)| a.add(row, value));
        }
        self.is_sparse = true;
        let (pairs, []) = values.as_chunks() else {
            refuse!("an index has no value, or the row a weight")
        };
        pairs.iter().try_for_each(|[index, value]| {
            let attribute = index.parse().ok().and_then(|index: usize| attributes.get_mut(index));
            attribute
                .ok_or_else(|| fault!("{} is no attribute's index", quoted(index)))?
                .add(row, value)
        })
    }
}

fn ensure_values(found: usize, declared: usize) -> Parsed<()> {
    if found != declared {
        refuse!("it has {found} values, where {declared} attributes are declared");
    }
    Ok(())
}

impl Attribute {
    fn add(&mut self, row: usize, value: &str) -> Parsed<()> {
        let row = row as u32;
        if self.numbers.last().map(|last| last.0).or(self.words.last().map(|last| last.0))
            == Some(row)
        {
            refuse!("{} is given twice", quoted(&self.name));
        }
        match point_number(value) {
            _ if !self.is_numeric => self.words.push((row, value.into())),
            Some(number) => self.numbers.push((row, number)),
            None => {
                refuse!("{} is not a number, as {} is declared", quoted(value), quoted(&self.name))
            }
        }
        Ok(())
    }

    fn column(self, rows: usize, is_sparse: bool) -> Parsed<Column> {
        Ok(match (self.is_numeric, is_sparse) {
            (true, true) => Column::Entries(self.numbers),
            (true, false) => {
                let numbers: Vec<_> = self.numbers.into_iter().map(|(_, number)| number).collect();
                Column::Numbers(Features::dense(rows, 1, numbers)?)
            }
            (false, _) => {
                let mut words = vec![self.omitted; rows];
                self.words.into_iter().for_each(|(row, word)| words[row as usize] = word);
                Column::Text(words)
            }
        })
    }
}

/// A line's values, without their quotes and escapes. A missing one, `?`, is empty.
fn values(mut line: &str) -> Parsed<Vec<Cow<'_, str>>> {
    let is_gap = |character| matches!(character, ' ' | '\t' | ',' | '{' | '}');
    let mut values = Vec::new();
    loop {
        line = line.trim_start_matches(is_gap);
        let mut characters = line.chars();
        let Some(first) = characters.next().filter(|&first| first != '%') else {
            return Ok(values);
        };
        if !matches!(first, '\'' | '"') {
            let value;
            (value, line) = line.split_at(line.find(is_gap).unwrap_or(line.len()));
            values.push(if value == "?" { "" } else { value }.into());
            continue;
        }
        let mut next = || characters.next().ok_or_else(|| fault!("a quote is not closed"));
        let mut value = String::new();
        loop {
            value.push(match next()? {
                quote if quote == first => break,
                '\\' => match next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    escaped => escaped,
                },
                plain => plain,
            });
        }
        values.push(value.into());
        line = characters.as_str();
    }
}
