---------------------------- MODULE Convergence ----------------------------
(***************************************************************************)
(* The whole protocol. Each module extends the one before it:              *)
(*                                                                         *)
(*   Shard              the state                                          *)
(*   PrefixClosure      writes, the hold and the fold                      *)
(*   WitnessCompaction  checkpoints, witnesses, truncation, membership     *)
(*   WatermarkDoor      how operations from peers enter the tree           *)
(*   SyncRound          frontiers, roots, pages, pins and the sweep        *)
(*   Rebootstrap        gaps, snapshots and the re-fold                    *)
(*   Recovery           crashes, lost data, and repair                     *)
(*                                                                         *)
(* Next cannot be enumerated. A model takes the same actions with          *)
(* parameters from small sets, and a trace takes them with its own.        *)
(***************************************************************************)
EXTENDS Recovery

Dot == Nat \X Nat

Key == Nat \X Nat

\* Cell keys, elements and values are opaque, and numbers stand for them.
Operation == [
    hlc : Nat, origin : Nat \ {0}, seq : Nat,
    level   : Nat,                 \* in the tree; derived from the key's hash
    table   : STRING, key : Nat,
    touches : SUBSET Nat, puts : SUBSET (Nat \X Nat),
    context : SUBSET Dot,          \* the cell's dots that its writer saw
    after   : SUBSET Dot]          \* what must be applied before it

Frontier == UNION {[origins -> Nat] : origins \in SUBSET Nat}

Setup == [members : SUBSET Replica, tables : SUBSET STRING, standalone : BOOLEAN, retains : BOOLEAN]

Entry == [table : STRING, key : Nat, element : Nat, value : Nat, origin : Nat, seq : Nat]

Saved == [
    tree : SUBSET Operation, frontier : Frontier, pending : SUBSET Dot, news : SUBSET Nat,
    cells : SUBSET Entry, clock : Nat, watermark : Key, owed : SUBSET Replica,
    damage : SUBSET Frontier, lost : SUBSET Frontier, witnesses : SUBSET (Replica \X Frontier)]

Init == StartedWith([r \in Replica |-> NoSetup])

Next ==
    \E r \in Replica :
        \/ Checkpoint(r) \/ CheckpointDone(r) \/ Sweep(r) \/ SendSnapshot(r)
        \/ Resume(r) \/ Repaired(r)
        \/ \E op \in Operation : Write(r, op) \/ Fold(r, op)
        \/ \E n \in Nat : Persist(r, n)
        \/ \E table \in STRING : RegisterTable(r, table)
        \/ \E peers \in SUBSET Replica, ops \in SUBSET Operation : Push(r, peers, ops)
        \/ \E point \in Key :
              \/ \E silent \in SUBSET Replica : Compact(r, point, silent)
              \/ Retain(r, point) \/ Rebuild(r, point)
        \/ \E p \in Replica :
              \/ Join(r, p) \/ Leave(r, p)
              \/ Ask(r, p) \/ CapRound(r, p) \/ AbandonRound(r, p) \/ Settle(r, p)
              \/ ExpirePin(r, p) \/ ExpireStrikes(r, p) \/ RequestSnapshot(r, p)
              \/ \E pages \in SUBSET SUBSET Operation : RequestPages(r, p, pages)
              \/ \E ops \in SUBSET Operation, last \in BOOLEAN : Integrate(r, p, ops, last)
        \/ \E m \in net :
              \/ ReceivePush(r, m) \/ ReceiveReport(r, m) \/ ReceiveRefusal(r, m)
              \/ ReceivePages(r, m) \/ ReceiveMiss(r, m) \/ BeginSnapshot(r, m)
              \/ Install(r, m) \/ MergeInstall(r, m) \/ RefuseInstall(r, m)
              \/ \E guided \in SUBSET Operation : Answer(r, guided, m)
              \/ \E pages \in SUBSET SUBSET Operation : ServePages(r, pages, m)
              \/ \E gone \in SUBSET Dot : MissPages(r, gone, m)
        \/ \E setup \in Setup :
              \/ Wipe(r, setup)
              \/ \E saved \in Saved, log \in SUBSET Operation :
                    \/ Recover(r, setup, saved, log)
                    \/ Restore(r, setup, saved, log)
                    \/ LosePages(r, setup, saved, log)
                    \/ LoseCells(r, setup, saved, log)

Spec == Init /\ [][Next]_vars

----------------------------------------------------------------------------
\* Where a fair run should end, once writes and faults stop. Models add the fairness.
Converged ==
    \A r, q \in Replica :
        /\ replica[r].frontier = replica[q].frontier
        /\ replica[r].cells = replica[q].cells
        /\ ghost.acked[q] \subseteq ghost.folded[r]
        /\ replica[r].lost = None

TreesAreEmpty == \A r \in Replica : \A op \in replica[r].tree : Orphan(replica[r], op)

=============================================================================
