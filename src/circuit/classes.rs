//! Signals that no simulation so far has told apart.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Lit, Netlist};

#[derive(Clone, Default)]
pub struct Classes {
    /// Variables in order, each with the constant or the literal of an earlier variable that it seems to equal.
    pub followers: Vec<(Lit, Lit)>,
}

impl Classes {
    /// The guess that every latch with an init keeps it.
    pub fn of_stuck_latches(netlist: &Netlist) -> Classes {
        let stuck = netlist.latches.iter().filter_map(|latch| Some((latch.lit, Lit::constant(latch.init?))));
        Classes { followers: stuck.sorted().collect() }
    }

    pub fn leader(&self, var: usize) -> Option<Lit> {
        let position: usize = self.followers.binary_search_by_key(&var, |pair| pair.0.var()).ok()?;
        Some(self.followers[position].1)
    }

    /// Regroups the variables that differ from their leaders in one of the `lanes`. Returns a few lanes
    /// that show all these differences; none if nothing changed.
    pub fn split(&mut self, values: &[u64], lanes: u64) -> u64 {
        let (mut fresh, mut telling): (FxHashMap<(usize, u64), Lit>, u64) = Default::default();
        self.followers.retain_mut(|(own, leader)| {
            let difference: u64 = (own.lanes(values) ^ leader.lanes(values)) & lanes;
            if difference == 0 {
                return true;
            }
            if difference & telling == 0 {
                telling |= 1 << difference.trailing_zeros();
            }
            let first: Lit =
                *fresh.entry((leader.var(), difference)).or_insert(own.flip_if(leader.is_negated()));
            *leader = first.flip_if(leader.is_negated());
            leader.var() != own.var()
        });
        telling
    }
}
