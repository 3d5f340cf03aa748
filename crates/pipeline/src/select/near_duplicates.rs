//! Rows that are copies of one another. Split between folds, they would reward memorising.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tutelage_core::{Bags, Dense, Features, Result, block_ranges};
use tutelage_linalg::{Scale, Scaling, dot, group_means, product, project, view};

/// The most that a copy's squared distance is, relative to that of the nearest row that is no copy.
const NEARNESS: f64 = 0.03;
/// That row is at least this far down the list of neighbours, since the nearest few are close by
/// chance.
const NEIGHBOUR: usize = 10;
/// A cluster that is more than one part in this many of its class is what the class is like.
const LEAST_CLUSTERS: usize = 4;
/// Random directions keep distances to within about a quarter, which is ample here.
const DIRECTIONS: usize = 32;
const BAND: usize = 64;

/// Groups each row with the first row that it copies.
pub(crate) fn groups(rows: &Features, strata: &[usize]) -> Result<Bags> {
    let count = rows.rows();
    let points = sketch(rows)?;
    let norms: Vec<f64> = (0..count).map(|row| dot(points.row(row), points.row(row))).collect();
    // The allowance keeps rounding from telling equal rows apart.
    let rounding = 1e-12 * norms.iter().fold(f64::MIN_POSITIVE, |top, &norm| top.max(norm));
    let mut sizes = vec![0; strata.iter().max().map_or(0, |last| last + 1)];
    strata.iter().for_each(|&class| sizes[class] += 1);
    let is_coarse = is_coarse(rows);

    let originals = |band: std::ops::Range<usize>| {
        let products = product(view(&points.slice(band.clone())), view(&points).transpose());
        let original = |(at, row): (usize, usize)| {
            let pairs = norms.iter().zip(products.row(at));
            let distance = |(norm, product)| f64::max(norms[row] + norm - 2.0 * product, rounding);
            let size = sizes[strata[row]];
            let large = if is_coarse { 0 } else { size / LEAST_CLUSTERS };
            // A class in one group could never be both trained on and held out.
            let most = NEIGHBOUR.min(size / 2).max(large);
            first_copy(row, &pairs.map(distance).collect::<Vec<_>>(), most)
        };
        band.enumerate().map(original).collect::<Vec<_>>()
    };
    let bands: Vec<_> = block_ranges(count, BAND).collect();
    let mut group: Vec<_> = bands.into_par_iter().flat_map_iter(originals).collect();
    (0..count).for_each(|row| group[row] = group[group[row]]);
    Ok(Bags::new(group.iter().map(usize::to_string)))
}

/// Groups the rows of each bag with those of the first bag whose mean its own mean copies.
pub(super) fn groups_of_bags(rows: &Features, strata: &[usize], bags: &Bags) -> Result<Bags> {
    let strata: Vec<_> = bags.members().iter().map(|bag| strata[bag[0]]).collect();
    Ok(groups(&group_means(rows, bags.members())?, &strata)?.select(bags.bag_of_row()))
}

/// The first of the rows, `row` among them, that a gap sets apart from all others. They number at
/// most `most`. `distances` are squared, and from `row`.
fn first_copy(row: usize, distances: &[f64], most: usize) -> usize {
    let others = distances[..row].iter();
    let nearest = others.fold(f64::INFINITY, |nearest, &distance| nearest.min(distance));
    let within = distances.iter().filter(|&&distance| distance * NEARNESS <= nearest).count();
    if within > most || distances.len() <= NEIGHBOUR {
        return row;
    }
    let (mut ranked, needed) = (distances.to_vec(), most.max(NEIGHBOUR));
    ranked.select_nth_unstable_by(needed, f64::total_cmp);
    ranked[..needed].sort_unstable_by(f64::total_cmp);
    let is_last = |&at: &usize| ranked[at] < NEARNESS * ranked[NEIGHBOUR.max(at + 1)];
    let Some(last) = (1..most).rfind(is_last) else { return row };
    (0..row).find(|&other| distances[other] <= ranked[last]).unwrap_or(row)
}

/// The scaled rows, in few columns.
fn sketch(rows: &Features) -> Result<Dense<'static, f64>> {
    let scaled = Scaling::fit(Scale::Bounded, rows, |_| 1.0, true).apply(rows)?;
    if rows.columns() <= DIRECTIONS {
        return Ok(scaled.to_dense().into_owned());
    }
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let directions =
        Dense::from_fn(DIRECTIONS, rows.columns(), |_, _| random.random_range(-1.0..1.0));
    Ok(project(&scaled, &directions))
}

/// Whether the columns take so few values that equal rows are a matter of course. They will then
/// recur in new data too, and a classifier does well to remember them.
fn is_coarse(rows: &Features) -> bool {
    let columns = rows.to_sparse().transpose();
    let distinct = |column| {
        let mut values = columns.row(column).1.to_vec();
        values.extend((values.len() < rows.rows()).then_some(0.0));
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        values.len()
    };
    let fewer = |cells: usize, column| Some(cells * distinct(column)).filter(|&n| n <= rows.rows());
    (0..columns.rows()).try_fold(1, fewer).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(rows: usize, columns: usize, value: impl FnMut(usize, usize) -> f64) -> usize {
        let strata = Vec::from_iter((0..rows).map(|row| row % 2));
        groups(&Dense::from_fn(rows, columns, value).into(), &strata).unwrap().ids().len()
    }

    #[test]
    fn any_number_of_near_copies_form_one_group() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let originals = Dense::from_fn(40, 50, |_, _| random.random_range(-1.0..1.0));
        for (copies, jitter) in [(1, 0.0), (3, 0.05), (30, 0.05), (30, 0.0)] {
            let value =
                |row: usize, j| originals.row(row % 40)[j] + jitter * random.random::<f64>();
            assert_eq!(count(40 * copies, 50, value), 40);
        }
    }

    #[test]
    fn tight_classes_and_the_cells_of_a_grid_are_not_copies() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        assert_eq!(count(200, 8, |row, _| (row % 2) as f64 + 0.01 * random.random::<f64>()), 200);
        assert_eq!(count(720, 2, |row, j| (row / [1, 6][j] % 6) as f64), 720);
    }
}
