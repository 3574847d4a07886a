//! Lowers a translation unit to one control-flow graph, from `main` down.
//!
//! What is not supported becomes a block that refuses the program, so it only matters if it is reached.

mod calls;
mod declarations;
mod expressions;
mod initialisers;
mod literals;
mod memory;
mod operators;
mod pointers;
mod statements;
mod type_names;

use std::rc::Rc;

use lang_c::ast::{ExternalDeclaration, Initializer, TranslationUnit};
use lang_c::span::{Node, Span};
use rustc_hash::FxHashMap;

use super::graph::{Block, Exit, Fault, Graph, Instruction, Note};
use super::types::{Int, Type, Types};
use super::{DataModel, Refusal, Specification};
use crate::term::{Term, Terms};
use calls::Function;
use memory::Place;
use pointers::{Pointer, Target};
use statements::Switch;

/// Inlining can multiply a program's size; this is where it stops.
const MOST_TERMS_AND_BLOCKS: usize = 2_000_000;

type Lowered<T> = Result<T, Refusal>;

#[derive(Clone)]
enum Value {
    Void,
    Int(Term, Int),
    Pointer(Pointer),
    Struct(Place),
}

#[derive(Clone)]
enum Entity {
    Object(Place),
    /// An object that lasts for the whole run. It gets its slots at its first use.
    Global(usize),
    Constant(Term, Int),
    /// A typedef, or under a key with a blank in it, a tag.
    Type(Type),
    /// Holds the return type.
    Function(Type),
}

struct Global<'a> {
    name: &'a str,
    ty: Type,
    at: usize,
    initialiser: Option<&'a Node<Initializer>>,
    is_defined: bool,
    place: Option<Place>,
}

#[derive(Default)]
struct Scope {
    names: FxHashMap<String, Entity>,
    /// The block that enters it from the front.
    entry: usize,
    slots: Vec<usize>,
    /// How many scopes are open around it, those of callers included.
    depth: usize,
}

/// One inlined call.
#[derive(Default)]
struct Frame<'a> {
    function: &'a str,
    result: Option<Place>,
    result_slots: std::ops::Range<usize>,
    exit: usize,
    /// Each label's block and scope.
    labels: FxHashMap<&'a str, (usize, usize)>,
    /// What is wrong with a label. Where it would be reached from is not known, so it refuses the whole call.
    fault: Option<Refusal>,
    /// For each `goto`: a block of its own, its scope, its label and its position.
    gotos: Vec<(usize, usize, &'a str, usize)>,
    breaks: Vec<usize>,
    continues: Vec<usize>,
    switches: Vec<Switch>,
}

struct Lowering<'a> {
    graph: Graph,
    types: Types,
    specification: &'a Specification,
    packs_structs: bool,
    /// The block that is being filled.
    block: usize,
    /// Where the source is being read.
    span: Span,
    scopes: Vec<Scope>,
    scope: usize,
    frames: Vec<Frame<'a>>,
    functions: FxHashMap<&'a str, Rc<Function<'a>>>,
    globals: Vec<Global<'a>>,
    /// The static local that is declared at each position.
    statics: FxHashMap<usize, Place>,
    /// The last block of the chain that initialises globals.
    prologue: usize,
    /// What the pointer variable that starts at each slot points into.
    targets: FxHashMap<usize, Target>,
    name_counts: FxHashMap<String, usize>,
    /// How many assignments there have been.
    effects: usize,
}

pub(super) fn lower(
    unit: &TranslationUnit,
    text: &str,
    specification: &Specification,
    data_model: DataModel,
) -> Lowered<Graph> {
    let goal: Fault = if *specification == Specification::NoOverflow { Fault::Overflow } else { Fault::Call };
    let mut lowering: Lowering = Lowering {
        graph: Graph {
            goal: Some(goal),
            parents: vec![0],
            blocks: vec![Block::default()],
            ..Graph::default()
        },
        types: Types { records: Vec::new(), data_model },
        specification,
        packs_structs: text.lines().any(|line| line.starts_with('#') && line.contains("pack")),
        block: 0,
        span: Span::span(0, 0),
        scopes: vec![Scope::default()],
        scope: 0,
        frames: vec![Frame::default()],
        functions: FxHashMap::default(),
        globals: Vec::new(),
        statics: FxHashMap::default(),
        prologue: 0,
        targets: FxHashMap::default(),
        name_counts: FxHashMap::from_iter([("pc".into(), 1)]),
        effects: 0,
    };
    lowering.graph.terms.rewriting = true;
    lowering.block = lowering.new_block();
    for item in &unit.0 {
        lowering.span = item.span;
        match &item.node {
            ExternalDeclaration::Declaration(declaration) => lowering.declare_in_file(declaration)?,
            ExternalDeclaration::FunctionDefinition(definition) => lowering.define_function(definition)?,
            ExternalDeclaration::StaticAssert(_) => {}
        }
    }
    let start: usize = lowering.new_block();
    lowering.block = start;
    lowering.run_main()?;
    lowering.check_size()?;
    lowering.graph.blocks[lowering.prologue].exit = Exit::Jump(start);
    Ok(lowering.graph)
}

impl<'a> Lowering<'a> {
    fn terms(&mut self) -> &mut Terms {
        &mut self.graph.terms
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the file has a frame")
    }

    fn refuse<T>(&self, message: impl Into<String>) -> Lowered<T> {
        Err(Refusal { at: self.span.start, message: message.into() })
    }

    fn unsupported<T>(&self, what: &str) -> Lowered<T> {
        self.refuse(format!("{what} is not supported"))
    }

    fn check_size(&self) -> Lowered<()> {
        if self.graph.terms.count() + self.graph.blocks.len() + self.effects > MOST_TERMS_AND_BLOCKS {
            return self.refuse(format!(
                "with its calls inlined, the program has over {MOST_TERMS_AND_BLOCKS} operations"
            ));
        }
        Ok(())
    }

    fn new_block(&mut self) -> usize {
        self.graph.blocks.push(Block::default());
        self.graph.blocks.len() - 1
    }

    /// Ends the present block, and goes on in `next`.
    fn leave(&mut self, exit: Exit, next: usize) {
        self.graph.blocks[std::mem::replace(&mut self.block, next)].exit = exit;
    }

    fn enter(&mut self, block: usize) {
        self.leave(Exit::Jump(block), block);
    }

    /// Ends the present block; what follows is dead unless it has a label.
    fn finish(&mut self, exit: Exit) {
        let dead: usize = self.new_block();
        self.leave(exit, dead);
    }

    /// Goes on in a new block if `condition` holds, and in `otherwise` if not.
    fn branch(&mut self, condition: Term, otherwise: usize) {
        let then: usize = self.new_block();
        let exit: Exit = match condition {
            Term::TRUE => Exit::Jump(then),
            Term::FALSE => Exit::Jump(otherwise),
            _ => Exit::Branch(condition, then, otherwise),
        };
        self.leave(exit, then);
    }

    fn note(&mut self, note: Note, value: Term) {
        self.graph.blocks[self.block].instructions.push(Instruction::Note(note, value));
    }

    fn assign(&mut self, slot: Term, value: Term) {
        self.effects += 1;
        self.graph.blocks[self.block].instructions.push(Instruction::Assign(slot, value));
    }

    /// Unless `condition` holds, the program ends here with `fault`.
    fn require(&mut self, condition: Term, fault: Fault) {
        if condition != Term::TRUE {
            let (failure, note) = (self.new_block(), Note::Failure(fault, self.span));
            self.graph.blocks[failure].instructions.push(Instruction::Note(note, Term::FALSE));
            self.branch(condition, failure);
        }
    }

    /// Lowers a piece that no jump can enter. If it is not supported, reaching it refuses the program.
    fn attempt<T>(&mut self, piece: impl FnOnce(&mut Self) -> Lowered<T>) -> Option<T> {
        let (start, scope, frames): (usize, usize, usize) = (self.new_block(), self.scope, self.frames.len());
        self.enter(start);
        let lowered: Lowered<T> = self.check_size().and_then(|()| piece(self));
        lowered
            .map_err(|refusal| {
                self.frames.truncate(frames);
                (self.block, self.scope) = (start, scope);
                self.finish(Exit::Refuse(refusal));
            })
            .ok()
    }

    /// Lowers a piece that is never run, as the operand of `sizeof` is.
    fn unevaluated<T>(&mut self, piece: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let (dead, effects): (usize, usize) = (self.new_block(), self.effects);
        let live: usize = std::mem::replace(&mut self.block, dead);
        let lowered: Lowered<T> = piece(self);
        (self.block, self.effects) = (live, effects);
        lowered
    }

    /// Runs `inside` in a new scope that sees the names of `parent`.
    fn scoped<T>(&mut self, parent: usize, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (entry, body): (usize, usize) = (self.new_block(), self.new_block());
        self.enter(entry);
        self.enter(body);
        self.scopes.push(Scope { entry, depth: self.scopes[self.scope].depth + 1, ..Scope::default() });
        self.graph.parents.push(parent);
        let outer: usize = std::mem::replace(&mut self.scope, self.scopes.len() - 1);
        let result: T = inside(self);
        self.scope = outer;
        result
    }

    /// `scope` and those around it, the file's last.
    fn enclosing(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| (scope > 0).then(|| self.graph.parents[scope]))
    }

    fn lookup(&self, name: &str) -> Option<&Entity> {
        self.enclosing(self.scope).find_map(|scope| self.scopes[scope].names.get(name))
    }

    fn bind(&mut self, name: &str, entity: Entity) {
        self.scopes[self.scope].names.insert(name.into(), entity);
    }
}
