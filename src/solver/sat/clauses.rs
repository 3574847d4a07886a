//! Clause storage, and its clean-up between queries.

use super::watches::Watch;
use super::{ACTIVE, FALSE, Solver, TRUE};
use crate::circuit::Lit;

/// Learnt clauses may number the given ones divided by this before the less active are dropped.
const GIVEN_PER_LEARNT: usize = 15;
const FEWEST_LEARNT: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ClauseRef(pub u32);

impl ClauseRef {
    pub const NONE: ClauseRef = ClauseRef(u32::MAX);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Given,
    Lemma,
    Learnt,
    /// Mentions the activation variable, so it lasts for one query.
    Temporary,
    Deleted,
}

/// Before a clause's literals: its length and kind, then a tag. The tag is a lemma's id, or the time
/// at which a learnt clause was last used, which is never 0.
pub(super) const HEADER: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Arena {
    pub words: Vec<Lit>,
    pub retired: Vec<u32>,
    pub clock: u32,
    temporary: Vec<ClauseRef>,
    /// How many clauses there are of each kind; for deleted ones, how many words.
    counts: [usize; 5],
    buffer: Vec<Lit>,
}

impl Arena {
    fn kind(&self, clause: ClauseRef) -> Kind {
        [Kind::Given, Kind::Lemma, Kind::Learnt, Kind::Temporary, Kind::Deleted]
            [(self.words[clause.0 as usize].0 & 7) as usize]
    }

    fn tag(&self, clause: ClauseRef) -> u32 {
        self.words[clause.0 as usize + 1].0
    }

    #[inline]
    pub fn lits(&self, clause: ClauseRef) -> &[Lit] {
        &self.words[clause.0 as usize + HEADER..][..(self.words[clause.0 as usize].0 >> 3) as usize]
    }

    #[inline]
    pub fn touch(&mut self, clause: ClauseRef) {
        if self.words[clause.0 as usize].0 & 7 >= Kind::Learnt as u32 && self.tag(clause) != 0 {
            self.words[clause.0 as usize + 1].0 = self.clock;
        }
    }

    fn all(&self) -> impl Iterator<Item = ClauseRef> {
        let after = |&clause: &ClauseRef| ClauseRef(clause.0 + (HEADER + self.lits(clause).len()) as u32);
        let within = |clause: &ClauseRef| (clause.0 as usize) < self.words.len();
        std::iter::successors(Some(ClauseRef(0)).filter(within), move |clause| {
            Some(after(clause)).filter(within)
        })
    }

    fn push(&mut self, lits: &[Lit], kind: Kind, tag: u32) -> ClauseRef {
        let clause: ClauseRef = ClauseRef(self.words.len() as u32);
        self.words.extend([Lit((lits.len() as u32) << 3 | kind as u32), Lit(tag)]);
        self.words.extend_from_slice(lits);
        self.counts[kind as usize] += 1;
        if kind == Kind::Temporary {
            self.temporary.push(clause);
        }
        clause
    }
}

impl Solver {
    /// Adds a clause at level 0, without the literals that are settled there.
    pub(super) fn insert(&mut self, clause: &[Lit], kind: Kind, tag: u32) {
        if clause.iter().any(|&lit| self.value(lit) == Some(true)) {
            return;
        }
        let mut lits: Vec<Lit> = std::mem::take(&mut self.arena.buffer);
        lits.clear();
        lits.extend(clause.iter().filter(|&&lit| self.value(lit).is_none()));
        lits.sort_unstable();
        lits.dedup();
        if lits.windows(2).all(|pair| pair[0] != !pair[1]) {
            lits.extend((kind == Kind::Temporary).then_some(!ACTIVE));
            match lits[..] {
                [] => self.inconsistent = true,
                [unit] if self.values[unit.index()] == TRUE => {}
                [unit] => self.assign(unit, ClauseRef::NONE),
                _ => drop(self.attach(&lits, kind, tag)),
            }
        }
        self.arena.buffer = lits;
    }

    pub(super) fn attach(&mut self, lits: &[Lit], kind: Kind, tag: u32) -> ClauseRef {
        let clause: ClauseRef = self.arena.push(lits, kind, tag);
        self.watches.push(lits[0], Watch::new(clause, lits[1], lits.len() == 2));
        self.watches.push(lits[1], Watch::new(clause, lits[0], lits.len() == 2));
        clause
    }

    pub(super) fn drop_temporary(&mut self) {
        while let Some(clause) = self.arena.temporary.pop() {
            let lits: &[Lit] = self.arena.lits(clause);
            lits[..2].iter().for_each(|&lit| self.watches.remove(lit, clause));
            let (start, words): (usize, usize) = (clause.0 as usize, HEADER + lits.len());
            if start + words == self.arena.words.len() {
                self.arena.words.truncate(start);
            } else {
                self.arena.words[start].0 = self.arena.words[start].0 & !7 | Kind::Deleted as u32;
                self.arena.counts[Kind::Deleted as usize] += words;
            }
        }
        self.arena.counts[Kind::Temporary as usize] = 0;
    }

    /// Cleans up if enough has piled up. A long query passes the `room` that its own clauses may take.
    pub(super) fn clean_if_due(&mut self, room: usize) {
        let [given, lemmas, learnt, temporary, deleted]: [usize; 5] = self.arena.counts;
        let crowded: bool =
            learnt + temporary > room + FEWEST_LEARNT.max((given + lemmas) / GIVEN_PER_LEARNT);
        let stale: bool = self.arena.retired.len() > 50 + lemmas / 4 + given / 100;
        if crowded || stale || 2 * deleted > self.arena.words.len() {
            self.backtrack(0);
            self.inconsistent = self.inconsistent || self.propagate::<true>().is_some();
            if !self.inconsistent {
                self.clean(crowded);
            }
        }
    }

    /// Rebuilds the clauses and watches without what is satisfied, retired, or (if `crowded`) long unused.
    fn clean(&mut self, crowded: bool) {
        let fresh: Arena = Arena {
            clock: self.arena.clock,
            words: Vec::with_capacity(self.arena.words.len()),
            ..Arena::default()
        };
        let mut old: Arena = std::mem::replace(&mut self.arena, fresh);
        old.retired.sort_unstable();
        // A temporary clause that the caller gave has no time of use, and must stay.
        let is_learnt = |clause: ClauseRef| {
            matches!(old.kind(clause), Kind::Learnt)
                || old.kind(clause) == Kind::Temporary && old.tag(clause) != 0
        };
        let mut uses: Vec<u32> =
            old.all().filter(|&clause| is_learnt(clause)).map(|clause| old.tag(clause)).collect();
        let cut: usize = uses.len() * 2 / 3;
        let recent: u32 = if crowded && !uses.is_empty() { *uses.select_nth_unstable(cut).1 } else { 0 };
        let mut lits: Vec<Lit> = Vec::new();
        for clause in old.all() {
            lits.clear();
            lits.extend(old.lits(clause).iter().filter(|lit| self.values[lit.index()] != FALSE));
            let kind: Kind = match old.kind(clause) {
                _ if lits.iter().any(|lit| self.values[lit.index()] == TRUE) => continue,
                Kind::Deleted => continue,
                Kind::Lemma if old.retired.binary_search(&old.tag(clause)).is_ok() => continue,
                Kind::Learnt if lits.len() == 2 => Kind::Given,
                _ if is_learnt(clause) && old.tag(clause) < recent => continue,
                kind => kind,
            };
            self.arena.push(&lits, kind, old.tag(clause));
        }
        self.watches.lay_out(self.arena.all().flat_map(|clause| &self.arena.lits(clause)[..2]));
        for clause in self.arena.all() {
            let lits: &[Lit] = self.arena.lits(clause);
            self.watches.push(lits[0], Watch::new(clause, lits[1], lits.len() == 2));
            self.watches.push(lits[1], Watch::new(clause, lits[0], lits.len() == 2));
        }
    }

    /// Packs the clauses tightly; worth it before the solver is cloned many times.
    pub fn pack(&mut self) {
        self.reset();
        self.inconsistent = self.inconsistent || self.propagate::<true>().is_some();
        if !self.inconsistent {
            self.clean(false);
        }
    }
}
