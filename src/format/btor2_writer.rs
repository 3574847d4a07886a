//! Writes a system as BTOR2 that the reference parser accepts.

use std::io::{Result, Write};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::btor2_operators::CORE;
use crate::system::{State, System};
use crate::term::{Node, Op, Sort, Term, TermMap, Terms, deeper};

struct Writer<'a> {
    out: &'a mut dyn Write,
    terms: &'a Terms,
    states: TermMap<State>,
    name: &'a dyn Fn(Term) -> Option<String>,
    ids: TermMap<usize>,
    sorts: FxHashMap<Sort, usize>,
    lines: usize,
}

/// A symbol is one word, and does not start a comment.
fn symbol(name: Option<&str>) -> String {
    name.map_or_else(String::new, |name| {
        format!(" {}", name.replace(|c: char| c.is_whitespace() || c.is_control() || c == ';', "_"))
    })
}

impl Writer<'_> {
    fn line(&mut self, content: std::fmt::Arguments) -> Result<usize> {
        self.lines += 1;
        writeln!(self.out, "{} {content}", self.lines).map(|()| self.lines)
    }

    fn sort(&mut self, sort: Sort) -> Result<usize> {
        if let Some(&id) = self.sorts.get(&sort) {
            return Ok(id);
        }
        let id: usize = if sort.is_array() {
            let (index, cell): (usize, usize) =
                (self.sort(Sort::bits(sort.index))?, self.sort(Sort::bits(sort.width))?);
            self.line(format_args!("sort array {index} {cell}"))?
        } else {
            self.line(format_args!("sort bitvec {}", sort.width))?
        };
        self.sorts.insert(sort, id);
        Ok(id)
    }

    /// An init's value must come before its state.
    fn state(&mut self, sort: usize, init: Option<Term>, name: &str) -> Result<usize> {
        let value =
            init.map(|init| if self.terms[init].op == Op::Fill { self.terms[init].args[0] } else { init });
        let value: Option<usize> = value.map(|value| deeper(|| self.term(value))).transpose()?;
        let id: usize = self.line(format_args!("state {sort}{name}"))?;
        value.map(|value| self.line(format_args!("init {sort} {id} {value}"))).transpose()?;
        Ok(id)
    }

    fn term(&mut self, root: Term) -> Result<usize> {
        for term in self.terms.missing([root], &self.ids) {
            if !self.ids.contains_key(&term) {
                let id: usize = self.node(term)?;
                self.ids.insert(term, id);
            }
        }
        Ok(self.ids[&root])
    }

    fn node(&mut self, term: Term) -> Result<usize> {
        let node @ Node { op, sort: Sort { width, .. }, args: [first, ..] } = self.terms[term];
        let sort: usize = self.sort(node.sort)?;
        let [a, b, c]: [usize; 3] =
            [0, 1, 2].map(|i| node.operands().get(i).map_or(0, |operand| self.ids[operand]));
        match op {
            Op::Var => match (self.states.get(&term), symbol((self.name)(term).as_deref())) {
                (Some(state), name) => self.state(sort, state.init, &name),
                (None, name) => self.line(format_args!("input {sort}{name}")),
            },
            // A constant array can only be written as a state that keeps its init.
            Op::Fill => {
                let id: usize = self.state(sort, Some(term), "")?;
                self.line(format_args!("next {sort} {id} {id}")).map(|_| id)
            }
            Op::Const(_) => {
                let digits: String = self.terms.value(term).expect("a constant").to_binary();
                self.line(format_args!("const {sort} {digits}"))
            }
            Op::Not => self.line(format_args!("not {sort} {a}")),
            Op::Slice(low) => self.line(format_args!("slice {sort} {a} {} {low}", low + width - 1)),
            Op::Sext => {
                let added: u32 = width - self.terms.width(first);
                self.line(format_args!("sext {sort} {a} {added}"))
            }
            Op::Ite => self.line(format_args!("ite {sort} {a} {b} {c}")),
            Op::Write => self.line(format_args!("write {sort} {a} {b} {c}")),
            Op::Concat => self.line(format_args!("concat {sort} {a} {b}")),
            Op::Read => self.line(format_args!("read {sort} {a} {b}")),
            _ => {
                let keyword: &str =
                    CORE.iter().find(|pair| pair.1 == op).expect("every other operator has a keyword").0;
                self.line(format_args!("{keyword} {sort} {a} {b}"))
            }
        }
    }

    fn statement(&mut self, keyword: &str, operands: &[Term], tail: &str) -> Result<()> {
        let ids: Vec<usize> = operands.iter().map(|&operand| self.term(operand)).try_collect()?;
        self.line(format_args!("{keyword}{}{tail}", ids.iter().map(|id| format!(" {id}")).join(""))).map(drop)
    }
}

/// `name` gives the symbol of each input and state.
pub(super) fn write(
    out: &mut dyn Write,
    system: &System,
    name: &dyn Fn(Term) -> Option<String>,
) -> Result<()> {
    let states: TermMap<State> = system.states.iter().map(|&state| (state.var, state)).collect();
    let mut writer: Writer = Writer {
        out,
        terms: &system.terms,
        states,
        name,
        ids: TermMap::default(),
        sorts: FxHashMap::default(),
        lines: 0,
    };
    system.variables().try_for_each(|var| writer.term(var).map(drop))?;
    for (var, next) in system.states.iter().filter_map(|state| Some((state.var, state.next?))) {
        let (sort, value, state): (usize, usize, usize) =
            (writer.sort(system.terms[var].sort)?, writer.term(next)?, writer.ids[&var]);
        writer.line(format_args!("next {sort} {state} {value}"))?;
    }
    system
        .constraints
        .iter()
        .try_for_each(|&constraint| writer.statement("constraint", &[constraint], ""))?;
    for property in &system.properties {
        let comment: String = property
            .location
            .as_deref()
            .map_or_else(String::new, |place| format!(" ;{}", symbol(Some(place))));
        writer.statement("bad", &[property.bad], &(symbol(property.name.as_deref()) + &comment))?;
    }
    system.fairness.iter().try_for_each(|&condition| writer.statement("fair", &[condition], ""))?;
    for justice in &system.justice {
        let conditions: &[Term] =
            if justice.conditions.is_empty() { &[Term::TRUE] } else { &justice.conditions };
        writer.statement(
            &format!("justice {}", conditions.len()),
            conditions,
            &symbol(justice.name.as_deref()),
        )?;
    }
    system.wires.iter().try_for_each(|(name, wire)| writer.statement("output", &[*wire], &symbol(Some(name))))
}
