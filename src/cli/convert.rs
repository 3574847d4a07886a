//! `polycube convert`.

use std::path::{Path, PathBuf};

use polycube::format::{self, Format, Model};

use super::files::Output;
use super::input::Input;
use super::outputs::format_of;
use super::progress::Progress;
use super::{Exit, Failure};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The file to write: .btor2, .btor, .aag or .aig; `-` prints BTOR2
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Failure> {
    let format: Format = (format_of(&arguments.output)
        .or((arguments.output == Path::new("-")).then_some(Format::Btor2)))
    .ok_or_else(|| format!("{} must end in .btor2, .btor, .aag or .aig", arguments.output.display()))?;
    let (output, input): (Output, Input) =
        (Output::prepare(&arguments.output, &arguments.input.paths())?, arguments.input.clone());
    let read: Result<Model, String> =
        Progress::start(None).during("reading", move |control| input.read(format::parse, control))?;
    let Ok(model) = read else { return Ok(Exit::Undecided) };
    output.write(|out| format::write_model(out, &model, format)).map(|()| Exit::Success)
}
