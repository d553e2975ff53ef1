-------------------------- MODULE AbstractTheorems --------------------------
(***************************************************************************)
(* The five theorems of Abstract. Nothing is assumed about the constants,  *)
(* except that the guards which a theorem names are on.                    *)
(***************************************************************************)
EXTENDS RetentionProof

LEMMA AlwaysConsistent == ASSUME On("hold") PROVE Spec => []Consistent
<1>1. Consistent /\ [Next]_vars => Consistent'  BY ConsistentIsInductive
<1> QED BY InitIsConsistent, <1>1, PTL DEF Spec

THEOREM Theorem1 == ASSUME On("hold") PROVE Spec => []PrefixClosure
<1>1. Spec => []Consistent  BY AlwaysConsistent
<1> QED BY <1>1, ConsistentSuffices, PTL

THEOREM Theorem2 == ASSUME On("hold") PROVE Spec => []CompactTestIsExact
<1>1. Spec => []Consistent  BY AlwaysConsistent
<1> QED BY <1>1, ConsistentSuffices, PTL

THEOREM Theorem3 == ASSUME On("hold") PROVE Spec => []InstallsLoseNothing
<1>1. Spec => []Consistent  BY AlwaysConsistent
<1> QED BY <1>1, ConsistentSuffices, PTL

LEMMA InitIsInvariant == Init => Invariant
  BY InitIsConsistent, InitIsRetained DEF Invariant

LEMMA InvariantIsInductive ==
    ASSUME On("hold"), On("all-witnesses"), On("door"), Invariant, [Next]_vars
    PROVE  Invariant' /\ Grows(saw, saw') /\ Rises
  BY ConsistentIsInductive, KeptIsInductive, StableIsInductive, HistoryGrows DEF Invariant

LEMMA InvariantSuffices ==
    Invariant => PrefixClosure /\ CompactTestIsExact /\ InstallsLoseNothing /\ LackedIsRetained /\ DoorLosesNothing
  BY ConsistentSuffices, StableSuffices, KeptSuffices DEF Invariant

LEMMA AlwaysInvariant == ASSUME On("hold"), On("all-witnesses"), On("door") PROVE Spec => []Invariant
<1>1. Invariant /\ [Next]_vars => Invariant'  BY InvariantIsInductive
<1> QED BY InitIsInvariant, <1>1, PTL DEF Spec

THEOREM Theorem4 == ASSUME On("hold"), On("all-witnesses"), On("door") PROVE Spec => []LackedIsRetained
<1>1. Spec => []Invariant  BY AlwaysInvariant
<1> QED BY <1>1, InvariantSuffices, PTL

THEOREM Theorem5 == ASSUME On("hold"), On("all-witnesses"), On("door") PROVE Spec => []DoorLosesNothing
<1>1. Spec => []Invariant  BY AlwaysInvariant
<1> QED BY <1>1, InvariantSuffices, PTL

\* Why Abstract needs no variable for checkpoints, backups and snapshots: a copy stays the value at its cut.
THEOREM CopiesStayValid ==
    ASSUME On("hold"), Consistent, NEW f, NEW cells
    PROVE  LET Valid == IsCut(f, saw) /\ cells = ValueAt(f, saw) IN
           /\ \A r \in Replica : f = replica[r].frontier /\ cells = replica[r].cells => Valid
           /\ Valid /\ [Next]_vars => Valid'
<1>1. [Next]_vars => IsHistory(saw') /\ Grows(saw, saw')  BY ConsistentIsInductive, HistoryGrows DEF Consistent
<1> QED BY <1>1, CutStays DEF Consistent, Sound, AtCut

=============================================================================
