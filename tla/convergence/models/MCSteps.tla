------------------------------ MODULE MCSteps ------------------------------
(***************************************************************************)
(* What every model checks about itself: that its states have the right    *)
(* types, and that its steps are steps of Convergence!Next.                *)
(*                                                                         *)
(* Next draws its parameters from infinite sets. But a step shows what     *)
(* they were, so StepsOfNext gives Next's own disjuncts the few values     *)
(* that the two states hold. By TypeOK, those are in the infinite sets.    *)
(***************************************************************************)
EXTENDS RefinementSteps, TLC

\* The set Frontier, in a form in which TLC can test membership. Each configuration puts it in that place.
AnyFrontier == {f \in Any : DOMAIN f \subseteq Nat /\ f \in [DOMAIN f -> Nat]}

SetupOf(me) ==
    [members |-> Members(me), tables |-> me.tables, standalone |-> me.standalone, retains |-> me.retains]

Or(set, otherwise) == IF set = {} THEN otherwise ELSE set

\* A step that changes no replica's memory and no message could be anybody's.
Actors ==
    Or({r \in Replica : replica'[r] # replica[r]},
       Or({m.from : m \in net' \ net} \cup {m.to : m \in net \ net'}, Replica))

\* The peers whose record came, went or changed.
Noted(me, next) ==
    {p \in Members(me) \cup Members(next) : p \notin Members(me) \cap Members(next) \/ me.peer[p] # next.peer[p]}

\* What a merge added to the tree. The last part also offered whatever the door dropped.
Merged(me, next) ==
    LET added == next.tree \ me.tree IN
    {added} \cup {added \cup {op \in Pulled(me, p) : ~Known(me, DotOf(op))} :
                     p \in {q \in Members(me) : me.peer[q].round.got # {}}}

ShownStepOf(r) ==
    LET me     == replica[r]
        next   == replica'[r]
        growth == Len(next.queue) - Len(me.queue)
        Sent(types) == {m \in net' : m.from = r /\ m.type \in types}
        kept   == net \subseteq net'
        others == IF kept THEN Or(Noted(me, next), Members(me)) ELSE {}
        groups == IF next = me \/ Cardinality(next.tree) < Cardinality(me.tree) THEN SUBSET Members(me) ELSE {}
        operations    == IF growth > 0 /\ next.seq # me.seq THEN next.queue[Len(next.queue)].ops
                         ELSE IF next.frontier = me.frontier /\ next.pending = me.pending THEN {} ELSE me.tree
        operationSets == IF NoBoot THEN {{}} \cup {m.ops : m \in Sent({"push"})} \cup Merged(me, next)
                         ELSE {disk'[r].log}
        pageSets == {m.pages : m \in Sent({"request", "pages"})}
        dotSets  == {m.gone : m \in Sent({"miss"})}
        counts   == IF growth < 0 THEN {0 - growth} ELSE {}
        points   == {KeyOf(op) : op \in me.tree \ next.tree} \cup (IF me.damage = None THEN {} ELSE {LowestKey})
        messages == IF kept THEN {m \in net : m.to = r} ELSE net \ net'
        setups   == IF NoBoot THEN {} ELSE {SetupOf(next)}
    IN StepOf(r, others, groups, operations, operationSets, pageSets, dotSets,
              counts, next.tables \ me.tables, points, messages, setups, {disk'[r].saved})

StepsOfNext == [][\E r \in Actors : ShownStepOf(r)]_vars

=============================================================================
