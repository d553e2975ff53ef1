-------------------------- MODULE SynchroMembership --------------------------
(***************************************************************************)
(* How the leader promotes, demotes and removes the nodes that are         *)
(* registered.                                                             *)
(***************************************************************************)
EXTENDS SynchroNode

\* The leader makes a voter of a learner that is subscribed and within `lag`
\* rows, so that the larger quorum need not wait for it (rule J13).
Admit(n, p, lag) ==
    LET s == node[n] IN
    /\ p \in s.learners /\ InPhase(s, p, {"named"}) /\ End(s) - s.peers[p].at <= lag
    /\ MayChangeMembers(n) /\ \A i \in PendingChanges(s) : RowAt(s, i).who # p
    /\ Do(n, WithRole(s, p, "voter"), {})

\* A new leader may have confirmed its own demotion or removal.  It then reduces
\* the configuration no further, since it could take away the last voter (rule J13).
MayReduce(n, p) == p # n /\ n \in node[n].voters /\ MayChangeMembers(n)

\* The leader makes a learner of another voter, such as one that lags, so that
\* no quorum needs it (rule J13).
Demote(n, p) ==
    /\ HasLearners /\ p \in node[n].voters /\ MayReduce(n, p)
    /\ Do(n, WithRole(node[n], p, "learner"), {})

\* The leader removes another member, at an operator's request
\* (rules J13 and J25).
Expel(n, p) ==
    /\ p \in Registered(node[n]) /\ MayReduce(n, p)
    /\ Do(n, WithRole(node[n], p, "none"), {})

\* The leader replicates the new address of a member, perhaps its own, so that
\* the others can dial it.  The row repeats the member's role.  No step reads an
\* address, so rows here have none (rule J29).
Readdress(n, p) ==
    LET s == node[n] IN
    /\ p \in Registered(s) /\ MayChangeMembers(n) /\ \A i \in PendingChanges(s) : RowAt(s, i).who # p
    /\ Do(n, WithRole(s, p, IF p \in s.voters THEN "voter" ELSE "learner"), {})
=============================================================================
