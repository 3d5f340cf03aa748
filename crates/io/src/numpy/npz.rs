//! `.npz` files: a zip archive of `.npy` files, which may be the pieces of one sparse matrix.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::read_npy;
use crate::buffer::zeroed;
use crate::error::{Parsed, fault, quoted, refuse};
use crate::file::Wanted;
use crate::limits::{Limit, ensure_sides};
use crate::value::{Value, positions};

struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    size: usize,
    limit: Limit,
}

/// Whether `bytes` are a zip archive that holds an array.
pub(crate) fn is_npz(bytes: &[u8]) -> bool {
    let has_array =
        |zip: ZipArchive<_>| zip.file_names().flatten().any(|name| name.ends_with(".npy"));
    bytes.starts_with(b"PK\x03\x04") && ZipArchive::new(Cursor::new(bytes)).is_ok_and(has_array)
}

/// Reads the arrays that `wanted` accepts, or the sparse matrix that they all make.
pub(crate) fn read_npz(bytes: &[u8], wanted: Wanted, limit: Limit) -> Parsed<Value> {
    let zip = ZipArchive::new(Cursor::new(bytes))?;
    let members = zip.file_names().collect::<Result<Vec<_>, _>>()?;
    let names = members.iter().filter_map(|member| member.strip_suffix(".npy"));
    let names: Vec<String> = names.map(String::from).collect();
    let mut archive = Archive { zip, size: bytes.len(), limit };
    if ["format", "shape", "data"].iter().all(|key| names.iter().any(|name| name == key)) {
        return archive.sparse();
    }
    let arrays = names.into_iter().filter(|name| wanted(name));
    let arrays = arrays.map(|name| archive.array(&name).map(|value| (name, value)));
    Ok(Value::Named(arrays.collect::<Parsed<_>>()?))
}

impl Archive<'_> {
    fn array(&mut self, name: &str) -> Parsed<Value> {
        let mut member = self.zip.by_name(&format!("{name}.npy"))?;
        self.limit.admit_inflated(member.size() as usize, self.size)?;
        let mut bytes = zeroed(member.size() as usize);
        member.read_exact(&mut bytes)?;
        // The checksum is compared only when the end is reached.
        if member.read(&mut [0])? != 0 {
            refuse!("array {} is longer than the archive says", quoted(name));
        }
        read_npy(&bytes, self.limit)
    }

    fn numbers(&mut self, name: &str) -> Parsed<Vec<f64>> {
        Ok(self.array(name)?.into_matrix("", false)?.to_dense().into_values())
    }

    fn sparse(&mut self) -> Parsed<Value> {
        let format = self.array("format")?.as_words().unwrap_or_default().concat();
        if !matches!(format.as_str(), "csr" | "csc" | "coo") {
            let format = quoted(&format);
            refuse!("it holds a sparse matrix of format {format}; save `matrix.tocsr()`");
        }
        let [rows, columns] = positions::<usize>(&self.numbers("shape")?)?[..] else {
            refuse!("it holds a sparse array that does not have two dimensions");
        };
        ensure_sides(rows, columns)?;
        self.limit.admit(rows + columns, size_of::<usize>())?;
        let values = self.numbers("data")?;
        let (offsets, indices, values) = match format.as_str() {
            "coo" => compress(rows, &self.numbers("row")?, &self.numbers("col")?, &values)?,
            _ => (self.numbers("indptr")?, self.numbers("indices")?, values),
        };
        Value::sparse((rows, columns), format == "csc", &offsets, &indices, values)
    }
}

/// Turns coordinates into the offsets, indices and values of compressed rows.
fn compress(
    height: usize,
    rows: &[f64],
    columns: &[f64],
    values: &[f64],
) -> Parsed<(Vec<f64>, Vec<f64>, Vec<f64>)> {
    let rows: Vec<usize> = positions(rows)?;
    let fits = rows.iter().all(|&row| row < height);
    if !fits || rows.len() != values.len() || columns.len() != values.len() {
        return Err(fault!("its sparse matrix's coordinates do not fit its shape and values"));
    }
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&entry| rows[entry]);
    let offsets = (0..=height).map(|row| order.partition_point(|&entry| rows[entry] < row) as f64);
    let sorted = |numbers: &[f64]| order.iter().map(|&entry| numbers[entry]).collect();
    Ok((offsets.collect(), sorted(columns), sorted(values)))
}
