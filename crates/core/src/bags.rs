//! Groups of rows that share one label.

use std::collections::HashMap;

/// A partition of rows into named bags, numbered in order of first appearance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bags {
    ids: Vec<String>,
    members: Vec<Vec<usize>>,
    bag_of_row: Vec<usize>,
}

impl Bags {
    /// Groups rows by their id. A bag's rows need not be adjacent.
    pub fn new<S: AsRef<str>>(ids: impl IntoIterator<Item = S>) -> Self {
        let mut bags = Self { ids: Vec::new(), members: Vec::new(), bag_of_row: Vec::new() };
        let mut numbers: HashMap<String, usize> = HashMap::new();
        for (row, id) in ids.into_iter().enumerate() {
            let bag = *numbers.entry(id.as_ref().into()).or_insert_with(|| {
                bags.ids.push(id.as_ref().into());
                bags.members.push(Vec::new());
                bags.ids.len() - 1
            });
            bags.members[bag].push(row);
            bags.bag_of_row.push(bag);
        }
        bags
    }

    /// The number of rows in all bags.
    pub fn rows(&self) -> usize {
        self.bag_of_row.len()
    }

    /// Each bag's id.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// Each bag's rows, ascending. No bag is empty.
    pub fn members(&self) -> &[Vec<usize>] {
        &self.members
    }

    /// Each row's bag.
    pub fn bag_of_row(&self) -> &[usize] {
        &self.bag_of_row
    }

    /// The smallest groups that cut neither these bags nor the `other`s, which are of the same rows.
    pub fn united(&self, other: &Self) -> Self {
        let mut parents = Vec::from_iter(0..self.members.len());
        let root = |parents: &mut [usize], mut bag: usize| {
            while parents[bag] != bag {
                parents[bag] = parents[parents[bag]];
                bag = parents[bag];
            }
            bag
        };
        for pair in other.members.iter().flat_map(|rows| rows.windows(2)) {
            let [a, b] = [0, 1].map(|at| root(&mut parents, self.bag_of_row[pair[at]]));
            parents[a.max(b)] = a.min(b);
        }
        Self::new(self.bag_of_row.iter().map(|&bag| &self.ids[root(&mut parents, bag)]))
    }

    /// The bags of the given rows, renumbered.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self::new(rows.iter().map(|&row| &self.ids[self.bag_of_row[row]]))
    }
}
