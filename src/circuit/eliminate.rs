//! Variable elimination that keeps every remaining gate a function of earlier ones.
//!
//! A gate's clauses are resolved only against the clauses of its users, and each resolvent belongs
//! to that user. Ordinary elimination would mix definitions and break the cones that queries rely on.

use smallvec::SmallVec;

use super::{Circuit, Gate, Lit};
use crate::control::{Control, Outcome};

/// Sorted.
pub(super) type Clause = SmallVec<[Lit; 4]>;

/// Limits that keep one attempt cheap, and definitions small enough to propagate well.
const MOST_USERS: usize = 8;
const MOST_CLAUSES: usize = 64;
const SPARE_LITERALS: usize = 8;

struct Eliminator {
    /// None once the variable is eliminated.
    definitions: Vec<Option<Vec<Clause>>>,
    /// May list a variable that is no longer a user.
    users: Vec<SmallVec<[u32; 4]>>,
}

/// The defining clauses of each variable, or none for one that is eliminated.
pub(super) fn eliminate(
    circuit: &Circuit,
    frozen: impl IntoIterator<Item = Lit>,
    control: &Control,
) -> Outcome<Vec<Option<Vec<Clause>>>> {
    let mut eliminator: Eliminator =
        Eliminator { definitions: Vec::new(), users: vec![SmallVec::new(); circuit.size()] };
    for (var, gate) in circuit.gates().iter().enumerate() {
        let mut clauses: Vec<Clause> = Vec::new();
        gate.clauses(Lit::of(var), |clause| clauses.push(clause.into()));
        clauses.iter_mut().for_each(|clause| clause.sort_unstable());
        eliminator.definitions.push(Some(clauses));
        gate.operands().iter().for_each(|operand| eliminator.users[operand.var()].push(var as u32));
    }
    let mut movable: Vec<bool> = circuit.gates().iter().map(|gate| *gate != Gate::Free).collect();
    frozen.into_iter().for_each(|lit| movable[lit.var()] = false);
    let mut candidates: Vec<usize> = (0..circuit.size()).filter(|&var| movable[var]).collect();
    for _ in 0..2 {
        candidates.sort_by_key(|&var| eliminator.users[var].len());
        control.checkpoint()?;
        candidates.retain(|&var| !eliminator.try_eliminate(var));
    }
    Ok(eliminator.definitions)
}

fn resolve(a: &Clause, b: &Clause, pivot: usize) -> Option<Clause> {
    let mut merged: Clause = Clause::new();
    for &lit in itertools::merge(a, b).filter(|lit| lit.var() != pivot) {
        match merged.last() {
            Some(&last) if last == !lit => return None,
            Some(&last) if last == lit => {}
            _ => merged.push(lit),
        }
    }
    Some(merged)
}

/// If `small` subsumes `large` but for at most one literal of the other sign: that literal's position in `large`.
fn subsumes(small: &Clause, large: &Clause) -> Option<Option<usize>> {
    let (mut flipped, mut position): (Option<usize>, usize) = (None, 0);
    for lit in small {
        position += large[position..].iter().position(|other| other.var() >= lit.var())?;
        if large[position] != *lit && (large[position] != !*lit || flipped.replace(position).is_some()) {
            return None;
        }
    }
    Some(flipped)
}

/// Adds `clause` to a definition, with subsumption and strengthening in both directions.
fn insert(clauses: &mut Vec<Clause>, clause: Clause) {
    let mut pending: SmallVec<[Clause; 2]> = smallvec::smallvec![clause];
    while let Some(mut clause) = pending.pop() {
        match clauses.iter().filter(|old| old.len() <= clause.len()).find_map(|old| subsumes(old, &clause)) {
            Some(None) => {}
            Some(Some(position)) => {
                clause.remove(position);
                pending.push(clause);
            }
            None => {
                clauses.retain_mut(|old| {
                    let found: Option<Option<usize>> =
                        (old.len() > clause.len()).then(|| subsumes(&clause, old)).flatten();
                    if let Some(Some(position)) = found {
                        old.remove(position);
                        pending.push(std::mem::take(old));
                    }
                    found.is_none()
                });
                clauses.push(clause);
            }
        }
    }
}

fn size(clauses: &[Clause]) -> (usize, usize) {
    (clauses.len(), clauses.iter().map(Clause::len).sum())
}

impl Eliminator {
    fn try_eliminate(&mut self, var: usize) -> bool {
        self.users[var].retain(|user| self.definitions[*user as usize].is_some());
        self.users[var].sort_unstable();
        self.users[var].dedup();
        if self.users[var].len() > MOST_USERS {
            return false;
        }
        let own: &[Clause] = self.definitions[var].as_ref().expect("a candidate is not eliminated");
        let definition =
            |user: u32| -> &[Clause] { self.definitions[user as usize].as_ref().expect("just filtered") };
        let (mut clause_room, mut literal_room): (usize, usize) = size(own);
        literal_room += SPARE_LITERALS;
        let mut rewritten: Vec<(u32, Vec<Clause>)> = Vec::new();
        for &user in &self.users[var] {
            let pivot =
                |clause: &Clause| -> Option<Lit> { clause.iter().copied().find(|lit| lit.var() == var) };
            let mut clauses: Vec<Clause> =
                definition(user).iter().filter(|clause| pivot(clause).is_none()).cloned().collect();
            let (old_clauses, old_literals): (usize, usize) = size(definition(user));
            for (clause, lit) in definition(user).iter().filter_map(|clause| Some((clause, pivot(clause)?))) {
                for resolvent in
                    own.iter().filter(|own| own.contains(&!lit)).filter_map(|own| resolve(own, clause, var))
                {
                    insert(&mut clauses, resolvent);
                }
                if clauses.len() > MOST_CLAUSES.min(clause_room + old_clauses + 2) {
                    return false;
                }
            }
            let (new_clauses, new_literals): (usize, usize) = size(&clauses);
            match (
                (clause_room + old_clauses).checked_sub(new_clauses),
                (literal_room + old_literals).checked_sub(new_literals),
            ) {
                (Some(clauses), Some(literals)) => (clause_room, literal_room) = (clauses, literals),
                _ => return false,
            }
            rewritten.push((user, clauses));
        }
        let own: Vec<Clause> = self.definitions[var].take().expect("checked above");
        for (user, clauses) in rewritten {
            self.definitions[user as usize] = Some(clauses);
            for operand in own.iter().flatten().map(|lit| lit.var()).filter(|&operand| operand != var) {
                if self.users[operand].last() != Some(&user) {
                    self.users[operand].push(user);
                }
            }
        }
        true
    }
}
