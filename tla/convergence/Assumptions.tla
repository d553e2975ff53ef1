---------------------------- MODULE Assumptions ----------------------------
(***************************************************************************)
(* All that the proofs assume about Convergence, beyond that every guard   *)
(* is on. Both are conditions on steps that no replica can check: they are *)
(* about its source of random numbers, and about its disk and operator.    *)
(***************************************************************************)
EXTENDS Convergence

\* A minted origin is new.
MintsNewOrigins ==
    \A r \in Replica :
        replica[r].origin = 0 /\ replica'[r].origin # 0 => \A op \in Written : op.origin # replica'[r].origin

\* `found` is the checkpoint `whole`, perhaps with pages lost or with its cells discarded.
RemainsOf(found, whole) ==
    /\ found.tree \subseteq whole.tree
    /\ \E kept \in {whole, BlankImage} :
          /\ found.frontier = kept.frontier /\ found.pending = kept.pending
          /\ found.cells = kept.cells /\ found.news = kept.news

(***************************************************************************)
(* A restored disk is one that the replica once had, perhaps with less.    *)
(* earlier[r] is a set of disks that r has had. Only the steps of Recovery *)
(* can break this, since they take any disk that they are given.           *)
(***************************************************************************)
FindsOwnDisk(earlier) ==
    \A r \in Replica :
        LET queued == OpsIn(replica[r].queue, Len(replica[r].queue)) IN
        /\ \E whole \in Checkpoints(r) \cup {old.saved : old \in earlier[r]} : RemainsOf(disk'[r].saved, whole)
        /\ disk'[r].log \subseteq disk[r].log \cup queued \cup UNION {old.log : old \in earlier[r]}

=============================================================================
