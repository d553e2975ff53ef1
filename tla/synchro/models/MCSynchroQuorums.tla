--------------------------- MODULE MCSynchroQuorums ---------------------------
\* Three voters with any of the short logs of MCSynchroLogs.  The leader commits
\* what it can, and then c campaigns.
EXTENDS MCSynchroLogs

Voter(log) == [Holding(log, 0, 1) EXCEPT !.voters = Node, !.standing = "member"]

QuorumsInit ==
    /\ \E log \in LeaderLogs : \E held \in DOMAIN log, other \in FollowerLogs(log) :
          node = [a |-> [Voter(log) EXCEPT !.role = "leader", !.peers = [b |-> Session("named", held)]],
                  b |-> Voter(SubSeq(log, 1, held)),
                  c |-> Voter(other)]
    /\ net = {}
    /\ history = [committed |-> <<[row |-> Txns(1, 1)[1], term |-> 1]>>, leaders |-> {<<3, "a">>},
                  aborted |-> {}, revived |-> FALSE, volatile |-> FALSE]

QuorumsNext ==
    \/ node["c"].term = 3 /\ (Campaign("c") \/ \E k \in 1 .. End(node["a"]) : Confirm("a", k))
    \/ \E m \in net : (ObserveTerm(m.to, m) /\ m \in net') \/ (Receive(m.to, m) /\ m \notin net')
    \/ Promote("c")
=============================================================================
