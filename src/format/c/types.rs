//! C's types, as gcc has them on x86.

use std::rc::Rc;

use super::DataModel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Int {
    pub width: u32,
    pub signed: bool,
    /// `_Bool`: a conversion to it compares with zero.
    pub boolean: bool,
}

impl Int {
    pub const BOOL: Int = Int { width: 1, signed: false, boolean: true };
    pub const INT: Int = Int::new(32, true);

    pub const fn new(width: u32, signed: bool) -> Int {
        Int { width, signed, boolean: false }
    }

    pub fn promoted(self) -> Int {
        if self.width < 32 { Int::INT } else { self }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Int) -> Int {
        std::cmp::max_by_key(self.promoted(), other.promoted(), |int| (int.width, !int.signed))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Void,
    Int(Int),
    Pointer(Rc<Type>),
    /// Without a length, the initialiser gives it one.
    Array(Rc<Type>, Option<u32>),
    Struct(usize),
    /// Holds the return type.
    Function(Rc<Type>),
    /// May be declared but not used. Holds what it is, for the message.
    Unsupported(&'static str),
}

pub(super) struct Field {
    /// Empty for an anonymous struct.
    pub name: String,
    pub ty: Type,
    /// How many of the struct's leaves come before it.
    pub leaf: usize,
}

#[derive(Default)]
pub(super) struct Record {
    pub fields: Vec<Field>,
    pub is_defined: bool,
    leaves: usize,
    /// Size and alignment, if no bit-field or attribute changes them.
    layout: Option<(u64, u64)>,
}

pub(super) struct Types {
    pub records: Vec<Record>,
    pub data_model: DataModel,
}

impl Types {
    pub fn define(&mut self, record: usize, members: Vec<(String, Type)>, plain_layout: bool) {
        let (mut fields, mut leaves, mut layout) = (Vec::new(), 0usize, plain_layout.then_some((0u64, 1u64)));
        for (name, ty) in members {
            layout = layout.zip(self.layout(&ty)).and_then(|((end, widest), (size, alignment))| {
                Some((end.checked_next_multiple_of(alignment)?.checked_add(size)?, widest.max(alignment)))
            });
            let count: usize = self.leaves(&ty);
            fields.push(Field { name, ty, leaf: leaves });
            leaves = leaves.saturating_add(count);
        }
        let layout =
            layout.and_then(|(end, alignment)| Some((end.checked_next_multiple_of(alignment)?, alignment)));
        self.records[record] = Record { fields, is_defined: true, leaves, layout };
    }

    /// How many integer members it has, those of an array's element counted once.
    pub fn leaves(&self, ty: &Type) -> usize {
        match ty {
            Type::Int(_) => 1,
            Type::Array(element, _) => self.leaves(element),
            Type::Struct(record) => self.records[*record].leaves,
            _ => 0,
        }
    }

    /// Size and alignment in bytes.
    pub fn layout(&self, ty: &Type) -> Option<(u64, u64)> {
        let word: u64 = u64::from(self.data_model.long_width()) / 8;
        match ty {
            Type::Int(int) => Some(u64::from(int.width.div_ceil(8))).map(|size| (size, size.min(word))),
            Type::Pointer(_) => Some((word, word)),
            Type::Array(element, length) => {
                let (size, alignment): (u64, u64) = self.layout(element)?;
                Some((size.checked_mul((*length)?.into())?, alignment))
            }
            Type::Struct(record) => self.records[*record].layout,
            _ => None,
        }
    }

    /// The positions of the fields that lead to `name`, through anonymous structs.
    pub fn find(&self, record: usize, name: &str) -> Option<Vec<usize>> {
        self.records[record].fields.iter().enumerate().find_map(|(position, field)| match field.ty {
            _ if field.name == name => Some(vec![position]),
            Type::Struct(inner) if field.name.is_empty() => {
                Some([vec![position], self.find(inner, name)?].concat())
            }
            _ => None,
        })
    }
}
