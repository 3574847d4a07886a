//! Traces as VCD: one time unit per frame, with dotted names as scopes.

use std::collections::BTreeSet;
use std::io::{Result, Write};

use itertools::Itertools;
use vcd::{IdCode, TimescaleUnit, Writer};

use crate::system::{Simulator, System, Trace};
use crate::term::{Bv, Op, Tape, Term, TermMap};

/// A memory with an index up to this width is shown whole; of a larger one, the cells that the trace touches.
const WIDEST_WHOLE: u32 = 8;

struct Signal {
    scopes: Vec<String>,
    name: String,
    term: Term,
    index: Option<Bv>,
}

/// A name is one word in VCD, and `$` starts its keywords.
fn plain(name: &str) -> String {
    if name.is_empty() {
        "_".into()
    } else {
        name.replace(|c: char| c.is_whitespace() || c.is_control() || c == '$', "_")
    }
}

/// The indices to show for each memory.
fn cells(system: &System, memories: &[Term], trace: &Trace) -> TermMap<BTreeSet<Bv>> {
    let terms = &system.terms;
    let whole = |width: u32| {
        (0..if width <= WIDEST_WHOLE { 1 << width } else { 0 }).map(move |index| Bv::new(width, index))
    };
    let mut cells: TermMap<BTreeSet<Bv>> =
        memories.iter().map(|&memory| (memory, whole(terms[memory].sort.index).collect())).collect();
    let large: Vec<Term> =
        memories.iter().copied().filter(|&memory| terms[memory].sort.index > WIDEST_WHOLE).collect();
    let is_access = |term: &Term| {
        matches!(terms[*term].op, Op::Read | Op::Write)
            && terms[terms[*term].args[0]].sort.index > WIDEST_WHOLE
    };
    let accesses: Vec<Term> =
        terms.cone(system.roots().filter(|_| !large.is_empty())).into_iter().filter(is_access).collect();
    let watched = large.iter().copied().chain(accesses.iter().map(|&access| terms[access].args[1]));
    Simulator::new(terms, &system.states, watched).play(terms, &system.states, trace, |_, tape| {
        for memory in &large {
            let own = accesses
                .iter()
                .map(|&access| terms[access].args)
                .filter(|args| terms[args[0]].sort == terms[*memory].sort);
            let indices: &mut BTreeSet<Bv> = cells.get_mut(memory).expect("it is a memory");
            indices.extend(
                own.map(|args| tape.bv(args[1])).chain(tape.get(*memory).array().cells.keys().cloned()),
            );
        }
        large.is_empty().then_some(())
    });
    cells
}

fn signals(system: &System, trace: &Trace) -> Vec<Signal> {
    let vars = system.variables().map(|var| {
        (
            system
                .terms
                .name(var)
                .map_or_else(|| format!("unnamed.{}", system.terms.label(var)), str::to_owned),
            var,
        )
    });
    let named: Vec<(String, Term)> = vars.chain(system.wires.iter().cloned()).unique().collect();
    let memories: Vec<Term> =
        named.iter().map(|pair| pair.1).filter(|&term| system.terms[term].sort.is_array()).collect();
    let (cells, mut signals): (TermMap<BTreeSet<Bv>>, Vec<Signal>) =
        (cells(system, &memories, trace), Vec::new());
    for (path, term) in named {
        let mut scopes: Vec<String> = path.split('.').map(plain).collect();
        let name: String = scopes.pop().expect("a split gives a part");
        match cells.get(&term) {
            Some(indices) => signals.extend(indices.iter().map(|index| Signal {
                scopes: [&scopes[..], std::slice::from_ref(&name)].concat(),
                name: format!("{name}<{}>", index.unsigned()),
                term,
                index: Some(index.clone()),
            })),
            None => signals.push(Signal { scopes, name, term, index: None }),
        }
    }
    signals.sort_by(|a, b| a.scopes.cmp(&b.scopes));
    signals
}

fn value(tape: &Tape, signal: &Signal) -> Bv {
    signal
        .index
        .as_ref()
        .map_or_else(|| tape.bv(signal.term), |index| tape.get(signal.term).array().read(index).clone())
}

/// A lasso also gets the signal `trace.loop`, which is 1 from `loop_start` on.
pub fn write_vcd(out: &mut dyn Write, system: &System, trace: &Trace, loop_start: Option<u64>) -> Result<()> {
    let (signals, mut writer): (Vec<Signal>, Writer<_>) = (signals(system, trace), Writer::new(out));
    writer.timescale(1, TimescaleUnit::NS)?;
    writer.add_module("design")?;
    let (mut open, mut codes): (&[String], Vec<IdCode>) = (&[], Vec::new());
    for signal in &signals {
        let common: usize = open.iter().zip(&signal.scopes).take_while(|(a, b)| a == b).count();
        (common..open.len()).try_for_each(|_| writer.upscope())?;
        signal.scopes[common..].iter().try_for_each(|scope| writer.add_module(scope))?;
        open = &signal.scopes;
        codes.push(writer.add_wire(system.terms.width(signal.term), &signal.name)?);
    }
    (0..=open.len()).try_for_each(|_| writer.upscope())?;
    let mark = |start: u64| -> Result<(u64, IdCode)> {
        let code: IdCode = writer.add_module("trace").and_then(|()| writer.add_wire(1, "loop"))?;
        writer.upscope().map(|()| (start, code))
    };
    let marker: Option<(u64, IdCode)> = loop_start.map(mark).transpose()?;
    writer.enddefinitions()?;
    let mut shown: Vec<Option<Bv>> = vec![None; signals.len()];
    let mut write_frame = |frame: u64, tape: &Tape| -> Result<()> {
        writer.timestamp(frame)?;
        if let Some((start, code)) = marker.filter(|marker| frame == 0 || frame == marker.0) {
            writer.change_scalar(code, frame == start)?;
        }
        for ((signal, &code), shown) in signals.iter().zip(&codes).zip(&mut shown) {
            let now: Bv = value(tape, signal);
            match now.width() {
                _ if shown.as_ref() == Some(&now) => continue,
                1 => writer.change_scalar(code, now.bit(0))?,
                width => writer.change_vector(code, (0..width).rev().map(|bit| now.bit(bit).into()))?,
            }
            *shown = Some(now);
        }
        Ok(())
    };
    let simulator: Simulator =
        Simulator::new(&system.terms, &system.states, signals.iter().map(|signal| signal.term));
    let failure =
        simulator.play(&system.terms, &system.states, trace, |frame, tape| write_frame(frame, tape).err());
    failure.map_or_else(|| writer.timestamp(trace.frames), Err)
}
