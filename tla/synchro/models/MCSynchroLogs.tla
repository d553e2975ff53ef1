---------------------------- MODULE MCSynchroLogs ----------------------------
(***************************************************************************)
(* One message between a leader and a follower, for every pair of short    *)
(* logs.  A run needs several elections and compactions to make two logs   *)
(* differ at just the right index, so this model starts there.             *)
(***************************************************************************)
EXTENDS MCSynchroLemmas

Txns(count, term) == [i \in 1 .. count |-> [kind |-> "txn", term |-> term, data |-> 0]]

\* The leader is in term 3, and holds no row of term 2.
LeaderLogs == {Txns(old, 1) \o Txns(new, 3) : old, new \in 1 .. 2}

FollowerLogs(log) ==
    {SubSeq(log, 1, k) : k \in DOMAIN log} \cup {Txns(old, 1) \o Txns(new, 2) : old \in 1 .. 3, new \in 0 .. 2}

Agreed(log, other) == Cardinality({i \in DOMAIN log \cap DOMAIN other : log[i] = other[i]})

Holding(log, base, commit) ==
    [Blank EXCEPT !.up = TRUE, !.data = "disk", !.term = 3, !.vote = "a", !.voters = {"a"}, !.commit = commit,
                  !.base = base, !.baseTerm = IF base = 0 THEN 0 ELSE log[base].term,
                  !.log = SubSeq(log, base + 1, Len(log))]

Pair(leader, follower, link) ==
    [a |-> [leader EXCEPT !.role = "leader", !.standing = "member"],
     b |-> [follower EXCEPT !.link = link, !.upstream = "a"]]

\* The follower gets any run of rows, or any snapshot, however old.
Copying(log, other) ==
    \E commit \in 1 .. Agreed(log, other) : \E base \in 0 .. commit :
        \/ /\ node = Pair(Holding(log, 0, 1), Holding(other, base, commit), "named")
           /\ \E after \in 0 .. Len(log) : \E upto \in after .. Len(log) :
                 net = {Batch("rows", "a", "b", after, upto) @@ [end |-> Len(log)]}
        \/ /\ \E index \in DOMAIN log : node = Pair(Holding(log, 0, index), Holding(other, base, commit), "fetch")
           /\ net = {Snapshot("a", "b")}

\* Some disk has forgotten, so the follower may have committed anything.
Requesting(log, other) ==
    \E base \in 0 .. Len(log) - 1, commit \in DOMAIN other, request \in {"named", "register"} :
        /\ node = Pair(Holding(log, base, Len(log) - 1), Holding(other, 0, commit), request)
        /\ net = {Message(request, "b", "a") @@ [index |-> commit, indexTerm |-> other[commit].term]}

LogsInit ==
    /\ \E log \in LeaderLogs : \E other \in FollowerLogs(log) : Copying(log, other) \/ Requesting(log, other)
    /\ history = [committed |-> <<>>, leaders |-> {}, aborted |-> {}, revived |-> FALSE, volatile |-> FALSE]

LogsNext == \E m \in net : m.type \notin {"ack", "error", "unlisted"} /\ Receive(m.to, m) /\ m \notin net'

-----------------------------------------------------------------------------

\* The follower, in state s, has the leader's row i, or has compacted it.
Shares(s, i) ==
    LET leader == node["a"] IN
    i < Max({s.base, leader.base}) \/ (i <= End(s) /\ i <= End(leader) /\ TermAt(s, i) = TermAt(leader, i))

\* It may have acknowledged any row that it shares.
KeepsSharedRows == [][\A i \in 1 .. End(node["b"]) : Shares(node["b"], i) => Shares(node'["b"], i)]_vars

AcknowledgesSharedRows == \A m \in net : m.type = "ack" => \A i \in 1 .. m.index : Shares(node["b"], i)

\* Whatever follows a row of the leader's term is the leader's too.
NoStrayRows ==
    LET s == node["b"] IN \A i \in s.base .. End(s) : TermAt(s, i) = 3 => \A j \in i .. End(s) : Shares(s, j)

\* The leader serves a node whose last committed row it holds, and stops any other.
ForksAreTold ==
    LET agrees == Shares(node["b"], node["b"].commit) IN
    /\ \A m \in net : m.type \in {"named", "register"} => ENABLED Receive("a", m)
    /\ "b" \in DOMAIN node["a"].peers => agrees
    /\ \A m \in net : m.type = "error" => ~agrees
=============================================================================
