-------------------------- MODULE MCSynchroSometimes --------------------------
\* What the walks must reach at some time, or they show little.  The manifest lists these under "sometimes".
EXTENDS MCSynchroFree

SomeWriteCommits == \E i \in DOMAIN history.committed : history.committed[i].row.kind = "txn"

VoterIsDemoted  == \E n \in Leaders : node[n].voters \cap node'[n].learners # {}
MemberIsRemoved == \E n \in Leaders : ~(Registered(node[n]) \subseteq Registered(node'[n]))
LogIsCompacted  == \E n \in Leaders : node'[n].base > node[n].base

AllAreVoters == \E n \in Leaders : node[n].voters = Node

AllWritesCommit ==
    Cardinality({i \in DOMAIN history.committed : history.committed[i].row.kind = "txn"}) = MaxWrites

LeadersCountDifferentVoters == \E n, p \in Leaders : node[n].voters # node[p].voters

LeaderIsNoVoter == \E n \in Leaders : n \notin node[n].voters

ElectedWithChangePending == \E n \in Leaders : ~Writable(n) /\ PendingChanges(node[n]) # {}

RegistrationIsInTheBallot == \E n \in Started : node[n].link = "named" /\ node[n].standing = "joiner"

RowIsReplaced ==
    \E n \in Started : \E i \in node'[n].base + 1 .. Min({End(node[n]), End(node'[n])}) :
        i > node[n].base /\ RowAt(node[n], i) # RowAt(node'[n], i)

MemberFetchesAgain == \E n \in Started : node[n].standing = "member" /\ node'[n].base > node[n].commit
=============================================================================
