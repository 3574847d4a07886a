use super::expression_text::Printer;
use super::types::Int;
use super::*;
use crate::term::random::Generator;
use crate::term::{Op, Tape, Terms};

/// The text is read back by the front end, which `tests/c_against_gcc.rs` holds to gcc.
#[test]
fn conditions_keep_their_meaning_in_c_and_never_overflow() {
    let mut printed = 0;
    for seed in 0..1500 {
        let (mut terms, mut random) = (Terms::default(), Generator::new(seed, &[1, 8, 32, 32, 34, 64]));
        terms.rewriting = seed % 2 == 0;
        random.operators = vec![Op::Add, Op::Add, Op::Sub, Op::Mul, Op::And, Op::Xor, Op::Srem, Op::Udiv];
        let types = [
            ("signed char", 8, true),
            ("int", 32, true),
            ("unsigned", 32, false),
            ("long long", 64, true),
            ("unsigned long long", 64, false),
        ];
        let vars = types.map(|(_, width, _)| terms.var(crate::term::Sort::bits(width), ""));
        random.pool.extend(vars);
        let condition = random.term(&mut terms, 1, 3);
        let variables =
            (0..5).map(|i| (vars[i], (format!("v{i}"), Int::new(types[i].1, types[i].2)))).collect();
        let Some(text) = (Printer { terms: &terms, variables }).text(condition) else { continue };
        let mut tape = Tape::new(&terms, vars.into_iter().chain([condition]));
        let mut cases = String::new();
        for _ in 0..6 {
            random.assign(&terms, &vars, &mut tape);
            let declare = |i: usize| format!("{} v{i} = {}ULL;", types[i].0, tape.bv(vars[i]).unsigned());
            let declarations: String = (0..5).map(declare).collect();
            cases += &format!(
                "{{ {declarations} wrong = 1 / (!!({text}) == {}); }}",
                u8::from(tape.holds(condition))
            );
        }
        let source = format!("int main() {{ int wrong; {cases} }}");
        let model = parse(
            Path::new("x.c"),
            source.as_bytes(),
            &Specification::NoOverflow,
            DataModel::Ilp32,
            &Preprocessing::default(),
            &Control::default(),
        );
        assert!(
            model.unwrap().system.properties.iter().all(|property| property.bad == Term::FALSE),
            "seed {seed}: {source}"
        );
        printed += 1;
    }
    assert!(printed > 600, "{printed}");
}
