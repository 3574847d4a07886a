//! Rebuilds words from latch symbols such as `x[0]` to `x[31]`.

use rustc_hash::FxHashMap;

use crate::term::Term;

/// Longer runs are memories or bit sets, not numbers.
const WIDEST_WORD: usize = 1024;

/// One bit of a state.
#[derive(Clone, Copy, Debug)]
pub struct BitRef {
    pub var: Term,
    pub bit: u32,
}

fn split_index(name: &str) -> Option<(&str, usize)> {
    let (base, index): (&str, &str) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((base, index.parse().ok()?))
}

/// Partitions latches into named words, lowest bit first. A word's latches have the same kind and the
/// indices from 0 without gaps. A latch without a kind stays alone.
pub(super) fn group(latches: Vec<(String, Option<bool>)>) -> Vec<(String, Vec<usize>)> {
    let key = |position: usize| -> Option<((&str, bool), usize)> {
        let (base, index): (&str, usize) = split_index(&latches[position].0)?;
        Some(((base, latches[position].1?), index))
    };
    let mut families: FxHashMap<(&str, bool), Vec<(usize, usize)>> = FxHashMap::default();
    for (position, (family, index)) in
        (0..latches.len()).filter_map(|position| Some((position, key(position)?)))
    {
        families.entry(family).or_default().push((index, position));
    }
    families.retain(|_, members| {
        members.sort_unstable();
        (2..=WIDEST_WORD).contains(&members.len())
            && members.iter().enumerate().all(|(i, member)| member.0 == i)
    });
    let word = |position: usize| -> Option<(String, Vec<usize>)> {
        match key(position).and_then(|(family, index)| Some((family.0, index, families.get(&family)?))) {
            Some((base, 0, members)) => {
                Some((base.to_owned(), members.iter().map(|member| member.1).collect()))
            }
            Some(_) => None,
            None => Some((latches[position].0.clone(), vec![position])),
        }
    };
    (0..latches.len()).filter_map(word).collect()
}
