------------------------ MODULE MCWitnessCompaction ------------------------
(***************************************************************************)
(* Truncation against members that are silent, behind, not yet durable,    *)
(* joining or leaving.                                                     *)
(***************************************************************************)
EXTENDS MCBase

\* Any member may stay silent for ever, since no round has to happen.
SilentMember == [Plain EXCEPT !.free = ByAll({"Write", "Ask", "Compact"})]

\* b can fold, report and crash before anything reaches its disk.
SlowDisk == [Plain EXCEPT
    !.free = By("a", {"Write", "Ask", "Compact"})
                 \cup By("b", {"Ask", "Persist", "Checkpoint", "CheckpointDone", "Recover"})]

\* a is clustered, but has not yet heard of b.
NotJoinedYet == [Plain EXCEPT
    !.setups["a"].members = {},
    !.free = By("a", {"Write", "Join", "Compact"}) \cup By("b", {"Ask"})]

\* b cannot fold what a has confirmed until it registers the table.
HeldButConfirmed == [Plain EXCEPT
    !.setups["b"].tables = {},
    !.free = By("a", {"Write"}) \cup By("b", {"RegisterTable"}) \cup ByAll({"Ask", "Compact"})]

\* a truncates alone once b has left, and b needs a snapshot if it returns.
LeaveAndReturn == [Plain EXCEPT
    !.setups["a"].standalone = TRUE,
    !.free   = By("a", {"Write", "Leave", "Join", "Compact"}) \cup By("b", {"Ask", "RequestSnapshot"}),
    !.budget = [Leave |-> 1]]

\* A member may also report before its checkpoint has caught up.
LaggingWitnesses == [SilentMember EXCEPT !.free = @ \cup ByAll({"Checkpoint"})]

=============================================================================
