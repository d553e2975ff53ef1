------------------------------- MODULE Buffer -------------------------------
(* A buffer that overflows only if Put far outruns Take and Clear.          *)
EXTENDS Naturals
CONSTANT Size
VARIABLES used, noise

Init == used = 0 /\ noise = 0
Put == used' = used + 1 /\ UNCHANGED noise
Take == used > 0 /\ used' = used - 1 /\ UNCHANGED noise
Clear == used > 0 /\ used' = 0 /\ UNCHANGED noise
Hum(n) == noise' = (noise + n) % 1000 /\ UNCHANGED used
Jam == used < 0 /\ UNCHANGED <<used, noise>>
Next == Put \/ Take \/ Clear \/ Jam \/ \E n \in 1..20 : Hum(n)

Fits == used <= Size
Brimming == used = Size
Spilt == used = 2 /\ used' = 0
Above(n) == used > n
Small == used <= 2 /\ noise = 0
=============================================================================
