//! Declarations, and the objects that they create.

use lang_c::ast::{Declaration, DeclarationSpecifier, Initializer, StorageClassSpecifier};
use lang_c::span::{Node, Span};

use super::memory::Place;
use super::type_names::has_attribute;
use super::{Entity, Global, Lowered, Lowering};
use crate::format::c::graph::{Note, Variable};
use crate::format::c::types::Type;
use crate::term::Term;

/// A counterexample gives the arbitrary values of an object with up to this many integers.
const MOST_NOTED: usize = 1024;

fn has_class(specifiers: &[Node<DeclarationSpecifier>], class: StorageClassSpecifier) -> bool {
    specifiers
        .iter()
        .any(|own| matches!(&own.node, DeclarationSpecifier::StorageClass(own) if own.node == class))
}

impl<'a> Lowering<'a> {
    /// Refuses functions that run without being called.
    pub(super) fn check_attributes(
        &self,
        specifiers: &[Node<DeclarationSpecifier>],
        declarator: &lang_c::ast::Declarator,
    ) -> Lowered<()> {
        let lists = specifiers.iter().filter_map(|specifier| match &specifier.node {
            DeclarationSpecifier::Extension(extensions) => Some(extensions),
            _ => None,
        });
        match lists
            .chain([&declarator.extensions])
            .any(|list| has_attribute(list, &["constructor", "destructor", "cleanup"]))
        {
            true => self.unsupported("a constructor, destructor or cleanup attribute"),
            false => Ok(()),
        }
    }

    pub(super) fn declare_in_file(&mut self, declaration: &'a Node<Declaration>) -> Lowered<()> {
        let (specifiers, base) =
            (&declaration.node.specifiers, self.declared_type(&declaration.node.specifiers));
        for Node { node: item, span } in &declaration.node.declarators {
            self.check_attributes(specifiers, &item.declarator.node)?;
            let (name, ty): (&str, Type) = self.derive(base.clone(), Some(&item.declarator));
            if self.declares_no_object(specifiers, name, &ty) {
                continue;
            }
            let index: usize =
                if let Some(&Entity::Global(index)) = self.lookup(name) { index } else { self.globals.len() };
            if index == self.globals.len() {
                let at: usize = span.start;
                self.globals.push(Global {
                    name,
                    ty: ty.clone(),
                    at,
                    initialiser: None,
                    is_defined: false,
                    place: None,
                });
            }
            let global: &mut Global = &mut self.globals[index];
            global.is_defined |=
                item.initializer.is_some() || !has_class(specifiers, StorageClassSpecifier::Extern);
            global.initialiser = global.initialiser.or(item.initializer.as_ref());
            if matches!(global.ty, Type::Array(_, None)) {
                global.ty = ty;
            }
            self.bind(name, Entity::Global(index));
        }
        Ok(())
    }

    /// Binds a typedef or a function, and says whether it was one.
    fn declares_no_object(
        &mut self,
        specifiers: &[Node<DeclarationSpecifier>],
        name: &str,
        ty: &Type,
    ) -> bool {
        match ty {
            _ if has_class(specifiers, StorageClassSpecifier::Typedef) => {
                self.bind(name, Entity::Type(ty.clone()))
            }
            Type::Function(result) => self.bind(name, Entity::Function((**result).clone())),
            _ => return false,
        }
        true
    }

    pub(super) fn global(&mut self, index: usize) -> Lowered<Place> {
        let Global { name, ref ty, at, initialiser, is_defined, ref place } = self.globals[index];
        match place {
            Some(place) => Ok(place.clone()),
            // While the file is still being read, only its type is asked for.
            None if self.frames.len() == 1 => self.object(name, ty.clone(), initialiser, 0),
            None if !is_defined => self.refuse(format!("`{name}` is declared but not defined")),
            None => {
                let (ty, scope): (Type, usize) = (ty.clone(), std::mem::take(&mut self.scope));
                let lowered: Lowered<Place> = self.object(name, ty, initialiser, 0).inspect(|place| {
                    self.globals[index].place = Some(place.clone());
                    self.register(name, at, place);
                    self.initialise_first(place, initialiser);
                });
                self.scope = scope;
                lowered
            }
        }
    }

    /// Adds the initialisation of a lasting object to what runs before `main`.
    fn initialise_first(&mut self, place: &Place, initialiser: Option<&'a Node<Initializer>>) {
        let (start, span, effects): (usize, Span, usize) = (self.new_block(), self.span, self.effects);
        let resume: usize = std::mem::replace(&mut self.block, start);
        self.attempt(|this| this.initialise(place, initialiser));
        self.graph.blocks[self.prologue].exit = super::Exit::Jump(start);
        (self.prologue, self.block, self.span, self.effects) = (self.block, resume, span, effects);
    }

    fn object(
        &mut self,
        name: &str,
        ty: Type,
        initialiser: Option<&'a Node<Initializer>>,
        depth: usize,
    ) -> Lowered<Place> {
        let ty: Type = match (ty, initialiser) {
            (Type::Array(element, None), Some(initialiser)) => self.sized_by(element, initialiser)?,
            (Type::Array(_, None), None) => {
                return self.unsupported("an array of variable or unknown length");
            }
            (ty, _) => ty,
        };
        self.allocate(name, self.complete(ty), depth)
    }

    /// Makes an object known to invariants.
    pub(super) fn register(&mut self, name: &str, declared_at: usize, place: &Place) {
        let part = |(path, place): (String, Place)| match (place.ty, self.graph.slots[place.slot]) {
            (Type::Int(int), slot) if !self.graph.terms[slot].sort.is_array() => Some((path, slot, int)),
            _ => None,
        };
        let parts = self.integers_outside_arrays(place).into_iter().filter_map(part).collect();
        self.graph.variables.push(Variable { name: name.into(), scope: self.scope, declared_at, parts });
    }

    pub(super) fn declare(&mut self, declaration: &'a Node<Declaration>) {
        let (specifiers, base) =
            (&declaration.node.specifiers, self.declared_type(&declaration.node.specifiers));
        for Node { node: item, span } in &declaration.node.declarators {
            self.span = *span;
            let (name, ty): (&str, Type) = self.derive(base.clone(), Some(&item.declarator));
            if self.declares_no_object(specifiers, name, &ty) {
                continue;
            }
            // Whatever fails below, the name no longer means what it did outside.
            self.bind(name, Entity::Type(Type::Unsupported("an object without a definition")));
            if has_class(specifiers, StorageClassSpecifier::Extern) {
                self.scopes[0].names.get(name).cloned().into_iter().for_each(|outer| self.bind(name, outer));
                continue;
            }
            self.attempt(|this| {
                this.check_attributes(specifiers, &item.declarator.node)?;
                match has_class(specifiers, StorageClassSpecifier::Static) {
                    true => this.declare_static(name, ty, item.initializer.as_ref(), span.start),
                    false => this.declare_local(name, ty, item.initializer.as_ref(), *span),
                }
            });
        }
    }

    fn declare_static(
        &mut self,
        name: &str,
        ty: Type,
        initialiser: Option<&'a Node<Initializer>>,
        at: usize,
    ) -> Lowered<()> {
        // Each inlined copy of the function has its own local types, but the same slots.
        let fresh: Place = self.object(name, ty, initialiser, 0)?;
        let place: Place =
            Place { slot: self.statics.entry(at).or_insert(fresh.clone()).slot, ..fresh.clone() };
        self.bind(name, Entity::Object(place.clone()));
        self.register(name, at, &place);
        if place.slot == fresh.slot {
            self.initialise_first(&place, initialiser);
        }
        Ok(())
    }

    fn declare_local(
        &mut self,
        name: &str,
        ty: Type,
        initialiser: Option<&'a Node<Initializer>>,
        span: Span,
    ) -> Lowered<()> {
        let place: Place = self.object(name, ty, initialiser, self.scopes[self.scope].depth)?;
        let slots: std::ops::Range<usize> = place.slot..self.graph.slots.len();
        self.bind(name, Entity::Object(place.clone()));
        self.register(name, span.start, &place);
        self.scopes[self.scope].slots.extend(slots.clone());
        if !self.frame().gotos.is_empty() {
            self.forget_in(self.scopes[self.scope].entry, slots.clone());
        }
        if initialiser.is_none_or(|initialiser| super::initialisers::mentions(initialiser, name)) {
            self.forget_in(self.block, slots);
        }
        if initialiser.is_some() {
            self.note(Note::Statement(span.start), Term::FALSE);
            return self.initialise(&place, initialiser);
        }
        for (path, part) in self.integers(&place, MOST_NOTED).unwrap_or_default() {
            let (value, int) = self.load(&part).and_then(|value| self.integer(value))?;
            self.note(Note::Uninitialised(span.end, int, name.into(), path), value);
        }
        Ok(())
    }
}
