//! The BTOR2 reader: lines, sorts, ids and declarations.

use std::borrow::Cow;
use std::str::SplitAsciiWhitespace;

use num_bigint::{BigInt, BigUint};
use rustc_hash::FxHashMap;

use super::{Model, Origin, ParseError, WIDEST, btor2_operators, lines, quote};
use crate::system::{Justice, Property, State, System, init_order};
use crate::term::{Bv, Sort, Term};

pub(super) type Parsed<T> = Result<T, String>;

#[derive(Clone, Copy)]
enum Entry {
    Sort(Sort),
    Term(Term),
    /// A line such as `next` or `bad`, which nothing may refer to.
    Statement,
}

/// Ids nearly always count the lines, and are then found without hashing.
#[derive(Default)]
struct Entries {
    counted: Vec<Option<Entry>>,
    scattered: FxHashMap<u64, Entry>,
}

impl Entries {
    fn get(&self, id: u64) -> Option<Entry> {
        self.counted.get(id as usize).copied().flatten().or_else(|| self.scattered.get(&id).copied())
    }

    fn insert(&mut self, id: u64, entry: Entry, line: usize) {
        if id > 4 * line as u64 {
            self.scattered.insert(id, entry);
        } else {
            self.counted.resize(self.counted.len().max(id as usize + 1), None);
            self.counted[id as usize] = Some(entry);
        }
    }
}

pub(super) struct Reader<'a> {
    pub system: System,
    entries: Entries,
    /// The states whose inits are not constant, with the lines of those.
    computed: Vec<(State, usize)>,
    numbers: Vec<(Term, u64)>,
    words: SplitAsciiWhitespace<'a>,
}

pub(super) fn parse(text: &str) -> Result<Model, ParseError> {
    let mut reader: Reader = Reader {
        system: System::default(),
        entries: Entries::default(),
        computed: Vec::new(),
        numbers: Vec::new(),
        words: "".split_ascii_whitespace(),
    };
    for (line, content) in (1..).zip(lines(text)) {
        reader.words = content.split_ascii_whitespace();
        reader.line(line).map_err(|message| ParseError { line, message })?;
    }
    let (states, lines): (Vec<State>, Vec<usize>) = reader.computed.into_iter().unzip();
    if let Err(var) = init_order(&reader.system.terms, &states) {
        return Err(ParseError {
            line: lines[states.iter().position(|state| state.var == var).expect("it is one of them")],
            message: "this init depends on itself".into(),
        });
    }
    Ok(Model {
        system: reader.system.into(),
        origin: Origin::Btor2,
        numbers: reader.numbers.into_iter().collect(),
    })
}

pub(super) fn describe(sort: Sort) -> String {
    match sort.index {
        0 => format!("bitvec {}", sort.width),
        index => format!("array of bitvec {} by bitvec {index}", sort.width),
    }
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: usize) -> Parsed<()> {
        let Some(first) = self.optional_word() else { return Ok(()) };
        let id: u64 = first
            .parse()
            .ok()
            .filter(|&id| id > 0)
            .ok_or_else(|| format!("expected a line id, found {}", quote(first)))?;
        if self.entries.get(id).is_some() {
            return Err(format!("id {id} is already defined"));
        }
        let keyword: Cow<str> = self.keyword("an operator")?;
        let entry: Entry = match &*keyword {
            "sort" => Entry::Sort(self.declare_sort()?),
            "input" | "state" => {
                let var: Term = self.declare_variable(keyword == "state")?;
                self.numbers.push((var, id));
                Entry::Term(var)
            }
            "const" | "constd" | "consth" | "zero" | "one" | "ones" => Entry::Term(self.constant(&keyword)?),
            "init" | "next" => self.bind(&keyword, line).map(|()| Entry::Statement)?,
            "bad" | "constraint" | "fair" | "justice" | "output" => {
                self.statement(&keyword).map(|()| Entry::Statement)?
            }
            _ => Entry::Term(btor2_operators::apply(self, &keyword)?),
        };
        if let (Some(name), Entry::Term(term)) = (self.optional_word(), entry) {
            self.name_signal(term, name);
        }
        if let Some(extra) = self.optional_word() {
            return Err(format!("unexpected {} after the symbol", quote(extra)));
        }
        self.entries.insert(id, entry, line);
        Ok(())
    }

    /// Yosys leaves many states unnamed and names a wire that equals them.
    fn name_signal(&mut self, term: Term, name: &str) {
        if self.system.terms.is_var(term) && self.system.terms.name(term).is_none() {
            self.system.terms.set_name(term, name);
        } else {
            self.system.wires.push((name.to_owned(), term));
        }
    }

    fn optional_word(&mut self) -> Option<&'a str> {
        let word: Option<&str> = self.words.next().filter(|word| !word.starts_with(';'));
        if word.is_none() {
            self.words = "".split_ascii_whitespace();
        }
        word
    }

    /// The next word of a line's fixed part, where a comment may follow without a blank.
    fn word(&mut self, what: &str) -> Parsed<&'a str> {
        let word: &str =
            self.optional_word().ok_or_else(|| format!("the line ends where {what} should be"))?;
        Ok(word.bytes().position(|byte| byte == b';').map_or(word, |end| {
            self.words = "".split_ascii_whitespace();
            &word[..end]
        }))
    }

    fn keyword(&mut self, what: &str) -> Parsed<Cow<'a, str>> {
        let word: &str = self.word(what)?;
        Ok(if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
            word.to_ascii_lowercase().into()
        } else {
            word.into()
        })
    }

    pub fn number<N: std::str::FromStr>(&mut self, what: &str) -> Parsed<N> {
        let word: &str = self.word(what)?;
        word.parse().map_err(|_| format!("expected {what}, found {}", quote(word)))
    }

    pub fn sort(&mut self) -> Parsed<Sort> {
        let id: u64 = self.number("a sort id")?;
        match self.entries.get(id) {
            Some(Entry::Sort(sort)) => Ok(sort),
            Some(_) => Err(format!("id {id} is not a sort")),
            None => Err(format!("sort {id} is not defined")),
        }
    }

    fn bit_sort(&mut self) -> Parsed<u32> {
        let sort: Sort = self.sort()?;
        if sort.is_array() {
            Err("expected a bit-vector sort, found an array sort".into())
        } else {
            Ok(sort.width)
        }
    }

    pub fn operand(&mut self) -> Parsed<Term> {
        let id: i64 = self.number("an operand id")?;
        match self.entries.get(id.unsigned_abs()) {
            Some(Entry::Term(term)) if id > 0 => Ok(term),
            Some(Entry::Term(term)) if self.system.terms[term].sort.is_array() => {
                Err("an array cannot be negated".into())
            }
            Some(Entry::Term(term)) => Ok(self.system.terms.not(term)),
            Some(_) => Err(format!("id {} has no value", id.unsigned_abs())),
            None => Err(format!("id {} is not defined", id.unsigned_abs())),
        }
    }

    pub fn operand_of(&mut self, expected: Sort) -> Parsed<Term> {
        let term: Term = self.operand()?;
        self.expect(term, expected, "an operand")
    }

    pub fn expect(&self, term: Term, expected: Sort, what: &str) -> Parsed<Term> {
        let found: Sort = self.system.terms[term].sort;
        if found == expected {
            Ok(term)
        } else {
            Err(format!("{what} is {}, but must be {}", describe(found), describe(expected)))
        }
    }

    fn declare_sort(&mut self) -> Parsed<Sort> {
        match &*self.keyword("`bitvec` or `array`")? {
            "bitvec" => match self.number::<u64>("a width")? {
                width if (1..=WIDEST.into()).contains(&width) => Ok(Sort::bits(width as u32)),
                width => Err(format!("width {width} is outside the supported range of 1 to {WIDEST}")),
            },
            "array" => Ok(Sort { index: self.bit_sort()?, width: self.bit_sort()? }),
            other => Err(format!("expected `bitvec` or `array`, found {}", quote(other))),
        }
    }

    fn declare_variable(&mut self, is_state: bool) -> Parsed<Term> {
        let sort: Sort = self.sort()?;
        if !is_state {
            return Ok(self.system.add_input(sort, ""));
        }
        let var: Term = self.system.terms.var(sort, "");

        self.system.states.push(State { var, init: None, next: None });
        Ok(var)
    }

    fn constant(&mut self, keyword: &str) -> Parsed<Term> {
        let width: u32 = self.bit_sort()?;
        let radix: u32 = match keyword {
            "const" => 2,
            "constd" => 10,
            "consth" => 16,
            "ones" => return Ok(self.system.terms.constant(Bv::ones(width))),
            _ => return Ok(self.system.terms.number(width, u64::from(keyword == "one"))),
        };
        let word: &str = self.word("a value")?;
        let negative: bool = radix == 10 && word.starts_with('-');
        let digits: &str = &word[usize::from(negative)..];
        let misfit = || -> String { format!("{} does not fit {width} bits", quote(word)) };
        if digits.trim_start_matches('0').len() > width as usize {
            return Err(misfit());
        }
        let magnitude: BigUint = BigUint::parse_bytes(digits.as_bytes(), radix)
            .filter(|_| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .ok_or_else(|| format!("{} is not a number in base {radix}", quote(word)))?;
        if radix == 2 && digits.len() != width as usize {
            return Err(format!(
                "{} has {} digits, but the sort has {width} bits",
                quote(word),
                digits.len()
            ));
        }
        let integer: BigInt = if negative { -BigInt::from(magnitude) } else { magnitude.into() };
        let value: Bv = Bv::from_int(width, &integer);
        if value.read(negative) == integer { Ok(self.system.terms.constant(value)) } else { Err(misfit()) }
    }

    fn bind(&mut self, keyword: &str, line: usize) -> Parsed<()> {
        let sort: Sort = self.sort()?;
        let (var, mut value): (Term, Term) = (self.operand_of(sort)?, self.operand()?);
        if keyword == "init" && sort.is_array() && self.system.terms[value].sort == Sort::bits(sort.width) {
            value = self.system.terms.fill(sort, value);
        }
        self.expect(value, sort, "the value")?;
        // States are in the order of their handles, and the one meant is usually the last.
        let states: &mut [State] = &mut self.system.states;
        let last: Option<usize> = states.last().filter(|last| last.var == var).map(|_| states.len() - 1);
        let position: Option<usize> =
            last.or_else(|| states.binary_search_by_key(&var, |state| state.var).ok());
        let state: &mut State = &mut states[position.ok_or_else(|| format!("`{keyword}` needs a state"))?];
        if keyword == "init" && self.system.terms.value(value).is_none() {
            self.computed.push((State { var, init: Some(value), next: None }, line));
        }
        let slot: &mut Option<Term> = if keyword == "init" { &mut state.init } else { &mut state.next };
        if slot.replace(value).is_some() {
            Err(format!("the state already has a `{keyword}`"))
        } else {
            Ok(())
        }
    }

    /// The place that Yosys gives in the line's comment, such as `fifo.sv:12.3-12.30`.
    fn location(&self) -> Option<String> {
        let mut comment = self
            .words
            .clone()
            .skip_while(|word| !word.starts_with(';'))
            .map(|word| word.trim_start_matches(';'));
        let is_place = |word: &&str| {
            word.rsplit_once(':').is_some_and(|(_, line)| line.starts_with(|c: char| c.is_ascii_digit()))
        };
        comment.find(|word| !word.is_empty()).filter(is_place).map(str::to_owned)
    }

    fn statement(&mut self, keyword: &str) -> Parsed<()> {
        let count: u64 = if keyword == "justice" { self.number("the number of conditions")? } else { 1 };
        let operand = |_| if keyword == "output" { self.operand() } else { self.operand_of(Sort::bits(1)) };
        let conditions: Vec<Term> = (0..count).map(operand).collect::<Parsed<_>>()?;
        let name: Option<String> =
            self.words.clone().next().filter(|word| !word.starts_with(';')).map(str::to_owned);
        match keyword {
            "bad" => {
                self.system.properties.push(Property { name, location: self.location(), bad: conditions[0] })
            }
            "constraint" => self.system.constraints.extend(conditions),
            "fair" => self.system.fairness.extend(conditions),
            "justice" => self.system.justice.push(Justice { name, conditions }),
            _ => name.into_iter().for_each(|name| self.name_signal(conditions[0], &name)),
        }
        Ok(())
    }
}
