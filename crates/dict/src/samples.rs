//! Samples of several views: as users give them, in batches, and one by one.

use std::ops::Range;

use tutelage_core::{Dense, Error, Features, Result, RowSource, Sparse, ensure_count};

use crate::block::{Block, Rows};
use crate::numeric::is_finite;
use crate::scaling::Shape;

/// One kind of features for a set of samples. A row that is all NaN is missing.
///
/// A view is sparse if fewer than 1 in 16 of its values differ from zero, whatever its storage. The
/// discriminant gives more weight to the rare columns of such a view, which suits words.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The name by which a model knows it.
    pub name: &'a str,
    /// The features, a sample a row.
    pub rows: &'a dyn RowSource,
    /// Whether a row of zeros is missing too, as a caption without words is.
    pub blank_is_missing: bool,
}

impl<'a> View<'a> {
    /// Names a source of rows.
    pub fn new(name: &'a str, rows: &'a dyn RowSource) -> Self {
        Self { name, rows, blank_is_missing: false }
    }

    /// Reads rows of a view that is scaled already.
    pub(crate) fn block(&self, run: Range<usize>) -> Result<Block<'a>> {
        Block::new(self.rows.block(run.clone())?, self.name, run.start)
    }

    /// The values that a row has in storage, judged by rows spread over the view.
    pub(crate) fn row_size(&self) -> Result<usize> {
        let probes = (0..self.rows.rows()).step_by(self.rows.rows() / 16 + 1);
        let sizes = probes.map(|row| Ok(self.rows.block(row..row + 1)?.stored()));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        Ok(sizes.iter().sum::<usize>() / sizes.len().max(1) + 1)
    }
}

pub(crate) fn find_view(shapes: &[Shape], name: &str) -> Result<usize> {
    shapes.iter().position(|shape| shape.name == name).ok_or_else(|| {
        let known: Vec<_> = shapes.iter().map(|shape| &shape.name).collect();
        Error::Data(format!("the model has no view {name:?}, only {known:?}"))
    })
}

/// The views that a user gave, scaled, in a model's order.
pub(crate) struct Views<'a> {
    shapes: &'a [Shape],
    given: Vec<Option<View<'a>>>,
    pub(crate) rows: usize,
}

impl<'a> Views<'a> {
    pub(crate) fn new(shapes: &'a [Shape], views: &[View<'a>]) -> Result<Self> {
        let rows = views.first().ok_or_else(|| Error::Data("no view is given".into()))?.rows.rows();
        let mut given = vec![None; shapes.len()];
        for &view @ View { name, rows: source, .. } in views {
            let at = find_view(shapes, name)?;
            if given[at].replace(view).is_some() {
                return Err(Error::Data(format!("the view {name:?} is given twice")));
            }
            ensure_count(&format!("rows of view {name:?}"), source.rows(), rows)?;
        }
        Ok(Self { shapes, given, rows })
    }

    /// The values that a sample has in storage.
    pub(crate) fn row_size(&self) -> Result<usize> {
        self.given.iter().flatten().map(View::row_size).sum()
    }

    /// Reads a run of samples, each of which must have some view.
    pub(crate) fn batch(&self, run: Range<usize>) -> Result<Batch<'a>> {
        let block = |(view, shape): (&Option<View<'a>>, &Shape)| match view {
            Some(view) => view.block(run.clone()),
            None => Ok(Block::absent(shape.columns)),
        };
        let blocks = self.given.iter().zip(self.shapes).map(block).collect::<Result<_>>()?;
        let batch = Batch { blocks, rows: run.len() };
        match batch.patterns().iter().position(|&pattern| pattern == 0) {
            Some(at) => Err(Error::Data(format!("row {} has no view", run.start + at + 1))),
            None => Ok(batch),
        }
    }
}

/// Which views a sample has, a bit for each.
pub(crate) type Pattern = u32;

/// A run of samples, with a block for each view.
pub(crate) struct Batch<'a> {
    pub(crate) blocks: Vec<Block<'a>>,
    pub(crate) rows: usize,
}

impl Batch<'_> {
    pub(crate) fn gather(samples: &[&Sample], shapes: &[Shape]) -> Result<Batch<'static>> {
        let block = |(view, shape): (usize, &Shape)| {
            let (positions, rows): (Vec<_>, Vec<_>) = (samples.iter().enumerate())
                .filter_map(|(position, sample)| Some((position, sample.views[view].as_ref()?)))
                .unzip();
            let block = Block::new(Entries::stack(&rows, shape.columns)?, &shape.name, 0)?;
            Ok(Block { positions: block.pick(&positions), ..block })
        };
        let blocks = shapes.iter().enumerate().map(block).collect::<Result<_>>()?;
        Ok(Batch { blocks, rows: samples.len() })
    }

    pub(crate) fn patterns(&self) -> Vec<Pattern> {
        let mut patterns = vec![0; self.rows];
        for (view, block) in self.blocks.iter().enumerate() {
            block.positions.iter().for_each(|&position| patterns[position] |= 1 << view);
        }
        patterns
    }

    pub(crate) fn sample(&self, position: usize, class: usize) -> Sample {
        let entries = |block: &Block| {
            let row = block.positions.binary_search(&position).ok()?;
            Some(match &block.rows {
                Rows::Dense(matrix) => Entries::Dense(matrix.row(row).to_vec()),
                Rows::Sparse(matrix) => {
                    Entries::Sparse(matrix.entries(row).map(|(at, x)| (at, x as f32)).collect())
                }
            })
        };
        Sample { class, views: self.blocks.iter().map(entries).collect() }
    }
}

/// A labelled sample that a model keeps.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The number of its class.
    pub class: usize,
    /// Its row in each view that it has.
    pub views: Vec<Option<Entries>>,
}

impl Sample {
    pub(crate) fn pattern(&self) -> Pattern {
        self.views.iter().enumerate().map(|(at, view)| Pattern::from(view.is_some()) << at).sum()
    }

    pub(crate) fn is_sound(&self, widths: &[usize], classes: usize) -> bool {
        let fits = |(view, &width): (&Option<Entries>, &usize)| match view {
            Some(Entries::Dense(values)) => values.len() == width && is_finite(values),
            Some(Entries::Sparse(entries)) => {
                entries.iter().all(|&(at, x)| (at as usize) < width && x.is_finite())
            }
            None => true,
        };
        self.class < classes
            && self.views.len() == widths.len()
            && self.views.iter().zip(widths).all(fits)
    }
}

/// A kept row.
#[derive(Clone, Debug)]
pub enum Entries {
    /// Every column.
    Dense(Vec<f32>),
    /// Ascending columns, and their values.
    Sparse(Vec<(u32, f32)>),
}

impl Entries {
    /// Writes the row over one of zeros.
    pub(crate) fn write(&self, values: &mut [f32]) {
        match self {
            Self::Dense(own) => values.copy_from_slice(own),
            Self::Sparse(entries) => entries.iter().for_each(|&(at, x)| values[at as usize] = x),
        }
    }

    /// A matrix of the rows, which is sparse if all of them are.
    fn stack(rows: &[&Self], columns: usize) -> Result<Features<'static>> {
        let sparse = rows.iter().map(|row| match row {
            Self::Sparse(entries) => Some(entries.iter().map(|&(at, x)| (at, f64::from(x)))),
            Self::Dense(_) => None,
        });
        if let Some(sparse) = sparse.collect::<Option<Vec<_>>>() {
            return Ok(Sparse::from_rows(columns, sparse)?.into());
        }
        let mut matrix = Dense::zeros(rows.len(), columns);
        for (row, values) in rows.iter().zip(matrix.values_mut().chunks_mut(columns)) {
            row.write(values);
        }
        Ok(matrix.into())
    }
}
