//! No bytes make a reader panic, and what a reader accepts, the next step can work with.

use std::path::Path;
use std::sync::LazyLock;

use polycube::control::Control;
use polycube::evidence::replay;
use polycube::format::c::{self, DataModel, Specification, Task};
use polycube::format::{self, Format, Model, Preprocessing};
use polycube::system::{Goal, System};
use polycube::term::Term;

/// Wider words are legal, and only slow the fuzzer down.
const WIDEST_WRITTEN: u32 = 256;

static MODELS: LazyLock<[Model; 3]> = LazyLock::new(|| {
    let files: [&[u8]; 3] = [
        include_bytes!("seeds/btor2/everything.btor2"),
        include_bytes!("seeds/aiger/everything.aag"),
        include_bytes!("../models/counter_reaches_five.aag"),
    ];
    files.map(|bytes| format::parse(bytes).expect("our models are well formed"))
});

fn survives_writing(model: &Model, format: Format) {
    let system: &System = &model.system;
    let cone: Vec<Term> = system.terms.cone(system.variables().chain(system.roots()));
    let mut written: Vec<u8> = Vec::new();
    if cone.iter().all(|&term| system.terms.width(term) <= WIDEST_WRITTEN)
        && format::write_model(&mut written, model, format).is_ok()
    {
        let again: Model = format::parse(&written).expect("what we write, we read");
        assert_eq!(again.system.goals().count(), system.goals().count());
    }
}

pub fn model(bytes: &[u8]) {
    let (Ok(words), Ok(bits)) = (format::parse(bytes), format::parse_bits(bytes)) else { return };
    format::shared_variables(&bits, &bits).ok();
    survives_writing(&words, Format::Btor2);
    if matches!(words.origin, format::Origin::Aiger { .. }) {
        survives_writing(&words, Format::BinaryAiger);
    }
}

pub fn witness(bytes: &[u8]) {
    format::is_witness(bytes);
    for model in &*MODELS {
        let goals: Vec<Goal> = model.system.goals().collect();
        for witness in format::parse_witnesses(bytes, model, &goals).unwrap_or_default() {
            witness.contradiction(&model.system);
            replay(&model.system, &[0], &witness.trace, &Control::default()).ok();
        }
    }
}

/// LTL and candidate invariants.
pub fn formula(bytes: &[u8]) {
    format::parse_candidates(bytes, &mut (*MODELS[0].system).clone()).ok();
    format::parse_ltl(&String::from_utf8_lossy(bytes), &mut (*MODELS[0].system).clone()).ok();
}

/// C, task definitions and property files.
pub fn program(bytes: &[u8]) {
    Specification::parse(bytes);
    if bytes.starts_with(b"format_version") {
        Task::parse(Path::new("task.yml"), bytes).ok();
    }
    let (specification, data_model): (Specification, DataModel) = match bytes.len() % 2 {
        0 => (Specification::Assertions, DataModel::Ilp32),
        _ => (Specification::named("no-overflow").expect("it is supported"), DataModel::Lp64),
    };
    let path: &Path = Path::new("program.c");
    if let Ok(model) =
        c::parse(path, bytes, &specification, data_model, &Preprocessing::default(), &Control::default())
    {
        survives_writing(&model, Format::Btor2);
    }
}
