//! A C program that reproduces a counterexample: the preprocessed source, with every arbitrary value
//! taken from a table of its own, so that the compiler's order of evaluation does not matter.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use itertools::Itertools;
use num_bigint::BigInt;

use super::graph::{Builtin, Fault, Note};
use super::path::follow_notes;
use super::types::Int;
use super::{Program, Specification};
use crate::system::{System, Trace};
use crate::term::Bv;

const SUPPORT: &str = r#"struct polycube_run { unsigned long long value, repeats; };
static unsigned long long polycube_next(struct polycube_run **run) {
  while ((*run)->repeats == 0) ++*run;
  --(*run)->repeats;
  return (*run)->value;
}
extern int polycube_print(int, const char *, ...) __asm__("dprintf");
#define polycube_reached() polycube_print(2, "harness: the error is reached\n")
#define polycube_error(...) __builtin_abort()
#define polycube_assume(holds) ((holds) ? (void)0 : __builtin_exit(0))
#define polycube_assert(holds) ((holds) ? (void)0 : (polycube_reached(), __builtin_abort()))
"#;

/// One place that takes arbitrary values: a call as a range, or an empty range behind a declarator with a way into it.
type Site<'a> = (usize, usize, &'a str);

fn type_name(int: Int) -> String {
    let base: &str =
        ["char", "short", "int", "long long"][int.width.div_ceil(8).next_power_of_two().ilog2() as usize];
    format!("{} {base}", if int.signed { "signed" } else { "unsigned" })
}

pub fn write_harness(out: &mut dyn Write, program: &Program, system: &System, trace: &Trace) -> Result<()> {
    let mut sites: BTreeMap<Site, (Int, Vec<(BigInt, u64)>)> = BTreeMap::new();
    let mut edits: Vec<(usize, usize, String)> = Vec::new();
    let mut options: Vec<&str> = vec!["-w", program.data_model.compiler_option()];
    options.extend((program.specification != Specification::NoOverflow).then_some("-fwrapv"));
    follow_notes(program, system, trace, false, |note, value| {
        let (site, int): (Site, Int) = match note {
            Note::Choice(span, int) => ((span.start, span.end, ""), *int),
            Note::Uninitialised(end, int, _, path) => ((*end, *end, path), *int),
            Note::Failure(Fault::Call, span)
                if program
                    .builtins
                    .iter()
                    .all(|call| (call.0.start, call.1) != (span.start, Builtin::Assert)) =>
            {
                return edits.extend([
                    (span.start, span.start, "(polycube_reached(), ".into()),
                    (span.end, span.end, ", __builtin_abort())".into()),
                ]);
            }
            Note::Failure(Fault::Call, _) | Note::Statement(_) => return,
            Note::Failure(..) => {
                return options.push("-fsanitize=undefined,address -fno-sanitize-recover=all");
            }
        };
        let runs: &mut Vec<(BigInt, u64)> = &mut sites.entry(site).or_insert((int, Vec::new())).1;
        match runs.last_mut() {
            Some(last) if last.0 == value => last.1 += 1,
            _ => runs.push((value, 1)),
        }
    });
    writeln!(
        out,
        "/* Reproduces a counterexample: gcc {} THIS_FILE && ./a.out */\n{SUPPORT}",
        options.join(" ")
    )?;
    let text: &str = &program.source.text;
    // A function without a definition is never called on this path, but must not stop the linker.
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let may_be_undefined = |word: &&str| word.starts_with("__VERIFIER_") || *word == "reach_error";
    let is_called = |word: &&str| {
        text.match_indices(word).any(|(at, _)| text[at + word.len()..].trim_start().starts_with('('))
    };
    for function in words.filter(may_be_undefined).unique().filter(is_called) {
        if program.functions.iter().all(|defined| defined.1 != function) {
            writeln!(out, "#pragma weak {function}")?;
        }
    }
    for (number, (_, runs)) in sites.values().enumerate() {
        let run = |(value, repeats): &(BigInt, u64)| {
            format!("{{{}ULL, {repeats}}}", Bv::from_int(64, value).unsigned())
        };
        writeln!(
            out,
            "static struct polycube_run polycube_runs{number}[] = {{{}, {{0, -1}}}}, *polycube_site{number} = polycube_runs{number};",
            runs.iter().map(run).join(", ")
        )?;
    }
    for ((start, end), parts) in &sites.iter().enumerate().chunk_by(|(_, (site, _))| (site.0, site.1)) {
        let part = |(number, (site, (int, _))): (usize, (&Site, &(Int, _)))| -> String {
            let value: String = format!("(({})polycube_next(&polycube_site{number}))", type_name(*int));
            if site.2.is_empty() { value } else { format!("{} = {value}", site.2) }
        };
        let values: String = parts.map(part).join(", ");
        edits.push((start, end, if start == end { format!(" = {{{values}}}") } else { values }));
    }
    for (span, builtin) in program.builtins.iter().unique_by(|call| call.0.start) {
        let name: &str = match builtin {
            Builtin::Assume => "polycube_assume",
            Builtin::Assert => "polycube_assert",
            Builtin::Error => "polycube_error",
        };
        edits.push((span.start, span.end, name.into()));
    }
    let mut copied: usize = 0;
    for (start, end, replacement) in edits.into_iter().sorted_by_key(|edit| (edit.0, edit.1)) {
        write!(out, "{}{replacement}", &text[copied..start])?;
        copied = end;
    }
    write!(out, "{}", &text[copied..])
}
