----------------------------- MODULE MCAbstract -----------------------------
(***************************************************************************)
(* Abstract with no schedule. Faults are unlimited in number.              *)
(*                                                                         *)
(* An action gets only its least parameters where a run of such steps does *)
(* what a larger one would. So no state is lost, as each comment shows.    *)
(***************************************************************************)
EXTENDS AbstractInvariants, FiniteSets

CONSTANTS
    MaxWrites,
    Wide,      \* a write may also remove, and may name any dots that Write allows
    Faults,    \* the kinds that may happen; see AllFaults
    MaxClosed  \* replicas that a start or an install has closed, at once

Guards == {"hold", "all-witnesses", "door"}

AllFaults == {"Crash", "Retain", "ChangeMembers", "Install", "LoseDisk"}

\* Outline relies on the second condition.
ASSUME Faults \subseteq AllFaults /\ ("ChangeMembers" \in Faults => "Retain" \in Faults)

Others(r) == Replica \ {r}

----------------------------------------------------------------------------
\* A write both replaces what it saw and leaves an entry, so the cells show which writes saw which.
Puts == IF Wide THEN {{<<1, 1>>}, {}} ELSE {{<<1, 1>>}}

\* Origins are numbered in the order of their first writes, and timestamps in the order of all.
Operations(me) ==
    LET origin == IF me.seq # 0 THEN me.origin ELSE 1 + Cardinality({op.origin : op \in Written})
        past   == me.folded \cup {own \in Written : own.origin = origin}
        Dots(least) == IF Wide THEN SUBSET {DotOf(op) : op \in Written}
                       ELSE {{DotOf(x) : x \in {y \in least : y.origin # origin}}}
    IN [hlc : {Cardinality(Written) + 1}, origin : {origin}, seq : {me.seq + 1},
        table : {"t"}, key : {1}, touches : {{1}}, puts : Puts,
        context : Dots(me.cells), after : Dots({op \in past : Latest(op, past, saw)})]

FrontierOf(ops) == [o \in {op.origin : op \in ops} |-> Largest({op.seq : op \in {own \in ops : own.origin = o}})]

AllCuts == {FrontierOf(ops) : ops \in {some \in SUBSET Written : Closed(some, saw)}}

\* Writes arrive, enter a checkpoint and leave the tree one at a time. A set of them is a run of such steps.
Working(r) ==
    LET me == replica[r] IN
    \/ Cardinality(Written) < MaxWrites /\ \E op \in Operations(me) : Write(r, op)
    \/ \E op \in Written \ me.tree : Receive(r, {op}, {op})
    \/ \E op \in Written \ me.received : Receive(r, {op}, {})
    \/ \E op \in me.tree \ me.folded : Fold(r, op)
    \/ ~me.open /\ Resume(r)

\* A crash to a later cut is a checkpoint and then a crash. A larger tree is received after it.
LeastTree(me) == {op \in me.tree \cap Within(me.durable, saw) : ~Confirmed(Replica, op)}

MayClose(r) == Cardinality({p \in Others(r) : ~replica[p].open}) < MaxClosed

\* Once the cluster is unhealthy, Compact is a case of Retain, and Crash of LoseDisk. Nothing else reads what the others change.
WhileHealthy(r) ==
    LET me == replica[r] IN
    /\ healthy
    /\ \/ \E op \in me.folded : op.seq = Bound(me.durable, op.origin) + 1 /\ Checkpoint(r, Raise(me.durable, op.origin, op.seq))
       \/ \E op \in me.tree, witnesses \in SUBSET me.members : Compact(r, {op}, KeyOf(op), witnesses)
       \/ "Crash" \in Faults /\ MayClose(r) /\ Crash(r, me.members, me.durable, LeastTree(me), me.watermark)
       \/ "ChangeMembers" \in Faults /\ \E members \in SUBSET Others(r) \ {me.members} : ChangeMembers(r, members)

Harming(r) ==
    LET me == replica[r] IN
    \/ "Retain" \in Faults /\ \E op \in me.tree : Retain(r, {op}, KeyOf(op))
    \/ "Install" \in Faults /\ me.open /\ MayClose(r) /\ \E f \in AllCuts : Install(r, f) \/ MergeInstall(r, f)
    \/ "LoseDisk" \in Faults /\ MayClose(r) /\ \E f \in AllCuts : LoseDisk(r, me.members, f, {}, LowestKey)

\* Other lists of members are a step away.
MCInit == Init /\ \A r \in Replica : replica[r].members = Others(r)

MCNext == \E r \in Replica : Working(r) \/ WhileHealthy(r) \/ Harming(r)

MCSpec == MCInit /\ [][MCNext]_vars

----------------------------------------------------------------------------
(***************************************************************************)
(* What no later step and no theorem reads of a replica is left out:       *)
(*                                                                         *)
(*   watermark    while the door is on, it only feeds itself               *)
(*   origin, seq  only Write reads them                                    *)
(*   durable      only WhileHealthy reads it, and health never returns     *)
(*   members      likewise. With any list but the full one, Compact is a   *)
(*                case of Retain, so it does not matter which              *)
(***************************************************************************)
Outline(r) ==
    LET me == replica[r] IN
    <<me.tree, me.frontier, me.cells, me.open, me.folded, me.had, me.received,
      IF On("door") THEN <<>> ELSE me.watermark,
      IF Cardinality(Written) < MaxWrites THEN <<me.origin, me.seq>> ELSE <<>>,
      IF healthy THEN <<me.durable, me.members = Others(r)>> ELSE <<>>>>

\* No outline names a replica, and all are treated alike. So the bag of outlines reduces by symmetry.
OutlineView ==
    LET outline == [r \in Replica |-> Outline(r)] IN
    <<saw, healthy, {<<outline[r], Cardinality({p \in Replica : outline[p] = outline[r]})>> : r \in Replica}>>

=============================================================================
