//! The control-flow graph of a whole program. Its terms read *slots*: one variable per piece of storage.

use lang_c::span::Span;

use super::Refusal;
use super::types::Int;
use crate::term::{Term, Terms};

/// The ways in which a program can fail. Each is a property of the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Call,
    Overflow,
    Division,
    Access,
    Shift,
}

impl Fault {
    pub const ALL: [Fault; 5] = [Fault::Call, Fault::Overflow, Fault::Division, Fault::Access, Fault::Shift];

    pub fn name(self) -> &'static str {
        match self {
            Fault::Call => "unreach-call",
            Fault::Overflow => "no-overflow",
            Fault::Division => "valid-division",
            Fault::Access => "valid-index",
            Fault::Shift => "valid-shift",
        }
    }
}

/// What a counterexample shows.
#[derive(Clone, Debug)]
pub(super) enum Note {
    Statement(usize),
    /// The call at this span returns any value.
    Choice(Span, Int),
    /// The declarator that ends here leaves an integer without a value: the variable's name, and the way to the integer.
    Uninitialised(usize, Int, String, String),
    Failure(Fault, Span),
}

/// A call that has a meaning here but no definition in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Builtin {
    Assume,
    Assert,
    Error,
}

pub(super) enum Instruction {
    /// A slot and its new value.
    Assign(Term, Term),
    Note(Note, Term),
}

#[derive(Default)]
pub(super) enum Exit {
    Jump(usize),
    Branch(Term, usize, usize),
    #[default]
    Halt,
    Refuse(Refusal),
}

/// A loop statement or a label.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub at: usize,
    pub scope: usize,
    /// The variables declared before this are visible.
    pub sees_until: usize,
    /// Whether a loop's condition comes next; if not, the statement at `at` does.
    pub is_loop: bool,
}

#[derive(Default)]
pub(super) struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    pub head: Option<Head>,
}

impl Block {
    pub fn successors(&self) -> impl Iterator<Item = usize> + use<> {
        match self.exit {
            Exit::Jump(next) => [Some(next), None],
            Exit::Branch(_, then, otherwise) => [Some(otherwise), Some(then)],
            Exit::Halt | Exit::Refuse(_) => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

/// A name that an invariant might use or that hides another.
#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub name: String,
    pub scope: usize,
    pub declared_at: usize,
    /// Its integers outside arrays: the way to each, its slot and its type.
    pub parts: Vec<(String, Term, Int)>,
}

/// Block 0 is the entry.
#[derive(Default)]
pub(super) struct Graph {
    pub terms: Terms,
    pub blocks: Vec<Block>,
    pub slots: Vec<Term>,
    /// The fault that is a property even if it cannot happen.
    pub goal: Option<Fault>,
    pub variables: Vec<Variable>,
    pub parents: Vec<usize>,
    pub functions: Vec<(usize, String)>,
    pub builtins: Vec<(Span, Builtin)>,
}
