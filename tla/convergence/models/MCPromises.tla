----------------------------- MODULE MCPromises -----------------------------
(***************************************************************************)
(* Promises that the other properties leave out. Without each of them,     *)
(* some harmful mutant of the actions passes every model.                  *)
(*                                                                         *)
(* The first two say that a step is possible. A replica that refused every *)
(* write, or kept all its history, would break no rule of safety.          *)
(***************************************************************************)
EXTENDS MCFree

\* This edit replaces whatever the cell holds, so it asks the most of its context.
ServingTakesWrites ==
    \A r \in Replica :
        LET me   == replica[r]
            edit == [touches |-> {1, 2}, puts |-> {}]
        IN Serves(me) => \E op \in {Usual(me, MainCell, edit, me.clock + 1, 0)} : ENABLED Write(r, op)

\* Neither an orphan nor anything newer holds the oldest operation back, so writing cannot starve truncation.
OldestCanGo ==
    \A r \in Replica :
        LET me == replica[r] IN
        Open(me) /\ me.damage = None =>
            \A op \in me.tree :
                LET Drops(Truncation(_)) ==
                        ENABLED (\E point \in KeysIn(me.tree) : Truncation(point) /\ Truncated(r) = {op})
                IN /\ Covers(me.durable, DotOf(op)) /\ Applied(me, DotOf(op))
                   /\ \A other \in me.tree : AtOrBelow(KeyOf(op), KeyOf(other)) \/ Orphan(me, other)
                   => /\ me.retains => Drops(LAMBDA point : Retain(r, point))
                      /\ HasWitnesses(me) /\ ConfirmedBy(me, Members(me), op) =>
                            Drops(LAMBDA point : Compact(r, point, {}))

\* A write has seen all that its replica acknowledged, so a remove undoes the same client's add.
WritesFollowAcknowledged ==
    [][\A op \in Written' \ Written : \A r \in Replica :
          replica'[r] # replica[r] => ghost.acked[r] \subseteq ghost'.saw[op]]_vars

\* While pages are cut off from its tree, a replica knows that it is damaged, even after a crash.
DamageIsRemembered == \A r \in Replica : ghost.stranded[r] # {} => replica[r].damage # None

HealthyFetchesNothing == ghost.healthy => \A m \in net : m.type # "fetch"

=============================================================================
