------------------------------ MODULE Counter ------------------------------
EXTENDS Naturals
CONSTANT Off
ASSUME Off \subseteq {"limit"}
VARIABLE n
On(guard) == guard \notin Off
Init == n = 0
Next == (On("limit") => n < 3) /\ n' = n + 1
Small == n \in 0..3
=============================================================================
