use super::*;
use crate::engine::car::Direction;
use crate::evidence::{Obligations, holds_on_bits, holds_on_words};
use crate::format::{self, Format, Model};
use crate::system::{Abstraction, Goal, Simplification, random};

fn through_text(system: System, format: Format) -> Vec<u8> {
    let mut text = Vec::new();
    format::write_model(&mut text, &Model { system: system.into(), ..Model::default() }, format).unwrap();
    text
}

fn bads(system: &System) -> Vec<Term> {
    system.properties.iter().map(|property| property.bad).collect()
}

/// Whether all five checks pass. Both methods must agree on each.
fn accepts(model: &Model, certificate: &[u8]) -> bool {
    let certificate = format::parse_bits(certificate).unwrap();
    let shared = format::shared_variables(model, &certificate).unwrap();
    let obligations =
        Obligations::new(&model.system, &bads(&model.system), &certificate.system, &shared).unwrap();
    obligations.checks.iter().filter_map(|check| obligations.question(check)).all(|question| {
        let mut problem = Problem::new(&question, &bads(&question));
        problem.expand_arrays(8);
        let holds = holds_on_bits(problem.clone(), &Control::default()).unwrap();
        assert!(
            problem.terms.count() > 100
                || holds_on_words(problem, &Control::default()).unwrap_or(holds) == holds
        );
        holds
    })
}

fn write(model: &Model, claim: &crate::system::Claim, format: Format) -> Vec<u8> {
    let mut text = Vec::new();
    format::write_certificate(&mut text, model, &model.system.certificate([claim]), format).unwrap();
    text
}

#[test]
fn every_engine_certifies_and_a_certificate_never_fits_an_unsafe_model() {
    let engines =
        [Engine::Auto, Engine::Pdr, Engine::Kind, Engine::Car, Engine::Cfa, Engine::Bmc, Engine::Kind];
    let (mut certified, mut with_history, mut rejected) = (0, 0, 0);
    for seed in 0..700 {
        let original = [random::system, random::system, random::retimed, random::data_mover]
            [seed as usize % 8 / 2](seed);
        let format = [Format::Btor2, Format::Btor2, Format::BinaryAiger][seed as usize % 3];
        let (expected, text) = (original.shortest_counterexample(), through_text(original, format));
        let model = format::parse(&text).unwrap();
        if format == Format::Btor2 {
            assert_eq!(model.system.shortest_counterexample(), expected, "seed {seed}");
        }
        let options = Options {
            engine: engines[seed as usize % engines.len()],
            direction: if seed % 2 == 0 { Direction::Forward } else { Direction::Backward },
            proofs: Proofs::Certified,
            depth: Some(12),
            ..Options::default()
        };
        let all = (0..model.system.properties.len()).collect_vec();
        let invariant = match check(&model.system, &all, &options, |_| None).verdict {
            Verdict::Safe(invariant) if expected.is_none() => invariant,
            Verdict::Unsafe(_) if expected.is_some() => continue,
            Verdict::Unknown(_) => continue,
            _ => panic!("seed {seed}"),
        };
        let claim =
            invariant.claim.filter(|claim| claim.is_inductive).unwrap_or_else(|| panic!("seed {seed}"));
        let (certificate, mut model) = (write(&model, &claim, format), format::parse_bits(&text).unwrap());
        assert!(accepts(&model, &certificate), "seed {seed}");
        (certified, with_history) = (certified + 1, with_history + usize::from(claim.history.len() > 1));
        if format == Format::Btor2 {
            let system = Arc::make_mut(&mut model.system);
            let state = &mut system.states[seed as usize / 3 % 3];
            match (seed / 9 % 3, state.next) {
                (0, _) => state.init = None,
                (1, Some(next)) if !system.terms[next].sort.is_array() => {
                    state.next = Some(system.terms.not(next))
                }
                _ => system.constraints.clear(),
            }
            if system.shortest_counterexample().is_some() {
                assert!(!accepts(&model, &certificate), "seed {seed}");
                rejected += 1;
            }
        }
    }
    assert!(certified > 150 && with_history > 3 && rejected > 8, "{certified} {with_history} {rejected}");
}

#[test]
fn certificates_lead_through_abstractions() {
    let (control, mut certified, mut refined) = (Control::default(), 0, 0);
    for seed in 0..700 {
        let mut system = if seed % 2 == 0 { random::memory(seed) } else { random::system(seed) };
        system.properties.truncate(1);
        let model = format::parse(&through_text(system, Format::Btor2)).unwrap();
        let engine = [Engine::Pdr, Engine::Kind][seed as usize / 2 % 2];
        let (options, rounds) =
            (Options { engine, depth: Some(20), ..Options::default() }, std::cell::Cell::new(0));
        let abstraction = Abstraction::new(Problem::new(&model.system, &bads(&model.system)), 1);
        let outcome = refine::refine(abstraction, Simplification::Certifiable, &control, |subject| {
            match rounds.replace(rounds.get() + 1) {
                4.. => Err(Stop::Cancelled),
                _ => member::chosen_engine(subject, &options, &control),
            }
        });
        let Ok(Some((problem, Evidence::Safe(proof)))) = outcome else { continue };
        let claim = proof.claim(&problem, &model.system, &bads(&model.system), true);
        if claim.is_inductive {
            assert!(accepts(&model, &write(&model, &claim, Format::Btor2)), "seed {seed}");
            (certified, refined) = (certified + 1, refined + usize::from(rounds.get() > 1));
        }
    }
    assert!(certified > 80 && refined > 10, "{certified} {refined}");
}

impl Observer for Vec<(Goal, Verdict)> {
    fn watch(&mut self, _: &[EngineReport]) -> Option<String> {
        None
    }

    fn decided(&mut self, goals: &[Goal], report: Report) {
        assert_eq!(report.faults().next(), None);
        self.extend(goals.iter().map(|&goal| (goal, report.verdict.clone())));
    }
}

#[test]
fn each_of_many_properties_gets_its_own_verdict() {
    for seed in 0..300 {
        let mut system = random::system(seed);
        let var = system.states.last().unwrap().var;
        for value in 0..5 {
            let bad = system.terms.equals(var, crate::term::Bv::new(system.terms.width(var), value));
            system.properties.push(crate::system::Property::new(bad));
        }
        let (system, mut results) = (Arc::new(system), Vec::new());
        let engine = [Engine::Auto, Engine::Auto, Engine::Bmc][seed as usize / 3 % 3];
        let options = Options {
            engine,
            depth: (engine == Engine::Bmc).then_some(40),
            jobs: (1 + seed as usize % 3).try_into().unwrap(),
            ..Options::default()
        };
        check_each(&system, &system.goals().collect_vec(), &options, false, &mut results);
        assert_eq!(
            results.iter().map(|result| result.0).sorted().collect_vec(),
            system.goals().collect_vec()
        );
        for (goal, verdict) in results {
            let alone =
                System { properties: vec![system.properties[goal.index()].clone()], ..(*system).clone() };
            match (verdict, alone.shortest_counterexample()) {
                (Verdict::Unsafe(found), Some(depth)) => {
                    assert!(
                        found.property == goal && (engine == Engine::Auto || found.depth() == depth),
                        "seed {seed}"
                    )
                }
                (Verdict::Safe(_), None) => {}
                (verdict, expected) => assert!(
                    engine == Engine::Bmc && verdict.name() == "unknown" && expected.is_none(),
                    "seed {seed}"
                ),
            }
        }
    }
}

#[test]
fn equalities_that_take_several_steps_prove_and_certify() {
    let (control, options, mut certified) = (Control::default(), Options::default(), 0);
    for seed in 0..600 {
        let mut system = if seed % 2 == 0 { random::retimed(seed) } else { random::system(seed) };
        system.properties.truncate(1);
        let model = format::parse(&through_text(system, Format::Btor2)).unwrap();
        let mut problem = Problem::new(&model.system, &bads(&model.system));
        problem.expand_arrays(8);
        let subject = Subject::new(problem.prepare(Simplification::None));
        let bits = subject.blast(&options, &control).unwrap();
        let Ok(Evidence::Safe(mut proof)) = member::Member::Equalities.run(&bits, None, &options, &control)
        else {
            continue;
        };
        proof.check(&control).unwrap();
        assert_eq!(model.system.shortest_counterexample(), None, "seed {seed}");
        let claim = proof.claim(&subject.problem, &model.system, &bads(&model.system), true);
        assert!(claim.is_inductive && accepts(&model, &write(&model, &claim, Format::Btor2)), "seed {seed}");
        certified += 1;
    }
    assert!(certified > 100, "{certified}");
}

/// Through AIGER these words would be bits, and nothing would be narrowed.
#[test]
fn certificates_lead_through_words_that_meet_only_constants() {
    let (control, mut narrowed) = (Control::default(), 0);
    for seed in (2..900).step_by(3) {
        let model = format::parse(&through_text(random::data_mover(seed), Format::Btor2)).unwrap();
        let problem = Problem::new(&model.system, &bads(&model.system)).prepare(Simplification::Certifiable);
        let subject = Subject::new(problem);
        let evidence = member::chosen_engine(&subject, &Options::default(), &control).unwrap();
        let is_safe = model.system.shortest_counterexample().is_none();
        assert_eq!(matches!(evidence, Evidence::Safe(_)), is_safe, "seed {seed}");
        let Evidence::Safe(proof) = evidence else { continue };
        let claim = proof.claim(&subject.problem, &model.system, &bads(&model.system), true);
        assert!(claim.is_inductive && accepts(&model, &write(&model, &claim, Format::Btor2)), "seed {seed}");
        let is_code = |var: Term| subject.problem.terms.label(var).starts_with("code(");
        narrowed += usize::from(subject.problem.registers.iter().any(|register| is_code(register.var)));
    }
    assert!(narrowed > 10, "{narrowed}");
}
