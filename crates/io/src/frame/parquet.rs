//! Parquet files, read a column at a time.

use bytes::Bytes;
use half::f16;
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type,
};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use super::{Column, Frame};
use crate::error::{Parsed, fault, refuse};
use crate::limits::{Limit, ensure_sides};
use crate::scalar::is_long_integer;

type File = SerializedFileReader<Bytes>;

pub(crate) fn read_parquet(bytes: Vec<u8>, limit: Limit) -> Parsed<Frame> {
    let file = File::new(Bytes::from(bytes))?;
    let (metadata, groups) = (file.metadata().file_metadata(), file.metadata().row_groups());
    let (rows, leaves) = (metadata.num_rows() as usize, metadata.schema_descr().columns());
    ensure_sides(rows, leaves.len())?;
    let chunks = groups.iter().flat_map(|group| group.columns());
    let values =
        chunks.fold(0, |sum: usize, chunk| sum.saturating_add(chunk.num_values() as usize));
    limit.admit(values, size_of::<f32>())?;

    let read =
        |(position, leaf): (usize, &_)| Leaf { file: &file, position, leaf, rows }.read(limit);
    let leaves: Vec<&ColumnDescriptor> = leaves.iter().map(AsRef::as_ref).collect();
    let columns = leaves.par_iter().copied().enumerate().map(read).collect::<Parsed<_>>()?;
    let header: Vec<String> = leaves.iter().map(|leaf| name(leaf)).collect();
    let passed_over = pandas_index(&file).unwrap_or_default();
    let passed_over =
        (0..header.len()).filter(|&at| passed_over.contains(&header[at].as_str().into()));
    let passed_over = passed_over.collect();
    Ok(Frame { format: "Parquet", header, columns, rows, passed_over, ..Frame::default() })
}

/// A column's path, without the levels that only wrap a list's items.
fn name(leaf: &ColumnDescriptor) -> String {
    let is_wrapper = |depth: usize, part: &str| {
        depth > 0
            && leaf.max_rep_level() > 0
            && matches!(part, "list" | "element" | "item" | "array")
    };
    let parts = leaf.path().parts().iter().enumerate();
    let named = parts.filter(|(depth, part)| !is_wrapper(*depth, part));
    named.map(|(_, part)| part.as_str()).collect::<Vec<_>>().join(".")
}

/// The names of the columns that pandas wrote for a frame's index.
fn pandas_index(file: &File) -> Option<Vec<serde_json::Value>> {
    let entries = file.metadata().file_metadata().key_value_metadata()?;
    let text = entries.iter().find(|entry| entry.key == "pandas")?.value.as_ref()?;
    serde_json::from_str::<serde_json::Value>(text).ok()?["index_columns"].as_array().cloned()
}

/// One stored column.
struct Leaf<'a> {
    file: &'a File,
    position: usize,
    leaf: &'a ColumnDescriptor,
    rows: usize,
}

impl Leaf<'_> {
    fn read(&self, limit: Limit) -> Parsed<Column> {
        use ConvertedType::{ENUM, INT_8, INT_16, INT_32, INT_64, NONE, UTF8};
        use ConvertedType::{UINT_8, UINT_16, UINT_32, UINT_64};
        let (logical, converted) = (self.leaf.logical_type_ref(), self.leaf.converted_type());
        let is_list = self.leaf.max_rep_level() > 0;
        let is_unsigned = matches!(converted, UINT_8 | UINT_16 | UINT_32 | UINT_64);
        let is_integer = is_unsigned
            || matches!(converted, INT_8 | INT_16 | INT_32 | INT_64)
            || (converted == NONE && matches!(logical, None | Some(LogicalType::Unknown)));
        let singles =
            |(values, lengths): (Vec<f32>, Vec<_>)| Column::of_vectors(values, &lengths, limit);
        let doubles =
            |(values, lengths): (Vec<f64>, Vec<_>)| Column::of_vectors(values, &lengths, limit);
        let words = |(words, lengths): (Vec<String>, Vec<_>)| {
            Ok(if is_list { Column::of_lists(words, &lengths) } else { Column::Text(words) })
        };
        match self.leaf.physical_type() {
            _ if self.leaf.max_rep_level() > 1 => Ok(Column::Unusable("lists of lists".into())),
            Type::FLOAT => singles(self.cells::<FloatType, _>(f32::NAN, |&value| value)?),
            Type::DOUBLE => doubles(self.cells::<DoubleType, _>(f64::NAN, |&value| value)?),
            Type::BOOLEAN => singles(self.cells::<BoolType, _>(f32::NAN, |&value| value.into())?),
            Type::INT32 if is_integer => {
                doubles(self.cells::<Int32Type, _>(f64::NAN, |&value| {
                    if is_unsigned { value.cast_unsigned().into() } else { value.into() }
                })?)
            }
            Type::INT64 if is_integer => {
                let whole = |&value: &i64| -> i128 {
                    if is_unsigned { value.cast_unsigned().into() } else { value.into() }
                };
                let (values, lengths) = self.cells::<Int64Type, _>(None, |v| Some(whole(v)))?;
                let has_ids = values.iter().flatten().any(|&value| is_long_integer(value));
                let values = values.into_iter();
                if has_ids {
                    words((
                        values.map(|v| v.map_or(String::new(), |v| v.to_string())).collect(),
                        lengths,
                    ))
                } else {
                    doubles((values.map(|v| v.map_or(f64::NAN, |v| v as f64)).collect(), lengths))
                }
            }
            Type::FIXED_LEN_BYTE_ARRAY if logical == Some(&LogicalType::Float16) => {
                singles(self.cells::<FixedLenByteArrayType, _>(f32::NAN, |bytes| {
                    bytes.data().try_into().map_or(f32::NAN, |b| f16::from_le_bytes(b).into())
                })?)
            }
            Type::BYTE_ARRAY if matches!(converted, UTF8 | ENUM) => {
                words(self.cells::<ByteArrayType, _>(String::new(), |bytes| {
                    String::from_utf8_lossy(bytes.data()).into()
                })?)
            }
            _ => Ok(Column::Unusable("dates, decimals or raw bytes".into())),
        }
    }

    /// Every value, with `missing` for a null, and how many of them each row has.
    fn cells<T: DataType, V: Clone>(
        &self,
        missing: V,
        convert: impl Fn(&T::T) -> V,
    ) -> Parsed<(Vec<V>, Vec<usize>)> {
        let (mut cells, mut lengths) = (Vec::new(), Vec::<usize>::new());
        // A value's definition level tells how far down its path it exists.
        let (present, listed) =
            (self.leaf.max_def_level(), self.leaf.repeated_ancestor_def_level());
        for group in 0..self.file.num_row_groups() {
            let group = self.file.get_row_group(group)?;
            let mut reader = get_typed_column_reader::<T>(group.get_column_reader(self.position)?);
            let (mut definitions, mut repetitions, mut values) =
                (Vec::new(), Vec::new(), Vec::new());
            let (_, _, levels) = reader.read_records(
                self.rows,
                Some(&mut definitions),
                Some(&mut repetitions),
                &mut values,
            )?;
            let mut values = values.iter().map(&convert);
            for level in 0..levels {
                if repetitions.get(level).is_none_or(|&repetition| repetition == 0) {
                    lengths.push(0);
                }
                let definition = definitions.get(level).copied().unwrap_or(present);
                if definition >= listed {
                    let value = (definition == present).then(|| values.next()).flatten();
                    cells.push(value.unwrap_or_else(|| missing.clone()));
                    *lengths
                        .last_mut()
                        .ok_or_else(|| fault!("it is damaged: a list has no row"))? += 1;
                }
            }
        }
        if lengths.len() != self.rows {
            refuse!("it is damaged: a column has {} of its {} rows", lengths.len(), self.rows);
        }
        Ok((cells, lengths))
    }
}
