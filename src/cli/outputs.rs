//! The files that `check` writes: witnesses, waveforms, harnesses, certificates and JUnit reports.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use polycube::Verdict;
use polycube::evidence::Counterexample;
use polycube::format::{self, Format, Model, Origin, c};
use polycube::system::{Claim, Goal};

use super::arguments::CheckArguments;
use super::check::Results;
use super::files::{Output, extension};
use super::input::Language;
use super::{Failure, junit};

pub struct Outputs {
    inputs: Vec<PathBuf>,
    witness: Option<Output>,
    vcd: Option<Output>,
    harness: Option<Output>,
    certificate: Option<Output>,
    junit: Option<Output>,
}

/// The format that an extension asks for.
pub fn format_of(path: &Path) -> Option<Format> {
    match &*extension(path) {
        "btor2" | "btor" => Some(Format::Btor2),
        "aag" => Some(Format::AsciiAiger),
        "aig" => Some(Format::BinaryAiger),
        _ => None,
    }
}

/// A certificate has its model's format; for AIGER, the extension chooses between ASCII and binary.
pub fn certificate_format(model: &Model, path: &Path) -> Result<Format, Failure> {
    match (matches!(model.origin, Origin::Aiger { .. }), format_of(path)) {
        (false, None | Some(Format::Btor2)) => Ok(Format::Btor2),
        (true, None) => Ok(Format::AsciiAiger),
        (true, Some(format)) if format != Format::Btor2 => Ok(format),
        _ => {
            Err(format!("{}: a certificate is AIGER if the model is, and otherwise BTOR2", path.display())
                .into())
        }
    }
}

/// Writes the certificate for the proofs in `verdicts`. Says whether they had one.
pub fn write_certificate<'a>(
    output: &Output,
    model: &Model,
    verdicts: impl IntoIterator<Item = &'a Verdict>,
) -> Result<bool, Failure> {
    let claim = |verdict: &'a Verdict| match verdict {
        Verdict::Safe(invariant) if !verdict.lacks_certificate() => invariant.claim.as_deref(),
        _ => None,
    };
    let Some(claims): Option<Vec<&Claim>> = verdicts.into_iter().map(claim).collect() else {
        eprintln!("error: the model is safe, but no proof was found in time that a certificate can express");
        return Ok(false);
    };
    let format: Format = certificate_format(model, output.path())?;
    output
        .write(|out| format::write_certificate(out, model, &model.system.certificate(claims), format))
        .map(|()| true)
}

impl Outputs {
    pub fn prepare(arguments: &CheckArguments) -> Result<Outputs, Failure> {
        if arguments.harness.is_some() && arguments.input.language() != Language::C {
            return Err("--harness applies only to C".into());
        }
        let inputs: Vec<PathBuf> =
            arguments.input.paths().into_iter().chain(arguments.candidates.clone()).collect();
        let paths = [
            &arguments.witness,
            &arguments.vcd,
            &arguments.harness,
            &arguments.certificate,
            &arguments.junit,
        ];
        let outputs: Vec<Option<Output>> = paths
            .iter()
            .map(|path| path.as_ref().map(|path| Output::prepare(path, &inputs)).transpose())
            .try_collect()?;
        let files = outputs.iter().flatten().filter(|output| output.is_file()).map(Output::path);
        if let Some(path) = files.duplicates().next() {
            return Err(format!("{} is given for two outputs", path.display()).into());
        }
        let [witness, vcd, harness, certificate, junit] =
            outputs.into_iter().collect_array().expect("five paths");
        Ok(Outputs { inputs, witness, vcd, harness, certificate, junit })
    }

    /// What can only be checked once the model is read.
    pub fn check_fit(&self, model: &Model, goals: &[Goal]) -> Result<(), Failure> {
        match &self.certificate {
            Some(_) if goals.iter().all(|goal| matches!(goal, Goal::Justice(_))) => {
                Err("--certificate applies only to safety properties".into())
            }
            Some(output) => certificate_format(model, output.path()).map(drop),
            None => Ok(()),
        }
    }

    /// The first failure gets the paths as given, and a later one has its id before the extension. Returns the witness's path.
    pub fn counterexample(
        &self,
        model: &Model,
        found: &Counterexample,
        is_first: bool,
    ) -> Result<Option<PathBuf>, Failure> {
        let own = |output: &Option<Output>| match output {
            Some(output) if !is_first && output.is_file() => {
                let extension = output.path().extension().map(|extension| extension.to_string_lossy());
                let path: PathBuf = output.path().with_extension(
                    [found.property.to_string().into()].into_iter().chain(extension).join("."),
                );
                Output::prepare(&path, &self.inputs).map(Some)
            }
            _ => Ok(output.clone()),
        };
        let (witness, Counterexample { property, trace, lasso }) = (own(&self.witness)?, found);
        if let Some(output) = own(&self.vcd)? {
            output
                .write(|out| format::write_vcd(out, &model.system, trace, lasso.map(|lasso| lasso.start)))?;
        }
        if let (Some(output), Origin::C(program), None) = (&self.harness, &model.origin, lasso) {
            output.write(|out| c::write_harness(out, program, &model.system, trace))?;
        }
        let Some(output) = witness else { return Ok(None) };
        if lasso.is_some_and(|lasso| !lasso.repeats_all) {
            eprintln!(
                "warning: {property} has no witness: a state that cannot affect it takes too long to repeat"
            );
            return Ok(None);
        }
        output.write(|out| match (&model.origin, lasso) {
            (Origin::C(program), None) => c::write_violation_witness(out, program, &model.system, trace),
            _ => format::write_witness(out, model, *property, trace),
        })?;
        Ok(Some(output.path().into()))
    }

    /// Writes what covers the whole run. Says whether a certificate that is due could be made.
    pub fn finish(&self, results: &Results, name: &str) -> Result<bool, Failure> {
        self.junit.iter().try_for_each(|output| output.write(|out| junit::write(out, results, name)))?;
        if let (Some(output), Origin::C(program), Verdict::Safe(invariant)) =
            (&self.witness, &results.model.origin, &results.leading().report.verdict)
        {
            let invariants: Vec<c::LoopInvariant> =
                invariant.claim.iter().flat_map(|claim| c::loop_invariants(program, claim)).collect();
            output.write(|out| c::write_correctness_witness(out, program, &invariants))?;
        }
        let safety =
            results.decisions.iter().filter(|decision| matches!(decision.goals[..], [Goal::Bad(_), ..]));
        let verdicts: Vec<&Verdict> = safety.map(|decision| &decision.report.verdict).collect();
        match &self.certificate {
            Some(output)
                if !verdicts.is_empty()
                    && verdicts.iter().all(|verdict| matches!(verdict, Verdict::Safe(_))) =>
            {
                write_certificate(output, &results.model, verdicts)
            }
            _ => Ok(true),
        }
    }
}
