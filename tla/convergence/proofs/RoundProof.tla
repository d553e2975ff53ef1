----------------------------- MODULE RoundProof -----------------------------
(***************************************************************************)
(* The actions that Abstract does not see: those of a sync round, its      *)
(* verdicts, and the requests for a snapshot.                              *)
(***************************************************************************)
EXTENDS StepLemmas

Quiet == Stutters /\ Correct

LEMMA PeerFacts ==
    ASSUME Inv, NEW r \in Replica, NEW p \in Members(replica[r])
    PROVE  /\ DOMAIN replica[r] = MemoryFields /\ p \in DOMAIN replica[r].peer
           /\ PeerOK(replica[r].peer[p], p, World) /\ RoundOK(NoRound, World)
<1>1. IsHistory(World.saw)  BY Facts, WorldIs DEF Exact
<1> QED BY <1>1, Facts, BlankIsOK DEF ReplicaOK, PeersOK, Members

\* r changes its record of p, and perhaps its pages and the snapshots that it owes.
WithPeer(me, p, peer, pages, owed) == [me EXCEPT !.peer = [@ EXCEPT ![p] = peer], !.pages = pages, !.owed = owed]

Changes(me, next, p) ==
    /\ Agree(me, next)
    /\ \A q \in DOMAIN me.peer \ {p} : next.peer[q] = me.peer[q]

LEMMA PeerStep ==
    ASSUME Inv, NEW r \in Replica, NEW p, NEW next, Become(r, next), UNCHANGED <<disk, ghost>>, Sends(World),
           Changes(replica[r], next, p), PeerOK(next.peer[p], p, World),
           CompleteRoundsDeliver /\ Healthy /\ replica[r].owed = {} => next.owed = {}
    PROVE  Quiet
<1>1. PeersOK(replica[r].peer, World)  BY Facts DEF ReplicaOK
<1>2. PeersOK(next.peer, World) /\ Agree(replica[r], next)  BY <1>1 DEF PeersOK, Changes, Agree
<1>3. disk' = disk /\ ghost' = ghost  OBVIOUS
<1> QED BY <1>2, <1>3, QuietStep DEF Quiet

LEMMA MessageStep == ASSUME Inv, NEW r \in Replica, UNCHANGED <<replica, disk, ghost>>, Sends(World) PROVE Quiet
<1>1. PeersOK(replica[r].peer, World) /\ Agree(replica[r], replica[r])  BY Facts DEF ReplicaOK, Agree
<1>2. replica' = replica /\ disk' = disk /\ ghost' = ghost  OBVIOUS
<1> QED BY <1>1, <1>2, QuietStep DEF Quiet

LEMMA Arrived ==
    ASSUME Inv, NEW r, NEW m, NEW type, Arrives(m, type, r)
    PROVE  MessageOK(m, World) /\ m.type = type /\ m.from \in Members(replica[r])
  BY DEF Arrives, Inv, HiddenStateOK

LEMMA Replied == ASSUME NEW m, NEW messages, Reply(m, messages) PROVE net' \ net \subseteq messages
  BY DEF Reply

LEMMA Taken == ASSUME NEW m, Take(m) \/ net' = net PROVE Sends(World)
  BY DEF Take, Reply, Sends

LEMMA Staged ==
    ASSUME NEW r, NEW p, Stage(r, p) \in {"idle", "asked", "pulling", "capped", "settling"}
    PROVE  p \in Members(replica[r])
  BY DEF Stage

LEMMA ReportsDurable ==
    ASSUME Inv, NEW r \in Replica
    PROVE  /\ IsEvidence(Reported(replica[r]), r, World)
           /\ Supplies(replica[r].tree, Reported(replica[r]), World)
<1>1. Reported(replica[r]) = replica[r].durable /\ IsCut(replica[r].durable, ghost.saw)  BY Facts DEF Reported, Exact
<1>2. IsEvidence(replica[r].durable, r, World)  BY <1>1, WorldIs DEF IsEvidence
<1>3. Supplies(replica[r].tree, replica[r].durable, World)  BY <1>1, WorldIs, FactsIfHealthy DEF Supplies
<1> QED BY <1>1, <1>2, <1>3

LEMMA PushesAreOK ==
    ASSUME Inv, NEW r \in Replica, NEW peers, NEW ops, ops \subseteq replica[r].tree
    PROVE  \A m \in Pushes(r, peers, ops) : MessageOK(m, World)
<1>1. ops \subseteq DOMAIN World.saw  BY Facts, WorldIs DEF Exact
<1> QED BY <1>1 DEF Pushes, MessageOK

----------------------------------------------------------------------------
THEOREM PushRefines == ASSUME Inv, NEW r \in Replica, NEW peers, NEW ops, Push(r, peers, ops) PROVE Quiet
<1>1. Sends(World)  BY PushesAreOK DEF Push, Send, Sends
<1> QED BY <1>1, MessageStep DEF Push

THEOREM AskRefines == ASSUME Inv, NEW r \in Replica, NEW p, Ask(r, p) PROVE Quiet
<1> DEFINE next == [replica[r] EXCEPT !.peer[p].round.stage = "asked"]
<1>1. p \in Members(replica[r]) /\ Become(r, next) /\ UNCHANGED <<disk, ghost>>  BY Staged DEF Ask
<1>2. Changes(replica[r], next, p) /\ PeerOK(next.peer[p], p, World) /\ next.owed = replica[r].owed
  BY <1>1, PeerFacts DEF Changes, Agree, MemoryFields, PeerOK, RoundOK
<1>3. Sends(World)  BY ReportsDurable DEF Ask, Send, Sends, MessageOK
<1> HIDE DEF next
<1> QED BY <1>1, <1>2, <1>3, PeerStep

=============================================================================
