-------------------------- MODULE MCPrefixClosure --------------------------
(***************************************************************************)
(* Operations arrive one at a time, from any replica that has them, in any *)
(* order or never, and wait in the tree for any time. Nothing is truncated.*)
(***************************************************************************)
EXTENDS MCBase

Gossip == [Plain EXCEPT
    !.writes = AnyWrites,
    !.free   = ByAll({"Write", "Push", "Fold"}),
    !.never  = {"Checkpoint"}]

\* A write may also be prepared while earlier ones wait for the disk.
GroupCommit == [Gossip EXCEPT
    !.free  = @ \cup ByAll({"PersistOne"}),
    !.never = @ \cup {"Persist"}]

\* Only the hold delays a fold, which leaves room for a third replica.
EagerFolds == [GroupCommit EXCEPT !.free = @ \ ByAll({"Fold"})]

\* If b folds a's second add before the first, the context of its remove claims to have seen both.
WrongRemoval == [Gossip EXCEPT
    !.writes = <<Only("a", Add(1)), Only("a", Add(2)), Only("b", RemoveAll({1, 2}))>>]

TwoAdds == [WrongRemoval EXCEPT !.free = @ \ By("b", {"Write", "Push"})]

\* The remove can fold before the add that it removes.
OvertakenAdd == [Gossip EXCEPT
    !.writes = <<Only("a", Add(1)), Only("b", Remove(1))>>,
    !.free   = @ \ By("c", {"Write"})]

LateTable == [Gossip EXCEPT
    !.setups["b"].tables = {},
    !.writes = AddAddRemove,
    !.free   = @ \cup By("b", {"RegisterTable"})]

=============================================================================
