//! Which engines run, on which form of the problem, and with what share of the cores.

use std::sync::Arc;

use super::{Engine, Finding, Options, Run, Solver};
use crate::circuit::Netlist;
use crate::control::{Control, Outcome};
use crate::engine::car::Direction;
use crate::engine::invariants::{Search, WordProblem};
use crate::engine::pdr::{Clauses, Config, Ctg, Mode, Pdr, SatEncoding};
use crate::engine::{BitProblem, Evidence, bmc, car, kind, sim};
use crate::preprocess;
use crate::solver::Encoding;
use crate::system::{Problem, Usage};
use crate::term::Term;

/// The work that PDR gets before preprocessing, per gate and at least: easy models end here.
const QUICK_TICKS_PER_GATE: u64 = 100;
const QUICK_TICKS: u64 = 300_000;
/// Z3 is too slow per query for models with more terms than this.
const LARGEST_FOR_Z3: usize = 3000;

/// A bit-level engine of the default portfolio.
#[derive(Clone, Copy)]
enum Member {
    Pdr(Clauses, Ctg),
    Bmc { stride: usize },
    Kind,
    Car(Direction),
}

/// Name, engine, share on hardware, share on programs, and the fewest cores at which it takes part.
const PORTFOLIO: [(&str, Member, f64, f64, usize); 11] = [
    ("bmc", Member::Bmc { stride: 1 }, 2.5, 1.5, 1),
    ("kind", Member::Kind, 1.5, 1.0, 1),
    ("pdr-signals", Member::Pdr(Clauses::WithSignals, Ctg::Dynamic), 2.0, 1.0, 1),
    ("car-backward", Member::Car(Direction::Backward), 1.0, 0.3, 1),
    ("bmc-stride-10", Member::Bmc { stride: 10 }, 1.5, 1.0, 3),
    ("pdr-dynamic", Member::Pdr(Clauses::Simplified, Ctg::Dynamic), 2.0, 1.0, 4),
    ("pdr-plain", Member::Pdr(Clauses::Simplified, Ctg::Off), 2.0, 1.0, 6),
    ("car-forward", Member::Car(Direction::Forward), 1.0, 0.5, 6),
    ("pdr-signals-ctg", Member::Pdr(Clauses::WithSignals, Ctg::Fixed), 2.0, 1.0, 8),
    ("bmc-stride-64", Member::Bmc { stride: 64 }, 1.0, 1.0, 10),
    ("pdr-signals-plain", Member::Pdr(Clauses::WithSignals, Ctg::Off), 2.0, 1.0, 12),
];

/// The prepared problem, and what the plan needs to know about it.
#[derive(Clone)]
struct Subject {
    problem: Arc<Problem>,
    usage: Arc<Usage>,
}

impl Subject {
    fn new(problem: Problem) -> Subject {
        Subject { usage: Arc::new(Usage::of(&problem)), problem: Arc::new(problem) }
    }

    /// Whether it is small and computes with wide numbers, so that reasoning on integers may pay.
    fn is_arithmetic(&self) -> bool {
        let is_wide_number = |var: Term| self.problem.terms.width(var) >= 8 && self.usage.is_arithmetic(var);
        let counts: bool = self.problem.registers.iter().any(|register| is_wide_number(register.var));
        counts && self.usage.size <= LARGEST_FOR_Z3 && self.problem.registers.len() <= 40
    }

    /// The encodings for Z3, in the order in which each query tries them.
    fn encodings(&self, options: &Options) -> &'static [Encoding] {
        let mostly_numbers: bool = 8 * self.usage.bitwise_operations <= self.usage.word_operations;
        match options.encoding {
            Some(Encoding::Integer) => &[Encoding::Integer],
            None if options.mode != Mode::Cube && mostly_numbers => &[Encoding::Integer, Encoding::BitVector],
            None if options.mode != Mode::Cube => &[Encoding::BitVector, Encoding::Integer],
            _ => &[Encoding::BitVector],
        }
    }

    fn found(&self, evidence: Evidence) -> Outcome<Finding> {
        Ok(Some((self.problem.clone(), evidence)))
    }

    fn blast(&self, run: &Run, control: &Control) -> Outcome<Arc<BitProblem>> {
        let whole_words: bool = run.options.mode == Mode::Polytope || run.options.simulation.is_some();
        Ok(BitProblem::new(&self.problem, &self.usage, Netlist::new(&self.problem, whole_words, control)?))
    }
}

fn reduce(run: &Run, bits: Arc<BitProblem>, control: &Control) -> Outcome<Arc<BitProblem>> {
    if !run.options.preprocess {
        return Ok(bits);
    }
    let t = std::time::Instant::now();
    let reduced: Arc<BitProblem> = BitProblem::new(&bits.problem, &bits.usage, preprocess::reduce(&bits.netlist, control)?);
    if crate::knob("V", 0.0) > 0.0 { eprintln!("reduce {} {} -> {} {} {:?}", bits.netlist.latches.len(), bits.netlist.circuit.size(), reduced.netlist.latches.len(), reduced.netlist.circuit.size(), t.elapsed()); }
    reduced.exchange.report_bug_free(bits.exchange.bug_free_frames());
    Ok(reduced)
}

fn pdr_config(options: &Options, cube_prior: f64) -> Config {
    let &Options { mode, simulation, cube_probability, depth, seed, .. } = options;
    Config { mode, simulation, cube_probability, cube_prior, ctg: [Ctg::Off, Ctg::Fixed, Ctg::Dynamic][crate::knob("CTG", 1.0) as usize], depth, seed }
}

pub(super) fn start(run: &Run) {
    run.spawn("prepare", 10.0, |run, _| {
        let bads: Vec<Term> = run.properties.iter().map(|&property| run.system.properties[property].bad).collect();
        let subject: Subject = Subject::new(Problem::new(&run.system, &bads).prepare(run.options.preprocess)?);
        let (options, arithmetic): (&Options, bool) = (&run.options, subject.is_arithmetic());
        match options.engine {
            Engine::Auto => {
                pdr_on_sat(run, &subject, if arithmetic { 2.5 } else { 5.0 });
                if arithmetic || !subject.problem.hints.is_empty() {
                    pdr_on_automaton(run, &subject);
                }
                simulate(run, &subject, if arithmetic { 0.7 } else { 0.1 });
            }
            Engine::Pdr => match options.solver {
                Some(Solver::Z3) => pdr_on_z3(run, "pdr-z3", WordProblem::new(&subject.problem, &subject.usage, subject.encodings(options), false)),
                None if arithmetic && options.mode != Mode::Cube => {
                    pdr_on_sat(run, &subject, 4.0);
                    pdr_on_automaton(run, &subject);
                }
                _ => pdr_on_sat(run, &subject, 1.0),
            },
            Engine::Cfa => pdr_on_automaton(run, &subject),
            Engine::Sim => simulate(run, &subject, 1.0),
            Engine::Bmc => alone(run, "bmc", subject, Member::Bmc { stride: 1 }),
            Engine::Kind => alone(run, "kind", subject, Member::Kind),
            Engine::Car => {
                let name: &str = if options.direction == Direction::Forward { "car-forward" } else { "car-backward" };
                alone(run, name, subject, Member::Car(options.direction));
            }
        }
        Ok(None)
    });
}

fn simulate(run: &Run, subject: &Subject, share: f64) {
    let subject: Subject = subject.clone();
    run.spawn("sim", share, move |run, control| subject.found(sim::run(&subject.problem, run.options.seed, run.options.depth, control)?));
}

fn alone(run: &Run, name: &str, subject: Subject, member: Member) {
    run.spawn(name, 1.0, move |run, control| {
        let bits: Arc<BitProblem> = reduce(run, subject.blast(run, control)?, control)?;
        subject.found(run_member(run, member, &bits, None, run.options.seed, control)?)
    });
}

fn run_member(run: &Run, member: Member, bits: &Arc<BitProblem>, shared: Option<Arc<SatEncoding>>, seed: u64, control: &Control) -> Outcome<Evidence> {
    let depth: Option<usize> = run.options.depth;
    let encoding = |clauses: Clauses| shared.filter(|_| clauses == Clauses::Simplified).map_or_else(|| SatEncoding::new(bits, clauses, control), Ok);
    match member {
        Member::Pdr(clauses, ctg) => Pdr::on_sat(&encoding(clauses)?, &Config { mode: Mode::Cube, ctg, depth, seed, ..Config::default() }, control).run(),
        Member::Bmc { stride } => bmc::run(bits, bmc::Config { depth, stride: crate::knob("STRIDE", stride as f64) as usize, prove: run.options.engine == Engine::Bmc && crate::knob("PROVE", 1.0) > 0.0 }, control),
        Member::Kind => kind::run(bits, depth, control),
        Member::Car(direction) => car::run(&encoding(Clauses::Simplified)?, direction, depth, seed, control),
    }
}

/// PDR on the SAT path. In the default portfolio it also starts the other bit-level engines, once it has
/// preprocessed the netlist for them; until then, BMC looks for shallow bugs in the raw one.
fn pdr_on_sat(run: &Run, subject: &Subject, share: f64) {
    let subject: Subject = subject.clone();
    run.spawn("pdr", share, move |run, control| {
        let (config, portfolio): (Config, bool) = (pdr_config(&run.options, crate::knob("PRIOR", 0.98)), run.options.engine == Engine::Auto);
        let raw: Arc<BitProblem> = subject.blast(run, control)?;
        let budget: u64 = QUICK_TICKS + QUICK_TICKS_PER_GATE * raw.netlist.circuit.size() as u64;
        if let Some(evidence) = Pdr::on_sat(&SatEncoding::new(&raw, Clauses::Plain, control)?, &config, control).run_until(budget)? {
            return subject.found(evidence);
        }
        if portfolio {
            let (raw, subject): (Arc<BitProblem>, Subject) = (raw.clone(), subject.clone());
            run.spawn("bmc-raw", 1.0, move |run, control| subject.found(run_member(run, Member::Bmc { stride: 1 }, &raw, None, 0, control)?));
        }
        let bits: Arc<BitProblem> = reduce(run, raw, control)?;
        let t = std::time::Instant::now();
        let encoding: Arc<SatEncoding> = SatEncoding::new(&bits, if crate::knob("INN", 0.0) > 0.0 { Clauses::WithSignals } else { Clauses::Simplified }, control)?;
        if crate::knob("V", 0.0) > 0.0 { eprintln!("cnf {:?}", t.elapsed()); }
        if portfolio {
            run.scheduler.cancel("bmc-raw");
            for (seed, (name, member, hardware, program, _)) in (1..).zip(PORTFOLIO).filter(|(_, row)| row.4 <= run.options.jobs.get()) {
                let (subject, encoding): (Subject, Arc<SatEncoding>) = (subject.clone(), encoding.clone());
                run.spawn(name, if subject.is_arithmetic() { program } else { hardware }, move |run, control| {
                    subject.found(run_member(run, member, &encoding.bits.clone(), Some(encoding), run.options.seed.wrapping_add(seed), control)?)
                });
            }
        }
        subject.found(Pdr::on_sat(&encoding, &config, control).run()?)
    });
}

fn pdr_on_z3(run: &Run, name: &str, words: WordProblem) {
    run.spawn(name, 4.0, move |run, control| {
        let config: Config = pdr_config(&run.options, if words.encodings[0] == Encoding::Integer { 0.01 } else { 0.5 });
        Ok(Some((words.problem.clone(), Pdr::on_smt(&words, &config, control).run()?)))
    });
}

/// Looks for invariants, and starts PDR on the automaton with those of the first round.
fn pdr_on_automaton(run: &Run, subject: &Subject) {
    let subject: Subject = subject.clone();
    run.spawn("invariants", 4.0, move |run, control| {
        let words: WordProblem = WordProblem::new(&subject.problem, &subject.usage, subject.encodings(&run.options), true);
        if run.options.mode == Mode::Cube || !run.options.preprocess || crate::knob("INV", 1.0) == 0.0 {
            pdr_on_z3(run, "cfa", words);
            return Ok(None);
        }
        let mut search: Search = Search::new(words, run.options.seed, control)?;
        let mut first: bool = true;
        while search.has_rounds_left() {
            if let Some(evidence) = search.round()? {
                return subject.found(evidence);
            }
            if crate::knob("V", 0.0) > 0.0 { for (l, k) in search.words.known.iter().enumerate() { eprintln!("@{} {}", search.words.automaton.locations[l].code.unsigned(), k.iter().map(|k| k.text.clone()).collect::<Vec<_>>().join("; ")); } eprintln!("-- {}", control.counters().queries.get()); }
            if std::mem::take(&mut first) {
                pdr_on_z3(run, "cfa", search.words.clone());
            }
        }
        Ok(None)
    });
}
