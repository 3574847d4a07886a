//! Concrete evaluation. A cone is compiled once into a straight-line tape, then run many times.

use std::sync::Arc;

use super::value::{apply_word, mask};
use super::{Array, Bv, Op, Sort, Term, TermMap, Terms, Value};

#[derive(Clone, Copy)]
struct Step {
    op: Op,
    /// Whether the result and all operands are machine words.
    narrow: bool,
    width: u8,
    operand_width: u8,
    out: u32,
    args: [u32; 3],
    mask: u64,
}

/// Holds one slot per term of a cone. Variables start as zero.
#[derive(Clone)]
pub struct Tape {
    slots: TermMap<u32>,
    sorts: Vec<Sort>,
    /// A machine word itself; for any other value, its position in `wide`.
    words: Vec<u64>,
    wide: Vec<Value>,
    steps: Vec<Step>,
}

fn is_word(sort: Sort) -> bool {
    !sort.is_array() && sort.width <= 64
}

impl Tape {
    pub fn new(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Tape {
        let mut tape: Tape = Tape {
            slots: TermMap::default(),
            sorts: Vec::new(),
            words: Vec::new(),
            wide: Vec::new(),
            steps: Vec::new(),
        };
        tape.extend(terms, roots);
        tape
    }

    /// Adds the cones of `roots`, and evaluates what is new on the present values.
    pub fn extend(&mut self, terms: &Terms, roots: impl IntoIterator<Item = Term>) {
        let known: usize = self.steps.len();
        for term in terms.missing(roots, &self.slots) {
            let (node, out): (_, u32) = (terms[term], self.words.len() as u32);
            self.slots.insert(term, out);
            self.sorts.push(node.sort);
            self.words.push(if is_word(node.sort) { 0 } else { self.wide.len() as u64 });
            if !is_word(node.sort) {
                self.wide.push(Value::zero(node.sort));
            }
            if let Some(value) = terms.value(term) {
                self.store(out, value.clone().into());
            } else if node.op != Op::Var {
                let narrow: bool =
                    is_word(node.sort) && node.operands().iter().all(|&arg| is_word(terms[arg].sort));
                self.steps.push(Step {
                    op: node.op,
                    narrow,
                    width: node.sort.width as u8,
                    operand_width: terms.width(node.args[0]) as u8,
                    out,
                    args: [0, 1, 2].map(|i| self.slots[&node.args[if i < node.op.arity() { i } else { 0 }]]),
                    mask: mask(node.sort.width.min(64)),
                });
            }
        }
        self.run_from(known);
    }

    /// The number of operations in one run.
    pub fn cost(&self) -> usize {
        self.steps.len()
    }

    pub fn slot(&self, term: Term) -> Option<u32> {
        self.slots.get(&term).copied()
    }

    pub fn store(&mut self, slot: u32, value: Value) {
        let word: &mut u64 = &mut self.words[slot as usize];
        if is_word(self.sorts[slot as usize]) {
            *word = value.bv().to_u64().expect("a machine word");
        } else {
            self.wide[*word as usize] = value;
        }
    }

    pub fn load(&self, slot: u32) -> Value {
        let (sort, word): (Sort, u64) = (self.sorts[slot as usize], self.words[slot as usize]);
        if is_word(sort) { Bv::new(sort.width, word).into() } else { self.wide[word as usize].clone() }
    }

    /// The slots of values of at most 64 bits hold those bits, for loops that cannot afford a [`Value`].
    pub fn words(&mut self) -> &mut [u64] {
        &mut self.words
    }

    pub fn is_word(&self, slot: u32) -> bool {
        is_word(self.sorts[slot as usize])
    }

    /// Sets a variable. One outside the cone is ignored.
    pub fn set(&mut self, var: Term, value: Value) {
        if let Some(slot) = self.slot(var) {
            self.store(slot, value);
        }
    }

    pub fn get(&self, term: Term) -> Value {
        self.load(self.slots[&term])
    }

    pub fn bv(&self, term: Term) -> Bv {
        self.get(term).bv().clone()
    }

    pub fn holds(&self, term: Term) -> bool {
        self.words[self.slots[&term] as usize] == 1
    }

    pub fn run(&mut self) {
        self.run_from(0);
    }

    fn run_from(&mut self, start: usize) {
        for index in start..self.steps.len() {
            let step: &Step = &self.steps[index];
            if !step.narrow {
                self.run_wide(*step);
                continue;
            }
            let word = |operand: usize| -> u64 { self.words[step.args[operand] as usize] };
            self.words[step.out as usize] = match step.op {
                Op::Ite => word(2 - word(0) as usize),
                op => {
                    apply_word(op, step.width.into(), step.operand_width.into(), word(0), word(1)) & step.mask
                }
            };
        }
    }

    #[cold]
    fn run_wide(&mut self, step: Step) {
        let [a, b, c]: [Value; 3] = step.args.map(|slot| self.load(slot));
        let sort: Sort = self.sorts[step.args[0] as usize];
        let value: Value = match step.op {
            Op::Ite if a.bv().is_zero() => c,
            Op::Ite => b,
            Op::Fill => Value::Array(Arc::new(Array::filled(a.bv().clone()))),
            Op::Read => a.array().read(b.bv()).clone().into(),
            Op::Write => {
                let mut array: Array = a.array().clone();
                array.write(b.bv().clone(), c.bv().clone());
                Value::Array(Arc::new(array))
            }
            Op::Eq if sort.is_array() => {
                Bv::new(1, a.array().same_cells(b.array(), sort.index).into()).into()
            }
            op => Bv::apply(op, self.sorts[step.out as usize].width, a.bv(), b.bv()).into(),
        };
        self.store(step.out, value);
    }
}
