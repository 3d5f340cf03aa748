//! NumPy's `.npy` and `.npz` files, and SciPy's sparse matrices.

mod header;
mod npz;
mod stream;

pub(crate) use header::{MAGIC, header_bytes};
pub(crate) use npz::{is_npz, read_npz};
pub(crate) use stream::NpyFile;

use header::{Element, Header};

use crate::error::Parsed;
use crate::limits::Limit;
use crate::scalar::{Kind, Scalar};
use crate::value::{Value, sides};

/// Reads the bytes of a whole `.npy` file.
pub(crate) fn read_npy(bytes: &[u8], limit: Limit) -> Parsed<Value> {
    let header = Header::read(bytes, bytes.len())?;
    let data = &bytes[header.data_start..][..header.data_size()];
    let is_vector = sides(&header.shape).is_some_and(|(rows, columns)| rows.min(columns) <= 1);
    Ok(match header.element {
        Element::Number(scalar) => {
            Value::dense(scalar, data, &header.shape, header.by_column, limit)?
        }
        Element::Other(what) => Value::Unusable(what.into()),
        _ if !is_vector => Value::Unusable("a matrix of strings".into()),
        Element::Bytes { width } => {
            let text = |item| Ok(str::from_utf8(item)?.trim_end_matches('\0').into());
            Value::Text(data.chunks_exact(width).map(text).collect::<Parsed<_>>()?)
        }
        Element::Unicode { width, big_endian } => {
            let points = Scalar { kind: Kind::U32, big_endian }.doubles(data);
            let text = |item: &[f64]| {
                let characters = item.iter().filter_map(|&point| char::from_u32(point as u32));
                characters.take_while(|&character| character != '\0').collect()
            };
            Value::Text(points.chunks_exact(width).map(text).collect())
        }
    })
}
