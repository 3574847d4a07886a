//! The models to run: from files, folders and manifests.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use walkdir::WalkDir;

use super::Answer;
use crate::cli::input::{is_task, read_task};
use crate::cli::{Failure, files};

const EXTENSIONS: [&str; 8] = ["btor2", "btor", "aig", "aag", "c", "i", "yml", "yaml"];

pub struct Case {
    pub path: PathBuf,
    /// The folder that it lies in, from the given one down.
    pub family: String,
    pub name: String,
    pub expected: Answer,
    pub property: Option<String>,
}

#[derive(Deserialize)]
struct ManifestRow {
    file: PathBuf,
    #[serde(default)]
    expected: String,
    property: Option<String>,
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    known.contains(&&*files::extension(path))
}

fn case(root: &Path, path: PathBuf, expected: Answer, property: Option<String>) -> Case {
    let root_name: PathBuf = root
        .join(".")
        .canonicalize()
        .ok()
        .and_then(|root| root.file_name().map(PathBuf::from))
        .unwrap_or_default();
    let family: PathBuf = root_name
        .join(path.parent().and_then(|folder| folder.strip_prefix(root).ok()).unwrap_or(Path::new("")));
    let name: String = path.file_name().unwrap_or_default().to_string_lossy().into();
    let name: String = property.as_ref().map_or(name.clone(), |property| format!("{name}:{property}"));
    Case {
        family: family.iter().map(|part| part.to_string_lossy()).join("/"),
        name,
        path,
        expected,
        property,
    }
}

fn from_manifest(manifest: &Path) -> Result<Vec<Case>, Failure> {
    let (root, bytes): (&Path, Vec<u8>) =
        (manifest.parent().unwrap_or(Path::new("")), files::read(manifest)?);
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(&bytes[..]);
    let lowered: Result<csv::StringRecord, String> = reader
        .headers()
        .map(|header| header.iter().map(str::to_lowercase).collect())
        .map_err(|error| error.to_string());
    reader.set_headers(lowered.map_err(|error| format!("{}: {error}", manifest.display()))?);
    let mut cases: Vec<Case> = Vec::new();
    for (line, row) in (2..).zip(reader.deserialize::<ManifestRow>()) {
        let problem = |text: String| -> Failure { format!("{}:{line}: {text}", manifest.display()).into() };
        let row: ManifestRow = row.map_err(|error| {
            problem(format!("{error}; a manifest is tab-separated, with a column `file`"))
        })?;
        let expected: Answer = match &*row.expected.to_lowercase() {
            _ if row.file.as_os_str().is_empty() => continue,
            "safe" => Answer::Safe,
            "unsafe" => Answer::Unsafe,
            "refused" => Answer::Error,
            "unknown" | "" | "-" => Answer::Unknown,
            other => return Err(problem(format!("`{other}` is not safe, unsafe, unknown or refused"))),
        };
        if !root.join(&row.file).is_file() {
            return Err(problem(format!("there is no file {}", row.file.display())));
        }
        cases.push(case(root, root.join(row.file), expected, row.property));
    }
    Ok(cases)
}

/// A task gives one case for each supported property and stands for its program.
fn from_files(root: &Path, paths: Vec<PathBuf>) -> Result<Vec<Case>, Failure> {
    let (tasks, models): (Vec<PathBuf>, Vec<PathBuf>) = paths.into_iter().partition(|path| is_task(path));
    let (mut cases, mut programs): (Vec<Case>, HashSet<PathBuf>) = Default::default();
    for path in tasks {
        let task = read_task(&path)?;
        // A preprocessed program has its source beside it.
        programs.extend([task.program.with_extension("c"), task.program]);
        for (specification, holds) in task.properties {
            let expected: Answer =
                holds.map_or(Answer::Unknown, |holds| if holds { Answer::Safe } else { Answer::Unsafe });
            cases.push(case(root, path.clone(), expected, Some(specification.name().into())));
        }
    }
    let models = models.into_iter().filter(|path| !programs.contains(path));
    Ok(cases.into_iter().chain(models.map(|path| case(root, path, Answer::Unknown, None))).collect())
}

pub fn collect(paths: &[PathBuf]) -> Result<Vec<Case>, Failure> {
    let mut cases: Vec<Case> = Vec::new();
    for path in paths {
        let found: Vec<Case> = if path.join("manifest.tsv").is_file() {
            from_manifest(&path.join("manifest.tsv"))?
        } else if has_extension(path, &["tsv"]) {
            from_manifest(path)?
        } else if path.is_file() {
            from_files(path.parent().unwrap_or(Path::new("")), vec![path.clone()])?
        } else {
            let entries: Vec<walkdir::DirEntry> =
                WalkDir::new(path).sort_by_file_name().into_iter().try_collect()?;
            let models = entries
                .into_iter()
                .map(walkdir::DirEntry::into_path)
                .filter(|file| file.is_file() && has_extension(file, &EXTENSIONS));
            from_files(path, models.collect())?
        };
        if found.is_empty() {
            return Err(format!("{} holds no models", path.display()).into());
        }
        cases.extend(found);
    }
    let cases: Vec<Case> =
        cases.into_iter().unique_by(|case| (case.path.canonicalize().ok(), case.property.clone())).collect();
    match cases.iter().duplicates_by(|case| (&case.family, &case.name)).next() {
        Some(twin) => Err(format!(
            "two models would be reported as {}/{}; name a folder above both",
            twin.family, twin.name
        )
        .into()),
        None => Ok(cases),
    }
}
