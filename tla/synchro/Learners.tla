------------------------------ MODULE Learners ------------------------------
(***************************************************************************)
(* How a replica should join a log that has a leader and a quorum, and how *)
(* it leaves.  This module stands alone.                                   *)
(*                                                                         *)
(* A joiner stores a snapshot of committed rows (Bootstrap) and asks to be *)
(* a member (Register).  The leader lists it as a learner, which is in no  *)
(* quorum (Enrol).  It asks for the stream of rows (Subscribe), and only   *)
(* then does the leader make it a voter (Admit).  So no write ever waits   *)
(* for a node that cannot acknowledge yet.                                 *)
(*                                                                         *)
(* The log is Raft's, with two differences.  A commit is itself a row, the *)
(* CONFIRM.  And a change of membership takes effect when it commits.      *)
(*                                                                         *)
(* There are no links here.  What a leader has written, and what a node    *)
(* has asked for, stays readable for ever, which stands for messages that  *)
(* are late, repeated or lost.  Synchro.tla has the links, and             *)
(* SynchroRefinement.tla says how its design "learner" refines this one.   *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets

CONSTANT Node

VARIABLES
    state, \* each node's record; all but its role is on its disk
    reign, \* for each term with a leader: who, its log and commit index, and what each node has acknowledged
    said   \* every request and vote so far

vars == <<state, reign, said>>

\* A node's standing goes from "empty" through "joiner" and "member" to "removed".
Empty == [standing |-> "empty", term |-> 0, vote |-> "", role |-> "follower", log |-> <<>>, commit |-> 0]

Max(S)         == CHOOSE x \in S : \A y \in S : y <= x
Prefix(log, k) == SubSeq(log, 1, k)
IsPrefix(a, b) == Len(a) <= Len(b) /\ a = Prefix(b, Len(a))
Committed(s)   == Prefix(s.log, s.commit)
LastTerm(s)    == s.log[Len(s.log)].term

\* The membership is what the committed rows say: p is a "voter", a "learner", or "none".
RowsAbout(p, log) == {i \in DOMAIN log : log[i].kind = "member" /\ log[i].who = p}
RoleIn(log, p)    == IF RowsAbout(p, log) = {} THEN "none" ELSE log[Max(RowsAbout(p, log))].role
RoleOf(s, p)      == RoleIn(Committed(s), p)
Voters(s)         == {p \in Node : RoleOf(s, p) = "voter"}

\* Whoever counts, counts the voters that it knows of.
IsQuorum(s, nodes) == 2 * Cardinality(nodes \cap Voters(s)) > Cardinality(Voters(s))

Active(n) == state[n].standing \in {"joiner", "member"}
Terms     == 1 .. Max({state[n].term : n \in Node})

\* A joiner that finds itself listed is a member from then on.
Become(n, s) ==
    state' = [state EXCEPT ![n] =
                 IF s.standing = "joiner" /\ RoleOf(s, n) # "none" THEN [s EXCEPT !.standing = "member"] ELSE s]

-----------------------------------------------------------------------------
\* The leader's log.

\* Leader n becomes s, and the others can read its log.
Lead(n, s) ==
    LET held == IF s.term \in DOMAIN reign THEN reign[s.term].held ELSE [p \in Node |-> 0] IN
    /\ Become(n, s)
    /\ reign' = [t \in DOMAIN reign \cup {s.term} |->
                    IF t = s.term THEN [leader |-> n, log |-> s.log, commit |-> s.commit, held |-> held] ELSE reign[t]]

Appended(s, row) == [s EXCEPT !.log = Append(@, row)]
Member(t, p, role) == [kind |-> "member", term |-> t, who |-> p, role |-> role]
Confirming(t, k)   == [kind |-> "confirm", term |-> t, upto |-> k]

\* One empty node, once, becomes the only voter and the leader.
Found(n) ==
    /\ DOMAIN reign = {}
    /\ Lead(n, [standing |-> "member", term |-> 1, vote |-> n, role |-> "leader",
                log |-> <<Member(1, n, "voter"), Confirming(1, 1)>>, commit |-> 1])
    /\ UNCHANGED said

\* A leader writes only once it has committed a row of its own term.
Writable(s) == s.role = "leader" /\ s.log[s.commit].term = s.term

Write(n) ==
    LET s == state[n] IN
    Writable(s) /\ Lead(n, Appended(s, [kind |-> "txn", term |-> s.term])) /\ UNCHANGED said

\* The leader commits up to a row of its own term that a quorum holds.
Confirm(n, k) ==
    LET s == state[n] IN
    /\ s.role = "leader" /\ k > s.commit /\ s.log[k].term = s.term /\ s.log[k].kind # "confirm"
    /\ IsQuorum(s, {n} \cup {p \in Node : reign[s.term].held[p] >= k})
    /\ Lead(n, [Appended(s, Confirming(s.term, k)) EXCEPT !.commit = k])
    /\ UNCHANGED said

\* Follower n takes in the first k rows of its term's leader, which replace any that conflict.
TakeIn(n, k, commit) ==
    LET s    == state[n]
        rows == Prefix(reign[s.term].log, k)
    IN  /\ Active(n) /\ s.role = "follower"
        /\ Become(n, [s EXCEPT !.log = IF IsPrefix(rows, @) THEN @ ELSE rows, !.commit = Max({@, commit})])

\* It obeys the CONFIRMs among them, and may acknowledge them.
Follow(n, k) ==
    LET t   == state[n].term
        log == reign[t].log
    IN  /\ TakeIn(n, k, Max({0} \cup {log[i].upto : i \in {j \in 1 .. k : log[j].kind = "confirm"}}))
        /\ reign' \in {reign, [reign EXCEPT ![t].held[n] = Max({@, k})]}
        /\ UNCHANGED said

\* Or it gets them as a snapshot, which holds committed rows only.
Refetch(n, k) == k <= reign[state[n].term].commit /\ TakeIn(n, k, k) /\ UNCHANGED <<reign, said>>

-----------------------------------------------------------------------------
\* Joining and leaving.

Say(words) == said' = said \cup {words} /\ UNCHANGED <<state, reign>>

\* The membership changes by one node at a time, so that successive quorums overlap.
Change(n, p, role) ==
    LET s == state[n] IN
    /\ Writable(s) /\ \A i \in s.commit + 1 .. Len(s.log) : s.log[i].kind # "member"
    /\ Lead(n, Appended(s, Member(s.term, p, role))) /\ UNCHANGED said

\* An empty node stores a snapshot from the leader of term t.  It may have heard of a later term.
Bootstrap(n, t, k, term) ==
    /\ state[n] = Empty /\ k <= reign[t].commit /\ term >= t
    /\ Become(n, [Empty EXCEPT !.standing = "joiner", !.term = term, !.log = Prefix(reign[t].log, k), !.commit = k])
    /\ UNCHANGED <<reign, said>>

\* A joiner may ask again and again, so neither a crash nor a lost row strands it.
Register(n) == state[n].standing = "joiner" /\ Say([type |-> "register", from |-> n, index |-> state[n].commit])

\* The leader lists p, unless the request is older than some row about p, such as its removal.
Enrol(n, p) ==
    /\ RoleOf(state[n], p) = "none"
    /\ \E m \in said : m.type = "register" /\ m.from = p /\ \A i \in RowsAbout(p, state[n].log) : i <= m.index
    /\ Change(n, p, "learner")

Subscription(p, t) == [type |-> "subscribe", from |-> p, term |-> t]
Subscribe(n)       == Active(n) /\ Say(Subscription(n, state[n].term))

\* A real leader also waits until p has nearly caught up.
Admit(n, p) == RoleOf(state[n], p) = "learner" /\ Subscription(p, state[n].term) \in said /\ Change(n, p, "voter")

\* A new leader may have committed its own removal.  It must not then take away the last voter.
Reduce(n, p, role) == p # n /\ n \in Voters(state[n]) /\ Change(n, p, role)

Demote(n, p) == RoleOf(state[n], p) = "voter" /\ Reduce(n, p, "learner")
Expel(n, p)  == RoleOf(state[n], p) # "none" /\ Reduce(n, p, "none")

\* A member's new address travels in a row that repeats its role.
Readdress(n, p) == RoleOf(state[n], p) # "none" /\ Change(n, p, RoleOf(state[n], p))

\* A member stops for good once a committed membership, no older than its own, lacks it.
Leave(n, t, k) ==
    LET s == state[n] IN
    /\ s.standing = "member" /\ s.commit <= k /\ k <= reign[t].commit
    /\ RoleIn(Prefix(reign[t].log, k), n) = "none"
    /\ Become(n, [s EXCEPT !.standing = "removed", !.role = "follower"]) /\ UNCHANGED <<reign, said>>

-----------------------------------------------------------------------------
\* Elections.  A node takes part whatever it believes its role to be, since it
\* may not have heard of its promotion or its demotion.

Campaign(n) ==
    LET s == state[n] IN
    /\ Active(n) /\ s.role # "leader"
    /\ Become(n, [s EXCEPT !.term = @ + 1, !.vote = n, !.role = "candidate"])
    /\ said' = said \cup {[type |-> "canvass", from |-> n, term |-> s.term + 1, index |-> Len(s.log), indexTerm |-> LastTerm(s)]}
    /\ UNCHANGED reign

VoteOf(p, n, t) == [type |-> "vote", from |-> p, to |-> n, term |-> t]

\* A node votes once in a term, for a log at least as new as its own.
Vote(n, m) ==
    LET s == state[n] IN
    /\ Active(n) /\ m.type = "canvass" /\ m.term = s.term /\ s.vote = ""
    /\ m.indexTerm > LastTerm(s) \/ (m.indexTerm = LastTerm(s) /\ m.index >= Len(s.log))
    /\ Become(n, [s EXCEPT !.vote = m.from])
    /\ said' = said \cup {VoteOf(n, m.from, s.term)} /\ UNCHANGED reign

Promote(n) ==
    LET s == state[n] IN
    /\ s.role = "candidate" /\ IsQuorum(s, {n} \cup {p \in Node : VoteOf(p, n, s.term) \in said})
    /\ Lead(n, [Appended(s, [kind |-> "promote", term |-> s.term]) EXCEPT !.role = "leader"])
    /\ UNCHANGED said

\* A node hears of a later term, or crashes and stays in its own.
StepDown(n, t) ==
    LET s == state[n] IN
    /\ Active(n) /\ t >= s.term
    /\ Become(n, [s EXCEPT !.term = t, !.vote = IF t = s.term THEN @ ELSE "", !.role = "follower"])
    /\ UNCHANGED <<reign, said>>

-----------------------------------------------------------------------------

Init == state = [n \in Node |-> Empty] /\ reign = <<>> /\ said = {}

StepOf(n) ==
    \/ Found(n) \/ Write(n) \/ Register(n) \/ Subscribe(n) \/ Campaign(n) \/ Promote(n)
    \/ \E k \in DOMAIN state[n].log : Confirm(n, k)
    \/ \E t \in DOMAIN reign \cap {state[n].term} : \E k \in DOMAIN reign[t].log : Follow(n, k) \/ Refetch(n, k)
    \/ \E p \in Node : Enrol(n, p) \/ Admit(n, p) \/ Demote(n, p) \/ Expel(n, p) \/ Readdress(n, p)
    \/ \E t \in Terms : StepDown(n, t)
    \/ \E m \in said : Vote(n, m)
    \/ \E t \in DOMAIN reign : \E k \in DOMAIN reign[t].log : Leave(n, t, k) \/ \E term \in Terms : Bootstrap(n, t, k, term)

Next == \E n \in Node : StepOf(n)

Spec == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
\* Safety.

\* The longest run of rows that any leader has committed.
Decided ==
    IF DOMAIN reign = {} THEN <<>>
    ELSE Committed(reign[CHOOSE t \in DOMAIN reign : \A u \in DOMAIN reign : reign[u].commit <= reign[t].commit])

OneLeaderPerTerm == [][\A t \in DOMAIN reign : reign'[t].leader = reign[t].leader]_vars

NoCommitLost == \A t, u \in DOMAIN reign : t <= u => IsPrefix(Committed(reign[t]), reign[u].log)

CommitsAgree == \A n \in Node : IsPrefix(Committed(state[n]), Decided)

\* No quorum needs a node that is still fetching its data.
VotersHaveData == \A n \in Node : RoleIn(Decided, n) = "voter" => Active(n)

SomeVoterRemains == DOMAIN reign # {} => \E n \in Node : RoleIn(Decided, n) = "voter"

OnlyTheRemovedLeave == \A n \in Node : state[n].standing = "removed" => RoleIn(Decided, n) = "none"

RemovalHolds ==
    [][\A n \in Node :
          state[n].standing \in {"member", "removed"} /\ RoleIn(Decided, n) = "none" => RoleIn(Decided', n) = "none"]_vars
=============================================================================
