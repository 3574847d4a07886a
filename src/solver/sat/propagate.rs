//! Unit propagation, the solver's hot loop and the only place with unchecked indexing.

use super::clauses::{ClauseRef, HEADER};
use super::watches::Watch;
use super::{FALSE, Solver, TRUE};
use crate::circuit::Lit;

/// Indexes without a bounds check; debug builds still check, through the standard library.
macro_rules! at {
    ($slice:expr, $index:expr) => {
        // SAFETY: literals index `values` and `lists`, which cover every variable; a list lies inside
        // the pool; a watch names a clause inside the arena, whose header gives its length.
        *unsafe { $slice.get_unchecked_mut($index) }
    };
}

impl Solver {
    /// Returns a falsified clause, if one arises. Above level 0 (not `EVERYWHERE`), a clause with a
    /// literal outside the domain counts as satisfied.
    #[inline]
    pub(super) fn propagate<const EVERYWHERE: bool>(&mut self) -> Option<ClauseRef> {
        let satisfies = |value: u8| -> bool { if EVERYWHERE { value == TRUE } else { value >= TRUE } };
        while let Some(&lit) = self.trail.get(self.propagated) {
            self.propagated += 1;
            let falsified: Lit = !lit;
            let list = at!(self.watches.lists, falsified.index());
            let (mut position, mut end): (usize, usize) =
                (list.start as usize, (list.start + list.len) as usize);
            let mut conflict: Option<ClauseRef> = None;
            self.ticks += 1 + u64::from(list.len);
            'watches: while position < end {
                let watch: Watch = at!(self.watches.pool, position);
                position += 1;
                let mut implied: Lit = watch.blocker;
                let mut value: u8 = at!(self.values, implied.index());
                if satisfies(value) {
                    continue;
                }
                if !watch.is_binary() {
                    let first: usize = watch.clause().0 as usize + HEADER;
                    implied = Lit(at!(self.arena.words, first).0
                        ^ at!(self.arena.words, first + 1).0
                        ^ falsified.0);
                    value = at!(self.values, implied.index());
                    at!(self.watches.pool, position - 1).blocker = implied;
                    if satisfies(value) {
                        continue;
                    }
                    let length: usize = (at!(self.arena.words, first - HEADER).0 >> 3) as usize;
                    for other in first + 2..first + length {
                        let candidate: Lit = at!(self.arena.words, other);
                        if at!(self.values, candidate.index()) != FALSE {
                            at!(self.arena.words, first) = implied;
                            at!(self.arena.words, first + 1) = candidate;
                            at!(self.arena.words, other) = falsified;
                            self.watches.push(candidate, Watch::new(watch.clause(), implied, false));
                            (position, end) = (position - 1, end - 1);
                            at!(self.watches.pool, position) = at!(self.watches.pool, end);
                            continue 'watches;
                        }
                    }
                }
                if value == FALSE {
                    conflict = Some(watch.clause());
                    break;
                }
                self.assign(implied, watch.clause());
            }
            at!(self.watches.lists, falsified.index()).len = end as u32 - list.start;
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }
}
