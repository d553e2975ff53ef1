------------------------- MODULE AbstractInvariants -------------------------
(***************************************************************************)
(* The inductive invariants of Abstract. They stand apart from the proofs  *)
(* so that a model checker, which needs no TLAPS, can check them too.      *)
(***************************************************************************)
EXTENDS Abstract, Histories

Fields == {"members", "origin", "seq", "tree", "frontier", "cells", "durable",
           "watermark", "open", "folded", "had", "received"}

\* The replica's state is the value at a cut.
AtCut(me, history) ==
    /\ IsCut(me.frontier, history) /\ IsCut(me.durable, history)
    /\ me.folded = Within(me.frontier, history)
    /\ me.cells = ValueAt(me.frontier, history)
    /\ me.tree \subseteq DOMAIN history

\* What it has ever folded is closed and at hand, so the hold cannot stop a re-fold halfway.
Refoldable(me, history) ==
    /\ me.folded \subseteq me.had /\ me.had \subseteq me.folded \cup me.tree
    /\ Closed(me.had, history)
    /\ me.open => me.had \subseteq me.folded

\* It knows the last write of its origin, and has had all that this origin's writes saw.
OwnsOrigin(me, history) ==
    /\ me.seq \in Nat
    /\ me.seq # 0 =>
          /\ \E w \in DOMAIN history : w.origin = me.origin /\ w.seq = me.seq
          /\ \A w \in DOMAIN history : w.origin = me.origin =>
                w.seq <= me.seq /\ \A x \in history[w] : x.origin = me.origin \/ x \in me.had

Sound(me, history) ==
    DOMAIN me = Fields /\ AtCut(me, history) /\ Refoldable(me, history) /\ OwnsOrigin(me, history)

OriginsDiffer ==
    \A r, q \in Replica : replica[r].seq # 0 /\ replica[q].seq # 0 /\ replica[r].origin = replica[q].origin => r = q

\* For theorems 1 to 3. It needs the hold, and no other guard.
Consistent ==
    /\ DOMAIN replica = Replica
    /\ IsHistory(saw)
    /\ \A r \in Replica : Sound(replica[r], saw)
    /\ OriginsDiffer

\* For theorem 4: checkpoints only rise, so what every replica has confirmed stays folded everywhere.
TruncatedIsStable ==
    healthy => \A r \in Replica :
        /\ Within(replica[r].durable, saw) \subseteq replica[r].folded
        /\ \A op \in replica[r].folded \ replica[r].tree : \A p \in Replica : op \in Within(replica[p].durable, saw)

\* For theorem 5.
ReceivedIsKept == \A r \in Replica : replica[r].received \subseteq replica[r].folded \cup replica[r].tree

Invariant == Consistent /\ TruncatedIsStable /\ ReceivedIsKept

\* Health is never regained, and while it lasts no checkpoint falls.
Rises ==
    healthy' => healthy /\ \A p \in Replica :
        Within(replica[p].durable, saw) \subseteq Within(replica'[p].durable, saw')

=============================================================================
