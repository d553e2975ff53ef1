------------------------------ MODULE Counter ------------------------------
EXTENDS Naturals
CONSTANTS Max, Off
VARIABLE count

Guards == {"cap"}
Limit == IF "cap" \in Off THEN Max + 1 ELSE Max

Add(n) == count < Limit /\ count' = count + n
Overflow == count > Max + 1 /\ count' = 0
Next == Overflow \/ \E n \in {1} : Add(n)
Spec == count = 0 /\ [][Next]_count

Capped == count <= Max
=============================================================================
