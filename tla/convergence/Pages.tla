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

\* The walks below are recursive functions, since TLAPS cannot read RECURSIVE operators.
IsSubtree(page, tree) ==
    LET within[above \in SUBSET tree] ==
            IF page = above THEN TRUE
            ELSE page \subseteq above /\ \E child \in Children(above) : within[child]
    IN within[tree]

\* The pages of `store` that a walk from `root` finds.
Reachable(root, store) ==
    LET from[page \in SUBSET root] ==
            IF page \notin store THEN {}
            ELSE {page} \cup UNION {from[child] : child \in Children(page)}
    IN from[root]

(***************************************************************************)
(* The pages at and below `root` that differ from `tree`, as far as they   *)
(* can be named: a page's children are known once it is in `store`.        *)
(***************************************************************************)
Differing(root, tree, store) ==
    LET from[page \in SUBSET root] ==
            IF page = {} \/ IsSubtree(page, tree) THEN {}
            ELSE IF page \notin store THEN {page}
            ELSE {page} \cup UNION {from[child] : child \in Children(page)}
    IN from[root]

=============================================================================
