------------------------------- MODULE Harms -------------------------------
(***************************************************************************)
(* What a user would see go wrong. Most properties of the other modules    *)
(* say how the protocol works, and a replica could break one unnoticed.    *)
(* These say only what clients and operators are owed, so they measure     *)
(* what each guard is worth.                                               *)
(*                                                                         *)
(* Two more harms are stated elsewhere: a run that never reaches           *)
(* Converged, and a snapshot that violates HealthyNeedsNoSnapshot.         *)
(***************************************************************************)
EXTENDS Recovery

(***************************************************************************)
(* Some replica still has each acknowledged write, unless the storage of   *)
(* its writer has come back with less, or the writer reports a loss.       *)
(***************************************************************************)
NoLostWrite ==
    \A r \in Replica :
        replica[r].lost = None =>
            \A op \in ghost.acked[r] : \E q \in Replica : op \in ghost.folded[q] \/ op \in replica[q].tree

(***************************************************************************)
(* A read reflects the writes that the replica says it has applied, those  *)
(* that it has acknowledged, all that their writers saw, and nothing else. *)
(***************************************************************************)
NoWrongRead ==
    \A r \in Replica :
        LET me      == replica[r]
            claimed == WrittenWithin(me) \cup ghost.acked[r]
            owed    == claimed \cup UNION {ghost.saw[op] : op \in claimed}
        IN Serves(me) => me.cells = AddWinsValue({op \in owed : op.table \in me.tables}, ghost.saw)

(***************************************************************************)
(* This is no property of the protocol. But if a model upholds it, and     *)
(* violates it once a guard is off, then that snapshot is needless.        *)
(***************************************************************************)
NoSnapshot == \A r \in Replica : replica[r].owed = {}

=============================================================================
