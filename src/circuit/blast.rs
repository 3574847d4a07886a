//! Bit-blasting: words into gates.

use std::rc::Rc;

use super::{Circuit, Lit};
use crate::control::{Control, Outcome, give_up};
use crate::term::{Node, Op, Term, TermMap, Terms};

/// A circuit past this size is refused before it is built; it would need several gigabytes.
const MOST_GATES: u64 = 100_000_000;

/// Remembers the bits of every term it has seen, lowest first.
#[derive(Clone, Default)]
pub struct Blaster {
    bits: TermMap<Rc<[Lit]>>,
}

impl Blaster {
    pub fn bind(&mut self, var: Term, bits: &[Lit]) {
        self.bits.insert(var, bits.into());
    }

    pub fn get(&self, term: Term) -> Option<&[Lit]> {
        self.bits.get(&term).map(|bits| &**bits)
    }

    /// A variable that is not bound gets free bits.
    pub fn blast(
        &mut self,
        terms: &Terms,
        root: Term,
        circuit: &mut Circuit,
        control: &Control,
    ) -> Outcome<Rc<[Lit]>> {
        for term in terms.missing([root], &self.bits) {
            control.checkpoint()?;
            let node @ Node { op, sort, .. } = terms[term];
            let operand =
                |i: usize| -> &[Lit] { node.operands().get(i).map_or(&[], |operand| &self.bits[operand]) };
            let rows: u64 = if op == Op::Mul || op.is_division() { sort.width.into() } else { 1 };
            if circuit.size() as u64 + 4 * rows * u64::from(sort.width) > MOST_GATES {
                return give_up(format!("the model needs more than {MOST_GATES} gates"));
            }
            let bits: Vec<Lit> = match terms.value(term) {
                Some(value) => (0..sort.width).map(|i| Lit::constant(value.bit(i))).collect(),
                None => operation(circuit, op, sort.width as usize, [0, 1, 2].map(operand)),
            };
            self.bits.insert(term, bits.into());
        }
        Ok(self.bits[&root].clone())
    }
}

fn operation(circuit: &mut Circuit, op: Op, width: usize, [a, b, c]: [&[Lit]; 3]) -> Vec<Lit> {
    match op {
        Op::Var => (0..width).map(|_| circuit.free()).collect(),
        Op::Not => inverted(a),
        Op::And => a.iter().zip(b).map(|(&x, &y)| circuit.and(x, y)).collect(),
        Op::Xor => a.iter().zip(b).map(|(&x, &y)| circuit.xor(x, y)).collect(),
        Op::Add => add(circuit, a, b, Lit::FALSE).0,
        Op::Sub => add(circuit, a, &inverted(b), Lit::TRUE).0,
        Op::Mul => multiply(circuit, a, b),
        Op::Udiv => divide(circuit, a, b).0,
        Op::Urem => divide(circuit, a, b).1,
        Op::Sdiv | Op::Srem => {
            let (sign_a, sign_b): (Lit, Lit) = (a[width - 1], b[width - 1]);
            let (a, b): (Vec<Lit>, Vec<Lit>) = (negate_if(circuit, a, sign_a), negate_if(circuit, b, sign_b));
            let ((quotient, remainder), opposite) = (divide(circuit, &a, &b), circuit.xor(sign_a, sign_b));
            if op == Op::Sdiv {
                negate_if(circuit, &quotient, opposite)
            } else {
                negate_if(circuit, &remainder, sign_a)
            }
        }
        Op::Shl => reversed(&shift_down(circuit, &reversed(a), b, Lit::FALSE)),
        Op::Lshr => shift_down(circuit, a, b, Lit::FALSE),
        Op::Ashr => shift_down(circuit, a, b, a[width - 1]),
        Op::Eq => {
            let differences: Vec<Lit> = operation(circuit, Op::Xor, a.len(), [a, b, c]);
            vec![!circuit.any(&differences)]
        }
        Op::Ult | Op::Slt => vec![(0..a.len()).fold(Lit::FALSE, |below, i| {
            let differ: Lit = circuit.xor(a[i], b[i]);
            circuit.ite(differ, if op == Op::Slt && i + 1 == a.len() { a[i] } else { b[i] }, below)
        })],
        Op::Ite => choose(circuit, a[0], b, c),
        Op::Concat => [b, a].concat(),
        Op::Slice(low) => a[low as usize..][..width].to_vec(),
        Op::Sext => (0..width).map(|i| a[i.min(a.len() - 1)]).collect(),
        Op::Const(_) | Op::Fill | Op::Read | Op::Write => {
            unreachable!("arrays are removed before bit-blasting")
        }
    }
}

fn inverted(a: &[Lit]) -> Vec<Lit> {
    a.iter().map(|&bit| !bit).collect()
}

fn reversed(a: &[Lit]) -> Vec<Lit> {
    a.iter().rev().copied().collect()
}

fn choose(circuit: &mut Circuit, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Vec<Lit> {
    then.iter().zip(otherwise).map(|(&x, &y)| circuit.ite(condition, x, y)).collect()
}

/// The sum and the carry out.
fn add(circuit: &mut Circuit, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Vec<Lit>, Lit) {
    let full_adder = |(&x, &y): (&Lit, &Lit)| -> Lit {
        let differ: Lit = circuit.xor(x, y);
        let sum: Lit = circuit.xor(differ, carry);
        carry = circuit.ite(differ, carry, x.min(y));
        sum
    };
    (a.iter().zip(b).map(full_adder).collect(), carry)
}

fn negate_if(circuit: &mut Circuit, a: &[Lit], condition: Lit) -> Vec<Lit> {
    let flipped: Vec<Lit> = a.iter().map(|&bit| circuit.xor(bit, condition)).collect();
    add(circuit, &flipped, &vec![Lit::FALSE; a.len()], condition).0
}

fn multiply(circuit: &mut Circuit, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
    // One row per bit of `b` that is not zero. The order is canonical, so that equal products are shared.
    let rank = |bits: &[Lit]| -> (usize, Vec<Lit>) {
        (bits.iter().filter(|bit| !bit.is_constant()).count(), bits.to_vec())
    };
    let (a, b): (&[Lit], &[Lit]) = if rank(a) < rank(b) { (b, a) } else { (a, b) };
    if b.iter().all(|bit| bit.is_constant())
        && 2 * b.iter().filter(|&&bit| bit == Lit::TRUE).count() > b.len() + 2
    {
        // a * b is -(a * ~b + a), which has fewer rows.
        let product: Vec<Lit> = multiply(circuit, a, &inverted(b));
        let sum: Vec<Lit> = add(circuit, &product, a, Lit::FALSE).0;
        return negate_if(circuit, &sum, Lit::TRUE);
    }
    let mut product: Vec<Lit> = vec![Lit::FALSE; a.len()];
    for (shift, &factor) in b.iter().enumerate().filter(|(_, factor)| **factor != Lit::FALSE) {
        let row: Vec<Lit> = a[..a.len() - shift].iter().map(|&bit| circuit.and(bit, factor)).collect();
        let sum: Vec<Lit> = add(circuit, &product[shift..], &row, Lit::FALSE).0;
        product[shift..].copy_from_slice(&sum);
    }
    product
}

/// Restoring division. The partial remainder grows a bit per row, up to the divisor's length.
fn divide(circuit: &mut Circuit, a: &[Lit], b: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
    let length: usize = b.iter().rposition(|&bit| bit != Lit::FALSE).map_or(0, |top| top + 1);
    let longest: usize = if b.contains(&Lit::TRUE) { length } else { a.len() };
    let (mut quotient, mut remainder): (Vec<Lit>, Vec<Lit>) = (vec![Lit::FALSE; a.len()], Vec::new());
    for position in (0..a.len()).rev() {
        remainder.insert(0, a[position]);
        let (low, high): (&[Lit], &[Lit]) = b.split_at(remainder.len());
        let (difference, no_borrow): (Vec<Lit>, Lit) = add(circuit, &remainder, &inverted(low), Lit::TRUE);
        let too_big: Lit = circuit.any(high);
        quotient[position] = circuit.and(no_borrow, !too_big);
        remainder = choose(circuit, quotient[position], &difference, &remainder);
        remainder.truncate(longest);
    }
    remainder.resize(a.len(), Lit::FALSE);
    (quotient, remainder)
}

fn shift_down(circuit: &mut Circuit, a: &[Lit], amount: &[Lit], filler: Lit) -> Vec<Lit> {
    let (stages, excess): (&[Lit], &[Lit]) = amount.split_at(a.len().next_power_of_two().ilog2() as usize);
    let shifted: Vec<Lit> = stages.iter().enumerate().fold(a.to_vec(), |bits, (stage, &taken)| {
        let moved: Vec<Lit> =
            (0..bits.len()).map(|i| *bits.get(i + (1 << stage)).unwrap_or(&filler)).collect();
        choose(circuit, taken, &moved, &bits)
    });
    let too_far: Lit = circuit.any(excess);
    choose(circuit, too_far, &vec![filler; a.len()], &shifted)
}
