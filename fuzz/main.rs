//! libFuzzer targets. `fuzz/run` builds them, and names one in `POLYCUBE_FUZZ`.

#![no_main]

mod parsers;
mod pipeline;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("POLYCUBE_FUZZ").as_deref() {
    Ok("btor2" | "aiger") => parsers::model,
    Ok("witness") => parsers::witness,
    Ok("formula") => parsers::formula,
    Ok("c") => parsers::program,
    Ok("pipeline") => pipeline::run,
    _ => panic!("POLYCUBE_FUZZ names no target"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
