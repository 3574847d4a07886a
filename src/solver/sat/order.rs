//! The decision order: activity scores, read through buckets so that loading a domain and
//! backtracking cost a constant per variable.

use super::OPEN;

const DECAY: f32 = 0.95;
const RESCALE_ABOVE: f32 = 1e30;
const ABSENT: u32 = u32::MAX;
/// A variable's bucket is the bit length of its position in the heap; those never bumped come last.
const BUCKETS: usize = 33;

/// A binary max-heap of variables.
#[derive(Clone, Default)]
struct Heap {
    items: Vec<u32>,
    positions: Vec<u32>,
}

impl Heap {
    /// Inserts `var`, or moves it up after its score rose.
    fn raise(&mut self, var: u32, scores: &[f32]) {
        let mut position: usize = self.positions[var as usize] as usize;
        if position == ABSENT as usize {
            position = self.items.len();
            self.items.push(var);
        }
        while position > 0 && scores[self.items[(position - 1) / 2] as usize] < scores[var as usize] {
            self.place(self.items[(position - 1) / 2], position);
            position = (position - 1) / 2;
        }
        self.place(var, position);
    }

    fn pop(&mut self, scores: &[f32]) -> Option<u32> {
        let (top, last): (u32, u32) = (*self.items.first()?, self.items.pop()?);
        self.positions[top as usize] = ABSENT;
        let mut position: usize = 0;
        while position < self.items.len() {
            let score = |child: usize| self.items.get(child).map_or(-1.0, |&var| scores[var as usize]);
            let child: usize =
                2 * position + if score(2 * position + 2) > score(2 * position + 1) { 2 } else { 1 };
            if score(child) <= scores[last as usize] {
                self.place(last, position);
                break;
            }
            self.place(self.items[child], position);
            position = child;
        }
        Some(top)
    }

    fn place(&mut self, var: u32, position: usize) {
        self.items[position] = var;
        self.positions[var as usize] = position as u32;
    }
}

#[derive(Clone, Default)]
pub(super) struct Order {
    scores: Vec<f32>,
    increment: f32,
    /// Every variable that was ever bumped. It changes only on bumps.
    ranking: Heap,
    buckets: Vec<Vec<u32>>,
    /// One bit per bucket that is not empty.
    occupied: u64,
    queued: Vec<bool>,
    /// Replaces the buckets in a hard query.
    exact: Option<Heap>,
    /// The domain is queued at the first decision; many queries end before it.
    loaded: bool,
}

impl Order {
    pub fn grow(&mut self, vars: usize) {
        self.scores.resize(vars, 0.0);
        self.ranking.positions.resize(vars, ABSENT);
        self.queued.resize(vars, false);
        self.queued[0] = true;
        self.buckets.resize(BUCKETS, Vec::new());
        self.increment = self.increment.max(1.0);
    }

    pub fn end_query(&mut self) {
        while self.occupied != 0 {
            self.buckets[self.occupied.trailing_zeros() as usize]
                .drain(..)
                .for_each(|var| self.queued[var as usize] = false);
            self.occupied &= self.occupied - 1;
        }
        self.exact = None;
        self.loaded = false;
    }

    pub fn use_exact_order(&mut self) {
        self.end_query();
        self.exact = Some(Heap { items: Vec::new(), positions: vec![ABSENT; self.scores.len()] });
    }

    #[inline]
    pub fn bump(&mut self, var: usize) {
        self.scores[var] += self.increment;
        self.ranking.raise(var as u32, &self.scores);
        if let Some(exact) = self.exact.as_mut().filter(|exact| exact.positions[var] != ABSENT) {
            exact.raise(var as u32, &self.scores);
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE_ABOVE {
            self.ranking.items.iter().for_each(|&var| self.scores[var as usize] /= RESCALE_ABOVE);
            self.increment /= RESCALE_ABOVE;
        }
    }

    /// Makes an unassigned variable a candidate again.
    #[inline]
    pub fn release(&mut self, var: usize) {
        if !self.loaded || self.queued[var] {
            return;
        }
        if let Some(exact) = &mut self.exact {
            return exact.raise(var as u32, &self.scores);
        }
        let bucket: u32 = 32 - self.ranking.positions[var].leading_zeros();
        self.buckets[bucket as usize].push(var as u32);
        self.occupied |= 1 << bucket;
        self.queued[var] = true;
    }

    pub fn pick(&mut self, domain: &[u32], values: &[u8]) -> Option<usize> {
        let is_open = |var: u32| -> bool { values[2 * var as usize] == OPEN };
        if !std::mem::replace(&mut self.loaded, true) {
            domain.iter().filter(|&&var| is_open(var)).for_each(|&var| self.release(var as usize));
        }
        if let Some(exact) = &mut self.exact {
            return std::iter::from_fn(|| exact.pop(&self.scores))
                .find(|&var| is_open(var))
                .map(|var| var as usize);
        }
        while self.occupied != 0 {
            let bucket: &mut Vec<u32> = &mut self.buckets[self.occupied.trailing_zeros() as usize];
            while let Some(var) = bucket.pop() {
                self.queued[var as usize] = false;
                if is_open(var) {
                    return Some(var as usize);
                }
            }
            self.occupied &= self.occupied - 1;
        }
        None
    }
}
