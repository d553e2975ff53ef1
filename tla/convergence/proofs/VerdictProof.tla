---------------------------- MODULE VerdictProof ----------------------------
(***************************************************************************)
(* The actions that decide whether a snapshot is needed. Abstract does not *)
(* see them. In a healthy cluster, none of them finds that one is.         *)
(***************************************************************************)
EXTENDS RoundProof

\* This is the one place that relies on CompleteRoundsDeliver, which is model-checked and not proved.
LEMMA NoGapIfHealthy ==
    ASSUME Inv, NEW r \in Replica, NEW p \in Members(replica[r]), Round(r, p).stage = "settling",
           CompleteRoundsDeliver, Healthy,
           NEW me, me.frontier = replica[r].frontier, me.tree = replica[r].tree
    PROVE  ~Gap(me, Round(r, p).frontier)
<1> DEFINE f    == Round(r, p).frontier
           root == Round(r, p).root
<1>1. IsCut(f, ghost.saw) /\ \A op \in Within(f, ghost.saw) \ root : Stable(op, World)
  BY PeerFacts, WorldIs DEF Round, PeerOK, RoundOK, Supplies
<1>2. root \subseteq me.tree \cup ghost.folded[r]  BY DEF CompleteRoundsDeliver, Round
<1>3. IsHistory(ghost.saw) /\ IsCut(me.frontier, ghost.saw) /\ ghost.folded[r] = Within(me.frontier, ghost.saw)
  BY Facts DEF Exact
<1> HIDE DEF f, root
<1>4. ASSUME NEW dot \in Beyond(f, me.frontier) PROVE InTree(me, dot)
  <2>1. PICK o \in DOMAIN f : \E n \in (Bound(me.frontier, o) + 1)..f[o] : dot = <<o, n>>  BY Zenon DEF Beyond
  <2>2. PICK n \in (Bound(me.frontier, o) + 1)..f[o] : dot = <<o, n>>  BY <2>1, Zenon
  <2>3. Bound(me.frontier, o) \in Nat /\ Bound(f, o) \in Nat  BY <1>1, <1>3, CutBounds
  <2>4. n \in 1..Bound(f, o) /\ ~(n <= Bound(me.frontier, o))  BY <2>3 DEF Bound
  <2>5. PICK op \in Within(f, ghost.saw) : op.origin = o /\ op.seq = n
    <3>1. IsHistory(ghost.saw) /\ IsCut(f, ghost.saw) /\ n \in 1..Bound(f, o)  BY <1>1, <1>3, <2>4, Zenon
    <3> QED BY ONLY <3>1, NoHoles
  <2>6. op \notin ghost.folded[r]  BY <1>3, <2>4, <2>5, InWithin
  <2>7. op \in me.tree  BY <1>1, <1>2, <2>6, FactsIfHealthy
  <2> QED BY <2>2, <2>5, <2>7 DEF InTree
<1>5. ~Gap(me, f)  BY <1>4, Facts DEF Gap, Known
<1> QED BY <1>5 DEF f

\* r's memory `me` is that of the state, with p's record changed. Then so is Owe(me, p).
LEMMA Owing ==
    ASSUME Inv, NEW r \in Replica, NEW p \in Members(replica[r]), NEW me,
           Changes(replica[r], me, p), PeerOK(me.peer[p], p, World)
    PROVE  Changes(replica[r], Owe(me, p), p) /\ PeerOK(Owe(me, p).peer[p], p, World)
  BY PeerFacts DEF Owe, Changes, Agree, MemoryFields, PeerOK

THEOREM SettleRefines == ASSUME Inv, NEW r \in Replica, NEW p, Settle(r, p) PROVE Quiet
<1> DEFINE theirs == Round(r, p).frontier
           me     == [replica[r] EXCEPT !.peer[p].round = NoRound,
                                        !.frontier = IF On("no-adoption") THEN @ ELSE Highest(@, theirs)]
           clear  == [me EXCEPT !.peer[p].strikes = 0, !.owed = @ \ {p}]
           struck == [me EXCEPT !.peer[p].strikes = 1]
           next   == CASE ~Gap(me, theirs) -> clear
                       [] Gap(me, theirs) /\ On("two-strikes") /\ me.peer[p].strikes = 0 -> struck
                       [] OTHER -> Owe(me, p)
<1>1. Stage(r, p) = "settling" /\ Become(r, next) /\ UNCHANGED <<disk, net, ghost>>  BY Zenon DEF Settle
<1>2. p \in Members(replica[r]) /\ Round(r, p).stage = "settling" /\ UNCHANGED <<disk, ghost>> /\ net' = net
  <2> HIDE DEF next
  <2> QED BY <1>1 DEF Stage
<1>3. Changes(replica[r], me, p) /\ PeerOK(me.peer[p], p, World) /\ me.owed = replica[r].owed
  <2>1. On("no-adoption")  BY Facts
  <2> QED BY <2>1, <1>2, PeerFacts DEF Changes, Agree, MemoryFields, PeerOK
<1> HIDE DEF me
<1>4. /\ Changes(replica[r], clear, p) /\ PeerOK(clear.peer[p], p, World) /\ clear.owed \subseteq me.owed
      /\ Changes(replica[r], struck, p) /\ PeerOK(struck.peer[p], p, World)
  BY <1>2, <1>3, PeerFacts DEF Changes, Agree, MemoryFields, PeerOK
<1> HIDE DEF clear, struck
<1>5. next \in {clear, struck, Owe(me, p)} /\ (~Gap(me, theirs) => next = clear)  BY Zenon
<1> HIDE DEF next
<1>6. CompleteRoundsDeliver /\ Healthy => ~Gap(me, theirs)  BY <1>2, <1>3, NoGapIfHealthy DEF Changes, Agree
<1>7. Changes(replica[r], next, p) /\ PeerOK(next.peer[p], p, World)  BY <1>2, <1>3, <1>4, <1>5, Owing
<1>8. CompleteRoundsDeliver /\ Healthy /\ replica[r].owed = {} => next.owed = {}  BY <1>3, <1>4, <1>5, <1>6
<1> QED BY <1>1, <1>2, <1>7, <1>8, Taken, PeerStep

THEOREM ReceiveRefusalRefines == ASSUME Inv, NEW r \in Replica, NEW m, ReceiveRefusal(r, m) PROVE Quiet
<1> DEFINE p       == m.from
           me      == [Witness(replica[r], p, m.frontier) EXCEPT !.peer[p].round = NoRound]
           counted == [me EXCEPT !.peer[p].refusals = @ + 1]
<1>1. Arrives(m, "report", r) /\ ~m.servable /\ UNCHANGED <<disk, ghost>> /\ Take(m)  BY Zenon DEF ReceiveRefusal
<1>2. PICK next \in {counted, Owe(me, p), me} : Become(r, next)
  <2>1. Become(r, IF ~(me.peer[p].refusals = 2) THEN counted
                  ELSE IF On("refusal-snapshot") /\ Gap(me, m.frontier) THEN Owe(me, p) ELSE me)
    BY Zenon DEF ReceiveRefusal
  <2> HIDE DEF me, counted
  <2> QED BY <2>1, Zenon
<1>3. p \in Members(replica[r]) /\ IsEvidence(m.frontier, p, World) /\ ~Healthy
  BY <1>1, Arrived, WorldIs DEF MessageOK
<1>4. Changes(replica[r], me, p) /\ PeerOK(me.peer[p], p, World)
  BY ONLY <1>3, Inv, PeerFacts DEF Witness, Changes, Agree, MemoryFields, PeerOK
<1> HIDE DEF me
<1>5. Changes(replica[r], counted, p) /\ PeerOK(counted.peer[p], p, World)
  BY <1>3, <1>4, PeerFacts DEF Changes, Agree, MemoryFields, PeerOK
<1> HIDE DEF counted
<1>6. Changes(replica[r], next, p) /\ PeerOK(next.peer[p], p, World)  BY <1>3, <1>4, <1>5, Owing
<1> QED BY <1>1, <1>2, <1>3, <1>6, Taken, PeerStep

THEOREM ReceiveMissRefines == ASSUME Inv, NEW r \in Replica, NEW m, ReceiveMiss(r, m) PROVE Quiet
<1> DEFINE p    == m.from
           me   == [replica[r] EXCEPT !.peer[p].round = NoRound]
           next == IF \E dot \in m.gone : ~Known(me, dot) THEN Owe(me, p) ELSE me
<1>1. Arrives(m, "miss", r) /\ Become(r, next) /\ UNCHANGED <<disk, ghost>> /\ Take(m)  BY Zenon DEF ReceiveMiss
<1> HIDE DEF next
<1>2. p \in Members(replica[r]) /\ AllStable(m.gone, World)  BY <1>1, Arrived DEF MessageOK
<1>3. Changes(replica[r], me, p) /\ PeerOK(me.peer[p], p, World) /\ me.owed = replica[r].owed
  BY <1>2, PeerFacts DEF Changes, Agree, MemoryFields, PeerOK
<1> HIDE DEF me
<1>4. ASSUME Healthy, NEW dot \in m.gone PROVE Known(me, dot)
  <2>1. dot[2] = 0 \/ \E op \in ghost.folded[r] : dot = DotOf(op)  BY <1>2, <1>4, WorldIs, FactsIfHealthy DEF AllStable
  <2>2. Bound(replica[r].frontier, dot[1]) \in Nat  BY Facts, CutBounds DEF Exact
  <2>3. Covers(replica[r].frontier, dot)  BY <2>1, <2>2, AppliedIsWithin DEF Covers
  <2> QED BY <2>3, <1>3 DEF Known, Applied, Changes, Agree
<1>5. Changes(replica[r], next, p) /\ PeerOK(next.peer[p], p, World) /\ (Healthy => next = me)
  BY <1>2, <1>3, <1>4, Owing DEF next
<1> QED BY <1>1, <1>3, <1>5, Taken, PeerStep

THEOREM ExpireStrikesRefines == ASSUME Inv, NEW r \in Replica, NEW p, ExpireStrikes(r, p) PROVE Quiet
<1> DEFINE next == [replica[r] EXCEPT !.peer[p].strikes = 0, !.peer[p].refusals = 0]
<1>1. p \in Members(replica[r]) /\ Become(r, next) /\ UNCHANGED <<disk, ghost>> /\ net' = net  BY DEF ExpireStrikes
<1>2. Changes(replica[r], next, p) /\ PeerOK(next.peer[p], p, World) /\ next.owed = replica[r].owed
  BY <1>1, PeerFacts DEF Changes, Agree, MemoryFields, PeerOK
<1> HIDE DEF next
<1> QED BY <1>1, <1>2, Taken, PeerStep

THEOREM RequestSnapshotRefines == ASSUME Inv, NEW r \in Replica, NEW p, RequestSnapshot(r, p) PROVE Quiet
<1>1. Sends(World)  BY DEF RequestSnapshot, Send, Sends, MessageOK
<1> QED BY <1>1, MessageStep DEF RequestSnapshot

THEOREM RefuseInstallRefines == ASSUME Inv, NEW r \in Replica, NEW m, RefuseInstall(r, m) PROVE Quiet
<1>1. UNCHANGED <<replica, disk, ghost>> /\ Take(m)  BY Zenon DEF RefuseInstall
<1> QED BY <1>1, Taken, MessageStep

=============================================================================
