------------------------------ MODULE Counter ------------------------------
\* Counts up to a limit, which the "cap" guard enforces.
EXTENDS Limits

CONSTANT Off

Guards == {"cap"}

VARIABLES count, log

Init == count = 0 /\ log = [seen |-> {}, note |-> "(* not a comment *)"]

Add(n) ==
    /\ count < IF "cap" \in Off THEN Max + 1 ELSE Max
    /\ count' = count + n
    /\ log' = [log EXCEPT !.seen = @ \cup {count}]

Reset == count = Max /\ count' = 1 /\ UNCHANGED log

Next == Reset \/ \E n \in {1} : Add(n)

Climb == \E n \in {1} : Add(n)

Spec == Init /\ [][Next]_<<count, log>> /\ WF_count(Next)

Capped == count <= Max

Started == count > 0

Rises == [][count' > count]_count

ReachesMax == <>(count = Max)

StaysAtMax == <>[](count = Max)
=============================================================================
