//! `polycube convert`.

use std::path::{Path, PathBuf};

use polycube::format::{self, Format, Model};

use super::files::Output;
use super::input::Input;
use super::outputs::format_of;
use super::progress::Progress;
use super::{Exit, Failure};

pub fn run(paths: &Input) -> Result<Exit, Failure> {
    let (input, path): (Input, PathBuf) = paths.with_last("the file to write")?;
    let format: Format = (format_of(&path).or((path == Path::new("-")).then_some(Format::Btor2)))
        .ok_or_else(|| format!("{} must end in .btor2, .btor, .aag or .aig", path.display()))?;
    let output: Output = Output::prepare(&path, &input.paths())?;
    let read: Result<Model, String> =
        Progress::start(None).during("reading", move |control| input.read(format::parse, control))?;
    let Ok(model) = read else { return Ok(Exit::Undecided) };
    output.write(|out| format::write_model(out, &model, format)).map(|()| Exit::Success)
}
