//! From the control-flow graph to a transition system. The graph is cut at its loop heads, and what is
//! left is executed symbolically, each block once.

use std::rc::Rc;

use itertools::Itertools;

use super::Refusal;
use super::graph::{Block, Exit, Fault, Graph, Head, Instruction, Note};
use crate::system::{Property, State, System, influence};
use crate::term::{Bv, Op, Sort, Term, TermMap, TermSet, Terms};

/// Paths share the values of so many slots at a time, until one of them writes there.
const PAGE: usize = 64;

pub(super) struct Encoded {
    pub system: System,
    pub counter: Term,
    pub notes: Vec<(Note, Term, Term)>,
    pub heads: Vec<(Head, Option<Bv>)>,
    pub graph: Graph,
}

/// A conjunction, kept as a chain so that paths that meet can drop what told them apart.
#[derive(Clone, Copy)]
struct Guard {
    parent: usize,
    depth: usize,
    last: Term,
    whole: Term,
}

/// The paths that reach one point within a step: their condition, and each slot's value.
#[derive(Clone)]
struct Paths {
    guard: usize,
    pages: Rc<Vec<Rc<Vec<Term>>>>,
}

impl Paths {
    fn get(&self, slot: usize) -> Term {
        self.pages[slot / PAGE][slot % PAGE]
    }

    fn set(&mut self, slot: usize, value: Term) {
        Rc::make_mut(&mut Rc::make_mut(&mut self.pages)[slot / PAGE])[slot % PAGE] = value;
    }

    fn differences(&self, other: &Paths) -> Vec<usize> {
        let pages =
            self.pages.iter().zip(other.pages.iter()).enumerate().filter(|(_, (a, b))| !Rc::ptr_eq(a, b));
        pages
            .flat_map(|(page, (a, b))| (0..a.len()).filter(|&i| a[i] != b[i]).map(move |i| page * PAGE + i))
            .collect()
    }
}

struct Executor {
    terms: Terms,
    positions: TermMap<usize>,
    /// Guard 0 is true.
    guards: Vec<Guard>,
}

impl Executor {
    fn guard(&mut self, parent: usize, last: Term) -> usize {
        if last == Term::TRUE {
            return parent;
        }
        let Guard { depth, whole, .. } = self.guards[parent];
        self.guards.push(Guard { parent, depth: depth + 1, last, whole: self.terms.and(whole, last) });
        self.guards.len() - 1
    }

    fn evaluate(&mut self, term: Term, paths: &Paths) -> Term {
        if self.terms[term].op.arity() == 0 {
            return self.positions.get(&term).map_or(term, |&slot| paths.get(slot));
        }
        let read = self.terms.support([term]).into_iter();
        let mut values: TermMap<Term> =
            read.filter_map(|var| Some((var, paths.get(*self.positions.get(&var)?)))).collect();
        self.terms.substitute(term, &mut values)
    }

    fn merge(&mut self, mut merged: Paths, other: Paths) -> Paths {
        let (mut ends, mut own): ([usize; 2], [Vec<Term>; 2]) =
            ([merged.guard, other.guard], Default::default());
        while ends[0] != ends[1] {
            let side: usize = usize::from(self.guards[ends[1]].depth > self.guards[ends[0]].depth);
            own[side].push(self.guards[ends[side]].last);
            ends[side] = self.guards[ends[side]].parent;
        }
        let [first, second]: [Term; 2] =
            own.each_ref().map(|parts| self.terms.all(parts.iter().rev().copied()));
        let selector: Term = match (own[0].last(), own[1].last()) {
            (Some(&a), Some(&b)) if self.terms.not(a) == b => b,
            _ => second,
        };
        for slot in merged.differences(&other) {
            merged.set(slot, self.terms.ite(selector, other.get(slot), merged.get(slot)));
        }
        let either: Term = self.terms.or(first, second);
        Paths { guard: self.guard(ends[0], either), ..merged }
    }

    /// The latest paths meet first: they have most in common.
    fn merge_all(&mut self, arrivals: Vec<Paths>) -> Option<Paths> {
        arrivals.into_iter().rev().reduce(|merged, other| self.merge(merged, other))
    }

    /// The slots at the start of a step. One that a single block writes, and leaves constant, needs no state:
    /// whatever can be read before it is written is first given an arbitrary value, by another block.
    fn starting_values(&mut self, graph: &Graph) -> Paths {
        let mut writers: TermMap<(usize, Term)> = TermMap::default();
        for (index, block) in graph.blocks.iter().enumerate() {
            for instruction in &block.instructions {
                let &Instruction::Assign(slot, value) = instruction else { continue };
                let earlier: Option<(usize, Term)> = writers.get(&slot).copied();
                let reads_only_itself: bool = earlier.is_none_or(|earlier| earlier.0 == index)
                    && self
                        .terms
                        .support([value])
                        .iter()
                        .all(|&var| var == slot && earlier.is_some_and(|e| e.1 != slot));
                let known: Term = match reads_only_itself {
                    true => {
                        self.terms.substitute(value, &mut earlier.map(|e| (slot, e.1)).into_iter().collect())
                    }
                    false => slot,
                };
                writers.insert(slot, (if reads_only_itself { index } else { usize::MAX }, known));
            }
        }
        let value = |slot: &Term| writers.get(slot).map_or(*slot, |writer| writer.1);
        let pages = graph.slots.chunks(PAGE).map(|slots| Rc::new(slots.iter().map(value).collect()));
        Paths { guard: 0, pages: Rc::new(pages.collect()) }
    }
}

/// The reachable blocks in reverse postorder, and for each block whether a cycle returns to it.
fn order(blocks: &[Block]) -> (Vec<usize>, Vec<bool>) {
    let (mut finished, mut is_head): (Vec<Option<bool>>, Vec<bool>) =
        (vec![None; blocks.len()], vec![false; blocks.len()]);
    let (mut stack, mut order): (Vec<(usize, bool)>, Vec<usize>) = (vec![(0, false)], Vec::new());
    while let Some((block, leaving)) = stack.pop() {
        match finished[block] {
            _ if leaving => {
                finished[block] = Some(true);
                order.push(block);
            }
            Some(done) => is_head[block] |= !done,
            None => {
                finished[block] = Some(false);
                stack.push((block, true));
                stack.extend(blocks[block].successors().map(|next| (next, false)));
            }
        }
    }
    order.reverse();
    (order, is_head)
}

/// For each block, whether the program only ends from there on. Paths need not be merged for that.
fn endings(blocks: &[Block], order: &[usize], is_head: &[bool]) -> Vec<bool> {
    let mut ends: Vec<bool> = vec![false; blocks.len()];
    for &index in order.iter().rev().filter(|&&index| !is_head[index]) {
        let is_silent: bool = blocks[index]
            .instructions
            .iter()
            .all(|instruction| matches!(instruction, Instruction::Assign(..)));
        ends[index] = is_silent
            && match blocks[index].exit {
                Exit::Halt => true,
                Exit::Jump(next) => ends[next],
                Exit::Branch(..) | Exit::Refuse(_) => false,
            };
    }
    ends
}

fn reachable(edges: &[Vec<usize>]) -> Vec<bool> {
    let (mut reached, mut pending): (Vec<bool>, Vec<usize>) = (vec![false; edges.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(&edges[block]);
        }
    }
    reached
}

pub(super) fn encode(mut graph: Graph) -> Result<Encoded, Refusal> {
    let (order, is_head): (Vec<usize>, Vec<bool>) = order(&graph.blocks);
    let starts: Vec<usize> = order.iter().copied().filter(|&block| block == 0 || is_head[block]).collect();
    let (width, ends): (u32, Vec<bool>) =
        (starts.len().ilog2() + 1, endings(&graph.blocks, &order, &is_head));
    let mut codes: Vec<Option<Bv>> = vec![None; graph.blocks.len()];
    (0..).zip(&starts).for_each(|(code, &block)| codes[block] = Some(Bv::new(width, code)));
    let mut executor: Executor = Executor {
        terms: std::mem::take(&mut graph.terms),
        positions: graph.slots.iter().copied().zip(0..).collect(),
        guards: vec![Guard { parent: 0, depth: 0, last: Term::TRUE, whole: Term::TRUE }],
    };
    let (counter, start): (Term, Paths) =
        (executor.terms.var(Sort::bits(width), "pc"), executor.starting_values(&graph));
    let mut arrivals: Vec<Vec<Paths>> = vec![Vec::new(); graph.blocks.len()];
    let (mut edges, mut notes) = (vec![Vec::new(); graph.blocks.len()], Vec::new());
    for &index in &order {
        let entered: Option<Paths> = match &codes[index] {
            Some(code) => {
                let here: Term = executor.terms.equals(counter, code.clone());
                Some(Paths { guard: executor.guard(0, here), ..start.clone() })
            }
            None => executor.merge_all(std::mem::take(&mut arrivals[index])),
        };
        let Some(mut paths) = entered else { continue };
        for instruction in std::mem::take(&mut graph.blocks[index].instructions) {
            match instruction {
                Instruction::Assign(slot, value) => {
                    let value: Term = executor.evaluate(value, &paths);
                    paths.set(executor.positions[&slot], value);
                }
                Instruction::Note(note, value) => {
                    notes.push((note, executor.guards[paths.guard].whole, executor.evaluate(value, &paths)))
                }
            }
        }
        let ways: Vec<(Term, usize)> = match graph.blocks[index].exit {
            Exit::Jump(next) => vec![(Term::TRUE, next)],
            Exit::Branch(condition, then, otherwise) => {
                let condition: Term = executor.evaluate(condition, &paths);
                vec![(condition, then), (executor.terms.not(condition), otherwise)]
            }
            Exit::Halt | Exit::Refuse(_) => Vec::new(),
        };
        for (condition, next) in ways.into_iter().filter(|way| !ends[way.1]) {
            let guard: usize = executor.guard(paths.guard, condition);
            if executor.guards[guard].whole != Term::FALSE {
                edges[index].push(next);
                arrivals[next].push(Paths { guard, ..paths.clone() });
            }
        }
    }
    let reached: Vec<bool> = reachable(&edges);
    let live = || order.iter().filter(|&&block| reached[block]).map(|&block| (block, &graph.blocks[block]));
    if let Some(Exit::Refuse(refusal)) =
        live().map(|pair| &pair.1.exit).find(|exit| matches!(exit, Exit::Refuse(_)))
    {
        return Err(refusal.clone());
    }
    let heads: Vec<(Head, Option<Bv>)> =
        live().filter_map(|(index, block)| Some((block.head?, codes[index].clone()))).collect();
    // A step that reaches no head ends the program: the counter then stays at a value of its own.
    let mut nexts: TermMap<Term> = graph.slots.iter().map(|&slot| (slot, slot)).collect();
    nexts.insert(counter, executor.terms.number(width, starts.len() as u64));
    for &block in starts.iter().rev() {
        let Some(paths) = executor.merge_all(std::mem::take(&mut arrivals[block])) else { continue };
        let (arrives, code): (Term, Term) = (
            executor.guards[paths.guard].whole,
            executor.terms.constant(codes[block].clone().expect("a head")),
        );
        let changes = paths.differences(&start).into_iter().map(|slot| (graph.slots[slot], paths.get(slot)));
        for (var, value) in changes.chain([(counter, code)]) {
            nexts.insert(var, executor.terms.ite(arrives, value, nexts[&var]));
        }
    }
    let system: System = assemble(executor.terms, counter, nexts, &mut notes, graph.goal);
    Ok(Encoded { system, counter, notes, heads, graph })
}

/// BTOR2 has constant arrays only as inits, so each becomes a state that keeps its init. Returns those inits.
fn name_constant_arrays(
    terms: &mut Terms,
    nexts: &mut TermMap<Term>,
    notes: &mut [(Note, Term, Term)],
) -> TermMap<Term> {
    let mut roots: Vec<&mut Term> =
        nexts.values_mut().chain(notes.iter_mut().flat_map(|note| [&mut note.1, &mut note.2])).collect();
    let fills: Vec<Term> = terms
        .cone(roots.iter().map(|root| **root))
        .into_iter()
        .filter(|&term| terms[term].op == Op::Fill)
        .collect();
    let inits: Vec<(Term, Term)> =
        fills.into_iter().map(|fill| (terms.var(terms[fill].sort, "$zeros"), fill)).collect();
    let mut map: TermMap<Term> = inits.iter().map(|&(var, fill)| (fill, var)).collect();
    for root in roots.iter_mut().filter(|_| !inits.is_empty()) {
        **root = terms.substitute(**root, &mut map);
    }
    nexts.extend(inits.iter().map(|&(var, _)| (var, var)));
    inits.into_iter().collect()
}

fn assemble(
    mut terms: Terms,
    counter: Term,
    mut nexts: TermMap<Term>,
    notes: &mut [(Note, Term, Term)],
    goal: Option<Fault>,
) -> System {
    let mut inits: TermMap<Term> = name_constant_arrays(&mut terms, &mut nexts, notes);
    inits.insert(counter, terms.number(terms.width(counter), 0));
    let property = |fault: Fault| -> Option<Property> {
        let failures = notes.iter().filter(|note| matches!(note.0, Note::Failure(kind, _) if kind == fault));
        let bad: Term = terms.any(failures.map(|note| note.1));
        (bad != Term::FALSE || goal == Some(fault)).then(|| Property::named(fault.name(), bad))
    };
    let properties: Vec<Property> = Fault::ALL.into_iter().filter_map(property).collect();
    let roots = notes.iter().flat_map(|note| [note.1, note.2]).chain([counter]);
    let cone: TermSet = influence(&terms, roots, |var| nexts.get(&var).copied());
    let (states, inputs): (Vec<Term>, Vec<Term>) =
        cone.into_iter().filter(|&term| terms.is_var(term)).sorted().partition(|var| nexts.contains_key(var));

    let state = |var: Term| State { var, init: inits.get(&var).copied(), next: Some(nexts[&var]) };
    let states: Vec<State> = states.into_iter().sorted_by_key(|&var| var != counter).map(state).collect();
    terms.rewriting = false;
    System { terms, inputs, states, properties, ..System::default() }
}
