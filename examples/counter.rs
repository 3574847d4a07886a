//! Builds a system through the library and checks it: `cargo run --example counter`.

use std::sync::Arc;

use polycube::system::{Property, State, System};
use polycube::term::{Op, Sort, Term, Terms};
use polycube::{Options, Report, Verdict};

fn main() {
    // `count` starts at 0 and goes up by 2 whenever `enable` is set. It must never be 7.
    let mut system: System = System::default();
    let enable: Term = system.add_input(Sort::bits(1), "enable");
    let terms: &mut Terms = &mut system.terms;
    let count: Term = terms.var(Sort::bits(32), "count");
    let [zero, two, seven]: [Term; 3] = [0, 2, 7].map(|value| terms.number(32, value));
    let more: Term = terms.binary(Op::Add, count, two);
    system.states.push(State { var: count, init: Some(zero), next: Some(terms.ite(enable, more, count)) });
    system.properties.push(Property::named("never_seven", terms.eq(count, seven)));

    let report: Report = polycube::check(&Arc::new(system), &[0], &Options::default(), |_| None);
    match report.verdict {
        Verdict::Safe(invariant) => println!("safe: {}", invariant.lemmas.join(" && ")),
        Verdict::Unsafe(found) => println!("unsafe at depth {}", found.depth()),
        Verdict::Unknown(reason) => println!("unknown: {reason}"),
    }
}
