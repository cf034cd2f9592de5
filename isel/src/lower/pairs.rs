//! Computes two f16 at once, in the halves of one dword.
//!
//! It starts where two are packed into a dword, and follows both back through like operations and phis: Larsen and
//! Amarasinghe's "superword level parallelism" (2000). The search ends at halves of one dword, at constants, and else at
//! two values that must be joined. If those joins would cost more than the rest saves, nothing changes.

use crate::analysis::LinearOrder;
use gcnc_ir::{Alu, Function, Hardware, Op, Packed, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const HALF_BITS: u64 = 16;

/// The instructions that join two halves.
const JOIN_COST: usize = 2;

/// The low and the high half.
type Halves = [Value; 2];

/// Where the dword of two halves comes from.
#[derive(Clone, Copy)]
enum Source {
    /// A register, and for each half whether it is that one's high half.
    Word(Value, [bool; 2]),
    Constant(u32),
    /// The pair with this number.
    Pair(usize),
}

/// Two values that get a dword.
struct Pair {
    halves: Halves,
    /// What makes the dword from its `sources`. Without it, the halves are computed apart and joined.
    op: Option<Op>,
    sources: SmallVec<[Source; 3]>,
    word: Value,
}

struct Search<'a> {
    function: &'a Function,
    order: &'a LinearOrder,
    pairs: Vec<Pair>,
    numbers: FxHashMap<Halves, usize>,
}

/// The register that an f16 lies in, and whether in its high half.
pub fn half_of_word(function: &Function, half: Value) -> (Value, bool) {
    let cut = function.matches(half, Alu::Bitcast).and_then(|[bits]| function.matches(bits, Alu::ZExt));
    let Some([word]) = cut.filter(|&[word]| function.ty(word) == Type::I32) else { return (half, false) };
    match function.matches(word, Alu::LShr) {
        Some([whole, count]) if function.constant(count) == Some(HALF_BITS) => (whole, true),
        _ => (word, false),
    }
}

/// The two f16 that `dword` is made of.
fn halves_in(function: &Function, dword: Value) -> Option<Halves> {
    let [a, b] = function.matches(dword, Alu::Or)?;
    let half = |wide: Value| {
        let [half] = function.matches(function.matches::<1>(wide, Alu::ZExt)?[0], Alu::Bitcast)?;
        (function.ty(half) == Type::F16).then_some(half)
    };
    [(a, b), (b, a)].into_iter().find_map(|(low, shifted)| {
        let [high, count] = function.matches(shifted, Alu::Shl)?;
        let is_dword = function.ty(dword) == Type::I32 && function.constant(count) == Some(HALF_BITS);
        Some([half(low)?, half(high)?]).filter(|_| is_dword)
    })
}

/// Runs the pass on a function with this `order`, which it leaves stale.
pub fn run(function: &mut Function, order: &LinearOrder) {
    let mut search = Search { function, order, pairs: Vec::new(), numbers: FxHashMap::default() };
    let mut dwords = Vec::new();
    for &dword in &order.values {
        if let Some(halves) = halves_in(function, dword).filter(|&halves| search.is_worth_following(halves)) {
            dwords.push((dword, search.source(halves, true)));
        }
    }
    let mut next = 0;
    // The bound keeps the time linear, since a value may have several partners.
    while let Some(halves) = search.pairs.get(next).map(|pair| pair.halves).filter(|_| next < order.values.len()) {
        if search.are_alike(halves) {
            (search.pairs[next].op, search.pairs[next].sources) = search.follow(halves);
        }
        next += 1;
    }
    let mut pairs = search.pairs;
    let joins = pairs.iter().filter(|pair| pair.op.is_none()).count();
    if JOIN_COST * joins >= pairs.len() - joins + JOIN_COST * dwords.len() {
        return;
    }
    pairs.iter_mut().for_each(|pair| pair.word = make_word(function, order, pair));
    let word_of = |function: &mut Function, source: Source| match source {
        Source::Word(word, _) => word,
        Source::Constant(bits) => function.create(Op::Const(bits.into()), Type::I32, &[], None),
        Source::Pair(number) => pairs[number].word,
    };
    for pair in pairs.iter().filter(|pair| pair.op.is_some()) {
        for (index, &source) in pair.sources.iter().enumerate() {
            let word = word_of(function, source);
            function.set_operand(pair.word, index, word);
        }
    }
    for (dword, source) in dwords {
        let word = word_of(function, source);
        function.replace_all_uses_with(dword, word);
    }
    pairs.iter().filter(|pair| pair.op.is_some()).for_each(|pair| replace_halves(function, order, pair));
    function.remove_unused();
}

impl Search<'_> {
    fn is_worth_following(&self, halves: Halves) -> bool {
        self.are_alike(halves) || matches!(self.in_one_word(halves), Some(Source::Word(_, [false, true])))
    }

    /// Whether one instruction can stand for both.
    fn are_alike(&self, [low, high]: Halves) -> bool {
        let (function, op) = (self.function, self.function.op(low));
        let has_packed_form = match op {
            Op::Alu(Alu::FAdd | Alu::FMul | Alu::FFma | Alu::FMin | Alu::FMax) | Op::Phi => true,
            Op::Alu(Alu::Select) => function.operands(high).first() == Some(&function.operand(low, 0)),
            _ => false,
        };
        has_packed_form && low != high && op == function.op(high) && self.order.segment(low) == self.order.segment(high)
    }

    fn in_one_word(&self, halves: Halves) -> Option<Source> {
        let [(word, low), (other, high)] = halves.map(|half| half_of_word(self.function, half));
        (word == other).then_some(Source::Word(word, [low, high]))
    }

    /// With `is_exact`, the dword must hold the halves in their order. A packed instruction can pick either.
    fn source(&mut self, halves: Halves, is_exact: bool) -> Source {
        let function = self.function;
        let bits = |half| if function.is_undefined(half) { Some(0) } else { function.constant(half) };
        match (halves.map(bits), self.in_one_word(halves)) {
            ([Some(low), Some(high)], _) if low == high && !is_exact => Source::Word(halves[0], [false; 2]),
            ([Some(low), Some(high)], _) => Source::Constant((high << HALF_BITS | low) as u32),
            (_, Some(source @ Source::Word(_, are_high))) if !is_exact || are_high == [false, true] => source,
            _ => Source::Pair(*self.numbers.entry(halves).or_insert_with(|| {
                self.pairs.push(Pair { halves, op: None, sources: SmallVec::new(), word: Value::NONE });
                self.pairs.len() - 1
            })),
        }
    }

    fn operands(&self, halves: Halves) -> SmallVec<[Halves; 3]> {
        let [low, high] = halves.map(|half| self.function.operands(half));
        low.iter().zip(high).map(|(&low, &high)| [low, high]).collect()
    }

    /// The operands of both, if each is `alu`.
    fn both<const N: usize>(&self, halves: Halves, alu: Alu) -> Option<[Halves; N]> {
        let (low, high) = (self.function.matches::<N>(halves[0], alu)?, self.function.matches::<N>(halves[1], alu)?);
        Some(std::array::from_fn(|index| [low[index], high[index]]))
    }

    /// The operation for two alike halves, and where its operands come from.
    fn follow(&mut self, halves: Halves) -> (Option<Op>, SmallVec<[Source; 3]>) {
        let (op, mut operands) = (self.function.op(halves[0]), self.operands(halves));
        let Op::Alu(mut alu @ (Alu::FAdd | Alu::FMul | Alu::FFma | Alu::FMin | Alu::FMax)) = op else {
            let exact = |halves: Halves| match self.function.ty(halves[0]) {
                Type::BOOL => Source::Word(halves[0], [false; 2]),
                _ => self.source(halves, true),
            };
            return (Some(op), operands.into_iter().map(exact).collect());
        };
        let mut negated = 0;
        if alu == Alu::FAdd
            && let Some((index, ([a, b], is_negated))) =
                (0..2).find_map(|index| Some((index, self.product_for(halves, operands[index])?)))
        {
            (alu, operands, negated) = (Alu::FFma, [a, b, operands[1 - index]].into(), is_negated.into());
        }
        let (mut sources, mut high_halves) = (SmallVec::new(), [0; 2]);
        for (index, mut operand) in operands.into_iter().enumerate() {
            if let Some([inner]) = self.both(operand, Alu::FNeg) {
                (operand, negated) = (inner, negated ^ 1 << index);
            }
            let source = self.source(operand, false);
            let are_high = if let Source::Word(_, are_high) = source { are_high } else { [false, true] };
            (0..2).for_each(|half| high_halves[half] |= u8::from(are_high[half]) << index);
            sources.push(source);
        }
        (Some(Op::Hardware(Hardware::Packed(Packed { alu, high_halves, negated }))), sources)
    }

    /// The factors of a term of `sums` that may be fused with them, and whether their product is negated.
    fn product_for(&self, sums: Halves, term: Halves) -> Option<([Halves; 2], bool)> {
        let products = self.both(term, Alu::FNeg).map_or(term, |[inner]| inner);
        let is_own = |value: Value| {
            self.function.only_user(value).is_some() && self.order.segment(value) == self.order.segment(sums[0])
        };
        let may_fuse = term.into_iter().chain(products).all(is_own)
            && !sums.into_iter().chain(products).any(|value| self.function.is_precise(value));
        Some((self.both(products, Alu::FMul).filter(|_| may_fuse)?, products != term))
    }
}

/// Adds instructions at one place.
struct Inserter<'a> {
    function: &'a mut Function,
    before: Value,
}

impl<'a> Inserter<'a> {
    /// Behind `value`, and behind the phis that follow it.
    fn behind(function: &'a mut Function, value: Value) -> Self {
        let before = function.instructions_after(value).find(|&it| !function.is_phi(it)).unwrap_or(Value::NONE);
        Self { function, before }
    }

    fn add(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.function.create(op, ty, operands, None);
        self.function.set_location(value, self.function.location(self.function.previous(self.before)));
        self.function.insert_before(value, self.before);
        value
    }

    fn convert(&mut self, value: Value, steps: [(Alu, Type); 2]) -> Value {
        steps.into_iter().fold(value, |value, (alu, ty)| self.add(Op::Alu(alu), ty, &[value]))
    }

    fn shift_by_half(&mut self, alu: Alu, word: Value) -> Value {
        let count = self.function.create(Op::Const(HALF_BITS), Type::I32, &[], None);
        self.add(Op::Alu(alu), Type::I32, &[word, count])
    }
}

fn later_of(function: &Function, order: &LinearOrder, halves: Halves) -> Value {
    let [low, high] = halves.map(|half| (!function.op(half).is_floating(), order.position(half), half));
    low.max(high).2
}

/// Makes a pair's dword. Its operands are set once all pairs have theirs.
fn make_word(function: &mut Function, order: &LinearOrder, pair: &Pair) -> Value {
    let later = later_of(function, order, pair.halves);
    let mut code = Inserter::behind(function, later);
    let Some(op) = pair.op else {
        let [low, high] = pair.halves.map(|half| match code.function.constant(half) {
            Some(bits) => code.function.create(Op::Const(bits), Type::I32, &[], None),
            None => code.convert(half, [(Alu::Bitcast, Type::I16), (Alu::ZExt, Type::I32)]),
        });
        let high = code.shift_by_half(Alu::Shl, high);
        return code.add(Op::Alu(Alu::Or), Type::I32, &[low, high]);
    };
    if op == Op::Phi {
        code.before = later;
    }
    code.add(op, Type::I32, &vec![later; pair.sources.len()])
}

/// Lets the other users of a pair's halves read them from its dword, where that comes before them.
fn replace_halves(function: &mut Function, order: &LinearOrder, pair: &Pair) {
    let place = order.position(later_of(function, order, pair.halves));
    for (half, is_high) in pair.halves.into_iter().zip([false, true]) {
        let follows = |&user: &Value| order.knows(user) && (order.position(user) > place || function.is_phi(user));
        let users: SmallVec<[Value; 4]> = function.users(half).filter(follows).collect();
        let mut code = Inserter::behind(function, pair.word);
        let word = if is_high { code.shift_by_half(Alu::LShr, pair.word) } else { pair.word };
        let cut = code.convert(word, [(Alu::ZExt, Type::I16), (Alu::Bitcast, Type::F16)]);
        users.into_iter().for_each(|user| function.replace_uses_of_with(user, half, cut));
    }
}
