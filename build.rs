//! Finds a Z3 that the `z3` crate supports, and installs one if the machine has none.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The oldest release that the `z3` crate supports; Debian 12's is older.
const OLDEST_SUPPORTED: &str = "4.13.3";
/// The release that the tests and benchmarks ran on, as its makers publish it on PyPI.
const WHEEL_VERSION: &str = "5.5.0.0";

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=Z3_LIB_DIR");
    let folder: PathBuf = match env::var_os("Z3_LIB_DIR") {
        Some(folder) => folder.into(),
        None if system_z3_is_supported() => return,
        None => install_wheel(),
    };
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-arg=-Wl,-rpath,{}", folder.display());
}

fn system_z3_is_supported() -> bool {
    let mut query = pkg_config::Config::new();
    query.cargo_metadata(false).atleast_version(OLDEST_SUPPORTED);
    query.probe("z3").is_ok()
}

/// The library goes under Cargo's home, not `OUT_DIR`, which `cargo install` deletes.
fn install_wheel() -> PathBuf {
    let home: PathBuf = home::cargo_home().expect("Cargo has a home folder");
    let target: PathBuf = home.join("polycube").join(format!("z3-{WHEEL_VERSION}"));
    let library: PathBuf = target.join("z3").join("lib");
    if !library.is_dir() && !pip_install(&target) {
        panic!(
            "Polycube needs Z3 {OLDEST_SUPPORTED} or later and could not get it with pip. \
             Install Python's pip, or set Z3_LIB_DIR to the folder that holds libz3."
        );
    }
    library
}

fn pip_install(target: &Path) -> bool {
    Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", "--target"])
        .arg(target)
        .arg(format!("z3-solver=={WHEEL_VERSION}"))
        .status()
        .is_ok_and(|status| status.success())
}
