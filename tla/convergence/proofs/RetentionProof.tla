--------------------------- MODULE RetentionProof ---------------------------
(***************************************************************************)
(* Theorems 4 and 5 of Abstract, from the invariants TruncatedIsStable and *)
(* ReceivedIsKept.                                                         *)
(***************************************************************************)
EXTENDS ConsistencyProof

\* What a step does to the fields that these invariants read. Only r changes.
Moves(r, tree, folded, durable, received) ==
    /\ \A q \in Replica \ {r} : replica'[q] = replica[q]
    /\ replica'[r].tree = tree /\ replica'[r].folded = folded
    /\ replica'[r].durable = durable /\ replica'[r].received = received

LEMMA Effects ==
    ASSUME Consistent, NEW r \in Replica
    PROVE  LET me == replica[r] IN
           /\ (\E op : Write(r, op)) \/ (\E members : ChangeMembers(r, members)) \/ Resume(r) =>
                 Moves(r, me.tree, me.folded, me.durable, me.received) /\ healthy' = healthy
           /\ \A ops, admitted : Receive(r, ops, admitted) =>
                 Moves(r, me.tree \cup admitted, me.folded, me.durable, me.received \cup ops)
           /\ \A op : Fold(r, op) => Moves(r, me.tree, me.folded \cup {op}, me.durable, me.received)
           /\ \A f : Checkpoint(r, f) => Moves(r, me.tree, me.folded, f, me.received)
           /\ \A ops, point : Truncate(r, ops, point) => Moves(r, me.tree \ ops, me.folded, me.durable, me.received)
           /\ \A f, g, cells, folded : Swap(r, f, g, cells, folded) =>
                 Moves(r, me.tree, folded, me.durable, me.received \cup folded)
           /\ \A members, f, tree, watermark : Restart(r, members, f, tree, watermark) =>
                 Moves(r, tree, Within(f, saw), f, Within(f, saw) \cup tree)
<1> DEFINE me == replica[r]
<1>1. DOMAIN replica = Replica /\ DOMAIN me = Fields  BY DEF Consistent, Sound
<1> USE <1>1 DEF Fields, Become, Moves
<1>2. (\E op : Write(r, op)) \/ (\E members : ChangeMembers(r, members)) \/ Resume(r) =>
          Moves(r, me.tree, me.folded, me.durable, me.received) /\ healthy' = healthy
  <2>1. ASSUME NEW op, Write(r, op)
        PROVE  Become(r, [me EXCEPT !.origin = op.origin, !.seq = op.seq]) /\ healthy' = healthy
    BY <2>1, Zenon DEF Write
  <2>2. CASE \E op : Write(r, op)
    <3>1. PICK op : Become(r, [me EXCEPT !.origin = op.origin, !.seq = op.seq]) /\ healthy' = healthy
      BY <2>1, <2>2, Zenon
    <3> QED BY <3>1
  <2>3. ASSUME NEW members, ChangeMembers(r, members)
        PROVE  Moves(r, me.tree, me.folded, me.durable, me.received) /\ healthy' = healthy
    BY <2>3 DEF ChangeMembers
  <2>4. CASE Resume(r)  BY <2>4 DEF Resume
  <2> HIDE DEF Moves
  <2> QED BY <2>2, <2>3, <2>4, Zenon
<1>3. \A ops, admitted : Receive(r, ops, admitted) =>
          Moves(r, me.tree \cup admitted, me.folded, me.durable, me.received \cup ops)
  BY DEF Receive
<1>4. \A op : Fold(r, op) => Moves(r, me.tree, me.folded \cup {op}, me.durable, me.received)  BY DEF Fold
<1>5. \A f : Checkpoint(r, f) => Moves(r, me.tree, me.folded, f, me.received)  BY DEF Checkpoint
<1>6. \A ops, point : Truncate(r, ops, point) => Moves(r, me.tree \ ops, me.folded, me.durable, me.received)
  BY DEF Truncate
<1>7. \A f, g, cells, folded : Swap(r, f, g, cells, folded) =>
          Moves(r, me.tree, folded, me.durable, me.received \cup folded)
  BY DEF Swap
<1>8. \A members, f, tree, watermark : Restart(r, members, f, tree, watermark) =>
          Moves(r, tree, Within(f, saw), f, Within(f, saw) \cup tree)
  BY DEF Restart, Started
<1> HIDE DEF Fields, Become, Moves
<1> QED BY <1>2, <1>3, <1>4, <1>5, <1>6, <1>7, <1>8, Zenon

LEMMA InitIsRetained == Init => TruncatedIsStable /\ ReceivedIsKept
<1> HAVE Init
<1>1. PICK members \in [Replica -> SUBSET Replica] :
          replica = [r \in Replica |-> [Started(members[r], EmptyFrontier, {}, LowestKey) EXCEPT !.open = TRUE]]
  BY Zenon DEF Init
<1>2. Within(EmptyFrontier, saw) = {}  BY EmptyHistory, EmptyCut DEF Init
<1>3. ASSUME NEW r \in Replica
      PROVE  replica[r].folded = {} /\ replica[r].received = {} /\ replica[r].durable = EmptyFrontier
  <2>1. replica[r] = [Started(members[r], EmptyFrontier, {}, LowestKey) EXCEPT !.open = TRUE]  BY <1>1, Zenon
  <2> QED BY <2>1, <1>2 DEF Started
<1> QED BY <1>2, <1>3 DEF TruncatedIsStable, ReceivedIsKept

----------------------------------------------------------------------------
LEMMA StableSuffices == TruncatedIsStable => LackedIsRetained
  BY DEF TruncatedIsStable, LackedIsRetained

LEMMA KeptSuffices == LackedIsRetained /\ ReceivedIsKept => DoorLosesNothing
  BY DEF LackedIsRetained, ReceivedIsKept, DoorLosesNothing, NeedsSnapshot

LEMMA KeptIsInductive == ASSUME On("door"), Consistent, ReceivedIsKept, [Next]_vars PROVE ReceivedIsKept'
<1> USE DEF ReceivedIsKept
<1>1. CASE UNCHANGED vars  BY <1>1 DEF vars
<1>2. ASSUME NEW r \in Replica, (\E op : Write(r, op)) \/ (\E members : ChangeMembers(r, members)) \/ Resume(r)
      PROVE  ReceivedIsKept'
  <2>1. Moves(r, replica[r].tree, replica[r].folded, replica[r].durable, replica[r].received)
    BY <1>2, Effects, Zenon
  <2> QED BY <2>1 DEF Moves
<1>3. ASSUME NEW r \in Replica, NEW ops, NEW admitted, Receive(r, ops, admitted) PROVE ReceivedIsKept'
  <2>1. Moves(r, replica[r].tree \cup admitted, replica[r].folded, replica[r].durable, replica[r].received \cup ops)
    BY <1>3, Effects, Zenon
  <2>2. ops \subseteq admitted \cup replica[r].tree \cup replica[r].folded
    BY <1>3, AppliedIsFolded DEF Receive, MayDrop, Written
  <2> QED BY <2>1, <2>2 DEF Moves
<1>4. ASSUME NEW r \in Replica, NEW op, Fold(r, op) PROVE ReceivedIsKept'
  <2>1. Moves(r, replica[r].tree, replica[r].folded \cup {op}, replica[r].durable, replica[r].received)
    BY <1>4, Effects, Zenon
  <2> QED BY <2>1 DEF Moves
<1>5. ASSUME NEW r \in Replica, NEW f, Checkpoint(r, f) PROVE ReceivedIsKept'
  <2>1. Moves(r, replica[r].tree, replica[r].folded, f, replica[r].received)  BY <1>5, Effects, Zenon
  <2> QED BY <2>1 DEF Moves
<1>6. ASSUME NEW r \in Replica, NEW ops, NEW point, Truncate(r, ops, point) PROVE ReceivedIsKept'
  <2>1. Moves(r, replica[r].tree \ ops, replica[r].folded, replica[r].durable, replica[r].received)
    BY <1>6, Effects, Zenon
  <2>2. ops \subseteq replica[r].folded  BY <1>6, AppliedIsFolded DEF Truncate
  <2> QED BY <2>1, <2>2 DEF Moves
<1>7. ASSUME NEW r \in Replica, NEW f, Install(r, f) \/ MergeInstall(r, f) PROVE ReceivedIsKept'
  <2>1. PICK g : /\ Swap(r, f, g, ValueAt(g, saw), Within(g, saw))
                 /\ replica[r].folded \subseteq Within(g, saw) \cup replica[r].tree
    BY <1>7, InstallIsSwap
  <2>2. Moves(r, replica[r].tree, Within(g, saw), replica[r].durable, replica[r].received \cup Within(g, saw))
    BY <2>1, Effects, Zenon
  <2> QED BY <2>1, <2>2 DEF Moves
<1>8. ASSUME NEW r \in Replica, NEW members, NEW f, NEW tree, NEW watermark, Restart(r, members, f, tree, watermark)
      PROVE  ReceivedIsKept'
  <2>1. Moves(r, tree, Within(f, saw), f, Within(f, saw) \cup tree)  BY <1>8, Effects, Zenon
  <2> QED BY <2>1 DEF Moves
<1> HIDE DEF ReceivedIsKept
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6, <1>7, <1>8, Zenon DEF Next, Compact, Retain, Crash, LoseDisk

\* ReceivedIsKept shows that a healthy cluster needs no snapshot, and so installs none.
LEMMA StableIsInductive ==
    ASSUME On("all-witnesses"), Consistent, Consistent', TruncatedIsStable, ReceivedIsKept, [Next]_vars
    PROVE  TruncatedIsStable' /\ Rises
<1> DEFINE Goal == TruncatedIsStable' /\ Rises
<1> SUFFICES ASSUME healthy' PROVE Goal  BY DEF TruncatedIsStable, Rises
<1>a. IsHistory(saw) /\ \A r \in Replica : AtCut(replica[r], saw)  BY DEF Consistent, Sound
<1>b. \A r \in Replica : Within(replica[r].durable, saw') = Within(replica[r].durable, saw)
  <2>1. IsHistory(saw') /\ Grows(saw, saw')  BY HistoryGrows DEF Consistent
  <2> QED BY <1>a, <2>1, CutStays DEF AtCut
<1>c. ASSUME NEW r \in Replica, NEW f, IsCut(f, saw), Passed(replica[r], f)
      PROVE  Within(replica[r].durable, saw) \subseteq Within(f, saw) /\ Within(f, saw) \subseteq replica[r].folded
  BY <1>a, <1>c, CutOrder DEF Passed, AtCut
<1>d. \A op \in DOMAIN saw : Confirmed(Replica, op) => \A p \in Replica : op \in Within(replica[p].durable, saw)
  BY DEF Confirmed, Within
<1> USE DEF TruncatedIsStable, Rises
<1>1. CASE UNCHANGED vars  BY <1>1 DEF vars
<1>2. ASSUME NEW r \in Replica, (\E op : Write(r, op)) \/ (\E members : ChangeMembers(r, members)) \/ Resume(r)
      PROVE  Goal
  <2>1. Moves(r, replica[r].tree, replica[r].folded, replica[r].durable, replica[r].received) /\ healthy' = healthy
    BY <1>2, Effects, Zenon
  <2> QED BY <2>1, <1>b DEF Moves
<1>3. ASSUME NEW r \in Replica, NEW ops, NEW admitted, Receive(r, ops, admitted) PROVE Goal
  <2>1. Moves(r, replica[r].tree \cup admitted, replica[r].folded, replica[r].durable, replica[r].received \cup ops)
    BY <1>3, Effects, Zenon
  <2>2. healthy /\ saw' = saw  BY <1>3 DEF Receive
  <2> QED BY <2>1, <2>2 DEF Moves
<1>4. ASSUME NEW r \in Replica, NEW op, Fold(r, op) PROVE Goal
  <2>1. Moves(r, replica[r].tree, replica[r].folded \cup {op}, replica[r].durable, replica[r].received)
    BY <1>4, Effects, Zenon
  <2>2. healthy /\ saw' = saw /\ op \in replica[r].tree  BY <1>4 DEF Fold
  <2> QED BY <2>1, <2>2 DEF Moves
<1>5. ASSUME NEW r \in Replica, NEW f, Checkpoint(r, f) PROVE Goal
  <2>1. Moves(r, replica[r].tree, replica[r].folded, f, replica[r].received)  BY <1>5, Effects, Zenon
  <2>2. healthy /\ saw' = saw /\ IsCut(f, saw) /\ Passed(replica[r], f)  BY <1>5 DEF Checkpoint
  <2>3. Within(replica[r].durable, saw) \subseteq Within(f, saw) /\ Within(f, saw) \subseteq replica[r].folded
    BY <2>2, <1>c
  <2> QED BY <2>1, <2>2, <2>3 DEF Moves
<1>6. ASSUME NEW r \in Replica, NEW ops, NEW point, NEW witnesses, Compact(r, ops, point, witnesses)
      PROVE  Goal
  <2>1. Moves(r, replica[r].tree \ ops, replica[r].folded, replica[r].durable, replica[r].received)
    BY <1>6, Effects, Zenon DEF Compact
  <2>2. healthy /\ saw' = saw /\ ops \subseteq DOMAIN saw  BY <1>6, AppliedIsFolded, Zenon DEF Compact, Truncate
  <2>3. \A op \in ops : Confirmed(Replica, op)  BY <1>6, Zenon DEF Compact, Confirmed
  <2> QED BY <2>1, <2>2, <2>3, <1>d DEF Moves
<1>7. ASSUME NEW r \in Replica, NEW f, Install(r, f) \/ MergeInstall(r, f) PROVE FALSE
  <2>1. healthy /\ NeedsSnapshot(r)  BY <1>7, Zenon DEF Install, MergeInstall, Swap
  <2>2. \A p \in Replica : replica[p].folded \subseteq replica[r].folded \cup replica[p].tree  BY <2>1
  <2> QED BY <2>1, <2>2 DEF NeedsSnapshot, ReceivedIsKept
<1>8. ASSUME NEW r \in Replica, NEW members, NEW f, NEW tree, NEW watermark, Crash(r, members, f, tree, watermark)
      PROVE  Goal
  <2>1. Moves(r, tree, Within(f, saw), f, Within(f, saw) \cup tree)  BY <1>8, Effects, Zenon DEF Crash
  <2>2. healthy /\ saw' = saw /\ IsCut(f, saw) /\ Passed(replica[r], f)  BY <1>8 DEF Crash, Restart
  <2>3. Within(replica[r].durable, saw) \subseteq Within(f, saw) /\ Within(f, saw) \subseteq replica[r].folded
    BY <2>2, <1>c
  <2>4. \A op \in Within(f, saw) \ tree : \A p \in Replica : op \in Within(replica[p].durable, saw)
    BY <1>8, <1>d, <2>2, <2>3, AppliedIsFolded DEF Crash
  <2> QED BY <2>1, <2>2, <2>3, <2>4 DEF Moves
<1> HIDE DEF TruncatedIsStable, Rises, Goal
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6, <1>7, <1>8 DEF Next, Retain, LoseDisk

=============================================================================
