//! Arrays as words: one per cell for a small index, or one per tracked address for an abstraction.

use std::rc::Rc;

use super::claim::Lift;
use super::{Problem, Register, State, System};
use crate::term::{Node, Op, Sort, Term, TermMap, Terms};

/// The cells of an expanded array term, or else the one term that replaces it.
pub(super) type Cells = Rc<[Term]>;

impl Problem {
    /// Everything in one step and in the inits, operands first.
    pub(super) fn whole_cone(&self) -> Vec<Term> {
        self.terms.cone(self.roots().chain(self.registers.iter().filter_map(|register| register.init)))
    }

    /// The width of the widest array index; 0 if there are no arrays.
    pub fn widest_index(&self) -> u32 {
        self.whole_cone().into_iter().map(|term| self.terms[term].sort.index).max().unwrap_or(0)
    }

    /// Expands the arrays whose index has at most `widest` bits.
    pub fn expand_arrays(&mut self, widest: u32) {
        if self.widest_index() == 0 {
            return;
        }
        let is_small = |sort: Sort| (1..=widest).contains(&sort.index);
        let cone: Vec<Term> = self.whole_cone();
        let images: TermMap<Cells> = expand(&mut self.terms, &cone, widest);
        let mut meanings: Vec<(Term, Term)> = Vec::new();
        for var in cone {
            if self.terms.is_var(var) && is_small(self.terms[var].sort) {
                for (address, &cell) in (0..).zip(images[&var].iter()) {
                    let address: Term = self.terms.number(self.terms[var].sort.index, address);
                    meanings.push((cell, self.terms.read(var, address)));
                }
            }
        }
        self.lift(Lift::Replace(meanings));
        let mut rebuilt = |vars: Vec<Term>| -> Vec<(Term, Term)> {
            let arrays: Vec<Term> = vars
                .into_iter()
                .filter(|&var| is_small(self.terms[var].sort) && images.contains_key(&var))
                .collect();
            arrays.into_iter().map(|var| (var, assemble(&mut self.terms, var, &images[&var]))).collect()
        };
        let initial: Vec<(Term, Term)> =
            rebuilt(self.registers.iter().filter(|r| r.init.is_none()).map(|r| r.var).collect());
        let free: Vec<(Term, Term)> = rebuilt(self.inputs.clone());
        self.replace_by_cells(&images);
        self.record(initial, free);
        self.restrict();
    }

    /// `images` covers the whole cone.
    pub(super) fn replace_by_cells(&mut self, images: &TermMap<Cells>) {
        let split = |r: &Register| -> Vec<Register> {
            let cell = |term: Term, i: usize| -> Term { images[&term][i] };
            let register =
                |i| Register { var: cell(r.var, i), init: r.init.map(|t| cell(t, i)), next: cell(r.next, i) };
            (0..images.get(&r.var).map_or(0, |cells| cells.len())).map(register).collect()
        };
        self.registers = self.registers.iter().flat_map(split).collect();
        self.inputs = self
            .inputs
            .iter()
            .filter_map(|input| images.get(input))
            .flat_map(|cells| cells.iter().copied())
            .collect();
        for root in self.constraints.iter_mut().chain([&mut self.bad]) {
            *root = images[root][0];
        }
    }
}

impl System {
    /// The same system with a word for each cell, and without its wires; none if an index is wider than `widest`.
    pub fn without_arrays(&self, widest: u32) -> Option<System> {
        let mut system: System = System { wires: Vec::new(), ..self.clone() };
        let cone: Vec<Term> = self.terms.cone(self.variables().chain(self.roots()));
        match cone.iter().map(|&term| self.terms[term].sort.index).max().unwrap_or(0) {
            0 => return Some(system),
            index if index > widest => return None,
            _ => system.terms.rewriting = true,
        }
        let images: TermMap<Cells> = expand(&mut system.terms, &cone, widest);
        let split = |&State { var, init, next }: &State| -> Vec<State> {
            let cell = |i: usize| State {
                var: images[&var][i],
                init: init.map(|t| images[&t][i]),
                next: next.map(|t| images[&t][i]),
            };
            (0..images[&var].len()).map(cell).collect()
        };
        system.states = self.states.iter().flat_map(split).collect();
        system.inputs = self.inputs.iter().flat_map(|input| images[input].iter().copied()).collect();
        let conditions =
            system.justice.iter_mut().flat_map(|justice| &mut justice.conditions).chain(&mut system.fairness);
        for root in system
            .properties
            .iter_mut()
            .map(|property| &mut property.bad)
            .chain(&mut system.constraints)
            .chain(conditions)
        {
            *root = images[root][0];
        }
        Some(system)
    }
}

/// The image of each term in `cone` once the arrays with an index of up to `widest` bits are words.
fn expand(terms: &mut Terms, cone: &[Term], widest: u32) -> TermMap<Cells> {
    let mut images: TermMap<Cells> = TermMap::default();
    let is_small = |sort: Sort| (1..=widest).contains(&sort.index);
    for &term in cone {
        let node @ Node { op, sort, args: [a, b, _] } = terms[term];
        let cells: Cells = match op {
            _ if is_small(sort) => {
                let addresses: Vec<Term> =
                    (0..1 << sort.index).map(|address| terms.number(sort.index, address)).collect();
                cells_at(terms, term, &addresses, &images)
            }
            Op::Read if is_small(terms[a].sort) => {
                (0..terms.width(b)).fold(images[&a].clone(), |cells, position| {
                    let bit: Term = terms.bit(images[&b][0], position);
                    cells.chunks(2).map(|pair| terms.ite(bit, pair[1], pair[0])).collect()
                })
            }
            Op::Eq => [same_cells(terms, &images[&a], &images[&b])].into(),
            Op::Var | Op::Const(_) => [term].into(),
            _ => [terms.make(node.map(|operand| images[&operand][0]))].into(),
        };
        images.insert(term, cells);
    }
    images
}

/// What the array `term` holds at each of `addresses`, given the same for its operands.
pub(super) fn cells_at(terms: &mut Terms, term: Term, addresses: &[Term], images: &TermMap<Cells>) -> Cells {
    let (Node { op, sort, args: [a, b, c] }, word) = (terms[term], |term: Term| -> Term { images[&term][0] });
    let cell = |(i, &address): (usize, &Term)| -> Term {
        match op {
            Op::Var => {
                terms.var(Sort::bits(sort.width), &format!("{}[{}]", terms.label(term), terms.text(address)))
            }
            Op::Fill => word(a),
            Op::Ite => terms.ite(word(a), images[&b][i], images[&c][i]),
            _ => {
                let hit: Term = terms.eq(word(b), address);
                terms.ite(hit, word(c), images[&a][i])
            }
        }
    };
    addresses.iter().enumerate().map(cell).collect()
}

pub(super) fn same_cells(terms: &mut Terms, a: &[Term], b: &[Term]) -> Term {
    let equal: Vec<Term> = a.iter().zip(b).map(|(&x, &y)| terms.eq(x, y)).collect();
    terms.all(equal)
}

/// The array that holds `cells`.
fn assemble(terms: &mut Terms, array: Term, cells: &[Term]) -> Term {
    let sort: Sort = terms[array].sort;
    let zero: Term = terms.number(sort.width, 0);
    let empty: Term = terms.fill(sort, zero);
    (0..).zip(cells).fold(empty, |array, (i, &cell)| {
        let index: Term = terms.number(sort.index, i);
        terms.write(array, index, cell)
    })
}
