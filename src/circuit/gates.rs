//! Literals, and structurally hashed circuits of AND, XOR and if-then-else gates.

use std::ops::Not;

use crate::interner::Interner;

/// A variable or its negation. Circuits, solvers and PDR's atoms each number their own variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Lit(pub u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn of(var: usize) -> Lit {
        Lit((var as u32) << 1)
    }

    pub fn constant(truth: bool) -> Lit {
        Lit(truth.into())
    }

    pub fn var(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_constant(self) -> bool {
        self.var() == 0
    }

    pub fn flip_if(self, flip: bool) -> Lit {
        Lit(self.0 ^ u32::from(flip))
    }

    /// This literal's image, given the image of each variable.
    pub fn through(self, images: &[Lit]) -> Lit {
        images[self.var()].flip_if(self.is_negated())
    }

    /// Its value in 64 simulations, given that of each variable.
    pub fn lanes(self, values: &[u64]) -> u64 {
        values[self.var()] ^ u64::from(self.is_negated()).wrapping_neg()
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        Lit(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// An input or a latch; variable 0 is the constant.
    Free,
    And([Lit; 2]),
    Xor([Lit; 2]),
    Ite([Lit; 3]),
}

impl Gate {
    pub fn operands(&self) -> &[Lit] {
        match self {
            Gate::Free => &[],
            Gate::And(pair) | Gate::Xor(pair) => pair,
            Gate::Ite(triple) => triple,
        }
    }

    pub fn map(self, image: impl FnMut(Lit) -> Lit) -> Gate {
        match self {
            Gate::Free => Gate::Free,
            Gate::And(pair) => Gate::And(pair.map(image)),
            Gate::Xor(pair) => Gate::Xor(pair.map(image)),
            Gate::Ite(triple) => Gate::Ite(triple.map(image)),
        }
    }

    /// The clauses that define `out` as this gate; `out`'s literal is the last of each.
    pub fn clauses(self, out: Lit, mut add: impl FnMut(&[Lit])) {
        match self {
            Gate::Free => {}
            Gate::And([a, b]) => [&[a, !out][..], &[b, !out], &[!a, !b, out]].into_iter().for_each(add),
            Gate::Xor([a, b]) => Gate::Ite([a, !b, b]).clauses(out, add),
            Gate::Ite([c, t, e]) => [[!c, t, !out], [!c, !t, out], [c, e, !out], [c, !e, out]]
                .iter()
                .for_each(|clause| add(clause)),
        }
    }
}

/// Gates in topological order.
#[derive(Clone, Debug)]
pub struct Circuit {
    gates: Vec<Gate>,
    /// Each gate once more as an if-then-else, so that simulation has no branch to mispredict.
    choices: Vec<[Lit; 3]>,
    interned: Interner<Gate>,
}

impl Default for Circuit {
    fn default() -> Circuit {
        Circuit { gates: vec![Gate::Free], choices: vec![[Lit::FALSE; 3]], interned: Interner::default() }
    }
}

impl Circuit {
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    pub fn size(&self) -> usize {
        self.gates.len()
    }

    pub fn free(&mut self) -> Lit {
        let lit: Lit = Lit::of(self.size());
        self.gates.push(Gate::Free);
        self.choices.push([lit; 3]);
        lit
    }

    fn intern(&mut self, gate: Gate) -> Lit {
        let choice @ [a, b, c]: [Lit; 3] = match gate {
            Gate::And([a, b]) => [a, b, Lit::FALSE],
            Gate::Xor([a, b]) => [a, !b, b],
            Gate::Ite(operands) => operands,
            Gate::Free => unreachable!("free variables are not shared"),
        };
        let var: usize = self.interned.intern(&mut self.gates, gate, a.max(b).max(c).var());
        self.choices.resize(self.gates.len(), choice);
        Lit::of(var)
    }

    pub fn make(&mut self, gate: Gate) -> Lit {
        match gate {
            Gate::Free => self.free(),
            Gate::And([a, b]) => self.and(a, b),
            Gate::Xor([a, b]) => self.xor(a, b),
            Gate::Ite([c, t, e]) => self.ite(c, t, e),
        }
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b): (Lit, Lit) = (a.min(b), a.max(b));
        if a == Lit::FALSE || a == !b {
            return Lit::FALSE;
        }
        if a == Lit::TRUE || a == b {
            return b;
        }
        if let Gate::And(inner @ [p, q]) = self.gates[b.var()] {
            match (inner.contains(&a), inner.contains(&!a), b.is_negated()) {
                (true, _, false) => return b,
                (_, true, false) => return Lit::FALSE,
                (_, true, true) => return a,
                (true, _, true) => {
                    let rest: Lit = !if p == a { q } else { p };
                    return crate::term::deeper(|| self.and(a, rest));
                }
                _ => {}
            }
            // AIGER spells a multiplexer, and so an XOR, as three ANDs.
            if let (Gate::And([r, s]), true, true) = (self.gates[a.var()], a.is_negated(), b.is_negated()) {
                for [c, t, other, e] in [[p, q, r, s], [p, q, s, r], [q, p, r, s], [q, p, s, r]] {
                    if c == !other {
                        return !self.ite(c, t, e);
                    }
                }
            }
        }
        self.intern(Gate::And([a, b]))
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let (x, y): (Lit, Lit) = (Lit::of(a.var().min(b.var())), Lit::of(a.var().max(b.var())));
        let plain: Lit = match x {
            _ if x == y => Lit::FALSE,
            Lit::FALSE => y,
            _ => self.intern(Gate::Xor([x, y])),
        };
        plain.flip_if(a.is_negated() != b.is_negated())
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        let (c, t, e): (Lit, Lit, Lit) =
            if condition.is_negated() { (!condition, otherwise, then) } else { (condition, then, otherwise) };
        let given = |arm: Lit, truth: bool| -> Lit {
            match self.gates[arm.var()] {
                _ if arm.var() == c.var() => Lit::constant(truth != arm.is_negated()),
                Gate::Ite([inner, t, e]) if inner == c => if truth { t } else { e }.flip_if(arm.is_negated()),
                _ => arm,
            }
        };
        match (given(t, true), given(e, false)) {
            _ if c == Lit::FALSE => e,
            (t, e) if t == e => t,
            (t, e) if t == !e => self.xor(c, e),
            (Lit::TRUE, e) => self.or(c, e),
            (Lit::FALSE, e) => self.and(!c, e),
            (t, Lit::TRUE) => self.or(!c, t),
            (t, Lit::FALSE) => self.and(c, t),
            (t, e) => self
                .intern(Gate::Ite([c, Lit::of(t.var()), e.flip_if(t.is_negated())]))
                .flip_if(t.is_negated()),
        }
    }

    /// The conjunction of `lits`, as a balanced tree.
    pub fn all(&mut self, lits: &[Lit]) -> Lit {
        match lits {
            [] => Lit::TRUE,
            [lit] => *lit,
            _ => {
                let (left, right): (Lit, Lit) =
                    (self.all(&lits[..lits.len() / 2]), self.all(&lits[lits.len() / 2..]));
                self.and(left, right)
            }
        }
    }

    pub fn any(&mut self, lits: &[Lit]) -> Lit {
        !self.all(&lits.iter().map(|&lit| !lit).collect::<Vec<Lit>>())
    }

    /// The variables in the cone of `root` for which `is_done` does not hold, operands first.
    /// `finish` is called on each, and must make `is_done` hold for it.
    pub fn complete<S>(
        &self,
        root: Lit,
        state: &mut S,
        is_done: impl Fn(&S, usize) -> bool,
        mut finish: impl FnMut(&mut S, usize),
    ) {
        if is_done(state, root.var()) {
            return;
        }
        let mut stack: Vec<usize> = vec![root.var()];
        while let Some(&var) = stack.last() {
            match self.gates[var].operands().iter().find(|operand| !is_done(state, operand.var())) {
                Some(operand) => stack.push(operand.var()),
                None => finish(state, stack.pop().expect("just seen")),
            }
        }
    }

    /// Evaluates every gate in 64 lanes, from the values of the free variables.
    pub fn simulate(&self, values: &mut [u64]) {
        for (var, choice) in self.choices.iter().enumerate() {
            let [condition, then, otherwise]: [u64; 3] = choice.map(|lit| lit.lanes(values));
            values[var] = condition & then | !condition & otherwise;
        }
    }
}

/// Copies cones from one circuit into another, with some variables replaced.
#[derive(Clone)]
pub struct Copier {
    images: Vec<Option<Lit>>,
}

impl Copier {
    pub fn new(source: &Circuit) -> Copier {
        let mut images: Vec<Option<Lit>> = vec![None; source.size()];
        images[0] = Some(Lit::FALSE);
        Copier { images }
    }

    pub fn set(&mut self, lit: Lit, image: Lit) {
        self.images[lit.var()] = Some(image.flip_if(lit.is_negated()));
    }

    pub fn get(&self, lit: Lit) -> Option<Lit> {
        self.images[lit.var()].map(|image| image.flip_if(lit.is_negated()))
    }

    /// A free variable that has no image yet gets a fresh one.
    pub fn copy(&mut self, source: &Circuit, root: Lit, target: &mut Circuit) -> Lit {
        source.complete(
            root,
            self,
            |copier, var| copier.images[var].is_some(),
            |copier, var| {
                let gate: Gate =
                    source.gates[var].map(|operand| copier.get(operand).expect("operands come first"));
                copier.images[var] = Some(target.make(gate));
            },
        );
        self.get(root).expect("just copied")
    }
}
