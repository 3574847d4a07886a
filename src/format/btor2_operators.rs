//! BTOR2's operators, checked for sorts and expressed in the core ones.

use super::btor2::{Parsed, Reader};
use super::quote;
use crate::term::{Bv, Op, Sort, Term, Terms};

type Unary = fn(&mut Terms, Term) -> Term;
type Binary = fn(&mut Terms, Term, Term) -> Term;

/// Reads the rest of an operator line, up to its symbol.
pub(super) fn apply(reader: &mut Reader, keyword: &str) -> Parsed<Term> {
    let special: bool = matches!(keyword, "uext" | "sext" | "slice" | "concat" | "ite" | "read" | "write");
    let (core, unary, binary): (Option<Op>, Option<Unary>, Option<Binary>) =
        (core(keyword), unary(keyword), binary(keyword));
    if !special && core.is_none() && unary.is_none() && binary.is_none() {
        return Err(format!("unknown operator {}", quote(keyword)));
    }
    let (sort, a): (Sort, Term) = (reader.sort()?, reader.operand()?);
    let first: Sort = reader.system.terms[a].sort;
    match keyword {
        "ite" | "iff" | "implies" => drop(reader.expect(a, Sort::bits(1), "the first operand")?),
        "read" | "write" if !first.is_array() => return Err(format!("`{keyword}` needs an array")),
        "read" | "write" | "eq" | "neq" => {}
        _ if first.is_array() => return Err(format!("`{keyword}` does not take arrays")),
        _ => {}
    }
    let result: Term = match keyword {
        "uext" | "sext" => {
            let added: u32 = reader.number("the number of added bits")?;
            let width: u32 = first.width.checked_add(added).ok_or("the extension is too wide")?;
            if width != sort.width {
                return Err(format!("the result has {width} bits, but the sort has {}", sort.width));
            }
            reader.system.terms.resize(a, width, keyword == "sext")
        }
        "slice" => {
            let (high, low): (u32, u32) = (reader.number("the upper bit")?, reader.number("the lower bit")?);
            if high >= first.width || low > high {
                return Err(format!("bits {high} to {low} are no slice of a {}-bit operand", first.width));
            }
            reader.system.terms.slice(a, low, high - low + 1)
        }
        "concat" => {
            let b: Term = reader.operand()?;
            reader.expect(b, Sort::bits(reader.system.terms.width(b)), "the second operand")?;
            reader.system.terms.concat(a, b)
        }
        "ite" => {
            let (then, otherwise): (Term, Term) = (reader.operand_of(sort)?, reader.operand_of(sort)?);
            reader.system.terms.ite(a, then, otherwise)
        }
        "read" => {
            let index: Term = reader.operand_of(Sort::bits(first.index))?;
            reader.system.terms.read(a, index)
        }
        "write" => {
            let (index, cell) =
                (reader.operand_of(Sort::bits(first.index))?, reader.operand_of(Sort::bits(first.width))?);
            reader.system.terms.write(a, index, cell)
        }
        _ if let Some(unary) = unary => unary(&mut reader.system.terms, a),
        _ => {
            let b: Term = reader.operand_of(first)?;
            let terms: &mut Terms = &mut reader.system.terms;
            match core {
                Some(op) => terms.binary(op, a, b),
                None => binary.expect("the keyword is known")(terms, a, b),
            }
        }
    };
    reader.expect(result, sort, "the result")
}

/// The binary operators that are core operators under another name.
pub(super) const CORE: [(&str, Op); 16] = [
    ("and", Op::And),
    ("xor", Op::Xor),
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("udiv", Op::Udiv),
    ("urem", Op::Urem),
    ("sdiv", Op::Sdiv),
    ("srem", Op::Srem),
    ("sll", Op::Shl),
    ("srl", Op::Lshr),
    ("sra", Op::Ashr),
    ("eq", Op::Eq),
    ("iff", Op::Eq),
    ("ult", Op::Ult),
    ("slt", Op::Slt),
];

fn core(keyword: &str) -> Option<Op> {
    CORE.iter().find(|(name, _)| *name == keyword).map(|&(_, op)| op)
}

fn unary(keyword: &str) -> Option<Unary> {
    fn step(terms: &mut Terms, op: Op, a: Term) -> Term {
        let one: Term = terms.number(terms.width(a), 1);
        terms.binary(op, a, one)
    }
    Some(match keyword {
        "not" => Terms::not,
        "neg" => Terms::negate,
        "inc" => |terms, a| step(terms, Op::Add, a),
        "dec" => |terms, a| step(terms, Op::Sub, a),
        "redand" => |terms, a| terms.equals(a, Bv::ones(terms.width(a))),
        "redor" => |terms, a| {
            let zero: Term = terms.is_zero(a);
            terms.not(zero)
        },
        "redxor" => Terms::parity,
        _ => return None,
    })
}

fn binary(keyword: &str) -> Option<Binary> {
    fn negated(terms: &mut Terms, build: Binary, a: Term, b: Term) -> Term {
        let plain: Term = build(terms, a, b);
        terms.not(plain)
    }
    Some(match keyword {
        "or" => Terms::or,
        "implies" => Terms::implies,
        "neq" => Terms::differ,
        "smod" => Terms::modulo,
        "nand" => |terms, a, b| negated(terms, Terms::and, a, b),
        "nor" => |terms, a, b| negated(terms, Terms::or, a, b),
        "xnor" => |terms, a, b| negated(terms, |terms, a, b| terms.binary(Op::Xor, a, b), a, b),
        "ugt" => |terms, a, b| terms.less(b, a, false),
        "sgt" => |terms, a, b| terms.less(b, a, true),
        "ulte" => |terms, a, b| terms.at_most(a, b, false),
        "slte" => |terms, a, b| terms.at_most(a, b, true),
        "ugte" => |terms, a, b| terms.at_most(b, a, false),
        "sgte" => |terms, a, b| terms.at_most(b, a, true),
        "rol" => |terms, a, b| terms.rotate(a, b, true),
        "ror" => |terms, a, b| terms.rotate(a, b, false),
        "uaddo" => |terms, a, b| terms.overflows(Op::Add, a, b, false),
        "saddo" => |terms, a, b| terms.overflows(Op::Add, a, b, true),
        "usubo" => |terms, a, b| terms.overflows(Op::Sub, a, b, false),
        "ssubo" => |terms, a, b| terms.overflows(Op::Sub, a, b, true),
        "umulo" => |terms, a, b| terms.overflows(Op::Mul, a, b, false),
        "smulo" => |terms, a, b| terms.overflows(Op::Mul, a, b, true),
        "sdivo" => |terms, a, b| terms.overflows(Op::Sdiv, a, b, true),
        _ => return None,
    })
}
