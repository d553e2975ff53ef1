------------------------------- MODULE Pages -------------------------------
(***************************************************************************)
(* A Merkle Search Tree is determined by its content, so a tree is just a  *)
(* set of operations. A page's hash commits to its whole subtree, so a     *)
(* page is the set of that subtree's operations. It stores those of the    *)
(* highest level, and points to one child for each run between them.       *)
(***************************************************************************)
EXTENDS Frontiers

Stored(page) ==
    LET top == Largest({op.level : op \in page}) IN {op \in page : op.level = top}

Children(page) ==
    LET stored == Stored(page)
        below  == page \ stored
        run    == [op \in below |-> {s \in stored : AtOrBelow(KeyOf(s), KeyOf(op))}]
    IN {{op \in below : run[op] = left} : left \in {run[op] : op \in below}}

RECURSIVE IsSubtree(_, _)
IsSubtree(page, tree) ==
    IF page = tree THEN TRUE
    ELSE page \subseteq tree /\ \E child \in Children(tree) : IsSubtree(page, child)

\* The pages of `store` that a walk from `page` finds.
RECURSIVE Reachable(_, _)
Reachable(page, store) ==
    IF page \notin store THEN {}
    ELSE {page} \cup UNION {Reachable(child, store) : child \in Children(page)}

(***************************************************************************)
(* The pages at and below `page` that differ from `tree`, as far as they   *)
(* can be named: a page's children are known once it is in `store`.        *)
(***************************************************************************)
RECURSIVE Differing(_, _, _)
Differing(page, tree, store) ==
    IF page = {} \/ IsSubtree(page, tree) THEN {}
    ELSE IF page \notin store THEN {page}
    ELSE {page} \cup UNION {Differing(child, tree, store) : child \in Children(page)}

=============================================================================
