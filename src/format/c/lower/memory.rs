//! Objects as slots. Each integer member of a type is one slot; under an array, that slot is an array.

use super::pointers::Pointer;
use super::{Lowered, Lowering, Value};
use crate::format::c::graph::Instruction;
use crate::format::c::types::{Int, Type};
use crate::term::{Op, Sort, Term};

/// The width of positions within an object.
pub(super) const INDEX: u32 = 32;
pub(super) const MOST_MEMBERS: usize = 100_000;

/// An object or a part of one.
#[derive(Clone)]
pub(super) struct Place {
    pub ty: Type,
    /// The first of its slots.
    pub slot: usize,
    /// Which of the like parts in the arrays around it this is, counted through all of them.
    pub index: Term,
    /// The depth of the scope at whose end the object dies.
    pub depth: usize,
    /// Whether it is a whole object.
    pub is_whole: bool,
}

impl Lowering<'_> {
    pub(super) fn new_slot(&mut self, sort: Sort, name: &str) -> Term {
        let mut unique: String = name.to_owned();
        if !name.is_empty() {
            let count: &mut usize = self.name_counts.entry(name.into()).or_default();
            *count += 1;
            unique.extend((*count > 1).then(|| format!("#{count}")));
        }
        let slot: Term = self.terms().var(sort, &unique);
        self.graph.slots.push(slot);
        slot
    }

    pub(super) fn allocate(&mut self, name: &str, ty: Type, depth: usize) -> Lowered<Place> {
        if self.types.leaves(&ty) > MOST_MEMBERS {
            return self.unsupported(&format!("a struct with over {MOST_MEMBERS} members"));
        }
        let slot: usize = self.graph.slots.len();
        match ty {
            Type::Pointer(_) => ["row", "offset"].iter().for_each(|part| {
                self.new_slot(Sort::bits(INDEX), &format!("{name}.{part}"));
            }),
            _ => self.add_slots(name, &ty, None)?,
        }
        Ok(Place { ty, slot, index: self.terms().number(INDEX, 0), depth, is_whole: true })
    }

    fn add_slots(&mut self, name: &str, ty: &Type, cells: Option<u32>) -> Lowered<()> {
        match ty {
            _ if self.types.leaves(ty) == 0 => {}
            Type::Int(int) => {
                let index: u32 = cells.map_or(0, |cells| cells.next_power_of_two().ilog2().max(1));
                self.new_slot(Sort { width: int.width, index }, name);
            }
            Type::Array(element, length) => {
                match cells.unwrap_or(1).checked_mul(length.unwrap_or(u32::MAX)) {
                    Some(cells @ ..0x8000_0000) => self.add_slots(name, element, Some(cells))?,
                    _ => return self.unsupported("an array of 2^31 elements or more"),
                }
            }
            Type::Struct(record) => {
                for position in 0..self.types.records[*record].fields.len() {
                    let field = &self.types.records[*record].fields[position];
                    self.add_slots(&format!("{name}.{}", field.name), &field.ty.clone(), cells)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives slots arbitrary values at the end of `block`.
    pub(super) fn forget_in(&mut self, block: usize, slots: impl IntoIterator<Item = usize>) {
        for slot in slots {
            let (slot, terms) = (self.graph.slots[slot], &mut self.graph.terms);
            let input: Term = terms.var(terms[slot].sort, &format!("{}$any", terms.label(slot)));
            self.graph.blocks[block].instructions.push(Instruction::Assign(slot, input));
        }
    }

    /// The value that `term` has now, safe from later assignments.
    pub(super) fn keep(&mut self, term: Term) -> Term {
        let (block, position): (usize, usize) = self.mark();
        self.keep_at((block, position), term)
    }

    pub(super) fn mark(&self) -> (usize, usize) {
        (self.block, self.graph.blocks[self.block].instructions.len())
    }

    /// The value that `term` had at an earlier mark.
    pub(super) fn keep_at(&mut self, (block, position): (usize, usize), term: Term) -> Term {
        if self.graph.terms.value(term).is_some() {
            return term;
        }
        let slot: Term = self.new_slot(self.graph.terms[term].sort, "");
        self.graph.blocks[block].instructions.insert(position, Instruction::Assign(slot, term));
        slot
    }

    pub(super) fn keep_value_at(&mut self, mark: (usize, usize), value: Value) -> Value {
        match value {
            Value::Void => Value::Void,
            Value::Int(term, int) => Value::Int(self.keep_at(mark, term), int),
            Value::Struct(place) => Value::Struct(Place { index: self.keep_at(mark, place.index), ..place }),
            Value::Pointer(pointer) => Value::Pointer(Pointer {
                row: self.keep_at(mark, pointer.row),
                offset: self.keep_at(mark, pointer.offset),
                ..pointer
            }),
        }
    }

    pub(super) fn field(&self, place: &Place, record: usize, position: usize) -> Place {
        let field = &self.types.records[record].fields[position];
        Place { ty: field.ty.clone(), slot: place.slot + field.leaf, is_whole: false, ..*place }
    }

    /// The position of element 0 of the array at `place`.
    pub(super) fn row(&mut self, place: &Place, length: u32) -> Term {
        let length: Term = self.terms().number(INDEX, length.into());
        self.terms().binary(Op::Mul, place.index, length)
    }

    pub(super) fn element(&mut self, place: &Place, element: &Type, length: u32, position: u32) -> Place {
        let (row, position): (Term, Term) =
            (self.row(place, length), self.terms().number(INDEX, position.into()));
        Place {
            ty: element.clone(),
            index: self.terms().binary(Op::Add, row, position),
            is_whole: false,
            ..*place
        }
    }

    /// Every integer in `place` with the way to it, such as `[2].x`; none if there are more than `most`.
    pub(super) fn integers(&mut self, place: &Place, most: usize) -> Option<Vec<(String, Place)>> {
        let (mut found, mut pending) = (Vec::new(), vec![(String::new(), place.clone())]);
        while let Some((path, place)) = pending.pop() {
            match &place.ty {
                ty if self.types.leaves(ty) == 0 => {}
                Type::Array(_, Some(length)) if found.len() + *length as usize > most => return None,
                Type::Array(element, Some(length)) => pending.extend(
                    (0..*length)
                        .rev()
                        .map(|i| (format!("{path}[{i}]"), self.element(&place, element, *length, i))),
                ),
                Type::Struct(record) => pending.extend(self.fields(&path, &place, *record)),
                _ => found.push((path, place)),
            }
        }
        Some(found)
    }

    pub(super) fn integers_outside_arrays(&self, place: &Place) -> Vec<(String, Place)> {
        let (mut found, mut pending) = (Vec::new(), vec![(String::new(), place.clone())]);
        while let Some((path, place)) = pending.pop() {
            match place.ty {
                Type::Struct(record) if self.types.leaves(&place.ty) > 0 => {
                    pending.extend(self.fields(&path, &place, record))
                }
                Type::Int(_) => found.push((path, place)),
                _ => {}
            }
        }
        found
    }

    /// The last field comes first.
    fn fields(&self, path: &str, place: &Place, record: usize) -> Vec<(String, Place)> {
        let names = self.types.records[record].fields.iter().map(|field| &field.name).enumerate().rev();
        let way = |name: &String| if name.is_empty() { path.to_owned() } else { format!("{path}.{name}") };
        names.map(|(position, name)| (way(name), self.field(place, record, position))).collect()
    }

    /// The slot of an integer, and its index if the slot is an array.
    fn cell(&mut self, place: &Place) -> (Term, Option<Term>) {
        let (slot, terms) = (self.graph.slots[place.slot], &mut self.graph.terms);
        let sort: Sort = terms[slot].sort;
        (slot, sort.is_array().then(|| terms.slice(place.index, 0, sort.index)))
    }

    pub(super) fn load(&mut self, place: &Place) -> Lowered<Value> {
        match &place.ty {
            Type::Int(int) => {
                let (slot, index): (Term, Option<Term>) = self.cell(place);
                Ok(Value::Int(index.map_or(slot, |index| self.terms().read(slot, index)), *int))
            }
            Type::Struct(_) => Ok(Value::Struct(place.clone())),
            Type::Array(element, Some(length)) => Ok(Value::Pointer(self.decay(place, element, *length))),
            Type::Pointer(pointee) => self.load_pointer(place, pointee).map(Value::Pointer),
            ty => self.unusable(ty),
        }
    }

    pub(super) fn unusable<T>(&self, ty: &Type) -> Lowered<T> {
        match ty {
            Type::Unsupported(what) => self.unsupported(what),
            Type::Function(_) => self.unsupported("a pointer to a function"),
            _ => self.refuse("a value of this type cannot be used here"),
        }
    }

    /// Converts `value` to the type of `place`, and stores it.
    pub(super) fn store(&mut self, place: &Place, value: Value) -> Lowered<()> {
        match self.convert(value, &place.ty)? {
            Value::Int(term, _) => {
                let (slot, index): (Term, Option<Term>) = self.cell(place);
                let content: Term = index.map_or(term, |index| self.terms().write(slot, index, term));
                self.assign(slot, content);
            }
            Value::Pointer(pointer) => self.store_pointer(place, pointer)?,
            Value::Struct(source) => {
                let [from, to] = [&source, place].map(|place| {
                    let kept: Place = Place { index: self.keep(place.index), ..place.clone() };
                    self.integers(&kept, MOST_MEMBERS)
                });
                let Some((from, to)) = from.zip(to) else {
                    return self.unsupported("copying so large a struct");
                };
                for ((_, from), (_, to)) in from.iter().zip(&to) {
                    self.load(from).and_then(|value| self.store(to, value))?;
                }
            }
            Value::Void => {}
        }
        Ok(())
    }

    pub(super) fn integer(&self, value: Value) -> Lowered<(Term, Int)> {
        match value {
            Value::Int(term, int) => Ok((term, int)),
            Value::Pointer(_) => self.unsupported("using a pointer as an integer"),
            _ => self.refuse("an integer is needed here"),
        }
    }

    pub(super) fn convert(&mut self, value: Value, ty: &Type) -> Lowered<Value> {
        match (ty, value) {
            (Type::Void, _) => Ok(Value::Void),
            (Type::Int(to), value) if to.boolean => Ok(Value::Int(self.truth(value)?, *to)),
            (Type::Int(to), value) => {
                let (term, from): (Term, Int) = self.integer(value)?;
                Ok(Value::Int(self.terms().resize(term, to.width, from.signed), *to))
            }
            (Type::Pointer(pointee), value) => self.convert_pointer(value, pointee).map(Value::Pointer),
            (Type::Struct(_), Value::Struct(place)) if place.ty == *ty => Ok(Value::Struct(place)),
            _ => self.unusable(ty),
        }
    }
}
