//! What to check in a program: SV-COMP's property files and task definitions.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::format::without_mark;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DataModel {
    #[default]
    Ilp32,
    Lp64,
}

impl DataModel {
    /// The width of `long` and of pointers.
    pub(super) fn long_width(self) -> u32 {
        if self == DataModel::Ilp32 { 32 } else { 64 }
    }

    pub(super) fn compiler_option(self) -> &'static str {
        if self == DataModel::Ilp32 { "-m32" } else { "-m64" }
    }

    pub(super) fn name(self) -> &'static str {
        if self == DataModel::Ilp32 { "ILP32" } else { "LP64" }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Specification {
    /// No `assert` fails, and `reach_error` is never called.
    #[default]
    Assertions,
    /// This function is never called. A failed `assert` only ends the program.
    UnreachCall(String),
    NoOverflow,
}

impl Specification {
    pub fn named(name: &str) -> Option<Specification> {
        [Specification::UnreachCall("reach_error".into()), Specification::NoOverflow]
            .into_iter()
            .find(|specification| specification.name().eq_ignore_ascii_case(name))
    }

    pub fn name(&self) -> &'static str {
        if *self == Specification::NoOverflow { "no-overflow" } else { "unreach-call" }
    }

    /// Reads the content of a `.prp` file.
    pub fn parse(bytes: &[u8]) -> Option<Specification> {
        let text: String = String::from_utf8_lossy(without_mark(bytes).ok()?).split_whitespace().collect();
        let lowered: String = text.to_ascii_lowercase();
        let event: &str = lowered.strip_prefix("check(init(main()),ltl(g!")?.strip_suffix("))")?;
        if event == "overflow" {
            return Some(Specification::NoOverflow);
        }
        let length: usize = event.strip_prefix("call(")?.strip_suffix("())")?.len();
        let function: &str = &text[text.len() - "())))".len() - length..][..length];
        let is_name: bool = function.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then(|| Specification::UnreachCall(function.into()))
    }

    pub(super) fn formula(&self) -> String {
        match self {
            Specification::Assertions => "G ! call(reach_error())".into(),
            Specification::UnreachCall(function) => format!("G ! call({function}())"),
            Specification::NoOverflow => "G ! overflow".into(),
        }
    }

    /// SV-COMP renamed its error function, and tasks and property files of both ages are in use.
    pub(super) fn forbids(&self, function: &str) -> bool {
        let is_usual = |name: &str| name == "reach_error" || name == "__VERIFIER_error";
        match self {
            Specification::Assertions => is_usual(function) || function == "__assert_fail",
            Specification::UnreachCall(name) => name == function || is_usual(name) && is_usual(function),
            Specification::NoOverflow => false,
        }
    }
}

/// An SV-COMP task definition.
#[derive(Clone, Debug)]
pub struct Task {
    pub program: PathBuf,
    pub data_model: DataModel,
    /// The supported properties, unreach-call first, each with whether it is expected to hold.
    pub properties: Vec<(Specification, Option<bool>)>,
}

#[derive(Deserialize)]
struct Definition {
    input_files: Files,
    #[serde(default)]
    properties: Vec<PropertyEntry>,
    #[serde(default)]
    options: TaskOptions,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Files {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

#[derive(Deserialize)]
struct PropertyEntry {
    property_file: PathBuf,
    expected_verdict: Option<bool>,
}

#[derive(Default, Deserialize)]
struct TaskOptions {
    language: Option<String>,
    data_model: Option<String>,
}

impl Task {
    /// `path` is where the definition lies. A property file that was not copied along is known by its name.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Task, String> {
        let fail = |message: &dyn std::fmt::Display| format!("{}: {message}", path.display());
        let content: &[u8] = without_mark(bytes).map_err(|error| fail(&error.message))?;
        let definition: Definition = serde_saphyr::from_str(&String::from_utf8_lossy(content))
            .map_err(|error| fail(&error.to_string().trim_start_matches("error: ")))?;
        let folder: &Path = path.parent().unwrap_or(Path::new(""));
        let program: PathBuf = match definition.input_files {
            Files::One(file) => folder.join(file),
            Files::Many(files) if files.len() == 1 => folder.join(&files[0]),
            Files::Many(_) => return Err(fail(&"a task must have one input file")),
        };
        if definition.options.language.is_some_and(|language| !language.eq_ignore_ascii_case("c")) {
            return Err(fail(&"only tasks in C are supported"));
        }
        let wanted: String = definition.options.data_model.unwrap_or(DataModel::default().name().into());
        let data_model: DataModel = [DataModel::Ilp32, DataModel::Lp64]
            .into_iter()
            .find(|model| model.name().eq_ignore_ascii_case(&wanted))
            .ok_or_else(|| fail(&"the data model must be ILP32 or LP64"))?;
        let property = |entry: &PropertyEntry| -> Option<(Specification, Option<bool>)> {
            let specification: Specification = match std::fs::read(folder.join(&entry.property_file)) {
                Ok(bytes) => Specification::parse(&bytes)?,
                Err(_) => Specification::named(entry.property_file.file_stem()?.to_str()?)?,
            };
            Some((specification, entry.expected_verdict))
        };
        let mut properties: Vec<_> = definition.properties.iter().filter_map(property).collect();
        properties.sort_by_key(|property| property.0 == Specification::NoOverflow);
        Ok(Task { program, data_model, properties })
    }
}
