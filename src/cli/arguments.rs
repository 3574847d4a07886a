//! The arguments of `check`, and which of them go together.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use polycube::engine::car::Direction;
use polycube::engine::pdr::{Mode, Simulation};
use polycube::format::c::Specification;
use polycube::portfolio::{Proofs, Solver};
use polycube::solver::Encoding;
use polycube::{Engine, Options};

use super::Failure;
use super::input::{Input, Language, Selection};

const ENGINES: [(&str, Engine); 7] = [
    ("auto", Engine::Auto),
    ("pdr", Engine::Pdr),
    ("car", Engine::Car),
    ("bmc", Engine::Bmc),
    ("kind", Engine::Kind),
    ("cfa", Engine::Cfa),
    ("sim", Engine::Sim),
];
const MODES: [(&str, Mode); 3] =
    [("cube", Mode::Cube), ("polytope", Mode::Polytope), ("hybrid", Mode::Hybrid)];
const SIMULATIONS: [(&str, Simulation); 4] = [
    ("ternary", Simulation::Ternary),
    ("interval", Simulation::Interval),
    ("hybrid", Simulation::Hybrid),
    ("none", Simulation::None),
];

/// Parses one of a table's names, so that the library's types need not know about `clap`.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    table: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let value = |name: String| {
        table.iter().find(|row| row.0.eq_ignore_ascii_case(&name)).expect("the parser has checked it").1
    };
    PossibleValuesParser::new(table.iter().map(|row| row.0)).map(value)
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration: Option<Duration> =
        text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a positive number of seconds".into())
}

fn probability(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or_else(|| "expected a number from 0 to 1".into())
}

#[derive(clap::Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten, next_help_heading = "Properties")]
    pub selection: Selection,
    /// End the run at the first property that fails
    #[arg(long, help_heading = "Properties")]
    pub stop_at_first: bool,

    /// The algorithm [default: auto, or pdr if a PDR option is given]
    #[arg(long, value_parser = one_of(&ENGINES), help_heading = "Engines")]
    engine: Option<Engine>,
    /// PDR's units [default: hybrid]
    #[arg(long, value_parser = one_of(&MODES), help_heading = "Engines")]
    mode: Option<Mode>,
    /// Expand PDR's obligations by this simulation alone [default: cores and projection, then the mode's own]
    #[arg(long, value_parser = one_of(&SIMULATIONS), help_heading = "Engines")]
    simulation: Option<Simulation>,
    /// The chance that hybrid PDR makes a point a cube [default: adapts]
    #[arg(long, value_name = "C", value_parser = probability, help_heading = "Engines")]
    cube_probability: Option<f64>,
    /// PDR's back end [default: adapts]
    #[arg(long, value_parser = one_of(&[("z3", Solver::Z3), ("sat", Solver::Sat)]), help_heading = "Engines")]
    solver: Option<Solver>,
    /// How Z3 sees words: as bit-vectors or, exactly, as integers [default: adapts]
    #[arg(long, value_parser = one_of(&[("bv", Encoding::BitVector), ("int", Encoding::Integer)]), help_heading = "Engines")]
    encoding: Option<Encoding>,
    /// CAR's direction [default: backward]
    #[arg(long, value_parser = one_of(&[("forward", Direction::Forward), ("backward", Direction::Backward)]), help_heading = "Engines")]
    direction: Option<Direction>,
    /// Skip the merging of registers and gates, and the search for invariants
    #[arg(long, help_heading = "Engines")]
    no_preprocess: bool,
    /// A file of candidate invariants, one per line; they are proved before they are used
    #[arg(long, value_name = "FILE", help_heading = "Engines")]
    pub candidates: Option<PathBuf>,
    /// Seeds every random choice
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Engines")]
    seed: u64,

    /// Give up once there is no counterexample up to this depth
    #[arg(long, value_name = "K", help_heading = "Limits")]
    depth: Option<usize>,
    /// Give up after this time
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Drop the hungriest engine above this size, such as 4GiB [default: three quarters of the machine]
    #[arg(long, value_name = "SIZE", help_heading = "Limits")]
    memory: Option<ByteSize>,
    /// The number of cores to use [default: all]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    jobs: Option<NonZeroUsize>,

    /// Write each counterexample as a BTOR2 or AIGER witness; for C, either verdict as an SV-COMP witness
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub witness: Option<PathBuf>,
    /// Write each counterexample as a waveform
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub vcd: Option<PathBuf>,
    /// Write a C program that reproduces the counterexample
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub harness: Option<PathBuf>,
    /// Write a proof as a witness circuit, for `verify`, Certifaiger or Cerbtora
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub certificate: Option<PathBuf>,
    /// Write a result per property as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub junit: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

impl CheckArguments {
    /// For C, `--property no-overflow` needs the specification of that name.
    pub fn input(&self) -> Input {
        let mut input: Input = self.input.clone();
        let is_overflow = |name: &&String| Specification::named(name) == Some(Specification::NoOverflow);
        let implied =
            self.selection.property.iter().find(is_overflow).filter(|_| input.language() == Language::C);
        input.spec = input.spec.or(implied.map(PathBuf::from));
        input
    }

    /// An option that the chosen engine would ignore is an error.
    pub fn options(&self) -> Result<Options, Failure> {
        let of_pdr: [(&str, bool); 5] = [
            ("--mode", self.mode.is_some()),
            ("--simulation", self.simulation.is_some()),
            ("--cube-probability", self.cube_probability.is_some()),
            ("--solver", self.solver.is_some()),
            ("--encoding", self.encoding.is_some()),
        ];
        let pdr_option: Option<&str> = of_pdr.iter().find(|option| option.1).map(|option| option.0);
        let implied: Option<Engine> = pdr_option.map(|_| Engine::Pdr).or(self.direction.map(|_| Engine::Car));
        let (engine, mode): (Engine, Mode) =
            (self.engine.or(implied).unwrap_or_default(), self.mode.unwrap_or_default());
        let name: &str = ENGINES.iter().find(|row| row.1 == engine).expect("every engine has a name").0;
        let (chosen, on_sat): (String, bool) = (format!("--engine {name}"), self.solver == Some(Solver::Sat));
        let searches: bool =
            matches!(engine, Engine::Auto | Engine::Cfa) && mode != Mode::Cube && !self.no_preprocess;
        let clashes: [(Option<&str>, bool, &str); 6] = [
            (pdr_option, !matches!(engine, Engine::Pdr | Engine::Cfa), &chosen),
            (self.direction.map(|_| "--direction"), engine != Engine::Car, &chosen),
            (on_sat.then_some("--solver sat"), engine == Engine::Cfa, "--engine cfa, which runs on Z3"),
            (self.encoding.map(|_| "--encoding"), on_sat, "--solver sat"),
            (
                self.cube_probability.map(|_| "--cube-probability"),
                mode != Mode::Hybrid,
                "a mode other than hybrid",
            ),
            (
                self.candidates.as_ref().map(|_| "--candidates"),
                !searches,
                "these options; it needs --engine auto or cfa, with words and preprocessing",
            ),
        ];
        if let Some((Some(option), _, context)) = clashes.iter().find(|clash| clash.0.is_some() && clash.1) {
            return Err(format!("{option} does not apply to {context}").into());
        }
        Ok(Options {
            engine,
            mode,
            simulation: self.simulation,
            cube_probability: self.cube_probability,
            solver: self.solver.or(self.encoding.map(|_| Solver::Z3)),
            encoding: self.encoding,
            direction: self.direction.unwrap_or_default(),
            preprocess: !self.no_preprocess,
            proofs: if self.certificate.is_some() { Proofs::Certified } else { Proofs::Checked },
            depth: self.depth,
            timeout: self.timeout,
            memory: self.memory.map(|size| size.as_u64()),
            jobs: self.jobs.unwrap_or_else(|| Options::default().jobs),
            seed: self.seed,
            detach: true,
        })
    }
}
