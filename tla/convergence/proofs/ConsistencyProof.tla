-------------------------- MODULE ConsistencyProof --------------------------
(***************************************************************************)
(* Theorems 1 to 3 of Abstract, from the invariant Consistent.             *)
(***************************************************************************)
EXTENDS AbstractInvariants, CellLemmas

LEMMA InitIsConsistent == Init => Consistent
<1> HAVE Init
<1>1. PICK members \in [Replica -> SUBSET Replica] :
          replica = [r \in Replica |-> [Started(members[r], EmptyFrontier, {}, LowestKey) EXCEPT !.open = TRUE]]
  BY Zenon DEF Init
<1>2. IsHistory(saw)  BY EmptyHistory DEF Init
<1>3. ASSUME NEW r \in Replica PROVE Sound(replica[r], saw) /\ replica[r].seq = 0
  <2>1. replica[r] = [Started(members[r], EmptyFrontier, {}, LowestKey) EXCEPT !.open = TRUE]  BY <1>1, Zenon
  <2> QED BY <2>1, <1>2, EmptyCut DEF Started, Sound, Fields, AtCut, Refoldable, OwnsOrigin, Closed
<1>4. DOMAIN replica = Replica  BY <1>1, Zenon
<1> QED BY <1>2, <1>3, <1>4 DEF Consistent, OriginsDiffer

LEMMA Became ==
    ASSUME DOMAIN replica = Replica, NEW r \in Replica, NEW next, Become(r, next)
    PROVE  DOMAIN replica' = Replica /\ replica'[r] = next /\ \A q \in Replica \ {r} : replica'[q] = replica[q]
  BY DEF Become

\* Every step but a write changes one replica, and gives it no new origin.
LEMMA LocalStep ==
    ASSUME Consistent, NEW r \in Replica, NEW next, Become(r, next), saw' = saw, Sound(next, saw),
           next.seq = 0 \/ (next.seq = replica[r].seq /\ next.origin = replica[r].origin)
    PROVE  Consistent'
<1>1. DOMAIN replica' = Replica /\ replica'[r] = next /\ \A q \in Replica \ {r} : replica'[q] = replica[q]
  BY Became DEF Consistent
<1> QED BY <1>1 DEF Consistent, OriginsDiffer

LEMMA SoundStays ==
    ASSUME NEW old, IsHistory(old), NEW new, IsHistory(new), Grows(old, new), NEW me,
           AtCut(me, old), Refoldable(me, old)
    PROVE  AtCut(me, new) /\ Refoldable(me, new)
<1>1. AtCut(me, new)  BY CutStays DEF AtCut, Grows
<1>2. me.had \subseteq DOMAIN old  BY InWithin DEF AtCut, Refoldable
<1> QED BY <1>1, <1>2 DEF Refoldable, Closed, Grows

LEMMA WriteGrows ==
    ASSUME Consistent, NEW r \in Replica, NEW op, Write(r, op)
    PROVE  /\ IsHistory(saw') /\ Grows(saw, saw') /\ DOMAIN saw' = DOMAIN saw \cup {op}
           /\ saw'[op] = replica[r].folded \cup {own \in Written : own.origin = op.origin}
<1> DEFINE me   == replica[r]
           past == me.folded \cup {own \in Written : own.origin = op.origin}
<1>a. IsHistory(saw) /\ AtCut(me, saw) /\ Refoldable(me, saw) /\ OwnsOrigin(me, saw)  BY DEF Consistent, Sound
<1>b. /\ me.open /\ op.seq = me.seq + 1
      /\ IF me.seq = 0 THEN \A w \in DOMAIN saw : w.origin # op.origin ELSE op.origin = me.origin
      /\ \A dot \in op.after \cup op.context :
            dot[2] \in 0..Bound(me.frontier, dot[1]) \/ (dot[1] = op.origin /\ dot[2] \in 0..me.seq)
      /\ AwaitsAll(op, past, saw)
      /\ \A entry \in me.cells : Touches(op, entry) => Observed(op, entry)
  BY DEF Write, Written
<1>c. saw' = [w \in DOMAIN saw \cup {op} |-> IF w = op THEN past ELSE saw[w]]  BY Zenon DEF Write, Written
<1>d. \A x : x \in past <=> x \in me.folded \/ (x \in DOMAIN saw /\ x.origin = op.origin)  BY DEF Written
<1>e. \A w \in DOMAIN saw : w.seq \in Nat /\ saw[w] \subseteq DOMAIN saw  BY <1>a DEF IsHistory, Numbered, Transitive
<1> HIDE DEF me, past
<1>1. past \in SUBSET DOMAIN saw  BY <1>a, <1>d, InWithin DEF AtCut
<1>2. Closed(past, saw)
  <2>1. Closed(me.folded, saw)  BY <1>a DEF AtCut, IsCut
  <2>2. \A w \in DOMAIN saw : w.origin = op.origin => \A x \in saw[w] : x.origin = op.origin \/ x \in me.folded
    BY <1>a, <1>b DEF OwnsOrigin, Refoldable
  <2> QED BY <2>1, <2>2, <1>d, <1>e DEF Closed
<1>3. /\ op.seq \in Nat \ {0}
      /\ \A w \in DOMAIN saw : w.origin = op.origin => w.seq < op.seq /\ w \in past
      /\ op.seq = 1 \/ \E w \in past : w.origin = op.origin /\ w.seq = op.seq - 1
  BY <1>a, <1>b, <1>d, <1>e DEF OwnsOrigin
<1>4. ASSUME NEW dot \in op.after \cup op.context PROVE Names(dot, past)
  <2>1. /\ Bound(me.frontier, dot[1]) \in Nat
        /\ Bound(me.frontier, dot[1]) # 0 => \E w \in me.folded :
            w.origin = dot[1] /\ w.seq = Bound(me.frontier, dot[1])
    BY <1>a, CutBounds DEF AtCut
  <2>2. CASE dot[2] \in 0..Bound(me.frontier, dot[1])  BY <2>1, <2>2, <1>d DEF Names
  <2>3. CASE dot[1] = op.origin /\ dot[2] \in 0..me.seq
    <3>1. me.seq \in Nat /\ op.seq = me.seq + 1  BY <1>a, <1>b DEF OwnsOrigin
    <3> QED BY <2>3, <3>1, <1>3 DEF Names
  <2> QED BY <2>2, <2>3, <1>b
<1>5. ContextSuffices(op, past, saw)
  <2> SUFFICES ASSUME NEW x \in past, NEW entry \in EntriesOf(x), Touches(op, entry)
               PROVE  Observed(op, entry) \/ Replaced(entry, x, past, saw)
    BY DEF ContextSuffices
  <2>1. CASE x.origin = op.origin  BY <2>1, <1>1, <1>3, EntryDot DEF Observed
  <2>2. CASE x \in me.folded
    <3>1. entry \in me.cells \/ Replaced(entry, x, me.folded, saw)  BY <2>2, <1>a, InValue DEF AtCut, ValueAt
    <3> QED BY <3>1, <1>b, <1>d DEF Replaced
  <2> QED BY <2>1, <2>2, <1>d
<1>6. IsHistory(saw') /\ Grows(saw, saw') /\ DOMAIN saw' = DOMAIN saw \cup {op} /\ saw'[op] = past
  <2>1. Extends(saw', saw, op, past)  BY <1>b, <1>c, <1>1, <1>2, <1>3, <1>4, <1>5, Zenon DEF Extends
  <2> QED BY <2>1, <1>a, WriteExtends
<1> QED BY <1>6 DEF me, past

LEMMA WriteIsConsistent == ASSUME Consistent, NEW r \in Replica, NEW op, Write(r, op) PROVE Consistent'
<1> DEFINE me   == replica[r]
           next == [me EXCEPT !.origin = op.origin, !.seq = op.seq]
<1>a. /\ IsHistory(saw') /\ Grows(saw, saw') /\ DOMAIN saw' = DOMAIN saw \cup {op}
      /\ saw'[op] = me.folded \cup {own \in DOMAIN saw : own.origin = op.origin}
  BY WriteGrows DEF Written
<1>b. DOMAIN replica' = Replica /\ replica'[r] = next /\ \A q \in Replica \ {r} : replica'[q] = replica[q]
  BY DEF Write, Become, Consistent
<1>c. /\ op.seq = me.seq + 1
      /\ IF me.seq = 0 THEN \A w \in DOMAIN saw : w.origin # op.origin ELSE op.origin = me.origin
  BY DEF Write, Written
<1>d. IsHistory(saw) /\ \A q \in Replica : Sound(replica[q], saw)  BY DEF Consistent
<1>e. \A q \in Replica \ {r} : replica[q].seq # 0 => replica[q].origin # op.origin
  BY <1>c, <1>d DEF Consistent, OriginsDiffer, Sound, OwnsOrigin
<1>1. ASSUME NEW q \in Replica \ {r} PROVE Sound(replica[q], saw')
  <2>1. AtCut(replica[q], saw') /\ Refoldable(replica[q], saw')  BY <1>a, <1>d, SoundStays DEF Sound
  <2>2. OwnsOrigin(replica[q], saw) /\ DOMAIN replica[q] = Fields  BY <1>d DEF Sound
  <2> QED BY <2>1, <2>2, <1>a, <1>e DEF Sound, OwnsOrigin, Grows
<1>2. Sound(next, saw') /\ next.origin = op.origin
  <2>1. AtCut(me, saw') /\ Refoldable(me, saw')  BY <1>a, <1>d, SoundStays DEF Sound
  <2>2. OwnsOrigin(me, saw) /\ DOMAIN me = Fields  BY <1>d DEF Sound
  <2>3. DOMAIN next = Fields /\ AtCut(next, saw') /\ Refoldable(next, saw')
    BY <2>1, <2>2 DEF Fields, AtCut, Refoldable
  <2>4. next.origin = op.origin /\ next.seq = op.seq /\ next.had = me.had  BY <2>2 DEF Fields
  <2>5. me.folded \subseteq me.had /\ \A w \in DOMAIN saw : w.seq \in Nat
    BY <2>1, <1>d DEF Refoldable, IsHistory, Numbered
  <2> HIDE DEF next
  <2>6. OwnsOrigin(next, saw')  BY <2>2, <2>4, <2>5, <1>a, <1>c DEF OwnsOrigin, Grows
  <2> QED BY <2>3, <2>4, <2>6 DEF Sound
<1> HIDE DEF next
<1> QED BY <1>a, <1>b, <1>e, <1>1, <1>2 DEF Consistent, OriginsDiffer

LEMMA ReceiveIsConsistent ==
    ASSUME Consistent, NEW r \in Replica, NEW ops, NEW admitted, Receive(r, ops, admitted) PROVE Consistent'
<1> DEFINE next == [replica[r] EXCEPT !.tree = @ \cup admitted, !.received = @ \cup ops]
<1>1. Sound(replica[r], saw) /\ admitted \subseteq DOMAIN saw  BY DEF Consistent, Receive, Written
<1>2. Sound(next, saw) /\ next.seq = replica[r].seq /\ next.origin = replica[r].origin
  BY <1>1 DEF Sound, Fields, AtCut, Refoldable, OwnsOrigin
<1>3. Become(r, next) /\ saw' = saw  BY DEF Receive
<1> HIDE DEF next
<1> QED BY <1>2, <1>3, LocalStep

LEMMA FoldIsConsistent == ASSUME On("hold"), Consistent, NEW r \in Replica, NEW op, Fold(r, op) PROVE Consistent'
<1> DEFINE me   == replica[r]
           f    == Raise(me.frontier, op.origin, op.seq)
           next == [me EXCEPT !.frontier = Raise(@, op.origin, op.seq), !.cells = FoldInto(@, op),
                              !.folded = @ \cup {op}, !.had = @ \cup {op}]
<1>1. IsHistory(saw) /\ Sound(me, saw)  BY DEF Consistent
<1>2. op \in DOMAIN saw /\ Follows(op, me.frontier)  BY <1>1 DEF Fold, Ready, Follows, Sound, AtCut
<1>3. op \notin me.folded /\ saw[op] \subseteq me.folded /\ Within(f, saw) = me.folded \cup {op} /\ IsCut(f, saw)
  BY <1>1, <1>2, HoldDelivers DEF Sound, AtCut
<1>4. FoldInto(me.cells, op) = ValueAt(f, saw)
  <2>1. me.folded \subseteq DOMAIN saw /\ Closed(me.folded, saw) /\ me.cells = AddWinsValue(me.folded, saw)
    BY <1>1, InWithin DEF Sound, AtCut, IsCut, ValueAt
  <2>2. FoldInto(AddWinsValue(me.folded, saw), op) = AddWinsValue(me.folded \cup {op}, saw)
    <3> HIDE DEF me, f
    <3> QED BY <2>1, <1>1, <1>2, <1>3, FoldIsExact
  <2> QED BY <2>1, <2>2, <1>3, Zenon DEF ValueAt
<1>5. Sound(next, saw) /\ next.seq = me.seq /\ next.origin = me.origin
  BY <1>1, <1>3, <1>4 DEF Sound, Fields, AtCut, Refoldable, OwnsOrigin, Closed
<1>6. Become(r, next) /\ saw' = saw  BY DEF Fold
<1> HIDE DEF next
<1> QED BY <1>5, <1>6, LocalStep

LEMMA CheckpointIsConsistent == ASSUME Consistent, NEW r \in Replica, NEW f, Checkpoint(r, f) PROVE Consistent'
<1> DEFINE next == [replica[r] EXCEPT !.durable = f]
<1>1. Sound(replica[r], saw) /\ IsCut(f, saw) /\ Become(r, next) /\ saw' = saw  BY DEF Consistent, Checkpoint
<1>2. Sound(next, saw) /\ next.seq = replica[r].seq /\ next.origin = replica[r].origin
  BY <1>1 DEF Sound, Fields, AtCut, Refoldable, OwnsOrigin
<1> HIDE DEF next
<1> QED BY <1>1, <1>2, LocalStep

LEMMA AppliedIsFolded ==
    ASSUME Consistent, NEW r \in Replica
    PROVE  /\ replica[r].tree \subseteq DOMAIN saw /\ replica[r].folded \subseteq DOMAIN saw
           /\ \A op \in DOMAIN saw : Applied(replica[r], op) <=> op \in replica[r].folded
  BY DEF Consistent, Sound, AtCut, Applied, Within

LEMMA TruncateIsConsistent ==
    ASSUME Consistent, NEW r \in Replica, NEW ops, NEW point, Truncate(r, ops, point) PROVE Consistent'
<1> DEFINE next == [replica[r] EXCEPT !.tree = @ \ ops, !.watermark = IF AtOrBelow(point, @) THEN @ ELSE point]
<1>1. Sound(replica[r], saw) /\ ops \subseteq replica[r].folded  BY AppliedIsFolded DEF Consistent, Truncate
<1>2. Sound(next, saw) /\ next.seq = replica[r].seq /\ next.origin = replica[r].origin
  BY <1>1 DEF Sound, Fields, AtCut, Refoldable, OwnsOrigin
<1>3. Become(r, next) /\ saw' = saw  BY DEF Truncate
<1> HIDE DEF next
<1> QED BY <1>2, <1>3, LocalStep

LEMMA ChangeMembersIsConsistent ==
    ASSUME Consistent, NEW r \in Replica, NEW members, ChangeMembers(r, members) PROVE Consistent'
<1> DEFINE next == [replica[r] EXCEPT !.members = members]
<1>1. Sound(replica[r], saw) /\ Become(r, next) /\ saw' = saw  BY DEF Consistent, ChangeMembers
<1>2. Sound(next, saw) /\ next.seq = replica[r].seq /\ next.origin = replica[r].origin
  BY <1>1 DEF Sound, Fields, AtCut, Refoldable, OwnsOrigin
<1> HIDE DEF next
<1> QED BY <1>1, <1>2, LocalStep

\* Either install moves r to a cut, and what it leaves out of that cut is in the tree.
LEMMA SwapIsConsistent ==
    ASSUME Consistent, NEW r \in Replica, NEW f, NEW g, IsCut(g, saw),
           Swap(r, f, g, ValueAt(g, saw), Within(g, saw)),
           replica[r].folded \subseteq Within(g, saw) \cup replica[r].tree
    PROVE  Consistent'
<1> DEFINE next == [replica[r] EXCEPT !.frontier = g, !.cells = ValueAt(g, saw), !.open = FALSE,
                                      !.folded = Within(g, saw), !.had = @ \cup Within(g, saw),
                                      !.received = @ \cup Within(g, saw)]
<1>1. Sound(replica[r], saw) /\ Closed(Within(g, saw), saw)  BY DEF Consistent, IsCut
<1>2. Sound(next, saw) /\ next.seq = replica[r].seq /\ next.origin = replica[r].origin
  BY <1>1 DEF Sound, Fields, AtCut, Refoldable, OwnsOrigin, Closed
<1>3. Become(r, next) /\ saw' = saw  BY DEF Swap
<1> HIDE DEF next
<1> QED BY <1>2, <1>3, LocalStep

LEMMA InstallIsSwap ==
    ASSUME Consistent, NEW r \in Replica, NEW f, Install(r, f) \/ MergeInstall(r, f)
    PROVE  \E g : /\ IsCut(g, saw) /\ Swap(r, f, g, ValueAt(g, saw), Within(g, saw))
                  /\ replica[r].folded \subseteq Within(g, saw) \cup replica[r].tree
<1> DEFINE me == replica[r]
<1>1. IsHistory(saw) /\ AtCut(me, saw) /\ IsCut(f, saw)  BY DEF Consistent, Sound, Install, MergeInstall, Swap
<1>2. CASE Install(r, f)  BY <1>1, <1>2 DEF Install, AtCut
<1>3. CASE MergeInstall(r, f)
  <2>1. PICK g : g = Highest(me.frontier, f)  OBVIOUS
  <2>2. IsCut(g, saw) /\ Within(g, saw) = me.folded \cup Within(f, saw)  BY <2>1, <1>1, JoinOfCuts DEF AtCut
  <2>3. JoinCells(me.cells, me.frontier, ValueAt(f, saw), f) = AddWinsValue(Within(g, saw), saw)
    BY <2>2, <1>1, MergeIsJoin DEF AtCut
  <2>4. Swap(r, f, g, ValueAt(g, saw), Within(g, saw))
    BY <1>3, <2>1, <2>2, <2>3, Zenon DEF MergeInstall, Swap, Become, ValueAt
  <2> QED BY <2>2, <2>4
<1> QED BY <1>2, <1>3

LEMMA ResumeIsConsistent == ASSUME Consistent, NEW r \in Replica, Resume(r) PROVE Consistent'
<1> DEFINE me   == replica[r]
           next == [me EXCEPT !.open = TRUE]
<1>1. IsHistory(saw) /\ Sound(me, saw)  BY DEF Consistent
<1>2. me.had \subseteq me.folded
  <2> SUFFICES ASSUME ~(me.had \subseteq Within(me.frontier, saw)) PROVE FALSE  BY <1>1 DEF Sound, AtCut
  <2>1. IsCut(me.frontier, saw) /\ me.had \in SUBSET DOMAIN saw /\ Closed(me.had, saw)
    BY <1>1, AppliedIsFolded DEF Sound, AtCut, Refoldable
  <2>2. PICK op \in me.had \ Within(me.frontier, saw) : Follows(op, me.frontier)  BY <1>1, <2>1, HoldReleases, Zenon
  <2>3. op \in me.tree /\ Ready(me, op)
    BY <1>1, <2>2, AppliedIsFolded DEF Sound, AtCut, Refoldable, Ready, Follows
  <2> QED BY <2>3 DEF Resume
<1>3. Sound(next, saw) /\ next.seq = me.seq /\ next.origin = me.origin
  BY <1>1, <1>2 DEF Sound, Fields, AtCut, Refoldable, OwnsOrigin
<1>4. Become(r, next) /\ saw' = saw  BY DEF Resume
<1> HIDE DEF next
<1> QED BY <1>3, <1>4, LocalStep

LEMMA RestartIsConsistent ==
    ASSUME Consistent, NEW r \in Replica, NEW members, NEW f, NEW tree, NEW watermark,
           Restart(r, members, f, tree, watermark)
    PROVE  Consistent'
<1> DEFINE next == Started(members, f, tree, watermark)
<1>1. IsCut(f, saw) /\ Closed(Within(f, saw), saw) /\ tree \subseteq DOMAIN saw  BY DEF Restart, Written, IsCut
<1>2. Sound(next, saw) /\ next.seq = 0  BY <1>1 DEF Started, Sound, Fields, AtCut, Refoldable, OwnsOrigin
<1>3. Become(r, next) /\ saw' = saw  BY DEF Restart
<1> HIDE DEF next
<1> QED BY <1>2, <1>3, LocalStep

LEMMA ConsistentIsInductive == ASSUME On("hold"), Consistent, [Next]_vars PROVE Consistent'
<1>1. CASE UNCHANGED vars  BY <1>1 DEF vars, Consistent, OriginsDiffer
<1>2. ASSUME NEW r \in Replica, NEW f, Install(r, f) \/ MergeInstall(r, f) PROVE Consistent'
  BY <1>2, InstallIsSwap, SwapIsConsistent
<1> QED
  BY <1>1, <1>2, WriteIsConsistent, ReceiveIsConsistent, FoldIsConsistent, CheckpointIsConsistent,
     TruncateIsConsistent, ChangeMembersIsConsistent, ResumeIsConsistent, RestartIsConsistent, Zenon
  DEF Next, Compact, Retain, Crash, LoseDisk

LEMMA HistoryGrows == ASSUME Consistent, [Next]_vars PROVE Grows(saw, saw')
<1>1. CASE saw' = saw  BY <1>1 DEF Grows
<1>2. saw' = saw \/ \E r \in Replica : \E op : Write(r, op)
  <2>1. UNCHANGED vars => saw' = saw  BY DEF vars
  <2>2. \A r, ops, x : Receive(r, ops, x) \/ Truncate(r, ops, x) => saw' = saw  BY DEF Receive, Truncate
  <2>3. \A r, x : Fold(r, x) \/ Checkpoint(r, x) \/ ChangeMembers(r, x) \/ Resume(r) => saw' = saw
    BY DEF Fold, Checkpoint, ChangeMembers, Resume
  <2>4. \A r, f : Install(r, f) \/ MergeInstall(r, f) => saw' = saw  BY DEF Install, MergeInstall, Swap
  <2>5. \A r, members, f, tree, watermark : Restart(r, members, f, tree, watermark) => saw' = saw  BY DEF Restart
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, Zenon DEF Next, Compact, Retain, Crash, LoseDisk
<1> QED BY <1>1, <1>2, WriteGrows, Zenon

LEMMA ConsistentSuffices == Consistent => PrefixClosure /\ CompactTestIsExact /\ InstallsLoseNothing
<1> HAVE Consistent
<1>1. IsHistory(saw) /\ \A r \in Replica : AtCut(replica[r], saw) /\ Refoldable(replica[r], saw)
  BY DEF Consistent, Sound
<1>2. PrefixClosure  BY <1>1 DEF PrefixClosure, AtCut, IsCut
<1>3. CompactTestIsExact  BY <1>1 DEF CompactTestIsExact, AtCut, ValueAt
<1>4. InstallsLoseNothing  BY <1>1, MergeIsJoin DEF InstallsLoseNothing, AtCut, Refoldable
<1> QED BY <1>2, <1>3, <1>4

=============================================================================
