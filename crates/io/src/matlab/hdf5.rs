//! MAT-files of version 7.3: HDF5, with each array's class in an attribute.

use std::collections::HashMap;

use hdf5_pure::{AttrValue, DType, Dataset, File, Group, Object};

use super::{characters, complex, object};
use crate::error::Parsed;
use crate::limits::{Limit, ensure_depth};
use crate::scalar::{Kind, Scalar};
use crate::value::{Value, element_count};

type Attributes = HashMap<String, AttrValue>;

/// One level of nesting.
#[derive(Clone, Copy)]
struct Level {
    depth: usize,
    file_size: usize,
    limit: Limit,
}

/// Reads the variables that `wanted` accepts.
pub(crate) fn read_v73(
    bytes: Vec<u8>,
    wanted: &dyn Fn(&str) -> bool,
    limit: Limit,
) -> Parsed<Value> {
    let level = Level { depth: 0, file_size: bytes.len(), limit };
    // `#refs#` and `#subsystem#` hold the insides of cells and objects.
    level.members(&File::from_bytes(bytes)?.root(), &|name| !name.starts_with('#') && wanted(name))
}

impl Level {
    fn deeper(self) -> Parsed<Self> {
        ensure_depth(self.depth + 1)?;
        Ok(Self { depth: self.depth + 1, ..self })
    }

    fn members(self, group: &Group, wanted: &dyn Fn(&str) -> bool) -> Parsed<Value> {
        let mut members = Vec::new();
        for name in group.datasets()?.into_iter().filter(|name| wanted(name)) {
            let value = self.deeper()?.dataset(&group.dataset(&name)?)?;
            members.push((name, value));
        }
        for name in group.groups()?.into_iter().filter(|name| wanted(name)) {
            let value = self.deeper()?.group(&group.group(&name)?)?;
            members.push((name, value));
        }
        members.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Value::Named(members))
    }

    fn group(self, group: &Group) -> Parsed<Value> {
        let attributes = group.attrs()?;
        match attributes.get("MATLAB_sparse").and_then(AttrValue::as_u64) {
            Some(rows) => self.sparse(group, rows as usize),
            None if class(&attributes) == "struct" => self.members(group, &|_| true),
            None => Ok(object()),
        }
    }

    fn sparse(self, group: &Group, rows: usize) -> Parsed<Value> {
        self.limit.admit(rows, size_of::<usize>())?;
        let present = group.datasets()?;
        // A matrix of zeros has offsets alone.
        let has = |name: &str| present.iter().any(|present| present == name);
        if has("data") && matches!(group.dataset("data")?.dtype()?, DType::Compound(_)) {
            return Ok(complex());
        }
        let numbers = |name| -> Parsed<Vec<f64>> {
            if !has(name) {
                return Ok(Vec::new());
            }
            let dataset = group.dataset(name)?;
            self.shape(&dataset)?;
            Ok(dataset.read_f64()?)
        };
        let offsets = numbers("jc")?;
        let shape = (rows, offsets.len().saturating_sub(1));
        Value::sparse(shape, true, &offsets, &numbers("ir")?, numbers("data")?)
    }

    /// The array's sides as MATLAB counts them, once it is known to fit.
    fn shape(self, dataset: &Dataset) -> Parsed<Vec<usize>> {
        let shape: Vec<usize> = dataset.shape()?.iter().rev().map(|&side| side as usize).collect();
        let count = element_count(&shape);
        let stored = count.saturating_mul(dataset.element_size()? as usize);
        self.limit.admit_inflated(stored, self.file_size)?;
        self.limit.admit(count, size_of::<f64>())?;
        Ok(shape)
    }

    fn dataset(self, dataset: &Dataset) -> Parsed<Value> {
        let (attributes, shape) = (dataset.attrs()?, self.shape(dataset)?);
        if attributes.contains_key("MATLAB_object_decode") {
            return Ok(object());
        }
        if attributes.contains_key("MATLAB_empty") {
            return Ok(Value::Text(Vec::new()));
        }
        let dense =
            |kind, bytes| Value::dense(Scalar::native(kind), bytes, &shape, true, self.limit);
        match dataset.dtype()? {
            DType::Compound(_) => Ok(complex()),
            DType::ObjectReference => {
                let level = self.deeper()?;
                let items = dataset.dereference()?.into_iter().map(|item| match item {
                    Object::Group(group) => level.group(&group),
                    Object::Dataset(dataset) => level.dataset(&dataset),
                    _ => Ok(object()),
                });
                items.collect::<Parsed<_>>().map(Value::Cell)
            }
            _ if class(&attributes) == "char" => characters(&dataset.read_f64()?, &shape),
            DType::F32 => dense(Kind::F32, bytemuck::cast_slice(&dataset.read_f32()?)),
            DType::I64 => dense(Kind::I64, bytemuck::cast_slice(&dataset.read_i64()?)),
            DType::U64 => dense(Kind::U64, bytemuck::cast_slice(&dataset.read_u64()?)),
            _ => dense(Kind::F64, bytemuck::cast_slice(&dataset.read_f64()?)),
        }
    }
}

fn class(attributes: &Attributes) -> &str {
    attributes.get("MATLAB_class").and_then(AttrValue::as_str).unwrap_or_default()
}
