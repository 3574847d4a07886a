//! Narrows words that are only moved and compared for equality.
//!
//! Such words matter only through which of them are equal. One step never holds more distinct values
//! than there are variables and constants among them, so that many codes lose nothing. Fewer codes
//! keep only some of the traces, which is enough to look for a counterexample.
//!
//! Where words meet only constants, one code serves for all other values. Each code is then a function of its
//! word, so an invariant carries back.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Problem;
use super::claim::Lift;
use super::usage::Families;
use crate::term::{Bv, Node, Op, Sort, Term, TermMap, TermSet, Terms};

/// Narrowing hides the model's values, so it has to save at least this many bits per word.
const LEAST_GAIN: u32 = 3;

/// What to do with words that are compared with each other, and not only with constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compared {
    Keep,
    /// Give them enough codes for every trace.
    Narrow,
    /// Give them one code besides the constants.
    Starve,
}

#[derive(Default)]
struct Recoding {
    /// The code for each variable, and then the new form of every term.
    images: TermMap<Term>,
    /// The code for a constant, by the family that it meets.
    constants: FxHashMap<(Term, Term), Term>,
    /// Each narrowed variable in terms of its code.
    originals: TermMap<Term>,
    /// Each code that is a function of its variable, with that function.
    meanings: Vec<(Term, Term)>,
}

impl Problem {
    /// The inits must be constant.
    pub fn narrow_data(&mut self, compared: Compared) {
        let (cone, terms): (Vec<Term>, &mut Terms) = (self.whole_cone(), &mut self.terms);
        let mut links: Vec<(Term, Term)> = self
            .registers
            .iter()
            .flat_map(|r| r.init.into_iter().chain([r.next]).map(|t| (r.var, t)))
            .collect();
        let (mut computed, mut paired): (Vec<Term>, Vec<Term>) = Default::default();
        for &term in &cone {
            match terms[term] {
                Node { op: Op::Ite, args: [_, then, otherwise], .. } => {
                    links.extend([(term, then), (term, otherwise)])
                }
                Node { op: Op::Eq, args: [a, b, _], .. } => {
                    links.push((a, b));
                    paired.extend([a, b].iter().all(|&side| terms.value(side).is_none()).then_some(a));
                }
                node => computed.extend(node.operands().iter().flat_map(|&operand| [operand, term])),
            }
        }
        let mut families: Families = Families::new(terms, &links);
        let [mixed, paired]: [TermSet; 2] =
            [computed, paired].map(|some| some.into_iter().map(|term| families.of(term)).collect());
        let vars = cone.iter().filter(|&&term| terms.is_var(term)).map(|&var| (families.of(var), var));
        let vars = vars.filter(|(family, _)| !mixed.contains(family)).into_group_map();
        let constants = links
            .iter()
            .filter(|link| terms.value(link.1).is_some())
            .map(|link| (families.of(link.0), link.1))
            .unique()
            .into_group_map();
        let initialised: TermSet =
            self.registers.iter().filter(|r| r.init.is_some()).map(|r| r.var).collect();
        let mut recoding: Recoding = Recoding::default();
        for (family, vars) in vars.into_iter().sorted() {
            let spare: Option<usize> = match compared {
                _ if !paired.contains(&family) => None,
                Compared::Keep => continue,
                Compared::Narrow => Some(vars.len()),
                Compared::Starve => Some(1),
            };
            recoding.add_family(
                terms,
                family,
                &vars,
                constants.get(&family).map_or(&[], Vec::as_slice),
                spare,
                vars.iter().all(|var| initialised.contains(var)),
            );
        }
        if recoding.originals.is_empty() {
            return;
        }

        for term in terms.missing(cone, &recoding.images) {
            let node: Node = terms[term];
            let family: Term = families.of(if node.op == Op::Eq { node.args[0] } else { term });
            let [a, b, c]: [Term; 3] = node.map(|operand| recoding.image(family, operand)).args;
            let image: Term = match node.op {
                Op::Var | Op::Const(_) => term,
                Op::Ite => terms.ite(a, b, c),
                _ => terms.make(Node { args: [a, b, c], ..node }),
            };
            recoding.images.insert(term, image);
        }
        let originals = |vars: Vec<Term>| {
            vars.into_iter().filter_map(|var| Some((var, *recoding.originals.get(&var)?))).collect()
        };
        let (initial, free) = (
            originals(self.registers.iter().map(|register| register.var).collect()),
            originals(self.inputs.clone()),
        );
        for register in &mut self.registers {
            let family: Term = families.of(register.var);
            for term in register.init.iter_mut().chain([&mut register.var, &mut register.next]) {
                *term = recoding.image(family, *term);
            }
        }
        for term in self.inputs.iter_mut().chain(&mut self.constraints).chain([&mut self.bad]) {
            *term = recoding.images[term];
        }
        self.record(initial, free);
        self.lift(if recoding.meanings.len() == recoding.originals.len() {
            Lift::Replace(recoding.meanings)
        } else {
            Lift::Lose
        });
        self.restrict();
    }
}

impl Recoding {
    fn image(&self, family: Term, term: Term) -> Term {
        *self.constants.get(&(family, term)).unwrap_or_else(|| &self.images[&term])
    }

    /// The code of the constant that `var` equals, or else the first that no constant has.
    fn encode(&self, terms: &mut Terms, family: Term, var: Term, constants: &[Term], narrow: u32) -> Term {
        let codes: Vec<Term> =
            constants.iter().map(|&constant| self.constants[&(family, constant)]).collect();
        let other: Term = (0..)
            .map(|code| terms.number(narrow, code))
            .find(|code| !codes.contains(code))
            .expect("one is spare");
        constants.iter().zip(codes).fold(other, |other, (&constant, code)| {
            let is_it: Term = terms.eq(var, constant);
            terms.ite(is_it, code, other)
        })
    }

    /// Constants that fit keep their values. Otherwise they are numbered, and the other codes stand for
    /// values whose high bits no constant has. Without a number of `spare` codes, the words meet only constants.
    fn add_family(
        &mut self,
        terms: &mut Terms,
        family: Term,
        vars: &[Term],
        constants: &[Term],
        spare: Option<usize>,
        only_constants: bool,
    ) {
        let (width, narrow): (u32, u32) =
            (terms.width(family), (constants.len() + spare.unwrap_or(1)).next_power_of_two().ilog2().max(1));
        if width < narrow + LEAST_GAIN {
            return;
        }
        let values: Vec<Bv> =
            constants.iter().map(|&constant| terms.value(constant).expect("a constant").clone()).collect();
        let prefixes: Vec<Bv> = values.iter().map(|value| value.slice(narrow, width - narrow)).collect();
        let plain: bool = prefixes.iter().all(Bv::is_zero);
        let mut candidates = (0..=constants.len() as u64).map(|prefix| Bv::new(width - narrow, prefix));
        let Some(prefix) = candidates
            .find(|prefix| plain || !prefixes.contains(prefix))
            .map(|prefix| terms.constant(prefix))
        else {
            return;
        };
        for (number, (&constant, value)) in (0..).zip(constants.iter().zip(&values)) {
            self.constants.insert(
                (family, constant),
                terms.constant(if plain { value.slice(0, narrow) } else { Bv::new(narrow, number) }),
            );
        }
        for &var in vars {
            let code: Term = terms.var(
                Sort::bits(narrow),
                &if plain && only_constants {
                    terms.label(var)
                } else {
                    format!("code({})", terms.label(var))
                },
            );
            let original: Term =
                constants.iter().filter(|_| !plain).fold(terms.concat(prefix, code), |other, &constant| {
                    let is_it: Term = terms.eq(code, self.constants[&(family, constant)]);
                    terms.ite(is_it, constant, other)
                });
            if spare.is_none() {
                let meaning: Term = self.encode(terms, family, var, constants, narrow);
                self.meanings.push((code, meaning));
            }
            self.images.insert(var, code);
            self.originals.insert(var, original);
        }
    }
}
