-------------------------- MODULE TraceConvergence --------------------------
(***************************************************************************)
(* What a trace is checked against. Each line is a step of TraceNext, and  *)
(* TraceConvergence.cfg lists what must hold on the way.                   *)
(***************************************************************************)
EXTENDS RefinementSteps

\* The <<element, value>> pairs of the cell (table, key). Concurrent writes leave several for one element.
Contents(me, table, key) ==
    {<<entry.element, entry.value>> : entry \in {e \in me.cells : e.table = table /\ e.key = key}}

(***************************************************************************)
(* Taken by r when a client reads a whole cell there, and gets the pairs   *)
(* `seen`. A replica that is closed or has lost cells serves no read       *)
(* (rules B11 and R8).                                                     *)
(***************************************************************************)
Read(r, table, key, seen) ==
    /\ Serves(replica[r])
    /\ table \in replica[r].tables
    /\ seen = Contents(replica[r], table, key)
    /\ UNCHANGED vars

(***************************************************************************)
(* Taken by r when a client reads one element of a cell there, and gets    *)
(* `values`, which is empty if the element is absent. It is refused when   *)
(* Read is (rules B11 and R8).                                             *)
(***************************************************************************)
ReadElement(r, table, key, element, values) ==
    /\ Serves(replica[r])
    /\ table \in replica[r].tables
    /\ values = {pair[2] : pair \in {p \in Contents(replica[r], table, key) : p[1] = element}}
    /\ UNCHANGED vars

\* A read changes nothing, so every behaviour of TraceNext is one of Spec.
TraceNext ==
    \/ Next
    \/ \E r \in Replica, table \in STRING, key \in Nat :
          \/ \E seen \in SUBSET (Nat \X Nat) : Read(r, table, key, seen)
          \/ \E element \in Nat, values \in SUBSET Nat : ReadElement(r, table, key, element, values)

\* What a step sends joins this set, and what it receives comes from it.
MessageVariables == {"net"}

\* What may follow a segment that a crash left unclosed.
RecoveryActions == {"Recover", "Wipe", "Restore", "LosePages", "LoseCells"}

(***************************************************************************)
(* A trace may say that a disk came back with less, and the checker has to *)
(* believe it. Some properties then ask less, and the verdict says which.  *)
(***************************************************************************)
WaivedByLoss == {
    "ReadsOwnWrites: writes that a replica acknowledged before it lost stored data may be gone",
    "NothingUnconfirmedIsTruncated, RebuildsHideNothing: a replica that lost stored data may lack what it confirmed"}

WaivedUnlessHealthy == {
    "HealthyNeedsNoSnapshot, HealthyHasNoGaps, LackedIsRetained: history was lost, or dropped without every replica's confirmation"}

WaivedPromises ==
    (IF ghost.regressed = {} THEN {} ELSE WaivedByLoss) \cup (IF ghost.healthy THEN {} ELSE WaivedUnlessHealthy)

(***************************************************************************)
(* A step of Abstract may cost the square of the history. So once that is  *)
(* long, the refinement is checked on the steps that follow eight of the   *)
(* writes in each doubling of it, up to the next write.                    *)
(***************************************************************************)
ShortHistory == 128

RefinementIsDue ==
    LET writes == Cardinality(Written) IN
    writes <= ShortHistory \/ \E bits \in 4..24 : writes % 2^bits = 0 /\ writes < 2^(bits + 4)

TraceRefinesAbstract == MapsToInit /\ [][Guarded /\ RefinementIsDue => MapsToStep]_vars

If(condition, caveat) == IF condition THEN {caveat} ELSE {}

\* What the proofs assume or say, and this trace could not show.
Caveats ==
    If(Guarded /\ Written # {}, "MintsNewOrigins: that no node or run outside this trace used one of its origins")
        \cup If(Guarded /\ ghost.regressed # {}, "FindsOwnDisk: that a disk which came back with less is one that its replica once had")
        \cup If(Guarded /\ Cardinality(Written) > ShortHistory, "TraceRefinesAbstract: checked only now and then after a shard's 128th write")
        \cup If(~Guarded, "TraceRefinesAbstract, MintsNewOrigins, FindsOwnDisk: the proofs need every guard on")

\* These range over the whole history, so they are checked now and then, and at the end.
PeriodicInvariants == {
    "PrefixClosed", "CausallyClosed", "FrontierIsHonest", "EqualFrontiersAgree", "AddWins",
    "ReadsOwnWrites", "OwnWritesAreNeverHeld", "LackedIsRetained", "DotsAreUnique",
    "SnapshotsAreOneMoment", "HeadsCoverFolded", "KeysFollowCausality"}

=============================================================================
