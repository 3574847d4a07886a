//! Types from specifiers and declarators.

use std::rc::Rc;

use lang_c::ast::{
    ArraySize, DeclarationSpecifier, Declarator, DeclaratorKind, DerivedDeclarator, EnumType, Extension,
    SpecifierQualifier, StructDeclaration, StructKind, StructType, TypeName, TypeOf, TypeSpecifier,
};
use lang_c::span::Node;
use num_bigint::BigInt;

use super::{Entity, Lowering};
use crate::format::c::types::{Int, Record, Type};
use crate::term::Term;

/// Attributes that change what a declaration means.
const MEANINGFUL: [&str; 6] = ["mode", "vector_size", "cleanup", "alias", "packed", "aligned"];

pub(super) fn has_attribute(extensions: &[Node<Extension>], names: &[&str]) -> bool {
    let is_named = |extension: &Node<Extension>| matches!(&extension.node, Extension::Attribute(attribute) if names.contains(&attribute.name.node.trim_matches('_')));
    extensions.iter().any(is_named)
}

fn altered(ty: Type, extensions: &[Node<Extension>]) -> Type {
    match ty {
        Type::Function(_) => ty,
        _ if has_attribute(extensions, &MEANINGFUL) => Type::Unsupported("this attribute"),
        _ => ty,
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn declared_type(&mut self, specifiers: &'a [Node<DeclarationSpecifier>]) -> Type {
        let ty: Type = self.base_type(specifiers.iter().filter_map(|specifier| match &specifier.node {
            DeclarationSpecifier::TypeSpecifier(specifier) => Some(&specifier.node),
            _ => None,
        }));
        specifiers.iter().fold(ty, |ty, specifier| match &specifier.node {
            DeclarationSpecifier::Extension(extensions) => self.with_attributes(ty, extensions),
            _ => ty,
        })
    }

    fn qualified_type(&mut self, specifiers: &'a [Node<SpecifierQualifier>]) -> Type {
        let ty: Type = self.base_type(specifiers.iter().filter_map(|specifier| match &specifier.node {
            SpecifierQualifier::TypeSpecifier(specifier) => Some(&specifier.node),
            _ => None,
        }));
        specifiers.iter().fold(ty, |ty, specifier| match &specifier.node {
            SpecifierQualifier::Extension(extensions) => self.with_attributes(ty, extensions),
            _ => ty,
        })
    }

    /// An attribute after a struct or an enum belongs to its tag too.
    fn with_attributes(&mut self, ty: Type, extensions: &[Node<Extension>]) -> Type {
        self.packs_structs |= has_attribute(extensions, &["packed"]);
        if let (Type::Struct(record), true) = (&ty, has_attribute(extensions, &MEANINGFUL)) {
            self.types.records[*record] = Record::default();
        }
        altered(ty, extensions)
    }

    pub(super) fn named_type(&mut self, name: &'a TypeName) -> Type {
        let base: Type = self.qualified_type(&name.specifiers);
        self.derive(base, name.declarator.as_ref()).1
    }

    fn base_type(&mut self, specifiers: impl Iterator<Item = &'a TypeSpecifier>) -> Type {
        let (mut int, mut longs, mut other): (Int, u32, Option<Type>) = (Int::INT, 0, None);
        for specifier in specifiers {
            match specifier {
                TypeSpecifier::Void => other = Some(Type::Void),
                TypeSpecifier::Char => int.width = 8,
                TypeSpecifier::Short => int.width = 16,
                TypeSpecifier::Long => longs += 1,
                TypeSpecifier::Unsigned => int.signed = false,
                TypeSpecifier::Int | TypeSpecifier::Signed => {}
                TypeSpecifier::Bool => int = Int::BOOL,
                TypeSpecifier::Struct(record) => other = Some(self.struct_type(&record.node)),
                TypeSpecifier::Enum(enumeration) => other = Some(self.enum_type(&enumeration.node)),
                TypeSpecifier::TypedefName(name) => {
                    other = Some(
                        self.type_called(&name.node.name).unwrap_or(Type::Unsupported("a built-in type")),
                    )
                }
                TypeSpecifier::TypeOf(operand) => {
                    other = Some(match &operand.node {
                        TypeOf::Type(name) => self.named_type(&name.node),
                        TypeOf::Expression(value) => {
                            self.type_of(value).unwrap_or(Type::Unsupported("this `typeof`"))
                        }
                    })
                }
                TypeSpecifier::Atomic(_) => other = Some(Type::Unsupported("an atomic type")),
                _ => other = Some(Type::Unsupported("floating point")),
            }
        }
        int.width = [int.width, self.types.data_model.long_width(), 64][longs.min(2) as usize];
        other.unwrap_or(Type::Int(int))
    }

    fn type_called(&self, name: &str) -> Option<Type> {
        if let Entity::Type(ty) = self.lookup(name)? { Some(ty.clone()) } else { None }
    }

    fn struct_type(&mut self, written: &'a StructType) -> Type {
        let tag: Option<String> = written.identifier.as_ref().map(|name| format!("tag {}", name.node.name));
        let is_new =
            |tag: &String| written.declarations.is_some() && !self.scopes[self.scope].names.contains_key(tag);
        let known: Option<Type> =
            tag.as_ref().filter(|tag| !is_new(tag)).and_then(|tag| self.type_called(tag));
        let ty: Type = known.unwrap_or_else(|| {
            self.types.records.push(Record::default());
            match written.kind.node {
                StructKind::Struct => Type::Struct(self.types.records.len() - 1),
                StructKind::Union => Type::Unsupported("a union"),
            }
        });
        tag.iter().for_each(|tag| self.bind(tag, Entity::Type(ty.clone())));
        let (mut members, mut plain): (Vec<(String, Type)>, bool) = (Vec::new(), true);
        for declaration in written.declarations.iter().flatten() {
            let StructDeclaration::Field(field) = &declaration.node else { continue };
            let base: Type = self.qualified_type(&field.node.specifiers);
            members.extend(
                field.node.declarators.is_empty().then(|| (String::new(), self.complete(base.clone()))),
            );
            for declarator in &field.node.declarators {
                let (name, mut member): (&str, Type) =
                    self.derive(base.clone(), declarator.node.declarator.as_ref());
                if let Some(width) = &declarator.node.bit_width {
                    plain = false;
                    member =
                        match (member, self.constant(width).ok().and_then(|width| u32::try_from(width).ok()))
                        {
                            (Type::Int(int), Some(width @ (1..=32 | 64))) => Type::Int(Int { width, ..int }),
                            _ => Type::Unsupported("this bit-field"),
                        };
                }
                members.extend((!name.is_empty()).then(|| (name.to_owned(), self.complete(member))));
            }
        }
        match ty {
            Type::Struct(record)
                if written.declarations.is_some() && !self.types.records[record].is_defined =>
            {
                self.types.define(record, members, plain)
            }
            _ => {}
        }
        ty
    }

    /// The type of an object or a member, which must have a size.
    pub(super) fn complete(&self, ty: Type) -> Type {
        match &ty {
            Type::Array(element, Some(length)) => {
                Type::Array(Rc::new(self.complete((**element).clone())), Some(*length))
            }
            Type::Struct(record) if !self.types.records[*record].is_defined => {
                Type::Unsupported("a packed or incomplete struct")
            }
            Type::Array(_, None) | Type::Void => Type::Unsupported("an object without a size"),
            _ => ty,
        }
    }

    /// gcc gives an enum the type `unsigned` unless a constant is negative.
    fn enum_type(&mut self, written: &'a EnumType) -> Type {
        let tag: Option<String> = written.identifier.as_ref().map(|name| format!("tag {}", name.node.name));
        if written.enumerators.is_empty() {
            let known: Option<Type> =
                tag.and_then(|tag| self.type_called(&tag)).filter(|_| !self.packs_structs);
            return known.unwrap_or(Type::Unsupported("an enum that is undefined or may be packed"));
        }
        let (mut next, mut ty): (Option<BigInt>, Type) = (Some(BigInt::ZERO), Type::Int(Int::new(32, false)));
        for enumerator in written.enumerators.iter().map(|enumerator| &enumerator.node) {
            let value: Option<BigInt> =
                enumerator.expression.as_ref().map_or(next, |value| self.constant(value).ok());
            next = value.as_ref().map(|value| value + 1);
            let Some(value) = value.and_then(|value| i32::try_from(value).ok()) else {
                ty = Type::Unsupported("an enum beyond the range of `int`");
                self.bind(&enumerator.identifier.node.name, Entity::Type(ty.clone()));
                continue;
            };
            if let Type::Int(int) = &mut ty {
                int.signed |= value < 0;
            }
            let term: Term = self.terms().number(32, value as u64);
            self.bind(&enumerator.identifier.node.name, Entity::Constant(term, Int::INT));
        }
        tag.iter().for_each(|tag| self.bind(tag, Entity::Type(ty.clone())));
        ty
    }

    /// The name, empty if there is none, and the type that a declarator gives.
    pub(super) fn derive(&mut self, base: Type, declarator: Option<&'a Node<Declarator>>) -> (&'a str, Type) {
        let Some(Node { node: declarator, .. }) = declarator else { return ("", base) };
        let (pointers, suffixes): (Vec<_>, Vec<_>) = declarator
            .derived
            .iter()
            .partition(|derived| matches!(derived.node, DerivedDeclarator::Pointer(_)));
        let mut ty: Type = base;
        for derived in pointers.into_iter().chain(suffixes.into_iter().rev()) {
            ty = match &derived.node {
                DerivedDeclarator::Pointer(_) | DerivedDeclarator::Block(_) => Type::Pointer(Rc::new(ty)),
                DerivedDeclarator::Function(_) | DerivedDeclarator::KRFunction(_) => {
                    Type::Function(Rc::new(ty))
                }
                DerivedDeclarator::Array(array) => match &array.node.size {
                    ArraySize::Unknown | ArraySize::VariableUnknown => Type::Array(Rc::new(ty), None),
                    ArraySize::VariableExpression(size) | ArraySize::StaticExpression(size) => {
                        match self.constant(size).ok().and_then(|length| i32::try_from(length).ok()) {
                            Some(length @ 1..) => Type::Array(Rc::new(ty), Some(length as u32)),
                            // As a parameter it is a pointer all the same.
                            _ => Type::Array(Rc::new(ty), None),
                        }
                    }
                },
            };
        }
        let (name, ty): (&str, Type) = match &declarator.kind.node {
            DeclaratorKind::Abstract => ("", ty),
            DeclaratorKind::Identifier(name) => (&name.node.name, ty),
            DeclaratorKind::Declarator(inner) => self.derive(ty, Some(inner)),
        };
        (name, altered(ty, &declarator.extensions))
    }
}
