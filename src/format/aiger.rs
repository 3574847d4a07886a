//! The AIGER 1.9 reader, ASCII and binary.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::latch_words::{BitRef, group};
use super::{Model, Origin, ParseError, quote};
use crate::system::{Justice, Property, State, System, init_order};
use crate::term::{Sort, Term, TermMap, Terms};

/// A binary file declares inputs without spending a byte on them, so their number needs a limit.
const MOST_INPUTS: u32 = 1 << 24;

type Parsed<T> = Result<T, ParseError>;

/// A literal with the line on which it stands.
#[derive(Clone, Copy)]
struct Use {
    literal: u32,
    line: usize,
}

struct Latch {
    own: Use,
    next: Use,
    reset: Use,
}

#[derive(Default)]
struct File {
    inputs: Vec<Use>,
    latches: Vec<Latch>,
    outputs: Vec<Use>,
    bads: Vec<Use>,
    constraints: Vec<Use>,
    justice: Vec<Vec<Use>>,
    fairness: Vec<Use>,
    gates: Vec<[Use; 3]>,
    symbols: FxHashMap<(char, usize), String>,
    mapping: Option<Vec<(u64, u64)>>,
}

struct Cursor<'a> {
    rest: &'a [u8],
    line: usize,
    binary: bool,
    largest: u32,
}

fn error<T>(line: usize, message: impl Into<String>) -> Parsed<T> {
    Err(ParseError { line, message: message.into() })
}

pub(super) fn parse(bytes: &[u8], words: bool) -> Parsed<Model> {
    build(&Cursor { rest: bytes, line: 0, binary: false, largest: 0 }.file()?, words)
}

impl<'a> Cursor<'a> {
    /// The next line that is not blank.
    fn text(&mut self) -> Option<Cow<'a, str>> {
        while !self.rest.is_empty() {
            let end: usize =
                self.rest.iter().position(|&byte| byte == b'\n' || byte == b'\r').unwrap_or(self.rest.len());
            let (line, rest): (&[u8], &[u8]) = self.rest.split_at(end);
            self.rest = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
            self.line += 1;
            if !line.trim_ascii().is_empty() {
                return Some(String::from_utf8_lossy(line.trim_ascii()));
            }
        }
        None
    }

    fn numbers(&self, text: &str, counts: std::ops::RangeInclusive<usize>, what: &str) -> Parsed<Vec<u32>> {
        match text.split_whitespace().map(str::parse).collect::<Result<Vec<u32>, _>>() {
            Ok(numbers) if counts.contains(&numbers.len()) => Ok(numbers),
            _ => error(self.line, format!("expected {what}, found {}", quote(text))),
        }
    }

    fn row(&mut self, counts: std::ops::RangeInclusive<usize>, what: &str) -> Parsed<Vec<u32>> {
        match self.text() {
            Some(text) => self.numbers(&text, counts, what),
            None => error(self.line + 1, format!("the file ends where {what} should be")),
        }
    }

    fn literal(&self, literal: u32) -> Parsed<Use> {
        if literal / 2 > self.largest {
            return error(
                self.line,
                format!("literal {literal} exceeds the header's largest variable, {}", self.largest),
            );
        }
        Ok(Use { literal, line: self.line })
    }

    fn literals(&mut self, count: u32, what: &str) -> Parsed<Vec<Use>> {
        (0..count).map(|_| self.row(1..=1, what).and_then(|row| self.literal(row[0]))).collect()
    }

    fn file(mut self) -> Parsed<File> {
        let header: Cow<str> = self.text().expect("the caller saw the magic word");
        self.binary = header[..3].eq_ignore_ascii_case("aig");
        let mut counts: Vec<u32> = self.numbers(&header[3..], 5..=9, "the counts M I L O A [B C J F]")?;
        counts.resize(9, 0);
        let [largest, inputs, latches, outputs, gates, bads, constraints, justice, fairness] = counts[..]
        else {
            unreachable!()
        };
        let defined: u64 = u64::from(inputs) + u64::from(latches) + u64::from(gates);
        if largest >= 1 << 31 || inputs > MOST_INPUTS {
            return error(
                self.line,
                format!("at most 2^31 - 1 variables and {MOST_INPUTS} inputs are supported"),
            );
        }
        if defined > largest.into() || self.binary && defined != u64::from(largest) {
            return error(self.line, format!("the header's M is {largest}, but I + L + A is {defined}"));
        }
        self.largest = largest;
        let mut file: File = File {
            inputs: match self.binary {
                true => (1..=inputs).map(|var| Use { literal: 2 * var, line: self.line }).collect(),
                false => self.literals(inputs, "an input literal")?,
            },
            latches: (1..=latches).map(|i| self.latch(2 * (inputs + i))).collect::<Parsed<_>>()?,
            outputs: self.literals(outputs, "an output literal")?,
            bads: self.literals(bads, "a bad literal")?,
            constraints: self.literals(constraints, "a constraint literal")?,
            ..File::default()
        };
        let sizes: Vec<Vec<u32>> =
            (0..justice).map(|_| self.row(1..=1, "the size of a justice property")).collect::<Parsed<_>>()?;
        file.justice =
            sizes.iter().map(|size| self.literals(size[0], "a justice literal")).collect::<Parsed<_>>()?;
        file.fairness = self.literals(fairness, "a fairness literal")?;
        file.gates = (1..=gates).map(|i| self.gate(2 * (inputs + latches + i))).collect::<Parsed<_>>()?;
        file.symbols = self.symbols()?;
        file.mapping = self.mapping();
        Ok(file)
    }

    fn latch(&mut self, implicit: u32) -> Parsed<Latch> {
        let mut row: Vec<u32> = self.row(if self.binary { 1..=2 } else { 2..=3 }, "a latch")?;
        if self.binary {
            row.insert(0, implicit);
        }
        row.resize(3, 0);
        Ok(Latch { own: self.literal(row[0])?, next: self.literal(row[1])?, reset: self.literal(row[2])? })
    }

    fn gate(&mut self, implicit: u32) -> Parsed<[Use; 3]> {
        let row: [u32; 3] = if self.binary {
            let left: u32 = self.below(implicit)?;
            [implicit, left, self.below(left)?]
        } else {
            self.row(3..=3, "an AND gate")?.try_into().expect("three numbers")
        };
        Ok([self.literal(row[0])?, self.literal(row[1])?, self.literal(row[2])?])
    }

    /// Reads a difference in the binary gate section, and subtracts it from `base`.
    fn below(&mut self, base: u32) -> Parsed<u32> {
        let Some(last) = self.rest.iter().take(5).position(|byte| byte & 0x80 == 0) else {
            return error(self.line + 1, "the binary gate section is cut short or damaged");
        };
        let delta: u64 =
            self.rest[..=last].iter().rev().fold(0, |delta, byte| delta << 7 | u64::from(byte & 0x7f));
        self.rest = &self.rest[last + 1..];
        match u64::from(base).checked_sub(delta) {
            Some(literal) => Ok(literal as u32),
            None => error(self.line + 1, "the binary gate section is damaged: an operand is out of range"),
        }
    }

    /// Looks through the comments. A damaged mapping is none, as for Certifaiger.
    fn mapping(&mut self) -> Option<Vec<(u64, u64)>> {
        let count: usize = std::iter::from_fn(|| self.text())
            .find_map(|line| line.strip_prefix("MAPPING ")?.trim().parse().ok())?;
        (0..count).map(|_| self.row(2..=2, "").ok().map(|row| (row[0].into(), row[1].into()))).collect()
    }

    fn symbols(&mut self) -> Parsed<FxHashMap<(char, usize), String>> {
        let mut symbols: FxHashMap<(char, usize), String> = FxHashMap::default();
        while let Some(text) = self.text().filter(|text| !text.eq_ignore_ascii_case("c")) {
            let (key, name): (&str, &str) = text.split_once(char::is_whitespace).unwrap_or((&text, ""));
            let kind: char = key.chars().next().unwrap_or(' ').to_ascii_lowercase();
            match key.get(1..).and_then(|position| position.parse().ok()) {
                Some(position) if "ilobcjf".contains(kind) => {
                    drop(symbols.insert((kind, position), name.trim().to_owned()))
                }
                // Some writers start the comment on the line of its `c`.
                _ if kind == 'c' => break,
                _ => return error(self.line, format!("expected a symbol or `c`, found {}", quote(&text))),
            }
        }
        Ok(symbols)
    }
}

#[derive(Clone, Copy)]
enum Definition {
    Gate(usize),
    /// A gate whose operands are being built; meeting it again means a cycle.
    Open(usize),
    Built(Term),
}

struct Builder<'a> {
    file: &'a File,
    system: System,
    definitions: FxHashMap<u32, Definition>,
}

impl Builder<'_> {
    fn define(&mut self, own: Use, definition: Definition) -> Parsed<()> {
        if own.literal % 2 == 1 || self.definitions.insert(own.literal / 2, definition).is_some() {
            return error(
                own.line,
                format!("literal {} is negated, constant or already defined", own.literal),
            );
        }
        Ok(())
    }

    fn built(&mut self, literal: u32) -> Option<Term> {
        match self.definitions.get(&(literal / 2))? {
            Definition::Built(_) if literal < 2 => Some(Term::of(literal == 1)),
            Definition::Built(term) => Some(self.system.terms.literal(*term, literal.is_multiple_of(2))),
            _ => None,
        }
    }

    fn term(&mut self, root: Use) -> Parsed<Term> {
        let mut stack: Vec<(Use, bool)> = vec![(root, false)];
        while let Some((at, leaving)) = stack.pop() {
            let var: u32 = at.literal / 2;
            match self.definitions.get(&var).copied() {
                None => return error(at.line, format!("literal {} is not defined", at.literal)),
                Some(Definition::Built(_)) => {}
                Some(Definition::Open(gate)) if leaving => {
                    let [a, b] =
                        [1, 2].map(|i| self.built(self.file.gates[gate][i].literal).expect("built first"));
                    self.definitions.insert(var, Definition::Built(self.system.terms.and(a, b)));
                }
                Some(Definition::Open(_)) => {
                    return error(at.line, format!("literal {} depends on itself", at.literal));
                }
                Some(Definition::Gate(gate)) => {
                    self.definitions.insert(var, Definition::Open(gate));
                    stack.extend([
                        (at, true),
                        (self.file.gates[gate][1], false),
                        (self.file.gates[gate][2], false),
                    ]);
                }
            }
        }
        Ok(self.built(root.literal).expect("just built"))
    }

    fn terms(&mut self, uses: impl IntoIterator<Item = Use>) -> Parsed<Vec<Term>> {
        uses.into_iter().map(|literal| self.term(literal)).collect()
    }
}

fn build(file: &File, join_words: bool) -> Parsed<Model> {
    let name =
        |kind: char, position: usize| -> Option<String> { file.symbols.get(&(kind, position)).cloned() };
    let label =
        |kind: char, position: usize| name(kind, position).unwrap_or_else(|| format!("{kind}{position}"));
    let definitions: FxHashMap<u32, Definition> = FxHashMap::from_iter([(0, Definition::Built(Term::FALSE))]);
    let mut builder: Builder = Builder { file, system: System::default(), definitions };
    for (position, &input) in file.inputs.iter().enumerate() {
        let var: Term = builder.system.add_input(Sort::bits(1), &label('i', position));
        builder.define(input, Definition::Built(var))?;
    }
    // A word has one init, so only latches that all have a constant reset, or all none, can form one.
    let has_reset = |latch: &Latch| latch.reset.literal != latch.own.literal;
    let kind = |latch: &Latch| {
        (join_words && (latch.reset.literal < 2 || !has_reset(latch))).then_some(has_reset(latch))
    };
    let words: Vec<(String, Vec<usize>)> =
        group(file.latches.iter().enumerate().map(|(i, l)| (label('l', i), kind(l))).collect());
    let mut latches: Vec<BitRef> = vec![BitRef { var: Term::FALSE, bit: 0 }; file.latches.len()];
    for (name, members) in &words {
        let var: Term = builder.system.terms.var(Sort::bits(members.len() as u32), name);
        for (bit, &member) in (0..).zip(members) {
            latches[member] = BitRef { var, bit };
            let term: Term = builder.system.terms.bit(var, bit);
            builder.define(file.latches[member].own, Definition::Built(term))?;
        }
    }
    for (position, gate) in file.gates.iter().enumerate() {
        builder.define(gate[0], Definition::Gate(position))?;
    }
    builder.terms(file.gates.iter().map(|gate| gate[0]))?;
    for (_, members) in &words {
        let mut word = |part: fn(&Latch) -> Use| -> Parsed<Term> {
            let bits: Vec<Term> = builder.terms(members.iter().map(|&member| part(&file.latches[member])))?;
            Ok(Terms::join(&mut builder.system.terms, &bits))
        };
        let init: Option<Term> =
            has_reset(&file.latches[members[0]]).then(|| word(|latch| latch.reset)).transpose()?;
        let next: Option<Term> = Some(word(|latch| latch.next)?);
        builder.system.states.push(State { var: latches[members[0]].var, init, next });
    }
    if let Err(var) = init_order(&builder.system.terms, &builder.system.states) {
        let position: usize =
            latches.iter().position(|latch| latch.var == var).expect("every state is a latch");
        return error(file.latches[position].own.line, "this latch's reset depends on itself");
    }
    let outputs: Vec<Term> = builder.terms(file.outputs.iter().copied())?;
    let (kind, bads): (char, Vec<Term>) = match file.bads.is_empty() && file.justice.is_empty() {
        true => ('o', outputs.clone()),
        false => ('b', builder.terms(file.bads.iter().copied())?),
    };
    builder.system.wires =
        outputs.into_iter().enumerate().filter_map(|(i, output)| Some((name('o', i)?, output))).collect();
    builder.system.properties = bads
        .into_iter()
        .enumerate()
        .map(|(i, bad)| Property { name: name(kind, i), ..Property::new(bad) })
        .collect();
    builder.system.constraints = builder.terms(file.constraints.iter().copied())?;
    builder.system.fairness = builder.terms(file.fairness.iter().copied())?;
    for (position, literals) in file.justice.iter().enumerate() {
        let conditions: Vec<Term> = builder.terms(literals.iter().copied())?;
        builder.system.justice.push(Justice { name: name('j', position), conditions });
    }
    let vars = builder.system.inputs.iter().copied().chain(latches.iter().map(|latch| latch.var));
    let literals = file
        .inputs
        .iter()
        .chain(file.latches.iter().map(|latch| &latch.own))
        .map(|own| u64::from(own.literal));
    let numbers: TermMap<u64> = vars.zip(literals).filter(|_| !join_words).collect();
    Ok(Model {
        system: builder.system.into(),
        origin: Origin::Aiger { latches, mapping: file.mapping.clone() },
        numbers,
    })
}
