//! MATLAB's `.mat` files.

mod hdf5;
mod v5;

pub(crate) use hdf5::read_v73;
pub(crate) use v5::read_v5;

use crate::error::{Parsed, refuse};
use crate::value::Value;

/// The size of the text, version and byte-order mark that open a file of version 5 or later.
pub(crate) const HEADER_SIZE: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    V5,
    V73,
}

/// The version of the MAT-file that starts with `bytes`, if they start one.
pub(crate) fn version(bytes: &[u8]) -> Option<Version> {
    match bytes.get(HEADER_SIZE - 4..HEADER_SIZE)? {
        b"\0\x01IM" | b"\x01\0MI" => Some(Version::V5),
        b"\0\x02IM" | b"\x02\0MI" => Some(Version::V73),
        _ => None,
    }
}

/// The rows of a character matrix, which is stored by column as UTF-16 units or code points.
fn characters(codes: &[f64], shape: &[usize]) -> Parsed<Value> {
    let &[rows, columns] = shape else { return Ok(Value::many_dimensions(shape)) };
    if rows > 1 && rows.checked_mul(columns) != Some(codes.len()) {
        refuse!("it is damaged: {} characters do not fill {rows} × {columns}", codes.len());
    }
    let row = |row| {
        let mut units = Vec::new();
        for &code in codes.iter().skip(row).step_by(rows) {
            match char::from_u32(code as u32) {
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
                None => units.push(code as u16),
            }
        }
        String::from_utf16_lossy(&units).trim_end_matches([' ', '\0']).into()
    };
    Ok(Value::Text((0..rows.min(codes.len())).map(row).collect()))
}

fn complex() -> Value {
    Value::Unusable("complex numbers".into())
}

fn object() -> Value {
    Value::Unusable("a MATLAB object (convert it with `table2array` or `cellstr`)".into())
}
