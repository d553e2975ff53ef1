----------------------------- MODULE MCRecovery -----------------------------
(***************************************************************************)
(* Crashes between any two storage effects, and disks that lose data.      *)
(***************************************************************************)
EXTENDS MCBase

Crashes == [Plain EXCEPT
    !.writes = AnyWrites,
    !.free   = By("a", {"Write", "Persist", "Fold", "Checkpoint", "CheckpointDone", "Resume", "Recover"})
                   \cup By("b", {"Write", "Push"})]

\* a forgets writes that b has, and writes again.
LostDisk == [Plain EXCEPT
    !.script = Writes("a", 1),
    !.writes = <<Only("a", Add(1)), Only("a", Add(2)), Only("a", Remove(1))>>,
    !.free   = By("a", {"Write", "Push", "Wipe", "Restore"}) \cup By("b", {"Push"})]

LostPages == [Plain EXCEPT
    !.script = Writes("a", MaxWrites),
    !.free   = By("a", {"LosePages", "Rebuild", "Ask"}) \cup By("b", {"Ask", "RequestSnapshot"})]

\* a truncates a write that b has. It then loses its cells, with or without writes that only it has.
SharedAndTruncated == <<Move("Write", "a"), Move("Ask", "b"), Move("Ask", "a"), Move("Compact", "a")>>

LostCells == [Plain EXCEPT
    !.script = SharedAndTruncated,
    !.writes = <<Only("a", Add(1)), Anyone({Add(2), Remove(1)})>>,
    !.free   = By("a", {"Write", "LoseCells", "Recover", "Ask", "RequestSnapshot", "Install"})
                   \cup By("b", {"Write", "Ask", "Compact"})]

\* LostCells for checking liveness: only the moves that a fair run needs to converge.
Repair == [LostCells EXCEPT
    !.writes = <<Only("a", Add(1)), Only("a", Add(2))>>,
    !.free   = By("a", {"Write", "LoseCells", "RequestSnapshot"}) \cup ByAll({"Ask", "Compact"})]

\* b crashes at any point of an install, with writes of its own at stake.
CrashedInstall == [Plain EXCEPT
    !.setups = Retaining,
    !.script = Forgets("a") \o TwoRounds("b", "a"),
    !.free   = By("b", {"Write", "Persist", "Fold", "Retain", "CheckpointRest", "CheckpointDone",
                        "Resume", "Recover", "RequestSnapshot", "Install", "MergeInstall"}),
    !.never  = {"Checkpoint"},
    !.budget = [CheckpointRest |-> 3]]

=============================================================================
