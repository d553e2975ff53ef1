------------------------------ MODULE MCGuards ------------------------------
(***************************************************************************)
(* The smallest scenes in which some of the guards matter. The other       *)
(* guards use plans of their mechanism's own module.                       *)
(***************************************************************************)
EXTENDS MCBase

Adds(first, second) == <<Only(first, Add(1)), Only(second, Add(2))>>

\* a crashes at any point of a write, and of the boot that follows.
CrashedWrite == [Plain EXCEPT
    !.free = By("a", {"Write", "Persist", "Fold", "Checkpoint", "Resume", "Recover"})]

\* b's write depends on one that b has received and not yet checkpointed.
BorrowedPast == [Plain EXCEPT
    !.writes = Adds("a", "b"),
    !.free   = By("a", {"Write", "Push"}) \cup By("b", {"Write", "Checkpoint", "Recover"})]

\* a's remove has a new origin, so only its predecessors order it after a's add.
WriteAfterBoot == [Plain EXCEPT
    !.writes = <<Only("a", Add(1)), Only("a", Remove(1))>>,
    !.script = <<Move("Write", "a"), Move("Recover", "a")>>,
    !.free   = By("a", {"Write", "Push"})]

\* b truncates what it has pulled, and may crash, before any of that is on its disk.
EagerTruncation == [Plain EXCEPT
    !.free = By("a", {"Write"}) \cup By("b", {"Ask", "Persist", "Checkpoint", "Compact", "Recover"})]

\* A round can end before its operations have folded.
SlowFold == [Plain EXCEPT !.free = By("a", {"Write"}) \cup By("b", {"Ask", "Fold"})]

\* b needs a's snapshot.
Behind == [Plain EXCEPT !.setups = Retaining, !.script = Forgets("a") \o TwoRounds("b", "a")]

\* a writes and checkpoints before, while and after it copies its cells.
BusySpool == [Behind EXCEPT
    !.free = By("a", {"Write", "Checkpoint", "CheckpointDone", "SendSnapshot"}) \cup By("b", {"RequestSnapshot"})]

\* b's write depends on what only a snapshot has brought.
WriteAfterInstall == [Behind EXCEPT
    !.writes = Adds("a", "b"),
    !.free   = By("b", {"RequestSnapshot", "Write", "Push", "Checkpoint", "Recover"})]

\* b has no table, and is the only one from which a can get c's write.
SourceWithoutTable == [Plain EXCEPT
    !.setups = [Retaining EXCEPT !["b"].tables = {}],
    !.writes = Adds("a", "c"),
    !.script = <<Move("Write", "a"), Move("Write", "c"), Towards("Ask", "b", "a"), Towards("Ask", "b", "c")>>,
    !.free   = By("b", {"Retain"}) \cup {Towards("Ask", "a", "b"), Move("RequestSnapshot", "a")}]

\* a waits with its rebuild for b, which cannot pull from a damaged tree.
DamagedSource == [Plain EXCEPT
    !.script = <<Move("Write", "a"), Move("LosePages", "a")>>,
    !.free   = By("a", {"Rebuild"}) \cup By("b", {"Ask", "RequestSnapshot"})]

\* b has confirmed all that a lost, and lacks a write that a made afterwards.
WriteBeforeRebuild == [Plain EXCEPT
    !.script = <<Move("Write", "a"), Move("Ask", "b"), Move("LosePages", "a"), Move("Ask", "b"),
                 Move("Write", "a"), Move("Rebuild", "a")>>,
    !.free   = By("b", {"Ask"})]

\* a's second write is in its log alone, and is held until a pulls the first one back.
WriteBeforeRepair == [Plain EXCEPT
    !.writes = Adds("a", "a"),
    !.script = <<Move("Write", "a"), Move("Ask", "b"), Move("Ask", "a"), Move("Compact", "a"),
                 Move("CheckpointRest", "a")>>,
    !.free   = By("a", {"Write", "Fold", "Checkpoint", "LoseCells", "Ask", "Repaired"})]

(***************************************************************************)
(* b's snapshot covers a remove in a table that a lacks. a's write depends *)
(* on it, and c's snapshot, which has neither, unapplies both.             *)
(***************************************************************************)
RefoldBehindTable == [Plain EXCEPT
    !.setups = [Retaining EXCEPT !["b"].tables = {Table, "u"}],
    !.writes = <<Only("b", Add(1)), Only("b", [table |-> "u"] @@ Remove(1)), Only("c", Add(2)), Only("a", Add(3))>>,
    !.script = <<Move("Write", "b"), Towards("Ask", "c", "b"), Move("Retain", "b"), Move("Retain", "c"), Move("Write", "b")>>
                   \o Forgets("c") \o TwoRounds("a", "b") \o <<Move("RequestSnapshot", "a"), Move("Write", "a")>>
                   \o TwoRounds("a", "c"),
    !.free   = By("a", {"RequestSnapshot", "MeetTable"})]

\* b may sweep in the middle of every pull, and starts again if that took a page.
RepeatedSweeps == [Plain EXCEPT
    !.writes = Adds("a", "a"),
    !.script = Writes("a", 2),
    !.free   = By("b", {"Ask", "RequestPages", "ExpirePin", "Sweep", "AbandonSwept"})]

\* a's cells hold the only copy of its write.
OnlyCopy == [Plain EXCEPT
    !.setups = Retaining,
    !.script = Forgets("a") \o <<Move("CheckpointRest", "a")>>,
    !.free   = By("a", {"LoseCells"})]

=============================================================================
