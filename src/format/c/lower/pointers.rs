//! Pointers. Which slots a pointer variable points into is fixed at its first assignment; the position
//! within them is data.

use std::rc::Rc;

use super::memory::{INDEX, Place};
use super::{Lowered, Lowering, Value};
use crate::format::c::graph::Fault;
use crate::format::c::types::{Int, Type};
use crate::term::{Bv, Op, Term, Terms};

/// An array, or a single object seen as an array of one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Target {
    slot: usize,
    length: u32,
    depth: usize,
}

#[derive(Clone)]
pub(super) struct Pointer {
    pub pointee: Rc<Type>,
    /// None if only null has been assigned so far.
    pub target: Option<Target>,
    /// The index of the target's element 0.
    pub row: Term,
    /// From 0 to the target's length; all ones for null.
    pub offset: Term,
}

impl Lowering<'_> {
    pub(super) fn decay(&mut self, place: &Place, element: &Rc<Type>, length: u32) -> Pointer {
        Pointer {
            pointee: element.clone(),
            target: Some(Target { slot: place.slot, length, depth: place.depth }),
            row: self.row(place, length),
            offset: self.terms().number(INDEX, 0),
        }
    }

    pub(super) fn null(&mut self, pointee: &Rc<Type>) -> Pointer {
        let (row, offset): (Term, Term) =
            (self.terms().number(INDEX, 0), self.terms().constant(Bv::ones(INDEX)));
        Pointer { pointee: pointee.clone(), target: None, row, offset }
    }

    pub(super) fn is_null(&mut self, pointer: &Pointer) -> Term {
        self.terms().equals(pointer.offset, Bv::ones(INDEX))
    }

    fn check_whole(&self, place: &Place) -> Lowered<()> {
        if place.is_whole {
            Ok(())
        } else {
            self.unsupported("a pointer inside an array, a struct or another pointer")
        }
    }

    pub(super) fn load_pointer(&mut self, place: &Place, pointee: &Rc<Type>) -> Lowered<Pointer> {
        self.check_whole(place)?;
        let (row, offset): (Term, Term) = (self.graph.slots[place.slot], self.graph.slots[place.slot + 1]);
        Ok(Pointer { pointee: pointee.clone(), target: self.targets.get(&place.slot).copied(), row, offset })
    }

    /// A variable that has no target yet may get one further down a loop, so it is not known to be null.
    fn target_unless_null(&mut self, pointer: &Pointer) -> Lowered<Option<Target>> {
        if self.is_null(pointer) == Term::TRUE { Ok(None) } else { self.target(pointer).map(Some) }
    }

    fn target(&self, pointer: &Pointer) -> Lowered<Target> {
        pointer
            .target
            .map_or_else(|| self.unsupported("using a pointer that has not been given an object"), Ok)
    }

    pub(super) fn store_pointer(&mut self, place: &Place, pointer: Pointer) -> Lowered<()> {
        self.check_whole(place)?;
        if let Some(target) = self.target_unless_null(&pointer)? {
            if target.depth > place.depth {
                return self.unsupported("a pointer that outlives its object");
            }
            if *self.targets.entry(place.slot).or_insert(target) != target {
                return self.unsupported("a pointer variable that points into several objects");
            }
        }
        let offset: Term = self.keep(pointer.offset);
        self.assign(self.graph.slots[place.slot], pointer.row);
        self.assign(self.graph.slots[place.slot + 1], offset);
        Ok(())
    }

    pub(super) fn convert_pointer(&mut self, value: Value, pointee: &Rc<Type>) -> Lowered<Pointer> {
        match value {
            Value::Pointer(pointer) if pointer.pointee == *pointee => Ok(pointer),
            Value::Pointer(pointer) if self.is_null(&pointer) == Term::TRUE => Ok(self.null(pointee)),
            Value::Int(term, _) if self.graph.terms.value(term).is_some_and(Bv::is_zero) => {
                Ok(self.null(pointee))
            }
            _ => self.unsupported("a conversion to another pointer type"),
        }
    }

    pub(super) fn dereference(&mut self, pointer: &Pointer) -> Lowered<Place> {
        let Target { slot, length, depth } = self.target(pointer)?;
        let length: Term = self.terms().number(INDEX, length.into());
        let inside: Term = self.terms().less(pointer.offset, length, false);
        self.require(inside, Fault::Access);
        let index: Term = self.terms().binary(Op::Add, pointer.row, pointer.offset);
        Ok(Place { ty: (*pointer.pointee).clone(), slot, index, depth, is_whole: false })
    }

    /// Adds or subtracts. The result must lie within the target, or just behind it.
    pub(super) fn moved(&mut self, pointer: Pointer, op: Op, (amount, int): (Term, Int)) -> Lowered<Pointer> {
        let (length, null): (u32, Term) = (self.target(&pointer)?.length, self.is_null(&pointer));
        let terms: &mut Terms = self.terms();
        // From the start, a negative amount reads as a huge one, and no wider sum is needed.
        let from_start: bool = op == Op::Add && terms.value(pointer.offset).is_some_and(Bv::is_zero);
        let width: u32 = int.width.max(INDEX) + if from_start { 0 } else { 2 };
        let (old, amount): (Term, Term) =
            (terms.resize(pointer.offset, width, false), terms.resize(amount, width, int.signed));
        let (new, length): (Term, Term) = (terms.binary(op, old, amount), terms.number(width, length.into()));
        let (inside, exists): (Term, Term) = (terms.at_most(new, length, false), terms.not(null));
        let (valid, offset): (Term, Term) = (terms.and(inside, exists), terms.slice(new, 0, INDEX));
        self.require(valid, Fault::Access);
        Ok(Pointer { offset, ..pointer })
    }

    pub(super) fn same_address(&mut self, a: &Pointer, b: &Pointer) -> Lowered<Term> {
        let nulls: [Term; 2] = [a, b].map(|pointer| self.is_null(pointer));
        let both_null: Term = self.terms().all(nulls);
        if nulls.contains(&Term::TRUE) || self.target(a)?.slot != self.target(b)?.slot {
            return Ok(both_null);
        }
        let terms: &mut Terms = self.terms();
        let [first, second]: [Term; 2] =
            [a, b].map(|pointer| terms.binary(Op::Add, pointer.row, pointer.offset));
        let (any_null, same): (Term, Term) = (terms.any(nulls), terms.eq(first, second));
        Ok(terms.ite(any_null, both_null, same))
    }

    /// The offsets of two pointers into one array, as integers.
    pub(super) fn offsets(&mut self, a: &Pointer, b: &Pointer) -> Lowered<[Value; 2]> {
        if self.target(a)? != self.target(b)? {
            return self.unsupported("ordering or subtracting pointers into different objects");
        }
        let (nulls, width) =
            ([a, b].map(|pointer| self.is_null(pointer)), self.types.data_model.long_width());
        let terms: &mut Terms = self.terms();
        let parts: [Term; 3] = [terms.eq(a.row, b.row), terms.not(nulls[0]), terms.not(nulls[1])];
        let valid: Term = terms.all(parts);
        self.require(valid, Fault::Access);
        Ok([a, b].map(|pointer| {
            Value::Int(self.terms().resize(pointer.offset, width, false), Int::new(width, true))
        }))
    }
}
