//! Watch lists in one pool, so that cloning a solver for a new frame is a few copies.

use super::clauses::ClauseRef;
use crate::circuit::Lit;

#[derive(Clone, Copy, Default)]
pub(super) struct Watch {
    /// Another literal of the clause; while it is true, the clause need not be read.
    pub blocker: Lit,
    /// The clause, shifted left, with the low bit set if it is binary.
    packed: u32,
}

impl Watch {
    #[inline(always)]
    pub fn new(clause: ClauseRef, blocker: Lit, binary: bool) -> Watch {
        Watch { blocker, packed: clause.0 << 1 | u32::from(binary) }
    }

    #[inline(always)]
    pub fn clause(self) -> ClauseRef {
        ClauseRef(self.packed >> 1)
    }

    #[inline(always)]
    pub fn is_binary(self) -> bool {
        self.packed & 1 == 1
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct List {
    pub start: u32,
    pub len: u32,
    capacity: u32,
}

/// For each literal, the clauses to visit when it becomes false.
#[derive(Clone, Default)]
pub(super) struct Watches {
    pub lists: Vec<List>,
    pub pool: Vec<Watch>,
}

impl Watches {
    pub fn grow(&mut self, lits: usize) {
        self.lists.resize(lits, List::default());
    }

    #[inline(always)]
    pub fn push(&mut self, lit: Lit, watch: Watch) {
        let list: List = self.lists[lit.index()];
        let start: u32 = if list.len == list.capacity { self.relocate(lit) } else { list.start };
        self.pool[(start + list.len) as usize] = watch;
        self.lists[lit.index()].len += 1;
    }

    #[cold]
    fn relocate(&mut self, lit: Lit) -> u32 {
        let list: &mut List = &mut self.lists[lit.index()];
        let start: usize = self.pool.len();
        self.pool.extend_from_within(list.start as usize..(list.start + list.len) as usize);
        *list = List { start: start as u32, len: list.len, capacity: 2 * list.capacity + 2 };
        self.pool.resize(start + list.capacity as usize, Watch::default());
        list.start
    }

    pub fn remove(&mut self, lit: Lit, clause: ClauseRef) {
        let list: &mut List = &mut self.lists[lit.index()];
        let watches: &mut [Watch] = &mut self.pool[list.start as usize..][..list.len as usize];
        let position: usize =
            watches.iter().rposition(|watch| watch.clause() == clause).expect("the clause is watched");
        list.len -= 1;
        watches[position] = watches[list.len as usize];
    }

    /// Empties the lists and gives each room for its occurrences in `watched`, and a little more.
    pub fn lay_out<'a>(&mut self, watched: impl Iterator<Item = &'a Lit>) {
        self.lists.fill(List::default());
        watched.for_each(|lit| self.lists[lit.index()].capacity += 1);
        let mut end: u32 = 0;
        for list in &mut self.lists {
            *list = List { start: end, len: 0, capacity: list.capacity + list.capacity.div_ceil(4) };
            end += list.capacity;
        }
        self.pool.resize(end as usize, Watch::default());
    }
}
