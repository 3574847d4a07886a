//! Complementary approximate reachability, in both directions, on PDR's solver and generaliser.
//!
//! Going forward, frame `i + 1` covers the successors of frame `i`, and the tree holds cubes that reach
//! a bad state. Going backward, frame `i + 1` covers the predecessors of frame `i`, frame 1 covers the bad
//! states, and the tree holds states reached from the initial ones. Frames are not nested; the search
//! is done when one lies within the union of those before it.

use std::sync::Arc;

use itertools::Itertools;

use super::Evidence;
use super::pdr::SatEncoding;
use super::pdr::atoms::{Atoms, Unit};
use super::pdr::backend::{Backend, Step};
use super::pdr::frames::Lemma;
use super::pdr::generalise::{Generaliser, drop_literals};
use super::pdr::sat_backend::SatBackend;
use crate::circuit::{Lit, Netlist};
use crate::control::{Control, Outcome, give_up};
use crate::evidence::{Induction, Invariant};
use crate::solver::Cadical;

/// The tree is forgotten after this many lemmas, and half as many more each time.
const FIRST_RESTART: usize = 128;
/// Dropping literals stops after this many failures in a row.
const PATIENCE: usize = 3;
const CLAUSES_SHOWN: usize = 4;
const FIXED_POINT_CONFLICTS: i32 = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    Forward,
    #[default]
    Backward,
}

struct Node {
    states: Lemma,
    parent: Option<usize>,
}

#[derive(Default)]
struct Frame {
    lemmas: Vec<Lemma>,
    /// The literal order of the last state that was excluded here.
    rotation: Unit,
    /// Whether the lemmas have been tried in the next frame since this one last changed.
    settled: bool,
}

struct Car<'a> {
    encoding: &'a SatEncoding,
    atoms: Atoms,
    backend: SatBackend,
    generaliser: Generaliser,
    backward: bool,
    frames: Vec<Frame>,
    tree: Vec<Node>,
    learnt: usize,
    restart_at: usize,
    interval: usize,
    control: &'a Control,
}

pub fn run(
    encoding: &Arc<SatEncoding>,
    direction: Direction,
    depth: Option<usize>,
    seed: u64,
    control: &Control,
) -> Outcome<Evidence> {
    let (mut atoms, backward) = (
        Atoms::new(encoding.bits.problem.clone(), encoding.bits.usage.clone()),
        direction == Direction::Backward,
    );
    let backend: SatBackend = SatBackend::new(encoding, &mut atoms, true, backward, control);
    let generaliser: Generaliser = Generaliser { rng: fastrand::Rng::with_seed(seed) };
    let (frames, tree): (Vec<Frame>, Vec<Node>) = (vec![Frame::default()], Vec::new());
    let mut car: Car = Car {
        encoding,
        atoms,
        backend,
        generaliser,
        backward,
        frames,
        tree,
        learnt: 0,
        restart_at: FIRST_RESTART,
        interval: FIRST_RESTART,
        control,
    };
    let mut checked_at: usize = 0;
    for reached in 0..=depth.unwrap_or(usize::MAX) {
        control.counters().depth.set(reached);
        if backward || reached > 0 {
            car.backend.add_frame(&mut car.atoms);
            car.frames.push(Frame::default());
            car.propagate()?;
        }
        if let Some(evidence) = car.clear_top()? {
            return Ok(evidence);
        }
        encoding.bits.exchange.report_bug_free(reached + 1);
        let size: usize = car.frames.iter().map(|frame| 1 + frame.lemmas.len()).sum();
        if size >= checked_at + checked_at / 8 {
            checked_at = size;
            if let Some(evidence) = car.fixed_point()? {
                return Ok(evidence);
            }
        }
    }
    give_up(super::bound_reached(control.counters().depth.get() as usize))
}

impl Car<'_> {
    fn top(&self) -> usize {
        self.frames.len() - 1
    }

    fn initial_cube(&self) -> Unit {
        (0..self.backend.netlist.latches.len())
            .map(Lit::of)
            .filter_map(|atom| Some(atom.flip_if(!self.atoms.initially(atom)?)))
            .collect()
    }

    fn excludes(&self, frame: usize, states: &Lemma) -> bool {
        self.frames[frame].lemmas.iter().rev().any(|lemma| lemma.subsumes(states, &self.atoms))
    }

    fn add_node(&mut self, unit: &[Lit], parent: Option<usize>) -> usize {
        self.control.counters().obligations.add(1);
        self.tree.push(Node { states: Lemma::new(&self.atoms, unit), parent });
        self.tree.len() - 1
    }

    /// Excludes from the top frame the nodes of the tree, and then whatever else it must not hold.
    fn clear_top(&mut self) -> Outcome<Option<Evidence>> {
        let (top, mut old): (usize, usize) = (self.top(), self.tree.len());
        loop {
            if self.learnt >= self.restart_at {
                self.interval += self.interval / 2;
                (self.restart_at, old) = (self.learnt + self.interval, 0);
                self.tree.clear();
            }
            let start: usize = if let Some(previous) = old.checked_sub(1) {
                old = previous;
                old
            } else if self.backward && !self.excludes(top, &Lemma::new(&self.atoms, &self.initial_cube())) {
                self.add_node(&self.initial_cube(), None)
            } else if !self.backward && self.backend.has_bad_state(&mut self.atoms, top)? {
                let cube: Unit =
                    self.backend.lift(&mut self.atoms, None, true)?.expect("this back end lifts");
                self.add_node(&cube, None)
            } else {
                return Ok(None);
            };
            if let Some(end) = self.search(start)? {
                let chain = std::iter::successors(Some(&self.tree[end]), |node| {
                    node.parent.map(|parent| &self.tree[parent])
                });
                let mut path: Vec<Unit> = chain.map(|node| node.states.unit.to_vec()).collect();
                if self.backward {
                    path.reverse();
                }
                return self.backend.counterexample(&mut self.atoms, &path).map(Some);
            }
        }
    }

    /// Depth first from one node, until a restart is due. Returns the node at which a counterexample closes.
    fn search(&mut self, start: usize) -> Outcome<Option<usize>> {
        let mut stack: Vec<(usize, usize)> = vec![(start, self.top())];
        while let Some((node, lowest)) = stack.pop().filter(|_| self.learnt < self.restart_at) {
            let states: Lemma = self.tree[node].states.clone();
            if !self.backward && states.unit.iter().all(|&lit| self.atoms.initially(lit) != Some(false)) {
                return Ok(Some(node));
            }
            let Some(frame) = (lowest..=self.top()).find(|&frame| !self.excludes(frame, &states)) else {
                continue;
            };
            let ordered: Unit = self.order(&states.unit, frame);
            stack.push((node, frame));
            if self.backend.step(&mut self.atoms, frame - 1, &ordered, false)? == Step::Blocked {
                self.learn(ordered, frame)?;
            } else if self.backward && frame == 1 {
                return Ok(Some(node));
            } else {
                let found: Unit = match self.backward {
                    true => self.backend.successor(),
                    false => self
                        .backend
                        .lift(&mut self.atoms, Some(&ordered), true)?
                        .expect("this back end lifts"),
                };
                stack.push((self.add_node(&found, Some(node)), 1));
            }
        }
        Ok(None)
    }

    /// Intersection and rotation: first what the state shares with the frame's latest lemma, then with the
    /// last state excluded there. Successive cores then resemble each other.
    fn order(&self, unit: &[Lit], frame: usize) -> Unit {
        let Frame { lemmas, rotation, .. } = &self.frames[frame];
        let (mut rest, mut open): (Unit, Vec<bool>) = (unit.to_vec(), vec![false; 2 * self.atoms.count()]);
        unit.iter().for_each(|lit| open[lit.index()] = true);
        self.atoms.sort_by_falling_activity(&mut rest);
        let preferred = lemmas.last().into_iter().flat_map(|latest| latest.unit.iter()).chain(rotation);
        preferred.chain(&rest).copied().filter(|lit| std::mem::take(&mut open[lit.index()])).collect()
    }

    fn core(&self, unit: &[Lit]) -> Unit {
        unit.iter().copied().filter(|&lit| self.backend.needed(lit)).collect()
    }

    fn learn(&mut self, ordered: Unit, frame: usize) -> Outcome<()> {
        let mut core: Unit = self.core(&ordered);
        self.frames[frame].rotation = ordered;
        let whole: Lemma = Lemma::new(&self.atoms, &core);
        let parent: Option<&Lemma> =
            self.frames[frame - 1].lemmas.iter().find(|lemma| lemma.subsumes(&whole, &self.atoms));
        self.generaliser.order(&self.atoms, &mut core, parent);
        let mut failures: usize = 0;
        let unit: Unit = drop_literals(core, Unit::new(), |_, candidate, _| {
            let reversed: Unit = candidate.iter().rev().copied().collect();
            let blocked: bool = failures < PATIENCE
                && self.backend.step(&mut self.atoms, frame - 1, &reversed, false)? == Step::Blocked;
            failures = if blocked { 0 } else { failures + 1 };
            Ok(blocked.then(|| self.core(&candidate)))
        })?;
        self.atoms.reward(&unit);
        self.learnt += 1;
        self.control.counters().cube_lemmas.add(1);
        self.add_lemma(Lemma::new(&self.atoms, &unit), frame)
    }

    fn add_lemma(&mut self, lemma: Lemma, frame: usize) -> Outcome<()> {
        self.backend.add_lemma(&mut self.atoms, &lemma, frame, frame)?;
        let Frame { lemmas, settled, .. } = &mut self.frames[frame];
        lemmas.retain(|old| !lemma.subsumes(old, &self.atoms));
        lemmas.push(lemma);
        *settled = false;
        Ok(())
    }

    /// Copies lemmas to the next frame where they hold there too; without this, frames rarely converge.
    fn propagate(&mut self) -> Outcome<()> {
        for frame in 1..self.top() {
            if std::mem::replace(&mut self.frames[frame].settled, true) {
                continue;
            }
            for lemma in self.frames[frame].lemmas.clone() {
                if !self.excludes(frame + 1, &lemma)
                    && self.backend.step(&mut self.atoms, frame, &lemma.unit, false)? == Step::Blocked
                {
                    self.add_lemma(Lemma::new(&self.atoms, &self.core(&lemma.unit)), frame + 1)?;
                }
            }
        }
        Ok(())
    }

    /// The invariant that the first `count` frames make up.
    fn show(&self, count: usize) -> Invariant {
        let inside = |frame: &Frame| -> String {
            let mut clauses =
                frame.lemmas.iter().map(|lemma| format!("({})", self.atoms.lemma_text(&lemma.unit)));
            let (first, more): (String, usize) =
                (clauses.by_ref().take(CLAUSES_SHOWN).join(" && "), clauses.len());
            if more > 0 {
                format!("{first} && <{more} more clauses>")
            } else if first.is_empty() {
                "true".into()
            } else {
                first
            }
        };
        let mut shown: Invariant = Invariant::default();
        if self.backward {
            self.frames[1..count].iter().for_each(|frame| shown.add(|| format!("!({})", inside(frame))));
        } else {
            shown.add(|| {
                ["<initial>".into()].into_iter().chain(self.frames[1..count].iter().map(inside)).join(" || ")
            });
        }
        shown
    }

    /// If some frame lies within the union of the earlier ones, that union, or its complement, is the invariant.
    fn fixed_point(&mut self) -> Outcome<Option<Evidence>> {
        let (mut netlist, mut solver): (Netlist, Cadical) =
            ((*self.backend.netlist).clone(), Cadical::new(self.control));
        let outside_init: Lit = netlist.circuit.any(&self.backend.gate_clause(&self.initial_cube()));
        let mut union: Vec<Lit> = vec![if self.backward { Lit::FALSE } else { !outside_init }];
        for frame in &self.frames[1..] {
            let clauses: Vec<Lit> = frame
                .lemmas
                .iter()
                .map(|lemma| netlist.circuit.any(&self.backend.gate_clause(&lemma.unit)))
                .collect();
            let inside: Lit = netlist.circuit.all(&clauses);
            solver.add_clause(&netlist.circuit, &[!union[union.len() - 1]]);
            if solver.solve_within(&netlist.circuit, &[inside], Some(FIXED_POINT_CONFLICTS))? == Some(false) {
                let shown: Invariant = self.show(union.len());
                let lemmas: Vec<Vec<Lit>> = if self.backward {
                    union.iter().map(|&inside| vec![!inside]).collect()
                } else {
                    vec![union]
                };
                return Ok(Some(
                    self.encoding.bits.proof(netlist, lemmas, Induction::default(), shown).into(),
                ));
            }
            union.push(inside);
        }
        Ok(None)
    }
}
