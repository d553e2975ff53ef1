------------------------------- MODULE Cells -------------------------------
(***************************************************************************)
(* The one kernel under sets, registers and counters.                      *)
(*                                                                         *)
(* A shard's cells are a set of entries. An entry says that the operation  *)
(* with some dot put a value at an element of the cell (table, key). An    *)
(* operation `touches` elements of one cell, and `puts` a new              *)
(* <<element, value>> at some of them. A set's add touches and puts; its   *)
(* remove only touches. A register has one element. A counter has one per  *)
(* origin, whose value is that origin's running total.                     *)
(***************************************************************************)
EXTENDS Frontiers

InCell(entry, op) == entry.key = op.key /\ entry.table = op.table

Touches(op, entry) == entry.element \in op.touches /\ InCell(entry, op)

EntriesOf(op) ==
    {[table |-> op.table, key |-> op.key, element |-> put[1], value |-> put[2],
      origin |-> op.origin, seq |-> op.seq] : put \in op.puts}

(***************************************************************************)
(* The compact test of whether op's writer had seen an entry. An operation *)
(* does not list all that its writer saw: its context holds one dot per    *)
(* origin, which stands for all lower ones too. That is exact only if the  *)
(* writer had applied those lower ones.                                    *)
(***************************************************************************)
Observed(op, entry) ==
    IF entry.origin = op.origin THEN entry.seq < op.seq
    ELSE \E dot \in op.context : dot[1] = entry.origin /\ dot[2] >= entry.seq

FoldInto(cells, op) ==
    {entry \in cells : ~(Touches(op, entry) /\ Observed(op, entry))} \cup EntriesOf(op)

\* An entry that one side lacks although its frontier covers it was removed there.
JoinCells(a, frontierA, b, frontierB) ==
    {entry \in a : entry \in b \/ ~Covers(frontierB, DotOf(entry))}
        \cup {entry \in b : ~Covers(frontierA, DotOf(entry))}

(***************************************************************************)
(* What the cells should hold after the operations `ops`, with no contexts *)
(* and no order of folding: an entry lives unless an operation that really *)
(* saw it touches its element.                                             *)
(***************************************************************************)
AddWinsValue(ops, saw) ==
    UNION {{entry \in EntriesOf(op) :
               ~\E later \in ops : Touches(later, entry) /\ op \in saw[later]}
           : op \in ops}

=============================================================================
