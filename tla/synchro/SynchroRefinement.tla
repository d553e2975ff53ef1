-------------------------- MODULE SynchroRefinement --------------------------
(***************************************************************************)
(* Synchro's design "learner" refines Learners.tla.                        *)
(*                                                                         *)
(* Learners remembers what Synchro forgets: compacted rows, the logs of    *)
(* past leaders, and messages that are gone.  So its variables are history *)
(* variables here.  Track computes them from each step of Synchro, and     *)
(* forbids no step.                                                        *)
(***************************************************************************)
EXTENDS Synchro

VARIABLES state, reign, said

Abstract == INSTANCE Learners

\* Learners has no data in a transaction, and names the founder in the first row.
WholeLog(s) ==
    [i \in 1 .. End(s) |->
        LET row == IF i <= s.base THEN history.committed[i].row ELSE RowAt(s, i) IN
        IF i = 1 THEN Abstract!Member(1, (CHOOSE x \in history.leaders : x[1] = 1)[2], "voter")
        ELSE IF row.kind = "txn" THEN [kind |-> "txn", term |-> row.term]
        ELSE row]

\* A node is empty until its initial checkpoint.
StateOf(n) ==
    IF n \notin DOMAIN node \/ node[n].data # "disk" THEN Abstract!Empty ELSE
    LET s == node[n] IN
    [standing |-> s.standing, term |-> s.term, vote |-> s.vote, role |-> s.role, log |-> WholeLog(s), commit |-> s.commit]

\* What a message says in Learners.
Words(m) ==
    CASE m.type = "register" -> {[type |-> "register", from |-> m.from, index |-> m.index]}
      [] m.type = "named"    -> {Abstract!Subscription(m.from, m.term)}
      [] m.type = "vote"     -> {Abstract!VoteOf(m.from, m.to, m.term)}
      [] OTHER               -> {}

\* This comes from the candidate's state, since a lone voter sends no canvass.
Canvass(n) ==
    [type |-> "canvass", from |-> n, term |-> node[n].term, index |-> End(node[n]), indexTerm |-> LastTerm(node[n])]

Canvasses == {Canvass(n) : n \in {p \in DOMAIN node : node[p].role = "candidate"}}

Changed == {n \in DOMAIN node' : n \notin DOMAIN node \/ node'[n] # node[n]}

Track ==
    LET sent    == net' \ net
        leaders == {n \in Changed : node'[n].role = "leader"}
        Held(t, p) ==
            Max({IF t \in DOMAIN reign THEN reign[t].held[p] ELSE 0} \cup
                {m.index : m \in {x \in sent : x.type = "ack" /\ x.from = p /\ x.term = t}})
        Reign(t, n, s) == [leader |-> n, log |-> s.log, commit |-> s.commit, held |-> [p \in Node |-> Held(t, p)]]
    IN  /\ state' = [n \in Node |-> IF n \in Changed THEN StateOf(n)' ELSE state[n]]
        /\ reign' = [t \in DOMAIN reign \cup {node'[n].term : n \in leaders} |->
                        IF \E n \in leaders : node'[n].term = t
                        THEN LET n == CHOOSE n \in leaders : node'[n].term = t IN Reign(t, n, state'[n])
                        ELSE Reign(t, reign[t].leader, reign[t])]
        /\ said' = said \cup Canvasses' \cup UNION {Words(m) : m \in sent}

TrackInit == Abstract!Init

\* This is Abstract!Spec, with a hint of who took the step.  TrackInit is its initial predicate.
RefinesLearners ==
    [][\E n \in Changed \cup {m.from : m \in net' \ net} : Abstract!StepOf(n)]_<<state, reign, said>>
=============================================================================
