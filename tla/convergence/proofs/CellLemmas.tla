----------------------------- MODULE CellLemmas -----------------------------
(***************************************************************************)
(* The compact test is exact, and the merge is a join. Both hold on closed *)
(* sets of writes, and on no others.                                       *)
(***************************************************************************)
EXTENDS CutLemmas

LEMMA InValue ==
    ASSUME NEW ops, NEW saw
    PROVE  \A entry : entry \in AddWinsValue(ops, saw)
                          <=> \E x \in ops : entry \in EntriesOf(x) /\ ~Replaced(entry, x, ops, saw)
<1> DEFINE Live(x) == {entry \in EntriesOf(x) : ~Replaced(entry, x, ops, saw)}
<1>1. AddWinsValue(ops, saw) = UNION {Live(x) : x \in ops}  BY DEF AddWinsValue, Replaced
<1>2. \A x, entry : entry \in Live(x) <=> entry \in EntriesOf(x) /\ ~Replaced(entry, x, ops, saw)  OBVIOUS
<1> HIDE DEF Live
<1>3. \A entry : entry \in AddWinsValue(ops, saw) <=> \E x \in ops : entry \in Live(x)  BY <1>1, Zenon
<1> QED BY <1>2, <1>3

LEMMA EntryDot == \A x : \A entry \in EntriesOf(x) : entry.origin = x.origin /\ entry.seq = x.seq
  BY DEF EntriesOf

\* The compact test never claims that a writer saw more than it did.
LEMMA ObservedWasSeen ==
    ASSUME NEW saw, IsHistory(saw), NEW op \in DOMAIN saw, NEW x \in DOMAIN saw,
           NEW entry \in EntriesOf(x), Observed(op, entry)
    PROVE  x \in saw[op]
<1>1. entry.origin = x.origin /\ entry.seq = x.seq  BY EntryDot
<1>2. CASE x.origin = op.origin  BY <1>1, <1>2 DEF Observed, IsHistory, Transitive
<1>3. CASE x.origin # op.origin  BY <1>1, <1>3, NamedWasSeen DEF Observed
<1> QED BY <1>2, <1>3

LEMMA FoldIsExact ==
    ASSUME NEW saw, IsHistory(saw), NEW ops, ops \subseteq DOMAIN saw, Closed(ops, saw),
           NEW op \in DOMAIN saw, op \notin ops, saw[op] \subseteq ops
    PROVE  FoldInto(AddWinsValue(ops, saw), op) = AddWinsValue(ops \cup {op}, saw)
<1> DEFINE more == ops \cup {op}
<1>1. \A entry : ~Replaced(entry, op, more, saw)  BY DEF Replaced, Closed
<1>2. ASSUME NEW x \in ops, NEW entry \in EntriesOf(x)
      PROVE  Replaced(entry, x, more, saw)
                 <=> Replaced(entry, x, ops, saw) \/ (Touches(op, entry) /\ Observed(op, entry))
  <2>1. Observed(op, entry) => x \in saw[op]  BY ObservedWasSeen
  <2>2. x \in saw[op] /\ Touches(op, entry) => Observed(op, entry) \/ Replaced(entry, x, saw[op], saw)
    BY DEF IsHistory, ContextsSuffice, ContextSuffices
  <2> QED BY <2>1, <2>2 DEF Replaced
<1>3. \A x : x \in more <=> x \in ops \/ x = op  OBVIOUS
<1> HIDE DEF more
<1>4. \A entry : entry \in FoldInto(AddWinsValue(ops, saw), op) <=> entry \in AddWinsValue(more, saw)
  BY <1>1, <1>2, <1>3, InValue DEF FoldInto
<1> QED BY <1>4, Zenon DEF more

\* What one side holds and the other has seen and dropped, some write has replaced.
LEMMA MergeIsJoin ==
    ASSUME NEW saw, IsHistory(saw), NEW f, IsCut(f, saw), NEW g, IsCut(g, saw)
    PROVE  JoinCells(ValueAt(f, saw), f, ValueAt(g, saw), g)
               = AddWinsValue(Within(f, saw) \cup Within(g, saw), saw)
<1> DEFINE a == Within(f, saw)
           b == Within(g, saw)
           both == a \cup b
           joined == JoinCells(AddWinsValue(a, saw), f, AddWinsValue(b, saw), g)
<1>a. Closed(a, saw) /\ Closed(b, saw) /\ a \subseteq DOMAIN saw /\ b \subseteq DOMAIN saw
  BY InWithin DEF IsCut
<1>b. \A x \in DOMAIN saw : \A entry \in EntriesOf(x) :
          (Covers(f, DotOf(entry)) <=> x \in a) /\ (Covers(g, DotOf(entry)) <=> x \in b)
  BY EntryDot, CoversDot, InWithin
<1>c. \A x : x \in both <=> x \in a \/ x \in b  OBVIOUS
<1> HIDE DEF a, b, both
<1>1. ASSUME NEW x \in DOMAIN saw, NEW entry \in EntriesOf(x), NEW ops \in SUBSET DOMAIN saw
      PROVE  entry \in AddWinsValue(ops, saw) <=> x \in ops /\ ~Replaced(entry, x, ops, saw)
  <2>1. \A y \in DOMAIN saw : entry \in EntriesOf(y) => y = x  BY EntryDot DEF IsHistory, Numbered
  <2> QED BY <2>1, InValue
<1>2. ASSUME NEW x \in DOMAIN saw, NEW entry \in EntriesOf(x)
      PROVE  entry \in joined <=> entry \in AddWinsValue(both, saw)
  <2>1. a \in SUBSET DOMAIN saw /\ b \in SUBSET DOMAIN saw /\ both \in SUBSET DOMAIN saw  BY <1>a, <1>c
  <2>2. /\ entry \in AddWinsValue(a, saw) <=> x \in a /\ ~Replaced(entry, x, a, saw)
        /\ entry \in AddWinsValue(b, saw) <=> x \in b /\ ~Replaced(entry, x, b, saw)
        /\ entry \in AddWinsValue(both, saw) <=> x \in both /\ ~Replaced(entry, x, both, saw)
    BY <1>1, <2>1
  <2>3. /\ Replaced(entry, x, both, saw) <=> Replaced(entry, x, a, saw) \/ Replaced(entry, x, b, saw)
        /\ Replaced(entry, x, a, saw) => x \in a
        /\ Replaced(entry, x, b, saw) => x \in b
    BY <1>a, <1>c DEF Replaced, Closed
  <2> QED BY <2>2, <2>3, <1>b, <1>c DEF JoinCells
<1>3. \A entry \in joined \cup AddWinsValue(both, saw) : \E x \in DOMAIN saw : entry \in EntriesOf(x)
  BY <1>a, <1>c, InValue DEF JoinCells
<1> HIDE DEF joined
<1>4. joined = AddWinsValue(both, saw)  BY <1>2, <1>3
<1> QED BY <1>4 DEF joined, a, b, both, ValueAt

----------------------------------------------------------------------------
\* `next` is `saw` with the write op, which saw `past` and was made as the protocol says.
Extends(next, saw, op, past) ==
    /\ past \subseteq DOMAIN saw /\ Closed(past, saw)
    /\ op.seq \in Nat \ {0}
    /\ \A w \in DOMAIN saw : w.origin = op.origin => w.seq < op.seq /\ w \in past
    /\ op.seq = 1 \/ \E w \in past : w.origin = op.origin /\ w.seq = op.seq - 1
    /\ \A dot \in op.after \cup op.context : Names(dot, past)
    /\ AwaitsAll(op, past, saw) /\ ContextSuffices(op, past, saw)
    /\ next = [w \in DOMAIN saw \cup {op} |-> IF w = op THEN past ELSE saw[w]]

LEMMA WriteExtends ==
    ASSUME NEW saw, IsHistory(saw), NEW op, NEW past, NEW next, Extends(next, saw, op, past)
    PROVE  IsHistory(next) /\ Grows(saw, next) /\ DOMAIN next = DOMAIN saw \cup {op} /\ next[op] = past
<1> USE DEF Extends
<1>a. op \notin DOMAIN saw  OBVIOUS
<1>b. DOMAIN next = DOMAIN saw \cup {op} /\ next[op] = past /\ \A w \in DOMAIN saw : next[w] = saw[w]
  BY <1>a, Zenon
<1>c. \A w \in DOMAIN saw : w.seq \in Nat /\ saw[w] \subseteq DOMAIN saw  BY DEF IsHistory, Numbered, Transitive
<1>d. /\ past \subseteq DOMAIN saw /\ op.seq \in Nat \ {0}
      /\ \A w \in DOMAIN saw : w.origin = op.origin => w.seq < op.seq /\ w \in past
  OBVIOUS
<1>1. Numbered(next)
  <2>1. Numbered(saw) /\ (op.seq = 1 \/ \E w \in past : w.origin = op.origin /\ w.seq = op.seq - 1)
    BY DEF IsHistory
  <2> QED BY ONLY <2>1, <1>b, <1>d DEF Numbered
<1>2. Transitive(next)
  <2>1. Transitive(saw) /\ Closed(past, saw)  BY DEF IsHistory
  <2> QED BY ONLY <2>1, <1>b, <1>c, <1>d DEF Transitive, Closed
<1>3. WellFounded(next)
  <2> SUFFICES ASSUME NEW ops \in SUBSET DOMAIN next, ops # {}
               PROVE  (\E x \in ops : next[x] \cap ops = {}) /\ (\E x \in ops : Latest(x, ops, next))
    BY Zenon DEF WellFounded
  <2>0. op \in ops => Latest(op, ops, next)  BY ONLY <1>a, <1>b, <1>c, <1>d, ops \subseteq DOMAIN next DEF Latest
  <2>1. CASE ops \ {op} = {}  BY ONLY <2>0, <2>1, <1>a, <1>b, <1>d, ops # {}
  <2>2. CASE ops \ {op} # {}
    <3>1. ops \ {op} \in SUBSET DOMAIN saw /\ WellFounded(saw)  BY <1>b DEF IsHistory
    <3>2. PICK x \in ops \ {op} : saw[x] \cap (ops \ {op}) = {}  BY ONLY <3>1, <2>2, Zenon DEF WellFounded
    <3>3. PICK y \in ops \ {op} : Latest(y, ops \ {op}, saw)  BY ONLY <3>1, <2>2, Zenon DEF WellFounded
    <3>4. next[x] \cap ops = {}  BY ONLY <3>1, <3>2, <1>a, <1>b, <1>c, x \in ops \ {op}
    <3>5. op \notin ops => Latest(y, ops, next)  BY ONLY <3>1, <3>3, <1>b DEF Latest
    <3> QED BY <2>0, <3>4, <3>5, Zenon
  <2> QED BY <2>1, <2>2
<1>4. NamesOnlyPast(next)
  <2>1. NamesOnlyPast(saw) /\ \A dot \in op.after \cup op.context : Names(dot, past)  BY DEF IsHistory
  <2> QED BY ONLY <2>1, <1>b DEF NamesOnlyPast
<1>5. ASSUME NEW w, NEW ops \in SUBSET DOMAIN saw
      PROVE  /\ AwaitsAll(w, ops, saw) => AwaitsAll(w, ops, next)
             /\ ContextSuffices(w, ops, saw) => ContextSuffices(w, ops, next)
  BY ONLY <1>b, ops \in SUBSET DOMAIN saw DEF AwaitsAll, ContextSuffices, Replaced
<1>6. AwaitsPast(next) /\ ContextsSuffice(next)
  <2>1. \A w \in DOMAIN next : /\ next[w] \in SUBSET DOMAIN saw
                               /\ AwaitsAll(w, next[w], saw) /\ ContextSuffices(w, next[w], saw)
    BY <1>b, <1>c DEF IsHistory, AwaitsPast, ContextsSuffice
  <2> QED BY ONLY <2>1, <1>5, Zenon DEF AwaitsPast, ContextsSuffice
<1>7. Grows(saw, next)  BY ONLY <1>b, <1>d DEF Grows
<1> QED BY <1>b, <1>1, <1>2, <1>3, <1>4, <1>6, <1>7 DEF IsHistory

=============================================================================
