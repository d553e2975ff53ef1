------------------------------ MODULE Counters ------------------------------
(* Each process counts from 0 to Max, so there are (Max + 1) ^ |Proc| states. *)
EXTENDS Naturals, FiniteSets, TLC
CONSTANTS Proc, Max
VARIABLES count, moves
vars == <<count, moves>>

RECURSIVE Sum(_)
Sum(S) == IF S = {} THEN 0 ELSE LET p == CHOOSE q \in S : TRUE IN count[p] + Sum(S \ {p})

Init == count = [p \in Proc |-> 0] /\ moves = 0
Raise(p) == count[p] < Max /\ count' = [count EXCEPT ![p] = @ + 1]
Step(p) == Raise(p) /\ UNCHANGED moves
Next == \E p \in Proc : Step(p)
Spec == Init /\ [][Next]_vars
FairSpec == Spec /\ \A p \in Proc : WF_vars(Step(p))

Counted == \E p \in Proc : (Raise(p) \/ UNCHANGED count) /\ moves' = moves + 1
Together == UNCHANGED moves /\ \A p \in Proc : \E n \in 0..Max : n > count[p] /\ count' = [q \in Proc |-> n]
Broken == UNCHANGED moves /\ \E p \in Proc : Raise(p) /\ 1 \div (2 - count[p]) >= 0

Alike == Permutations(Proc)
Counts == count
FewMoves == Sum(Proc) <= 2
OnlyFromZero == \A p \in Proc : count'[p] # count[p] => count[p] = 0
BelowThree == Sum(Proc) < 3
BelowFour == Sum(Proc) < 4
AlwaysBelowFour == []BelowFour
StartsAtOne == Sum(Proc) = 1
NeverTwo == \A p \in Proc : [][count'[p] # 2]_count
CanMove == Sum(Proc) < Max * Cardinality(Proc) <=> ENABLED Next
AllFinish == \A p \in Proc : <>(count[p] = Max)

Total(limit) == INSTANCE Clock WITH time <- Sum(Proc), Limit <- limit
Refines == Total(Max * Cardinality(Proc))!Spec
RefinesTooShort == Total(4)!Spec
=============================================================================
