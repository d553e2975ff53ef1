--------------------------- MODULE MCUnscheduled ---------------------------
(***************************************************************************)
(* Exhaustive models of the three core mechanisms. Each takes the actions  *)
(* that its mechanism needs, in every order: no step is taken at once, and *)
(* there is no script. Nothing crashes, and the members stay the same.     *)
(*                                                                         *)
(* The conditions here are bounds. They limit writes and messages in       *)
(* flight, and leave out a checkpoint or a push that brings nothing new.   *)
(***************************************************************************)
EXTENDS MCMoves

CONSTANTS
    MaxWrites,
    MaxPushes,  \* in flight at once
    Edits(_)    \* what the n-th write may be

\* The elements are interchangeable, so the first write may as well add 1.
VariedEdits(n) ==
    CASE n = 1 -> {Add(1)}
      [] n = 2 -> {Add(1), Add(2), Remove(1)}
      [] OTHER -> {Add(1), Remove(1), RemoveAll({1, 2})}

\* For mechanisms that do not look inside an operation.
FixedEdits(n) == {<<Add(1), Add(2), RemoveAll({1, 2})>>[((n - 1) % 3) + 1]}

UnscheduledInit ==
    StartedWith([r \in Replica |->
        [members |-> Replica \ {r}, tables |-> {Table}, standalone |-> FALSE, retains |-> FALSE]])

\* No action orders replicas' names, so any behaviour can be renamed to one in which they start to write in turn.
MayWrite(r) == replica[r].origin # 0 \/ r = CHOOSE q \in Replica : replica[q].origin = 0

Writing(r) ==
    \/ /\ Cardinality(Written) < MaxWrites /\ MayWrite(r)
       /\ \E edit \in Edits(Cardinality(Written) + 1) : Write(r, NewOperation(replica[r], edit))
    \/ \E n \in 1..Len(replica[r].queue) : Persist(r, n)
    \/ \E op \in replica[r].tree : Fold(r, op)

Pushing(r) ==
    \/ /\ Cardinality({m \in net : m.type = "push"}) < MaxPushes
       /\ \E p \in Replica \ {r} : \E op \in replica[r].tree \ replica[p].tree : Push(r, {p}, {op})
    \/ \E m \in net : ReceivePush(r, m) /\ m \notin net'

Compacting(r) ==
    \/ replica[r].frontier # replica[r].durable /\ Checkpoint(r)
    \/ CheckpointDone(r)
    \/ \E point \in KeysIn(replica[r].tree), silent \in SUBSET Members(replica[r]) : Compact(r, point, silent)

Syncing(r) ==
    \/ \E p \in Replica \ {r} :
          \/ RoundsInFlight < MaxRounds /\ Ask(r, p)
          \/ MayRequestPages(r, p) /\ RequestPages(r, p, Round(r, p).want)
          \/ Integrate(r, p, Pulled(replica[r], p), TRUE)
          \/ Settle(r, p)
    \/ \E m \in {sent \in net : sent.to = r} :
          /\ \/ Answer(r, {}, m) \/ ReceiveReport(r, m) \/ ReceivePages(r, m) \/ ReceiveMiss(r, m)
             \/ m.type = "request" /\ ServePages(r, m.pages, m)
             \/ m.type = "request" /\ MissPages(r, Gone(replica[r], m.from), m)
          /\ m \notin net'

HoldNext == \E r \in Replica : Writing(r) \/ Pushing(r)

WitnessNext == \E r \in Replica : Writing(r) \/ Compacting(r) \/ Syncing(r)

DoorNext == WitnessNext \/ \E r \in Replica : Pushing(r) \/ (replica[r].pages # {} /\ Sweep(r))

HoldSpec == UnscheduledInit /\ [][HoldNext]_vars

WitnessSpec == UnscheduledInit /\ [][WitnessNext]_vars

DoorSpec == UnscheduledInit /\ [][DoorNext]_vars

----------------------------------------------------------------------------
(***************************************************************************)
(* Without crashes and snapshots, no action reads a disk, except for the   *)
(* frontier of the checkpoint in flight. Received batches in the queue     *)
(* hold nothing up, since Persist may take any number at once. So states   *)
(* with equal views have successors with equal views. The protocol's       *)
(* properties that these models check read only what the view keeps.       *)
(***************************************************************************)
MemoryView ==
    <<[r \in Replica |->
          <<[replica[r] EXCEPT !.queue = SelectSeq(@, LAMBDA batch : batch.local)],
            {image.frontier : image \in disk[r].saving}>>],
      net, ghost>>

\* In place of NothingUnconfirmedIsTruncated, which reads the disks. A checkpoint survives a crash, so this implies it.
TruncatedIsDurableEverywhere ==
    \A r, p \in Replica : \A op \in ghost.folded[r] \ replica[r].tree : Covers(replica[p].durable, DotOf(op))

=============================================================================
