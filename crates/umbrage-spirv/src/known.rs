//! Short instructions in a form that needs no loop to write, hash or compare, and the table of those that may serve
//! again.

use spirv::Op;

use crate::module::Id;

/// An instruction without its id. Operands past its length are 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Short {
    /// The opcode, the number of operands, and in the high half the result type.
    head: u64,
    operands: [u64; 3],
}

impl Short {
    pub(crate) const MOST_OPERANDS: usize = 6;

    #[inline(always)]
    pub(crate) fn new(op: Op, ty: Id, operands: &[u32]) -> Self {
        let word = |index: usize| operands.get(index).map_or(0, |&word| u64::from(word));
        Self {
            head: op as u64 | (operands.len() as u64) << 16 | u64::from(ty) << 32,
            operands: [word(0) | word(1) << 32, word(2) | word(3) << 32, word(4) | word(5) << 32],
        }
    }

    /// With just `count` operands. The rest must be 0.
    #[inline(always)]
    pub(crate) fn first(self, count: usize) -> Self {
        Self { head: self.head & !0xffff_0000 | (count as u64) << 16, ..self }
    }

    #[inline(always)]
    pub(crate) fn write(&self, id: Id, words: &mut Vec<u32>) {
        let (ty, start) = ((self.head >> 32) as u32, words.len());
        let id_at = 1 + usize::from(ty != 0);
        let first = id_at + usize::from(id != 0);
        let length = first + usize::from((self.head >> 16) as u16);
        words.extend_from_slice(&[
            (length as u32) << 16 | self.head as u32 & 0xffff,
            ty,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
        ]);
        let own = &mut words[start..start + 9];
        own[id_at] = id;
        for (index, &pair) in self.operands.iter().enumerate() {
            (own[first + 2 * index], own[first + 2 * index + 1]) = (pair as u32, (pair >> 32) as u32);
        }
        words.truncate(start + length);
    }

    #[inline(always)]
    fn hash(&self) -> usize {
        let [a, b, c] = self.operands;
        let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mix(mix(mix(mix(0, self.head), c), b), a) >> 40) as usize
    }
}

pub(crate) struct Entry {
    short: Short,
    /// The next in its bucket.
    next: u32,
    pub id: Id,
    /// It serves while this is open.
    pub scope: u32,
}

const NONE: u32 = u32::MAX;

pub(crate) struct Known {
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

impl Known {
    pub(crate) fn with_capacity(entries: usize) -> Self {
        Self { buckets: vec![NONE; (4 * entries).next_power_of_two()], entries: Vec::with_capacity(entries) }
    }

    /// An entry that is new has the id 0.
    #[inline(always)]
    pub(crate) fn entry(&mut self, short: &Short) -> &mut Entry {
        let bucket = short.hash() & (self.buckets.len() - 1);
        let mut at = self.buckets[bucket] as usize;
        while let Some(entry) = self.entries.get(at) {
            if entry.short == *short {
                return &mut self.entries[at];
            }
            at = entry.next as usize;
        }
        let at = self.entries.len();
        let next = std::mem::replace(&mut self.buckets[bucket], at as u32);
        self.entries.push(Entry { short: *short, next, id: 0, scope: 0 });
        if at >= self.buckets.len() {
            self.grow();
        }
        &mut self.entries[at]
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = vec![NONE; self.buckets.len() * 4];
        let mask = self.buckets.len() - 1;
        for (at, entry) in self.entries.iter_mut().enumerate() {
            entry.next = std::mem::replace(&mut self.buckets[entry.short.hash() & mask], at as u32);
        }
    }
}
