------------------------------- MODULE Clock -------------------------------
EXTENDS Naturals
CONSTANT Limit
VARIABLE time
Tick == time < Limit /\ time' = time + 1
Spec == time = 0 /\ [][Tick]_time /\ WF_time(Tick)
============================================================================
