-------------------------------- MODULE Cuts --------------------------------
(***************************************************************************)
(* Consistent cuts of a history of writes.                                 *)
(*                                                                         *)
(* A history is a function `saw`, from each write so far to the set of     *)
(* writes that its writer had seen: its causal past.                       *)
(***************************************************************************)
EXTENDS Cells

Within(f, saw) == {op \in DOMAIN saw : Covers(f, DotOf(op))}

Closed(ops, saw) == \A op \in ops : saw[op] \subseteq ops

\* The frontier f names only real writes, and with each of them all that its writer saw.
IsCut(f, saw) ==
    /\ \A o \in DOMAIN f : \E op \in DOMAIN saw : op.origin = o /\ op.seq = f[o]
    /\ Closed(Within(f, saw), saw)

ValueAt(f, saw) == AddWinsValue(Within(f, saw), saw)

\* The hold keeps op back until `earlier` is folded.
Awaits(op, earlier) ==
    \/ earlier.origin = op.origin /\ earlier.seq < op.seq
    \/ \E dot \in op.after : dot[1] = earlier.origin /\ dot[2] >= earlier.seq

\* Each write of `past` is one that op awaits, or was seen by one.
AwaitsAll(op, past, saw) ==
    \A x \in past : \E earlier \in past : Awaits(op, earlier) /\ (x = earlier \/ x \in saw[earlier])

=============================================================================
