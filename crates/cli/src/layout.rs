//! Text for people to read.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

/// Writes rows in aligned columns. `alignment` has an `l` or an `r` for each column, and its last
/// letter serves any further ones.
pub(crate) fn write_table(
    out: &mut dyn Write,
    alignment: &[u8],
    rows: impl IntoIterator<Item = impl AsRef<[String]>>,
) -> io::Result<()> {
    let shown = |row: &[String]| row.iter().map(|cell| printable(cell)).collect();
    let rows: Vec<Vec<_>> = rows.into_iter().map(|row| shown(row.as_ref())).collect();
    let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
    let width = |column| cells(column).map(|cell| cell.chars().count()).max();
    let widths: Vec<_> = (0..).map_while(|column| Some(width(column)?.min(60))).collect();
    let sides = || alignment.iter().chain(alignment.last().into_iter().cycle());
    for row in &rows {
        let cells = row.iter().zip(&widths).zip(sides()).map(|((cell, &width), side)| match side {
            b'l' => format!("  {cell:<width$}"),
            _ => format!("  {cell:>width$}"),
        });
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

/// Text with its control characters escaped, so that a label cannot steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}

/// A count with its noun: "1 row", "15,501 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let ending = match (count, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{} {noun}{ending}", indicatif::HumanCount(count as u64))
}

/// A share as a percentage, or a dash if it is undefined.
pub(crate) fn percent(share: impl Into<Option<f64>>) -> String {
    share.into().map_or("-".into(), |share| format!("{:.1}%", 100.0 * share))
}

/// A number to at most six significant digits.
pub(crate) fn rounded(value: f64) -> String {
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    format!("{value:?}").trim_end_matches(".0").into()
}

/// The settings that have a value, as the options that would repeat them.
pub(crate) fn as_options(settings: &impl Serialize, hidden: &[&str]) -> String {
    let Ok(Value::Object(fields)) = serde_json::to_value(settings) else { return String::new() };
    let option = |(name, value): (&String, &Value)| {
        let value = match value {
            Value::Number(number) if number.is_f64() => rounded(number.as_f64()?),
            Value::Number(number) => number.to_string(),
            Value::String(text) if text.chars().all(|c| c.is_alphanumeric() || c == '-') => {
                text.clone()
            }
            Value::String(text) => format!("'{}'", printable(text).replace('\'', r"'\''")),
            _ => return None,
        };
        (!hidden.contains(&&**name)).then(|| format!("--{} {value}", name.replace('_', "-")))
    };
    fields.iter().filter_map(option).collect::<Vec<_>>().join(" ")
}
