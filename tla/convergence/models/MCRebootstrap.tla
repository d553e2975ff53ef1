--------------------------- MODULE MCRebootstrap ---------------------------
(***************************************************************************)
(* Retention opens gaps that only a snapshot can close.                    *)
(***************************************************************************)
EXTENDS MCBase

Retention == [Plain EXCEPT !.setups = Retaining]

\* From the first write to the end of the install, with no script.
Gaps == [Retention EXCEPT
    !.free = By("a", {"Write", "Retain"}) \cup By("b", {"Ask", "ExpireStrikes", "RequestSnapshot"})]

\* b needs a snapshot, and writes and truncates before, during and after its
\* install.
OwnWrites == [Retention EXCEPT
    !.script = Forgets("a") \o TwoRounds("b", "a"),
    !.free   = By("b", {"Write", "Persist", "Fold", "Retain", "Checkpoint", "RequestSnapshot",
                        "Install", "MergeInstall", "Resume"})]

\* The same for the design in which every install merges.
OwnWritesMerged == [OwnWrites EXCEPT !.free = @ \ By("b", {"Install"})]

MissingTable == [Retention EXCEPT
    !.setups["b"].tables = {},
    !.script = Forgets("a") \o TwoRounds("b", "a"),
    !.free   = By("b", {"RequestSnapshot", "RegisterTable"})]

\* b needs a's snapshot while c needs b's.
Chain == [Retention EXCEPT
    !.script = Forgets("a") \o Forgets("b") \o TwoRounds("b", "a") \o TwoRounds("c", "b"),
    !.free   = By("b", {"RequestSnapshot", "SendSnapshot", "MergeInstall"}) \cup By("c", {"RequestSnapshot"})]

\* Each has truncated a write that the other lacks.
MutualRefusal == [Retention EXCEPT
    !.script = Forgets("a") \o Forgets("b"),
    !.free   = ByAll({"Ask", "RequestSnapshot"})]

\* Anyone may truncate, need a snapshot and install one, which may be stale
\* when it arrives.
AnyGaps == [Retention EXCEPT
    !.free = ByAll({"Write", "Retain", "Ask", "RequestSnapshot", "Install", "MergeInstall"})]

\* Both have the element 1. Each then changes the set and truncates, so the
\* merge must tell a removed element from one not yet seen.
MergedRemoval == [MutualRefusal EXCEPT
    !.writes = <<Only("a", Add(1)), Anyone({Add(1), Add(2), Remove(1)})>>,
    !.script = <<Move("Write", "a"), Move("Ask", "b")>> \o @]

\* a's snapshot has c's add. b may get that add, remove it, and merge before any checkpoint.
UnsavedRemoval == [Retention EXCEPT
    !.writes = <<Only("c", Add(1)), Only("a", Add(2)), Only("b", Add(2)), Only("b", Remove(1))>>,
    !.script = <<Move("Write", "c"), Towards("Push", "c", "a")>> \o Forgets("a") \o Forgets("b") \o TwoRounds("b", "a"),
    !.free   = {Towards("Push", "c", "b")} \cup By("b", {"Write", "Checkpoint", "RequestSnapshot"})]

(***************************************************************************)
(* b catches up through c, writes, and still installs a's snapshot. A      *)
(* checkpoint from before the re-fold may end after b has truncated that   *)
(* write, which its durable frontier then no longer covers. A second       *)
(* install must keep the write all the same.                               *)
(***************************************************************************)
FallingCheckpoint == [Retention EXCEPT
    !.writes = <<Only("a", Add(1)), Only("b", Add(2)), Only("a", Remove(1))>>,
    !.script = <<Move("Write", "a"), Towards("Push", "a", "c"), Move("Retain", "a")>> \o TwoRounds("b", "a")
                   \o <<Towards("Push", "c", "b"), Move("Write", "b")>>,
    !.free   = By("a", {"Write", "Retain"}) \cup {Towards("Ask", "b", "a")}
                   \cup By("b", {"RequestSnapshot", "Checkpoint", "CheckpointDone", "Fold", "Retain"})]

=============================================================================
