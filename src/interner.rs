//! The table behind hash-consing, for terms and for gates.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Finds a node among those made before. Most nodes are the first to have their newest operand, and these are
/// listed by it: that entry is still in the cache, where one of a large hash table is not.
#[derive(Clone, Debug)]
pub struct Interner<N> {
    /// By operand; 0 for none, as node 0 has no operands.
    firsts: Vec<u32>,
    others: FxHashMap<N, u32>,
}

impl<N> Default for Interner<N> {
    fn default() -> Interner<N> {
        Interner { firsts: Vec::new(), others: FxHashMap::default() }
    }
}

impl<N: Copy + Eq + Hash> Interner<N> {
    /// The position of `node` in `nodes`, where it is appended if it is new. `newest` is its last-made operand.
    #[inline]
    pub fn intern(&mut self, nodes: &mut Vec<N>, node: N, newest: usize) -> usize {
        let fresh: u32 = nodes.len() as u32;
        self.firsts.resize(nodes.len(), 0);
        let position: u32 = match &mut self.firsts[newest] {
            first @ 0 => {
                *first = fresh;
                fresh
            }
            first if nodes[*first as usize] == node => *first,
            _ => *self.others.entry(node).or_insert(fresh),
        };
        nodes.extend((position == fresh).then_some(node));
        position as usize
    }
}
