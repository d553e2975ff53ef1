-------------------------- MODULE RefinementSteps --------------------------
(***************************************************************************)
(* The refinement, in a form that a model checker can evaluate.            *)
(*                                                                         *)
(* A!Next draws its parameters from no set. But the two states of a step   *)
(* show what they were, so each of its actions is given just those. This   *)
(* asks more than A!Spec does: a start is never a stutter or any other     *)
(* step, and an operation that was offered counts as received.             *)
(***************************************************************************)
EXTENDS Refinement, FiniteSets

Mapped(r) == Abstracted(replica[r], ghost.folded[r], ghost.undone[r])

\* A!Init tries every list of members for every replica, which only a small cluster can afford.
MapsToInit ==
    /\ ghost.saw = <<>> /\ Healthy
    /\ \A r \in Replica :
          Mapped(r) = [A!Started(Members(replica[r]), EmptyFrontier, {}, LowestKey) EXCEPT !.open = TRUE]
    /\ Cardinality(Replica) <= 2 => A!Init

\* The mapping reads no more than the first two conditions, which are cheaper than the third.
Moved(r) == (replica'[r] # replica[r] \/ ghost' # ghost) /\ Mapped(r)' # Mapped(r)

MapsToStart(r) ==
    LET next == replica'[r] IN
    \/ A!Crash(r, Members(next), next.frontier, next.tree, next.watermark)
    \/ A!LoseDisk(r, Members(next), next.frontier, next.tree, next.watermark)

\* The pushes that r has consumed, and the whole tree of a peer whose merge it has completed.
Offers(r) ==
    {m.ops : m \in {taken \in net \ net' : taken.type = "push" /\ taken.to = r}}
        \cup {Round(r, p).root : p \in {q \in Members(replica[r]) : Stage(r, q) = "pulling" /\ Stage(r, q)' = "settling"}}

Admitted(r) == replica'[r].tree \ replica[r].tree

MapsToMove(r) ==
    LET me      == replica[r]
        next    == replica'[r]
        dropped == me.tree \ next.tree
    IN
    CASE next.seq # me.seq             -> \E op \in Written' \ Written : A!Write(r, op)
      [] Open(me) /\ ~Open(next)       -> \E m \in net : /\ m.type = "snapshot" /\ m.to = r
                                                         /\ A!Install(r, m.frontier) \/ A!MergeInstall(r, m.frontier)
      [] ~Open(me) /\ Open(next)       -> A!Resume(r)
      [] Members(next) # Members(me)   -> A!ChangeMembers(r, Members(next))
      [] next.durable # me.durable     -> A!Checkpoint(r, next.durable)
      [] OTHER -> \/ \E op \in ghost'.folded[r] \ ghost.folded[r] : A!Fold(r, op)
                  \/ dropped = {} /\ A!Receive(r, Admitted(r), Admitted(r))
                  \/ A!Compact(r, dropped, next.watermark, Members(me))
                  \/ A!Retain(r, dropped, next.watermark)

\* Each action of A says that the other replicas stay as they are.
MapsToStep ==
    IF NoBoot
    THEN /\ \A r \in Replica : replica'[r] # replica[r] \/ net' # net =>
               \A ops \in Offers(r) : A!Receive(r, ops, Admitted(r))
         /\ IF \E r \in Replica : Moved(r) THEN \E r \in Replica : Moved(r) /\ MapsToMove(r)
            ELSE ghost'.saw = ghost.saw /\ Healthy' = Healthy
    ELSE \E r \in Replica : (Moved(r) \/ \A q \in Replica : ~Moved(q)) /\ MapsToStart(r)

(***************************************************************************)
(* The proofs are about the protocol with every guard on. With one off,    *)
(* these hold, so that a check goes on to the harm that the guard averts.  *)
(***************************************************************************)
Guarded == Off = {}

RefinesAbstract == MapsToInit /\ [][Guarded => MapsToStep]_vars

OriginsAreNew == [][Guarded => MintsNewOrigins]_vars

=============================================================================
