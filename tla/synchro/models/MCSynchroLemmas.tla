--------------------------- MODULE MCSynchroLemmas ---------------------------
(***************************************************************************)
(* Why Synchro is safe.  A fault breaks one of these as it happens, and a  *)
(* property of Synchro.tla only after several more steps, which a random   *)
(* walk would have to draw too.  All assume that no disk forgets.          *)
(***************************************************************************)
EXTENDS MCSynchroSteps

Started == DOMAIN node
Leaders == {n \in Started : Leads(n)}

\* NoCommitLost, one election early: a node that could win holds every committed row.

WouldVoteFor(s, candidate) ==
    /\ s.data = "disk" /\ s.standing # "removed"
    /\ LastTerm(candidate) > LastTerm(s) \/ (LastTerm(candidate) = LastTerm(s) /\ End(candidate) >= End(s))

CouldWin(n, voters) ==
    /\ WouldVoteFor(node[n], node[n])
    /\ Cardinality({p \in Electors(n) \cap voters : WouldVoteFor(node[p], node[n])}) >= Majority(n)

WinnersHoldEveryCommit ==
    LET last == Len(history.committed) IN
    \A n \in Started :
        LET s == node[n] IN
        \/ s.commit = last
        \/ last <= End(s) /\ RowAt(s, last) = history.committed[last].row
        \/ ~CouldWin(n, Started)

\* Start-up returns only to a member, and only a late check of a joiner stops a node.
StartupIsSound ==
    \A n \in Started :
        LET s == node[n] IN
        \/ s.startup = "pending"
        \/ s.startup = "returned" /\ s.standing = "member"
        \/ s.startup \in LateErrors /\ s.standing = "joiner"

\* Whoever gave a vote that may still be counted has not given another in that term.
VotesAreBinding ==
    LET Bound(p, n, term) == node[p].term > term \/ (node[p].term = term /\ node[p].vote = n) IN
    /\ \A m \in net : m.type = "vote" => Bound(m.from, m.to, m.term)
    /\ \A n \in Started : \A p \in node[n].votes : Bound(p, n, node[n].term)

\* Raft's Log Matching: two logs with the same term at an index agree on the row before it too.
LogsMatch ==
    \A n, p \in Started :
        LET s == node[n]
            t == node[p]
        IN  \A i \in Max({s.base, t.base, Min({s.commit, t.commit})}) + 1 .. Min({End(s), End(t)}) :
                TermAt(s, i) = TermAt(t, i) => RowAt(s, i) = RowAt(t, i) /\ TermAt(s, i - 1) = TermAt(t, i - 1)

\* A node holds the rows that its leader counts it for, until it hears of a later term.
AcksAreTrue ==
    \A n \in Leaders : \A p \in DOMAIN node[n].peers :
        LET s  == node[p]
            at == node[n].peers[p].at
        IN  (at > node[n].commit /\ s.term <= node[n].term) =>
                at <= s.commit \/ (at <= End(s) /\ TermAt(s, at) = TermAt(node[n], at))

\* What a node has stored is never undone.
DisksRemember ==
    [][\A n \in Started :
          LET s == node[n]
              t == node'[n]
          IN  s.data = "disk" =>
                  /\ t.data = "disk" /\ t.term >= s.term /\ t.commit >= s.commit
                  /\ (t.term = s.term /\ s.vote # "") => t.vote = s.vote
                  /\ t.standing \in {s.standing, "removed"} \/ s.standing = "joiner"]_vars
=============================================================================
