//! Verilog and SystemVerilog, through the installed Yosys.
//!
//! Yosys runs in a temporary folder on copies and links with names of our own, so no name of the user's
//! reaches its script.

use std::fmt::Write;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Model, Preprocessing, lines, quote, tool, without_mark};
use crate::control::Control;

/// With one clock, a step is one of its cycles. With several, or with both edges, a step is one instant.
const CLOCKINGS: [&str; 2] = ["async2sync", "memory_map; clk2fflogic"];

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$')
}

struct Workshop {
    folder: tempfile::TempDir,
    /// Our name for each file and folder, and the user's.
    names: Vec<(String, String)>,
    /// The commands that read the design.
    reading: String,
}

impl Workshop {
    fn link(&mut self, folder: &Path) -> std::io::Result<String> {
        let name: String = format!("polycube_folder{}_", self.names.len());
        symlink(std::path::absolute(folder.join("."))?, self.folder.path().join(&name))?;
        self.names.push((format!("{name}/"), folder.join("").display().to_string()));
        Ok(format!(" -I {name}"))
    }

    fn new(files: &[(PathBuf, Vec<u8>)], defines: &str, includes: &[PathBuf]) -> std::io::Result<Workshop> {
        let reading: String = "read_verilog -formal -sv defines.sv\n".into();
        let mut workshop: Workshop = Workshop { folder: tempfile::tempdir()?, names: Vec::new(), reading };
        std::fs::write(workshop.folder.path().join("defines.sv"), defines)?;
        let common: String =
            includes.iter().map(|folder| workshop.link(folder)).collect::<std::io::Result<_>>()?;
        for (number, (path, bytes)) in files.iter().enumerate() {
            let (own, name): (String, String) =
                (workshop.link(path.parent().unwrap_or(Path::new("")))?, format!("polycube_file{number}.sv"));
            let text = String::from_utf8_lossy(
                without_mark(bytes)
                    .map_err(|error| std::io::Error::other(format!("{}:{error}", path.display())))?,
            );
            std::fs::write(workshop.folder.path().join(&name), lines(&text).join("\n") + "\n")?;
            writeln!(workshop.reading, "read_verilog -formal -sv -defer{own}{common} {name}")
                .expect("writing to a string");
            workshop.names.push((name, path.display().to_string()));
        }
        Ok(workshop)
    }

    fn in_users_names(&self, text: &str) -> String {
        self.names.iter().fold(text.to_owned(), |text, (ours, theirs)| text.replace(ours, theirs))
    }

    /// Returns the design as BTOR2, and its clocks.
    fn synthesise(&self, top: &str, clocking: &str, control: &Control) -> Result<[Vec<u8>; 2], String> {
        let script: String = format!(
            "{}prep -top {top} -flatten\nhierarchy -simcheck\nmemory_nordff\n{clocking}\nchformal -cover -remove\n\
             select -assert-none t:$live\nchformal -assume -early\nopt_clean\nsetundef -undriven -anyseq\ndffunmap\nwrite_btor -i clocks design.btor2\n",
            self.reading
        );
        std::fs::write(self.folder.path().join("script.ys"), script).map_err(|error| error.to_string())?;
        let mut command: Command = Command::new(std::env::var_os("YOSYS").unwrap_or("yosys".into()));
        command.args(["-q", "-s", "script.ys"]).current_dir(self.folder.path()).stdin(Stdio::null());
        let output: Output = tool::run(&mut command, control).map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                "Verilog needs Yosys, which is not on the PATH or in $YOSYS. Install it with \
                `apt install yosys` or `conda install -c conda-forge yosys`"
                    .into()
            }
            _ => format!("cannot run Yosys: {error}"),
        })?;
        let said: String =
            self.in_users_names(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end());
        if said.contains("t:$live") {
            return Err(
                "liveness assertions such as `s_eventually` are not supported; state them with --ltl".into(),
            );
        }
        let [design, clocks] =
            ["design.btor2", "clocks"].map(|name| std::fs::read(self.folder.path().join(name)).ok());
        design
            .zip(clocks)
            .filter(|_| output.status.success())
            .map(<[_; 2]>::from)
            .ok_or(format!("Yosys failed:\n{said}"))
    }
}

/// Yosys lists a clock once for each of its names, and gives a signal another name by extending it with 0 bits.
fn has_one_clock(design: &str, info: &str) -> bool {
    let alias = |line: &'_ str| match line.split(' ').collect_vec()[..] {
        [id, "uext", _, signal, "0", ..] => Some((id.to_owned(), signal.to_owned())),
        _ => None,
    };
    let aliases: FxHashMap<String, String> =
        design.lines().filter(|line| line.contains(" uext ")).filter_map(alias).collect();
    let signal = |id: &str| {
        std::iter::successors(Some(id), |&id| aliases.get(id).map(String::as_str)).last().map(str::to_owned)
    };
    let edges = info
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|(edge, _)| matches!(*edge, "posedge" | "negedge" | "event"));
    edges
        .map(|(edge, id)| (edge, signal(id)))
        .unique()
        .at_most_one()
        .is_ok_and(|clock| clock.is_none_or(|clock| clock.0 != "event"))
}

/// Reads the module `top` from `files`, each given with its content.
pub fn parse_verilog(
    files: &[(PathBuf, Vec<u8>)],
    top: &str,
    preprocessing: &Preprocessing,
    control: &Control,
) -> Result<Model, String> {
    if !is_identifier(top) {
        return Err(format!("{} is not a plain module name", quote(top)));
    }
    let define = |define: &String| match define.split_once('=').unwrap_or((define, "")) {
        (name, value) if is_identifier(name) && !value.contains(['\n', '\r']) && !value.ends_with('\\') => {
            Ok(format!("`define {name} {value}\n"))
        }
        _ => Err(format!("{} is not NAME or NAME=VALUE", quote(define))),
    };
    let defines: String = preprocessing.defines.iter().map(define).collect::<Result<_, _>>()?;
    let workshop: Workshop =
        Workshop::new(files, &defines, &preprocessing.includes).map_err(|error| error.to_string())?;
    let [mut design, clocks]: [Vec<u8>; 2] = workshop.synthesise(top, CLOCKINGS[0], control)?;
    if !has_one_clock(&String::from_utf8_lossy(&design), &String::from_utf8_lossy(&clocks)) {
        [design, _] = workshop.synthesise(top, CLOCKINGS[1], control)?;
    }
    let mut model: Model =
        super::parse(&design).map_err(|error| format!("in the BTOR2 that Yosys wrote, line {error}"))?;
    for property in &mut Arc::make_mut(&mut model.system).properties {
        // Yosys names an assertion without a label by its place.
        let place: Option<String> = property.name.take_if(|name| name.contains("polycube_f"));
        let location: Option<String> = property.location.take().or(place);
        let line = |location: &str| -> Option<String> {
            let (file, position): (&str, &str) = location.rsplit('|').next()?.rsplit_once(':')?;
            Some(
                workshop
                    .in_users_names(&format!("{file}:{}", position.rsplit('-').next()?.split('.').next()?)),
            )
        };
        property.location = location.as_deref().and_then(line);
    }
    Ok(model)
}
