------------------------------- MODULE Safety -------------------------------
EXTENDS Steps
THEOREM Safe == ASSUME On("limit") PROVE Init /\ [][Next]_n => []Small
<1>1. Small /\ [Next]_n => Small'  BY Stays DEF Small
<1> QED BY Starts, <1>1, PTL
=============================================================================
