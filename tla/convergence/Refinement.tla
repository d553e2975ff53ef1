----------------------------- MODULE Refinement -----------------------------
(***************************************************************************)
(* The mapping from Convergence to Abstract. It forgets pages, rounds,     *)
(* queues, spools and messages.                                            *)
(***************************************************************************)
EXTENDS Assumptions

Abstracted(me, folded, undone) == [
    members   |-> Members(me),
    origin    |-> me.origin,
    seq       |-> me.seq,
    tree      |-> me.tree,
    frontier  |-> me.frontier,
    cells     |-> me.cells,
    durable   |-> me.durable,
    watermark |-> me.watermark,
    open      |-> Open(me),
    folded    |-> folded,
    had       |-> folded \cup undone,
    received  |-> folded \cup me.tree]

AbstractReplicas == [r \in Replica |-> Abstracted(replica[r], ghost.folded[r], ghost.undone[r])]

\* HealthyNeedsNoSnapshot says that no install is needless, so this is ghost.healthy.
Healthy == ghost.healthy /\ ~ghost.needless

A == INSTANCE Abstract WITH replica <- AbstractReplicas, saw <- ghost.saw, healthy <- Healthy

=============================================================================
