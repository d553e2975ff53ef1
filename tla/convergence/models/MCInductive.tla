---------------------------- MODULE MCInductive ----------------------------
(***************************************************************************)
(* MCFree, with the invariants that the proof of the refinement rests on.  *)
(* A walk shows that they hold in the states that it reaches. That they    *)
(* are inductive is for the proofs to show.                                *)
(***************************************************************************)
EXTENDS MCFree, ConvergenceInvariants

Mapping == INSTANCE AbstractInvariants WITH replica <- AbstractReplicas, saw <- ghost.saw, healthy <- Healthy

MappedInvariants == Mapping!Consistent /\ Mapping!TruncatedIsStable /\ Mapping!ReceivedIsKept

BackupIsOK == BackupsOK(Backups, World)

=============================================================================
