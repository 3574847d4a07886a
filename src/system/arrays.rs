//! Expands arrays with small indices into one word per cell.

use std::rc::Rc;

use super::{Problem, Register};
use crate::control::{Outcome, give_up};
use crate::term::{Bv, Node, Op, Sort, Term, TermMap, Terms};

/// The widest index that is expanded.
pub const WIDEST_INDEX: u32 = 13;

/// The cells of an array term, or the one word of a bit-vector term.
type Cells = Rc<[Term]>;

impl Problem {
    pub(super) fn expand_arrays(&mut self) -> Outcome<()> {
        let inits = self.registers.iter().filter_map(|register| register.init);
        let cone: Vec<Term> = self.terms.cone(self.roots().chain(inits));
        match cone.iter().map(|&term| self.terms[term].sort.index).max() {
            None | Some(0) => return Ok(()),
            Some(index) if index > WIDEST_INDEX => {
                return give_up(format!("an array has a {index}-bit index; at most {WIDEST_INDEX} bits are expanded"));
            }
            Some(_) => {}
        }
        let mut images: TermMap<Cells> = TermMap::default();
        for term in cone {
            let cells: Cells = expand(&mut self.terms, term, &images);
            images.insert(term, cells);
        }
        let mut rebuilt = |vars: Vec<Term>| -> Vec<(Term, Term)> {
            let arrays: Vec<Term> = vars.into_iter().filter(|&var| self.terms[var].sort.is_array()).collect();
            arrays.into_iter().map(|var| (var, assemble(&mut self.terms, var, &images[&var]))).collect()
        };
        let initial: Vec<(Term, Term)> = rebuilt(self.registers.iter().filter(|r| r.init.is_none()).map(|r| r.var).collect());
        let free: Vec<(Term, Term)> = rebuilt(self.inputs.clone());

        let split = |r: &Register| -> Vec<Register> {
            let cell = |term: Term, i: usize| -> Term { images[&term][i] };
            let register = |i| Register { var: cell(r.var, i), init: r.init.map(|t| cell(t, i)), next: cell(r.next, i) };
            (0..images[&r.var].len()).map(register).collect()
        };
        self.registers = self.registers.iter().flat_map(split).collect();
        self.inputs = self.inputs.iter().flat_map(|input| images[input].iter().copied()).collect();
        for root in self.constraints.iter_mut().chain([&mut self.bad]) {
            *root = images[root][0];
        }
        self.record(initial, free);
        self.restrict();
        Ok(())
    }
}

fn expand(terms: &mut Terms, term: Term, images: &TermMap<Cells>) -> Cells {
    let node @ Node { op, sort, args: [a, b, c] } = terms[term];
    let (count, word): (u64, _) = (1 << sort.index, |term: Term| -> Term { images[&term][0] });
    match op {
        Op::Var if sort.is_array() => {
            let name: String = terms.label(term);
            (0..count).map(|i| terms.var(Sort::bits(sort.width), &format!("{name}[{i}]"))).collect()
        }
        Op::Var | Op::Const(_) => [term].into(),
        Op::Fill => (0..count).map(|_| word(a)).collect(),
        Op::Ite => images[&b].iter().zip(&*images[&c]).map(|(&x, &y)| terms.ite(word(a), x, y)).collect(),
        Op::Write => {
            let update = |(i, &old): (u64, &Term)| -> Term {
                let hit: Term = terms.equals(word(b), Bv::new(sort.index, i));
                terms.ite(hit, word(c), old)
            };
            (0..count).zip(&*images[&a]).map(update).collect()
        }
        Op::Read => (0..terms.width(b)).fold(images[&a].clone(), |cells, position| {
            let bit: Term = terms.bit(word(b), position);
            cells.chunks(2).map(|pair| terms.ite(bit, pair[1], pair[0])).collect()
        }),
        Op::Eq => {
            let equal: Vec<Term> = images[&a].iter().zip(&*images[&b]).map(|(&x, &y)| terms.eq(x, y)).collect();
            [terms.all(equal)].into()
        }
        _ => [terms.make(node.map(word))].into(),
    }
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
