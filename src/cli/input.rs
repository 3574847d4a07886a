//! The model that a command works on, in any format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use polycube::control::Control;
use polycube::format::c::{self, DataModel, Specification, Task};
use polycube::format::{self, Model, ParseError, Preprocessing};
use polycube::system::{Goal, System};

use super::Failure;
use super::arguments::one_of;
use super::files::{self, extension};

#[derive(Clone, clap::Args)]
pub struct Input {
    /// BTOR2 or AIGER (`-` reads standard input), C (.c .i .yml), or several Verilog files (.v .sv); also .gz or .xz
    #[arg(required = true, value_name = "MODEL")]
    pub models: Vec<PathBuf>,
    /// The top module of a Verilog design
    #[arg(long, value_name = "NAME", help_heading = "C and Verilog")]
    top: Option<String>,
    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", help_heading = "C and Verilog")]
    define: Vec<String>,
    /// Look for included files in this folder
    #[arg(short = 'I', long, value_name = "FOLDER", help_heading = "C and Verilog")]
    include: Vec<PathBuf>,
    /// For C: unreach-call, no-overflow or a .prp file [default: the task's first, or else every assertion]
    #[arg(long, value_name = "PROPERTY", help_heading = "C and Verilog")]
    pub spec: Option<PathBuf>,
    /// For C: the widths of `long` and pointers [default: the task's, or else ILP32]
    #[arg(long, ignore_case = true, value_parser = one_of(&[("ILP32", DataModel::Ilp32), ("LP64", DataModel::Lp64)]), help_heading = "C and Verilog")]
    data_model: Option<DataModel>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Circuit,
    C,
    Verilog,
}

fn language_of(path: &Path) -> Language {
    match &*extension(path) {
        "c" | "i" | "yml" | "yaml" => Language::C,
        "v" | "sv" => Language::Verilog,
        _ => Language::Circuit,
    }
}

pub fn is_task(path: &Path) -> bool {
    matches!(&*extension(path), "yml" | "yaml")
}

pub fn read_task(path: &Path) -> Result<Task, Failure> {
    Ok(Task::parse(path, &files::read(path)?)?)
}

impl Input {
    pub fn of(model: &Path) -> Input {
        Input {
            models: vec![model.into()],
            top: None,
            define: Vec::new(),
            include: Vec::new(),
            spec: None,
            data_model: None,
        }
    }

    /// Splits off the last path, which is `what` and no model. `clap` cannot do that if options come between.
    pub fn with_last(&self, what: &str) -> Result<(Input, PathBuf), Failure> {
        match &self.models[..] {
            [models @ .., last] if !models.is_empty() => {
                Ok((Input { models: models.into(), ..self.clone() }, last.clone()))
            }
            _ => Err(format!("{what} must follow the model").into()),
        }
    }

    pub fn name(&self) -> String {
        files::describe(&self.models[0])
    }

    pub fn language(&self) -> Language {
        language_of(&self.models[0])
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> Vec<PathBuf> {
        let program = self
            .models
            .iter()
            .filter(|path| is_task(path))
            .filter_map(|path| Some(read_task(path).ok()?.program));
        self.models.iter().chain(&self.spec).cloned().chain(program).collect()
    }

    fn check_options(&self) -> Result<(), Failure> {
        let language: Language = self.language();
        let misplaced: [(&str, bool); 4] = [
            ("--top applies only to Verilog", self.top.is_some() && language != Language::Verilog),
            (
                "--spec and --data-model apply only to C",
                (self.spec.is_some() || self.data_model.is_some()) && language != Language::C,
            ),
            (
                "--define and --include apply only to C and Verilog",
                !(self.define.is_empty() && self.include.is_empty()) && language == Language::Circuit,
            ),
            (
                "only a Verilog design may have several files",
                self.models.len() > 1
                    && self.models.iter().any(|path| language_of(path) != Language::Verilog),
            ),
        ];
        misplaced.iter().find(|rule| rule.1).map_or(Ok(()), |rule| Err(rule.0.into()))
    }

    /// `parse` reads BTOR2 and AIGER.
    pub fn read(
        &self,
        parse: fn(&[u8]) -> Result<Model, ParseError>,
        control: &Control,
    ) -> Result<Model, Failure> {
        self.check_options()?;
        let preprocessing: Preprocessing =
            Preprocessing { defines: self.define.clone(), includes: self.include.clone() };
        match self.language() {
            Language::Circuit => parse(&files::read(&self.models[0])?)
                .map_err(|error| format!("{}:{error}", self.name()).into()),
            Language::C => self.read_c(&preprocessing, control),
            Language::Verilog => {
                let top: &str = self.top.as_deref().ok_or("a Verilog design needs --top NAME")?;
                let sources = self.models.iter().map(|path| Ok((path.clone(), files::read(path)?)));
                Ok(format::parse_verilog(
                    &sources.collect::<Result<Vec<_>, Failure>>()?,
                    top,
                    &preprocessing,
                    control,
                )?)
            }
        }
    }

    fn read_c(&self, preprocessing: &Preprocessing, control: &Control) -> Result<Model, Failure> {
        let path: &Path = &self.models[0];
        let task: Option<Task> = is_task(path).then(|| read_task(path)).transpose()?;
        let unsupported = |path: &Path| {
            format!("{}: only the properties unreach-call and no-overflow are supported", path.display())
        };
        let specification: Specification = match (&self.spec, &task) {
            (Some(spec), _) if let Some(named) = spec.to_str().and_then(Specification::named) => named,
            (Some(spec), _) => Specification::parse(&files::read(spec)?).ok_or_else(|| unsupported(spec))?,
            (None, Some(task)) => task.properties.first().ok_or_else(|| unsupported(path))?.0.clone(),
            (None, None) => Specification::Assertions,
        };
        let data_model: DataModel =
            self.data_model.or(task.as_ref().map(|task| task.data_model)).unwrap_or_default();
        let program: &Path = task.as_ref().map_or(path, |task| &task.program);
        Ok(c::parse(program, &files::read(program)?, &specification, data_model, preprocessing, control)?)
    }
}

/// Which of a model's properties are meant.
#[derive(Clone, Default, clap::Args)]
pub struct Selection {
    /// A property, as in witnesses (b0, j2) or by name; may be repeated [default: every property]
    #[arg(long, value_name = "ID")]
    pub property: Vec<String>,
    /// An LTL formula over the model's signals, such as 'G(req -> F ack)', in place of its own properties
    #[arg(long, value_name = "FORMULA", conflicts_with = "property")]
    pub ltl: Option<String>,
}

impl Selection {
    /// The system to check, which for LTL extends the model's, and the properties in it.
    pub fn apply(&self, model: &Model, file: &str) -> Result<(Arc<System>, Vec<Goal>), Failure> {
        let mut system: Arc<System> = model.system.clone();
        if let Some(formula) = &self.ltl {
            let goal: Goal = format::parse_ltl(formula, Arc::make_mut(&mut system))
                .map_err(|error| format!("--ltl: {error}"))?;
            return Ok((system, vec![goal]));
        }
        if system.goals().next().is_none() {
            return Err(format!("{file}: the model has no property to check").into());
        }
        let mut goals: Vec<Goal> = system.goals().filter(|_| self.property.is_empty()).collect();
        for wanted in &self.property {
            let named = system.goals().filter(|&goal| system.name_of(goal) == Some(wanted));
            let found: Vec<Goal> = system
                .goals()
                .find(|goal| goal.to_string() == *wanted)
                .map_or_else(|| named.collect(), |goal| vec![goal]);
            if found.is_empty() {
                let shown: Vec<String> =
                    system.goals().take(8).map(|goal| super::render::property(&system, goal)).collect();
                let more: &str = if system.goals().nth(8).is_some() { ", …" } else { "" };
                return Err(
                    format!("{file} has no property `{wanted}`; it has {}{more}", shown.join(", ")).into()
                );
            }
            goals.extend(found);
        }
        goals.sort_unstable();
        goals.dedup();
        Ok((system, goals))
    }
}
