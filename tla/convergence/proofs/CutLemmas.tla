----------------------------- MODULE CutLemmas -----------------------------
(***************************************************************************)
(* How cuts behave under the hold, under a join, and as a history grows.   *)
(* No replica appears here: these are facts about frontiers and histories. *)
(***************************************************************************)
EXTENDS Histories, TLAPS

LEMMA CoversDot == ASSUME NEW f, NEW op PROVE Covers(f, DotOf(op)) <=> op.seq <= Bound(f, op.origin)
  BY DEF Covers, DotOf

LEMMA InWithin ==
    ASSUME NEW f, NEW saw
    PROVE  \A op : op \in Within(f, saw) <=> op \in DOMAIN saw /\ op.seq <= Bound(f, op.origin)
  BY CoversDot DEF Within

LEMMA EmptyHistory == IsHistory(<<>>) /\ DOMAIN <<>> = {}
<1>1. DOMAIN <<>> = {}  OBVIOUS
<1>2. ASSUME NEW saw, DOMAIN saw = {} PROVE IsHistory(saw)
  BY <1>2 DEF IsHistory, Numbered, Transitive, WellFounded, NamesOnlyPast, AwaitsPast, ContextsSuffice
<1> QED BY <1>1, <1>2

LEMMA EmptyBound == DOMAIN EmptyFrontier = {} /\ \A o : Bound(EmptyFrontier, o) = 0
  BY DEF EmptyFrontier, Bound

LEMMA EmptyCut ==
    ASSUME NEW saw, IsHistory(saw)
    PROVE  IsCut(EmptyFrontier, saw) /\ Within(EmptyFrontier, saw) = {} /\ ValueAt(EmptyFrontier, saw) = {}
<1>1. Within(EmptyFrontier, saw) = {}  BY EmptyBound, InWithin DEF IsHistory, Numbered
<1> QED BY <1>1, EmptyBound DEF IsCut, Closed, ValueAt, AddWinsValue

\* Each bound of a cut is the number of a write in it.
LEMMA CutBounds ==
    ASSUME NEW saw, IsHistory(saw), NEW f, IsCut(f, saw)
    PROVE  \A o : /\ Bound(f, o) \in Nat
                  /\ o \in DOMAIN f <=> Bound(f, o) # 0
                  /\ Bound(f, o) # 0 => \E w \in Within(f, saw) : w.origin = o /\ w.seq = Bound(f, o)
<1> TAKE o
<1>1. CASE o \notin DOMAIN f  BY <1>1 DEF Bound
<1>2. CASE o \in DOMAIN f
  <2>1. PICK w \in DOMAIN saw : w.origin = o /\ w.seq = Bound(f, o)  BY <1>2 DEF IsCut, Bound
  <2>2. w.seq \in Nat \ {0}  BY DEF IsHistory, Numbered
  <2> QED BY <1>2, <2>1, <2>2, InWithin
<1> QED BY <1>1, <1>2

LEMMA RaiseBounds ==
    ASSUME NEW f, NEW op, ~(op.seq <= Bound(f, op.origin)), NEW g, g = Raise(f, op.origin, op.seq)
    PROVE  /\ DOMAIN g = DOMAIN f \cup {op.origin}
           /\ \A o : Bound(g, o) = IF o = op.origin THEN op.seq ELSE Bound(f, o)
<1>1. g = [o \in DOMAIN f \cup {op.origin} |-> IF o = op.origin THEN op.seq ELSE f[o]]  BY DEF Raise
<1> QED BY <1>1 DEF Bound

LEMMA HighestBounds ==
    ASSUME NEW f, NEW g
    PROVE  /\ DOMAIN Highest(f, g) = DOMAIN f \cup DOMAIN g
           /\ \A o : Bound(Highest(f, g), o) = Larger(Bound(f, o), Bound(g, o))
  BY DEF Highest, Bound, Larger

\* Between cuts, the order of frontiers is that of their bounds and that of their writes.
LEMMA CutOrder ==
    ASSUME NEW saw, IsHistory(saw), NEW f, IsCut(f, saw), NEW g, IsCut(g, saw)
    PROVE  CoversAll(f, g) <=> Within(g, saw) \subseteq Within(f, saw)
<1>1. \A o : Bound(f, o) \in Nat /\ Bound(g, o) \in Nat  BY CutBounds
<1>2. CoversAll(f, g) <=> \A o : Bound(g, o) <= Bound(f, o)  BY <1>1 DEF CoversAll, Bound
<1>3. \A op \in DOMAIN saw : op.seq \in Nat  BY DEF IsHistory, Numbered
<1>4. ASSUME Within(g, saw) \subseteq Within(f, saw), NEW o PROVE Bound(g, o) <= Bound(f, o)
  <2>1. CASE Bound(g, o) # 0
    <3>1. PICK w \in Within(g, saw) : w.origin = o /\ w.seq = Bound(g, o)  BY <2>1, CutBounds
    <3> QED BY <3>1, <1>4, InWithin
  <2> QED BY <2>1, <1>1
<1>5. ASSUME \A o : Bound(g, o) <= Bound(f, o) PROVE Within(g, saw) \subseteq Within(f, saw)
  BY <1>5, <1>1, <1>3, InWithin
<1> QED BY <1>2, <1>4, <1>5

----------------------------------------------------------------------------
\* The hold is causal delivery: what op awaits is in the cut, and so is all that those saw.
LEMMA HoldDelivers ==
    ASSUME NEW saw, IsHistory(saw), NEW f, IsCut(f, saw), NEW op \in DOMAIN saw, Follows(op, f)
    PROVE  /\ op \notin Within(f, saw)
           /\ saw[op] \subseteq Within(f, saw)
           /\ Within(Raise(f, op.origin, op.seq), saw) = Within(f, saw) \cup {op}
           /\ IsCut(Raise(f, op.origin, op.seq), saw)
<1> DEFINE g == Raise(f, op.origin, op.seq)
<1>a. \A o : Bound(f, o) \in Nat  BY CutBounds
<1>b. \A w \in DOMAIN saw : w.seq \in Nat  BY DEF IsHistory, Numbered
<1>c. op.seq = Bound(f, op.origin) + 1  BY DEF Follows
<1>1. op \notin Within(f, saw)  BY <1>a, <1>c, InWithin
<1>2. saw[op] \subseteq Within(f, saw)
  <2>1. ASSUME NEW w \in DOMAIN saw, Awaits(op, w) PROVE w \in Within(f, saw)
    <3>1. \A dot \in op.after : dot[2] \in Nat /\ dot[2] <= Bound(f, dot[1])
      BY DEF IsHistory, NamesOnlyPast, Names, Follows, Covers
    <3> QED BY <2>1, <3>1, <1>a, <1>b, <1>c, InWithin DEF Awaits
  <2>2. AwaitsAll(op, saw[op], saw) /\ saw[op] \subseteq DOMAIN saw  BY DEF IsHistory, AwaitsPast, Transitive
  <2> QED BY <2>1, <2>2 DEF AwaitsAll, IsCut, Closed
<1>3. /\ DOMAIN g = DOMAIN f \cup {op.origin}
      /\ \A o : Bound(g, o) = IF o = op.origin THEN op.seq ELSE Bound(f, o)
  <2>1. ~(op.seq <= Bound(f, op.origin))  BY <1>a, <1>c
  <2>2. g = Raise(f, op.origin, op.seq)  OBVIOUS
  <2> HIDE DEF g
  <2> QED BY ONLY <2>1, <2>2, RaiseBounds
<1> HIDE DEF g
<1>4. Within(g, saw) = Within(f, saw) \cup {op}
  <2>1. \A w \in DOMAIN saw : w.origin = op.origin /\ w.seq = op.seq => w = op  BY DEF IsHistory, Numbered
  <2>2. \A w \in DOMAIN saw : w.seq <= Bound(g, w.origin) <=> w.seq <= Bound(f, w.origin) \/ w = op
    BY <2>1, <1>3, <1>a, <1>b, <1>c
  <2> QED BY <2>2, InWithin
<1>5. IsCut(g, saw)
  <2>1. Closed(Within(g, saw), saw)  BY <1>2, <1>4 DEF IsCut, Closed
  <2>2. \A o \in DOMAIN g : g[o] = IF o = op.origin THEN op.seq ELSE f[o]  BY <1>3 DEF Bound
  <2> QED BY <2>1, <2>2, <1>3 DEF IsCut
<1> QED BY <1>1, <1>2, <1>4, <1>5 DEF g

\* The hold never blocks for ever: the earliest write that a cut lacks of a closed set may fold.
LEMMA HoldReleases ==
    ASSUME NEW saw, IsHistory(saw), NEW f, IsCut(f, saw),
           NEW ops \in SUBSET DOMAIN saw, Closed(ops, saw), ~(ops \subseteq Within(f, saw))
    PROVE  \E op \in ops \ Within(f, saw) : Follows(op, f)
<1>a. \A o : Bound(f, o) \in Nat  BY CutBounds
<1>b. \A w \in DOMAIN saw : w.seq \in Nat \ {0}  BY DEF IsHistory, Numbered
<1>1. PICK op \in ops \ Within(f, saw) : saw[op] \cap (ops \ Within(f, saw)) = {}
  <2>1. ops \ Within(f, saw) \in SUBSET DOMAIN saw /\ ops \ Within(f, saw) # {}  OBVIOUS
  <2> QED BY <2>1, Zenon DEF IsHistory, WellFounded
<1>2. \A w \in saw[op] : w \in DOMAIN saw /\ w.seq <= Bound(f, w.origin)  BY <1>1, InWithin DEF Closed
<1>3. op.seq = Bound(f, op.origin) + 1
  <2>1. op.seq = 1 \/ \E w \in saw[op] : w.origin = op.origin /\ w.seq = op.seq - 1  BY DEF IsHistory, Numbered
  <2>2. ~(op.seq <= Bound(f, op.origin))  BY InWithin
  <2> QED BY <2>1, <2>2, <1>2, <1>a, <1>b
<1>4. \A dot \in op.after : Covers(f, dot)
  <2>1. \A dot \in op.after : Names(dot, saw[op])  BY DEF IsHistory, NamesOnlyPast
  <2> QED BY <2>1, <1>2, <1>a, <1>b DEF Names, Covers
<1> QED BY <1>3, <1>4 DEF Follows

\* A dot stands for the lower ones of its origin because a writer that saw it saw those too.
LEMMA NamedWasSeen ==
    ASSUME NEW saw, IsHistory(saw), NEW op \in DOMAIN saw, NEW dot \in op.after \cup op.context,
           NEW x \in DOMAIN saw, dot[1] = x.origin, dot[2] >= x.seq
    PROVE  x \in saw[op]
<1>1. Names(dot, saw[op])  BY DEF IsHistory, NamesOnlyPast
<1>2. \A w \in DOMAIN saw : w.seq \in Nat \ {0}  BY DEF IsHistory, Numbered
<1>3. saw[op] \subseteq DOMAIN saw  BY DEF IsHistory, Transitive
<1>4. PICK w \in saw[op] : w.origin = x.origin /\ (x.seq = w.seq \/ x.seq < w.seq)  BY <1>1, <1>2, <1>3 DEF Names
<1>5. x.seq = w.seq => x = w  BY <1>3, <1>4 DEF IsHistory, Numbered
<1>6. x.seq < w.seq => x \in saw[w]  BY <1>3, <1>4 DEF IsHistory, Transitive
<1>7. saw[w] \subseteq saw[op]  BY DEF IsHistory, Transitive
<1> QED BY <1>4, <1>5, <1>6, <1>7

\* A cut has no holes: each dot that it covers is that of a write in it.
LEMMA NoHoles ==
    ASSUME NEW saw, IsHistory(saw), NEW f, IsCut(f, saw), NEW o, NEW n, n \in 1..Bound(f, o)
    PROVE  \E op \in Within(f, saw) : op.origin = o /\ op.seq = n
<1> DEFINE above == {w \in Within(f, saw) : w.origin = o /\ w.seq >= n}
<1>1. Bound(f, o) \in Nat  BY CutBounds
<1>2. above \in SUBSET DOMAIN saw /\ above # {}
  <2>1. PICK w \in Within(f, saw) : w.origin = o /\ w.seq = Bound(f, o)  BY <1>1, CutBounds
  <2> QED BY <1>1, <2>1, InWithin
<1>3. PICK op \in above : saw[op] \cap above = {}
  <2> HIDE DEF above
  <2> QED BY <1>2, Zenon DEF IsHistory, WellFounded
<1>4. op.seq \in Nat /\ (op.seq = 1 \/ \E w \in saw[op] : w.origin = o /\ w.seq = op.seq - 1)
  BY InWithin DEF IsHistory, Numbered
<1>5. saw[op] \subseteq Within(f, saw)  BY DEF IsCut, Closed
<1> QED BY <1>1, <1>3, <1>4, <1>5

LEMMA JoinOfCuts ==
    ASSUME NEW saw, IsHistory(saw), NEW f, IsCut(f, saw), NEW g, IsCut(g, saw)
    PROVE  Within(Highest(f, g), saw) = Within(f, saw) \cup Within(g, saw) /\ IsCut(Highest(f, g), saw)
<1> DEFINE h == Highest(f, g)
<1>a. \A o : Bound(f, o) \in Nat /\ Bound(g, o) \in Nat  BY CutBounds
<1>b. \A w \in DOMAIN saw : w.seq \in Nat  BY DEF IsHistory, Numbered
<1>c. DOMAIN h = DOMAIN f \cup DOMAIN g /\ \A o : Bound(h, o) = Larger(Bound(f, o), Bound(g, o))
  BY HighestBounds, Zenon
<1> HIDE DEF h
<1>1. Within(h, saw) = Within(f, saw) \cup Within(g, saw)
  <2>1. \A w \in DOMAIN saw :
            w.seq <= Bound(h, w.origin) <=> w.seq <= Bound(f, w.origin) \/ w.seq <= Bound(g, w.origin)
    BY <1>a, <1>b, <1>c DEF Larger
  <2> QED BY <2>1, InWithin
<1>2. ASSUME NEW o \in DOMAIN h PROVE \E op \in DOMAIN saw : op.origin = o /\ op.seq = h[o]
  <2>1. Bound(f, o) # 0 \/ Bound(g, o) # 0  BY <1>c, CutBounds
  <2>2. h[o] = Bound(h, o)  BY DEF Bound
  <2>3. h[o] # 0 /\ (h[o] = Bound(f, o) \/ h[o] = Bound(g, o))  BY <2>1, <2>2, <1>a, <1>c DEF Larger
  <2> QED BY <2>3 DEF IsCut, Bound
<1>3. IsCut(h, saw)  BY <1>1, <1>2 DEF IsCut, Closed
<1> QED BY <1>1, <1>3 DEF h

----------------------------------------------------------------------------
LEMMA ValueStays ==
    ASSUME NEW saw, NEW next, Grows(saw, next), NEW ops \in SUBSET DOMAIN saw
    PROVE  AddWinsValue(ops, next) = AddWinsValue(ops, saw)
<1>1. \A op \in ops : next[op] = saw[op]  BY DEF Grows
<1> QED BY <1>1 DEF AddWinsValue

\* An old copy of a replica's state stays a cut, with the same writes and value, whatever is written later.
LEMMA CutStays ==
    ASSUME NEW saw, IsHistory(saw), NEW next, IsHistory(next), Grows(saw, next), NEW f, IsCut(f, saw)
    PROVE  IsCut(f, next) /\ Within(f, next) = Within(f, saw) /\ ValueAt(f, next) = ValueAt(f, saw)
<1>1. Within(f, next) = Within(f, saw)
  <2>1. ASSUME NEW new \in DOMAIN next \ DOMAIN saw PROVE ~(new.seq <= Bound(f, new.origin))
    <3>1. new.seq \in Nat \ {0}  BY DEF IsHistory, Numbered
    <3>2. Bound(f, new.origin) \in Nat  BY CutBounds
    <3>3. Bound(f, new.origin) = 0 \/ Bound(f, new.origin) < new.seq  BY DEF IsCut, Bound, Grows
    <3> QED BY <3>1, <3>2, <3>3
  <2> QED BY <2>1, InWithin, Zenon DEF Grows
<1>2. Within(f, saw) \in SUBSET DOMAIN saw  BY InWithin
<1>3. IsCut(f, next)  BY <1>1, <1>2 DEF IsCut, Closed, Grows
<1> QED BY <1>1, <1>2, <1>3, ValueStays DEF ValueAt

=============================================================================
