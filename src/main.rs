//! The `polycube` command.

mod cli;

use std::io::Write;

fn main() {
    let code: cli::Exit = cli::run();
    std::io::stdout().flush().ok();
    // Engines that lost may still be inside Z3 or CaDiCaL, whose static destructors must not run under them.
    // SAFETY: `_exit` has no preconditions, and all output has been flushed.
    unsafe { libc::_exit(code as i32) }
}
