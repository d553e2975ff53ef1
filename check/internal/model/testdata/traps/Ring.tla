-------------------------------- MODULE Ring --------------------------------
EXTENDS Naturals, TLC
VARIABLE x
Init == x = 0
Next == x' = (x + 1) % 4
Spec == Init /\ [][Next]_x /\ WF_x(Next)

\* Fairness demands a step that Next never takes.
Unfair == Init /\ [][Next]_x /\ WF_x(x' = 9)

\* Only the step back to 0, a state already seen, breaks this.
Rises == [][x' > x]_x

\* 2 is first met by a step that Slow excludes, and then by one that it allows.
Hurry == x' = (x + 2) % 4 \/ Next
Slow == x' = x + 1

Climb == x < 3 /\ Next
Broken == x' = 1 \div (1 - x)

BelowThree == x < 3
Positive == x > 0
Whole == x
Shallow == TLCGet("level") < 2
SawFour == TLCGet("distinct") = 4
Returns == []<>(x = 0)
=============================================================================
