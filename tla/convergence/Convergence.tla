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
(*   Harms              what a user would see go wrong                     *)
(*                                                                         *)
(* Next cannot be enumerated. A model takes the same actions with          *)
(* parameters from small sets, and a trace takes them with its own.        *)
(***************************************************************************)
EXTENDS Harms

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

Tree == SUBSET Operation

RoundState == [
    stage : {"idle", "asked", "pulling", "capped", "settling"},
    frontier : Frontier, root : Tree, want : SUBSET Tree, got : SUBSET Tree]

Peer == [witness : Frontier, round : RoundState, pin : Tree, strikes : 0..1, refusals : 0..2]

Batch == [ops : SUBSET Operation, local : BOOLEAN]

SnapshotHead == [to : Replica, frontier : Frontier, news : SUBSET Nat, tables : SUBSET STRING, clock : Nat]

Memory(members) == [
    tables : SUBSET STRING, standalone : BOOLEAN, retains : BOOLEAN, peer : [members -> Peer],
    origin : Nat, seq : Nat, clock : Nat, news : SUBSET Nat, queue : Seq(Batch), tree : Tree,
    frontier : Frontier, pending : SUBSET Dot, cells : SUBSET Entry, durable : Frontier,
    saving : BOOLEAN, watermark : Key, pages : SUBSET Tree, owed : SUBSET members,
    serving : SUBSET SnapshotHead, mark : SUBSET Frontier, damage : SUBSET Frontier, lost : SUBSET Frontier]

Disk == [saved : Saved, saving : SUBSET Saved, log : SUBSET Operation]

Message ==
    [type : {"push"}, from : Replica, to : Replica, ops : SUBSET Operation]
    \cup [type : {"ask"}, from : Replica, to : Replica, frontier : Frontier, applied : Frontier]
    \cup [type : {"report"}, from : Replica, to : Replica, frontier : Frontier, servable : BOOLEAN, root : Tree]
    \cup [type : {"request", "pages"}, from : Replica, to : Replica, pages : SUBSET Tree]
    \cup [type : {"miss"}, from : Replica, to : Replica, gone : SUBSET Dot]
    \cup [type : {"fetch"}, from : Replica, to : Replica]
    \cup [type : {"snapshot"}, from : Replica, to : Replica, frontier : Frontier, news : SUBSET Nat,
          tables : SUBSET STRING, clock : Nat, cells : SUBSET Entry]

Ghost(written) == [
    saw : [written -> SUBSET Operation], folded : [Replica -> SUBSET Operation],
    undone : [Replica -> SUBSET Operation], acked : [Replica -> SUBSET Operation],
    stranded : [Replica -> SUBSET Tree], regressed : SUBSET Replica, boots : Nat,
    needless : BOOLEAN, healthy : BOOLEAN]

IsOption(set) == \A x, y \in set : x = y

TypeOK ==
    /\ DOMAIN replica = Replica
    /\ \A r \in Replica :
          LET me == replica[r] IN
          /\ Members(me) \subseteq Replica \ {r}
          /\ me \in Memory(Members(me))
          /\ IsOption(me.serving) /\ IsOption(me.mark) /\ IsOption(me.damage) /\ IsOption(me.lost)
    /\ disk \in [Replica -> Disk]
    /\ \A r \in Replica : IsOption(disk[r].saving)
    /\ net \subseteq Message
    /\ Written \subseteq Operation
    /\ ghost \in Ghost(Written)

----------------------------------------------------------------------------
Init == StartedWith([r \in Replica |-> NoSetup])

\* r takes any action, with parameters from these sets. Smaller sets allow fewer steps.
StepOf(r, others, groups, operations, operationSets, pageSets, dotSets,
       counts, tables, points, messages, setups, images) ==
    \/ Checkpoint(r) \/ CheckpointDone(r) \/ Sweep(r) \/ SendSnapshot(r)
    \/ Resume(r) \/ Repaired(r)
    \/ \E op \in operations : Write(r, op) \/ Fold(r, op)
    \/ \E n \in counts : Persist(r, n)
    \/ \E table \in tables : RegisterTable(r, table)
    \/ \E ops \in operationSets, peers \in groups : Push(r, peers, ops)
    \/ \E point \in points :
          \/ \E silent \in groups : Compact(r, point, silent)
          \/ Retain(r, point) \/ Rebuild(r, point)
    \/ \E p \in others :
          \/ Join(r, p) \/ Leave(r, p)
          \/ Ask(r, p) \/ CapRound(r, p) \/ AbandonRound(r, p) \/ Settle(r, p)
          \/ ExpirePin(r, p) \/ ExpireStrikes(r, p) \/ RequestSnapshot(r, p)
          \/ \E pages \in pageSets : RequestPages(r, p, pages)
          \/ \E ops \in operationSets, last \in BOOLEAN : Integrate(r, p, ops, last)
    \/ \E m \in messages :
          \/ ReceivePush(r, m) \/ ReceiveReport(r, m) \/ ReceiveRefusal(r, m)
          \/ ReceivePages(r, m) \/ ReceiveMiss(r, m) \/ BeginSnapshot(r, m)
          \/ Install(r, m) \/ MergeInstall(r, m) \/ RefuseInstall(r, m)
          \/ \E guided \in operationSets : Answer(r, guided, m)
          \/ \E pages \in pageSets : ServePages(r, pages, m)
          \/ \E gone \in dotSets : MissPages(r, gone, m)
    \/ \E setup \in setups :
          \/ Wipe(r, setup)
          \/ \E saved \in images, log \in operationSets :
                \/ Recover(r, setup, saved, log)
                \/ Restore(r, setup, saved, log)
                \/ LosePages(r, setup, saved, log)
                \/ LoseCells(r, setup, saved, log)

Next ==
    \E r \in Replica :
        StepOf(r, Replica, SUBSET Replica, Operation, SUBSET Operation, SUBSET SUBSET Operation, SUBSET Dot,
               Nat, STRING, Key, net, Setup, Saved)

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
