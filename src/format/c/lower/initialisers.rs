//! Initialisers, with designators and omitted braces.

use std::rc::Rc;

use lang_c::ast::{Designator, Expression, Identifier, Initializer, InitializerListItem};
use lang_c::span::{Node, Span};
use lang_c::visit::Visit;

use super::memory::{MOST_MEMBERS, Place};
use super::{Lowered, Lowering, Value};
use crate::format::c::types::{Int, Type};
use crate::term::{Sort, Term};

/// Whether `name` occurs in the initialiser.
pub(super) fn mentions(initialiser: &Node<Initializer>, name: &str) -> bool {
    struct Search<'a>(&'a str, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_identifier(&mut self, identifier: &Identifier, _: &Span) {
            self.1 |= identifier.name == self.0;
        }
    }
    let mut search: Search = Search(name, false);
    search.visit_initializer(&initialiser.node, &initialiser.span);
    search.1
}

impl<'a> Lowering<'a> {
    /// Without an initialiser, the object becomes zero.
    pub(super) fn initialise(
        &mut self,
        place: &Place,
        initialiser: Option<&'a Node<Initializer>>,
    ) -> Lowered<()> {
        if let Type::Pointer(pointee) = &place.ty
            && initialiser.is_none()
        {
            let null: Value = Value::Pointer(self.null(pointee));
            return self.store(place, null);
        }
        if initialiser.is_none_or(|initialiser| matches!(initialiser.node, Initializer::List(_))) {
            for slot in place.slot..place.slot + self.types.leaves(&place.ty) {
                let (slot, terms) = (self.graph.slots[slot], &mut self.graph.terms);
                let (sort, zero): (Sort, Term) = (terms[slot].sort, terms.number(terms.width(slot), 0));
                let content: Term = if sort.is_array() { terms.fill(sort, zero) } else { zero };
                self.assign(slot, content);
            }
        }
        match initialiser.map(|initialiser| &initialiser.node) {
            None => Ok(()),
            Some(Initializer::List(items)) => self.fill(place, items).map(drop),
            Some(Initializer::Expression(value)) => {
                self.value(value).and_then(|value| self.store(place, value))
            }
        }
    }

    /// The type of an array whose initialiser gives its length.
    pub(super) fn sized_by(
        &mut self,
        element: Rc<Type>,
        initialiser: &'a Node<Initializer>,
    ) -> Lowered<Type> {
        let Initializer::List(items) = &initialiser.node else { return self.unsupported("a string") };
        let length: u32 = self.unevaluated(|this| {
            let one: Place = this.allocate("", this.complete(Type::Array(element.clone(), Some(1))), 0)?;
            this.fill(&Place { ty: Type::Array(element.clone(), Some(u32::MAX)), ..one }, items)
        })?;
        Ok(Type::Array(element, Some(length.max(1))))
    }

    /// The element or member at `position`, if there is one. A scalar in braces is its own first part.
    fn part(&mut self, place: &Place, position: u32) -> Option<Place> {
        match &place.ty {
            Type::Array(element, Some(length)) => {
                (position < *length).then(|| self.element(place, element, *length, position))
            }
            Type::Struct(record) => ((position as usize) < self.types.records[*record].fields.len())
                .then(|| self.field(place, *record, position as usize)),
            _ => (position == 0).then(|| place.clone()),
        }
    }

    fn designated(&mut self, ty: &Type, designator: &'a Designator) -> Lowered<Vec<u32>> {
        let positions: Option<Vec<u32>> = match (ty, designator) {
            (Type::Array(..), Designator::Index(index)) => {
                u32::try_from(self.constant(index)?).ok().map(|i| vec![i])
            }
            (Type::Struct(record), Designator::Member(name)) => self
                .types
                .find(*record, &name.node.name)
                .map(|way| way.into_iter().map(|i| i as u32).collect()),
            _ => None,
        };
        positions.map_or_else(|| self.unsupported("this designator"), Ok)
    }

    /// Stores the items of one pair of braces. Returns how many of the parts of `place` they reach.
    fn fill(&mut self, place: &Place, items: &'a [Node<InitializerListItem>]) -> Lowered<u32> {
        // The aggregates that are open, each with the position that comes next in it.
        let (mut open, mut reached): (Vec<(Place, u32)>, u32) = (vec![(place.clone(), 0)], 0);
        // After a designator, braces may stand for a part that has been stored to.
        let mut has_jumped: bool = false;
        for item in items {
            self.span = item.span;
            let mut current: Place = place.clone();
            has_jumped |= !item.node.designation.is_empty();
            open.truncate(if item.node.designation.is_empty() { usize::MAX } else { 0 });
            for designator in &item.node.designation {
                for position in self.designated(&current.ty, &designator.node)? {
                    open.push((current.clone(), position));
                    current = self
                        .part(&current, position)
                        .map_or_else(|| self.refuse("the designator is out of range"), Ok)?;
                }
            }
            loop {
                let Some((around, position)) = open.last().cloned() else {
                    return self.refuse("there are too many initialisers");
                };
                if let Some(part) = self.part(&around, position) {
                    current = part;
                    break;
                }
                open.pop();
                open.last_mut().into_iter().for_each(|outer| outer.1 += 1);
            }
            reached = reached.max(open[0].1 + 1);
            match &item.node.initializer.node {
                Initializer::List(inner) => {
                    if has_jumped {
                        self.clear(&current)?;
                    }
                    self.fill(&current, inner)?;
                }
                Initializer::Expression(value) => self.fill_with(current, value, &mut open)?,
            }

            open.last_mut().expect("an aggregate is open").1 += 1;
        }
        Ok(reached)
    }

    fn clear(&mut self, place: &Place) -> Lowered<()> {
        let Some(parts) = self.integers(place, MOST_MEMBERS) else {
            return self.unsupported("designating so large a part");
        };
        parts.iter().try_for_each(|(_, part)| self.store(part, Value::Int(Term::FALSE, Int::BOOL)))
    }

    /// Descends into aggregates whose braces were left out, down to the part that takes `value`.
    fn fill_with(
        &mut self,
        mut part: Place,
        value: &'a Node<Expression>,
        open: &mut Vec<(Place, u32)>,
    ) -> Lowered<()> {
        let value: Value = self.value(value)?;
        while matches!(part.ty, Type::Array(..) | Type::Struct(_))
            && !matches!(&value, Value::Struct(whole) if whole.ty == part.ty)
        {
            open.push((part.clone(), 0));
            part = self.part(&part, 0).map_or_else(|| self.unsupported("an empty struct"), Ok)?;
        }
        self.store(&part, value)
    }
}
