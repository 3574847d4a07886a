//! The lemmas of each frame. A lemma is stored once, in the last frame in which it is known to hold.

use std::rc::Rc;

use super::atoms::Atoms;
use super::backend::FOREVER;
use crate::circuit::Lit;

/// A sorted unit, with a summary that makes most subsumption tests one comparison.
#[derive(Clone)]
pub struct Lemma {
    pub unit: Rc<[Lit]>,
    pub id: u32,
    signature: u64,
    has_faces: bool,
}

impl Lemma {
    pub fn new(atoms: &Atoms, unit: &[Lit]) -> Lemma {
        let mut sorted: Vec<Lit> = unit.to_vec();
        sorted.sort_unstable();
        Lemma {
            unit: sorted.into(),
            id: 0,
            signature: unit
                .iter()
                .fold(0, |bits, &lit| bits | 1 << (atoms.direction(lit).wrapping_mul(0x9e37_79b1) >> 26)),
            has_faces: unit.iter().any(|&lit| atoms.is_face(lit)),
        }
    }

    /// Whether this unit visibly contains `other`.
    #[inline]
    pub fn subsumes(&self, other: &Lemma, atoms: &Atoms) -> bool {
        if self.signature & !other.signature != 0 || self.unit.len() > other.unit.len() {
            return false;
        }
        if self.has_faces {
            return self.unit.iter().all(|&own| other.unit.iter().any(|&theirs| atoms.implies(theirs, own)));
        }
        let mut rest = other.unit.iter();
        self.unit.iter().all(|own| rest.find(|theirs| *theirs >= own) == Some(own))
    }
}

pub struct Frames {
    /// Frame 0 stays empty.
    pub levels: Vec<Vec<Lemma>>,
    pub forever: Vec<Lemma>,
    /// The lowest frame that has gained a lemma since the last propagation.
    pub lowest_changed: usize,
    issued: u32,
}

/// What adding a lemma changed.
pub struct Addition {
    pub lemma: Lemma,
    /// The first frame that did not have it yet.
    pub first: usize,
    /// The lemmas that it replaces, with their frames.
    pub replaced: Vec<(Lemma, usize)>,
}

impl Frames {
    pub fn new() -> Frames {
        Frames { levels: vec![Vec::new()], forever: Vec::new(), lowest_changed: 1, issued: 0 }
    }

    pub fn top(&self) -> usize {
        self.levels.len() - 1
    }

    /// The last frame, from `first` on, that visibly excludes `unit`.
    pub fn excluded_until(&self, atoms: &Atoms, unit: &Lemma, first: usize) -> Option<usize> {
        let excludes = |lemmas: &[Lemma]| lemmas.iter().any(|lemma| lemma.subsumes(unit, atoms));
        if excludes(&self.forever) {
            Some(FOREVER)
        } else {
            (first..self.levels.len()).rev().find(|&frame| excludes(&self.levels[frame]))
        }
    }

    /// The shortest lemma of exactly `frame` that excludes `unit`.
    pub fn parent(&self, atoms: &Atoms, unit: &Lemma, frame: usize) -> Option<&Lemma> {
        self.levels[frame]
            .iter()
            .filter(|lemma| lemma.subsumes(unit, atoms))
            .min_by_key(|lemma| lemma.unit.len())
    }

    pub fn add(&mut self, atoms: &Atoms, mut lemma: Lemma, frame: usize) -> Addition {
        let (mut first, mut replaced): (usize, Vec<(Lemma, usize)>) = (1, Vec::new());
        self.issued += 1;
        let mut id: u32 = self.issued;
        for level in (1..=frame.min(self.top())).rev() {
            for old in self.levels[level].extract_if(.., |old| lemma.subsumes(old, atoms)) {
                if old.unit == lemma.unit {
                    (id, first) = (old.id, level + 1);
                } else {
                    replaced.push((old, level));
                }
            }
            // The same lemma was in this frame, and has already cleared those below.
            if first > 1 {
                break;
            }
        }
        lemma.id = id;
        self.lowest_changed = self.lowest_changed.min(first);
        self.levels.get_mut(frame).unwrap_or(&mut self.forever).push(lemma.clone());
        Addition { lemma, first, replaced }
    }
}
