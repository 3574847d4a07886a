//! The arena that owns terms, and walks over it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Bv;
use crate::interner::Interner;

/// A handle into one [`Terms`] arena, valid in its clones too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub type TermMap<V> = FxHashMap<Term, V>;
pub type TermSet = FxHashSet<Term>;

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn of(truth: bool) -> Term {
        Term(truth.into())
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A bit-vector of `width` bits, or an array of them when `index` (the index width) is not 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    pub width: u32,
    pub index: u32,
}

impl Sort {
    pub fn bits(width: u32) -> Sort {
        Sort { width, index: 0 }
    }

    pub fn is_array(self) -> bool {
        self.index > 0
    }
}

/// The core operators, with SMT-LIB's meaning. Booleans are 1-bit vectors; `build.rs` derives the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u32),
    Var,
    Not,
    And,
    Xor,
    Add,
    Sub,
    Mul,
    Udiv,
    Urem,
    Sdiv,
    Srem,
    Shl,
    Lshr,
    Ashr,
    Eq,
    Ult,
    Slt,
    Ite,
    /// The first operand is the high part.
    Concat,
    /// Holds the lowest bit taken; the sort says how many.
    Slice(u32),
    Sext,
    /// The array with the operand in every cell.
    Fill,
    Read,
    Write,
}

impl Op {
    pub fn arity(self) -> usize {
        match self {
            Op::Const(_) | Op::Var => 0,
            Op::Not | Op::Slice(_) | Op::Sext | Op::Fill => 1,
            Op::Ite | Op::Write => 3,
            _ => 2,
        }
    }

    pub fn is_division(self) -> bool {
        matches!(self, Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Eq | Op::Ult | Op::Slt)
    }
}

/// An operator with its operands; the unused ones are [`Term::FALSE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub sort: Sort,
    pub args: [Term; 3],
}

impl Node {
    pub fn new(op: Op, sort: Sort, operands: &[Term]) -> Node {
        let mut args: [Term; 3] = [Term::FALSE; 3];
        args[..operands.len()].copy_from_slice(operands);
        Node { op, sort, args }
    }

    pub fn operands(&self) -> &[Term] {
        &self.args[..self.op.arity()]
    }

    pub fn map(mut self, mut replace: impl FnMut(Term) -> Term) -> Node {
        for arg in &mut self.args[..self.op.arity()] {
            *arg = replace(*arg);
        }
        self
    }
}

#[derive(Clone, Debug)]
pub struct Terms {
    nodes: Vec<Node>,
    interned: Interner<Node>,
    constants: Vec<Bv>,
    interned_constants: FxHashMap<Bv, Term>,
    names: TermMap<Arc<str>>,
    /// Off while a model is read, so that traces are replayed on what the user wrote.
    pub rewriting: bool,
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms: Terms = Terms {
            nodes: Vec::new(),
            interned: Interner::default(),
            constants: Vec::new(),
            interned_constants: FxHashMap::default(),
            names: TermMap::default(),
            rewriting: false,
        };
        terms.number(1, 0);
        terms.number(1, 1);
        terms
    }
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }
}

impl Terms {
    /// How many terms the arena holds.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    fn push(&mut self, node: Node) -> Term {
        self.nodes.push(node);
        Term(self.nodes.len() as u32 - 1)
    }

    /// A fresh variable, distinct from all others whatever its name. An empty name means none.
    pub fn var(&mut self, sort: Sort, name: &str) -> Term {
        let var: Term = self.push(Node::new(Op::Var, sort, &[]));
        self.set_name(var, name);
        var
    }

    pub fn constant(&mut self, value: Bv) -> Term {
        if let Some(&term) = self.interned_constants.get(&value) {
            return term;
        }
        let op: Op = Op::Const(self.constants.len() as u32);
        let term: Term = self.push(Node::new(op, Sort::bits(value.width()), &[]));
        self.constants.push(value.clone());
        self.interned_constants.insert(value, term);
        term
    }

    /// The term for `node`, rewritten if rewriting is on.
    pub fn make(&mut self, mut node: Node) -> Term {
        if node.op.arity() == 0 {
            unreachable!("leaves are made by `var` and `constant`");
        }
        if self.rewriting
            && let Some(simpler) = super::deeper(|| self.rewrite(&mut node))
        {
            return simpler;
        }
        let [a, b, c]: [Term; 3] = node.args;
        Term(self.interned.intern(&mut self.nodes, node, a.max(b).max(c).index()) as u32)
    }

    pub fn set_name(&mut self, term: Term, name: &str) {
        if !name.is_empty() {
            self.names.insert(term, name.into());
        }
    }

    pub fn name(&self, term: Term) -> Option<&str> {
        self.names.get(&term).map(|name| &**name)
    }

    pub fn width(&self, term: Term) -> u32 {
        self[term].sort.width
    }

    pub fn is_var(&self, term: Term) -> bool {
        self[term].op == Op::Var
    }

    pub fn is_bool(&self, term: Term) -> bool {
        self[term].sort == Sort::bits(1)
    }

    pub fn value(&self, term: Term) -> Option<&Bv> {
        match self[term].op {
            Op::Const(index) => Some(&self.constants[index as usize]),
            _ => None,
        }
    }

    /// Whether `term` multiplies or divides by something other than a constant.
    pub fn is_nonlinear(&self, term: Term) -> bool {
        let Node { op, args: [a, b, _], .. } = self[term];
        (op.is_division() || op == Op::Mul && self.value(a).is_none()) && self.value(b).is_none()
    }

    /// Everything that `roots` depend on, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut seen: TermSet = TermSet::default();
        self.cone_until(roots, |term| !seen.insert(term))
    }

    /// Like [`Terms::cone`], but leaves out and does not enter the terms for which `skip` holds.
    /// `skip` must also hold for a term that it has been asked about before.
    fn cone_until(
        &self,
        roots: impl IntoIterator<Item = Term>,
        mut skip: impl FnMut(Term) -> bool,
    ) -> Vec<Term> {
        let mut cone: Vec<Term> = roots.into_iter().filter(|&root| !skip(root)).collect();
        let mut next: usize = 0;
        while let Some(&term) = cone.get(next) {
            cone.extend(self[term].operands().iter().filter(|&&operand| !skip(operand)));
            next += 1;
        }
        cone.sort_unstable();
        cone
    }

    /// The part of the cone of `roots` that `done` has no entry for, operands first.
    pub fn missing<V>(&self, roots: impl IntoIterator<Item = Term>, done: &TermMap<V>) -> Vec<Term> {
        let mut seen: TermSet = TermSet::default();
        self.cone_until(roots, |term| done.contains_key(&term) || !seen.insert(term))
    }

    /// The variables that `roots` depend on, in the order of their creation.
    pub fn support(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.cone(roots).into_iter().filter(|&term| self.is_var(term)).collect()
    }

    /// Rebuilds `root` with the keys of `map` replaced, all at once. `map` remembers every result.
    pub fn substitute(&mut self, root: Term, map: &mut TermMap<Term>) -> Term {
        for term in self.missing([root], map) {
            let node: Node = self[term];
            let image: Term = if node.op.arity() == 0 { term } else { self.make(node.map(|arg| map[&arg])) };
            map.insert(term, image);
        }
        map[&root]
    }

    /// Copies `root` from a clone of this arena that has grown apart from it. The variables are common.
    pub fn import(&mut self, source: &Terms, root: Term, map: &mut TermMap<Term>) -> Term {
        for term in source.missing([root], map) {
            let image: Term = match source.value(term) {
                Some(value) => self.constant(value.clone()),
                None if source.is_var(term) => term,
                None => self.make(source[term].map(|arg| map[&arg])),
            };
            map.insert(term, image);
        }
        map[&root]
    }

    /// The distinct Boolean terms whose conjunction is `root`.
    pub fn conjuncts(&self, root: Term) -> Vec<Term> {
        let mut seen: TermSet = TermSet::from_iter([Term::TRUE]);
        let (mut found, mut pending): (Vec<Term>, Vec<Term>) = (Vec::new(), vec![root]);
        while let Some(term) = pending.pop() {
            match self[term] {
                _ if !seen.insert(term) => {}
                Node { op: Op::And, args: [a, b, _], .. } => pending.extend([b, a]),
                _ => found.push(term),
            }
        }
        found
    }

    /// Splits a possibly negated term into the term and whether it stands un-negated.
    pub fn polarity(&self, term: Term) -> (Term, bool) {
        if self[term].op == Op::Not { (self[term].args[0], false) } else { (term, true) }
    }
}
