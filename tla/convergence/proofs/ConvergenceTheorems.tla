------------------------ MODULE ConvergenceTheorems ------------------------
(***************************************************************************)
(* Convergence refines Abstract, and so has its five properties.           *)
(***************************************************************************)
EXTENDS InductionProof

\* Abstract under the mapping, as A and P are, with its theorems.
T == INSTANCE AbstractTheorems WITH replica <- AbstractReplicas, saw <- ghost.saw, healthy <- Healthy

\* With every definition expanded, each side is the same text as the other.
LEMMA SameInstance ==
    /\ P!Init => T!Init
    /\ [P!Next]_(P!vars) => [T!Next]_(T!vars)
    /\ P!Invariant => T!Invariant
    /\ T!Invariant => P!Invariant
    /\ T!Invariant' => P!Invariant'
    /\ T!Grows(ghost.saw, ghost'.saw) /\ T!Rises => P!Grows(ghost.saw, ghost'.saw) /\ P!Rises
<1> USE DEF P!DotOf, T!DotOf, P!KeyOf, T!KeyOf, P!LowestKey, T!LowestKey, P!AtOrBelow, T!AtOrBelow,
      P!EmptyFrontier, T!EmptyFrontier, P!Bound, T!Bound, P!Covers, T!Covers, P!CoversAll, T!CoversAll,
      P!Larger, T!Larger, P!Raise, T!Raise, P!Highest, T!Highest, P!InCell, T!InCell, P!Touches, T!Touches,
      P!EntriesOf, T!EntriesOf, P!Observed, T!Observed, P!FoldInto, T!FoldInto, P!JoinCells, T!JoinCells,
      P!AddWinsValue, T!AddWinsValue, P!Within, T!Within, P!Closed, T!Closed, P!IsCut, T!IsCut,
      P!ValueAt, T!ValueAt, P!Awaits, T!Awaits, P!AwaitsAll, T!AwaitsAll, P!On, T!On, P!vars, T!vars,
      P!Written, T!Written, P!Started, T!Started, P!Become, T!Become, P!Applied, T!Applied, P!Init, T!Init,
      P!Write, T!Write, P!MayDrop, T!MayDrop, P!Receive, T!Receive, P!Ready, T!Ready, P!Fold, T!Fold,
      P!Passed, T!Passed, P!Checkpoint, T!Checkpoint, P!Confirmed, T!Confirmed, P!Truncate, T!Truncate,
      P!Compact, T!Compact, P!Retain, T!Retain, P!ChangeMembers, T!ChangeMembers, P!NeedsSnapshot, T!NeedsSnapshot,
      P!Swap, T!Swap, P!Install, T!Install, P!MergeInstall, T!MergeInstall, P!Resume, T!Resume,
      P!Restart, T!Restart, P!Crash, T!Crash, P!LoseDisk, T!LoseDisk, P!Next, T!Next, P!Numbered, T!Numbered,
      P!Transitive, T!Transitive, P!Latest, T!Latest, P!WellFounded, T!WellFounded, P!Names, T!Names,
      P!NamesOnlyPast, T!NamesOnlyPast, P!AwaitsPast, T!AwaitsPast, P!Replaced, T!Replaced,
      P!ContextSuffices, T!ContextSuffices, P!ContextsSuffice, T!ContextsSuffice, P!IsHistory, T!IsHistory,
      P!Grows, T!Grows, P!Fields, T!Fields, P!AtCut, T!AtCut, P!Refoldable, T!Refoldable,
      P!OwnsOrigin, T!OwnsOrigin, P!Sound, T!Sound, P!OriginsDiffer, T!OriginsDiffer, P!Consistent, T!Consistent,
      P!TruncatedIsStable, T!TruncatedIsStable, P!ReceivedIsKept, T!ReceivedIsKept, P!Invariant, T!Invariant,
      P!Rises, T!Rises
<1>1. ASSUME P!Init PROVE T!Init  BY <1>1
<1>2. ASSUME [P!Next]_(P!vars) PROVE [T!Next]_(T!vars)  BY <1>2
<1>3. ASSUME P!Invariant PROVE T!Invariant  BY <1>3
<1>4. ASSUME T!Invariant PROVE P!Invariant  BY <1>4
<1>5. ASSUME T!Invariant' PROVE P!Invariant'  BY <1>5
<1>6. ASSUME T!Grows(ghost.saw, ghost'.saw) /\ T!Rises PROVE P!Grows(ghost.saw, ghost'.saw) /\ P!Rises  BY <1>6
<1> HIDE DEF P!Init, T!Init, P!Next, T!Next, P!vars, T!vars, P!Invariant, T!Invariant, P!Grows, T!Grows, P!Rises, T!Rises
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6

LEMMA Begins == ASSUME Off = {} PROVE AssumedInit => T!Init /\ WholeInv /\ NothingOwed
  BY Initially, SameInstance, T!InitIsInvariant

LEMMA Continues ==
    WholeInv /\ [AssumedNext]_<<vars, disks>> =>
        [T!Next]_(T!vars) /\ WholeInv' /\ (CompleteRoundsDeliver /\ NothingOwed => NothingOwed')
<1> SUFFICES ASSUME WholeInv, [AssumedNext]_<<vars, disks>>
             PROVE  [T!Next]_(T!vars) /\ WholeInv' /\ (CompleteRoundsDeliver /\ NothingOwed => NothingOwed')
  OBVIOUS
<1>1. [T!Next]_(T!vars)  BY Inductively, SameInstance
<1>2. T!On("hold") /\ T!On("all-witnesses") /\ T!On("door") /\ T!Invariant  BY SameInstance DEF WholeInv, Inv, T!On
<1>3. Lawful  BY <1>1, <1>2, T!InvariantIsInductive, SameInstance DEF Lawful
<1> QED BY <1>1, <1>3, Inductively

----------------------------------------------------------------------------
THEOREM Refines == ASSUME Off = {} PROVE AssumedSpec => T!Spec /\ []WholeInv
<1>1. AssumedInit => T!Init /\ WholeInv  BY Begins
<1> QED BY <1>1, Continues, PTL DEF AssumedSpec, T!Spec

THEOREM FiveTheorems ==
    ASSUME Off = {}
    PROVE  AssumedSpec => [](T!PrefixClosure /\ T!CompactTestIsExact /\ T!InstallsLoseNothing
                                 /\ T!LackedIsRetained /\ T!DoorLosesNothing)
<1>1. WholeInv => T!PrefixClosure /\ T!CompactTestIsExact /\ T!InstallsLoseNothing /\ T!LackedIsRetained /\ T!DoorLosesNothing
  BY SameInstance, T!InvariantSuffices DEF WholeInv, Inv
<1>2. AssumedSpec => T!Spec /\ []WholeInv  BY Refines
<1> QED BY <1>1, <1>2, PTL

THEOREM Safety == ASSUME Off = {} PROVE AssumedSpec => []Safe
<1>1. WholeInv => Safe  BY InvIsSafe DEF WholeInv
<1>2. AssumedSpec => T!Spec /\ []WholeInv  BY Refines
<1> QED BY <1>1, <1>2, PTL

(***************************************************************************)
(* If complete rounds deliver, which is only model-checked, then a healthy *)
(* cluster never asks for a snapshot. So Healthy is all of ghost.healthy.  *)
(***************************************************************************)
THEOREM NeverAsksForSnapshot ==
    ASSUME Off = {}
    PROVE  AssumedSpec /\ []CompleteRoundsDeliver => [](HealthyNeedsNoSnapshot /\ LackedIsRetained /\ (ghost.healthy => Healthy))
<1>1. AssumedInit => WholeInv /\ NothingOwed  BY Begins
<1>2. WholeInv /\ NothingOwed => HealthyNeedsNoSnapshot /\ LackedIsRetained /\ (ghost.healthy => Healthy)
  BY UnowedSuffices DEF WholeInv
<1> QED BY <1>1, <1>2, Continues, PTL DEF AssumedSpec

=============================================================================
