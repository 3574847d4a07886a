//! The command line, run as a user would.

mod c;
mod check;
mod common;
mod compare;
mod compat;
mod corpus;
mod evidence;
mod formats;
mod limits;
mod liveness;
mod verilog;
