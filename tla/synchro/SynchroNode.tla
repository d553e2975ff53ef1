----------------------------- MODULE SynchroNode -----------------------------
(***************************************************************************)
(* The variables of Synchro, one node's record, and what the actions       *)
(* share: quorums, messages, and the two shapes of a step.                 *)
(***************************************************************************)
EXTENDS SynchroPolicy, FiniteSets, TLC

CONSTANTS
    Node,  \* the names that Start may use
    Legacy \* nodes of an older version, which take every member for a voter

VARIABLES
    node,   \* the record of each node that has ever started
    net,    \* messages in flight
    history \* ghost: what the properties need to know of the past

vars == <<node, net, history>>

Blank ==
    [up       |-> FALSE,
     startup  |-> "pending",  \* "returned", or the error that it failed with
     data     |-> "none",     \* "memory" once fetched, "disk" from the initial checkpoint on
     \* What survives a crash when data = "disk".  SynchroLog explains the log.
     term |-> 0, vote |-> "", base |-> 0, baseTerm |-> 0, log |-> <<>>, commit |-> 0,
     voters |-> {}, learners |-> {},
     standing |-> "joiner",   \* "member" once its configuration has listed it; "removed" once it has left
     \* Elections.
     role     |-> "follower", \* "candidate", "leader"
     votes    |-> {},         \* who has voted for this candidate
     \* The applier.
     link     |-> "idle",     \* "connecting", "ready", "final", or the request under way
     upstream |-> "",         \* the node that it takes for the leader
     listed   |-> FALSE,      \* the leader says that it knows this node
     stale    |-> FALSE,      \* the leader no longer has the rows that this node needs
     behind   |-> -1,         \* rows missing at the last batch, while anonymous
     caughtUp |-> FALSE,      \* its anonymous phase is over
     \* The leader's session with each replica.
     peers    |-> <<>>]

\* A registration goes through the phases "admitting", "enrolled", "draining"
\* (if the variant drains) and "captured".  A subscription is "anonymous" or
\* "named".  The replica is known to hold the log up to `at`, Raft's match index.
\* `stop` is the end of its tail, and `quorum` a frozen quorum; 0 stands for none.
Session(phase, at) == [phase |-> phase, at |-> at, stop |-> 0, quorum |-> 0]

Registering == {"enrolled", "draining", "captured"}
Subscribed  == {"anonymous", "named"}

Streaming(phase) == phase \in Subscribed \/ (phase \in Registering /\ ~On("subscribe-acks"))
Listening(link)  == link \in Subscribed \/ (link \in {"final", "register"} /\ ~On("subscribe-acks"))

InPhase(s, p, phases)  == p \in DOMAIN s.peers /\ s.peers[p].phase \in phases
Opened(s, p, phase, at) == [s EXCEPT !.peers = (p :> Session(phase, at)) @@ @]
Closed(s, p)           == [s EXCEPT !.peers = [q \in DOMAIN @ \ {p} |-> @[q]]]

Unlinked(s) == [s EXCEPT !.link = "idle", !.upstream = "", !.listed = FALSE, !.behind = -1]

Stopped(s) ==
    IF s.data # "disk" THEN Blank ELSE
    [Blank EXCEPT !.data = "disk", !.term = s.term, !.vote = s.vote, !.base = s.base,
                  !.baseTerm = s.baseTerm, !.log = s.log, !.commit = s.commit,
                  !.voters = s.voters, !.learners = s.learners, !.standing = s.standing]

Failed(s, code) == [Stopped(s) EXCEPT !.startup = code]

Voters(n)   == IF n \in Legacy THEN Registered(node[n]) ELSE node[n].voters
Majority(n) == Cardinality(Voters(n)) \div 2 + 1

\* How many acknowledgements commit a row.  It is a majority, unless the design
\* freezes an older value during a registration.
Quorum(n) ==
    LET peers  == node[n].peers
        pinned == {peers[p].quorum : p \in DOMAIN peers} \ {0}
    IN  IF pinned = {} THEN Majority(n) ELSE Min(pinned)

\* The nodes whose copy of row k counts, the leader's own included.
Ackers(n, k) ==
    LET s == node[n] IN
    {p \in IF On("voter-acks") THEN Voters(n) ELSE Registered(s) :
        p = n \/ (InPhase(s, p, Registering \cup {"named"}) /\ s.peers[p].at >= k)}

Leads(n) == node[n].role = "leader"

\* A leader takes writes once its PROMOTE is confirmed, unless it is draining.
Writable(n) ==
    LET s == node[n] IN
    /\ Leads(n)
    /\ TermAt(s, s.commit) = s.term
    /\ \A p \in DOMAIN s.peers : s.peers[p].phase # "draining"

MayChangeMembers(n) == Writable(n) /\ (On("one-change") => PendingChanges(node[n]) = {})

WithRole(s, p, role) == Appended(s, [kind |-> "member", term |-> s.term, who |-> p, role |-> role])

-----------------------------------------------------------------------------
\* The two shapes of a step: node n becomes s and sends `out`, of its own
\* accord or on receiving m.

\* Whatever the step, a node that finds itself in its configuration remembers so (rule J25).
Become(n, s) ==
    node' = [node EXCEPT ![n] =
                IF s.standing = "joiner" /\ n \in Registered(s) THEN [s EXCEPT !.standing = "member"] ELSE s]

Do(n, s, out) == Become(n, s) /\ net' = net \cup out /\ UNCHANGED history

Handle(m, s, out) ==
    /\ Become(m.to, s)
    /\ net' \in {net \cup out, (net \ {m}) \cup out}
    /\ UNCHANGED history

Arrived(n, m, types) == m \in net /\ m.to = n /\ m.type \in types /\ node[n].up
Current(n, m, types) == Arrived(n, m, types) /\ m.term = node[n].term
AtLeader(n, m, types)     == Current(n, m, types) /\ Leads(n)
FromUpstream(n, m, types) == Current(n, m, types) /\ m.from = node[n].upstream

Message(type, n, p) == [type |-> type, from |-> n, to |-> p, term |-> node[n].term]
Error(n, p, code)   == Message("error", n, p) @@ [code |-> code]

Batch(type, n, p, after, upto) ==
    Message(type, n, p) @@
        [prev |-> after, prevTerm |-> TermAt(node[n], after), rows |-> Rows(node[n], after, upto)]

\* A snapshot holds confirmed data only.
Snapshot(n, p) ==
    LET s == node[n] IN
    Message("snapshot", n, p) @@
        [index |-> s.commit, indexTerm |-> TermAt(s, s.commit),
         voters |-> s.voters, learners |-> s.learners]
=============================================================================
