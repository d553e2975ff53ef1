------------------------------- MODULE Queue -------------------------------
(* A bounded queue that producers put their names into. *)
EXTENDS Naturals, Sequences

CONSTANTS Producers, Capacity
VARIABLES items, taken

Init == items = <<>> /\ taken = 0

Put(p) == Len(items) < Capacity /\ items' = Append(items, p) /\ UNCHANGED taken
Take   == items # <<>> /\ items' = Tail(items) /\ taken' = taken + 1

Next == Take \/ \E p \in Producers : Put(p)

Short    == Len(items) <= 2
FewTaken == taken <= 4
=============================================================================
