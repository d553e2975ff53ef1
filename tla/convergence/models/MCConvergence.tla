--------------------------- MODULE MCConvergence ---------------------------
(***************************************************************************)
(* All mechanisms together, and the claim that a fair run ends well.       *)
(***************************************************************************)
EXTENDS MCBase

\* Rounds go on for ever; writes do not.
Faultless == [Plain EXCEPT
    !.free = ByAll({"Write", "Ask", "Compact"})]

\* One fault, among all the moves that lose history or restore it.
Everything == [Plain EXCEPT
    !.setups = Retaining,
    !.free   = ByAll({"Write", "Push", "Ask", "Integrate", "Compact", "Retain", "Rebuild",
                      "RequestSnapshot", "Install", "MergeInstall"}
                         \cup (Faults \ {"Restore", "CapRound"}))]

\* A fault may cost a snapshot or a rebuild on the way.
Healing == [Faultless EXCEPT
    !.free = @ \cup ByAll({"RequestSnapshot", "Rebuild"}) \cup By("a", {"Recover", "Wipe", "LosePages"})]

(***************************************************************************)
(* Only a has opened the table, and b's application never will. Whether or *)
(* not a truncates first, b comes to rest, because it registers a table    *)
(* that it meets: in a held operation, or in a snapshot.                   *)
(***************************************************************************)
UnmetTable == [Plain EXCEPT
    !.setups["b"].tables  = {},
    !.setups["a"].retains = TRUE,
    !.free   = By("a", {"Write", "Retain"}) \cup By("b", {"RequestSnapshot"}) \cup ByAll({"Ask", "Compact"}),
    !.budget = [Retain |-> 1]]

\* b looks at a snapshot's tables before it would refuse it.
MistakenTable == [UnmetTable EXCEPT
    !.free  = @ \cup By("b", {"MeetTable"}),
    !.never = {"RefuseInstall"}]

=============================================================================
