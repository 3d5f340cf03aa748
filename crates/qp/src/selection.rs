//! Which variables to solve for next.

use crate::iterate::Iterate;
use crate::schedule::Plan;
use crate::solver::FEW_EQUALITIES;
use crate::{Hessian, Problem};

/// The working set, which carries part of itself over from one round to the next.
pub(crate) struct Selection {
    /// The members, the most recently added first.
    members: Vec<usize>,
    /// For each variable, a number for the signs of its coefficients in the equalities.
    pattern: Vec<u8>,
    /// For each pattern, the moves that push the equalities that way.
    moves: Vec<Vec<Move>>,
}

/// A variable in the low half, under a key that orders the steepest descent first.
type Move = u64;

impl Selection {
    pub(crate) fn new(problem: &Problem) -> Self {
        let rows = &problem.equalities[..problem.totals.len().min(FEW_EQUALITIES)];
        let digit = |a: f64| 1 + u8::from(a > 0.0) - u8::from(a < 0.0);
        let pattern_of = |i: usize| rows.iter().fold(0, |code, row| 3 * code + digit(row[i]));
        let moves = vec![Vec::new(); 3_usize.pow(rows.len() as u32)];
        Self { members: Vec::new(), pattern: (0..problem.size()).map(pattern_of).collect(), moves }
    }

    /// Chooses the planned variables, ascending: free ones from the last set, and then those that
    /// promise the most.
    ///
    /// A variable can only move if others make up for it in the equalities, so each pattern of
    /// signs gets its turn, even one whose best move is slightly uphill.
    pub(crate) fn next(
        &mut self,
        hessian: &dyn Hessian,
        problem: &Problem,
        point: &Iterate,
        reduced: &[f64],
        plan: &Plan,
    ) -> Vec<usize> {
        let Plan { size, carried, uphill, .. } = *plan;
        if size >= problem.size() {
            return (0..problem.size()).collect();
        }
        let mut is_member = vec![false; problem.size()];
        let is_free = |i: usize| problem.is_free(i, point.x[i]);
        let old: Vec<_> = match carried {
            Some(most) => self.members.iter().copied().filter(|&i| is_free(i)).take(most).collect(),
            None => (0..problem.size()).filter(|&i| is_free(i)).collect(),
        };
        old.iter().for_each(|&i| is_member[i] = true);
        let mut admit = |i: usize| !std::mem::replace(&mut is_member[i], true);

        self.rank_moves(problem, point, reduced, uphill, size);
        self.members.clear();
        for turn in 0..size {
            for moves in self.moves.iter().filter(|moves| turn < moves.len()) {
                let variable = moves[turn] as u32 as usize;
                if self.members.len() + old.len() < size && admit(variable) {
                    self.members.push(variable);
                    let partners = hessian.partners(variable).into_iter();
                    self.members
                        .extend(partners.filter(|&i| reduced[i].abs() <= uphill && admit(i)));
                }
            }
            if self.members.len() + old.len() >= size {
                break;
            }
        }
        self.members.extend(old);
        let mut variables = self.members.clone();
        variables.sort_unstable();
        variables
    }

    /// Keeps the best `size` moves of each pattern, in order, of those no steeper than `uphill`.
    fn rank_moves(
        &mut self,
        problem: &Problem,
        point: &Iterate,
        reduced: &[f64],
        uphill: f64,
        size: usize,
    ) {
        self.moves.iter_mut().for_each(Vec::clear);
        let opposite = self.moves.len() - 1;
        for (i, (&x, &slope)) in point.x.iter().zip(reduced).enumerate() {
            let pattern = usize::from(self.pattern[i]);
            if slope <= uphill && x < problem.upper[i] {
                self.moves[pattern].push(encode(i, slope));
            }
            if -slope <= uphill && x > problem.lower[i] {
                self.moves[opposite - pattern].push(encode(i, -slope));
            }
        }
        for moves in &mut self.moves {
            if moves.len() > size {
                moves.select_nth_unstable(size);
                moves.truncate(size);
            }
            moves.sort_unstable();
        }
    }
}

fn encode(variable: usize, slope: f64) -> Move {
    let bits = slope.to_bits();
    let ordered = if slope.is_sign_negative() { !bits } else { bits | 1 << 63 };
    // Equal slopes, as at a cold start, are shuffled: neighbouring rows tend to be alike.
    let shuffle = (variable as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54;
    (ordered >> 42 << 10 | shuffle) << 32 | variable as u64
}
