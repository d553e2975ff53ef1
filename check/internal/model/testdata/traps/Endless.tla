------------------------------- MODULE Endless -------------------------------
\* Each Slow definition is a single evaluation of 10^10 operations.
EXTENDS Naturals
VARIABLE x
SlowInvariant == \A i \in 1..100000, j \in 1..100000 : i + j > x
Init == x = 0
Next == x' = 1
SlowInit == Init /\ SlowInvariant
SlowNext == SlowInvariant /\ Next
=============================================================================
