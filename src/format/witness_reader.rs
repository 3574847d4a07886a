//! Reads BTOR2 and AIGER witnesses, ours or another tool's.

use std::sync::Arc;

use super::{BitRef, Model, Origin, ParseError, lines, quote};
use crate::system::{Goal, Simulator, State, System, Trace};
use crate::term::{Array, Bv, Sort, Term, TermMap, Value};

type Parsed<T> = Result<T, String>;

/// A value that a witness gives although the model determines it.
struct Stated {
    frame: u64,
    var: Term,
    index: Option<Bv>,
    low: u32,
    value: Bv,
}

pub struct Witness {
    pub goals: Vec<Goal>,
    pub trace: Trace,
    stated: Vec<Stated>,
}

impl Witness {
    /// The first value that the witness gives and the model contradicts.
    pub fn contradiction(&self, system: &System) -> Option<String> {
        let simulator: Simulator =
            Simulator::new(&system.terms, &system.states, self.stated.iter().map(|stated| stated.var));
        let mut pending = self.stated.iter().peekable();
        simulator.play(&system.terms, &system.states, &self.trace, |frame, tape| {
            while let Some(Stated { var, index, low, value, .. }) =
                pending.next_if(|stated| stated.frame == frame)
            {
                let actual: Bv = index
                    .as_ref()
                    .map_or_else(|| tape.bv(*var), |index| tape.get(*var).array().read(index).clone());
                if actual.slice(*low, value.width()) != *value {
                    return Some(format!(
                        "in frame {frame}, the model gives `{}` another value",
                        system.terms.label(*var)
                    ));
                }
            }
            None
        })
    }
}

/// Whether `bytes` start as a witness does, and not as a circuit.
pub fn is_witness(bytes: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]).to_lowercase();
    let first: Option<&str> = lines(&start)
        .map(|line| line.trim_matches([' ', '\t', '\u{feff}']))
        .find(|line| !is_comment(line) && !line.is_empty());
    matches!(first, Some("sat" | "unsat" | "unknown" | "0" | "1" | "2"))
}

fn is_comment(line: &str) -> bool {
    line.starts_with([';', 'c', 'C'])
}

struct Reader<'a> {
    system: &'a System,
    lines: Box<dyn Iterator<Item = (usize, &'a str)> + 'a>,
    line: usize,
    /// The position of each free variable in a frame.
    positions: TermMap<usize>,
    initial: TermMap<Value>,
    frames: Vec<Vec<Value>>,
    stated: Vec<Stated>,
}

fn bits(text: &str, width: usize, unknown: &[u8]) -> Parsed<Vec<bool>> {
    match text.len() == width && text.bytes().all(|digit| b"01".contains(&digit) || unknown.contains(&digit))
    {
        true => Ok(text.bytes().map(|digit| digit == b'1').collect()),
        false => Err(format!("expected {width} binary digits, found {}", quote(text))),
    }
}

fn word(text: &str, width: u32) -> Parsed<Bv> {
    Ok(Bv::from_bits(bits(text, width as usize, b"")?.into_iter().rev()))
}

impl<'a> Reader<'a> {
    /// A blank line is skipped unless it `may_be_blank`.
    fn next(&mut self, may_be_blank: bool) -> Option<&'a str> {
        let mut lines = self.lines.by_ref().map(|(number, line)| (number, line.trim()));
        let (number, line): (usize, &str) =
            lines.find(|(_, line)| !is_comment(line) && (may_be_blank || !line.is_empty()))?;
        self.line = number;
        Some(line)
    }

    fn expect(&mut self, may_be_blank: bool) -> Parsed<&'a str> {
        self.next(may_be_blank).ok_or_else(|| "the witness ends without `.`".into())
    }

    fn witness(&mut self, header: &str, origin: &Origin, known: &[Goal]) -> Parsed<Witness> {
        let expected: &str = if matches!(origin, Origin::Aiger { .. }) { "1" } else { "sat" };
        if !header.eq_ignore_ascii_case(expected) {
            return Err(format!(
                "expected `{expected}`, which starts a counterexample, found {}",
                quote(header)
            ));
        }
        let names: String = self.expect(false)?.to_lowercase().replace('b', " b").replace('j', " j");
        let goal = |name: &str| {
            (known.iter().copied().find(|goal| goal.to_string() == name))
                .ok_or_else(|| format!("the model has no property {}", quote(name)))
        };
        let goals: Vec<Goal> = names.split_whitespace().map(goal).collect::<Parsed<_>>()?;
        match origin {
            Origin::Aiger { latches, .. } => self.aiger_frames(latches)?,
            _ => self.btor2_frames()?,
        }
        if self.frames.is_empty() {
            return Err("the witness has no frame".into());
        }
        let (initial, frames) = (std::mem::take(&mut self.initial), std::mem::take(&mut self.frames));
        Ok(Witness {
            goals,
            trace: Trace::stored(initial, self.system.free_variables(), frames),
            stated: std::mem::take(&mut self.stated),
        })
    }

    fn add_frame(&mut self) {
        let free: Vec<Term> = self.system.free_variables();
        self.frames.push(free.into_iter().map(|var| Value::zero(self.system.terms[var].sort)).collect());
    }

    /// An `x` is read as 0, or as the latch's reset.
    fn aiger_frames(&mut self, latches: &[BitRef]) -> Parsed<()> {
        let line: &str = self.expect(latches.is_empty())?;
        let mut words: TermMap<Vec<bool>> = self
            .system
            .states
            .iter()
            .map(|state| (state.var, vec![false; self.system.terms.width(state.var) as usize]))
            .collect();
        for ((latch, bit), digit) in latches.iter().zip(bits(line, latches.len(), b"xX")?).zip(line.chars()) {
            words.get_mut(&latch.var).expect("a state")[latch.bit as usize] = bit;
            let value: Bv = Bv::new(1, bit.into());
            self.stated.extend(digit.is_ascii_digit().then_some(Stated {
                frame: 0,
                var: latch.var,
                index: None,
                low: latch.bit,
                value,
            }));
        }
        self.initial =
            words.into_iter().map(|(var, bits)| (var, Bv::from_bits(bits.into_iter()).into())).collect();
        loop {
            let line: &str = self.expect(self.system.inputs.is_empty())?;
            if line == "." {
                return Ok(());
            }
            let values: Vec<bool> = bits(line, self.system.inputs.len(), b"xX")?;
            self.frames.push(values.into_iter().map(|bit| Bv::new(1, bit.into()).into()).collect());
        }
    }

    fn btor2_frames(&mut self) -> Parsed<()> {
        let mut in_states: bool = false;
        loop {
            let line: &str = self.expect(false)?;
            if line == "." {
                return Ok(());
            }
            let Some(number) = line.strip_prefix(['#', '@']) else {
                self.assignment(line, in_states)?;
                continue;
            };
            if !in_states || line.starts_with('#') {
                self.add_frame();
            }
            in_states = line.starts_with('#');
            if number.trim().parse() != Ok(self.frames.len() - 1) {
                return Err(format!("expected frame {}, found {}", self.frames.len() - 1, quote(line)));
            }
        }
    }

    fn assignment(&mut self, line: &str, is_state: bool) -> Parsed<()> {
        let mut words = line.split_whitespace();
        let position: Option<usize> =
            words.next().and_then(|word| word.parse().ok()).filter(|_| !self.frames.is_empty());
        let state: Option<State> = position.and_then(|position| match is_state {
            true => self.system.states.get(position).copied(),
            false => self.system.inputs.get(position).map(|&var| State { var, init: None, next: None }),
        });
        let State { var, init, next } =
            state.ok_or_else(|| format!("{} assigns nothing that the model has", quote(line)))?;
        let (sort, frame): (Sort, usize) = (self.system.terms[var].sort, self.frames.len() - 1);
        let index: Option<&str> =
            sort.is_array().then(|| words.next().unwrap_or_default().trim_matches(['[', ']']));
        let index: Option<Bv> =
            index.filter(|&index| index != "*").map(|index| word(index, sort.index)).transpose()?;
        let value: Bv = word(words.next().unwrap_or_default(), sort.width)?;
        let target: &mut Value = match (if frame == 0 { init } else { next }, self.positions.get(&var)) {
            (Some(_), _) => {
                let is_cell: bool = index.is_some() == sort.is_array();
                self.stated.extend(is_cell.then_some(Stated {
                    frame: frame as u64,
                    var,
                    index,
                    low: 0,
                    value,
                }));
                return Ok(());
            }
            (None, Some(&position)) => &mut self.frames[frame][position],
            (None, None) => self.initial.entry(var).or_insert_with(|| Value::zero(sort)),
        };
        match (target, index) {
            (Value::Array(array), Some(index)) => Arc::make_mut(array).write(index, value),
            (Value::Array(array), None) => *array = Arc::new(Array::filled(value)),
            (target, _) => *target = value.into(),
        }
        Ok(())
    }
}

/// Reads every witness in a file. They may name the `known` properties.
pub fn parse_witnesses(bytes: &[u8], model: &Model, known: &[Goal]) -> Result<Vec<Witness>, ParseError> {
    let text = String::from_utf8_lossy(super::without_mark(bytes)?);
    let mut reader: Reader = Reader {
        system: &model.system,
        lines: Box::new((1..).zip(lines(&text))),
        line: 1,
        positions: model.system.free_variables().into_iter().zip(0..).collect(),
        initial: TermMap::default(),
        frames: Vec::new(),
        stated: Vec::new(),
    };
    let mut witnesses: Vec<Witness> = Vec::new();
    while let Some(header) = reader.next(false) {
        witnesses.push(
            reader
                .witness(header, &model.origin, known)
                .map_err(|message| ParseError { line: reader.line, message })?,
        );
    }
    Ok(witnesses)
}
