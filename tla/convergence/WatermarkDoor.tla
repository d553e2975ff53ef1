--------------------------- MODULE WatermarkDoor ---------------------------
(***************************************************************************)
(* How operations from peers enter the tree.                               *)
(*                                                                         *)
(* The watermark is the highest key that a replica has truncated. It is    *)
(* tempting to drop whatever arrives at or below it. But keys order by     *)
(* timestamp, not by arrival: a peer's write can be older than the         *)
(* watermark and still new here. So the door asks the frontier instead.    *)
(* Live pushes and sync rounds both come through it.                       *)
(***************************************************************************)
EXTENDS WitnessCompaction

BelowWatermark(me, op) == AtOrBelow(KeyOf(op), me.watermark)

\* The operations of `ops` that the replica admits. It drops those for which `Redundant` holds.
Door(me, ops, Redundant(_)) ==
    {op \in ops \ me.tree : ~Redundant(op) /\ (On("door") \/ ~BelowWatermark(me, op))}

\* Receiving is not applying: the operations wait in the tree for Fold.
Admit(me, ops) ==
    LET new == {op \in ops : ~Applied(me, DotOf(op))} IN
    [me EXCEPT
        !.tree  = @ \cup ops,
        !.clock = Largest({@} \cup {op.hlc : op \in ops}),
        !.queue = IF new = {} \/ ~On("shared-log") THEN @ ELSE Append(@, [ops |-> new, local |-> FALSE])]

\* A pushed operation that is already applied is a duplicate, and is dropped.
AdmitPushed(me, ops) == Admit(me, Door(me, ops, LAMBDA op : Applied(me, DotOf(op))))

\* From a peer's tree, only what compaction would remove again at once is dropped (rule D5).
AdmitPulled(me, ops) ==
    Admit(me, Door(me, ops, LAMBDA op : /\ BelowWatermark(me, op)
                                        /\ Applied(me, DotOf(op))
                                        /\ Covers(me.durable, DotOf(op))
                                        /\ ConfirmedBy(me, Members(me), op)))

Pushes(r, peers, ops) ==
    IF ops = {} THEN {} ELSE {[type |-> "push", from |-> r, to |-> p, ops |-> ops] : p \in peers}

(***************************************************************************)
(* Taken by r to send operations of its tree unasked, so that its peers    *)
(* need not wait for a round (rule D3). Nothing relies on their arrival.   *)
(***************************************************************************)
Push(r, peers, ops) ==
    /\ ops # {} /\ ops \subseteq replica[r].tree
    /\ peers # {} /\ peers \subseteq Members(replica[r])
    /\ Send(Pushes(r, peers, ops))
    /\ UNCHANGED <<replica, disk, ghost>>

(***************************************************************************)
(* Taken by r when a member's push arrives (rule D4). The operations that  *)
(* r has not applied enter its tree, and wait there for Fold.              *)
(***************************************************************************)
ReceivePush(r, m) ==
    /\ Arrives(m, "push", r)
    /\ Become(r, AdmitPushed(replica[r], m.ops))
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

----------------------------------------------------------------------------
\* Once a round has merged the peer's tree, the replica has everything in it.
CompleteRoundsDeliver ==
    \A r \in Replica : \A p \in Members(replica[r]) :
        LET me    == replica[r]
            round == me.peer[p].round
        IN round.stage = "settling" => \A op \in round.root \ me.tree : op \in ghost.folded[r]

=============================================================================
